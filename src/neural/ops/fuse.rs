//! Joins kernels that work on slices to Candle's tensors and its autograd.

use std::cell::RefCell;
use std::sync::Mutex;

use candle_core::backprop::GradStore;
use candle_core::{
    CpuStorage, CustomOp1, CustomOp2, CustomOp3, Device, InplaceOp1, Layout, Result, Shape, Storage, Tensor, bail,
};

use super::simd::wide;
use super::tape::Tape;

/// A tiny gradient counts as zero. A confident model has many, and their products are subnormal and slow.
#[inline(always)]
pub(super) fn unless_negligible(gradient: f32) -> f32 {
    if gradient.abs() < 1e-12 { 0.0 } else { gradient }
}

/// Lends the values of CPU tensors.
pub fn read<R>(tensors: &[&Tensor], work: impl FnOnce(&[&[f32]]) -> R) -> Result<R> {
    let tensors: Vec<Tensor> = tensors.iter().map(|tensor| tensor.contiguous()).collect::<Result<_>>()?;
    let guards: Vec<_> = tensors.iter().map(Tensor::storage_and_layout).collect();
    let slices: Vec<_> = guards.iter().map(|(storage, layout)| values(storage, layout)).collect::<Result<_>>()?;
    Ok(work(&slices))
}

/// The same for a fixed number, which as a rule allocates nothing.
pub fn lend<const N: usize, R>(tensors: [&Tensor; N], work: impl FnOnce([&[f32]; N]) -> R) -> Result<R> {
    if !tensors.iter().all(|tensor| tensor.is_contiguous()) {
        return read(&tensors, |slices| work(std::array::from_fn(|at| slices[at])));
    }
    let (guards, mut slices) = (tensors.map(Tensor::storage_and_layout), [&[][..]; N]);
    for (slice, (storage, layout)) in slices.iter_mut().zip(&guards) {
        *slice = values(storage, layout)?;
    }
    Ok(work(slices))
}

fn values<'a>(storage: &'a Storage, layout: &Layout) -> Result<&'a [f32]> {
    let Storage::Cpu(storage) = storage else { bail!("a fused op was given a tensor on a GPU") };
    Ok(&storage.as_slice::<f32>()?[layout.start_offset()..][..layout.shape().elem_count()])
}

/// Changes the values of a whole CPU tensor in place.
pub fn write(tensor: &Tensor, work: impl FnMut(&mut [f32]) -> Result<()>) -> Result<()> {
    struct Write<F>(RefCell<F>);
    impl<F: FnMut(&mut [f32]) -> Result<()>> InplaceOp1 for Write<F> {
        fn name(&self) -> &'static str {
            "write"
        }

        fn cpu_fwd(&self, storage: &mut CpuStorage, _: &Layout) -> Result<()> {
            let CpuStorage::F32(values) = storage else { bail!("only 32-bit floats are written in place") };
            self.0.borrow_mut()(values)
        }
    }
    tensor.inplace_op1(&Write(RefCell::new(work)))
}

/// One differentiable op on up to three inputs. `backward` takes the inputs, the output and the output's gradient.
pub fn fuse<const N: usize>(
    inputs: [&Tensor; N],
    shape: (usize, usize),
    forward: impl FnOnce([&[f32]; N]) -> Vec<f32>,
    backward: impl Fn([&[f32]; N], &[f32], &[f32]) -> [Vec<f32>; N] + Send + Sync + 'static,
) -> Result<Tensor> {
    attach(None, inputs, shape, lend(inputs, forward)?, backward)
}

