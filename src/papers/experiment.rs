//! A table of systems: its runs, their results on disk, and the table in Markdown.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use candle_core::Device;
use serde::{Deserialize, Serialize};
use toml::Table;

use super::statistics::{interval, spread};
use crate::neural::Pass;
use crate::parser::Model;
use crate::training::{Recipe, overlay, rows, score, settings, train};

const VERSION: u32 = 1;
const RESULT: &str = "result.json";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    /// Checked where the file is read.
    #[serde(default, rename = "version")]
    _version: u32,
    title: String,
    columns: Vec<String>,
    #[serde(default)]
    common: Table,
    system: Vec<Table>,
}

#[derive(Deserialize)]
struct System {
    name: String,
    #[serde(default)]
    paper: String,
    /// The system that this one is compared with, run for run.
    against: Option<String>,
    seeds: Vec<u64>,
    /// For each seed, more data.
    #[serde(default)]
    samples: Vec<PathBuf>,
    /// How many times an epoch holds a sample.
    sample_times: Option<usize>,
    /// Attention weights to try beside the recipe's.
    #[serde(default)]
    other_weights: Vec<f32>,
    test: PathBuf,
    #[serde(flatten)]
    recipe: Table,
}

/// One system with one seed. Its files are named as the table names them, so results can move between machines.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub name: String,
    recipe: Recipe,
    test: PathBuf,
}

/// Percentages by slice, and counts of errors by kind.
type Figures = BTreeMap<String, f32>;

#[derive(Serialize, Deserialize)]
struct Outcome {
    version: u32,
    run: Run,
    dev: Option<Figures>,
    test: Figures,
}

pub struct Experiment {
    title: String,
    columns: Vec<String>,
    systems: Vec<Row>,
}

struct Row {
    name: String,
    paper: String,
    against: Option<String>,
    /// For each seed, a run with each attention weight.
    seeds: Vec<Vec<Run>>,
}

impl Experiment {
    pub fn load(file: &Path) -> Result<Self> {
        let table = settings(file)?;
        let read = || -> Result<Self> {
            let (File { title, columns, common, system, .. }, mut systems) = (table.try_into()?, Vec::<Row>::new());
            for system in system {
                let System { name, paper, against, seeds, samples, sample_times, other_weights, test, recipe } =
                    overlay(common.clone(), system).try_into()?;
                let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-+_".contains(c));
                ensure!(
                    plain && name.starts_with(char::is_alphanumeric),
                    "`{name}` can't name a folder: use letters, digits, -, + and _"
                );
                let is_known = |name: &String| systems.iter().any(|other| other.name == *name);
                ensure!(!is_known(&name), "two systems are called `{name}`");
                ensure!(against.iter().all(is_known), "`{name}` is against no system above it");
                ensure!(samples.is_empty() || samples.len() >= seeds.len(), "`{name}` needs a sample for each seed");
                let recipe = Recipe::with(recipe).with_context(|| format!("in the system `{name}`"))?;
                ensure!(
                    other_weights.is_empty() || recipe.dev.is_some(),
                    "`{name}` has no `dev` to choose a weight by"
                );
                let runs = |(at, seed)| {
                    let sample = std::iter::repeat_n(samples.get(at), sample_times.unwrap_or(1)).flatten();
                    let data = recipe.data.iter().chain(sample).cloned().collect();
                    let recipe = Recipe { seed, data, ..recipe.clone() };
                    let run = |name: &str, attention_weight| Run {
                        name: format!("{name}.{seed}"),
                        recipe: Recipe { attention_weight, ..recipe.clone() },
                        test: test.clone(),
                    };
                    let others = other_weights.iter().map(|&weight| run(&format!("{name}-{weight}"), weight));
                    std::iter::once(run(&name, recipe.attention_weight)).chain(others).collect()
                };
                let seeds = seeds.into_iter().enumerate().map(runs).collect();
                systems.push(Row { name, paper, against, seeds });
            }
            Ok(Self { title, columns, systems })
        };
        read().with_context(|| format!("can't read the table {}", file.display()))
    }

    pub fn runs(&self) -> impl Iterator<Item = &Run> {
        self.systems.iter().flat_map(|system| &system.seeds).flatten()
    }

    /// Of the runs that have finished in `out`. The first column is given for dev too, which is what to choose by.
    pub fn markdown(&self, out: &Path) -> Result<String> {
        let first = self.columns.first().map_or("", String::as_str);
        let compares = self.systems.iter().any(|system| system.against.is_some());
        let names = [&self.columns[..], &Vec::from_iter(compares.then(|| format!("{first}, gain")))].concat();
        let mut text = format!("{}\n\n| system | runs | {first}, dev | {} | paper |\n", self.title, names.join(" | "));
        text += &"| --- ".repeat(names.len() + 4);
        text += "|";
        for Row { name, paper, against, seeds } in &self.systems {
            let done: Vec<Outcome> =
                seeds.iter().filter_map(|runs| best_on_dev(runs, first, out).transpose()).collect::<Result<_>>()?;
            let dev = spread(done.iter().filter_map(|outcome| outcome.dev.as_ref()?.get(first)));
            let cell = |column: &String| spread(done.iter().filter_map(|outcome| outcome.test.get(column)));
            let mut cells: Vec<String> = self.columns.iter().map(cell).collect();
            let others = self.systems.iter().filter(|other| Some(&other.name) == against.as_ref());
            let mut gains = Vec::new();
            for (own, other) in seeds.iter().zip(others.flat_map(|other| &other.seeds)) {
                let figure =
                    |runs| anyhow::Ok(best_on_dev(runs, first, out)?.and_then(|done| done.test.get(first).copied()));
                gains.extend(figure(own)?.zip(figure(other)?).map(|(own, other)| own - other));
            }
            cells.extend(compares.then(|| interval(&gains)));
            write!(text, "\n| {name} | {} of {} | {dev} | {} | {paper} |", done.len(), seeds.len(), cells.join(" | "))?;
        }
        Ok(text)
    }
}

