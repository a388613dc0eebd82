//! The conversation-level RNN where He et al. (2019, Section 2.2) put it: its state is joined to the encoder's input.

use candle_core::{Result, Tensor};

use super::encoder::Encode;
use super::layers::Linear;
use super::lstm::Lstm;
use super::ops::{Chain, Pass};
use super::{Builder, Sequence, Shape};

pub struct Conversation {
    lstm: Lstm,
    /// From a word and the state to the encoder's width.
    join: Linear,
}

impl Conversation {
    pub fn new(builder: &mut Builder, shape: &Shape) -> anyhow::Result<Self> {
        let width = shape.encoder.width;
        Ok(Self {
            lstm: Lstm::new(builder, "conversation.lstm", shape.state_width(), width)?,
            join: builder.linear("conversation.join", 2 * width, width)?,
        })
    }

    /// The encoder's states. All first utterances are encoded together, then all second ones, and so on.
    pub fn encode(&self, encoder: &dyn Encode, utterances: &[&Sequence], pass: &mut Pass) -> Result<Tensor> {
        let previous = utterances.iter().enumerate().map(|(at, said)| if said.continues { at } else { 0 });
        let (mut parts, mut rows, mut tokens) = (Vec::new(), vec![0..0; utterances.len()], 0);
        let fixed = pass.clone();
        Chain::new(1, previous).unroll(&self.lstm.start(pass)?, &fixed, |level, before| {
            let said: Vec<&Sequence> = level.iter().map(|&at| utterances[at]).collect();
            let lengths: Vec<usize> = said.iter().map(|said| said.ids.len()).collect();
            let owners = lengths.iter().enumerate().flat_map(|(at, &length)| std::iter::repeat_n(at, length));
            let joined = [encoder.embed(&said, pass)?, pass.rows(&self.lstm.outputs(&before)?, owners)?];
            let states = encoder.forward(&self.join.forward(&Tensor::cat(&joined, 1)?, pass)?, &lengths, pass)?;
            let first = tokens;
            for (&at, length) in level.iter().zip(lengths) {
                rows[at] = tokens..tokens + length;
                tokens += length;
            }
            let last = pass.rows(&states, level.iter().map(|&at| rows[at].end - 1 - first))?;
            parts.push(states);
            self.lstm.states(&last, &before, &Chain::new(level.len(), 0..level.len()), pass)
        })?;
        pass.rows(&Tensor::cat(&parts, 0)?, rows.into_iter().flatten())
    }
}
