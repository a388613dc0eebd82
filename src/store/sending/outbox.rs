//! Where a message waits before it leaves. The ending of its name says how far it has got.
//!
//! | ending | means | after a crash |
//! | --- | --- | --- |
//! | `waiting` | undo can still remove it | it is sent, unless it is stale or copied |
//! | `sending` | the transport has it | it goes to the drafts, and is never sent again |
//! | `sent` | it has gone | it is filed |
//! | `retry` | beside one that waits again: why, and until when | |
//! | `failed` | an empty mark that it did not go, for undo | |
//! | `notice` | what went wrong, until the user is told | |

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use jiff::Timestamp;

use super::waiting::{self, Standing, Waiting};
use super::{Failure, Sending};
use crate::store::journal::Journal;
use crate::store::mail::{Flags, Folders};
use crate::store::{disk, text};
use crate::world::Folder;

pub const FOLDER: &str = "outbox";
const GONE: &str = "that message is no longer waiting";

#[derive(Debug, Clone)]
pub struct Outbox {
    pub home: PathBuf,
    pub sending: Sending,
    pub folders: Folders,
}

/// Part of the name of each message that this process queues.
fn own_mark() -> String {
    format!(".P{}R", std::process::id())
}

impl Waiting {
    /// Whether this process queued it.
    pub fn is_ours(&self) -> bool {
        self.path.file_name().is_some_and(|name| name.to_string_lossy().contains(&own_mark()))
    }
}

impl Outbox {
    /// Where to write a message for it to be sent. The names sort by age.
    pub fn fresh_path(&self) -> PathBuf {
        self.path_for(Timestamp::now(), &waiting::home_mark(&self.home))
    }

    /// As `fresh_path`, for one that was to go at that time, from the home with that mark.
    pub fn path_for(&self, time: Timestamp, mark: &str) -> PathBuf {
        let name = format!("{}{}{}{mark}.waiting", time.as_microsecond(), own_mark(), text::random_id());
        self.home.join(FOLDER).join(name)
    }

    fn list(&self, ending: &str) -> Result<Vec<PathBuf>> {
        let mut paths = disk::list(&self.home.join(FOLDER))?;
        paths.retain(|path| path.extension().is_some_and(|found| found == ending));
        paths.sort();
        Ok(paths)
    }

    /// What has gone wrong that the user has not been told.
    pub fn take_notices(&self) -> Vec<String> {
        self.list("notice").unwrap_or_default().into_iter().filter_map(take_notice).collect()
    }

    pub fn waiting(&self) -> Result<Vec<Waiting>> {
        waiting::list(&self.home, self.sending.delay)
    }

    /// Sends what has waited long enough and, if we are `leaving`, all that we queued, since nobody can stop it now.
    pub fn deliver(&self, leaving: bool) -> Result<()> {
        let is_due = |one: &Waiting| one.standing == Standing::Due || (leaving && one.is_ours() && !one.is_held());
        let due: Vec<_> = self.waiting()?.into_iter().filter(is_due).collect();
        if due.is_empty() && self.list("sending")?.is_empty() && self.list("sent")?.is_empty() {
            return Ok(());
        }
        // Only the holder of this lock sends, so whatever it finds half done was left by a process that died.
        let _lock = disk::lock(&self.home.join(FOLDER))?;
        for path in self.list("sending")? {
            self.give_up(&path, &Failure::Unsure(anyhow::anyhow!("the program stopped while sending it")))?;
        }
        self.list("sent")?.iter().try_for_each(|path| self.file(path))?;
        for path in self.list("retry")?.iter().filter(|path| !path.with_extension("waiting").exists()) {
            disk::remove(path)?;
        }
        for Waiting { path, .. } in due {
            let Some(claimed) = claim(&self.home, &path)? else { continue };
            let Some(why) = self.send(&claimed)? else { continue };
            // Only the first try and the last are worth a word.
            if waiting::put_off(&path, why.clone())? == 1 || leaving {
                let notice = format!("{} has not gone yet, and will be tried again: {why}", waiting::name_of(&path));
                disk::write(&path.with_extension("notice"), notice.as_bytes())?;
            }
        }
        Ok(())
    }

