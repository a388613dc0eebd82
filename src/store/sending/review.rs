//! The outbox as the user deals with it outside a chat's turns: at its end, and from the command line.

use std::path::Path;

use anyhow::{Result, bail};
use jiff::ZonedDateTime;
use jiff::tz::TimeZone;

use super::Outbox;
use super::waiting::{self, Waiting};
use crate::store::later::Later;
use crate::store::mail::Folders;
use crate::store::{config, text};

/// A home's outbox, whether or not its settings let anything leave.
pub struct Review<'a> {
    home: &'a Path,
    /// Or else why nothing can leave.
    outbox: Result<Outbox, String>,
    folders: Option<Folders>,
}

impl<'a> Review<'a> {
    pub fn open(home: &'a Path) -> Self {
        match config::read(home, &mut Vec::new()) {
            Ok(config) => {
                let outbox = config.outbox.ok_or_else(|| "the settings have no [send] table".to_owned());
                Self { home, outbox, folders: Some(config.mail) }
            }
            Err(error) => Self { home, outbox: Err(format!("attendant {error:#}")), folders: None },
        }
    }

    pub fn waiting(&self) -> Result<Vec<Waiting>> {
        waiting::list(self.home, self.outbox.as_ref().map(|outbox| outbox.sending.delay).unwrap_or_default())
    }

    pub fn can_send(&self) -> bool {
        self.outbox.is_ok()
    }

    pub fn describe(&self, message: &Waiting, zone: &TimeZone) -> String {
        message.describe(zone, self.outbox.as_ref().err().map(String::as_str))
    }

    fn later(&self, zone: &TimeZone) -> Option<Later> {
        let (outbox, folders) = (self.outbox.clone().ok()?, self.folders.clone()?);
        Some(Later { home: self.home.to_owned(), folders, outbox: Some(outbox), zone: zone.clone() })
    }

    /// A line for each letter that is to leave the machine later.
    pub fn scheduled(&self, zone: &TimeZone) -> Vec<String> {
        let line = |(due, letter): (_, String)| {
            let (name, due) = (waiting::name_from(letter.as_bytes()), waiting::shown(due, zone));
            text::clean_line(&format!("{name} is waiting until {due}, and then leaves {}", waiting::WHEN))
        };
        self.later(zone).iter().flat_map(Later::letters).map(line).collect()
    }

    /// Puts the letters whose time has come in the outbox, and wakes snoozed mail. Returns what the user should know.
    pub fn release(&self, now: &ZonedDateTime) -> Vec<String> {
        let remarks = self.later(now.time_zone()).map(|later| later.release_due(now.timestamp()));
        remarks.iter().flatten().map(|remark| text::clean_line(remark)).collect()
    }

    /// Sends what is due and, if we are `leaving` a chat, all that it queued. Returns what went wrong and is not yet told.
    pub fn deliver(&self, leaving: bool) -> Vec<String> {
        let Ok(outbox) = &self.outbox else { return Vec::new() };
        let trouble = outbox.deliver(leaving).err().map(|error| format!("the outbox is held up: {error:#}"));
        outbox.take_notices().into_iter().chain(trouble).map(|line| text::clean_line(&line)).collect()
    }

    /// Whatever its standing.
    pub fn send(&self, message: &Waiting) -> Result<()> {
        match &self.outbox {
            Ok(outbox) => outbox.send_now(&message.path),
            Err(why) => bail!("nothing can leave, since {why}"),
        }
    }

    /// Moves it to the drafts.
    pub fn withdraw(&self, message: &Waiting) -> Result<()> {
        match (&self.folders, &self.outbox) {
            (Some(folders), _) => super::outbox::withdraw(self.home, folders, &message.path),
            (None, why) => bail!("{}", why.as_ref().err().cloned().unwrap_or_default()),
        }
    }
}
