//! Choosing a turn's program from its readings, or editing one. The chat and `annotate` share it.

use crossterm::event::{Event, KeyCode, KeyEvent};
use ratatui::Frame;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Padding, Paragraph};

use super::editor::Editor;
use super::sheet::{self, Hint};
use super::theme::Theme;
use crate::assistant::percents;
use crate::language::{Act, Expr, gloss};
use crate::parser::{Reading, Utterance};
use crate::ui::text;

/// One for each digit.
const MAX_CANDIDATES: usize = 9;
const MARGIN: usize = 10;

/// How a view that was opened to choose something ends.
pub enum Pick {
    Chosen(Expr),
    Closed,
}

pub struct Picker {
    /// The turn, after its context.
    turns: Vec<Utterance>,
    /// Each with its probability, or with who gave it. Never empty.
    pub candidates: Vec<(String, Expr)>,
    /// The one that the turn ran, if it has.
    ran: Option<usize>,
    selected: usize,
    editor: Option<Editor>,
}

impl Picker {
    /// What people have `given` comes before the parser's readings.
    pub fn new(turns: Vec<Utterance>, given: &[(&str, Expr)], readings: Vec<Reading>) -> Self {
        let mut candidates: Vec<_> = given.iter().map(|(who, program)| (who.to_string(), program.clone())).collect();
        let chances = percents(readings.iter().map(|reading| reading.confidence));
        let others = chances.into_iter().zip(readings.into_iter().map(|reading| reading.program));
        candidates.extend(others.filter(|(_, program)| given.iter().all(|(_, given)| given != program)));
        candidates.truncate(MAX_CANDIDATES);
        Self { turns, candidates, ran: None, selected: 0, editor: None }
    }

    /// Marks the program that ran, which is listed last if the parser doesn't offer it.
    pub fn having_run(mut self, ran: &Expr) -> Self {
        if self.candidates.iter().all(|(_, program)| program != ran) {
            self.candidates.truncate(MAX_CANDIDATES - 1);
            self.candidates.push((String::new(), ran.clone()));
        }
        Self { ran: self.candidates.iter().position(|(_, program)| program == ran), ..self }
    }

    pub fn is_editing(&self) -> bool {
        self.editor.is_some()
    }

    pub fn handle(&mut self, event: &Event) -> Option<Pick> {
        match (event, &mut self.editor) {
            (Event::Paste(words), Some(editor)) => editor.insert(words),
            (Event::Key(key), Some(editor)) => match editor.press(*key, &self.turns)? {
                Pick::Closed => self.editor = None,
                chosen => return Some(chosen),
            },
            (Event::Key(key), None) => return self.press(*key),
            _ => {}
        }
        None
    }

    fn press(&mut self, key: KeyEvent) -> Option<Pick> {
        let choose = |at: usize| Some(Pick::Chosen(self.candidates.get(at)?.1.clone()));
        match key.code {
            KeyCode::Char(digit @ '1'..='9') => return choose(digit as usize - '1' as usize),
            KeyCode::Enter => return choose(self.selected),
            KeyCode::Esc | KeyCode::Char('q') => return Some(Pick::Closed),
            KeyCode::Char('e') => self.editor = Some(Editor::new(&self.candidates[self.selected].1)),
            KeyCode::Up => self.selected = self.selected.saturating_sub(1),
            KeyCode::Down => self.selected = (self.selected + 1).min(self.candidates.len() - 1),
            _ => {}
        }
        None
    }

    /// Fills the screen. `keys` are shown while the list is.
    pub fn draw(&self, frame: &mut Frame, block: Block, keys: &[Hint], theme: Theme) {
        let area = sheet::open(frame, self.editor.as_ref().map_or(keys, |editor| editor.hints()), theme);
        let block = block.padding(Padding::horizontal(1));
        let (width, height) = (usize::from(block.inner(area).width), usize::from(block.inner(area).height));
        let mut lines = self.said(width, height / 5, theme);
        let room = height.saturating_sub(lines.len());
        match &self.editor {
            Some(editor) => lines.extend(editor.lines(&self.turns, width, room, theme)),
            None => lines.extend(self.list(width, room, theme)),
        }
        frame.render_widget(Paragraph::new(lines).block(block), area);
    }

    /// The context and the turn, each in at most `height` rows.
    fn said(&self, width: usize, height: usize, theme: Theme) -> Vec<Line<'static>> {
        let Some((turn, earlier)) = self.turns.split_last() else { return Vec::new() };
        let mut context: Vec<String> = earlier.iter().map(|turn| format!("› {}", turn.text)).collect();
        let draft = if turn.situation.draft { ", with a draft open" } else { "" };
        context.extend((turn.situation.act != Act::Start).then(|| format!("  ‹{}›{draft}", turn.situation.act.name())));
        let context = context[context.len().saturating_sub(height)..].iter();
        let context = context.map(|row| Line::styled(text::clip(row, width), theme.faint()));
        let own = sheet::rows(&format!("› {}", turn.text), width, height.max(1)).into_iter();
        context.chain(own.map(|row| Line::styled(row, theme.accent().bold()))).chain([Line::default()]).collect()
    }

    fn list(&self, width: usize, height: usize, theme: Theme) -> Vec<Line<'static>> {
        let (room, mut lines, mut focus) = (width.saturating_sub(MARGIN), Vec::new(), 0);
        for (at, (note, program)) in self.candidates.iter().enumerate() {
            let (mark, style, rows) =
                if at == self.selected { ("▸", Style::new().bold(), 3) } else { (" ", Style::new(), 1) };
            let ran = if self.ran == Some(at) { "  (this ran)" } else { "" };
            focus = if at == self.selected { lines.len() + 1 } else { focus };
            lines.push(Line::from(vec![
                Span::styled(format!("{mark} {} ", at + 1), theme.accent().bold()),
                Span::styled(
                    format!("{note:>4}  {}", text::clip(&gloss(program), room.saturating_sub(ran.len()))),
                    style,
                ),
                Span::styled(ran, theme.copied().bold()),
            ]));
            let program = sheet::rows(&program.to_string(), room, rows).into_iter();
            lines.extend(program.map(|row| Line::styled(" ".repeat(MARGIN) + &row, theme.faint())));
        }
        lines.split_off(sheet::first_row(focus, lines.len(), height))
    }
}
