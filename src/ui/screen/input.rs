//! The line being typed, and the lines typed before it.

use crossterm::event::KeyEvent;
use ratatui::style::Style;
use ratatui_textarea::{TextArea, WrapMode};

use super::theme::Theme;
use crate::ui::text;

pub struct Input {
    pub area: TextArea<'static>,
    theme: Theme,
    /// Oldest first.
    sent: Vec<String>,
    /// While an earlier line is shown: its index, and the unfinished line that it displaced.
    recalled: Option<(usize, String)>,
}

impl Input {
    pub fn new(theme: Theme) -> Self {
        Self { area: empty_area(theme), theme, sent: Vec::new(), recalled: None }
    }

    pub fn text(&self) -> String {
        self.area.lines().join("\n")
    }

    pub fn set(&mut self, text: &str) {
        self.area = empty_area(self.theme);
        self.insert(text);
    }

    /// Line breaks stay in the text: only the Enter key submits.
    pub fn insert(&mut self, text: &str) {
        self.area.insert_str(text::printable(text));
    }

    pub fn edit(&mut self, key: KeyEvent) {
        self.area.input(key);
    }

    /// Empties the line, remembers it and returns it.
    pub fn submit(&mut self) -> String {
        let text = self.text();
        if !text.trim().is_empty() && self.sent.last() != Some(&text) {
            self.sent.push(text.clone());
        }
        self.clear();
        text
    }

    pub fn clear(&mut self) {
        self.recalled = None;
        self.set("");
    }

    pub fn recall_earlier(&mut self) {
        let shown = self.recalled.as_ref().map_or(self.sent.len(), |(at, _)| *at);
        if let Some(at) = shown.checked_sub(1) {
            let unfinished = self.recalled.take().map_or_else(|| self.text(), |(_, unfinished)| unfinished);
            self.recall(at, unfinished);
        }
    }

    pub fn recall_later(&mut self) {
        match self.recalled.take() {
            Some((at, unfinished)) if at + 1 < self.sent.len() => self.recall(at + 1, unfinished),
            Some((_, unfinished)) => self.set(&unfinished),
            None => {}
        }
    }

    /// How many rows the text and the cursor take.
    pub fn rows(&self, width: u16) -> usize {
        text::wrap(&(self.text() + "_"), width.into()).len()
    }

    fn recall(&mut self, at: usize, unfinished: String) {
        self.set(&self.sent[at].clone());
        self.recalled = Some((at, unfinished));
    }
}

fn empty_area(theme: Theme) -> TextArea<'static> {
    let mut area = TextArea::default();
    area.set_cursor_line_style(Style::new());
    area.set_selection_style(Style::new().underlined());
    area.set_wrap_mode(WrapMode::WordOrGlyph);
    area.set_placeholder_text("Ask about your mail, calendar or contacts");
    area.set_placeholder_style(theme.faint());
    area
}
