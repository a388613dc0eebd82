//! Choosing a string as the parser does: by its first and last word in what was said.

use std::ops::Range;

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::picker::Pick;
use super::sheet::{self, Hint};
use super::theme::Theme;
use crate::assistant::ago;
use crate::language::Expr;
use crate::parser::{Utterance, words};
use crate::ui::text;

pub const HINTS: [Hint; 5] =
    [("←→", "move"), ("Space", "mark one end"), ("Enter", "take"), ("↑↓", "other turn"), ("Esc", "back")];

pub struct SpanChooser {
    turn: usize,
    /// That turn's.
    words: Vec<Range<usize>>,
    at: usize,
    mark: Option<usize>,
}

impl SpanChooser {
    /// Starts in the last of `turns`.
    pub fn new(turns: &[Utterance]) -> Option<Self> {
        let words = words(&turns.last()?.text);
        (!words.is_empty()).then(|| Self { turn: turns.len() - 1, words, at: 0, mark: None })
    }

    pub fn press(&mut self, key: KeyEvent, turns: &[Utterance]) -> Option<Pick> {
        match key.code {
            KeyCode::Esc => return Some(Pick::Closed),
            KeyCode::Enter | KeyCode::Tab => return Some(Pick::Chosen(Expr::Text(self.chosen(turns).to_owned()))),
            KeyCode::Char(' ') => self.mark = self.mark.is_none().then_some(self.at),
            KeyCode::Left => self.at = self.at.saturating_sub(1),
            KeyCode::Right => self.at = (self.at + 1).min(self.words.len() - 1),
            KeyCode::Home => self.at = 0,
            KeyCode::End => self.at = self.words.len() - 1,
            KeyCode::Up => *self = Self::new(&turns[..self.turn])?,
            KeyCode::Down => *self = Self::new(turns.get(..self.turn + 2)?)?,
            _ => {}
        }
        None
    }

    fn ends(&self) -> (usize, usize) {
        let mark = self.mark.unwrap_or(self.at);
        (mark.min(self.at), mark.max(self.at))
    }

    fn chosen<'a>(&self, turns: &'a [Utterance]) -> &'a str {
        let (first, last) = self.ends();
        &turns[self.turn].text[self.words[first].start..self.words[last].end]
    }

    pub fn lines(&self, turns: &[Utterance], width: usize, height: usize, theme: Theme) -> Vec<Line<'static>> {
        let (said, (first, last), mut pieces) = (&turns[self.turn].text, self.ends(), Vec::new());
        let style = |chosen: bool| if chosen { theme.copied().reversed() } else { Style::new() };
        for (at, word) in self.words.iter().enumerate() {
            let gap = if self.words.get(at + 1).is_some_and(|next| next.start > word.end) { " " } else { "" };
            pieces.push(Span::styled(text::clip(&said[word.clone()], width), style((first..=last).contains(&at))));
            pieces.push(Span::styled(gap, style((first..last).contains(&at))));
        }
        let title = format!("Said {}: \"{}\"", ago(turns.len() - 1 - self.turn), self.chosen(turns));
        let mut lines = vec![Line::styled(text::clip(&title, width), theme.faint())];
        lines.extend(sheet::around(&pieces, 2 * self.at, width, height.saturating_sub(1)));
        lines
    }
}
