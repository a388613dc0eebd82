//! The decoder of Yin et al.'s BERT2SEQ: Luong's, with input feeding.
//!
//! After its first state, attention is its only way to the utterance. The pointer has a head of its own, so that every
//! step's attention can be supervised.

use candle_core::{Result, Tensor};
use candle_nn::ops::{sigmoid, softmax};

use super::decoder::Input;
use super::layers::Linear;
use super::network::Decode;
use super::ops::Pass;
use super::weights::{Builder, Init};
use super::{Cache, Memory, Prediction, Shape, StepInput};

pub struct LuongDecoder {
    input: Input,
    gates: Linear,
    /// As `Pass::fed_lstm` takes them.
    weights: Tensor,
    layers: usize,
    query: Linear,
    vocabulary: Linear,
    switch: Option<Linear>,
}

impl LuongDecoder {
    pub fn new(builder: &mut Builder, shape: &Shape) -> anyhow::Result<Self> {
        let (width, layers) = (shape.decoder.width, shape.decoder.layers);
        let init = Init::Random((width as f32).sqrt().recip());
        Ok(Self {
            input: Input::new(builder, shape)?,
            gates: builder.linear("decoder.gates", width, 4 * width)?,
            weights: builder.tensor("decoder.recurrent", &[(4 * layers + 1) * width, 2 * width], init)?,
            layers,
            query: builder.linear("pointer.query", width, width)?,
            vocabulary: builder.linear("pointer.vocabulary", width, shape.outputs)?,
            switch: shape.design.pointer.then(|| builder.linear("pointer.switch", width, 1)).transpose()?,
        })
    }
}

impl Decode for LuongDecoder {
    fn step(&self, steps: &[StepInput], memory: &Memory, cache: &mut Cache, pass: &mut Pass) -> Result<Prediction> {
        let input = self.input.embed(steps, memory, pass)?;
        let input = pass.dropout(&input)?;
        let (gates, width) = (self.gates.forward(&input, pass)?, input.dim(1)?);
        let mut start = vec![Tensor::cat(&[&memory.states.tanh()?, &memory.states], 1)?; self.layers];
        start.push(memory.states.zeros_like()?);
        let (table, seen) = (&memory.tables[0], steps.iter().map(|step| memory.rows[step.turn].clone()).collect());
        let states = cache.recur(steps, &Tensor::cat(&start, 1)?, |initial, chain| {
            pass.fed_lstm([&gates, &self.weights, initial], table, seen, chain)
        })?;
        let part = |at: usize| states.narrow(1, at * width, width)?.contiguous();
        let (found, source) = (pass.dropout(&part(2 * self.layers)?)?, memory.links(steps));
        Ok(Prediction {
            vocabulary: softmax(&self.vocabulary.forward(&found, pass)?, 1)?,
            attention: pass.attend(&self.query.forward(&found, pass)?, &memory.pointed()[0], None, &source, 1)?,
            p_gen: match &self.switch {
                Some(switch) => sigmoid(&switch.forward(&found, pass)?)?,
                None => Tensor::ones((steps.len(), 1), found.dtype(), &pass.device)?,
            },
            heads: pass.attend(&part(2 * self.layers - 2)?, &table[0], None, &source, 1)?,
        })
    }
}
