//! Which of the parser's readings to act on, and when to ask instead.

use std::ops::Range;

use jiff::ZonedDateTime;
use serde::{Deserialize, Serialize};

use crate::execute::{Outcome, Status, Terms};
use crate::language::request::{Request, Set};
use crate::language::{Expr, gloss, lower};
use crate::parser::Reading;
use crate::world::Settings;

/// Under this confidence, a reading that would change or propose something is offered with its rivals, and not run.
const DOUBTFUL: f32 = 0.3;
/// The same for one that only answers, or that takes back or drops what the user has seen.
const VERY_DOUBTFUL: f32 = 0.15;
/// The same for a yes, since mail that has gone can't be called back.
const DOUBTFUL_YES: f32 = 0.6;
/// Under this one, even filing a single message waits for a yes, and the reply names the other readings.
const UNSURE: f32 = 0.5;
/// From this one on, the other readings are not worth trying.
const SURE: f32 = 0.9;
/// A reading that finds nothing to act on yields only to one that has at least this share of its probability.
const NEARLY_AS_LIKELY: f32 = 0.15;
/// A stretch of words at least this likely to be unused stops the turn.
const UNUSED: f32 = 0.95;
/// A reading that leaves words unused yields to one with this share of its probability, if no word of that one is as
/// likely as `USED` to be unused.
const FAR_LESS_LIKELY: f32 = 0.003;
const USED: f32 = 0.5;
const MAX_OFFERED: usize = 3;

/// What running a program would do.
pub struct Forecast {
    pub outcome: Outcome,
    /// Whether it would change something at once.
    pub changes: bool,
}

/// What to do about a turn.
pub struct Choice {
    /// Its confidence takes in that of the readings which come to the same.
    pub reading: Reading,
    /// The program that was likelier, and found nothing.
    pub passed_over: Option<Expr>,
    /// The other programs that are worth offering.
    pub rivals: Vec<Expr>,
    /// Whether to ask before running it.
    pub is_doubtful: bool,
    pub changes: bool,
}

impl Choice {
    pub fn is_unsure(&self) -> bool {
        self.reading.confidence < UNSURE
    }

    /// The chosen program first.
    pub fn offered(&self) -> Vec<Expr> {
        [vec![self.reading.program.clone()], self.rivals.clone()].concat()
    }
}

/// The stretches of a line that ask for something which a reading of it leaves out.
pub fn unused(reading: &Reading) -> Vec<Range<usize>> {
    let leaves_all = matches!(lower(&reading.program), Ok(Request::Noted | Request::Unsupported | Request::Thanks));
    reading.unused.stretches(UNUSED).into_iter().map(|(bytes, _)| bytes).filter(|_| !leaves_all).collect()
}

/// If the likeliest reading leaves words unused, the readings with its verb that use them all take over its probability.
/// `more` gives the readings of a wider search.
pub fn using_every_word(readings: Vec<Reading>, more: impl FnOnce() -> Vec<Reading>) -> Vec<Reading> {
    let Some(best) = readings.first().filter(|best| !unused(best).is_empty()) else { return readings };
    let is_whole = |other: &Reading| {
        other.confidence >= best.confidence * FAR_LESS_LIKELY
            && other.unused.stretches(USED).is_empty()
            && other.program.says_as_much_as(&best.program)
    };
    let mut whole: Vec<Reading> = more().into_iter().filter(is_whole).collect();
    let own: f32 = whole.iter().map(|reading| reading.confidence).sum();
    whole.iter_mut().for_each(|reading| reading.confidence *= (own + best.confidence).min(1.0) / own);
    if whole.is_empty() { readings } else { whole }
}

