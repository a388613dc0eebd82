//! The week that the grids show, with a waiting proposal in it, and the cursor on one day and event.

use jiff::civil::Date;
use jiff::{ToSpan, ZonedDateTime};

use crate::assistant::view::is_same_event;
use crate::assistant::{Assistant, YEARS};
use crate::world::{Calendar, Event, Settings};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Stored,
    /// Where the waiting plan would put it.
    Proposed,
    /// Where the plan would take it from.
    Leaving,
    /// In the way of one that is proposed.
    Clashing,
}

#[derive(Default)]
pub struct Week {
    /// The cursor's.
    pub day: Date,
    /// Which of that day's events it is on.
    pub at: usize,
    /// Earliest first.
    events: Vec<(Event, Role)>,
    pub calendars: Vec<Calendar>,
    pub settings: Settings,
}

impl Week {
    /// The cursor stays on its event, if that is still on the day.
    pub fn refresh(&mut self, assistant: &Assistant) {
        let (world, now, was) = (assistant.world(), assistant.now(), self.event().cloned());
        (self.calendars, self.settings) = (world.calendars(), assistant.settings());
        let midnight = |day: Date| day.to_zoned_datetime(now.time_zone().clone()).unwrap_or_else(|_| now.clone());
        let stored = world.events(&midnight(self.first()), &midnight(self.first().saturating_add(7.days())));
        self.events = stored.into_iter().map(|event| (event, Role::Stored)).collect();
        let proposed = assistant.proposed();
        for (event, role) in &mut self.events {
            if proposed.iter().flat_map(|one| &one.before).any(|before| is_same_event(before, event)) {
                *role = Role::Leaving;
            } else if proposed.iter().flat_map(|one| &one.clashes).any(|clash| is_same_event(clash, event)) {
                *role = Role::Clashing;
            }
        }
        for after in proposed.into_iter().filter_map(|one| one.after) {
            self.events.retain(|(event, _)| !(is_same_event(event, &after) && event.start == after.start));
            self.events.push((after, Role::Proposed));
        }
        self.events.sort_by_key(|(event, _)| event.order());
        self.step(0);
        was.iter().for_each(|event| self.select(event));
    }

    pub fn first(&self) -> Date {
        self.day.saturating_sub(i32::from(self.day.weekday().since(self.settings.week_starts)).days())
    }

    pub fn on(&self, day: Date) -> impl Iterator<Item = &(Event, Role)> {
        self.events.iter().filter(move |(event, _)| (event.start.date()..=last_day(event)).contains(&day))
    }

    pub fn event(&self) -> Option<&Event> {
        self.on(self.day).nth(self.at).map(|(event, _)| event)
    }

    pub fn step(&mut self, by: isize) {
        self.at = self.at.saturating_add_signed(by).min(self.on(self.day).count().saturating_sub(1));
    }

    /// Puts the cursor on the day's first event that is not over, if it is today, and else on its first.
    pub fn go_to_day(&mut self, day: Date, assistant: &Assistant) {
        if YEARS.contains(&day.year()) {
            self.day = day;
            self.refresh(assistant);
            let now = assistant.now();
            let at = self.on(day).position(|(event, _)| day != now.date() || event.end > now);
            self.at = at.unwrap_or(0);
        }
    }

    pub fn go_to(&mut self, event: &Event, assistant: &Assistant) {
        if !(event.start.date()..=last_day(event)).contains(&self.day) {
            self.go_to_day(event.start.date(), assistant);
        }
        self.select(event);
    }

    /// Follows an event that a change which was refused or undone has left somewhere else.
    pub fn go_back_to(&mut self, event: &Event, assistant: &Assistant) {
        let (from, to) = (event.start.saturating_sub(1.year()), event.end.saturating_add(1.year()));
        let all = assistant.world().occurrences(&event.key, &from, &to);
        if let Some(stored) =
            all.iter().find(|other| other.occurrence == event.occurrence && other.start != event.start)
        {
            self.go_to(stored, assistant);
        }
    }

    fn select(&mut self, event: &Event) {
        let at = self.on(self.day).position(|(other, _)| is_same_event(other, event) && other.start == event.start);
        self.at = at.unwrap_or(self.at);
    }
}

fn last_day(event: &Event) -> Date {
    event.end.saturating_sub(1.second()).date().max(event.start.date())
}

/// Whether one of its alarms has gone off, while the event is still to come or has only just begun.
pub fn is_ringing(event: &Event, now: &ZonedDateTime) -> bool {
    let ahead = event.start.duration_since(now).as_secs();
    let rings =
        |minutes: &i64| (minutes.min(&0).saturating_mul(60) - 300..=minutes.saturating_mul(60)).contains(&ahead);
    event.answer != Some(crate::world::Attendance::Declined) && event.alarms.iter().any(rings)
}
