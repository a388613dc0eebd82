//! Creates events, and edits their files so that all else in them stays.

use anyhow::{Context, Result, bail, ensure};
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

use super::moment::{Clock, Length, Moment, days_between};
use super::reschedule::{self, Move};
use super::series::{Series, participant};
use super::zone::{self, Zones};
use crate::store::content::{Component, Property};
use crate::store::text;
use crate::world::{Address, Event, Repeat, Scope};

const GONE: &str = "that event is no longer in the calendar";

/// The file of a new event.
pub fn new_event(event: &Event, repeat: Option<&Repeat>) -> Result<Vec<u8>> {
    let mut entry = Component::new("VEVENT", [Property::from_text("UID", &event.id), now("DTSTAMP")]);
    let blank = Event { title: String::new(), location: String::new(), attendees: Vec::new(), ..event.clone() };
    set_details(&mut entry, &blank, event)?;
    let clock = Clock::for_new(&event.start, event.all_day, repeat.is_some());
    if let Some(repeat) = repeat {
        let mut start = Moment { wall: clock.reading(&event.start), clock: clock.clone() };
        let rule = reschedule::new_rule(repeat, &mut start)?;
        set_start_and_length(&mut entry, &start, length_of(event), event.start.time_zone())?;
        entry.set(rule);
    } else {
        set_times(&mut entry, &clock, event);
    }
    let mut calendar = new_calendar();
    calendar.children.push(entry);
    define_zone(&mut calendar, &clock, &event.start);
    Ok(calendar.to_bytes())
}

pub(super) fn new_calendar() -> Component {
    let header = [Property::new("VERSION", &[], "2.0"), Property::new("PRODID", &[], "-//attendant//attendant//EN")];
    Component::new("VCALENDAR", header)
}

/// A file opened to change the events of one UID.
pub struct Document {
    /// The file's components, without those events.
    pub(super) calendars: Vec<Component>,
    /// Which calendar they came from.
    pub(super) place: usize,
    pub(super) events: Vec<Component>,
    pub(super) series: Series,
}

impl Document {
    pub fn open(bytes: &[u8], uid: &str) -> Result<Self> {
        let mut calendars = super::parse(bytes)?;
        let is_ours = |child: &Component| child.name == "VEVENT" && super::uid_of(child) == uid;
        let place = calendars.iter().position(|calendar| calendar.children.iter().any(is_ours)).context(GONE)?;
        let mut events: Vec<_> = calendars[place].children.extract_if(.., |child| is_ours(child)).collect();
        for event in events.iter_mut().filter(|event| event.text("UID").is_empty()) {
            event.set(Property::from_text("UID", uid));
        }
        let zones = Zones::of(&calendars[place]);
        let series = Series::read(uid.to_owned(), &Vec::from_iter(&events), &zones, "", &mut Vec::new())?;
        Ok(Self { calendars, place, events, series })
    }

    /// The new content of the file, or `None` if nothing is left in it.
    pub(super) fn finish(mut self) -> Option<Vec<u8>> {
        self.calendars[self.place].children.append(&mut self.events);
        let mut children = self.calendars.iter().flat_map(|calendar| &calendar.children);
        children
            .any(|child| child.name != "VTIMEZONE")
            .then(|| self.calendars.iter().flat_map(Component::to_bytes).collect())
    }

    /// Which occurrence a change is limited to.
    pub(super) fn occurrence(&self, event: &Event, scope: Scope) -> Result<Option<DateTime>> {
        if scope == Scope::Series || !self.series.repeats() {
            return Ok(None);
        }
        let due = event.occurrence.and_then(|time| self.series.find(time, event.start.time_zone())).context(GONE)?;
        if self.series.overrides.get(&due).is_some_and(|entry| entry.governs_later) {
            bail!("that occurrence also sets those after it, so it can't be changed alone");
        }
        Ok(Some(due))
    }

    /// Drops the versions of an event that later ones have replaced, and the overrides that `keep` refuses.
    pub(super) fn retain_overrides(&mut self, keep: impl Fn(DateTime) -> bool) {
        let overrides = self.series.overrides.iter().filter(|(due, _)| keep(**due)).map(|(_, entry)| entry);
        self.events =
            self.series.master.iter().chain(overrides).map(|entry| self.events[entry.index].clone()).collect();
    }

    /// Takes these occurrences out of the series.
    pub(super) fn exclude(&mut self, dues: &[DateTime]) {
        if let Some(master) = &self.series.master {
            let exceptions = dues.iter().map(|due| self.series.anchor.clock.property("EXDATE", *due));
            self.events[master.index].properties.extend(exceptions);
        }
        self.retain_overrides(|due| !dues.contains(&due));
    }

    pub fn delete(mut self, event: &Event, scope: Scope) -> Result<Option<Vec<u8>>> {
        match self.occurrence(event, scope)? {
            None => self.events.clear(),
            Some(due) => {
                if let Some(master) = &self.series.master {
                    touch(&mut self.events[master.index]);
                }
                self.exclude(&[due]);
            }
        }
        Ok(self.finish())
    }

