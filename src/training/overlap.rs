//! Telling whether two sentences are the same, or nearly, whatever their case and punctuation.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

/// A shorter sentence, such as "yes please", is one that anybody would type, and no copy of anybody else's.
pub const SHORTEST: usize = 5;
/// From this length on, sentences that differ in one word count as the same.
const SHORTEST_NEAR: usize = 8;

/// Runs of letters and runs of digits, in lower case and without apostrophes.
pub fn plain_words(text: &str) -> Vec<String> {
    let text = text.to_lowercase().replace(['\'', '’'], "");
    let words = crate::parser::words(&text).into_iter().map(|at| &text[at]);
    words.filter(|word| word.starts_with(char::is_alphanumeric)).map(String::from).collect()
}

/// Sentences of at least [`SHORTEST`] words, each with a note of where it is from.
pub struct Sentences<T>(HashMap<u64, T>);

impl<T: Clone> Sentences<T> {
    pub fn new() -> Self {
        Self(HashMap::new())
    }

    /// It is only found again with the same `label`.
    pub fn insert(&mut self, text: &str, label: impl Hash, from: T) {
        for key in keys(text, label) {
            self.0.entry(key).or_insert_with(|| from.clone());
        }
    }

    pub fn find(&self, text: &str, label: impl Hash) -> Option<&T> {
        keys(text, label).iter().find_map(|key| self.0.get(key))
    }
}

/// One for the whole sentence, and one for each way to leave out a word.
fn keys(text: &str, label: impl Hash) -> Vec<u64> {
    let (words, mut labelled) = (plain_words(text), DefaultHasher::new());
    label.hash(&mut labelled);
    let key = |left_out: usize| {
        let mut hasher = labelled.clone();
        words.iter().enumerate().filter(|&(at, _)| at != left_out).for_each(|(_, word)| word.hash(&mut hasher));
        hasher.finish()
    };
    match words.len() {
        ..SHORTEST => Vec::new(),
        length @ SHORTEST..SHORTEST_NEAR => vec![key(length)],
        length => (0..=length).rev().map(key).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_sentences_may_differ_in_a_word_and_short_ones_never_count() {
        let mut known = Sentences::new();
        for text in ["yes please do", "what's on at 3pm", "put the boiler man in for Friday morning"] {
            known.insert(text, "a", ());
        }
        for (text, found) in [
            ("yes please do", false),
            ("Whats on at 3 PM?", true),
            ("what's on at 4pm", false),
            ("put the boiler man in for Monday morning", true),
            ("please put the boiler man in for Friday morning", true),
            ("put the gas man in for Monday morning", false),
        ] {
            assert_eq!(known.find(text, "a").is_some(), found, "{text}");
            assert!(known.find(text, "b").is_none(), "{text}");
        }
    }
}
