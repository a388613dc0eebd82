//! A recipe: everything that decides what a training run makes.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::neural::Stack;

const VERSION: u32 = 1;

/// `models/assistant.toml` explains each field.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    pub version: u32,
    pub seed: u64,
    pub epochs: usize,
    pub base: String,
    pub encoder_layers: usize,
    pub data: Vec<PathBuf>,
    pub dev: Option<PathBuf>,
    pub generated_turns: usize,
    pub filler_turns: usize,
    pub swap_strings: f32,
    pub recombine: f32,
    pub held_out: f32,
    pub batch_tokens: usize,
    pub threads: usize,
    pub pretrained_rate: f32,
    pub rate: f32,
    pub warm_up: f32,
    pub dropout: f32,
    pub attention_weight: f32,
    pub decoder: Stack,
}

impl Recipe {
    /// Without a file, the shipped model's.
    pub fn load(file: Option<&Path>) -> Result<Self> {
        let Some(file) = file else { return Self::read(include_str!("../../models/assistant.toml")) };
        let read = || Self::read(&std::fs::read_to_string(file)?);
        read().with_context(|| format!("can't read the recipe {}", file.display()))
    }

    fn read(text: &str) -> Result<Self> {
        let recipe: Self = toml::from_str(text)?;
        ensure!(recipe.version <= VERSION, "it is in format {}, from a newer release of attendant", recipe.version);
        let counts = [recipe.epochs, recipe.threads, recipe.batch_tokens, recipe.decoder.width];
        ensure!(!counts.contains(&0), "`epochs`, `threads`, `batch_tokens` and `width` must be above 0");
        let shares = [recipe.held_out, recipe.warm_up, recipe.dropout];
        ensure!(shares.iter().all(|x| (0.0..1.0).contains(x)), "`held_out`, `warm_up` and `dropout` must be under 1");
        Ok(recipe)
    }

    /// For the pretrained weights and for the rest, once this share of the run is done: up, then down to nothing.
    pub fn rates(&self, done: f32) -> [f32; 2] {
        let factor = if done < self.warm_up { done / self.warm_up } else { (1.0 - done) / (1.0 - self.warm_up) };
        [self.pretrained_rate * factor, self.rate * factor]
    }
}
