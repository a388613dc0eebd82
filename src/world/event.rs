//! Events, their calendars, and invitations to other people's.

use std::sync::Arc;

use jiff::civil::{Date, Weekday};
use jiff::{Timestamp, ZonedDateTime};

use super::{Address, MessageKey};

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct CalendarId(pub Arc<str>);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Calendar {
    pub id: CalendarId,
    pub name: String,
    pub read_only: bool,
}

/// One event or series in one file. An event that is not stored yet has its UID for a key, which later changes of the
/// `apply` that adds it may use.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct EventKey(pub Arc<str>);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Frequency {
    Daily,
    Weekly,
    Monthly,
    Yearly,
}

/// How an event repeats.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Repeat {
    pub frequency: Frequency,
    pub interval: u32,
    pub weekdays: Vec<Weekday>,
    /// In a monthly rule with one weekday, which of the month's: 1 to 5, or -1 for the last.
    pub nth: Option<i8>,
    pub count: Option<u32>,
    /// The last day, included.
    pub until: Option<Date>,
}

impl Repeat {
    /// Whether the day is one of its weekdays, and the nth of its month if that is asked for.
    pub fn has_weekday_of(&self, day: Date) -> bool {
        let is_nth = |nth| day.nth_weekday_of_month(nth, day.weekday()).is_ok_and(|found| found == day);
        self.weekdays.contains(&day.weekday()) && self.nth.is_none_or(is_nth)
    }

    /// The first day from `start` on that it allows.
    pub fn first_day(&self, start: Date) -> Date {
        let mut days = start.series(jiff::Span::new().days(1)).take(366);
        days.find(|day| self.weekdays.is_empty() || self.has_weekday_of(*day)).unwrap_or(start)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Attendance {
    Accepted,
    Tentative,
    Declined,
}

/// One occurrence of an event, in the user's time zone.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Event {
    pub key: EventKey,
    /// Differs whenever the file's content does.
    pub version: u64,
    /// The UID, shared by all occurrences of a series.
    pub id: String,
    /// In a series, when this occurrence was first due: its RECURRENCE-ID.
    pub occurrence: Option<Timestamp>,
    /// The rule of its series, if that is one which `Repeat` can hold.
    pub repeat: Option<Repeat>,
    pub calendar: CalendarId,
    pub title: String,
    pub start: ZonedDateTime,
    /// Excluded. An all-day event runs from midnight to midnight.
    pub end: ZonedDateTime,
    pub all_day: bool,
    pub location: String,
    pub notes: String,
    /// Its URL or conference address, apart from any in the notes or the place. Never written.
    pub link: String,
    /// Minutes before the start, least first.
    pub alarms: Vec<i64>,
    /// Whether it shows the user as free.
    pub transparent: bool,
    /// Everyone but the user.
    pub attendees: Vec<Address>,
    /// What the attendees have answered, by address in lower case.
    pub responses: Vec<(String, Attendance)>,
    /// `None` unless it is someone other than the user.
    pub organiser: Option<Address>,
    /// What the user has answered.
    pub answer: Option<Attendance>,
    /// Whether it is the user's own and a `Notice::Request` has gone to its guests.
    pub invited: bool,
}

impl Event {
    /// One that is not stored, with nothing but a title and its times.
    pub fn new(id: &str, title: &str, start: ZonedDateTime, end: ZonedDateTime) -> Self {
        Self {
            key: EventKey(id.into()),
            version: 0,
            id: id.to_owned(),
            occurrence: None,
            repeat: None,
            calendar: CalendarId::default(),
            title: title.to_owned(),
            start,
            end,
            all_day: false,
            location: String::new(),
            notes: String::new(),
            link: String::new(),
            alarms: Vec::new(),
            transparent: false,
            attendees: Vec::new(),
            responses: Vec::new(),
            organiser: None,
            answer: None,
            invited: false,
        }
    }

    /// Sorts earliest first.
    pub fn order(&self) -> (Timestamp, bool, Timestamp) {
        (self.start.timestamp(), !self.all_day, self.end.timestamp())
    }

    /// Whether it takes up the user's time.
    pub fn is_busy(&self) -> bool {
        !self.transparent && self.answer != Some(Attendance::Declined)
    }
}

/// How much of a repeating event a change touches.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Occurrence,
    /// This occurrence and all that follow.
    Onward,
    Series,
}

/// What a message says of someone else's event.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Invitation {
    /// Of a series, the next occurrence. It has an organiser, and its `answer` is what the user said to these times.
    pub event: Event,
    pub message: MessageKey,
    /// How much of a series it speaks of, from `event` on. For a single event it is `Series`.
    pub scope: Scope,
    /// Whether it calls the event off.
    pub cancelled: bool,
    /// The calendar's copy of the event, if it has one.
    pub stored: Option<EventKey>,
    /// Whether it is from that copy's organiser and later than it, by SEQUENCE and then DTSTAMP.
    pub is_news: bool,
}
