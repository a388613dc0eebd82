//! Layer normalisation.

use candle_core::{Result, Tensor};

use super::fuse::fuse;
use super::simd::{dot, sum, wide};
use super::{Pass, Route, cuda};

/// BERT's, or for the norm that does not centre, T5's.
fn epsilon(centre: bool) -> f32 {
    if centre { 1e-12 } else { 1e-6 }
}

impl Pass {
    pub fn layer_norm(&self, x: &Tensor, gain: &Tensor, bias: &Tensor, centre: bool) -> Result<Tensor> {
        if self.route == Route::Cuda {
            return cuda::layer_norm(x, gain, bias, centre, epsilon(centre));
        }
        if self.route == Route::Plain {
            let centred = if centre { x.broadcast_sub(&x.mean_keepdim(1)?)? } else { x.clone() };
            let deviation = (centred.sqr()?.mean_keepdim(1)? + f64::from(epsilon(centre)))?.sqrt()?;
            return centred.broadcast_div(&deviation)?.broadcast_mul(gain)?.broadcast_add(bias);
        }
        fuse(
            [x, gain, bias],
            x.dims2()?,
            |[x, gain, bias]| {
                wide(
                    #[inline(always)]
                    || forward(x, gain, bias, centre),
                )
            },
            move |[x, gain, _], _, dy| {
                wide(
                    #[inline(always)]
                    || backward(x, gain, dy, centre),
                )
            },
        )
    }
}

/// Gives a row zero mean, if it is to be centred, and unit variance, and returns the factor that it was scaled by.
#[inline(always)]
fn standardise(row: &mut [f32], centre: bool) -> f32 {
    let width = row.len() as f32;
    let mean = if centre { sum(row, row, |x, _| x) / width } else { 0.0 };
    let factor = (sum(row, row, |x, _| (x - mean) * (x - mean)) / width + epsilon(centre)).sqrt().recip();
    for x in row {
        *x = (*x - mean) * factor;
    }
    factor
}

#[inline(always)]
fn forward(x: &[f32], gain: &[f32], bias: &[f32], centre: bool) -> Vec<f32> {
    let mut y = x.to_vec();
    for row in y.chunks_exact_mut(gain.len()) {
        standardise(row, centre);
        for ((y, gain), bias) in row.iter_mut().zip(gain).zip(bias) {
            *y = *y * gain + bias;
        }
    }
    y
}

#[inline(always)]
fn backward(x: &[f32], gain: &[f32], dy: &[f32], centre: bool) -> [Vec<f32>; 3] {
    let width = gain.len();
    let (mut dx, mut dgain, mut dbias, mut scaled) = (x.to_vec(), vec![0.0; width], vec![0.0; width], vec![0.0; width]);
    for (row, dy) in dx.chunks_exact_mut(width).zip(dy.chunks_exact(width)) {
        let factor = standardise(row, centre);
        for at in 0..width {
            dgain[at] += dy[at] * row[at];
            dbias[at] += dy[at];
            scaled[at] = dy[at] * gain[at];
        }
        let mean = if centre { dot(dy, gain) / width as f32 } else { 0.0 };
        let along = dot(&scaled, row) / width as f32;
        for (x, scaled) in row.iter_mut().zip(&scaled) {
            *x = (scaled - mean - *x * along) * factor;
        }
    }
    [dx, dgain, dbias]
}
