//! The screen of `annotate`: one turn at a time, and one key for each verdict.

use anyhow::Result;
use crossterm::event::{Event, KeyCode, KeyModifiers};
use ratatui::Frame;
use ratatui::text::Line;
use ratatui::widgets::{Padding, Paragraph};

use super::Screen;
use super::picker::{Pick, Picker};
use super::sheet::{self, Hint};
use super::theme::Theme;
use crate::assistant::How;
use crate::assistant::annotation::Annotation;
use crate::language::Expr;
use crate::ui::text;

const HINTS: [Hint; 7] =
    [("a", "accept"), ("1-9", "pick"), ("e", "edit"), ("s", "skip"), ("u", "undo"), ("q", "quit"), ("↑↓", "choose")];

pub struct Annotator<'a> {
    annotation: &'a mut Annotation,
    theme: Theme,
    /// The current turn's, with the parser's best reading of it.
    picker: Option<(Picker, Expr)>,
    /// What the last key did.
    note: String,
    quit: bool,
}

impl<'a> Annotator<'a> {
    pub fn new(annotation: &'a mut Annotation, theme: Theme) -> Result<Self> {
        let mut annotator = Self { annotation, theme, picker: None, note: String::new(), quit: false };
        annotator.look()?;
        Ok(annotator)
    }

    fn look(&mut self) -> Result<()> {
        self.picker = None;
        if let Some(task) = self.annotation.current() {
            let readings = self.annotation.model.study(&task.turns)?.readings;
            let best = readings[0].program.clone();
            self.picker = Some((Picker::new(task.turns.clone(), &task.given, readings), best));
        }
        Ok(())
    }

    fn act(&mut self, event: &Event) -> Result<()> {
        let editing = self.picker.as_ref().is_some_and(|(picker, _)| picker.is_editing());
        let letter = event.as_key_event().filter(|key| !editing && key.modifiers.is_empty()).map(|key| key.code);
        if letter == Some(KeyCode::Char('u')) {
            self.note = if self.annotation.undo()? { "Taken back" } else { "Nothing to take back" }.into();
            return self.look();
        }
        let Some((picker, best)) = &mut self.picker else {
            self.quit = matches!(letter, Some(KeyCode::Char('q') | KeyCode::Esc | KeyCode::Enter));
            return Ok(());
        };
        let program = match letter {
            Some(KeyCode::Char('a' | 's')) => picker.candidates[0].1.clone(),
            _ => match picker.handle(event) {
                Some(Pick::Chosen(program)) => program,
                pick => {
                    self.quit = pick.is_some();
                    return Ok(());
                }
            },
        };
        let how = match picker.candidates.iter().position(|(_, candidate)| *candidate == program) {
            _ if letter == Some(KeyCode::Char('s')) => How::Skipped,
            _ if self.annotation.current().is_some_and(|task| task.given.len() > 1) => How::Settled,
            Some(0) => How::Accepted,
            Some(_) => How::Picked,
            None => How::Edited,
        };
        let note = if how == How::Skipped { "Skipped".into() } else { format!("Saved {program}") };
        self.annotation.decide(program, how, best)?;
        self.note = note;
        self.look()
    }
}

impl Screen for Annotator<'_> {
    fn draw(&mut self, frame: &mut Frame) {
        let ([labelled, skipped, left], theme) = (self.annotation.progress(), self.theme);
        let (done, total) = (labelled + skipped, labelled + skipped + left);
        let bar = sheet::bar(done as f32 / total.max(1) as f32, 16);
        let mut block = theme.panel("Annotate");
        block = block.title(
            Line::styled(format!(" {bar} {done} of {total}, {skipped} skipped "), theme.accent()).right_aligned(),
        );
        if !self.note.is_empty() {
            let note = text::clip(&self.note, usize::from(frame.area().width).saturating_sub(4));
            block = block.title_bottom(Line::styled(format!(" {note} "), theme.faint()));
        }
        match &self.picker {
            Some((picker, _)) => picker.draw(frame, block, &HINTS, theme),
            None => {
                let area = sheet::open(frame, &HINTS[4..6], theme);
                let words = format!("That was the last one. {}", self.annotation.summary());
                let lines = text::wrap(&words, usize::from(area.width).saturating_sub(4)).into_iter().map(Line::from);
                let block = block.padding(Padding::horizontal(1));
                frame.render_widget(Paragraph::new(Vec::from_iter(lines)).block(block), area);
            }
        }
    }

    fn handle(&mut self, event: Event) {
        let control = event.as_key_event().filter(|key| key.modifiers.contains(KeyModifiers::CONTROL));
        if control.is_some_and(|key| matches!(key.code, KeyCode::Char('c' | 'd'))) {
            self.quit = true;
        } else if let Err(error) = self.act(&event) {
            self.note = format!("Failed: {error:#}");
        }
    }

    fn has_quit(&self) -> bool {
        self.quit
    }
}
