//! AdamW with clipping, over the gradients of several shares of a batch.

use anyhow::{Result, anyhow, ensure};
use candle_core::backprop::GradStore;
use candle_core::{DType, Tensor, Var};

use super::network::PRETRAINED;
use super::ops::Route;
use super::ops::cuda::{Argument, WARP, address, launch};
use super::ops::simd::{add_scaled, dot, wide};
use super::ops::slices::{read, write};
use super::{Pass, Weights};

const BETAS: (f32, f32) = (0.9, 0.98);
const EPSILON: f32 = 1e-7;
const WEIGHT_DECAY: f32 = 0.02;
/// The largest norm of a step's gradient.
const CLIP: f32 = 1.0;
const PARTIAL_SUMS: usize = 1024;
/// The weights that one warp of the CUDA route updates.
const STRETCH: usize = 4096;

/// Variables that are updated as one vector. With our own kernels each has a slot of its own. The plain route's cost is
/// in the number of ops, so there all that share a rate and a decay share a slot.
struct Slot {
    variables: Vec<(String, Var)>,
    kind: Kind,
    /// The running means of the gradient and of its square.
    moments: [Var; 2],
}

#[derive(Clone, Copy, PartialEq)]
struct Kind {
    pretrained: bool,
    decays: bool,
}

