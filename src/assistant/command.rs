//! The lines that start with `/`.

use crate::language::{self, Expr};
use crate::parser::MAX_HISTORY;

/// Each command with what it does, for every kind of help.
pub const COMMANDS: [(&str, &str); 5] = [
    ("/correct PROGRAM", "take back the last turn and run this program instead"),
    ("/undo", "take back the last change"),
    ("/history K", "let the parser see the last K turns"),
    ("/help", "list the commands"),
    ("/quit", "leave"),
];

#[derive(Debug, PartialEq)]
pub enum Command {
    Correct(Expr),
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
        match (name, rest.trim()) {
            ("correct", "") => Err("/correct needs a program, such as /correct (show (event (on friday))).".into()),
            ("correct", program) => {
                language::program(program).map(Self::Correct).map_err(|why| format!("That is not a program: {why}."))
            }
            ("history", "") => Ok(Self::History(None)),
            ("history", turns) => match turns.parse() {
                Ok(turns) if turns <= MAX_HISTORY => Ok(Self::History(Some(turns))),
                _ => Err(format!("/history takes a number of turns from 0 to {MAX_HISTORY}.")),
            },
            ("undo", "") => Ok(Self::Undo),
            ("help", "") => Ok(Self::Help),
            ("quit", "") => Ok(Self::Quit),
            ("undo" | "help" | "quit", _) => Err(format!("/{name} takes nothing after it.")),
            _ => Err(format!("There is no command /{name:.30}. /help lists them.")),
        }
    }
}

pub fn help() -> String {
    let list: String = COMMANDS.iter().map(|(usage, purpose)| format!("\n{usage:17} {purpose}")).collect();
    format!("Ask about your mail, calendar or contacts in your own words, or use a command:{list}")
}
