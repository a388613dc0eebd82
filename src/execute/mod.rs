//! A program, the conversation so far and the world give a reply, the next state and changes. No I/O.
//!
//! `turn` runs a program's requests. The files named for nouns (`days`, `times`, `people`, `events`, `messages`) only
//! look things up; the others carry requests out. Whatever needs a yes becomes a `plan` or a `draft`, and only
//! `commit` hands changes to the world.

mod calendar;
mod clock;
mod commit;
mod compose;
mod contacts;
mod days;
mod dialogue;
mod draft;
mod events;
mod filing;
mod free;
mod invitations;
mod lookup;
mod messages;
mod names;
mod people;
mod plan;
mod question;
mod repeat;
mod revise;
mod schedule;
mod show;
mod state;
mod times;
mod turn;
mod wording;
mod words;

use jiff::ZonedDateTime;
use serde::{Deserialize, Serialize};

pub use draft::Draft;
pub use state::State;

use crate::language::Expr;
use crate::world::{Event, Ledger, Message, Person, Settings};

/// How a turn ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Done,
    /// A change is shown and waits for a yes.
    Confirm,
    /// A detail is missing or ambiguous.
    Ask,
    Declined,
    Failed,
}

/// Something that a reply shows.
#[derive(Debug, Clone, PartialEq)]
pub enum Item {
    Event(Event),
    Message(Message),
    Person(Person),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Outcome {
    pub status: Status,
    /// Plain lines.
    pub reply: String,
    /// The items that answer the turn, in the order shown.
    pub shown: Vec<Item>,
}

/// Runs one turn. `program` must have passed the type checker.
pub fn execute(
    program: &Expr,
    state: &mut State,
    world: &mut dyn Ledger,
    now: &ZonedDateTime,
    settings: &Settings,
) -> Outcome {
    turn::Turn::new(state, world, clock::Clock { now, settings }).play(program)
}

#[cfg(test)]
mod tests;
