//! The product with AVX-512 VNNI, on a copy of the weights that is laid out for it.
//!
//! One instruction multiplies four unsigned bytes of activations by the signed ones of sixteen outputs. So a level is
//! raised until it is positive, one of sixteen bits goes through as two bytes, and the excess is taken off at the end.

use std::arch::x86_64::*;

use super::{Quantised, largest};
use crate::neural::ops::simd::{has_vnni, round};

/// The outputs of a panel, in four vectors.
const WIDTH: usize = 64;
/// The rows of bytes in a tile, whose totals then take 24 of the 32 registers.
const HEIGHT: usize = 6;
/// The rows of activations that stay in the second-level cache while the weights stream past.
const BLOCK: usize = 96;
/// How many slabs ahead the weights are fetched. One utterance is too little work to hide the wait for them.
const AHEAD: usize = 16;

/// Four columns of a panel: those of its first output, then those of its second, and so on.
#[derive(Debug, Clone, Copy)]
#[repr(C, align(64))]
struct Slab([[u8; 4]; WIDTH]);

/// What turns a panel's totals into floats. Past the last output it is zero.
#[derive(Debug, Clone)]
struct Outputs {
    sums: [i32; WIDTH],
    scales: [f32; WIDTH],
}

#[derive(Debug, Clone)]
pub struct Panels {
    slabs: Vec<Slab>,
    outputs: Vec<Outputs>,
    columns: usize,
}

impl Panels {
    /// `None` if the CPU or the size rules it out.
    pub fn new(matrix: &Quantised) -> Option<Self> {
        // SAFETY: the CPU has both features.
        (has_vnni() && matrix.size().1.is_multiple_of(4)).then(|| unsafe { Self::pack(matrix) })
    }

    #[target_feature(enable = "avx512bw,avx512vnni")]
    fn pack(matrix: &Quantised) -> Self {
        let (rows, columns) = matrix.size();
        let mut slabs = vec![Slab([[0; 4]; WIDTH]); rows.div_ceil(WIDTH) * columns / 4];
        let mut outputs = vec![Outputs { sums: [0; WIDTH], scales: [0.0; WIDTH] }; rows.div_ceil(WIDTH)];
        for row in 0..rows {
            let (bytes, panel, at) = (matrix.row_bytes(row), row / WIDTH, row % WIDTH);
            for (slab, four) in slabs[panel * columns / 4..].iter_mut().zip(bytes.as_chunks().0) {
                slab.0[at] = *four;
            }
            outputs[panel].sums[at] = bytes.iter().map(|&byte| i32::from(byte as i8)).sum();
            outputs[panel].scales[at] = matrix.scales[row];
        }
        Self { slabs, outputs, columns }
    }

    /// `x × matrixᵀ + bias`, with each row of `x` rounded to levels of at most `top`.
    pub fn linear(&self, x: &[f32], bias: &[f32], top: f32) -> Vec<f32> {
        // SAFETY: there are panels only on a CPU with both features.
        unsafe { if top < 128.0 { self.run::<1>(x, bias, top) } else { self.run::<2>(x, bias, top) } }
    }

