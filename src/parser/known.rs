//! The user's world as the network sees it: which words name something there, and nothing of what those things say.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{uncased, words};

/// Words that stand in every other title, and so point at none.
const STOP_WORDS: &str = "a about after all am an and any are as at be before but by can could did do does don for from \
    fw fwd had has have he her him his how if in is it its ll me my no not of on or our pm re she so that the their them \
    then there these they this those to up us ve was we were what when where which who why with would you your";

/// What a word can match. Models number these in order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A name or a nickname.
    Contact,
    Folder,
    Calendar,
    /// One of the options just offered.
    Option,
    /// The title of a nearby event.
    Event,
    /// The subject of a recent message.
    Subject,
}

impl Kind {
    pub const ALL: [Self; 6] = [Self::Contact, Self::Folder, Self::Calendar, Self::Option, Self::Event, Self::Subject];
}

/// A set of folded words for each kind, which clones share. The default knows nothing, and flags nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Known([Arc<BTreeSet<String>>; Kind::ALL.len()]);

impl Known {
    /// Takes in the words of a name, a title or a subject.
    pub fn add(&mut self, kind: Kind, text: &str) {
        Arc::make_mut(&mut self.0[kind as usize])
            .extend(words(text).into_iter().filter_map(|word| folded(&text[word])));
    }

    /// A bit for each kind that has this word, numbered as in `Kind`.
    pub fn flags(&self, word: &str) -> u8 {
        let Some(word) = folded(word) else { return 0 };
        self.0.iter().enumerate().map(|(kind, known)| u8::from(known.contains(&word)) << kind).sum()
    }
}

/// Without case, accents or a final s. `None` for what names nothing: a number, a mark, a letter or a stop word.
pub fn folded(word: &str) -> Option<String> {
    static STOP: std::sync::LazyLock<BTreeSet<&str>> =
        std::sync::LazyLock::new(|| STOP_WORDS.split_whitespace().collect());
    let mut word = uncased(word);
    (word.len() > 1 && word.starts_with(char::is_alphabetic) && !STOP.contains(word.as_str())).then_some(())?;
    if word.len() > 3 && word.ends_with('s') {
        word.pop();
    }
    Some(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_has_a_flag_for_each_kind_that_knows_it() {
        let mut known = Known::default();
        known.add(Kind::Contact, "Zoë Park");
        known.add(Kind::Event, "1:1 with Zoe");
        known.add(Kind::Subject, "Re: the invoices");
        let flags = ["ZOE", "park", "invoice", "with", "1", ":", "Re", "lunch"].map(|word| known.flags(word));
        assert_eq!(flags, [0b01_0001, 1, 0b10_0000, 0, 0, 0, 0, 0]);
    }
}
