//! The command line: arguments in, an exit status out.

mod align;
mod annotate;
mod bench;
mod connect;
mod data;
mod eval;
mod experiment;
mod flags;
mod import;
mod learn;
mod list;
mod manual;
mod outbox;
mod replay;
mod run;
mod setup;
mod sync;
mod train;

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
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
    /// Go on with a saved chat: a file, or a name from `attendant sessions` [default: the latest]
    #[arg(long, value_name = "SESSION")]
    resume: Option<Option<PathBuf>>,
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Answer each line of a file or of standard input
    Run(run::Run),
    /// Add exported mail, calendars and contacts to the home
    Import(import::Import),
    /// Print the events, the inbox or the contacts
    List(list::List),
    /// Set up your account, and fetch its mail, calendars and contacts
    Connect(Box<connect::Connect>),
    /// Sync with your account's servers, and send the mail that is due
    Sync(sync::Sync),
    /// List the mail that waits to be sent, and send or withdraw it
    Outbox(outbox::Outbox),
    /// Write the settings for mail, calendars and contacts that you already sync
    Init(setup::Init),
    /// Check the settings and all that they name
    Doctor,
    /// List the saved chats
    Sessions,
    /// Step through a saved chat on a scratch copy, and branch at any turn
    Replay(replay::ReplaySession),
    /// Play captioned conversations through the model
    Demo(replay::Demo),
    /// Write a saved chat as a web page with its heat maps
    Export(replay::Export),
    /// List or remove your corrections
    Corrections(learn::ListCorrections),
    /// Label saved chats or a list of sentences, least confident first
    Annotate(annotate::Annotate),
    /// Fine-tune the parser on your corrections
    Learn(learn::Learn),
    /// Check written turns, and count what they cover
    CheckData(data::CheckData),
    /// Turn the public corpora's own files into those that `train --corpora` reads
    Prepare(data::Prepare),
    /// Train a parser
    Train(train::Train),
    /// Score a parser on a corpus
    Eval(eval::Eval),
    /// Train and score a table of systems, and print it
    Experiment(experiment::RunExperiment),
    /// Show a sentence's token and span alignments
    Align(align::Align),
    /// Measure the speed of chatting and of training
    Bench(bench::Bench),
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the man page
    Man,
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

fn dispatch(Arguments { plain, resume, command, flags }: Arguments) -> Result<ExitCode> {
    ensure!(!plain || command.is_none(), "--plain starts a chat, and can't go with a command");
    ensure!(resume.is_none() || command.is_none(), "--resume starts a chat, and can't go with a command");
    let writes = matches!(
        command,
        Some(
            Command::Init(_)
                | Command::Connect(_)
                | Command::Sync(_)
                | Command::Annotate(_)
                | Command::Learn(_)
                | Command::Export(_)
                | Command::Prepare(_)
                | Command::CheckData(data::CheckData { prune: true, .. })
                | Command::Train(_)
                | Command::Experiment(_)
        )
    );
    ensure!(!flags.read_only || !writes, "that command writes files, and can't go with --read-only");
    let open = || {
        let saved = resume.map(|name| replay::find(name.as_deref(), &flags)).transpose()?;
        let mut assistant = flags.assistant()?;
        saved.map_or(Ok(()), |file| assistant.resume(&file)).map(|()| assistant)
    };
    match command {
        None if plain || ui::screen::is_dumb() => outbox::then_send(&flags, || ui::plain::chat(&mut open()?))?,
        None => return outbox::then_send(&flags, || ui::screen::chat(open, &flags.home()?, flags.read_only)),
        Some(Command::Run(run)) => outbox::then_send(&flags, || run.run(&flags))?,
        Some(Command::Connect(connect)) => connect.run(&flags)?,
        Some(Command::Sync(sync)) => sync.run(&flags)?,
        Some(Command::Outbox(outbox)) => outbox.run(&flags)?,
        Some(Command::Init(init)) => init.run(&flags)?,
        Some(Command::Doctor) => setup::doctor(&flags)?,
        Some(Command::Import(import)) => import.run(&flags)?,
        Some(Command::List(list)) => list.run(&flags)?,
        Some(Command::Sessions) => replay::list(&flags)?,
        Some(Command::Replay(replay)) => return replay.run(&flags),
        Some(Command::Demo(demo)) => return demo.run(&flags),
        Some(Command::Export(export)) => export.run(&flags)?,
        Some(Command::Corrections(corrections)) => corrections.run(&flags)?,
        Some(Command::Annotate(annotate)) => return annotate.run(&flags),
        Some(Command::Learn(learn)) => learn.run(&flags)?,
        Some(Command::Completions { shell }) => manual::completions(shell)?,
        Some(Command::Man) => manual::man()?,
        Some(Command::CheckData(check)) => check.run()?,
        Some(Command::Prepare(prepare)) => prepare.run()?,
        Some(Command::Train(train)) => train.run(&flags)?,
        Some(Command::Eval(eval)) => eval.run(&flags)?,
        Some(Command::Experiment(experiment)) => experiment.run(&flags)?,
        Some(Command::Align(align)) => align.run(&flags)?,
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

/// `None` for no answer, and where there is no terminal to ask on.
fn ask(question: &str) -> Result<Option<String>> {
    if !io::stdin().is_terminal() {
        return Ok(None);
    }
    write!(io::stderr(), "{question}: ")?;
    let mut answer = String::new();
    ensure!(io::stdin().read_line(&mut answer)? > 0, "the input ended, and nothing was changed");
    Ok(Some(answer.trim().to_owned()).filter(|answer| !answer.is_empty()))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    /// Clap would take the two for one, and panic if their types differ.
    #[test]
    fn no_command_has_an_argument_named_like_a_shared_flag() {
        let root = super::Arguments::command();
        let shared: Vec<_> =
            root.get_arguments().filter(|flag| flag.is_global_set()).map(|flag| flag.get_id()).collect();
        assert!(!shared.is_empty());
        let mut commands: Vec<_> = root.get_subcommands().collect();
        while let Some(command) = commands.pop() {
            assert!(command.get_arguments().all(|own| !shared.contains(&own.get_id())), "{}", command.get_name());
            commands.extend(command.get_subcommands());
        }
    }
}
