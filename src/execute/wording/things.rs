//! Days, times, events, messages and people in words.

use jiff::civil::{Date, Time, Weekday};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

use crate::execute::clock::{Clock, Period};
use crate::execute::find::Context;
use crate::execute::focus::Thing;
use crate::language::request::{Filter, Test};
use crate::world::{Address, Event, Folder, Frequency, Message, Person, Repeat, Scope};

pub const WORKDAYS: [Weekday; 5] =
    [Weekday::Monday, Weekday::Tuesday, Weekday::Wednesday, Weekday::Thursday, Weekday::Friday];

/// "A, B and C".
pub fn and(items: impl IntoIterator<Item = String>) -> String {
    let mut items: Vec<String> = items.into_iter().collect();
    match items.pop() {
        Some(last) if items.is_empty() => last,
        Some(last) => format!("{} and {last}", items.join(", ")),
        None => String::new(),
    }
}

/// Likewise, with "and 3 more" past the first few.
pub fn some_of(items: impl ExactSizeIterator<Item = String>, few: usize) -> String {
    let more = items.len().checked_sub(few).filter(|more| *more > 0).map(|more| format!("{more} more"));
    and(items.take(few).chain(more))
}

/// "1 event", "2 events".
pub fn count(number: usize, noun: &str) -> String {
    match (number, noun) {
        (1, _) => format!("1 {noun}"),
        (_, "person") => format!("{number} people"),
        _ => format!("{number} {noun}s"),
    }
}

pub fn numbered(lines: impl IntoIterator<Item = String>, first: usize) -> String {
    lines.into_iter().zip(first..).map(|(line, number)| format!("{number}. {line}")).collect::<Vec<_>>().join("\n")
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
    let all = event.end.duration_since(&event.start).as_mins();
    if event.all_day { count((all.max(0) as usize + 720) / 1440, "day") } else { minutes(all) }
}

pub fn minutes(minutes: i64) -> String {
    let minutes = minutes.max(0) as usize;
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
            text += &format!(", with {}", some_of(event.attendees.iter().map(short_address), 12));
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
        let place = format!("in {}", one_line(message.folder.name()));
        let marks = [
            (message.unread, "unread"),
            (message.flagged, "flagged"),
            (message.folder == Folder::Archive, "archived"),
            (message.folder == Folder::Trash, "in the trash"),
            (message.folder == Folder::Drafts, "a draft"),
            (matches!(message.folder, Folder::Junk | Folder::Own(_)), &place),
        ];
        let marks: Vec<&str> = marks.into_iter().filter_map(|(set, mark)| set.then_some(mark)).collect();
        let marks = if marks.is_empty() { String::new() } else { format!(" ({})", marks.join(", ")) };
        format!("{} {party}, {}{marks}", quoted_subject(&message.subject), self.sent(message.date))
    }

    /// What a search asked for, each part after a space, with its days spelled out.
    pub fn criteria(self, filter: Option<&Filter>, days: Option<&Period>) -> String {
        let days = days.map(|days| format!(" {}", self.during(days)));
        filter.map(Filter::criteria).into_iter().chain(days).collect()
    }
}

pub fn quoted_title(event: &Event) -> String {
    if event.title.is_empty() { "(untitled)".into() } else { format!("\"{}\"", one_line(&event.title)) }
}

/// "every 2 weeks on Monday, 4 times".
pub fn rule(rule: &Repeat, clock: Clock) -> String {
    let unit = match rule.frequency {
        Frequency::Daily => "day",
        Frequency::Weekly => "week",
        Frequency::Monthly => "month",
        Frequency::Yearly => "year",
    };
    let days = if rule.weekdays == WORKDAYS {
        "weekday".into()
    } else {
        and(rule.weekdays.iter().map(|day| format!("{day:?}")))
    };
    let nth = |nth: i8| ["first", "second", "third", "fourth", "fifth"].get((nth - 1) as usize).unwrap_or(&"last");
    let cycle = match (rule.interval, days.is_empty()) {
        (1, _) if let Some(at) = rule.nth => format!("month on the {} {days}", nth(at)),
        (interval, _) if let Some(at) = rule.nth => format!("{interval} months on the {} {days}", nth(at)),
        (1, true) => unit.to_owned(),
        (1, false) => days,
        (interval, true) => count(interval as usize, unit),
        (interval, false) => format!("{} on {days}", count(interval as usize, unit)),
    };
    match (rule.count, rule.until) {
        (Some(times), _) => format!("every {cycle}, {}", count(times as usize, "time")),
        (_, Some(last)) => format!("every {cycle} until {}", clock.day(last)),
        _ => format!("every {cycle}"),
    }
}

