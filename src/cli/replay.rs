//! `attendant replay`, `demo`, `export` and `sessions`

use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;
use jiff::ZonedDateTime;

use super::Flags;
use crate::assistant::session::{self, Record};
use crate::assistant::{Model, Replay, Scratch, lines, page};
use crate::store::Store;
use crate::ui;
use crate::world::World;

macro_rules! demos {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../sessions/", $name, ".jsonl")))),*] };
}

const DEMOS: [(&str, &str); 7] = demos!["cancel", "earlier", "copy", "compound", "condition", "unused", "manager"];

#[derive(Debug, clap::Args)]
pub struct ReplaySession {
    /// A session file, or the name of one in the home [default: the latest]
    session: Option<PathBuf>,
    /// Let the model read each turn afresh, where otherwise the saved programs run
    #[arg(long)]
    live: bool,
    /// Save each branch as a session file in this folder
    #[arg(long, value_name = "DIR")]
    branches: Option<PathBuf>,
    /// Print the whole conversation, as is done without a terminal
    #[arg(long)]
    text: bool,
}

impl ReplaySession {
    pub fn run(self, flags: &Flags) -> Result<ExitCode> {
        ensure!(!flags.read_only || self.branches.is_none(), "--branches can't go with --read-only");
        let (file, home) = (find(self.session.as_deref(), flags)?, flags.home()?);
        let (records, name) = (read(&file)?, file.file_stem().unwrap_or_default().display());
        let now = records[0].moment.0.clone();
        let (title, model, world) =
            (format!("{name}, on the mock"), Model::from(flags.parser()?).remembering(), mock(&now)?);
        let mut replay = Replay { title, records, world, model, live: false, branches: None };
        // A session doesn't hold its world. The user's home has moved on, but may still be closer to it than the mock.
        let fidelity = replay.fidelity();
        if fidelity < replay.records.len() && home.join("config.toml").exists() {
            let mock = std::mem::replace(&mut replay.world, Scratch::copy(&Store::open_read_only(&home, &now)?, &now));
            if replay.fidelity() > fidelity {
                replay.title = format!("{name}, on a copy of your home");
            } else {
                replay.world = mock;
            }
        }
        present(vec![Replay { live: self.live, branches: self.branches, ..replay }], self.text)
    }
}

#[derive(Debug, clap::Args)]
pub struct Demo {
    /// Which to play [default: all]
    #[arg(value_name = "NAME", value_parser = PossibleValuesParser::new(DEMOS.map(|(name, _)| name)))]
    names: Vec<String>,
    /// Print the conversations, as is done without a terminal. Fails if the model reads a turn otherwise than expected
    #[arg(long)]
    text: bool,
}

impl Demo {
    pub fn run(self, flags: &Flags) -> Result<ExitCode> {
        let model = Model::from(flags.parser()?).remembering();
        let wanted =
            DEMOS.into_iter().filter(|(name, _)| self.names.is_empty() || self.names.iter().any(|one| one == name));
        present(wanted.map(|one| demo(one, model.clone())).collect::<Result<_>>()?, self.text)
    }
}

fn demo((name, text): (&str, &str), model: Model) -> Result<Replay> {
    let mut faults = Vec::new();
    let records: Vec<Record> = lines::parse(text.as_bytes(), Path::new(name), &mut faults);
    ensure!(faults.is_empty(), "{}", faults.join("; "));
    let (title, world) = (format!("Demo: {name}"), mock(&records[0].moment.0)?);
    Ok(Replay { title, records, world, model, live: true, branches: None })
}

