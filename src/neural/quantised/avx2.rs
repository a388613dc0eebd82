//! The integer product with AVX2, on the weights where they lie.

use std::arch::x86_64::*;

use super::{LANES, Quantised};
use crate::neural::ops::simd::has_avx2;

/// Rows of activations that stay in the first-level cache while the weights stream past.
const BLOCK_BYTES: usize = 24 << 10;
/// The most rows of activations in a tile.
const HEIGHT: usize = 4;

/// Returns false, having done nothing, if the CPU or the size rules it out.
pub fn products(matrix: &Quantised, levels: &[i16], y: &mut [f32]) -> bool {
    let (rows, columns) = matrix.size();
    let fits = has_avx2() && rows >= 2 && columns.is_multiple_of(LANES);
    if fits {
        // SAFETY: the CPU has AVX2.
        unsafe { sweep(matrix, levels, y) };
    }
    fits
}

/// Covers the product with tiles of two rows of weights.
#[target_feature(enable = "avx2")]
fn sweep(matrix: &Quantised, levels: &[i16], y: &mut [f32]) {
    let ((rows, columns), bytes) = (matrix.size(), &*matrix.bytes);
    let block = (BLOCK_BYTES / (size_of::<i16>() * columns)).next_multiple_of(HEIGHT).max(HEIGHT);
    for (levels, y) in levels.chunks(block * columns).zip(y.chunks_mut(block * rows)) {
        let count = levels.len() / columns;
        // The last tile may overlap the one before.
        for first in (0..rows).step_by(2).map(|first| first.min(rows - 2)) {
            let weights = std::array::from_fn(|at| &bytes[(first + at) * columns..][..columns]);
            for at in (0..count).step_by(HEIGHT) {
                let (x, y) = (&levels[at * columns..], &mut y[at * rows + first..]);
                match count - at {
                    1 => tile::<1>(x, weights, y, rows),
                    2 => tile::<2>(x, weights, y, rows),
                    3 => tile::<3>(x, weights, y, rows),
                    _ => tile::<HEIGHT>(x, weights, y, rows),
                }
            }
        }
    }
}

/// Writes two sums to each of `N` rows of `y`, a stride apart.
#[target_feature(enable = "avx2")]
#[inline]
fn tile<const N: usize>(x: &[i16], weights: [&[u8]; 2], y: &mut [f32], stride: usize) {
    let columns = weights[0].len();
    assert!(x.len() >= N * columns && weights[1].len() == columns);
    let mut totals = [[_mm256_setzero_si256(); 2]; N];
    for at in (0..columns / LANES).map(|chunk| chunk * LANES) {
        // SAFETY: `at + LANES <= columns`, and the assertion covers the rest.
        let [first, second] = unsafe { [weights[0].as_ptr().add(at), weights[1].as_ptr().add(at)] };
        let first = _mm256_cvtepi8_epi16(unsafe { _mm_loadu_si128(first.cast()) });
        let second = _mm256_cvtepi8_epi16(unsafe { _mm_loadu_si128(second.cast()) });
        // The next rows of weights, which one utterance is too short to hide the wait for.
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
        y[row * stride..][..2].copy_from_slice(&[_mm_cvtsi128_si32(both) as f32, _mm_extract_epi32::<1>(both) as f32]);
    }
}
