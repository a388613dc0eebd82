//! What one line of input gets back.

use crate::execute::{Item, Outcome, Status};
use crate::language::Expr;
use crate::parser::{Reading, SourceToken, Step};

#[derive(Debug, Clone, PartialEq)]
pub struct Answer {
    pub status: Status,
    pub reply: String,
    pub shown: Vec<Item>,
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
}

impl Answer {
    /// An answer to a line that is not a turn.
    pub fn aside(status: Status, reply: impl Into<String>) -> Self {
        Self { status, reply: reply.into(), shown: Vec::new(), trace: None, quit: false }
    }

    pub(super) fn of_turn(Outcome { status, reply, shown }: Outcome, trace: Trace) -> Self {
        Self { status, reply, shown, trace: Some(trace), quit: false }
    }
}

impl Trace {
    pub fn new(reading: Reading, source: Vec<SourceToken>) -> Self {
        Self { program: reading.program, confidence: reading.confidence, source, steps: reading.steps }
    }

    pub(super) fn given(program: Expr) -> Self {
        Self { program, confidence: 1.0, source: Vec::new(), steps: Vec::new() }
    }
}
