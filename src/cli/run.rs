//! `attendant run`.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::Flags;
use crate::ui::batch::{self, Format};

#[derive(Debug, clap::Args)]
pub struct Run {
    /// One turn a line [default: standard input]
    file: Option<PathBuf>,
    /// Print one JSON object for each line
    #[arg(long)]
    json: bool,
}

impl Run {
    pub fn run(self, flags: &Flags) -> Result<()> {
        let input: Box<dyn BufRead> = match self.file.filter(|path| path.as_os_str() != "-") {
            Some(path) => {
                Box::new(BufReader::new(File::open(&path).with_context(|| format!("can't read {}", path.display()))?))
            }
            None => Box::new(io::stdin().lock()),
        };
        let format = if self.json { Format::Json } else { Format::Text };
        batch::answer_lines(&mut flags.assistant()?, input, io::stdout().lock(), format)
    }
}
