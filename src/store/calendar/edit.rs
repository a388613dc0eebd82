//! Creates events, and edits their files so that all else in them stays.

use anyhow::{Context, Result};
use jiff::ZonedDateTime;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::details::{Owner, set_details};
use super::document::{Document, Extent, new_calendar, now};
use super::moment::{Clock, Length, Moment, days_between};
use super::reschedule::Move;
use super::{repeat, zone};
use crate::store::content::{Component, Property};
use crate::world::{Event, Refusal, Repeat, Scope};

const RECURRENCE: [&str; 4] = ["RRULE", "RDATE", "EXRULE", "EXDATE"];

impl<'a> Document<'a> {
    pub fn create(event: &Event, owner: &'a Owner) -> Result<Self> {
        let mut entry = Component::new("VEVENT", [Property::from_text("UID", &event.id), now("DTSTAMP")]);
        set_details(&mut entry, &Event::new("", "", event.start.clone(), event.end.clone()), event)?;
        let clock = Clock::for_new(&event.start, event.all_day, event.repeat.is_some());
        if let Some(repeat) = &event.repeat {
            let mut start = Moment { wall: clock.reading(&event.start), clock: clock.clone() };
            let rule = repeat::write(repeat, "", &mut start)?;
            set_start_and_length(&mut entry, &start, length_of(event), event.start.time_zone())?;
            entry.set(rule);
        } else {
            set_times(&mut entry, &clock, event);
        }
        let mut calendar = new_calendar();
        define_zone(&mut calendar, &clock, &event.start);
        Self::new(calendar, vec![entry], &event.id, owner)
    }

    pub fn delete(&mut self, event: &Event, scope: Scope) -> Result<()> {
        self.remove(self.extent(event, scope)?)
    }

    pub(super) fn remove(&mut self, extent: Extent) -> Result<()> {
        match extent {
            Extent::All => self.events.clear(),
            Extent::From(due) => self.end_before(due)?,
            Extent::One(due) => {
                self.series
                    .master
                    .as_ref()
                    .map(|master| master.index)
                    .into_iter()
                    .for_each(|index| self.touch(index, true));
                self.exclude(&[due]);
            }
        }
        Ok(())
    }

    /// If that splits the series, returns the part from `before` on, which has the `spare` UID.
    pub fn edit(&mut self, before: &Event, after: &Event, scope: Scope, spare: &str) -> Result<Option<Self>> {
        let has_new_rule = before.repeat != after.repeat;
        if !differs_for_guests(before, after)
            && (&before.alarms, before.transparent) == (&after.alarms, after.transparent)
        {
            return Ok(None);
        }
        match self.extent(before, if has_new_rule && scope == Scope::Occurrence { Scope::Series } else { scope })? {
            Extent::One(due) => {
                let index = self.override_for(due, before)?;
                self.edit_one(index, before, after)?;
            }
            Extent::From(due) => {
                let mut rest = self.rest(due, spare, before.start.time_zone())?;
                // A count that the user has not changed is of the whole series, and the rest has its share.
                let (mut before, mut after) = (before.clone(), after.clone());
                if let Some((old, new)) = before.repeat.as_mut().zip(after.repeat.as_mut())
                    && old.count == new.count
                {
                    let share = rest.series.repeat.as_ref().and_then(|repeat| repeat.count);
                    (old.count, new.count) = (share, share);
                }
                rest.edit(&before, &after, Scope::Series, spare)?;
                self.end_before(due)?;
                return Ok(Some(rest));
            }
            Extent::All if has_new_rule && after.repeat.is_none() => self.stop_repeating(before, after)?,
            Extent::All if self.series.repeats() || has_new_rule => {
                self.edit_series(before, after, after.repeat.as_ref().filter(|_| has_new_rule))?;
            }
            Extent::All => self.edit_one(self.series.master.as_ref().context(Refusal::Stale)?.index, before, after)?,
        }
        Ok(None)
    }

    /// Leaves only the occurrence that was shown.
    fn stop_repeating(&mut self, before: &Event, after: &Event) -> Result<()> {
        let due = before.occurrence.and_then(|time| self.series.find(time, before.start.time_zone()));
        let index = self.override_for(due.context(Refusal::Stale)?, before)?;
        self.events = vec![self.events.swap_remove(index)];
        self.events[0].remove("RECURRENCE-ID");
        self.edit_one(0, before, after)
    }

