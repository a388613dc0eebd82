//! `attendant experiment`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;

use super::Flags;
use crate::neural::Pass;
use crate::papers::Experiment;

#[derive(Debug, clap::Args)]
pub struct RunExperiment {
    /// A table of systems, such as models/papers/he-systems.toml
    table: PathBuf,
    /// The folder that holds the table's corpora
    #[arg(long, value_name = "DIR")]
    corpora: PathBuf,
    /// Where each run gets a folder. Finished runs are skipped, and unfinished ones carried on
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Print a shell command for each unfinished run, and run nothing
    #[arg(long, conflicts_with_all = ["only", "show"])]
    commands: bool,
    /// Do only this run, such as rnn+pointer.1
    #[arg(long, value_name = "RUN", conflicts_with = "show")]
    only: Option<String>,
    /// Print the table as it stands, and run nothing
    #[arg(long)]
    show: bool,
}

impl RunExperiment {
    pub fn run(self, flags: &Flags) -> Result<()> {
        let experiment = Experiment::load(&self.table)?;
        let mut runs: Vec<_> = experiment.runs().filter(|_| !self.show).collect();
        if let Some(only) = &self.only {
            let names = || experiment.runs().map(|run| run.name.as_str()).collect::<Vec<_>>().join(", ");
            let run = runs.iter().find(|run| run.name == *only);
            runs = vec![*run.with_context(|| format!("the table has no run `{only}`, only {}", names()))?];
        }
        for run in runs {
            if run.is_finished(&self.out)? {
                continue;
            }
            if self.commands {
                let [table, corpora, out] = [&self.table, &self.corpora, &self.out].map(|path| quoted(path));
                let device =
                    flags.device.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default();
                let folders = format!("--corpora {corpora} --out {out}");
                super::print(&format!("attendant experiment {table} {folders} --device {device} --only {}", run.name))?;
            } else {
                eprintln!("Run {}", run.name);
                run.carry_out(&self.corpora, &self.out, &Pass::new(&flags.device.open()?))?;
            }
        }
        if self.commands || self.only.is_some() { Ok(()) } else { super::print(&experiment.markdown(&self.out)?) }
    }
}

/// For a POSIX shell.
fn quoted(path: &Path) -> String {
    let path = path.to_string_lossy();
    let plain = path.chars().all(|c| c.is_ascii_alphanumeric() || "/._-+".contains(c));
    if plain { path.into_owned() } else { format!("'{}'", path.replace('\'', r"'\''")) }
}
