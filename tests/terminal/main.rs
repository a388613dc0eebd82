//! The real binary in a pseudo-terminal. No test here depends on how well the model parses.
#![cfg(unix)]

mod client;
mod teaching;

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::process::Command;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use tempfile::TempDir;

/// Only stops a broken run from hanging.
const PATIENCE: Duration = Duration::from_secs(60);
const F2: &str = "\x1bOQ";
const CONTROL_U: &str = "\x15";

fn cells(count: u16) -> NonZeroU16 {
    count.try_into().unwrap()
}

struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    master: Box<dyn MasterPty + Send>,
    keys: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
    emulator: vt100::Parser,
    /// The terminal's settings before the program started.
    modes: String,
    home: TempDir,
}

impl Terminal {
    fn start(arguments: &[&str]) -> Self {
        Self::start_in(TempDir::new().unwrap(), arguments)
    }

    fn start_in(home: TempDir, arguments: &[&str]) -> Self {
        Self::start_with(home, arguments, &[])
    }

    fn start_with(home: TempDir, arguments: &[&str], variables: &[(&str, &str)]) -> Self {
        let pty = native_pty_system().openpty(PtySize { rows: 24, cols: 80, ..PtySize::default() }).unwrap();
        let modes = format!("{:?}", pty.master.get_termios());
        let mut command = CommandBuilder::new(env!("CARGO_BIN_EXE_attendant"));
        command.args(["--now", "2027-03-10T10:00", "--tz", "UTC", "--device", "cpu", "--home"]);
        command.arg(home.path());
        command.args(arguments);
        command.env("TERM", "xterm-256color");
        command.env("TMPDIR", home.path());
        command.cwd(home.path());
        variables.iter().for_each(|(name, value)| command.env(name, value));
        let child = pty.slave.spawn_command(command).unwrap();
        let (mut reader, (sender, output)) = (pty.master.try_clone_reader().unwrap(), mpsc::channel());
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(count @ 1..) = reader.read(&mut buffer) {
                _ = sender.send(buffer[..count].to_vec());
            }
        });
        let keys = pty.master.take_writer().unwrap();
        Self {
            child,
            master: pty.master,
            keys,
            output,
            emulator: vt100::Parser::new(cells(24), cells(80), 0),
            modes,
            home,
        }
    }

    fn send(&mut self, keys: &str) {
        self.keys.write_all(keys.as_bytes()).unwrap();
    }

    #[track_caller]
    fn expect(&mut self, words: &str) {
        let deadline = Instant::now() + PATIENCE;
        while !self.emulator.screen().contents().contains(words) {
            let Ok(bytes) = self.output.recv_timeout(deadline.saturating_duration_since(Instant::now())) else {
                panic!("no {words:?} on the screen:\n{}", self.emulator.screen().contents());
            };
            self.emulator.process(&bytes);
        }
    }

    #[track_caller]
    fn exchange(&mut self, keys: &str, words: &str) {
        self.send(keys);
        self.expect(words);
    }

    fn resize(&mut self, cols: u16, rows: u16) {
        self.emulator.screen_mut().set_size(cells(rows), cells(cols));
        self.master.resize(PtySize { rows, cols, ..PtySize::default() }).unwrap();
    }

    fn has_run_a_turn(&self) -> bool {
        std::fs::read_dir(self.home.path().join("sessions")).is_ok_and(|mut files| files.next().is_some())
    }

    /// Waits for the program to end, and checks that it left the terminal as it found it. Returns its home.
    #[track_caller]
    fn expect_exit(mut self, status: u32) -> TempDir {
        let deadline = Instant::now() + PATIENCE;
        loop {
            match self.output.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(bytes) => self.emulator.process(&bytes),
                Err(mpsc::RecvTimeoutError::Disconnected) => break,
                Err(mpsc::RecvTimeoutError::Timeout) => panic!("still running:\n{}", self.emulator.screen().contents()),
            }
        }
        assert_eq!(self.child.wait().unwrap().exit_code(), status);
        let screen = self.emulator.screen();
        assert!(!screen.alternate_screen() && !screen.bracketed_paste() && !screen.hide_cursor());
        assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::None);
        assert_eq!(format!("{:?}", self.master.get_termios()), self.modes);
        self.home
    }
}

#[test]
fn a_chat_on_the_full_screen() {
    let mut terminal = Terminal::start(&[]);
    terminal.expect("Wed 10 Mar 10:00");
    terminal.expect("history 3 · ");
    assert!(terminal.emulator.screen().alternate_screen() && terminal.emulator.screen().bracketed_paste());

    terminal.send("\x1b[200~hello\rthere 会議\x1b[201~");
    for words in ["there 会議", "Reads as", "p_gen", "now"] {
        terminal.expect(words);
    }
    assert!(!terminal.has_run_a_turn());
    terminal.send("\r");
    terminal.expect("Last turn");
    assert!(terminal.has_run_a_turn());

    terminal.send("/correct (compose (to \"ines@example.org\") (body \"on my way\"))\r");
    terminal.expect("╭ Draft ");
    terminal.expect("Ctrl-Y send");

    terminal.resize(9, 3);
    terminal.resize(130, 40);
    terminal.expect(&format!("╭ Attention {}", "─".repeat(80)));
    terminal.send("\x04");
    terminal.expect_exit(0);
}

#[test]
fn a_long_burst_of_keys_is_read_to_its_end() {
    let mut terminal = Terminal::start(&[]);
    terminal.expect("F1 help");
    terminal.exchange(&format!("{}{CONTROL_U}zorbing", "word ".repeat(400)), "zorbing");
    terminal.send(&format!("{CONTROL_U}\x04"));
    terminal.expect_exit(0);
}

#[test]
fn a_signal_gives_the_terminal_back() {
    for (signal, status) in [("-HUP", 129), ("-INT", 130), ("-TERM", 143)] {
        let mut terminal = Terminal::start(&[]);
        terminal.expect("F1 help");
        let kill = format!("kill {signal} {}", terminal.child.process_id().unwrap());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        terminal.expect_exit(status);
    }
}

#[test]
fn a_chat_line_by_line() {
    let mut terminal = Terminal::start(&["--plain"]);
    terminal.expect("\n>");
    terminal.send("/history 1\r");
    terminal.expect("The parser sees the current turn and the one before.\n\n>");
    terminal.send("/quit\r");
    terminal.expect_exit(0);
}
