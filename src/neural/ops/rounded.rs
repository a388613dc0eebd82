//! The matrix product with its factors rounded to 16-bit integers, for training. With AVX-512 VNNI a CPU multiplies twice
//! as many of those as floats.
//!
//! Each row of the left factor and each column of the right is scaled to one Euclidean length, so that by Cauchy and
//! Schwarz no sum overflows. A value shares 32 bits with the one half the inner dimension after it.

use std::arch::asm;
use std::arch::x86_64::*;

use super::avx512::{self, LANES, mask};
use super::product::Matrix;
use super::simd::has_vnni;

/// A tile of the result is so many rows of so many vectors, which takes 24 of the 32 registers.
const HEIGHT: usize = 6;
const VECTORS: usize = 4;
const WIDTH: usize = VECTORS * LANES;
/// A whole number of tiles, and of vectors.
const BAND: usize = 48;
const LENGTH: f32 = 32_700.0;
/// Where a sum of squares starts, so that it is never zero or subnormal.
const LEAST_SQUARE: f32 = 1e-30;

/// The right factor of a product, rounded, in panels of `WIDTH` columns.
pub(super) struct Panels {
    lines: Vec<[__m512i; VECTORS]>,
    /// What a one stands for in each column.
    units: Vec<f32>,
    size: (usize, usize),
}

impl Panels {
    /// `None` where floats would be as fast.
    pub fn new(right: Matrix) -> Option<Self> {
        // SAFETY: the CPU has both features.
        (right.size.0 > 1 && right.size.1 > 1 && has_vnni()).then(|| unsafe { pack(right) })
    }

    /// `left × self`, with `bias` added to each row.
    pub fn product(&self, left: Matrix, bias: &[f32]) -> Vec<f32> {
        assert!(left.size.1 == self.size.0 && bias.len() == self.size.1);
        let mut total = Vec::with_capacity(left.size.0 * bias.len());
        // SAFETY: there are panels only where the CPU has both features, and `multiply` writes every value.
        unsafe {
            multiply(total.as_mut_ptr(), (bias.as_ptr(), 0), left, self);
            total.set_len(left.size.0 * bias.len());
        }
        total
    }

    /// `total += left × self`
    pub fn add_product(&self, total: &mut [f32], left: Matrix) {
        assert!(left.size.1 == self.size.0 && total.len() == left.size.0 * self.size.1);
        let total = total.as_mut_ptr();
        // SAFETY: there are panels only where the CPU has both features, and the sizes agree.
        unsafe { multiply(total, (total, self.size.1), left, self) }
    }
}

#[target_feature(enable = "avx512vnni,avx512bw")]
fn pack(right: Matrix) -> Panels {
    let ((inner, columns), zero) = (right.size, _mm512_setzero_si512());
    let pairs = inner.div_ceil(2);
    let (mut lines, mut units) = (vec![[zero; VECTORS]; pairs * columns.div_ceil(WIDTH)], Vec::new());
    if right.strides.1 == 1 {
        units = round_columns(right.values, columns, |pair, at, both| {
            lines[at / VECTORS * pairs + pair][at % VECTORS] = both;
        });
    } else {
        let mut squares = vec![[zero; LANES]; pairs.div_ceil(LANES)];
        for (vector, values) in right.values.chunks(LANES * inner).enumerate() {
            for (lane, column) in values.chunks_exact(inner).enumerate() {
                units.push(round_row(column, |at, both| squares[at][lane] = both));
            }
            for (lines, &square) in lines[vector / VECTORS * pairs..][..pairs].chunks_mut(LANES).zip(&squares) {
                lines.iter_mut().zip(transposed(square)).for_each(|(line, both)| line[vector % VECTORS] = both);
            }
        }
    }
    Panels { lines, units, size: right.size }
}

/// Writes `left × right` to `total`, on top of the rows that `base` gives by their start and their stride.
///
/// # Safety
/// `total` must have room for the product, and `base` as many rows, as long.
#[target_feature(enable = "avx512vnni,avx512bw")]
unsafe fn multiply(total: *mut f32, base: (*const f32, usize), left: Matrix, right: &Panels) {
    let ((rows, inner), columns, zero) = (left.size, right.size.1, _mm512_setzero_si512());
    if rows == 0 {
        return;
    }
    // The left factor keeps its order in memory within a band of rows, since its values are read one at a time. An odd
    // number of vectors to a row keeps a tile's lines out of one set of the cache.
    let (pairs, by_rows) = (inner.div_ceil(2), left.strides.1 == 1);
    let stride = pairs.div_ceil(LANES) | 1;
    let (band, strides) =
        if by_rows { (BAND * stride, (stride * LANES, 1)) } else { (pairs * BAND / LANES, (1, BAND)) };
    let (mut packed, mut units) = (vec![zero; rows.div_ceil(BAND) * band], Vec::new());
    if by_rows {
        for (row, packed) in left.values.chunks_exact(inner).zip(packed.chunks_exact_mut(stride)) {
            units.push(round_row(row, |at, both| packed[at] = both));
        }
    } else {
        units = round_columns(left.values, rows, |pair, at, both| {
            packed[at / (BAND / LANES) * band + pair * (BAND / LANES) + at % (BAND / LANES)] = both;
        });
    }
    for (panel, first) in right.lines.chunks_exact(pairs).zip((0..columns).step_by(WIDTH)) {
        for (units, top) in units.chunks(HEIGHT).zip((0..).step_by(HEIGHT)) {
            for row in top..top + units.len() {
                for vector in 0..VECTORS {
                    _mm_prefetch::<_MM_HINT_T1>(total.wrapping_add(row * columns + first + vector * LANES).cast());
                }
            }
            let sums = tile(&words(&packed[top / BAND * band..])[top % BAND * strides.0..], strides, panel);
            for ((row, sums), &unit) in (top..).zip(&sums).zip(units) {
                for (column, &sum) in (first..columns).step_by(LANES).zip(sums) {
                    let (sum, mask) = (
                        _mm512_mul_ps(_mm512_cvtepi32_ps(sum), load(&right.units, column)),
                        mask(&right.units[column..]),
                    );
                    // SAFETY: the mask covers only the row.
                    unsafe {
                        let base = _mm512_maskz_loadu_ps(mask, base.0.add(row * base.1 + column));
                        let sum = _mm512_fmadd_ps(sum, _mm512_set1_ps(unit), base);
                        _mm512_mask_storeu_ps(total.add(row * columns + column), mask, sum);
                    }
                }
            }
        }
    }
}

