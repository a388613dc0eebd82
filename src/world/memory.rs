//! A world held in memory, for tests and for generating training dialogues.

use jiff::civil::Date;
use jiff::{Span, ZonedDateTime};

use super::{Address, Change, Event, Frequency, Ledger, Message, Person, Refusal, Repeat, Scope, World};

/// A series is stored as its occurrences, so an endless one has to stop somewhere.
const MAX_OCCURRENCES: usize = 60;

#[derive(Debug, Clone, PartialEq)]
struct Contents {
    people: Vec<Person>,
    events: Vec<Event>,
    messages: Vec<Message>,
}

/// People, events and messages that can be changed and changed back. Events that share an id form a series.
#[derive(Debug, Clone, PartialEq)]
pub struct MemoryWorld {
    user: Address,
    contents: Contents,
    /// What was there before each change that still stands, with that change's summary.
    journal: Vec<(Contents, String)>,
}

impl MemoryWorld {
    pub fn new(user: Address, people: Vec<Person>, events: Vec<Event>, messages: Vec<Message>) -> Self {
        let mut contents = Contents { people, events, messages };
        contents.sort();
        Self { user, contents, journal: Vec::new() }
    }
}

impl World for MemoryWorld {
    fn user(&self) -> &Address {
        &self.user
    }

    fn people(&self) -> &[Person] {
        &self.contents.people
    }

    fn messages(&self) -> &[Message] {
        &self.contents.messages
    }

    fn events(&self, from: &ZonedDateTime, to: &ZonedDateTime) -> Vec<Event> {
        let local = |time: &ZonedDateTime| time.with_time_zone(from.time_zone().clone());
        let overlapping = self
            .contents
            .events
            .iter()
            .filter(|event| event.start < *to && (event.end > *from || event.start >= *from));
        overlapping.map(|event| Event { start: local(&event.start), end: local(&event.end), ..event.clone() }).collect()
    }
}

impl Ledger for MemoryWorld {
    fn apply(&mut self, changes: &[Change], summary: &str) -> Result<(), Refusal> {
        let mut next = self.contents.clone();
        changes.iter().try_for_each(|change| next.apply(change))?;
        next.sort();
        self.journal.push((std::mem::replace(&mut self.contents, next), summary.to_owned()));
        Ok(())
    }

    fn undo(&mut self) -> Result<Option<String>, Refusal> {
        Ok(self.journal.pop().map(|(contents, summary)| {
            self.contents = contents;
            summary
        }))
    }
}

impl Contents {
    fn sort(&mut self) {
        self.events.sort_by(|one, other| one.start.cmp(&other.start));
        self.messages.sort_by_key(|message| std::cmp::Reverse(message.date));
    }

    fn apply(&mut self, change: &Change) -> Result<(), Refusal> {
        match change {
            Change::AddEvent { event, repeat } => self.add(event.clone(), repeat.as_ref()),
            Change::EditEvent { before, after, scope, repeat } => {
                let scope = if repeat.is_some() { Scope::Series } else { *scope };
                let taken = self.take(before, scope)?;
                for event in taken.into_iter().take(if repeat.is_some() { 1 } else { usize::MAX }) {
                    self.add(edited(event, before, after), repeat.as_ref());
                }
            }
            Change::DeleteEvent { event, scope } => drop(self.take(event, *scope)?),
            Change::Send(message)
            | Change::Forward { message, .. }
            | Change::Answer { message, .. }
            | Change::Invite { message, .. } => self.messages.insert(0, message.clone()),
            Change::File { id, folder, unread, flagged } => {
                let message = self.messages.iter_mut().find(|message| message.id == *id);
                let message = message.ok_or_else(|| Refusal("That message is no longer there.".into()))?;
                (message.folder, message.unread, message.flagged) = (*folder, *unread, *flagged);
            }
            Change::SavePerson(person) => match self.people.iter_mut().find(|card| card.id == person.id) {
                Some(card) => *card = person.clone(),
                None => self.people.push(person.clone()),
            },
            Change::DeletePerson { id } => self.people.retain(|card| card.id != *id),
        }
        Ok(())
    }

    fn take(&mut self, event: &Event, scope: Scope) -> Result<Vec<Event>, Refusal> {
        let touched = |other: &mut Event| {
            other.id == event.id && (scope == Scope::Series || other.occurrence == event.occurrence)
        };
        let taken: Vec<Event> = self.events.extract_if(.., touched).collect();
        if taken.is_empty() {
            Err(Refusal(format!("{} is no longer in the calendar.", event.title)))
        } else {
            Ok(taken)
        }
    }

    fn add(&mut self, event: Event, repeat: Option<&Repeat>) {
        let Some(repeat) = repeat else { return self.events.push(event) };
        let length = event.end.datetime().duration_since(event.start.datetime());
        self.events.extend(days(event.start.date(), repeat).filter_map(|day| {
            let start = event.start.with().date(day).build().ok()?;
            let end = start.datetime().checked_add(length).ok()?.to_zoned_datetime(start.time_zone().clone()).ok()?;
            Some(Event { occurrence: Some(start.timestamp()), start, end, ..event.clone() })
        }));
    }
}

/// The days on which a series that starts on `first` falls.
fn days(first: Date, repeat: &Repeat) -> impl Iterator<Item = Date> {
    let cycles = (0..MAX_OCCURRENCES as i64).map_while(move |cycle| {
        let (span, steps) = (Span::new(), cycle * i64::from(repeat.interval));
        let span = match repeat.frequency {
            Frequency::Daily => span.try_days(steps),
            Frequency::Weekly => span.try_weeks(steps),
            Frequency::Monthly => span.try_months(steps),
            Frequency::Yearly => span.try_years(steps),
        };
        first.checked_add(span.ok()?).ok()
    });
    let by_weekday = !repeat.weekdays.is_empty();
    cycles
        .flat_map(move |day| day.series(Span::new().days(1)).take(if by_weekday { 7 } else { 1 }))
        .filter(move |day| !by_weekday || repeat.weekdays.contains(&day.weekday()))
        .take_while(|&day| repeat.until.is_none_or(|last| day <= last))
        .take(repeat.count.map_or(MAX_OCCURRENCES, |count| MAX_OCCURRENCES.min(count as usize)))
}

/// Applies to `event` what differs between `before` and `after`.
fn edited(mut event: Event, before: &Event, after: &Event) -> Event {
    if event == *before {
        return after.clone();
    }
    let moved = |time: &ZonedDateTime, old: &ZonedDateTime, new: &ZonedDateTime| {
        let wall = time.datetime().checked_add(new.datetime().duration_since(old.datetime()));
        wall.and_then(|wall| wall.to_zoned_datetime(time.time_zone().clone())).unwrap_or_else(|_| time.clone())
    };
    event.start = moved(&event.start, &before.start, &after.start);
    event.end = moved(&event.end, &before.end, &after.end);
    event.all_day = after.all_day;
    if before.title != after.title {
        event.title.clone_from(&after.title);
    }
    if before.location != after.location {
        event.location.clone_from(&after.location);
    }
    if before.attendees != after.attendees {
        event.attendees.clone_from(&after.attendees);
    }
    event
}