    /// A level has `BYTES` bytes.
    #[target_feature(enable = "avx512bw,avx512vnni")]
    fn run<const BYTES: usize>(&self, x: &[f32], bias: &[f32], top: f32) -> Vec<f32> {
        let (columns, raised) = (self.columns, 1 << (8 * BYTES - 1));
        let mut y = vec![0.0; x.len() / columns * bias.len()];
        let (mut bytes, mut scales) = (vec![0; BYTES * x.len().min(BLOCK * columns)], [0.0; BLOCK]);
        let mut totals = [[0; WIDTH]; HEIGHT];
        for (x, y) in x.chunks(BLOCK * columns).zip(y.chunks_mut(BLOCK * bias.len())) {
            for ((row, bytes), scale) in x.chunks(columns).zip(bytes.chunks_mut(BYTES * columns)).zip(&mut scales) {
                let factor = top / largest(row);
                for (place, bytes) in bytes.chunks_mut(columns).enumerate() {
                    for (byte, value) in bytes.iter_mut().zip(row) {
                        *byte = ((round(value * factor) + raised) >> (8 * place)) as u8;
                    }
                }
                *scale = factor.recip();
            }
            let panels = self.slabs.chunks(columns / 4).zip(&self.outputs).zip(bias.chunks(WIDTH));
            for (number, ((panel, outputs), bias_of_panel)) in panels.enumerate() {
                let mut rows = y.chunks_mut(bias.len()).zip(&scales);
                for tile in bytes[..BYTES * x.len()].chunks(HEIGHT * columns) {
                    let totals = &mut totals[..tile.len() / columns];
                    match totals.len() {
                        1 => add_up::<1>(tile, panel, totals),
                        2 => add_up::<2>(tile, panel, totals),
                        3 => add_up::<3>(tile, panel, totals),
                        4 => add_up::<4>(tile, panel, totals),
                        5 => add_up::<5>(tile, panel, totals),
                        _ => add_up::<HEIGHT>(tile, panel, totals),
                    }
                    for (totals, (y, scale)) in totals.as_chunks::<BYTES>().0.iter().zip(&mut rows) {
                        outputs.finish(totals, *scale, bias_of_panel, &mut y[number * WIDTH..]);
                    }
                }
            }
        }
        y
    }
}

impl Outputs {
    /// From the totals of a row's bytes, the lowest first. They may wrap on the way, since the result fits.
    #[target_feature(enable = "avx512bw")]
    #[inline]
    fn finish<const BYTES: usize>(&self, totals: &[[i32; WIDTH]; BYTES], scale: f32, bias: &[f32], y: &mut [f32]) {
        let mut values = [0.0; WIDTH];
        for (at, value) in values.iter_mut().enumerate() {
            let raised = totals.iter().rev().fold(0i32, |total, part| (total << 8).wrapping_add(part[at]));
            *value = raised.wrapping_sub(self.sums[at] << (8 * BYTES - 1)) as f32 * scale * self.scales[at];
        }
        match (y.first_chunk_mut::<WIDTH>(), bias.as_array::<WIDTH>()) {
            (Some(y), Some(bias)) => *y = std::array::from_fn(|at| values[at] + bias[at]),
            _ => y.iter_mut().zip(values).zip(bias).for_each(|((y, value), bias)| *y = value + bias),
        }
    }
}

/// The products of `N` rows of bytes with a panel.
#[target_feature(enable = "avx512bw,avx512vnni")]
#[inline(never)]
fn add_up<const N: usize>(bytes: &[u8], panel: &[Slab], totals: &mut [[i32; WIDTH]]) {
    let columns = 4 * panel.len();
    assert!(bytes.len() == N * columns && totals.len() == N);
    let mut sums = [[_mm512_setzero_si512(); 4]; N];
    for (at, slab) in panel.iter().enumerate() {
        // SAFETY: a slab is four vectors, and the assertion covers the rows.
        let weights: [__m512i; 4] = unsafe { std::mem::transmute(*slab) };
        let ahead = std::ptr::from_ref(slab).wrapping_add(AHEAD).cast::<__m512i>();
        (0..4).for_each(|line| _mm_prefetch::<_MM_HINT_T0>(ahead.wrapping_add(line).cast()));
        for (row, sums) in sums.iter_mut().enumerate() {
            let four = unsafe { bytes.as_ptr().add(row * columns + 4 * at).cast::<i32>().read_unaligned() };
            for (sum, weights) in sums.iter_mut().zip(weights) {
                *sum = _mm512_dpbusd_epi32(*sum, _mm512_set1_epi32(four), weights);
            }
        }
    }
    for (totals, sums) in totals.iter_mut().zip(sums) {
        // SAFETY: both are 64 integers.
        *totals = unsafe { std::mem::transmute::<[__m512i; 4], [i32; WIDTH]>(sums) };
    }
}
