//! The matrix product with its factors rounded to bfloat16 and its sums in floats, for training.
//!
//! Two neighbours along the inner dimension share 32 bits, as `vdpbf16ps` takes them.

use std::arch::x86_64::*;
use std::array::from_fn;

use super::linear::Matrix;

const LANES: usize = 16;
/// A tile of the result is so many rows of so many vectors, which takes 24 of the 32 registers.
const HEIGHT: usize = 6;
const VECTORS: usize = 4;
const WIDTH: usize = VECTORS * LANES;

/// Only AMD's CPUs have SSE4a, and only they do twice the work with this instruction as with floats.
fn is_faster() -> bool {
    is_x86_feature_detected!("avx512bf16") && is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("sse4a")
}

/// The right factor of a product, rounded, in panels of `WIDTH` columns.
pub(super) struct Panels {
    lines: Vec<[__m512i; VECTORS]>,
    size: (usize, usize),
}

impl Panels {
    /// `None` where floats would be as fast.
    pub fn new(right: Matrix) -> Option<Self> {
        // SAFETY: the CPU has both features.
        (right.size.0 > 1 && right.size.1 > 1 && is_faster()).then(|| unsafe { pack(right) })
    }

    /// `total += left × self`
    pub fn add_product(&self, total: &mut [f32], left: Matrix) {
        assert!(left.size.1 == self.size.0 && total.len() == left.size.0 * self.size.1);
        if !total.is_empty() {
            // SAFETY: there are panels only where the CPU has both features.
            unsafe { multiply(total, left, self) }
        }
    }
}

#[target_feature(enable = "avx512bf16,avx512bw")]
fn pack(right: Matrix) -> Panels {
    let ((inner, columns), zero) = (right.size, _mm512_setzero_si512());
    let (pairs, mut lines) = (inner.div_ceil(2), Vec::new());
    lines.reserve_exact(pairs * columns.div_ceil(WIDTH));
    for first in (0..columns).step_by(WIDTH) {
        let (width, start) = (WIDTH.min(columns - first), lines.len());
        lines.resize(start + pairs, [zero; VECTORS]);
        let panel = &mut lines[start..];
        if right.strides.1 == 1 {
            for (both, line) in right.values.chunks(2 * columns).zip(panel) {
                let odd = both.get(columns + first..columns + first + width);
                pair_across(&both[first..first + width], odd.unwrap_or_default(), line);
            }
        } else {
            for (vector, values) in right.values[first * inner..][..width * inner].chunks(LANES * inner).enumerate() {
                for (at, lines) in panel.chunks_mut(LANES).enumerate() {
                    let mut square = [zero; LANES];
                    for (pairs, values) in square.iter_mut().zip(values.chunks_exact(inner)) {
                        *pairs = narrow(load(values, 2 * at * LANES), load(values, (2 * at + 1) * LANES));
                    }
                    lines.iter_mut().zip(transposed(square)).for_each(|(line, pairs)| line[vector] = pairs);
                }
            }
        }
    }
    Panels { lines, size: right.size }
}

#[target_feature(enable = "avx512bf16,avx512bw")]
fn multiply(total: &mut [f32], left: Matrix, right: &Panels) {
    let ((rows, inner), columns, zero) = (left.size, right.size.1, _mm512_setzero_si512());
    let (pairs, tall) = (inner.div_ceil(2), rows.next_multiple_of(HEIGHT));
    // The left factor keeps its order in memory, since its values are read one at a time. An odd number of vectors to a
    // stride keeps a tile's lines out of one set of the cache.
    let (packed, strides) = if left.strides.1 == 1 {
        let stride = pairs.div_ceil(LANES) | 1;
        let mut packed = vec![zero; tall * stride];
        for (row, packed) in left.values.chunks_exact(inner).zip(packed.chunks_exact_mut(stride)) {
            pair_along(row, packed);
        }
        (packed, (stride * LANES, 1))
    } else {
        let stride = tall.div_ceil(LANES) | 1;
        let mut packed = vec![zero; pairs * stride];
        for (both, packed) in left.values.chunks(2 * rows).zip(packed.chunks_exact_mut(stride)) {
            let (even, odd) = both.split_at(rows);
            pair_across(even, odd, packed);
        }
        (packed, (1, stride * LANES))
    };
    for (panel, first) in right.lines.chunks_exact(pairs).zip((0..columns).step_by(WIDTH)) {
        for (at, total) in total.chunks_mut(HEIGHT * columns).enumerate() {
            for row in total.chunks_exact(columns) {
                for line in 0..VECTORS {
                    _mm_prefetch::<_MM_HINT_T0>(row.as_ptr().wrapping_add(first + line * LANES).cast());
                }
            }
            let sums = tile(&words(&packed)[at * HEIGHT * strides.0..], strides, panel);
            for (row, sums) in total.chunks_exact_mut(columns).zip(sums) {
                for (values, sum) in row[first..columns.min(first + WIDTH)].chunks_mut(LANES).zip(sums) {
                    let sum = _mm512_add_ps(load(values, 0), sum);
                    // SAFETY: the mask covers only the slice.
                    unsafe { _mm512_mask_storeu_ps(values.as_mut_ptr(), mask(values.len()), sum) };
                }
            }
        }
    }
}

