//! The LSTM over ragged sequences, or over the branches of a search: each row carries on from an earlier one.

use std::sync::{Arc, OnceLock};

use candle_core::{Result, Tensor};
use candle_nn::ops::sigmoid;

use super::Pass;
use super::product::{Matrix, add_product};
use super::simd::{add_scaled, exp, wide};

/// Added to the forget gate, so that an untrained cell remembers.
const REMEMBER: f32 = 1.0;

/// For each row, the state that it carries on from. States are numbered with the initial ones first, then the rows'.
#[derive(Debug, Clone)]
pub struct Chain {
    pub(super) initial: usize,
    pub(super) previous: Vec<usize>,
    /// The rows that can be computed together, in order.
    pub(super) levels: Vec<Vec<usize>>,
}

impl Chain {
    /// A row may follow only an initial state or a row before it.
    pub fn new(initial: usize, previous: impl IntoIterator<Item = usize>) -> Self {
        let previous: Vec<usize> = previous.into_iter().collect();
        let (mut depths, mut levels) = (Vec::<usize>::new(), Vec::<Vec<usize>>::new());
        for (row, before) in previous.iter().enumerate() {
            let depth = before.checked_sub(initial).map_or(0, |before| depths[before] + 1);
            levels.resize(levels.len().max(depth + 1), Vec::new());
            levels[depth].push(row);
            depths.push(depth);
        }
        Self { initial, previous, levels }
    }

    /// Sequences of these lengths, one after another, each from the one initial state.
    pub fn sequences(lengths: impl IntoIterator<Item = usize>) -> Self {
        let places = lengths.into_iter().flat_map(|length| 0..length);
        Self::new(1, places.enumerate().map(|(row, place)| if place == 0 { 0 } else { row }))
    }

    /// Every row's state. `next` makes those of some rows from the states that they carry on from.
    pub fn unroll(
        &self,
        initial: &Tensor,
        pass: &Pass,
        mut next: impl FnMut(&[usize], Tensor) -> Result<Tensor>,
    ) -> Result<Tensor> {
        let mut place: Vec<usize> = (0..self.initial + self.previous.len()).collect();
        let (mut order, mut done, mut states) = (vec![0; self.previous.len()], 0, Vec::new());
        for level in &self.levels {
            let before = level.iter().map(|&row| place[self.previous[row]]);
            states.push(next(level, pass.rows(states.last().unwrap_or(initial), before)?)?);
            for (at, &row) in level.iter().enumerate() {
                (place[self.initial + row], order[row]) = (at, done + at);
            }
            done += level.len();
        }
        pass.rows(&Tensor::cat(&states, 0)?, order)
    }
}

impl Pass {
    /// Each row's output and cell side by side, as `initial` has them: [rows, 2 × width]. `gates` is what the inputs add
    /// to the input, forget and output gates and to the candidate, and `recurrent` is [4 × width, width].
    pub fn lstm(&self, gates: &Tensor, recurrent: &Tensor, initial: &Tensor, chain: &Chain) -> Result<Tensor> {
        let width = recurrent.dim(1)?;
        if !self.is_fused() {
            return chain.unroll(initial, self, |rows, before| {
                let kept = before.narrow(1, 0, width)?.contiguous()?.matmul(&recurrent.t()?)?;
                let gates = (self.rows(gates, rows.iter().copied())? + kept)?;
                Tensor::cat(&plain_cell(&gates, &before.narrow(1, width, width)?)?, 1)
            });
        }
        let cells = Arc::new(Cells { chain: chain.clone(), width, opened: OnceLock::new() });
        let again = Arc::clone(&cells);
        self.fuse(
            [gates, recurrent, initial],
            (chain.previous.len(), 2 * width),
            |[gates, recurrent, initial]| cells.forward(gates, recurrent, initial),
            move |[_, recurrent, initial], states, grad| again.backward(recurrent, &[initial, states].concat(), &grad),
        )
    }
}

/// The output and the cell, from the gates' sums and the cell before.
pub(super) fn plain_cell(gates: &Tensor, before: &Tensor) -> Result<[Tensor; 2]> {
    let gates = gates.chunk(4, 1)?;
    let remembered = (sigmoid(&(&gates[1] + f64::from(REMEMBER))?)? * before)?;
    let cell = (remembered + (sigmoid(&gates[0])? * gates[3].tanh()?)?)?;
    Ok([(sigmoid(&gates[2])? * cell.tanh()?)?, cell])
}

struct Cells {
    chain: Chain,
    width: usize,
    /// Each row's gates after their activations, kept for the backward pass.
    opened: OnceLock<Vec<f32>>,
}

