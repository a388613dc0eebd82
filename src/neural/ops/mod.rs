//! The operations that layers are made of, each by two routes: a fused CPU kernel with its own backward pass, and
//! Candle's plain differentiable ops, which also run on a GPU. Tests hold the two together.
//!
//! Candle's own layer norm and softmax kernels give no gradients and raise no error, so neither route uses them.

mod activation;
mod attention;
pub mod fuse;
mod linear;
mod norm;
mod recurrence;
pub mod simd;

pub use attention::Links;
use candle_core::{Device, Result, Tensor};
pub use recurrence::Chain;

/// From this many rows on, and up to a matrix of this many values, the plain route picks rows by a product.
const MANY_ROWS: usize = 64;
const LARGEST_SELECTOR: usize = 64 << 20;

/// How one forward pass runs.
#[derive(Debug, Clone)]
pub struct Pass {
    pub device: Device,
    fused: bool,
    dropout: Option<(f32, fastrand::Rng)>,
}

impl Pass {
    /// The fastest route for this device, without dropout.
    pub fn new(device: &Device) -> Self {
        Self { device: device.clone(), fused: device.is_cpu(), dropout: None }
    }

    /// The route that a GPU takes, on any device.
    pub fn plain(self) -> Self {
        Self { fused: false, ..self }
    }

    pub fn is_fused(&self) -> bool {
        self.fused
    }

    /// Candle's CPU generator can't be seeded, so the masks come from our own.
    pub fn with_dropout(self, rate: f32, seed: u64) -> Self {
        Self { dropout: (rate > 0.0).then(|| (rate, fastrand::Rng::with_seed(seed))), ..self }
    }

    /// These rows of a matrix, in this order.
    pub fn rows(&self, table: &Tensor, rows: impl IntoIterator<Item = usize>) -> Result<Tensor> {
        let rows = Tensor::from_iter(rows.into_iter().map(|row| row as u32), &self.device)?;
        let size = (rows.dim(0)?, table.dim(0)?);
        if self.fused || !table.track_op() || size.0 < MANY_ROWS || size.0 * size.1 > LARGEST_SELECTOR {
            return table.index_select(&rows, 0);
        }
        // On a GPU, `index_select` adds up its gradient one row after another, and a product does all at once.
        let ones = Tensor::ones((size.0, 1), table.dtype(), &self.device)?;
        let selector = Tensor::zeros(size, table.dtype(), &self.device)?.scatter(&rows.unsqueeze(1)?, &ones, 1)?;
        selector.matmul(&table.contiguous()?)
    }
}
