//! All that a file says about one UID, and the occurrences that follow from it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail};
use jiff::civil::{DateTime, date};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ZonedDateTime};

use super::details::{Details, Owner, revision};
use super::moment::{Clock, Length, Moment, days, days_between};
use super::repeat;
use super::rule::{MAX_OCCURRENCES, Rule};
use super::zone::Zones;
use crate::store::content::{Component, Property};
use crate::world::{Address, CalendarId, Event, EventKey, Repeat};

/// The standard allows one.
const MAX_RULES: usize = 4;

/// One VEVENT.
#[derive(Debug, Clone)]
pub struct Entry {
    /// Its place among the components that the series was read from.
    pub index: usize,
    pub start: Moment,
    pub length: Length,
    /// An override with RANGE=THISANDFUTURE.
    pub governs_later: bool,
    pub details: Details,
}

/// Where a series is stored.
#[derive(Debug, Clone)]
pub struct Origin {
    pub key: EventKey,
    pub version: u64,
    pub calendar: CalendarId,
}

/// Occurrences are known by when they were first due, on the wall clock of `anchor`.
#[derive(Debug, Clone)]
pub struct Series {
    pub uid: String,
    pub(super) anchor: Moment,
    /// Missing when the user was invited to some occurrences only.
    pub(super) master: Option<Entry>,
    pub(super) overrides: BTreeMap<DateTime, Entry>,
    pub(super) rules: Vec<Rule>,
    pub(super) added: BTreeMap<DateTime, Option<Length>>,
    pub(super) excluded: BTreeSet<DateTime>,
    excluding_rules: Vec<Rule>,
    /// Its one rule, on its own clock, if that is a plain one.
    pub(super) repeat: Option<Repeat>,
}

fn moment(event: &Component, name: &str, zones: &Zones) -> Result<Option<Moment>> {
    let property = event.get(name).filter(|property| !property.value.is_empty());
    property.map(|property| Moment::read(property, &property.value, zones)).transpose()
}

impl Entry {
    fn read(index: usize, event: &Component, zones: &Zones) -> Result<Self> {
        let start = moment(event, "DTSTART", zones)?.or(moment(event, "RECURRENCE-ID", zones)?);
        let start = start.context("it has no DTSTART")?;
        let mut length = match (moment(event, "DTEND", zones)?, event.get("DURATION")) {
            (Some(end), _) => Length::between(&start, &end)?,
            (None, Some(duration)) => Length::parse(&duration.value)?,
            (None, None) => Length::default(),
        };
        if start.clock == Clock::Date {
            length = Length { days: (length.roughly().as_hours() / 24).max(1), ..Length::default() };
        }
        let details = Details::read(event, start.timestamp(&TimeZone::UTC).ok(), length);
        let governs_later = event.get("RECURRENCE-ID").is_some_and(|id| id.is_marked("THISANDFUTURE"));
        Ok(Self { index, start, length, governs_later, details })
    }
}

impl Series {
    /// A rule or an exception that can't be read adds to `faults`, and the event is kept without it.
    pub(super) fn read(uid: String, events: &[&Component], zones: &Zones, faults: &mut Vec<String>) -> Result<Self> {
        // Of two versions of the same thing, the later one is read last and wins.
        let mut versions: Vec<_> = events.iter().copied().enumerate().collect();
        versions.sort_by_cached_key(|(_, event)| revision(event));
        let (mut master, mut overrides) = (None, Vec::new());
        for (index, event) in versions {
            let entry = Entry::read(index, event, zones)?;
            match moment(event, "RECURRENCE-ID", zones)? {
                Some(due) => overrides.push((due, entry)),
                None => master = Some(entry),
            }
        }
        let anchor = master.as_ref().map(|master| &master.start).or(overrides.first().map(|(due, _)| due));
        let anchor = anchor.context("it has no events")?.clone();
        let source = master.as_ref().map(|master| events[master.index]);
        let mut series = Self {
            uid,
            overrides: overrides.into_iter().map(|(due, entry)| (due.in_series(&anchor), entry)).collect(),
            anchor,
            master,
            rules: Vec::new(),
            added: BTreeMap::new(),
            excluded: BTreeSet::new(),
            excluding_rules: Vec::new(),
            repeat: None,
        };
        if let Some(event) = source {
            for property in event.properties.iter().filter(|property| !property.value.is_empty()) {
                if let Err(error) = series.read_recurrence(property, zones) {
                    faults.push(format!("ignored the {} of \"{}\": {error:#}", property.name, event.text("SUMMARY")));
                }
            }
            if let ([rule], []) = (series.rules.as_slice(), series.excluding_rules.as_slice()) {
                series.repeat = repeat::read(&event.text("RRULE"), rule, &series.anchor);
            }
        }
        Ok(series)
    }

