//! T5 (Raffel et al., 2020) in its first form, with ReLU. Its layers have biases here, which start at zero.

use std::sync::Arc;

use candle_core::{Result, Tensor};

use super::encoder::Encode;
use super::layers::{Attention, Linear, Norm};
use super::network::{Decode, PRETRAINED};
use super::ops::{Links, Pass};
use super::quantised::Quantised;
use super::weights::{Builder, Init};
use super::{Cache, Memory, Prediction, Sequence, Shape, Stack, StepInput, Weights};

const BUCKETS: usize = 32;
/// Distances from here on share a bucket.
const FAR: f32 = 128.0;

/// A T5 checkpoint's weights under our names. Each of `symbols` starts as the mean of its pieces' embeddings.
pub fn import_t5(t5: &Weights, stack: Stack, symbols: &[Vec<u32>]) -> anyhow::Result<Weights> {
    let (mut weights, shared) = (Weights::default(), t5.floats("shared.weight")?);
    let mean = |ids: &Vec<u32>| shared.index_select(&Tensor::new(ids.as_slice(), shared.device())?, 0)?.mean(0);
    let means = Tensor::stack(&symbols.iter().map(mean).collect::<Result<Vec<_>>>()?, 0)?;
    weights.insert(&format!("{PRETRAINED}words"), &shared)?;
    weights.insert("decoder.previous", &means)?;
    weights.insert("decoder.vocabulary.weight", &(means / (stack.width as f64).sqrt())?)?;
    for (side, last) in [("encoder", 1), ("decoder", 2)] {
        let table = format!("{side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight");
        weights.insert(&format!("{side}.distances"), &t5.floats(&table)?.flatten_all()?)?;
        weights.insert(&format!("{side}.norm.weight"), &t5.floats(&format!("{side}.final_layer_norm.weight"))?)?;
        for layer in 0..stack.layers {
            let own = |part: &str| format!("{side}.{layer}.{part}");
            let mut names = vec![
                (own("own.norm"), "0.layer_norm".to_owned()),
                (own("own.query"), "0.SelfAttention.q".into()),
                (own("key"), "0.SelfAttention.k".into()),
                (own("value"), "0.SelfAttention.v".into()),
                (own("own.output"), "0.SelfAttention.o".into()),
                (own("norm"), format!("{last}.layer_norm")),
                (own("up"), format!("{last}.DenseReluDense.wi")),
                (own("down"), format!("{last}.DenseReluDense.wo")),
            ];
            if side == "decoder" {
                names.extend([
                    (own("source.norm"), "1.layer_norm".into()),
                    (own("source.query"), "1.EncDecAttention.q".into()),
                    (format!("context.{}", 2 * layer), "1.EncDecAttention.k".into()),
                    (format!("context.{}", 2 * layer + 1), "1.EncDecAttention.v".into()),
                    (own("source.output"), "1.EncDecAttention.o".into()),
                ]);
            }
            for (ours, theirs) in names {
                // T5 doesn't scale its attention scores, and we do.
                let scale = if ours.ends_with("query") { ((stack.width / stack.heads) as f64).sqrt() } else { 1.0 };
                let weight = t5.floats(&format!("{side}.block.{layer}.layer.{theirs}.weight"))?;
                weights.insert(&format!("{ours}.weight"), &(weight * scale)?)?;
            }
        }
    }
    Ok(weights)
}

/// One of `buckets` for a distance: exact for the nearer half, and then on a log scale.
pub(super) fn bucket(distance: usize, buckets: usize) -> usize {
    let exact = buckets / 2;
    if distance < exact {
        return distance;
    }
    let share = (distance as f32 / exact as f32).ln() / (FAR / exact as f32).ln();
    (exact + (share * exact as f32) as usize).min(buckets - 1)
}

/// Attention with its norm before it.
struct Sublayer {
    norm: Norm,
    attention: Attention,
}

impl Sublayer {
    fn new(builder: &mut Builder, name: &str, Stack { width, heads, .. }: Stack) -> anyhow::Result<Self> {
        let mut square = |part: &str| builder.linear(&format!("{name}.{part}"), width, width);
        let attention = Attention { query: square("query")?, output: square("output")?, heads };
        Ok(Self { attention, norm: Norm::new(builder, &format!("{name}.norm"), width)?.uncentred() })
    }
}

struct Block {
    own: Sublayer,
    key: Linear,
    value: Linear,
    /// In the decoder.
    source: Option<Sublayer>,
    norm: Norm,
    up: Linear,
    down: Linear,
}

struct Blocks {
    blocks: Vec<Block>,
    /// A bias for each bucket and head, shared by the blocks.
    distances: Tensor,
    norm: Norm,
    heads: usize,
}

impl Blocks {
    fn new(builder: &mut Builder, side: &str, stack: Stack) -> anyhow::Result<Self> {
        let (width, mut blocks) = (stack.width, Vec::new());
        for layer in 0..stack.layers {
            let name = |part: &str| format!("{side}.{layer}.{part}");
            blocks.push(Block {
                own: Sublayer::new(builder, &name("own"), stack)?,
                key: builder.linear(&name("key"), width, width)?,
                value: builder.linear(&name("value"), width, width)?,
                source: (side == "decoder").then(|| Sublayer::new(builder, &name("source"), stack)).transpose()?,
                norm: Norm::new(builder, &name("norm"), width)?.uncentred(),
                up: builder.linear(&name("up"), width, stack.feed_forward)?,
                down: builder.linear(&name("down"), stack.feed_forward, width)?,
            });
        }
        Ok(Self {
            blocks,
            distances: builder.tensor(&format!("{side}.distances"), &[BUCKETS * stack.heads], Init::Random(0.5))?,
            norm: Norm::new(builder, &format!("{side}.norm"), width)?.uncentred(),
            heads: stack.heads,
        })
    }

