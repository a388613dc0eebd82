//! Scaled dot-product attention over ragged sequences, in two halves so that the weights can be read.

use std::sync::{Arc, OnceLock};

use candle_core::{Result, Tensor};

use super::Pass;
use super::fuse::fuse;
use super::simd::{add_scaled, dot, exp, wide};

/// For each query, the rows of keys that it may attend to.
#[derive(Debug, Clone)]
pub struct Links {
    keys: Arc<Vec<Vec<usize>>>,
    /// The most keys that any query has.
    width: usize,
    /// `keys` on the device, once the plain route has asked for them.
    sent: OnceLock<Tensor>,
}

/// Candle's `gather` and `scatter` pass over this index.
const NO_KEY: u32 = u32::MAX;

impl Links {
    pub fn new<K: IntoIterator<Item = usize>>(queries: impl IntoIterator<Item = K>) -> Self {
        let keys: Vec<Vec<usize>> = queries.into_iter().map(|keys| keys.into_iter().collect()).collect();
        Self { width: keys.iter().map(Vec::len).max().unwrap_or(0), keys: Arc::new(keys), sent: OnceLock::new() }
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

    /// Each query's keys, padded: [heads, queries, width].
    fn indices(&self, heads: usize, pass: &Pass) -> Result<Tensor> {
        let shape = (self.keys.len(), self.width);
        let sent = match self.sent.get() {
            Some(sent) => sent,
            None => {
                let key = |keys: &Vec<usize>, at: usize| keys.get(at).map_or(NO_KEY, |&key| key as u32);
                let keys = self.keys.iter().flat_map(|keys| (0..self.width).map(|at| key(keys, at)));
                let sent = Tensor::from_vec(keys.collect(), shape, &pass.device)?;
                self.sent.get_or_init(|| sent)
            }
        };
        sent.broadcast_as((heads, shape.0, shape.1))?.contiguous()
    }
}

/// From [rows, heads × size] to [heads, rows, size].
fn by_head(x: &Tensor, heads: usize) -> Result<Tensor> {
    x.reshape((x.dim(0)?, heads, ()))?.transpose(0, 1)?.contiguous()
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
        let size = queries.dim(1)? / heads;
        match bias {
            Some(bias) if self.fused => return fused_attend([queries, keys, bias], links, heads, size),
            None if self.fused => return fused_attend([queries, keys], links, heads, size),
            _ => {}
        }
        // A GPU multiplies every query by every key sooner than it copies out each query's own keys.
        let indices = links.indices(heads, self)?;
        let products = by_head(queries, heads)?.matmul(&by_head(keys, heads)?.t()?)?.gather(&indices, 2)?;
        let padding = (indices.eq(NO_KEY)?.to_dtype(products.dtype())? * -1e9)?;
        let mut scores = ((products / (size as f64).sqrt())? + padding)?;
        if let Some(bias) = bias {
            scores = (by_head(bias, heads)? + scores)?;
        }
        // Candle's softmax also takes a gradient through the maximum, which costs ops and comes to zero.
        let raised = scores.broadcast_sub(&scores.detach().max_keepdim(2)?)?.exp()?;
        raised.broadcast_div(&raised.sum_keepdim(2)?)?.transpose(0, 1)?.flatten_from(1)
    }

    /// The values averaged under the weights that `attend` gave.
    pub fn mix(&self, weights: &Tensor, values: &Tensor, links: &Links, heads: usize) -> Result<Tensor> {
        let (count, size) = (weights.dim(0)?, values.dim(1)? / heads);
        if !self.fused {
            let all = Tensor::zeros((heads, count, values.dim(0)?), weights.dtype(), &self.device)?;
            let all = all.scatter(&links.indices(heads, self)?, &by_head(weights, heads)?, 2)?;
            return all.matmul(&by_head(values, heads)?)?.transpose(0, 1)?.flatten_from(1);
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
