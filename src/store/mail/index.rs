//! What is known of a large mailbox, saved so that the next start reads no message again.

use std::collections::HashMap;
use std::hash::Hash;
use std::path::Path;
use std::sync::{Arc, mpsc};

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::file::{MailFile, Place};
use super::lexicon::{Lexicon, SHARDS};
use super::maildir::{Entry, Maildir, claim};
use crate::store::cache::{self, put, take};
use crate::store::calendar::Topic;
use crate::threads::side_by_side;
use crate::world::{Address, Body, Folder, Message};

/// The records of a section, few enough that reading one section after another needs no new memory.
const BATCH: usize = 500;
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
    lists: Vec<Vec<u32>>,
}

impl Head {
    /// Where each of its places is now.
    fn places_among(&self, now: &[Place]) -> impl Iterator<Item = Option<usize>> {
        self.places
            .iter()
            .map(|(name, _)| now.iter().position(|place| place.name.as_os_str().as_encoded_bytes() == name))
    }
}

/// A batch is the strings of all its records, which are quicker to check as one, and then the records.
#[derive(Serialize, Deserialize)]
struct Record {
    place: u32,
    /// Of the file's name, the Message-ID and the subject.
    lengths: [u32; 3],
    topic: Option<Box<Topic>>,
    text: u32,
    /// Among the head's people.
    from: u32,
    /// To, Cc, Bcc and Reply-To, among the head's lists.
    lists: [u32; 4],
    references: Vec<String>,
    date: (i64, i32),
    attachments: Vec<String>,
}

/// Gives each different thing the next number.
struct Numbered<'a, T: ?Sized> {
    all: Vec<&'a T>,
    numbers: HashMap<&'a T, u32>,
}

impl<'a, T: ?Sized + Eq + Hash> Numbered<'a, T> {
    fn new() -> Self {
        Self { all: Vec::new(), numbers: HashMap::new() }
    }

    fn number(&mut self, thing: &'a T) -> u32 {
        *self.numbers.entry(thing).or_insert_with(|| {
            self.all.push(thing);
            self.all.len() as u32 - 1
        })
    }
}

/// Turns records back into messages. Each thread has its own, or they would wait on each other to count references.
struct Restorer<'a> {
    head: &'a Head,
    /// For each of the head's places, unless it is gone: its number now, itself, and a copy of its path.
    places: Vec<Option<(usize, &'a Place, Arc<Path>)>>,
    people: Vec<Arc<Address>>,
    lists: Vec<Arc<[Address]>>,
}

impl<'a> Restorer<'a> {
    fn new(head: &'a Head, places: &'a [Place]) -> Option<Self> {
        let place = |at: usize| (at, &places[at], Arc::from(&*places[at].path));
        let places = head.places_among(places).map(|at| at.map(place)).collect();
        let people = head.people.iter().cloned().map(|(name, email)| Arc::new(Address { name, email }));
        let people = Vec::from_iter(people);
        let list = |list: &Vec<u32>| list.iter().map(|&at| Some(Address::clone(people.get(at as usize)?))).collect();
        Some(Self { head, places, lists: head.lists.iter().map(list).collect::<Option<_>>()?, people })
    }

    /// An entry for each record, or `None` for one whose folder is gone.
    fn batch(&self, section: &cache::Section) -> Option<Vec<Option<Entry>>> {
        let (bytes, mut entries) = (section.read()?, Vec::with_capacity(BATCH));
        let mut input = bytes.as_slice();
        let mut strings: &str = take(&mut input)?;
        while !input.is_empty() {
            let record = take::<Record>(&mut input).filter(|record| record.text < self.head.count)?;
            let mut own = [""; 3];
            for (string, length) in own.iter_mut().zip(record.lengths) {
                (*string, strings) = strings.split_at_checked(length as usize)?;
            }
            let (Some((at, place, path)), [name, id, subject]) = (self.places.get(record.place as usize)?, own) else {
                entries.push(None);
                continue;
            };
            let file = Arc::new(MailFile::new(*at, path.clone(), name.into(), record.topic));
            let list = |at: usize| self.lists.get(record.lists[at] as usize).cloned();
            let mut message = Message {
                key: place.first_key(name),
                id: id.into(),
                folder: Folder::Inbox,
                from: self.people.get(record.from as usize)?.clone(),
                to: list(0)?,
                cc: list(1)?,
                bcc: list(2)?,
                reply_to: list(3)?,
                references: record.references,
                subject: subject.into(),
                date: Timestamp::new(record.date.0, record.date.1).ok()?,
                text: Body::Indexed(record.text, file.clone()),
                attachments: record.attachments,
                unread: false,
                flagged: false,
                answered: false,
            };
            place.describe(name, &mut message);
            entries.push(Some((file, message)));
        }
        Some(entries)
    }
}

