//! Fine-tuning a trained model on a few corrections, with nothing but what the binary holds.
//!
//! Each correction is varied in its names, dates and context, so that the phrasing is learned and not the sentence.
//! Written and generated dialogues are rehearsed beside the variants, so that the rest is not forgotten.

use std::fmt;

use anyhow::{Result, ensure};
use fastrand::Rng;
use indicatif::ProgressBar;

use super::align::Aligner;
use super::augment::{Dates, Lexicon, add_noise, swap_strings};
use super::dialogue::{Dialogue, Turn};
use super::learner::Learner;
use super::lesson::{self, Teacher};
use super::{Recipe, Supervision, evaluate, generate, written};
use crate::language::{Expr, Situation};
use crate::neural::Pass;
use crate::parser::{FLAGGED_FEATURES, MAX_HISTORY, Model, Parser, Tokeniser, Utterance};

/// The peak rates, for the pretrained weights and for the rest.
const RATES: [f32; 2] = [2e-5, 6e-5];
const BATCH_TOKENS: usize = 900;
/// About as many turns as fill a batch.
const TURNS_A_STEP: usize = 70;
/// The variants' largest share of the turns, and the most of them for one correction.
const VARIANTS: (f32, usize) = (0.2, 120);
const CHECK_TURNS: usize = 800;
const CHECK_SEED: u64 = 0xc4ec;
/// Any change of the weights tips a few near ties, so the check set may lose this share.
const TOLERANCE: f32 = 0.01;
/// The shares of what was learned that are tried in turn, until the check set holds.
const SHARES: [f64; 4] = [1.0, 0.75, 0.55, 0.4];

/// Whether a program means the same in another situation as in the one that it was given for.
pub type Portable<'a> = &'a dyn Fn(&Expr, Situation) -> bool;

pub struct Report {
    /// Those that could be taught.
    pub corrections: usize,
    /// The sentences of the others.
    pub unteachable: Vec<String>,
    /// Each that is still misread, with how.
    pub unlearned: Vec<String>,
    /// The share of corrections parsed right, before and after.
    pub taught: [f32; 2],
    pub checked: usize,
    /// Likewise for the check set.
    pub check: [f32; 2],
}

/// From the check set's exact match before and after.
fn has_forgotten([before, after]: [f32; 2]) -> bool {
    after < before - TOLERANCE
}

impl Report {
    /// Why the new model should not be used, if it shouldn't.
    pub fn objection(&self) -> Option<&'static str> {
        if has_forgotten(self.check) {
            return Some("it got worse on the check set");
        }
        if self.taught[1] == 0.0 {
            return Some("it gets none of the corrections right; try more --steps");
        }
        (self.taught[1] < self.taught[0]).then_some("it got worse on the corrections")
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for sentence in &self.unteachable {
            writeln!(out, "Left out, since its program has words that were not said: {sentence}")?;
        }
        self.unlearned.iter().try_for_each(|example| writeln!(out, "Not learned: {example}"))?;
        write!(out, "exact match   turns  before   after")?;
        for (name, turns, shares) in
            [("corrections", self.corrections, self.taught), ("check set", self.checked, self.check)]
        {
            write!(out, "\n{name:12} {turns:6} {:6.1}% {:6.1}%", 100.0 * shares[0], 100.0 * shares[1])?;
        }
        Ok(())
    }
}

/// Each of `corrections` ends with the turn to learn.
pub fn adapt(
    base: Model,
    corrections: Vec<Dialogue>,
    portable: Portable,
    steps: usize,
    pass: &Pass,
) -> Result<(Model, Report)> {
    let (tokeniser, symbols) = (Tokeniser::new(&base.words)?, base.description.symbols());
    let teacher = Teacher { tokeniser: &tokeniser, symbols: &symbols, aligner: None };
    let (corrections, unteachable): (Vec<_>, Vec<_>) =
        corrections.into_iter().partition(|dialogue| teacher.lesson(dialogue, MAX_HISTORY).turns() > 0);
    ensure!(!corrections.is_empty(), "no correction can be learned: each program has words that were not said");

    let (lexicon, random) = (Lexicon::new(&[]), &mut Rng::with_seed(1));
    let (mut written, seed) = (written::built_in()?, &mut Rng::with_seed(CHECK_SEED));
    seed.shuffle(&mut written);
    let check = familiar(CHECK_TURNS, &mut written, &lexicon, seed);
    let score = |model: &Model| -> Result<([f32; 2], Vec<String>)> {
        let mut parser = Parser::new(model.clone(), pass.clone())?;
        let taught = evaluate(&mut parser, &corrections, MAX_HISTORY)?;
        let missed = taught
            .errors
            .iter()
            .map(|one| format!("\"{}\" is read as {}, not {}", one.utterance, one.parsed, one.expected));
        Ok(([taught.exact_match, evaluate(&mut parser, &check, 3)?.exact_match], missed.collect()))
    };
    let (before, _) = score(&base)?;

    let dates = Dates::new(random);
    let turns = steps * TURNS_A_STEP;
    let variants = ((VARIANTS.0 * turns as f32) as usize).min(VARIANTS.1 * corrections.len());
    let mut dialogues = familiar(turns - variants, &mut written, &lexicon, random);
    let hosts = dialogues.len();
    for (at, correction) in corrections.iter().cycle().take(variants).enumerate() {
        let mut variant = correction.clone();
        // The first rounds keep each correction as it was given.
        if at >= 2 * corrections.len() {
            vary(&mut variant, &lexicon, &dates, random);
        }
        let left = transplant(variant, dialogues[..hosts].get_mut(at).filter(|_| random.bool()), portable);
        dialogues.extend(left);
    }
    random.shuffle(&mut dialogues);

    // Attention stays supervised, or the heat map would drift from what training taught it.
    let aligner = Aligner::train(dialogues.iter().flatten());
    let teacher = Teacher { aligner: Some((&aligner, Supervision::Span)), ..teacher };
    let recipe = Recipe {
        batch_tokens: BATCH_TOKENS,
        warm_up: 0.15,
        pretrained_rate: RATES[0],
        rate: RATES[1],
        word_dropout: 0.0,
        flags: base.description.shape.features == FLAGGED_FEATURES,
        unused_head: base.description.shape.design.unused,
        ..Recipe::shipped()?
    };
    let mut batches = lesson::batches(teacher.lessons(&dialogues, &recipe, random).into_iter(), &recipe);
    batches.truncate(steps);
    let learner = Learner::new(base.weights.clone(), &base.description.shape, &recipe, pass.clone().rounding())?;
    let bar = ProgressBar::new(batches.len() as u64);
    for (at, shares) in bar.wrap_iter(batches.iter().enumerate()) {
        learner.learn(shares, at + 1, recipe.rates((at as f32 + 0.5) / batches.len() as f32))?;
    }
    bar.finish_and_clear();

    let mut keeping = |share: f64| -> Result<_> {
        let weights = learner.weights()?.part_way(&base.weights, share)?.dithered(random)?.quantised()?;
        let model = Model { weights, ..base.clone() };
        Ok((score(&model)?, model))
    };
    let ((mut after, mut unlearned), mut model) = keeping(SHARES[0])?;
    for share in &SHARES[1..] {
        if has_forgotten([before[1], after[1]]) {
            ((after, unlearned), model) = keeping(*share)?;
        }
    }
    let report = Report {
        corrections: corrections.len(),
        unteachable: unteachable.iter().filter_map(|turns| Some(turns.last()?.utterance.text.clone())).collect(),
        unlearned,
        taught: [before[0], after[0]],
        checked: check.iter().map(Vec::len).sum(),
        check: [before[1], after[1]],
    };
    Ok((model, report))
}

