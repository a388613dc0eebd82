//! Choosing where the network runs.

use anyhow::{Context, Result, ensure};
use candle_core::Device;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum DeviceChoice {
    /// The CPU for chat, and for train, learn and eval a GPU if this build and this machine have one
    #[default]
    Auto,
    Cpu,
    Cuda,
    Metal,
}

impl DeviceChoice {
    /// For one turn at a time, whose many small ops a GPU takes longer to start than the CPU takes to do.
    pub fn for_chat(self) -> Self {
        if self == Self::Auto { Self::Cpu } else { self }
    }

    pub fn open(self) -> Result<Device> {
        let missing = |name: &str| format!("this build has no {name} support: rebuild it with `--features {name}`");
        match self {
            Self::Auto => Self::Cuda.open().or_else(|_| Self::Metal.open()).or(Ok(Device::Cpu)),
            Self::Cpu => Ok(Device::Cpu),
            Self::Cuda => {
                ensure!(cfg!(feature = "cuda"), missing("cuda"));
                let device = Device::new_cuda(0).context("no CUDA device could be opened")?;
                #[cfg(feature = "cuda")]
                cheapen_tensors(device.as_cuda_device()?).context("the CUDA device could not be set up")?;
                Ok(device)
            }
            Self::Metal => {
                ensure!(cfg!(feature = "metal"), missing("metal"));
                Device::new_metal(0).context("no Metal device could be opened")
            }
        }
    }
}

/// A step of training makes thousands of small tensors. By default each gets two events, and their memory goes back to
/// the driver whenever a result is read. Products may use TF32, which has a float's range and ten bits of precision.
#[cfg(feature = "cuda")]
fn cheapen_tensors(device: &candle_core::CudaDevice) -> Result<()> {
    use candle_core::cuda::cudarc::driver::{result, sys};

    candle_core::cuda::set_gemm_reduced_precision_f32(true);
    let stream = device.cuda_stream();
    // SAFETY: the events order work between streams that cudarc made, and Candle makes none.
    unsafe { device.disable_event_tracking() };
    if stream.context().has_async_alloc() {
        let (setting, mut kept) = (sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, u64::MAX);
        // SAFETY: the device is open, and this setting of the process's own pool takes a u64.
        unsafe {
            let pool = result::device::get_mem_pool(stream.context().cu_device())?;
            result::mem_pool::set_attribute(pool, setting, (&raw mut kept).cast())?;
        }
    }
    Ok(())
}

pub fn device_name(device: &Device) -> &'static str {
    match device {
        Device::Cpu => "cpu",
        Device::Cuda(_) => "cuda",
        Device::Metal(_) => "metal",
    }
}
