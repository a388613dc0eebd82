//! Joins the kernels in `kernels.cu` to Candle's tensors and its autograd.

use candle_core::backend::{BackendDevice, BackendStorage};
use candle_core::{CpuStorage, CudaStorage, CustomOp3, DType, Layout, Result, Shape, Tensor, bail};
pub use driver::{address, launch};

#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "cuda"), expect(dead_code))]
pub enum Argument<'a> {
    /// One that a kernel writes must be contiguous.
    Tensor(&'a Tensor),
    Count(usize),
    Float(f32),
}

#[cfg(feature = "cuda")]
mod driver {
    use std::sync::LazyLock;

    use candle_core::cuda::cudarc::driver::{DevicePtr, LaunchConfig, PushKernelArg};
    use candle_core::cuda::cudarc::nvrtc::compile_ptx;
    use candle_core::cuda::{CudaStorageSlice, WrapErr};
    use candle_core::{Error, Result, Storage, Tensor, bail};

    use super::Argument;

    const BLOCK: u32 = 256;

    /// Where a contiguous tensor starts in the device's memory.
    pub fn address(tensor: &Tensor) -> Result<u64> {
        let (storage, layout) = tensor.storage_and_layout();
        let Storage::Cuda(storage) = &*storage else { bail!("a CUDA kernel was given a tensor on another device") };
        let start = match &storage.slice {
            CudaStorageSlice::F32(slice) => slice.device_ptr(slice.stream()).0,
            CudaStorageSlice::U32(slice) => slice.device_ptr(slice.stream()).0,
            CudaStorageSlice::I64(slice) => slice.device_ptr(slice.stream()).0,
            _ => bail!("no CUDA kernel takes {:?}", tensor.dtype()),
        };
        Ok(start + (layout.start_offset() * tensor.dtype().size_in_bytes()) as u64)
    }

    /// Queues a kernel on the device of `first`, its first argument after the number of threads.
    pub fn launch(name: &str, threads: usize, first: &Tensor, rest: &[Argument]) -> Result<()> {
        static PTX: LazyLock<std::result::Result<String, String>> = LazyLock::new(|| {
            compile_ptx(include_str!("kernels.cu")).map(|ptx| ptx.to_src()).map_err(|error| error.to_string())
        });
        let ptx = PTX.as_deref().map_err(Error::msg)?;
        let function = first.device().as_cuda_device()?.get_or_load_custom_func(name, "attendant", ptx)?;
        let (threads, mut copies) = (u32::try_from(threads).map_err(Error::wrap)?, Vec::new());
        // The driver reads as many bytes as a parameter has, and CUDA's hosts are little-endian.
        let mut words = vec![threads.into(), address(first)?];
        for argument in rest {
            words.push(match *argument {
                Argument::Tensor(tensor) if tensor.is_contiguous() => address(tensor)?,
                Argument::Tensor(tensor) => address(copies.push_mut(tensor.detach().contiguous()?))?,
                Argument::Count(count) => count as u64,
                Argument::Float(value) => value.to_bits().into(),
            });
        }
        let mut builder = function.builder();
        for word in &words {
            builder.arg(word);
        }
        let grid_dim = (threads.div_ceil(BLOCK).max(1), 1, 1);
        // SAFETY: each caller gives a kernel the arguments that it declares, with sizes taken from the tensors. Memory
        // is freed in the order of the one stream, and so after the kernel has run.
        unsafe { builder.launch(LaunchConfig { grid_dim, block_dim: (BLOCK, 1, 1), shared_mem_bytes: 0 }) }.w()?;
        Ok(())
    }
}

#[cfg(not(feature = "cuda"))]
mod driver {
    use candle_core::{Error, Result, Tensor};

    pub fn address(_: &Tensor) -> Result<u64> {
        Err(Error::NotCompiledWithCudaSupport)
    }

    pub fn launch(_: &str, _: usize, _: &Tensor, _: &[super::Argument]) -> Result<()> {
        Err(Error::NotCompiledWithCudaSupport)
    }
}

/// A tensor on the device of `like`, for a kernel to fill.
pub fn blank(shape: impl Into<Shape>, like: &Tensor) -> Result<Tensor> {
    // SAFETY: any bits are a float, and the host reads none before a kernel has written them all.
    unsafe { Tensor::empty(shape, DType::F32, like.device()) }
}

type Gradients = [Option<Tensor>; 3];
type Backward = dyn Fn([&Tensor; 3], &Tensor, &Tensor) -> Result<Gradients> + Send + Sync;

/// The output of a differentiable op, for a kernel to fill. An op with fewer inputs repeats one, and gives it no second
/// gradient. `backward` takes the inputs, the output and the output's gradient.
pub fn output(
    [first, second, third]: [&Tensor; 3],
    shape: impl Into<Shape>,
    backward: impl Fn([&Tensor; 3], &Tensor, &Tensor) -> Result<Gradients> + Send + Sync + 'static,
) -> Result<Tensor> {
    first.apply_op3(second, third, Op { shape: shape.into(), backward: Box::new(backward) })
}

struct Op {
    shape: Shape,
    backward: Box<Backward>,
}

impl CustomOp3 for Op {
    fn name(&self) -> &'static str {
        "kernel"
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
        bail!("a CUDA kernel was given a tensor on the CPU")
    }

    fn cuda_fwd(
        &self,
        first: &CudaStorage,
        _: &Layout,
        _: &CudaStorage,
        _: &Layout,
        _: &CudaStorage,
        _: &Layout,
    ) -> Result<(CudaStorage, Shape)> {
        // SAFETY: as in `blank`.
        Ok((unsafe { first.device().alloc_uninit(&self.shape, DType::F32) }?, self.shape.clone()))
    }

    fn bwd(
        &self,
        first: &Tensor,
        second: &Tensor,
        third: &Tensor,
        output: &Tensor,
        grad: &Tensor,
    ) -> Result<(Option<Tensor>, Option<Tensor>, Option<Tensor>)> {
        (self.backward)([first, second, third], output, grad).map(Into::into)
    }
}