/// "unread flagged ", to go before a noun.
pub fn marks(filter: &Filter) -> String {
    [(Test::Unread, "unread "), (Test::Flagged, "flagged ")]
        .iter()
        .filter(|(test, _)| filter.has(test))
        .map(|(_, mark)| *mark)
        .collect()
}

pub fn reach(event: &Event, scope: Scope) -> &'static str {
    match (event.occurrence, scope) {
        (None, _) => "",
        (_, Scope::Occurrence) => " (this time only)",
        (_, Scope::Onward) => " (this time and from then on)",
        (_, Scope::Series) => " (the whole series)",
    }
}

pub fn zone_name(zone: &TimeZone, at: &ZonedDateTime) -> String {
    let city = zone.iana_name().map(|name| name.rsplit('/').next().unwrap_or(name).replace('_', " "));
    city.unwrap_or_else(|| at.with_time_zone(zone.clone()).strftime("UTC%:z").to_string())
}

/// "That is 9:00 am to 9:30 am on Friday, March 12 in Toronto."
pub fn abroad(clock: Clock, event: &Event, zone: &TimeZone) -> String {
    let [start, end] = [&event.start, &event.end].map(|time| time.with_time_zone(zone.clone()));
    format!("That is {} on {} in {}.", clock.hours(&start, &end), clock.day(start.date()), zone_name(zone, &start))
}

pub fn alarms(event: &Event) -> String {
    and(event.alarms.iter().map(|&before| match before {
        0 => "at the start".into(),
        1.. => format!("{} before", minutes(before)),
        _ => format!("{} after the start", minutes(-before)),
    }))
}

/// "Head of Sales, Acme".
pub fn role(person: &Person) -> String {
    one_line(
        &[&person.job[..], &person.company].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", "),
    )
}

/// A thing as a row of a list.
pub fn line(cx: Context, thing: &Thing) -> String {
    match thing {
        Thing::Event(event) => cx.clock.event_line(&cx.with_names(event)),
        Thing::Message(key) => {
            cx.message(*key).map_or("(no longer there)".into(), |message| cx.clock.message_line(message))
        }
        Thing::Person(person) if role(person).is_empty() => card_line(person),
        Thing::Person(person) => format!("{}, {}", card_line(person), role(person)),
        Thing::Part(part) => one_line(&part.name),
    }
}

/// Likewise in a message to somebody else, who is told no more than what and when.
pub fn for_others(cx: Context, thing: &Thing) -> String {
    match thing {
        Thing::Event(event) if event.location.is_empty() => {
            format!("{} {}", one_line(&event.title), cx.clock.when(event))
        }
        Thing::Event(event) => {
            format!("{} {}, at {}", one_line(&event.title), cx.clock.when(event), one_line(&event.location))
        }
        Thing::Person(person) => card_line(person),
        Thing::Message(_) | Thing::Part(_) => in_short(cx, thing),
    }
}

/// A thing within a sentence.
pub fn in_short(cx: Context, thing: &Thing) -> String {
    match thing {
        Thing::Event(event) => format!("{} {}", quoted_title(event), cx.clock.when(event)),
        Thing::Message(key) if let Some(message) = cx.message(*key) => subject_and_sender(message),
        Thing::Person(person) => one_line(&name_of(person)),
        Thing::Message(_) | Thing::Part(_) => line(cx, thing),
    }
}

pub fn subject_and_sender(message: &Message) -> String {
    format!("{} from {}", quoted_subject(&message.subject), short_address(&message.from))
}

/// The start of a text, on one line.
pub fn excerpt(text: &str) -> String {
    let mut words = text.split_whitespace();
    let start = words.by_ref().take(40).collect::<Vec<_>>().join(" ");
    if words.next().is_some() { start + " ..." } else { start }
}
