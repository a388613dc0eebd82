//! Exact match, overall and by slice, with the true turns before each as its context.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use super::Corpus;
use super::calibration::{self, Guess};
use super::dialogue::Dialogue;
use crate::language::Expr;
use crate::neural::Pass;
use crate::papers;
use crate::parser::{Model, Parser, Utterance};

#[derive(Debug, Default, Serialize)]
pub struct Score {
    pub exact_match: f32,
    pub examples: usize,
    pub calibration_error: f32,
    pub slices: BTreeMap<String, Slice>,
    pub errors: Vec<Mistake>,
    #[serde(skip)]
    pub guesses: Vec<Guess>,
}

#[derive(Debug, Default, Serialize)]
pub struct Slice {
    pub exact_match: f32,
    pub examples: usize,
}

#[derive(Debug, Serialize)]
pub struct Mistake {
    pub utterance: String,
    /// The assistant's act before it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
    /// `copy`, `context` or `other`, for a parser without a grammar.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<&'static str>,
    pub expected: String,
    pub parsed: String,
    pub confidence: f32,
}

impl Score {
    pub fn add(&mut self, slices: &[&str], confidence: f32, mistake: Option<Mistake>) {
        self.guesses.push((confidence, mistake.is_none()));
        for &name in slices {
            let slice = self.slices.entry(name.to_owned()).or_default();
            slice.examples += 1;
            slice.exact_match += f32::from(mistake.is_none());
        }
        self.errors.extend(mistake);
    }

    /// Turns the counts into shares.
    pub fn finish(mut self) -> Self {
        self.slices.values_mut().for_each(|slice| slice.exact_match /= slice.examples as f32);
        self.examples = self.guesses.len();
        self.exact_match = (self.examples - self.errors.len()) as f32 / self.examples.max(1) as f32;
        self.calibration_error = calibration::error(&self.guesses);
        self
    }

    pub fn errors_of(&self, kind: &str) -> usize {
        self.errors.iter().filter(|error| error.kind == Some(kind)).count()
    }
}

/// Any model on any corpus that it could have been trained on.
pub fn score(model: Model, file: &Path, history: usize, pass: &Pass) -> Result<Score> {
    if model.description.shape.design.wordwise {
        return papers::evaluate(model, &papers::read(&[file])?, history, pass);
    }
    let mut corpus = Corpus::read(&[file])?;
    corpus.dialogues.extend(corpus.filler.drain(..).map(|turn| vec![turn]));
    evaluate(&mut Parser::new(model, pass.clone())?, &corpus.dialogues, history)
}

pub fn evaluate(parser: &mut Parser, dialogues: &[Dialogue], history: usize) -> Result<Score> {
    let mut score = Score::default();
    for dialogue in dialogues {
        for (at, turn) in dialogue.iter().enumerate() {
            let Some(expected) = &turn.program else { continue };
            let seen = dialogue[at.saturating_sub(history)..=at].iter().map(|turn| turn.utterance.clone());
            let alone = Utterance { text: turn.utterance.text.clone(), ..Utterance::default() };
            let turns: Vec<Utterance> = if history == 0 { vec![alone] } else { seen.collect() };
            let best = parser.parse(&turns)?.readings.swap_remove(0);
            let mistake = (best.program != *expected).then(|| Mistake {
                utterance: turn.utterance.text.clone(),
                after: Some(turn.utterance.situation.act.name()),
                kind: None,
                expected: expected.to_string(),
                parsed: best.program.to_string(),
                confidence: best.confidence,
            });
            score.add(&slices(&turn.utterance.text, expected), best.confidence, mistake);
        }
    }
    Ok(score.finish())
}

fn slices(text: &str, program: &Expr) -> Vec<&'static str> {
    const REFERS: [&str; 9] = ["that", "those", "them", "refine", "pick", "confirm", "discard", "undo", "send"];
    const LOOKS_UP: [&str; 10] =
        ["manager", "reports", "team", "attendees", "sender", "recipients", "event", "mail", "subject-of", "body-of"];
    let (nodes, parts) = (program.nodes(), super::align::sub_programs(program));
    let strings = || nodes.iter().filter_map(|node| node.text());
    // A look-up inside another request's argument: "with Jean's manager", "after the retro".
    let nests = |part: &&Expr| part.nodes()[1..].iter().any(|node| LOOKS_UP.contains(&node.head()));
    let found = [
        (
            "needs context",
            nodes.iter().any(|node| REFERS.contains(&node.head())) || strings().any(|s| !text.contains(s)),
        ),
        ("copies", strings().next().is_some()),
        ("composes", program.head() == "do" || parts.iter().any(nests)),
    ];
    found.into_iter().filter_map(|(name, applies)| applies.then_some(name)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn programs_fall_into_their_slices() {
        let check = |text, program| slices(text, &crate::language::program(program).unwrap());
        assert_eq!(check("what's on", "(show event)"), [""; 0]);
        assert_eq!(check("his boss", r#"(show (manager "Dan"))"#), ["needs context", "copies"]);
        assert_eq!(check("add Dan's boss", r#"(create (with (manager "Dan")))"#), ["copies", "composes"]);
    }
}
