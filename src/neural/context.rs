//! Conversation context, after He et al. (2019): an RNN over utterances, and a memory of the last few, each token
//! marked with its distance from this turn.
//!
//! Both come after the encoder and after the projections, so what an utterance costs is paid once, however many later
//! turns look back at it.

use std::ops::Range;

use candle_core::{DType, Result, Tensor};
use candle_nn::ops::sigmoid;

use super::layers::Linear;
use super::ops::{Links, Pass};
use super::weights::{Builder, Init};
use super::{DecoderKind, Joined, Shape, StepInput};

/// Utterances, in the form that does not depend on how long ago they were said.
#[derive(Debug, Clone)]
pub struct Encoded {
    /// Each [tokens, width].
    tables: Vec<Tensor>,
    /// A row for each utterance: what it adds to the GRU's three gates, or without a GRU, to the decoder's input.
    summaries: Tensor,
    lengths: Vec<usize>,
}

impl Encoded {
    pub fn join(parts: &[&Self]) -> Result<Self> {
        let join = |pick: &dyn Fn(&Self) -> &Tensor| Tensor::cat(&parts.iter().map(|p| pick(p)).collect::<Vec<_>>(), 0);
        let count = parts.first().map_or(0, |part| part.tables.len());
        Ok(Self {
            tables: (0..count).map(|at| join(&|part| &part.tables[at])).collect::<Result<_>>()?,
            summaries: join(&|part| &part.summaries)?,
            lengths: parts.iter().flat_map(|part| part.lengths.iter().copied()).collect(),
        })
    }

    /// Undoes `join`, into single utterances.
    pub fn split(&self) -> Result<Vec<Self>> {
        let one = |(at, (start, &length))| {
            Ok(Self {
                tables: self.tables.iter().map(|table| table.narrow(0, start, length)).collect::<Result<_>>()?,
                summaries: self.summaries.narrow(0, at, 1)?,
                lengths: vec![length],
            })
        };
        starts(&self.lengths).into_iter().zip(&self.lengths).enumerate().map(one).collect()
    }
}

/// What the decoder can see, for each of several turns.
pub struct Memory {
    /// Keys and values for each decoder block that attends, and last for the pointer.
    pub(super) tables: Vec<[Tensor; 2]>,
    /// The conversation's state: [turns, width].
    pub(super) states: Tensor,
    /// Each turn's rows of the tables, oldest utterance first.
    pub(super) rows: Vec<Range<usize>>,
}

impl Memory {
    /// The pointer's keys and values.
    pub(super) fn pointed(&self) -> &[Tensor; 2] {
        &self.tables[self.tables.len() - 1]
    }

    /// Each step sees its turn's rows.
    pub(super) fn links(&self, steps: &[StepInput]) -> Links {
        Links::new(steps.iter().map(|step| self.rows[step.turn].clone()))
    }
}

pub struct Context {
    /// A projection for each table, and an embedding of distance if there is any history.
    tables: Vec<(Linear, Option<Tensor>)>,
    summary: Option<Linear>,
    /// The GRU's, where the conversation's state joins the decoder.
    recurrent: Option<Linear>,
    width: usize,
}

impl Context {
    pub fn new(builder: &mut Builder, shape: &Shape) -> anyhow::Result<Self> {
        let (inputs, width, design) = (shape.state_width(), shape.decoder.width, shape.design);
        let pairs = match design.decoder {
            DecoderKind::Transformer => shape.decoder.layers + 1,
            DecoderKind::Lstm => 1,
            DecoderKind::Luong => 2,
            DecoderKind::T5 => shape.decoder.layers,
        };
        let mut tables = Vec::new();
        for table in 0..2 * pairs {
            let linear = builder.linear(&format!("context.{table}"), inputs, width)?;
            let (name, size) = (format!("context.{table}.distances"), [shape.history + 1, width]);
            let distances = (shape.history > 0).then(|| builder.tensor(&name, &size, Init::Random(0.3)));
            tables.push((linear, distances.transpose()?));
        }
        let has_gru = design.conversation == Joined::Decoder;
        let outputs = if has_gru { 3 * width } else { width };
        let summary = (design.decoder != DecoderKind::T5).then(|| builder.linear("context.summary", inputs, outputs));
        let recurrent = has_gru.then(|| builder.linear("context.recurrent", width, outputs));
        Ok(Self { tables, summary: summary.transpose()?, recurrent: recurrent.transpose()?, width })
    }

