//! Exact match, overall and by slice, with the true turns before each as its context.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use super::align::Aligner;
use super::calibration::{self, Guess};
use super::dialogue::Dialogue;
use super::omission::{Omission, omit};
use super::{Corpus, measure};
use crate::language::Expr;
use crate::neural::Pass;
use crate::papers;
use crate::parser::{Known, Model, Parser, Unused, Utterance};

/// Each holds the attention of all its steps.
const PARSES_HELD: usize = 1024;
const ALIGNER_TURNS: usize = 10_000;
const THRESHOLDS: [f32; 3] = [0.5, 0.9, 0.99];

#[derive(Debug, Default, Serialize)]
pub struct Score {
    pub exact_match: f32,
    pub examples: usize,
    pub calibration_error: f32,
    pub slices: BTreeMap<String, Slice>,
    pub errors: Vec<Mistake>,
    #[serde(skip)]
    pub guesses: Vec<Guess>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unused_words: Vec<HeadScore>,
    /// For each guess, the probability of the word that is likeliest to be unused.
    #[serde(skip)]
    alarms: Vec<f32>,
}

/// How the unused-word head does, if a word is marked from this probability on.
#[derive(Debug, Serialize)]
pub struct HeadScore {
    pub threshold: f32,
    /// The programs that had a clause deleted.
    pub clauses: usize,
    /// The share of the words marked for those that are the clause's.
    pub precision: f32,
    /// The share of the clauses with a word marked.
    pub recall: f32,
    /// The share of right parses with a word marked.
    pub false_alarms: f32,
    pub wrong_parses_marked: f32,
}

/// A turn to parse.
struct Case<'a> {
    said: &'a Utterance,
    expected: &'a Expr,
    seen: Vec<Utterance>,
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
    let parser = &mut Parser::new(model, pass.clone())?;
    let mut score = evaluate(parser, &corpus.dialogues, history)?;
    if parser.marks_unused_words() {
        score.unused_words = score_head(parser, &corpus.dialogues, history, &score)?;
    }
    Ok(score)
}

pub fn evaluate(parser: &mut Parser, dialogues: &[Dialogue], history: usize) -> Result<Score> {
    let (mut score, cases) = (Score::default(), cases(dialogues, history));
    for cases in cases.chunks(PARSES_HELD) {
        let parses = parser.parse_all(&cases.iter().map(|case| &case.seen[..]).collect::<Vec<_>>())?;
        for (&Case { said, expected, .. }, mut parse) in cases.iter().zip(parses) {
            let best = parse.readings.swap_remove(0);
            let mistake = (best.program != *expected).then(|| Mistake {
                utterance: said.text.clone(),
                after: Some(said.situation.act.name()),
                kind: None,
                expected: expected.to_string(),
                parsed: best.program.to_string(),
                confidence: best.confidence,
            });
            score.alarms.push(best.unused.stretches(THRESHOLDS[0]).iter().map(|stretch| stretch.1).fold(0.0, f32::max));
            score.add(&slices(&said.text, expected), best.confidence, mistake);
        }
    }
    Ok(score.finish())
}

fn cases(dialogues: &[Dialogue], history: usize) -> Vec<Case<'_>> {
    let mut cases = Vec::new();
    for dialogue in dialogues {
        for (at, turn) in dialogue.iter().enumerate() {
            let Some(expected) = &turn.program else { continue };
            let seen = dialogue[at.saturating_sub(history)..=at].iter().map(|turn| turn.utterance.clone());
            let alone = Utterance { text: turn.utterance.text.clone(), ..Utterance::default() };
            let seen = if history == 0 { vec![alone] } else { seen.collect() };
            cases.push(Case { said: &turn.utterance, expected, seen });
        }
    }
    cases
}

/// Deletes a clause from each program that has one, by an aligner of these dialogues and of generated ones.
fn score_head(parser: &mut Parser, dialogues: &[Dialogue], history: usize, score: &Score) -> Result<Vec<HeadScore>> {
    let aligner = Aligner::train(dialogues.iter().chain(&measure::dialogues(ALIGNER_TURNS)).flatten());
    let (cases, random) = (cases(dialogues, history), &mut fastrand::Rng::with_seed(1));
    let (requests, omissions): (Vec<_>, Vec<_>) = cases
        .iter()
        .filter_map(|case| Some((&case.seen[..], omit(&case.said.text, case.expected, &aligner, random)?)))
        .unzip();
    let programs: Vec<&Expr> = omissions.iter().map(|omission| &omission.program).collect();
    let unused = parser.unused(&requests, &Known::default(), &programs)?;
    let at = |threshold: f32| {
        let marked = |(omission, unused): (&Omission, &Unused)| -> Vec<bool> {
            let words = omission.words.iter().zip(&unused.0).filter(|(_, word)| word.1 >= threshold);
            words.filter_map(|(word, _)| word.1).collect()
        };
        let marked: Vec<Vec<bool>> = omissions.iter().zip(&unused).map(marked).collect();
        let alarms = |right: bool| {
            let parses = score.alarms.iter().zip(&score.guesses).filter(|(_, guess)| guess.1 == right);
            share(parses.map(|(&alarm, _)| alarm >= threshold))
        };
        HeadScore {
            threshold,
            clauses: omissions.len(),
            precision: share(marked.iter().flatten().copied()),
            recall: share(marked.iter().map(|words| words.contains(&true))),
            false_alarms: alarms(true),
            wrong_parses_marked: alarms(false),
        }
    };
    Ok(THRESHOLDS.map(at).into())
}

fn share(cases: impl Iterator<Item = bool>) -> f32 {
    let (true_ones, all) = cases.fold((0, 0), |(true_ones, all), case| (true_ones + usize::from(case), all + 1));
    true_ones as f32 / all.max(1) as f32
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
