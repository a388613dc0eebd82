//! Where a message waits before it leaves. The ending of its name says how far it has got.
//!
//! | ending | means | after a crash |
//! | --- | --- | --- |
//! | `waiting` | undo can still remove it | it is sent |
//! | `sending` | the transport has it | it goes to the drafts, and is never sent again |
//! | `sent` | it has gone | it is filed |
//! | `failed` | an empty mark that it did not go, for undo | |
//! | `notice` | what went wrong, until the user is told | |

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use jiff::Timestamp;

use super::{Failure, Sending};
use crate::store::journal::Journal;
use crate::store::mail::{self, Flags, Folders};
use crate::store::{disk, text};
use crate::world::Folder;

pub const FOLDER: &str = "outbox";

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

impl Outbox {
    /// Where to write a message for it to be sent. The names sort by age.
    pub fn fresh_path(&self) -> PathBuf {
        let name = format!("{}{}{}.waiting", Timestamp::now().as_microsecond(), own_mark(), text::random_id());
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
        let take = |path: PathBuf| fs::read_to_string(&path).ok().filter(|_| fs::remove_file(&path).is_ok());
        self.list("notice").unwrap_or_default().into_iter().filter_map(take).collect()
    }

    /// Sends what has waited long enough and, if we are `leaving`, all that we queued, since nobody can stop it now.
    pub fn deliver(&self, leaving: bool) -> Result<()> {
        let is_due = |path: &PathBuf| {
            let age = path.metadata().and_then(|found| found.modified()).map(|time| time.elapsed());
            age.is_ok_and(|age| age.is_ok_and(|age| age >= self.sending.delay))
                || (leaving && path.file_name().is_some_and(|name| name.to_string_lossy().contains(&own_mark())))
        };
        let due: Vec<_> = self.list("waiting")?.into_iter().filter(is_due).collect();
        if due.is_empty() && self.list("sending")?.is_empty() && self.list("sent")?.is_empty() {
            return Ok(());
        }
        // Only the holder of this lock sends, so whatever it finds half done was left by a process that died.
        let _lock = disk::lock(&self.home.join(FOLDER))?;
        for path in self.list("sending")? {
            self.give_up(&path, &Failure::Unsure(anyhow::anyhow!("the program stopped while sending it")))?;
        }
        self.list("sent")?.iter().try_for_each(|path| self.file(path))?;
        for path in due {
            let Some(claimed) = self.claim(&path)? else { continue };
            match self.sending.send(&claimed) {
                Ok(()) => {
                    disk::rename(&claimed, &path.with_extension("sent"))?;
                    self.file(&path.with_extension("sent"))?;
                }
                Err(failure) => self.give_up(&claimed, &failure)?,
            }
        }
        Ok(())
    }

    /// Puts a message beyond the reach of undo, unless undo came first or its request was never completed.
    fn claim(&self, path: &Path) -> Result<Option<PathBuf>> {
        let _lock = disk::lock(&self.home)?;
        if (Journal { home: &self.home }).needs_recovery() || !path.exists() {
            return Ok(None);
        }
        let claimed = path.with_extension("sending");
        disk::rename(path, &claimed)?;
        // Were the new name lost with the power, the message would be sent again.
        disk::settle(&self.home.join(FOLDER));
        Ok(Some(claimed))
    }

    /// Under a name of its own, so that doing it again makes no second copy. The folder may be on another disk.
    fn copy(&self, path: &Path, folder: Folder) -> Result<()> {
        let unique = format!("{}.attendant", path.file_stem().unwrap_or_default().display());
        let flags = Flags::default().marked(false, false).with('D', folder == Folder::Drafts);
        disk::write(&self.folders.path(folder, &unique, &flags), &fs::read(path)?)
    }

    fn file(&self, path: &Path) -> Result<()> {
        if self.sending.file_in_sent {
            self.copy(path, Folder::Sent).map_err(|error| error.context("a message has gone, but is not filed yet"))?;
        }
        disk::remove(path)
    }

    fn give_up(&self, path: &Path, failure: &Failure) -> Result<()> {
        let message = mail::read(&fs::read(path)?, Timestamp::now);
        let name = message.map_or("a message".into(), |message| {
            let to: Vec<_> = message.to.iter().chain(&message.cc).map(|one| one.email.as_str()).collect();
            let subject = if message.subject.is_empty() { String::new() } else { format!(" \"{}\"", message.subject) };
            format!("the message{subject} to {}", to.join(", "))
        });
        let notice = match failure {
            Failure::Refused(why) => format!("{name} was not sent: {why:#}"),
            Failure::Unsure(why) => format!("{name} may or may not have gone, and won't be sent again: {why:#}"),
        };
        let keep = || {
            self.copy(path, Folder::Drafts)?;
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