impl Cells {
    fn forward(&self, gates: &[f32], recurrent: &[f32], initial: &[f32]) -> Vec<f32> {
        let (chain, width) = (&self.chain, self.width);
        let (mut states, mut opened) = (initial.to_vec(), vec![0.0; gates.len()]);
        states.resize(initial.len() + gates.len() / 2, 0.0);
        for level in &chain.levels {
            let outputs = gather(&states, 2 * width, width, level.iter().map(|&row| chain.previous[row]));
            let mut sums = gather(gates, 4 * width, 4 * width, level.iter().copied());
            let weights = Matrix::new(recurrent, 4 * width, width).transposed();
            add_product(&mut sums, Matrix::new(&outputs, level.len(), width), weights);
            for (&row, gates) in level.iter().zip(sums.chunks_exact_mut(4 * width)) {
                let (earlier, own) = states.split_at_mut((chain.initial + row) * 2 * width);
                let before = &earlier[(2 * chain.previous[row] + 1) * width..][..width];
                wide(
                    #[inline(always)]
                    || advance(gates, before, &mut own[..2 * width]),
                );
                opened[row * 4 * width..][..4 * width].copy_from_slice(gates);
            }
        }
        self.opened.get_or_init(|| opened);
        states.split_off(initial.len())
    }

    /// `states` has the initial ones first.
    fn backward(&self, recurrent: &[f32], states: &[f32], grad: &[f32]) -> [Vec<f32>; 3] {
        let (chain, width, rows) = (&self.chain, self.width, self.chain.previous.len());
        let mut dstates = [&vec![0.0; chain.initial * 2 * width], grad].concat();
        let mut dgates = self.opened.get().cloned().unwrap_or_default();
        let cell = |state: usize| &states[(2 * state + 1) * width..][..width];
        for level in chain.levels.iter().rev() {
            for &row in level {
                let (own, before) = (chain.initial + row, chain.previous[row]);
                let (earlier, dstate) = dstates.split_at_mut(own * 2 * width);
                let dbefore = &mut earlier[(2 * before + 1) * width..][..width];
                let gates = &mut dgates[row * 4 * width..][..4 * width];
                wide(
                    #[inline(always)]
                    || retreat(gates, [cell(before), cell(own)], &dstate[..2 * width], dbefore),
                );
            }
            let (dsums, mut doutputs) =
                (gather(&dgates, 4 * width, 4 * width, level.iter().copied()), vec![0.0; level.len() * width]);
            let weights = Matrix::new(recurrent, 4 * width, width);
            add_product(&mut doutputs, Matrix::new(&dsums, level.len(), 4 * width), weights);
            for (&row, doutput) in level.iter().zip(doutputs.chunks_exact(width)) {
                add_scaled(&mut dstates[chain.previous[row] * 2 * width..][..width], 1.0, doutput);
            }
        }
        let outputs = gather(states, 2 * width, width, chain.previous.iter().copied());
        let mut drecurrent = vec![0.0; recurrent.len()];
        let dsums = Matrix::new(&dgates, rows, 4 * width).transposed();
        add_product(&mut drecurrent, dsums, Matrix::new(&outputs, rows, width));
        dstates.truncate(chain.initial * 2 * width);
        [dgates, drecurrent, dstates]
    }
}

/// The first `taken` values of each of these rows.
pub(super) fn gather(table: &[f32], stride: usize, taken: usize, rows: impl Iterator<Item = usize>) -> Vec<f32> {
    rows.map(|row| &table[row * stride..][..taken]).collect::<Vec<_>>().concat()
}

#[inline(always)]
fn logistic(x: f32) -> f32 {
    let small = exp(-x.abs());
    (if x > 0.0 { 1.0 } else { small }) / (1.0 + small)
}

#[inline(always)]
pub(super) fn tanh(x: f32) -> f32 {
    2.0 * logistic(2.0 * x) - 1.0
}

#[inline(always)]
fn quarters(gates: &mut [f32], width: usize) -> [&mut [f32]; 4] {
    let (first, second) = gates.split_at_mut(2 * width);
    let ((input, forget), (output, candidate)) = (first.split_at_mut(width), second.split_at_mut(width));
    [input, &mut forget[..width], output, &mut candidate[..width]]
}

/// Applies the activations to `gates`, and writes the new output and cell.
#[inline(always)]
pub(super) fn advance(gates: &mut [f32], before: &[f32], state: &mut [f32]) {
    let width = before.len();
    let ([input, forget, output, candidate], (out, cell)) = (quarters(gates, width), state.split_at_mut(width));
    for at in 0..width {
        (input[at], forget[at]) = (logistic(input[at]), logistic(forget[at] + REMEMBER));
        (output[at], candidate[at]) = (logistic(output[at]), tanh(candidate[at]));
        cell[at] = forget[at] * before[at] + input[at] * candidate[at];
        out[at] = output[at] * tanh(cell[at]);
    }
}

/// Replaces the activated `gates` by the gradients of their sums, and adds to the gradient of the cell before.
#[inline(always)]
pub(super) fn retreat(gates: &mut [f32], [before, cell]: [&[f32]; 2], dstate: &[f32], dbefore: &mut [f32]) {
    let width = before.len();
    let ([input, forget, output, candidate], (dout, dcell)) = (quarters(gates, width), dstate.split_at(width));
    for at in 0..width {
        let (i, f, o, g, squashed) = (input[at], forget[at], output[at], candidate[at], tanh(cell[at]));
        let dcell = dcell[at] + dout[at] * o * (1.0 - squashed * squashed);
        dbefore[at] += dcell * f;
        (input[at], forget[at]) = (dcell * g * i * (1.0 - i), dcell * before[at] * f * (1.0 - f));
        (output[at], candidate[at]) = (dout[at] * squashed * o * (1.0 - o), dcell * i * (1.0 - g * g));
    }
}
