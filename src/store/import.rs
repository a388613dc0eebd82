//! Adds the events, people or messages of an outside file to the home.
//!
//! Each item is written whole and none twice, so an import that is broken off can simply be run again.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, bail};
use jiff::Timestamp;

use super::mail::{self, mbox};
use super::{Store, calendar, contacts, disk, shelf, text};
use crate::world::{Folder, Message};

/// How many items of a file went where.
#[derive(Debug)]
pub struct Imported {
    /// Singular and plural.
    noun: (&'static str, &'static str),
    added: usize,
    present: usize,
    faults: Vec<String>,
}

impl Imported {
    fn new(one: &'static str, many: &'static str) -> Self {
        Self { noun: (one, many), added: 0, present: 0, faults: Vec::new() }
    }

    fn count(&mut self, is_new: bool) -> bool {
        *(if is_new { &mut self.added } else { &mut self.present }) += 1;
        is_new
    }
}

impl fmt::Display for Imported {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {} added", self.added, if self.added == 1 { self.noun.0 } else { self.noun.1 })?;
        if self.present > 0 {
            write!(out, ", {} already there", self.present)?;
        }
        Ok(())
    }
}

impl Store {
    /// Tells the kind of file by its content. What is wrong with single items in it becomes a warning.
    pub fn import(&mut self, file: &Path) -> Result<Imported> {
        let imported = self.exclusively(|store| store.add_items_of(&text::normalise(&std::fs::read(file)?)));
        let imported = imported.with_context(|| format!("can't import {}", file.display()))?;
        self.warnings.extend(shelf::one_warning(file, &imported.faults));
        Ok(imported)
    }

    fn add_items_of(&self, bytes: &[u8]) -> Result<Imported> {
        let begins = |bytes: &[u8], kind: &str| {
            bytes.get(..kind.len()).is_some_and(|start| start.eq_ignore_ascii_case(kind.as_bytes()))
        };
        let has_line = |start| bytes.split(|&byte| byte == b'\n').any(|line| begins(line, start));
        // A message may well contain a calendar or a card, so it has to be ruled out first.
        let is_message = !begins(bytes, "BEGIN:") && mail::starts_with_header(bytes);
        let imported = match () {
            () if bytes.is_empty() => bail!("it is empty"),
            () if mbox::is_mbox(bytes) => self.add_messages(mbox::split(bytes))?,
            () if is_message => self.add_messages(vec![bytes.to_vec()])?,
            () if has_line("BEGIN:VCALENDAR") => self.add_events(bytes)?,
            () if has_line("BEGIN:VCARD") => self.add_people(bytes)?,
            () => bail!("it is not an iCalendar, vCard, mail or mbox file"),
        };
        match imported.faults.first() {
            Some(fault) if imported.added + imported.present == 0 => bail!("{fault}"),
            _ => Ok(imported),
        }
    }

    fn add_events(&self, bytes: &[u8]) -> Result<Imported> {
        let (files, faults) = calendar::split(bytes)?;
        let mut imported = Imported { faults, ..Imported::new("event", "events") };
        let mut known: HashSet<_> = self.calendar.shelf.items().map(|(_, slot)| &slot.uid).collect();
        for (uid, file) in &files {
            if imported.count(known.insert(uid)) {
                disk::write_quickly(&self.calendar.unused_path(uid), file)?;
            }
        }
        Ok(imported)
    }

    fn add_people(&self, bytes: &[u8]) -> Result<Imported> {
        let mut imported = Imported::new("contact", "contacts");
        let mut known: HashSet<_> = self.contacts.items().map(|(_, card)| card.id.clone()).collect();
        let cards = contacts::parse(bytes)?;
        for (index, person) in contacts::people(&cards) {
            let id = contacts::id(&cards[index], &person);
            if imported.count(known.insert(id.clone())) {
                let mut card = cards[index].clone();
                contacts::identify(&mut card, &id);
                disk::write_quickly(&self.contacts.unused_path(&id), &card.to_bytes())?;
            }
        }
        Ok(imported)
    }

    fn add_messages(&self, messages: Vec<Vec<u8>>) -> Result<Imported> {
        // Some senders use one Message-ID for several messages.
        let identity = |one: &Message| (one.id.clone(), one.subject.clone(), text::fingerprint(one.text.as_bytes()));
        let mut imported = Imported::new("message", "messages");
        // The text of an indexed message is read only if its id comes up.
        let mut stored = HashMap::<&str, Vec<&Message>>::new();
        self.mail.messages().iter().for_each(|message| stored.entry(&message.id).or_default().push(message));
        let mut added = HashSet::new();
        let mut is_new = |message: &Message| {
            let mut namesakes = stored.get(message.id.as_str()).into_iter().flatten();
            !namesakes.any(|other| identity(other) == identity(message)) && added.insert(identity(message))
        };
        for (number, bytes) in (1..).zip(messages) {
            if bytes.len() as u64 > disk::MAX_FILE_BYTES {
                imported
                    .faults
                    .push(format!("skipped message {number}: it is larger than {} MB", disk::MAX_FILE_BYTES >> 20));
                continue;
            }
            match mail::read(&bytes, Timestamp::now) {
                Ok(message) if imported.count(is_new(&message)) => {
                    disk::write_quickly(&self.mail.folders.fresh_path(Folder::Inbox, &mbox::flags(&bytes)), &bytes)?;
                }
                Ok(_) => {}
                Err(error) => imported.faults.push(format!("skipped message {number}: {error:#}")),
            }
        }
        Ok(imported)
    }
}