#[derive(Debug, clap::Args)]
pub struct Export {
    /// A session file, the name of one in the home, or the name of a demo [default: the latest]
    session: Option<PathBuf>,
    /// Only the turn with this number, counted from 1
    #[arg(long, value_name = "N")]
    turn: Option<usize>,
    /// A new file for the page [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Export {
    pub fn run(self, flags: &Flags) -> Result<()> {
        let file = find(self.session.as_deref(), flags)?;
        let page = match DEMOS.into_iter().find(|(name, _)| file == Path::new(name) && !file.is_file()) {
            Some(named) => {
                let replay = demo(named, flags.parser()?.into())?;
                let (assistant, _) = replay.play(replay.records.len());
                let captioned = assistant.records().iter().zip(&replay.records);
                let captioned =
                    captioned.map(|(played, saved)| Record { caption: saved.caption.clone(), ..played.clone() });
                page::html(&Vec::from_iter(captioned), self.turn, assistant.model())?
            }
            None if !file.exists() => {
                let demos = DEMOS.map(|(name, _)| name).join(", ");
                anyhow::bail!("{} is no file, no saved chat and none of the demos: {demos}", file.display())
            }
            None => page::html(&read(&file)?, self.turn, &flags.parser()?.into())?,
        };
        self.out.map_or_else(|| super::print(&page), |out| page::save(&page, &out))
    }
}

/// Prints a row for each session in the home, the latest last.
pub fn list(flags: &Flags) -> Result<()> {
    for file in session::files(&flags.sessions()?) {
        match read(&file) {
            Ok(records) => {
                let (name, turns) = (file.file_stem().unwrap_or_default().display(), session::settled(&records).len());
                super::print(&format!("{name} {turns:4}  {}", ui::text::clip(&records[0].utterance, 48)))?;
            }
            Err(error) => ui::warn(vec![format!("{error:#}")]),
        }
    }
    Ok(())
}

/// A path, or a name from `attendant sessions`, or without either the session that was written last.
pub fn find(name: Option<&Path>, flags: &Flags) -> Result<PathBuf> {
    match name {
        Some(path) if path.exists() => Ok(path.to_owned()),
        Some(name) => {
            let path = flags.sessions()?.join(name).with_extension("jsonl");
            Ok(if path.exists() { path } else { name.to_owned() })
        }
        None => session::files(&flags.sessions()?).pop().context("this home has no saved chat yet"),
    }
}

fn read(file: &Path) -> Result<Vec<Record>> {
    let mut warnings = Vec::new();
    let records = session::read(file, &mut warnings)?;
    ui::warn(warnings);
    Ok(records)
}

fn mock(now: &ZonedDateTime) -> Result<Scratch> {
    let folder = tempfile::tempdir().context("can't make a scratch home")?;
    let store = Store::open(folder.path(), now)?;
    // A text is fetched when it is first read, and the folder is about to go.
    store.messages().iter().for_each(|message| _ = message.text.as_str());
    Ok(Scratch::copy(&store, now))
}

fn present(replays: Vec<Replay>, as_text: bool) -> Result<ExitCode> {
    if !as_text && ui::screen::is_available() && !ui::screen::is_dumb() {
        return ui::screen::play(replays);
    }
    let mut misread = 0;
    for replay in replays {
        let mut text = format!("== {} ==\n", replay.title);
        for ((record, answer), lines) in replay.records.iter().zip(replay.play(replay.records.len()).1).zip(1..) {
            let caption = if record.caption.is_empty() { String::new() } else { format!("\n# {}", record.caption) };
            let program = answer.trace.as_ref().map(|trace| &trace.program);
            let written = program.map(ToString::to_string).unwrap_or_default();
            writeln!(text, "{caption}\n> {}\n  {written}\n{}", record.line(), answer.reply)?;
            for column in replay.comparison(lines) {
                writeln!(text, "  | {}", column.join(" · "))?;
            }
            record.departure(&answer).map_or(Ok(()), |note| writeln!(text, "* {note}"))?;
            misread += usize::from(replay.live && !record.is_read_as(&answer));
        }
        super::print(&text)?;
    }
    ensure!(misread == 0, "the model read {misread} of the turns otherwise than the session expects");
    Ok(ExitCode::SUCCESS)
}
