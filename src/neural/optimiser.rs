//! AdamW with clipping, over the gradients of several shares of a batch.

use anyhow::{Result, anyhow, ensure};
use candle_core::backprop::GradStore;
use candle_core::{Tensor, Var};

use super::network::PRETRAINED;
use super::ops::fuse::{read, write};
use super::ops::simd::{add_scaled, dot, wide};
use super::{Pass, Weights};

const BETAS: (f32, f32) = (0.9, 0.98);
const EPSILON: f32 = 1e-7;
const WEIGHT_DECAY: f32 = 0.02;
/// The largest norm of a step's gradient.
const CLIP: f32 = 1.0;

struct Slot {
    name: String,
    variable: Var,
    /// The running means of the gradient and of its square.
    moments: [Var; 2],
}

pub struct AdamW {
    slots: Vec<Slot>,
    fused: bool,
}

/// The factors of one variable's update.
#[derive(Clone, Copy)]
struct Update {
    clip: f32,
    rate: f32,
    keep: f32,
}

impl AdamW {
    /// Takes up the moments in `saved`, if there are any.
    pub fn new(variables: &[(String, Var)], saved: &Weights, pass: &Pass) -> Result<Self> {
        let mut slots = Vec::new();
        for (name, variable) in variables {
            let moment = |which: usize| match saved.floats(&format!("moment{which}.{name}")) {
                Ok(moment) => Var::from_tensor(&moment.to_device(variable.device())?),
                Err(_) => Var::from_tensor(&variable.zeros_like()?),
            };
            slots.push(Slot { name: name.clone(), variable: variable.clone(), moments: [moment(0)?, moment(1)?] });
        }
        Ok(Self { fused: pass.is_fused(), slots })
    }

    pub fn save(&self, into: &mut Weights) -> Result<()> {
        for slot in &self.slots {
            for (which, moment) in slot.moments.iter().enumerate() {
                into.insert(&format!("moment{which}.{}", slot.name), moment)?;
            }
        }
        Ok(())
    }

    /// Takes step number `step`, counted from 1, along the sum of `shares`. `rates` are for the pretrained weights and
    /// for the rest.
    pub fn step(&self, shares: &[GradStore], step: usize, rates: [f32; 2]) -> Result<()> {
        let threads = if self.fused { shares.len() } else { 1 };
        let summed = self.spread(threads, |_, slot| self.sum(slot, shares))?;
        let squares: Vec<&Tensor> = summed.iter().map(|(_, square)| square).collect();
        let norm = Tensor::stack(&squares, 0)?.sum_all()?.to_scalar::<f32>()?.sqrt();
        ensure!(norm.is_finite(), "training diverged at step {step}: lower the learning rates");
        let unbias = (1.0 - BETAS.1.powi(step as i32)).sqrt() / (1.0 - BETAS.0.powi(step as i32));
        self.spread(threads, |at, slot| {
            let rate = rates[usize::from(!slot.name.starts_with(PRETRAINED))];
            let decay = if slot.variable.rank() == 2 { WEIGHT_DECAY } else { 0.0 };
            let update = Update { clip: (CLIP / norm).min(1.0), rate: rate * unbias, keep: 1.0 - rate * decay };
            Ok(if self.fused { slot.fused(&summed[at].0, update) } else { slot.plain(&summed[at].0, update) }?)
        })?;
        Ok(())
    }

    /// A variable's gradient and its squared norm.
    fn sum(&self, slot: &Slot, shares: &[GradStore]) -> Result<(Tensor, Tensor)> {
        let mut parts = shares.iter().filter_map(|share| share.get(&slot.variable));
        // A batch may leave a part unused, as one of single turns does the conversation's RNN.
        let first = parts.next().map_or_else(|| slot.variable.zeros_like(), |first| Ok(first.detach()))?;
        if !self.fused {
            let total = parts.try_fold(first, |total, part| total + part)?;
            return Ok((total.clone(), total.sqr()?.sum_all()?));
        }
        let total = first.contiguous()?;
        for part in parts {
            write(&total, |total| read(&[part], |part| add_scaled(total, 1.0, part[0])))?;
        }
        let square = read(&[&total], |total| dot(total[0], total[0]))?;
        Ok((total, Tensor::new(square, slot.variable.device())?))
    }

    /// Does `work` for each slot, on so many threads, and gives the results in order.
    fn spread<R: Send>(&self, threads: usize, work: impl Fn(usize, &Slot) -> Result<R> + Sync) -> Result<Vec<R>> {
        let size = |slot: &Slot| slot.variable.elem_count();
        let share = self.slots.iter().map(size).sum::<usize>().div_ceil(threads.max(1));
        let (mut parts, mut before) = (vec![Vec::new(); threads.max(1)], 0);
        for (at, slot) in self.slots.iter().enumerate() {
            parts[before / share].push((at, slot));
            before += size(slot);
        }
        let run =
            |part: &Vec<(usize, &Slot)>| part.iter().map(|&(at, slot)| work(at, slot)).collect::<Result<Vec<R>>>();
        std::thread::scope(|scope| {
            let others: Vec<_> = parts[1..].iter().map(|part| scope.spawn(|| run(part))).collect();
            let mut results = run(&parts[0])?;
            for other in others {
                results.extend(other.join().map_err(|_| anyhow!("a thread of the optimiser stopped"))??);
            }
            Ok(results)
        })
    }
}

impl Slot {
    fn plain(&self, gradient: &Tensor, update: Update) -> candle_core::Result<()> {
        let scale = |tensor: &Tensor, factor: f32| tensor.detach() * f64::from(factor);
        let gradient = scale(gradient, update.clip)?;
        let mean = (scale(&self.moments[0], BETAS.0)? + scale(&gradient, 1.0 - BETAS.0)?)?;
        let square = (scale(&self.moments[1], BETAS.1)? + scale(&gradient.sqr()?, 1.0 - BETAS.1)?)?;
        let direction = (&mean / (square.sqrt()? + f64::from(EPSILON))?)?;
        self.variable.set(&(scale(&self.variable, update.keep)? - scale(&direction, update.rate)?)?)?;
        self.moments[0].set(&mean)?;
        self.moments[1].set(&square)
    }

    fn fused(&self, gradient: &Tensor, update: Update) -> candle_core::Result<()> {
        write(&self.variable, |weights| {
            write(&self.moments[0], |means| {
                write(&self.moments[1], |squares| {
                    read(&[gradient], |gradient| {
                        wide(
                            #[inline(always)]
                            || descend(weights, means, squares, gradient[0], update),
                        )
                    })
                })
            })
        })
    }
}

#[inline(always)]
fn descend(weights: &mut [f32], means: &mut [f32], squares: &mut [f32], gradient: &[f32], update: Update) {
    for (((weight, mean), square), gradient) in weights.iter_mut().zip(means).zip(squares).zip(gradient) {
        // The tiny terms keep an unused weight's moments from decaying into subnormals, which are slow.
        let gradient = gradient * update.clip + 1e-18;
        *mean = BETAS.0 * *mean + (1.0 - BETAS.0) * gradient;
        *square = BETAS.1 * *square + (1.0 - BETAS.1) * gradient * gradient + 1e-30;
        *weight = *weight * update.keep - update.rate * *mean / (square.sqrt() + EPSILON);
    }
}
