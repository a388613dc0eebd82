//! Why a request went no further: it failed, or it needs an answer. An answer is a `Choice`, with which it runs again.

use super::focus::Thing;
use crate::language::Act;
use crate::language::request::{Days, Patch, Request, Set, Timing};

const MAX_OPTIONS: usize = 12;

#[derive(Debug, Clone)]
pub enum Stop {
    Fail(String),
    Ask(String, Box<Asks>),
}

pub type Step<T = ()> = Result<T, Stop>;

/// What is missing, and where it goes.
#[derive(Debug, Clone)]
pub enum Asks {
    /// Which of these the set means. With none, who else it should be.
    Which(Set, Vec<Thing>),
    /// For a day or a time, in place of these days if there are no such.
    When(Option<Days>),
    /// Which of the two times that the clock gives one reading, each in words.
    Fold([String; 2]),
    /// For another name than this for a file, a folder, a calendar or a zone, with those that there are.
    Word(String, Vec<String>),
    Name,
    Address,
    /// Whether to go on without these words.
    GoAhead(Vec<String>),
}

impl Asks {
    pub fn act(&self) -> Act {
        match self {
            Self::Which(..) | Self::Fold(_) | Self::Word(..) => Act::AskedWhich,
            Self::When(_) => Act::AskedWhen,
            Self::Name => Act::AskedName,
            Self::Address => Act::AskedAddress,
            Self::GoAhead(_) => Act::ProposedOther,
        }
    }

    pub fn options(&self) -> &[Thing] {
        if let Self::Which(_, options) = self { options } else { &[] }
    }
}

/// An answer. It holds for the rest of the request that raised the question, in every round of an `each`.
#[derive(Debug, Clone)]
pub enum Choice {
    Picked(Set, Vec<Thing>),
    Instead(Set, Set),
    Day(Days, Days),
    /// Whether the second of the two is meant.
    Fold(bool),
    Word(String, String),
    /// More fields for one request.
    Amended(Request, Box<Patch>),
    /// Days for whichever new event has none.
    When(Box<Timing>),
    GoAhead,
}

pub fn fail<T>(why: impl Into<String>) -> Step<T> {
    Err(Stop::Fail(why.into()))
}

pub fn ask<T>(question: impl Into<String>, asks: Asks) -> Step<T> {
    Err(Stop::Ask(question.into(), Box::new(asks)))
}

pub fn ask_when<T>(question: impl Into<String>) -> Step<T> {
    ask(question, Asks::When(None))
}

pub fn which<T>(question: impl Into<String>, about: &Set, options: impl IntoIterator<Item = Thing>) -> Step<T> {
    ask(question, Asks::Which(about.clone(), options.into_iter().take(MAX_OPTIONS).collect()))
}
