//! Matrices in eight bits with one scale a row, and their product with activations in sixteen or eight.
//!
//! With sixteen the product stays within a few parts in ten thousand of the one in floats. Eight lose some of that to
//! BERT's outliers, and are faster only with VNNI, so they are used only there.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod vnni;

use std::borrow::Cow;
use std::sync::Arc;

use super::ops::simd::{round, wide};

/// The narrowest kernel takes this many columns at a time.
pub const LANES: usize = 16;

#[derive(Debug)]
pub struct Quantised {
    /// Signed bytes, row after row. The shipped model's are read where they lie in the binary.
    pub bytes: Cow<'static, [u8]>,
    pub scales: Vec<f32>,
}

impl Quantised {
    pub fn new(values: &[f32], columns: usize) -> Self {
        let (mut bytes, mut scales) = (Vec::with_capacity(values.len()), Vec::new());
        for row in values.chunks_exact(columns) {
            let scale = largest(row) / 127.0;
            bytes.extend(row.iter().map(|value| round(value / scale) as u8));
            scales.push(scale);
        }
        Self { bytes: bytes.into(), scales }
    }

    /// Rows and columns.
    pub fn size(&self) -> (usize, usize) {
        (self.scales.len(), self.bytes.len() / self.scales.len().max(1))
    }

    pub fn row(&self, row: usize) -> impl Iterator<Item = f32> {
        let scale = self.scales[row];
        self.row_bytes(row).iter().map(move |&byte| f32::from(byte as i8) * scale)
    }

    pub fn values(&self) -> Vec<f32> {
        (0..self.scales.len()).flat_map(|row| self.row(row)).collect()
    }

    #[inline(always)]
    fn row_bytes(&self, row: usize) -> &[u8] {
        let columns = self.size().1;
        &self.bytes[row * columns..][..columns]
    }

    /// The largest level of sixteen bits with which no sum overflows.
    fn top(&self) -> f32 {
        (i32::MAX as usize / (128 * self.size().1)).min(32_000) as f32 - 1.0
    }

    /// `x × selfᵀ + bias`
    fn linear(&self, x: &[f32], bias: &[f32]) -> Vec<f32> {
        let ((levels, scales), mut y) = (self.levels(x), vec![0.0; x.len() / self.size().1 * bias.len()]);
        self.products(&levels, &mut y);
        wide(
            #[inline(always)]
            || {
                for (row, scale) in y.chunks_exact_mut(bias.len()).zip(scales) {
                    for ((y, own), bias) in row.iter_mut().zip(&self.scales).zip(bias) {
                        *y = *y * scale * own + bias;
                    }
                }
            },
        );
        y
    }

    /// Each row of `x` as integers, and its scale.
    fn levels(&self, x: &[f32]) -> (Vec<i16>, Vec<f32>) {
        let (columns, top, mut levels, mut scales) = (self.size().1, self.top(), vec![0; x.len()], Vec::new());
        wide(
            #[inline(always)]
            || {
                for (row, levels) in x.chunks_exact(columns).zip(levels.chunks_exact_mut(columns)) {
                    let factor = top / largest(row);
                    for (level, value) in levels.iter_mut().zip(row) {
                        *level = round(value * factor) as i16;
                    }
                    scales.push(factor.recip());
                }
            },
        );
        (levels, scales)
    }

    fn products(&self, levels: &[i16], y: &mut [f32]) {
        #[cfg(target_arch = "x86_64")]
        if avx2::products(self, levels, y) {
            return;
        }
        self.portable_products(levels, y);
    }

    fn portable_products(&self, levels: &[i16], y: &mut [f32]) {
        let (rows, columns) = self.size();
        for (x, y) in levels.chunks_exact(columns).zip(y.chunks_exact_mut(rows)) {
            for (y, weights) in y.iter_mut().zip(self.bytes.chunks_exact(columns)) {
                *y = x.iter().zip(weights).map(|(&x, &w)| i32::from(x) * i32::from(w as i8)).sum::<i32>() as f32;
            }
        }
    }
}

