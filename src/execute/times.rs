//! `Time` and `Part` expressions, and which of am and pm a bare hour means.

use jiff::civil::{Date, DateTime, Time, time};
use jiff::{SignedDuration, ToSpan, ZonedDateTime};

use super::clock::{Clock, Period, duration, is_short, numbers, plus_days, within_reach};
use super::days::Look;
use super::turn::{Step, Stop, Turn, ask_when, subject};
use super::words::words;
use crate::language::Expr;

const MORNING_WORDS: [&str; 12] = [
    "breakfast",
    "morning",
    "sunrise",
    "wake",
    "alarm",
    "jog",
    "run",
    "standup",
    "school",
    "coffee",
    "brunch",
    "flight",
];
const EVENING_WORDS: [&str; 18] = [
    "dinner", "supper", "drinks", "party", "night", "tonight", "evening", "movie", "movies", "concert", "bar", "pub",
    "date", "bed", "bedtime", "theater", "theatre", "karaoke",
];

/// A time as it was said.
#[derive(Debug, Clone)]
pub enum Moment {
    /// It has its own day.
    Instant(ZonedDateTime),
    Exact(Time),
    /// This time before noon, or twelve hours later.
    Either(Time),
    /// The end of the day.
    Midnight,
}

impl Moment {
    /// What it could mean on a day, earliest first.
    pub fn readings(&self, day: Date) -> Vec<DateTime> {
        match self {
            Self::Instant(instant) => vec![instant.datetime()],
            Self::Exact(time) => vec![day.to_datetime(*time)],
            Self::Either(time) => vec![day.to_datetime(*time), day.to_datetime(time.wrapping_add(12.hours()))],
            Self::Midnight => vec![plus_days(day, 1).to_datetime(Time::midnight())],
        }
    }
}

/// What `after` or `before` holds.
#[derive(Debug, Clone)]
pub enum Bound {
    Days(Period),
    Time(Moment),
}

/// What helps to tell am from pm.
#[derive(Debug, Clone, Copy, Default)]
pub struct Hints<'a> {
    pub title: &'a str,
    /// When the event starts now.
    pub near: Option<Time>,
}

pub fn is_part(expr: &Expr) -> bool {
    matches!(expr.head(), "morning" | "afternoon" | "evening" | "night" | "lunchtime")
}

/// `in` and `ago` are both `Time` and `Days`; their unit tells which.
pub fn is_time(expr: &Expr) -> bool {
    match expr.head() {
        "am" | "pm" | "hour" | "noon" | "midnight" | "now" | "end-of-day" | "starts" | "ends" => true,
        "in" | "ago" => is_short(subject(expr)),
        _ => false,
    }
}

/// The usual hours of a meal that a title names.
pub fn mealtime(title: &str) -> Option<(Time, Time)> {
    let (from, to) = words(title).iter().find_map(|word| match word.as_str() {
        "breakfast" => Some((8, 10)),
        "brunch" => Some((10, 13)),
        "lunch" => Some((12, 14)),
        "dinner" | "supper" | "drinks" => Some((18, 22)),
        _ => None,
    })?;
    Some((time(from, 0, 0, 0), time(to, 0, 0, 0)))
}

impl Clock<'_> {
    /// The hours that a search for a `Part` of a day covers.
    pub fn part(self, part: &Expr, day: Date) -> Period {
        let (from, to) = match part.head() {
            "morning" => (0, 12),
            "lunchtime" => (12, 14),
            "afternoon" => (12, 18),
            _ => (17, 24),
        };
        let midnight = day.to_datetime(Time::midnight());
        let hour = |hour: i32| self.zoned(midnight.saturating_add(hour.hours()));
        Period { from: hour(from), to: hour(to) }
    }

    /// The hours of a `Part` in which to put something.
    pub fn usual_hours(self, part: &Expr) -> (Time, Time) {
        let hour = |hour| time(hour, 0, 0, 0);
        match part.head() {
            "morning" => (self.settings.work_starts.min(hour(9)), hour(12)),
            "lunchtime" => (hour(12), hour(14)),
            "afternoon" => (hour(13), hour(18)),
            "evening" => (hour(18), hour(22)),
            _ => (hour(19), hour(23)),
        }
    }

    /// The plausible reading of a time on a day.
    pub fn plausible(self, moment: &Moment, day: Date, hints: Hints) -> DateTime {
        let readings = moment.readings(day);
        let (am, pm) = (readings[0], readings[readings.len() - 1]);
        let close = |reading: DateTime, minutes| {
            hints
                .near
                .is_some_and(|near| reading.time().duration_since(near).abs() < SignedDuration::from_mins(minutes))
        };
        let title = words(hints.title);
        let names = |list: &[&str]| title.iter().any(|word| list.contains(&word.as_str()));
        let morning = match am.hour() {
            _ if close(pm, 240) => false,
            _ if close(am, 150) => true,
            5..=11 if names(&EVENING_WORDS) => false,
            5..=11 if names(&MORNING_WORDS) => true,
            8..=11 => day != self.today() || am >= self.now.datetime() || pm < self.now.datetime(),
            _ => false,
        };
        if morning { am } else { pm }
    }

    /// The first reading of a time that comes after `start`.
    pub fn following(self, moment: &Moment, start: &ZonedDateTime) -> DateTime {
        let days = [start.date(), plus_days(start.date(), 1)];
        let mut readings = days.into_iter().flat_map(|day| moment.readings(day));
        readings.find(|&reading| reading > start.datetime()).unwrap_or(start.datetime())
    }

    /// The latest reading of a time that has come already.
    pub fn most_recent(self, moment: &Moment) -> DateTime {
        let days = [plus_days(self.today(), -1), self.today()];
        let readings: Vec<DateTime> = days.into_iter().flat_map(|day| moment.readings(day)).collect();
        readings.iter().rfind(|&&reading| reading <= self.now.datetime()).copied().unwrap_or(readings[0])
    }
}

