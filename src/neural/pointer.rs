//! The output layer: generating, pointing, the soft switch between them, and the loss.

use candle_core::{Result, Tensor};
use candle_nn::ops::sigmoid;

use super::layers::Linear;
use super::ops::Pass;
use super::{Builder, Cache, Memory, Shape, StepInput};

/// The network's answer for each of several steps.
pub struct Prediction {
    /// [steps, outputs]
    pub vocabulary: Tensor,
    /// [steps, source tokens], zero past the end of a shorter source.
    pub attention: Tensor,
    /// [steps, 1]
    pub p_gen: Tensor,
    /// The attention that is supervised, its heads side by side. Where the pointer shares it, it is `attention`.
    pub heads: Tensor,
}

/// The right answer at one step. A number may be both generated and copied.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Target {
    pub generate: Option<usize>,
    pub copy: Vec<usize>,
    /// The source tokens that attention should be spread over. Empty where it is left free.
    pub attend: Vec<usize>,
    /// The number of steps that its attention loss is a mean over. Without it, the loss is summed.
    pub mean_of: Option<usize>,
}

pub struct Pointer {
    query: Linear,
    hidden: Linear,
    vocabulary: Linear,
    switch: Option<Linear>,
    /// How much a step shuns, or seeks, what earlier steps attended to.
    coverage: Option<Linear>,
}

impl Pointer {
    pub fn new(builder: &mut Builder, shape: &Shape) -> anyhow::Result<Self> {
        let (width, design) = (shape.decoder.width, shape.design);
        Ok(Self {
            query: builder.linear("pointer.query", width, width)?,
            hidden: builder.linear("pointer.hidden", 2 * width, 2 * width)?,
            vocabulary: builder.linear("pointer.vocabulary", 2 * width, shape.outputs)?,
            switch: design.pointer.then(|| builder.linear("pointer.switch", 3 * width, 1)).transpose()?,
            coverage: design.coverage.then(|| builder.linear("pointer.coverage", width, 1)).transpose()?,
        })
    }

    /// One head of attention serves as the copy distribution and gives the context `c`. With the decoder's state `s`
    /// and its input `x`, `p_gen = σ(w · [c, s, x] + b)`.
    pub fn forward(
        &self,
        steps: &[StepInput],
        [input, state]: [&Tensor; 2],
        memory: &Memory,
        cache: &mut Cache,
        pass: &Pass,
    ) -> Result<Prediction> {
        let ([keys, values], source) = (memory.pointed(), memory.links(steps));
        let mut attention = pass.attend(&self.query.forward(state, pass)?, keys, None, &source, 1)?;
        if let Some(coverage) = &self.coverage {
            attention = cover(&attention, &coverage.forward(state, pass)?, steps, memory, cache, pass)?;
        }
        let context = pass.mix(&attention, values, &source, 1)?;
        let hidden = pass.gelu(&self.hidden.forward(&Tensor::cat(&[&context, state], 1)?, pass)?)?;
        Ok(Prediction {
            vocabulary: pass.softmax(&self.vocabulary.forward(&hidden, pass)?)?,
            p_gen: match &self.switch {
                Some(switch) => sigmoid(&switch.forward(&Tensor::cat(&[&context, state, input], 1)?, pass)?)?,
                None => Tensor::ones((steps.len(), 1), state.dtype(), &pass.device)?,
            },
            heads: attention.clone(),
            attention,
        })
    }
}

/// Attention whose scores have `gain × tanh(coverage)` added, where a token's coverage is its attention so far.
fn cover(
    attention: &Tensor,
    gain: &Tensor,
    steps: &[StepInput],
    memory: &Memory,
    cache: &mut Cache,
    pass: &Pass,
) -> Result<Tensor> {
    let (used, width) = (attention.dim(1)?, memory.rows.iter().map(|rows| rows.len()).max().unwrap_or(0));
    let (attention, gain) = (attention.pad_with_zeros(1, 0, width - used)?, gain.clamp(-20.0, 20.0)?);
    // A state is a step's attention, and beside it the coverage after that step.
    let states =
        cache.recur(steps, &Tensor::zeros((1, 2 * width), gain.dtype(), &pass.device)?, |initial, chain| {
            chain.unroll(initial, pass, |rows, before| {
                let (covered, rows) = (before.narrow(1, width, width)?, || rows.iter().copied());
                let factors = covered.tanh()?.broadcast_mul(&pass.rows(&gain, rows())?)?.exp()?;
                let weights = (pass.rows(&attention, rows())? * factors)?;
                let weights = weights.broadcast_div(&weights.sum_keepdim(1)?)?;
                Tensor::cat(&[&weights, &(covered + &weights)?], 1)
            })
        })?;
    states.narrow(1, 0, used)?.contiguous()
}

impl Prediction {
    /// Summed over the steps: the negative log of the mixture, which no grammar masks, and the squared error of
    /// attention from Yin et al. (2021), as a mean over the heads. That is their Eq. 1, or if it is `complementary`
    /// their Eq. 2, which counts only the tokens outside the span.
    pub fn losses(&self, targets: &[Target], complementary: bool) -> Result<(Tensor, Tensor)> {
        let ((steps, width), device) = (self.attention.dims2()?, self.attention.device());
        let (mut prior, mut counted) = (vec![0f32; steps * width], vec![0f32; steps * width]);
        for (step, target) in targets.iter().enumerate().filter(|(_, target)| !target.attend.is_empty()) {
            let [share, weight] =
                [target.attend.len(), target.mean_of.unwrap_or(1)].map(|count| (count as f32).recip());
            counted[step * width..][..width].fill(weight);
            for at in target.attend.iter().map(|token| step * width + token) {
                (prior[at], counted[at]) = (share, weight * f32::from(!complementary));
            }
        }
        let matrix = |values: Vec<f32>| Tensor::from_vec(values, (steps, ()), device);
        // The sum of each step's right columns. Candle gathers a zero for the largest index.
        let right = |table: &Tensor, columns: fn(&Target) -> &[usize]| {
            let most = targets.iter().map(|target| columns(target).len()).max().unwrap_or(0).max(1);
            let column = |target, at: usize| columns(target).get(at).map_or(u32::MAX, |&column| column as u32);
            let padded = targets.iter().flat_map(|target| (0..most).map(move |at| column(target, at)));
            table.gather(&Tensor::from_vec(padded.collect(), (steps, most), device)?, 1)?.sum_keepdim(1)
        };
        let generated = (right(&self.vocabulary, |target| target.generate.as_slice())? * &self.p_gen)?;
        let copied = (right(&self.attention, |target| &target.copy)? * (1.0 - &self.p_gen)?)?;
        let likelihood = ((generated + copied)? + 1e-12)?.log()?.sum_all()?;
        let heads = self.heads.reshape((steps, (), width))?;
        let error = heads.broadcast_sub(&matrix(prior)?.unsqueeze(1)?)?.sqr()?.mean(1)?;
        Ok((likelihood.neg()?, (error * matrix(counted)?)?.sum_all()?))
    }
}