pub struct AdamW {
    slots: Vec<Slot>,
    route: Route,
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
        let mut groups: Vec<(Kind, Vec<(String, Var)>)> = Vec::new();
        for named @ (name, variable) in variables {
            let kind = Kind { pretrained: name.starts_with(PRETRAINED), decays: variable.rank() == 2 };
            match groups.iter_mut().find(|group| group.0 == kind && pass.route == Route::Plain) {
                Some((_, group)) => group.push(named.clone()),
                None => groups.push((kind, vec![named.clone()])),
            }
        }
        let mut slots = Vec::new();
        for (kind, variables) in groups {
            let moment = |which: usize| {
                Var::from_tensor(&join(&variables, |name, variable| {
                    let saved = saved.floats(&format!("moment{which}.{name}"));
                    saved.map_or_else(|_| variable.zeros_like(), |moment| moment.to_device(variable.device()))
                })?)
            };
            slots.push(Slot { moments: [moment(0)?, moment(1)?], variables, kind });
        }
        Ok(Self { route: pass.route, slots })
    }

    pub fn save(&self, into: &mut Weights) -> Result<()> {
        for slot in &self.slots {
            for (which, moment) in slot.moments.iter().enumerate() {
                for ((name, _), part) in slot.variables.iter().zip(slot.split(moment)?) {
                    into.insert(&format!("moment{which}.{name}"), &part)?;
                }
            }
        }
        Ok(())
    }

    /// Takes step number `step`, counted from 1, along the sum of `shares`. `rates` are for the pretrained weights and
    /// for the rest.
    pub fn step(&self, shares: &[GradStore], step: usize, rates: [f32; 2]) -> Result<()> {
        let unbias = (1.0 - BETAS.1.powi(step as i32)).sqrt() / (1.0 - BETAS.0.powi(step as i32));
        let update = |slot: &Slot, clip: f32| {
            let rate = rates[usize::from(!slot.kind.pretrained)];
            let decay = if slot.kind.decays { WEIGHT_DECAY } else { 0.0 };
            Update { clip, rate: rate * unbias, keep: 1.0 - rate * decay }
        };
        if self.route == Route::Cuda {
            return self.step_on_cuda(shares, |slot| update(slot, 1.0));
        }
        let threads = if self.fused() { shares.len() } else { 1 };
        let summed = self.spread(threads, |_, slot| self.sum(slot, shares))?;
        let squares: Vec<&Tensor> = summed.iter().map(|(_, square)| square).collect();
        let norm = Tensor::stack(&squares, 0)?.sum_all()?.to_scalar::<f32>()?.sqrt();
        ensure!(norm.is_finite(), "training diverged at step {step}: lower the learning rates");
        self.spread(threads, |at, slot| {
            let update = update(slot, (CLIP / norm).min(1.0));
            Ok(if self.fused() { slot.fused(&summed[at].0, update) } else { slot.plain(&summed[at].0, update) }?)
        })?;
        Ok(())
    }

    /// Two launches for all variables. The norm stays on the device, so divergence shows only in the next loss.
    fn step_on_cuda(&self, shares: &[GradStore], update: impl Fn(&Slot) -> Update) -> Result<()> {
        let (mut gradients, mut stretches) = (Vec::new(), Vec::<i64>::new());
        for slot in &self.slots {
            let (gradient, Update { rate, keep, .. }) = (self.gradient(slot, shares)?, update(slot));
            let [means, squares] = &slot.moments;
            let starts = [address(&slot.variables[0].1)?, address(means)?, address(squares)?, address(&gradient)?];
            for first in (0..gradient.elem_count()).step_by(STRETCH) {
                stretches.extend(starts.map(|start| start as i64 + (first * size_of::<f32>()) as i64));
                stretches.push(STRETCH.min(gradient.elem_count() - first) as i64);
                stretches.push(i64::from(rate.to_bits()) | i64::from(keep.to_bits()) << 32);
            }
            gradients.push(gradient);
        }
        let Some(device) = gradients.first().map(Tensor::device) else { return Ok(()) };
        let (stretches, total) = (Tensor::from_vec(stretches, ((), 6), device)?, Tensor::zeros(1, DType::F32, device)?);
        let threads = stretches.dim(0)? * WARP;
        launch("squared_norm", threads, &total, &[Argument::Tensor(&stretches)])?;
        let constants = [CLIP, BETAS.0, BETAS.1, EPSILON].map(Argument::Float);
        Ok(launch("adam", threads, &stretches, &[&[Argument::Tensor(&total)][..], &constants].concat())?)
    }

    fn fused(&self) -> bool {
        self.route == Route::Fused
    }

    fn gradient(&self, slot: &Slot, shares: &[GradStore]) -> candle_core::Result<Tensor> {
        join(&slot.variables, |_, variable| {
            let mut parts = shares.iter().filter_map(|share| share.get(variable));
            // A batch may leave a part unused, as one of single turns does the conversation's RNN.
            let first = parts.next().map_or_else(|| variable.zeros_like(), |first| first.detach().contiguous())?;
            parts.try_fold(first, |total, part| {
                if !self.fused() {
                    return total + part.detach();
                }
                write(&total, |total| read(&[part], |part| add_scaled(total, 1.0, part[0])))?;
                Ok(total)
            })
        })
    }

    /// A slot's gradient and its squared norm.
    fn sum(&self, slot: &Slot, shares: &[GradStore]) -> Result<(Tensor, Tensor)> {
        let total = self.gradient(slot, shares)?;
        let square = if self.fused() {
            Tensor::new(read(&[&total], |total| dot(total[0], total[0]))?, total.device())?
        } else {
            // In two stages, since Candle gives each sum to one block of a GPU's threads.
            let padding = total.elem_count().next_multiple_of(PARTIAL_SUMS) - total.elem_count();
            total.sqr()?.pad_with_zeros(0, 0, padding)?.reshape((PARTIAL_SUMS, ()))?.sum(1)?.sum_all()?
        };
        Ok((total, square))
    }

    /// Does `work` for each slot, on so many threads, and gives the results in order.
    fn spread<R: Send>(&self, threads: usize, work: impl Fn(usize, &Slot) -> Result<R> + Sync) -> Result<Vec<R>> {
        let size = |slot: &Slot| slot.moments[0].elem_count();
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

/// What `part` gives for each variable, in one vector.
fn join(
    variables: &[(String, Var)],
    part: impl Fn(&str, &Var) -> candle_core::Result<Tensor>,
) -> candle_core::Result<Tensor> {
    let parts = variables.iter().map(|(name, variable)| part(name, variable)?.detach().flatten_all());
    Tensor::cat(&parts.collect::<candle_core::Result<Vec<_>>>()?, 0)
}

impl Slot {
    /// Undoes `join`.
    fn split(&self, vector: &Tensor) -> candle_core::Result<Vec<Tensor>> {
        let (mut parts, mut start) = (Vec::new(), 0);
        for (_, variable) in &self.variables {
            parts.push(vector.narrow(0, start, variable.elem_count())?.reshape(variable.shape())?);
            start += variable.elem_count();
        }
        Ok(parts)
    }

    fn plain(&self, gradient: &Tensor, update: Update) -> candle_core::Result<()> {
        let scale = |tensor: &Tensor, factor: f32| tensor.detach() * f64::from(factor);
        let gradient = scale(gradient, update.clip)?;
        let mean = (scale(&self.moments[0], BETAS.0)? + scale(&gradient, 1.0 - BETAS.0)?)?;
        let square = (scale(&self.moments[1], BETAS.1)? + scale(&gradient.sqr()?, 1.0 - BETAS.1)?)?;
        let direction = (&mean / (square.sqrt()? + f64::from(EPSILON))?)?;
        let weights = join(&self.variables, |_, variable| Ok(variable.as_tensor().clone()))?;
        let weights = (scale(&weights, update.keep)? - scale(&direction, update.rate)?)?;
        for ((_, variable), part) in self.variables.iter().zip(self.split(&weights)?) {
            variable.set(&part)?;
        }
        self.moments[0].set(&mean)?;
        self.moments[1].set(&square)
    }

    fn fused(&self, gradient: &Tensor, update: Update) -> candle_core::Result<()> {
        write(&self.variables[0].1, |weights| {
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
