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

    /// The last of `turns` with nothing of the conversation, with its situation alone, with its history, and with that
    /// but without the pointer. Each has a title.
    pub fn compare(&self, turns: &[Utterance], history: usize) -> Result<Vec<(String, Trace)>> {
        let history = if history == 0 { session::usual_history() } else { history.min(MAX_HISTORY) };
        let variants = [
            ("Without history".into(), window(turns, 0), Search::Usual),
            ("Situation only".into(), Vec::from_iter(turns.last().cloned()), Search::Usual),
            (format!("With history {history}"), window(turns, history), Search::Usual),
            ("Pointer off".into(), window(turns, history), Search::WithoutPointer),
        ];
        let read = |(title, seen, search): (String, Vec<Utterance>, Search)| {
            let mut parse = self.search(&seen, search)?;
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

/// The shares of a trace's attention that went to the situation token, to the turn's own words and to earlier turns.
pub fn sources(Trace { source, steps, .. }: &Trace) -> [(&'static str, f32); 3] {
    let start = source.iter().position(|token| token.age == 0).unwrap_or(source.len());
    let share = |tokens: std::ops::Range<usize>| {
        let weights = steps.iter().flat_map(|step| step.attention.get(tokens.clone()).unwrap_or_default());
        weights.sum::<f32>() / steps.len().max(1) as f32
    };
    [
        ("situation", share(start..start + 1)),
        ("these words", share(start + 1..source.len())),
        ("earlier turns", share(0..start)),
    ]
}

/// Rivals' probabilities, rounded so that they never add up to more than 100%.
pub fn percents(probabilities: impl IntoIterator<Item = f32>) -> Vec<String> {
    let mut left = 100.0;
    let share = |probability: f32| {
        let words = percent(probability.min(left / 100.0).max(probability.min(0.001)));
        left -= words.trim_end_matches('%').parse::<f32>().unwrap_or(0.0);
        words
    };
    probabilities.into_iter().map(share).collect()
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

#[cfg(test)]
mod tests {
    #[test]
    fn rivals_never_add_up_to_more_than_all() {
        assert_eq!(super::percents([0.506, 0.246, 0.246, 0.002]), ["51%", "25%", "24%", "<1%"]);
        assert_eq!(super::percents([0.9, 0.37]), ["90%", "10%"]);
    }
}