/// The likeliest reading, unless what it names is not there, and a close one finds it with the same verb and words.
pub fn choose(readings: &[Reading], forecast: impl Fn(&Expr) -> Forecast) -> Option<Choice> {
    let best = readings.first()?;
    if best.confidence >= SURE {
        return Some(Choice {
            reading: best.clone(),
            passed_over: None,
            rivals: Vec::new(),
            is_doubtful: false,
            changes: false,
        });
    }
    let mut tried: Vec<(Reading, Forecast)> = Vec::new();
    for reading in readings {
        let forecast = forecast(&reading.program);
        let is_same = |other: &Forecast| {
            let (one, other) = (&forecast.outcome, &other.outcome);
            let shows_the_same = one.status == Status::Done && !one.shown.is_empty() && one.shown == other.shown;
            one.status == other.status && (one.reply == other.reply || (shows_the_same && !forecast.changes))
        };
        match tried.iter_mut().find(|(_, other)| other.changes == forecast.changes && is_same(other)) {
            Some((likelier, _)) => likelier.confidence += reading.confidence,
            None => tried.push((reading.clone(), forecast)),
        }
    }
    tried.sort_by(|(one, _), (other, _)| other.confidence.total_cmp(&one.confidence));
    let (first, least) = (tried[0].0.program.clone(), tried[0].0.confidence * NEARLY_AS_LIKELY);
    let finds = |(reading, forecast): &(Reading, Forecast)| {
        reading.confidence >= least
            && reading.program.says_as_much_as(&first)
            && forecast.outcome.status != Status::Failed
    };
    let at = tried.iter().position(finds).unwrap_or(0);
    let (mut reading, Forecast { outcome, changes }) = tried.remove(at);
    if at > 0 {
        reading.confidence += tried[0].0.confidence;
    }
    let request = lower(&reading.program).unwrap_or(Request::Unsupported);
    let is_doubtful = match outcome.status {
        // A question has its own answer, which will settle the matter.
        Status::Ask | Status::Declined | Status::Failed => false,
        _ if matches!(request, Request::Confirm | Request::Send(_)) => changes && reading.confidence < DOUBTFUL_YES,
        _ if request.is_reaction() => changes && reading.confidence < VERY_DOUBTFUL,
        Status::Confirm => reading.confidence < DOUBTFUL,
        Status::Done => reading.confidence < if changes { DOUBTFUL } else { VERY_DOUBTFUL },
    };
    let is_worth_naming = reading.confidence < UNSURE && (is_doubtful || outcome.status != Status::Ask);
    tried.retain(|(_, rival)| is_worth_naming && !matches!(rival.outcome.status, Status::Failed | Status::Declined));
    let rivals = tried.into_iter().map(|(rival, _)| rival.program).take(MAX_OFFERED - 1).collect();
    Some(Choice { reading, passed_over: (at > 0).then_some(first), rivals, is_doubtful, changes })
}

/// A question that the assistant asked of its own accord. The executor knows nothing of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Doubt {
    /// "Did you mean", with these programs as a numbered list.
    Which(Vec<Expr>),
    /// The waiting proposal was shown again.
    Proposal,
}

/// How the parser's doubts bore on a turn. A session keeps this, so that the turn plays the same again.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Caution {
    /// What was asked in place of running the program.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub doubt: Option<Doubt>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unused: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unsure: bool,
}

impl Caution {
    pub fn terms<'a>(&'a self, now: &'a ZonedDateTime, settings: &'a Settings) -> Terms<'a> {
        Terms { now, settings, unused: &self.unused, is_unsure: self.unsure }
    }
}

pub fn instead_of(passed_over: &Expr) -> String {
    format!("\nI first read that as: {}. That found nothing, so I took the next reading.", gloss(passed_over))
}

pub fn or_did_you_mean(rivals: &[Expr]) -> String {
    let list = rivals.iter().zip(1..).map(|(program, number)| format!("\n/correct {number}  {}", gloss(program)));
    format!("\nI may have misread that. Did you mean:{}", list.collect::<String>())
}

pub fn did_you_mean(offered: &[Expr]) -> String {
    let list = offered.iter().zip(1..).map(|(program, number)| format!("\n{number}. {}", gloss(program)));
    format!("I'm not sure, so I changed nothing. Did you mean:{}", list.collect::<String>())
}

pub fn not_sure(proposal: &str) -> String {
    format!("I'm not sure what you meant, so I changed nothing.\n{proposal}")
}

/// How a program answers "did you mean".
pub enum Response<'a> {
    Chose(&'a Expr),
    /// A pick that names nothing on the list, or a wish to see it again.
    Unclear,
    Refused,
    Unrelated,
}

pub fn response<'a>(program: &Expr, offered: &'a [Expr]) -> Response<'a> {
    let chosen = match lower(program) {
        Ok(Request::Confirm) => offered.first(),
        Ok(Request::Pick(Set::Final)) => offered.last(),
        Ok(Request::Pick(Set::Numbers(ranges))) if let [(nth, _)] = ranges[..] => {
            offered.get((nth as usize).wrapping_sub(1))
        }
        Ok(Request::Pick(_) | Request::Again) => None,
        Ok(Request::Discard) => return Response::Refused,
        _ => return Response::Unrelated,
    };
    chosen.map_or(Response::Unclear, Response::Chose)
}
