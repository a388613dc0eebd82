//! Attention's short rows with AVX-512, where the compiler's own loops would spend their time on sums and remainders.
//!
//! Each kernel returns false, having done nothing, if the CPU or the size rules it out.

use std::arch::x86_64::*;

use super::simd::LEAST_EXPONENT;

pub const LANES: usize = 16;

/// The dot product of `query` with the start of each of these `rows` of a table.
#[inline(always)]
pub fn dots(query: &[f32], table: &[f32], width: usize, rows: &[usize], products: &mut [f32]) -> bool {
    #[target_feature(enable = "avx512f")]
    #[inline]
    fn run(query: &[f32], table: &[f32], width: usize, rows: &[usize], products: &mut [f32]) {
        for (rows, products) in rows.chunks(4).zip(products[..rows.len()].chunks_mut(4)) {
            let mut totals = [_mm512_setzero_ps(); 4];
            for (at, total) in totals.iter_mut().enumerate() {
                let key = &table[rows[at.min(rows.len() - 1)] * width..][..query.len()];
                for (query, key) in query.as_chunks::<LANES>().0.iter().zip(key.as_chunks::<LANES>().0) {
                    *total = _mm512_fmadd_ps(load(query), load(key), *total);
                }
            }
            // Interleaving while adding leaves a part of each of the four sums in every 128-bit lane.
            let [a, b, c, d] = totals;
            let ab = _mm512_add_ps(_mm512_unpacklo_ps(a, b), _mm512_unpackhi_ps(a, b));
            let cd = _mm512_add_ps(_mm512_unpacklo_ps(c, d), _mm512_unpackhi_ps(c, d));
            let all = _mm512_add_ps(_mm512_shuffle_ps::<0x44>(ab, cd), _mm512_shuffle_ps::<0xee>(ab, cd));
            let all = _mm512_add_ps(all, _mm512_shuffle_f32x4::<0x4e>(all, all));
            store(products, _mm512_add_ps(all, _mm512_shuffle_f32x4::<0xb1>(all, all)));
        }
    }
    let fits = is_x86_feature_detected!("avx512f") && query.len().is_multiple_of(LANES);
    if fits {
        // SAFETY: the CPU has the feature.
        unsafe { run(query, table, width, rows, products) };
    }
    fits
}

/// As [`super::simd::softmax`].
#[inline(always)]
pub fn softmax(scores: &mut [f32], scale: f32) -> bool {
    #[target_feature(enable = "avx512f")]
    #[inline]
    fn run(scores: &mut [f32], scale: f32) {
        let (mut top, mut total) = (_mm512_set1_ps(f32::NEG_INFINITY), _mm512_setzero_ps());
        for part in scores.chunks(LANES) {
            top = _mm512_mask_max_ps(top, mask(part), top, load(part));
        }
        let top = _mm512_set1_ps(_mm512_reduce_max_ps(top));
        for part in scores.chunks_mut(LANES) {
            let raised = exp(_mm512_mul_ps(_mm512_sub_ps(load(part), top), _mm512_set1_ps(scale)));
            total = _mm512_mask_add_ps(total, mask(part), total, raised);
            store(part, raised);
        }
        let factor = _mm512_set1_ps(_mm512_reduce_add_ps(total).recip());
        for part in scores.chunks_mut(LANES) {
            store(part, _mm512_mul_ps(load(part), factor));
        }
    }
    let fits = is_x86_feature_detected!("avx512f");
    if fits {
        // SAFETY: the CPU has the feature.
        unsafe { run(scores, scale) };
    }
    fits
}

/// As [`super::simd::exp`].
#[target_feature(enable = "avx512f")]
#[inline]
fn exp(x: __m512) -> __m512 {
    let x = _mm512_max_ps(_mm512_set1_ps(LEAST_EXPONENT), x);
    let twos = _mm512_roundscale_ps::<_MM_FROUND_NO_EXC>(_mm512_mul_ps(x, _mm512_set1_ps(std::f32::consts::LOG2_E)));
    let r = _mm512_fnmadd_ps(twos, _mm512_set1_ps(std::f32::consts::LN_2), x);
    let mut series = _mm512_setzero_ps();
    for factorial in [720.0, 120.0, 24.0, 6.0, 2.0, 1.0, 1.0] {
        series = _mm512_fmadd_ps(series, r, _mm512_set1_ps(1.0 / factorial));
    }
    _mm512_scalef_ps(series, twos)
}

/// A bit for each of the first sixteen values.
#[inline(always)]
pub fn mask(values: &[f32]) -> __mmask16 {
    ((1u32 << values.len().min(LANES)) - 1) as __mmask16
}

#[target_feature(enable = "avx512f")]
#[inline]
pub fn load(values: &[f32]) -> __m512 {
    // SAFETY: the mask keeps it within the slice.
    unsafe { _mm512_maskz_loadu_ps(mask(values), values.as_ptr()) }
}

#[target_feature(enable = "avx512f")]
#[inline]
fn store(values: &mut [f32], vector: __m512) {
    // SAFETY: the mask keeps it within the slice.
    unsafe { _mm512_mask_storeu_ps(values.as_mut_ptr(), mask(values), vector) }
}

#[cfg(test)]
mod tests {
    use super::super::simd::{dot, softmax};
    use super::*;

    #[test]
    fn rows_of_any_length_give_the_plain_results_and_touch_nothing_else() {
        let mut random = fastrand::Rng::with_seed(1);
        let table = Vec::from_iter((0..40 * 64).map(|_| random.f32() * 2.0 - 1.0));
        for count in 0..40 {
            let (rows, query) = (Vec::from_iter((0..count).rev()), &table[7..39]);
            let plain = Vec::from_iter(rows.iter().map(|row| dot(query, &table[32 + row * 64..][..32])));
            let mut fast = vec![9.0; count + 1];
            if dots(query, &table[32..], 64, &rows, &mut fast) {
                assert!(fast.iter().zip(plain.iter().chain(&[9.0])).all(|(fast, plain)| (fast - plain).abs() < 1e-5));
            }
            fast[..count].copy_from_slice(&plain);
            softmax(&mut fast[..count], 3.0);
            let total: f32 = plain.iter().map(|score| (3.0 * score).exp()).sum();
            let expected = plain.iter().map(|score| (3.0 * score).exp() / total).chain([9.0]);
            assert!(fast.iter().zip(expected).all(|(fast, plain)| (fast / plain - 1.0).abs() < 1e-4));
        }
    }
}
