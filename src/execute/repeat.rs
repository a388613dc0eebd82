//! `every` and `ending` as a rule for a series.

use jiff::civil::{Date, Weekday};

use super::clock::{Clock, duration, numbers, plus_days, within_reach};
use super::days::{Look, weekday};
use super::times::is_time;
use super::turn::{Step, Turn, ask_when, subject};
use super::wording::{and, count};
use crate::language::Expr;
use crate::world::{Frequency, Repeat};

const WORKDAYS: [Weekday; 5] =
    [Weekday::Monday, Weekday::Tuesday, Weekday::Wednesday, Weekday::Thursday, Weekday::Friday];
const MAX_INTERVAL: i64 = 365;
const MAX_COUNT: u32 = 5000;

/// How a request repeats, without its end.
pub fn cycle(request: &Expr) -> Step<Option<Repeat>> {
    let Some(every) = request.field("every") else { return Ok(None) };
    let interval = numbers(every).first().copied().unwrap_or(1);
    if !(1..=MAX_INTERVAL).contains(&interval) {
        return ask_when("How often should it repeat?");
    }
    let days = |cycle: &Expr| match cycle.head() {
        "workday" => WORKDAYS.to_vec(),
        "weekend" => vec![Weekday::Saturday, Weekday::Sunday],
        _ => weekday(cycle).into_iter().collect(),
    };
    let mut weekdays: Vec<Weekday> = every.args().iter().flat_map(days).collect();
    weekdays.sort_by_key(|day| day.to_monday_zero_offset());
    weekdays.dedup();
    let frequency = match () {
        () if !weekdays.is_empty() || every.has("week") => Frequency::Weekly,
        () if every.has("day") => Frequency::Daily,
        () if every.has("month") => Frequency::Monthly,
        () => Frequency::Yearly,
    };
    Ok(Some(Repeat { frequency, interval: interval as u32, weekdays, nth: None, count: None, until: None }))
}

impl Turn<'_> {
    /// The rule after a request, given the one before and the series' first day.
    pub fn repeat(&self, request: &Expr, old: Option<&Repeat>, first: Date) -> Step<Option<Repeat>> {
        let mut rule = match (cycle(request)?, old) {
            (Some(new), Some(old)) => Repeat { count: old.count, until: old.until, ..new },
            (Some(new), None) => new,
            (None, Some(old)) => old.clone(),
            (None, None) if request.has("ending") => return ask_when("How often should it repeat?"),
            (None, None) => return Ok(None),
        };
        // Moving a weekly event to another day moves the series.
        if !rule.weekdays.is_empty() && !rule.weekdays.contains(&first.weekday()) {
            rule.weekdays = vec![first.weekday()];
        }
        let until = request.field("until").map(subject).filter(|until| !is_time(until));
        let range = request.value("on").filter(|on| matches!(on.head(), "this" | "next" | "through" | "coming"));
        // "Every day next week" ends with that week, but "every Monday from next week" goes on.
        let often = rule.frequency == Frequency::Daily || rule.weekdays.len() > 1;
        let range = range.filter(|on| often || on.head() == "through");
        let implied = until.or(range).filter(|_| request.has("every"));
        let Some(ending) = request.value("ending").or(implied) else { return Ok(Some(rule)) };
        (rule.count, rule.until) = match (ending.number(), ending.head()) {
            (Some(times), _) => (Some(times), None),
            (_, "minutes" | "hours" | "days" | "weeks" | "months" | "years") => {
                (None, Some(within_reach(plus_days(first.saturating_add(duration(ending)?), -1))?))
            }
            _ => (None, Some(self.days(ending, Look::From(first))?.last())),
        };
        if range == Some(ending) && rule.until == Some(first) {
            rule.until = None;
        }
        if rule.count.is_some_and(|times| !(1..=MAX_COUNT).contains(&times))
            || rule.until.is_some_and(|last| last < first)
        {
            return ask_when("When should the series end?");
        }
        Ok(Some(rule))
    }
}

/// "every 2 weeks on Monday, 4 times".
pub fn describe(rule: &Repeat, clock: Clock) -> String {
    let unit = match rule.frequency {
        Frequency::Daily => "day",
        Frequency::Weekly => "week",
        Frequency::Monthly => "month",
        Frequency::Yearly => "year",
    };
    let days = if rule.weekdays == WORKDAYS {
        "weekday".into()
    } else {
        and(rule.weekdays.iter().map(|day| format!("{day:?}")))
    };
    let cycle = match (rule.interval, days.is_empty()) {
        (1, true) => unit.to_owned(),
        (1, false) => days,
        (interval, true) => count(interval as usize, unit),
        (interval, false) => format!("{} on {days}", count(interval as usize, unit)),
    };
    match (rule.count, rule.until) {
        (Some(times), _) => format!("every {cycle}, {}", count(times as usize, "time")),
        (_, Some(last)) => format!("every {cycle} until {}", clock.day(last)),
        _ => format!("every {cycle}"),
    }
}
