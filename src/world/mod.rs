//! Messages, events and people as plain values, the changes that can be made to them, and a trait for querying them.
//!
//! Knows nothing of files or programs.

mod body;
mod invitation;
mod memory;

use std::time::Duration;

use jiff::civil::{Date, Weekday};
use jiff::{Timestamp, ZonedDateTime};

pub use body::{Body, Mentions, Section, Stored, words};
pub use invitation::{Attendance, Invitation};
pub use memory::MemoryWorld;

/// A mailbox, with its owner's name where known.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Address {
    /// Empty when unknown.
    pub name: String,
    pub email: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Person {
    /// Stable, and not shown.
    pub id: String,
    pub name: String,
    pub emails: Vec<String>,
    pub nicknames: Vec<String>,
    pub phones: Vec<String>,
    /// The manager's full name.
    pub manager: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Folder {
    Inbox,
    Sent,
    Drafts,
    Archive,
    Trash,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Message {
    /// The Message-ID without `<>`.
    pub id: String,
    pub folder: Folder,
    pub from: Address,
    pub to: Vec<Address>,
    pub cc: Vec<Address>,
    pub reply_to: Vec<Address>,
    /// The thread's earlier Message-IDs, oldest first.
    pub references: Vec<String>,
    pub subject: String,
    pub date: Timestamp,
    /// The readable body.
    pub text: Body,
    /// File names.
    pub attachments: Vec<String>,
    pub unread: bool,
    pub flagged: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Frequency {
    Daily,
    Weekly,
    Monthly,
    Yearly,
}

/// How an event that we create repeats.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Repeat {
    pub frequency: Frequency,
    pub interval: u32,
    pub weekdays: Vec<Weekday>,
    pub count: Option<u32>,
    /// The last day, included.
    pub until: Option<Date>,
}

/// One occurrence of an event, in the user's time zone.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Event {
    /// The UID, shared by all occurrences of a series.
    pub id: String,
    /// In a series, when this occurrence was first due: its RECURRENCE-ID.
    pub occurrence: Option<Timestamp>,
    pub title: String,
    pub start: ZonedDateTime,
    /// Excluded. An all-day event runs from midnight to midnight.
    pub end: ZonedDateTime,
    pub all_day: bool,
    pub location: String,
    /// Everyone but the user.
    pub attendees: Vec<Address>,
}

/// How much of a repeating event a change touches.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Occurrence,
    Series,
}

/// One change to the world. Those of a request are applied together and undone together.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Change {
    AddEvent {
        event: Event,
        repeat: Option<Repeat>,
    },
    /// For a series, what differs between `before` and `after` is applied to every occurrence. A `repeat` replaces
    /// the event's rule.
    EditEvent {
        before: Box<Event>,
        after: Box<Event>,
        scope: Scope,
        repeat: Option<Repeat>,
    },
    DeleteEvent {
        event: Event,
        scope: Scope,
    },
    /// Sends a new message, which ends up in Sent.
    Send(Message),
    /// Sends a message with the attachments of the one whose id is `original`.
    Forward {
        message: Message,
        original: String,
    },
    /// Sends the answer with `message`, and puts the event in the calendar or, if it is declined, takes it out.
    Answer {
        invitation: Box<Invitation>,
        answer: Attendance,
        scope: Scope,
        message: Message,
    },
    /// Sends the invitation to the event with this id, with `message`.
    Invite {
        id: String,
        message: Message,
    },
    /// Gives a message this folder and these flags.
    File {
        id: String,
        folder: Folder,
        unread: bool,
        flagged: bool,
    },
    /// Adds the card, or updates the one with its id.
    SavePerson(Person),
    DeletePerson {
        id: String,
    },
}

/// What the executor may ask.
pub trait World {
    /// The user's name and address.
    fn user(&self) -> &Address;

    fn people(&self) -> &[Person];

    /// The messages of all folders, newest first.
    fn messages(&self) -> &[Message];

    /// Each occurrence that overlaps `from..to`, earliest first, in the zone of `from`.
    fn events(&self, from: &ZonedDateTime, to: &ZonedDateTime) -> Vec<Event>;

    /// Which of the indexed messages have a word that `fits`, among those that begin with the same letter as `word`.
    fn mentioning(&self, _: Section, _word: &str, _fits: &dyn Fn(&str) -> bool) -> Mentions {
        Mentions::default()
    }

    /// The invitation that a message brings, with its times in the zone of `now`.
    fn invitation_in(&self, _: &Message, _now: &ZonedDateTime) -> Option<Invitation> {
        None
    }

    /// `None` unless someone else organises the event.
    fn invitation_to(&self, _: &Event) -> Option<Invitation> {
        None
    }

    /// How long a message waits before it leaves the machine, or `None` if none does.
    fn send_delay(&self) -> Option<Duration> {
        None
    }
}

/// Why a change was not made, in words for the user.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(pub String);

/// A world that can be changed, and changed back.
pub trait Ledger: World {
    /// Makes all of the changes or none. `summary` says what they are, for `undo` to give back.
    fn apply(&mut self, changes: &[Change], summary: &str) -> Result<(), Refusal>;

    /// Takes back the last `apply` that still stands and returns its summary, or `None` if there is none.
    fn undo(&mut self) -> Result<Option<String>, Refusal>;
}

/// The user's habits, from `config.toml`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Settings {
    pub work_starts: jiff::civil::Time,
    pub work_ends: jiff::civil::Time,
    pub week_starts: Weekday,
    /// Whether 4/5 is the fourth of May.
    pub day_first: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            work_starts: jiff::civil::time(9, 0, 0, 0),
            work_ends: jiff::civil::time(17, 0, 0, 0),
            week_starts: Weekday::Monday,
            day_first: false,
        }
    }
}
