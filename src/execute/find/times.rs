//! Times of day, and which of am and pm a bare hour means.

use jiff::civil::{Date, DateTime, Time, time};
use jiff::{SignedDuration, Span, ToSpan, ZonedDateTime};

use super::days::{self, Look};
use super::words::words;
use super::{Context, It};
use crate::execute::clock::{Clock, Period, plus_days, within_reach};
use crate::execute::focus::{Kind, Thing};
use crate::execute::question::{Asks, Choice, Step, Stop, ask, ask_when, fail};
use crate::language::request::{self as said, Bound, Days, Filter, Half, Part, Set, Words};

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

/// An `after` or a `before`, looked up.
#[derive(Debug, Clone)]
pub enum Edge {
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
    pub fn part(self, part: Part, day: Date) -> Period {
        let (from, to) = match part {
            Part::Morning => (0, 12),
            Part::Lunchtime => (12, 14),
            Part::Afternoon => (12, 18),
            Part::Evening | Part::Night => (17, 24),
        };
        let midnight = day.to_datetime(Time::midnight());
        let hour = |hour: i32| self.zoned(midnight.saturating_add(hour.hours()));
        Period { from: hour(from), to: hour(to) }
    }

    /// The hours of a `Part` in which to put something.
    pub fn usual_hours(self, part: Part) -> (Time, Time) {
        let hour = |hour| time(hour, 0, 0, 0);
        match part {
            Part::Morning => (self.settings.work_starts.min(hour(9)), hour(12)),
            Part::Lunchtime => (hour(12), hour(14)),
            Part::Afternoon => (hour(13), hour(18)),
            Part::Evening => (hour(18), hour(22)),
            Part::Night => (hour(19), hour(23)),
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

/// The instant of a wall-clock time. Asks about one that the clock skips or shows twice.
pub fn exact(cx: Context, time: DateTime) -> Step<ZonedDateTime> {
    let (clock, zone) = (cx.clock, cx.clock.now.time_zone());
    let (hour, day, first) = (clock.time(time.time()), clock.day(time.date()), clock.zoned(time));
    if first.datetime() != time {
        return ask_when(format!("There is no {hour} on {day}, because the clocks go forward. What time instead?"));
    }
    let Some(second) = zone.to_ambiguous_zoned_datetime(time).later().ok().filter(|second| *second != first) else {
        return Ok(first);
    };
    match cx.choices.iter().find_map(|choice| if let Choice::Fold(later) = choice { Some(*later) } else { None }) {
        Some(later) => Ok(if later { second } else { first }),
        None => {
            let option = |time: &ZonedDateTime, side| format!("{hour} {}, {side} they change", time.strftime("%Z"));
            let question = format!("{hour} happens twice on {day}, because the clocks go back. Which do you mean?");
            ask(question, Asks::Fold([option(&first, "before"), option(&second, "after")]))
        }
    }
}

pub fn moment(cx: Context, time: &said::Time) -> Step<Moment> {
    let instant = |instant: ZonedDateTime| within_reach(instant.date()).map(|_| Moment::Instant(instant));
    let moved = |time, by: Span| match moment(cx, time)? {
        Moment::Instant(from) => instant(from.saturating_add(by)),
        Moment::Exact(from) => Ok(Moment::Exact(from.wrapping_add(by))),
        Moment::Midnight => Ok(Moment::Exact(Time::midnight().wrapping_add(by))),
        Moment::Either(from) => {
            let to = from.wrapping_add(by);
            Ok(Moment::Either(if to.hour() < 12 { to } else { to.wrapping_sub(12.hours()) }))
        }
    };
    let now = cx.clock.now;
    match time {
        said::Time::Midnight => Ok(Moment::Midnight),
        said::Time::EndOfDay => Ok(Moment::Exact(cx.clock.settings.work_ends)),
        said::Time::Now => {
            instant(now.saturating_sub(SignedDuration::new(now.second().into(), now.subsec_nanosecond())))
        }
        said::Time::Starts(set) => instant(stretch(cx, set)?.from),
        said::Time::Ends(set) => instant(stretch(cx, set)?.to),
        said::Time::Plus(time, length) => moved(time, days::span(cx, length)?),
        said::Time::Minus(time, length) => moved(time, days::span(cx, length)?.negate()),
        &said::Time::Clock { half, hour, minute } => on_the_clock(half, hour, minute)
            .map_or_else(|| ask_when("There is no such time. What time do you mean?"), Ok),
    }
}

/// An event's time or, for `that` with no event in view, the free time that is.
fn stretch(cx: Context, set: &Set) -> Step<Period> {
    if let (Set::That, [opening, ..]) = (set, &cx.focus.openings[..])
        && cx.focus.of(Kind::Events).current.is_empty()
    {
        return Ok(opening.clone());
    }
    days::time_of(cx, &super::one(cx, set, Kind::Events)?).map_or_else(|| fail("That has no time."), Ok)
}

/// An `after` or a `before`. In "Friday after the standup", the day that it is `on` is the standup's too.
pub fn edge(cx: Context, bound: Option<&Bound>, after: bool, on: Option<&Days>, look: Look) -> Step<Option<Edge>> {
    let set = match bound {
        None => return Ok(None),
        Some(Bound::Time(time)) => return Ok(Some(Edge::Time(moment(cx, time)?))),
        Some(Bound::Days(days)) => return Ok(Some(Edge::Days(days::period(cx, days, look)?))),
        Some(Bound::Thing(Set::It)) if matches!(cx.it, Some(It::Day(_))) => {
            return Ok(Some(Edge::Days(days::period(cx, &Days::It, look)?)));
        }
        Some(Bound::Thing(set)) => set,
    };
    let find = |set: &Set| super::one(cx, set, super::kind(cx, set, Some(Kind::Events))?);
    let found = match (set, on) {
        (Set::Events(filter), Some(on)) if filter.on.is_none() => {
            let on_that_day = Filter { on: Some(on.clone()), ..Filter::default() };
            let ordered = Filter { order: filter.order.clone(), ..filter.refined(&on_that_day) };
            find(&Set::Events(Box::new(ordered)))
        }
        _ => find(set),
    };
    match found {
        Ok(thing) => Ok(days::time_of(cx, &thing).map(|time| match thing {
            Thing::Event(event) if event.all_day => Edge::Days(time),
            _ => Edge::Time(Moment::Instant(if after { time.to } else { time.from })),
        })),
        // "After lunch" and "before work" make sense with nothing in the calendar.
        Err(Stop::Fail(why)) => {
            let title =
                set.filter().and_then(|filter| filter.words.as_ref()).and_then(Words::typed).unwrap_or_default();
            let work = (cx.clock.settings.work_starts, cx.clock.settings.work_ends);
            let meal = mealtime(title).map(|(from, _)| (from, from.wrapping_add(1.hour())));
            let (from, to) = meal.or((words(title) == ["work"]).then_some(work)).ok_or(Stop::Fail(why))?;
            Ok(Some(Edge::Time(Moment::Exact(if after { to } else { from }))))
        }
        Err(question) => Err(question),
    }
}

fn on_the_clock(half: Option<Half>, hour: i64, minute: i64) -> Option<Moment> {
    let at = |hour: i64| Time::new(hour.try_into().ok()?, minute.try_into().ok()?, 0, 0).ok();
    match (half, hour) {
        (_, 24) if minute == 0 => Some(Moment::Midnight),
        (Some(Half::Am), 1..=12) => at(hour % 12).map(Moment::Exact),
        (Some(Half::Pm), 1..=12) => at(hour % 12 + 12).map(Moment::Exact),
        (None, 1..=12) => at(hour % 12).map(Moment::Either),
        _ => at(hour).map(Moment::Exact),
    }
}
