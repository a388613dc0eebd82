//! `attendant align`

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use unicode_width::UnicodeWidthStr;

use super::Flags;
use crate::papers::{self, Alignment, Program, WordAligner};
use crate::parser::Utterance;
use crate::training::measure;
use crate::ui::text::{fit, one_line};

/// Enough for the aligner to have met each form of our language.
const GENERATED_TURNS: usize = 8000;
const LABEL_WIDTH: usize = 32;

#[derive(Debug, clap::Args)]
pub struct Align {
    /// The sentence [default: the first of the corpus]
    #[arg(required_unless_present = "data")]
    sentence: Option<String>,
    /// Its program [default: the corpus's for that sentence, or without --data the parser's]
    #[arg(long, requires = "sentence")]
    program: Option<String>,
    /// A corpus to train the aligner on; may be repeated [default: generated dialogues]
    #[arg(long, value_name = "FILE")]
    data: Vec<PathBuf>,
}

impl Align {
    pub fn run(self, flags: &Flags) -> Result<()> {
        let (mut pairs, mut program): (Vec<(String, Program)>, _) = (Vec::new(), self.program);
        if self.data.is_empty() {
            let turns = measure::dialogues(GENERATED_TURNS).into_iter().flatten();
            pairs
                .extend(turns.filter_map(|turn| Some((turn.utterance.text, Program::new(&turn.program?.to_string())))));
            if let (Some(text), None) = (self.sentence.clone(), &program) {
                let parse = flags.parser()?.parse(&[Utterance { text, ..Utterance::default() }])?;
                program = Some(parse.readings[0].program.to_string());
            }
        } else {
            pairs.extend(
                papers::read(&self.data)?.into_iter().flatten().filter_map(|turn| Some((turn.text, turn.program?))),
            );
        }
        let wanted = |text: &str| self.sentence.as_ref().is_none_or(|sentence| sentence.trim() == text.trim());
        let (text, program) = match self.sentence.clone().zip(program) {
            Some((text, program)) => (text, Program::new(&program)),
            None => pairs
                .iter()
                .find(|(text, _)| wanted(text))
                .cloned()
                .context("the corpus lacks that sentence; give its --program")?,
        };
        ensure!(!program.tokens.is_empty() && !text.trim().is_empty(), "the sentence and the program can't be empty");
        let aligner = WordAligner::train(pairs.iter().map(|(text, program)| (text.as_str(), program)));
        super::print(&matrix(&aligner.align(&text, &program), &program))
    }
}

/// A row for each token of the program, and a column for each word.
fn matrix(alignment: &Alignment, program: &Program) -> String {
    let (parts, tokens) = (program.parts(), &program.tokens);
    let width = tokens.iter().map(|token| token.width()).max().unwrap_or(0).min(LABEL_WIDTH);
    let mut lines = vec![format!("{:width$}  {}", "", one_line(&alignment.words.join(" ")))];
    for (at, token) in tokens.iter().enumerate() {
        let in_part = parts.iter().any(|part| part.contains(&at));
        let cell = |(word, text): (usize, &String)| {
            let mark = match (alignment.tokens[at].contains(&word), alignment.spans[at].contains(&word)) {
                (true, _) => "█",
                (false, true) if in_part => "▒",
                (false, true) => "░",
                (false, false) => "·",
            };
            mark.repeat(text.width().max(1))
        };
        let cells: Vec<String> = alignment.words.iter().enumerate().map(cell).collect();
        lines.push(format!("{}  {}", fit(token, width), cells.join(" ")));
    }
    lines.join("\n") + "\n\n█ token alignment   ▒ its sub-program's span   ░ the sketch's words"
}
