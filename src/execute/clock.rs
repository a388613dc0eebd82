//! The present, the user's zone and habits, and arithmetic on them that can't overflow.

use jiff::civil::{Date, DateTime, Time};
use jiff::{Span, ToSpan, ZonedDateTime};

use super::turn::{Step, ask_when};
use crate::language::Expr;
use crate::world::Settings;

#[derive(Debug, Clone, Copy)]
pub struct Clock<'a> {
    pub now: &'a ZonedDateTime,
    pub settings: &'a Settings,
}

/// A stretch of time, without its end.
#[derive(Debug, Clone, PartialEq)]
pub struct Period {
    pub from: ZonedDateTime,
    pub to: ZonedDateTime,
}

impl Period {
    pub fn first(&self) -> Date {
        self.from.date()
    }

    pub fn last(&self) -> Date {
        self.to.saturating_sub(1.nanosecond()).date().max(self.first())
    }

    pub fn dates(&self) -> impl Iterator<Item = Date> + use<> {
        let last = self.last();
        self.first().series(1.day()).take_while(move |&day| day <= last)
    }
}

impl Clock<'_> {
    pub fn today(self) -> Date {
        self.now.date()
    }

    /// The instant of a wall-clock time; one that the clock skips counts as just after the gap.
    pub fn zoned(self, time: DateTime) -> ZonedDateTime {
        time.to_zoned_datetime(self.now.time_zone().clone()).unwrap_or_else(|_| self.now.clone())
    }

    /// Like `zoned`, but asks about a time that the clock skips.
    pub fn exact(self, time: DateTime) -> Step<ZonedDateTime> {
        let zoned = self.zoned(time);
        if zoned.datetime() == time {
            return Ok(zoned);
        }
        let (hour, day) = (self.time(time.time()), self.day(time.date()));
        ask_when(format!("There is no {hour} on {day}, because the clocks go forward. What time instead?"))
    }

    pub fn at(self, day: Date, time: Time) -> ZonedDateTime {
        self.zoned(day.to_datetime(time))
    }

    pub fn midnight(self, day: Date) -> ZonedDateTime {
        self.at(day, Time::midnight())
    }

    /// Whole days, both included.
    pub fn whole(self, first: Date, last: Date) -> Period {
        Period { from: self.midnight(first), to: self.midnight(plus_days(last, 1)) }
    }

    pub fn week_start(self, day: Date) -> Date {
        plus_days(day, -i32::from(day.weekday().since(self.settings.week_starts)))
    }
}

pub fn plus_days(day: Date, days: i32) -> Date {
    Span::new().try_days(days).map_or(day, |span| day.saturating_add(span))
}

pub fn is_weekend(day: Date) -> bool {
    day.weekday().to_monday_zero_offset() >= 5
}

/// Keeps dates far enough from the calendar's ends that later arithmetic is safe.
pub fn within_reach(day: Date) -> Step<Date> {
    if (1900..=2200).contains(&day.year()) { Ok(day) } else { ask_when("That is too far off. Which day do you mean?") }
}

/// The numbers among a form's arguments.
pub fn numbers(form: &Expr) -> Vec<i64> {
    form.args().iter().filter_map(Expr::number).map(i64::from).collect()
}

/// A `Duration`.
pub fn duration(expr: &Expr) -> Step<Span> {
    let numbers = numbers(expr);
    let (count, minutes) = (numbers.first().copied().unwrap_or(0), numbers.get(1).copied().unwrap_or(0));
    let (span, century) = match expr.head() {
        "minutes" => (Span::new().try_minutes(count), 52_000_000),
        "hours" => (Span::new().try_minutes(count * 60 + minutes), 876_000),
        "days" => (Span::new().try_days(count), 36_500),
        "weeks" => (Span::new().try_weeks(count), 5_200),
        "months" => (Span::new().try_months(count), 1_200),
        _ => (Span::new().try_years(count), 100),
    };
    match span {
        Ok(span) if count.max(minutes) <= century => Ok(span),
        _ => ask_when("That is more than a hundred years. How long do you mean?"),
    }
}

/// Whether a `Duration` is counted on the clock rather than the calendar.
pub fn is_short(duration: &Expr) -> bool {
    matches!(duration.head(), "minutes" | "hours")
}
