//! Where an unfinished run has got to, kept beside its model so that the same command carries on from there.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::Recipe;
use crate::neural::Weights;

const VERSION: u32 = 1;
const FILE: &str = "checkpoint.json";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    version: u32,
    recipe: Recipe,
    /// Whether the run began on a GPU. It keeps the size of its batches wherever it goes on.
    #[serde(default)]
    pub began_on_gpu: bool,
    pub epoch: usize,
    /// Batches done in this epoch.
    pub batch: usize,
    pub step: usize,
    pub seconds: f64,
    /// The dev score of the model that is kept, once the recipe chooses by it.
    #[serde(default)]
    pub best: Option<f32>,
}

impl Checkpoint {
    /// The run in `directory` with its weights and moments, or a new one.
    pub fn open(directory: &Path, recipe: &Recipe, began_on_gpu: bool) -> Result<(Self, Option<Weights>)> {
        let file = directory.join(FILE);
        if !file.exists() {
            let new = Self {
                version: VERSION,
                recipe: recipe.clone(),
                began_on_gpu,
                epoch: 0,
                batch: 0,
                step: 0,
                seconds: 0.0,
                best: None,
            };
            return Ok((new, None));
        }
        let read = || -> Result<(Self, Option<Weights>)> {
            let saved: Self = serde_json::from_slice(&fs::read(&file)?)?;
            ensure!(saved.version <= VERSION, "it is from a newer release of attendant");
            ensure!(saved.recipe == *recipe, "it is an unfinished run with other settings");
            let state = Weights::read(fs::read(saved.state_file(directory))?.into())?;
            Ok((saved, Some(state)))
        };
        read().with_context(|| format!("can't resume from {}; remove it to start again", file.display()))
    }

    fn state_file(&self, directory: &Path) -> PathBuf {
        directory.join(format!("checkpoint-{}.safetensors", self.step))
    }

    /// The old checkpoint stands until the new one is whole.
    pub fn save(&self, directory: &Path, state: &Weights) -> Result<()> {
        let write = || -> Result<()> {
            state.write(&self.state_file(directory))?;
            let partial = tempfile::NamedTempFile::new_in(directory)?;
            fs::write(&partial, serde_json::to_string_pretty(self)?)?;
            partial.persist(directory.join(FILE))?;
            remove_states(directory, Some(&self.state_file(directory)))
        };
        write().with_context(|| format!("can't write a checkpoint in {}", directory.display()))
    }

    pub fn remove(directory: &Path) -> Result<()> {
        if directory.join(FILE).exists() {
            fs::remove_file(directory.join(FILE))?;
        }
        remove_states(directory, None)
    }
}

fn remove_states(directory: &Path, except: Option<&Path>) -> Result<()> {
    for entry in fs::read_dir(directory)? {
        let (name, path) = entry.map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path()))?;
        let step = name.strip_prefix("checkpoint-").and_then(|rest| rest.strip_suffix(".safetensors"));
        if step.is_some_and(|step| step.parse::<usize>().is_ok()) && Some(path.as_path()) != except {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}
