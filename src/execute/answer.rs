//! What a request has to tell the user, as values. `wording` puts them into words.

use jiff::tz::TimeZone;

use super::clock::Period;
use super::find::conditions::Verdict;
use super::focus::{Kind, Thing};
use super::slots::FreeDay;
use crate::language::Act;
use crate::language::request::{Aspect, Set};
use crate::world::MessageKey;

/// How many things of a list are shown at a time.
pub const PAGE: usize = 25;

#[derive(Debug, Clone)]
pub enum Answer {
    List(Box<Listing>),
    /// In full.
    Message(MessageKey),
    Free(Vec<FreeDay>),
    /// With the zone in which the time was asked for.
    Day(Period, Option<TimeZone>),
    Folders,
    Calendars,
    /// A condition in words, how it came out, and whether that is all that was asked.
    Checked(String, Verdict, bool),
    Help,
    /// A sentence, and the act that it amounts to if it is one.
    Remark(String, Option<Act>),
}

impl Answer {
    pub fn remark(text: impl Into<String>) -> Self {
        Self::Remark(text.into(), None)
    }
}

/// One page of what a set holds.
#[derive(Debug, Clone)]
pub struct Listing {
    pub set: Set,
    pub kind: Kind,
    /// All of them. The page starts after the first `skipped`.
    pub things: Vec<Thing>,
    pub skipped: usize,
    pub doubtful: bool,
    pub days: Option<Period>,
    pub aspect: Option<Aspect>,
    pub zone: Option<TimeZone>,
}

impl Listing {
    pub fn page(&self) -> &[Thing] {
        &self.things[self.skipped..self.things.len().min(self.skipped + PAGE)]
    }
}
