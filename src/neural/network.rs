//! The parts put together.

use std::ops::Range;

use anyhow::ensure;
use candle_core::{Result, Tensor};

use super::context::Context;
use super::conversation::Conversation;
use super::decoder::Decoder;
use super::encoder::{Encode, Encoder};
use super::lstm::{LstmDecoder, LstmEncoder};
use super::luong::LuongDecoder;
use super::omission::{self, Head};
use super::ops::Pass;
use super::t5::{T5Decoder, T5Encoder};
use super::{Account, Sequence, Shape, Stack, StepInput, Weights};
use super::{Builder, Cache, DecoderKind, Encoded, EncoderKind, Joined, Memory, Prediction};

/// The names of weights that come from the base model start with this.
pub const PRETRAINED: &str = "encoder.";

/// Teacher forcing and search are the same call: all steps at once, or one for each beam.
pub trait Decode: Send + Sync {
    fn step(&self, steps: &[StepInput], memory: &Memory, cache: &mut Cache, pass: &mut Pass) -> Result<Prediction>;
}

pub struct Network {
    encoder: Box<dyn Encode>,
    conversation: Option<Conversation>,
    context: Context,
    decoder: Box<dyn Decode>,
    unused: Option<Head>,
}

impl Network {
    pub fn new(builder: &mut Builder, shape: &Shape) -> anyhow::Result<Self> {
        for Stack { width, heads, .. } in [shape.encoder, shape.decoder] {
            ensure!(heads > 0 && width.is_multiple_of(heads), "a width of {width} can't be split into {heads} heads");
        }
        ensure!(shape.features <= 64, "a token has at most 64 features");
        let design = shape.design;
        Ok(Self {
            encoder: match design.encoder {
                EncoderKind::Bert | EncoderKind::Transformer => Box::new(Encoder::new(builder, shape)?),
                EncoderKind::Lstm => Box::new(LstmEncoder::new(builder, shape)?),
                EncoderKind::T5 => Box::new(T5Encoder::new(builder, shape)?),
            },
            conversation: (design.conversation == Joined::Encoder)
                .then(|| Conversation::new(builder, shape))
                .transpose()?,
            context: Context::new(builder, shape)?,
            decoder: match design.decoder {
                DecoderKind::Transformer => Box::new(Decoder::new(builder, shape)?),
                DecoderKind::Lstm => Box::new(LstmDecoder::new(builder, shape)?),
                DecoderKind::Luong => Box::new(LuongDecoder::new(builder, shape)?),
                DecoderKind::T5 => Box::new(T5Decoder::new(builder, shape)?),
            },
            unused: design.unused.then(|| Head::new(builder, shape)).transpose()?,
        })
    }

    pub fn encode(&self, utterances: &[&Sequence], pass: &mut Pass) -> Result<Encoded> {
        let lengths: Vec<usize> = utterances.iter().map(|utterance| utterance.ids.len()).collect();
        let states = match &self.conversation {
            Some(conversation) => conversation.encode(&*self.encoder, utterances, pass)?,
            None => self.encoder.forward(&self.encoder.embed(utterances, pass)?, &lengths, pass)?,
        };
        self.context.project(&states, lengths, pass)
    }

    /// Each of `turns` is a run of the encoded utterances that ends with the one to parse.
    pub fn recall(&self, encoded: &Encoded, turns: &[Range<usize>], pass: &Pass) -> Result<Memory> {
        self.context.recall(encoded, turns, pass)
    }

    pub fn step(&self, steps: &[StepInput], memory: &Memory, cache: &mut Cache, pass: &mut Pass) -> Result<Prediction> {
        cache.rewind();
        self.decoder.step(steps, memory, cache, pass)
    }

    /// For each token of each account, the probability that it is unused. `None` without the head, or an account.
    pub fn unused(&self, accounts: &[Account], memory: &Memory, pass: &mut Pass) -> Result<Option<Tensor>> {
        let head = self.unused.as_ref().filter(|_| !accounts.is_empty());
        head.map(|head| head.forward(accounts, memory, pass)).transpose()
    }
}

/// Fits the weights of an assistant's network to a shape with the same stacks. `outputs` has each new output's old one.
pub fn refit(weights: &mut Weights, [old, new]: [&Shape; 2], outputs: &[Option<usize>]) -> anyhow::Result<()> {
    for name in ["pointer.vocabulary.weight", "pointer.vocabulary.bias"] {
        weights.rearrange(name, outputs.iter().copied())?;
    }
    let heads = omission::TABLES.into_iter().filter(|_| old.design.unused);
    for name in ["decoder.previous", "decoder.parents"].into_iter().chain(heads) {
        weights.rearrange(name, outputs.iter().copied().chain((old.outputs..old.inputs).map(Some)))?;
    }
    weights.rearrange("features", (0..new.features).map(|bit| (bit < old.features).then_some(bit)))?;
    weights.rearrange("decoder.positions", (0..new.positions()).map(|step| Some(step.min(old.positions() - 1))))
}
