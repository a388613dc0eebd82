//! The events of a world in memory, each series as the list of its occurrences.

use std::collections::HashMap;

use jiff::civil::Date;
use jiff::{Span, ZonedDateTime};

use super::hash;
use crate::world::{
    Address, Attendance, Calendar, CalendarId, Event, EventKey, Frequency, Notice, Refusal, Repeat, Scope,
};

/// An endless series has to stop somewhere.
const MAX_OCCURRENCES: usize = 60;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct AllSeries {
    /// One that was deleted is empty.
    series: Vec<Vec<Event>>,
    places: HashMap<EventKey, usize>,
    /// The key of the rest of each series that was split.
    sequels: HashMap<EventKey, EventKey>,
}

pub fn overlapping<'a>(
    events: impl Iterator<Item = &'a Event>,
    from: &ZonedDateTime,
    to: &ZonedDateTime,
) -> Vec<Event> {
    let local = |time: &ZonedDateTime| time.with_time_zone(from.time_zone().clone());
    let mut events: Vec<_> = events
        .filter(|event| event.start < *to && (event.end > *from || event.start >= *from))
        .map(|event| Event { start: local(&event.start), end: local(&event.end), ..event.clone() })
        .collect();
    events.sort_by_cached_key(Event::order);
    events
}

fn writable(id: &CalendarId, calendars: &[Calendar]) -> Result<CalendarId, Refusal> {
    let first = calendars.first().filter(|_| *id == CalendarId::default());
    match calendars.iter().find(|calendar| calendar.id == *id).or(first).ok_or(Refusal::Stale)? {
        Calendar { read_only: true, name, .. } => Err(Refusal::Because(format!("The calendar {name} is read-only."))),
        calendar => Ok(calendar.id.clone()),
    }
}

fn is_within(scope: Scope, event: &Event, other: &Event) -> bool {
    match scope {
        _ if other.occurrence.is_none() => true,
        Scope::Occurrence => other.occurrence == event.occurrence,
        Scope::Onward => other.occurrence >= event.occurrence,
        Scope::Series => true,
    }
}

impl AllSeries {
    pub fn new(events: Vec<Event>) -> Self {
        let mut all = Self::default();
        events.into_iter().for_each(|event| all.entry(&event.key).push(event));
        all
    }

    fn entry(&mut self, key: &EventKey) -> &mut Vec<Event> {
        let at = *self.places.entry(key.clone()).or_insert(self.series.len());
        self.series.resize_with(self.series.len().max(at + 1), Vec::new);
        &mut self.series[at]
    }

    pub fn place_in(&mut self, calendars: &[Calendar]) {
        let is_lost = |event: &&mut Event| calendars.iter().all(|calendar| calendar.id != event.calendar);
        self.series.iter_mut().flatten().filter(is_lost).for_each(|event| event.calendar = calendars[0].id.clone());
    }

    pub fn all(&self) -> impl Iterator<Item = &Event> {
        self.series.iter().flatten()
    }

    pub fn of(&self, key: &EventKey) -> &[Event] {
        self.places.get(key).map_or(&[], |&at| &self.series[at])
    }

    pub fn version(&self, key: &EventKey) -> Option<u64> {
        self.of(key).first().map(|event| event.version)
    }

    /// The key of the series that now has this occurrence.
    fn holder(&self, event: &Event, scope: Scope) -> Result<EventKey, Refusal> {
        let mut keys = std::iter::successors(Some(&event.key), |key| self.sequels.get(key));
        let holds = |key: &&EventKey| self.of(key).iter().any(|other| is_within(scope, event, other));
        keys.find(holds).cloned().ok_or(Refusal::Stale)
    }

    fn store(&mut self, key: &EventKey, mut events: Vec<Event>) {
        events.sort_by_key(|event| event.occurrence);
        let version = if events.is_empty() { 0 } else { hash(format!("{events:?}")) };
        events.iter_mut().for_each(|event| (event.key, event.version) = (key.clone(), version));
        *self.entry(key) = events;
    }

    /// Takes out a series, as the occurrences that a scope covers and the others.
    fn take(&mut self, event: &Event, scope: Scope) -> Result<(EventKey, Vec<Event>, Vec<Event>), Refusal> {
        let key = self.holder(event, scope)?;
        let all = std::mem::take(self.entry(&key));
        let (within, mut others): (_, Vec<_>) = all.into_iter().partition(|other| is_within(scope, event, other));
        let due = event.occurrence.filter(|_| scope == Scope::Onward);
        if let Some(due) = due.map(|due| event.start.time_zone().to_datetime(due).date()) {
            for repeat in others.iter_mut().filter_map(|other| other.repeat.as_mut()) {
                (repeat.count, repeat.until) = (None, due.yesterday().ok());
            }
        }
        Ok((key, within, others))
    }

