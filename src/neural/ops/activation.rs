//! Element by element: GELU, ReLU, dropout and the residual connection.

use std::sync::Arc;

use candle_core::{Result, Tensor};

use super::Pass;
use super::fuse::fuse;
use super::simd::{exp, wide};

impl Pass {
    /// The exact form, as in BERT.
    pub fn gelu(&self, x: &Tensor) -> Result<Tensor> {
        if !self.fused {
            return x.gelu_erf();
        }
        fuse(
            [x],
            x.dims2()?,
            |[x]| combine(x, x, |x, _| x * normal(x).0),
            |[x], _, dy| {
                [combine(x, dy, |x, dy| {
                    let (cumulative, density) = normal(x);
                    dy * (cumulative + x * density)
                })]
            },
        )
    }

    pub fn relu(&self, x: &Tensor) -> Result<Tensor> {
        if !self.fused {
            return x.relu();
        }
        let backward = |[x]: [&[f32]; 1], _: &[f32], dy: &[f32]| [combine(x, dy, |x, dy| f32::from(x > 0.0) * dy)];
        fuse([x], x.dims2()?, |[x]| combine(x, x, |x, _| x.max(0.0)), backward)
    }

    fn mask(&mut self, count: usize) -> Option<Vec<f32>> {
        let ((rate, random), mut dice) = (self.dropout.as_mut()?, vec![0; count]);
        random.fill(&mut dice);
        let threshold = (*rate * 256.0) as u8;
        let kept = 256.0 / (256.0 - f32::from(threshold));
        Some(dice.into_iter().map(|die| if die < threshold { 0.0 } else { kept }).collect())
    }

    pub fn dropout(&mut self, x: &Tensor) -> Result<Tensor> {
        match self.mask(x.elem_count()) {
            Some(mask) => x * Tensor::from_vec(mask, x.shape(), &self.device)?,
            None => Ok(x.clone()),
        }
    }

    /// `x + dropout(branch)`
    pub fn residual(&mut self, x: &Tensor, branch: &Tensor) -> Result<Tensor> {
        let Some(mask) = self.mask(branch.elem_count()) else { return x + branch };
        if !self.fused {
            return x + (branch * Tensor::from_vec(mask, branch.shape(), &self.device)?)?;
        }
        let mask = Arc::new(mask);
        let again = Arc::clone(&mask);
        fuse(
            [x, branch],
            x.dims2()?,
            |[x, branch]| x.iter().zip(branch).zip(&*mask).map(|((x, branch), mask)| x + branch * mask).collect(),
            move |_, _, dy| [dy.to_vec(), combine(dy, &again, |dy, mask| dy * mask)],
        )
    }
}

fn combine(left: &[f32], right: &[f32], pair: impl Fn(f32, f32) -> f32) -> Vec<f32> {
    let mut values = left.to_vec();
    wide(
        #[inline(always)]
        || {
            for (value, &right) in values.iter_mut().zip(right) {
                *value = pair(*value, right);
            }
        },
    );
    values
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
