//! The output layer: generating, pointing, the soft switch between them, and the loss.

use candle_core::{Result, Tensor};
use candle_nn::ops::{sigmoid, softmax};

use super::Shape;
use super::layers::Linear;
use super::ops::{Links, Pass};
use super::weights::Builder;

/// The network's answer for each of several steps.
pub struct Prediction {
    /// [steps, outputs]
    pub vocabulary: Tensor,
    /// [steps, source tokens], zero past the end of a shorter source.
    pub attention: Tensor,
    /// [steps, 1]
    pub p_gen: Tensor,
}

/// The right answer at one step. A number may be both generated and copied.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Target {
    pub generate: Option<usize>,
    pub copy: Vec<usize>,
    /// The source tokens that attention should be spread over. Empty where it is left free.
    pub attend: Vec<usize>,
}

pub struct Pointer {
    query: Linear,
    hidden: Linear,
    vocabulary: Linear,
    switch: Linear,
}

impl Pointer {
    pub fn new(builder: &mut Builder, shape: &Shape) -> anyhow::Result<Self> {
        let width = shape.decoder.width;
        Ok(Self {
            query: builder.linear("pointer.query", width, width)?,
            hidden: builder.linear("pointer.hidden", 2 * width, 2 * width)?,
            vocabulary: builder.linear("pointer.vocabulary", 2 * width, shape.outputs)?,
            switch: builder.linear("pointer.switch", 3 * width, 1)?,
        })
    }

    /// One head of attention serves as the copy distribution and gives the context `c`. With the decoder's state `s`
    /// and its input `x`, `p_gen = σ(w · [c, s, x] + b)`.
    pub fn forward(
        &self,
        input: &Tensor,
        state: &Tensor,
        [keys, values]: &[Tensor; 2],
        source: &Links,
        pass: &Pass,
    ) -> Result<Prediction> {
        let attention = pass.attend(&self.query.forward(state, pass)?, keys, source, 1)?;
        let context = pass.mix(&attention, values, source, 1)?;
        let hidden = pass.gelu(&self.hidden.forward(&Tensor::cat(&[&context, state], 1)?, pass)?)?;
        Ok(Prediction {
            vocabulary: softmax(&self.vocabulary.forward(&hidden, pass)?, 1)?,
            p_gen: sigmoid(&self.switch.forward(&Tensor::cat(&[&context, state, input], 1)?, pass)?)?,
            attention,
        })
    }
}

impl Prediction {
    /// Summed over the steps: the negative log of the mixture, which no grammar masks, and the squared error of
    /// attention from Yin et al. (2021), Eq. 1.
    pub fn losses(&self, targets: &[Target]) -> Result<(Tensor, Tensor)> {
        let ((steps, outputs), width) = (self.vocabulary.dims2()?, self.attention.dim(1)?);
        let (mut generate, mut copy) = (vec![0f32; steps * outputs], vec![0f32; steps * width]);
        let (mut prior, mut supervised) = (vec![0f32; steps * width], vec![0f32; steps]);
        for (step, target) in targets.iter().enumerate() {
            target.generate.iter().for_each(|symbol| generate[step * outputs + symbol] = 1.0);
            target.copy.iter().for_each(|token| copy[step * width + token] = 1.0);
            let share = (target.attend.len() as f32).recip();
            target.attend.iter().for_each(|token| prior[step * width + token] = share);
            supervised[step] = f32::from(!target.attend.is_empty());
        }
        let matrix = |values: Vec<f32>| Tensor::from_vec(values, (steps, ()), self.p_gen.device());
        let generated = ((&self.vocabulary * matrix(generate)?)?.sum_keepdim(1)? * &self.p_gen)?;
        let copied = ((&self.attention * matrix(copy)?)?.sum_keepdim(1)? * (1.0 - &self.p_gen)?)?;
        let likelihood = ((generated + copied)? + 1e-12)?.log()?.sum_all()?;
        let error = ((&self.attention - matrix(prior)?)?.sqr()?.sum_keepdim(1)? * matrix(supervised)?)?;
        Ok((likelihood.neg()?, error.sum_all()?))
    }
}
