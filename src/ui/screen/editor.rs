//! Editing a program, with completion from the grammar, faults marked in place, and strings taken from the utterance.

use std::ops::Range;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_segmentation::UnicodeSegmentation;

use super::picker::Pick;
use super::sheet::{self, Hint};
use super::span::SpanChooser;
use super::theme::Theme;
use crate::execute::Status;
use crate::language::{Expr, Symbol, gloss, grammar};
use crate::parser::Utterance;
use crate::ui::{editing, text};

const HINTS: [Hint; 5] =
    [("Enter", "use"), ("Tab", "complete"), ("↑↓", "choose"), ("Ctrl-W Ctrl-U", "delete"), ("Esc", "back")];
const MAX_PROGRAM_ROWS: usize = 4;

pub struct Editor {
    text: String,
    /// In bytes.
    cursor: usize,
    /// Which of the completions Tab takes.
    selected: usize,
    /// Whether Enter has just been refused.
    refused: bool,
    span: Option<SpanChooser>,
}

impl Editor {
    pub fn new(program: &Expr) -> Self {
        let text = program.to_string();
        // Before the last bracket, where one more field would go.
        Self { cursor: text.len() - 1, text, selected: 0, refused: false, span: None }
    }

    pub fn hints(&self) -> &'static [Hint] {
        if self.span.is_some() { &super::span::HINTS } else { &HINTS }
    }

    pub fn insert(&mut self, words: &str) {
        if self.span.is_none() {
            self.replace(self.cursor..self.cursor, &text::one_line(words));
        }
    }

    pub fn press(&mut self, key: KeyEvent, turns: &[Utterance]) -> Option<Pick> {
        if let Some(span) = &mut self.span {
            let pick = span.press(key, turns)?;
            self.span = None;
            if let Pick::Chosen(string) = pick {
                let at = editing::string_at(&self.text, self.cursor).unwrap_or(self.cursor..self.cursor);
                self.put(at, &string.to_string());
            }
            return None;
        }
        let (before, after) = self.text.split_at(self.cursor);
        let left = self.cursor - before.graphemes(true).next_back().map_or(0, str::len);
        let right = self.cursor + after.graphemes(true).next().map_or(0, str::len);
        let (selected, control) = (std::mem::take(&mut self.selected), key.modifiers.contains(KeyModifiers::CONTROL));
        let choices = editing::completions(&self.text, self.cursor).1.len().max(1);
        self.refused = false;
        match key.code {
            KeyCode::Esc => return Some(Pick::Closed),
            KeyCode::Enter => match editing::judge(&self.text) {
                Ok(program) => return Some(Pick::Chosen(program)),
                Err(_) => self.refused = true,
            },
            KeyCode::Tab => self.complete(selected, turns),
            KeyCode::Down => self.selected = (selected + 1) % choices,
            KeyCode::Up => self.selected = (selected + choices - 1) % choices,
            KeyCode::Left => self.cursor = left,
            KeyCode::Right => self.cursor = right,
            KeyCode::Home => self.cursor = 0,
            KeyCode::End => self.cursor = self.text.len(),
            KeyCode::Backspace => self.replace(left..self.cursor, ""),
            KeyCode::Delete => self.replace(self.cursor..right, ""),
            KeyCode::Char('a') if control => self.cursor = 0,
            KeyCode::Char('e') if control => self.cursor = self.text.len(),
            KeyCode::Char('k') if control => self.text.truncate(self.cursor),
            KeyCode::Char('u') if control => self.replace(0..self.text.len(), ""),
            KeyCode::Char('w') if control => {
                let kept = before.trim_end().trim_end_matches(|c| !"( ".contains(c)).len();
                self.replace(kept.min(left)..self.cursor, "");
            }
            // Completion has written this bracket already.
            KeyCode::Char(')') if after.starts_with(')') && editing::unclosed(&self.text) == 0 => self.cursor = right,
            KeyCode::Char(c) if (key.modifiers - KeyModifiers::SHIFT).is_empty() => self.insert(&c.to_string()),
            _ => {}
        }
        None
    }

    fn complete(&mut self, selected: usize, turns: &[Utterance]) {
        let (at, symbols) = editing::completions(&self.text, self.cursor);
        match symbols.get(selected) {
            Some(&Symbol::Form(form)) => {
                let form = &grammar().forms[form];
                if self.text[at.clone()].starts_with('(') {
                    let space = if self.text[at.end..].starts_with(' ') || form.slots.is_empty() { "" } else { " " };
                    self.replace(at, &format!("({}{space}", form.name));
                } else if form.slots.is_empty() {
                    return self.put(at, &form.name);
                } else {
                    self.put(at, &format!("({} ", form.name));
                }
                if editing::unclosed(&self.text) > 0 {
                    self.text.insert(self.cursor, ')');
                }
            }
            Some(Symbol::Text) => self.span = SpanChooser::new(turns),
            _ => {}
        }
    }

    /// Like `replace`, with a space before it where one is needed.
    fn put(&mut self, at: Range<usize>, words: &str) {
        let space = if at.start == 0 || self.text[..at.start].ends_with([' ', '(']) { "" } else { " " };
        self.replace(at, &format!("{space}{words}"));
    }

    fn replace(&mut self, at: Range<usize>, words: &str) {
        (self.cursor, self.selected) = (at.start + words.len(), 0);
        self.text.replace_range(at, words);
    }

    pub fn lines(&self, turns: &[Utterance], width: usize, height: usize, theme: Theme) -> Vec<Line<'static>> {
        let verdict = editing::judge(&self.text);
        let fault = verdict.as_ref().err().map_or(0..0, |(_, at)| at.clone());
        let (mut pieces, mut focus) = (Vec::new(), 0);
        for (at, grapheme) in self.text.grapheme_indices(true).chain([(self.text.len(), " ")]) {
            let mut style = if fault.contains(&at) { theme.status(Status::Failed).underlined() } else { Style::new() };
            if (at..at + grapheme.len()).contains(&self.cursor) {
                (style, focus) = (style.reversed(), pieces.len());
            }
            pieces.push(Span::styled(text::one_line(grapheme), style));
        }
        let mut lines = sheet::around(&pieces, focus, width, MAX_PROGRAM_ROWS);
        let (status, words) = match verdict {
            Err((why, _)) if self.refused => (Status::Failed, format!("✗ Refused: {why}")),
            Err((why, _)) => (Status::Failed, format!("✗ {why}")),
            Ok(program) => {
                let said = |string: &&str| turns.iter().any(|turn| turn.text.contains(string));
                match program.nodes().into_iter().filter_map(Expr::text).find(|string| !said(string)) {
                    Some(string) => {
                        (Status::Ask, format!("✓ but \"{string}\" was not said, so no model can learn this"))
                    }
                    None => (Status::Done, format!("✓ {}", gloss(&program))),
                }
            }
        };
        lines.extend(sheet::rows(&words, width, 2).into_iter().map(|row| Line::styled(row, theme.status(status))));
        lines.push(Line::default());
        let room = height.saturating_sub(lines.len());
        match &self.span {
            Some(span) => lines.extend(span.lines(turns, width, room, theme)),
            None => lines.extend(self.menu(width, room, theme)),
        }
        lines
    }

    fn menu(&self, width: usize, height: usize, theme: Theme) -> Vec<Line<'static>> {
        let symbols = editing::completions(&self.text, self.cursor).1;
        let row = |(at, symbol): (usize, &Symbol)| {
            let (name, takes) = match *symbol {
                Symbol::Form(form) => (grammar().forms[form].name.as_str(), editing::meaning(form)),
                Symbol::Text => ("\"…\"", "choose words that were said".into()),
                _ => ("0-9", "type a number".into()),
            };
            let (mark, style) = if at == self.selected { ("▸", theme.accent().bold()) } else { (" ", Style::new()) };
            let takes = Span::styled(text::clip(&takes, width.saturating_sub(18)), theme.faint());
            Line::from(vec![Span::styled(format!("{mark} {name:16}"), style), takes])
        };
        let takes = match symbols.get(self.selected) {
            Some(&Symbol::Form(form)) => Some(editing::signature(form)).filter(|slots| !slots.is_empty() && height > 2),
            _ => None,
        };
        let height = height - usize::from(takes.is_some());
        let rows = symbols.iter().enumerate().skip(sheet::first_row(self.selected, symbols.len(), height)).take(height);
        let takes = takes.map(|slots| Line::styled(text::clip(&format!("  It takes: {slots}"), width), theme.faint()));
        rows.map(row).chain(takes).collect()
    }
}
