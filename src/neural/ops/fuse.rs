//! Joins fused ops to Candle's autograd.
//!
//! Candle adds every gradient to a tensor of zeros that it makes for the purpose, which would take a fifth of a step. So
//! gradients go from one fused op to the next, and to the weights, in totals of our own. Candle only orders the work: it sees
//! each op as a proxy of one value, and the op's output as a second op on that, for its own ops to use.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use candle_core::backprop::GradStore;
use candle_core::{CpuStorage, CustomOp1, CustomOp2, CustomOp3, Device, Layout, Result, Shape, Tensor, TensorId, bail};

use super::Pass;
use super::simd::{add_scaled, wide};
use super::slices::{lend, read};

/// A tiny gradient counts as zero. A confident model has many, and their products are subnormal and slow.
#[inline(always)]
pub(super) fn unless_negligible(gradient: f32) -> f32 {
    if gradient.abs() < 1e-12 { 0.0 } else { gradient }
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Where the gradient of one tensor is summed.
#[derive(Debug, Clone, Default)]
struct Total(Arc<Mutex<Vec<f32>>>);

impl Total {
    fn add(&self, gradient: Vec<f32>) {
        let mut sums = lock(&self.0);
        if sums.is_empty() {
            *sums = gradient;
        } else {
            wide(
                #[inline(always)]
                || add_scaled(&mut sums, 1.0, &gradient),
            );
        }
    }

    fn take(&self) -> Vec<f32> {
        std::mem::take(&mut lock(&self.0))
    }
}

/// The totals of one pass: that of each fused op's output, with its proxy, and that of each variable, with the variable.
#[derive(Debug, Clone, Default)]
pub struct Tape(Arc<Mutex<HashMap<TensorId, (Tensor, Total)>>>);

impl Tape {
    fn entry(&self, tensor: &Tensor) -> Option<(Tensor, Total)> {
        let mut entries = lock(&self.0);
        if tensor.is_variable() {
            entries.entry(tensor.id()).or_insert_with(|| (tensor.clone(), Total::default()));
        }
        entries.get(&tensor.id()).cloned()
    }
}

impl Pass {
    /// The gradients of the loss that `work` gives, with whatever else it gives.
    pub fn differentiate<R>(
        self,
        work: impl FnOnce(&mut Self) -> anyhow::Result<(R, Tensor)>,
    ) -> anyhow::Result<(R, GradStore)> {
        let tape = Tape::default();
        let (result, loss) = work(&mut Self { tape: self.is_fused().then(|| tape.clone()), ..self })?;
        let (mut gradients, mut ours) = (loss.backward()?, GradStore::default());
        for (tensor, total) in lock(&tape.0).values().filter(|(tensor, _)| tensor.is_variable()) {
            let gradient = total.take();
            if !gradient.is_empty() {
                ours.insert(tensor, Tensor::from_vec(gradient, tensor.shape(), &Device::Cpu)?);
            }
        }
        gradients.extend(ours)?;
        Ok((result, gradients))
    }

    /// Whether a fused op on `x` may take all these weights.
    pub(super) fn tapes(&self, x: &Tensor, weights: &[&Tensor]) -> bool {
        self.tape.is_some() && x.track_op() && weights.iter().all(|weight| weight.is_variable())
    }

    /// One differentiable op. `backward` takes the inputs, the output and the output's gradient, and may give nothing for
    /// an input that is not learned. Only three may be learned, beside weights that the pass `tapes`.
    pub(super) fn fuse<const N: usize>(
        &self,
        inputs: [&Tensor; N],
        shape: (usize, usize),
        forward: impl FnOnce([&[f32]; N]) -> Vec<f32>,
        backward: impl Fn([&[f32]; N], &[f32], Vec<f32>) -> [Vec<f32>; N] + Send + Sync + 'static,
    ) -> Result<Tensor> {
        let values = lend(inputs, forward)?;
        if !inputs.iter().any(|input| input.track_op()) {
            return Tensor::from_vec(values, shape, &Device::Cpu);
        }
        let (mut shown, mut ways) = (Vec::new(), Vec::new());
        for (at, &input) in inputs.iter().enumerate().filter(|(_, input)| input.track_op()) {
            // Candle must reach the op through at least one input.
            let entry = self.tape.as_ref().filter(|_| !(input.is_variable() && shown.is_empty()));
            ways.push(match entry.and_then(|tape| tape.entry(input)) {
                Some((proxy, total)) => {
                    shown.extend((!input.is_variable()).then_some(proxy));
                    (at, Way::Total(total))
                }
                None => {
                    shown.push(input.clone());
                    (at, Way::Candle(shown.len() - 1))
                }
            });
        }
        let (total, output) = (Total::default(), Arc::new(OnceLock::new()));
        let op = Proxy {
            inputs: inputs.map(Tensor::detach).into(),
            ways,
            output: output.clone(),
            total: total.clone(),
            backward: Box::new(move |all, dy| backward(std::array::from_fn(|at| all[at]), all[N], dy).into()),
        };
        let proxy = match shown.as_slice() {
            [first] => first.apply_op1(op),
            [first, second] => first.apply_op2(second, op),
            [first, second, third] => first.apply_op3(second, third, op),
            _ => bail!("a fused op has more than three learned inputs"),
        }?;
        let y = proxy.apply_op1(Output { values: Mutex::new(values), shape: shape.into(), total: total.clone() })?;
        output.get_or_init(|| y.detach());
        if let Some(tape) = &self.tape {
            lock(&tape.0).insert(y.id(), (proxy, total));
        }
        Ok(y)
    }
}

/// Where the gradient of an input goes.
enum Way {
    Total(Total),
    /// As that of the proxy's argument with this number.
    Candle(usize),
}

type Backward = dyn Fn(&[&[f32]], Vec<f32>) -> Vec<Vec<f32>> + Send + Sync;
type Gradient = Option<Tensor>;

struct Proxy {
    inputs: Vec<Tensor>,
    /// Of the learned inputs, each with its number.
    ways: Vec<(usize, Way)>,
    output: Arc<OnceLock<Tensor>>,
    total: Total,
    backward: Box<Backward>,
}

impl Proxy {
    fn value() -> Result<(CpuStorage, Shape)> {
        Ok((CpuStorage::F32(vec![0.0]), ().into()))
    }

    /// An argument that is another proxy gets this one's `zero`, since Candle insists on a gradient for each.
    fn gradients<const N: usize>(&self, zero: &Tensor) -> Result<[Gradient; N]> {
        let mut dy = self.total.take();
        wide(
            #[inline(always)]
            || dy.iter_mut().for_each(|dy| *dy = unless_negligible(*dy)),
        );
        let tensors = Vec::from_iter(self.inputs.iter().chain(self.output.get()));
        let mut all = read(&tensors, |values| (self.backward)(values, dy))?;
        let mut gradients = std::array::from_fn(|_| Some(zero.clone()));
        for (at, way) in &self.ways {
            let (gradient, shape) = (std::mem::take(&mut all[*at]), self.inputs[*at].shape());
            match way {
                Way::Total(total) => total.add(gradient),
                Way::Candle(argument) => gradients[*argument] = Some(Tensor::from_vec(gradient, shape, &Device::Cpu)?),
            }
        }
        Ok(gradients)
    }
}

impl CustomOp1 for Proxy {
    fn name(&self) -> &'static str {
        "fused"
    }

    fn cpu_fwd(&self, _: &CpuStorage, _: &Layout) -> Result<(CpuStorage, Shape)> {
        Self::value()
    }

    fn bwd(&self, _: &Tensor, _: &Tensor, zero: &Tensor) -> Result<Gradient> {
        self.gradients(zero).map(|[gradient]| gradient)
    }
}

