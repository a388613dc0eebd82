//! A calendar file taken apart, so that one event can be changed at a cost that does not grow with the others.

use std::collections::HashMap;

use anyhow::{Context, Result};
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::details::{Owner, revision};
use super::moment::Clock;
use super::series::Series;
use super::zone::Zones;
use crate::store::content::{Component, Property};
use crate::world::{Event, Refusal, Scope};

pub struct CalendarFile {
    /// Its components without their events, each with the events of its UIDs.
    calendars: Vec<(Component, Vec<Vec<Component>>)>,
    places: HashMap<String, (usize, usize)>,
}

/// The events of one UID, opened to be changed.
#[derive(Clone)]
pub struct Document<'a> {
    /// The VCALENDAR without any event.
    pub(super) calendar: Component,
    pub(super) events: Vec<Component>,
    /// As it was when the document was opened.
    pub(super) series: Series,
    pub(super) owner: &'a Owner,
}

impl CalendarFile {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let mut file = Self { calendars: Vec::new(), places: HashMap::new() };
        for (at, mut calendar) in super::parse(bytes)?.into_iter().enumerate() {
            let mut groups = Vec::<Vec<_>>::new();
            for event in calendar.children.extract_if(.., |child| child.name == "VEVENT") {
                let place = *file.places.entry(super::uid_of(&event)).or_insert((at, groups.len()));
                match groups.get_mut(place.1).filter(|_| place.0 == at) {
                    Some(group) => group.push(event),
                    None => groups.push(vec![event]),
                }
            }
            file.calendars.push((calendar, groups));
        }
        Ok(file)
    }

    /// A file for this alone.
    pub fn of(document: Document) -> Self {
        let mut calendar = new_calendar();
        calendar.children.extend(document.zones().cloned());
        let places = HashMap::from([(document.series.uid, (0, 0))]);
        Self { calendars: vec![(calendar, vec![document.events])], places }
    }

    pub fn open<'a>(&self, uid: &str, owner: &'a Owner) -> Result<Document<'a>> {
        let (calendar, group) = *self.places.get(uid).context(Refusal::Stale)?;
        let (calendar, groups) = &self.calendars[calendar];
        Document::new(calendar.clone(), groups[group].clone(), uid, owner)
    }

    /// Takes back what `open` gave.
    pub fn put(&mut self, document: Document) {
        if let Some(&(calendar, group)) = self.places.get(&document.series.uid) {
            let (calendar, groups) = &mut self.calendars[calendar];
            (*calendar, groups[group]) = (document.calendar, document.events);
        }
    }

    pub fn remove(&mut self, uid: &str) {
        if let Some((calendar, group)) = self.places.remove(uid) {
            self.calendars[calendar].1[group].clear();
        }
    }

    /// `None` if nothing is left in it.
    pub fn into_bytes(self) -> Option<Vec<u8>> {
        let whole = self.calendars.into_iter().map(|(mut calendar, groups)| {
            calendar.children.extend(groups.into_iter().flatten());
            calendar
        });
        let whole: Vec<_> = whole.collect();
        let mut children = whole.iter().flat_map(|calendar| &calendar.children);
        children.any(|child| child.name != "VTIMEZONE").then(|| whole.iter().flat_map(Component::to_bytes).collect())
    }
}

pub(super) fn new_calendar() -> Component {
    let header = [Property::new("VERSION", &[], "2.0"), Property::new("PRODID", &[], "-//attendant//attendant//EN")];
    Component::new("VCALENDAR", header)
}

pub(super) fn now(name: &str) -> Property {
    Clock::Utc.property(name, TimeZone::UTC.to_datetime(Timestamp::now()))
}

pub(super) fn raise_sequence(event: &mut Component) {
    event.set(Property::new("SEQUENCE", &[], &revision(event).0.saturating_add(1).to_string()));
    event.set(now("DTSTAMP"));
}

/// How much of an occurrence's series a scope comes to, by when that occurrence was due.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Extent {
    One(DateTime),
    From(DateTime),
    All,
}

impl<'a> Document<'a> {
    pub(super) fn new(calendar: Component, mut events: Vec<Component>, uid: &str, owner: &'a Owner) -> Result<Self> {
        anyhow::ensure!(!events.is_empty(), Refusal::Stale);
        for event in events.iter_mut().filter(|event| event.text("UID").is_empty()) {
            event.set(Property::from_text("UID", uid));
        }
        let series = Series::read(uid.to_owned(), &Vec::from_iter(&events), &Zones::of(&calendar), &mut Vec::new())?;
        Ok(Self { calendar, events, series, owner })
    }

    /// Brings `series` up to date with what has been changed.
    pub(super) fn reopened(self) -> Result<Self> {
        Self::new(self.calendar, self.events, &self.series.uid, self.owner)
    }

    pub fn uid(&self) -> &str {
        &self.series.uid
    }

    pub(super) fn zones(&self) -> impl Iterator<Item = &Component> {
        self.calendar.children.iter().filter(|child| child.name == "VTIMEZONE")
    }

    pub(super) fn extent(&self, event: &Event, scope: Scope) -> Result<Extent> {
        if scope == Scope::Series || !self.series.repeats() {
            return Ok(Extent::All);
        }
        let due = event.occurrence.and_then(|time| self.series.find(time, event.start.time_zone()));
        let due = due.context(Refusal::Stale)?;
        if scope == Scope::Onward {
            return Ok(if self.series.has_any_before(due) { Extent::From(due) } else { Extent::All });
        }
        let governs_later = self.series.overrides.get(&due).is_some_and(|entry| entry.governs_later);
        anyhow::ensure!(!governs_later, "that occurrence also sets those after it, so it can't be changed alone");
        Ok(Extent::One(due))
    }

    /// Notes that an event has changed. Only its organiser may call that a new version, and only if guests could tell.
    pub(super) fn touch(&mut self, index: usize, is_for_guests: bool) {
        let (event, owner) = (&mut self.events[index], self.owner);
        event.set(now("LAST-MODIFIED"));
        if owner.host(event).is_some() {
            return;
        }
        if is_for_guests {
            raise_sequence(event);
        }
        if !owner.server_tells && (owner.can_mail || event.get(super::details::INVITED).is_some()) {
            name_agent(event, owner);
        }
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
}

/// Says whether a CalDAV server is to mail the guests of an event that names its organiser (RFC 6638, 7.1).
pub(super) fn name_agent(event: &mut Component, owner: &Owner) {
    if event.get("ORGANIZER").is_some() {
        for guest in event.properties.iter_mut().filter(|one| one.name == "ATTENDEE" && !owner.is_named(one)) {
            *guest = guest.with("SCHEDULE-AGENT", (!owner.server_tells).then_some("CLIENT"));
        }
    }
}
