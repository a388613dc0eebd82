//! The parser as the assistant sees it: one function, which threads can share and tests can script.

use std::sync::{Arc, Mutex};

use anyhow::{Result, anyhow};

use crate::parser::{Parse, Parser, Utterance};

type ParseFn = dyn FnMut(&[Utterance]) -> Result<Parse> + Send;

/// Clones share one parser, and so its cache of encoded turns.
#[derive(Clone)]
pub struct Model {
    pub id: String,
    pub device: String,
    parse: Arc<Mutex<ParseFn>>,
}

impl Model {
    pub fn new(id: String, device: String, parse: impl FnMut(&[Utterance]) -> Result<Parse> + Send + 'static) -> Self {
        Self { id, device, parse: Arc::new(Mutex::new(parse)) }
    }

    /// Parses the last of `turns`, which are oldest first.
    pub fn parse(&self, turns: &[Utterance]) -> Result<Parse> {
        let mut parse = self.parse.lock().map_err(|_| anyhow!("the parser has stopped"))?;
        parse(turns)
    }
}

impl From<Parser> for Model {
    fn from(mut parser: Parser) -> Self {
        Self::new(parser.model_id().to_owned(), parser.device_name(), move |turns| parser.parse(turns))
    }
}
