//! The parser as the assistant sees it: one function, which threads can share and tests can script.

use std::collections::hash_map::{Entry, HashMap};
use std::sync::{Arc, Mutex};

use anyhow::{Result, anyhow};

use crate::parser::{Parse, Parser, Search, Utterance};

type ParseFn = dyn FnMut(&[Utterance], Search) -> Result<Parse> + Send;

/// One digit picks any of them.
const MAX_READINGS: usize = 9;

/// Clones share one parser, and so its cache of encoded turns.
#[derive(Clone)]
pub struct Model {
    pub id: String,
    pub device: String,
    parse: Arc<Mutex<ParseFn>>,
}

impl Model {
    pub fn new(
        id: String,
        device: String,
        parse: impl FnMut(&[Utterance], Search) -> Result<Parse> + Send + 'static,
    ) -> Self {
        Self { id, device, parse: Arc::new(Mutex::new(parse)) }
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
        let mut known: HashMap<(Vec<Utterance>, Search), Parse> = HashMap::new();
        Self::new(self.id.clone(), self.device.clone(), move |turns, how| match known.entry((turns.to_vec(), how)) {
            Entry::Occupied(parse) => Ok(parse.get().clone()),
            Entry::Vacant(place) => Ok(place.insert(self.search(turns, how)?).clone()),
        })
    }

    pub(super) fn search(&self, turns: &[Utterance], how: Search) -> Result<Parse> {
        let mut parse = self.parse.lock().map_err(|_| anyhow!("the parser has stopped"))?;
        parse(turns, how)
    }
}

impl From<Parser> for Model {
    fn from(mut parser: Parser) -> Self {
        Self::new(parser.model_id().to_owned(), parser.device_name(), move |turns, how| parser.search(turns, how))
    }
}
