//! Luong's decoder with input feeding: stacked LSTM cells whose top one attends, and whose next step reads what it found.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use candle_core::{Result, Tensor};

use super::product::{Factor, Matrix};
use super::recurrence::{advance, gather, plain_cell, retreat, tanh};
use super::simd::softmax;
use super::simd::{add_scaled, dot, wide};
use super::{Chain, Links, Pass};

impl Pass {
    /// Each row's state, as `initial` has them: every layer's output and cell, and then the attentional vector.
    ///
    /// `gates` is what the inputs add to the first layer's gates. `weights` has two widths of columns. Each layer has four
    /// widths of its rows, for what is below it and its own last output, and below the first is the last attentional
    /// vector. The last width of rows makes that vector from the top output and its context, among its `seen` of `table`.
    pub fn fed_lstm(
        &self,
        [gates, weights, initial]: [&Tensor; 3],
        [keys, values]: &[Tensor; 2],
        seen: Vec<Range<usize>>,
        chain: &Chain,
    ) -> Result<Tensor> {
        let width = keys.dim(1)?;
        let layers = weights.dim(0)? / (4 * width);
        if !self.is_fused() {
            return chain.unroll(initial, self, |rows, before| {
                let part = |at: usize| before.narrow(1, at * width, width);
                let product = |layer: usize, count: usize, both: [&Tensor; 2]| {
                    Tensor::cat(&both, 1)?.contiguous()?.matmul(&weights.narrow(0, 4 * layer * width, count)?.t()?)
                };
                let (mut below, mut state) = (part(2 * layers)?, Vec::new());
                for layer in 0..layers {
                    let mut sums = product(layer, 4 * width, [&below, &part(2 * layer)?])?;
                    if layer == 0 {
                        sums = (sums + self.rows(gates, rows.iter().copied())?)?;
                    }
                    state.extend(plain_cell(&sums, &part(2 * layer + 1)?)?);
                    below = state[2 * layer].contiguous()?;
                }
                let links = Links::new(rows.iter().map(|&row| seen[row].clone()));
                let context = self.mix(&self.attend(&below, keys, None, &links, 1)?, values, &links, 1)?;
                state.push(product(layers, width, [&below, &context])?.tanh()?);
                Tensor::cat(&state, 1)
            });
        }
        let (size, tokens) = ((2 * layers + 1) * width, keys.dim(0)?);
        let rest = Tensor::cat(&[keys, values, &initial.reshape(((), width))?], 0)?;
        let (chain, shape, kept) = (chain.clone(), (seen.len(), size), OnceLock::new());
        let cells = Arc::new(Cells { chain, seen, width, layers, size, tokens, rounds: self.rounds, kept });
        let again = Arc::clone(&cells);
        self.fuse(
            [gates, weights, &rest],
            shape,
            |[gates, weights, rest]| cells.forward(gates, weights, rest),
            move |[_, weights, rest], states, grad| again.backward(weights, rest, states, &grad),
        )
    }
}

struct Cells {
    chain: Chain,
    seen: Vec<Range<usize>>,
    width: usize,
    layers: usize,
    /// The values in a state.
    size: usize,
    /// The rows of keys, and of values.
    tokens: usize,
    rounds: bool,
    kept: OnceLock<Kept>,
}

/// What the backward pass needs of each row. The attentional vector counts as one more layer.
#[derive(Default)]
struct Kept {
    inputs: Vec<Vec<f32>>,
    /// After their activations.
    gates: Vec<Vec<f32>>,
    attention: Vec<Vec<f32>>,
}

