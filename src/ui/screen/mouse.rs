//! What the mouse does: the wheel scrolls whatever it is over, and a click selects.

use crossterm::event::{KeyCode, MouseButton, MouseEvent, MouseEventKind};
use jiff::civil::Date;
use ratatui::layout::{Position, Rect};

use super::app::App;
use super::view::Tab;

const WHEEL_ROWS: isize = 3;

#[derive(Debug, Clone, Copy)]
pub enum Spot {
    Tab(Tab),
    Chat,
    Folder(usize),
    Row(usize),
    Reader,
    /// With one of its events.
    Day(Date, Option<usize>),
    Card,
    Panels,
    Input,
}

/// Where things were at the last draw. A later one lies over an earlier.
#[derive(Default)]
pub struct Spots(Vec<(Rect, Spot)>);

impl Spots {
    pub fn add(&mut self, area: Rect, spot: Spot) {
        self.0.push((area, spot));
    }
}

impl App {
    pub(super) fn use_mouse(&mut self, event: MouseEvent) {
        let position = Position::new(event.column, event.row);
        let Some(&(_, spot)) = self.view.spots.0.iter().rfind(|(area, _)| area.contains(position)) else { return };
        match event.kind {
            MouseEventKind::ScrollUp => self.wheel(spot, -1),
            MouseEventKind::ScrollDown => self.wheel(spot, 1),
            MouseEventKind::Down(MouseButton::Left) if self.view.caption.is_none() => self.click(spot),
            _ => {}
        }
    }

    fn wheel(&mut self, spot: Spot, by: isize) {
        let (can_move, view) = (self.can_move(), &mut self.view);
        match spot {
            Spot::Chat => view.chat.scroll(by * WHEEL_ROWS),
            Spot::Reader => {
                view.reader.iter_mut().chain(&mut view.glance).for_each(|one| _ = one.pager.scroll(by * WHEEL_ROWS))
            }
            Spot::Card => view.card_mut().into_iter().for_each(|card| _ = card.pager.scroll(by * WHEEL_ROWS)),
            Spot::Panels => view.first_step = view.first_step.saturating_add_signed(by),
            Spot::Row(_) if can_move => self.move_cursor(|view| view.mail.step(by * WHEEL_ROWS)),
            Spot::Day(..) if can_move => self.move_cursor(|view| view.week.step(by)),
            _ => {}
        }
    }

    fn click(&mut self, spot: Spot) {
        match spot {
            Spot::Tab(tab) => return self.switch(tab),
            Spot::Input => return self.view.typing = true,
            _ if !self.can_move() => return,
            Spot::Folder(at) => {
                self.move_cursor(|_| {});
                self.view.mail.open(self.view.mail.folders[at].0.clone(), self.assistant.world());
            }
            Spot::Row(at) if at == self.view.mail.cursor && self.view.reader.is_none() => {
                self.press_in_view(KeyCode::Enter)
            }
            Spot::Row(at) => self.move_cursor(|view| view.mail.cursor = at),
            Spot::Day(day, at) => self.move_cursor(|view| (view.week.day, view.week.at) = (day, at.unwrap_or(0))),
            _ => return,
        }
        self.view.typing = !self.view.input.area.is_empty();
    }
}
