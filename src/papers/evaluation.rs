//! Exact match without a grammar, with the papers' slices and He et al.'s kinds of error.

use anyhow::{Result, anyhow};

use super::notation::{Notation, QUOTE, assertions, strings};
use super::parser::WordwiseParser;
use super::{Example, Program};
use crate::neural::Pass;
use crate::parser::Model;
use crate::training::evaluation::{Mistake, Score};

/// Parts of the names of Lispress's forms that answer or revise an earlier turn.
const REFERS: [&str; 7] =
    ["Confirm", "Revise", "Choose", "Clobber", "IntensionConstraint", "roleConstraint", "numberToIndexPath"];

pub fn evaluate(model: Model, dialogues: &[Vec<Example>], history: usize, pass: &Pass) -> Result<Score> {
    let parser = WordwiseParser::new(model, pass)?;
    let parse = |dialogue: &Vec<Example>| {
        let said: Vec<&str> = dialogue.iter().map(|turn| turn.text.as_str()).collect();
        let wanted: Vec<usize> = (0..said.len()).filter(|&at| dialogue[at].program.is_some()).collect();
        parser.parse(&said, &wanted, history, &mut pass.clone())
    };
    let threads = if pass.device.is_cpu() { std::thread::available_parallelism().map_or(1, usize::from) } else { 1 };
    let shares = std::thread::scope(|scope| {
        let spawn = |share| scope.spawn(move || <[_]>::iter(share).map(parse).collect::<Result<Vec<_>>>());
        let running: Vec<_> = dialogues.chunks(dialogues.len().div_ceil(threads).max(1)).map(spawn).collect();
        running
            .into_iter()
            .map(|share| share.join().map_err(|_| anyhow!("a thread stopped"))?)
            .collect::<Result<Vec<_>>>()
    })?;

    let (mut score, mut parses) = (Score::default(), shares.into_iter().flatten().flatten());
    for (at, turn) in dialogues.iter().flat_map(|dialogue| dialogue.iter().enumerate()) {
        let Some(expected) = &turn.program else { continue };
        let Some((parsed, confidence)) = parses.next() else { break };
        let slices = slices(turn, expected, at > 0);
        let mistake = (!expected.notation.same(&expected.tokens, &parsed)).then(|| Mistake {
            utterance: turn.text.clone(),
            after: None,
            kind: Some(kind(&expected.tokens, &parsed, slices.contains(&"needs context"))),
            expected: expected.tokens.join(" "),
            parsed: parsed.join(" "),
            confidence,
        });
        score.add(&slices, confidence, mistake);
    }
    Ok(score.finish())
}

pub(super) fn slices<'a>(turn: &'a Example, program: &Program, follows: bool) -> Vec<&'a str> {
    let (tokens, strings, text) = (&program.tokens, strings(&program.tokens), turn.text.to_lowercase());
    let refers = tokens.iter().any(|token| token.starts_with('(') && REFERS.iter().any(|name| token.contains(name)));
    // A `refer` to anything but a person's name is to something said before.
    let points_back = |at: usize| !tokens[at..].iter().take(3).any(|token| token == "(RecipientWithNameLike");
    let refers = refers || (0..tokens.len()).any(|at| tokens[at] == "(refer" && points_back(at));
    let unsaid =
        strings.iter().flat_map(|string| &tokens[string.clone()]).any(|word| !text.contains(&word.to_lowercase()));
    let mut slices = Vec::from_iter(turn.slice.as_deref());
    slices.extend((follows && (refers || unsaid)).then_some("needs context"));
    slices.extend((!strings.is_empty()).then_some("copies"));
    if program.notation == Notation::Sparql {
        // Relations are chained where one leads to a variable.
        let chains = |[_, relation, object]: [usize; 3]| tokens[object].starts_with('?') && tokens[relation] != "!=";
        slices.push(if assertions(tokens).into_iter().flatten().any(chains) { "recursive" } else { "conjunctive" });
    }
    slices
}

/// An error of copying is one that lies wholly within strings.
pub(super) fn kind(expected: &[String], parsed: &[String], needs_context: bool) -> &'static str {
    let outside =
        |tokens: &[String]| tokens.split(|token| token == QUOTE).step_by(2).map(Vec::from).collect::<Vec<_>>();
    match (outside(expected) == outside(parsed), needs_context) {
        (true, _) => "copy",
        (false, true) => "context",
        (false, false) => "other",
    }
}
