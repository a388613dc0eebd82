//! Finds the time zone behind a TZID, and describes ours in a VTIMEZONE.

use std::cell::RefCell;
use std::collections::BTreeMap;

use jiff::civil::{DateTime, date};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};

use super::moment::{Clock, Moment, days};
use super::rule::Rule;
use crate::store::content::{Component, Property};

/// The years for which a zone that only its file defines is worked out.
const YEARS: (DateTime, DateTime) = (date(1960, 1, 1).at(0, 0, 0, 0), date(2100, 1, 1).at(0, 0, 0, 0));
const MAX_CHANGES: usize = 500;

/// The zones that one VCALENDAR names, each worked out once.
pub struct Zones<'a> {
    calendar: &'a Component,
    found: RefCell<BTreeMap<String, Option<TimeZone>>>,
}

impl<'a> Zones<'a> {
    pub fn of(calendar: &'a Component) -> Self {
        Self { calendar, found: RefCell::default() }
    }

    pub fn get(&self, id: &str) -> Option<TimeZone> {
        self.found.borrow_mut().entry(id.to_owned()).or_insert_with(|| self.find(id)).clone()
    }

    /// The names that were asked for in vain.
    pub fn unknown(self) -> impl Iterator<Item = String> {
        self.found.into_inner().into_iter().filter(|(_, zone)| zone.is_none()).map(|(id, _)| id)
    }

    /// A known name beats the file's definition, which seldom has more than one year's rules.
    fn find(&self, id: &str) -> Option<TimeZone> {
        let by_name = || TimeZone::get(id).ok().filter(|zone| !zone.is_unknown());
        // Of "(GMT+01:00) Anywhere" the library would take the whole hours, without minutes or summer time.
        let place = id.strip_prefix('(').and_then(|rest| rest.split_once(')')).map_or(id, |parts| parts.1.trim());
        let by_alias = || TimeZone::get(&place.parse::<calcard::common::timezone::Tz>().ok()?.name()?).ok();
        // As in /mozilla.org/20050126_1/Europe/Berlin.
        let by_ending = || {
            id.match_indices('/')
                .find_map(|(slash, _)| TimeZone::get(&id[slash + 1..]).ok().filter(|zone| !zone.is_unknown()))
        };
        let by_definition = || self.calendar.children.iter().find(|child| defines(child, id)).and_then(from_definition);
        let by_windows_name = || id.ends_with(" Standard Time").then(by_alias).flatten();
        by_name().or_else(by_windows_name).or_else(by_definition).or_else(by_alias).or_else(by_ending)
    }
}

pub fn defines(component: &Component, id: &str) -> bool {
    component.name == "VTIMEZONE" && component.text("TZID").trim_matches('"').eq_ignore_ascii_case(id)
}

fn offset(observance: &Component, name: &str) -> Option<Offset> {
    let value = observance.text(name).replace(':', "");
    let digits = format!("{:0<6}", value.trim_start_matches(['+', '-']));
    let pair = |at: usize| digits.get(at..at + 2)?.parse::<i32>().ok();
    let seconds = pair(0)? * 3600 + pair(2)? * 60 + pair(4)?;
    observance.get(name).and(Offset::from_seconds(if value.starts_with('-') { -seconds } else { seconds }).ok())
}

fn from_definition(definition: &Component) -> Option<TimeZone> {
    let mut changes = BTreeMap::new();
    for observance in &definition.children {
        let to = offset(observance, "TZOFFSETTO")?;
        let from = offset(observance, "TZOFFSETFROM").unwrap_or(to);
        let clock = Clock::Zone { id: String::new(), zone: from.to_time_zone() };
        let start = Moment { wall: Moment::parse(&observance.text("DTSTART")).map_or(YEARS.0, |at| at.wall), clock };
        let mut onsets = vec![start.wall];
        for rule in observance.all("RRULE").filter_map(|rule| Rule::parse(&rule.value, &start).ok()) {
            onsets.extend(rule.between(YEARS.0, YEARS.1).take(MAX_CHANGES));
        }
        let listed = observance.all("RDATE").flat_map(|dates| dates.value.split(','));
        onsets.extend(listed.filter_map(|onset| Some(Moment::parse(onset).ok()?.in_series(&start))));
        changes.extend(onsets.into_iter().filter_map(|wall| Some((from.to_timestamp(wall).ok()?, (from, to)))));
    }
    TimeZone::tzif("VTIMEZONE", &tzif(&changes)?).ok()
}

/// The changes of offset (from, to) in RFC 8536's format, the only way to hand jiff a zone's history.
fn tzif(changes: &BTreeMap<Timestamp, (Offset, Offset)>) -> Option<Vec<u8>> {
    let mut offsets = vec![changes.values().next()?.0];
    let mut indices = Vec::new();
    for (_, to) in changes.values() {
        if !offsets.contains(to) {
            offsets.push(*to);
        }
        indices.push(u8::try_from(offsets.iter().position(|known| known == to)?).ok()?);
    }
    let mut bytes = Vec::new();
    // The format has its data twice, and the first copy may be empty.
    for count in [0, changes.len()] {
        bytes.extend(b"TZif2".iter().chain(&[0; 15]));
        bytes.extend([0, 0, 0, count, offsets.len(), 4].iter().flat_map(|&field| (field as u32).to_be_bytes()));
        bytes.extend(changes.keys().take(count).flat_map(|time| time.as_second().to_be_bytes()));
        bytes.extend(&indices[..count]);
        bytes.extend(offsets.iter().flat_map(|offset| offset.seconds().to_be_bytes().into_iter().chain([0, 0])));
        bytes.extend(b"ICS\0");
    }
    bytes.extend(b"\n\n");
    Some(bytes)
}

/// A VTIMEZONE that is right from a year before `around` to ten years after, for programs that don't know the name.
pub fn definition(id: &str, zone: &TimeZone, around: Timestamp) -> Component {
    let shifted = |by: SignedDuration| around.checked_add(by).unwrap_or(around);
    let (first, last) = (shifted(days(-366)), shifted(days(3660)));
    let written = |offset: Offset| {
        let minutes = offset.seconds().abs() / 60;
        format!("{}{:02}{:02}", if offset.is_negative() { '-' } else { '+' }, minutes / 60, minutes % 60)
    };
    let mut onsets = BTreeMap::<_, Vec<_>>::new();
    let mut from = zone.to_offset(first);
    let later = zone.following(first).map(|change| change.timestamp()).take_while(|time| *time < last);
    for time in std::iter::once(first).chain(later) {
        let to = zone.to_offset_info(time);
        onsets.entry((to.dst().is_dst(), from, to.offset())).or_default().push(from.to_datetime(time));
        from = to.offset();
    }
    let mut definition = Component::new("VTIMEZONE", [Property::new("TZID", &[], id)]);
    for ((is_summer, from, to), walls) in onsets {
        let mut properties = vec![
            Clock::Floating.property("DTSTART", walls[0]),
            Property::new("TZOFFSETFROM", &[], &written(from)),
            Property::new("TZOFFSETTO", &[], &written(to)),
        ];
        if walls.len() > 1 {
            // ical.js, and so Thunderbird and Nextcloud, reads one date a line, and then ignores DTSTART.
            properties.extend(walls.iter().map(|wall| Clock::Floating.property("RDATE", *wall)));
        }
        definition.children.push(Component::new(if is_summer { "DAYLIGHT" } else { "STANDARD" }, properties));
    }
    definition
}
