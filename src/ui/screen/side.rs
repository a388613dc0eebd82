//! The column beside the chat: the agenda and the inbox.

use jiff::ZonedDateTime;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Padding, Paragraph};

use super::view::View;
use crate::ui::text;
use crate::world::{Event, Message};

/// The columns that a panel's borders and padding take.
const FRAME: u16 = 4;
/// A list with less than one row between its borders is left out.
const LEAST_ROWS: u16 = 3;

pub fn draw(frame: &mut Frame, area: Rect, view: &View) {
    let theme = view.theme;
    let width = usize::from(area.width.saturating_sub(FRAME));
    let inbox_rows = if area.height < 2 * LEAST_ROWS { 0 } else { area.height / 2 };
    let [agenda, inbox] = Layout::vertical([Constraint::Fill(1), Constraint::Length(inbox_rows)]).areas(area);
    let or_else =
        |rows: Vec<Line<'static>>, none| if rows.is_empty() { vec![Line::styled(none, theme.faint())] } else { rows };

    let events = view.agenda.iter().take(agenda.height.into()).map(|event| event_row(event, view, width));
    let title = format!("Agenda · {}", view.now.strftime("%a %-d %b"));
    list(frame, agenda, theme.panel(&title), or_else(events.collect(), "Nothing coming up"));

    let messages = view.inbox.iter().take(inbox.height.into()).map(|message| message_row(message, view, width));
    let unread = view.mail.unread();
    let title = if unread == 0 { "Inbox".into() } else { format!("Inbox · {unread} unread") };
    list(frame, inbox, theme.panel(&title), or_else(messages.collect(), "No mail"));
}

fn list(frame: &mut Frame, area: Rect, block: Block, rows: Vec<Line>) {
    frame.render_widget(Paragraph::new(rows).block(block.padding(Padding::horizontal(1))), area);
}

fn event_row(event: &Event, view: &View, width: usize) -> Line<'static> {
    let today = event.start.date() <= view.now.date();
    let time = if event.all_day { "day".into() } else { event.start.strftime("%H:%M").to_string() };
    let when = format!("{:5} {time:5} ", day(&event.start, &view.now));
    let title = text::clip(&event.title, width.saturating_sub(when.len()));
    Line::from(vec![Span::styled(when, if today { view.theme.accent() } else { view.theme.faint() }), Span::raw(title)])
}

/// A weekday alone is clear only within a week.
fn day(start: &ZonedDateTime, now: &ZonedDateTime) -> String {
    match (start.date() - now.date()).get_days() {
        ..=0 => "Today".into(),
        1..=6 => start.strftime("%a").to_string(),
        _ => format!("{:.2} {}", start.strftime("%a").to_string(), start.day()),
    }
}

fn message_row(message: &Message, view: &View, width: usize) -> Line<'static> {
    let mark = match (message.unread, message.flagged) {
        (true, _) => "● ",
        (false, true) => "⚑ ",
        (false, false) => "  ",
    };
    let sender = if message.from.name.is_empty() { &message.from.email } else { &message.from.name };
    let sender_width = (width / 3).min(18);
    // Of a name that doesn't fit, the first word says more than the first letters of the second.
    let sender =
        if sender.chars().count() > sender_width { sender.split(' ').next().unwrap_or(sender) } else { sender };
    let style = if message.unread { Style::new().bold() } else { Style::new() };
    Line::from(vec![
        Span::styled(mark, view.theme.accent()),
        Span::styled(text::fit(sender, sender_width) + " ", style),
        Span::raw(text::clip(&message.subject, width.saturating_sub(sender_width + 3))),
    ])
}
