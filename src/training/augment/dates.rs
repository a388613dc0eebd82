//! Swapping a day, a time or a length for another from the phrase files. It needs no aligner, and so works on a
//! sentence whose other words no corpus has.

use fastrand::Rng;

use super::{occurrences, rewrite, strings};
use crate::language::{Expr, check};
use crate::training::dialogue::Turn;
use crate::training::generate::phrases;

/// Each field, with the slots that fill it. One that is named twice is drawn twice as often.
const FIELDS: [(&str, &[&str]); 3] = [
    ("on", &["OnDayPhrase", "OnDayPhrase", "OnDayPhrase", "Day", "Range"]),
    ("at", &["Time"]),
    ("lasting", &["Duration"]),
];
const DRAWS: usize = 6000;

/// For each field, phrases with what they mean.
pub struct Dates(Vec<(&'static str, Vec<(String, Expr)>)>);

impl Dates {
    pub fn new(random: &mut Rng) -> Self {
        let mut pool = |slots: &[&str]| {
            let draws = slots.iter().cycle().take(DRAWS).filter_map(|slot| phrases().slot(slot, &|_, _| None, random));
            draws
                .filter_map(|(words, mut meaning)| Some((words, meaning.pop().filter(|_| meaning.is_empty())?)))
                .collect()
        };
        Self(FIELDS.iter().map(|&(field, slots)| (field, pool(slots))).collect())
    }

    /// Swaps each with the chance `rate`, if a phrase with its meaning stands once in the sentence.
    pub fn swap(&self, turn: &mut Turn, rate: f32, random: &mut Rng) {
        for (field, pool) in &self.0 {
            if let Some(swapped) = swapped(turn, field, pool, random).filter(|_| random.f32() < rate) {
                (turn.utterance.text, turn.program) = (swapped.0, Some(swapped.1));
            }
        }
    }
}

fn swapped(turn: &Turn, field: &str, pool: &[(String, Expr)], random: &mut Rng) -> Option<(String, Expr)> {
    let (mut text, program) = (turn.utterance.text.clone(), turn.program.as_ref()?);
    let nodes = program.nodes();
    // A range's two ends, or a day and the "night" of "tonight", depend on each other.
    nodes.iter().all(|node| !matches!(node.head(), "until" | "night")).then_some(())?;
    let old = random.choice(Vec::from_iter(nodes.iter().filter_map(|node| node.value(field))))?;
    let lower = text.to_ascii_lowercase();
    let places = pool
        .iter()
        .filter(|(_, meaning)| meaning == old)
        .map(|(words, _)| occurrences(&lower, &words.to_ascii_lowercase()));
    let place = places.filter(|places| places.len() == 1).flatten().max_by_key(|place| place.len())?;
    let (words, new) = random.choice(pool)?;
    text.replace_range(place, words);
    let program = rewrite(program, &|node| std::ptr::eq(node, old).then(|| new.clone()));
    let kept = |(_, string): &(&str, &str)| text.contains(string) || !turn.utterance.text.contains(string);
    strings(&program).iter().all(kept).then_some(())?;
    Some((text, check(&program).ok()?))
}
