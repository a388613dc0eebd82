//! What is known of a large mailbox, saved so that the next start reads no message again.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::file::MailFile;
use super::lexicon::{Lexicon, SHARDS};
use super::maildir::{Entry, Maildir};
use crate::store::cache::{self, put, take};
use crate::store::calendar::Topic;
use crate::world::{Address, Body, Message};

#[derive(Serialize, Deserialize)]
struct Head {
    /// How many texts the lexicon has numbered.
    count: u32,
    /// Each place's name, and its time if the records are all of its files.
    places: Vec<(Vec<u8>, Option<u64>)>,
    /// How many of the records that follow are shown, and how many after them are hidden.
    records: (usize, usize),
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
        let named = |file: &&Arc<MailFile>| file.name.to_str().is_some();
        let records =
            (self.files.iter().filter(named).count(), self.hidden.iter().map(|one| &one.0).filter(named).count());
        let mut out = Vec::new();
        put(&mut out, &Head { count: self.lexicon.count, places: places.collect(), records });
        self.all().filter_map(Record::of).for_each(|record| put(&mut out, &record));
        cache::save(path, [&out].into_iter().chain(&self.lexicon.shards).map(Vec::as_slice))
    }

    /// Changes nothing unless the index is whole. What it has of folders that are gone is left out.
    pub(super) fn load_index(&mut self, path: &Path) -> Option<()> {
        let mut sections = cache::load(path)?;
        let records = sections.next()?;
        let mut input = records.as_slice();
        let head: Head = take(&mut input)?;
        let now_at = |(name, _): &(Vec<u8>, _)| {
            self.places.iter().position(|place| place.name.as_os_str().as_encoded_bytes() == name)
        };
        let places: Vec<_> = head.places.iter().map(now_at).collect();
        // Without a folder that is gone, what was hidden may have to be shown.
        if head.records.1 > 0 && places.contains(&None) {
            return None;
        }
        let read = || {
            // With room to spare, the first new message does not move a whole mailbox.
            let room = head.records.0.min(input.len()) * 65 / 64;
            let (mut shown, mut hidden) = ((Vec::with_capacity(room), Vec::with_capacity(room)), Vec::new());
            self.by_key.reserve(room);
            for number in 0..head.records.0.checked_add(head.records.1)? {
                let record = take::<Record>(&mut input).filter(|record| record.text < head.count)?;
                match *places.get(record.place)? {
                    Some(at) if number < head.records.0 => shown.extend([self.restore(record, at)?]),
                    Some(at) => hidden.push(self.restore(record, at)?),
                    None => {}
                }
            }
            Some((shown, hidden))
        };
        let (entries, shards) = cache::side_by_side(read, || Vec::from_iter(sections.take(SHARDS)));
        let is_whole = entries.filter(|_| shards.len() == SHARDS).map(|entries| {
            ((self.files, self.messages), self.hidden) = entries;
            self.lexicon = Lexicon::new(shards, head.count);
            for (at, (_, time)) in places.into_iter().zip(head.places) {
                at.into_iter().for_each(|at| self.places[at].seen = time);
            }
        });
        self.note_places();
        is_whole
    }

    fn restore(&mut self, record: Record, at: usize) -> Option<Entry> {
        let address = |(name, email): (&str, &str)| Address { name: name.into(), email: email.into() };
        let [to, cc, bcc, reply_to] = record.addresses.map(|list| list.into_iter().map(address).collect());
        let file = Arc::new(MailFile::new(at, &self.places[at], record.name.into(), record.topic));
        let mut message = Message {
            key: self.claim_key(at, record.name),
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
