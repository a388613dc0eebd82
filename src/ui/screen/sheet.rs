//! Parts that the views which fill the screen share.

use std::ops::Range;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Clear, Paragraph};

use super::theme::Theme;
use crate::ui::text;

pub type Hint = (&'static str, &'static str);

/// Where a long text is scrolled to.
#[derive(Default)]
pub struct Pager {
    first: usize,
    /// At the last draw: how many rows showed, and the furthest that `first` can go.
    rows: usize,
    last: usize,
}

impl Pager {
    /// Returns whether it moved.
    pub fn scroll(&mut self, by: isize) -> bool {
        let first = self.first.saturating_add_signed(by).min(self.last);
        std::mem::replace(&mut self.first, first) != first
    }

    pub fn turn(&mut self, down: bool) -> bool {
        self.scroll(self.rows.saturating_sub(1).max(1) as isize * if down { 1 } else { -1 })
    }

    /// Draws the rows of `parts` that show, and says how many are below them.
    pub fn draw(&mut self, frame: &mut Frame, area: Rect, mut block: Block, parts: &[&[Line]], theme: Theme) {
        self.rows = block.inner(area).height.into();
        self.last = parts.iter().map(|part| part.len()).sum::<usize>().saturating_sub(self.rows);
        self.scroll(0);
        if self.first < self.last {
            let more = format!(" ↓ {} more · PgDn ", self.last - self.first);
            block = block.title_bottom(Line::styled(more, theme.copied().bold()).right_aligned());
        }
        let visible = parts.iter().copied().flatten().skip(self.first).take(self.rows).cloned();
        frame.render_widget(Paragraph::new(Vec::from_iter(visible)).block(block), area);
    }
}

/// Clears the screen, puts the keys on its last row, and returns the rest.
pub fn open(frame: &mut Frame, keys: &[Hint], theme: Theme) -> Rect {
    let [body, foot] = Layout::vertical([Constraint::Fill(1), Constraint::Length(1)]).areas(frame.area());
    frame.render_widget(Clear, frame.area());
    frame.render_widget(hints(keys, foot.width.into(), theme), foot.inner(Margin::new(1, 0)));
    body
}

/// As many of the keys as fit.
pub fn hints(keys: &[Hint], mut room: usize, theme: Theme) -> Line<'static> {
    let mut hints = Vec::new();
    for &(key, purpose) in keys {
        let hint = [Span::styled(key, theme.accent()), Span::styled(format!(" {purpose}  "), theme.faint())];
        let Some(left) = room.checked_sub(hint.iter().map(Span::width).sum()) else { break };
        room = left;
        hints.extend(hint);
    }
    Line::from(hints)
}

/// Breaks pieces of these widths into rows.
pub fn flow(widths: impl IntoIterator<Item = usize>, width: usize) -> Vec<Range<usize>> {
    let (mut rows, mut used): (Vec<Range<usize>>, _) = (Vec::new(), 0);
    for (at, piece) in widths.into_iter().enumerate() {
        match rows.last_mut() {
            Some(row) if used + piece <= width => (row.end, used) = (at + 1, used + piece),
            _ => {
                rows.push(at..at + 1);
                used = piece;
            }
        }
    }
    rows
}

/// At most `height` rows of the pieces, among them the one with piece number `focus`.
pub fn around(pieces: &[Span<'static>], focus: usize, width: usize, height: usize) -> Vec<Line<'static>> {
    let rows = flow(pieces.iter().map(Span::width), width);
    let first = first_row(rows.iter().position(|row| row.contains(&focus)).unwrap_or(0), rows.len(), height);
    rows.into_iter().skip(first).take(height).map(|row| Line::from(pieces[row].to_vec())).collect()
}

/// Where a list must start for row `focus` to be near the middle of `height`.
pub fn first_row(focus: usize, rows: usize, height: usize) -> usize {
    focus.saturating_sub(height / 2).min(rows.saturating_sub(height))
}

/// At most `height` wrapped rows, the last ending in `…` if there were more.
pub fn rows(words: &str, width: usize, height: usize) -> Vec<String> {
    let mut rows = text::wrap(words, width);
    if rows.len() > height {
        rows.truncate(height);
        if let Some(last) = rows.last_mut() {
            *last = text::prefix(last, width.saturating_sub(1)).to_owned() + "…";
        }
    }
    rows
}

pub fn bar(share: f32, width: usize) -> String {
    let full = ((share * width as f32).round() as usize).min(width);
    "█".repeat(full) + &"░".repeat(width - full)
}
