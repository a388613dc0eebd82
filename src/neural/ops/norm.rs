//! Layer normalisation.

use candle_core::{Result, Tensor};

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
        self.fuse(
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
    let mut y = Vec::with_capacity(x.len());
    for (row, start) in x.chunks_exact(gain.len()).zip((0..).step_by(gain.len())) {
        y.extend_from_slice(row);
        let row = &mut y[start..];
        standardise(row, centre);
        for ((y, gain), bias) in row.iter_mut().zip(gain).zip(bias) {
            *y = *y * gain + bias;
        }
    }
    y
}

#[inline(always)]
fn backward(x: &[f32], gain: &[f32], mut gradient: Vec<f32>, centre: bool) -> [Vec<f32>; 3] {
    let width = gain.len();
    let [mut row, mut dgain, mut dbias] = std::array::from_fn(|_| vec![0.0; width]);
    for (x, dy) in x.chunks_exact(width).zip(gradient.chunks_exact_mut(width)) {
        row.copy_from_slice(x);
        let factor = standardise(&mut row, centre);
        let mean = if centre { dot(dy, gain) / width as f32 } else { 0.0 };
        for ((((dy, dgain), dbias), x), gain) in dy.iter_mut().zip(&mut dgain).zip(&mut dbias).zip(&row).zip(gain) {
            *dgain += *dy * x;
            *dbias += *dy;
            *dy *= gain;
        }
        let along = dot(dy, &row) / width as f32;
        for (scaled, x) in dy.iter_mut().zip(&row) {
            *scaled = (*scaled - mean - x * along) * factor;
        }
    }
    [gradient, dgain, dbias]
}
