//! Session files: one JSON object a line, written as each turn ends.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use serde::{Deserialize, Serialize};

use super::choice::Caution;
use super::lines::{self, Line};
use super::view::Pointing;
use crate::execute::Status;
use crate::language::{Expr, Situation};
use crate::parser::{MAX_HISTORY, Utterance};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// The parser chose the program.
    #[default]
    Turn,
    /// An earlier correction stood in for the parser.
    Recalled,
    /// A command stood for the program.
    Command,
    /// The user gave the program, in place of that of the line before.
    Correction,
}

/// One line. A session written by hand can leave out what has a default.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub version: u32,
    #[serde(default)]
    pub kind: Kind,
    pub utterance: String,
    #[serde(default)]
    pub situation: Situation,
    pub program: Expr,
    #[serde(default)]
    pub confidence: f32,
    #[serde(flatten)]
    pub caution: Caution,
    #[serde(default)]
    pub status: Option<Status>,
    #[serde(default)]
    pub reply: String,
    #[serde(flatten)]
    pub moment: Moment,
    #[serde(default)]
    pub model: String,
    #[serde(default = "usual_history")]
    pub history: usize,
    /// What to point out when the turn is played.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub caption: String,
    /// Whether playing the turn also shows how it reads with less of the conversation.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub compare: bool,
    /// What the full screen's cursor stood on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pointing: Option<Pointing>,
}

impl Line for Record {
    const VERSION: u32 = 1;
}

pub const fn usual_history() -> usize {
    3
}

/// A time, as the fields `clock` and `zone`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Written", into = "Written")]
pub struct Moment(pub ZonedDateTime);

#[derive(Serialize, Deserialize)]
struct Written {
    /// Local time with its offset, which tells apart the two readings of an hour that the clock repeats.
    clock: String,
    /// The IANA name, if the zone has one.
    #[serde(default)]
    zone: Option<String>,
}

impl From<Moment> for Written {
    fn from(Moment(now): Moment) -> Self {
        let zone = now.time_zone().iana_name().map(String::from);
        Self { clock: now.strftime("%Y-%m-%dT%H:%M:%S%:z").to_string(), zone }
    }
}

impl TryFrom<Written> for Moment {
    type Error = String;

    fn try_from(Written { clock, zone }: Written) -> Result<Self, String> {
        let by_offset = || format!("{clock}[{}]", clock.get(clock.len().checked_sub(6)?..)?).parse().ok();
        let by_name = |instant: Timestamp| Some(instant.to_zoned_datetime(TimeZone::get(zone.as_ref()?).ok()?));
        let now = clock.parse().ok().and_then(by_name).or_else(by_offset);
        let now = now.filter(|now| super::clock::YEARS.contains(&now.year()));
        now.map(Self).ok_or_else(|| "its clock is not a time such as 2027-03-10T10:00:00+01:00".into())
    }
}

/// The valid lines of a session file, of which there must be one.
pub fn read(path: &Path, warnings: &mut Vec<String>) -> Result<Vec<Record>> {
    let known = warnings.len();
    let records = lines::read(path, warnings)?;
    let why = warnings.get(known).map(|first| format!(" ({first})")).unwrap_or_default();
    ensure!(!records.is_empty(), "{} holds no turns{why}", path.display());
    Ok(records)
}

/// The session files in a folder, the one written last at the end.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut paths: Vec<PathBuf> = paths.filter(|path| path.extension().is_some_and(|end| end == "jsonl")).collect();
    paths.sort_by_cached_key(|path| (fs::metadata(path).and_then(|file| file.modified()).ok(), path.clone()));
    paths
}

/// One record for each turn: its last correction, if it has any.
pub fn settled(records: &[Record]) -> Vec<&Record> {
    let corrects = |old: &Record, new: &Record| new.kind == Kind::Correction && old.utterance == new.utterance;
    records.chunk_by(corrects).filter_map(<[_]>::last).collect()
}

/// The last of these turns, after as many of the others as a parser can see.
pub fn turns(settled: &[&Record]) -> Vec<Utterance> {
    let seen = &settled[settled.len().saturating_sub(MAX_HISTORY + 1)..];
    seen.iter().map(|record| Utterance { text: record.utterance.clone(), situation: record.situation }).collect()
}

/// One conversation's records, and its file. That is made at the first turn, so a chat without turns leaves none.
pub struct Session {
    /// `None` to save nothing.
    pub folder: Option<PathBuf>,
    /// For the next record.
    pub pointing: Option<Pointing>,
    file: Option<File>,
    records: Vec<Record>,
    /// How many of the records are in a file.
    saved: usize,
}

impl Session {
    pub fn new(folder: Option<PathBuf>) -> Self {
        Self { folder, pointing: None, file: None, records: Vec::new(), saved: 0 }
    }

    pub fn records(&self) -> &[Record] {
        &self.records
    }

    /// Goes on in the file that these records were read from.
    pub fn reopen(&mut self, path: &Path, records: Vec<Record>) -> io::Result<()> {
        let file = self.folder.as_ref().map(|_| lines::open_at_end(path)).transpose()?;
        (self.file, self.saved, self.records) = (file, records.len(), records);
        Ok(())
    }

    pub fn append(&mut self, record: Record) -> io::Result<()> {
        let (now, kind) = (record.moment.0.clone(), record.kind);
        self.records.push(record);
        let Some(folder) = &self.folder else { return Ok(()) };
        let mut lines = Vec::new();
        for record in &self.records[self.saved..] {
            serde_json::to_writer(&mut lines, record)?;
            lines.push(b'\n');
        }
        // After a failed write the file may end in half a line, so the next turn starts another.
        let mut file = self.file.take().map_or_else(|| create(folder, &now), Ok)?;
        file.write_all(&lines)?;
        // A correction is somebody's work, and worth the wait for the disk.
        if kind == Kind::Correction {
            file.sync_data()?;
        }
        (self.file, self.saved) = (Some(file), self.records.len());
        Ok(())
    }
}

fn create(folder: &Path, now: &ZonedDateTime) -> io::Result<File> {
    fs::create_dir_all(folder)?;
    // The random part keeps apart chats that start in the same second. `tempfile` gives the file mode 0600.
    let prefix = now.strftime("%Y-%m-%dT%H%M%S-").to_string();
    let file = tempfile::Builder::new().prefix(&prefix).suffix(".jsonl").append(true).tempfile_in(folder)?;
    Ok(file.keep()?.0)
}
