//! Letters that are to go later, and snoozed mail: one file each, until its time has come.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::journal::{Content, Finder, Journal, Step};
use super::mail::{self, Flags, Folders};
use super::sending::{self, Outbox};
use super::{disk, text};
use crate::world::Folder;

const FOLDER: &str = "later";
const VERSION: u32 = 1;
const PAUSE: Duration = Duration::from_secs(1);
/// The user is told of a letter that goes so much later than was meant.
const LATE: SignedDuration = SignedDuration::from_mins(15);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Task {
    /// The whole message.
    Send(String),
    /// The lasting name of a file in the snoozed folder.
    Wake(String),
}

#[derive(Serialize, Deserialize)]
struct Entry {
    version: u32,
    due: Timestamp,
    task: Task,
}

#[derive(Clone)]
pub struct Later {
    pub home: PathBuf,
    pub folders: Folders,
    pub outbox: Option<Outbox>,
    pub zone: TimeZone,
}

impl Later {
    /// The step that keeps a task. Its file's name begins with its time, so that what is not due need not be read.
    pub fn keep(&self, due: Timestamp, task: Task) -> Result<Step> {
        let name = format!("{}.{}{}.json", due.as_second(), text::random_id(), sending::home_mark(&self.home));
        let path = self.home.join(FOLDER).join(name);
        Ok(Step::create(path, serde_json::to_vec(&Entry { version: VERSION, due, task })?))
    }

    /// Where a letter is written for it to be sent now.
    pub fn way_out(&self) -> PathBuf {
        match &self.outbox {
            Some(outbox) => outbox.fresh_path(),
            None => self.folders.fresh_path(Folder::Sent, &Flags::default().marked(false, false)),
        }
    }

    /// Earliest first.
    pub fn due(&self, now: Timestamp) -> Vec<PathBuf> {
        let time =
            |path: &Path| path.file_name()?.to_str()?.strip_suffix(".json")?.split('.').next()?.parse::<i64>().ok();
        let paths = disk::list(&self.home.join(FOLDER)).unwrap_or_default().into_iter();
        let mut due: Vec<_> =
            paths.filter_map(|path| Some((time(&path).filter(|time| *time <= now.as_second())?, path))).collect();
        due.sort();
        due.into_iter().map(|(_, path)| path).collect()
    }

    /// The letters that are kept, each with its time. Earliest first.
    pub fn letters(&self) -> Vec<(Timestamp, String)> {
        let letter = |path: PathBuf| match serde_json::from_slice(&disk::read(&path).ok()?).ok()? {
            Entry { due, task: Task::Send(letter), .. } => Some((due, letter)),
            Entry { task: Task::Wake(_), .. } => None,
        };
        self.due(Timestamp::MAX).into_iter().filter_map(letter).collect()
    }

    /// Carries out all that is due, outside a turn. Returns what the user should know.
    pub fn release_due(&self, now: Timestamp) -> Vec<String> {
        let release = |path: PathBuf| {
            let _lock = disk::lock(&self.home)?;
            let is_ready = path.exists() && !(Journal { home: &self.home }).needs_recovery();
            if is_ready { self.release(&path, now, true).map(|(_, remark)| remark) } else { Ok(None) }
        };
        let remark = |path| release(path).unwrap_or_else(|error| Some(format!("{error:#}")));
        self.due(now).into_iter().filter_map(remark).collect()
    }

    /// Carries out a task that is due, under the home's lock, but a letter only if something `sends` it from the outbox.
    /// Returns the steps taken, and what the user should know.
    pub fn release(&self, path: &Path, now: Timestamp, sends: bool) -> Result<(Vec<Step>, Option<String>)> {
        let read = || -> Result<_> {
            let bytes = disk::read(path)?;
            let entry: Entry = serde_json::from_slice(&bytes)?;
            ensure!(entry.version == VERSION, "it has version {}, and this program reads {VERSION}", entry.version);
            Ok((entry, bytes))
        };
        let (entry, bytes) = read().with_context(|| format!("can't use {}", path.display()))?;
        let mut steps = vec![Step::Write { path: path.to_owned(), before: Some(Content(bytes)), after: None }];
        let mut remark = None;
        match entry.task {
            Task::Send(_) if self.outbox.is_some() && !sends => return Ok((Vec::new(), None)),
            Task::Send(letter) => {
                let rest = letter.strip_prefix("Date: ").and_then(|rest| rest.split_once('\n'));
                let letter =
                    rest.map_or(letter.clone(), |(_, rest)| format!("Date: {}\n{rest}", mail::date(now, &self.zone)));
                // The outbox holds it back if it is stale, or was kept in another home.
                let (lateness, own) = (entry.due.duration_until(now), sending::home_mark(&self.home));
                let mark = path.file_stem().and_then(|stem| Some(&stem.to_str()?[stem.to_str()?.rfind(".H")?..]));
                let mark = mark.unwrap_or(&own);
                let queued = self.outbox.as_ref().map(|outbox| outbox.path_for(Timestamp::now() - lateness, mark));
                if lateness > LATE && (queued.is_none() || (lateness <= sending::STALE && mark == own)) {
                    let subject = mail::read(letter.as_bytes(), || now)?.subject;
                    let due = mail::date(entry.due, &self.zone);
                    remark = Some(format!("the message \"{subject}\" was due on {due}, and is sent only now"));
                }
                steps.push(Step::create(queued.unwrap_or_else(|| self.way_out()), letter.into_bytes()));
            }
            Task::Wake(name) => {
                let snoozed = self.folders.own().into_iter().find(|(folder, _)| *folder == Folder::snoozed());
                let found = snoozed.and_then(|(_, maildir)| Finder::default().find(Path::new(""), &maildir, &name));
                steps.extend(found.filter(|from| !Flags::of(from).has('T')).map(|from| Step::Move {
                    to: self.folders.fresh_path(Folder::Inbox, &Flags::of(&from).with('S', false)),
                    from,
                }));
            }
        }
        (Journal { home: &self.home }).commit(steps.clone(), "what was due", None)?;
        Ok((steps, remark))
    }
}

/// Refuses to take back steps whose task has been carried out.
pub fn check_undo(home: &Path, steps: &[Step]) -> Result<()> {
    for step in steps {
        if let Step::Write { path, before: Some(content), .. } = step
            && path.starts_with(FOLDER)
            && !home.join(path).exists()
        {
            match serde_json::from_slice::<Entry>(&content.0)?.task {
                Task::Send(_) => bail!("that message's time has come and it has gone, so it can't be taken back"),
                Task::Wake(_) => bail!("that message has already come back to the inbox"),
            }
        }
    }
    Ok(())
}

/// The thread that hands the courier each letter when its time comes, while the chat waits for the user.
pub struct Timer(Option<(Sender<()>, JoinHandle<()>)>);

impl Timer {
    /// What goes wrong here goes wrong again at the next refresh, which reports it.
    pub fn start(later: Later) -> Self {
        let (running, stop) = mpsc::channel();
        let thread = thread::spawn(move || {
            while stop.recv_timeout(PAUSE) == Err(RecvTimeoutError::Timeout) {
                later.release_due(Timestamp::now());
            }
        });
        Self(Some((running, thread)))
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        if let Some((running, thread)) = self.0.take() {
            drop(running);
            _ = thread.join();
        }
    }
}
