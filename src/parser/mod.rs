//! Words and context in, ranked programs out, with the trace that the panels draw.
//!
//! Knows nothing of mailboxes or clocks, and no word has a meaning here that the network did not give it.

mod known;
mod model;
mod reading;
mod search;
mod symbols;
mod tokens;
mod unused;

use std::path::Path;

use anyhow::{Context, Result, ensure};
pub use known::{Kind, Known, folded};
pub use model::{Calibration, Description, Model};
pub use reading::{Parse, Reading, Search, SourceToken, Step, Utterance};
pub use symbols::{Choice, Progress, Symbols};
pub use tokens::{FEATURES, FLAGGED_FEATURES, Source, Tokenised, Tokeniser, uncased, words};
pub use unused::{Unused, account};

use crate::language::Expr;
pub use crate::neural::DeviceChoice;
use crate::neural::{Builder, Encoded, Memory, Network, Pass, Sequence, device_name};
use crate::threads::side_by_side;

/// The most earlier turns that a parse can see.
pub const MAX_HISTORY: usize = 5;
/// The most characters in a line that is parsed.
pub const MAX_LINE: usize = 16_000;
/// The turns that a GPU takes together.
const BATCH: usize = 256;

pub struct Parser {
    description: Description,
    tokeniser: Tokeniser,
    symbols: Symbols,
    network: Network,
    pass: Pass,
    /// The utterances used last, newest last, so that a turn encodes only itself and those whose flags have changed.
    cache: Vec<(Sequence, Encoded)>,
}

impl Parser {
    /// Opens a model's directory, or without one the model that is built in.
    pub fn load(model: Option<&Path>, device: DeviceChoice) -> Result<Self> {
        let (pass, name) = (Pass::new(&device.for_chat().open()?), model.unwrap_or(Path::new("the binary")).display());
        Self::new(Model::load(model)?, pass).with_context(|| format!("can't load the model in {name}"))
    }

    pub fn new(model: Model, pass: Pass) -> Result<Self> {
        let Model { description, words, weights } = model;
        let other = "it was trained without attendant's grammar, so `attendant eval` can score it but it can't chat";
        ensure!(!description.shape.design.wordwise, other);
        let shape = &description.shape;
        let (network, tokeniser) =
            side_by_side(|| Network::new(&mut Builder::fixed(weights, &pass), shape), || Tokeniser::new(&words));
        let (tokeniser, symbols) = (tokeniser?, description.symbols());
        ensure!(
            (tokeniser.size(), symbols.inputs(), symbols.outputs()) == (shape.words, shape.inputs, shape.outputs),
            "its vocabularies don't fit its weights"
        );
        Ok(Self { description, tokeniser, symbols, network: network?, pass, cache: Vec::new() })
    }

    pub fn device_name(&self) -> String {
        device_name(&self.pass.device).to_owned()
    }

    pub fn marks_unused_words(&self) -> bool {
        self.description.shape.design.unused
    }

    /// The checksum of the weights.
    pub fn model_id(&self) -> &str {
        &self.description.checksum
    }

    /// Parses the last of `turns`, with those before it as context.
    pub fn parse(&mut self, turns: &[Utterance]) -> Result<Parse> {
        self.search(turns, Search::Usual)
    }

    pub fn search(&mut self, turns: &[Utterance], how: Search) -> Result<Parse> {
        self.search_knowing(turns, &Known::default(), how)
    }

    /// With the words of all the turns flagged for what they match in the world.
    pub fn search_knowing(&mut self, turns: &[Utterance], known: &Known, how: Search) -> Result<Parse> {
        self.with_memory(&[turns], known, |parser, sources, memory| parser.read(sources, memory, how))?
            .pop()
            .context("there is no turn to parse")
    }

    /// As `parse` does each.
    pub fn parse_all(&mut self, requests: &[&[Utterance]]) -> Result<Vec<Parse>> {
        self.with_memory(requests, &Known::default(), |parser, sources, memory| {
            parser.read(sources, memory, Search::Usual)
        })
    }

    /// What each program leaves out of the last turn of its request.
    pub fn unused(&mut self, requests: &[&[Utterance]], known: &Known, programs: &[&Expr]) -> Result<Vec<Unused>> {
        let mut programs = programs.iter().copied();
        self.with_memory(requests, known, |parser, sources, memory| {
            parser.judge(&Vec::from_iter((0..sources.len()).zip(&mut programs)), sources, memory)
        })
    }

