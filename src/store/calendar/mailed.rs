//! What the iCalendar part of a message says (RFC 5546): an invitation, an update, a cancellation or an answer.

use anyhow::Result;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use serde::{Deserialize, Serialize};

use super::details::{self, Owner, Revision};
use super::document::{CalendarFile, Document};
use super::moment::Moment;
use super::series::Series;
use super::zone::Zones;
use crate::store::content::Component;
use crate::store::guard;
use crate::world::{Address, Attendance, Event, Scope};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Method {
    Request,
    Cancel,
    Reply,
}

/// As much as the index keeps, so that only the messages that matter to a question are read.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Topic {
    pub uid: String,
    pub method: Method,
    /// A Unix time by which the event is over.
    pub over: i64,
}

/// One VEVENT, which need not have any times.
pub struct Word {
    /// The one occurrence that it is about.
    due: Option<Moment>,
    /// Whether it is also about all after that one.
    goes_on: bool,
    start: Option<Moment>,
    pub revision: Revision,
    pub guests: Vec<(Address, Option<Attendance>)>,
}

pub struct Mailed {
    pub uid: String,
    pub method: Method,
    pub organiser: Option<Address>,
    pub words: Vec<Word>,
    /// `None` without times. What a cancellation calls off still takes place here.
    pub series: Option<Series>,
    bytes: Vec<u8>,
}

impl Word {
    pub fn occurrence(&self, local: &TimeZone) -> Option<Timestamp> {
        self.due.as_ref()?.timestamp(local).ok()
    }

    /// Whether it speaks of this occurrence of a series, and of the times that it has now.
    pub fn is_about(&self, event: &Event, series: &Series) -> bool {
        let local = event.start.time_zone();
        let time = |moment: &Moment| moment.timestamp(local).ok();
        let start = if self.due.is_some() { Some(event.start.timestamp()) } else { time(&series.anchor) };
        (self.due.is_none() || self.occurrence(local) == event.occurrence)
            && (self.revision.0 >= series.sequence(event) || self.start.as_ref().is_some_and(|own| time(own) == start))
    }
}

impl Mailed {
    pub fn read(bytes: &[u8]) -> Option<Self> {
        guard::contain(|| Self::parse(bytes)).ok()?
    }

    fn parse(bytes: &[u8]) -> Option<Self> {
        let mut calendar = super::parse(bytes).ok()?.into_iter().find(|found| found.name == "VCALENDAR")?;
        let events = calendar.children.iter().filter(|child| child.name == "VEVENT");
        let first = events.min_by_key(|event| event.get("RECURRENCE-ID").is_some())?;
        let (uid, organiser) = (super::uid_of(first), details::organiser(first));
        let method = match calendar.text("METHOD").to_ascii_uppercase().as_str() {
            "REQUEST" if first.text("STATUS").eq_ignore_ascii_case("CANCELLED") => Method::Cancel,
            "REQUEST" => Method::Request,
            "CANCEL" => Method::Cancel,
            "REPLY" => Method::Reply,
            _ => return None,
        };
        if method == Method::Cancel {
            calendar.children.iter_mut().for_each(|child| child.remove("STATUS"));
        }
        let (events, zones) = (super::events_by_uid(&calendar).remove(&uid)?, Zones::of(&calendar));
        let word = |event: &&Component| {
            let moment = |name| event.get(name).and_then(|one| Moment::read(one, &one.value, &zones).ok());
            let (due, start) = (moment("RECURRENCE-ID"), moment("DTSTART"));
            let goes_on = event.get("RECURRENCE-ID").is_some_and(|id| id.is_marked("THISANDFUTURE"));
            Word { due, goes_on, start, revision: details::revision(event), guests: details::guests(event).collect() }
        };
        let series = Series::read(uid.clone(), &events, &zones, &mut Vec::new()).ok();
        Some(Self { uid, method, organiser, words: events.iter().map(word).collect(), series, bytes: bytes.to_vec() })
    }

    pub fn topic(&self) -> Topic {
        let over = self.series.as_ref().map_or(i64::MAX, |series| series.reach().1);
        Topic { uid: self.uid.clone(), method: self.method, over }
    }

    pub fn open<'a>(&self, owner: &'a Owner) -> Result<Document<'a>> {
        CalendarFile::parse(&self.bytes)?.open(&self.uid, owner)
    }

    /// That of the whole event or, failing that, the latest.
    pub fn revision(&self) -> Revision {
        let ranked = self.words.iter().map(|word| (word.due.is_none(), word.revision));
        ranked.max().unwrap_or_default().1
    }

    pub fn scope(&self) -> Scope {
        match () {
            () if self.words.iter().any(|word| word.due.is_none()) => Scope::Series,
            () if self.words.iter().any(|word| word.goes_on) => Scope::Onward,
            () => Scope::Occurrence,
        }
    }

    /// The occurrences that it is limited to: none if it is about the whole event.
    pub fn occurrences(&self, now: &ZonedDateTime) -> Vec<Timestamp> {
        Option::from_iter(self.words.iter().map(|word| word.occurrence(now.time_zone()))).unwrap_or_default()
    }

    /// Whether it is from the organiser of `stored`, and later in anything that is still there.
    pub fn is_later_than(&self, stored: &Series) -> bool {
        let email = |one: &Option<Address>| one.as_ref().map(|one| one.email.to_lowercase());
        self.words.iter().any(|word| {
            let due = word.due.as_ref().map(|due| due.in_series(&stored.anchor));
            let entry = due.and_then(|due| stored.overrides.get(&due)).or(stored.master.as_ref());
            let entry = entry.or(stored.overrides.values().next());
            // An update may add an occurrence, but only one that takes place can be called off.
            let is_there = due.is_none_or(|due| match self.method {
                _ if stored.excluded.contains(&due) => false,
                Method::Cancel => stored.overrides.contains_key(&due) || !stored.due(due, due).is_empty(),
                _ => true,
            });
            entry.is_some_and(|entry| {
                let (details, is_off) = (&entry.details, entry.details.cancelled && self.method == Method::Cancel);
                is_there
                    && !is_off
                    && email(&details.organiser) == email(&self.organiser)
                    && word.revision > details.revision
            })
        })
    }
}
