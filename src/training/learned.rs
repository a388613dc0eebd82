//! The models that `learn` has installed in a home: `models/1`, `models/2` and so on, of which the highest is used.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::parser::Model;

/// Each takes tens of megabytes.
const KEPT: usize = 3;

pub struct Learned {
    folder: PathBuf,
}

impl Learned {
    pub fn of(home: &Path) -> Self {
        Self { folder: home.join("models") }
    }

    pub fn latest(&self) -> Option<PathBuf> {
        self.all().pop().map(|(_, path)| path)
    }

    /// It appears whole or not at all.
    pub fn install(&self, model: &Model) -> Result<PathBuf> {
        let failed = || format!("can't install a model in {}", self.folder.display());
        fs::create_dir_all(&self.folder).with_context(failed)?;
        let staging = tempfile::tempdir_in(&self.folder).with_context(failed)?;
        model.save(staging.path())?;
        let older = self.all();
        let path = self.folder.join(older.last().map_or(1, |&(number, _)| u64::from(number) + 1).to_string());
        fs::rename(staging.path(), &path).with_context(failed)?;
        older.iter().rev().skip(KEPT - 1).try_for_each(|(_, path)| self.remove(path))?;
        Ok(path)
    }

    /// Removes the latest, and returns where it was.
    pub fn roll_back(&self) -> Result<PathBuf> {
        let latest = self.latest().context("there is no learned model to roll back")?;
        self.remove(&latest).map(|()| latest)
    }

    fn all(&self) -> Vec<(u32, PathBuf)> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let numbered = entries.filter_map(|entry| Some((entry.file_name().to_str()?.parse().ok()?, entry.path())));
        let mut all: Vec<_> = numbered.collect();
        all.sort();
        all
    }

    /// Moved aside first, so that a chat which starts meanwhile never finds half of it.
    fn remove(&self, path: &Path) -> Result<()> {
        let moved = tempfile::tempdir_in(&self.folder).and_then(|bin| fs::rename(path, bin.path().join("model")));
        moved.with_context(|| format!("can't remove {}", path.display()))
    }
}
