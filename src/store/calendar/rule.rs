//! Recurrence rules (RFC 5545, 3.3.10), expanded on the wall clock and only where asked.

use anyhow::{Context, Result, bail, ensure};
use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time, Weekday};

use super::moment::{Clock, Moment, days, days_between};

/// The most that one series yields for one question, and the highest COUNT that is honoured.
pub const MAX_OCCURRENCES: usize = 20_000;
/// Ends the search for a day that a rule never reaches, such as 30 February.
const MAX_DAYS_SEARCHED: i64 = 200 * 366;
/// Ends it sooner for a rule with many times a day.
const MAX_TIMES_SEARCHED: i64 = 1_000_000;
const WEEKDAYS: [&str; 7] = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"];

#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
enum Step {
    Minute,
    Hour,
    Day,
    Week,
    Month,
    Year,
}

#[derive(Debug, Clone)]
pub struct Rule {
    start: DateTime,
    /// The last moment allowed, from UNTIL or COUNT.
    pub end: DateTime,
    step: Step,
    interval: i64,
    week_start: Weekday,
    months: Vec<i16>,
    weeks: Vec<i16>,
    year_days: Vec<i16>,
    month_days: Vec<i16>,
    /// Each with its ordinal, or 0 for every one.
    weekdays: Vec<(i16, Weekday)>,
    times: Vec<Time>,
    positions: Vec<i16>,
}

/// A rule's text as names and values, in their order.
#[derive(Default)]
pub struct Parts(Vec<(String, String)>);

