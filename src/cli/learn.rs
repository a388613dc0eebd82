//! `attendant learn` and `attendant corrections`

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};

use super::Flags;
use crate::assistant::{Corrections, is_response, waits};
use crate::language::{Expr, Situation};
use crate::neural::Pass;
use crate::parser::Model;
use crate::training::{self, Corpus, Learned, Turn};
use crate::ui;

#[derive(Debug, clap::Args)]
pub struct Learn {
    /// Files from `annotate`, to learn together with the home's corrections and with the files of earlier runs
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
        let kept = Kept(home.join("labels"));
        let earlier = kept.apart_from(&self.files)?;
        for file in &earlier {
            super::print(&format!("Also learning {}, from an earlier run. Delete it to unlearn it.", file.display()))?;
        }
        let files = [earlier, self.files.clone()].concat();
        let mut dialogues = if files.is_empty() { Vec::new() } else { Corpus::read(&files)?.dialogues };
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
        self.files.iter().try_for_each(|file| kept.keep(file))?;
        let (path, seconds) = (learned.install(&model)?, began.elapsed().as_secs());
        super::print(&format!(
            "Installed {} after {seconds} s. `attendant learn --rollback` removes it.",
            path.display()
        ))
    }
}

/// The folder with a copy of each file that has been learned, since every run starts again from the original model.
struct Kept(PathBuf);

impl Kept {
    /// One for each path, so that a file which is named again replaces its copy.
    fn place(&self, file: &Path) -> Result<PathBuf> {
        let path = fs::canonicalize(file).with_context(|| format!("can't read {}", file.display()))?;
        let name = path.file_name().unwrap_or_default();
        if path.parent() == fs::canonicalize(&self.0).ok().as_deref() {
            return Ok(self.0.join(name));
        }
        let mut sum = flate2::Crc::new();
        sum.update(path.as_os_str().as_encoded_bytes());
        Ok(self.0.join(format!("{:08x}-{}", sum.sum(), name.display())))
    }

    fn apart_from(&self, named: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let replaced = named.iter().map(|file| self.place(file)).collect::<Result<Vec<_>>>()?;
        let entries = fs::read_dir(&self.0).into_iter().flatten().flatten();
        let shown = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        let mut copies = Vec::from_iter(shown.map(|entry| entry.path()).filter(|copy| !replaced.contains(copy)));
        copies.sort();
        Ok(copies)
    }

    fn keep(&self, file: &Path) -> Result<()> {
        let attempt = || -> Result<()> {
            fs::create_dir_all(&self.0)?;
            let copy = tempfile::NamedTempFile::new_in(&self.0)?;
            fs::write(&copy, fs::read(file)?)?;
            Ok(copy.persist(self.place(file)?).map(drop)?)
        };
        attempt().with_context(|| format!("can't keep a copy of {} in {}", file.display(), self.0.display()))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_learned_file_outlasts_its_original_and_is_never_learned_twice() {
        let folder = tempfile::tempdir().unwrap();
        let (kept, named) = (Kept(folder.path().join("labels")), [folder.path().join("mine.jsonl")]);
        for text in ["old", "new"] {
            fs::write(&named[0], text).unwrap();
            assert!(kept.apart_from(&named).unwrap().is_empty());
            kept.keep(&named[0]).unwrap();
        }
        fs::remove_file(&named[0]).unwrap();
        let copies = kept.apart_from(&[]).unwrap();
        assert_eq!(Vec::from_iter(copies.iter().map(|copy| fs::read_to_string(copy).unwrap())), ["new"]);
        assert!(kept.apart_from(&copies).unwrap().is_empty());
    }
}
