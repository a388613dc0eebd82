//! What is known of a large mailbox, saved so that the next start reads no message again.

use std::borrow::Cow;
use std::collections::HashMap;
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
    /// The name and address of everyone in them.
    people: Vec<(String, String)>,
}

#[derive(Serialize, Deserialize)]
struct Record<'a> {
    place: usize,
    /// The file's name, the Message-ID and the subject, which are quicker to check and read as one.
    #[serde(borrow)]
    strings: Cow<'a, str>,
    /// The lengths of the first two.
    lengths: (usize, usize),
    topic: Option<Box<Topic>>,
    text: u32,
    /// Among the head's people.
    from: usize,
    /// Each with its list: To, Cc, Bcc or Reply-To.
    others: Vec<(u8, usize)>,
    references: Vec<String>,
    date: (i64, i32),
    attachments: Vec<String>,
}

impl Record<'_> {
    fn of<'a>((file, message): (&MailFile, &'a Message), people: &mut HashMap<&'a Address, usize>) -> Option<Self> {
        let mut number = |address| {
            let next = people.len();
            *people.entry(address).or_insert(next)
        };
        let (name, lists) = (file.name.to_str()?, [&message.to, &message.cc, &message.bcc, &message.reply_to]);
        let others = (0..).zip(lists).flat_map(|(list, all)| all.iter().map(move |address| (list, address)));
        Some(Self {
            place: file.place,
            strings: [name, &message.id, &message.subject].concat().into(),
            lengths: (name.len(), message.id.len()),
            topic: file.topic.clone(),
            text: message.text.key()?,
            from: number(&message.from),
            others: others.map(|(list, address)| (list, number(address))).collect(),
            references: message.references.clone(),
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
        let (mut sections, mut records, mut numbers) = ([const { Vec::new() }; 4], [0; 3], HashMap::new());
        for (at, entry) in self.all().enumerate() {
            let Some(record) = Record::of(entry, &mut numbers) else { continue };
            let part = (2 * at).checked_div(self.files.len()).map_or(2, |half| half.min(2));
            put(&mut sections[part + 1], &record);
            records[part] += 1;
        }
        let mut people = vec![Default::default(); numbers.len()];
        numbers.into_iter().for_each(|(one, at)| people[at] = (one.name.clone(), one.email.clone()));
        put(&mut sections[0], &Head { count: self.lexicon.count, places: places.collect(), records, people });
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
                    entries.extend([self.restore(record, at, &head.people)?]);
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

    fn restore(&self, record: Record, at: usize, people: &[(String, String)]) -> Option<Entry> {
        let address = |number: usize| people.get(number).cloned().map(|(name, email)| Address { name, email });
        let mut lists = [const { Vec::new() }; 4];
        for &(list, number) in &record.others {
            let list = lists.get_mut(usize::from(list))?;
            if list.is_empty() {
                list.reserve_exact(1);
            }
            list.push(address(number)?);
        }
        let ([to, cc, bcc, reply_to], (name, rest)) = (lists, record.strings.split_at_checked(record.lengths.0)?);
        let (id, subject) = rest.split_at_checked(record.lengths.1)?;
        let file = Arc::new(MailFile::new(at, &self.places[at], name.into(), record.topic));
        let mut message = Message {
            key: self.places[at].first_key(name),
            id: id.into(),
            from: address(record.from)?,
            to,
            cc,
            bcc,
            reply_to,
            references: record.references,
            subject: subject.into(),
            date: Timestamp::new(record.date.0, record.date.1).ok()?,
            text: Body::Indexed(record.text, file.clone()),
            attachments: record.attachments,
            ..Message::default()
        };
        self.places[at].describe(name, &mut message);
        Some((file, message))
    }
}