/// Hands `keep` an entry for each record, in order. A second thread restores every other batch.
fn restore(
    head: &Head,
    places: &[Place],
    batches: &[cache::Section],
    mut keep: impl FnMut(Option<Entry>),
) -> Option<()> {
    let (give, given) = mpsc::sync_channel(2);
    let even = move || {
        let restorer = Restorer::new(head, places)?;
        for (at, batch) in batches.iter().enumerate() {
            let entries = if at % 2 == 0 { restorer.batch(batch) } else { given.recv().ok() };
            entries?.into_iter().for_each(&mut keep);
        }
        Some(())
    };
    let odd = move || {
        let restorer = Restorer::new(head, places)?;
        batches.iter().skip(1).step_by(2).try_for_each(|batch| give.send(restorer.batch(batch)?).ok())
    };
    side_by_side(even, odd).0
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
        let (mut batches, mut shown, mut count) = (Vec::<(String, Vec<u8>)>::new(), 0, 0);
        for (at, (file, message)) in self.all().enumerate() {
            let Some((name, text)) = file.name.to_str().zip(message.text.key()) else { continue };
            let strings = [name, &message.id, &message.subject];
            let record = Record {
                place: file.place as u32,
                lengths: strings.map(|string| string.len() as u32),
                topic: file.topic.clone(),
                text,
                from: people.number(&message.from),
                lists: [&message.to, &message.cc, &message.bcc, &message.reply_to].map(|list| lists.number(list)),
                references: message.references.clone(),
                date: (message.date.as_second(), message.date.subsec_nanosecond()),
                attachments: message.attachments.clone(),
            };
            batches.resize_with(count / BATCH + 1, Default::default);
            batches[count / BATCH].0.extend(strings);
            put(&mut batches[count / BATCH].1, &record);
            (shown, count) = (shown + usize::from(at < self.files.len()), count + 1);
        }
        let lists = lists.all.iter().map(|list| list.iter().map(|one| people.number(one)).collect()).collect();
        let people = people.all.iter().map(|one| (one.name.clone(), one.email.clone())).collect();
        let (places, hidden, mut head) = (places.collect(), count - shown, Vec::new());
        put(&mut head, &Head { count: self.lexicon.count, places, shown, hidden, people, lists });
        let batches = Vec::from_iter(batches.into_iter().map(|(strings, records)| {
            let mut batch = Vec::new();
            put(&mut batch, &strings);
            [batch, records].concat()
        }));
        let shards = self.lexicon.shards().context("the one before it was damaged")?;
        cache::save(path, [head.as_slice()].into_iter().chain(shards).chain(batches.iter().map(Vec::as_slice)))
    }

    /// Changes nothing unless its records are whole. What it has of folders that are gone is left out.
    pub(super) fn load_index(&mut self, path: &Path) -> Option<()> {
        let mut sections = cache::load(path)?;
        let head: Head = take(&mut sections.next()?.read()?.as_slice())?;
        let shards = Some(Vec::from_iter(sections.by_ref().take(SHARDS))).filter(|shards| shards.len() == SHARDS)?;
        let (batches, places) = (Vec::from_iter(sections), Vec::from_iter(head.places_among(&self.places)));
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
        restore(&head, &self.places, &batches, |entry| {
            count += 1;
            match entry {
                Some((file, message)) if count <= head.shown => {
                    files.push(file);
                    messages.push(message);
                }
                entry => hidden.extend(entry),
            }
        })?;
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
}
