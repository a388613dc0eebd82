//! `attendant learn` and `attendant corrections`

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, bail, ensure};

use super::Flags;
use crate::assistant::{Corrections, is_response, waits};
use crate::language::{Expr, Situation};
use crate::neural::Pass;
use crate::parser::Model;
use crate::training::{self, Corpus, Learned, Turn};
use crate::ui;

#[derive(Debug, clap::Args)]
pub struct Learn {
    /// Files from `annotate`, to learn together with the home's corrections
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Steps of about 70 turns each; raise it for more than a few hundred corrections
    #[arg(long, value_name = "N", default_value_t = 48, value_parser = clap::value_parser!(u16).range(1..))]
    steps: u16,
    /// Remove the model that was learned last, and go back to the one before
    #[arg(long, conflicts_with_all = ["files", "steps"])]
    rollback: bool,
}

impl Learn {
    pub fn run(self, flags: &Flags) -> Result<()> {
        let (home, began) = (flags.home()?, Instant::now());
        let learned = Learned::of(&home);
        if self.rollback {
            let removed = learned.roll_back()?;
            let next = learned.latest().map_or("the built-in model".into(), |path| path.display().to_string());
            return super::print(&format!("Removed {}. Chats now use {next}.", removed.display()));
        }
        let mut dialogues = if self.files.is_empty() { Vec::new() } else { Corpus::read(&self.files)?.dialogues };
        for label in open(flags)?.all() {
            let mut turns =
                Vec::from_iter(label.turns().into_iter().map(|utterance| Turn { utterance, program: None }));
            turns.last_mut().into_iter().for_each(|turn| turn.program = Some(label.program.clone()));
            dialogues.push(turns);
        }
        ensure!(!dialogues.is_empty(), "there are no corrections to learn; make some with F2 or /correct in a chat");
        // Always from the original, so that a removed correction is unlearned and drift can't add up.
        let (base, pass) = (Model::load(flags.model.as_deref())?, Pass::new(&flags.device.open()?));
        // A folder that held only a model would not be a home.
        flags.store(&flags.clock()?.now())?;
        let portable = |program: &Expr, situation: Situation| !is_response(program) && !waits(situation.act);
        let (model, report) = training::adapt(base, dialogues, &portable, self.steps.into(), &pass)?;
        super::print(&report.to_string())?;
        if let Some(why) = report.objection() {
            bail!("the new model was not installed, since {why}");
        }
        let (path, seconds) = (learned.install(&model)?, began.elapsed().as_secs());
        super::print(&format!(
            "Installed {} after {seconds} s. `attendant learn --rollback` removes it.",
            path.display()
        ))
    }
}

#[derive(Debug, clap::Args)]
pub struct ListCorrections {
    /// Remove the one with this number
    #[arg(long, value_name = "N")]
    remove: Option<usize>,
}

impl ListCorrections {
    pub fn run(self, flags: &Flags) -> Result<()> {
        let mut corrections = open(flags)?;
        match self.remove {
            Some(number) => {
                ensure!(!flags.read_only, "--remove can't go with --read-only");
                super::print(&format!("Removed the correction of \"{}\".", corrections.remove(number)?.utterance))
            }
            None => super::print(&corrections.listing()),
        }
    }
}

fn open(flags: &Flags) -> Result<Corrections> {
    let mut corrections = Corrections::open(&flags.home()?);
    ui::warn(std::mem::take(&mut corrections.warnings));
    Ok(corrections)
}
