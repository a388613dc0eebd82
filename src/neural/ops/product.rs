//! The matrix product on the CPU, in floats or rounded.

/// `gemm` rearranges the weights whenever the result has more values than this. With only a row for each beam that takes
/// most of the time, so a few rows are multiplied in strips of columns that stay within it.
const IN_PLACE: usize = 256;
const STRIP: usize = 32;

/// The right factor of any number of products.
pub(super) enum Factor<'a> {
    Floats(Matrix<'a>),
    #[cfg(target_arch = "x86_64")]
    Rounded(super::rounded::Panels),
}

impl<'a> Factor<'a> {
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
    pub fn new(matrix: Matrix<'a>, rounds: bool) -> Self {
        #[cfg(target_arch = "x86_64")]
        if rounds && let Some(panels) = super::rounded::Panels::new(matrix) {
            return Self::Rounded(panels);
        }
        Self::Floats(matrix)
    }

    /// `left × self`, with `bias` added to each row.
    pub fn product(&self, left: Matrix, bias: &[f32]) -> Vec<f32> {
        #[cfg(target_arch = "x86_64")]
        if let Self::Rounded(panels) = self {
            return panels.product(left, bias);
        }
        let mut total = bias.repeat(left.size.0);
        self.add_product(&mut total, left);
        total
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

    pub fn in_rows_of(values: &'a [f32], columns: usize) -> Self {
        Self::new(values, values.len() / columns.max(1), columns)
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
    fn a_rounded_product_is_close_however_its_factors_lie() {
        let values = |count: usize| (0..count).map(|at| (at * 7 % 11) as f32 - 5.0).collect::<Vec<_>>();
        let sizes = [(1, 2, 2), (37, 19, 131), (6, 64, 64), (13, 1, 5), (5, 97, 1), (0, 4, 4), (101, 70, 20)];
        for (rows, inner, columns) in sizes {
            let (left, right, bias) = (values(rows * inner), values(inner * columns), values(columns));
            for left in [Matrix::new(&left, rows, inner), Matrix::new(&left, inner, rows).transposed()] {
                for right in [Matrix::new(&right, inner, columns), Matrix::new(&right, columns, inner).transposed()] {
                    let [exact, rounded] = [false, true].map(|rounds| {
                        let mut twice = Factor::new(right, rounds).product(left, &bias);
                        Factor::new(right, rounds).add_product(&mut twice, left);
                        twice
                    });
                    let is_close = |(exact, rounded): (&f32, &f32)| (exact - rounded).abs() < 0.01 * inner as f32;
                    assert!(exact.iter().zip(&rounded).all(is_close), "{rows} x {inner} x {columns}");
                    assert_eq!(rounded.len(), rows * columns);
                }
            }
        }
    }

    #[test]
    fn rounding_keeps_rows_of_any_size_and_hides_no_divergence() {
        let (inner, sizes) = (5000, [0.0, 1e-10, 1.0, 1e10, f32::NAN]);
        let (left, right) = (Vec::from_iter(sizes.iter().flat_map(|&size| vec![size; inner])), vec![-2.0; 2 * inner]);
        let factor = Factor::new(Matrix::new(&right, inner, 2), true);
        let product = factor.product(Matrix::new(&left, sizes.len(), inner), &[0.0; 2]);
        for (found, size) in product.chunks(2).zip(&sizes[..4]) {
            assert!((found[1] + 1e4 * size).abs() <= 30.0 * size, "{found:?} for {size}");
        }
        assert!(product[9].is_nan());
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
