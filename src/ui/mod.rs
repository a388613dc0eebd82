//! The three ways to talk to the assistant: full screen, line by line, and from a script.
//!
//! Decides nothing about a turn. Whatever it prints of mail, files or input goes through `text` or `json` first.

pub mod batch;
pub mod json;
pub mod plain;
pub mod screen;
pub mod text;

use std::io::{self, Write};

/// Prints on standard error. Unlike `eprintln!`, doesn't panic if that is closed.
pub fn complain(message: &str) {
    _ = writeln!(io::stderr(), "{}", text::printable(message));
}

pub fn warn(warnings: Vec<String>) {
    for warning in warnings {
        complain(&format!("warning: {warning}"));
    }
}