/// A matrix in the form in which this CPU multiplies it fastest.
pub enum Product {
    InPlace(Arc<Quantised>),
    /// With the largest level of an activation.
    #[cfg(target_arch = "x86_64")]
    Packed(vnni::Panels, f32),
}

impl Product {
    /// If `coarse`, activations may be rounded to eight bits.
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
    pub fn new(matrix: Arc<Quantised>, coarse: bool) -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(panels) = vnni::Panels::new(&matrix) {
            return Self::Packed(panels, if coarse { matrix.top().min(127.0) } else { matrix.top() });
        }
        Self::InPlace(matrix)
    }

    /// `x × matrixᵀ + bias`
    pub fn linear(&self, x: &[f32], bias: &[f32]) -> Vec<f32> {
        match self {
            Self::InPlace(matrix) => matrix.linear(x, bias),
            #[cfg(target_arch = "x86_64")]
            Self::Packed(panels, top) => panels.linear(x, bias, *top),
        }
    }
}

/// The largest magnitude, kept above zero. Magnitudes sort as their bits do, and integers vectorise.
#[inline(always)]
fn largest(values: &[f32]) -> f32 {
    f32::from_bits(values.iter().fold(1e-20f32.to_bits(), |top, value| top.max(value.abs().to_bits())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kernel_gives_the_product_in_floats() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut draw = |count: usize| (0..count).map(|_| random.f32() * 2.0 - 1.0).collect::<Vec<f32>>();
        for (count, rows, columns) in [(1, 1, 16), (7, 5, 48), (10, 6, 1536), (2, 3, 20), (21, 9, 384), (100, 130, 32)]
        {
            let (matrix, x, bias) = (Quantised::new(&draw(rows * columns), columns), draw(count * columns), draw(rows));
            for (at, y) in matrix.linear(&x, &bias).into_iter().enumerate() {
                let exact: f32 = matrix.row(at % rows).zip(&x[at / rows * columns..]).map(|(w, x)| w * x).sum();
                assert!((y - exact - bias[at % rows]).abs() < 5e-3, "{y} for {exact}");
            }
            let (mut fast, mut portable) = (vec![0.0; count * rows], vec![0.0; count * rows]);
            matrix.products(&matrix.levels(&x).0, &mut fast);
            matrix.portable_products(&matrix.levels(&x).0, &mut portable);
            assert_eq!(fast, portable);
            let in_place = matrix.linear(&x, &bias);
            assert_eq!(Product::new(Arc::new(matrix), false).linear(&x, &bias), in_place);
        }
    }

    #[test]
    fn the_largest_sum_does_not_overflow() {
        let matrix = Arc::new(Quantised::new(&[-1.0; 4 * 1536], 1536));
        for product in
            [Product::new(matrix.clone(), false), Product::new(matrix.clone(), true), Product::InPlace(matrix)]
        {
            let y = product.linear(&[-3.0; 1536], &[0.0; 4]);
            assert!((y[0] - 4608.0).abs() < 0.1, "{y:?}");
        }
    }

    #[test]
    fn activations_that_fit_in_eight_bits_lose_nothing() {
        let mut random = fastrand::Rng::with_seed(2);
        let mut level = |at: usize| f32::from(if at.is_multiple_of(64) { 127 } else { random.i8(-127..) }) / 127.0;
        for (count, rows, columns) in [(1, 4, 64), (7, 5, 384), (30, 9, 1536)] {
            let matrix = Quantised::new(&Vec::from_iter((0..rows * columns).map(&mut level)), columns);
            let (x, bias) = (Vec::from_iter((0..count * columns).map(&mut level)), vec![0.5; rows]);
            let fine = matrix.linear(&x, &bias);
            for (coarse, fine) in Product::new(Arc::new(matrix), true).linear(&x, &bias).into_iter().zip(fine) {
                assert!((coarse - fine).abs() < 5e-3, "{coarse} for {fine}");
            }
        }
    }
}
