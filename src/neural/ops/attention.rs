//! Scaled dot-product attention over ragged sequences, in two halves so that the weights can be read.

use std::sync::{Arc, OnceLock};

use candle_core::{Result, Tensor};

use super::cuda::Ragged;
use super::simd::{add_scaled, dot, softmax, wide};
use super::slices::lend;
use super::{Pass, Route};

/// For each query, the rows of keys that it may attend to.
#[derive(Debug, Clone)]
pub struct Links {
    keys: Arc<Vec<Vec<usize>>>,
    /// The most keys that any query has.
    width: usize,
    /// `keys` on the device, once the CUDA route has asked for them.
    sent: OnceLock<Tensor>,
}

/// Candle's `index_select` gives zeros for this index.
const NO_KEY: u32 = u32::MAX;

impl Links {
    pub fn new<K: IntoIterator<Item = usize>>(queries: impl IntoIterator<Item = K>) -> Self {
        let keys: Vec<Vec<usize>> = queries.into_iter().map(|keys| keys.into_iter().collect()).collect();
        Self { width: keys.iter().map(Vec::len).max().unwrap_or(0), keys: Arc::new(keys), sent: OnceLock::new() }
    }

    /// The filled part of each head's row of weights.
    fn filled(&self, heads: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
        (0..self.keys.len() * heads).map(move |row| row * self.width..row * self.width + self.keys[row / heads].len())
    }

    /// For each weight, the dot product of its query's and its key's part.
    fn products(&self, heads: usize, queries: &[f32], keys: &[f32]) -> Vec<f32> {
        let (width, mut products) = (queries.len() / self.keys.len(), vec![0.0; self.keys.len() * heads * self.width]);
        sized(
            width / heads,
            #[inline(always)]
            |size| {
                for (row, (query, products)) in queries.chunks_exact(size).zip(self.rows(&mut products)).enumerate() {
                    let (seen, keys) = (&self.keys[row / heads], &keys[row % heads * size..]);
                    #[cfg(target_arch = "x86_64")]
                    if super::avx512::dots(query, keys, width, seen, products) {
                        continue;
                    }
                    for (product, key) in products.iter_mut().zip(seen) {
                        *product = dot(query, &keys[key * width..][..size]);
                    }
                }
            },
        );
        products
    }

    fn rows<'a>(&self, weights: &'a mut [f32]) -> impl Iterator<Item = &'a mut [f32]> {
        weights.chunks_exact_mut(self.width.max(1))
    }

    /// Weighted sums of `rows` with `length` values in all: of keys for each query, or `backwards`, the reverse.
    fn sums(&self, size: (usize, usize), weights: &[f32], rows: &[f32], length: usize, backwards: bool) -> Vec<f32> {
        let ((heads, size), mut sums) = (size, vec![0.0; length]);
        sized(
            size,
            #[inline(always)]
            |size| {
                for (row, weights) in weights.chunks_exact(self.width.max(1)).enumerate() {
                    let (query, head) = (row * size, row % heads * size);
                    let keys = self.keys[row / heads].iter().map(|key| key * heads * size + head).zip(weights);
                    if backwards {
                        let own = &rows[query..][..size];
                        for (key, &weight) in keys {
                            add_scaled(&mut sums[key..][..size], weight, own);
                        }
                    } else {
                        add_up(&mut sums[query..][..size], keys.map(|(key, &weight)| (weight, &rows[key..])));
                    }
                }
            },
        );
        sums
    }

    fn ragged(&self, heads: usize, size: usize, pass: &Pass) -> Result<Ragged> {
        let links = match self.sent.get() {
            Some(sent) => sent,
            None => {
                let mut list = vec![self.keys.len() as u32 + 1; self.keys.len() + 1];
                for (query, keys) in self.keys.iter().enumerate() {
                    list.extend(keys.iter().map(|&key| key as u32));
                    list[query + 1] = list.len() as u32;
                }
                let sent = Tensor::new(list, &pass.device)?;
                self.sent.get_or_init(|| sent)
            }
        };
        Ok(Ragged { links: links.clone(), heads, size, width: self.width })
    }

    /// Each query's keys, padded: [queries, width, 1].
    fn padded(&self, pass: &Pass) -> Result<Tensor> {
        let key = |keys: &Vec<usize>, at: usize| keys.get(at).map_or(NO_KEY, |&key| key as u32);
        let keys = self.keys.iter().flat_map(|keys| (0..self.width).map(|at| key(keys, at)));
        Tensor::from_vec(keys.collect(), (self.keys.len(), self.width, 1), &pass.device)
    }
}

/// Runs `work` on wide vectors, and for the usual size of a head with its loops unrolled.
#[inline(always)]
fn sized(size: usize, mut work: impl FnMut(usize)) {
    wide(
        #[inline(always)]
        || if size == 32 { work(32) } else { work(size) },
    );
}

