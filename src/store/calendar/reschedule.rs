//! Moves a whole series together with its exceptions.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use jiff::Span;
use jiff::civil::{Date, DateTime, Time, Weekday};
use jiff::tz::TimeZone;

use super::edit::{length_of, set_start_and_length};
use super::moment::{Clock, Length, Moment, days, days_between};
use super::rule::{MAX_OCCURRENCES, Parts, Rule, parse_weekday, weekday_code};
use super::series::Series;
use crate::store::content::{Component, Property};
use crate::world::{Event, Repeat};

const TOO_INTRICATE: &str = "that series repeats in a way that is too intricate to move as a whole";

/// How one occurrence was moved, in a form that applies to all.
pub struct Move {
    clock: Clock,
    local: TimeZone,
    /// When that occurrence was due, and where it goes.
    due: DateTime,
    target: DateTime,
    days: i64,
    time: Option<Time>,
    length: Option<Length>,
}

impl Move {
    pub fn new(series: &Series, clock: Clock, before: &Event, after: &Event) -> Self {
        let old_clock = &series.anchor.clock;
        let (from, to) = (old_clock.reading(&before.start), clock.reading(&after.start));
        // The occurrence may have been moved by itself, so the series' days are counted from where it was due.
        let due = before.occurrence.and_then(|time| series.find(time, before.start.time_zone())).unwrap_or(from);
        Self {
            due,
            target: to,
            days: if from.date() == to.date() { 0 } else { days_between(due.date(), to.date()) },
            time: (from.time() != to.time() || *old_clock != clock).then_some(to.time()),
            length: Some(length_of(after)).filter(|length| *length != length_of(before)),
            local: after.start.time_zone().clone(),
            clock,
        }
    }

    fn shift(&self, wall: DateTime) -> DateTime {
        wall.date().saturating_add(days(self.days)).to_datetime(self.time.unwrap_or(wall.time()))
    }

    /// Rewrites the events that `series` was read from, and returns the overrides that a new `repeat` has no place for.
    pub fn apply(&self, series: &Series, events: &mut [Component], repeat: Option<&Repeat>) -> Result<Vec<DateTime>> {
        let master = series.master.as_ref().context("only some occurrences of that series are in this calendar")?;
        let event = &mut events[master.index];
        let mut start = Moment { wall: self.shift(series.anchor.wall), clock: self.clock.clone() };
        let mut renamed = BTreeMap::new();
        let mut replacement = None;
        if let Some(repeat) = repeat {
            let rule = super::repeat::write(repeat, &event.text("RRULE"), &mut start)?;
            replacement = Some(Rule::parse(&rule.value, &start)?);
            event.set(rule);
        } else if event.get("RRULE").is_some() {
            renamed = self.move_rule(series, event, &mut start)?;
        }
        let new_due = |due: &DateTime| renamed.get(due).copied().unwrap_or_else(|| self.shift(*due));
        set_start_and_length(event, &start, self.length.unwrap_or(master.length), &self.local)?;
        event.replace("EXDATE", series.excluded.iter().map(|due| self.clock.property("EXDATE", new_due(due))));
        event.replace("RDATE", series.added.keys().map(|due| self.clock.property("RDATE", new_due(due))));

        let mut lost = Vec::new();
        for (due, entry) in &series.overrides {
            ensure!(!entry.governs_later, TOO_INTRICATE);
            let (event, now_due) = (&mut events[entry.index], new_due(due));
            event.set(self.clock.property("RECURRENCE-ID", now_due));
            if replacement.as_ref().is_some_and(|rule| rule.between(now_due, now_due).next().is_none()) {
                lost.push(*due);
            }
            // An occurrence that alone is all day, or alone is not, stays as it is.
            if (entry.start.clock == Clock::Date) == (series.anchor.clock == Clock::Date) {
                let own = entry.start.in_series(&series.anchor);
                let wall = match own {
                    _ if own == *due => now_due,
                    _ if *due == self.due => self.target,
                    _ => self.shift(own),
                };
                let start = Moment { wall, clock: self.clock.clone() };
                set_start_and_length(event, &start, self.length.unwrap_or(entry.length), &self.local)?;
            }
        }
        Ok(lost)
    }

