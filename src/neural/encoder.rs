//! The utterance encoder: BERT, with one more embedding for what its tokens leave out.

use std::sync::Arc;

use candle_core::{Result, Tensor};

use super::layers::{Attention, FeedForward, Linear, Norm};
use super::ops::{Links, Pass};
use super::quantised::Quantised;
use super::weights::{Builder, Init, Weights};
use super::{Shape, network::PRETRAINED};

/// Tokens encoded together. A longer utterance is cut into windows, so its cost grows only with its length.
pub const WINDOW: usize = 64;

/// One utterance.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Sequence {
    pub ids: Vec<u32>,
    /// For each token, a bit for each of the shape's features that it has.
    pub features: Vec<u64>,
}

struct Block {
    key: Linear,
    value: Linear,
    attention: Attention,
    attention_norm: Norm,
    feed_forward: FeedForward,
    output_norm: Norm,
}

pub struct Encoder {
    words: Arc<Quantised>,
    positions: Tensor,
    /// [features, width]. Starts at zero, so an untrained encoder is exactly the pretrained one.
    features: Tensor,
    norm: Norm,
    blocks: Vec<Block>,
}

/// A BERT checkpoint's weights under our names. There is one segment, so its embedding joins the positions.
pub fn import_bert(bert: &Weights, layers: usize) -> anyhow::Result<Weights> {
    let mut weights = Weights::default();
    let segment = bert.floats("embeddings.token_type_embeddings.weight")?.narrow(0, 0, 1)?;
    let positions = bert.floats("embeddings.position_embeddings.weight")?.narrow(0, 0, WINDOW)?;
    weights.insert(&format!("{PRETRAINED}positions"), &positions.broadcast_add(&segment)?)?;
    weights.insert(&format!("{PRETRAINED}words"), &bert.floats("embeddings.word_embeddings.weight")?)?;
    let parts = [
        ("query", "attention.self.query"),
        ("key", "attention.self.key"),
        ("value", "attention.self.value"),
        ("output", "attention.output.dense"),
        ("attention_norm", "attention.output.LayerNorm"),
        ("up", "intermediate.dense"),
        ("down", "output.dense"),
        ("output_norm", "output.LayerNorm"),
    ];
    let blocks = (0..layers).flat_map(|n| parts.map(|(a, b)| (format!("{n}.{a}"), format!("encoder.layer.{n}.{b}"))));
    for (ours, theirs) in blocks.chain([("norm".into(), "embeddings.LayerNorm".into())]) {
        for kind in ["weight", "bias"] {
            weights.insert(&format!("{PRETRAINED}{ours}.{kind}"), &bert.floats(&format!("{theirs}.{kind}"))?)?;
        }
    }
    Ok(weights)
}

impl Encoder {
    pub fn new(builder: &mut Builder, shape: &Shape) -> anyhow::Result<Self> {
        let (width, inner) = (shape.encoder.width, shape.encoder.feed_forward);
        let mut blocks = Vec::new();
        for layer in 0..shape.encoder.layers {
            let name = |part: &str| format!("{PRETRAINED}{layer}.{part}");
            blocks.push(Block {
                key: builder.linear(&name("key"), width, width)?,
                value: builder.linear(&name("value"), width, width)?,
                attention: Attention {
                    query: builder.linear(&name("query"), width, width)?,
                    output: builder.linear(&name("output"), width, width)?,
                    heads: shape.encoder.heads,
                },
                attention_norm: Norm::new(builder, &name("attention_norm"), width)?,
                feed_forward: FeedForward {
                    up: builder.linear(&name("up"), width, inner)?,
                    down: builder.linear(&name("down"), inner, width)?,
                },
                output_norm: Norm::new(builder, &name("output_norm"), width)?,
            });
        }
        Ok(Self {
            words: builder.frozen(&format!("{PRETRAINED}words"), (shape.words, width))?,
            positions: builder.tensor(&format!("{PRETRAINED}positions"), &[WINDOW, width], Init::Random(0.02))?,
            features: builder.tensor("features", &[shape.features, width], Init::Constant(0.0))?,
            norm: Norm::new(builder, &format!("{PRETRAINED}norm"), width)?,
            blocks,
        })
    }

    /// [tokens, width], one utterance after another.
    pub fn forward(&self, utterances: &[&Sequence], pass: &mut Pass) -> Result<Tensor> {
        let mut windows = Vec::new();
        for window in utterances.iter().flat_map(|utterance| utterance.ids.chunks(WINDOW)) {
            let start = windows.len();
            windows.extend(std::iter::repeat_n(start..start + window.len(), window.len()));
        }
        let (tokens, (features, width)) = (windows.len(), self.features.dims2()?);
        let words = utterances.iter().flat_map(|utterance| &utterance.ids).flat_map(|&id| self.words.row(id as usize));
        let words = Tensor::from_vec(words.collect(), (tokens, width), &pass.device)?;
        let bits = utterances.iter().flat_map(|utterance| &utterance.features);
        let bits = bits.flat_map(|bits| (0..features).map(move |bit| (bits >> bit & 1) as f32));
        let bits = Tensor::from_vec(bits.collect(), (tokens, features), &pass.device)?;
        let no_bias = Tensor::zeros(width, words.dtype(), &pass.device)?;
        let positions = pass.rows(&self.positions, windows.iter().enumerate().map(|(at, window)| at - window.start))?;
        let x = ((words + positions)? + pass.linear(&bits, &self.features.t()?, &no_bias)?)?;

        let links = Links::new(windows);
        let mut x = self.norm.forward(&x, pass)?;
        for block in &self.blocks {
            let (keys, values) = (block.key.forward(&x, pass)?, block.value.forward(&x, pass)?);
            let attended = block.attention.forward(&x, &keys, &values, &links, pass)?;
            x = block.attention_norm.forward(&pass.residual(&x, &attended)?, pass)?;
            let transformed = block.feed_forward.forward(&x, pass)?;
            x = block.output_norm.forward(&pass.residual(&x, &transformed)?, pass)?;
        }
        Ok(x)
    }
}
