//! `every` and `ending` as a rule for a series.

use jiff::civil::{Date, Weekday};

use crate::execute::clock::{plus_days, within_reach};
use crate::execute::find::Context;
use crate::execute::find::days::{self, Look};
use crate::execute::question::{Step, ask_when};
use crate::execute::wording::WORKDAYS;
use crate::language::request::{Cycle, Days, Ending, Timing};
use crate::world::{Frequency, Repeat};

const MAX_INTERVAL: u32 = 365;
const MAX_COUNT: u32 = 5000;

/// How a request repeats, without its end.
pub fn cycle(timing: &Timing) -> Step<Option<Repeat>> {
    let Some((interval, cycles)) = &timing.every else { return Ok(None) };
    let monthly = cycles
        .iter()
        .find_map(|cycle| if let Cycle::Monthly(nth, weekday) = cycle { Some((*nth, *weekday)) } else { None });
    if !(1..=MAX_INTERVAL).contains(interval)
        || monthly.is_some_and(|(nth, _)| nth.is_some_and(|nth| !(1..=5).contains(&nth)))
    {
        return ask_when("How often should it repeat?");
    }
    let days = |cycle: &Cycle| match cycle {
        Cycle::Workday => WORKDAYS.to_vec(),
        Cycle::Weekend => vec![Weekday::Saturday, Weekday::Sunday],
        Cycle::Weekday(weekday) => vec![*weekday],
        Cycle::Day | Cycle::Week | Cycle::Month | Cycle::Year | Cycle::Monthly(..) => Vec::new(),
    };
    let mut weekdays: Vec<Weekday> =
        monthly.map_or_else(|| cycles.iter().flat_map(days).collect(), |(_, weekday)| vec![weekday]);
    weekdays.sort_by_key(|day| day.to_monday_zero_offset());
    weekdays.dedup();
    let frequency = match () {
        () if monthly.is_some() => Frequency::Monthly,
        () if !weekdays.is_empty() || cycles.contains(&Cycle::Week) => Frequency::Weekly,
        () if cycles.contains(&Cycle::Day) => Frequency::Daily,
        () if cycles.contains(&Cycle::Month) => Frequency::Monthly,
        () => Frequency::Yearly,
    };
    let nth = monthly.map(|(nth, _)| nth.map_or(-1, |nth| nth as i8));
    Ok(Some(Repeat { frequency, interval: *interval, weekdays, nth, count: None, until: None }))
}

/// Whether a rule that names weekdays allows a day.
pub fn falls_on(rule: &Repeat, day: Date) -> bool {
    rule.weekdays.contains(&day.weekday())
        && rule.nth.is_none_or(|nth| day.nth_weekday_of_month(nth, day.weekday()).ok() == Some(day))
}

/// The rule after a request, given the one before and the day of the occurrence in hand.
pub fn rule(cx: Context, timing: &Timing, old: Option<&Repeat>, first: Date) -> Step<Option<Repeat>> {
    let mut rule = match (cycle(timing)?, old) {
        (Some(new), Some(old)) => Repeat { count: old.count, until: old.until, ..new },
        (Some(new), None) => new,
        (None, Some(old)) => old.clone(),
        (None, None) if timing.ending.is_some() => return ask_when("How often should it repeat?"),
        (None, None) => return Ok(None),
    };
    // Moving a proposed series to another day moves its rule.
    if !rule.weekdays.is_empty() && !falls_on(&rule, first) && (timing.on.is_some() || timing.shift.is_some()) {
        (rule.weekdays, rule.nth) = (vec![first.weekday()], rule.nth.map(|_| (first.day() - 1) / 7 + 1));
    }
    // "Every day next week" ends with that week, but "every Monday from next week" goes on.
    let often = rule.frequency == Frequency::Daily || rule.weekdays.len() > 1;
    let range = timing
        .on
        .as_ref()
        .filter(|on| on.is_through() || (often && matches!(on, Days::Period(_, 0..) | Days::Coming(_))));
    let implied = timing.until_day.as_ref().or(range).filter(|_| timing.every.is_some()).cloned().map(Ending::On);
    let Some(ending) = timing.ending.as_ref().or(implied.as_ref()) else { return Ok(Some(rule)) };
    (rule.count, rule.until) = match ending {
        Ending::Times(times) => (Some(*times), None),
        Ending::After(length) => {
            (None, Some(within_reach(plus_days(first.saturating_add(days::span(cx, length)?), -1))?))
        }
        Ending::On(day) => (None, Some(days::period(cx, day, Look::From(first))?.last())),
    };
    if timing.ending.is_none() && timing.until_day.is_none() && rule.until == Some(first) {
        rule.until = None;
    }
    if rule.count.is_some_and(|times| !(1..=MAX_COUNT).contains(&times)) || rule.until.is_some_and(|last| last < first)
    {
        return ask_when("When should the series end?");
    }
    Ok(Some(rule))
}
