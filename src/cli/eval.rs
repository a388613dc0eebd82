//! `attendant eval`

use std::fmt::Write as _;
use std::path::PathBuf;

use anyhow::Result;

use super::Flags;
use crate::neural::Pass;
use crate::training::score;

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
        let model = flags.any_model()?;
        let (shape, pass) = (&model.description.shape, Pass::new(&flags.device.open()?));
        let (wordwise, history) = (shape.design.wordwise, shape.history);
        let history = if wordwise { flags.history.unwrap_or(history) } else { flags.history() };
        let score = score(model, &self.file, history, &pass)?;
        if self.json {
            return super::print(&serde_json::to_string(&score)?);
        }
        let mut text = String::new();
        for error in score.errors.iter().filter(|_| self.errors) {
            let note = error.after.as_ref().map(|act| format!("after {act}")).or(error.kind.map(str::to_owned));
            writeln!(text, "{} ({})", error.utterance, note.unwrap_or_default())?;
            writeln!(text, "  expected {}\n  parsed   {} at {:.2}", error.expected, error.parsed, error.confidence)?;
        }
        writeln!(text, "exact match        {:5.1}% of {}", 100.0 * score.exact_match, score.examples)?;
        for (name, slice) in &score.slices {
            writeln!(text, "  {name:<16} {:5.1}% of {}", 100.0 * slice.exact_match, slice.examples)?;
        }
        if wordwise {
            let [copy, context, other] = ["copy", "context", "other"].map(|kind| score.errors_of(kind));
            writeln!(text, "errors             {copy} of copying, {context} of context, {other} other")?;
        }
        for head in &score.unused_words {
            let shares = [head.recall, head.precision, head.false_alarms, head.wrong_parses_marked];
            let ([recall, precision, right, wrong], from, clauses) =
                (shares.map(|x| 100.0 * x), head.threshold, head.clauses);
            write!(
                text,
                "unused from {from:<6} recall {recall:.1}% of {clauses} deleted clauses, precision {precision:.1}%; "
            )?;
            writeln!(text, "marks {right:.1}% of right parses, {wrong:.1}% of wrong ones")?;
        }
        write!(text, "calibration error  {:.3}", score.calibration_error)?;
        super::print(&text)
    }
}