/// Half of the turns are taken out of `written`, while it lasts, and the rest are generated.
fn familiar(turns: usize, written: &mut Vec<Dialogue>, lexicon: &Lexicon, random: &mut Rng) -> Vec<Dialogue> {
    let (mut taken, mut count) = (Vec::new(), 0);
    while let Some(dialogue) = written.pop_if(|_| 2 * count < turns) {
        count += dialogue.len();
        taken.push(dialogue);
    }
    let mut dialogues = generate::dialogues(turns.saturating_sub(count), &[], lexicon, random);
    dialogues.iter_mut().flatten().for_each(|turn| add_noise(turn, 1.0, random));
    dialogues.extend(taken);
    dialogues
}

fn vary(dialogue: &mut [Turn], lexicon: &Lexicon, dates: &Dates, random: &mut Rng) {
    swap_strings(dialogue, 0.85, &|list, random| lexicon.word(list, random), random);
    if let Some(turn) = dialogue.last_mut() {
        dates.swap(turn, 0.8, random);
        add_noise(turn, 1.0, random);
    }
}

/// Puts the variant's turn in place of the host's last, if it means the same there. Otherwise gives it back.
fn transplant(mut variant: Dialogue, host: Option<&mut Dialogue>, portable: Portable) -> Option<Dialogue> {
    let (turn, place) = (variant.last_mut()?, host.and_then(|host| host.last_mut()));
    let (program, Utterance { text, situation }) = (turn.program.as_ref()?, &turn.utterance);
    let self_contained = program.nodes().into_iter().filter_map(Expr::text).all(|string| text.contains(string));
    match place {
        Some(place)
            if self_contained && portable(program, *situation) && portable(program, place.utterance.situation) =>
        {
            (place.utterance.text, place.program) = (text.clone(), Some(program.clone()));
            None
        }
        _ => Some(variant),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::language::program;

    #[test]
    fn variants_keep_the_phrasing_and_change_the_name_and_the_day() {
        let (lexicon, random) = (Lexicon::new(&[]), &mut Rng::with_seed(1));
        let dates = Dates::new(random);
        let (mut names, mut days) = (BTreeSet::new(), BTreeSet::new());
        for _ in 0..40 {
            let utterance = Utterance { text: "ghost Dan on Friday".into(), ..Utterance::default() };
            let mut turns = [Turn { utterance, program: program(r#"(delete (event (with "Dan") (on friday)))"#).ok() }];
            vary(&mut turns, &lexicon, &dates, random);
            let event = turns[0].program.as_ref().unwrap().field("event").unwrap();
            let name = event.value("with").unwrap().text().unwrap();
            assert!(turns[0].utterance.text.contains(name), "{turns:?}");
            names.insert(name.to_owned());
            days.insert(event.value("on").unwrap().to_string());
        }
        assert!(names.len() > 20 && days.len() > 12, "{names:?} {days:?}");
    }

    #[test]
    fn a_model_that_got_worse_is_refused() {
        for (taught, check, objection) in [
            ([0.0, 1.0], [0.9, 0.895], None),
            ([0.0, 1.0], [0.9, 0.885], Some("it got worse on the check set")),
            ([0.0, 0.0], [0.9, 0.9], Some("it gets none of the corrections right; try more --steps")),
            ([0.6, 0.4], [0.9, 0.92], Some("it got worse on the corrections")),
        ] {
            assert_eq!(
                Report { corrections: 5, unteachable: Vec::new(), unlearned: Vec::new(), taught, checked: 800, check }
                    .objection(),
                objection
            );
        }
    }
}
