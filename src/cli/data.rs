//! `attendant check-data` and `attendant prepare`

use std::path::PathBuf;

use anyhow::{Result, bail};

use crate::training::{self, Audit};

#[derive(Debug, clap::Args)]
pub struct CheckData {
    /// Files of written turns, or folders of them
    #[arg(value_name = "PATH", default_value = "data/written")]
    paths: Vec<PathBuf>,
    /// Development or test sets, or folders of them, whose sentences must not be among the turns
    #[arg(long, value_name = "FILE", num_args = 1..)]
    against: Vec<PathBuf>,
    /// Remove the wrong lines, with the rest of their conversations, and the repeats that end one
    #[arg(long)]
    pub prune: bool,
}

impl CheckData {
    pub fn run(self) -> Result<()> {
        let mut audit = Audit::new(&self.paths, &self.against)?;
        audit.repeats.iter().chain(&audit.faults).try_for_each(|finding| super::print(&finding.to_string()))?;
        if self.prune {
            super::print(&format!("Lines removed: {}", audit.prune()?))?;
            audit = Audit::new(&self.paths, &self.against)?;
        }
        super::print(&audit.to_string())?;
        match audit.objection() {
            Some(objection) => bail!(objection),
            None => Ok(()),
        }
    }
}

#[derive(Debug, clap::Args)]
pub struct Prepare {
    /// A folder with a clone of each corpus's repository, as docs/training.md lists them
    sources: PathBuf,
    /// Where the corpora go
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

impl Prepare {
    pub fn run(self) -> Result<()> {
        let files = training::prepare(&self.sources, &self.out)?;
        files.iter().try_for_each(|(name, rows)| super::print(&format!("{rows:6} rows in {name}")))
    }
}
