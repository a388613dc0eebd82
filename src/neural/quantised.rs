//! Matrices in eight bits with one scale a row, and their product with activations in sixteen.
//!
//! BERT's activations have outliers that eight bits would flatten, and AVX2 multiplies sixteen-bit pairs without
//! saturating, so the product stays within a few parts in ten thousand of the one in floats.

use std::borrow::Cow;

use super::ops::simd::{round, wide};

/// The kernel takes this many columns at a time.
pub const LANES: usize = 16;

#[derive(Debug, Clone, PartialEq)]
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
        self.row_bytes(row).iter().map(move |&byte| f32::from(byte as i8) * self.scales[row])
    }

    pub fn values(&self) -> Vec<f32> {
        (0..self.scales.len()).flat_map(|row| self.row(row)).collect()
    }

    #[inline(always)]
    fn row_bytes(&self, row: usize) -> &[u8] {
        let columns = self.size().1;
        &self.bytes[row * columns..][..columns]
    }

    /// `x × selfᵀ + bias`
    pub fn linear(&self, x: &[f32], bias: &[f32]) -> Vec<f32> {
        let (levels, scales) = self.levels(x);
        let mut y = vec![0.0; scales.len() * bias.len()];
        self.products(&levels, &mut y);
        for (row, scale) in y.chunks_exact_mut(bias.len()).zip(scales) {
            for ((y, own), bias) in row.iter_mut().zip(&self.scales).zip(bias) {
                *y = *y * scale * own + bias;
            }
        }
        y
    }

    /// Each row of `x` as integers, as large as they can be without a sum overflowing, and its scale.
    fn levels(&self, x: &[f32]) -> (Vec<i16>, Vec<f32>) {
        let columns = self.size().1;
        let top = (i32::MAX as usize / (128 * columns)).min(32_000) as f32 - 1.0;
        let (mut levels, mut scales) = (vec![0; x.len()], Vec::new());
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
        if super::ops::simd::has_avx2() && self.size().1.is_multiple_of(LANES) {
            // SAFETY: the CPU has AVX2.
            return unsafe { avx2::products(self, levels, y) };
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

/// The largest magnitude, kept above zero. Magnitudes sort as their bits do, and integers vectorise.
#[inline(always)]
fn largest(values: &[f32]) -> f32 {
    f32::from_bits(values.iter().fold(1e-20f32.to_bits(), |top, value| top.max(value.abs().to_bits())))
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use super::{LANES, Quantised};

    /// Rows of activations that stay in the first-level cache while the weights stream past.
    const BLOCK_BYTES: usize = 24 << 10;

    #[target_feature(enable = "avx2")]
    pub fn products(matrix: &Quantised, levels: &[i16], y: &mut [f32]) {
        let ((rows, columns), bytes) = (matrix.size(), &*matrix.bytes);
        let block = (BLOCK_BYTES / (2 * columns)).next_multiple_of(4).max(4);
        for (levels, y) in levels.chunks(block * columns).zip(y.chunks_mut(block * rows)) {
            let count = levels.len() / columns;
            for first in (0..rows).step_by(2) {
                let pair = [first, (first + 1).min(rows - 1)];
                let weights = [&bytes[pair[0] * columns..][..columns], &bytes[pair[1] * columns..][..columns]];
                for at in (0..count).step_by(4) {
                    let (x, y) = (&levels[at * columns..], &mut y[at * rows..]);
                    match count - at {
                        1 => tile::<1>(x, weights, y, rows, pair),
                        2 => tile::<2>(x, weights, y, rows, pair),
                        3 => tile::<3>(x, weights, y, rows, pair),
                        _ => tile::<4>(x, weights, y, rows, pair),
                    }
                }
            }
        }
    }

    /// `N` rows of activations against two rows of weights.
    #[target_feature(enable = "avx2")]
    #[inline]
    fn tile<const N: usize>(x: &[i16], weights: [&[u8]; 2], y: &mut [f32], stride: usize, pair: [usize; 2]) {
        let columns = weights[0].len();
        assert!(x.len() >= N * columns && weights[1].len() == columns);
        let mut totals = [[_mm256_setzero_si256(); 2]; N];
        for at in (0..columns / LANES).map(|chunk| chunk * LANES) {
            // SAFETY: `at + LANES <= columns`, and the assertion covers the rest.
            let [first, second] = unsafe { [weights[0].as_ptr().add(at), weights[1].as_ptr().add(at)] };
            let first = _mm256_cvtepi8_epi16(unsafe { _mm_loadu_si128(first.cast()) });
            let second = _mm256_cvtepi8_epi16(unsafe { _mm_loadu_si128(second.cast()) });
            // The next two rows of weights, which one utterance is too short to hide the wait for.
            _mm_prefetch::<_MM_HINT_T0>(weights[1].as_ptr().wrapping_add(3 * columns + 2 * at).cast());
            for (row, totals) in totals.iter_mut().enumerate() {
                let x = unsafe { _mm256_loadu_si256(x.as_ptr().add(row * columns + at).cast()) };
                totals[0] = _mm256_add_epi32(totals[0], _mm256_madd_epi16(x, first));
                totals[1] = _mm256_add_epi32(totals[1], _mm256_madd_epi16(x, second));
            }
        }
        for (row, [first, second]) in totals.into_iter().enumerate() {
            let both = _mm256_hadd_epi32(first, second);
            let both = _mm_add_epi32(_mm256_castsi256_si128(both), _mm256_extracti128_si256::<1>(both));
            let both = _mm_hadd_epi32(both, both);
            y[row * stride + pair[0]] = _mm_cvtsi128_si32(both) as f32;
            y[row * stride + pair[1]] = _mm_extract_epi32::<1>(both) as f32;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_kernels_give_the_product_in_floats() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut draw = |count: usize| (0..count).map(|_| random.f32() * 2.0 - 1.0).collect::<Vec<f32>>();
        for (count, rows, columns) in [(1, 1, 16), (7, 5, 48), (10, 6, 1536), (2, 3, 20)] {
            let (matrix, x, bias) = (Quantised::new(&draw(rows * columns), columns), draw(count * columns), draw(rows));
            for (at, y) in matrix.linear(&x, &bias).into_iter().enumerate() {
                let exact: f32 = matrix.row(at % rows).zip(&x[at / rows * columns..]).map(|(w, x)| w * x).sum();
                assert!((y - exact - bias[at % rows]).abs() < 5e-3, "{y} for {exact}");
            }
            let (mut fast, mut portable) = (vec![0.0; count * rows], vec![0.0; count * rows]);
            matrix.products(&matrix.levels(&x).0, &mut fast);
            matrix.portable_products(&matrix.levels(&x).0, &mut portable);
            assert_eq!(fast, portable);
        }
    }

    #[test]
    fn the_largest_sum_does_not_overflow() {
        let y = Quantised::new(&[-1.0; 1536], 1536).linear(&[-3.0; 1536], &[0.0]);
        assert!((y[0] - 4608.0).abs() < 0.1, "{y:?}");
    }
}
