//! The changes that can be made to the world.

use std::path::PathBuf;

use jiff::Timestamp;

use super::{Attendance, Event, Folder, Letter, MessageKey, Part, Person, Scope};

/// What the user's guests are told of an event.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Notice {
    /// An invitation or an update, with the whole series as it is after the changes before this one.
    Request,
    /// That it is off for the letter's recipients, so far as the scope goes. It comes before the change that takes the
    /// event or those guests away.
    Cancel(Scope),
}

/// One change. Those of a plan are applied in order, each seeing what the ones before it did, and undone together.
///
/// An event's `version` and a card's `before` are compared with what the home held before the first of them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Change {
    /// With the event's own `repeat`, in its own `calendar`.
    AddEvent(Event),
    /// What differs between the two is applied to every occurrence in the scope. Another `repeat` replaces the rule, and
    /// another `calendar` moves the whole series.
    EditEvent {
        before: Box<Event>,
        after: Box<Event>,
        scope: Scope,
    },
    DeleteEvent {
        event: Event,
        scope: Scope,
    },
    /// Answers the invitation in the `mailed` message, or else the event as the calendar has it. That puts the event in
    /// the calendar or, if it is declined, takes it out. A `note` goes with the answer, which `letter` carries unless the
    /// server does.
    Answer {
        event: Box<Event>,
        mailed: Option<MessageKey>,
        answer: Attendance,
        scope: Scope,
        note: String,
        letter: Option<Letter>,
    },
    /// Mails guests. It gives away nothing of the event but its title, times, rule, place, guests, notes and link.
    Tell {
        event: Box<Event>,
        notice: Notice,
        letter: Letter,
    },
    /// Sends a letter, now or once it is `due`, and it ends up in Sent. Its `draft`, which must still be there, goes, and
    /// the message that it `answers` gets the replied flag.
    Send {
        letter: Letter,
        draft: Option<MessageKey>,
        answers: Option<MessageKey>,
        due: Option<Timestamp>,
    },
    DropDraft(MessageKey),
    /// To a folder that is made if it is not there.
    Move(MessageKey, Folder),
    Flag(MessageKey, bool),
    MarkUnread(MessageKey, bool),
    /// Moves a message to [`Folder::snoozed`]. If it is still there at that time, it comes back to the inbox, unread.
    Snooze(MessageKey, Timestamp),
    NewFolder(Folder),
    /// At a path from `place_for`, and never over a file.
    SavePart(Part, PathBuf),
    /// With no `before`, adds a card.
    SaveCard {
        before: Option<Box<Person>>,
        after: Box<Person>,
    },
    DeleteCard(Person),
}
