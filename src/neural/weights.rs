//! Named weights: their file, and handing them to layers as variables, tensors or eight-bit matrices.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use candle_core::safetensors::{Load, SliceSafetensors};
use candle_core::{DType, Device, Tensor, Var};

use super::layers::{Linear, Matrix};
use super::ops::Pass;
use super::quantised::{LANES, Product, Quantised};

/// In a file, the scales of an eight-bit matrix have its name and this suffix.
const SCALES: &str = ".scales";

#[derive(Debug, Clone)]
enum Weight {
    Floats(Tensor),
    Bytes(Arc<Quantised>),
}

#[derive(Debug, Clone, Default)]
pub struct Weights(BTreeMap<String, Weight>);

impl Weights {
    /// Reads a safetensors file. What is borrowed stays where it is.
    pub fn read(file: Cow<'static, [u8]>) -> Result<Self> {
        let tensors = SliceSafetensors::new(&file)?;
        let mut weights = Self::default();
        for (name, view) in tensors.tensors().into_iter().filter(|(name, _)| !name.ends_with(SCALES)) {
            let weight = if DType::try_from(view.dtype())? == DType::U8 {
                let scales: Vec<f32> = tensors.load(&format!("{name}{SCALES}"), &Device::Cpu)?.to_vec1()?;
                ensure!(view.shape().first() == Some(&scales.len()), "`{name}` has the wrong number of scales");
                let start = view.data().as_ptr().addr() - file.as_ptr().addr();
                let bytes = match &file {
                    Cow::Borrowed(file) => Cow::Borrowed(&file[start..][..view.data().len()]),
                    Cow::Owned(_) => Cow::Owned(view.data().to_vec()),
                };
                Weight::Bytes(Arc::new(Quantised { bytes, scales }))
            } else {
                Weight::Floats(view.load(&Device::Cpu)?.to_dtype(DType::F32)?)
            };
            weights.0.insert(name, weight);
        }
        Ok(weights)
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let mut tensors = HashMap::new();
        for (name, weight) in &self.0 {
            let tensor = match weight {
                Weight::Floats(tensor) => tensor.clone(),
                Weight::Bytes(matrix) => {
                    tensors.insert(format!("{name}{SCALES}"), Tensor::new(matrix.scales.as_slice(), &Device::Cpu)?);
                    Tensor::from_slice(&matrix.bytes, matrix.size(), &Device::Cpu)?
                }
            };
            tensors.insert(name.clone(), tensor);
        }
        Ok(candle_core::safetensors::save(&tensors, path)?)
    }

    pub fn insert(&mut self, name: &str, tensor: &Tensor) -> Result<()> {
        self.0.insert(name.to_owned(), Weight::Floats(tensor.to_device(&Device::Cpu)?.detach().copy()?));
        Ok(())
    }

    pub fn floats(&self, name: &str) -> Result<Tensor> {
        Ok(match self.0.get(name).with_context(|| format!("the weights have no `{name}`"))? {
            Weight::Floats(tensor) => tensor.clone(),
            Weight::Bytes(matrix) => Tensor::from_vec(matrix.values(), matrix.size(), &Device::Cpu)?,
        })
    }

    /// Gives a table other rows: for each, the old one to keep, or `None` for zeros.
    pub fn rearrange(&mut self, name: &str, rows: impl Iterator<Item = Option<usize>>) -> Result<()> {
        let rows = Tensor::from_iter(rows.map(|row| row.map_or(u32::MAX, |row| row as u32)), &Device::Cpu)?;
        self.insert(name, &self.floats(name)?.index_select(&rows, 0)?)
    }

    /// With each linear layer's matrix in eight bits.
    pub fn quantised(mut self) -> Result<Self> {
        for (name, weight) in &mut self.0 {
            if let Weight::Floats(tensor) = weight
                && is_quantised(name, tensor)
            {
                *weight = Weight::Bytes(quantise(tensor)?);
            }
        }
        Ok(self)
    }

    /// With only a share of the way that each trained weight has come from `start`.
    pub fn part_way(mut self, start: &Self, share: f64) -> Result<Self> {
        for (name, weight) in &mut self.0 {
            if let Weight::Floats(tensor) = weight {
                *tensor = ((&*tensor * share)? + (start.floats(name)? * (1.0 - share))?)?;
            }
        }
        Ok(self)
    }

    /// With noise that makes `quantised` round at random. A model that is fine-tuned from eight bits moves by less than
    /// a level, so rounding to the nearest would put most weights back where they were.
    pub fn dithered(mut self, random: &mut fastrand::Rng) -> Result<Self> {
        for (name, weight) in &mut self.0 {
            if let Weight::Floats(tensor) = weight
                && is_quantised(name, tensor)
            {
                let mut values: Vec<f32> = tensor.flatten_all()?.to_vec1()?;
                for row in values.chunks_exact_mut(tensor.dim(1)?) {
                    let largest = row.iter().fold(0.0, |largest, value| value.abs().max(largest));
                    let level = largest / f32::from(i8::MAX);
                    // The largest sets the levels, and so must stay the largest.
                    let inner = row.iter_mut().filter(|value| value.abs() < largest - level);
                    inner.for_each(|value| *value += (random.f32() - 0.5) * level);
                }
                *tensor = Tensor::from_vec(values, tensor.shape(), &Device::Cpu)?;
            }
        }
        Ok(self)
    }
}

