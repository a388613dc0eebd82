//! The lines that start with `/`.

use std::path::PathBuf;

use crate::language::{self, Expr};
use crate::parser::MAX_HISTORY;

/// Each command with what it does, for every kind of help.
pub const COMMANDS: [(&str, &str); 11] = [
    ("/correct", "choose among the last turn's readings"),
    ("/correct PROGRAM", "take back the last turn and run this program instead"),
    ("/run PROGRAM", "run this program as a turn of its own"),
    ("/corrections", "list your corrections"),
    ("/forget N", "remove correction N"),
    ("/compare", "read the last turn with less history, and with no pointer"),
    ("/export FILE", "save the chat as a web page; /export last FILE, one turn"),
    ("/undo", "take back the last change"),
    ("/history K", "let the parser see the last K turns"),
    ("/help", "list the commands"),
    ("/quit", "leave"),
];

#[derive(Debug, PartialEq)]
pub enum Command {
    Correct(Expr),
    Run(Expr),
    Readings,
    /// By its number among the readings just listed.
    Choose(usize),
    Corrections,
    Forget(usize),
    Compare,
    Export {
        file: PathBuf,
        only_last: bool,
    },
    Undo,
    /// Without a number, asks for the present one.
    History(Option<usize>),
    Help,
    Quit,
}

impl Command {
    /// Reads what follows the `/`, or says why it is refused.
    pub fn read(text: &str) -> Result<Self, String> {
        let (name, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let program = |text| language::program(text).map_err(|why| format!("That is not a program: {why}."));
        match (name, rest.trim()) {
            ("correct", "") => Ok(Self::Readings),
            ("correct", number) if let Ok(number) = number.parse() => Ok(Self::Choose(number)),
            ("correct", text) => program(text).map(Self::Correct),
            ("run", text) => program(text).map(Self::Run),
            ("corrections", "") => Ok(Self::Corrections),
            ("forget", number) => {
                number.parse().map(Self::Forget).map_err(|_| "/forget takes a number from /corrections.".into())
            }
            ("compare", "") => Ok(Self::Compare),
            ("export", "" | "last") => Err("/export needs a file, such as /export chat.html.".into()),
            ("export", rest) => {
                let last = rest.strip_prefix("last ");
                Ok(Self::Export { file: last.unwrap_or(rest).trim().into(), only_last: last.is_some() })
            }
            ("history", "") => Ok(Self::History(None)),
            ("history", turns) => match turns.parse() {
                Ok(turns) if turns <= MAX_HISTORY => Ok(Self::History(Some(turns))),
                _ => Err(format!("/history takes a number of turns from 0 to {MAX_HISTORY}.")),
            },
            ("undo", "") => Ok(Self::Undo),
            ("help", "") => Ok(Self::Help),
            ("quit", "") => Ok(Self::Quit),
            ("corrections" | "compare" | "undo" | "help" | "quit", _) => {
                Err(format!("/{name} takes nothing after it."))
            }
            _ => Err(format!("There is no command /{name:.30}. /help lists them.")),
        }
    }
}

pub fn help() -> String {
    let list: String = COMMANDS.iter().map(|(usage, purpose)| format!("\n{usage:17} {purpose}")).collect();
    format!("Ask about your mail, calendar or contacts in your own words, or use a command:{list}")
}
