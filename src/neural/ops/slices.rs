//! The values of CPU tensors as slices, which is what the fused kernels work on.

use std::cell::RefCell;

use candle_core::{CpuStorage, InplaceOp1, Layout, Result, Storage, Tensor, bail};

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
