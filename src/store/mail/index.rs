//! What is known of a large mailbox, saved so that the next start reads no message again.

use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::Hash;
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
use crate::world::{Address, Body, Folder, Message};

/// The records of a section, few enough that reading one section after another needs no new memory.
const BATCH: usize = 2048;
/// No record has fewer bytes.
const LEAST_RECORD: usize = 16;

/// The first section. The lexicon's come next, and then those of the records.
#[derive(Serialize, Deserialize)]
struct Head {
    /// How many texts the lexicon has numbered.
    count: u32,
    /// Each place's name, and its time if the records are all of its files.
    places: Vec<(Vec<u8>, Option<u64>)>,
    /// How many records are of messages that are shown. Those of hidden ones follow them.
    shown: usize,
    hidden: usize,
    /// The name and address of everyone in them.
    people: Vec<(String, String)>,
    /// Each list of recipients, among the people.
    lists: Vec<Vec<usize>>,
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
    /// To, Cc, Bcc and Reply-To, among the head's lists.
    lists: [usize; 4],
    references: Vec<String>,
    date: (i64, i32),
    attachments: Vec<String>,
}

/// Gives each different thing the next number.
struct Numbered<'a, T: ?Sized> {
    all: Vec<&'a T>,
    numbers: HashMap<&'a T, usize>,
}

impl<'a, T: ?Sized + Eq + Hash> Numbered<'a, T> {
    fn new() -> Self {
        Self { all: Vec::new(), numbers: HashMap::new() }
    }

    fn number(&mut self, thing: &'a T) -> usize {
        *self.numbers.entry(thing).or_insert_with(|| {
            self.all.push(thing);
            self.all.len() - 1
        })
    }
}

/// The head's people and lists, as messages hold them.
struct Shared {
    people: Vec<Arc<Address>>,
    lists: Vec<Arc<[Address]>>,
}

impl Shared {
    fn new(people: Vec<(String, String)>, lists: &[Vec<usize>]) -> Option<Self> {
        let people = Vec::from_iter(people.into_iter().map(|(name, email)| Arc::new(Address { name, email })));
        let list = |list: &Vec<usize>| list.iter().map(|&at| Some(Address::clone(people.get(at)?))).collect();
        Some(Self { lists: lists.iter().map(list).collect::<Option<_>>()?, people })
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
        let (mut people, mut lists) = (Numbered::<Address>::new(), Numbered::<[Address]>::new());
        let (mut batches, mut shown, mut count) = (Vec::new(), 0, 0);
        for (at, (file, message)) in self.all().enumerate() {
            let Some((name, text)) = file.name.to_str().zip(message.text.key()) else { continue };
            let record = Record {
                place: file.place,
                strings: [name, &message.id, &message.subject].concat().into(),
                lengths: (name.len(), message.id.len()),
                topic: file.topic.clone(),
                text,
                from: people.number(&message.from),
                lists: [&message.to, &message.cc, &message.bcc, &message.reply_to].map(|list| lists.number(list)),
                references: message.references.clone(),
                date: (message.date.as_second(), message.date.subsec_nanosecond()),
                attachments: message.attachments.clone(),
            };
            batches.resize_with(count / BATCH + 1, Vec::new);
            put(&mut batches[count / BATCH], &record);
            (shown, count) = (shown + usize::from(at < self.files.len()), count + 1);
        }
        let lists = lists.all.iter().map(|list| list.iter().map(|one| people.number(one)).collect()).collect();
        let people = people.all.iter().map(|one| (one.name.clone(), one.email.clone())).collect();
        let (places, hidden, mut head) = (places.collect(), count - shown, Vec::new());
        put(&mut head, &Head { count: self.lexicon.count, places, shown, hidden, people, lists });
        let shards = self.lexicon.shards().context("the one before it was damaged")?;
        cache::save(path, [head.as_slice()].into_iter().chain(shards).chain(batches.iter().map(Vec::as_slice)))
    }

    /// Changes nothing unless its records are whole. What it has of folders that are gone is left out.
    pub(super) fn load_index(&mut self, path: &Path) -> Option<()> {
        let mut sections = cache::load(path)?;
        let head: Head = take(&mut sections.next()?.read()?.as_slice())?;
        let shards = Some(Vec::from_iter(sections.by_ref().take(SHARDS))).filter(|shards| shards.len() == SHARDS)?;
        let (batches, shared) = (Vec::from_iter(sections), Shared::new(head.people, &head.lists)?);
        let now_at = |(name, _): &(Vec<u8>, _)| {
            self.places.iter().position(|place| place.name.as_os_str().as_encoded_bytes() == name)
        };
        let places: Vec<_> = head.places.iter().map(now_at).collect();
        // Without a folder that is gone, what was hidden may have to be shown.
        if head.hidden > 0 && places.contains(&None) {
            return None;
        }
        let most = batches.iter().map(cache::Section::size).sum::<usize>() / LEAST_RECORD;
        let expected = head.shown.checked_add(head.hidden).filter(|&expected| expected <= most)?;
        // With room to spare, the first new message does not move a whole mailbox.
        let room = head.shown + head.shown / 64;
        let (mut files, mut messages) = (Vec::with_capacity(room), Vec::with_capacity(room));
        let (mut hidden, mut count) = (Vec::new(), 0);
        for batch in batches {
            let bytes = batch.read()?;
            let mut input = bytes.as_slice();
            while !input.is_empty() {
                let record = take::<Record>(&mut input).filter(|record| record.text < head.count)?;
                count += 1;
                let Some(at) = *places.get(record.place)? else { continue };
                let (file, message) = self.restore(record, at, &shared)?;
                if count > head.shown {
                    hidden.push((file, message));
                } else {
                    files.push(file);
                    messages.push(message);
                }
            }
        }
        (count == expected).then_some(())?;
        (self.files, self.messages, self.hidden) = (files, messages, hidden);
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

    fn restore(&self, record: Record, at: usize, shared: &Shared) -> Option<Entry> {
        let [to, cc, bcc, reply_to] = record.lists.map(|list| shared.lists.get(list).cloned());
        let (name, rest) = record.strings.split_at_checked(record.lengths.0)?;
        let (id, subject) = rest.split_at_checked(record.lengths.1)?;
        let file = Arc::new(MailFile::new(at, &self.places[at], name.into(), record.topic));
        let mut message = Message {
            key: self.places[at].first_key(name),
            id: id.into(),
            folder: Folder::Inbox,
            from: shared.people.get(record.from)?.clone(),
            to: to?,
            cc: cc?,
            bcc: bcc?,
            reply_to: reply_to?,
            references: record.references,
            subject: subject.into(),
            date: Timestamp::new(record.date.0, record.date.1).ok()?,
            text: Body::Indexed(record.text, file.clone()),
            attachments: record.attachments,
            unread: false,
            flagged: false,
            answered: false,
        };
        self.places[at].describe(name, &mut message);
        Some((file, message))
    }
}
