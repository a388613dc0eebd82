//! Translates SMCalFlow's dialogues from Lispress into our language.
//!
//! A label must be predictable from the words, so where the annotation knows more than the sentence says, the sentence
//! wins. A turn that can't be translated whole gets no program, and stays as context for the next.

mod days;
mod detokenise;
mod fields;
mod guests;
mod labels;
mod lispress;
mod nouns;
mod report;
mod requests;
mod scene;
mod sentence;
mod situation;
mod talk;
mod tense;
mod times;

use anyhow::{Context as _, Result};
use serde::Deserialize;

use super::dialogue::{Dialogue, REACH, Turn};
use crate::language::{Act, Expr, Situation, check};
use crate::parser::Utterance;
use report::Fate;
pub use report::Report;
use scene::{Left, Scene, Translated};
use sentence::Sentence;
use situation::Context;

#[derive(Deserialize)]
struct CorpusDialogue {
    dialogue_id: String,
    turns: Vec<CorpusTurn>,
}

#[derive(Deserialize)]
struct CorpusTurn {
    turn_index: usize,
    #[serde(default)]
    skip: bool,
    user_utterance: Said,
    agent_utterance: Said,
    lispress: String,
}

#[derive(Deserialize)]
struct Said {
    original_text: String,
}

impl CorpusDialogue {
    /// As a person would have typed it.
    fn text(&self, said: &Said) -> String {
        let natural = self.turns.iter().any(|turn| detokenise::is_natural(&turn.agent_utterance.original_text));
        if natural { said.original_text.trim().to_owned() } else { detokenise::detokenise(&said.original_text) }
    }
}

/// What was said, and its Lispress unless the corpus skips it.
type Untranslated = (String, Option<String>);

/// Each run of a dialogue's turns that has no gap.
pub fn untranslated(dialogue: &serde_json::Value) -> Result<Vec<Vec<Untranslated>>> {
    let dialogue = CorpusDialogue::deserialize(dialogue).context("this is not an SMCalFlow dialogue")?;
    let pair = |turn: &CorpusTurn| (dialogue.text(&turn.user_utterance), (!turn.skip).then(|| turn.lispress.clone()));
    let runs = dialogue.turns.chunk_by(|before, turn| before.turn_index + 1 == turn.turn_index);
    Ok(runs.map(|run| run.iter().map(pair).collect()).collect())
}

/// Translates one line of a corpus file, and counts its turns in the report.
pub fn translate(dialogue: &serde_json::Value, report: &mut Report) -> Result<Dialogue> {
    let (turns, fates): (Dialogue, Vec<Fate>) = turns(dialogue)?.into_iter().unzip();
    fates.into_iter().for_each(|fate| report.count(fate));
    Ok(turns)
}

fn turns(dialogue: &serde_json::Value) -> Result<Vec<(Turn, Fate)>> {
    let dialogue = CorpusDialogue::deserialize(dialogue).context("this is not an SMCalFlow dialogue")?;
    let text = |said: &Said| dialogue.text(said);
    let sentences: Vec<Sentence> =
        dialogue.turns.iter().map(|turn| Sentence::new(&text(&turn.user_utterance))).collect();

    let (mut turns, mut context, mut first) = (Vec::new(), Context::default(), 0);
    for (at, (turn, sentence)) in dialogue.turns.iter().zip(&sentences).enumerate() {
        // The corpus has gaps, after which nothing is known of what came before.
        let expected = at.checked_sub(1).map_or(0, |before| dialogue.turns[before].turn_index + 1);
        if turn.turn_index != expected {
            (context, first) = (Context { act: Act::Idle, ..Context::default() }, at);
        }
        let annotation = lispress::simplified(&turn.lispress).unwrap_or_else(|_| Expr::atom("unreadable Lispress"));
        let reply = text(&turn.agent_utterance);
        context.presuppose(&annotation, &reply);
        let scene = Scene { sentence, earlier: &sentences[at.saturating_sub(REACH).max(first)..at], context: &context };
        let label = labels::label(&dialogue.dialogue_id, turn.turn_index, &sentence.text)?;
        let (program, fate) = match label.map_or_else(
            || checked(&scene, &annotation).map(|program| (program, Fate::Translated)),
            |label| Ok((label, Fate::Labelled)),
        ) {
            Ok((program, _)) if program.head() == "unsupported" => (Some(program), Fate::OutOfScope),
            Ok((program, fate)) => (Some(program), fate),
            Err(left) => (None, Fate::Left(left)),
        };
        let utterance =
            Utterance { text: sentence.text.clone(), situation: Situation { act: context.act, draft: false } };
        context = context.after(&annotation, program.as_ref(), &reply);
        turns.push(if turn.skip {
            (Turn { utterance, program: None }, Fate::Skipped)
        } else {
            (Turn { utterance, program }, fate)
        });
    }
    Ok(turns)
}

fn checked(scene: &Scene, annotation: &Expr) -> Translated {
    check(&scene.request(annotation)?)
        .map_err(|invalid| Left(invalid.0.split(':').next().unwrap_or_default().to_owned()))
}

#[cfg(test)]
mod tests;
