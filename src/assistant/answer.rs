//! What one line of input gets back.

use serde::Serialize;

use crate::execute::{Item, Outcome, Status};
use crate::language::Expr;
use crate::parser::{Reading, SourceToken, Step};
use crate::world::Letter;

#[derive(Debug, Clone, PartialEq)]
pub struct Answer {
    pub status: Status,
    pub reply: String,
    pub shown: Vec<Item>,
    /// Every message that a yes would now send.
    pub outgoing: Vec<Letter>,
    /// The words of the line that ask for what the program does not do.
    pub unused: Vec<String>,
    /// `None` for a line that was not a turn: most commands, and whatever was refused.
    pub trace: Option<Trace>,
    /// Whether the user asked to leave.
    pub quit: bool,
}

/// A program, and how the network came to it. One that the user gave has no source and no steps.
#[derive(Debug, Clone, PartialEq)]
pub struct Trace {
    pub program: Expr,
    pub confidence: f32,
    pub source: Vec<SourceToken>,
    pub steps: Vec<Step>,
    pub origin: Origin,
}

/// Where a program came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Network,
    /// A stored correction.
    #[serde(rename = "correction")]
    Recalled,
    /// A command on this line.
    User,
}

impl Answer {
    /// An answer to a line that is not a turn.
    pub fn aside(status: Status, reply: impl Into<String>) -> Self {
        Self::new(Outcome::saying(status, reply.into()), None)
    }

    /// An answer to a command that may have failed.
    pub(super) fn report(result: anyhow::Result<String>) -> Self {
        match result {
            Ok(reply) => Self::aside(Status::Done, reply),
            Err(error) => Self::aside(Status::Failed, format!("That didn't work: {error:#}.")),
        }
    }

    pub(super) fn new(Outcome { status, reply, shown, outgoing, unused }: Outcome, trace: Option<Trace>) -> Self {
        Self { status, reply, shown, outgoing, unused, trace, quit: false }
    }
}

impl Trace {
    pub fn new(reading: Reading, source: Vec<SourceToken>) -> Self {
        Self {
            program: reading.program,
            confidence: reading.confidence,
            source,
            steps: reading.steps,
            origin: Origin::Network,
        }
    }

    pub(super) fn given(program: Expr, origin: Origin) -> Self {
        Self { program, confidence: 1.0, source: Vec::new(), steps: Vec::new(), origin }
    }
}
