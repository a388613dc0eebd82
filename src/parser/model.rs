//! A trained model's directory: `model.json`, `vocab.txt` and `weights.safetensors`.

use std::borrow::Cow;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::Reading;
use crate::neural::{Shape, Weights};

/// Format 2 may have world flags, more positions and the unused-word head. A model without them reads alike in both.
const VERSION: u32 = 2;
const DESCRIPTION: &str = "model.json";
const WORDS: &str = "vocab.txt";
const WEIGHTS: &str = "weights.safetensors";

/// Platt scaling, from a program's probability under the network to the probability that it is right.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    pub slope: f32,
    pub intercept: f32,
}

impl Default for Calibration {
    fn default() -> Self {
        Self { slope: 1.0, intercept: 0.0 }
    }
}

impl Calibration {
    pub fn log_odds(probability: f32) -> f32 {
        let probability = probability.clamp(1e-6, 1.0 - 1e-6);
        (probability / (1.0 - probability)).ln()
    }

    pub fn apply(self, probability: f32) -> f32 {
        (1.0 + (-self.slope * Self::log_odds(probability) - self.intercept).exp()).recip()
    }

    /// Applies it to each reading. Only one can be right, so the rivals get at most what the best leaves.
    pub(super) fn share_out(self, readings: &mut [Reading]) {
        readings.iter_mut().for_each(|reading| reading.confidence = self.apply(reading.confidence));
        let Some((best, rivals)) = readings.split_first_mut() else { return };
        let factor = ((1.0 - best.confidence) / rivals.iter().map(|rival| rival.confidence).sum::<f32>()).min(1.0);
        rivals.iter_mut().for_each(|rival| rival.confidence *= factor);
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Description {
    pub version: u32,
    /// The version of the program language that it was trained on.
    pub language: u32,
    /// The CRC-32 of the weights' file.
    pub checksum: String,
    pub shape: Shape,
    pub calibration: Calibration,
    /// What each output stands for, by name, so that the model outlives additions to the language.
    pub symbols: Vec<String>,
}

impl Description {
    pub fn new(shape: Shape, symbols: Vec<String>) -> Self {
        let language = crate::language::grammar().version;
        Self {
            version: VERSION,
            language,
            checksum: String::new(),
            shape,
            calibration: Calibration::default(),
            symbols,
        }
    }

    pub fn symbols(&self) -> super::Symbols {
        super::Symbols::new(self.symbols.clone()).in_language(self.language)
    }

    fn read(text: &[u8]) -> Result<Self> {
        let damaged = || format!("{DESCRIPTION} is damaged");
        let value: serde_json::Value = serde_json::from_slice(text).with_context(damaged)?;
        let version = value["version"].as_u64().with_context(damaged)?;
        ensure!(version <= VERSION.into(), "it is in format {version}, from a newer release of attendant");
        serde_json::from_value(value).with_context(damaged)
    }
}

#[derive(Debug, Clone)]
pub struct Model {
    pub description: Description,
    /// The source's vocabulary, one token a line.
    pub words: Cow<'static, str>,
    pub weights: Weights,
}

impl Model {
    /// From a directory, or without one the model that is built in.
    pub fn load(directory: Option<&Path>) -> Result<Self> {
        let Some(directory) = directory else { return Self::built_in() };
        Self::open(directory).with_context(|| format!("can't load the model in {}", directory.display()))
    }

    fn built_in() -> Result<Self> {
        static WEIGHTS: &[u8] = include_bytes!("../../models/assistant/weights.safetensors");
        Ok(Self {
            description: Description::read(include_bytes!("../../models/assistant/model.json"))?,
            words: include_str!("../../models/assistant/vocab.txt").into(),
            weights: Weights::read(WEIGHTS.into())?,
        })
    }

    fn open(directory: &Path) -> Result<Self> {
        ensure!(directory.is_dir(), "there is no such directory");
        let read = |name: &str| fs::read(directory.join(name)).with_context(|| format!("can't read {name}"));
        let (description, weights) = (Description::read(&read(DESCRIPTION)?)?, read(WEIGHTS)?);
        ensure!(checksum(&weights) == description.checksum, "{WEIGHTS} is damaged: its checksum has changed");
        Ok(Self {
            description,
            words: String::from_utf8(read(WORDS)?).with_context(|| format!("{WORDS} is damaged"))?.into(),
            weights: Weights::read(weights.into()).with_context(|| format!("{WEIGHTS} is damaged"))?,
        })
    }

    /// Writes all three files beside the old ones before it replaces any.
    pub fn save(&self, directory: &Path) -> Result<()> {
        let write = || -> Result<()> {
            fs::create_dir_all(directory)?;
            let staging = tempfile::tempdir_in(directory)?;
            let staged = |name: &str| staging.path().join(name);
            self.weights.write(&staged(WEIGHTS))?;
            let description =
                Description { checksum: checksum(&fs::read(staged(WEIGHTS))?), ..self.description.clone() };
            fs::write(staged(WORDS), self.words.as_bytes())?;
            // The weights' writer leaves its file private, unlike the other two.
            fs::set_permissions(staged(WEIGHTS), fs::metadata(staged(WORDS))?.permissions())?;
            fs::write(staged(DESCRIPTION), serde_json::to_string_pretty(&description)? + "\n")?;
            for name in [WORDS, WEIGHTS, DESCRIPTION] {
                fs::rename(staged(name), directory.join(name))?;
            }
            Ok(())
        };
        write().with_context(|| format!("can't write the model to {}", directory.display()))
    }
}

fn checksum(bytes: &[u8]) -> String {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    format!("{:08x}", crc.sum())
}