impl Cells {
    fn matrices<'a>(&self, weights: &'a [f32]) -> impl Iterator<Item = Matrix<'a>> {
        let columns = 2 * self.width;
        weights.chunks(4 * self.width * columns).map(move |part| Matrix::new(part, part.len() / columns, columns))
    }

    /// Where part number `at` of a state lies.
    fn part(&self, state: usize, at: usize) -> Range<usize> {
        state * self.size + at * self.width..state * self.size + (at + 1) * self.width
    }

    /// Where the two halves of a layer's input lie. The top one's second half is the context, which is in no state.
    fn sources(&self, layer: usize, row: usize) -> [Range<usize>; 2] {
        let (own, before) = (self.chain.initial + row, self.chain.previous[row]);
        let below = if layer == 0 { self.part(before, 2 * self.layers) } else { self.part(own, 2 * layer - 2) };
        [below, self.part(before, 2 * layer)]
    }

    /// Where a token's key and value lie.
    fn token(&self, token: usize) -> [Range<usize>; 2] {
        [token, self.tokens + token].map(|row| row * self.width..(row + 1) * self.width)
    }

    fn forward(&self, gates: &[f32], weights: &[f32], rest: &[f32]) -> Vec<f32> {
        let (chain, width, rows) = (&self.chain, self.width, self.seen.len());
        let factors: Vec<_> = self.matrices(weights).map(|all| Factor::new(all.transposed(), self.rounds)).collect();
        let mut states = rest[2 * self.tokens * width..].to_vec();
        states.resize((chain.initial + rows) * self.size, 0.0);
        let mut kept = Kept {
            inputs: vec![vec![0.0; rows * 2 * width]; self.layers + 1],
            gates: self.matrices(weights).map(|matrix| vec![0.0; rows * matrix.size.0]).collect(),
            attention: vec![Vec::new(); rows],
        };
        kept.gates[0].copy_from_slice(gates);
        for (level, layer) in chain.levels.iter().flat_map(|level| (0..=self.layers).map(move |at| (level, at))) {
            for &row in level {
                let ([below, beside], input) = (self.sources(layer, row), &mut kept.inputs[layer][row * 2 * width..]);
                input[..width].copy_from_slice(&states[below.clone()]);
                if layer < self.layers {
                    input[width..2 * width].copy_from_slice(&states[beside]);
                } else {
                    kept.attention[row] = self.look(row, &states[below], rest, &mut input[width..2 * width]);
                }
            }
            let outputs = kept.gates[layer].len() / rows;
            let inputs = gather(&kept.inputs[layer], 2 * width, 2 * width, level.iter().copied());
            let mut sums = gather(&kept.gates[layer], outputs, outputs, level.iter().copied());
            factors[layer].add_product(&mut sums, Matrix::new(&inputs, level.len(), 2 * width));
            for (&row, sums) in level.iter().zip(sums.chunks_exact_mut(outputs)) {
                let (earlier, own) = states.split_at_mut(self.part(chain.initial + row, 2 * layer).start);
                wide(
                    #[inline(always)]
                    || {
                        if layer < self.layers {
                            advance(
                                sums,
                                &earlier[self.part(chain.previous[row], 2 * layer + 1)],
                                &mut own[..2 * width],
                            );
                        } else {
                            for (sum, own) in sums.iter_mut().zip(own) {
                                *sum = tanh(*sum);
                                *own = *sum;
                            }
                        }
                    },
                );
                kept.gates[layer][row * outputs..][..outputs].copy_from_slice(sums);
            }
        }
        self.kept.get_or_init(|| kept);
        states.split_off(chain.initial * self.size)
    }

    /// Adds the values under a row's attention to `context`, and gives that attention.
    fn look(&self, row: usize, query: &[f32], rest: &[f32], context: &mut [f32]) -> Vec<f32> {
        let tokens = || self.seen[row].clone().map(|token| self.token(token));
        let mut weights: Vec<f32> = tokens().map(|[key, _]| dot(query, &rest[key])).collect();
        softmax(&mut weights, (self.width as f32).sqrt().recip());
        tokens().zip(&weights).for_each(|([_, value], &weight)| add_scaled(context, weight, &rest[value]));
        weights
    }

    /// Adds to the gradients of the query and of the keys and values, from that of the context.
    fn look_back(&self, row: usize, weights: &[f32], [query, rest, dcontext]: [&[f32]; 3], grads: [&mut [f32]; 2]) {
        let (tokens, [dquery, drest]) = (|| self.seen[row].clone().map(|token| self.token(token)), grads);
        let dweights: Vec<f32> = tokens().map(|[_, value]| dot(dcontext, &rest[value])).collect();
        let mean = dot(weights, &dweights);
        for (([key, value], &weight), dweight) in tokens().zip(weights).zip(dweights) {
            let dscore = weight * (dweight - mean) / (self.width as f32).sqrt();
            add_scaled(dquery, dscore, &rest[key.clone()]);
            add_scaled(&mut drest[key], dscore, query);
            add_scaled(&mut drest[value], weight, dcontext);
        }
    }

    fn backward(&self, weights: &[f32], rest: &[f32], states: &[f32], grad: &[f32]) -> [Vec<f32>; 3] {
        let (chain, width, rows, kept) =
            (&self.chain, self.width, self.seen.len(), self.kept.get_or_init(Kept::default));
        let factors: Vec<_> = self.matrices(weights).map(|matrix| Factor::new(matrix, self.rounds)).collect();
        let (table, initial) = rest.split_at(2 * self.tokens * width);
        let (states, mut dstates) = ([initial, states].concat(), [&vec![0.0; initial.len()], grad].concat());
        let (mut dsums, mut drest) = (kept.gates.clone(), vec![0.0; table.len()]);
        for (level, layer) in chain.levels.iter().flat_map(|level| (0..=self.layers).map(move |at| (level, at))).rev() {
            let outputs = dsums[layer].len() / rows;
            for &row in level {
                let (own, sums) = (chain.initial + row, &mut dsums[layer][row * outputs..][..outputs]);
                let (earlier, dstate) = dstates.split_at_mut(self.part(own, 2 * layer).start);
                wide(
                    #[inline(always)]
                    || {
                        if layer < self.layers {
                            let [before, own] = [chain.previous[row], own].map(|at| self.part(at, 2 * layer + 1));
                            let cells = [&states[before.clone()], &states[own]];
                            retreat(sums, cells, &dstate[..2 * width], &mut earlier[before]);
                        } else {
                            sums.iter_mut().zip(dstate).for_each(|(sum, grad)| *sum = *grad * (1.0 - *sum * *sum));
                        }
                    },
                );
            }
            let (sums, mut dinputs) =
                (gather(&dsums[layer], outputs, outputs, level.iter().copied()), vec![0.0; level.len() * 2 * width]);
            factors[layer].add_product(&mut dinputs, Matrix::new(&sums, level.len(), outputs));
            for (&row, dinput) in level.iter().zip(dinputs.chunks_exact(2 * width)) {
                let ([below, beside], (dbelow, dbeside)) = (self.sources(layer, row), dinput.split_at(width));
                add_scaled(&mut dstates[below.clone()], 1.0, dbelow);
                if layer < self.layers {
                    add_scaled(&mut dstates[beside], 1.0, dbeside);
                } else {
                    let read = [&states[below.clone()], table, dbeside];
                    self.look_back(row, &kept.attention[row], read, [&mut dstates[below], &mut drest]);
                }
            }
        }
        let mut dweights = vec![0.0; weights.len()];
        for ((total, dsums), inputs) in dweights.chunks_mut(8 * width * width).zip(&dsums).zip(&kept.inputs) {
            let dsums = Matrix::new(dsums, rows, dsums.len() / rows).transposed();
            Factor::new(Matrix::new(inputs, rows, 2 * width), self.rounds).add_product(total, dsums);
        }
        drest.extend(&dstates[..initial.len()]);
        [dsums.swap_remove(0), dweights, drest]
    }
}