    /// The index of the occurrence's own VEVENT, made if there is none.
    pub(super) fn override_for(&mut self, due: DateTime, shown: &Event) -> Result<usize> {
        let mut earlier = self.series.overrides.range(..=due).rev();
        let pattern = match earlier.find(|(other, entry)| **other == due || entry.governs_later) {
            Some((other, entry)) if *other == due => return Ok(entry.index),
            Some((_, entry)) => entry,
            None => self.series.master.as_ref().context(Refusal::Stale)?,
        };
        let mut event = self.events[pattern.index].clone();
        RECURRENCE.iter().for_each(|name| event.remove(name));
        event.set(self.series.anchor.clock.property("RECURRENCE-ID", due));
        set_times(&mut event, &self.series.anchor.clock, shown);
        self.events.push(event);
        Ok(self.events.len() - 1)
    }

    /// The series' own clock, unless the event becomes or stops being all day, begins to repeat, or gets a rule whose
    /// days would be others on that clock.
    fn clock_for(&mut self, after: &Event, repeats: bool, has_new_rule: bool) -> Clock {
        let own = &self.series.anchor.clock;
        let begins_to_repeat = repeats && !self.series.repeats();
        let has_other_days = has_new_rule && own.reading(&after.start).date() != after.start.date();
        if after.all_day == (*own == Clock::Date) && !begins_to_repeat && !has_other_days {
            return own.clone();
        }
        let clock = Clock::for_new(&after.start, after.all_day, repeats);
        define_zone(&mut self.calendar, &clock, &after.start);
        clock
    }

    fn edit_one(&mut self, index: usize, before: &Event, after: &Event) -> Result<()> {
        if is_moved(before, after) {
            let clock = self.clock_for(after, false, false);
            set_times(&mut self.events[index], &clock, after);
        }
        self.edit_details(index, before, after)
    }

    fn edit_details(&mut self, index: usize, before: &Event, after: &Event) -> Result<()> {
        set_details(&mut self.events[index], before, after)?;
        self.touch(index, differs_for_guests(before, after));
        Ok(())
    }

    fn edit_series(&mut self, before: &Event, after: &Event, repeat: Option<&Repeat>) -> Result<()> {
        (0..self.events.len()).try_for_each(|index| self.edit_details(index, before, after))?;
        if is_moved(before, after) || repeat.is_some() {
            let clock = self.clock_for(after, true, repeat.is_some());
            let change = Move::new(&self.series, clock, before, after);
            let lost = change.apply(&self.series, &mut self.events, repeat)?;
            self.retain_overrides(|due| !lost.contains(&due));
        }
        Ok(())
    }
}

fn is_moved(before: &Event, after: &Event) -> bool {
    (&before.start, &before.end, before.all_day) != (&after.start, &after.end, after.all_day)
}

fn differs_for_guests(before: &Event, after: &Event) -> bool {
    is_moved(before, after)
        || (&before.title, &before.location, &before.notes) != (&after.title, &after.location, &after.notes)
        || (&before.attendees, &before.repeat) != (&after.attendees, &after.repeat)
}

pub fn length_of(event: &Event) -> Length {
    if event.all_day {
        Length { days: days_between(event.start.date(), event.end.date()).max(1), ..Length::default() }
    } else {
        Length { days: 0, exact: event.start.duration_until(&event.end) }
    }
}

fn define_zone(calendar: &mut Component, clock: &Clock, around: &ZonedDateTime) {
    if let Clock::Zone { id, zone } = clock
        && !calendar.children.iter().any(|child| zone::defines(child, id))
    {
        calendar.children.insert(0, zone::definition(id, zone, around.timestamp()));
    }
}

fn set_instant(event: &mut Component, name: &str, clock: &Clock, time: &ZonedDateTime) {
    // Only UTC can name the second of two hours that a clock repeats.
    let is_ambiguous = matches!(clock, Clock::Zone { zone, .. }
        if zone.to_timestamp(clock.reading(time)).ok() != Some(time.timestamp()));
    let clock = if is_ambiguous { &Clock::Utc } else { clock };
    event.set(clock.property(name, clock.reading(time)));
}

fn set_times(event: &mut Component, clock: &Clock, times: &Event) {
    event.remove("DURATION");
    set_instant(event, "DTSTART", clock, &times.start);
    set_instant(event, "DTEND", clock, &times.end);
}

pub fn set_start_and_length(event: &mut Component, start: &Moment, length: Length, local: &TimeZone) -> Result<()> {
    let (_, end) = length.span(start.wall, start.clock.zone(local)).context("that date is out of range")?;
    event.remove("DURATION");
    event.set(start.clock.property("DTSTART", start.wall));
    set_instant(event, "DTEND", &start.clock, &end.to_zoned_datetime(local.clone()));
    Ok(())
}
