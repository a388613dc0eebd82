//! Days, times, events, messages and people in words.

use jiff::civil::{Date, Time};
use jiff::{Timestamp, ZonedDateTime};

use super::Item;
use super::clock::{Clock, Period};
use super::turn::Turn;
use crate::language::{Expr, gloss_field};
use crate::world::{Address, Event, Folder, Message, Person};

/// "A, B and C".
pub fn and(items: impl IntoIterator<Item = String>) -> String {
    let mut items: Vec<String> = items.into_iter().collect();
    match items.pop() {
        Some(last) if items.is_empty() => last,
        Some(last) => format!("{} and {last}", items.join(", ")),
        None => String::new(),
    }
}

/// "1 event", "2 events".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn numbered(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().zip(1..).map(|(line, number)| format!("{number}. {line}")).collect::<Vec<_>>().join("\n")
}

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// A title or a subject can't break a line.
pub fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

pub fn name_of(person: &Person) -> String {
    if person.name.is_empty() { person.emails.first().cloned().unwrap_or_default() } else { person.name.clone() }
}

pub fn short_address(address: &Address) -> String {
    one_line(if address.name.is_empty() { &address.email } else { &address.name })
}

pub fn full_addresses(addresses: &[Address]) -> String {
    let full = |address: &Address| match address.name.as_str() {
        "" => address.email.clone(),
        name => format!("{name} <{}>", address.email),
    };
    one_line(&addresses.iter().map(full).collect::<Vec<_>>().join(", "))
}

/// A name with its addresses and numbers.
pub fn card_line(person: &Person) -> String {
    let details = [person.emails.clone(), person.phones.clone()].concat().join(", ");
    match (person.name.as_str(), details.is_empty()) {
        ("", _) => details,
        (name, true) => name.to_owned(),
        (name, false) => format!("{name} ({details})"),
    }
}

pub fn quoted_subject(subject: &str) -> String {
    if subject.is_empty() { "(no subject)".into() } else { format!("\"{}\"", one_line(subject)) }
}

pub fn length(event: &Event) -> String {
    let minutes = event.end.duration_since(&event.start).as_mins().max(0) as usize;
    if event.all_day {
        return count((minutes + 720) / 1440, "day");
    }
    let parts = [(minutes / 1440, "day"), (minutes / 60 % 24, "hour"), (minutes % 60, "minute")];
    let said = and(parts.into_iter().filter(|(number, _)| *number > 0).map(|(number, unit)| count(number, unit)));
    if said.is_empty() { "no time".into() } else { said }
}

impl Clock<'_> {
    pub fn day(self, day: Date) -> String {
        let format = match (self.settings.day_first, day.year() == self.today().year()) {
            (true, true) => "%A %-d %B",
            (true, false) => "%A %-d %B %Y",
            (false, true) => "%A, %B %-d",
            (false, false) => "%A, %B %-d, %Y",
        };
        day.strftime(format).to_string()
    }

    pub fn time(self, time: Time) -> String {
        time.strftime("%-I:%M %P").to_string()
    }

    pub fn instant(self, instant: &ZonedDateTime) -> String {
        format!("{} at {}", self.day(instant.date()), self.time(instant.time()))
    }

    pub fn sent(self, date: Timestamp) -> String {
        self.instant(&date.to_zoned_datetime(self.now.time_zone().clone()))
    }

    pub fn hours(self, from: &ZonedDateTime, to: &ZonedDateTime) -> String {
        format!("{} to {}", self.time(from.time()), self.time(to.time()))
    }

    /// "on Friday, March 12", or "from ... to ...".
    pub fn during(self, period: &Period) -> String {
        if period.from.time() != Time::midnight() && period.to.time() != Time::midnight() {
            format!("between {} and {}", self.instant(&period.from), self.instant(&period.to))
        } else if period.first() == period.last() {
            format!("on {}", self.day(period.first()))
        } else {
            format!("from {} to {}", self.day(period.first()), self.day(period.last()))
        }
    }

    /// When an event is, to follow its title.
    pub fn when(self, event: &Event) -> String {
        let period = Period { from: event.start.clone(), to: event.end.clone() };
        match (event.all_day, period.first() == period.last()) {
            (true, true) => format!("all day on {}", self.day(period.first())),
            (true, false) => self.during(&period),
            (false, true) => format!("on {}, {}", self.day(period.first()), self.hours(&event.start, &event.end)),
            (false, false) => format!("from {} to {}", self.instant(&event.start), self.instant(&event.end)),
        }
    }

    /// When and where an event is, and with whom.
    pub fn particulars(self, event: &Event) -> String {
        let mut text = self.when(event);
        if !event.location.is_empty() {
            text += &format!(", at {}", one_line(&event.location));
        }
        if !event.attendees.is_empty() {
            text += &format!(", with {}", and(event.attendees.iter().map(short_address)));
        }
        text
    }

    pub fn event_line(self, event: &Event) -> String {
        format!("{} {}", quoted_title(event), self.particulars(event))
    }

    pub fn message_line(self, message: &Message) -> String {
        let party = match message.folder {
            Folder::Sent | Folder::Drafts => format!("to {}", and(message.to.iter().map(short_address))),
            _ => format!("from {}", short_address(&message.from)),
        };
        let marks = [
            (message.unread, "unread"),
            (message.flagged, "flagged"),
            (message.folder == Folder::Archive, "archived"),
            (message.folder == Folder::Trash, "in the trash"),
        ];
        let marks: Vec<&str> = marks.into_iter().filter_map(|(set, mark)| set.then_some(mark)).collect();
        let marks = if marks.is_empty() { String::new() } else { format!(" ({})", marks.join(", ")) };
        format!("{} {party}, {}{marks}", quoted_subject(&message.subject), self.sent(message.date))
    }

    pub fn item_line(self, item: &Item) -> String {
        match item {
            Item::Event(event) => self.event_line(event),
            Item::Message(message) => self.message_line(message),
            Item::Person(person) => card_line(person),
        }
    }
}

pub fn quoted_title(event: &Event) -> String {
    if event.title.is_empty() { "(untitled)".into() } else { format!("\"{}\"", one_line(&event.title)) }
}

impl Turn<'_> {
    /// What a search asked for, each part after a space, with its days spelled out.
    pub fn criteria(&self, search: &Expr, days: Option<&Period>) -> String {
        let said = ["title", "with", "place", "from", "to", "subject", "about", "at", "after", "before"];
        let said = search.args().iter().filter(|field| said.contains(&field.head()) || field.head().starts_with("in-"));
        said.map(gloss_field).chain(days.map(|days| self.clock.during(days))).map(|part| format!(" {part}")).collect()
    }
}
