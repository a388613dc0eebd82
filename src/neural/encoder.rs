//! The transformer encoder: BERT, or the same from scratch, with one more embedding for what its tokens leave out.

use std::sync::Arc;

use candle_core::{Device, Result, Tensor};

use super::layers::{Attention, FeedForward, Linear, Norm};
use super::ops::{Links, Pass};
use super::quantised::Quantised;
use super::weights::{Builder, Init, Weights};
use super::{EncoderKind, Shape, network::PRETRAINED};
use crate::threads::side_by_side;

/// Tokens encoded together. A longer utterance is cut into windows, so its cost grows only with its length.
pub const WINDOW: usize = 64;
/// From this many tokens on, parsing shares the windows between two threads.
const TWO_THREADS: usize = 16;
/// The names of the weights of an encoder that was not pretrained start with this.
pub const FROM_SCRATCH: &str = "source.";

/// One utterance.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Sequence {
    pub ids: Vec<u32>,
    /// For each token, a bit for each of the shape's features that it has.
    pub features: Vec<u64>,
    /// Whether it follows the utterance before it in one conversation.
    pub continues: bool,
}

/// Utterances lie one after another, a row for each token.
pub trait Encode: Send + Sync {
    fn embed(&self, utterances: &[&Sequence], pass: &Pass) -> Result<Tensor>;
    fn forward(&self, embedded: &Tensor, lengths: &[usize], pass: &mut Pass) -> Result<Tensor>;
}

enum Table {
    Frozen(Arc<Quantised>),
    Floats(Tensor),
}

/// The embeddings of tokens and of their features.
pub struct Words {
    table: Table,
    /// [width, features]. Starts at zero, so an untrained encoder is exactly the pretrained one.
    features: Tensor,
}

impl Words {
    fn new(table: Table, builder: &mut Builder, shape: &Shape) -> anyhow::Result<Self> {
        let features = builder.tensor("features", &[shape.features, shape.encoder.width], Init::Constant(0.0))?.t()?;
        // Only a view follows a variable as it is trained.
        Ok(Self { table, features: if features.track_op() { features } else { features.contiguous()? } })
    }

    pub fn learned(builder: &mut Builder, shape: &Shape, deviation: f32) -> anyhow::Result<Self> {
        let (name, size) = (format!("{FROM_SCRATCH}words"), [shape.words, shape.encoder.width]);
        Self::new(Table::Floats(builder.tensor(&name, &size, Init::Random(deviation))?), builder, shape)
    }

    pub fn forward(&self, utterances: &[&Sequence], positions: Option<Tensor>, pass: &Pass) -> Result<Tensor> {
        let mut words = match &self.table {
            Table::Frozen(table) => look_up(table, utterances, pass)?,
            Table::Floats(table) => pass.rows(table, ids(utterances))?,
        };
        if let Some(positions) = positions {
            words = (words + positions)?;
        }
        let (width, features) = self.features.dims2()?;
        let mut bits = vec![0f32; words.dim(0)? * features];
        for (row, &set) in bits.chunks_exact_mut(features).zip(utterances.iter().flat_map(|said| &said.features)) {
            for (bit, value) in row.iter_mut().enumerate() {
                *value = f32::from(set >> bit & 1 == 1);
            }
        }
        let bits = Tensor::from_vec(bits, ((), features), &pass.device)?;
        let no_bias = Tensor::zeros(width, words.dtype(), &pass.device)?;
        words + pass.linear(&bits, &self.features, &no_bias)?
    }
}

fn ids<'a>(utterances: &'a [&Sequence]) -> impl Iterator<Item = usize> + 'a {
    utterances.iter().flat_map(|utterance| &utterance.ids).map(|&id| id as usize)
}

pub fn look_up(table: &Quantised, utterances: &[&Sequence], pass: &Pass) -> Result<Tensor> {
    let mut values = Vec::with_capacity(ids(utterances).count() * table.size().1);
    ids(utterances).for_each(|id| values.extend(table.row(id)));
    Tensor::from_vec(values, ((), table.size().1), &pass.device)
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
    words: Words,
    positions: Tensor,
    norm: Norm,
    blocks: Vec<Block>,
}

