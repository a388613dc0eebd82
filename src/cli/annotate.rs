//! `attendant annotate`

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use indicatif::ProgressBar;

use super::Flags;
use crate::assistant::annotation::{self, Annotation, Comparison, Task};
use crate::assistant::{Label, lines};
use crate::ui;

#[derive(Debug, clap::Args)]
pub struct Annotate {
    /// Session files, files of labels, or plain lists with one sentence a line
    #[arg(value_name = "FILE", required_unless_present = "compare")]
    files: Vec<PathBuf>,
    /// Where the labels go. What it has already is not asked again [default: annotations.jsonl]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Report how well two files of labels agree; with --out, settle their differences into that file
    #[arg(long, num_args = 2, value_names = ["A", "B"], conflicts_with = "files", action = clap::ArgAction::Set)]
    compare: Vec<PathBuf>,
}

impl Annotate {
    pub fn run(self, flags: &Flags) -> Result<ExitCode> {
        let (out, mut warnings) = (self.out.clone().unwrap_or("annotations.jsonl".into()), Vec::new());
        let same = |input: &PathBuf| {
            fs::canonicalize(input).is_ok_and(|input| fs::canonicalize(&out).is_ok_and(|out| out == input))
        };
        let only_reports = self.out.is_none() && !self.compare.is_empty();
        ensure!(
            only_reports || !self.files.iter().chain(&self.compare).any(same),
            "--out must not be one of the inputs"
        );
        let (mut tasks, mut comparison) = (Vec::new(), None);
        if let [first, second] = &self.compare[..] {
            let [first, second]: [Vec<Label>; 2] =
                [lines::read(first, &mut warnings)?, lines::read(second, &mut warnings)?];
            let both = comparison.insert(Comparison::new(&first, &second));
            ui::warn(std::mem::take(&mut warnings));
            super::print(&both.report())?;
            tasks = both.differences();
        }
        if only_reports {
            return tasks.iter().try_for_each(|task| super::print(&difference(task))).map(|()| ExitCode::SUCCESS);
        }
        for file in &self.files {
            tasks.extend(annotation::tasks(file, flags.history(), &mut warnings)?);
        }
        ensure!(!tasks.is_empty() || comparison.is_some(), "there are no sentences to annotate");
        ensure!(tasks.is_empty() || ui::screen::is_available(), "annotating needs a terminal");
        let (count, bar) = (tasks.len(), ProgressBar::new(tasks.len() as u64));
        let (model, progress) = (flags.parser()?.into(), |done| bar.set_position(done as u64));
        let mut annotation = Annotation::open(tasks, out.clone(), model, flags.clock()?, &progress, &mut warnings)?;
        bar.finish_and_clear();
        comparison.map_or(Ok(()), |both| both.save_agreed(&out))?;
        ui::warn(warnings);
        let status = if count == 0 { ExitCode::SUCCESS } else { ui::screen::annotate(&mut annotation)? };
        super::print(&annotation.summary()).map(|()| status)
    }
}

fn difference(task: &Task) -> String {
    let said = task.turns.last().map(|turn| format!("\n{} (after {})", turn.text, turn.situation.act.name()));
    said.into_iter().chain(task.given.iter().map(|(who, program)| format!("\n  {who} {program}"))).collect()
}
