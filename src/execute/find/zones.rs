//! Time zones as people name them: by a city, a country, a region or an abbreviation.

use jiff::tz::{self, Offset, TimeZone};

use super::words::words;
use super::{Context, people};
use crate::execute::question::{Asks, Step, ask};
use crate::execute::wording::name_of;
use crate::language::request::Zone;
use crate::world::Person;

/// Each zone, with the names for it that are not a city of the zone database. Whoever says PST in July means the clocks
/// on that coast, so an abbreviation stands for its region.
const NAMES: &str = include_str!("zones.txt");

pub fn named(text: &str) -> Option<TimeZone> {
    let text = text.trim();
    let said = words(text);
    let said: Vec<&str> = said.iter().map(String::as_str).collect();
    let filler = ["time", "zone", "timezone", "tz", "standard", "daylight", "local", "the", "office"];
    let name = said.iter().filter(|word| !filler.contains(word)).copied().collect::<Vec<_>>().join(" ");
    let listed = || {
        let mut zones = NAMES.lines().filter_map(|line| line.split_once(": "));
        TimeZone::get(zones.find(|(_, names)| names.split(", ").any(|known| known == name))?.0).ok()
    };
    let city = || {
        let is_it = |zone: &str| zone.rsplit_once('/').is_some_and(|(_, city)| words(city).join(" ") == name);
        TimeZone::get(tz::db().available().find(|zone| is_it(zone.as_str()))?.as_str()).ok()
    };
    offset(text).or_else(listed).or_else(|| TimeZone::get(text).ok()).or_else(city)
}

/// "UTC+2", "GMT-05:30", "+0100".
fn offset(text: &str) -> Option<TimeZone> {
    let text = text.to_ascii_uppercase().replace([' ', ':'], "");
    let signed = text.trim_start_matches("UTC").trim_start_matches("GMT");
    let (number, digits): (i32, _) =
        (signed.parse().ok().filter(|_| signed.starts_with(['+', '-']))?, signed.len() - 1);
    let minutes = if digits > 2 { (number / 100).checked_mul(60)? + number % 100 } else { number * 60 };
    Offset::from_seconds(minutes.checked_mul(60)?).ok().map(TimeZone::fixed)
}

/// The zone on a card, or else that of its address.
pub fn of_person(person: &Person) -> Option<TimeZone> {
    let places = std::iter::once(&person.zone[..]).chain(person.office.split(','));
    places.filter(|place| !place.trim().is_empty()).find_map(named)
}

pub fn zone(cx: Context, zone: &Zone) -> Step<TimeZone> {
    let (name, question) = match zone {
        Zone::Named(name) => (name.clone(), format!("I don't know the time zone \"{}\".", cx.word(name))),
        Zone::Of(who) => {
            let person = people::everyone(cx, who)?.swap_remove(0);
            if let Some(zone) = of_person(&person).or(cx.is_user(&person).then(|| cx.clock.now.time_zone().clone())) {
                return Ok(zone);
            }
            (String::new(), format!("The card of {} has no time zone.", name_of(&person)))
        }
    };
    let found = Some(cx.word(&name)).filter(|name| !name.is_empty()).and_then(named);
    found.map_or_else(|| ask(question + " Name a large city in it.", Asks::Word(name.clone(), Vec::new())), Ok)
}
