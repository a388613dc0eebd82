//! Adds the events, people and messages of outside files to the home.
//!
//! Each item is written whole and none twice, so an import that is broken off can simply be run again. The mailbox is
//! never loaded, so memory does not depend on how much text it holds.

mod cards;
mod events;
mod labels;
mod messages;
mod report;
mod sources;
mod table;

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use indicatif::ProgressBar;
use jiff::ZonedDateTime;

use self::messages::Mailbox;
pub use self::report::Imported;
use self::sources::Source;
use super::config::{self, Config};
use super::mail::{self, mbox};
use super::{contacts, disk, journal, mock, text};

/// How much of a file is looked at to tell its kind.
const HEAD: u64 = 1 << 18;

/// The home is at fault and not the file, so there is no point in going on with the next.
#[derive(Debug, thiserror::Error)]
#[error("the import has stopped")]
struct Stopped;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    Mbox,
    Message,
    Emlx,
    Calendar,
    Cards,
    Table,
}

impl Kind {
    /// By the start of a file's content.
    fn of(head: &[u8]) -> Result<Self> {
        let begins = |bytes: &[u8], kind: &str| {
            bytes.get(..kind.len()).is_some_and(|start| start.eq_ignore_ascii_case(kind.as_bytes()))
        };
        let has_line = |start| head.split(|&byte| byte == b'\n').any(|line| begins(line, start));
        // A message may well contain a calendar or a card, so it has to be ruled out first.
        let is_message = !begins(head, "BEGIN:") && mail::starts_with_header(head) && messages::is_message(head);
        Ok(match head {
            [] => bail!("it is empty"),
            [0x1f, 0x8b, ..] => bail!("it is packed with gzip; unpack it, and import what comes out"),
            [b'P', b'K', 3, 4, ..] => bail!("it is a zip within a zip, or an office document"),
            [b'!', b'B', b'D', b'N', ..] => bail!("it is an Outlook data file; `readpst` turns that into mbox files"),
            _ if mbox::is_mbox(head) => Self::Mbox,
            _ if is_message => Self::Message,
            _ if messages::is_emlx(head) => Self::Emlx,
            _ if has_line("BEGIN:VCALENDAR") => Self::Calendar,
            _ if has_line("BEGIN:VCARD") => Self::Cards,
            _ if table::is_contacts(head) => Self::Table,
            _ => {
                bail!("it is not mail, a calendar, a vCard, or a table with a header of names and addresses or phones")
            }
        })
    }
}

pub struct Importer {
    home: PathBuf,
    config: Config,
    /// Each of these is read when it is first wanted.
    mailbox: Option<Mailbox>,
    events: Option<events::Calendars>,
    cards: Option<cards::Known>,
    /// Two imports at once could each add the same item. A chat is not held up by this lock.
    _lock: File,
}

impl Importer {
    /// Fills a missing or empty home with the mock world first, as any command does.
    pub fn open(home: &Path, now: &ZonedDateTime, warnings: &mut Vec<String>) -> Result<Self> {
        mock::fill_if_empty(home, now)?;
        let (config, folder) = (config::read(home, warnings)?, home.join(journal::FOLDER));
        let _lock = disk::create_folder(&folder).and_then(|()| disk::lock(&folder))?;
        Ok(Self { home: home.to_owned(), config, mailbox: None, events: None, cards: None, _lock })
    }

    /// A file, a zip or a folder. `progress` counts its bytes. Fails if nothing in it is of use, or if it breaks off.
    pub fn import(&mut self, path: &Path, progress: &ProgressBar) -> Result<Imported> {
        let mut imported = Imported::default();
        let outcome = sources::each(path, progress, &mut |source, content| match content
            .and_then(|content| self.add(source, content, &mut imported))
        {
            Err(error) if source.within.is_some() && !error.is::<Stopped>() => {
                imported.skip(source, "", &error);
                Ok(())
            }
            outcome => outcome,
        });
        match outcome {
            Ok(()) if imported.count() > 0 => Ok(imported),
            Ok(()) => Err(anyhow::anyhow!(imported.why_empty())),
            Err(error) if imported.count() > 0 => Err(error.context(format!("it broke off with {imported}"))),
            Err(error) => Err(error),
        }
        .with_context(|| format!("can't import {}", path.display()))
    }

    fn add(&mut self, source: &Source, content: &mut dyn Read, imported: &mut Imported) -> Result<()> {
        let mut bytes = Vec::new();
        content.take(HEAD).read_to_end(&mut bytes)?;
        let kind = Kind::of(&text::normalise(&bytes))?;
        // Only an mbox that has been through an editor has to be read whole.
        let start = text::without_bom(&bytes).trim_ascii_start();
        if kind == Kind::Mbox && mbox::is_mbox(start) && start.contains(&b'\n') {
            return self.add_mbox(source, start.chain(BufReader::new(content)), imported);
        }
        content.take(disk::MAX_FILE_BYTES).read_to_end(&mut bytes)?;
        within_limit(&bytes)?;
        let bytes = text::normalise(&bytes);
        match kind {
            Kind::Mbox => self.add_mbox(source, &*bytes, imported),
            Kind::Message => self.mailbox()?.add(source, &bytes, None, imported),
            Kind::Emlx => self.mailbox()?.add_emlx(source, &bytes, imported),
            Kind::Calendar => {
                let calendars = self.events.get_or_insert_with(|| events::Calendars::open(&self.home, &self.config));
                calendars.add(source, &bytes, imported)
            }
            Kind::Cards | Kind::Table => {
                let cards = if kind == Kind::Cards {
                    contacts::parse(&bytes)?
                } else {
                    table::cards(source, &bytes, imported)?
                };
                self.cards.get_or_insert_with(|| cards::Known::open(&self.config)).add(source, cards, imported)
            }
        }
    }

    fn mailbox(&mut self) -> Result<&mut Mailbox> {
        let mailbox = self.mailbox.take().map_or_else(|| Mailbox::open(self.config.mail.clone()), Ok);
        Ok(self.mailbox.insert(mailbox.context(Stopped)?))
    }

    fn add_mbox(&mut self, source: &Source, content: impl BufRead, imported: &mut Imported) -> Result<()> {
        let (mailbox, mut reader) = (self.mailbox()?, mbox::Reader::new(content)?);
        let (mut message, mut number) = (Vec::new(), 0);
        while reader.read(&mut message)? {
            number += 1;
            match within_limit(&message).and_then(|()| mailbox.add(source, &message, None, imported)) {
                Err(error) if !error.is::<Stopped>() => imported.skip(source, &format!("message {number}"), &error),
                outcome => outcome?,
            }
        }
        Ok(())
    }
}

fn within_limit(bytes: &[u8]) -> Result<()> {
    ensure!(bytes.len() as u64 <= disk::MAX_FILE_BYTES, "it is larger than {} MB", disk::MAX_FILE_BYTES >> 20);
    Ok(())
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    disk::write_quickly(path, bytes).context(Stopped)
}
