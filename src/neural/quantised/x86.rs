//! The integer product on x86-64. Each kernel returns false, having done nothing, if the CPU or the size rules it out.

use std::arch::x86_64::*;

use super::{LANES, Quantised};
use crate::neural::ops::simd::has_avx2;

/// Rows of activations that stay in the first-level cache while the weights stream past.
const BLOCK_BYTES: usize = 24 << 10;
/// The most rows of activations in a tile.
const HEIGHT: usize = 4;

pub fn by_avx2(matrix: &Quantised, levels: &[i16], y: &mut [f32]) -> bool {
    #[target_feature(enable = "avx2")]
    fn run(matrix: &Quantised, levels: &[i16], y: &mut [f32]) {
        sweep(matrix, levels, y, |height, x, weights, y, stride| match height {
            1 => avx2_tile::<1>(x, weights, y, stride),
            2 => avx2_tile::<2>(x, weights, y, stride),
            3 => avx2_tile::<3>(x, weights, y, stride),
            _ => avx2_tile::<HEIGHT>(x, weights, y, stride),
        });
    }
    let (rows, columns) = matrix.size();
    let fits = has_avx2() && rows >= 2 && columns.is_multiple_of(LANES);
    if fits {
        // SAFETY: the CPU has AVX2.
        unsafe { run(matrix, levels, y) };
    }
    fits
}

pub fn by_avx512(matrix: &Quantised, levels: &[i16], y: &mut [f32]) -> bool {
    #[target_feature(enable = "avx512bw,avx512vnni")]
    fn run(matrix: &Quantised, levels: &[i16], y: &mut [f32]) {
        sweep(matrix, levels, y, |height, x, weights, y, stride| match height {
            1 => avx512_tile::<1>(x, weights, y, stride),
            2 => avx512_tile::<2>(x, weights, y, stride),
            3 => avx512_tile::<3>(x, weights, y, stride),
            _ => avx512_tile::<HEIGHT>(x, weights, y, stride),
        });
    }
    let (rows, columns) = matrix.size();
    let fits = has_vnni() && rows >= 4 && columns.is_multiple_of(2 * LANES);
    if fits {
        // SAFETY: the CPU has both features.
        unsafe { run(matrix, levels, y) };
    }
    fits
}

fn has_vnni() -> bool {
    is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vnni")
}

/// The kernel for activations in eight bits, if the CPU and the size allow it.
pub fn for_bytes(matrix: &Quantised) -> Option<impl Fn(&[i8], &mut [f32])> {
    #[target_feature(enable = "avx512bw,avx512vnni")]
    fn run(matrix: &Quantised, levels: &[i8], y: &mut [f32]) {
        sweep(matrix, levels, y, |height, x, weights, y, stride| match height {
            1 => byte_tile::<1>(x, weights, y, stride),
            2 => byte_tile::<2>(x, weights, y, stride),
            3 => byte_tile::<3>(x, weights, y, stride),
            _ => byte_tile::<HEIGHT>(x, weights, y, stride),
        });
        let (rows, columns) = matrix.size();
        for (x, y) in levels.chunks_exact(columns).zip(y.chunks_exact_mut(rows)) {
            let excess = (128 * x.iter().map(|&level| i32::from(level)).sum::<i32>()) as f32;
            y.iter_mut().for_each(|sum| *sum -= excess);
        }
    }
    let (rows, columns) = matrix.size();
    let fits =
        has_vnni() && rows >= 4 && columns.is_multiple_of(4 * LANES) && columns <= i32::MAX as usize / (255 * 127);
    // SAFETY: the CPU has both features.
    fits.then_some(|levels: &[i8], y: &mut [f32]| unsafe { run(matrix, levels, y) })
}

/// Covers the product with tiles of `W` rows of weights. A tile writes `W` sums to each of its rows of `y`, a stride apart.
#[inline(always)]
fn sweep<T, const W: usize>(
    matrix: &Quantised,
    levels: &[T],
    y: &mut [f32],
    tile: impl Fn(usize, &[T], [&[u8]; W], &mut [f32], usize),
) {
    let ((rows, columns), bytes) = (matrix.size(), &*matrix.bytes);
    let block = (BLOCK_BYTES / (size_of::<T>() * columns)).next_multiple_of(HEIGHT).max(HEIGHT);
    for (levels, y) in levels.chunks(block * columns).zip(y.chunks_mut(block * rows)) {
        let count = levels.len() / columns;
        // The last tile may overlap the one before.
        for first in (0..rows).step_by(W).map(|first| first.min(rows - W)) {
            let weights = std::array::from_fn(|at| &bytes[(first + at) * columns..][..columns]);
            for at in (0..count).step_by(HEIGHT) {
                tile(count - at, &levels[at * columns..], weights, &mut y[at * rows + first..], rows);
            }
        }
    }
}