    pub fn edit(
        mut self,
        before: &Event,
        after: &Event,
        scope: Scope,
        repeat: Option<&Repeat>,
    ) -> Result<Option<Vec<u8>>> {
        match self.occurrence(before, if repeat.is_some() { Scope::Series } else { scope })? {
            Some(due) => {
                let index = self.override_for(due, before)?;
                self.edit_one(index, before, after)?;
            }
            None if self.series.repeats() || repeat.is_some() => self.edit_series(before, after, repeat)?,
            None => self.edit_one(self.series.master.as_ref().context(GONE)?.index, before, after)?,
        }
        Ok(self.finish())
    }

    /// The index of the occurrence's own VEVENT, made if there is none.
    pub(super) fn override_for(&mut self, due: DateTime, shown: &Event) -> Result<usize> {
        let mut earlier = self.series.overrides.range(..=due).rev();
        let pattern = match earlier.find(|(other, entry)| **other == due || entry.governs_later) {
            Some((other, entry)) if *other == due => return Ok(entry.index),
            Some((_, entry)) => entry,
            None => self.series.master.as_ref().context(GONE)?,
        };
        let mut event = self.events[pattern.index].clone();
        ["RRULE", "RDATE", "EXRULE", "EXDATE"].iter().for_each(|name| event.remove(name));
        event.set(self.series.anchor.clock.property("RECURRENCE-ID", due));
        set_times(&mut event, &self.series.anchor.clock, shown);
        self.events.push(event);
        Ok(self.events.len() - 1)
    }

    /// The series' own clock, unless the event becomes or stops being all day, or begins to repeat.
    fn clock_for(&mut self, after: &Event, repeats: bool) -> Clock {
        let own = &self.series.anchor.clock;
        let begins_to_repeat = repeats && !self.series.repeats();
        if after.all_day == (*own == Clock::Date) && !begins_to_repeat {
            return own.clone();
        }
        let clock = Clock::for_new(&after.start, after.all_day, repeats);
        define_zone(&mut self.calendars[self.place], &clock, &after.start);
        clock
    }

    fn edit_one(&mut self, index: usize, before: &Event, after: &Event) -> Result<()> {
        if is_moved(before, after) {
            let clock = self.clock_for(after, false);
            set_times(&mut self.events[index], &clock, after);
        }
        touch(&mut self.events[index]);
        set_details(&mut self.events[index], before, after)
    }

    fn edit_series(&mut self, before: &Event, after: &Event, repeat: Option<&Repeat>) -> Result<()> {
        for event in &mut self.events {
            set_details(event, before, after)?;
            touch(event);
        }
        if is_moved(before, after) || repeat.is_some() {
            let clock = self.clock_for(after, true);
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

pub fn length_of(event: &Event) -> Length {
    if event.all_day {
        Length { days: days_between(event.start.date(), event.end.date()).max(1), ..Length::default() }
    } else {
        Length { days: 0, exact: event.start.duration_until(&event.end) }
    }
}

pub(super) fn now(name: &str) -> Property {
    Clock::Utc.property(name, TimeZone::UTC.to_datetime(Timestamp::now()))
}

/// Tells other programs that this version is the newer one.
fn touch(event: &mut Component) {
    let sequence = event.text("SEQUENCE").parse::<u32>().unwrap_or(0).saturating_add(1);
    event.set(Property::new("SEQUENCE", &[], &sequence.to_string()));
    event.set(now("DTSTAMP"));
    event.set(now("LAST-MODIFIED"));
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

/// Applies the differences in title, location and attendees.
fn set_details(event: &mut Component, before: &Event, after: &Event) -> Result<()> {
    for (name, old, new) in [("SUMMARY", &before.title, &after.title), ("LOCATION", &before.location, &after.location)]
    {
        if old != new {
            event.replace(name, (!new.is_empty()).then(|| Property::from_text(name, new)));
        }
    }
    if before.location != after.location {
        // Apple's programs would go on showing the old place.
        event.remove("X-APPLE-STRUCTURED-LOCATION");
    }
    let is_among =
        |list: &[Address], one: &Address| list.iter().any(|other| other.email.eq_ignore_ascii_case(&one.email));
    let names = |property: &Property, one: &Address| is_among(participant(property).as_slice(), one);
    for leaving in before.attendees.iter().filter(|one| !is_among(&after.attendees, one)) {
        let organises = event.all("ORGANIZER").any(|organiser| names(organiser, leaving));
        ensure!(!organises, "{} organises this event and can't be taken off it", leaving.email);
        event.properties.retain(|property| property.name != "ATTENDEE" || !names(property, leaving));
    }
    for joining in after.attendees.iter().filter(|one| !is_among(&before.attendees, one)) {
        if !event.all("ATTENDEE").any(|attendee| names(attendee, joining)) {
            let params: &[_] = if joining.name.is_empty() { &[] } else { &[("CN", joining.name.as_str())] };
            let address = format!("mailto:{}", text::checked_email(&joining.email)?);
            event.properties.push(Property::new("ATTENDEE", params, &address));
        }
    }
    Ok(())
}
