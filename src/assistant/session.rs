//! Session files: one JSON object a line, written as each turn ends.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use jiff::ZonedDateTime;
use serde::Serialize;

use crate::execute::Status;
use crate::language::Situation;

/// Each line carries it, so that files can be cut and joined.
pub const VERSION: u32 = 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// The parser chose the program.
    Turn,
    /// A command stood for the program.
    Command,
    /// The user gave the program, in place of that of the line before.
    Correction,
}

#[derive(Serialize)]
pub struct Record<'a> {
    pub version: u32,
    pub kind: Kind,
    pub utterance: &'a str,
    pub situation: Situation,
    pub program: String,
    pub confidence: f32,
    pub status: Status,
    pub reply: &'a str,
    /// Local time with its offset, which tells apart the two readings of an hour that the clock repeats.
    pub clock: String,
    /// The IANA name, if the zone has one.
    pub zone: Option<&'a str>,
    pub model: &'a str,
    pub history: usize,
}

/// The file of one conversation. It is made at the first turn, so that a chat without turns leaves none.
pub struct Session {
    folder: PathBuf,
    file: Option<File>,
}

impl Session {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, file: None }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn append(&mut self, record: &Record, now: &ZonedDateTime) -> io::Result<()> {
        let mut line = serde_json::to_vec(record)?;
        line.push(b'\n');
        // After a failed write the file may end in half a line, so the next turn starts another.
        let mut file = self.file.take().map_or_else(|| create(&self.folder, now), Ok)?;
        file.write_all(&line)?;
        // A correction is somebody's work, and worth the wait for the disk.
        if record.kind == Kind::Correction {
            file.sync_data()?;
        }
        self.file = Some(file);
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
