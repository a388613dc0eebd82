//! `attendant import`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::Flags;
use crate::ui;

#[derive(Debug, clap::Args)]
pub struct Import {
    /// The files to add; whatever the home already has is skipped
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

impl Import {
    pub fn run(self, flags: &Flags) -> Result<()> {
        let mut store = flags.store(&flags.clock()?.now())?;
        let mut failures = 0;
        for file in &self.files {
            match store.import(file) {
                // The import matters more than its report, so it goes on if nobody is reading.
                Ok(imported) => {
                    _ = writeln!(io::stdout(), "{}", ui::text::printable(&format!("{}: {imported}", file.display())));
                }
                Err(error) => {
                    failures += 1;
                    ui::complain(&format!("error: {error:#}"));
                }
            }
            ui::warn(store.take_warnings());
        }
        ensure!(failures == 0, "{failures} of {} files could not be imported", self.files.len());
        Ok(())
    }
}
