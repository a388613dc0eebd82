//! A key that needs a word, such as a folder's name, asks for it on the input line. The answer is never parsed.

use jiff::civil::Date;

use crate::language::Expr;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Prompt {
    Search,
    Move,
    Forward,
    Compose,
    Body,
    Attach,
    Create(Date),
}

impl Prompt {
    pub fn label(self) -> &'static str {
        match self {
            Self::Search => "Search for",
            Self::Move => "Move to folder",
            Self::Forward => "Forward to",
            Self::Compose => "Write to",
            Self::Body => "Text",
            Self::Attach => "Attach file",
            Self::Create(_) => "New event's title",
        }
    }

    /// `things` is `that` or `those`.
    pub fn program(self, typed: &str, things: &str) -> String {
        let (words, names) = (quoted(typed.trim()), typed.split(',').map(str::trim).filter(|name| !name.is_empty()));
        let to = String::from_iter(names.map(|name| format!(" (to {})", quoted(name))));
        match self {
            Self::Search => format!("(show (mail (about {words})))"),
            Self::Move => format!("(move {things} (folder {words}))"),
            Self::Forward => format!("(forward that{to})"),
            Self::Compose => format!("(compose{to})"),
            Self::Body => format!("(change draft (body {words}))"),
            Self::Attach => format!("(change draft (attach {words}))"),
            Self::Create(day) => {
                let month = day.strftime("%B").to_string().to_lowercase();
                format!("(create (title {words}) (on (date {month} {} {})))", day.day(), day.year())
            }
        }
    }
}

/// As a string of a program.
pub fn quoted(words: &str) -> String {
    Expr::Text(words.to_owned()).to_string()
}
