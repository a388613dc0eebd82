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
mod files;
mod guard;
mod import;
mod init;
mod invitations;
mod journal;
mod later;
mod ledger;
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

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use jiff::{Timestamp, ZonedDateTime};

pub use self::account::{Account, IMAP, Provider, SMTP, Secret, connect};
use self::calendar::Owner;
use self::contacts::Card;
use self::diary::Diary;
pub use self::doctor::{Verdict, doctor};
pub use self::guard::is_contained;
pub use self::import::Importer;
pub use self::init::{Setup, init};
use self::journal::Chat;
use self::later::{Later, Timer};
use self::mail::Maildir;
pub use self::sending::Review;
use self::sending::{Courier, Outbox};
use self::shelf::Shelf;
pub use self::sync::{Extras, Outcome, Syncer};
use crate::threads::side_by_side;
use crate::world::{
    Address, Calendar, Event, EventKey, Folder, Invitation, LocalFile, Mentions, Message, MessageKey, Person, Refusal,
    Section, Settings, World,
};

const MAIL: &str = "mail";
const CALENDAR: &str = "calendar";
const CONTACTS: &str = "contacts";

pub struct Store {
    home: PathBuf,
    /// What the chat's clock shows, unless that is the real one.
    frozen: Option<Timestamp>,
    chat: Chat,
    user: Address,
    settings: Settings,
    mail: Maildir,
    calendar: Diary,
    contacts: Shelf<Card>,
    /// Those of `contacts`, by name.
    people: Vec<Person>,
    outbox: Option<Outbox>,
    later: Later,
    /// Until sending starts, the letters that are due and wait for that.
    held: Option<Vec<PathBuf>>,
    timer: Option<Timer>,
    courier: Option<Courier>,
    read_only: bool,
    warnings: Vec<String>,
    /// Troubles that would come up again at each refresh.
    reported: HashSet<String>,
}

impl Store {
    /// Fills a missing or empty home with the mock world, dated around `now`. Its clock stays there until `run_clock`.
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
        let (zone, outbox) = (now.time_zone().clone(), config.outbox.clone());
        let later = Later { home: home.to_owned(), folders: config.mail.clone(), outbox, zone };
        let mut more = Vec::new();
        let (mail, calendar) = side_by_side(
            || Maildir::open(config.mail, home, read_only, &mut warnings),
            || Diary::open(config.calendars, config.choices, home, read_only, &mut more),
        );
        warnings.append(&mut more);
        let mut store = Self {
            home: home.to_owned(),
            frozen: Some(now.timestamp()),
            chat: Chat::begin(),
            mail,
            calendar,
            contacts: Shelf::new(config.contacts, "vcf"),
            people: Vec::new(),
            user: config.user,
            settings: config.settings,
            outbox: config.outbox,
            later,
            held: Some(Vec::new()),
            timer: None,
            courier: None,
            read_only,
            warnings,
            reported: HashSet::new(),
        };
        let (user, server_tells) = (store.user.clone(), store.settings.server_tells);
        store.calendar.owner = Owner { user, aliases: Vec::new(), server_tells, can_mail: store.outbox.is_some() };
        let was_broken_off = store.journal().needs_recovery();
        store.catch_up();
        if was_broken_off {
            store.calendar.refresh(&mut store.warnings);
        }
        store.refresh_people();
        Ok(store)
    }

    /// From now on, letters and snoozed mail come due by the real clock.
    pub fn run_clock(&mut self) {
        self.frozen = None;
    }

    fn now(&self) -> Timestamp {
        self.frozen.unwrap_or_else(Timestamp::now)
    }

    /// From now until the store is dropped, sends what is due in the outbox. See [`Review::deliver`] for the rest.
    pub fn start_sending(&mut self) {
        let outbox = self.outbox.clone().filter(|_| !self.read_only);
        self.courier = outbox.map(|outbox| Courier::start(outbox, self.later.zone.clone()));
        if self.courier.is_none() {
            self.warnings.extend(sending::stranded(&self.home, &self.later.zone));
        }
        self.held = None;
        self.refresh();
        self.timer = (self.courier.is_some() && self.frozen.is_none()).then(|| Timer::start(self.later.clone()));
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Picks up what other programs have changed, and carries out what has come due. Cheap when that is nothing.
    pub fn refresh(&mut self) {
        self.refresh_mail();
        self.refresh_shelves();
    }

    /// The same without the events and cards.
    pub fn refresh_mail(&mut self) {
        self.catch_up();
        self.mail.refresh(&mut self.warnings);
    }

    /// Grows whenever a message, an event or a card comes, goes or changes.
    pub fn revision(&self) -> u64 {
        self.mail.revision + self.calendar.shelf.revision + self.contacts.revision
    }

    fn refresh_shelves(&mut self) {
        self.calendar.refresh(&mut self.warnings);
        self.refresh_people();
    }

    fn refresh_people(&mut self) {
        if self.contacts.refresh(contacts::read, &mut self.warnings) > 0 {
            self.people = self.contacts.items().map(|(_, card)| card.person.clone()).collect();
            self.people.sort_by_cached_key(Person::order);
            let is_own = |card: &&Person| card.emails.iter().any(|email| email.eq_ignore_ascii_case(&self.user.email));
            self.calendar.owner.aliases =
                self.people.iter().filter(is_own).flat_map(|card| card.emails.clone()).collect();
        }
    }

    /// What was wrong with the files read since the last call, one line a file, and with mail being sent.
    pub fn take_warnings(&mut self) -> Vec<String> {
        if let (Some(outbox), Some(courier)) = (&self.outbox, &self.courier) {
            self.warnings.extend(outbox.take_notices().into_iter().chain(courier.troubles.try_iter()));
        }
        self.warnings.drain(..).map(|warning| text::clean_line(&warning)).collect()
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

    fn message(&self, key: MessageKey) -> Option<&Message> {
        self.mail.get(key).map(|(_, message)| message)
    }

    fn folders(&self) -> Vec<Folder> {
        let mut folders: Vec<_> = self.mail.own.iter().map(|(folder, _)| folder.clone()).collect();
        folders.dedup();
        folders
    }

    fn calendars(&self) -> Vec<Calendar> {
        self.calendar.calendars.iter().map(|(calendar, _)| calendar.clone()).collect()
    }

    fn occurrences(&self, key: &EventKey, from: &ZonedDateTime, to: &ZonedDateTime) -> Vec<Event> {
        self.with_replies(self.calendar.occurrences(key, from, to))
    }

    fn events(&self, from: &ZonedDateTime, to: &ZonedDateTime) -> Vec<Event> {
        self.with_replies(self.calendar.events(from, to))
    }

    fn mentioning(&self, section: Section, word: &str, fits: &dyn Fn(&str) -> bool) -> Mentions {
        self.mail.lexicon.mentioning(section, word, fits)
    }

    fn invitation_in(&self, message: &Message, now: &ZonedDateTime) -> Option<Invitation> {
        self.mailed_invitation(message, now)
    }

    fn invitations(&self, now: &ZonedDateTime) -> Vec<Invitation> {
        self.open_invitations(now)
    }

    fn files_named(&self, path: &str) -> Vec<LocalFile> {
        files::named(path)
    }

    fn place_for(&self, directory: Option<&str>, name: &str, taken: &[PathBuf]) -> Result<PathBuf, Refusal> {
        files::place_for(directory, name, taken).map_err(ledger::refusal)
    }

    fn send_delay(&self) -> Option<Duration> {
        self.outbox.as_ref().map(|outbox| outbox.sending.delay)
    }
}
