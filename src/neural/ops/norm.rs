//! Layer normalisation.

use candle_core::{Result, Tensor};

use super::Pass;
use super::fuse::fuse;
use super::simd::{dot, sum, wide};

/// BERT's.
const EPSILON: f32 = 1e-12;

impl Pass {
    pub fn layer_norm(&self, x: &Tensor, gain: &Tensor, bias: &Tensor) -> Result<Tensor> {
        if !self.fused {
            let centred = x.broadcast_sub(&x.mean_keepdim(1)?)?;
            let deviation = (centred.sqr()?.mean_keepdim(1)? + f64::from(EPSILON))?.sqrt()?;
            return centred.broadcast_div(&deviation)?.broadcast_mul(gain)?.broadcast_add(bias);
        }
        fuse(
            [x, gain, bias],
            x.dims2()?,
            |[x, gain, bias]| {
                wide(
                    #[inline(always)]
                    || forward(x, gain, bias),
                )
            },
            |[x, gain, _], _, dy| {
                wide(
                    #[inline(always)]
                    || backward(x, gain, dy),
                )
            },
        )
    }
}

/// Gives a row zero mean and unit variance, and returns the factor that it was scaled by.
#[inline(always)]
fn standardise(row: &mut [f32]) -> f32 {
    let width = row.len() as f32;
    let mean = sum(row, row, |x, _| x) / width;
    let factor = (sum(row, row, |x, _| (x - mean) * (x - mean)) / width + EPSILON).sqrt().recip();
    for x in row {
        *x = (*x - mean) * factor;
    }
    factor
}

#[inline(always)]
fn forward(x: &[f32], gain: &[f32], bias: &[f32]) -> Vec<f32> {
    let mut y = x.to_vec();
    for row in y.chunks_exact_mut(gain.len()) {
        standardise(row);
        for ((y, gain), bias) in row.iter_mut().zip(gain).zip(bias) {
            *y = *y * gain + bias;
        }
    }
    y
}

#[inline(always)]
fn backward(x: &[f32], gain: &[f32], dy: &[f32]) -> [Vec<f32>; 3] {
    let width = gain.len();
    let (mut dx, mut dgain, mut dbias, mut scaled) = (x.to_vec(), vec![0.0; width], vec![0.0; width], vec![0.0; width]);
    for (row, dy) in dx.chunks_exact_mut(width).zip(dy.chunks_exact(width)) {
        let factor = standardise(row);
        for at in 0..width {
            dgain[at] += dy[at] * row[at];
            dbias[at] += dy[at];
            scaled[at] = dy[at] * gain[at];
        }
        let (mean, along) = (dot(dy, gain) / width as f32, dot(&scaled, row) / width as f32);
        for (x, scaled) in row.iter_mut().zip(&scaled) {
            *x = (scaled - mean - *x * along) * factor;
        }
    }
    [dx, dgain, dbias]
}
