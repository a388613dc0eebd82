//! Corpora in attendant's language, or translated into it. Each line is told apart by its keys.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::dialogue::{Dialogue, Turn};
use super::{clinc, hwu, rows, smcalflow, written};
use crate::language::{Situation, program};
use crate::parser::{MAX_HISTORY, Utterance};

#[derive(Default)]
pub struct Corpus {
    pub dialogues: Vec<Dialogue>,
    /// Which of them are SMCalFlow's.
    pub translated: HashSet<usize>,
    /// Turns of a few plentiful kinds, such as requests to decline. An epoch takes a sample.
    pub filler: Vec<Turn>,
    /// Sentences from mail, to be dictated.
    pub bodies: Vec<String>,
    pub translation: smcalflow::Report,
}

/// A line in our own form.
#[derive(Serialize, Deserialize)]
pub struct Example {
    utterance: String,
    program: String,
    #[serde(default)]
    situation: Situation,
    /// The turns before it, oldest first.
    #[serde(default)]
    context: Vec<Utterance>,
}

/// A line for each of the dialogue's turns that has a program.
pub fn examples(dialogue: &[Turn]) -> impl Iterator<Item = Example> {
    dialogue.iter().enumerate().filter_map(|(at, turn)| {
        Some(Example {
            utterance: turn.utterance.text.clone(),
            program: turn.program.as_ref()?.to_string(),
            situation: turn.utterance.situation,
            context: dialogue[at.saturating_sub(MAX_HISTORY)..at].iter().map(|turn| turn.utterance.clone()).collect(),
        })
    })
}

impl Corpus {
    pub fn read(files: &[impl AsRef<Path>]) -> Result<Self> {
        let mut corpus = Self::default();
        for file in files.iter().map(AsRef::as_ref) {
            if written::is_written(file) {
                corpus.dialogues.extend(written::read(file)?);
            } else {
                rows::each(&[file], |row| corpus.add(row))?;
            }
        }
        ensure!(corpus.turns().next().is_some() || !corpus.filler.is_empty(), "the data holds no examples");
        Ok(corpus)
    }

    /// Those of the dialogues that have a program.
    pub fn turns(&self) -> impl Iterator<Item = &Turn> {
        self.dialogues.iter().flatten().filter(|turn| turn.program.is_some())
    }

    pub fn add(&mut self, row: Value) -> Result<()> {
        if row.get("turns").is_some() {
            self.translated.insert(self.dialogues.len());
            self.dialogues.push(smcalflow::translate(&row, &mut self.translation)?);
        } else if row.get("scenario").is_some() {
            match hwu::label(row)? {
                hwu::Use::Labelled(turn) => self.dialogues.push(vec![turn]),
                hwu::Use::Filler(turn) => self.filler.push(turn),
                hwu::Use::LeftOut => {}
            }
        } else if row.get("intent").is_some() && row.get("program").is_none() {
            self.filler.extend(clinc::label(row)?);
        } else if let (Some(text), Some(_), None) = (row["text"].as_str(), row.get("id"), row.get("program")) {
            self.bodies.push(text.trim().to_owned());
        } else if row.get("utterance").is_some() {
            let Example { utterance, program: meaning, situation, context } = serde_json::from_value(row)?;
            // Pasted text may have no-break spaces where the words that its program copies have plain ones.
            let [text, meaning] = [utterance, meaning].map(|text| text.replace(['\u{a0}', '\u{202f}'], " "));
            let program = Some(program(&meaning).context("the program is not in attendant's language")?);
            let context = context.into_iter().map(|utterance| Turn { utterance, program: None });
            self.dialogues.push(context.chain([Turn { utterance: Utterance { text, situation }, program }]).collect());
        } else {
            bail!("it has no `utterance` and `program`, and is from no corpus that attendant knows");
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::io::Write;

    use super::*;

    fn read(bytes: &[u8]) -> Result<usize, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, bytes).unwrap();
        Corpus::read(&[&file]).map(|corpus| corpus.turns().count()).map_err(|error| format!("{error:#}"))
    }

    const GOOD: &str = r#"{"utterance": "no", "program": "(discard)"}"#;

    #[test]
    fn marks_line_ends_and_gzip_make_no_difference() {
        let text = format!("\u{feff}{GOOD}\r\n\r\n{GOOD}");
        let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packed.write_all(text.as_bytes()).unwrap();
        assert_eq!((read(text.as_bytes()), read(&packed.finish().unwrap())), (Ok(2), Ok(2)));
    }

    #[test]
    fn no_break_spaces_are_read_as_plain_ones() {
        let mut corpus = Corpus::default();
        let row = serde_json::json!({"utterance": "say\u{a0}on\u{a0}my way", "program": "(compose (body \"on my\u{a0}way\"))"});
        corpus.add(row).unwrap();
        let read = examples(&corpus.dialogues[0]).next().unwrap();
        assert_eq!([read.utterance, read.program], ["say on my way", "(compose (body \"on my way\"))"]);
    }

    #[test]
    fn a_bad_line_is_named() {
        let cases: [(&[u8], &str); 4] = [
            (b"{", "line 2: it is not JSON"),
            (b"{}", "line 2: it has no `utterance`"),
            (br#"{"utterance": "x", "program": "(fly)"}"#, "the language has no `fly`"),
            (b"\xff", "line 2 is not UTF-8"),
        ];
        for (line, message) in cases {
            let error = read(&[GOOD.as_bytes(), b"\n", line].concat()).unwrap_err();
            assert!(error.contains(message), "{error}");
        }
    }
}