    /// Does `work` on the requests: on the CPU's fast route one at a time, from the cache, and otherwise many together.
    fn with_memory<R>(
        &mut self,
        requests: &[&[Utterance]],
        known: &Known,
        mut work: impl FnMut(&mut Self, &[Source], &Memory) -> Result<Vec<R>>,
    ) -> Result<Vec<R>> {
        let mut results = Vec::new();
        for requests in requests.chunks(if self.pass.is_fused() { 1 } else { BATCH }) {
            let (mut tokenised, mut runs) = (Vec::new(), Vec::new());
            for turns in requests {
                let first = tokenised.len();
                tokenised.extend(self.tokenise(turns, known)?);
                runs.push(first..tokenised.len());
            }
            let tokenised: Vec<&Tokenised> = tokenised.iter().collect();
            let sequences: Vec<&Sequence> = tokenised.iter().map(|turn| &turn.sequence).collect();
            let encoded = if runs.len() == 1 {
                self.recall(&sequences)?
            } else {
                self.network.encode(&sequences, &mut self.pass)?
            };
            let memory = self.network.recall(&encoded, &runs, &self.pass)?;
            let sources: Vec<Source> = runs.into_iter().map(|run| Source::new(&tokenised[run])).collect();
            results.extend(work(self, &sources, &memory)?);
        }
        Ok(results)
    }

    /// The turns that the model can see. An earlier one that is too long counts as empty.
    fn tokenise(&self, turns: &[Utterance], known: &Known) -> Result<Vec<Tokenised>> {
        let (shape, fits) = (&self.description.shape, |turn: &Utterance| turn.text.chars().nth(MAX_LINE).is_none());
        let last = turns.last().context("there is no turn to parse")?;
        ensure!(fits(last), "a line can have at most {MAX_LINE} characters");
        let tokenise = |turn: &Utterance| {
            let empty = Utterance { text: String::new(), situation: turn.situation };
            let tokenised = self.tokeniser.tokenise(if fits(turn) { turn } else { &empty });
            if shape.features == FLAGGED_FEATURES { tokenised.flagged(known) } else { tokenised }
        };
        Ok(turns[turns.len().saturating_sub(shape.history + 1)..].iter().map(tokenise).collect())
    }

    /// Encodes those that the cache lacks.
    fn recall(&mut self, sequences: &[&Sequence]) -> Result<Encoded> {
        let mut missing = Vec::new();
        for &sequence in sequences {
            match self.cache.iter().position(|(other, _)| other == sequence) {
                Some(at) => self.cache[at..].rotate_left(1),
                None => missing.push(sequence),
            }
        }
        if !missing.is_empty() {
            let encoded = self.network.encode(&missing, &mut self.pass)?.split()?;
            self.cache.extend(missing.into_iter().cloned().zip(encoded));
        }
        self.cache.drain(..self.cache.len().saturating_sub(2 * sequences.len().max(MAX_HISTORY)));
        let parts = sequences.iter().filter_map(|&sequence| self.cache.iter().find(|(other, _)| other == sequence));
        Ok(Encoded::join(&parts.map(|(_, encoded)| encoded).collect::<Vec<_>>())?)
    }

    fn read(&mut self, sources: &[Source], memory: &Memory, how: Search) -> Result<Vec<Parse>> {
        let mut found = search::search(&self.network, memory, sources, &self.symbols, how, &mut self.pass)?;
        let programs = found.iter().enumerate().flat_map(|(turn, all)| all.iter().map(move |one| (turn, &one.program)));
        let unused = self.judge(&programs.collect::<Vec<_>>(), sources, memory)?;
        found.iter_mut().flatten().zip(unused).for_each(|(reading, unused)| reading.unused = unused);
        found.iter_mut().for_each(|readings| self.description.calibration.share_out(readings));
        Ok(found
            .into_iter()
            .zip(sources)
            .map(|(readings, source)| Parse { source: source.labels(), readings })
            .collect())
    }

    /// Each program comes with the number of its turn.
    fn judge(&mut self, programs: &[(usize, &Expr)], sources: &[Source], memory: &Memory) -> Result<Vec<Unused>> {
        let accounts = programs.iter().map(|&(turn, program)| account(turn, program, &sources[turn], &self.symbols));
        let tokens = self.network.unused(&accounts.collect::<Vec<_>>(), memory, &mut self.pass)?;
        let mut tokens = tokens.map(|tokens| tokens.to_vec1()).transpose()?.unwrap_or_default().into_iter();
        Ok(programs.iter().map(|&(turn, _)| Unused::new(&sources[turn], &mut tokens)).collect())
    }
}
