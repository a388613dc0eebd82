//! A network with its optimiser, and one step of learning.

use anyhow::{Result, anyhow};
use candle_core::Tensor;
use candle_core::backprop::GradStore;

use super::lesson::Lesson;
use super::{Recipe, Supervision};
use crate::neural::{AdamW, Builder, Network, Pass, Shape, Weights, unused_loss};

/// Candle walks a graph by recursion, and coverage makes one that is thousands of ops deep.
const STACK: usize = 64 << 20;
/// The head shares no weights with the parser, and Adam ignores scale. A small loss only keeps it out of the clipping.
const HEAD_WEIGHT: f64 = 0.02;

pub struct Learner<'a> {
    recipe: &'a Recipe,
    builder: Builder,
    network: Network,
    optimiser: AdamW,
    pass: Pass,
}

impl<'a> Learner<'a> {
    /// `weights` may hold the optimiser's moments too.
    pub fn new(weights: Weights, shape: &Shape, recipe: &'a Recipe, pass: Pass) -> Result<Self> {
        let mut builder = Builder::trainable(weights.clone(), &pass, recipe.seed);
        let network = Network::new(&mut builder, shape)?;
        let optimiser = AdamW::new(builder.variables(), &weights, &pass)?;
        Ok(Self { recipe, builder, network, optimiser, pass })
    }

    pub fn weights(&self) -> Result<Weights> {
        self.builder.snapshot()
    }

    /// All that is needed to carry on.
    pub fn state(&self) -> Result<Weights> {
        let mut state = self.weights()?;
        self.optimiser.save(&mut state)?;
        Ok(state)
    }

    /// The optimiser's running mean of each variable's gradient.
    pub fn gradients(&self) -> Result<Vec<Tensor>> {
        let state = self.state()?;
        self.builder.variables().iter().map(|(name, _)| state.floats(&format!("moment0.{name}"))).collect()
    }

    /// Takes step number `step`, counted from 1, and returns the mean negative log-likelihood of a turn before it. That
    /// stays on the device, since reading it waits for a GPU to finish.
    /// On the CPU each share has a thread: Candle's own parallelism gains nothing at these sizes.
    pub fn learn(&self, shares: &[Lesson], step: usize, rates: [f32; 2]) -> Result<Tensor> {
        let turns = shares.iter().map(Lesson::turns).sum::<usize>() as f64;
        let study = |at: usize| -> Result<(Tensor, GradStore)> {
            let seed = self.recipe.seed ^ ((step * shares.len() + at) as u64) << 20;
            self.pass.clone().with_dropout(self.recipe.dropout, seed).differentiate(|pass| {
                let (prediction, memory) = shares[at].predict(&self.network, pass)?;
                let (likelihood, attention) =
                    prediction.losses(&shares[at].targets, self.recipe.supervise == Supervision::Complementary)?;
                let mut loss = (&likelihood + attention * f64::from(self.recipe.attention_weight))?;
                if let Some(unused) = self.network.unused(&shares[at].accounts, &memory, pass)? {
                    loss = (loss + unused_loss(&unused, &shares[at].unused)? * HEAD_WEIGHT)?;
                }
                Ok(((likelihood.detach() / turns)?, (loss / turns)?))
            })
        };
        let results: Result<Vec<_>> = if self.pass.device.is_cpu() {
            std::thread::scope(|scope| {
                let others: Vec<_> = (1..shares.len())
                    .map(|at| std::thread::Builder::new().stack_size(STACK).spawn_scoped(scope, move || study(at)))
                    .collect();
                let others = others.into_iter().map(|other| other?.join().map_err(|_| anyhow!("a thread stopped"))?);
                std::iter::once(study(0)).chain(others).collect()
            })
        } else {
            (0..shares.len()).map(study).collect()
        };
        let (losses, gradients): (Vec<Tensor>, Vec<GradStore>) = results?.into_iter().unzip();
        self.optimiser.step(&gradients, step, rates)?;
        Ok(Tensor::stack(&losses, 0)?.sum_all()?)
    }
}