    /// `states` are the encoder's. An utterance's first token sums it up.
    pub fn project(&self, states: &Tensor, lengths: Vec<usize>, pass: &Pass) -> Result<Encoded> {
        let firsts = pass.rows(states, starts(&lengths))?;
        Ok(Encoded {
            tables: self.tables.iter().map(|(linear, _)| linear.forward(states, pass)).collect::<Result<_>>()?,
            summaries: self.summary.as_ref().map_or(Ok(firsts.clone()), |linear| linear.forward(&firsts, pass))?,
            lengths,
        })
    }

    /// Each of `turns` is a run of utterances that ends with the one to parse.
    pub fn recall(&self, encoded: &Encoded, turns: &[Range<usize>], pass: &Pass) -> Result<Memory> {
        let starts = starts(&encoded.lengths);
        let (mut tokens, mut ages, mut rows) = (Vec::new(), Vec::new(), Vec::new());
        for turn in turns {
            let first = tokens.len();
            for utterance in turn.clone() {
                tokens.extend(starts[utterance]..starts[utterance] + encoded.lengths[utterance]);
                ages.resize(tokens.len(), turn.end - 1 - utterance);
            }
            rows.push(first..tokens.len());
        }
        let table = |at: usize| {
            let rows = pass.rows(&encoded.tables[at], tokens.iter().copied())?;
            match &self.tables[at].1 {
                Some(distances) => pass.add_rows(&rows, distances, ages.iter().copied()),
                None => Ok(rows),
            }
        };
        let tables = (0..self.tables.len() / 2).map(|at| Ok([table(2 * at)?, table(2 * at + 1)?]));
        Ok(Memory { tables: tables.collect::<Result<_>>()?, states: self.converse(encoded, turns, pass)?, rows })
    }

    /// A GRU over each run. The runs end together, so a shorter one waits at zero until it starts.
    fn converse(&self, encoded: &Encoded, turns: &[Range<usize>], pass: &Pass) -> Result<Tensor> {
        let Some(recurrent) = &self.recurrent else {
            return pass.rows(&encoded.summaries, turns.iter().map(|turn| turn.end - 1));
        };
        let mut state = Tensor::zeros((turns.len(), self.width), DType::F32, &pass.device)?;
        for age in (0..turns.iter().map(Range::len).max().unwrap_or(0)).rev() {
            let said = pass.rows(&encoded.summaries, turns.iter().map(|turn| turn.end - turn.len().min(age + 1)))?;
            let (said, kept) = (said.chunk(3, 1)?, recurrent.forward(&state, pass)?.chunk(3, 1)?);
            let started = turns.iter().map(|turn| f32::from(age < turn.len()));
            let started = Tensor::from_iter(started, &pass.device)?.unsqueeze(1)?;
            let reset = sigmoid(&(&said[0] + &kept[0])?)?;
            let update = sigmoid(&(&said[1] + &kept[1])?)?.broadcast_mul(&started)?;
            let candidate = (&said[2] + (reset * &kept[2])?)?.tanh()?;
            state = (&state + (update * (candidate - &state)?)?)?;
        }
        Ok(state)
    }
}

fn starts(lengths: &[usize]) -> Vec<usize> {
    lengths.iter().scan(0, |next, length| Some(std::mem::replace(next, *next + length))).collect()
}
