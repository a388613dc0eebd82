//! Runs the commands that the settings name. No shell is involved, and nothing from a message becomes an option.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;

use super::Failure;
use crate::store::{disk, locations, mail, text};

const PATIENCE: Duration = Duration::from_secs(120);
/// How much of a command's complaint is passed on.
const MAX_COMPLAINT: u64 = 500;

/// A program and its arguments.
#[derive(Debug, Clone, Deserialize)]
#[serde(untagged, expecting = "a command must be text in quotes, or a list of them")]
pub enum Line {
    /// Cut at white space.
    Text(String),
    Words(Vec<String>),
}

impl Line {
    /// The program, with `~/` spelled out there and in the arguments.
    pub fn command(&self) -> Result<Command> {
        let words: Vec<&str> = match self {
            Self::Text(text) => text.split_whitespace().collect(),
            Self::Words(words) => words.iter().map(String::as_str).collect(),
        };
        let mut words = words.into_iter().map(|word| locations::resolve(word, Path::new("")));
        let mut command = Command::new(words.next().context("the command is empty")??);
        command.args(words.collect::<Result<Vec<_>>>()?);
        Ok(command)
    }

    pub fn find(&self) -> Result<PathBuf> {
        let program = PathBuf::from(self.command()?.get_program());
        let folders = match program.components().count() {
            1 => std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect(),
            _ => vec![PathBuf::new()],
        };
        let found = folders.into_iter().map(|folder| folder.join(&program)).find(|path| is_program(path));
        found.with_context(|| format!("there is no program {}", program.display()))
    }

    /// Its input is a file rather than a pipe, which our
    /// death would cut short into a message that looks whole.
    pub(super) fn sendmail(&self, file: &Path) -> Result<(), Failure> {
        let mut command = self.command().map_err(Failure::Refused)?;
        let input = wire_copy(file, command.arg("-i")).map_err(Failure::Refused)?;
        run(command.stdin(input).stdout(Stdio::null())).map(drop)
    }

    /// The first line that the command prints, when it runs in this folder or else in ours.
    pub fn secret_in(&self, folder: Option<&Path>) -> Result<String> {
        let mut command = self.command()?;
        folder.inspect(|folder| _ = command.current_dir(folder));
        let output = run(command.stdin(Stdio::null()).stdout(Stdio::piped())).map_err(Failure::into_error)?.stdout;
        let password = output.and_then(|output| BufReader::new(output).lines().next()?.ok()).unwrap_or_default();
        ensure!(!password.is_empty(), "it printed nothing");
        Ok(password)
    }
}

/// Not every sendmail drops the Bcc line, so a message with one has its recipients named after `--` instead.
fn wire_copy(file: &Path, command: &mut Command) -> Result<File> {
    let bytes = disk::read(file)?;
    let message = mail::read(&bytes, jiff::Timestamp::now)?;
    if message.bcc.is_empty() {
        command.arg("-t");
        return Ok(File::open(file)?);
    }
    command.arg("--").args([message.to, message.cc, message.bcc].concat().into_iter().map(|one| one.email));
    let mut copy = tempfile::tempfile()?;
    copy.write_all(&mail::without_bcc(&bytes)).and_then(|()| copy.rewind())?;
    Ok(copy)
}

fn is_program(path: &Path) -> bool {
    #[cfg(unix)]
    let runs = |found: &std::fs::Metadata| std::os::unix::fs::MetadataExt::mode(found) & 0o111 != 0;
    #[cfg(not(unix))]
    let runs = |_: &std::fs::Metadata| true;
    path.metadata().is_ok_and(|found| found.is_file() && runs(&found))
}

/// Returns the child once it has succeeded.
fn run(command: &mut Command) -> Result<Child, Failure> {
    let program = command.get_program().display().to_string();
    let mut start = || -> std::io::Result<_> {
        let complaints = tempfile::tempfile()?;
        Ok((command.stderr(complaints.try_clone()?).spawn()?, complaints))
    };
    let (mut child, mut complaints) =
        start().map_err(|error| Failure::Refused(anyhow!("can't run {program}: {error}")))?;
    let began = Instant::now();
    let status = loop {
        match child.try_wait() {
            Ok(Some(status)) => break status,
            Ok(None) if began.elapsed() < PATIENCE => std::thread::sleep(Duration::from_millis(5)),
            _ => {
                _ = child.kill().and_then(|()| child.wait());
                return Err(Failure::Unsure(anyhow!("{program} did not finish in {} seconds", PATIENCE.as_secs())));
            }
        }
    };
    if status.success() {
        return Ok(child);
    }
    let mut said = Vec::new();
    _ = complaints.rewind().and_then(|()| complaints.take(MAX_COMPLAINT).read_to_end(&mut said));
    let said = text::clean_line(&String::from_utf8_lossy(&said));
    let error = anyhow!("{program} ended with {status}{}{said}", if said.is_empty() { "" } else { ": " });
    Err(kind_of_failure(status.code(), &said)(error))
}

/// By the statuses of sysexits.h, which sendmail commands use.
fn kind_of_failure(status: Option<i32>, said: &str) -> fn(anyhow::Error) -> Failure {
    const NO_HOST: i32 = 68;
    const IO_ERROR: i32 = 74;
    const TEMPORARY: i32 = 75;
    const PROTOCOL: i32 = 76;
    // msmtp gives a 4xx reply the same status as a 5xx, so only its words tell them apart.
    let reply = said.split_once("server message: ").and_then(|(_, reply)| reply.chars().next());
    match (status, reply) {
        (Some(_), Some('4')) => Failure::Deferred,
        (Some(_), Some('5')) => Failure::Refused,
        // One that was killed, or whose line dropped or timed out, may have got anywhere.
        (None | Some(IO_ERROR | PROTOCOL), _) => Failure::Unsure,
        (Some(NO_HOST | TEMPORARY), _) => Failure::Deferred,
        _ => Failure::Refused,
    }
}
