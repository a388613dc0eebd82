//! The full screen: one loop, which sleeps until a key, a parse or a signal wakes it.

mod annotator;
mod app;
mod bars;
mod card;
mod chat;
mod columns;
mod complete;
mod desk;
mod draw;
mod editor;
mod external;
mod grid;
mod help;
mod input;
mod inspector;
mod keys;
mod mail;
mod mouse;
mod panels;
mod picker;
mod player;
mod prompt;
mod reader;
mod sheet;
mod side;
mod span;
mod terminal;
mod theme;
mod timing;
mod turns;
mod view;
mod week;
mod worker;

use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::ExitCode;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use crossterm::event::Event;
use ratatui::Frame;

use crate::assistant::annotation::Annotation;
use crate::assistant::{Assistant, Replay};
use annotator::Annotator;
use app::App;
use desk::Desk;
use player::Player;
use terminal::Session;
use theme::Theme;
pub use timing::time_keys;
use worker::{Preview, Request, Worker};

/// Why the loop woke.
enum Wake {
    Terminal(io::Result<Event>),
    Parsed(Preview),
    Signal(u8),
    /// The worker panicked, and the panic hook has already given the terminal back.
    Crashed,
}

/// What the loop runs.
trait Screen {
    fn draw(&mut self, frame: &mut Frame);

    fn handle(&mut self, event: Event);

    fn has_quit(&self) -> bool;

    /// Whether something has appeared that the next key could agree to, and that must be drawn first.
    fn take_news(&mut self) -> bool {
        true
    }

    /// The parse to start, if the line has changed since the last.
    fn take_request(&mut self) -> Option<Request> {
        None
    }

    fn show(&mut self, _: Preview) {}

    /// How long the loop may sleep before it calls `idle`.
    fn patience(&self) -> Duration {
        Duration::MAX
    }

    fn idle(&mut self) {}

    /// Whether the last key has asked for the user's editor.
    fn wants_terminal(&mut self) -> bool {
        false
    }

    /// Called while the terminal is as the program found it.
    fn borrow_terminal(&mut self) {}
}

pub fn is_available() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}

/// Whether there is a terminal, and it says that it can't move its cursor.
pub fn is_dumb() -> bool {
    is_available() && std::env::var_os("TERM").is_some_and(|name| name == "dumb")
}

/// Chats until the user leaves or a signal arrives. `open` is called only if there is a terminal to chat on.
pub fn chat(open: impl FnOnce() -> Result<Assistant>, home: &Path, read_only: bool) -> Result<ExitCode> {
    ensure!(is_available(), "the full-screen chat needs a terminal; for a pipe or a file, use `attendant run`");
    let assistant = open()?;
    run(App::new(assistant, Desk::open(home, read_only)?, Theme::from_environment()))
}

/// Steps through saved conversations, one after another.
pub fn play(replays: Vec<Replay>) -> Result<ExitCode> {
    ensure!(!replays.is_empty(), "there is nothing to play");
    run(App::playing(Player::new(replays), Theme::from_environment()))
}

pub fn annotate(annotation: &mut Annotation) -> Result<ExitCode> {
    run(Annotator::new(annotation, Theme::from_environment())?)
}

fn run(mut screen: impl Screen) -> Result<ExitCode> {
    let (waker, wakes) = mpsc::channel();
    let worker = Worker::spawn(waker.clone());
    let mut session = Session::enter(waker).context("can't set up the terminal")?;
    loop {
        session.terminal.draw(|frame| screen.draw(frame)).context("can't draw on the terminal")?;
        // Whatever has piled up is handled before the next frame, so that fast typing costs one draw and one parse.
        let first = match wakes.recv_timeout(screen.patience()) {
            Err(RecvTimeoutError::Timeout) => {
                screen.idle();
                continue;
            }
            wake => wake?,
        };
        for wake in std::iter::once(first).chain(wakes.try_iter()) {
            match wake {
                Wake::Terminal(Ok(event)) if event.is_key_release() => {}
                Wake::Terminal(event) => {
                    let event = event.context("can't read from the terminal")?;
                    let is_held = terminal::is_editor_key(&event);
                    screen.handle(event);
                    if is_held {
                        if screen.wants_terminal() {
                            session.lend(|| screen.borrow_terminal()).context("can't take the terminal back")?;
                        }
                        session.read_on();
                    }
                }
                Wake::Parsed(preview) => screen.show(preview),
                Wake::Signal(number) => return Ok(ExitCode::from(128 + number)),
                Wake::Crashed => bail!("the parser has stopped"),
            }
            if screen.has_quit() {
                return Ok(ExitCode::SUCCESS);
            }
            if screen.take_news() {
                break;
            }
        }
        if let Some(request) = screen.take_request() {
            worker.ask(request);
        }
    }
}

#[cfg(test)]
mod tests;
