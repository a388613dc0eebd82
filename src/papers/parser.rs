//! The parser without a grammar. It writes a program a token at a time, each generated or copied by He et al.'s mixture.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::ops::Range;

use anyhow::{Result, ensure};

use super::notation::whole_words;
use crate::neural::{Builder, Cache, Memory, Network, Pass, StepInput};
use crate::parser::{Model, Source, Tokenised, Tokeniser, Utterance};

/// The first symbols of every model. No token has a space, so none is taken for one of these.
pub const END: &str = "<the end>";
pub const UNKNOWN: &str = "<some word>";
/// Stands in a sketch for a sub-program, which is written after the sketch's end.
pub const HOLE: &str = "<a hole>";

const BEAM: usize = 5;
/// A program this much less likely than the leader is dropped.
const HOPELESS: f32 = 0.02;
const MAX_STEPS: usize = 600;

/// The symbols that can be generated, by name.
pub struct Vocabulary(HashMap<String, usize>);

impl Vocabulary {
    pub fn new(symbols: &[String]) -> Self {
        Self(symbols.iter().cloned().zip(0..).collect())
    }

    pub fn get(&self, token: &str) -> Option<usize> {
        self.0.get(token).copied()
    }

    pub fn unknown(&self) -> usize {
        self.get(UNKNOWN).unwrap_or_default()
    }
}

/// Each word of the source, with the first token of each place where it stands.
pub fn places<'a>(source: &Source<'a>) -> BTreeMap<&'a str, Vec<usize>> {
    let mut places: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    source.starts().for_each(|token| places.entry(source.cut(token, token)).or_default().push(token));
    places
}

/// How far a program has got.
#[derive(Debug, Clone, Default)]
pub struct Written {
    /// The cache's rows for the steps that lead here.
    path: Vec<usize>,
    previous: usize,
    copied: Option<usize>,
    /// The path to each hole that is still to fill, and its symbol.
    holes: VecDeque<(Vec<usize>, usize)>,
    filling: bool,
    done: bool,
}

impl Written {
    /// The next step's input, which will be the cache's row number `row`.
    pub fn input(&self, turn: usize, row: usize) -> StepInput {
        let path = [&self.path[..], &[row]].concat();
        StepInput { turn, previous: self.previous, parent: self.filling.into(), copied: self.copied, path }
    }

    /// The step in `row` wrote `token`. Of the `places` that it could be copied from, the decoder is told the first after
    /// the last one copied, or else the latest.
    pub fn push(&mut self, token: &str, symbol: usize, places: &[usize], row: usize) {
        let onward = self.copied.and_then(|last| places.iter().find(|&&place| place > last));
        (self.copied, self.previous) = (onward.or(places.last()).copied(), symbol);
        self.path.push(row);
        if token == HOLE && !self.filling {
            self.holes.push_back((self.path.clone(), symbol));
        } else if token == END {
            match self.holes.pop_front() {
                Some((path, hole)) => (self.path, self.previous, self.filling) = (path, hole, true),
                None => self.done = true,
            }
        }
    }
}

/// The sketch with its holes filled.
fn assemble(tokens: &[&str]) -> Vec<String> {
    let mut parts = tokens.split(|token| *token == END);
    let sketch = parts.next().unwrap_or_default().chunks(1);
    let filled = sketch.flat_map(|token| if token == [HOLE] { parts.next().unwrap_or_default() } else { token });
    filled.map(|token| (*token).to_owned()).collect()
}

pub fn tokenise(tokeniser: &Tokeniser, text: &str, continues: bool) -> Tokenised {
    let utterance = Utterance { text: text.to_owned(), ..Utterance::default() };
    let mut tokenised = tokeniser.tokenise_words(&utterance, &whole_words(text));
    tokenised.sequence.continues = continues;
    tokenised
}

pub struct WordwiseParser {
    tokeniser: Tokeniser,
    symbols: Vec<String>,
    vocabulary: Vocabulary,
    network: Network,
    pointer: bool,
    /// The most earlier turns that it was trained to see.
    pub history: usize,
}

#[derive(Clone, Default)]
struct Hypothesis<'a> {
    written: Written,
    tokens: Vec<&'a str>,
    log_probability: f32,
}

impl WordwiseParser {
    pub fn new(model: Model, pass: &Pass) -> Result<Self> {
        let (shape, symbols) = (&model.description.shape, model.description.symbols.clone());
        let tokeniser = Tokeniser::new(&model.words)?;
        ensure!(
            (tokeniser.size(), symbols.len(), symbols.len()) == (shape.words, shape.inputs, shape.outputs),
            "the model's vocabularies don't fit its weights"
        );
        let network = Network::new(&mut Builder::fixed(model.weights, pass), shape)?;
        let (pointer, history) = (shape.design.pointer, shape.history);
        Ok(Self { tokeniser, vocabulary: Vocabulary::new(&symbols), symbols, network, pointer, history })
    }

