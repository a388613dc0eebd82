//! `attendant import`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};

use super::Flags;
use crate::store::Importer;
use crate::ui;

#[derive(Debug, clap::Args)]
pub struct Import {
    /// The files, zips or folders to add; whatever the home already has is skipped
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

impl Import {
    pub fn run(self, flags: &Flags) -> Result<()> {
        ensure!(!flags.read_only, "nothing was changed, since this is running with --read-only");
        let mut warnings = Vec::new();
        let mut importer = Importer::open(&flags.home()?, &flags.clock()?.now(), &mut warnings)?;
        ui::warn(warnings);
        let style = ProgressStyle::with_template("Importing {wide_bar} {bytes} of {total_bytes}, {eta} left")?;
        let mut failures = 0;
        for file in &self.files {
            let progress = ProgressBar::no_length().with_style(style.clone());
            let outcome = importer.import(file, &progress);
            progress.finish_and_clear();
            match outcome {
                // The import matters more than its report, so it goes on if nobody is reading.
                Ok(imported) => {
                    ui::warn(imported.notes().iter().map(|note| format!("{}: {note}", file.display())).collect());
                    _ = writeln!(io::stdout(), "{}", ui::text::printable(&format!("{}: {imported}", file.display())));
                }
                Err(error) => {
                    failures += 1;
                    ui::complain(&format!("error: {error:#}"));
                }
            }
        }
        ensure!(failures == 0, "{failures} of {} files could not be imported", self.files.len());
        Ok(())
    }
}
