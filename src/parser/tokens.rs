//! Text to tokens that remember where they came from, so that a copied string is cut from what was typed.

use std::ops::Range;

use anyhow::{Context, Result, anyhow};
use tokenizers::models::ModelWrapper;
use tokenizers::models::unigram::Unigram;
use tokenizers::models::wordpiece::WordPiece;
use tokenizers::normalizers::BertNormalizer;
use tokenizers::{Model, NormalizedString, Normalizer};
use unicode_segmentation::UnicodeSegmentation;

use super::{Kind, Known, SourceToken, Utterance};
use crate::language::Act;
use crate::neural::{Sequence, WINDOW};

/// What an uncased vocabulary would lose, and the situation. Models number these, so add none in between.
#[derive(Clone, Copy)]
enum Feature {
    Capitalised,
    AllCapitals,
    Digits,
    NoSpaceBefore,
    NoSpaceAfter,
    InLastWord,
    InQuotes,
    InLaterWindow,
    DraftOpen,
    /// One for each act, from here on.
    Act,
}

pub const FEATURES: usize = Feature::Act as usize + Act::COUNT;
/// With the world's flags. They take the highest bits, which leaves room for more acts.
pub const FLAGGED_FEATURES: usize = 64;
const FIRST_FLAG: usize = FLAGGED_FEATURES - Kind::ALL.len();
const _: () = assert!(FEATURES <= FIRST_FLAG);

#[derive(Debug, Clone, PartialEq)]
struct Piece {
    label: String,
    /// Its whole word's bytes in the text. Empty for the two markers.
    word: Range<usize>,
    starts_word: bool,
    ends_word: bool,
}