impl CustomOp2 for Proxy {
    fn name(&self) -> &'static str {
        "fused"
    }

    fn cpu_fwd(&self, _: &CpuStorage, _: &Layout, _: &CpuStorage, _: &Layout) -> Result<(CpuStorage, Shape)> {
        Self::value()
    }

    fn bwd(&self, _: &Tensor, _: &Tensor, _: &Tensor, zero: &Tensor) -> Result<(Gradient, Gradient)> {
        self.gradients(zero).map(Into::into)
    }
}

impl CustomOp3 for Proxy {
    fn name(&self) -> &'static str {
        "fused"
    }

    fn cpu_fwd(
        &self,
        _: &CpuStorage,
        _: &Layout,
        _: &CpuStorage,
        _: &Layout,
        _: &CpuStorage,
        _: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        Self::value()
    }

    fn bwd(
        &self,
        _: &Tensor,
        _: &Tensor,
        _: &Tensor,
        _: &Tensor,
        zero: &Tensor,
    ) -> Result<(Gradient, Gradient, Gradient)> {
        self.gradients(zero).map(Into::into)
    }
}

/// Gives out values that are already computed.
struct Output {
    values: Mutex<Vec<f32>>,
    shape: Shape,
    total: Total,
}

impl CustomOp1 for Output {
    fn name(&self) -> &'static str {
        "fused output"
    }

    fn cpu_fwd(&self, _: &CpuStorage, _: &Layout) -> Result<(CpuStorage, Shape)> {
        Ok((CpuStorage::F32(std::mem::take(&mut lock(&self.values))), self.shape.clone()))
    }

    fn bwd(&self, proxy: &Tensor, _: &Tensor, dy: &Tensor) -> Result<Gradient> {
        self.total.add(lend([dy], |[dy]| dy.to_vec())?);
        proxy.zeros_like().map(Some)
    }
}