    fn unused_key(&self, id: &str) -> EventKey {
        let numbered = (2..).map(|number| format!("{id}-{number}"));
        let mut keys = std::iter::once(id.to_owned()).chain(numbered).map(|id| EventKey(id.into()));
        keys.find(|key| !self.places.contains_key(key)).unwrap_or_else(|| EventKey(id.into()))
    }

    pub fn add(&mut self, event: &Event, calendars: &[Calendar]) -> Result<(), Refusal> {
        let key = self.unused_key(&event.id);
        let event = Event { id: key.0.to_string(), calendar: writable(&event.calendar, calendars)?, ..event.clone() };
        self.store(&key, expanded(event));
        Ok(())
    }

    pub fn edit(&mut self, before: &Event, after: &Event, scope: Scope, calendars: &[Calendar]) -> Result<(), Refusal> {
        writable(&before.calendar, calendars)?;
        let has_new_rule = before.repeat != after.repeat;
        let scope = if has_new_rule && scope == Scope::Occurrence { Scope::Series } else { scope };
        let (key, within, mut others) = self.take(before, scope)?;
        let is_split = scope == Scope::Onward && !others.is_empty();
        let mut changed: Vec<_> = within.iter().map(|event| edited(event, before, after, scope)).collect();
        for repeat in changed.iter_mut().filter(|_| is_split).filter_map(|event| event.repeat.as_mut()) {
            if repeat.count.is_some() && repeat.count == before.repeat.as_ref().and_then(|old| old.count) {
                repeat.count = Some(within.len() as u32);
            }
        }
        if has_new_rule {
            let shown = within.iter().position(|event| event.occurrence == before.occurrence);
            let first = shown.filter(|_| after.repeat.is_none()).unwrap_or(0);
            changed = expanded(Event { occurrence: None, ..changed.swap_remove(first) });
        }
        if before.calendar != after.calendar {
            let calendar = writable(&after.calendar, calendars)?;
            changed.iter_mut().chain(&mut others).for_each(|event| event.calendar = calendar.clone());
        }
        if is_split {
            let sequel = self.unused_key(&after.id);
            changed.iter_mut().for_each(|event| event.id = sequel.0.to_string());
            self.store(&sequel, std::mem::take(&mut changed));
            self.sequels.insert(key.clone(), sequel);
        }
        self.store(&key, [others, changed].concat());
        Ok(())
    }

    pub fn delete(&mut self, event: &Event, scope: Scope, calendars: &[Calendar]) -> Result<(), Refusal> {
        writable(&event.calendar, calendars)?;
        let (key, _, others) = self.take(event, scope)?;
        self.store(&key, others);
        Ok(())
    }

    fn key_of(&self, id: &str) -> Option<EventKey> {
        self.series.iter().filter_map(|series| series.first()).find(|one| one.id == id).map(|one| one.key.clone())
    }

    /// Puts an event that came by mail in place of the calendar's copy, or of that copy's one occurrence.
    pub fn receive(&mut self, event: &Event, calendars: &[Calendar]) -> Result<(), Refusal> {
        let key = self.key_of(&event.id).unwrap_or_else(|| EventKey(event.id.as_str().into()));
        let is_one = event.occurrence.is_some() && event.repeat.is_none();
        let others = self.of(&key).iter().filter(|other| is_one && other.occurrence != event.occurrence).cloned();
        let event = Event { calendar: writable(&event.calendar, calendars)?, ..event.clone() };
        let events = others.chain(expanded(event.clone())).collect();
        self.store(&key, events);
        if key != event.key {
            self.sequels.insert(event.key, key);
        }
        Ok(())
    }

    /// Returns the event's key, if any of it is still in the calendar.
    pub fn answer(&mut self, event: &Event, answer: Attendance, scope: Scope) -> Result<Option<EventKey>, Refusal> {
        let (key, within, mut events) = self.take(event, scope)?;
        if answer != Attendance::Declined {
            events.extend(within.into_iter().map(|event| Event { answer: Some(answer), ..event }));
        }
        self.store(&key, events);
        Ok(self.version(&key).map(|_| key))
    }

    pub fn tell(&mut self, event: &Event, notice: Notice) -> Result<(), Refusal> {
        if let Some(other) = &event.organiser {
            return Err(Refusal::Because(format!(
                "{} organises that event, and only they can tell its guests.",
                other.email
            )));
        }
        let key = self.holder(event, Scope::Occurrence).or_else(|_| self.holder(event, Scope::Onward));
        let key = key.or_else(|_| self.holder(event, Scope::Series))?;
        if notice == Notice::Request {
            let invited = self.of(&key).iter().map(|event| Event { invited: true, ..event.clone() }).collect();
            self.store(&key, invited);
        }
        Ok(())
    }
}

