//! The transformer decoder. Teacher forcing and search are the same call: all steps at once, or one for each beam.

use candle_core::{Result, Tensor};

use super::layers::{Attention, FeedForward, Linear, Norm};
use super::ops::{Links, Pass};
use super::weights::{Builder, Init};
use super::{Memory, Shape};

/// Later steps share the last position's embedding.
const POSITIONS: usize = 40;

/// What the decoder knows at one step.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StepInput {
    /// Which turn of the memory is being parsed.
    pub turn: usize,
    /// The symbol of the step before.
    pub previous: usize,
    /// The symbol of the form that is open.
    pub parent: usize,
    /// The source token that the step before pointed at.
    pub copied: Option<usize>,
    /// This program's steps so far, this one last, numbered in the order that the cache was given them.
    pub path: Vec<usize>,
}

/// Each block's keys and values for all the steps taken.
#[derive(Default)]
pub struct Cache(Vec<[Tensor; 2]>);

struct Block {
    norms: [Norm; 3],
    key: Linear,
    value: Linear,
    own: Attention,
    source: Attention,
    feed_forward: FeedForward,
}

pub struct Decoder {
    previous: Tensor,
    parents: Tensor,
    positions: Tensor,
    copied: Linear,
    blocks: Vec<Block>,
    norm: Norm,
}

impl Decoder {
    pub fn new(builder: &mut Builder, shape: &Shape) -> anyhow::Result<Self> {
        let (width, inner, heads) = (shape.decoder.width, shape.decoder.feed_forward, shape.decoder.heads);
        let mut blocks = Vec::new();
        for layer in 0..shape.decoder.layers {
            let name = |part: &str| format!("decoder.{layer}.{part}");
            let mut square = |part: &str| builder.linear(&name(part), width, width);
            blocks.push(Block {
                key: square("key")?,
                value: square("value")?,
                own: Attention { query: square("query")?, output: square("output")?, heads },
                source: Attention { query: square("source_query")?, output: square("source_output")?, heads },
                feed_forward: FeedForward {
                    up: builder.linear(&name("up"), width, inner)?,
                    down: builder.linear(&name("down"), inner, width)?,
                },
                norms: [
                    Norm::new(builder, &name("own_norm"), width)?,
                    Norm::new(builder, &name("source_norm"), width)?,
                    Norm::new(builder, &name("output_norm"), width)?,
                ],
            });
        }
        Ok(Self {
            previous: builder.tensor("decoder.previous", &[shape.inputs, width], Init::Random(0.3))?,
            parents: builder.tensor("decoder.parents", &[shape.inputs, width], Init::Random(0.2))?,
            positions: builder.tensor("decoder.positions", &[POSITIONS, width], Init::Random(0.1))?,
            copied: builder.linear("decoder.copied", width, width)?,
            blocks,
            norm: Norm::new(builder, "decoder.norm", width)?,
        })
    }

    /// [steps, width]
    pub fn embed(&self, steps: &[StepInput], memory: &Memory, pass: &Pass) -> Result<Tensor> {
        let [_, values] = &memory.tables[self.blocks.len()];
        let copied = steps.iter().map(|step| memory.rows[step.turn].start + step.copied.unwrap_or(0));
        let did_copy = Tensor::from_iter(steps.iter().map(|step| f32::from(step.copied.is_some())), &pass.device)?;
        self.copied.forward(&pass.rows(values, copied)?, pass)?.broadcast_mul(&did_copy.unsqueeze(1)?)?
            + pass.rows(&self.previous, steps.iter().map(|step| step.previous))?
            + pass.rows(&self.parents, steps.iter().map(|step| step.parent))?
            + pass.rows(&self.positions, steps.iter().map(|step| step.path.len().min(POSITIONS) - 1))?
            + pass.rows(&memory.states, steps.iter().map(|step| step.turn))?
    }

    /// The state at each step, which attends to earlier steps by `paths` and to the memory by `source`.
    pub fn forward(
        &self,
        embedded: &Tensor,
        [paths, source]: [&Links; 2],
        memory: &Memory,
        cache: &mut Cache,
        pass: &mut Pass,
    ) -> Result<Tensor> {
        let mut x = embedded.clone();
        for (at, block) in self.blocks.iter().enumerate() {
            let normed = block.norms[0].forward(&x, pass)?;
            let (keys, values) = (block.key.forward(&normed, pass)?, block.value.forward(&normed, pass)?);
            match cache.0.get_mut(at) {
                Some(old) => *old = [Tensor::cat(&[&old[0], &keys], 0)?, Tensor::cat(&[&old[1], &values], 0)?],
                None => cache.0.push([keys, values]),
            }
            let [keys, values] = &cache.0[at];
            x = pass.residual(&x, &block.own.forward(&normed, keys, values, paths, pass)?)?;
            let ([keys, values], normed) = (&memory.tables[at], block.norms[1].forward(&x, pass)?);
            x = pass.residual(&x, &block.source.forward(&normed, keys, values, source, pass)?)?;
            x = pass.residual(&x, &block.feed_forward.forward(&block.norms[2].forward(&x, pass)?, pass)?)?;
        }
        self.norm.forward(&x, pass)
    }
}
