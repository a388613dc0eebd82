//! Token alignments from IBM Model 1, and span alignments from those by Yin et al.'s Algorithm 1.

use std::collections::BTreeSet;

use super::Program;
use super::notation::{Notation, strings, whole_words};
use crate::training::model1::{Model1, NULL};

/// Outside strings these are aligned to nothing, since one stray link would stretch a span across the sentence.
const STOP_WORDS: [&str; 14] =
    ["a", "an", "the", "i", "d", "m", "s", "is", "it", "that", "please", "you", "can", "like"];
/// A link must be this many times as likely as none.
const MARGIN: f32 = 2.0;
/// A consecutive span does not reach over more words than this that are aligned to nothing.
const WIDEST_GAP: usize = 3;

/// For each token of a program, the words of its utterance that it is aligned to.
pub type Links = Vec<BTreeSet<usize>>;

pub struct Alignment {
    pub words: Vec<String>,
    pub tokens: Links,
    pub spans: Links,
}

pub struct WordAligner {
    /// Words from tokens.
    forward: Model1,
    /// Tokens from words, for SPARQL.
    backward: Model1,
}

/// The words and the tokens that are left to align, by their places, and the links between those that are the same.
struct Pair {
    words: Vec<(usize, String)>,
    tokens: Vec<(usize, String)>,
    same: Links,
}

impl Pair {
    fn new(words: &[String], program: &Program) -> Self {
        let lower = |all: &[String]| all.iter().map(|text| text.to_lowercase()).collect::<Vec<String>>();
        let (words, tokens, strings) = (lower(words), lower(&program.tokens), strings(&program.tokens));
        let mut same = vec![BTreeSet::new(); tokens.len()];
        for string in strings.iter().filter(|string| !string.is_empty()) {
            let start = words.windows(string.len()).position(|place| *place == tokens[string.clone()]);
            start
                .into_iter()
                .for_each(|start| string.clone().zip(start..).for_each(|(token, word)| same[token].extend([word])));
        }
        // Outside strings, only a placeholder such as `M1` or `year0` stands for itself.
        for (at, token) in tokens.iter().enumerate().filter(|(_, token)| token.ends_with(char::is_numeric)) {
            if !strings.iter().any(|string| string.contains(&at)) {
                same[at].extend((0..words.len()).filter(|&word| words[word] == *token));
            }
        }
        let content = |text: &str| text.contains(char::is_alphanumeric) && !text.starts_with('?');
        let free = |at: &usize| !same.iter().any(|words| words.contains(at));
        Self {
            words: words
                .into_iter()
                .enumerate()
                .filter(|(at, word)| content(word) && !STOP_WORDS.contains(&word.as_str()) && free(at))
                .collect(),
            tokens: tokens
                .into_iter()
                .enumerate()
                .filter(|(at, token)| content(token) && same[*at].is_empty())
                .collect(),
            same,
        }
    }

    fn texts(&self) -> (Vec<String>, Vec<String>) {
        let texts = |all: &[(usize, String)]| all.iter().map(|(_, text)| text.clone()).collect::<BTreeSet<_>>();
        (texts(&self.words).into_iter().collect(), texts(&self.tokens).into_iter().collect())
    }
}

fn words(text: &str) -> Vec<String> {
    whole_words(text).into_iter().map(|word| text[word].to_owned()).collect()
}

/// For each of `made`, the likeliest of `makers`. Of several that are alike, it is the nearest in relative position.
fn viterbi(model: &Model1, made: &[(usize, String)], makers: &[(usize, String)]) -> Vec<(usize, usize)> {
    let share = |at: usize, all: &[(usize, String)]| at as f32 / all.last().map_or(1, |last| last.0 + 1) as f32;
    let link = |(at, word): &(usize, String)| {
        let score = |(place, maker): &(usize, String)| {
            (*place, model.odds(word, maker) * (1.0 - 0.01 * (share(*at, made) - share(*place, makers)).abs()))
        };
        let (place, odds) = makers.iter().map(score).max_by(|a, b| a.1.total_cmp(&b.1))?;
        (odds > MARGIN * model.odds(word, NULL)).then_some((*at, place))
    };
    made.iter().filter_map(link).collect()
}

impl WordAligner {
    pub fn train<'a>(examples: impl Iterator<Item = (&'a str, &'a Program)>) -> Self {
        let pairs = examples.map(|(text, program)| (Pair::new(&words(text), program).texts(), program.notation));
        let pairs: Vec<_> = pairs.collect();
        let sparql = pairs.iter().filter(|(_, notation)| *notation == Notation::Sparql);
        let backward = Model1::train(sparql.map(|((words, tokens), _)| (tokens.clone(), words.clone())));
        Self { forward: Model1::train(pairs.into_iter().map(|(pair, _)| pair)), backward }
    }

    /// With the paper's choices for each notation: for SPARQL both directions and spans with gaps, and for SQL no sketch.
    pub fn align(&self, text: &str, program: &Program) -> Alignment {
        let words = words(text);
        let (pair, sparql) = (Pair::new(&words, program), program.notation == Notation::Sparql);
        let mut tokens = pair.same;
        viterbi(&self.forward, &pair.words, &pair.tokens).into_iter().for_each(|(word, at)| tokens[at].extend([word]));
        if sparql {
            viterbi(&self.backward, &pair.tokens, &pair.words)
                .into_iter()
                .for_each(|(at, word)| tokens[at].extend([word]));
        }
        let sketch_words = if program.notation == Notation::Sql { 0 } else { words.len() };
        Alignment { spans: spans(&tokens, &program.parts(), !sparql, sketch_words), tokens, words }
    }
}

/// The words from the first to the last of `own`. Where another's word or a wide gap parts them, a link has strayed, and
/// only the stretch with most of them counts.
fn stretch(own: &BTreeSet<usize>, linked: &BTreeSet<usize>) -> BTreeSet<usize> {
    let own = Vec::from_iter(own.iter().copied());
    let runs = own.chunk_by(|&word, &next| next - word <= WIDEST_GAP + 1 && linked.range(word + 1..next).count() == 0);
    runs.max_by_key(|run| run.len()).into_iter().flat_map(|run| run[0]..=run[run.len() - 1]).collect()
}

/// Algorithm 1. Every token of a sub-program gets all the words that any of them has, and if the span is to be
/// `consecutive`, those between. The sketch gets the rest of the first `words`.
pub fn spans(links: &Links, parts: &[Vec<usize>], consecutive: bool, words: usize) -> Links {
    let mut spans = vec![BTreeSet::new(); links.len()];
    let linked: BTreeSet<usize> = parts.iter().flatten().flat_map(|&token| &links[token]).copied().collect();
    for part in parts {
        let own: BTreeSet<usize> = part.iter().flat_map(|&token| &links[token]).copied().collect();
        let span = if consecutive { stretch(&own, &linked) } else { own };
        part.iter().for_each(|&token| spans[token].extend(&span));
    }
    let left: BTreeSet<usize> = (0..words).filter(|word| !spans.iter().any(|span| span.contains(word))).collect();
    let sketch = (0..links.len()).filter(|token| !parts.iter().any(|part| part.contains(token)));
    sketch.for_each(|token| spans[token].clone_from(&left));
    spans
}
