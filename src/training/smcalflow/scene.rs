//! All that the translation of one turn may look at, and why it can fail.

use super::sentence::Sentence;
use super::situation::Context;
use crate::language::Expr;

pub struct Scene<'a> {
    pub sentence: &'a Sentence,
    /// The few turns before, oldest first.
    pub earlier: &'a [Sentence],
    pub context: &'a Context,
}

impl Scene<'_> {
    pub fn says(&self, phrases: &str) -> bool {
        self.sentence.says(phrases)
    }
}

/// Why a turn gets no program.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Left(pub String);

pub type Translated<T = Expr> = Result<T, Left>;

pub fn leave<T>(reason: &str) -> Translated<T> {
    Err(Left(reason.to_owned()))
}

pub fn unknown<T>(expr: &Expr) -> Translated<T> {
    match expr.head() {
        "negate" => leave("a negated constraint"),
        name => leave(&format!("no translation of {name}")),
    }
}

pub fn unsaid<T>(what: &str) -> Translated<T> {
    leave(&format!("the annotated {what} is not in the words"))
}

/// `(name value)`
pub fn wrap(name: &str, value: Expr) -> Expr {
    Expr::form(name, [value])
}

/// `(name atom)`
pub fn pair(name: &str, atom: &str) -> Expr {
    wrap(name, Expr::atom(atom))
}