impl Piece {
    fn marker(label: String) -> Self {
        Self { label, word: 0..0, starts_word: false, ends_word: false }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Tokenised {
    pub sequence: Sequence,
    text: String,
    pieces: Vec<Piece>,
}

impl Tokenised {
    /// With each word's pieces flagged for what it matches.
    pub fn flagged(mut self, known: &Known) -> Self {
        for (piece, features) in self.pieces.iter().zip(&mut self.sequence.features) {
            *features |= u64::from(known.flags(&self.text[piece.word.clone()])) << FIRST_FLAG;
        }
        self
    }

    /// With `unknown` for each piece of the words that `hides` picks.
    pub fn hiding(mut self, unknown: u32, mut hides: impl FnMut(&str) -> bool) -> Self {
        let mut hidden = false;
        for (piece, id) in self.pieces.iter().zip(&mut self.sequence.ids).filter(|(piece, _)| !piece.word.is_empty()) {
            hidden = if piece.starts_word { hides(&self.text[piece.word.clone()]) } else { hidden };
            *id = if hidden { unknown } else { *id };
        }
        self
    }
}

pub struct Tokeniser {
    vocabulary: ModelWrapper,
    start: Option<u32>,
    end: u32,
    unknown: u32,
    size: usize,
}

impl Tokeniser {
    /// `words` has a line for each token of a WordPiece vocabulary, or of T5's with a tab and its score.
    pub fn new(words: &str) -> Result<Self> {
        let scored =
            |line: &str| line.split_once('\t').and_then(|(word, score)| Some((word.into(), score.parse().ok()?)));
        let (vocabulary, [start, end, unknown]) =
            match words.lines().map(scored).collect::<Option<Vec<(String, f64)>>>() {
                Some(scored) if !scored.is_empty() => {
                    let unknown = scored.iter().position(|(word, _)| word == "<unk>");
                    (Unigram::from(scored, unknown, false).map(ModelWrapper::from), ["", "</s>", "<unk>"])
                }
                _ => {
                    let pieces =
                        WordPiece::read_bytes(words.as_bytes()).and_then(|all| WordPiece::builder().vocab(all).build());
                    (pieces.map(ModelWrapper::from), ["[CLS]", "[SEP]", "[UNK]"])
                }
            };
        let vocabulary = vocabulary.map_err(|error| anyhow!("the vocabulary is damaged: {error}"))?;
        let id = |token: &str| vocabulary.token_to_id(token).with_context(|| format!("the vocabulary has no {token}"));
        let start = (!start.is_empty()).then(|| id(start)).transpose()?;
        Ok(Self { start, end: id(end)?, unknown: id(unknown)?, size: words.lines().count(), vocabulary })
    }

    pub fn unknown(&self) -> u32 {
        self.unknown
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn tokenise(&self, utterance: &Utterance) -> Tokenised {
        self.tokenise_words(utterance, &words(&utterance.text))
    }

    pub fn tokenise_words(&self, utterance: &Utterance, words: &[Range<usize>]) -> Tokenised {
        let (text, situation) = (&utterance.text, utterance.situation);
        let bit = |feature: Feature, set: bool| u64::from(set) << feature as usize;
        let state = bit(Feature::Act, true) << situation.act as usize | bit(Feature::DraftOpen, situation.draft);
        let (mut sequence, mut pieces, mut quoted) = (Sequence::default(), Vec::new(), false);
        if let Some(start) = self.start {
            (sequence.ids, sequence.features) = (vec![start], vec![state]);
            pieces.push(Piece::marker(format!("<{}>", situation.act.name())));
        }
        for (at, range) in words.iter().enumerate() {
            let word = &text[range.clone()];
            let is_quote = matches!(word, "\"" | "“" | "”");
            quoted ^= is_quote;
            let features = bit(Feature::Capitalised, word.starts_with(char::is_uppercase))
                | bit(Feature::AllCapitals, word.len() > 1 && word.chars().all(char::is_uppercase))
                | bit(Feature::Digits, word.starts_with(char::is_numeric))
                | bit(Feature::NoSpaceBefore, at > 0 && words[at - 1].end == range.start)
                | bit(Feature::NoSpaceAfter, words.get(at + 1).is_some_and(|next| next.start == range.end))
                | bit(Feature::InLastWord, at + 1 == words.len())
                | bit(Feature::InQuotes, quoted && !is_quote);
            let parts = self.split(word);
            let count = parts.len();
            for (part, (id, label)) in parts.into_iter().enumerate() {
                sequence.features.push(features | bit(Feature::InLaterWindow, sequence.ids.len() >= WINDOW));
                sequence.ids.push(id);
                let label = if count == 1 { word.to_owned() } else { label };
                pieces.push(Piece { label, word: range.clone(), starts_word: part == 0, ends_word: part + 1 == count });
            }
        }
        sequence.ids.push(self.end);
        sequence.features.push(0);
        pieces.push(Piece::marker("</>".into()));
        Tokenised { sequence, text: text.clone(), pieces }
    }

    /// At least one piece.
    pub fn split(&self, word: &str) -> Vec<(u32, String)> {
        let plain =
            if matches!(self.vocabulary, ModelWrapper::Unigram(_)) { format!("▁{word}") } else { uncased(word) };
        match self.vocabulary.tokenize(&plain) {
            Ok(parts) if !parts.is_empty() => parts.into_iter().map(|part| (part.id, part.value)).collect(),
            _ => vec![(self.unknown, word.to_owned())],
        }
    }
}

/// A word as BERT's vocabulary would have it.
pub fn uncased(word: &str) -> String {
    match word {
        "’" | "‘" => "'".to_owned(),
        "“" | "”" => "\"".to_owned(),
        _ if word.is_ascii() => word.to_ascii_lowercase(),
        _ => {
            let mut plain = NormalizedString::from(word);
            let normalised = BertNormalizer::new(true, false, Some(true), true).normalize(&mut plain);
            normalised.map(|()| plain.get().to_owned()).unwrap_or_default()
        }
    }
}

/// Runs of letters, runs of digits, and each other visible character, so `3pm` is two words and an emoji is one.
pub fn words(text: &str) -> Vec<Range<usize>> {
    let (mut words, mut open): (Vec<Range<usize>>, _) = (Vec::new(), None);
    for (at, grapheme) in text.grapheme_indices(true) {
        let first = grapheme.chars().next().unwrap_or(' ');
        let run = first.is_alphanumeric().then_some(first.is_numeric());
        match words.last_mut() {
            Some(word) if run.is_some() && run == open => word.end = at + grapheme.len(),
            _ if first.is_whitespace() => {}
            _ => words.push(at..at + grapheme.len()),
        }
        open = run;
    }
    words
}

/// The tokens of a turn and of those before it, numbered from the oldest.
pub struct Source<'a> {
    /// Each with its utterance's text and age.
    tokens: Vec<(&'a Piece, &'a str, usize)>,
}

impl<'a> Source<'a> {
    pub fn new(turns: &[&'a Tokenised]) -> Self {
        let tokens = turns.iter().enumerate().flat_map(|(at, &turn)| {
            turn.pieces.iter().map(move |piece| (piece, turn.text.as_str(), turns.len() - 1 - at))
        });
        Self { tokens: tokens.collect() }
    }

    pub fn size(&self) -> usize {
        self.tokens.len()
    }

    pub fn labels(&self) -> Vec<SourceToken> {
        self.tokens.iter().map(|&(piece, _, age)| SourceToken { text: piece.label.clone(), age }).collect()
    }

    /// This turn's tokens, with the markers at both ends.
    pub fn current(&self) -> Range<usize> {
        self.tokens.partition_point(|&(_, _, age)| age > 0)..self.tokens.len()
    }

    /// The bytes of a token's whole word in its utterance.
    pub fn bytes(&self, token: usize) -> Range<usize> {
        self.tokens[token].0.word.clone()
    }

    /// Whether a token is the first piece of letters or digits.
    pub fn is_word(&self, token: usize) -> bool {
        self.tokens[token].0.starts_word && self.cut(token, token).starts_with(char::is_alphanumeric)
    }

    /// The text from one token's word to another's.
    pub fn cut(&self, first: usize, last: usize) -> &'a str {
        &self.tokens[first].1[self.bytes(first).start..self.bytes(last).end]
    }

    /// Where a string may start.
    pub fn starts(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.tokens.len()).filter(|&at| self.tokens[at].0.starts_word)
    }

    /// Where a string that starts at `first` may end.
    pub fn ends(&self, first: usize) -> impl Iterator<Item = usize> {
        let same_turn = move |&at: &usize| self.tokens[at].2 == self.tokens[first].2;
        (first..self.tokens.len()).take_while(same_turn).filter(|&at| self.tokens[at].0.ends_word)
    }

    /// The numbers typed in digits, each with its first token.
    pub fn numbers(&self) -> impl Iterator<Item = (usize, u32)> {
        self.starts().filter_map(|at| Some((at, self.cut(at, at).parse().ok()?)))
    }

    /// The first and last token of each place where `text` stands, in the newest turn that has it.
    pub fn find(&self, text: &str) -> Vec<(usize, usize)> {
        let matches = self.starts().filter(|&at| self.tokens[at].1[self.bytes(at).start..].starts_with(text));
        let whole = |first| Some((first, self.ends(first).find(|&last| self.cut(first, last).len() == text.len())?));
        let mut found: Vec<(usize, usize)> = matches.filter_map(whole).collect();
        let newest = found.last().map(|&(first, _)| self.tokens[first].2);
        found.retain(|&(first, _)| Some(self.tokens[first].2) == newest);
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tokenise(text: &str) -> Tokenised {
        let tokeniser = Tokeniser::new("[UNK]\n[CLS]\n[SEP]\nzoe\nat\n3\npm\nblue\n##ish\n'\ns").unwrap();
        tokeniser.tokenise(&Utterance { text: text.into(), ..Utterance::default() })
    }

    #[test]
    fn tokens_keep_what_was_typed() {
        let turn = tokenise("Zoë’s  blueish 👩‍👩‍👧 at 3pm");
        let source = Source::new(&[&turn]);
        let labels: Vec<String> = source.labels().into_iter().map(|token| token.text).collect();
        assert_eq!(labels, ["<start>", "Zoë", "’", "s", "blue", "##ish", "👩‍👩‍👧", "at", "3", "pm", "</>"]);
        assert_eq!(turn.sequence.ids, [1, 3, 9, 10, 7, 8, 0, 4, 5, 6, 2]);
        assert_eq!(source.cut(1, 6), "Zoë’s  blueish 👩‍👩‍👧");
        assert_eq!(source.numbers().collect::<Vec<_>>(), [(8, 3)]);
    }

    #[test]
    fn strings_are_whole_words_of_the_newest_turn_that_has_them() {
        let (older, newer) = (tokenise("Zoe at blue"), tokenise("blueish Zoe"));
        let source = Source::new(&[&older, &newer]);
        assert_eq!(source.find("Zoe"), [(8, 8)]);
        assert_eq!(source.find("blue"), [(3, 3)]);
        assert_eq!(source.find("blue blueish"), []);
        assert_eq!(source.ends(2).collect::<Vec<_>>(), [2, 3]);
    }
}
