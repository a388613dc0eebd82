//! The LSTM encoder and decoder.

use candle_core::{DType, Result, Tensor};

use super::decoder::Input;
use super::encoder::{Encode, FROM_SCRATCH, Words};
use super::layers::Linear;
use super::network::Decode;
use super::ops::{Chain, Pass};
use super::pointer::Pointer;
use super::weights::{Builder, Init};
use super::{Cache, Memory, Prediction, Sequence, Shape, StepInput};

pub struct Lstm {
    input: Linear,
    recurrent: Tensor,
    width: usize,
}

impl Lstm {
    pub fn new(builder: &mut Builder, name: &str, inputs: usize, width: usize) -> anyhow::Result<Self> {
        let init = Init::Random(0.6 / (width as f32).sqrt());
        Ok(Self {
            input: builder.linear(name, inputs, 4 * width)?,
            recurrent: builder.tensor(&format!("{name}.recurrent"), &[4 * width, width], init)?,
            width,
        })
    }

    /// One state of zeros.
    pub fn start(&self, pass: &Pass) -> Result<Tensor> {
        Tensor::zeros((1, 2 * self.width), DType::F32, &pass.device)
    }

    pub fn states(&self, x: &Tensor, initial: &Tensor, chain: &Chain, pass: &Pass) -> Result<Tensor> {
        pass.lstm(&self.input.forward(x, pass)?, &self.recurrent, initial, chain)
    }

    /// The outputs, without the cells.
    pub fn outputs(&self, states: &Tensor) -> Result<Tensor> {
        states.narrow(1, 0, self.width)?.contiguous()
    }
}

/// Bidirectional, so its states are twice its width.
pub struct LstmEncoder {
    words: Words,
    layers: Vec<[Lstm; 2]>,
}

impl LstmEncoder {
    pub fn new(builder: &mut Builder, shape: &Shape) -> anyhow::Result<Self> {
        let (width, mut layers) = (shape.encoder.width, Vec::new());
        for layer in 0..shape.encoder.layers {
            let inputs = if layer == 0 { width } else { 2 * width };
            let mut lstm = |way: &str| Lstm::new(builder, &format!("{FROM_SCRATCH}{layer}.{way}"), inputs, width);
            layers.push([lstm("forward")?, lstm("backward")?]);
        }
        Ok(Self { words: Words::learned(builder, shape, 0.5)?, layers })
    }
}

impl Encode for LstmEncoder {
    fn embed(&self, utterances: &[&Sequence], pass: &Pass) -> Result<Tensor> {
        self.words.forward(utterances, None, pass)
    }

    fn forward(&self, embedded: &Tensor, lengths: &[usize], pass: &mut Pass) -> Result<Tensor> {
        let chains = [Chain::sequences(lengths.iter().copied()), Chain::sequences(lengths.iter().rev().copied())];
        let (mut x, tokens) = (pass.dropout(embedded)?, embedded.dim(0)?);
        for [forward, backward] in &self.layers {
            let reversed = |x: &Tensor| pass.rows(x, (0..tokens).rev());
            let run =
                |lstm: &Lstm, x: &Tensor, chain| lstm.outputs(&lstm.states(x, &lstm.start(pass)?, chain, pass)?);
            let both = [run(forward, &x, &chains[0])?, reversed(&run(backward, &reversed(&x)?, &chains[1])?)?];
            x = pass.dropout(&Tensor::cat(&both, 1)?)?;
        }
        Ok(x)
    }
}

/// Luong's decoder without input feeding: the top layer's state attends, and a layer can take all its steps in one op.
pub struct LstmDecoder {
    input: Input,
    layers: Vec<Lstm>,
    pointer: Pointer,
}

impl LstmDecoder {
    pub fn new(builder: &mut Builder, shape: &Shape) -> anyhow::Result<Self> {
        let width = shape.decoder.width;
        let layers = (0..shape.decoder.layers).map(|at| Lstm::new(builder, &format!("decoder.{at}"), width, width));
        let layers = layers.collect::<anyhow::Result<_>>()?;
        Ok(Self { layers, input: Input::new(builder, shape)?, pointer: Pointer::new(builder, shape)? })
    }
}

impl Decode for LstmDecoder {
    fn step(&self, steps: &[StepInput], memory: &Memory, cache: &mut Cache, pass: &mut Pass) -> Result<Prediction> {
        let input = self.input.forward(steps, memory, pass)?;
        let mut x = pass.dropout(&input)?;
        for lstm in &self.layers {
            let states = cache.recur(steps, &lstm.start(pass)?, |initial, chain| lstm.states(&x, initial, chain, pass));
            x = pass.dropout(&lstm.outputs(&states?)?)?;
        }
        self.pointer.forward(steps, [&input, &x], memory, cache, pass)
    }
}