/// A BERT checkpoint's weights under our names. There is one segment, so its embedding joins the positions.
pub fn import_bert(bert: &Weights, layers: usize) -> anyhow::Result<Weights> {
    // Google's own files are of the model with its heads, and have older names for a norm's weights.
    let floats = |name: &str| {
        let older = name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta");
        let others = [format!("bert.{name}"), format!("bert.{older}"), older];
        others.iter().find_map(|other| bert.floats(other).ok()).map_or_else(|| bert.floats(name), Ok)
    };
    let mut weights = Weights::default();
    let segment = floats("embeddings.token_type_embeddings.weight")?.narrow(0, 0, 1)?;
    let positions = floats("embeddings.position_embeddings.weight")?.narrow(0, 0, WINDOW)?;
    weights.insert(&format!("{PRETRAINED}positions"), &positions.broadcast_add(&segment)?)?;
    weights.insert(&format!("{PRETRAINED}words"), &floats("embeddings.word_embeddings.weight")?)?;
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
            weights.insert(&format!("{PRETRAINED}{ours}.{kind}"), &floats(&format!("{theirs}.{kind}"))?)?;
        }
    }
    Ok(weights)
}

impl Encoder {
    pub fn new(builder: &mut Builder, shape: &Shape) -> anyhow::Result<Self> {
        let (width, inner) = (shape.encoder.width, shape.encoder.feed_forward);
        let pretrained = shape.design.encoder == EncoderKind::Bert;
        let (prefix, mut blocks) = (if pretrained { PRETRAINED } else { FROM_SCRATCH }, Vec::new());
        for layer in 0..shape.encoder.layers {
            let name = |part: &str| format!("{prefix}{layer}.{part}");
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
            positions: builder.tensor(&format!("{prefix}positions"), &[WINDOW, width], Init::Random(0.02))?,
            words: if pretrained {
                let table = builder.frozen(&format!("{prefix}words"), (shape.words, width))?;
                let table = match builder.device() {
                    Device::Cpu => Table::Frozen(table),
                    device => Table::Floats(Tensor::from_vec(table.values(), table.size(), device)?),
                };
                Words::new(table, builder, shape)?
            } else {
                Words::learned(builder, shape, 0.03)?
            },
            norm: Norm::new(builder, &format!("{prefix}norm"), width)?,
            blocks,
        })
    }
}

impl Encode for Encoder {
    fn embed(&self, utterances: &[&Sequence], pass: &Pass) -> Result<Tensor> {
        let places = utterances.iter().flat_map(|utterance| (0..utterance.ids.len()).map(|at| at % WINDOW));
        self.words.forward(utterances, Some(pass.rows(&self.positions, places)?), pass)
    }

    fn forward(&self, embedded: &Tensor, lengths: &[usize], pass: &mut Pass) -> Result<Tensor> {
        let windows =
            lengths.iter().flat_map(|&length| (0..length).step_by(WINDOW).map(move |at| WINDOW.min(length - at)));
        let (windows, tokens): (Vec<usize>, usize) = (windows.collect(), lengths.iter().sum());
        // Training has a thread on each core already.
        if !pass.is_fused() || embedded.track_op() || windows.len() < 2 || tokens < TWO_THREADS {
            return self.run(embedded, &windows, pass);
        }
        let (first, second) = windows.split_at(windows.len() / 2);
        let (middle, mut other) = (first.iter().sum(), pass.clone());
        let (early, late) = side_by_side(
            || self.run(&embedded.narrow(0, 0, middle)?, first, pass),
            || self.run(&embedded.narrow(0, middle, tokens - middle)?, second, &mut other),
        );
        Tensor::cat(&[early?, late?], 0)
    }
}

impl Encoder {
    /// `windows` are the numbers of tokens that see each other.
    fn run(&self, embedded: &Tensor, windows: &[usize], pass: &mut Pass) -> Result<Tensor> {
        let mut seen = Vec::new();
        for &size in windows {
            seen.extend(std::iter::repeat_n(seen.len()..seen.len() + size, size));
        }
        let links = Links::new(seen);
        let mut x = self.norm.forward(embedded, pass)?;
        for block in &self.blocks {
            let table = [block.key.forward(&x, pass)?, block.value.forward(&x, pass)?];
            let attended = block.attention.forward(&x, &table, &links, pass)?;
            x = block.attention_norm.forward(&pass.residual(&x, &attended)?, pass)?;
            let transformed = block.feed_forward.forward(&x, pass)?;
            x = block.output_norm.forward(&pass.residual(&x, &transformed)?, pass)?;
        }
        Ok(x)
    }
}
