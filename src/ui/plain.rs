//! The line-mode chat, for screen readers, slow links and terminals without cursor addressing.

use std::io::{self, ErrorKind, Write};

use anyhow::{Context, Result};
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;

use super::text;
use crate::assistant::{Assistant, Origin};

pub fn chat(assistant: &mut Assistant) -> Result<()> {
    let mut editor = DefaultEditor::new().context("can't set up line editing")?;
    print("Ask about your mail, calendar or contacts. /help lists the commands, and Ctrl-D leaves.")?;
    if let Some(last) = assistant.records().last() {
        print(&format!("> {}\n{}", last.line(), last.reply))?;
        print(&super::resumed(assistant))?;
    }
    loop {
        super::warn(assistant.take_warnings());
        let line = match editor.readline("> ") {
            Ok(line) => line,
            Err(ReadlineError::Eof) => return Ok(()),
            // As in a shell, Ctrl-C drops the line.
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Io(error)) if error.kind() == ErrorKind::InvalidData => {
                print("That line is not UTF-8 text.")?;
                continue;
            }
            Err(error) => return Err(error).context("can't read the input"),
        };
        let line = line.trim_start_matches('\u{feff}');
        editor.add_history_entry(text::printable(line))?;
        let answer = assistant.say(line);
        let reply = super::rows::aligned(&answer, assistant);
        // The program is there to be copied into `/correct`.
        let reading = answer.trace.map(|trace| match trace.origin {
            Origin::Recalled => format!("  {} from your correction\n", trace.program),
            _ => format!("  {} {:.0}%\n", trace.program, trace.confidence * 100.0),
        });
        print(&(reading.unwrap_or_default() + &reply))?;
        if answer.quit {
            return Ok(());
        }
    }
}

fn print(message: &str) -> Result<()> {
    writeln!(io::stdout(), "{}\n", text::printable(message)).context("stopped, since the reply can't be written")
}
