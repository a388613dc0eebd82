//! A network with its optimiser, and one step of learning.

use anyhow::{Result, anyhow};
use candle_core::backprop::GradStore;

use super::lesson::Lesson;
use super::{Recipe, Supervision};
use crate::neural::{AdamW, Builder, Network, Pass, Shape, Weights};

/// Candle walks a graph by recursion, and coverage makes one that is thousands of ops deep.
const STACK: usize = 64 << 20;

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

    /// Takes step number `step`, counted from 1, and returns the mean negative log-likelihood of a turn before it.
    /// On the CPU each share has a thread: Candle's own parallelism gains nothing at these sizes.
    pub fn learn(&self, shares: &[Lesson], step: usize, rates: [f32; 2]) -> Result<f32> {
        let turns = shares.iter().map(Lesson::turns).sum::<usize>() as f64;
        let study = |at: usize| -> Result<(f32, GradStore)> {
            let seed = self.recipe.seed ^ ((step * shares.len() + at) as u64) << 20;
            let mut pass = self.pass.clone().with_dropout(self.recipe.dropout, seed);
            let prediction = shares[at].predict(&self.network, &mut pass)?;
            let (likelihood, attention) =
                prediction.losses(&shares[at].targets, self.recipe.supervise == Supervision::Complementary)?;
            let loss = ((&likelihood + attention * f64::from(self.recipe.attention_weight))? / turns)?;
            Ok((likelihood.to_scalar::<f32>()? / turns as f32, loss.backward()?))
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
        let (losses, gradients): (Vec<f32>, Vec<GradStore>) = results?.into_iter().unzip();
        self.optimiser.step(&gradients, step, rates)?;
        Ok(losses.iter().sum())
    }
}
