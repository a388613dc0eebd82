//! Any corpus, with its programs as it has them.

use std::path::Path;

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::notation::Notation;
use crate::training::{Corpus, Turn, rows, smcalflow, written};

#[derive(Debug, Clone)]
pub struct Program {
    pub notation: Notation,
    pub tokens: Vec<String>,
}

impl Program {
    pub fn new(text: &str) -> Self {
        let notation = Notation::of(text);
        Self { notation, tokens: notation.tokens(text) }
    }
}

#[derive(Debug, Clone)]
pub struct Example {
    pub text: String,
    /// `None` for a turn that is only context for later ones.
    pub program: Option<Program>,
    /// The part of its corpus that it is scored with.
    pub slice: Option<String>,
}

#[derive(Deserialize)]
struct Row {
    utterance: String,
    program: String,
    slice: Option<String>,
    #[serde(default)]
    context: Vec<Said>,
}

#[derive(Deserialize)]
struct Said {
    text: String,
}

/// Dialogues, each in the order said.
pub fn read(files: &[impl AsRef<Path>]) -> Result<Vec<Vec<Example>>> {
    let mut dialogues: Vec<Vec<Example>> = Vec::new();
    let example =
        |text, program: Option<String>| Example { text, program: program.as_deref().map(Program::new), slice: None };
    let (ours, files): (Vec<&Path>, Vec<&Path>) = files.iter().map(AsRef::as_ref).partition(|f| written::is_written(f));
    let mut own = if ours.is_empty() { Corpus::default() } else { Corpus::read(&ours)? };
    rows::each(&files, |row| {
        if row.get("turns").is_some() {
            let runs = smcalflow::untranslated(&row)?.into_iter();
            dialogues.extend(runs.map(|run| run.into_iter().map(|(text, program)| example(text, program)).collect()));
        } else if row.get("utterance").is_some() && (row.get("program").is_some() || row.get("intent").is_none()) {
            let Row { utterance, program, slice, context } = serde_json::from_value(row)?;
            ensure!(!program.trim().is_empty(), "its program is empty");
            let last = Example { slice, ..example(utterance, Some(program)) };
            dialogues.push(context.into_iter().map(|said| example(said.text, None)).chain([last]).collect());
        } else {
            own.add(row)?;
        }
        Ok(())
    })?;
    for turns in own.dialogues.into_iter().chain(own.filler.into_iter().map(|turn| vec![turn])) {
        let example = |turn: Turn| example(turn.utterance.text, turn.program.map(|program| program.to_string()));
        dialogues.push(turns.into_iter().map(example).collect());
    }
    dialogues.retain(|dialogue| dialogue.iter().any(|turn| turn.program.is_some()));
    ensure!(!dialogues.is_empty(), "the data holds no examples");
    Ok(dialogues)
}

/// Whether most rows have a program in some other language than ours. Where most are ours, the rest are mistakes.
pub fn is_foreign(files: &[impl AsRef<Path>]) -> Result<bool> {
    let mut lead = 0;
    let files: Vec<&Path> = files.iter().map(AsRef::as_ref).filter(|file| !written::is_written(file)).collect();
    rows::each(&files, |row| {
        let foreign = row["program"].as_str().is_some_and(|text| crate::language::program(text).is_err());
        lead += if foreign { 1 } else { -1 };
        Ok(())
    })?;
    Ok(lead > 0)
}
