//! A request, the conversation so far and the world give a reply, the next state of the conversation, and changes.
//!
//! `run` takes a turn's requests in order. `respond` says what each does to whatever was waiting, `verbs` turn it into
//! answers or a `plan`, with `find` for looking things up, and `wording` puts the result into words. Only `commit`
//! hands changes to the world.

mod answer;
mod clock;
mod commit;
mod conversation;
mod draft;
mod find;
mod focus;
mod notices;
mod plan;
mod question;
mod respond;
mod run;
mod slots;
mod verbs;
mod view;
mod wording;

use jiff::ZonedDateTime;
use serde::{Deserialize, Serialize};

pub use conversation::Conversation;
pub use draft::Draft;
pub use view::{EXAMPLES, Listed, Proposed, Target};

use crate::language::request::Request;
use crate::world::{Event, Ledger, Letter, Message, Person, Settings};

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
    Event(Box<Event>),
    Message(Box<Message>),
    Person(Box<Person>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Outcome {
    pub status: Status,
    /// Plain lines.
    pub reply: String,
    /// The items that answer the turn, in the order shown.
    pub shown: Vec<Item>,
    /// Every message that a yes would now send.
    pub outgoing: Vec<Letter>,
    /// The user's words that ask for what the program does not do.
    pub unused: Vec<String>,
}

impl Outcome {
    pub fn saying(status: Status, reply: String) -> Self {
        Self { status, reply, shown: Vec::new(), outgoing: Vec::new(), unused: Vec::new() }
    }
}

/// What a turn runs under.
#[derive(Clone, Copy)]
pub struct Terms<'a> {
    pub now: &'a ZonedDateTime,
    pub settings: &'a Settings,
    /// Words of the turn that the parser says its program leaves out. They stop it as a `cannot` does.
    pub unused: &'a [String],
    /// Whether the parser is unsure, so that even filing one message waits for a yes.
    pub is_unsure: bool,
}

impl<'a> Terms<'a> {
    pub fn new(now: &'a ZonedDateTime, settings: &'a Settings) -> Self {
        Self { now, settings, unused: &[], is_unsure: false }
    }
}

/// Runs one turn.
pub fn execute(request: &Request, conversation: &mut Conversation, world: &mut dyn Ledger, terms: Terms) -> Outcome {
    run::run(request, conversation, world, terms)
}

#[cfg(test)]
mod tests;
