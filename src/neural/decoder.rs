//! The transformer decoder, and the input that it shares with the LSTM decoder.

use candle_core::{Result, Tensor};

use super::layers::{Attention, FeedForward, Linear, Norm};
use super::network::Decode;
use super::ops::{Links, Pass};
use super::pointer::Pointer;
use super::weights::{Builder, Init};
use super::{Cache, DecoderKind, Memory, Prediction, Shape};

/// What the decoder knows at one step.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StepInput {
    /// Which turn of the memory is being parsed.
    pub turn: usize,
    /// The symbol of the step before.
    pub previous: usize,
    /// The symbol of the form that is open. Without a grammar it is 0, or 1 while a sketch is filled in.
    pub parent: usize,
    /// The source token that the step before pointed at.
    pub copied: Option<usize>,
    /// This program's steps so far, this one last, numbered in the order that the cache was given them.
    pub path: Vec<usize>,
}

/// Embeds what the decoder knows.
pub struct Input {
    previous: Tensor,
    parents: Tensor,
    positions: Option<Tensor>,
    copied: Option<Linear>,
}

impl Input {
    pub fn new(builder: &mut Builder, shape: &Shape) -> anyhow::Result<Self> {
        let (width, design) = (shape.decoder.width, shape.design);
        let (parents, positions) = (if design.wordwise { 2 } else { shape.inputs }, shape.positions());
        let mut table = |name: &str, rows, deviation| builder.tensor(name, &[rows, width], Init::Random(deviation));
        Ok(Self {
            previous: table("decoder.previous", shape.inputs, 0.3)?,
            parents: table("decoder.parents", parents, 0.2)?,
            positions: (design.decoder == DecoderKind::Transformer)
                .then(|| table("decoder.positions", positions, 0.1))
                .transpose()?,
            copied: design.pointer.then(|| builder.linear("decoder.copied", width, width)).transpose()?,
        })
    }

    /// With the conversation's state added: [steps, width].
    pub fn forward(&self, steps: &[StepInput], memory: &Memory, pass: &Pass) -> Result<Tensor> {
        pass.add_rows(&self.embed(steps, memory, pass)?, &memory.states, steps.iter().map(|step| step.turn))
    }

    pub fn embed(&self, steps: &[StepInput], memory: &Memory, pass: &Pass) -> Result<Tensor> {
        let mut x = pass.rows(&self.previous, steps.iter().map(|step| step.previous))?;
        if let Some(linear) = self.copied.as_ref().filter(|_| steps.iter().any(|step| step.copied.is_some())) {
            let copied = steps.iter().map(|step| memory.rows[step.turn].start + step.copied.unwrap_or(0));
            let did_copy = Tensor::from_iter(steps.iter().map(|step| f32::from(step.copied.is_some())), &pass.device)?;
            let read = linear.forward(&pass.rows(&memory.pointed()[1], copied)?, pass)?;
            x = (read.broadcast_mul(&did_copy.unsqueeze(1)?)? + x)?;
        }
        x = pass.add_rows(&x, &self.parents, steps.iter().map(|step| step.parent))?;
        if let Some(positions) = &self.positions {
            let count = positions.dim(0)?;
            x = pass.add_rows(&x, positions, steps.iter().map(|step| step.path.len().min(count) - 1))?;
        }
        Ok(x)
    }
}

struct Block {
    norms: [Norm; 3],
    key: Linear,
    value: Linear,
    own: Attention,
    source: Attention,
    feed_forward: FeedForward,
}

pub struct Decoder {
    input: Input,
    blocks: Vec<Block>,
    norm: Norm,
    pointer: Pointer,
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
            input: Input::new(builder, shape)?,
            blocks,
            norm: Norm::new(builder, "decoder.norm", width)?,
            pointer: Pointer::new(builder, shape)?,
        })
    }
}

impl Decode for Decoder {
    fn step(&self, steps: &[StepInput], memory: &Memory, cache: &mut Cache, pass: &mut Pass) -> Result<Prediction> {
        let (paths, source) = (Links::new(steps.iter().map(|step| step.path.iter().copied())), memory.links(steps));
        let input = self.input.forward(steps, memory, pass)?;
        let mut x = input.clone();
        for (block, table) in self.blocks.iter().zip(&memory.tables) {
            let normed = block.norms[0].forward(&x, pass)?;
            let keys = cache.extend(block.key.forward(&normed, pass)?)?;
            let taken = [keys, cache.extend(block.value.forward(&normed, pass)?)?];
            x = pass.residual(&x, &block.own.forward(&normed, &taken, &paths, pass)?)?;
            x = pass.residual(&x, &block.source.forward(&block.norms[1].forward(&x, pass)?, table, &source, pass)?)?;
            x = pass.residual(&x, &block.feed_forward.forward(&block.norms[2].forward(&x, pass)?, pass)?)?;
        }
        self.pointer.forward(steps, [&input, &self.norm.forward(&x, pass)?], memory, cache, pass)
    }
}
