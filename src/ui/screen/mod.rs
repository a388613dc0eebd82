//! The full-screen chat: one loop, which sleeps until a key, a parse or a signal wakes it.

mod app;
mod chat;
mod columns;
mod draw;
mod input;
mod panels;
mod side;
mod terminal;
mod theme;
mod view;
mod worker;

use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::sync::mpsc;

use anyhow::{Context, Result, bail, ensure};

use crate::assistant::Assistant;
use app::App;
use terminal::Session;
use theme::Theme;
use worker::{Preview, Worker};

/// Why the loop woke.
enum Wake {
    Terminal(io::Result<crossterm::event::Event>),
    Parsed(Preview),
    Signal(u8),
    /// The worker panicked, and the panic hook has already given the terminal back.
    Crashed,
}

/// Chats until the user leaves or a signal arrives. `open` is called only if there is a terminal to chat on.
pub fn chat(open: impl FnOnce() -> Result<Assistant>) -> Result<ExitCode> {
    ensure!(
        io::stdin().is_terminal() && io::stdout().is_terminal(),
        "the full-screen chat needs a terminal; for a pipe or a file, use `attendant run`"
    );
    let assistant = open()?;
    let (waker, wakes) = mpsc::channel();
    let worker = Worker::spawn(assistant.model().clone(), waker.clone());
    let mut app = App::new(assistant, Theme::from_environment());
    let mut session = Session::enter(waker).context("can't set up the terminal")?;
    loop {
        session.terminal.draw(|frame| draw::draw(frame, &mut app.view)).context("can't draw on the terminal")?;
        // Whatever has piled up is handled before the next frame, so that fast typing costs one draw and one parse.
        for wake in std::iter::once(wakes.recv()?).chain(wakes.try_iter()) {
            match wake {
                Wake::Terminal(event) => app.handle(event.context("can't read from the terminal")?),
                Wake::Parsed(preview) => app.show(preview),
                Wake::Signal(number) => return Ok(ExitCode::from(128 + number)),
                Wake::Crashed => bail!("the parser has stopped"),
            }
            if app.quit {
                return Ok(ExitCode::SUCCESS);
            }
            // A reply is drawn before the next key counts, since that key could agree to it.
            if std::mem::take(&mut app.answered) {
                break;
            }
        }
        if let Some(request) = app.take_request() {
            worker.ask(request);
        }
    }
}

#[cfg(test)]
mod tests;
