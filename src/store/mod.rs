//! The world as files in a home: a Maildir++, a vdir calendar and vCards.
//!
//! The files are the truth and memory is a copy of them. A change is planned against the files, made through the
//! journal, and then read back like any other program's.

mod calendar;
mod config;
mod contacts;
mod content;
mod disk;
mod import;
mod journal;
mod mail;
mod mock;
mod plan;
mod shelf;
#[cfg(test)]
mod tests;
mod text;

use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::ZonedDateTime;
use jiff::tz::TimeZone;

use self::calendar::Series;
use self::journal::Journal;
use self::mail::Maildir;
use self::shelf::Shelf;
use crate::world::{Address, Change, Event, Ledger, Message, Person, Refusal, Settings, World};

const MAIL: &str = "mail";
const CALENDAR: &str = "calendar";
const CONTACTS: &str = "contacts";

pub struct Store {
    home: PathBuf,
    zone: TimeZone,
    user: Address,
    settings: Settings,
    mail: Maildir,
    calendar: Shelf<Series>,
    contacts: Shelf<Person>,
    /// Those of `contacts`, by name.
    people: Vec<Person>,
    warnings: Vec<String>,
}

impl Store {
    /// Fills a missing or empty home with the mock world, dated around `now`.
    pub fn open(home: &Path, now: &ZonedDateTime) -> Result<Self> {
        mock::fill_if_empty(home, now)?;
        let mut warnings = Vec::new();
        let (user, settings) = config::read(home, &mut warnings)?;
        let mut store = Self {
            home: home.to_owned(),
            zone: now.time_zone().clone(),
            user,
            settings,
            mail: Maildir::new(home.join(MAIL)),
            calendar: Shelf::new(home.join(CALENDAR), "ics"),
            contacts: Shelf::new(home.join(CONTACTS), "vcf"),
            people: Vec::new(),
            warnings,
        };
        // Reading needs no lock, and so no right to write, unless a change was broken off.
        if store.journal().needs_recovery()
            && let Err(error) = store.exclusively(|_| Ok(()))
        {
            store.warnings.push(format!("a change was broken off and can't be taken back: {error:#}"));
        }
        store.refresh();
        Ok(store)
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Picks up what other programs have changed. Cheap when that is nothing.
    pub fn refresh(&mut self) {
        self.mail.refresh(&mut self.warnings);
        self.calendar.refresh(|bytes| calendar::read(bytes, &self.user.email), &mut self.warnings);
        if self.contacts.refresh(contacts::read, &mut self.warnings) {
            self.people = self.contacts.items().map(|(_, person)| person.clone()).collect();
            self.people.sort_by_cached_key(|person| deunicode::deunicode(&person.name).to_lowercase());
        }
    }

    /// What was wrong with the files read since the last call, one line a file.
    pub fn take_warnings(&mut self) -> Vec<String> {
        self.warnings.drain(..).map(|warning| text::clean_line(&warning)).collect()
    }

    fn journal(&self) -> Journal<'_> {
        Journal { home: &self.home }
    }

    /// Runs `change` under the lock, on a home that is whole and freshly read.
    fn exclusively<T>(&mut self, change: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let _lock = disk::lock(&self.home)?;
        if let Some(summary) = self.journal().recover()? {
            self.warnings.push(format!("a change was broken off and has been taken back: {summary}"));
        }
        self.refresh();
        let outcome = change(self);
        self.refresh();
        outcome
    }
}

impl World for Store {
    fn user(&self) -> &Address {
        &self.user
    }

    fn people(&self) -> &[Person] {
        &self.people
    }

    fn messages(&self) -> &[Message] {
        self.mail.messages()
    }

    fn events(&self, from: &ZonedDateTime, to: &ZonedDateTime) -> Vec<Event> {
        let mut events = Vec::new();
        self.calendar.items().for_each(|(_, series)| series.expand(from, to, &mut events));
        events.sort_by_cached_key(|event| (event.start.timestamp(), !event.all_day, event.end.timestamp()));
        events
    }
}

impl Ledger for Store {
    fn apply(&mut self, changes: &[Change], summary: &str) -> Result<(), Refusal> {
        self.exclusively(|store| store.journal().commit(plan::plan(store, changes)?, summary)).map_err(refusal)
    }

    fn undo(&mut self) -> Result<Option<String>, Refusal> {
        self.exclusively(|store| store.journal().undo()).map_err(refusal)
    }
}

/// The error and its causes as a sentence.
fn refusal(error: anyhow::Error) -> Refusal {
    let reason = text::clean_line(&format!("{error:#}."));
    let mut chars = reason.chars();
    Refusal(chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect())
}
