//! Any corpus, with its programs as it has them.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use serde::Deserialize;

use super::notation::Notation;
use crate::training::{hwu, rows, smcalflow};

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
    rows::each(files, |row| {
        if row.get("turns").is_some() {
            let runs = smcalflow::untranslated(&row)?.into_iter();
            dialogues.extend(runs.map(|run| run.into_iter().map(|(text, program)| example(text, program)).collect()));
        } else if row.get("utterance").is_some() {
            let Row { utterance, program, slice, context } = serde_json::from_value(row)?;
            ensure!(!program.trim().is_empty(), "its program is empty");
            let last = Example { slice, ..example(utterance, Some(program)) };
            dialogues.push(context.into_iter().map(|said| example(said.text, None)).chain([last]).collect());
        } else if row.get("scenario").is_some() {
            if let hwu::Use::Labelled(turn) | hwu::Use::Filler(turn) = hwu::label(row)? {
                dialogues.push(vec![example(turn.utterance.text, turn.program.map(|program| program.to_string()))]);
            }
        } else {
            bail!("it has no `utterance` and `program`, and is neither SMCalFlow nor HWU64");
        }
        Ok(())
    })?;
    dialogues.retain(|dialogue| dialogue.iter().any(|turn| turn.program.is_some()));
    ensure!(!dialogues.is_empty(), "the data holds no examples");
    Ok(dialogues)
}

/// Whether most rows have a program in some other language than ours. Where most are ours, the rest are mistakes.
pub fn is_foreign(files: &[impl AsRef<Path>]) -> Result<bool> {
    let mut lead = 0;
    rows::each(files, |row| {
        let foreign = row["program"].as_str().is_some_and(|text| crate::language::program(text).is_err());
        lead += if foreign { 1 } else { -1 };
        Ok(())
    })?;
    Ok(lead > 0)
}
