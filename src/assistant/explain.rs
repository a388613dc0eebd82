//! Second looks at a turn: the same words under other conditions, and where a step's attention went.

use anyhow::Result;

use super::{Model, Trace, session, window};
use crate::language::Expr;
use crate::parser::{MAX_HISTORY, Search, SourceToken, Step, Utterance};

impl Model {
    /// How the network comes to `program`, with each step's runners-up. If it never does, how it comes to its best.
    pub fn explain(&self, turns: &[Utterance], program: Option<&Expr>) -> Result<Trace> {
        let mut parse = self.study(turns)?;
        let at = parse.readings.iter().position(|reading| Some(&reading.program) == program).unwrap_or(0);
        Ok(Trace::new(parse.readings.swap_remove(at), parse.source))
    }

    /// The last of `turns` without history, with it, and with it but without the pointer. Each has a title.
    pub fn compare(&self, turns: &[Utterance], history: usize) -> Result<Vec<(String, Trace)>> {
        let history = if history == 0 { session::usual_history() } else { history.min(MAX_HISTORY) };
        let variants = [
            ("Without history".into(), 0, Search::Usual),
            (format!("With history {history}"), history, Search::Usual),
            ("Pointer off".into(), history, Search::WithoutPointer),
        ];
        let read = |(title, history, search)| {
            let mut parse = self.search(&window(turns, history), search)?;
            Ok((title, Trace::new(parse.readings.swap_remove(0), parse.source)))
        };
        variants.into_iter().map(read).collect()
    }
}

/// Each turn's age and its share of the steps' attention, oldest first.
pub fn shares(source: &[SourceToken], steps: &[Step]) -> Vec<(usize, f32)> {
    let mut shares: Vec<(usize, f32)> = Vec::new();
    for (at, token) in source.iter().enumerate() {
        let weight = steps.iter().filter_map(|step| step.attention.get(at)).sum::<f32>() / steps.len().max(1) as f32;
        match shares.last_mut() {
            Some((age, share)) if *age == token.age => *share += weight,
            _ => shares.push((token.age, weight)),
        }
    }
    shares
}

pub fn ago(age: usize) -> String {
    match age {
        0 => "now".into(),
        1 => "1 turn ago".into(),
        _ => format!("{age} turns ago"),
    }
}

/// Rounds no doubt to certainty, and no chance to none, beyond the error of a sum.
pub fn percent(probability: f32) -> String {
    match probability {
        ..=0.0 => "0%".into(),
        ..0.01 => "<1%".into(),
        0.99..0.9999 => "99%".into(),
        _ => format!("{:.0}%", 100.0 * probability.min(1.0)),
    }
}
