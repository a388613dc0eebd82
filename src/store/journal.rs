//! Makes several file changes as one, and remembers them for undo.
//!
//! An entry is `pending.json` while its files are being changed, in either direction, and has a number while it
//! stands. Whoever next finds `pending.json` takes it back, which cancels a broken-off change and completes a
//! broken-off undo. Every method needs the home's lock.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::{disk, sending};

const VERSION: u32 = 1;
const KEPT_ENTRIES: usize = 200;

/// A file's bytes, as a JSON string where they allow it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Content {
    Text(String),
    Bytes(Vec<u8>),
}

impl Content {
    pub fn new(bytes: Vec<u8>) -> Self {
        String::from_utf8(bytes).map_or_else(|error| Self::Bytes(error.into_bytes()), Self::Text)
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Bytes(bytes) => bytes,
        }
    }
}

/// Paths within the home are relative to it, so that it can be copied. `None` is a file that does not exist.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Step {
    Write { path: PathBuf, before: Option<Content>, after: Option<Content> },
    Move { from: PathBuf, to: PathBuf },
}

impl Step {
    fn inverse(&self) -> Self {
        match self.clone() {
            Self::Write { path, before, after } => Self::Write { path, before: after, after: before },
            Self::Move { from, to } => Self::Move { from: to, to: from },
        }
    }

    /// The file that the step starts from.
    fn subject(&self) -> &Path {
        let (Self::Write { path, .. } | Self::Move { from: path, .. }) = self;
        path
    }

    /// Whether the files are as the step expects to find them.
    fn fits(&self, home: &Path) -> bool {
        match self {
            Self::Write { path, before, .. } => disk::read_if_present(&home.join(path))
                .is_ok_and(|found| found.as_deref() == before.as_ref().map(Content::bytes)),
            Self::Move { from, to } => home.join(from).exists() && !home.join(to).exists(),
        }
    }

    fn take(&self, home: &Path) -> Result<()> {
        match self {
            Self::Write { path, after: Some(content), .. } => disk::write(&home.join(path), content.bytes()),
            Self::Write { path, after: None, .. } => disk::remove(&home.join(path)),
            Self::Move { from, to } => disk::rename(&home.join(from), &home.join(to)),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Entry {
    version: u32,
    summary: String,
    steps: Vec<Step>,
}

impl Entry {
    fn read(path: &Path) -> Result<Self> {
        let parse = || -> Result<Self> {
            let entry: Self = serde_json::from_slice(&std::fs::read(path)?)?;
            ensure!(entry.version == VERSION, "it has version {}, and this program reads {VERSION}", entry.version);
            Ok(entry)
        };
        parse().with_context(|| format!("can't use {} (remove it to carry on without it)", path.display()))
    }

    fn steps_back(&self) -> Vec<Step> {
        self.steps.iter().rev().map(Step::inverse).collect()
    }
}

pub struct Journal<'a> {
    pub home: &'a Path,
}

impl Journal<'_> {
    fn folder(&self) -> PathBuf {
        self.home.join("journal")
    }

    fn pending(&self) -> PathBuf {
        self.folder().join("pending.json")
    }

    /// The one question that may be asked without the lock.
    pub fn needs_recovery(&self) -> bool {
        self.pending().exists()
    }

    /// The entries that stand, oldest first.
    fn entries(&self) -> Result<Vec<(u64, PathBuf)>> {
        let number = |path: &Path| path.file_name()?.to_str()?.strip_suffix(".json")?.parse().ok();
        let paths = disk::list(&self.folder())?.into_iter();
        let mut entries: Vec<_> = paths.filter_map(|path| Some((number(&path)?, path))).collect();
        entries.sort();
        Ok(entries)
    }

    fn take_those_that_fit(&self, steps: &[Step]) -> Result<()> {
        steps.iter().filter(|step| step.fits(self.home)).try_for_each(|step| step.take(self.home))
    }

    /// Takes back what was broken off, if anything, and returns its summary.
    pub fn recover(&self) -> Result<Option<String>> {
        if !self.needs_recovery() {
            return Ok(None);
        }
        let entry = Entry::read(&self.pending())?;
        self.take_those_that_fit(&entry.steps_back())?;
        disk::remove(&self.pending())?;
        Ok(Some(entry.summary))
    }

    pub fn commit(&self, steps: Vec<Step>, summary: &str) -> Result<()> {
        let entry = Entry { version: VERSION, summary: summary.to_owned(), steps };
        let earlier = self.entries()?;
        let number = earlier.last().map_or(1, |(last, _)| last.saturating_add(1));
        disk::write(&self.pending(), &serde_json::to_vec(&entry)?)?;
        // After a power cut, no step may be on the disk without the entry that takes it back.
        disk::settle(&self.folder());
        let attempt = || {
            for step in &entry.steps {
                ensure!(step.fits(self.home), "another program has just changed {}", step.subject().display());
                step.take(self.home)?;
            }
            disk::rename(&self.pending(), &self.folder().join(format!("{number:06}.json")))
        };
        if let Err(error) = attempt() {
            // If this fails too, the entry stays pending and is tried again before the next change.
            self.recover().ok();
            return Err(error);
        }
        for (_, old) in earlier.iter().rev().skip(KEPT_ENTRIES - 1) {
            disk::remove(old).ok();
        }
        Ok(())
    }

    pub fn undo(&self) -> Result<Option<String>> {
        let Some((_, path)) = self.entries()?.pop() else { return Ok(None) };
        let entry = Entry::read(&path)?;
        for step in entry.steps_back().iter().filter(|step| !step.fits(self.home)) {
            let file = step.subject();
            if !sending::check_undo(self.home, file)? {
                bail!("another program has changed {} since, and undoing would overwrite that", file.display());
            }
        }
        disk::rename(&path, &self.pending())?;
        self.recover().inspect_err(|_| {
            // Half an undo is worse than none. If this fails too, the undo is completed later.
            self.take_those_that_fit(&entry.steps).and_then(|()| disk::rename(&self.pending(), &path)).ok();
        })
    }
}
