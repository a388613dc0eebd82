//! The layers that the encoder and the decoder share.

use candle_core::{Result, Tensor};

use super::ops::slices::lend;
use super::ops::{Links, Pass};
use super::quantised::Product;
use super::weights::{Builder, Init};

pub enum Matrix {
    Floats(Tensor),
    /// Only for parsing on the CPU.
    Bytes(Product),
}

pub struct Linear {
    pub weight: Matrix,
    pub bias: Tensor,
}

impl Linear {
    pub fn forward(&self, x: &Tensor, pass: &Pass) -> Result<Tensor> {
        match &self.weight {
            Matrix::Floats(weight) => pass.linear(x, weight, &self.bias),
            Matrix::Bytes(weight) => {
                let y = lend([x, &self.bias], |[x, bias]| weight.linear(x, bias))?;
                Tensor::from_vec(y, (x.dim(0)?, self.bias.dims1()?), &pass.device)
            }
        }
    }
}

pub struct Norm {
    gain: Tensor,
    bias: Tensor,
    centre: bool,
}

impl Norm {
    pub fn new(builder: &mut Builder, name: &str, width: usize) -> anyhow::Result<Self> {
        Ok(Self {
            gain: builder.tensor(&format!("{name}.weight"), &[width], Init::Constant(1.0))?,
            bias: builder.tensor(&format!("{name}.bias"), &[width], Init::Constant(0.0))?,
            centre: true,
        })
    }

    /// T5's kind, which only scales.
    pub fn uncentred(self) -> Self {
        Self { centre: false, ..self }
    }

    pub fn forward(&self, x: &Tensor, pass: &Pass) -> Result<Tensor> {
        pass.layer_norm(x, &self.gain, &self.bias, self.centre)
    }
}

/// The asking side of multi-head attention. Keys and values are made elsewhere, so that they can be cached.
pub struct Attention {
    pub query: Linear,
    pub output: Linear,
    pub heads: usize,
}

impl Attention {
    /// `table` is the keys and the values.
    pub fn forward(&self, x: &Tensor, table: &[Tensor; 2], links: &Links, pass: &Pass) -> Result<Tensor> {
        Ok(self.weigh(x, table, None, links, pass)?.0)
    }

    /// With a bias on the scores, and giving the weights too.
    pub fn weigh(
        &self,
        x: &Tensor,
        [keys, values]: &[Tensor; 2],
        bias: Option<&Tensor>,
        links: &Links,
        pass: &Pass,
    ) -> Result<(Tensor, Tensor)> {
        let weights = pass.attend(&self.query.forward(x, pass)?, keys, bias, links, self.heads)?;
        Ok((self.output.forward(&pass.mix(&weights, values, links, self.heads)?, pass)?, weights))
    }
}

pub struct FeedForward {
    pub up: Linear,
    pub down: Linear,
}

impl FeedForward {
    pub fn forward(&self, x: &Tensor, pass: &Pass) -> Result<Tensor> {
        if let (Matrix::Floats(up), Matrix::Floats(down)) = (&self.up.weight, &self.down.weight) {
            return pass.feed_forward(x, [up, &self.up.bias], [down, &self.down.bias]);
        }
        self.down.forward(&pass.gelu(&self.up.forward(x, pass)?)?, pass)
    }
}
