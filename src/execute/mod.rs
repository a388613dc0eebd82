//! A program, the conversation so far and the world give a reply, the next state and changes. No I/O.

use jiff::ZonedDateTime;
use serde::{Deserialize, Serialize};

use crate::language::{Expr, Situation};
use crate::world::{Address, Event, Ledger, Message, Person, Settings};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Done,
    Confirm,
    Ask,
    Declined,
    Failed,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Item {
    Event(Event),
    Message(Message),
    Person(Person),
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Draft {
    pub to: Vec<Address>,
    pub cc: Vec<Address>,
    pub subject: String,
    pub body: String,
}

#[derive(Debug, Clone, Default)]
pub struct State {
    draft: Option<Draft>,
}

impl State {
    pub fn situation(&self) -> Situation {
        Situation::default()
    }

    pub fn draft(&self) -> Option<&Draft> {
        self.draft.as_ref()
    }

    /// The waiting proposal or question in plain words.
    pub fn waiting(&self) -> Option<&str> {
        None
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Outcome {
    pub status: Status,
    pub reply: String,
    pub shown: Vec<Item>,
}

pub fn execute(_: &Expr, _: &mut State, _: &mut dyn Ledger, _: &ZonedDateTime, _: &Settings) -> Outcome {
    Outcome { status: Status::Declined, reply: "I can't do that yet.".into(), shown: Vec::new() }
}
