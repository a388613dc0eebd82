//! The affine map, and two of them with GELU between.

use candle_core::{Result, Tensor, bail};

use super::activation::gelu_with_slopes;
use super::fuse::unless_negligible;
use super::product::{Factor, Matrix};
use super::simd::{add_scaled, wide};
use super::slices::lend;
use super::{Pass, Route, cuda};

impl Pass {
    /// `x` is [rows, inputs], `weight` [outputs, inputs] and `bias` [outputs].
    pub fn linear(&self, x: &Tensor, weight: &Tensor, bias: &Tensor) -> Result<Tensor> {
        let (rows, map) = (x.dim(0)?, self.map(x.dim(1)?, weight, bias)?);
        match self.route {
            Route::Plain => return x.matmul(&weight.t()?)?.broadcast_add(bias),
            Route::Cuda => return cuda::linear(x, weight, bias),
            Route::Fused => {}
        }
        let learns = x.track_op();
        self.fuse(
            [x, weight, bias],
            (rows, map.outputs),
            |[x, weight, bias]| map.forward(x, weight, bias),
            move |[x, weight, _], _, dy| {
                let [dweight, dbias] = map.gradients(x, &dy);
                [if learns { map.backward(weight, &dy) } else { Vec::new() }, dweight, dbias]
            },
        )
    }

    /// `down(gelu(up(x)))`, each map a weight and a bias. As one op it takes fewer passes over the widest rows.
    pub fn feed_forward(&self, x: &Tensor, up: [&Tensor; 2], down: [&Tensor; 2]) -> Result<Tensor> {
        let inputs = [x, up[0], up[1], down[0], down[1]];
        if !self.tapes(x, &inputs[1..]) {
            return self.linear(&self.gelu(&self.linear(x, up[0], up[1])?)?, down[0], down[1]);
        }
        let first = self.map(x.dim(1)?, up[0], up[1])?;
        let second = self.map(first.outputs, down[0], down[1])?;
        let (hidden, slopes) = lend([x, up[0], up[1]], |[x, up, bias]| gelu_with_slopes(first.forward(x, up, bias)))?;
        let y = lend(down, |[down, bias]| second.forward(&hidden, down, bias))?;
        self.fuse(
            inputs,
            (x.dim(0)?, second.outputs),
            |_| y,
            move |[x, up, _, down, _], _, dy| {
                let ([ddown, ddown_bias], mut dhidden) = (second.gradients(&hidden, &dy), second.backward(down, &dy));
                wide(
                    #[inline(always)]
                    || {
                        for (value, slope) in dhidden.iter_mut().zip(&slopes) {
                            *value = unless_negligible(*value * slope);
                        }
                    },
                );
                let [dup, dup_bias] = first.gradients(x, &dhidden);
                [first.backward(up, &dhidden), dup, dup_bias, ddown, ddown_bias]
            },
        )
    }

    fn map(&self, inputs: usize, weight: &Tensor, bias: &Tensor) -> Result<Map> {
        let outputs = bias.dims1()?;
        if weight.dims2()? != (outputs, inputs) {
            bail!("a weight of shape {:?} can't map {inputs} values to {outputs}", weight.shape());
        }
        Ok(Map { inputs, outputs, rounds: self.rounds })
    }
}

/// An affine map on slices.
#[derive(Clone, Copy)]
struct Map {
    inputs: usize,
    outputs: usize,
    rounds: bool,
}

impl Map {
    fn forward(self, x: &[f32], weight: &[f32], bias: &[f32]) -> Vec<f32> {
        let weight = Factor::new(Matrix::in_rows_of(weight, self.inputs).transposed(), self.rounds);
        weight.product(Matrix::in_rows_of(x, self.inputs), bias)
    }

    /// The gradient of the input.
    fn backward(self, weight: &[f32], dy: &[f32]) -> Vec<f32> {
        self.times(Matrix::in_rows_of(dy, self.outputs), weight)
    }

    /// Those of the weight and the bias.
    fn gradients(self, x: &[f32], dy: &[f32]) -> [Vec<f32>; 2] {
        [self.times(Matrix::in_rows_of(dy, self.outputs).transposed(), x), column_sums(dy, self.outputs)]
    }

    fn times(self, left: Matrix, right: &[f32]) -> Vec<f32> {
        Factor::new(Matrix::in_rows_of(right, self.inputs), self.rounds).product(left, &vec![0.0; self.inputs])
    }
}

fn column_sums(values: &[f32], columns: usize) -> Vec<f32> {
    let mut sums = vec![0.0; columns];
    wide(
        #[inline(always)]
        || {
            for row in values.chunks_exact(columns) {
                add_scaled(&mut sums, 1.0, row);
            }
        },
    );
    sums
}
