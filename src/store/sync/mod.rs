//! Keeps the home in step with servers, by running the programs that the `[sync]` table of the settings names.

mod program;
mod syncer;

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use self::program::{Program, REMARK, Step};
pub use self::syncer::Syncer;
use super::sending::Line;
use super::{disk, locations, text};

pub const FOLDER: &str = "sync";
const VERSION: u32 = 1;
const MINUTES: u64 = 5;
const MAX_MINUTES: u64 = 24 * 60;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SyncTable {
    mbsync: Option<String>,
    vdirsyncer: Option<String>,
    commands: Vec<Line>,
    minutes: Option<u64>,
}

#[derive(Debug, Clone)]
pub struct Syncing {
    home: PathBuf,
    pub programs: Vec<Program>,
    /// How long a timer waits between two syncs. `None` if it starts none.
    pause: Option<Duration>,
}

/// What a sync does besides the usual.
#[derive(Debug, Clone, Copy, Default)]
pub struct Extras {
    /// Looks for calendars and address books that have been added or removed.
    pub discover: bool,
    /// Lets a calendar or an address book that is empty on one side be emptied on the other.
    pub force_delete: bool,
}

/// How a sync ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    version: u32,
    pub at: Timestamp,
    /// On one line that is safe to show.
    pub error: Option<String>,
}

impl Outcome {
    fn of(result: Result<()>) -> Self {
        let error = result.err().map(|error| text::clean_line(&format!("{error:#}")));
        Self { version: VERSION, at: Timestamp::now(), error }
    }
}

impl SyncTable {
    pub fn syncing(self, home: &Path) -> Result<Syncing> {
        let file = |path: Option<String>| path.map(|path| locations::resolve(&path, home)).transpose();
        let known = [file(self.mbsync)?.map(Program::Mbsync), file(self.vdirsyncer)?.map(Program::Vdirsyncer)];
        let programs: Vec<_> = known.into_iter().flatten().chain(self.commands.into_iter().map(Program::Own)).collect();
        ensure!(!programs.is_empty(), "it needs `mbsync`, `vdirsyncer` or `commands`");
        let minutes = self.minutes.unwrap_or(MINUTES);
        ensure!(minutes <= MAX_MINUTES, "`minutes` must be at most {MAX_MINUTES}");
        Ok(Syncing { pause: (minutes > 0).then(|| Duration::from_secs(minutes * 60)), ..Syncing::new(home, programs) })
    }
}

impl Syncing {
    pub fn new(home: &Path, programs: Vec<Program>) -> Self {
        Self { home: home.to_owned(), programs, pause: None }
    }

    fn record(&self) -> PathBuf {
        self.home.join(FOLDER).join("last.json")
    }

    /// Of the last sync that any instance finished.
    pub fn last(&self) -> Option<Outcome> {
        let outcome: Outcome = serde_json::from_slice(&disk::read(&self.record()).ok()?).ok()?;
        (outcome.version == VERSION)
            .then(|| Outcome { error: outcome.error.as_deref().map(text::clean_line), ..outcome })
    }

    /// Runs each program, even if one before it fails. `goes_on` is asked many times a second, and stops them if it
    /// says no.
    pub fn run(&self, extras: Extras, goes_on: &mut dyn FnMut(&Step) -> bool) -> Result<()> {
        let _lock = self.lock(goes_on)?;
        let (mut errors, mut is_stopped) = (Vec::new(), false);
        for program in &self.programs {
            let mut watch = |step: &Step| {
                is_stopped |= !goes_on(step);
                !is_stopped
            };
            errors.extend(program.run(extras, &self.home, &mut watch).err().map(|error| format!("{error:#}")));
            ensure!(!is_stopped, "the sync was stopped");
        }
        let outcome = Outcome::of(if errors.is_empty() { Ok(()) } else { Err(anyhow::anyhow!(errors.join("; "))) });
        disk::write(&self.record(), &serde_json::to_vec(&outcome)?)?;
        outcome.error.map_or(Ok(()), |error| bail!(error))
    }

    /// One sync at a time. This is not the home's lock, so a chat goes on meanwhile.
    fn lock(&self, goes_on: &mut dyn FnMut(&Step) -> bool) -> Result<File> {
        let path = self.home.join(FOLDER).join(disk::LOCK);
        disk::create_folder(&self.home.join(FOLDER))?;
        let failed = || format!("can't lock {}", path.display());
        let file = File::options().create(true).append(true).open(&path).with_context(failed)?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::Error(error)) => return Err(error).with_context(failed),
                Err(TryLockError::WouldBlock) => ensure!(goes_on(&Step::Waiting), "the sync was stopped"),
            }
            std::thread::sleep(program::GLANCE);
        }
    }
}
