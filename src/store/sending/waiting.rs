//! What waits in the outbox, and why. Mail that is stale, or came with a copy of a home, leaves only if the user says so.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::FOLDER;
use crate::store::{disk, mail, text};

/// What is later than this may no longer be what the user would say.
pub const STALE: SignedDuration = SignedDuration::from_hours(6);
/// The seconds before each further try. The last is repeated.
const PAUSES: [i64; 5] = [3, 60, 300, 600, 900];
pub const WHEN: &str = "while a chat or `attendant sync` runs";
const VERSION: u32 = 1;
const ID_LENGTH: usize = 6;

/// Part of the name of each message that is queued in this home. A copy of the home has another.
pub fn home_mark(home: &Path) -> String {
    let found = home.metadata().ok();
    #[cfg(unix)]
    let inode = found.as_ref().map(std::os::unix::fs::MetadataExt::ino);
    #[cfg(not(unix))]
    let inode = ();
    let identity = (home.canonicalize().ok(), inode, found.and_then(|found| found.created().ok()));
    format!(".H{}", text::fingerprint(format!("{identity:?}").as_bytes()))
}

/// Kept beside a message that the server has put off.
#[derive(Debug, Serialize, Deserialize)]
struct Retry {
    version: u32,
    tries: usize,
    next: Timestamp,
    why: String,
}

impl Retry {
    fn of(message: &Path) -> Option<Self> {
        let retry: Self = serde_json::from_slice(&disk::read(&message.with_extension("retry")).ok()?).ok()?;
        (retry.version == VERSION).then_some(retry)
    }
}

/// Notes a try that may succeed later, and returns how many there have been.
pub fn put_off(message: &Path, why: String) -> Result<usize> {
    let before = Retry::of(message).map_or(0, |retry| retry.tries);
    let next = Timestamp::now() + SignedDuration::from_secs(PAUSES[before.min(PAUSES.len() - 1)]);
    let retry = Retry { version: VERSION, tries: before.saturating_add(1), next, why };
    disk::write(&message.with_extension("retry"), &serde_json::to_vec(&retry)?)?;
    Ok(retry.tries)
}

#[derive(Debug, Clone, PartialEq)]
pub enum Standing {
    Due,
    /// Its time has not come.
    Early,
    /// The reason, until the next try.
    PutOff(String),
    Stale,
    Copied,
}

#[derive(Debug, Clone)]
pub struct Waiting {
    pub path: PathBuf,
    /// When it was first to leave.
    pub due: Timestamp,
    pub standing: Standing,
}

pub fn shown(time: Timestamp, zone: &TimeZone) -> String {
    time.to_zoned_datetime(zone.clone()).strftime("%a %-d %b %Y, %H:%M").to_string()
}

/// Oldest first.
pub fn list(home: &Path, delay: Duration) -> Result<Vec<Waiting>> {
    let mut paths = disk::list(&home.join(FOLDER))?;
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "waiting"));
    paths.sort();
    Ok(paths.into_iter().filter_map(|path| Waiting::read(path, home, delay)).collect())
}

/// A line for each message that waits, for a chat that sends nothing.
pub fn stranded(home: &Path, zone: &TimeZone) -> Vec<String> {
    let all = list(home, Duration::ZERO).unwrap_or_default();
    all.iter().map(|message| message.describe(zone, Some("sending is off"))).collect()
}

/// "the message "Lunch" to dan@example.org".
pub fn name_of(path: &Path) -> String {
    name_from(&disk::read(path).unwrap_or_default())
}

pub fn name_from(bytes: &[u8]) -> String {
    mail::read(bytes, Timestamp::now).map_or("a message".into(), |message| {
        let to: Vec<_> = message.recipients().map(|one| one.email.as_str()).collect();
        let subject = if message.subject.is_empty() { String::new() } else { format!(" \"{}\"", message.subject) };
        format!("the message{subject} to {}", to.join(", "))
    })
}

impl Waiting {
    /// `None` if it has just gone.
    fn read(path: PathBuf, home: &Path, delay: Duration) -> Option<Self> {
        let (name, now) = (path.file_name()?.to_string_lossy(), Timestamp::now());
        let written = Timestamp::try_from(path.metadata().ok()?.modified().ok()?).ok()?;
        // A copy may have a new time, and a letter for later has the one at which it was due in its name.
        let named = name.split('.').next()?.parse().ok().and_then(|time| Timestamp::from_microsecond(time).ok());
        let due = named.map_or(written, |named| named.min(written)).checked_add(delay).ok()?;
        // Release 0.1 made no mark.
        let standing = match Retry::of(&path) {
            _ if name.contains(".H") && !name.contains(&home_mark(home)) => Standing::Copied,
            _ if now.duration_since(due) > STALE => Standing::Stale,
            Some(retry) if now < retry.next => Standing::PutOff(retry.why),
            None if now < due => Standing::Early,
            _ => Standing::Due,
        };
        Some(Self { path, due, standing })
    }

    /// What the user calls it by. Unlike a number, it stays the same while others come and go.
    pub fn id(&self) -> String {
        let hash = text::fingerprint(self.path.file_name().unwrap_or_default().as_encoded_bytes());
        hash[hash.len() - ID_LENGTH..].to_owned()
    }

    pub fn is_held(&self) -> bool {
        matches!(self.standing, Standing::Stale | Standing::Copied)
    }

    /// What it is and why it waits. `hindrance` is what keeps all mail from leaving, if anything does.
    pub fn describe(&self, zone: &TimeZone, hindrance: Option<&str>) -> String {
        let due = shown(self.due, zone);
        let ask = "It goes only if you say so, with `attendant outbox`";
        let why = match (hindrance, &self.standing) {
            (Some(hindrance), _) => format!("and can't leave, since {hindrance}"),
            (_, Standing::Due) => format!("since {due}, and leaves {WHEN}"),
            (_, Standing::Early) => format!("until {due}, and then leaves {WHEN}"),
            (_, Standing::PutOff(why)) => format!("and will be tried again {WHEN}: {why}"),
            (_, Standing::Stale) => format!("since {due}, which is too long ago. {ask}"),
            (_, Standing::Copied) => format!("of a home that was copied or moved, so it may have gone already. {ask}"),
        };
        text::clean_line(&format!("{} is waiting in the outbox {why}", name_of(&self.path)))
    }
}