/// The same for an output that is already computed. With a tape, all inputs but the first are weights, and any number.
pub(super) fn attach<const N: usize>(
    tape: Option<&Tape>,
    inputs: [&Tensor; N],
    shape: (usize, usize),
    output: Vec<f32>,
    backward: impl Fn([&[f32]; N], &[f32], &[f32]) -> [Vec<f32>; N] + Send + Sync + 'static,
) -> Result<Tensor> {
    if !inputs.iter().any(|input| input.track_op()) {
        return Tensor::from_vec(output, shape, &Device::Cpu);
    }
    let (shown, weights) = inputs.split_at(if tape.is_some() { 1 } else { N });
    let op = Fused {
        output: Mutex::new(output),
        shape: shape.into(),
        backward: Box::new(move |all| backward(std::array::from_fn(|at| all[at]), all[N], all[N + 1]).into()),
        weights: weights.iter().copied().cloned().collect(),
        tape: tape.cloned(),
    };
    match shown {
        [first] => first.apply_op1(op),
        [first, second] => first.apply_op2(second, op),
        [first, second, third] => first.apply_op3(second, third, op),
        _ => bail!("a fused op takes one to three inputs"),
    }
}

type Backward = dyn Fn(&[&[f32]]) -> Vec<Vec<f32>> + Send + Sync;
type Gradient = Option<Tensor>;

/// An op whose output is already computed.
struct Fused {
    output: Mutex<Vec<f32>>,
    shape: Shape,
    backward: Box<Backward>,
    /// The inputs that Candle does not know of.
    weights: Vec<Tensor>,
    tape: Option<Tape>,
}

impl Fused {
    fn output(&self) -> Result<(CpuStorage, Shape)> {
        let Ok(mut output) = self.output.lock() else { bail!("a fused op's output was lost") };
        Ok((CpuStorage::F32(std::mem::take(&mut output)), self.shape.clone()))
    }

    fn gradients<const N: usize>(&self, inputs: [&Tensor; N], output: &Tensor, grad: &Tensor) -> Result<[Gradient; N]> {
        write(grad, |grad| {
            wide(
                #[inline(always)]
                || grad.iter_mut().for_each(|dy| *dy = unless_negligible(*dy)),
            );
            Ok(())
        })?;
        let all = Vec::from_iter(inputs.into_iter().chain(&self.weights).chain([output, grad]));
        let (mut gradients, mut of_weights) = ([const { None }; N], GradStore::default());
        for (at, values) in read(&all, &self.backward)?.into_iter().enumerate() {
            let gradient = Tensor::from_vec(values, all[at].shape(), &Device::Cpu)?;
            match gradients.get_mut(at) {
                Some(shown) => shown.replace(gradient),
                None => of_weights.insert(all[at], gradient),
            };
        }
        if let Some(tape) = &self.tape {
            tape.add(of_weights)?;
        }
        Ok(gradients)
    }
}

impl CustomOp1 for Fused {
    fn name(&self) -> &'static str {
        "fused"
    }

    fn cpu_fwd(&self, _: &CpuStorage, _: &Layout) -> Result<(CpuStorage, Shape)> {
        self.output()
    }

    fn bwd(&self, input: &Tensor, output: &Tensor, grad: &Tensor) -> Result<Gradient> {
        self.gradients([input], output, grad).map(|[gradient]| gradient)
    }
}

impl CustomOp2 for Fused {
    fn name(&self) -> &'static str {
        "fused"
    }

    fn cpu_fwd(&self, _: &CpuStorage, _: &Layout, _: &CpuStorage, _: &Layout) -> Result<(CpuStorage, Shape)> {
        self.output()
    }

    fn bwd(&self, first: &Tensor, second: &Tensor, output: &Tensor, grad: &Tensor) -> Result<(Gradient, Gradient)> {
        self.gradients([first, second], output, grad).map(Into::into)
    }
}

impl CustomOp3 for Fused {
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
        self.output()
    }

    fn bwd(
        &self,
        first: &Tensor,
        second: &Tensor,
        third: &Tensor,
        output: &Tensor,
        grad: &Tensor,
    ) -> Result<(Gradient, Gradient, Gradient)> {
        self.gradients([first, second, third], output, grad).map(Into::into)
    }
}
