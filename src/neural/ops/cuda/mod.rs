//! The CUDA route. A GPU's cost at these sizes is the number of launches, so each op is one kernel or few.

mod launch;

use candle_core::{DType, Result, Tensor};
use launch::Argument::{Count, Float, Tensor as Of};
pub use launch::{Argument, address, launch};
use launch::{blank, output};

use super::activation::Mask;

/// The threads that share a row.
pub const WARP: usize = 32;
/// The rows of a column that one thread adds up.
const STRIP: usize = 32;

/// `like`'s shape, filled by a kernel with a thread for each value.
fn map(name: &str, like: &Tensor, arguments: &[Argument]) -> Result<Tensor> {
    fill(name, blank(like.shape(), like)?, arguments)
}

fn fill(name: &str, y: Tensor, arguments: &[Argument]) -> Result<Tensor> {
    launch(name, y.elem_count(), &y, arguments).map(|()| y)
}

fn column_sums(x: &Tensor) -> Result<Tensor> {
    let (rows, width) = x.dims2()?;
    let sums = Tensor::zeros(width, DType::F32, x.device())?;
    launch("column_sums", rows.div_ceil(STRIP) * width, &sums, &[Of(x), Count(rows), Count(width), Count(STRIP)])?;
    Ok(sums)
}

pub fn linear(x: &Tensor, weight: &Tensor, bias: &Tensor) -> Result<Tensor> {
    let product = x.detach().contiguous()?.matmul(&weight.detach().t()?)?;
    let y = output([x, weight, bias], product.shape(), |[x, weight, bias], _, dy| {
        Ok([
            x.track_op().then(|| dy.matmul(&weight.detach())).transpose()?,
            Some(dy.t()?.matmul(&x.detach().contiguous()?)?),
            bias.track_op().then(|| column_sums(dy)).transpose()?,
        ])
    })?;
    fill("add_bias", y, &[Of(&product), Of(bias), Count(bias.dims1()?)])
}

pub fn rows(table: &Tensor, rows: Tensor) -> Result<Tensor> {
    let (width, again) = (table.dim(1)?, rows.clone());
    let y = output([table; 3], (rows.dims1()?, width), move |[table, ..], _, dy| {
        let sums = table.zeros_like()?;
        launch("add_rows", dy.elem_count(), &sums, &[Of(dy), Of(&again), Count(width)])?;
        Ok([Some(sums), None, None])
    })?;
    fill("pick_rows", y, &[Of(table), Of(&rows), Count(width)])
}

pub fn gelu(x: &Tensor) -> Result<Tensor> {
    let y = output([x; 3], x.shape(), |[x, ..], _, dy| Ok([Some(map("gelu_back", x, &[Of(x), Of(dy)])?), None, None]))?;
    fill("gelu", y, &[Of(x)])
}

pub(super) fn residual(x: &Tensor, branch: &Tensor, mask: Mask) -> Result<Tensor> {
    let (seed, threshold) = (mask.seed as usize, mask.threshold as usize);
    let y = output([x, branch, x], x.shape(), move |_, _, dy| {
        Ok([Some(dy.clone()), Some(map("dropout", dy, &[Of(dy), Count(seed), Count(threshold)])?), None])
    })?;
    fill("residual", y, &[Of(x), Of(branch), Count(seed), Count(threshold)])
}

pub fn layer_norm(x: &Tensor, gain: &Tensor, bias: &Tensor, centre: bool, epsilon: f32) -> Result<Tensor> {
    let (rows, width) = x.dims2()?;
    let sizes = [Count(width), Count(centre.into()), Float(epsilon)];
    let y = output([x, gain, bias], x.shape(), move |[x, gain, _], _, dy| {
        let (dx, terms) = (blank(x.shape(), x)?, blank(x.shape(), x)?);
        launch("layer_norm_back", rows * WARP, &dx, &[&[Of(&terms), Of(x), Of(gain), Of(dy)][..], &sizes].concat())?;
        Ok([Some(dx), Some(column_sums(&terms)?), Some(column_sums(dy)?)])
    })?;
    launch("layer_norm", rows * WARP, &y, &[[Of(x), Of(gain), Of(bias)], sizes].concat())?;
    Ok(y)
}

/// Attention over ragged lists of keys.
#[derive(Clone)]
pub struct Ragged {
    /// As `kernels.cu` describes them.
    pub links: Tensor,
    pub heads: usize,
    /// Of one head's part of a row.
    pub size: usize,
    /// The most keys that any query has.
    pub width: usize,
}

impl Ragged {
    fn run(&self, name: &str, threads: usize, y: Tensor, [left, right]: [&Tensor; 2]) -> Result<Tensor> {
        let arguments = [Of(left), Of(right), Of(&self.links), Count(self.heads), Count(self.size), Count(self.width)];
        launch(name, threads, &y, &arguments).map(|()| y)
    }

    fn products(&self, queries: &Tensor, keys: &Tensor) -> Result<Tensor> {
        let y = blank((queries.dim(0)?, self.heads * self.width), queries)?;
        self.run("products", y.elem_count(), y, [queries, keys])
    }

    fn key_sums(&self, weights: &Tensor, rows: &Tensor, like: &Tensor) -> Result<Tensor> {
        self.run("key_sums", rows.elem_count(), like.zeros_like()?, [weights, rows])
    }

    pub fn attend(&self, queries: &Tensor, keys: &Tensor, bias: Option<&Tensor>) -> Result<Tensor> {
        let (rows, scale) = (queries.dim(0)? * self.heads, (self.size as f32).sqrt().recip());
        let mut scores = self.products(queries, keys)?;
        if let Some(bias) = bias {
            scores = (scores + (bias.detach() / f64::from(scale))?)?;
        }
        let (own, biased) = (self.clone(), bias.is_some());
        let y = output([queries, keys, bias.unwrap_or(keys)], scores.shape(), move |[queries, keys, _], y, dy| {
            let dscores = blank(y.shape(), y)?;
            launch("softmax_back", rows * WARP, &dscores, &[Of(y), Of(dy), Count(own.width), Float(scale)])?;
            Ok([
                Some(own.run("query_sums", queries.elem_count(), blank(queries.shape(), y)?, [&dscores, keys])?),
                Some(own.key_sums(&dscores, queries, keys)?),
                biased.then(|| dscores / f64::from(scale)).transpose()?,
            ])
        })?;
        let arguments = [Of(&scores), Of(&self.links), Count(self.heads), Count(self.width), Float(scale)];
        launch("softmax", rows * WARP, &y, &arguments).map(|()| y)
    }

    pub fn mix(&self, weights: &Tensor, values: &Tensor) -> Result<Tensor> {
        let (own, shape) = (self.clone(), (weights.dim(0)?, self.heads * self.size));
        let y = output([weights, values, values], shape, move |[weights, values, _], _, dy| {
            Ok([Some(own.products(dy, values)?), Some(own.key_sums(weights, dy, values)?), None])
        })?;
        self.run("query_sums", y.elem_count(), y, [weights, values])
    }
}
