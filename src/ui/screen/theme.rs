//! Colours. Text and background stay the terminal's own, accents are of middle brightness so that they show on both
//! light and dark, and nothing is told by colour alone.

use ratatui::style::{Color, Style};
use ratatui::text::Span;
use ratatui::widgets::{Block, BorderType};

use crate::execute::Status;

const BLUE: Color = Color::Indexed(32);
const SLATE: Color = Color::Indexed(67);
const GREEN: Color = Color::Indexed(35);
const AMBER: Color = Color::Indexed(172);
const FLAME: Color = Color::Indexed(202);
const RED: Color = Color::Indexed(167);
const GREY: Color = Color::Indexed(244);

/// A calendar's bar and colour. Amber and red are kept for proposals and clashes.
const CALENDARS: [(&str, Color); 5] =
    [("▌", BLUE), ("┃", GREEN), ("║", Color::Indexed(134)), ("▚", Color::Indexed(30)), ("┇", Color::Indexed(169))];

/// The least weight of each shade of the heat map.
pub const SHADES: [(f32, &str, Color); 4] =
    [(0.04, "░", SLATE), (0.12, "▒", BLUE), (0.3, "▓", AMBER), (0.6, "█", FLAME)];

#[derive(Debug, Clone, Copy)]
pub struct Theme {
    pub colour: bool,
}

impl Theme {
    pub fn from_environment() -> Self {
        Self { colour: std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()) }
    }

    pub fn paint(self, colour: Color) -> Style {
        if self.colour { Style::new().fg(colour) } else { Style::new() }
    }

    pub fn faint(self) -> Style {
        if self.colour { Style::new().fg(GREY) } else { Style::new().dim() }
    }

    /// The user's own words, keys, and what the network generated.
    pub fn accent(self) -> Style {
        self.paint(BLUE)
    }

    /// What the network copied.
    pub fn copied(self) -> Style {
        self.paint(AMBER)
    }

    pub fn status(self, status: Status) -> Style {
        match status {
            Status::Done => self.paint(GREEN),
            Status::Confirm | Status::Ask => self.paint(AMBER),
            Status::Declined => self.faint(),
            Status::Failed => self.paint(RED),
        }
    }

    /// The shade for an attention weight, or `None` if there is next to none.
    pub fn heat(self, weight: f32) -> Option<(&'static str, Style)> {
        SHADES.iter().rfind(|(least, ..)| weight >= *least).map(|&(_, shade, colour)| (shade, self.paint(colour)))
    }

    pub fn panel(self, title: &str) -> Block<'static> {
        let title = Span::styled(format!(" {title} "), Style::reset().bold());
        self.frame().title(title)
    }

    pub fn frame(self) -> Block<'static> {
        Block::bordered().border_type(BorderType::Rounded).border_style(self.faint())
    }

    /// For the calendar at this place in the list.
    pub fn calendar(self, at: usize) -> (&'static str, Style) {
        let (bar, colour) = CALENDARS[at % CALENDARS.len()];
        (bar, self.paint(colour))
    }
}
