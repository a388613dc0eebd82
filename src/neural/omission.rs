//! The unused-word head: for each token of a turn, whether it asks for something that a program leaves out.
//!
//! It reads the program's symbols and not the decoder's states. Those would show it where the decoder expected another
//! token, which gives away a clause deleted in training and says nothing of one that the decoder itself left out. No
//! gradient goes from here to the parser.

use std::ops::Range;

use candle_core::{Result, Tensor};
use candle_nn::ops::sigmoid;

use super::layers::{Attention, FeedForward, Linear, Norm};
use super::ops::{Links, Pass};
use super::weights::{Builder, Init};
use super::{Memory, Shape};

const LAYERS: usize = 2;
const HEADS: usize = 4;
/// How far to each side a token sees its neighbours.
const REACH: usize = 8;
/// The tables with a row for each of the decoder's input symbols.
pub const TABLES: [&str; 3] = ["unused.symbols", "unused.parents", "unused.copiers"];

/// A program, to be held against the turn that it is for.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Account {
    /// Which turn of the memory.
    pub turn: usize,
    /// The source tokens of the turn itself.
    pub tokens: Range<usize>,
    /// For each of them, the symbol of the form that copies it, or the symbol for nothing.
    pub copiers: Vec<usize>,
    /// Each node's symbol and its parent's.
    pub nodes: Vec<[usize; 2]>,
}

/// Attention, with its own keys and values.
struct Look {
    norm: Norm,
    key: Linear,
    value: Linear,
    attention: Attention,
}

struct Block {
    program: Look,
    neighbours: Look,
    norm: Norm,
    feed_forward: FeedForward,
}

pub struct Head {
    tables: [Tensor; 3],
    source: Linear,
    blocks: Vec<Block>,
    norm: Norm,
    output: Linear,
}

impl Look {
    fn new(builder: &mut Builder, name: &str, width: usize) -> anyhow::Result<Self> {
        let mut square = |part: &str| builder.linear(&format!("{name}.{part}"), width, width);
        Ok(Self {
            key: square("key")?,
            value: square("value")?,
            attention: Attention { query: square("query")?, output: square("output")?, heads: HEADS },
            norm: Norm::new(builder, &format!("{name}.norm"), width)?,
        })
    }

    /// At `other`, or without one at `x` itself.
    fn forward(&self, x: &Tensor, other: Option<&Tensor>, links: &Links, pass: &mut Pass) -> Result<Tensor> {
        let normed = self.norm.forward(x, pass)?;
        let seen = other.unwrap_or(&normed);
        let table = [self.key.forward(seen, pass)?, self.value.forward(seen, pass)?];
        pass.residual(x, &self.attention.forward(&normed, &table, links, pass)?)
    }
}

impl Head {
    pub fn new(builder: &mut Builder, shape: &Shape) -> anyhow::Result<Self> {
        let (width, mut blocks) = ((shape.decoder.width / 2).next_multiple_of(HEADS), Vec::new());
        for layer in 0..LAYERS {
            let name = |part: &str| format!("unused.{layer}.{part}");
            blocks.push(Block {
                program: Look::new(builder, &name("program"), width)?,
                neighbours: Look::new(builder, &name("neighbours"), width)?,
                norm: Norm::new(builder, &name("norm"), width)?,
                feed_forward: FeedForward {
                    up: builder.linear(&name("up"), width, 2 * width)?,
                    down: builder.linear(&name("down"), 2 * width, width)?,
                },
            });
        }
        let [symbols, parents, copiers] =
            TABLES.map(|name| builder.tensor(name, &[shape.inputs, width], Init::Random(0.7)));
        Ok(Self {
            tables: [symbols?, parents?, copiers?],
            source: builder.linear("unused.source", 2 * shape.decoder.width, width)?,
            blocks,
            norm: Norm::new(builder, "unused.norm", width)?,
            output: builder.linear("unused.output", width, 1)?,
        })
    }

    /// A probability for each token of each account, one after another.
    pub fn forward(&self, accounts: &[Account], memory: &Memory, pass: &mut Pass) -> Result<Tensor> {
        let (mut rows, mut own, mut near, mut nodes) = (Vec::new(), Vec::new(), Vec::new(), 0);
        for account in accounts {
            let (first, count, start) = (rows.len(), account.tokens.len(), memory.rows[account.turn].start);
            rows.extend(account.tokens.clone().map(|token| start + token));
            own.resize(rows.len(), nodes..nodes + account.nodes.len());
            near.extend((0..count).map(|at| first + at.saturating_sub(REACH)..first + count.min(at + REACH + 1)));
            nodes += account.nodes.len();
        }
        let (own, near) = (Links::new(own), Links::new(near));
        let embed = |at: usize| {
            pass.rows(&self.tables[at], accounts.iter().flat_map(|account| &account.nodes).map(|node| node[at]))
        };
        let program = (embed(0)? + embed(1)?)?;
        let [keys, values] = memory.pointed().each_ref().map(|table| pass.rows(&table.detach(), rows.iter().copied()));
        let copiers = pass.rows(&self.tables[2], accounts.iter().flat_map(|account| &account.copiers).copied())?;
        let mut x = (self.source.forward(&Tensor::cat(&[keys?, values?], 1)?, pass)? + copiers)?;
        for block in &self.blocks {
            x = block.program.forward(&x, Some(&program), &own, pass)?;
            x = block.neighbours.forward(&x, None, &near, pass)?;
            x = pass.residual(&x, &block.feed_forward.forward(&block.norm.forward(&x, pass)?, pass)?)?;
        }
        sigmoid(&self.output.forward(&self.norm.forward(&x, pass)?, pass)?)?.flatten_all()
    }
}

/// The cross-entropy of what `Head::forward` gave, summed over the tokens that have a label.
pub fn unused_loss(probabilities: &Tensor, labels: &[Option<bool>]) -> Result<Tensor> {
    let column = |value: fn(Option<bool>) -> f32| {
        Tensor::from_iter(labels.iter().map(|&label| value(label)), probabilities.device())
    };
    let sign = column(|label| label.map_or(0.0, |unused| if unused { 1.0 } else { -1.0 }))?;
    let right = ((probabilities * sign)? + column(|label| f32::from(label != Some(true)))?)?;
    (right + 1e-7)?.log()?.sum_all()?.neg()
}
