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
use crate::world::{Address, Attendance, Event};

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

    /// Whether it speaks of this occurrence as it now is, at that SEQUENCE.
    pub fn is_about(&self, event: &Event, sequence: u32) -> bool {
        let local = event.start.time_zone();
        let start = self.start.as_ref().and_then(|start| start.timestamp(local).ok());
        let has_its_hour = |start: Timestamp| match (&self.due, event.occurrence) {
            (None, Some(_)) => {
                local.to_datetime(start).time() == event.start.time() && start <= event.start.timestamp()
            }
            _ => start == event.start.timestamp(),
        };
        (self.due.is_none() || self.occurrence(local) == event.occurrence)
            && (self.revision.0 >= sequence || start.is_some_and(has_its_hour))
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
            Word { due, start, revision: details::revision(event), guests: details::guests(event).collect() }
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
            let is_there = due.is_none_or(|due| !stored.excluded.contains(&due));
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
