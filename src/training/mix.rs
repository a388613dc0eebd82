//! What one epoch is made of. Each is drawn afresh from the seed and its number.

use fastrand::Rng;

use super::align::Aligner;
use super::augment::{Donors, Lexicon, add_noise, chain, join, stands_alone, swap_in_group, swap_strings};
use super::dialogue::{Dialogue, Turn, is_grounded};
use super::lesson::{self, Lesson, Teacher};
use super::{Recipe, Sources, generate, rarity};
use crate::parser::{Symbols, Tokeniser};

/// One in so many of the filler's requests is offered to the generator.
const FILLER_STEP: usize = 12;

pub struct Mix<'a> {
    recipe: &'a Recipe,
    sources: Sources,
    /// Whole sentences that need no context, to be used inside generated dialogues.
    openings: Vec<Turn>,
    /// Never trained on: the held-out users' dialogues, then those kept back from the corpora.
    pub held_out: Vec<Dialogue>,
    /// How many times an epoch holds each written dialogue.
    weights: Vec<f32>,
    lexicon: Lexicon,
    aligner: Aligner,
    donors: Donors,
}

impl<'a> Mix<'a> {
    pub fn new(sources: Sources, recipe: &'a Recipe) -> Self {
        let whole = [&sources.written[..], &sources.smcalflow, &sources.labelled].concat();
        let firsts = whole.iter().filter_map(|turns| turns.first()).chain(sources.filler.iter().step_by(FILLER_STEP));
        let openings: Vec<Turn> = firsts.filter(|turn| stands_alone(turn)).cloned().collect();
        let lexicon = Lexicon::new(&whole).with_bodies(sources.bodies.clone());
        let sample = generate::dialogues(recipe.generated_turns, &[], &lexicon, &mut Rng::with_seed(recipe.seed));
        let turns = || whole.iter().chain(&sample).flatten();
        let aligner = Aligner::train(turns());
        let donors = Donors::new(turns(), &aligner);
        let held_out = [&sources.held_out_users[..], &sources.held_out].concat();
        let weights = rarity::weights(&sources.written, recipe.written_weight, recipe.rare_weight);
        Self { recipe, sources, openings, held_out, weights, lexicon, aligner, donors }
    }

    /// In random order.
    pub fn dialogues(&self, epoch: usize) -> Vec<Dialogue> {
        let (recipe, sources, random) = (self.recipe, &self.sources, &mut self.recipe.random(epoch));
        let mut dialogues = drawn(&sources.smcalflow, &vec![recipe.smcalflow_weight; sources.smcalflow.len()], random);
        dialogues.extend(sources.labelled.iter().cloned());
        let filler = random.choose_multiple(&sources.filler, recipe.filler_turns);
        dialogues.extend(filler.into_iter().map(|turn| vec![turn.clone()]));
        dialogues.iter_mut().for_each(|dialogue| self.vary(dialogue, random));

        let mut written = drawn(&sources.written, &self.weights, random);
        written.extend(join(&sources.written, recipe.joined_turns, random).into_iter().map(|turn| vec![turn]));
        for dialogue in &mut written {
            if random.f32() >= recipe.untouched {
                self.vary(dialogue, random);
            }
        }
        dialogues.extend(written);
        random.shuffle(&mut dialogues);

        let mut dialogues = chain(dialogues, recipe.chain, random);
        let mut generated = generate::dialogues(recipe.generated_turns, &self.openings, &self.lexicon, random);
        generated.iter_mut().flatten().for_each(|turn| add_noise(turn, 1.0, random));
        dialogues.extend(generated);
        random.shuffle(&mut dialogues);
        dialogues
    }

    /// Changes nothing where a later turn would lose the words that it copies from an earlier one.
    fn vary(&self, dialogue: &mut Dialogue, random: &mut Rng) {
        let (recipe, mut varied) = (self.recipe, dialogue.clone());
        swap_strings(&mut varied, recipe.swap_strings, &|list, random| self.lexicon.word(list, random), random);
        for turn in &mut varied {
            if random.f32() < recipe.recombine {
                self.donors.recombine(turn, &self.aligner, random);
            }
            if random.f32() < recipe.recombine {
                swap_in_group(turn, &self.lexicon, random);
            }
            add_noise(turn, 0.3, random);
        }
        if is_grounded(&varied) {
            *dialogue = varied;
        }
    }

    pub fn batches(&self, epoch: usize, tokeniser: &Tokeniser, symbols: &Symbols) -> Vec<Vec<Lesson>> {
        let teacher = Teacher { tokeniser, symbols, aligner: Some((&self.aligner, self.recipe.supervise)) };
        let lessons = teacher.lessons(&self.dialogues(epoch), self.recipe, &mut self.recipe.random(epoch));
        lesson::batches(lessons.into_iter(), self.recipe)
    }
}

/// Each dialogue as many times as its weight. What is left over of that is the chance of once more.
fn drawn(dialogues: &[Dialogue], weights: &[f32], random: &mut Rng) -> Vec<Dialogue> {
    let times = weights.iter().map(|&weight| weight as usize + usize::from(random.f32() < weight.fract()));
    dialogues.iter().zip(times).flat_map(|(dialogue, times)| std::iter::repeat_n(dialogue, times)).cloned().collect()
}
