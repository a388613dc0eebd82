//! Runs one sync program, and makes a line for the user out of what it complains of.

use std::fmt;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::Extras;
use crate::store::sending::Line;
use crate::store::text;

pub(super) const GLANCE: Duration = Duration::from_millis(25);
/// Starts a line from one of our own scripts, which the user must see even if the program succeeds.
pub const REMARK: &str = "attendant: ";
/// How much of the end of a program's output is looked at, and how much of that is passed on.
const MAX_OUTPUT: u64 = 1 << 20;
const MAX_LINES: usize = 3;
const MAX_COMPLAINT: usize = 400;
/// When its token is refused, mbsync says this among its first bytes, and then waits minutes for the server to hang up.
const STUCK: &str = "IMAP wants more steps";
const EARLY: u64 = 4096;
/// vdirsyncer asks before it makes the folder of each collection that it finds.
const MAX_COLLECTIONS: usize = 1000;

/// Words in a complaint, and what they mean for the user. The first that fits is given.
const ADVICE: [(&[&str], &str); 7] = [
    (&["does not match hostname"], "the server's certificate is for another name; connect by that name"),
    (
        &["mechanism(s) not available"],
        "mbsync needs a SASL plugin for XOAUTH2, such as Debian's libsasl2-modules-kdexoauth2",
    ),
    (&["AUTHENTICATIONFAILED", "AUTHENTICATE", "LOGIN failed", STUCK, "401,"], "the server refused the login"),
    (&["certificate"], "the server's certificate is neither trusted nor pinned"),
    (&["completely emptied"], "if you meant to delete the last item there, run `attendant sync --force-delete`"),
    (&["vdirsyncer discover", "Not Found"], "if a calendar has come or gone, run `attendant sync --discover`"),
    (
        &["unexpected EOF", "unexpected eof", "payload is not completed", "Server disconnected", "Connection reset"],
        "the line dropped, and the next sync carries on",
    ),
];

#[derive(Debug, Clone)]
pub enum Program {
    /// Each with its configuration file, in whose folder it runs.
    Mbsync(PathBuf),
    Vdirsyncer(PathBuf),
    /// Runs in the home.
    Own(Line),
}

/// What a sync is busy with.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Step {
    Waiting,
    Mail,
    Discovery,
    Collections,
    Own(String),
}

impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Waiting => write!(out, "Waiting for another sync"),
            Self::Mail => write!(out, "Syncing mail"),
            Self::Discovery => write!(out, "Looking for calendars and address books"),
            Self::Collections => write!(out, "Syncing calendars and contacts"),
            Self::Own(program) => write!(out, "Running {program}"),
        }
    }
}

impl Program {
    /// Where it is installed, or else how to install it.
    pub fn find(&self) -> Result<PathBuf> {
        let (name, package) = match self {
            Self::Mbsync(_) => ("mbsync", "isync"),
            Self::Vdirsyncer(_) => ("vdirsyncer", "vdirsyncer"),
            Self::Own(line) => return line.find(),
        };
        Line::Text(name.into()).find().ok().with_context(|| {
            format!(
                "{name} is not installed; get it with `sudo apt install {package}`, or under that name from dnf, \
                 pacman or brew"
            )
        })
    }

