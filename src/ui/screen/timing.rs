//! How long the screen takes from a key to its next frame, for `attendant bench`.

use std::time::Instant;

use anyhow::Result;
use crossterm::event::Event;
use crossterm::event::KeyCode::{self, Char, Down, End, Enter, Home, Left, PageDown, Right, Tab};
use ratatui::backend::CrosstermBackend;
use ratatui::layout::Rect;
use ratatui::{Terminal, TerminalOptions, Viewport};

use super::Screen;
use super::app::App;
use super::desk::Desk;
use super::theme::Theme;
use crate::assistant::Assistant;

/// The keys that lead there, the keys to time, and how many times.
const TRIALS: [(&str, &[KeyCode], &[KeyCode], usize); 5] = [
    ("a key in the list", &[Tab], &[Down, PageDown, PageDown, End, Home], 40),
    ("another folder", &[], &[Right, Left], 10),
    ("reading", &[], &[Enter, Char('q'), Down], 10),
    ("archiving", &[], &[Char('a')], 20),
    ("a key in the week", &[Tab], &[Right, Down, Char(']')], 30),
];

/// Each trial's name and its times in milliseconds, at 160x50. The frames are encoded, and written nowhere.
pub fn time_keys(assistant: Assistant) -> Result<Vec<(&'static str, Vec<f64>)>> {
    let options = TerminalOptions { viewport: Viewport::Fixed(Rect::new(0, 0, 160, 50)) };
    let mut terminal = Terminal::with_options(CrosstermBackend::new(std::io::sink()), options)?;
    let mut app = App::new(assistant, Desk::default(), Theme { colour: true });
    let mut press = |key: &KeyCode| -> Result<f64> {
        let began = Instant::now();
        app.handle(Event::Key((*key).into()));
        app.take_request();
        terminal.draw(|frame| app.draw(frame))?;
        Ok(began.elapsed().as_secs_f64() * 1e3)
    };
    let mut trials = Vec::new();
    for (name, lead, keys, times) in TRIALS {
        lead.iter().try_for_each(|key| press(key).map(drop))?;
        trials.push((name, keys.repeat(times).iter().map(&mut press).collect::<Result<_>>()?));
    }
    Ok(trials)
}