    /// Moves the rule, fits `start` to it, and returns what each occurrence up to the last exception has become.
    fn move_rule(
        &self,
        series: &Series,
        event: &mut Component,
        start: &mut Moment,
    ) -> Result<BTreeMap<DateTime, DateTime>> {
        let [old] = series.rules.as_slice() else { anyhow::bail!(TOO_INTRICATE) };
        let mut parts = Parts::parse(&event.text("RRULE"));
        ensure!(event.get("EXRULE").is_none(), TOO_INTRICATE);
        if self.days != 0 {
            self.move_days(&mut parts)?;
            if let Some(day) = self.first_day(&parts, series.anchor.wall.date())? {
                start.wall = day.to_datetime(start.wall.time());
            }
        }
        if let Some(time) = self.time {
            ensure!(!matches!(parts.get("FREQ"), Some("HOURLY" | "MINUTELY")), TOO_INTRICATE);
            replace_single(&mut parts, "BYHOUR", time.hour())?;
            replace_single(&mut parts, "BYMINUTE", time.minute())?;
        }
        let mut new = Rule::parse(&parts.text(), start)?;
        new.end = DateTime::MAX;
        let falls_on = |rule: &Rule, day: DateTime| rule.between(day.start_of_day(), day.end_of_day()).next().is_some();
        // What was shown for the one occurrence has to be what the series now does.
        ensure!(self.days == 0 || !falls_on(old, self.due) || falls_on(&new, self.target), TOO_INTRICATE);

        // The nth occurrence stays the nth: the day after a second Tuesday is not always a second Wednesday.
        let has_end = parts.get("UNTIL").is_some();
        let exceptions = series.excluded.iter().chain(series.overrides.keys());
        let horizon = if has_end { old.end } else { exceptions.max().copied().unwrap_or(series.anchor.wall) };
        let pairs = old.between(series.anchor.wall, horizon).zip(new.between(start.wall, DateTime::MAX));
        let renamed: BTreeMap<_, _> = pairs.take(MAX_OCCURRENCES).collect();
        if has_end {
            parts.set("UNTIL", self.clock.until(renamed.values().next_back().copied().unwrap_or(start.wall))?);
        }
        event.set(Property::new("RRULE", &[], &parts.text()));
        Ok(renamed)
    }

    /// The new start of a series that keeps to a day of the month, which is not a fixed number of days from the old.
    fn first_day(&self, parts: &Parts, old: Date) -> Result<Option<Date>> {
        if !matches!(parts.get("FREQ"), Some("MONTHLY" | "YEARLY")) {
            return Ok(None);
        }
        let months = |date: DateTime| 12 * i64::from(date.year()) + i64::from(date.month());
        let month =
            old.first_of_month().checked_add(Span::new().try_months(months(self.target) - months(self.due))?)?;
        let position = parts.get("BYSETPOS").and_then(|position| position.parse().ok());
        let day = match (parts.list("BYDAY").next().map(parse_weekday).transpose()?, position) {
            (None, _) => month.with().day(self.target.day()).build(),
            (Some((0, _)), None) => return Ok(None),
            (Some((0, weekday)), Some(nth)) | (Some((nth, weekday)), _) => {
                month.nth_weekday_of_month(nth as i8, weekday)
            }
        };
        day.ok().context("the first month of that series has no such day").map(Some)
    }

    fn move_days(&self, parts: &mut Parts) -> Result<()> {
        let target = self.target.date();
        ensure!(parts.get("BYYEARDAY").or(parts.get("BYWEEKNO")).is_none(), TOO_INTRICATE);
        let weekdays = parts.list("BYDAY").map(parse_weekday).collect::<Result<Vec<_>>>()?;
        let turned = |day: Weekday| weekday_code(day.wrapping_add(self.days));
        let is_last = target.day() + 7 > target.days_in_month();
        let nth = |old: i16| if old < 0 && is_last { -1 } else { (target.day() + 6) / 7 };
        let position = parts.get("BYSETPOS").map(str::parse::<i16>);
        match (weekdays.as_slice(), position) {
            ([], None) => {}
            ([(0, _)], Some(Ok(old))) => {
                parts.set("BYDAY", weekday_code(target.weekday()));
                parts.set("BYSETPOS", nth(old));
            }
            (all, None) if all.iter().all(|(ordinal, _)| *ordinal == 0) => {
                parts.set("BYDAY", all.iter().map(|(_, day)| turned(*day)).collect::<Vec<_>>().join(","));
                if all.len() > 1 && parts.get("INTERVAL").is_some_and(|interval| interval != "1") {
                    // The days must stay in the same week as each other.
                    parts.set("WKST", turned(parse_weekday(parts.get("WKST").unwrap_or("MO"))?.1));
                }
            }
            ([(old, _)], None) if parts.get("FREQ") == Some("MONTHLY") || parts.get("BYMONTH").is_some() => {
                parts.set("BYDAY", format!("{}{}", nth(*old), weekday_code(target.weekday())));
            }
            _ => anyhow::bail!(TOO_INTRICATE),
        }
        if parts.get("FREQ") == Some("YEARLY") {
            replace_single(parts, "BYMONTH", target.month())?;
        }
        replace_single(parts, "BYMONTHDAY", target.day())
    }
}

/// Where a rule spells out what its start already says, that has to move with the start.
fn replace_single(parts: &mut Parts, name: &str, value: i8) -> Result<()> {
    let count = parts.list(name).count();
    ensure!(count <= 1, TOO_INTRICATE);
    if count == 1 {
        parts.set(name, value);
    }
    Ok(())
}
