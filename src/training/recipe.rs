//! A recipe: everything that decides what a training run makes.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use crate::neural::Stack;
use crate::parser::MAX_HISTORY;

const VERSION: u32 = 1;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Arch {
    /// The built-in model's
    #[default]
    Assistant,
    /// He et al.'s LSTM
    Rnn,
    /// He et al.'s transformer
    Transformer,
    /// A BERT-family encoder and an LSTM decoder
    Bert2seq,
    /// The same, writing a sketch and then its sub-programs
    Coarse2fine,
    /// A pretrained T5
    T5,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Supervision {
    #[default]
    None,
    /// Each token attends to its own words
    Token,
    /// Each token attends evenly to its sub-program's span
    Span,
    /// Each token attends to nothing outside that span
    Complementary,
}

/// `models/assistant.toml` and the files in `models/systems/` explain each field.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recipe {
    pub version: u32,
    pub arch: Arch,
    pub seed: u64,
    pub epochs: usize,
    pub base: String,
    /// Without it, all of them.
    pub encoder_layers: Option<usize>,
    /// A trained model to start from, in place of `base`.
    pub from: Option<PathBuf>,
    pub data: Vec<PathBuf>,
    pub dev: Option<PathBuf>,
    pub written: PathBuf,
    pub written_weight: f32,
    pub written_share: f32,
    pub rare_weight: f32,
    pub held_out_users: Vec<String>,
    pub smcalflow_weight: f32,
    pub joined_turns: usize,
    pub untouched: f32,
    pub chain: f32,
    pub generated_turns: usize,
    pub filler_turns: usize,
    pub swap_strings: f32,
    pub recombine: f32,
    pub held_out: f32,
    pub pointer: bool,
    pub coverage: bool,
    pub input_feeding: bool,
    pub history: usize,
    pub hide_words: f32,
    pub word_dropout: f32,
    pub flags: bool,
    pub unused_head: bool,
    pub batch_tokens: usize,
    pub gpu_batch_tokens: usize,
    pub threads: usize,
    pub pretrained_rate: f32,
    pub rate: f32,
    pub warm_up: f32,
    pub dropout: f32,
    pub supervise: Supervision,
    pub attention_weight: f32,
    pub attention_mean: bool,
    pub best_of: usize,
    pub encoder: Stack,
    pub decoder: Stack,
}

impl Recipe {
    /// The default, with the built-in model's design.
    pub fn shipped() -> Result<Self> {
        Self::with(Table::new())
    }

    /// The built-in recipe of the `arch` that `changes` names, with those changes.
    pub fn with(mut changes: Table) -> Result<Self> {
        if changes.contains_key("attention_weight") {
            // A weight that is given alone is of the summed loss.
            changes.entry("attention_mean").or_insert(false.into());
        }
        let arch = changes.get("arch").cloned().map(Value::try_into).transpose()?;
        let built_in = match arch.unwrap_or_default() {
            Arch::Assistant => include_str!("../../models/assistant.toml"),
            Arch::Rnn => include_str!("../../models/systems/rnn.toml"),
            Arch::Transformer => include_str!("../../models/systems/transformer.toml"),
            Arch::Bert2seq | Arch::Coarse2fine => include_str!("../../models/systems/bert2seq.toml"),
            Arch::T5 => include_str!("../../models/systems/t5.toml"),
        };
        let recipe: Self = overlay(toml::from_str(built_in)?, changes).try_into()?;
        let counts = [recipe.epochs, recipe.threads, recipe.batch_tokens];
        ensure!(!counts.contains(&0), "`epochs`, `threads` and `batch_tokens` must be above 0");
        let shares = [recipe.held_out, recipe.warm_up, recipe.dropout];
        ensure!(shares.iter().all(|x| (0.0..1.0).contains(x)), "`held_out`, `warm_up` and `dropout` must be under 1");
        let weights = [recipe.written_weight, recipe.rare_weight, recipe.smcalflow_weight];
        ensure!(weights.iter().all(|x| (0.0..=100.0).contains(x)), "the weights of the data must be from 0 to 100");
        ensure!(recipe.history <= MAX_HISTORY, "`history` must be from 0 to {MAX_HISTORY}");
        let sized = |stack: Stack| stack.layers > 0 && stack.width > 0;
        match recipe.arch {
            Arch::T5 => ensure!(
                !recipe.pointer && !recipe.coverage && recipe.history == 0,
                "T5 has no pointer, coverage or history"
            ),
            Arch::Rnn | Arch::Transformer => {
                ensure!(sized(recipe.encoder) && sized(recipe.decoder), "`layers` and `width` must be above 0")
            }
            _ => ensure!(sized(recipe.decoder), "`layers` and `width` must be above 0"),
        }
        Ok(recipe)
    }

    /// With a GPU's batches, each in one share, if the recipe sizes them.
    pub fn on_gpu(&self) -> Self {
        match self.gpu_batch_tokens {
            0 => self.clone(),
            batch_tokens => Self { batch_tokens, threads: 1, ..self.clone() },
        }
    }

    /// What draws an epoch, from the seed and its number.
    pub fn random(&self, epoch: usize) -> fastrand::Rng {
        fastrand::Rng::with_seed(self.seed ^ (epoch as u64 + 1) << 32)
    }

    /// For the pretrained weights and for the rest, once this share of the run is done: up, then down to nothing.
    pub fn rates(&self, done: f32) -> [f32; 2] {
        let factor = if done < self.warm_up { done / self.warm_up } else { (1.0 - done) / (1.0 - self.warm_up) };
        [self.pretrained_rate * factor, self.rate * factor]
    }
}

/// A file of a recipe, or of a table of them, laid over the file that it `extends`.
pub fn settings(file: &Path) -> Result<Table> {
    fn read(file: &Path, depth: usize) -> Result<Table> {
        let mut table: Table = toml::from_str(&std::fs::read_to_string(file)?)?;
        let version = table.get("version").and_then(Value::as_integer).unwrap_or(1);
        ensure!(version <= VERSION.into(), "it is in format {version}, from a newer release of attendant");
        let Some(under) = table.remove("extends").map(Value::try_into::<PathBuf>).transpose()? else {
            return Ok(table);
        };
        ensure!(depth < 4, "`extends` goes through too many files, or in a circle");
        let under = file.with_file_name(under);
        Ok(overlay(read(&under, depth + 1).with_context(|| format!("it extends {}", under.display()))?, table))
    }
    read(file, 0).with_context(|| format!("can't read the recipe {}", file.display()))
}

pub fn overlay(mut under: Table, over: Table) -> Table {
    for (key, value) in over {
        let value = match (under.remove(&key), value) {
            (Some(Value::Table(under)), Value::Table(over)) => Value::Table(overlay(under, over)),
            (_, value) => value,
        };
        under.insert(key, value);
    }
    under
}
