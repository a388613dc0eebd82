//! The project's own turns, one imagined user to a file. `data/README.md` has the format.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::dialogue::{Dialogue, Turn};
use super::rows;
use crate::language::{Act, Situation, program};
use crate::parser::Utterance;

const VERSION: u32 = 1;

/// A line of a file that is not a comment.
pub struct Row {
    /// Counted from 1.
    pub line: usize,
    /// Whether it goes on with the conversation above it.
    pub follows: bool,
    pub turn: Result<Turn>,
}

/// Whether this is a file of written turns, or a folder of them.
pub fn is_written(path: &Path) -> bool {
    path.is_dir() || path.extension().is_some_and(|extension| extension == "txt")
}

/// The file itself, or those of a folder by name.
pub fn files(path: &Path) -> Result<Vec<PathBuf>> {
    if path.is_file() {
        return Ok(vec![path.to_owned()]);
    }
    let list = || fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<PathBuf>>>();
    let mut files = list().with_context(|| format!("can't read {}", path.display()))?;
    files.retain(|file| file.is_file() && is_written(file));
    files.sort();
    Ok(files)
}

pub fn text(file: &Path) -> Result<String> {
    let read = || {
        let text = rows::text(file)?;
        let version = text.lines().find_map(|line| line.strip_prefix("# version ")?.trim().parse().ok());
        ensure!(version.unwrap_or(1) <= VERSION, "it is in a format from a newer release of attendant");
        Ok(text)
    };
    read().with_context(|| format!("can't read {}", file.display()))
}

pub fn rows(text: &str) -> impl Iterator<Item = Row> {
    let lines = text.lines().map(str::trim).zip(1..).filter(|(text, _)| !text.is_empty() && !text.starts_with('#'));
    lines.map(|(text, line)| Row { line, follows: text.starts_with('@'), turn: turn(text) })
}

fn turn(line: &str) -> Result<Turn> {
    let (said, meaning) = line.rsplit_once(" => ").context("it has no ` => ` before a program")?;
    let (situation, text) = match said.strip_prefix('@') {
        Some(said) => {
            let (name, text) = said.split_once(' ').context("it has an act and no sentence")?;
            (situation(name)?, text)
        }
        None => (Situation::default(), said),
    };
    Ok(Turn { utterance: Utterance { text: text.trim().to_owned(), situation }, program: Some(program(meaning)?) })
}

fn situation(name: &str) -> Result<Situation> {
    let (name, behind) = name.strip_suffix("+draft").map_or((name, false), |name| (name, true));
    let act: Act = serde_json::from_value(name.into()).ok().with_context(|| format!("there is no act `{name}`"))?;
    Ok(Situation { act, draft: behind || super::generate::is_writing(act) })
}

pub fn dialogues(text: &str) -> Result<Vec<Dialogue>> {
    let mut dialogues: Vec<Dialogue> = Vec::new();
    for Row { line, follows, turn } in rows(text) {
        let turn = turn.with_context(|| format!("line {line}"))?;
        match dialogues.last_mut().filter(|_| follows) {
            Some(dialogue) => dialogue.push(turn),
            None => dialogues.push(vec![turn]),
        }
    }
    Ok(dialogues)
}

/// Of a file or a folder.
pub fn read(path: &Path) -> Result<Vec<Dialogue>> {
    let read = |file: &PathBuf| dialogues(&text(file)?).with_context(|| file.display().to_string());
    Ok(files(path)?.iter().map(read).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

/// The dialogues of a few users, which the binary holds for `learn` to rehearse.
pub fn built_in() -> Result<Vec<Dialogue>> {
    macro_rules! users {
        ($($name:literal),*) => { [$(include_str!(concat!("../../data/written/", $name, ".txt"))),*] };
    }
    let users =
        users!["a-gaz", "a-siobhan", "b-anjali", "b-diane", "b-marcus", "c-jutta", "c-venkatesh", "d-meenakshi"];
    Ok(users.into_iter().map(dialogues).collect::<Result<Vec<_>>>()?.concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Vec<Dialogue>, String> {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("user.txt"), text).unwrap();
        fs::write(folder.path().join("notes.md"), "not turns").unwrap();
        super::read(folder.path()).map_err(|error| format!("{error:#}"))
    }

    #[test]
    fn lines_with_an_act_go_on_with_the_conversation() {
        let text = "\u{feff}# A baker\r\nmail Jo => (compose (to \"Jo\"))\r\n@asked-body inbox? => (show mail)\r\n\r\n\
                    @showed-mail+draft #2 => (read (nth 2))\r\na => b => (thanks)";
        let shown = |turn: &Turn| {
            let Utterance { text, situation } = &turn.utterance;
            format!("{} {} {text}", situation.act.name(), situation.draft)
        };
        let dialogues: Vec<Vec<String>> = read(text).unwrap().iter().map(|d| d.iter().map(shown).collect()).collect();
        let first = ["start false mail Jo", "asked-body true inbox?", "showed-mail true #2"];
        assert_eq!(dialogues, [&first[..], &["start false a => b"]]);
    }

    #[test]
    fn a_bad_line_is_named() {
        for (line, message) in [
            ("hello", "user.txt: line 2: it has no ` => `"),
            ("@danced hi => (hello)", "line 2: there is no act `danced`"),
            ("hi => (wave)", "line 2: the language has no `wave`"),
            ("# version 2", "newer release"),
        ] {
            let error = read(&format!("hi => (hello)\n{line}")).unwrap_err();
            assert!(error.contains(message), "{error}");
        }
    }
}
