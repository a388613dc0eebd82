//! A turn with the program that a person gave it. Corrections and annotations are files of these, which `train` and
//! `eval` read as they are.

use jiff::ZonedDateTime;
use serde::{Deserialize, Serialize};

use super::lines::Line;
use super::session::Moment;
use crate::language::{Expr, Situation};
use crate::parser::Utterance;

/// How the program was arrived at.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum How {
    #[default]
    Corrected,
    Accepted,
    Picked,
    Edited,
    /// Only in the file of skipped turns, where the program is the parser's.
    Skipped,
    Agreed,
    Settled,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Label {
    pub version: u32,
    pub utterance: String,
    pub program: Expr,
    #[serde(default)]
    pub situation: Situation,
    /// The turns before it, oldest first.
    #[serde(default)]
    pub context: Vec<Utterance>,
    #[serde(default)]
    pub how: How,
    /// The parser's reading.
    #[serde(default)]
    pub was: Option<Expr>,
    #[serde(default)]
    pub model: String,
    #[serde(flatten)]
    pub moment: Option<Moment>,
}

impl Line for Label {
    const VERSION: u32 = 1;
}

impl Label {
    /// For the last of `turns`.
    pub fn new(turns: &[Utterance], program: Expr, how: How, was: &Expr, model: &str, now: &ZonedDateTime) -> Self {
        let mut context = turns.to_vec();
        let Utterance { text: utterance, situation } = context.pop().unwrap_or_default();
        let (was, model, moment) = (Some(was.clone()), model.to_owned(), Some(Moment(now.clone())));
        Self { version: Self::VERSION, utterance, program, situation, context, how, was, model, moment }
    }

    /// Its context, and then itself.
    pub fn turns(&self) -> Vec<Utterance> {
        let own = Utterance { text: self.utterance.clone(), situation: self.situation };
        self.context.iter().cloned().chain([own]).collect()
    }
}
