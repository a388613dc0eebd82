//! The conversation so far, and its scrolling.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Padding, Paragraph};

use super::theme::Theme;
use crate::assistant::{Answer, Origin};
use crate::execute::Status;
use crate::ui::text;

const EXAMPLES: [&str; 4] = [
    "what's on tomorrow?",
    "do I have any unread mail?",
    "book lunch with my manager on Friday at 1",
    "email my manager saying the slides are ready",
];

pub enum Entry {
    Turn {
        said: String,
        status: Status,
        reply: String,
    },
    Warning(String),
    /// A remark on the turn before it.
    Note(String),
    /// Rows of words, side by side.
    Columns(Vec<Vec<String>>),
}

#[derive(Default)]
pub struct Chat {
    entries: Vec<Entry>,
    /// How many rows lie below the visible ones.
    below: usize,
    /// The first entry that has not been drawn yet.
    fresh: Option<usize>,
    /// The visible rows at the last draw.
    page: usize,
}

impl Chat {
    pub fn push(&mut self, entry: Entry) {
        self.fresh.get_or_insert(self.entries.len());
        self.entries.push(entry);
    }

    pub fn push_answer(&mut self, said: String, answer: &Answer, reply: String) {
        self.push(Entry::Turn { said, status: answer.status, reply });
        if answer.trace.as_ref().is_some_and(|trace| trace.origin == Origin::Recalled) {
            self.push(Entry::Note("Read from your correction; /corrections lists them.".into()));
        }
    }

    /// Makes the next entry the one that the pane opens at.
    pub fn mark_read(&mut self) {
        self.fresh = None;
    }

    pub fn page_up(&mut self) {
        self.below += self.page.saturating_sub(1).max(1);
    }

    pub fn page_down(&mut self) {
        self.below = self.below.saturating_sub(self.page.saturating_sub(1).max(1));
    }

    pub fn scroll(&mut self, by: isize) {
        self.below = self.below.saturating_add_signed(-by);
    }

    /// What a `card` shows is left out of the last reply.
    pub fn draw(&mut self, frame: &mut Frame, area: Rect, card: Option<&str>, theme: Theme) {
        let mut block = theme.panel("Chat").padding(Padding::horizontal(1));
        let inner = block.inner(area);
        let width = usize::from(inner.width);
        self.page = inner.height.into();
        let last = self.entries.iter().rposition(|entry| matches!(entry, Entry::Turn { .. }));
        let lines = |at: usize| self.entries[at].lines(width, card.filter(|_| Some(at) == last), theme);
        // A reply too long for the pane opens at its start, where a draft names its recipients.
        if let Some(fresh) = self.fresh.take() {
            let rows: usize = (fresh..self.entries.len()).map(|at| lines(at).len()).sum();
            let said = match &self.entries[fresh] {
                Entry::Turn { said, .. } => marked(said, "", width, Style::new(), Style::new()).len(),
                Entry::Warning(_) | Entry::Note(_) | Entry::Columns(_) => 0,
            };
            self.below = rows.saturating_sub(1 + said + self.page);
        }
        // From the newest up, so that a long chat costs no more to draw than a short one.
        let upwards = (0..self.entries.len()).rev().flat_map(|at| lines(at).into_iter().rev());
        let mut rows: Vec<Line> = upwards.take(self.below + self.page + 1).collect();
        // This is either one too many, or the blank row over the first entry.
        rows.pop();
        self.below = self.below.min(rows.len().saturating_sub(self.page));
        let mut visible: Vec<Line> = rows.into_iter().skip(self.below).rev().collect();
        if self.entries.iter().all(|entry| !matches!(entry, Entry::Turn { .. })) {
            visible.extend(welcome(width, theme));
        }
        if self.below > 0 {
            let more = Span::styled(format!(" ↓ {} more · PgDn ", self.below), theme.status(Status::Ask).bold());
            block = block.title_bottom(Line::from(more).right_aligned());
        }
        frame.render_widget(Paragraph::new(visible).block(block), area);
    }
}

impl Entry {
    /// Its rows, after a blank one.
    fn lines(&self, width: usize, card: Option<&str>, theme: Theme) -> Vec<Line<'static>> {
        let mut lines = vec![Line::default()];
        match self {
            Self::Turn { said, status, reply } => {
                let reply = card.map_or_else(|| reply.clone(), |card| reply.replace(card, ""));
                lines.extend(marked(said, "›", width, theme.accent().bold(), theme.accent().bold()));
                if !reply.trim().is_empty() {
                    lines.extend(marked(
                        reply.trim_end(),
                        mark(*status),
                        width,
                        theme.status(*status).bold(),
                        Style::new(),
                    ));
                }
            }
            Self::Columns(columns) => {
                let room = width / columns.len().max(1);
                for at in 0..columns.first().map_or(0, Vec::len) {
                    let cells =
                        Vec::from_iter(columns.iter().map(|column| text::wrap(&column[at], room.saturating_sub(1))));
                    let style = [Style::new().bold(), theme.accent()].get(at).copied().unwrap_or_default();
                    let row = |row| {
                        String::from_iter(
                            cells.iter().map(|cell| text::fit(cell.get(row).map_or("", String::as_str), room)),
                        )
                    };
                    lines.extend(
                        (0..cells.iter().map(Vec::len).max().unwrap_or(0)).map(|at| Line::styled(row(at), style)),
                    );
                }
            }
            Self::Note(note) => lines.extend(marked(note, "*", width, theme.copied(), theme.copied())),
            Self::Warning(warning) => {
                lines.extend(marked(
                    &format!("Warning: {warning}"),
                    "!",
                    width,
                    theme.status(Status::Ask),
                    theme.faint(),
                ));
            }
        }
        lines
    }
}

pub fn mark(status: Status) -> &'static str {
    match status {
        Status::Done => "•",
        Status::Confirm | Status::Ask => "?",
        Status::Declined => "-",
        Status::Failed => "!",
    }
}

/// Wrapped text with a mark hanging before its first row.
fn marked(words: &str, mark: &str, width: usize, mark_style: Style, style: Style) -> Vec<Line<'static>> {
    let marks = std::iter::once(mark).chain(std::iter::repeat(""));
    let rows = text::wrap_lists(words, width.saturating_sub(2)).into_iter().zip(marks);
    rows.map(|(row, mark)| Line::from(vec![Span::styled(text::fit(mark, 2), mark_style), Span::styled(row, style)]))
        .collect()
}

fn welcome(width: usize, theme: Theme) -> Vec<Line<'static>> {
    let mut lines = vec![Line::from("Say what you need, in your own words:"), Line::default()];
    lines.extend(EXAMPLES.iter().flat_map(|example| marked(example, "›", width, theme.faint(), theme.faint())));
    lines.extend([Line::default(), Line::from("Tab goes to your mail, and on to your week.")]);
    lines
}
