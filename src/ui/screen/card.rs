//! The draft, plan or question that waits, or else the last reply, next to a view.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Padding;

use super::sheet::Pager;
use super::theme::Theme;
use crate::execute::Status;
use crate::ui::text;

const HEADERS: [&str; 6] = ["To: ", "Cc: ", "Bcc: ", "Subject: ", "Attached: ", "Goes: "];

pub struct Card {
    pub title: &'static str,
    pub words: String,
    pub status: Status,
    pub pager: Pager,
}

impl Card {
    pub fn new(title: &'static str, words: String, status: Status) -> Self {
        Self { title, words, status, pager: Pager::default() }
    }

    /// Whether it is a reply of so few words that it needs no frame.
    pub fn is_brief(&self, width: u16) -> bool {
        !matches!(self.status, Status::Confirm | Status::Ask) && self.rows(width).len() <= 2
    }

    pub fn height(&self, width: u16) -> u16 {
        self.rows(width).len().min(999) as u16 + if self.is_brief(width) { 0 } else { 2 }
    }

    fn rows(&self, width: u16) -> Vec<String> {
        text::wrap_lists(self.words.trim_end(), usize::from(width.saturating_sub(4)))
    }

    pub fn draw(&mut self, frame: &mut Frame, area: Rect, theme: Theme) {
        if self.is_brief(area.width) {
            let marks = [super::chat::mark(self.status), " "];
            for ((row, mark), place) in self.rows(area.width).into_iter().zip(marks).zip(area.rows()) {
                let mark = Span::styled(format!(" {mark} "), theme.status(self.status).bold());
                frame.render_widget(Line::from(vec![mark, Span::raw(row)]), place);
            }
            return;
        }
        let line = |row: String| match HEADERS.iter().find(|header| row.trim_start().starts_with(**header)) {
            Some(_) => Line::styled(row, Style::new().bold()),
            None => Line::from(row),
        };
        let lines = Vec::from_iter(self.rows(area.width).into_iter().map(line));
        let block = theme.panel(self.title).border_style(theme.status(self.status)).padding(Padding::horizontal(1));
        self.pager.draw(frame, area, block, &[&lines], theme);
    }
}
