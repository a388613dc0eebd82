//! Which of the parser's readings to act on, and when to ask instead.

use serde::{Deserialize, Serialize};

use crate::execute::Status;
use crate::language::{Expr, gloss};
use crate::parser::Reading;

/// Under this confidence, a reading that would change something at once is offered and not run.
const DOUBTFUL: f32 = 0.15;
/// Under this one, a reading that is run comes with the others that could have been meant.
const UNSURE: f32 = 0.3;
/// A reading that can't execute yields only to one that has at least this share of its probability.
const NEARLY_AS_LIKELY: f32 = 0.5;
const MAX_OFFERED: usize = 3;

/// What running a program would do.
pub struct Forecast {
    pub status: Status,
    pub changes: bool,
}

/// The reading to act on: the best, unless it would fail and one nearly as likely would not.
pub fn choose(readings: &[Reading], forecast: impl Fn(&Expr) -> Forecast) -> Option<&Reading> {
    let best = readings.first()?;
    let near = readings.iter().take_while(|other| other.confidence >= best.confidence * NEARLY_AS_LIKELY).count();
    if near < 2 {
        return Some(best);
    }
    readings[..near].iter().find(|reading| forecast(&reading.program).status != Status::Failed).or(Some(best))
}

/// Whether to ask before acting on a reading.
pub fn is_doubtful(reading: &Reading, forecast: impl Fn(&Expr) -> Forecast) -> bool {
    reading.confidence < DOUBTFUL && forecast(&reading.program).changes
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

/// The programs worth offering, with the chosen one first.
pub fn offer(chosen: &Reading, readings: &[Reading], forecast: impl Fn(&Expr) -> Forecast) -> Vec<Expr> {
    let others = readings.iter().map(|reading| &reading.program).filter(|&program| {
        *program != chosen.program && !matches!(forecast(program).status, Status::Failed | Status::Declined)
    });
    std::iter::once(&chosen.program).chain(others).take(MAX_OFFERED).cloned().collect()
}

/// What else to mention beside a reading that is run.
pub fn rivals(chosen: &Reading, readings: &[Reading], forecast: impl Fn(&Expr) -> Forecast) -> Vec<Expr> {
    // A question has its own numbered list, and its answer will settle the matter.
    if chosen.confidence >= UNSURE || forecast(&chosen.program).status == Status::Ask {
        return Vec::new();
    }
    offer(chosen, readings, forecast).split_off(1)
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
    let chosen = match program.head() {
        "confirm" => offered.first(),
        "pick" if program.has("final") => offered.last(),
        "pick" => program.value("nth").and_then(Expr::number).and_then(|n| offered.get(n.checked_sub(1)? as usize)),
        "again" => None,
        "discard" => return Response::Refused,
        _ => return Response::Unrelated,
    };
    chosen.map_or(Response::Unclear, Response::Chose)
}