    /// The tokens of each wanted turn's program, with its probability. With a history of 0, each turn stands alone.
    pub fn parse(
        &self,
        said: &[&str],
        wanted: &[usize],
        history: usize,
        pass: &mut Pass,
    ) -> Result<Vec<(Vec<String>, f32)>> {
        let history = history.min(self.history);
        let turns = said.iter().enumerate().map(|(at, text)| tokenise(&self.tokeniser, text, at > 0 && history > 0));
        let turns: Vec<Tokenised> = turns.collect();
        let encoded = self.network.encode(&turns.iter().map(|turn| &turn.sequence).collect::<Vec<_>>(), pass)?;
        let parse = |seen: Range<usize>| {
            let source = Source::new(&turns[seen.clone()].iter().collect::<Vec<_>>());
            self.search(&self.network.recall(&encoded, &[seen], pass)?, &source, pass)
        };
        wanted.iter().map(|&at| at.saturating_sub(history)..at + 1).map(parse).collect()
    }

    fn search(&self, memory: &Memory, source: &Source, pass: &mut Pass) -> Result<(Vec<String>, f32)> {
        let places = if self.pointer { places(source) } else { BTreeMap::new() };
        let (mut live, mut best) = (vec![Hypothesis::default()], None::<Hypothesis>);
        let (mut cache, mut rows) = (Cache::default(), 0);
        while live.first().is_some_and(|leader| leader.tokens.len() < MAX_STEPS) {
            let inputs: Vec<StepInput> =
                live.iter().zip(rows..).map(|(open, row)| open.written.input(0, row)).collect();
            let answer = self.network.step(&inputs, memory, &mut cache, pass)?;
            let (generated, attention) = (answer.vocabulary.to_vec2::<f32>()?, answer.attention.to_vec2::<f32>()?);
            let mut candidates = Vec::new();
            for (at, p_gen) in answer.p_gen.flatten_all()?.to_vec1::<f32>()?.into_iter().enumerate() {
                let options = self.options(&generated[at], &attention[at], p_gen, &places);
                candidates.extend(options.into_iter().map(|(token, p)| (live[at].log_probability + p.ln(), at, token)));
            }
            candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
            let (floor, mut next) = (candidates.first().map_or(0.0, |first| first.0) + HOPELESS.ln(), Vec::new());
            for (log_probability, at, token) in candidates.into_iter().take(BEAM).filter(|option| option.0 >= floor) {
                if best.as_ref().is_some_and(|best| best.log_probability >= log_probability) {
                    break;
                }
                let mut open = Hypothesis { log_probability, ..live[at].clone() };
                let symbol = self.vocabulary.get(token).unwrap_or(self.vocabulary.unknown());
                open.written.push(token, symbol, places.get(token).map_or(&[], Vec::as_slice), rows + at);
                open.tokens.push(token);
                if open.written.done { best = Some(open) } else { next.push(open) }
            }
            (rows, live) = (rows + live.len(), next);
        }
        let best = best.or(live.into_iter().next()).unwrap_or_default();
        Ok((assemble(&best.tokens), best.log_probability.exp()))
    }

    /// The likeliest tokens, by `P(y) = p_gen P_vocab(y) + (1 - p_gen) Σ attention` over the places where `y` stands.
    fn options<'a>(
        &'a self,
        generated: &[f32],
        attention: &[f32],
        p_gen: f32,
        places: &BTreeMap<&'a str, Vec<usize>>,
    ) -> Vec<(&'a str, f32)> {
        let mut options: Vec<_> =
            self.symbols.iter().zip(generated).map(|(name, p)| (name.as_str(), p_gen * p)).collect();
        options[self.vocabulary.unknown()].1 = 0.0;
        for (&word, tokens) in places {
            let copied = (1.0 - p_gen) * tokens.iter().map(|&token| attention[token]).sum::<f32>();
            match self.vocabulary.get(word) {
                Some(symbol) => options[symbol].1 += copied,
                None => options.push((word, copied)),
            }
        }
        let top = options.iter().fold(0.0, |top, option| option.1.max(top));
        options.retain(|option| option.1 >= top * HOPELESS);
        options
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_sub_program_branches_from_its_hole_and_is_put_there() {
        let (tokens, mut written) = (["(f", HOLE, HOLE, ")", END, "a", END, "b", "c", END], Written::default());
        let mut paths = Vec::new();
        for (row, token) in tokens.iter().enumerate() {
            assert!(!written.done);
            paths.push(written.input(0, row).path);
            written.push(token, 0, &[], row);
        }
        assert!(written.done);
        assert_eq!((&paths[5][..], &paths[8][..]), (&[0, 1, 5][..], &[0, 1, 2, 7, 8][..]));
        assert_eq!(assemble(&tokens), ["(f", "a", "b", "c", ")"]);
    }
}
