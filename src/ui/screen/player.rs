//! A place in one or more saved conversations, and the keys that move it.

use crossterm::event::KeyCode;

use super::chat::{Chat, Entry};
use crate::assistant::session::Record;
use crate::assistant::{Assistant, Origin, Replay, Trace, window};
use crate::ui::rows;

pub struct Player {
    /// Never empty.
    replays: Vec<Replay>,
    which: usize,
    /// How many of its lines have been played.
    played: usize,
}

impl Player {
    pub fn new(replays: Vec<Replay>) -> Self {
        Self { replays, which: 0, played: 1 }
    }

    /// Returns whether the key is one that moves.
    pub fn press(&mut self, key: KeyCode) -> bool {
        let length = |which: usize| self.replays[which].records.len();
        let (which, played) = (self.which, self.played);
        (self.which, self.played) = match key {
            KeyCode::Right | KeyCode::Char(' ') if played == length(which) && which + 1 < self.replays.len() => {
                (which + 1, 1)
            }
            KeyCode::Right | KeyCode::Char(' ') => (which, length(which).min(played + 1)),
            KeyCode::Left if played <= 1 && which > 0 => (which - 1, length(which - 1)),
            KeyCode::Left => (which, played.saturating_sub(1)),
            KeyCode::Home => (which, 0),
            KeyCode::End => (which, length(which)),
            _ => return false,
        };
        true
    }

    fn record(&self) -> Option<&Record> {
        self.replays[self.which].records.get(self.played.checked_sub(1)?)
    }

    /// Where this is, and what to point out there.
    pub fn caption(&self) -> (String, String) {
        let Replay { title, records, .. } = &self.replays[self.which];
        let is_end = self.played == records.len() && self.which + 1 == self.replays.len();
        let place =
            format!("{title} · line {} of {}{}", self.played, records.len(), if is_end { " · the end" } else { "" });
        (place, self.record().map(|record| record.caption.clone()).unwrap_or_default())
    }

    /// The conversation as it stands here, its transcript, and its last turn's trace.
    pub fn stage(&self) -> (Assistant, Chat, Option<Trace>) {
        let replay = &self.replays[self.which];
        let ((assistant, answers), mut chat, mut last) = (replay.play(self.played), Chat::default(), None);
        for (record, answer) in replay.records.iter().zip(answers) {
            chat.mark_read();
            chat.push_answer(record.line(), &answer, rows::aligned(&answer, &assistant));
            record.departure(&answer).into_iter().for_each(|note| chat.push(Entry::Note(note)));
            last = answer.trace;
        }
        let columns = replay.comparison(self.played);
        if !columns.is_empty() {
            chat.mark_read();
            chat.push(Entry::Columns(columns));
        }
        // A saved program has no steps, so the model reads the turn again for the panels.
        if let Some(trace) = last.as_mut().filter(|trace| trace.origin == Origin::Network && trace.steps.is_empty())
            && let Some(turns) = assistant.subject("")
            && let Ok(again) = assistant.model().explain(&window(&turns, assistant.history()), Some(&trace.program))
        {
            if again.program == trace.program {
                (trace.source, trace.steps) = (again.source, again.steps);
            } else {
                chat.push(Entry::Note(format!("This model would read it as {}.", again.program)));
            }
        }
        (assistant, chat, last)
    }
}
