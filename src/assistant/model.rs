//! The parser as the assistant sees it: one function, which threads can share and tests can script.

use std::collections::hash_map::{Entry, HashMap};
use std::sync::{Arc, Mutex};

use anyhow::{Result, anyhow};

use crate::parser::{Known, Parse, Parser, Search, Utterance};

type ParseFn = dyn FnMut(&[Utterance], &Known, Search) -> Result<Parse> + Send;

/// One digit picks any of them.
const MAX_READINGS: usize = 9;

/// What helps the network's likeliest reading, and can be taken away to measure its worth.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Aid {
    /// The flags on words that name something in the home
    Flags,
    /// Trying close readings against the home
    Reranking,
    /// The head that marks unused words
    Unused,
}

/// Clones share one parser, and so its cache of encoded turns.
#[derive(Clone)]
pub struct Model {
    pub id: String,
    pub device: String,
    /// The words that name something in the user's world.
    known: Arc<Known>,
    parse: Arc<Mutex<ParseFn>>,
}

impl Model {
    /// One that takes no notice of the world.
    #[cfg(test)]
    pub fn new(
        id: String,
        device: String,
        mut parse: impl FnMut(&[Utterance], Search) -> Result<Parse> + Send + 'static,
    ) -> Self {
        Self::with(id, device, move |turns, _, how| parse(turns, how))
    }

    fn with(
        id: String,
        device: String,
        parse: impl FnMut(&[Utterance], &Known, Search) -> Result<Parse> + Send + 'static,
    ) -> Self {
        Self { id, device, known: Arc::default(), parse: Arc::new(Mutex::new(parse)) }
    }

    /// The same parser, with the words of each turn flagged for what they match.
    pub fn knowing(&self, known: Known) -> Self {
        Self { known: Arc::new(known), ..self.clone() }
    }

    /// Parses the last of `turns`, which are oldest first.
    pub fn parse(&self, turns: &[Utterance]) -> Result<Parse> {
        self.search(turns, Search::Usual)
    }

    /// Likewise, with more readings, for a person to choose from.
    pub fn study(&self, turns: &[Utterance]) -> Result<Parse> {
        let mut parse = self.search(turns, Search::Wide)?;
        parse.readings.truncate(MAX_READINGS);
        Ok(parse)
    }

    /// The same parser, which keeps its answers, for a conversation that is played again at each step.
    pub fn remembering(self) -> Self {
        let mut parses: HashMap<(Vec<Utterance>, Known, Search), Parse> = HashMap::new();
        Self::with(self.id.clone(), self.device.clone(), move |turns, known, how| {
            match parses.entry((turns.to_vec(), known.clone(), how)) {
                Entry::Occupied(parse) => Ok(parse.get().clone()),
                Entry::Vacant(place) => Ok(place.insert(self.knowing(known.clone()).search(turns, how)?).clone()),
            }
        })
    }

    pub fn without(self, aids: Vec<Aid>) -> Self {
        Self::with(self.id.clone(), self.device.clone(), move |turns, known, how| {
            let known = if aids.contains(&Aid::Flags) { Known::default() } else { known.clone() };
            let mut parse = self.knowing(known).search(turns, how)?;
            if aids.contains(&Aid::Reranking) && how == Search::Usual {
                parse.readings.truncate(1);
            }
            if aids.contains(&Aid::Unused) {
                parse.readings.iter_mut().for_each(|reading| reading.unused.0.clear());
            }
            Ok(parse)
        })
    }

    pub(super) fn search(&self, turns: &[Utterance], how: Search) -> Result<Parse> {
        let mut parse = self.parse.lock().map_err(|_| anyhow!("the parser has stopped"))?;
        parse(turns, &self.known, how)
    }
}

impl From<Parser> for Model {
    fn from(mut parser: Parser) -> Self {
        let (id, device) = (parser.model_id().to_owned(), parser.device_name());
        Self::with(id, device, move |turns, known, how| parser.search_knowing(turns, known, how))
    }
}
