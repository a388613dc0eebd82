//! The affine map.

use candle_core::{Result, Tensor, bail};

use super::Pass;
use super::fuse::fuse;
use super::simd::add_scaled;

impl Pass {
    /// `x` is [rows, inputs], `weight` [outputs, inputs] and `bias` [outputs].
    pub fn linear(&self, x: &Tensor, weight: &Tensor, bias: &Tensor) -> Result<Tensor> {
        if !self.fused {
            return x.matmul(&weight.t()?)?.broadcast_add(bias);
        }
        let ((rows, inputs), outputs) = (x.dims2()?, bias.dims1()?);
        if weight.dims2()? != (outputs, inputs) {
            bail!("a weight of shape {:?} can't map {inputs} values to {outputs}", weight.shape());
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
    // SAFETY: the sizes and strides are checked against the slices here and in `Matrix::new`.
    unsafe {
        gemm::gemm(
            rows,
            columns,
            inner,
            total.as_mut_ptr(),
            1,
            columns as isize,
            true,
            left.values.as_ptr(),
            left.strides.1 as isize,
            left.strides.0 as isize,
            right.values.as_ptr(),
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
