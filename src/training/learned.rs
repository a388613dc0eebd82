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

#[cfg(test)]
mod tests {
    use candle_core::{Device, Tensor};

    use super::*;
    use crate::neural::{Shape, Stack, Weights};
    use crate::parser::Description;

    #[test]
    fn the_latest_is_used_and_three_can_be_rolled_back() {
        let stack = Stack { layers: 1, width: 1, heads: 1, feed_forward: 1 };
        let shape = Shape {
            encoder: stack,
            decoder: stack,
            words: 1,
            features: 1,
            history: 1,
            inputs: 1,
            outputs: 1,
            design: Default::default(),
        };
        let model =
            Model { description: Description::new(shape, Vec::new()), words: "".into(), weights: Weights::default() };
        let home = tempfile::tempdir().unwrap();
        let learned = Learned::of(home.path());
        (0..11).for_each(|_| _ = learned.install(&model).unwrap());
        assert!(Model::load(learned.latest().as_deref()).is_ok());
        let removed = Vec::from_iter(std::iter::from_fn(|| learned.roll_back().ok()));
        assert_eq!(removed, ["11", "10", "9"].map(|name| learned.folder.join(name)));
        assert_eq!(fs::read_dir(&learned.folder).unwrap().count(), 0);
    }

    #[test]
    fn a_change_of_less_than_a_level_survives_on_average() {
        // The first column makes a level 1, and the rest have moved by a fifth of that.
        let values = (0..64 * 64).map(|at| if at % 64 == 0 { 127f32 } else { 10.2 });
        let mut weights = Weights::default();
        weights.insert("a.weight", &Tensor::from_vec(values.collect(), (64, 64), &Device::Cpu).unwrap()).unwrap();
        let mean = |weights: Weights| {
            let rest = weights.quantised().unwrap().floats("a.weight").unwrap().narrow(1, 1, 63).unwrap();
            rest.mean_all().unwrap().to_scalar::<f32>().unwrap()
        };
        assert!((mean(weights.clone()) - 10.0).abs() < 1e-4);
        assert!((mean(weights.dithered(&mut fastrand::Rng::with_seed(1)).unwrap()) - 10.2).abs() < 0.02);
    }

    #[test]
    fn part_of_a_change_is_kept() {
        let [mut start, mut end] = [Weights::default(), Weights::default()];
        start.insert("a.bias", &Tensor::new(&[1f32, 4.0], &Device::Cpu).unwrap()).unwrap();
        end.insert("a.bias", &Tensor::new(&[5f32, 0.0], &Device::Cpu).unwrap()).unwrap();
        let kept = end.part_way(&start, 0.75).unwrap().floats("a.bias").unwrap();
        assert_eq!(kept.to_vec1::<f32>().unwrap(), [4.0, 1.0]);
    }
}
