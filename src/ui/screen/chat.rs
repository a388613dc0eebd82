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

    pub fn push_answer(&mut self, said: String, answer: &Answer) {
        self.push(Entry::Turn { said, status: answer.status, reply: answer.reply.clone() });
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

    pub fn draw(&mut self, frame: &mut Frame, area: Rect, theme: Theme) {
        let mut block = theme.panel("Chat").padding(Padding::horizontal(1));
        let inner = block.inner(area);
        let width = usize::from(inner.width);
        self.page = inner.height.into();
        // A reply too long for the pane opens at its start, where a draft names its recipients.
        if let Some(fresh) = self.fresh.take() {
            let rows: usize = self.entries[fresh..].iter().map(|entry| entry.lines(width, theme).len()).sum();
            let said = match &self.entries[fresh] {
                Entry::Turn { said, .. } => marked(said, "", width, Style::new(), Style::new()).len(),
                Entry::Warning(_) | Entry::Note(_) => 0,
            };
            self.below = rows.saturating_sub(1 + said + self.page);
        }
        // From the newest up, so that a long chat costs no more to draw than a short one.
        let upwards = self.entries.iter().rev().flat_map(|entry| entry.lines(width, theme).into_iter().rev());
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
    fn lines(&self, width: usize, theme: Theme) -> Vec<Line<'static>> {
        let mut lines = vec![Line::default()];
        match self {
            Self::Turn { said, status, reply } => {
                let mark = match status {
                    Status::Done => "•",
                    Status::Confirm | Status::Ask => "?",
                    Status::Declined => "-",
                    Status::Failed => "!",
                };
                lines.extend(marked(said, "›", width, theme.accent().bold(), theme.accent().bold()));
                lines.extend(marked(reply, mark, width, theme.status(*status).bold(), Style::new()));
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
    lines
}