    /// The states, and the last block's attention to the source. `buckets` has one for each of `links`.
    fn forward(
        &self,
        mut x: Tensor,
        (links, buckets): (&Links, &[Vec<usize>]),
        source: Option<(&Memory, &Links)>,
        cache: &mut Cache,
        pass: &mut Pass,
    ) -> Result<(Tensor, Option<Tensor>)> {
        let (heads, width) = (self.heads, buckets.iter().map(Vec::len).max().unwrap_or(0));
        let padded = buckets.iter().flat_map(|row| (0..width).map(|at| row.get(at).copied().unwrap_or(0)));
        let bias = pass.rows(&self.distances.reshape((BUCKETS, heads))?, padded)?;
        let (bias, mut attended) = (bias.reshape(((), width, heads))?.transpose(1, 2)?.flatten_from(1)?, None);
        for (at, block) in self.blocks.iter().enumerate() {
            let normed = block.own.norm.forward(&x, pass)?;
            let keys = cache.extend(block.key.forward(&normed, pass)?)?;
            let table = [keys, cache.extend(block.value.forward(&normed, pass)?)?];
            x = pass.residual(&x, &block.own.attention.weigh(&normed, &table, Some(&bias), links, pass)?.0)?;
            if let (Some(Sublayer { norm, attention }), Some((memory, links))) = (&block.source, source) {
                let (read, weights) =
                    attention.weigh(&norm.forward(&x, pass)?, &memory.tables[at], None, links, pass)?;
                (x, attended) = (pass.residual(&x, &read)?, Some(weights));
            }
            let hidden = block.up.forward(&block.norm.forward(&x, pass)?, pass)?;
            x = pass.residual(&x, &block.down.forward(&pass.relu(&hidden)?, pass)?)?;
        }
        Ok((self.norm.forward(&x, pass)?, attended))
    }
}

pub struct T5Encoder {
    words: Arc<Quantised>,
    blocks: Blocks,
}

impl T5Encoder {
    pub fn new(builder: &mut Builder, shape: &Shape) -> anyhow::Result<Self> {
        Ok(Self {
            words: builder.frozen(&format!("{PRETRAINED}words"), (shape.words, shape.encoder.width))?,
            blocks: Blocks::new(builder, "encoder", shape.encoder)?,
        })
    }
}

impl Encode for T5Encoder {
    fn embed(&self, utterances: &[&Sequence], pass: &Pass) -> Result<Tensor> {
        super::encoder::look_up(&self.words, utterances, pass)
    }

    fn forward(&self, embedded: &Tensor, lengths: &[usize], pass: &mut Pass) -> Result<Tensor> {
        let (mut links, mut buckets) = (Vec::new(), Vec::new());
        for &length in lengths {
            links.extend(std::iter::repeat_n(links.len()..links.len() + length, length));
            let half = BUCKETS / 2;
            let signed = |query: usize, key: usize| bucket(key.abs_diff(query), half) + half * usize::from(key > query);
            buckets.extend((0..length).map(|query| (0..length).map(|key| signed(query, key)).collect()));
        }
        Ok(self.blocks.forward(embedded.clone(), (&Links::new(links), &buckets), None, &mut Cache::default(), pass)?.0)
    }
}

pub struct T5Decoder {
    previous: Tensor,
    blocks: Blocks,
    vocabulary: Linear,
}

impl T5Decoder {
    pub fn new(builder: &mut Builder, shape: &Shape) -> anyhow::Result<Self> {
        let width = shape.decoder.width;
        Ok(Self {
            previous: builder.tensor("decoder.previous", &[shape.inputs, width], Init::Random(1.0))?,
            blocks: Blocks::new(builder, "decoder", shape.decoder)?,
            vocabulary: builder.linear("decoder.vocabulary", width, shape.outputs)?,
        })
    }
}

impl Decode for T5Decoder {
    fn step(&self, steps: &[StepInput], memory: &Memory, cache: &mut Cache, pass: &mut Pass) -> Result<Prediction> {
        let back = |step: &StepInput| (0..step.path.len()).rev().map(|distance| bucket(distance, BUCKETS)).collect();
        let buckets: Vec<Vec<usize>> = steps.iter().map(back).collect();
        let paths = Links::new(steps.iter().map(|step| step.path.iter().copied()));
        let x = pass.rows(&self.previous, steps.iter().map(|step| step.previous))?;
        let (state, heads) =
            self.blocks.forward(x, (&paths, &buckets), Some((memory, &memory.links(steps))), cache, pass)?;
        let Some(heads) = heads else { candle_core::bail!("T5's decoder needs at least one layer") };
        Ok(Prediction {
            vocabulary: candle_nn::ops::softmax(&self.vocabulary.forward(&state, pass)?, 1)?,
            attention: heads.detach().reshape((steps.len(), self.blocks.heads, ()))?.mean(1)?,
            p_gen: Tensor::ones((steps.len(), 1), state.dtype(), &pass.device)?,
            heads,
        })
    }
}
