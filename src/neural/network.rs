//! The parts put together.

use std::ops::Range;

use anyhow::ensure;
use candle_core::Result;
use serde::{Deserialize, Serialize};

use super::context::Context;
use super::decoder::Decoder;
use super::encoder::Encoder;
use super::ops::{Links, Pass};
use super::pointer::Pointer;
use super::{Builder, Cache, Encoded, Memory, Prediction, Sequence, StepInput};

/// The names of weights that come from the base model start with this.
pub const PRETRAINED: &str = "encoder.";

/// The size of a stack of transformer blocks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stack {
    pub layers: usize,
    pub width: usize,
    pub heads: usize,
    pub feed_forward: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    pub encoder: Stack,
    pub decoder: Stack,
    /// Source token ids.
    pub words: usize,
    /// Yes-or-no features of a source token.
    pub features: usize,
    /// The most earlier utterances that a turn can see.
    pub history: usize,
    /// Symbols that the decoder reads.
    pub inputs: usize,
    /// Symbols that it generates.
    pub outputs: usize,
}

pub struct Network {
    pub(super) encoder: Encoder,
    context: Context,
    decoder: Decoder,
    pointer: Pointer,
}

impl Network {
    pub fn new(builder: &mut Builder, shape: &Shape) -> anyhow::Result<Self> {
        for Stack { width, heads, .. } in [shape.encoder, shape.decoder] {
            ensure!(heads > 0 && width.is_multiple_of(heads), "a width of {width} can't be split into {heads} heads");
        }
        ensure!(shape.features <= 64, "a token has at most 64 features");
        Ok(Self {
            encoder: Encoder::new(builder, shape)?,
            context: Context::new(builder, shape)?,
            decoder: Decoder::new(builder, shape)?,
            pointer: Pointer::new(builder, shape)?,
        })
    }

    pub fn encode(&self, utterances: &[&Sequence], pass: &mut Pass) -> Result<Encoded> {
        let states = self.encoder.forward(utterances, pass)?;
        self.context.project(&states, utterances.iter().map(|utterance| utterance.ids.len()).collect(), pass)
    }

    /// Each of `turns` is a run of the encoded utterances that ends with the one to parse.
    pub fn recall(&self, encoded: &Encoded, turns: &[Range<usize>], pass: &Pass) -> Result<Memory> {
        self.context.recall(encoded, turns, pass)
    }

    pub fn step(&self, steps: &[StepInput], memory: &Memory, cache: &mut Cache, pass: &mut Pass) -> Result<Prediction> {
        let paths = Links::new(steps.iter().map(|step| step.path.iter().copied()));
        let source = Links::new(steps.iter().map(|step| memory.rows[step.turn].clone()));
        let input = self.decoder.embed(steps, memory, pass)?;
        let state = self.decoder.forward(&input, [&paths, &source], memory, cache, pass)?;
        self.pointer.forward(&input, &state, &memory.tables[memory.tables.len() - 1], &source, pass)
    }
}
