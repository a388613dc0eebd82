//! Which messages have which words.
//!
//! Words are kept by section and initial, since all that a search takes for the same word begin alike. In a shard,
//! each word is followed by the keys of its messages, as differences.

use std::collections::HashMap;

use crate::store::cache::{put, take};
use crate::world::{Mentions, Message, Section, words};

pub const SHARDS: usize = 2 * INITIALS;
const INITIALS: usize = 36;
/// Longer ones are tracking codes and the like, and would be most of the index.
const MAX_WORD: usize = 40;
/// Words take several times the memory until they are packed, so that is done after so many messages.
const BATCH: u32 = 20_000;

fn shard(section: Section, word: &str) -> usize {
    section as usize * INITIALS + word.chars().next().and_then(|c| c.to_digit(INITIALS as u32)).unwrap_or(0) as usize
}

fn entries(mut shard: &[u8]) -> impl Iterator<Item = (&str, &[u8])> {
    std::iter::from_fn(move || take(&mut shard))
}

fn keys(mut differences: &[u8]) -> impl Iterator<Item = u32> {
    let mut key = 0u32;
    std::iter::from_fn(move || {
        key = key.wrapping_add(take(&mut differences)?);
        Some(key)
    })
}

#[derive(Default)]
struct Keys {
    last: Option<u32>,
    differences: Vec<u8>,
}

impl Keys {
    fn push(&mut self, key: u32) {
        if self.last != Some(key) {
            put(&mut self.differences, &key.wrapping_sub(self.last.replace(key).unwrap_or(0)));
        }
    }
}

pub struct Lexicon {
    pub shards: Vec<Vec<u8>>,
    /// How many keys have been given out. None is given twice.
    pub count: u32,
    /// For each shard, the words added since the last `settle`.
    added: Vec<HashMap<String, Keys>>,
}

impl Default for Lexicon {
    fn default() -> Self {
        Self::new(vec![Vec::new(); SHARDS], 0)
    }
}

impl Lexicon {
    pub fn new(shards: Vec<Vec<u8>>, count: u32) -> Self {
        Self { shards, count, added: (0..SHARDS).map(|_| HashMap::new()).collect() }
    }

    /// Returns the message's key. It is found only after `settle`.
    pub fn add(&mut self, message: &Message) -> u32 {
        for (section, words) in [(Section::Heading, message.heading()), (Section::Text, words(&message.text))] {
            for word in words.into_iter().filter(|word| word.len() <= MAX_WORD) {
                self.added[shard(section, &word)].entry(word).or_default().push(self.count);
            }
        }
        self.count += 1;
        if self.count.is_multiple_of(BATCH) {
            self.pack(&|_| true);
        }
        self.count - 1
    }

    /// Takes in what was added, and forgets all but `messages`.
    pub fn settle<'a>(&mut self, messages: impl Iterator<Item = &'a Message>) {
        let mut is_kept = vec![false; self.count as usize];
        messages.filter_map(|message| message.text.key()).for_each(|key| is_kept[key as usize] = true);
        self.pack(&|key| is_kept.get(key as usize) == Some(&true));
    }

    fn pack(&mut self, is_kept: &dyn Fn(u32) -> bool) {
        for (shard, added) in self.shards.iter_mut().zip(&mut self.added) {
            let (mut added, mut settled) = (std::mem::take(added), Vec::new());
            let mut write = |word: &str, old: &[u8], new: Keys| {
                let mut kept = Keys::default();
                let all = keys(old).chain(keys(&new.differences));
                all.filter(|&key| is_kept(key)).for_each(|key| kept.push(key));
                if kept.last.is_some() {
                    put(&mut settled, &(word, &kept.differences));
                }
            };
            entries(shard).for_each(|(word, old)| write(word, old, added.remove(word).unwrap_or_default()));
            added.into_iter().for_each(|(word, new)| write(&word, &[], new));
            settled.shrink_to_fit();
            *shard = settled;
        }
    }

    pub fn mentioning(&self, section: Section, word: &str, fits: &dyn Fn(&str) -> bool) -> Mentions {
        let mut found = vec![false; self.count as usize];
        let fitting = entries(&self.shards[shard(section, word)]).filter(|(other, _)| fits(other));
        for key in fitting.flat_map(|(_, differences)| keys(differences)) {
            if let Some(mark) = found.get_mut(key as usize) {
                *mark = true;
            }
        }
        Mentions(found)
    }
}