    /// For one that the user has asked for by name.
    pub(super) fn send_now(&self, path: &Path) -> Result<()> {
        let _lock = disk::lock(&self.home.join(FOLDER))?;
        let Some(claimed) = claim(&self.home, path)? else { bail!(GONE) };
        _ = fs::remove_file(path.with_extension("notice"));
        if let Some(why) = self.send(&claimed)? {
            bail!("{} has not gone, and stays in the outbox: {}", waiting::name_of(path), text::clean_line(&why));
        }
        take_notice(path.with_extension("notice")).map_or(Ok(()), |notice| bail!(text::clean_line(&notice)))
    }

    /// Needs the outbox's lock. Returns the reason if the message is put off, and waits again.
    fn send(&self, claimed: &Path) -> Result<Option<String>> {
        match self.sending.send(claimed) {
            Ok(()) => {
                disk::rename(claimed, &claimed.with_extension("sent"))?;
                self.file(&claimed.with_extension("sent")).map(|()| None)
            }
            Err(Failure::Deferred(why)) => {
                disk::rename(claimed, &claimed.with_extension("waiting")).map(|()| Some(format!("{why:#}")))
            }
            Err(failure) => self.give_up(claimed, &failure).map(|()| None),
        }
    }

    fn file(&self, path: &Path) -> Result<()> {
        if self.sending.file_in_sent {
            let copied = copy(&self.folders, path, Folder::Sent);
            copied.map_err(|error| error.context("a message has gone, but is not filed yet"))?;
        }
        if fs::remove_file(path.with_extension("retry")).is_ok() {
            // What was said of the earlier tries is no longer so.
            _ = fs::remove_file(path.with_extension("notice"));
        }
        disk::remove(path)
    }

    fn give_up(&self, path: &Path, failure: &Failure) -> Result<()> {
        let name = waiting::name_of(path);
        let notice = match failure {
            Failure::Refused(why) | Failure::Deferred(why) => format!("{name} was not sent: {why:#}"),
            Failure::Unsure(why) => format!("{name} may or may not have gone, and won't be sent again: {why:#}"),
        };
        let keep = || {
            copy(&self.folders, path, Folder::Drafts)?;
            let notice = format!("{}. It is kept in your drafts.", notice.trim_end_matches('.'));
            disk::write(&path.with_extension("notice"), notice.as_bytes())?;
            if let Failure::Refused(_) = failure {
                disk::write(&path.with_extension("failed"), b"")?;
            }
            disk::remove(path)
        };
        keep().map_err(|error| error.context(format!("{notice}. It stays in {}", path.display())))
    }
}

fn take_notice(path: PathBuf) -> Option<String> {
    fs::read_to_string(&path).ok().filter(|_| fs::remove_file(&path).is_ok())
}

/// Puts a message beyond the reach of undo, unless undo came first or its request was never completed.
fn claim(home: &Path, path: &Path) -> Result<Option<PathBuf>> {
    let _lock = disk::lock(home)?;
    if (Journal { home }).needs_recovery() || !path.exists() {
        return Ok(None);
    }
    let claimed = path.with_extension("sending");
    disk::rename(path, &claimed)?;
    // Were the new name lost with the power, the message would be sent again.
    disk::settle(&home.join(FOLDER));
    Ok(Some(claimed))
}

/// Under a name of its own, so that doing it again makes no second copy. The folder may be on another disk.
fn copy(folders: &Folders, path: &Path, folder: Folder) -> Result<()> {
    let unique = format!("{}.attendant", path.file_stem().unwrap_or_default().display());
    let flags = Flags::default().marked(false, false).with('D', folder == Folder::Drafts);
    disk::write(&folders.path(folder, &unique, &flags), &fs::read(path)?)
}

/// Makes a draft of a message that waits.
pub(super) fn withdraw(home: &Path, folders: &Folders, path: &Path) -> Result<()> {
    let _lock = disk::lock(&home.join(FOLDER))?;
    let Some(claimed) = claim(home, path)? else { bail!(GONE) };
    copy(folders, &claimed, Folder::Drafts)?;
    disk::write(&path.with_extension("failed"), b"")?;
    disk::remove(&claimed)
}

/// For a file that undo finds changed: `Ok(true)` if it was a message in the outbox that failed to go.
pub fn check_undo(home: &Path, file: &Path) -> Result<bool> {
    let is_there = |ending| home.join(file).with_extension(ending).exists();
    if !file.starts_with(FOLDER) || is_there("waiting") {
        return Ok(false);
    }
    ensure!(!is_there("sending") || is_there("failed"), "that message is on its way out, and can't be stopped now");
    if !is_there("failed") {
        bail!("that message has already gone, so it can't be taken back, and neither can what came before it");
    }
    Ok(true)
}
