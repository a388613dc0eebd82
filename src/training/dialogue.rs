//! Training and evaluation data, as plain values.

use crate::language::Expr;
use crate::parser::Utterance;

#[derive(Debug, Clone, PartialEq)]
pub struct Turn {
    pub utterance: Utterance,
    /// `None` for a turn that is only context for later ones. Every string stands in this turn or an earlier one.
    pub program: Option<Expr>,
}

/// Turns in the order said.
pub type Dialogue = Vec<Turn>;
