//! The three ways to talk to the assistant: full screen, line by line, and from a script.
//!
//! Decides nothing about a turn. Whatever it prints of mail, files or input goes through `text` or `json` first.

pub mod batch;
mod editing;
pub mod json;
pub mod plain;
mod rows;
pub mod screen;
pub mod text;

use std::io::{self, Write};

use crate::assistant::Assistant;

/// Prints on standard error. Unlike `eprintln!`, doesn't panic if that is closed.
pub fn complain(message: &str) {
    _ = writeln!(io::stderr(), "{}", text::printable(message));
}

/// What a resumed chat opens with. It shows again whatever a yes would now agree to.
fn resumed(assistant: &Assistant) -> String {
    match assistant.waiting() {
        Some(waiting) => format!("The chat is resumed, and this still waits:\n{waiting}"),
        None => "The chat is resumed, and nothing waits.".into(),
    }
}

pub fn warn(warnings: Vec<String>) {
    for warning in warnings {
        complain(&format!("warning: {warning}"));
    }
}
