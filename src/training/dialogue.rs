//! Training and evaluation data, as plain values.

use super::augment::occurrences;
use crate::language::Expr;
use crate::parser::Utterance;

/// How many turns back a string may be copied from.
pub const REACH: usize = 3;

/// Forms that stand for something said or shown before.
const REFERS: &str = "that those them nth final numbers rest other following preceding original draft refine more pick \
    confirm discard undo send keep resume again onward";

#[derive(Debug, Clone, PartialEq)]
pub struct Turn {
    pub utterance: Utterance,
    /// `None` for a turn that is only context for later ones. Every string stands in this turn or an earlier one.
    pub program: Option<Expr>,
}

/// Turns in the order said.
pub type Dialogue = Vec<Turn>;

/// A string of the last turn's program that stands neither in that turn nor within reach before it.
pub fn unsaid(turns: &[Turn]) -> Option<&str> {
    let seen = &turns[turns.len().saturating_sub(REACH + 1)..];
    let mut strings = turns.last()?.program.as_ref()?.nodes().into_iter().filter_map(Expr::text);
    strings.find(|string| seen.iter().rev().all(|turn| occurrences(&turn.utterance.text, string).is_empty()))
}

/// Whether every string can be copied from what was said.
pub fn is_grounded(turns: &[Turn]) -> bool {
    (1..=turns.len()).all(|end| unsaid(&turns[..end]).is_none())
}

/// Whether the program refers to something, answers the assistant, or copies from an earlier turn.
pub fn leans_on_context(turn: &Turn) -> bool {
    let leans = |node: &Expr| match node.text() {
        Some(string) => !turn.utterance.text.contains(string),
        None => REFERS.split_whitespace().any(|form| form == node.head()),
    };
    turn.program.iter().flat_map(Expr::nodes).any(leans)
}