fn expanded(event: Event) -> Vec<Event> {
    let Some(repeat) = &event.repeat else { return vec![event] };
    let length = event.end.datetime().duration_since(event.start.datetime());
    let on = |day| {
        let start = event.start.with().date(day).build().ok()?;
        let end = start.datetime().checked_add(length).ok()?.to_zoned_datetime(start.time_zone().clone()).ok()?;
        Some(Event { occurrence: Some(start.timestamp()), start, end, ..event.clone() })
    };
    days(repeat.first_day(event.start.date()), repeat).filter_map(on).collect()
}

/// The days on which a series that starts on `first` falls.
fn days(first: Date, repeat: &Repeat) -> impl Iterator<Item = Date> {
    let period = move |cycle: i64| {
        let (span, steps) = (Span::new(), cycle * i64::from(repeat.interval.max(1)));
        let monday = first.checked_sub(span.days(first.weekday().to_monday_zero_offset())).ok()?;
        let (start, span) = match repeat.frequency {
            Frequency::Daily => (first, span.try_days(steps)),
            Frequency::Weekly => (monday, span.try_weeks(steps)),
            Frequency::Monthly => (first.first_of_month(), span.try_months(steps)),
            Frequency::Yearly => (first.first_of_year(), span.try_years(steps)),
        };
        let start = start.checked_add(span.ok()?).ok()?;
        let length = match repeat.frequency {
            Frequency::Daily => 1,
            Frequency::Weekly => 7,
            Frequency::Monthly => start.days_in_month() as usize,
            Frequency::Yearly => start.days_in_year() as usize,
        };
        Some(start.series(Span::new().days(1)).take(length))
    };
    let fits = move |day: &Date| match repeat.frequency {
        _ if !repeat.weekdays.is_empty() => repeat.has_weekday_of(*day),
        Frequency::Daily => true,
        Frequency::Weekly => day.weekday() == first.weekday(),
        Frequency::Monthly => day.day() == first.day(),
        Frequency::Yearly => (day.month(), day.day()) == (first.month(), first.day()),
    };
    (0..7 * MAX_OCCURRENCES as i64)
        .map_while(period)
        .flatten()
        .filter(move |day| *day >= first && fits(day))
        .take_while(move |&day| day == first || repeat.until.is_none_or(|last| day <= last))
        .take(repeat.count.map_or(MAX_OCCURRENCES, |count| MAX_OCCURRENCES.min(count.max(1) as usize)))
}

/// Applies to `event` what differs between `before` and `after`.
fn edited(event: &Event, before: &Event, after: &Event, scope: Scope) -> Event {
    let moved = |time: &ZonedDateTime, old: &ZonedDateTime, new: &ZonedDateTime| {
        if time == old {
            return new.clone();
        }
        let (old, local) = (old.with_time_zone(new.time_zone().clone()), time.with_time_zone(new.time_zone().clone()));
        let wall = local.datetime().checked_add(new.datetime().duration_since(old.datetime()));
        wall.and_then(|wall| wall.to_zoned_datetime(new.time_zone().clone())).unwrap_or(local)
    };
    let mut event = event.clone();
    let was_due = event.occurrence == Some(event.start.timestamp());
    event.start = moved(&event.start, &before.start, &after.start);
    event.end = moved(&event.end, &before.end, &after.end);
    if scope != Scope::Occurrence && before.start != after.start {
        event.occurrence = if was_due { Some(event.start.timestamp()) } else { event.occurrence };
        if let Some(repeat) = &mut event.repeat {
            let turn = after.start.weekday().since(before.start.weekday());
            repeat.weekdays.iter_mut().for_each(|day| *day = day.wrapping_add(turn));
        }
    }
    macro_rules! take_changes {
        ($($field:ident),*) => {$(
            if before.$field != after.$field {
                event.$field.clone_from(&after.$field);
            }
        )*};
    }
    take_changes!(all_day, title, location, notes, alarms, transparent, repeat);
    let is_among = |list: &[Address], email: &str| list.iter().any(|other| other.email.eq_ignore_ascii_case(email));
    let stays = |email: &str| is_among(&after.attendees, email) || !is_among(&before.attendees, email);
    event.attendees.retain(|one| stays(&one.email));
    event.responses.retain(|(email, _)| stays(email));
    for one in &after.attendees {
        if !is_among(&before.attendees, &one.email) && !is_among(&event.attendees, &one.email) {
            event.attendees.push(one.clone());
        }
    }
    event
}
