//! Choosing where the network runs.

use anyhow::{Context, Result, ensure};
use candle_core::Device;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum DeviceChoice {
    /// A GPU if this build and this machine have one, otherwise the CPU
    #[default]
    Auto,
    Cpu,
    Cuda,
    Metal,
}

impl DeviceChoice {
    pub fn open(self) -> Result<Device> {
        let missing = |name: &str| format!("this build has no {name} support: rebuild it with `--features {name}`");
        match self {
            Self::Auto => Self::Cuda.open().or_else(|_| Self::Metal.open()).or(Ok(Device::Cpu)),
            Self::Cpu => Ok(Device::Cpu),
            Self::Cuda => {
                ensure!(cfg!(feature = "cuda"), missing("cuda"));
                Device::new_cuda(0).context("no CUDA device could be opened")
            }
            Self::Metal => {
                ensure!(cfg!(feature = "metal"), missing("metal"));
                Device::new_metal(0).context("no Metal device could be opened")
            }
        }
    }
}

pub fn device_name(device: &Device) -> &'static str {
    match device {
        Device::Cpu => "cpu",
        Device::Cuda(_) => "cuda",
        Device::Metal(_) => "metal",
    }
}
