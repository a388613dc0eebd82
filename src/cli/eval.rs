//! `attendant eval`

use std::fmt::Write as _;
use std::path::PathBuf;

use anyhow::Result;

use super::Flags;
use crate::training::{Corpus, evaluate};

#[derive(Debug, clap::Args)]
pub struct Eval {
    /// A corpus, in any form that `train` reads
    file: PathBuf,
    /// Print one JSON object, with the errors
    #[arg(long)]
    json: bool,
    /// List each turn that was parsed wrongly
    #[arg(long)]
    errors: bool,
}

impl Eval {
    pub fn run(self, flags: &Flags) -> Result<()> {
        let (mut parser, mut corpus) = (flags.parser()?, Corpus::read(&[&self.file])?);
        corpus.dialogues.extend(corpus.filler.drain(..).map(|turn| vec![turn]));
        let score = evaluate(&mut parser, &corpus.dialogues, flags.history)?;
        if self.json {
            return super::print(&serde_json::to_string(&score)?);
        }
        let mut text = String::new();
        for error in score.errors.iter().filter(|_| self.errors) {
            writeln!(text, "{} (after {})", error.utterance, error.after)?;
            writeln!(text, "  expected {}\n  parsed   {} at {:.2}", error.expected, error.parsed, error.confidence)?;
        }
        writeln!(text, "exact match        {:5.1}% of {}", 100.0 * score.exact_match, score.examples)?;
        for (name, slice) in &score.slices {
            writeln!(text, "  {name:<16} {:5.1}% of {}", 100.0 * slice.exact_match, slice.examples)?;
        }
        write!(text, "calibration error  {:.3}", score.calibration_error)?;
        super::print(&text)
    }
}