impl Turn<'_> {
    pub fn moment(&self, expr: &Expr) -> Step<Moment> {
        let (now, inner) = (self.clock.now, subject(expr));
        let instant = |instant: ZonedDateTime| within_reach(instant.date()).map(|_| Moment::Instant(instant));
        match expr.head() {
            "noon" => Ok(Moment::Exact(time(12, 0, 0, 0))),
            "midnight" => Ok(Moment::Midnight),
            "end-of-day" => Ok(Moment::Exact(self.clock.settings.work_ends)),
            "now" => instant(whole_minute(now)),
            "in" => instant(whole_minute(now).saturating_add(duration(inner)?)),
            "ago" => instant(whole_minute(now).saturating_sub(duration(inner)?)),
            // "Put it there", of time that was found free.
            "starts"
                if let ("that", [opening, ..]) = (inner.head(), self.state.openings.as_slice())
                    && self.state.focus.events.list.is_empty() =>
            {
                instant(opening.from.clone())
            }
            "starts" => instant(self.one_event(inner)?.start),
            "ends" => instant(self.one_event(inner)?.end),
            _ => clock_time(expr).map_or_else(|| ask_when("There is no such time. What time do you mean?"), Ok),
        }
    }

    /// The request's `after` or `before`.
    pub fn bound(&self, request: &Expr, side: &str, look: Look) -> Step<Option<Bound>> {
        let Some(expr) = request.value(side) else { return Ok(None) };
        Ok(Some(match expr.head() {
            "event" | "that" | "those" | "nth" | "final" => self.event_bound(request, expr, side == "after")?,
            _ if is_time(expr) => Bound::Time(self.moment(expr)?),
            _ => Bound::Days(self.days(expr, look)?),
        }))
    }

    fn event_bound(&self, request: &Expr, search: &Expr, after: bool) -> Step<Bound> {
        // In "Friday after the standup" the day is the standup's too.
        let day = request.field("on").filter(|_| search.head() == "event" && !search.has("on"));
        let found = match day {
            Some(day) => self.one_event(&Expr::form("event", search.args().iter().chain([day]).cloned())),
            None => self.one_event(search),
        };
        match found {
            Ok(event) if event.all_day => Ok(Bound::Days(Period { from: event.start, to: event.end })),
            Ok(event) => Ok(Bound::Time(Moment::Instant(if after { event.end } else { event.start }))),
            // "After lunch" and "before work" make sense with nothing in the calendar.
            Err(Stop::Fail(why)) => {
                let title = search.value("title").and_then(Expr::text).unwrap_or_default();
                let work = (self.clock.settings.work_starts, self.clock.settings.work_ends);
                let meal = mealtime(title).map(|(from, _)| (from, from.wrapping_add(1.hour())));
                let (from, to) = meal.or((words(title) == ["work"]).then_some(work)).ok_or(Stop::Fail(why))?;
                Ok(Bound::Time(Moment::Exact(if after { to } else { from })))
            }
            Err(question) => Err(question),
        }
    }
}

fn whole_minute(instant: &ZonedDateTime) -> ZonedDateTime {
    instant.saturating_sub(SignedDuration::new(instant.second().into(), instant.subsec_nanosecond()))
}

/// `am`, `pm` or `hour`, if the clock has it.
fn clock_time(expr: &Expr) -> Option<Moment> {
    let (hour, minute) = match numbers(expr)[..] {
        [digits] if digits >= 100 => (digits / 100, digits % 100),
        [hour] => (hour, 0),
        [hour, minute] => (hour, minute),
        _ => return None,
    };
    let at = |hour: i64| Time::new(hour.try_into().ok()?, minute.try_into().ok()?, 0, 0).ok();
    match (expr.head(), hour) {
        (_, 24) if minute == 0 => Some(Moment::Midnight),
        ("am", 1..=12) => at(hour % 12).map(Moment::Exact),
        ("pm", 1..=12) => at(hour % 12 + 12).map(Moment::Exact),
        ("hour", 1..=12) => at(hour % 12).map(Moment::Either),
        _ => at(hour).map(Moment::Exact),
    }
}
