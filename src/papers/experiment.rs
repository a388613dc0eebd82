//! A table of systems: its runs, their results on disk, and the table in Markdown.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use candle_core::Device;
use serde::{Deserialize, Serialize};
use toml::Table;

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
    seeds: Vec<u64>,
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
    /// Each with its name, the paper's figure and its runs.
    systems: Vec<(String, String, Vec<Run>)>,
}

impl Experiment {
    pub fn load(file: &Path) -> Result<Self> {
        let table = settings(file)?;
        let read = || -> Result<Self> {
            let (File { title, columns, common, system, .. }, mut systems) = (table.try_into()?, Vec::new());
            for system in system {
                let System { name, paper, seeds, test, recipe } = overlay(common.clone(), system).try_into()?;
                let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-+_".contains(c));
                ensure!(
                    plain && name.starts_with(char::is_alphanumeric),
                    "`{name}` can't name a folder: use letters, digits, -, + and _"
                );
                ensure!(systems.iter().all(|(other, _, _)| *other != name), "two systems are called `{name}`");
                let recipe = Recipe::with(recipe).with_context(|| format!("in the system `{name}`"))?;
                let run = |seed| Run {
                    name: format!("{name}.{seed}"),
                    recipe: Recipe { seed, ..recipe.clone() },
                    test: test.clone(),
                };
                let runs = seeds.into_iter().map(run).collect();
                systems.push((name, paper, runs));
            }
            Ok(Self { title, columns, systems })
        };
        read().with_context(|| format!("can't read the table {}", file.display()))
    }

    pub fn runs(&self) -> impl Iterator<Item = &Run> {
        self.systems.iter().flat_map(|(_, _, runs)| runs)
    }

    /// Of the runs that have finished in `out`. The first column is given for dev too, which is what to choose by.
    pub fn markdown(&self, out: &Path) -> Result<String> {
        let first = self.columns.first().map_or("", String::as_str);
        let mut text =
            format!("{}\n\n| system | runs | {first}, dev | {} | paper |\n", self.title, self.columns.join(" | "));
        text += &"| --- ".repeat(self.columns.len() + 4);
        text += "|";
        for (name, paper, runs) in &self.systems {
            let done: Vec<Outcome> =
                runs.iter().filter_map(|run| run.outcome(out).transpose()).collect::<Result<_>>()?;
            let dev = spread(done.iter().filter_map(|outcome| outcome.dev.as_ref()?.get(first)));
            let cell = |column: &String| spread(done.iter().filter_map(|outcome| outcome.test.get(column)));
            let cells: Vec<String> = self.columns.iter().map(cell).collect();
            write!(text, "\n| {name} | {} of {} | {dev} | {} | {paper} |", done.len(), runs.len(), cells.join(" | "))?;
        }
        Ok(text)
    }
}

/// The mean, and of several values their sample standard deviation.
fn spread<'a>(values: impl Iterator<Item = &'a f32>) -> String {
    let values: Vec<f32> = values.copied().collect();
    let (count, total) = (values.len() as f32, values.iter().sum::<f32>());
    let squares: f32 = values.iter().map(|value| (value - total / count).powi(2)).sum();
    match values[..] {
        [] => String::new(),
        [only] => format!("{only:.1}"),
        _ => format!("{:.1} ± {:.1}", total / count, (squares / (count - 1.0)).sqrt()),
    }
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

    /// Trains, or carries on training, and scores the last epoch's model on the CPU, where search is faster.
    pub fn carry_out(&self, corpora: &Path, out: &Path, pass: &Pass) -> Result<()> {
        let (folder, data) = (out.join(&self.name), self.recipe.data.iter().map(|file| corpora.join(file)).collect());
        let [dev, test] = [self.recipe.dev.as_ref(), Some(&self.test)].map(|file| Some(corpora.join(file?)));
        // So that a wrong name shows before the training, not after it.
        dev.iter().chain(&test).try_for_each(|file| rows::each(&[file], |_| Ok(())))?;
        train(&Recipe { data, dev: None, written_weight: 0.0, ..self.recipe.clone() }, &folder, pass)?;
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
