//! What an import has done, and what it has left out.

use std::fmt;

use super::Source;
use crate::store::text;

/// How many things are named. The rest are only counted.
const MAX_NOTES: usize = 200;

#[derive(Debug, Default)]
pub struct Tally {
    added: usize,
    pub updated: usize,
    present: usize,
}

impl Tally {
    /// Passes `is_new` on.
    pub fn count(&mut self, is_new: bool) -> bool {
        *(if is_new { &mut self.added } else { &mut self.present }) += 1;
        is_new
    }

    fn total(&self) -> usize {
        self.added + self.updated + self.present
    }
}

#[derive(Debug, Default)]
pub struct Imported {
    pub(super) messages: Tally,
    pub(super) events: Tally,
    pub(super) contacts: Tally,
    skipped: usize,
    notes: Vec<String>,
    unnamed: usize,
}

impl Imported {
    pub(super) fn count(&self) -> usize {
        self.messages.total() + self.events.total() + self.contacts.total()
    }

    /// Counts it as skipped if it starts with that word.
    pub(super) fn note(&mut self, source: &Source, note: &str) {
        self.skipped += usize::from(note.starts_with("skipped"));
        if self.notes.len() == MAX_NOTES {
            self.unnamed += 1;
            return;
        }
        let place = source.within.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
        self.notes.push(text::clean_line(&format!("{place}{note}")));
    }

    /// With no `item`, the whole file is.
    pub(super) fn skip(&mut self, source: &Source, item: &str, why: &anyhow::Error) {
        self.note(source, &format!("{}: {why:#}", format!("skipped {item}").trim_end()));
    }

    /// A line for each thing that was skipped, or that came in with a fault.
    pub fn notes(&self) -> Vec<String> {
        self.notes.iter().cloned().chain((self.unnamed > 0).then(|| format!("and {} more", self.unnamed))).collect()
    }

    pub(super) fn why_empty(&self) -> String {
        match self.notes.as_slice() {
            [] => "there is no message, event or contact in it".into(),
            [only] => only.clone(),
            [first, rest @ ..] => format!("{first} (and {} more)", rest.len() + self.unnamed),
        }
    }
}

impl fmt::Display for Imported {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let part = |(noun, tally): (&str, &Tally)| {
            let others = [(tally.updated, "updated"), (tally.present, "already there")];
            let others = others.iter().filter(|(count, _)| *count > 0).map(|(count, how)| format!(", {count} {how}"));
            format!(
                "{} {noun}{} added{}",
                tally.added,
                if tally.added == 1 { "" } else { "s" },
                String::from_iter(others)
            )
        };
        let tallies = [("message", &self.messages), ("event", &self.events), ("contact", &self.contacts)];
        let parts = tallies.into_iter().filter(|(_, tally)| tally.total() > 0).map(part);
        let skipped = (self.skipped > 0).then(|| format!("{} skipped", self.skipped));
        write!(out, "{}", Vec::from_iter(parts.chain(skipped)).join("; "))
    }
}
