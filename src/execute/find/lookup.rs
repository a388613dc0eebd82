//! Asks the index of a large mailbox which messages have a topic's words, so that the rest need not be read.

use super::words::{akin, mentions, presence, same_stem};
use crate::world::{Mentions, Message, Section, World};

pub struct Lookup<'a> {
    /// Each word, with the messages whose heading may fit it and those whose text has it.
    words: Vec<(&'a str, Mentions, Mentions)>,
}

impl<'a> Lookup<'a> {
    pub fn new(world: &dyn World, wanted: &'a [String]) -> Self {
        let look_up = |word: &'a String| {
            // Either may be half of the other, as in "hair cut" and "haircut".
            let is_near = |other: &str| {
                other.starts_with(word)
                    || (other.len() >= 3 && word.starts_with(other))
                    || presence(word, &[other.to_owned()]) > 0.0
            };
            let text = world.mentioning(Section::Text, word, &|other| same_stem(word, other));
            let mut heading = world.mentioning(Section::Heading, word, &is_near);
            for like in akin(word) {
                let more = world.mentioning(Section::Heading, like, &|other| same_stem(like, other));
                heading.0.truncate(more.0.len());
                heading.0.iter_mut().zip(more.0).for_each(|(has, more)| *has |= more);
            }
            (word.as_str(), heading, text)
        };
        Self { words: wanted.iter().map(look_up).collect() }
    }

    /// Whether a message's heading is worth comparing with the words.
    pub fn may_be_in_heading(&self, message: &Message) -> bool {
        self.words.iter().any(|(_, heading, _)| heading.by(message) != Some(false))
    }

    /// Whether its text has the word at this place.
    pub fn is_in_text(&self, message: &Message, at: usize) -> bool {
        let (word, _, text) = &self.words[at];
        text.by(message).unwrap_or_else(|| mentions(&message.text, word))
    }

    /// The share of the words that its text has.
    pub fn share_in_text(&self, message: &Message) -> f32 {
        (0..self.words.len()).filter(|&at| self.is_in_text(message, at)).count() as f32 / self.words.len().max(1) as f32
    }
}
