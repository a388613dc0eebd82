//! A small random world for one generated dialogue, and the words that name things in it.

use std::collections::HashMap;

use fastrand::Rng;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ZonedDateTime};

use crate::training::augment::Lexicon;
use crate::world::{Address, Event, Folder, MemoryWorld, Message, Person};

/// Few enough that a request drawn at random often matches something, and sometimes two things.
const CAST: [(&str, usize); 7] =
    [("Name", 8), ("Relation", 3), ("Title", 14), ("Place", 4), ("Subject", 5), ("Topic", 5), ("Company", 2)];

pub struct Scene<'a> {
    pub now: ZonedDateTime,
    lexicon: &'a Lexicon,
    cast: HashMap<&'static str, Vec<String>>,
}

impl<'a> Scene<'a> {
    pub fn new(lexicon: &'a Lexicon, random: &mut Rng) -> (Self, MemoryWorld) {
        let day = 20_000 + random.i64(0..1000);
        let now = (Timestamp::UNIX_EPOCH + SignedDuration::from_hours(24 * day + 9)).to_zoned_datetime(TimeZone::UTC);
        let mut words = |list: &str, count: usize| (0..count).filter_map(|_| lexicon.word(list, random)).collect();
        let mut scene = Self { now, lexicon, cast: CAST.map(|(list, count)| (list, words(list, count))).into() };
        let people = scene.people(random);
        scene.cast.insert("FullName", people[1..].iter().map(|person| person.name.clone()).collect());
        let addresses: Vec<Address> = people
            .iter()
            .map(|person| Address { name: person.name.clone(), email: person.emails[0].clone() })
            .collect();
        let (events, messages) = (scene.events(&addresses[1..], random), scene.messages(&addresses, random));
        (scene, MemoryWorld::new(addresses[0].clone(), people, events, messages))
    }

    /// Mostly one that this world has.
    pub fn word(&self, list: &str, random: &mut Rng) -> Option<String> {
        match self.cast.get(list) {
            Some(_) if random.f32() < 0.93 => Some(self.known(list, random)),
            _ => self.lexicon.word(list, random),
        }
    }

    fn known(&self, list: &str, random: &mut Rng) -> String {
        random.choice(&self.cast[list]).cloned().unwrap_or_default()
    }

    /// The user first. Two share a first name.
    fn people(&self, random: &mut Rng) -> Vec<Person> {
        let firsts =
            ["Sam"].into_iter().chain(self.cast["Name"].iter().chain(&self.cast["Name"][..1]).map(String::as_str));
        let names: Vec<String> = firsts
            .map(|first| format!("{first} {}", self.lexicon.word("Surname", random).unwrap_or_default()))
            .collect();
        let person = |(at, name): (usize, &String)| Person {
            name: name.clone(),
            emails: vec![format!("person{at}@example.com")],
            nicknames: at.checked_sub(4).and_then(|at| self.cast["Relation"].get(at)).cloned().into_iter().collect(),
            phones: vec![format!("555 010{at}")],
            manager: Some(names[if at == 2 { 3 } else { 2 + at % 2 }].clone()),
            ..Person::default()
        };
        names.iter().enumerate().map(person).collect()
    }

    fn events(&self, people: &[Address], random: &mut Rng) -> Vec<Event> {
        let titles = &self.cast["Title"];
        let event = |at: usize| {
            let start = &self.now + SignedDuration::from_hours(24 * random.i64(0..8) + random.i64(0..9));
            Event {
                location: self.known("Place", random),
                attendees: random.choice(people).cloned().into_iter().collect(),
                ..Event::new(
                    &at.to_string(),
                    &titles[at % titles.len()],
                    start.clone(),
                    &start + SignedDuration::from_mins(30),
                )
            }
        };
        (0..titles.len() + 3).map(event).collect()
    }

    fn messages(&self, people: &[Address], random: &mut Rng) -> Vec<Message> {
        let company = |name: &String| Address { name: name.clone(), email: "news@example.org".into() };
        let senders: Vec<Address> =
            people[1..].iter().cloned().chain(self.cast["Company"].iter().map(company)).collect();
        let message = |at: usize| Message {
            id: format!("{at}@example.com"),
            folder: [Folder::Sent, Folder::Archive, Folder::Trash].get(at / 2).cloned().unwrap_or(Folder::Inbox),
            from: senders[at % senders.len()].clone(),
            to: vec![people[0].clone(), people[random.usize(1..people.len())].clone()],
            cc: Vec::new(),
            reply_to: Vec::new(),
            references: Vec::new(),
            subject: self.known("Subject", random),
            date: self.now.timestamp() - SignedDuration::from_hours(random.i64(1..13).pow(2)),
            text: self.known("Topic", random).into(),
            attachments: random.bool().then(|| "notes.pdf".to_owned()).into_iter().collect(),
            unread: random.bool(),
            flagged: random.u8(..4) == 0,
            ..Message::default()
        };
        (0..24).map(message).collect()
    }
}
