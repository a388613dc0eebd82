//! What goes into the parser and what comes out, as plain values.

use serde::{Deserialize, Serialize};

use super::Unused;
use crate::language::{Expr, Situation};

/// A line that the user typed, with the state of the conversation just before it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Utterance {
    pub text: String,
    pub situation: Situation,
}

/// A token that the decoder could attend to. Each turn starts with a marker for its situation, such as
/// `<asked-body>`, and ends with `</>`; a piece that continues a word starts with `##`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SourceToken {
    pub text: String,
    /// 0 for this turn, 1 for the one before.
    pub age: usize,
}

/// One step that the network took.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// A form's name, a number, `)`, or for a string its first token as `"word` and then its last as `word"`.
    pub token: String,
    /// The soft switch: near 1 when generating, near 0 when copying.
    pub p_gen: f32,
    /// One weight for each source token.
    pub attention: Vec<f32>,
    /// What this step copied: a number, or on a string's second step the whole string.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub copied: Option<String>,
    /// After a wide search, the likeliest tokens that the grammar allowed, each with its probability.
    #[serde(skip)]
    pub options: Vec<(String, f32)>,
}

/// How to look for readings.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Search {
    Usual,
    /// Slower, for more readings and each step's options.
    Wide,
    /// With `p_gen` held at 1, so that nothing can be copied.
    WithoutPointer,
}

/// One way to understand a turn.
#[derive(Debug, Clone, PartialEq)]
pub struct Reading {
    pub program: Expr,
    /// The probability that it is right.
    pub confidence: f32,
    pub steps: Vec<Step>,
    pub unused: Unused,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Parse {
    /// Oldest turn first.
    pub source: Vec<SourceToken>,
    /// Best first, and never empty. Their confidences add up to at most 1.
    pub readings: Vec<Reading>,
}