impl Parts {
    pub fn parse(text: &str) -> Self {
        let text = text.to_ascii_uppercase().replace([' ', '\\'], "");
        let pairs = text.split(';').filter_map(|part| part.split_once('=')).filter(|(_, value)| !value.is_empty());
        Self(pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn list(&self, name: &str) -> impl Iterator<Item = &str> {
        self.get(name).into_iter().flat_map(|value| value.split(',')).filter(|item| !item.is_empty())
    }

    pub fn set(&mut self, name: &str, value: impl ToString) {
        match self.0.iter_mut().find(|(key, _)| key == name) {
            Some((_, old)) => *old = value.to_string(),
            None => self.0.push((name.to_owned(), value.to_string())),
        }
    }

    pub fn remove(&mut self, name: &str) {
        self.0.retain(|(key, _)| key != name);
    }

    pub fn all(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    fn numbers<T: std::str::FromStr>(&self, name: &str) -> Result<Vec<T>> {
        self.list(name).map(|item| item.parse().ok().with_context(|| format!("{name}={item} is not valid"))).collect()
    }

    pub fn text(&self) -> String {
        self.0.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(";")
    }
}

pub fn weekday_code(day: Weekday) -> &'static str {
    WEEKDAYS[day.to_monday_zero_offset() as usize]
}

/// `TU` or `-1TU`, as an ordinal or 0, and a day.
pub fn parse_weekday(item: &str) -> Result<(i16, Weekday)> {
    let mut days = Weekday::Monday.cycle_forward().zip(WEEKDAYS);
    let parsed = days.find_map(|(day, code)| match item.strip_suffix(code)? {
        "" => Some((0, day)),
        ordinal => Some((ordinal.parse().ok()?, day)),
    });
    parsed.with_context(|| format!("{item} is not a weekday"))
}

impl Rule {
    pub fn parse(text: &str, start: &Moment) -> Result<Self> {
        let parts = Parts::parse(text);
        let step = match parts.get("FREQ").context("it has no FREQ")? {
            "MINUTELY" => Step::Minute,
            "HOURLY" => Step::Hour,
            "DAILY" => Step::Day,
            "WEEKLY" => Step::Week,
            "MONTHLY" => Step::Month,
            "YEARLY" => Step::Year,
            other => bail!("FREQ={other} is not supported"),
        };
        ensure!(parts.get("RSCALE").is_none_or(|scale| scale == "GREGORIAN"), "its calendar is not the Gregorian");
        let mut rule = Self {
            start: start.wall,
            end: parts.get("UNTIL").map_or(Ok(DateTime::MAX), |until| last_moment(until, start))?,
            step,
            interval: parts.numbers::<u32>("INTERVAL")?.first().map_or(1, |&interval| interval.max(1).into()),
            week_start: parts.get("WKST").map_or(Ok((0, Weekday::Monday)), parse_weekday)?.1,
            months: parts.numbers("BYMONTH")?,
            weeks: parts.numbers("BYWEEKNO")?,
            year_days: parts.numbers("BYYEARDAY")?,
            month_days: parts.numbers("BYMONTHDAY")?,
            weekdays: parts.list("BYDAY").map(parse_weekday).collect::<Result<_>>()?,
            times: times(&parts, step, start)?,
            positions: parts.numbers("BYSETPOS")?,
        };
        rule.take_defaults_from_start();
        // Once COUNT is a date, a window can be expanded without counting up to it.
        if let Some(&count @ 1..) = parts.numbers::<i64>("COUNT")?.first() {
            let last = rule.between(rule.start, DateTime::MAX).take((count as usize).min(MAX_OCCURRENCES)).last();
            rule.end = last.unwrap_or(rule.start);
        }
        Ok(rule)
    }

    fn take_defaults_from_start(&mut self) {
        if !(self.year_days.is_empty() && self.month_days.is_empty() && self.weekdays.is_empty()) {
            return;
        }
        if self.step == Step::Week || !self.weeks.is_empty() {
            self.weekdays.push((0, self.start.weekday()));
        } else if self.step >= Step::Month {
            self.month_days.push(self.start.day().into());
            if self.step == Step::Year && self.months.is_empty() {
                self.months.push(self.start.month().into());
            }
        }
    }

    /// The occurrences in `from..=to`, in order.
    pub fn between(&self, from: DateTime, to: DateTime) -> impl Iterator<Item = DateTime> {
        let from = from.max(self.start);
        let span = days(MAX_DAYS_SEARCHED.min(MAX_TIMES_SEARCHED / self.times.len().max(1) as i64));
        let to = to.min(self.end).min(from.saturating_add(span));
        let stride = if self.step < Step::Day { 1 } else { self.interval };
        (self.period_of(from.date()) / stride..)
            .map_while(move |index| self.period(index * stride).filter(|(first, _)| *first <= to.date()))
            .flat_map(|(first, last)| self.in_period(first, last))
            .skip_while(move |time| *time < from)
            .take_while(move |time| *time <= to)
    }

    fn start_of_week(&self, date: Date) -> Date {
        date.saturating_sub(days(date.weekday().since(self.week_start).into()))
    }

    /// How many days, weeks, months or years after the start's own `date` falls.
    fn period_of(&self, date: Date) -> i64 {
        let years = i64::from(date.year()) - i64::from(self.start.year());
        match self.step {
            Step::Minute | Step::Hour | Step::Day => days_between(self.start.date(), date),
            Step::Week => days_between(self.start_of_week(self.start.date()), date) / 7,
            Step::Month => 12 * years + i64::from(date.month() - self.start.month()),
            Step::Year => years,
        }
    }

    /// The first and last day of that period.
    fn period(&self, index: i64) -> Option<(Date, Date)> {
        let start = self.start.date();
        let month = |months: i64| {
            Date::new(i16::try_from(i64::from(start.year()) + months / 12).ok()?, (months % 12) as i8 + 1, 1).ok()
        };
        match self.step {
            Step::Minute | Step::Hour | Step::Day => start.checked_add(days(index)).ok().map(|day| (day, day)),
            Step::Week => {
                let first = self.start_of_week(start).checked_add(days(7 * index)).ok()?;
                Some((first, first.saturating_add(days(6))))
            }
            Step::Month => month(i64::from(start.month()) - 1 + index).map(|first| (first, first.last_of_month())),
            Step::Year => month(12 * index).map(|first| (first, first.last_of_year())),
        }
    }

    fn in_period(&self, first: Date, last: Date) -> Vec<DateTime> {
        let mut found = Vec::new();
        let mut next = Some(first);
        while let Some(mut day) = next.filter(|day| *day <= last) {
            if !self.months.is_empty() && !self.months.contains(&day.month().into()) {
                day = day.last_of_month();
            } else if self.allows(day) {
                found
                    .extend(self.times.iter().map(|time| day.to_datetime(*time)).filter(|time| self.is_in_step(*time)));
            }
            next = day.tomorrow().ok();
        }
        if self.positions.is_empty() {
            return found;
        }
        // BYSETPOS counts within one step, of which a day may have many.
        let in_one_step = |one: &DateTime, other: &DateTime| match self.step {
            Step::Minute => false,
            Step::Hour => one.hour() == other.hour(),
            _ => true,
        };
        let mut chosen = Vec::new();
        for set in found.chunk_by(in_one_step) {
            let listed = (1..).zip(set).filter(|(place, _)| is_listed(&self.positions, *place, set.len() as i32));
            chosen.extend(listed.map(|(_, time)| *time));
        }
        chosen
    }

    /// Rules shorter than a day are expanded a day at a time, so their interval is checked here.
    fn is_in_step(&self, time: DateTime) -> bool {
        let hours = || 24 * days_between(self.start.date(), time.date()) + i64::from(time.hour() - self.start.hour());
        match self.step {
            Step::Hour => hours() % self.interval == 0,
            Step::Minute => (60 * hours() + i64::from(time.minute() - self.start.minute())) % self.interval == 0,
            _ => true,
        }
    }

    fn allows(&self, day: Date) -> bool {
        let in_month = || (i32::from(day.day()), i32::from(day.days_in_month()));
        let in_year = || (i32::from(day.day_of_year()), i32::from(day.days_in_year()));
        let is_that_weekday = |&(ordinal, weekday): &(i16, Weekday)| {
            weekday == day.weekday()
                && (ordinal == 0 || self.step < Step::Month || {
                    let (place, total) =
                        if self.step == Step::Year && self.months.is_empty() { in_year() } else { in_month() };
                    let (nth, total) = nth_of_its_weekday(place, total);
                    is_listed(&[ordinal], nth, total)
                })
        };
        let passes = |list: &[i16], (place, total)| is_listed(list, place, total);
        (self.weekdays.is_empty() || self.weekdays.iter().any(is_that_weekday))
            && (self.month_days.is_empty() || passes(&self.month_days, in_month()))
            && (self.year_days.is_empty() || passes(&self.year_days, in_year()))
            && (self.weeks.is_empty() || {
                // A week belongs to the year of its fourth day.
                let fourth = self.start_of_week(day).saturating_add(days(3));
                passes(&self.weeks, nth_of_its_weekday(fourth.day_of_year().into(), fourth.days_in_year().into()))
            })
    }
}

/// For day `place` of `total`: which of its weekday it is, and how many there are.
fn nth_of_its_weekday(place: i32, total: i32) -> (i32, i32) {
    let nth = (place + 6) / 7;
    (nth, nth + (total - place) / 7)
}

/// Places count from 1, or backwards from -1.
fn is_listed(list: &[i16], place: i32, total: i32) -> bool {
    list.iter().any(|&item| i32::from(item) == place || i32::from(item) == place - total - 1)
}

fn times(parts: &Parts, step: Step, start: &Moment) -> Result<Vec<Time>> {
    if start.clock == Clock::Date {
        return Ok(vec![Time::midnight()]);
    }
    let field = |name: &str, unit: Step, size: i8, own: i8| -> Result<Vec<i8>> {
        let listed = parts.numbers::<i8>(name)?;
        let is_wanted =
            |value: &i8| if listed.is_empty() { step <= unit || *value == own } else { listed.contains(value) };
        Ok((0..size).filter(is_wanted).collect())
    };
    let hours = field("BYHOUR", Step::Hour, 24, start.wall.hour())?;
    let minutes = field("BYMINUTE", Step::Minute, 60, start.wall.minute())?;
    let second = start.wall.second();
    Ok(hours
        .iter()
        .flat_map(|&hour| minutes.iter().flat_map(move |&minute| Time::new(hour, minute, second, 0)))
        .collect())
}

fn last_moment(until: &str, start: &Moment) -> Result<DateTime> {
    let until = Moment::parse(until)?;
    Ok(match (&until.clock, &start.clock) {
        (Clock::Date, _) => until.wall.end_of_day(),
        // The last second of a day in some zone, rather than its midnight.
        (Clock::Utc, Clock::Date) if until.wall.second() == 59 => {
            until.in_series(start).saturating_sub(SignedDuration::from_secs(1))
        }
        _ => until.in_series(start),
    })
}
