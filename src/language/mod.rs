//! The program language: trees, their text form, their types, and what may come next in one.
//!
//! Knows nothing of mailboxes, clocks or networks. `grammars/language.grammar` declares every form.

mod check;
mod constraint;
mod expr;
mod gloss;
mod grammar;
mod lower;
mod read;
pub mod request;
mod situation;

pub use check::check;
pub use constraint::{Cursor, Symbol, Token, assemble, linearise, linearise_in};
pub use expr::Expr;
pub use gloss::gloss;
#[cfg(test)]
pub use grammar::Slot;
pub use grammar::{Grammar, grammar, grammar_of};
pub use lower::lower;
pub use read::read;
pub use situation::{Act, Situation};

/// Why some text is not a program.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(pub String);

/// Reads and type-checks a program, and returns it in its canonical order.
pub fn program(text: &str) -> Result<Expr, Invalid> {
    check(&read(text)?)
}

/// In a file, a program is its text.
impl serde::Serialize for Expr {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> serde::Deserialize<'de> for Expr {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        program(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests;