    pub(super) fn run(&self, extras: Extras, home: &Path, goes_on: &mut dyn FnMut(&Step) -> bool) -> Result<()> {
        let program = std::path::absolute(self.find()?)?;
        let name = program.file_name().unwrap_or_default().to_string_lossy();
        let mut run = |mut command: Command, step: Step| {
            let input = if step == Step::Discovery { "y\n".repeat(MAX_COLLECTIONS) } else { String::new() };
            watch(&mut command, &input, &mut || goes_on(&step)).with_context(|| name.to_string())
        };
        let configured = |file: &Path, arguments: &[&str]| -> Result<Command> {
            let file = std::path::absolute(file)?;
            ensure!(file.is_file(), "{name}: there is no {}", file.display());
            let mut command = Command::new(&program);
            command.current_dir(file.parent().unwrap_or(home)).arg("-c").arg(&file).args(arguments);
            Ok(command)
        };
        match self {
            Self::Mbsync(file) => run(configured(file, &["--all", "--quiet"])?, Step::Mail),
            Self::Vdirsyncer(file) => {
                if extras.discover {
                    run(configured(file, &["discover", "--no-list"])?, Step::Discovery)?;
                    run(configured(file, &["metasync"])?, Step::Discovery)?;
                }
                let arguments: &[_] = if extras.force_delete { &["sync", "--force-delete"] } else { &["sync"] };
                run(configured(file, arguments)?, Step::Collections)
            }
            Self::Own(line) => {
                let mut command = Command::new(&program);
                command.args(line.command()?.get_args()).current_dir(home);
                run(command, Step::Own(name.to_string()))
            }
        }
    }
}

/// Its input and output are files, so that neither it nor we can be kept waiting by a pipe.
fn watch(command: &mut Command, input: &str, goes_on: &mut dyn FnMut() -> bool) -> Result<()> {
    let (mut answers, written) = (tempfile::tempfile()?, tempfile::NamedTempFile::new()?);
    let (mut output, written) = (written.reopen()?, written.into_file());
    let mut length = 0;
    answers.write_all(input.as_bytes())?;
    answers.rewind()?;
    let mut child = command.stdin(answers).stdout(Stdio::null()).stderr(written).spawn()?;
    let status = loop {
        if !goes_on() {
            // Both programs keep a journal, and carry on from it.
            _ = child.kill().and_then(|()| child.wait());
            bail!("it was stopped");
        }
        let before = std::mem::replace(&mut length, output.metadata()?.len());
        if length > before && length < EARLY && end_of(&mut output)?.contains(STUCK) {
            _ = child.kill();
        }
        match child.try_wait()? {
            Some(status) => break status,
            None => std::thread::sleep(GLANCE),
        }
    };
    let output = end_of(&mut output)?;
    let mut said: Vec<_> = output.lines().filter_map(|line| line.strip_prefix(REMARK)).map(String::from).collect();
    if !status.success() {
        said.push(complaint(&output).unwrap_or_else(|| format!("it ended with {status}")));
    }
    ensure!(said.is_empty(), "{}", said.join("; "));
    Ok(())
}

fn end_of(file: &mut File) -> Result<String> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(MAX_OUTPUT)))?;
    file.take(MAX_OUTPUT).read_to_end(&mut bytes)?;
    Ok(text::clean(&String::from_utf8_lossy(&bytes)))
}

/// vdirsyncer marks its errors among its other lines, and mbsync its notices among its errors.
fn complaint(output: &str) -> Option<String> {
    let marked = |line| ["error: ", "critical: "].iter().find_map(|mark| str::strip_prefix(line, mark));
    let has_marks = output.lines().any(|line| marked(line).is_some());
    let is_noise = |line: &str| {
        ["Notice", "Maildir notice", "[SASL-", "Use `-vdebug`", REMARK].iter().any(|s| line.starts_with(s))
    };
    let mut lines = Vec::new();
    for line in output.lines().filter_map(|line| if has_marks { marked(line) } else { Some(line) }).map(str::trim) {
        let line = line.trim_start_matches("Unknown error occurred").trim_start_matches([':', ' ']);
        // Of a fingerprint that differs, vdirsyncer says nothing but the two, as Python's bytes.
        let line = if line.contains("(b'") || line.contains("(b\"") { "it has another certificate" } else { line };
        if !line.is_empty() && !is_noise(line) && !lines.contains(&line) && lines.len() < MAX_LINES {
            lines.push(line);
        }
    }
    let said: String = lines.join(" ").chars().take(MAX_COMPLAINT).collect();
    let advice = ADVICE.iter().find(|(signs, _)| signs.iter().any(|sign| said.contains(sign)));
    (!said.is_empty()).then(|| advice.map_or_else(|| said.clone(), |(_, advice)| format!("{advice} ({said})")))
}