#[target_feature(enable = "avx512vnni,avx512bw")]
#[inline(never)]
fn tile(left: &[u32], strides: (usize, usize), panel: &[[__m512i; VECTORS]]) -> [[__m512i; VECTORS]; HEIGHT] {
    assert!((HEIGHT - 1) * strides.0 + (panel.len() - 1) * strides.1 < left.len());
    let mut sums = [[_mm512_setzero_si512(); VECTORS]; HEIGHT];
    for (at, &line) in panel.iter().enumerate() {
        for (row, sums) in sums.iter_mut().enumerate() {
            // SAFETY: the assertion covers the largest index.
            let pair = _mm512_set1_epi32(unsafe { *left.get_unchecked(row * strides.0 + at * strides.1) } as i32);
            for (sum, pairs) in sums.iter_mut().zip(line) {
                // SAFETY: it touches only these registers. The compiler would split the intrinsic into two instructions.
                unsafe {
                    asm!(
                        "vpdpwssd {}, {}, {}",
                        inout(zmm_reg) *sum,
                        in(zmm_reg) pair,
                        in(zmm_reg) pairs,
                        options(pure, nomem, nostack),
                    );
                }
            }
        }
    }
    sums
}

/// Four perfect shuffles of sixteen vectors exchange their rows and columns.
#[target_feature(enable = "avx512vnni,avx512bw")]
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

/// Gives `keep` each vector of pairs with its number, and returns the row's unit.
#[target_feature(enable = "avx512vnni,avx512bw")]
#[inline]
fn round_row(row: &[f32], mut keep: impl FnMut(usize, __m512i)) -> f32 {
    let (early, late) = row.split_at(row.len().div_ceil(2));
    let (vectors, mut squares) = (0..early.len().div_ceil(LANES), [_mm512_set1_ps(LEAST_SQUARE); 2]);
    for at in vectors.clone() {
        let (early, late) = (load(early, at * LANES), load(late, at * LANES));
        squares = [_mm512_fmadd_ps(early, early, squares[0]), _mm512_fmadd_ps(late, late, squares[1])];
    }
    let unit = _mm512_reduce_add_ps(_mm512_add_ps(squares[0], squares[1])).sqrt() / LENGTH;
    for at in vectors {
        keep(at, paired(load(early, at * LANES), load(late, at * LANES), _mm512_set1_ps(unit.recip())));
    }
    unit
}

/// Gives `keep` each vector of pairs, with the number of its row and its number in that, and returns the columns' units.
#[target_feature(enable = "avx512vnni,avx512bw")]
#[inline]
fn round_columns(values: &[f32], columns: usize, mut keep: impl FnMut(usize, usize, __m512i)) -> Vec<f32> {
    let mut factors = vec![_mm512_set1_ps(LEAST_SQUARE); columns.div_ceil(LANES)];
    for row in values.chunks_exact(columns) {
        for (at, squares) in factors.iter_mut().enumerate() {
            let values = load(row, at * LANES);
            *squares = _mm512_fmadd_ps(values, values, *squares);
        }
    }
    for factor in &mut factors {
        *factor = _mm512_div_ps(_mm512_set1_ps(LENGTH), _mm512_sqrt_ps(*factor));
    }
    let (early, late) = values.split_at((values.len() / columns).div_ceil(2) * columns);
    for (pair, early) in early.chunks_exact(columns).enumerate() {
        let late = late.get(pair * columns..(pair + 1) * columns).unwrap_or_default();
        for (at, &factor) in factors.iter().enumerate() {
            keep(pair, at, paired(load(early, at * LANES), load(late, at * LANES), factor));
        }
    }
    // SAFETY: any bits are floats.
    unsafe { factors.align_to::<f32>() }.1[..columns].iter().map(|factor| factor.recip()).collect()
}

#[target_feature(enable = "avx512vnni,avx512bw")]
#[inline]
fn paired(low: __m512, high: __m512, factor: __m512) -> __m512i {
    let round = |values| _mm512_cvtps_epi32(_mm512_mul_ps(values, factor));
    _mm512_mask_blend_epi16(0xaaaa_aaaa, round(low), _mm512_slli_epi32::<16>(round(high)))
}

/// The values from `start` on, with zeros past their end.
#[target_feature(enable = "avx512vnni,avx512bw")]
#[inline]
fn load(values: &[f32], start: usize) -> __m512 {
    if start + LANES <= values.len() {
        // SAFETY: it reads only the slice.
        unsafe { _mm512_loadu_ps(values.as_ptr().add(start)) }
    } else {
        avx512::load(values.get(start..).unwrap_or_default())
    }
}

fn words(vectors: &[__m512i]) -> &[u32] {
    // SAFETY: any bits are integers.
    unsafe { vectors.align_to().1 }
}
