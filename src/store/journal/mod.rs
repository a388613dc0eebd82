//! Makes several file changes as one, and remembers them for undo.
//!
//! An entry is `pending.json` while its files are being changed, in either direction, and has a number while it
//! stands. Whoever next finds `pending.json` takes it back, which cancels a broken-off change and completes a
//! broken-off undo. Every method needs the home's lock.

mod step;

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

pub use self::step::{Content, Finder, Step};
use super::{disk, later, sending, text};
use crate::world::Refusal;

pub const FOLDER: &str = "journal";
const VERSION: u32 = 2;
const KEPT_ENTRIES: usize = 200;
/// How the name of a chat's mark begins.
const MARK: &str = ".chat-";

#[derive(Serialize, Deserialize)]
struct Entry<Steps = Vec<Step>> {
    version: u32,
    /// Whose it is and when it was made, by the real clock. Version 1 has neither.
    #[serde(default)]
    chat: String,
    #[serde(default)]
    made: Timestamp,
    summary: String,
    steps: Steps,
}

impl<Steps: DeserializeOwned> Entry<Steps> {
    fn read(path: &Path) -> Result<Self> {
        let parse = || -> Result<Self> {
            let entry: Self = serde_json::from_slice(&std::fs::read(path)?)?;
            let version = entry.version;
            ensure!(
                (1..=VERSION).contains(&version),
                "it has version {version}, and this program reads up to {VERSION}"
            );
            Ok(entry)
        };
        parse().with_context(|| format!("can't use {} (remove it to carry on without it)", path.display()))
    }
}

impl Entry {
    fn steps_back(&self) -> Vec<Step> {
        self.steps.iter().rev().map(Step::inverse).collect()
    }
}

/// One conversation with a home.
pub struct Chat {
    id: String,
    began: Timestamp,
    /// From its first change on it holds the lock of this file, which tells others that it is still open.
    mark: OnceLock<(File, PathBuf)>,
}

impl Chat {
    pub fn begin() -> Self {
        Self { id: text::random_id(), began: Timestamp::now(), mark: OnceLock::new() }
    }
}

impl Drop for Chat {
    fn drop(&mut self) {
        self.mark.get().iter().for_each(|(_, path)| _ = disk::remove(path));
    }
}

fn is_held(mark: &Path) -> bool {
    File::open(mark).is_ok_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
}

pub struct Journal<'a> {
    pub home: &'a Path,
}

impl Journal<'_> {
    fn folder(&self) -> PathBuf {
        self.home.join(FOLDER)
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

    fn with_flags_of_today(&self, entry: Entry) -> Entry {
        let mut finder = Finder::default();
        let steps = entry.steps.into_iter().filter_map(|step| finder.with_flags_of_today(self.home, step));
        Entry { version: VERSION, steps: steps.collect(), ..entry }
    }

    /// Takes back what was broken off, if anything, and returns its summary.
    pub fn recover(&self) -> Result<Option<String>> {
        if !self.needs_recovery() {
            return Ok(None);
        }
        let entry = self.with_flags_of_today(Entry::read(&self.pending())?);
        self.take_those_that_fit(&entry.steps_back())?;
        disk::remove(&self.pending())?;
        Ok(Some(entry.summary))
    }

    /// Takes all of the steps or none. Undo can take them back only if they are a `chat`'s.
    pub fn commit(&self, steps: Vec<Step>, summary: &str, chat: Option<&Chat>) -> Result<()> {
        let entry = Entry {
            version: VERSION,
            chat: chat.map(|chat| chat.id.clone()).unwrap_or_default(),
            made: Timestamp::now(),
            summary: summary.to_owned(),
            steps: Vec::from_iter(steps.into_iter().map(|step| step.within(self.home))),
        };
        let earlier = self.entries()?;
        let number = earlier.last().map_or(1, |(last, _)| last.saturating_add(1));
        disk::write(&self.pending(), &serde_json::to_vec(&entry)?)?;
        // After a power cut, no step may be on the disk without the entry that takes it back.
        disk::settle(&self.folder());
        for (taken, step) in entry.steps.iter().enumerate() {
            let outcome = if step.fits(self.home) { step.take(self.home) } else { Err(Refusal::Stale.into()) };
            if let Err(error) = outcome {
                // If this fails too, the entry stays pending and is tried again before the next change.
                let back = Vec::from_iter(entry.steps[..taken].iter().rev().map(Step::inverse));
                _ = self.take_those_that_fit(&back).and_then(|()| disk::remove(&self.pending()));
                return Err(error);
            }
        }
        let ending = match chat {
            Some(_) => disk::rename(&self.pending(), &self.folder().join(format!("{number:06}.json"))),
            None => disk::remove(&self.pending()),
        };
        ending.inspect_err(|_| _ = self.recover())?;
        if let Some(chat) = chat {
            self.mark(chat);
            earlier.iter().rev().skip(KEPT_ENTRIES - 1).for_each(|(_, old)| _ = disk::remove(old));
        }
        Ok(())
    }

    /// Also clears away the marks of chats that were killed.
    fn mark(&self, chat: &Chat) {
        if chat.mark.get().is_none() {
            let entries = self.folder().read_dir().into_iter().flatten().flatten();
            let marks = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(MARK));
            marks.filter(|mark| !is_held(&mark.path())).for_each(|mark| _ = disk::remove(&mark.path()));
            let path = self.folder().join(format!("{MARK}{}", chat.id));
            if let Some(file) = File::create(&path).ok().filter(|file| file.try_lock().is_ok()) {
                _ = chat.mark.set((file, path));
            }
        }
    }

    /// The chat's own last entry, or else the last from before it began.
    fn last_for(&self, chat: &Chat) -> Result<Option<PathBuf>> {
        let mut earlier = None;
        for (_, path) in self.entries()?.into_iter().rev() {
            let entry = Entry::<IgnoredAny>::read(&path)?;
            if entry.chat == chat.id {
                return Ok(Some(path));
            }
            if entry.made <= chat.began {
                earlier = Some((entry.chat, path));
                break;
            }
        }
        let Some((other, path)) = earlier else { return Ok(None) };
        let is_open = is_held(&self.folder().join(format!("{MARK}{other}")));
        ensure!(!is_open, "the last change was made in another chat that is still open, so undo it there");
        Ok(Some(path))
    }

    /// Returns the summary, and the steps that took it back.
    pub fn undo(&self, chat: &Chat) -> Result<Option<(String, Vec<Step>)>> {
        let Some(path) = self.last_for(chat)? else { return Ok(None) };
        let entry = self.with_flags_of_today(Entry::read(&path)?);
        let steps = entry.steps_back();
        for step in steps.iter().filter(|step| !step.fits(self.home)) {
            let file = step.subject();
            later::check_undo(self.home, &steps)?;
            // A saved attachment that the user has removed is as undo would leave it.
            let is_gone = matches!(step, Step::Write { after: None, .. }) && !self.home.join(file).exists();
            let is_mail =
                super::mail::maildir_of(file).is_some_and(|maildir| self.home.join(maildir).join("cur").is_dir());
            if !(sending::check_undo(self.home, file)? || (is_gone && !is_mail)) {
                bail!("another program has changed {} since, and undoing would overwrite that", file.display());
            }
        }
        disk::rename(&path, &self.pending())?;
        self.recover().inspect_err(|_| {
            // Half an undo is worse than none. If this fails too, the undo is completed later.
            self.take_those_that_fit(&entry.steps).and_then(|()| disk::rename(&self.pending(), &path)).ok();
        })?;
        Ok(Some((entry.summary, steps)))
    }
}