#[target_feature(enable = "avx512bf16,avx512bw")]
#[inline(never)]
fn tile(left: &[u32], strides: (usize, usize), panel: &[[__m512i; VECTORS]]) -> [[__m512; VECTORS]; HEIGHT] {
    assert!((HEIGHT - 1) * strides.0 + (panel.len() - 1) * strides.1 < left.len());
    let mut sums = [[_mm512_setzero_ps(); VECTORS]; HEIGHT];
    for (at, line) in panel.iter().enumerate() {
        for (row, sums) in sums.iter_mut().enumerate() {
            // SAFETY: the assertion covers the largest index.
            let pair = _mm512_set1_epi32(unsafe { *left.get_unchecked(row * strides.0 + at * strides.1) } as i32);
            for (sum, &pairs) in sums.iter_mut().zip(line) {
                // SAFETY: any bits are a vector of either kind.
                let [pair, pairs] = unsafe { std::mem::transmute::<[__m512i; 2], [__m512bh; 2]>([pair, pairs]) };
                *sum = _mm512_dpbf16_ps(*sum, pair, pairs);
            }
        }
    }
    sums
}

/// Four perfect shuffles of sixteen vectors exchange their rows and columns.
#[target_feature(enable = "avx512bf16,avx512bw")]
#[inline]
fn transposed(mut square: [__m512i; LANES]) -> [__m512i; LANES] {
    let low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    let high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
    for _ in 0..4 {
        let before = square;
        for at in 0..LANES / 2 {
            square[2 * at] = _mm512_permutex2var_epi32(before[at], low, before[at + LANES / 2]);
            square[2 * at + 1] = _mm512_permutex2var_epi32(before[at], high, before[at + LANES / 2]);
        }
    }
    square
}

/// Pairs each value with the next.
#[target_feature(enable = "avx512bf16,avx512bw")]
#[inline]
fn pair_along(values: &[f32], into: &mut [__m512i]) {
    for (at, pairs) in into.iter_mut().enumerate() {
        *pairs = narrow(load(values, 2 * at * LANES), load(values, (2 * at + 1) * LANES));
    }
}

/// Pairs each of `even` with the one of `odd` in its place.
#[target_feature(enable = "avx512bf16,avx512bw")]
#[inline]
fn pair_across(even: &[f32], odd: &[f32], into: &mut [__m512i]) {
    let order: [u16; 2 * LANES] = from_fn(|at| (at / 2 + at % 2 * LANES) as u16);
    // SAFETY: the array is as long as the vector.
    let order = unsafe { _mm512_loadu_si512(order.as_ptr().cast()) };
    for (at, pairs) in into.iter_mut().enumerate() {
        *pairs = _mm512_permutexvar_epi16(order, narrow(load(even, at * LANES), load(odd, at * LANES)));
    }
}

#[target_feature(enable = "avx512bf16,avx512bw")]
#[inline]
fn narrow(low: __m512, high: __m512) -> __m512i {
    // SAFETY: any bits are a vector of either kind.
    unsafe { std::mem::transmute::<__m512bh, __m512i>(_mm512_cvtne2ps_pbh(high, low)) }
}

/// The values from `start` on, with zeros past their end.
#[target_feature(enable = "avx512bf16,avx512bw")]
#[inline]
fn load(values: &[f32], start: usize) -> __m512 {
    // SAFETY: the mask covers only the slice.
    unsafe { _mm512_maskz_loadu_ps(mask(values.len().saturating_sub(start)), values.as_ptr().wrapping_add(start)) }
}

fn mask(count: usize) -> __mmask16 {
    ((1u32 << count.min(LANES)) - 1) as u16
}

fn words(vectors: &[__m512i]) -> &[u32] {
    // SAFETY: any bits are integers.
    unsafe { vectors.align_to().1 }
}
