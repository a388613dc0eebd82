//! What is known of a large mailbox, saved so that the next start reads no message again.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::file::MailFile;
use super::lexicon::{Lexicon, SHARDS};
use super::maildir::{Entry, Maildir, claim};
use crate::store::cache::{self, put, take};
use crate::store::calendar::Topic;
use crate::world::{Address, Body, Message};

#[derive(Serialize, Deserialize)]
struct Head {
    /// How many texts the lexicon has numbered.
    count: u32,
    /// Each place's name, and its time if the records are all of its files.
    places: Vec<(Vec<u8>, Option<u64>)>,
    /// How many records the next sections have: two halves of those that are shown, and those that are hidden.
    records: [usize; 3],
}

#[derive(Serialize, Deserialize)]
struct Record<'a> {
    place: usize,
    name: &'a str,
    topic: Option<Box<Topic>>,
    text: u32,
    id: &'a str,
    from: (&'a str, &'a str),
    /// To, Cc, Bcc and Reply-To.
    addresses: [Vec<(&'a str, &'a str)>; 4],
    references: Vec<String>,
    subject: &'a str,
    date: (i64, i32),
    attachments: Vec<String>,
}

impl<'a> Record<'a> {
    fn of((file, message): (&'a MailFile, &'a Message)) -> Option<Self> {
        let pair = |one: &'a Address| (one.name.as_str(), one.email.as_str());
        Some(Self {
            place: file.place,
            name: file.name.to_str()?,
            topic: file.topic.clone(),
            text: message.text.key()?,
            id: &message.id,
            from: pair(&message.from),
            addresses: [&message.to, &message.cc, &message.bcc, &message.reply_to]
                .map(|list| list.iter().map(pair).collect()),
            references: message.references.clone(),
            subject: &message.subject,
            date: (message.date.as_second(), message.date.subsec_nanosecond()),
            attachments: message.attachments.clone(),
        })
    }
}

impl Maildir {
    /// Every message's text must be in the lexicon.
    pub(super) fn save_index(&self, path: &Path) -> Result<()> {
        // A folder with a file that is not saved here has to be listed again, whatever its time.
        let unnamed = self.all().filter(|(file, _)| file.name.to_str().is_none()).map(|(file, _)| file.path());
        let left_out: Vec<_> = self.unreadable.iter().cloned().chain(unnamed).collect();
        let places = self.places.iter().map(|place| {
            let is_whole = !left_out.iter().any(|path| path.starts_with(&place.path));
            (place.name.as_os_str().as_encoded_bytes().to_vec(), place.seen.filter(|_| is_whole))
        });
        let (mut sections, mut records) = ([const { Vec::new() }; 4], [0; 3]);
        for (at, entry) in self.all().enumerate() {
            let (part, Some(record)) =
                ((2 * at).checked_div(self.files.len()).map_or(2, |half| half.min(2)), Record::of(entry))
            else {
                continue;
            };
            put(&mut sections[part + 1], &record);
            records[part] += 1;
        }
        put(&mut sections[0], &Head { count: self.lexicon.count, places: places.collect(), records });
        let shards = self.lexicon.shards().context("the one before it was damaged")?;
        cache::save(path, sections.iter().map(Vec::as_slice).chain(shards))
    }

    /// Changes nothing unless its records are whole. What it has of folders that are gone is left out.
    pub(super) fn load_index(&mut self, path: &Path) -> Option<()> {
        let mut sections = cache::load(path)?;
        let head: Head = take(&mut sections.next()?.read()?.as_slice())?;
        let parts = [sections.next()?, sections.next()?, sections.next()?];
        let shards = Some(Vec::from_iter(sections)).filter(|shards| shards.len() == SHARDS)?;
        let now_at = |(name, _): &(Vec<u8>, _)| {
            self.places.iter().position(|place| place.name.as_os_str().as_encoded_bytes() == name)
        };
        let places: Vec<_> = head.places.iter().map(now_at).collect();
        // Without a folder that is gone, what was hidden may have to be shown.
        if head.records[2] > 0 && places.contains(&None) {
            return None;
        }
        let read = |part: usize, room: usize| {
            let bytes = parts[part].read()?;
            let (mut input, mut entries) = (bytes.as_slice(), (Vec::with_capacity(room), Vec::with_capacity(room)));
            for _ in 0..head.records[part] {
                let record = take::<Record>(&mut input).filter(|record| record.text < head.count)?;
                if let Some(at) = *places.get(record.place)? {
                    entries.extend([self.restore(record, at)?]);
                }
            }
            Some(entries)
        };
        // With room to spare, the first new message does not move a whole mailbox.
        let room = (head.records[0] + head.records[1]) * 65 / 64;
        let (shown, older) = cache::side_by_side(|| read(0, room), || read(1, head.records[1]));
        let (shown, mut older, hidden) = (shown?, older?, read(2, 0)?);
        (self.files, self.messages) = shown;
        self.files.append(&mut older.0);
        self.messages.append(&mut older.1);
        self.hidden = hidden.0.into_iter().zip(hidden.1).collect();
        self.lexicon = Lexicon::new(shards, head.count);
        for (at, (_, time)) in places.into_iter().zip(head.places) {
            at.into_iter().for_each(|at| self.places[at].seen = time);
        }
        self.by_key.reserve(room);
        let hidden = self.hidden.iter_mut().map(|(_, message)| (usize::MAX, message));
        for (at, message) in self.messages.iter_mut().enumerate().chain(hidden) {
            message.key = claim(&mut self.by_key, message.key, at);
        }
        Some(())
    }

    fn restore(&self, record: Record, at: usize) -> Option<Entry> {
        let address = |(name, email): (&str, &str)| Address { name: name.into(), email: email.into() };
        let [to, cc, bcc, reply_to] = record.addresses.map(|list| list.into_iter().map(address).collect());
        let file = Arc::new(MailFile::new(at, &self.places[at], record.name.into(), record.topic));
        let mut message = Message {
            key: self.places[at].first_key(record.name),
            id: record.id.into(),
            from: address(record.from),
            to,
            cc,
            bcc,
            reply_to,
            references: record.references,
            subject: record.subject.into(),
            date: Timestamp::new(record.date.0, record.date.1).ok()?,
            text: Body::Indexed(record.text, file.clone()),
            attachments: record.attachments,
            ..Message::default()
        };
        self.places[at].describe(record.name, &mut message);
        Some((file, message))
    }
}
