//! Words and context in, ranked programs out, with the trace that the panels draw.
//!
//! Knows nothing of mailboxes or clocks, and no word has a meaning here that the network did not give it.

mod model;
mod reading;
mod search;
mod symbols;
mod tokens;

use std::collections::VecDeque;
use std::path::Path;

use anyhow::{Context, Result, ensure};
pub use model::{Calibration, Description, Model};
pub use reading::{Parse, Reading, Search, SourceToken, Step, Utterance};
pub use symbols::{Choice, Progress, Symbols};
pub use tokens::{FEATURES, Source, Tokenised, Tokeniser, uncased, words};

pub use crate::neural::DeviceChoice;
use crate::neural::{Builder, Encoded, Network, Pass, device_name};

/// The most earlier turns that a parse can see.
pub const MAX_HISTORY: usize = 5;

pub struct Parser {
    description: Description,
    tokeniser: Tokeniser,
    symbols: Symbols,
    network: Network,
    pass: Pass,
    /// The utterances used last, newest at the back, so that a turn encodes only itself.
    cache: VecDeque<(Utterance, Tokenised, Encoded)>,
}

impl Parser {
    /// Opens a model's directory, or without one the model that is built in.
    pub fn load(model: Option<&Path>, device: DeviceChoice) -> Result<Self> {
        let (pass, name) = (Pass::new(&device.open()?), model.unwrap_or(Path::new("the binary")).display());
        Self::new(Model::load(model)?, pass).with_context(|| format!("can't load the model in {name}"))
    }

    pub fn new(model: Model, pass: Pass) -> Result<Self> {
        let Model { description, words, weights } = model;
        let other = "it was trained without attendant's grammar, so `attendant eval` can score it but it can't chat";
        ensure!(!description.shape.design.wordwise, other);
        let (tokeniser, symbols) = (Tokeniser::new(&words)?, Symbols::new(description.symbols.clone()));
        let shape = &description.shape;
        ensure!(
            (tokeniser.size(), symbols.inputs(), symbols.outputs()) == (shape.words, shape.inputs, shape.outputs),
            "its vocabularies don't fit its weights"
        );
        let network = Network::new(&mut Builder::fixed(weights, &pass), shape)?;
        Ok(Self { description, tokeniser, symbols, network, pass, cache: VecDeque::new() })
    }

    pub fn device_name(&self) -> String {
        device_name(&self.pass.device).to_owned()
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
        ensure!(!turns.is_empty(), "there is no turn to parse");
        let turns = &turns[turns.len().saturating_sub(self.description.shape.history + 1)..];
        for turn in turns {
            let known = self.cache.iter().position(|(utterance, ..)| utterance == turn);
            let entry = match known.and_then(|at| self.cache.remove(at)) {
                Some(entry) => entry,
                None => {
                    let tokenised = self.tokeniser.tokenise(turn);
                    let encoded = self.network.encode(&[&tokenised.sequence], &mut self.pass)?;
                    (turn.clone(), tokenised, encoded)
                }
            };
            self.cache.push_back(entry);
        }
        self.cache.drain(..self.cache.len().saturating_sub(2 * turns.len().max(MAX_HISTORY)));
        let entries = turns.iter().filter_map(|turn| self.cache.iter().find(|(utterance, ..)| utterance == turn));
        let (tokenised, encoded): (Vec<&Tokenised>, Vec<&Encoded>) = entries.map(|(_, a, b)| (a, b)).unzip();

        let source = Source::new(&tokenised);
        let whole = 0..turns.len();
        let memory = self.network.recall(&Encoded::join(&encoded)?, &[whole], &self.pass)?;
        let mut readings = search::search(&self.network, &memory, &source, &self.symbols, how, &mut self.pass)?;
        for reading in &mut readings {
            reading.confidence = self.description.calibration.apply(reading.confidence);
        }
        Ok(Parse { source: source.labels(), readings })
    }
}