#[target_feature(enable = "avx2")]
#[inline]
fn avx2_tile<const N: usize>(x: &[i16], weights: [&[u8]; 2], y: &mut [f32], stride: usize) {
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

#[target_feature(enable = "avx512bw,avx512vnni")]
#[inline]
fn avx512_tile<const N: usize>(x: &[i16], weights: [&[u8]; 4], y: &mut [f32], stride: usize) {
    let columns = weights[0].len();
    assert!(x.len() >= N * columns && weights.iter().all(|row| row.len() == columns));
    let mut totals = [[_mm512_setzero_si512(); 4]; N];
    for at in (0..columns / (2 * LANES)).map(|chunk| chunk * 2 * LANES) {
        let mut wide = [_mm512_setzero_si512(); 4];
        for (wide, row) in wide.iter_mut().zip(weights) {
            // SAFETY: `at + 2 * LANES <= columns`, and the assertion covers the rest.
            *wide = _mm512_cvtepi8_epi16(unsafe { _mm256_loadu_si256(row.as_ptr().add(at).cast()) });
        }
        for line in [0, 64] {
            _mm_prefetch::<_MM_HINT_T0>(weights[3].as_ptr().wrapping_add(5 * columns + 4 * at + line).cast());
        }
        for (row, totals) in totals.iter_mut().enumerate() {
            let x = unsafe { _mm512_loadu_si512(x.as_ptr().add(row * columns + at).cast()) };
            for (total, wide) in totals.iter_mut().zip(wide) {
                *total = _mm512_dpwssd_epi32(*total, x, wide);
            }
        }
    }
    store(totals, y, stride);
}

/// The instruction wants one side unsigned, so each weight counts as 128 more than it is.
#[target_feature(enable = "avx512bw,avx512vnni")]
#[inline]
fn byte_tile<const N: usize>(x: &[i8], weights: [&[u8]; 4], y: &mut [f32], stride: usize) {
    let columns = weights[0].len();
    assert!(x.len() >= N * columns && weights.iter().all(|row| row.len() == columns));
    let mut totals = [[_mm512_setzero_si512(); 4]; N];
    for at in (0..columns / (4 * LANES)).map(|chunk| chunk * 4 * LANES) {
        let mut raised = [_mm512_set1_epi8(i8::MIN); 4];
        for (raised, row) in raised.iter_mut().zip(weights) {
            // SAFETY: `at + 4 * LANES <= columns`, and the assertion covers the rest.
            *raised = _mm512_xor_si512(*raised, unsafe { _mm512_loadu_si512(row.as_ptr().add(at).cast()) });
        }
        for line in [0, 64, 128, 192] {
            _mm_prefetch::<_MM_HINT_T1>(weights[3].as_ptr().wrapping_add(5 * columns + 4 * at + line).cast());
        }
        for (row, totals) in totals.iter_mut().enumerate() {
            let x = unsafe { _mm512_loadu_si512(x.as_ptr().add(row * columns + at).cast()) };
            for (total, raised) in totals.iter_mut().zip(raised) {
                *total = _mm512_dpbusd_epi32(*total, raised, x);
            }
        }
    }
    store(totals, y, stride);
}

/// Adds up each vector, and writes a row's four sums side by side.
#[target_feature(enable = "avx512bw")]
#[inline]
fn store<const N: usize>(totals: [[__m512i; 4]; N], y: &mut [f32], stride: usize) {
    for (row, [a, b, c, d]) in totals.into_iter().enumerate() {
        // Interleaving while adding leaves a part of each of the four sums in every 128-bit lane.
        let ab = _mm512_add_epi32(_mm512_unpacklo_epi32(a, b), _mm512_unpackhi_epi32(a, b));
        let cd = _mm512_add_epi32(_mm512_unpacklo_epi32(c, d), _mm512_unpackhi_epi32(c, d));
        let all = _mm512_add_epi32(_mm512_unpacklo_epi64(ab, cd), _mm512_unpackhi_epi64(ab, cd));
        let all = _mm256_add_epi32(_mm512_castsi512_si256(all), _mm512_extracti64x4_epi64::<1>(all));
        let all = _mm_add_epi32(_mm256_castsi256_si128(all), _mm256_extracti128_si256::<1>(all));
        // SAFETY: the slice holds four floats.
        unsafe { _mm_storeu_ps(y[row * stride..][..4].as_mut_ptr(), _mm_cvtepi32_ps(all)) };
    }
}
