//! What one epoch is made of. Each is drawn afresh from the seed and its number.

use fastrand::Rng;

use super::align::Aligner;
use super::augment::{Donors, Lexicon, add_noise, swap_in_group, swap_strings};
use super::dialogue::{Dialogue, Turn};
use super::lesson::{self, Lesson, Teacher};
use super::{Corpus, Recipe, generate};
use crate::language::Act;
use crate::parser::{Symbols, Tokeniser};

pub struct Mix<'a> {
    recipe: &'a Recipe,
    real: Vec<Dialogue>,
    filler: Vec<Turn>,
    /// Real turns that need no context, to be used inside generated dialogues.
    openings: Vec<Turn>,
    /// Never trained on.
    pub held_out: Vec<Dialogue>,
    lexicon: Lexicon,
    aligner: Aligner,
    donors: Donors,
}

impl<'a> Mix<'a> {
    pub fn new(corpus: Corpus, recipe: &'a Recipe) -> Self {
        let (filler, mut random) = (corpus.filler, Rng::with_seed(recipe.seed));
        // By its words, so that a dialogue stays on its side when the corpus grows, and so do its duplicates.
        let kept_back = |dialogue: &Dialogue| {
            let mut hash = flate2::Crc::new();
            dialogue.iter().for_each(|turn| hash.update(turn.utterance.text.as_bytes()));
            (hash.sum() as f32 / u32::MAX as f32) < recipe.held_out
        };
        let (held_out, real): (Vec<Dialogue>, Vec<Dialogue>) = corpus.dialogues.into_iter().partition(kept_back);
        let opens = |turn: &&Turn| turn.program.is_some() && turn.utterance.situation.act == Act::Start;
        let firsts = real.iter().filter_map(|dialogue| dialogue.first()).chain(filler.iter().step_by(12));
        let openings: Vec<Turn> = firsts.filter(opens).cloned().collect();
        let lexicon = Lexicon::new(&real);
        let sample = generate::dialogues(recipe.generated_turns, &[], &lexicon, &mut random);
        let turns = || real.iter().chain(&sample).flatten();
        let aligner = Aligner::train(turns());
        let donors = Donors::new(turns(), &aligner);
        Self { recipe, real, filler, openings, held_out, lexicon, aligner, donors }
    }

    /// In random order.
    pub fn dialogues(&self, epoch: usize) -> Vec<Dialogue> {
        let (recipe, mut dialogues, random) = (self.recipe, self.real.clone(), &mut self.recipe.random(epoch));
        let filler = random.choose_multiple(&self.filler, recipe.filler_turns);
        dialogues.extend(filler.into_iter().map(|turn| vec![turn.clone()]));
        for dialogue in &mut dialogues {
            swap_strings(dialogue, recipe.swap_strings, &|list, random| self.lexicon.word(list, random), random);
            for turn in dialogue {
                if random.f32() < recipe.recombine {
                    self.donors.recombine(turn, &self.aligner, random);
                }
                if random.f32() < recipe.recombine {
                    swap_in_group(turn, &self.lexicon, random);
                }
                add_noise(turn, 0.3, random);
            }
        }
        let mut generated = generate::dialogues(recipe.generated_turns, &self.openings, &self.lexicon, random);
        generated.iter_mut().flatten().for_each(|turn| add_noise(turn, 1.0, random));
        dialogues.extend(generated);
        random.shuffle(&mut dialogues);
        dialogues
    }

    pub fn batches(&self, epoch: usize, tokeniser: &Tokeniser, symbols: &Symbols) -> Vec<Vec<Lesson>> {
        let teacher = Teacher { tokeniser, symbols, aligner: Some((&self.aligner, self.recipe.supervise)) };
        let lessons = teacher.lessons(&self.dialogues(epoch), self.recipe, &mut self.recipe.random(epoch));
        lesson::batches(lessons.into_iter(), self.recipe)
    }
}
