//! Which messages have which words.
//!
//! Words are kept by section and initial, since all that a search takes for the same word begin alike. In a shard,
//! each word is followed by the keys of its messages, as differences.

use std::collections::HashMap;
use std::sync::OnceLock;

use crate::store::cache::{self, put, take};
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

/// Read from the index when first wanted.
#[derive(Default)]
struct Shard {
    saved: Option<cache::Section>,
    /// `None` if it is damaged.
    bytes: OnceLock<Option<Vec<u8>>>,
}

impl Shard {
    fn bytes(&self) -> Option<&[u8]> {
        self.bytes.get_or_init(|| self.saved.as_ref().map_or(Some(Vec::new()), cache::Section::read)).as_deref()
    }
}

pub struct Lexicon {
    shards: Vec<Shard>,
    /// How many keys have been given out. None is given twice.
    pub count: u32,
    /// For each shard, the words added since the last `settle`.
    added: Vec<HashMap<String, Keys>>,
}

impl Default for Lexicon {
    fn default() -> Self {
        Self::new(Vec::new(), 0)
    }
}

impl Lexicon {
    pub fn new(saved: Vec<cache::Section>, count: u32) -> Self {
        let mut shards =
            Vec::from_iter(saved.into_iter().map(|saved| Shard { saved: Some(saved), ..Shard::default() }));
        shards.resize_with(SHARDS, Shard::default);
        Self { shards, count, added: (0..SHARDS).map(|_| HashMap::new()).collect() }
    }

    /// All of them, unless one is damaged.
    pub fn shards(&self) -> Option<Vec<&[u8]>> {
        self.shards.iter().map(Shard::bytes).collect()
    }

    /// Whether a shard that was wanted could not be read.
    pub fn is_damaged(&self) -> bool {
        self.shards.iter().any(|shard| shard.bytes.get() == Some(&None))
    }

    /// Returns the message's key. It is found only after `settle`.
    pub fn add(&mut self, message: &Message) -> u32 {
        let heading = [message.heading(), words(&message.from.email)].concat();
        for (section, words) in [(Section::Heading, heading), (Section::Text, words(&message.text))] {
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
            let Some(old) = shard.bytes() else { continue };
            let (mut added, mut settled) = (std::mem::take(added), Vec::new());
            let mut write = |word: &str, old: &[u8], new: Keys| {
                let mut kept = Keys::default();
                let all = keys(old).chain(keys(&new.differences));
                all.filter(|&key| is_kept(key)).for_each(|key| kept.push(key));
                if kept.last.is_some() {
                    put(&mut settled, &(word, &kept.differences));
                }
            };
            entries(old).for_each(|(word, old)| write(word, old, added.remove(word).unwrap_or_default()));
            added.into_iter().for_each(|(word, new)| write(&word, &[], new));
            settled.shrink_to_fit();
            *shard = Shard { saved: None, bytes: Some(settled).into() };
        }
    }

    pub fn mentioning(&self, section: Section, word: &str, fits: &dyn Fn(&str) -> bool) -> Mentions {
        let Some(shard) = self.shards[shard(section, word)].bytes() else { return Mentions::default() };
        let mut found = vec![false; self.count as usize];
        let fitting = entries(shard).filter(|(other, _)| fits(other));
        for key in fitting.flat_map(|(_, differences)| keys(differences)) {
            if let Some(mark) = found.get_mut(key as usize) {
                *mark = true;
            }
        }
        Mentions(found)
    }
}
