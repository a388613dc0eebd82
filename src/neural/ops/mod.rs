//! The operations that layers are made of, each by three routes: a fused CPU kernel with its own backward pass, a CUDA
//! kernel likewise, and Candle's plain differentiable ops, which run on any device. Tests hold them together.
//!
//! Candle's own layer norm and softmax kernels give no gradients and raise no error, so no route uses them.

mod activation;
mod attention;
#[cfg(target_arch = "x86_64")]
mod avx512;
pub mod cuda;
mod feeding;
mod fuse;
mod linear;
mod norm;
mod product;
mod recurrence;
#[cfg(target_arch = "x86_64")]
mod rounded;
mod rows;
pub mod simd;
pub mod slices;

pub use attention::Links;
use candle_core::Device;
pub use recurrence::Chain;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Route {
    Fused,
    Cuda,
    Plain,
}

/// How one forward pass runs.
#[derive(Debug, Clone)]
pub struct Pass {
    pub device: Device,
    pub(super) route: Route,
    dropout: Option<(f32, fastrand::Rng)>,
    rounds: bool,
    tape: Option<fuse::Tape>,
}

impl Pass {
    /// The fastest route for this device, without dropout.
    pub fn new(device: &Device) -> Self {
        let route = match device {
            Device::Cpu => Route::Fused,
            Device::Cuda(_) => Route::Cuda,
            Device::Metal(_) => Route::Plain,
        };
        Self { device: device.clone(), route, dropout: None, rounds: false, tape: None }
    }

    /// Candle's plain ops, on any device.
    pub fn plain(self) -> Self {
        Self { route: Route::Plain, ..self }
    }

    /// Lets matrix products round their factors to 16 bits on a CPU where that is faster. It is for training.
    pub fn rounding(self) -> Self {
        Self { rounds: true, ..self }
    }

    pub fn is_fused(&self) -> bool {
        self.route == Route::Fused
    }

    /// Candle's CPU generator can't be seeded, so the masks come from our own.
    pub fn with_dropout(self, rate: f32, seed: u64) -> Self {
        Self { dropout: (rate > 0.0).then(|| (rate, fastrand::Rng::with_seed(seed))), ..self }
    }
}
