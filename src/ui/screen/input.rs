//! The line being typed, and the lines typed before it.

use std::ops::Range;

use crossterm::event::KeyEvent;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui_textarea::{TextArea, WrapMode};
use unicode_segmentation::UnicodeSegmentation;

use super::theme::Theme;
use crate::execute::Status;
use crate::ui::text;

pub struct Input {
    pub area: TextArea<'static>,
    /// The line as it was last parsed, and the bytes of it that the reading leaves unused.
    pub unused: (String, Vec<Range<usize>>),
    theme: Theme,
    /// Oldest first.
    sent: Vec<String>,
    /// While an earlier line is shown: its index, and the unfinished line that it displaced.
    recalled: Option<(usize, String)>,
}

impl Input {
    pub fn new(theme: Theme) -> Self {
        Self { area: empty_area(theme), unused: Default::default(), theme, sent: Vec::new(), recalled: None }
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

    /// With the unused words underlined, as far as the line still is as it was parsed.
    pub fn draw(&self, frame: &mut Frame, area: Rect) {
        frame.render_widget(&self.area, area);
        let ((parsed, unused), line, buffer) = (&self.unused, self.text(), frame.buffer_mut());
        let line = line.trim_start();
        let unused = Vec::from_iter(unused.iter().filter(|bytes| line.get(..bytes.end) == parsed.get(..bytes.end)));
        if unused.is_empty() {
            return;
        }
        // The text area wraps and scrolls as it likes, so the letters on the screen are looked up in the line.
        let cells = Vec::from_iter(area.positions().filter(|cell| !buffer[*cell].symbol().trim().is_empty()));
        let letters = Vec::from_iter(line.grapheme_indices(true).filter(|(_, letter)| !letter.trim().is_empty()));
        let shows = |run: &&[(usize, &str)]| {
            run.iter().zip(&cells).all(|((_, letter), cell)| buffer[*cell].symbol() == *letter)
        };
        let shown = letters.windows(cells.len().max(1)).rfind(shows).unwrap_or_default();
        for ((at, _), cell) in shown.iter().zip(cells) {
            if unused.iter().any(|bytes| bytes.contains(at)) {
                buffer[cell].set_style(self.theme.status(Status::Failed).underlined());
            }
        }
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
    area.set_placeholder_style(theme.faint());
    area
}
