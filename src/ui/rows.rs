//! A reply's numbered mail and events as aligned rows.

use jiff::ZonedDateTime;
use unicode_width::UnicodeWidthStr;

use super::text;
use crate::assistant::{Answer, Assistant};
use crate::execute::Item;
use crate::world::{Address, Event, Folder, Message};

const MAX_PARTY_COLUMNS: usize = 18;
const MAX_GUESTS: usize = 4;

/// The reply, with a row in place of each line that says no more than the row does.
pub fn aligned(answer: &Answer, assistant: &Assistant) -> String {
    let (now, worded) = (assistant.now(), assistant.worded(&answer.shown));
    let mut items = Vec::from_iter(worded.iter().zip(&answer.shown));
    let mut cells = |line: &str| {
        let (number, rest) = line.split_once(". ").filter(|(number, _)| number.parse::<u32>().is_ok())?;
        let at = items.iter().position(|(words, _)| words.as_deref() == Some(rest))?;
        let cells = match items.remove(at).1 {
            Item::Event(event) => event_cells(event, &now),
            Item::Message(message) => message_cells(message, &now),
            Item::Person(_) => return None,
        };
        Some([vec![format!("{number}.")], cells.into()].concat())
    };
    let lines = Vec::from_iter(answer.reply.lines().map(|line| (line, cells(line))));
    let width = |at: usize| lines.iter().filter_map(|(_, cells)| Some(cells.as_ref()?[at].width())).max();
    let [number, first, second] = [0, 1, 2].map(|at| width(at).unwrap_or(0));
    let row = |(line, cells): &(&str, Option<Vec<String>>)| match cells.as_deref() {
        Some([a, b, c, last]) => {
            format!("{} {}  {}  {last}", text::fit(a, number), text::fit(b, first), text::fit(c, second))
        }
        _ => (*line).to_owned(),
    };
    Vec::from_iter(lines.iter().map(row)).join("\n")
}

fn day(time: &ZonedDateTime, now: &ZonedDateTime) -> String {
    time.strftime(if time.year() == now.year() { "%a %e %b" } else { "%a %e %b %Y" }).to_string()
}

/// "09:30-10:00", and the last day too if that is another.
pub fn hours(event: &Event) -> String {
    let last = event.end.saturating_sub(jiff::SignedDuration::from_secs(1)).max(event.start.clone());
    let (from, to) = (event.start.strftime("%H:%M"), event.end.strftime("%H:%M"));
    match (event.all_day, last.date() == event.start.date()) {
        (true, true) => "all day".into(),
        (true, false) => last.strftime("to %-d %b").to_string(),
        (false, true) => format!("{from}-{to}"),
        (false, false) => format!("{from} to {} {to}", event.end.strftime("%-d %b")),
    }
}

/// Its title, place and guests.
pub fn particulars(event: &Event) -> String {
    let is_several = event.attendees.len() > 2;
    let short =
        |guest: &Address| name(guest).split(' ').next().filter(|_| is_several).unwrap_or(name(guest)).to_owned();
    let mut guests = Vec::from_iter(event.attendees.iter().take(MAX_GUESTS).map(short));
    guests.extend((event.attendees.len() > MAX_GUESTS).then(|| format!("{} more", event.attendees.len() - MAX_GUESTS)));
    let title = if event.title.is_empty() { "(untitled)" } else { &event.title };
    let guests = guests.join(", ");
    text::one_line(
        &Vec::from_iter([title, &event.location, &guests].into_iter().filter(|part| !part.is_empty())).join(" · "),
    )
}

fn event_cells(event: &Event, now: &ZonedDateTime) -> [String; 3] {
    [day(&event.start, now), hours(event), particulars(event)]
}

pub fn name(address: &Address) -> &str {
    if address.name.is_empty() { &address.email } else { &address.name }
}

/// Who it is from or, if the user wrote it, to.
pub fn party(message: &Message) -> String {
    match message.folder {
        Folder::Sent | Folder::Drafts => format!("to {}", Vec::from_iter(message.to.iter().map(name)).join(", ")),
        _ => name(&message.from).to_owned(),
    }
}

pub fn subject(message: &Message) -> &str {
    if message.subject.is_empty() { "(no subject)" } else { &message.subject }
}

fn message_cells(message: &Message, now: &ZonedDateTime) -> [String; 3] {
    let sent = message.date.to_zoned_datetime(now.time_zone().clone());
    let marks = [
        (message.unread, "unread"),
        (message.flagged, "flagged"),
        (message.folder != Folder::Inbox, message.folder.name()),
    ];
    let marks = Vec::from_iter(marks.into_iter().filter_map(|(is_set, mark)| is_set.then_some(mark)));
    let marks = if marks.is_empty() { String::new() } else { format!(" ({})", marks.join(", ")) };
    [
        format!("{} {}", day(&sent, now), sent.strftime("%H:%M")),
        text::clip(&party(message), MAX_PARTY_COLUMNS),
        text::one_line(&format!("{}{marks}", subject(message))),
    ]
}
