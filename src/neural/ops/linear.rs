//! The affine map.

use candle_core::{Result, Tensor, bail};

use super::fuse::fuse;
use super::simd::{add_scaled, wide};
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
        let (rounds, learns) = (self.rounds, x.track_op());
        fuse(
            [x, weight, bias],
            (rows, outputs),
            |[x, weight, bias]| {
                let (mut y, weight) = (bias.repeat(rows), Matrix::new(weight, outputs, inputs).transposed());
                Factor::new(weight, rounds).add_product(&mut y, Matrix::new(x, rows, inputs));
                y
            },
            move |[x, weight, _], _, dy| {
                let (mut dx, mut dweight) = (vec![0.0; x.len()], vec![0.0; weight.len()]);
                let grad = Matrix::new(dy, rows, outputs);
                if learns {
                    Factor::new(Matrix::new(weight, outputs, inputs), rounds).add_product(&mut dx, grad);
                }
                Factor::new(Matrix::new(x, rows, inputs), rounds).add_product(&mut dweight, grad.transposed());
                [dx, dweight, column_sums(dy, outputs)]
            },
        )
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

/// The right factor of any number of products.
pub(super) enum Factor<'a> {
    Floats(Matrix<'a>),
    #[cfg(target_arch = "x86_64")]
    Rounded(super::bfloat::Panels),
}

impl<'a> Factor<'a> {
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
    pub fn new(matrix: Matrix<'a>, rounds: bool) -> Self {
        #[cfg(target_arch = "x86_64")]
        if rounds && let Some(panels) = super::bfloat::Panels::new(matrix) {
            return Self::Rounded(panels);
        }
        Self::Floats(matrix)
    }

    /// `total += left × self`
    pub fn add_product(&self, total: &mut [f32], left: Matrix) {
        match self {
            Self::Floats(right) => add_product(total, left, *right),
            #[cfg(target_arch = "x86_64")]
            Self::Rounded(panels) => panels.add_product(total, left),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Matrix<'a> {
    pub values: &'a [f32],
    pub size: (usize, usize),
    pub strides: (usize, usize),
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

    /// Small whole numbers lose nothing to rounding.
    #[test]
    fn a_rounded_product_is_the_same_however_its_factors_lie() {
        let values = |count: usize| (0..count).map(|at| (at * 7 % 11) as f32 - 5.0).collect::<Vec<_>>();
        for (rows, inner, columns) in [(1, 2, 2), (37, 19, 131), (6, 64, 64), (13, 1, 5), (5, 97, 1), (0, 4, 4)] {
            let (left, right) = (values(rows * inner), values(inner * columns));
            for left in [Matrix::new(&left, rows, inner), Matrix::new(&left, inner, rows).transposed()] {
                for right in [Matrix::new(&right, inner, columns), Matrix::new(&right, columns, inner).transposed()] {
                    let [exact, rounded] = [false, true].map(|rounds| {
                        let mut total = vec![1.0; rows * columns];
                        Factor::new(right, rounds).add_product(&mut total, left);
                        total
                    });
                    assert_eq!(exact, rounded, "{rows} x {inner} x {columns}");
                }
            }
        }
    }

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
