//! Small loops written so that the compiler vectorises them, and the run-time switch to AVX2 or AVX-512.

#[cfg(target_arch = "x86_64")]
pub fn has_avx2() -> bool {
    is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")
}

#[cfg(target_arch = "x86_64")]
pub fn has_vnni() -> bool {
    is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vnni")
}

/// Runs `work` compiled for the widest vectors that the CPU has. Mark the closure `#[inline(always)]`, or it stays as it was.
#[inline(always)]
pub fn wide<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512bw") {
        #[target_feature(enable = "avx512bw")]
        fn with_avx512<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the CPU has the feature.
        return unsafe { with_avx512(work) };
    }
    #[cfg(target_arch = "x86_64")]
    if has_avx2() {
        #[target_feature(enable = "avx2,fma")]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the CPU has both features.
        return unsafe { with_avx2(work) };
    }
    work()
}

/// The sum of `term` over pairs, in eight running totals, since one total would fix the order of the additions.
#[inline(always)]
pub fn sum(left: &[f32], right: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<8>(), right.as_chunks::<8>());
    let mut totals = [0.0; 8];
    for (left, right) in left.iter().zip(right) {
        for lane in 0..8 {
            totals[lane] += term(left[lane], right[lane]);
        }
    }
    let rest: f32 = left_rest.iter().zip(right_rest).map(|(&left, &right)| term(left, right)).sum();
    (totals[0] + totals[4]) + (totals[1] + totals[5]) + ((totals[2] + totals[6]) + (totals[3] + totals[7])) + rest
}

#[inline(always)]
pub fn dot(left: &[f32], right: &[f32]) -> f32 {
    sum(left, right, |left, right| left * right)
}

/// `total += factor * values`
#[inline(always)]
pub fn add_scaled(total: &mut [f32], factor: f32, values: &[f32]) {
    // A loop of the usual size of a head is unrolled, and then vectorises only if it reads all before it writes.
    if let (Some(total), Some(&values)) = (total.as_mut_array::<32>(), values.as_array::<32>()) {
        let mut sums = *total;
        for lane in 0..32 {
            sums[lane] += factor * values[lane];
        }
        *total = sums;
        return;
    }
    for (total, value) in total.iter_mut().zip(values) {
        *total += factor * value;
    }
}

/// What `pair` makes of each place and its two values.
#[inline(always)]
pub fn combine(left: &[f32], right: &[f32], pair: impl Fn(u32, f32, f32) -> f32) -> Vec<f32> {
    let length = left.len().min(right.len());
    let mut values = Vec::with_capacity(length);
    wide(
        #[inline(always)]
        || {
            for (at, ((value, &left), &right)) in
                values.spare_capacity_mut().iter_mut().zip(left).zip(right).enumerate()
            {
                value.write(pair(at as u32, left, right));
            }
        },
    );
    // SAFETY: the loop wrote so many.
    unsafe { values.set_len(length) };
    values
}

/// Adding this leaves a small float's nearest integer in the low bits.
const ROUNDER: f32 = 12_582_912.0;

/// The nearest integer, for magnitudes under 2^22. Unlike `as`, it vectorises.
#[inline(always)]
pub fn round(x: f32) -> i32 {
    (x + ROUNDER).to_bits() as i32 - ROUNDER.to_bits() as i32
}

/// Where `exp` stops, because products of smaller values are subnormal and slow.
pub const LEAST_EXPONENT: f32 = -50.0;

/// e^x for x ≤ 0, to six digits.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    let x = if x < LEAST_EXPONENT { LEAST_EXPONENT } else { x };
    let twos = round(x * std::f32::consts::LOG2_E);
    let r = x - twos as f32 * std::f32::consts::LN_2;
    let series = 1.0 + r * (1.0 + r * (0.5 + r * (1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0 + r / 720.0)))));
    series * f32::from_bits(((twos + 127) as u32) << 23)
}

/// Turns scores, times `scale`, into weights.
#[inline(always)]
pub fn softmax(scores: &mut [f32], scale: f32) {
    #[cfg(target_arch = "x86_64")]
    if super::avx512::softmax(scores, scale) {
        return;
    }
    let top = scores.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    scores.iter_mut().for_each(|score| *score = exp((*score - top) * scale));
    let factor = scores.iter().sum::<f32>().recip();
    scores.iter_mut().for_each(|score| *score *= factor);
}