/// The first of the best in this column, once all have finished.
fn best_on_dev(runs: &[Run], column: &str, out: &Path) -> Result<Option<Outcome>> {
    let all: Option<Vec<Outcome>> = runs.iter().map(|run| run.outcome(out)).collect::<Result<_>>()?;
    let dev = |outcome: &Outcome| outcome.dev.as_ref().and_then(|dev| dev.get(column).copied());
    Ok(all.into_iter().flatten().reduce(|best, next| if dev(&next) > dev(&best) { next } else { best }))
}

impl Run {
    fn outcome(&self, out: &Path) -> Result<Option<Outcome>> {
        let file = out.join(&self.name).join(RESULT);
        let read = || -> Result<Outcome> {
            let outcome: Outcome = serde_json::from_slice(&fs::read(&file)?)?;
            ensure!(outcome.version <= VERSION, "it is from a newer release of attendant");
            ensure!(outcome.run == *self, "it is from a run with other settings");
            Ok(outcome)
        };
        file.exists()
            .then(read)
            .transpose()
            .with_context(|| format!("can't use {}; remove its folder to run it again", file.display()))
    }

    pub fn is_finished(&self, out: &Path) -> Result<bool> {
        Ok(self.outcome(out)?.is_some())
    }

    /// Trains, or carries on training, and scores the model on the CPU, where search is faster.
    pub fn carry_out(&self, corpora: &Path, out: &Path, pass: &Pass) -> Result<()> {
        let (folder, data) = (out.join(&self.name), self.recipe.data.iter().map(|file| corpora.join(file)).collect());
        let [dev, test] = [self.recipe.dev.as_ref(), Some(&self.test)].map(|file| Some(corpora.join(file?)));
        // So that a wrong name shows before the training, not after it.
        dev.iter().chain(&test).try_for_each(|file| rows::each(&[file], |_| Ok(())))?;
        let chooses_by = dev.clone().filter(|_| self.recipe.best_of > 0);
        train(&Recipe { data, dev: chooses_by, written_weight: 0.0, ..self.recipe.clone() }, &folder, pass)?;
        let model = Model::load(Some(&folder))?;
        let figures = |file: PathBuf| -> Result<Figures> {
            let score = score(model.clone(), &file, self.recipe.history, &Pass::new(&Device::Cpu))?;
            let slices = score.slices.iter().map(|(name, slice)| (name.clone(), 100.0 * slice.exact_match));
            let errors =
                ["copy", "context", "other"].map(|kind| (format!("{kind} errors"), score.errors_of(kind) as f32));
            Ok(slices.chain(errors).chain([("all".to_owned(), 100.0 * score.exact_match)]).collect())
        };
        let (dev, test) = (dev.map(figures).transpose()?, test.map(figures).transpose()?.unwrap_or_default());
        let partial = folder.join(RESULT).with_extension("partial");
        fs::write(
            &partial,
            serde_json::to_string_pretty(&Outcome { version: VERSION, run: self.clone(), dev, test })?,
        )?;
        Ok(fs::rename(partial, folder.join(RESULT))?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_seeds_weight_is_chosen_on_dev() {
        let folder = tempfile::tempdir().unwrap();
        let (out, file) = (folder.path(), folder.path().join("table.toml"));
        let table = "title = 'T'\ncolumns = ['all']\n\
            system = [{ name = 'a' }, { name = 'b', against = 'a', attention_weight = 4.0, other_weights = [0.5] }]\n\
            [common]\narch = 'rnn'\nseeds = [1, 2]\ndata = ['x']\ndev = 'y'\ntest = 'z'";
        fs::write(&file, table).unwrap();
        let experiment = Experiment::load(&file).unwrap();
        let names = Vec::from_iter(experiment.runs().map(|run| run.name.as_str()));
        assert_eq!(names, ["a.1", "a.2", "b.1", "b-0.5.1", "b.2", "b-0.5.2"]);
        let figures = [(10.0, 10.0), (10.0, 20.0), (30.0, 15.0), (20.0, 90.0), (20.0, 80.0), (30.0, 25.0)];
        for (run, (dev, test)) in experiment.runs().zip(figures) {
            assert!(!experiment.markdown(out).unwrap().contains("| b | 2 of 2 |"));
            let [dev, test] = [dev, test].map(|figure| Figures::from([("all".to_owned(), figure)]));
            let outcome = Outcome { version: VERSION, run: run.clone(), dev: Some(dev), test };
            fs::create_dir(out.join(&run.name)).unwrap();
            fs::write(out.join(&run.name).join(RESULT), serde_json::to_vec(&outcome).unwrap()).unwrap();
        }
        let table = experiment.markdown(out).unwrap();
        assert!(table.contains("| b | 2 of 2 | 30.0 ± 0.0 | 20.0 ± 7.1 | +5.0 (+5.0 to +5.0) |"), "{table}");
    }
}
