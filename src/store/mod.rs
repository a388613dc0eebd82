//! The world as files in a home: a Maildir++, a vdir calendar and vCards.
//!
//! The files are the truth and memory is a copy of them. A change is planned against the files, made through the
//! journal, and then read back like any other program's.

mod account;
mod cache;
mod calendar;
mod config;
mod contacts;
mod content;
mod diary;
mod disk;
mod doctor;
mod import;
mod init;
mod invitations;
mod journal;
mod locations;
mod mail;
mod mock;
mod plan;
mod sending;
mod shelf;
mod special;
mod sync;
#[cfg(test)]
mod tests;
mod text;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use jiff::ZonedDateTime;
use jiff::tz::TimeZone;

pub use self::account::{Account, IMAP, Provider, SMTP, Secret, connect};
use self::diary::Diary;
pub use self::doctor::{Verdict, doctor};
pub use self::init::{Setup, init};
use self::journal::Journal;
use self::mail::Maildir;
pub use self::sending::Review;
use self::sending::{Courier, Outbox};
use self::shelf::Shelf;
pub use self::sync::{Extras, Outcome, Syncer};
use crate::world::{
    Address, Change, Event, Invitation, Ledger, Mentions, Message, Person, Refusal, Section, Settings, World,
};

const MAIL: &str = "mail";
const CALENDAR: &str = "calendar";
const CONTACTS: &str = "contacts";

pub struct Store {
    home: PathBuf,
    zone: TimeZone,
    user: Address,
    settings: Settings,
    mail: Maildir,
    calendar: Diary,
    contacts: Shelf<Person>,
    /// Those of `contacts`, by name.
    people: Vec<Person>,
    outbox: Option<Outbox>,
    courier: Option<Courier>,
    read_only: bool,
    warnings: Vec<String>,
}

impl Store {
    /// Fills a missing or empty home with the mock world, dated around `now`.
    pub fn open(home: &Path, now: &ZonedDateTime) -> Result<Self> {
        mock::fill_if_empty(home, now)?;
        Self::load(home, now, false)
    }

    /// Writes no file at all, and refuses every change.
    pub fn open_read_only(home: &Path, now: &ZonedDateTime) -> Result<Self> {
        let file = home.join(config::FILE);
        ensure!(file.exists(), "there is no {}, and --read-only makes no new home", file.display());
        Self::load(home, now, true)
    }

    fn load(home: &Path, now: &ZonedDateTime, read_only: bool) -> Result<Self> {
        let mut warnings = Vec::new();
        let config = config::read(home, &mut warnings)?;
        let mut more = Vec::new();
        let (mail, calendar) = cache::side_by_side(
            || Maildir::open(config.mail, home, read_only, &mut warnings),
            || Diary::open(config.calendars, &config.user.email, home, read_only, &mut more),
        );
        warnings.append(&mut more);
        let mut store = Self {
            home: home.to_owned(),
            zone: now.time_zone().clone(),
            mail,
            calendar,
            contacts: Shelf::new(config.contacts, "vcf"),
            people: Vec::new(),
            user: config.user,
            settings: config.settings,
            outbox: config.outbox,
            courier: None,
            read_only,
            warnings,
        };
        store.refresh_people();
        // Reading needs no lock, and so no right to write, unless a change was broken off.
        if store.journal().needs_recovery()
            && let Err(error) = store.exclusively(|_| Ok(()))
        {
            store.warnings.push(format!("a change was broken off and can't be taken back: {error:#}"));
        }
        Ok(store)
    }

    /// From now until the store is dropped, sends what is due in the outbox. See [`Review::deliver`] for the rest.
    pub fn start_sending(&mut self) {
        let outbox = self.outbox.clone().filter(|_| !self.read_only);
        self.courier = outbox.map(|outbox| Courier::start(outbox, self.zone.clone()));
        if self.courier.is_none() {
            self.warnings.extend(sending::stranded(&self.home, &self.zone));
        }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Picks up what other programs have changed. Cheap when that is nothing.
    pub fn refresh(&mut self) {
        self.mail.refresh(&mut self.warnings);
        self.calendar.refresh(&mut self.warnings);
        self.refresh_people();
    }

    fn refresh_people(&mut self) {
        if self.contacts.refresh(contacts::read, &mut self.warnings) > 0 {
            self.people = self.contacts.items().map(|(_, person)| person.clone()).collect();
            self.people.sort_by_cached_key(|person| deunicode::deunicode(&person.name).to_lowercase());
        }
    }

    /// What was wrong with the files read since the last call, one line a file, and with mail being sent.
    pub fn take_warnings(&mut self) -> Vec<String> {
        if let (Some(outbox), Some(courier)) = (&self.outbox, &self.courier) {
            self.warnings.extend(outbox.take_notices().into_iter().chain(courier.troubles.try_iter()));
        }
        self.warnings.drain(..).map(|warning| text::clean_line(&warning)).collect()
    }

    fn journal(&self) -> Journal<'_> {
        Journal { home: &self.home }
    }

    /// Runs `change` under the lock, on a home that is whole and freshly read.
    fn exclusively<T>(&mut self, change: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        ensure!(!self.read_only, "nothing was changed, since this is running with --read-only");
        let _lock = disk::lock(&self.home)?;
        if let Some(summary) = self.journal().recover()? {
            self.warnings.push(format!("a change was broken off and has been taken back: {summary}"));
        }
        self.calendar.shelf.distrust();
        self.contacts.distrust();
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
        self.calendar.events(from, to)
    }

    fn mentioning(&self, section: Section, word: &str, fits: &dyn Fn(&str) -> bool) -> Mentions {
        self.mail.lexicon.mentioning(section, word, fits)
    }

    fn invitation_in(&self, message: &Message, now: &ZonedDateTime) -> Option<Invitation> {
        self.mailed_invitation(message, now)
    }

    fn invitation_to(&self, event: &Event) -> Option<Invitation> {
        self.stored_invitation(event)
    }

    fn send_delay(&self) -> Option<Duration> {
        self.outbox.as_ref().map(|outbox| outbox.sending.delay)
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
