//! Element by element: GELU, ReLU, dropout and the residual connection.

use candle_core::{Result, Tensor};

use super::simd::{combine, exp, wide};
use super::{Pass, Route, cuda};

/// Which values dropout keeps. It is a hash of their places, so every route draws the same and none has to send it.
#[derive(Clone, Copy)]
pub(super) struct Mask {
    pub seed: u32,
    /// The chance of dropping a value, in 256ths.
    pub threshold: u32,
}

impl Mask {
    #[inline(always)]
    fn factor(self, at: u32) -> f32 {
        let die = at.wrapping_mul(0x9e37_79b1).wrapping_add(self.seed);
        let die = (die ^ die >> 16).wrapping_mul(0x85eb_ca6b);
        let die = (die ^ die >> 13).wrapping_mul(0xc2b2_ae35);
        if die >> 24 < self.threshold { 0.0 } else { 256.0 / (256.0 - self.threshold as f32) }
    }

    fn apply(self, values: &[f32]) -> Vec<f32> {
        combine(values, values, move |at, value, _| value * self.factor(at))
    }

    fn multiply(self, x: &Tensor) -> Result<Tensor> {
        x * Tensor::from_vec(self.apply(&vec![1.0; x.elem_count()]), x.shape(), x.device())?
    }
}

impl Pass {
    /// The exact form, as in BERT.
    pub fn gelu(&self, x: &Tensor) -> Result<Tensor> {
        match self.route {
            Route::Plain => return x.gelu_erf(),
            Route::Cuda => return cuda::gelu(x),
            Route::Fused => {}
        }
        self.fuse(
            [x],
            x.dims2()?,
            |[x]| combine(x, x, |_, x, _| x * normal(x).0),
            |[x], _, dy| {
                [combine(x, &dy, |_, x, dy| {
                    let (cumulative, density) = normal(x);
                    dy * (cumulative + x * density)
                })]
            },
        )
    }

    pub fn relu(&self, x: &Tensor) -> Result<Tensor> {
        if !self.is_fused() {
            return x.relu();
        }
        let backward =
            |[x]: [&[f32]; 1], _: &[f32], dy: Vec<f32>| [combine(x, &dy, |_, x, dy| f32::from(x > 0.0) * dy)];
        self.fuse([x], x.dims2()?, |[x]| combine(x, x, |_, x, _| x.max(0.0)), backward)
    }

    fn mask(&mut self) -> Option<Mask> {
        let (rate, random) = self.dropout.as_mut()?;
        Some(Mask { seed: random.u32(..), threshold: (*rate * 256.0) as u32 })
    }

    pub fn dropout(&mut self, x: &Tensor) -> Result<Tensor> {
        self.mask().map_or_else(|| Ok(x.clone()), |mask| mask.multiply(x))
    }

    /// `x + dropout(branch)`
    pub fn residual(&mut self, x: &Tensor, branch: &Tensor) -> Result<Tensor> {
        let Some(mask) = self.mask() else { return x + branch };
        match self.route {
            Route::Plain => x + mask.multiply(branch)?,
            Route::Cuda => cuda::residual(x, branch, mask),
            Route::Fused => self.fuse(
                [x, branch],
                x.dims2()?,
                |[x, branch]| combine(x, branch, move |at, x, branch| x + branch * mask.factor(at)),
                move |_, _, dy| {
                    let dbranch = mask.apply(&dy);
                    [dy, dbranch]
                },
            ),
        }
    }
}

/// GELU of each value, and its derivative there.
pub(super) fn gelu_with_slopes(mut values: Vec<f32>) -> (Vec<f32>, Vec<f32>) {
    let mut slopes = Vec::with_capacity(values.len());
    wide(
        #[inline(always)]
        || {
            for (value, slope) in values.iter_mut().zip(slopes.spare_capacity_mut()) {
                let (cumulative, density) = normal(*value);
                slope.write(cumulative + *value * density);
                *value *= cumulative;
            }
        },
    );
    // SAFETY: the loop wrote so many.
    unsafe { slopes.set_len(values.len()) };
    (values, slopes)
}

/// The standard normal distribution and its density, by Abramowitz and Stegun's 26.2.17.
#[inline(always)]
fn normal(x: f32) -> (f32, f32) {
    let density = 0.398_942_3 * exp(-0.5 * x * x);
    let t = 1.0 / (1.0 + 0.231_641_9 * x.abs());
    let tail =
        density * t * (0.319_381_54 + t * (-0.356_563_78 + t * (1.781_477_9 + t * (-1.821_256 + t * 1.330_274_5))));
    (if x > 0.0 { 1.0 - tail } else { tail }, density)
}
