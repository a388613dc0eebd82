//! Messages, events and people as plain values, the changes that can be made to them, and the traits for both.
//!
//! Knows nothing of files or programs. A thing is named by its key, which stands for one file in one place. A Message-ID
//! or a UID is data, and often not unique.

mod body;
mod change;
mod event;
mod memory;
mod message;
mod person;

use std::path::PathBuf;
use std::time::Duration;

use jiff::ZonedDateTime;
use jiff::civil::Weekday;

pub use body::{Body, Mentions, Section, Stored, stem, words};
pub use change::{Change, Notice};
pub use event::{Attendance, Calendar, CalendarId, Event, EventKey, Frequency, Invitation, Repeat, Scope};
pub use memory::MemoryWorld;
pub use message::{Attachment, Folder, Letter, LocalFile, Message, MessageKey, Part};
pub use person::{Address, CardKey, Person};

/// What the executor may ask.
pub trait World {
    /// The user's name and address.
    fn user(&self) -> &Address;

    /// By name.
    fn people(&self) -> &[Person];

    /// The messages of all folders, newest first.
    fn messages(&self) -> &[Message];

    /// In constant time.
    fn message(&self, key: MessageKey) -> Option<&Message>;

    /// The user's own folders, empty ones included, by name.
    fn folders(&self) -> Vec<Folder>;

    /// At least one. New events go to the first.
    fn calendars(&self) -> Vec<Calendar>;

    /// Each occurrence that overlaps `from..to`, earliest first, in the zone of `from`.
    fn events(&self, from: &ZonedDateTime, to: &ZonedDateTime) -> Vec<Event>;

    /// The same for one event or series, in time that does not grow with the rest of the calendar.
    fn occurrences(&self, key: &EventKey, from: &ZonedDateTime, to: &ZonedDateTime) -> Vec<Event>;

    /// Which of the indexed messages have a word that `fits`, among those that begin with the same letter as `word`.
    fn mentioning(&self, _: Section, _word: &str, _fits: &dyn Fn(&str) -> bool) -> Mentions {
        Mentions::default()
    }

    /// The invitation, update or cancellation that a message brings, with its times in the zone of `now`.
    fn invitation_in(&self, _: &Message, _now: &ZonedDateTime) -> Option<Invitation> {
        None
    }

    /// The newest word in the mail, outside Trash, Junk and Sent, on each event that is not over. Cheap to ask again.
    fn invitations(&self, _now: &ZonedDateTime) -> Vec<Invitation> {
        Vec::new()
    }

    /// The readable file at this path, from the working directory, with `~` for the user's home. Failing that, the files
    /// in that path's directory whose names have all the words of its last part, whatever their case.
    fn files_named(&self, _path: &str) -> Vec<LocalFile> {
        Vec::new()
    }

    /// Where to save a file that a message calls `name`: directly in `directory`, which is named from the working
    /// directory and must exist, and neither over another file nor at one of the `taken` paths.
    fn place_for(&self, _directory: Option<&str>, _name: &str, _taken: &[PathBuf]) -> Result<PathBuf, Refusal> {
        Err(Refusal::Because("There is nowhere to save files here.".into()))
    }

    /// How long a message waits before it leaves the machine, or `None` if none does.
    fn send_delay(&self) -> Option<Duration> {
        None
    }
}

/// Why a change was not made.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// Something that it touches is gone, or is not as the change says it was.
    #[error("Something that this touches has changed in the meantime.")]
    Stale,
    /// In words for the user.
    #[error("{0}")]
    Because(String),
}

/// A world that can be changed, and changed back. Each value is one chat's.
pub trait Ledger: World {
    /// Makes all of the changes or none. `summary` says what they are, for `undo` to give back.
    fn apply(&mut self, changes: &[Change], summary: &str) -> Result<(), Refusal>;

    /// Takes back this chat's last `apply` that still stands or, with none left, the last one from before this chat began.
    /// Returns its summary, or `None` if there is none.
    fn undo(&mut self) -> Result<Option<String>, Refusal>;

    /// Notes that a message has been read. `undo` passes over this, as it does over the next two.
    fn mark_read(&mut self, key: MessageKey) -> Result<(), Refusal>;

    /// Keeps a letter in Drafts, with its attachments: in place of the draft with this key, which it then has, or anew
    /// if there is none such.
    fn keep_draft(&mut self, key: Option<MessageKey>, letter: &Letter) -> Result<MessageKey, Refusal>;

    fn forget_draft(&mut self, key: MessageKey) -> Result<(), Refusal>;

    /// Hands a private copy of an attachment to the desktop.
    fn open(&mut self, _: &Part) -> Result<(), Refusal> {
        Err(Refusal::Because("Attachments can't be opened here.".into()))
    }
}

/// The user's habits, from `config.toml`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Settings {
    pub work_starts: jiff::civil::Time,
    pub work_ends: jiff::civil::Time,
    pub week_starts: Weekday,
    /// Whether 4/5 is the fourth of May.
    pub day_first: bool,
    /// Put under each message that the user writes.
    pub signature: String,
    /// Whether reading a message marks it read.
    pub marks_read: bool,
    /// Whether the calendar's server tells guests and organisers of changes, so that we must not.
    pub server_tells: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            work_starts: jiff::civil::time(9, 0, 0, 0),
            work_ends: jiff::civil::time(17, 0, 0, 0),
            week_starts: Weekday::Monday,
            day_first: false,
            signature: String::new(),
            marks_read: true,
            server_tells: false,
        }
    }
}
