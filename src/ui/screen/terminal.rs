//! Taking over the terminal, and giving it back however the program ends.

use std::io::{self, stdout};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Sender};
use std::{panic, thread};

use crossterm::event::{
    self, DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture, Event, KeyCode,
    KeyModifiers, MouseEventKind,
};
use crossterm::terminal::{EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode};
use crossterm::{cursor, execute};
use ratatui::DefaultTerminal;
use ratatui::backend::CrosstermBackend;

use super::Wake;

/// Leaving the alternate screen twice would move the cursor back over a panic's message.
static TAKEN: AtomicBool = AtomicBool::new(false);

/// While another program has the terminal, Ctrl-C is meant for that.
static LENT: AtomicBool = AtomicBool::new(false);

pub struct Session {
    pub terminal: DefaultTerminal,
    release: Sender<()>,
}

/// After this key no other is read until [`Session::read_on`], since the next ones may be for the user's editor.
pub fn is_editor_key(event: &Event) -> bool {
    event
        .as_key_press_event()
        .is_some_and(|key| key.code == KeyCode::Char('e') && key.modifiers == KeyModifiers::CONTROL)
}

impl Session {
    /// Switches to the full screen, and from then on reports input and signals to `waker`.
    pub fn enter(waker: Sender<Wake>) -> io::Result<Self> {
        #[cfg(unix)]
        forward_signals(waker.clone())?;
        // The message must be printed after the switch back, or it goes with the alternate screen.
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !crate::store::is_contained() {
                restore();
                report(info);
            }
        }));
        let (release, released) = mpsc::channel();
        let session = Self { terminal: ratatui::Terminal::new(CrosstermBackend::new(stdout()))?, release };
        take()?;
        thread::spawn(move || {
            let mut readable = true;
            while readable {
                let event = event::read();
                if matches!(&event, Ok(Event::Mouse(mouse)) if mouse.kind == MouseEventKind::Moved) {
                    continue;
                }
                let waits = event.as_ref().is_ok_and(is_editor_key);
                readable = event.is_ok();
                readable &= waker.send(Wake::Terminal(event)).is_ok() && (!waits || released.recv().is_ok());
            }
        });
        Ok(session)
    }

    pub fn read_on(&self) {
        _ = self.release.send(());
    }

    /// Gives the terminal back for as long as `borrower` runs.
    pub fn lend(&mut self, borrower: impl FnOnce()) -> io::Result<()> {
        LENT.store(true, Ordering::SeqCst);
        restore();
        borrower();
        take()?;
        LENT.store(false, Ordering::SeqCst);
        let size = self.terminal.size()?;
        self.terminal.resize(size.into())
    }
}

fn take() -> io::Result<()> {
    TAKEN.store(true, Ordering::SeqCst);
    enable_raw_mode()?;
    execute!(stdout(), EnterAlternateScreen, EnableBracketedPaste, EnableMouseCapture)
}

impl Drop for Session {
    fn drop(&mut self) {
        restore();
    }
}

/// Errors are ignored: they mean that the terminal has gone.
fn restore() {
    if TAKEN.swap(false, Ordering::SeqCst) {
        _ = execute!(stdout(), DisableMouseCapture, DisableBracketedPaste, LeaveAlternateScreen, cursor::Show);
        _ = disable_raw_mode();
    }
}

/// The loop ends between turns, so a signal never cuts a change short.
#[cfg(unix)]
fn forward_signals(waker: Sender<Wake>) -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
    let is_ours = |signal: &i32| !(LENT.load(Ordering::SeqCst) && [SIGINT, SIGQUIT].contains(signal));
    thread::spawn(move || {
        signals.forever().filter(is_ours).try_for_each(|signal| waker.send(Wake::Signal(signal as u8))).is_ok()
    });
    Ok(())
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::Read;

    use portable_pty::{CommandBuilder, PtySize, native_pty_system};

    use super::*;

    const CHILD: &str = "ATTENDANT_TEST_PANIC";

    /// Runs itself again in a pseudo-terminal, to panic there.
    #[test]
    fn a_panic_gives_the_terminal_back_and_leaves_its_message() {
        if std::env::var_os(CHILD).is_some() {
            let _session = Session::enter(std::sync::mpsc::channel().0).unwrap();
            panic!("on purpose");
        }
        let pty = native_pty_system().openpty(PtySize { rows: 100, ..PtySize::default() }).unwrap();
        let before = pty.master.get_termios();
        let mut command = CommandBuilder::new(std::env::current_exe().unwrap());
        command.args(["--nocapture", "a_panic_gives_the_terminal_back"]);
        command.env(CHILD, "1");
        command.env("RUST_BACKTRACE", "0");
        let mut child = pty.slave.spawn_command(command).unwrap();
        drop(pty.slave);
        let mut output = Vec::new();
        pty.master.try_clone_reader().unwrap().read_to_end(&mut output).unwrap();
        assert!(!child.wait().unwrap().success());
        let mut terminal = vt100::Parser::new(100.try_into().unwrap(), 80.try_into().unwrap(), 0);
        terminal.process(&output);
        let screen = terminal.screen();
        assert!(!screen.alternate_screen() && !screen.bracketed_paste() && !screen.hide_cursor());
        assert!(screen.contents().contains("on purpose"), "{}", screen.contents());
        assert_eq!(pty.master.get_termios(), before);
    }
}