fn is_quantised(name: &str, tensor: &Tensor) -> bool {
    name.ends_with(".weight") && tensor.dims2().is_ok_and(|(rows, columns)| rows > 1 && columns.is_multiple_of(LANES))
}

fn quantise(tensor: &Tensor) -> Result<Arc<Quantised>> {
    Ok(Arc::new(Quantised::new(&tensor.flatten_all()?.to_vec1()?, tensor.dim(1)?)))
}

/// What a weight starts as, when training finds none.
#[derive(Debug, Clone, Copy)]
pub enum Init {
    Constant(f32),
    /// Uniform, with this standard deviation.
    Random(f32),
}

/// Gives layers their weights.
pub struct Builder {
    weights: Weights,
    device: Device,
    /// Present when training.
    random: Option<fastrand::Rng>,
    eight_bit: bool,
    variables: Vec<(String, Var)>,
    frozen: Weights,
}

impl Builder {
    /// For parsing. A plain pass gets all weights as floats.
    pub fn fixed(weights: Weights, pass: &Pass) -> Self {
        let (device, eight_bit) = (pass.device.clone(), pass.is_fused());
        Self { weights, device, random: None, eight_bit, variables: Vec::new(), frozen: Weights::default() }
    }

    /// For training. What `weights` lacks is drawn from the seed.
    pub fn trainable(weights: Weights, pass: &Pass, seed: u64) -> Self {
        Self { random: Some(fastrand::Rng::with_seed(seed)), eight_bit: false, ..Self::fixed(weights, pass) }
    }

    pub(super) fn device(&self) -> &Device {
        &self.device
    }

    pub fn variables(&self) -> &[(String, Var)] {
        &self.variables
    }

    /// The weights as they are now.
    pub fn snapshot(&self) -> Result<Weights> {
        let mut weights = self.frozen.clone();
        self.variables.iter().try_for_each(|(name, variable)| weights.insert(name, variable))?;
        Ok(weights)
    }

    fn initial(&mut self, name: &str, shape: &[usize], init: Init) -> Result<Tensor> {
        let tensor = match (&mut self.random, init) {
            (Some(_), Init::Constant(value)) if !self.weights.0.contains_key(name) => {
                Tensor::from_vec(vec![value; shape.iter().product()], shape, &Device::Cpu)?
            }
            (Some(random), Init::Random(deviation)) if !self.weights.0.contains_key(name) => {
                let draw = |_| (random.f32() * 2.0 - 1.0) * deviation * 3f32.sqrt();
                Tensor::from_vec((0..shape.iter().product()).map(draw).collect(), shape, &Device::Cpu)?
            }
            _ => self.weights.floats(name)?,
        };
        ensure!(tensor.dims() == shape, "`{name}` has the shape {:?}, not {shape:?}", tensor.dims());
        Ok(tensor)
    }

    pub(super) fn tensor(&mut self, name: &str, shape: &[usize], init: Init) -> Result<Tensor> {
        let tensor = self.initial(name, shape, init)?.to_device(&self.device)?;
        if self.random.is_none() {
            return Ok(tensor);
        }
        let variable = Var::from_tensor(&tensor)?;
        self.variables.push((name.to_owned(), variable.clone()));
        Ok(variable.into_inner())
    }

    fn bytes(&self, name: &str, size: (usize, usize)) -> Option<Arc<Quantised>> {
        match self.weights.0.get(name) {
            Some(Weight::Bytes(matrix)) if matrix.size() == size => Some(Arc::clone(matrix)),
            _ => None,
        }
    }

    /// A table that is never trained. It is in eight bits from the start, so training sees what parsing will.
    pub(super) fn frozen(&mut self, name: &str, size: (usize, usize)) -> Result<Arc<Quantised>> {
        let table = match self.bytes(name, size) {
            Some(table) => table,
            None => quantise(&self.initial(name, &[size.0, size.1], Init::Random(0.05))?)?,
        };
        self.frozen.0.insert(name.to_owned(), Weight::Bytes(Arc::clone(&table)));
        Ok(table)
    }

    pub(super) fn linear(&mut self, name: &str, inputs: usize, outputs: usize) -> Result<Linear> {
        let key = format!("{name}.weight");
        let weight = match self.bytes(&key, (outputs, inputs)).filter(|_| self.eight_bit) {
            Some(matrix) => Matrix::Bytes(Product::new(matrix, name.starts_with(super::network::PRETRAINED))),
            None => {
                Matrix::Floats(self.tensor(&key, &[outputs, inputs], Init::Random(0.6 / (inputs as f32).sqrt()))?)
            }
        };
        let bias = self.tensor(&format!("{name}.bias"), &[outputs], Init::Constant(0.0))?;
        Ok(Linear { weight, bias })
    }
}
