//! Scaled dot-product attention over ragged sequences, in two halves so that the weights can be read.

use std::sync::Arc;

use candle_core::{D, Result, Tensor};

use super::Pass;
use super::fuse::fuse;
use super::simd::{add_scaled, dot, exp, wide};

/// For each query, the rows of keys that it may attend to.
#[derive(Debug, Clone)]
pub struct Links {
    keys: Arc<Vec<Vec<usize>>>,
    /// The most keys that any query has.
    width: usize,
}

impl Links {
    pub fn new<K: IntoIterator<Item = usize>>(queries: impl IntoIterator<Item = K>) -> Self {
        let keys: Vec<Vec<usize>> = queries.into_iter().map(|keys| keys.into_iter().collect()).collect();
        Self { width: keys.iter().map(Vec::len).max().unwrap_or(0), keys: Arc::new(keys) }
    }

    /// Calls `visit` with each weight's place, and where that head's part of its query and of its key start.
    #[inline(always)]
    fn each(&self, heads: usize, size: usize, mut visit: impl FnMut(usize, usize, usize)) {
        for (query, keys) in self.keys.iter().enumerate() {
            for (slot, key) in keys.iter().enumerate() {
                for head in 0..heads {
                    let row = query * heads + head;
                    visit(row * self.width + slot, row * size, (key * heads + head) * size);
                }
            }
        }
    }

    /// The filled part of each head's row of weights.
    fn filled(&self, heads: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
        (0..self.keys.len() * heads).map(move |row| row * self.width..row * self.width + self.keys[row / heads].len())
    }

    /// For each weight, the dot product of its query's and its key's part.
    fn products(&self, heads: usize, queries: &[f32], keys: &[f32]) -> Vec<f32> {
        let size = queries.len() / self.keys.len() / heads;
        let mut products = vec![0.0; self.keys.len() * heads * self.width];
        wide(
            #[inline(always)]
            || {
                self.each(
                    heads,
                    size,
                    #[inline(always)]
                    |at, query, key| {
                        products[at] = dot(&queries[query..][..size], &keys[key..][..size]);
                    },
                );
            },
        );
        products
    }

    /// Weighted sums of `rows` with `length` values in all: of keys for each query, or `backwards`, the reverse.
    fn sums(&self, size: (usize, usize), weights: &[f32], rows: &[f32], length: usize, backwards: bool) -> Vec<f32> {
        let (heads, size) = size;
        let mut sums = vec![0.0; length];
        wide(
            #[inline(always)]
            || {
                self.each(
                    heads,
                    size,
                    #[inline(always)]
                    |at, query, key| {
                        let (to, from) = if backwards { (key, query) } else { (query, key) };
                        add_scaled(&mut sums[to..][..size], weights[at], &rows[from..][..size]);
                    },
                );
            },
        );
        sums
    }

    /// Each query's keys side by side, padded with row 0: [queries, heads, width, size].
    fn gather(&self, table: &Tensor, heads: usize, pass: &Pass) -> Result<Tensor> {
        let rows = self.keys.iter().flat_map(|keys| (0..self.width).map(|at| keys.get(at).copied().unwrap_or(0)));
        pass.rows(table, rows)?.reshape((self.keys.len(), self.width, heads, ()))?.transpose(1, 2)?.contiguous()
    }
}

impl Pass {
    /// The attention weights: [queries, heads × width], zero past the end of a query's keys. A `bias` of that shape is
    /// added to the scores.
    pub fn attend(
        &self,
        queries: &Tensor,
        keys: &Tensor,
        bias: Option<&Tensor>,
        links: &Links,
        heads: usize,
    ) -> Result<Tensor> {
        let (count, size) = (queries.dim(0)?, queries.dim(1)? / heads);
        match bias {
            Some(bias) if self.fused => return fused_attend([queries, keys, bias], links, heads, size),
            None if self.fused => return fused_attend([queries, keys], links, heads, size),
            _ => {}
        }
        let padding = |keys: &Vec<usize>, at: usize| if at < keys.len() { 0f32 } else { -1e9 };
        let mask = links.keys.iter().flat_map(|keys| (0..links.width).map(|at| padding(keys, at)));
        let mask = Tensor::from_iter(mask, &self.device)?.reshape((count, 1, links.width))?;
        let queries = queries.reshape((count, heads, 1, size))?;
        let mut scores = (links.gather(keys, heads, self)?.broadcast_mul(&queries)?.sum(3)? / (size as f64).sqrt())?;
        if let Some(bias) = bias {
            scores = (bias.reshape(scores.shape())? + scores)?;
        }
        candle_nn::ops::softmax(&scores.broadcast_add(&mask)?, D::Minus1)?.flatten_from(1)
    }

    /// The values averaged under the weights that `attend` gave.
    pub fn mix(&self, weights: &Tensor, values: &Tensor, links: &Links, heads: usize) -> Result<Tensor> {
        let (count, size) = (weights.dim(0)?, values.dim(1)? / heads);
        if !self.fused {
            let weights = weights.reshape((count, heads, links.width, 1))?;
            return links.gather(values, heads, self)?.broadcast_mul(&weights)?.sum(2)?.flatten_from(1);
        }
        let again = links.clone();
        fuse(
            [weights, values],
            (count, heads * size),
            |[weights, values]| links.sums((heads, size), weights, values, count * heads * size, false),
            move |[weights, values], _, grad| {
                [again.products(heads, grad, values), again.sums((heads, size), weights, grad, values.len(), true)]
            },
        )
    }
}

/// The inputs are the queries, the keys and perhaps a bias.
fn fused_attend<const N: usize>(inputs: [&Tensor; N], links: &Links, heads: usize, size: usize) -> Result<Tensor> {
    let (scale, again) = ((size as f32).sqrt().recip(), links.clone());
    fuse(
        inputs,
        (links.keys.len(), heads * links.width),
        |inputs| {
            let mut weights = links.products(heads, inputs[0], inputs[1]);
            for row in links.filled(heads) {
                if let Some(bias) = inputs.get(2) {
                    add_scaled(&mut weights[row.clone()], scale.recip(), &bias[row.clone()]);
                }
                softmax(&mut weights[row], scale);
            }
            weights
        },
        move |inputs, weights, grad| {
            let (queries, keys, mut dscores) = (inputs[0], inputs[1], vec![0.0; weights.len()]);
            for row in again.filled(heads) {
                let mean = dot(&weights[row.clone()], &grad[row.clone()]);
                row.for_each(|at| dscores[at] = scale * weights[at] * (grad[at] - mean));
            }
            std::array::from_fn(|input| match input {
                0 => again.sums((heads, size), &dscores, keys, queries.len(), false),
                1 => again.sums((heads, size), &dscores, queries, keys.len(), true),
                _ => dscores.iter().map(|dscore| dscore / scale).collect(),
            })
        },
    )
}

fn softmax(scores: &mut [f32], scale: f32) {
    let top = scores.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    scores.iter_mut().for_each(|score| *score = exp((*score - top) * scale));
    let factor = scores.iter().sum::<f32>().recip();
    scores.iter_mut().for_each(|score| *score *= factor);
}