    fn read_recurrence(&mut self, property: &Property, zones: &Zones) -> Result<()> {
        let items = property.value.split(',').filter(|item| !item.trim().is_empty());
        match property.name.as_str() {
            "RRULE" | "EXRULE" if self.rules.len() + self.excluding_rules.len() >= MAX_RULES => {
                bail!("it has more than {MAX_RULES} rules");
            }
            "RRULE" => self.rules.push(Rule::parse(&property.value, &self.anchor)?),
            "EXRULE" => self.excluding_rules.push(Rule::parse(&property.value, &self.anchor)?),
            "EXDATE" => {
                for item in items {
                    self.excluded.insert(Moment::read(property, item, zones)?.in_series(&self.anchor));
                }
            }
            "RDATE" => {
                for item in items {
                    let (start, end) = item.split_once('/').unwrap_or((item, ""));
                    let start = Moment::read(property, start, zones)?;
                    let length = match end {
                        "" => None,
                        _ if end.contains(['P', 'p']) => Some(Length::parse(end)?),
                        _ => Some(Length::between(&start, &Moment::read(property, end, zones)?)?),
                    };
                    self.added.insert(start.in_series(&self.anchor), length);
                }
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn repeats(&self) -> bool {
        !(self.rules.is_empty() && self.added.is_empty() && self.overrides.is_empty())
    }

    /// Unix times between which all its occurrences lie, whatever the user's zone.
    pub fn reach(&self) -> (i64, i64) {
        let entries = || self.master.iter().chain(self.overrides.values());
        if entries().any(|entry| entry.governs_later) {
            return (i64::MIN, i64::MAX);
        }
        let listed = || entries().map(|entry| entry.start.wall).chain(self.added.keys().copied());
        let (first, last) = (listed().min(), listed().chain(self.rules.iter().map(|rule| rule.end)).max());
        let lengths = entries().map(|entry| entry.length).chain(self.added.values().flatten().copied());
        let longest = lengths.map(Length::roughly).max().unwrap_or_default();
        let since_epoch =
            |wall: Option<DateTime>| date(1970, 1, 1).at(0, 0, 0, 0).duration_until(wall.unwrap_or(self.anchor.wall));
        ((since_epoch(first) - days(2)).as_secs(), (since_epoch(last) + longest + days(2)).as_secs())
    }

    /// When occurrences are due in `from..=to`, whether or not they are overridden.
    pub(super) fn due(&self, from: DateTime, to: DateTime) -> Vec<DateTime> {
        let listed = self.added.keys().chain([&self.anchor.wall]).filter(|time| (from..=to).contains(*time));
        let mut due: Vec<_> = listed.copied().collect();
        due.extend(self.rules.iter().flat_map(|rule| rule.between(from, to)).take(MAX_OCCURRENCES));
        due.sort();
        due.dedup();
        if let (Some(&first), Some(&last)) = (due.first(), due.last()) {
            let ruled_out =
                self.excluding_rules.iter().flat_map(|rule| rule.between(first, last).take(MAX_OCCURRENCES));
            let ruled_out: BTreeSet<_> = ruled_out.collect();
            due.retain(|time| !self.excluded.contains(time) && !ruled_out.contains(time));
        }
        due
    }

    /// The key of the occurrence that an `Event` names, if it still takes place.
    pub(super) fn find(&self, occurrence: Timestamp, local: &TimeZone) -> Option<DateTime> {
        let zone = self.anchor.clock.zone(local);
        let wall = zone.to_datetime(occurrence);
        // A time that the clock skips does not convert back to itself.
        let nearby = self.due(wall.saturating_sub(SignedDuration::from_hours(2)), wall);
        let mut candidates = self.overrides.keys().copied().chain(nearby);
        candidates.find(|due| zone.to_timestamp(*due).is_ok_and(|time| time == occurrence))
    }

    pub(super) fn has_any_before(&self, due: DateTime) -> bool {
        let listed =
            self.overrides.keys().chain(self.added.keys()).chain(self.master.as_ref().map(|_| &self.anchor.wall));
        let ruled = self.rules.iter().flat_map(|rule| rule.between(self.anchor.wall, due));
        listed.copied().chain(ruled).any(|other| other < due && !self.excluded.contains(&other))
    }

    /// The VEVENT that speaks for an occurrence.
    fn entry(&self, event: &Event) -> Option<&Entry> {
        let zone = self.anchor.clock.zone(event.start.time_zone());
        event.occurrence.and_then(|time| self.overrides.get(&zone.to_datetime(time))).or(self.master.as_ref())
    }

    pub(super) fn sequence(&self, event: &Event) -> u32 {
        self.entry(event).map_or(0, |entry| entry.details.revision.0)
    }

    pub fn is_organised_by(&self, organiser: Option<&Address>) -> bool {
        let mut named =
            self.master.iter().chain(self.overrides.values()).filter_map(|entry| entry.details.organiser.as_ref());
        named.any(|one| organiser.is_some_and(|other| other.email.eq_ignore_ascii_case(&one.email)))
    }

    /// The occurrence that was first due then, wherever it has been moved.
    pub fn occurrence(&self, due: Timestamp, now: &ZonedDateTime, origin: &Origin, owner: &Owner) -> Option<Event> {
        let moved = self.overrides.get(&self.find(due, now.time_zone())?);
        let start = moved.map_or(Ok(due), |entry| entry.start.timestamp(now.time_zone())).ok()?;
        let (from, mut events) = (start.to_zoned_datetime(now.time_zone().clone()), Vec::new());
        self.expand(&from, &from.saturating_add(days(1)), origin, owner, &mut events);
        events.into_iter().find(|event| event.occurrence == Some(due))
    }

    /// The first occurrence that is not over or, failing that, the first of all.
    pub fn next(&self, now: &ZonedDateTime, origin: &Origin, owner: &Owner) -> Option<Event> {
        let began =
            Timestamp::from_second(self.reach().0).ok().map(|time| time.to_zoned_datetime(now.time_zone().clone()));
        let windows = [Some(now), began.as_ref()].into_iter().flatten().flat_map(|from| [(from, 8), (from, 400)]);
        windows.into_iter().find_map(|(from, length)| {
            let mut events = Vec::new();
            self.expand(from, &from.saturating_add(days(length)), origin, owner, &mut events);
            events.into_iter().min_by_key(Event::order)
        })
    }

    /// Adds each occurrence that overlaps `from..to`.
    pub fn expand(
        &self,
        from: &ZonedDateTime,
        to: &ZonedDateTime,
        origin: &Origin,
        owner: &Owner,
        events: &mut Vec<Event>,
    ) {
        if self.master.as_ref().is_some_and(|master| master.details.cancelled) {
            return;
        }
        let (local, window) = (from.time_zone(), from.timestamp()..to.timestamp());
        let series_zone = self.anchor.clock.zone(local);
        let mut add = |entry: &Entry, due: DateTime, span: Option<(Timestamp, Timestamp)>| {
            let Some((start, end)) = span else { return };
            if !entry.details.cancelled && start < window.end && (end > window.start || start == window.start) {
                let occurrence = self.repeats().then(|| series_zone.to_timestamp(due).ok()).flatten();
                let ahead = occurrence.map_or(0, |time| days_between(due.date(), local.to_datetime(time).date()));
                let mut event = Event {
                    key: origin.key.clone(),
                    version: origin.version,
                    occurrence,
                    repeat: self.repeat.as_ref().and_then(|repeat| repeat::as_seen(repeat, ahead)),
                    calendar: origin.calendar.clone(),
                    all_day: entry.start.clock == Clock::Date,
                    ..Event::new(
                        &self.uid,
                        "",
                        start.to_zoned_datetime(local.clone()),
                        end.to_zoned_datetime(local.clone()),
                    )
                };
                entry.details.describe(&mut event, owner);
                events.push(event);
            }
        };
        for (due, entry) in self.overrides.iter().filter(|(due, _)| !self.excluded.contains(due)) {
            add(entry, *due, entry.length.span(entry.start.wall, entry.start.clock.zone(local)));
        }
        let Some(master) = &self.master else { return };
        let later = self.overrides.iter().filter(|(_, entry)| entry.governs_later);
        let later = later.map(|(due, entry)| (*due, due.duration_until(entry.start.in_series(&self.anchor)), entry));
        let mut stretches = std::iter::once((DateTime::MIN, SignedDuration::ZERO, master)).chain(later).peekable();
        while let Some((first, shift, entry)) = stretches.next() {
            let last = stretches.peek().map_or(DateTime::MAX, |next| next.0);
            let longest =
                self.added.values().flatten().fold(entry.length.roughly(), |most, one| most.max(one.roughly()));
            // Two days cover any difference between the series' clock and the user's.
            let earliest = from.datetime().saturating_sub(longest + shift + days(2)).max(first);
            let latest = to.datetime().saturating_add(days(2) - shift).min(last);
            for due in self.due(earliest, latest).into_iter().filter(|due| !self.overrides.contains_key(due)) {
                let length = self.added.get(&due).copied().flatten().unwrap_or(entry.length);
                add(entry, due, length.span(due.saturating_add(shift), series_zone));
            }
        }
    }
}
