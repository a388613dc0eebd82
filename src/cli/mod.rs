//! The command line: arguments in, an exit status out.

mod bench;
mod eval;
mod flags;
mod import;
mod list;
mod run;
mod train;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;

use crate::ui;
use flags::Flags;

/// A terminal assistant for mail and calendar. Without a command, opens the full-screen chat.
#[derive(Debug, Parser)]
#[command(name = "attendant", version)]
struct Arguments {
    /// Chat line by line instead
    #[arg(long)]
    plain: bool,
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Answer each line of a file or of standard input
    Run(run::Run),
    /// Add .ics, .vcf, .eml and mbox files to the home
    Import(import::Import),
    /// Print the events, the inbox or the contacts
    List(list::List),
    /// Train a parser
    Train(train::Train),
    /// Score a parser on a corpus
    Eval(eval::Eval),
    /// Measure the speed of chatting and of training
    Bench(bench::Bench),
}

/// Runs the command that the process was started with. The status is 2 for bad usage and 1 for any other failure.
pub fn main() -> ExitCode {
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(usage) if usage.use_stderr() => {
            ui::complain(usage.to_string().trim_end());
            return ExitCode::from(2);
        }
        Err(help) => help.exit(),
    };
    dispatch(arguments).unwrap_or_else(|error| {
        ui::complain(&format!("error: {error:#}"));
        ExitCode::FAILURE
    })
}

fn dispatch(Arguments { plain, command, flags }: Arguments) -> Result<ExitCode> {
    ensure!(!plain || command.is_none(), "--plain starts a chat, and can't go with a command");
    match command {
        None if plain => ui::plain::chat(&mut flags.assistant()?)?,
        None => return ui::screen::chat(|| flags.assistant()),
        Some(Command::Run(run)) => run.run(&flags)?,
        Some(Command::Import(import)) => import.run(&flags)?,
        Some(Command::List(list)) => list.run(&flags)?,
        Some(Command::Train(train)) => train.run(&flags)?,
        Some(Command::Eval(eval)) => eval.run(&flags)?,
        Some(Command::Bench(bench)) => bench.run(&flags)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// Prints a command's result. A reader that has left is no error.
fn print(text: &str) -> Result<()> {
    match writeln!(io::stdout(), "{}", ui::text::printable(text)) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
