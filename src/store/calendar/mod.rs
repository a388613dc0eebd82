//! iCalendar files: reading them, expanding what repeats, and editing them in place.

mod details;
mod document;
mod edit;
mod itip;
mod mailed;
mod moment;
mod notice;
mod repeat;
mod reschedule;
mod rule;
mod series;
mod split;
mod zone;

use std::collections::BTreeMap;

use anyhow::Result;

pub use self::details::Owner;
pub use self::document::{CalendarFile, Document};
pub use self::itip::Answer;
pub use self::mailed::{Mailed, Method, Topic};
pub use self::series::{Origin, Series};
use self::zone::Zones;
use super::content::{self, Component, Property};
use super::shelf::Reading;
use super::text;

fn parse(bytes: &[u8]) -> Result<Vec<Component>> {
    content::parse(bytes, "VCALENDAR")
}

/// Some programs leave the UID out. Such an event is known by what it says.
fn uid_of(event: &Component) -> String {
    match event.text("UID") {
        uid if uid.is_empty() => {
            let content =
                ["SUMMARY", "DTSTART", "DTEND", "RRULE", "LOCATION", "DESCRIPTION"].map(|key| event.text(key));
            text::fingerprint(content.join("|").as_bytes())
        }
        uid => uid,
    }
}

fn events_by_uid(calendar: &Component) -> BTreeMap<String, Vec<&Component>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for event in calendar.children.iter().filter(|child| child.name == "VEVENT") {
        groups.entry(uid_of(event)).or_default().push(event);
    }
    groups
}

/// Calls `visit` with each UID's events, once they have been read, and returns what was wrong with the file.
fn each_series(bytes: &[u8], mut visit: impl FnMut(Series, &Component, &[&Component])) -> Result<Vec<String>> {
    let mut faults = Vec::new();
    for calendar in &parse(bytes)? {
        let zones = Zones::of(calendar);
        for (uid, events) in events_by_uid(calendar) {
            match Series::read(uid, &events, &zones, &mut faults) {
                Ok(series) => visit(series, calendar, &events),
                Err(error) => faults.push(format!("skipped \"{}\": {error:#}", events[0].text("SUMMARY"))),
            }
        }
        faults
            .extend(zones.unknown().map(|name| format!("the time zone \"{name}\" is unknown, so local time is used")));
    }
    Ok(faults)
}

pub fn read(bytes: &[u8]) -> Result<Reading<Series>> {
    let mut all = Vec::new();
    let faults = each_series(bytes, |series, _, _| all.push(series))?;
    Ok((all, faults))
}

/// Cuts an exported calendar into one file for each UID, with the time zones that it uses.
pub fn split(bytes: &[u8]) -> Result<Reading<(String, Vec<u8>)>> {
    let mut files = Vec::new();
    let faults = each_series(bytes, |series, calendar, events| {
        let mut file = Component::new("VCALENDAR", calendar.properties.clone());
        // A stored event is not an invitation, and CalDAV servers refuse one that claims to be.
        file.remove("METHOD");
        let used: Vec<_> =
            events.iter().flat_map(|event| &event.properties).filter_map(|one| one.param("TZID")).collect();
        let is_used = |zone: &&Component| used.iter().any(|name| zone::defines(zone, name));
        file.children.extend(calendar.children.iter().filter(is_used).cloned());
        let mut seen = std::collections::HashSet::new();
        for event in events.iter().filter(|event| seen.insert(event.to_bytes())) {
            let mut event = (*event).clone();
            if event.text("UID").is_empty() {
                event.set(Property::from_text("UID", &series.uid));
            }
            file.children.push(event);
        }
        files.push((series.uid, file.to_bytes()));
    })?;
    Ok((files, faults))
}
