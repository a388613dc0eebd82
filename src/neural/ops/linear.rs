//! The affine map.

use candle_core::{Result, Tensor, bail};

use super::fuse::fuse;
use super::simd::add_scaled;
use super::{Pass, Route, cuda};

/// `gemm` rearranges the weights whenever the result has more values than this. With only a row for each beam that takes
/// most of the time, so a few rows are multiplied in strips of columns that stay within it.
const IN_PLACE: usize = 256;
const STRIP: usize = 32;

impl Pass {
    /// `x` is [rows, inputs], `weight` [outputs, inputs] and `bias` [outputs].
    pub fn linear(&self, x: &Tensor, weight: &Tensor, bias: &Tensor) -> Result<Tensor> {
        let ((rows, inputs), outputs) = (x.dims2()?, bias.dims1()?);
        if weight.dims2()? != (outputs, inputs) {
            bail!("a weight of shape {:?} can't map {inputs} values to {outputs}", weight.shape());
        }
        match self.route {
            Route::Plain => return x.matmul(&weight.t()?)?.broadcast_add(bias),
            Route::Cuda => return cuda::linear(x, weight, bias),
            Route::Fused => {}
        }
        fuse(
            [x, weight, bias],
            (rows, outputs),
            |[x, weight, bias]| {
                let mut y = bias.repeat(rows);
                add_product(&mut y, Matrix::new(x, rows, inputs), Matrix::new(weight, outputs, inputs).transposed());
                y
            },
            move |[x, weight, _], _, dy| {
                let (mut dx, mut dweight) = (vec![0.0; x.len()], vec![0.0; weight.len()]);
                let grad = Matrix::new(dy, rows, outputs);
                add_product(&mut dx, grad, Matrix::new(weight, outputs, inputs));
                add_product(&mut dweight, grad.transposed(), Matrix::new(x, rows, inputs));
                let mut dbias = vec![0.0; outputs];
                dy.chunks_exact(outputs).for_each(|row| add_scaled(&mut dbias, 1.0, row));
                [dx, dweight, dbias]
            },
        )
    }
}

#[derive(Clone, Copy)]
pub(super) struct Matrix<'a> {
    values: &'a [f32],
    size: (usize, usize),
    strides: (usize, usize),
}

impl<'a> Matrix<'a> {
    pub fn new(values: &'a [f32], rows: usize, columns: usize) -> Self {
        assert_eq!(values.len(), rows * columns);
        Self { values, size: (rows, columns), strides: (columns, 1) }
    }

    pub fn transposed(self) -> Self {
        Self { size: (self.size.1, self.size.0), strides: (self.strides.1, self.strides.0), ..self }
    }
}

/// `total += left × right`, on this thread: training gives each core its own share of the batch.
pub(super) fn add_product(total: &mut [f32], left: Matrix, right: Matrix) {
    let ((rows, inner), columns) = (left.size, right.size.1);
    assert!(inner == right.size.0 && total.len() == rows * columns);
    let few_rows = rows * STRIP <= IN_PLACE && left.strides.1 == 1 && right.strides.0 == 1;
    let strip = if few_rows { STRIP } else { columns.max(1) };
    for first in (0..columns).step_by(strip) {
        // SAFETY: the sizes and strides are checked against the slices here and in `Matrix::new`, and a strip lies within
        // the columns.
        unsafe {
            gemm::gemm(
                rows,
                strip.min(columns - first),
                inner,
                total.as_mut_ptr().wrapping_add(first),
                1,
                columns as isize,
                true,
                left.values.as_ptr(),
                left.strides.1 as isize,
                left.strides.0 as isize,
                right.values.as_ptr().wrapping_add(first * right.strides.1),
                right.strides.1 as isize,
                right.strides.0 as isize,
                1.0,
                1.0,
                false,
                false,
                false,
                gemm::Parallelism::None,
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_product_is_the_same_in_strips_and_whole() {
        let (inner, columns) = (19, 2 * STRIP + 5);
        let values = |count: usize| (0..count).map(|at| (at * 7 % 11) as f32 - 5.0).collect::<Vec<_>>();
        for rows in 1..=10 {
            let (x, weight, mut total) = (values(rows * inner), values(columns * inner), vec![1.0; rows * columns]);
            add_product(&mut total, Matrix::new(&x, rows, inner), Matrix::new(&weight, columns, inner).transposed());
            for (at, found) in total.into_iter().enumerate() {
                let terms = (0..inner).map(|k| x[at / columns * inner + k] * weight[at % columns * inner + k]);
                assert_eq!(found, 1.0 + terms.sum::<f32>(), "{rows} rows");
            }
        }
    }
}