/// Sets `total` to a weighted sum of the starts of some rows. A head's worth of it at a time stays in registers.
#[inline(always)]
fn add_up<'a>(total: &mut [f32], terms: impl Iterator<Item = (f32, &'a [f32])> + Clone) {
    for (part, first) in total.chunks_mut(32).zip((0..).step_by(32)) {
        let mut sums = [0.0; 32];
        let length = part.len();
        if length == 32 {
            for (weight, row) in terms.clone() {
                add_scaled(&mut sums, weight, &row[first..][..32]);
            }
            part.copy_from_slice(&sums);
        } else {
            for (weight, row) in terms.clone() {
                add_scaled(part, weight, &row[first..][..length]);
            }
        }
    }
}

/// The rows of `table` that `padded` names: [queries, width, heads, size].
fn seen(table: &Tensor, padded: &Tensor, heads: usize) -> Result<Tensor> {
    table.contiguous()?.index_select(&padded.flatten_all()?, 0)?.reshape((padded.dim(0)?, padded.dim(1)?, heads, ()))
}

impl Pass {
    /// Over each row.
    pub fn softmax(&self, scores: &Tensor) -> Result<Tensor> {
        if !self.is_fused() || scores.track_op() {
            return candle_nn::ops::softmax(scores, 1);
        }
        let mut weights = lend([scores], |[scores]| scores.to_vec())?;
        weights.chunks_mut(scores.dim(1)?).for_each(|row| softmax(row, 1.0));
        Tensor::from_vec(weights, scores.shape(), &self.device)
    }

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
        match (self.route, bias) {
            (Route::Fused, Some(bias)) => return self.fused_attend([queries, keys, bias], links, heads, size),
            (Route::Fused, None) => return self.fused_attend([queries, keys], links, heads, size),
            (Route::Cuda, _) => return links.ragged(heads, size, self)?.attend(queries, keys, bias),
            (Route::Plain, _) => {}
        }
        let (padded, count) = (links.padded(self)?, queries.dim(0)?);
        let products = seen(keys, &padded, heads)?.broadcast_mul(&queries.reshape((count, 1, heads, size))?)?.sum(3)?;
        let padding = (padded.eq(NO_KEY)?.to_dtype(products.dtype())? * -1e9)?;
        let mut scores = (products / (size as f64).sqrt())?.broadcast_add(&padding)?.t()?.contiguous()?;
        if let Some(bias) = bias {
            scores = (bias.reshape(scores.shape())? + scores)?;
        }
        // Candle's softmax also takes a gradient through the maximum, which costs ops and comes to zero.
        let raised = scores.broadcast_sub(&scores.detach().max_keepdim(2)?)?.exp()?;
        raised.broadcast_div(&raised.sum_keepdim(2)?)?.flatten_from(1)
    }

    /// The values averaged under the weights that `attend` gave.
    pub fn mix(&self, weights: &Tensor, values: &Tensor, links: &Links, heads: usize) -> Result<Tensor> {
        let (count, size) = (weights.dim(0)?, values.dim(1)? / heads);
        if self.route == Route::Cuda {
            return links.ragged(heads, size, self)?.mix(weights, values);
        }
        if self.route == Route::Plain {
            let weights = weights.reshape((count, heads, links.width, 1))?.transpose(1, 2)?;
            return seen(values, &links.padded(self)?, heads)?.broadcast_mul(&weights)?.sum(1)?.flatten_from(1);
        }
        let again = links.clone();
        self.fuse(
            [weights, values],
            (count, heads * size),
            |[weights, values]| links.sums((heads, size), weights, values, count * heads * size, false),
            move |[weights, values], _, grad| {
                [again.products(heads, &grad, values), again.sums((heads, size), weights, &grad, values.len(), true)]
            },
        )
    }

    /// The inputs are the queries, the keys and perhaps a bias.
    fn fused_attend<const N: usize>(
        &self,
        inputs: [&Tensor; N],
        links: &Links,
        heads: usize,
        size: usize,
    ) -> Result<Tensor> {
        let (scale, again) = ((size as f32).sqrt().recip(), links.clone());
        self.fuse(
            inputs,
            (links.keys.len(), heads * links.width),
            |inputs| {
                let mut weights = links.products(heads, inputs[0], inputs[1]);
                wide(
                    #[inline(always)]
                    || {
                        for row in links.filled(heads) {
                            if let Some(bias) = inputs.get(2) {
                                add_scaled(&mut weights[row.clone()], scale.recip(), &bias[row.clone()]);
                            }
                            softmax(&mut weights[row], scale);
                        }
                    },
                );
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
}
