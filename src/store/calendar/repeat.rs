//! A recurrence rule as the plain [`Repeat`], and back.

use anyhow::{Result, ensure};
use jiff::civil::Weekday;

use super::moment::{Moment, days};
use super::rule::{Parts, Rule, parse_weekday, weekday_code};
use crate::store::content::Property;
use crate::world::{Frequency, Repeat};

const FREQUENCIES: [(Frequency, &str); 4] = [
    (Frequency::Daily, "DAILY"),
    (Frequency::Weekly, "WEEKLY"),
    (Frequency::Monthly, "MONTHLY"),
    (Frequency::Yearly, "YEARLY"),
];

/// `None` for a rule that says more than a `Repeat` can.
pub fn read(text: &str, rule: &Rule, start: &Moment) -> Option<Repeat> {
    let parts = Parts::parse(text);
    let frequency = FREQUENCIES.iter().find(|known| Some(known.1) == parts.get("FREQ"))?.0;
    let weekdays: Vec<_> = parts.list("BYDAY").map(parse_weekday).collect::<Result<_>>().ok()?;
    let nth = match (weekdays.as_slice(), parts.get("BYSETPOS"), frequency) {
        (all, None, _) if all.iter().all(|(ordinal, _)| *ordinal == 0) => None,
        ([(0, _)], Some(position), Frequency::Monthly) => Some(position.parse().ok()?),
        ([(ordinal, _)], None, Frequency::Monthly) => Some(i8::try_from(*ordinal).ok()?),
        _ => return None,
    };
    let is_plain = |(name, value): (&str, &str)| match name {
        "FREQ" | "INTERVAL" | "COUNT" | "UNTIL" | "WKST" | "BYDAY" | "BYSETPOS" => true,
        // These may spell out what the start says already.
        "BYMONTHDAY" if weekdays.is_empty() => {
            matches!(frequency, Frequency::Monthly | Frequency::Yearly)
                && (frequency == Frequency::Monthly || parts.get("BYMONTH").is_some())
                && value.parse() == Ok(start.wall.day())
        }
        "BYMONTH" if weekdays.is_empty() => frequency == Frequency::Yearly && value.parse() == Ok(start.wall.month()),
        _ => false,
    };
    let count = parts.get("COUNT").and_then(|count| count.parse().ok()).filter(|count| *count > 0);
    // The last day on which an occurrence would begin in time.
    let last = rule.end.date().saturating_sub(days(i64::from(rule.end.time() < start.wall.time())));
    (parts.all().all(is_plain) && matches!(nth, None | Some(1..=5 | -1))).then(|| Repeat {
        frequency,
        interval: parts.get("INTERVAL").and_then(|interval| interval.parse().ok()).unwrap_or(1).max(1),
        weekdays: weekdays.iter().map(|(_, day)| *day).collect(),
        nth,
        count,
        until: parts.get("UNTIL").filter(|_| count.is_none()).map(|_| last),
    })
}

/// For a user whose date is `ahead` days later than the series' own when it takes place.
pub fn as_seen(repeat: &Repeat, ahead: i64) -> Option<Repeat> {
    (ahead == 0 || repeat.nth.is_none()).then(|| Repeat {
        weekdays: repeat.weekdays.iter().map(|day: &Weekday| day.wrapping_add(ahead)).collect(),
        until: repeat.until.map(|last| last.saturating_add(days(ahead))),
        ..repeat.clone()
    })
}

/// The RRULE for `repeat`, in place of the `old` one. Advances `start` to the first day that it allows, since a start
/// is always an occurrence.
pub fn write(repeat: &Repeat, old: &str, start: &mut Moment) -> Result<Property> {
    let is_monthly = repeat.frequency == Frequency::Monthly && repeat.weekdays.len() == 1;
    ensure!(repeat.nth.is_none_or(|nth| is_monthly && matches!(nth, 1..=5 | -1)), "no month has such a weekday");
    let mut parts = Parts::default();
    FREQUENCIES.iter().filter(|known| known.0 == repeat.frequency).for_each(|known| parts.set("FREQ", known.1));
    if repeat.interval > 1 {
        parts.set("INTERVAL", repeat.interval);
        Parts::parse(old).get("WKST").into_iter().for_each(|day| parts.set("WKST", day));
    }
    if !repeat.weekdays.is_empty() {
        let nth = repeat.nth.map(|nth| nth.to_string()).unwrap_or_default();
        let codes = repeat.weekdays.iter().map(|day| format!("{nth}{}", weekday_code(*day)));
        parts.set("BYDAY", Vec::from_iter(codes).join(","));
        start.wall = repeat.first_day(start.wall.date()).to_datetime(start.wall.time());
    }
    match (repeat.count, repeat.until) {
        (Some(count), _) => parts.set("COUNT", count.max(1)),
        (None, Some(last)) => parts.set("UNTIL", start.clock.until(last.at(23, 59, 59, 0))?),
        (None, None) => {}
    }
    Ok(Property::new("RRULE", &[], &parts.text()))
}
