//! The present, the user's zone and habits, and arithmetic on them that can't overflow.

use jiff::civil::{Date, DateTime, Time};
use jiff::{RoundMode, Span, ToSpan, Unit, ZonedDateTime, ZonedDateTimeRound};

use super::question::{Step, ask_when};
use crate::world::{Event, Settings};

#[derive(Debug, Clone, Copy)]
pub struct Clock<'a> {
    pub now: &'a ZonedDateTime,
    pub settings: &'a Settings,
    /// The user's, even while `now` is given in another zone.
    today: Date,
}

/// A stretch of time, without its end.
#[derive(Debug, Clone, PartialEq)]
pub struct Period {
    pub from: ZonedDateTime,
    pub to: ZonedDateTime,
}

impl Period {
    pub fn of(event: &Event) -> Self {
        Self { from: event.start.clone(), to: event.end.clone() }
    }

    pub fn overlaps(&self, event: &Event) -> bool {
        event.start < self.to && (event.end > self.from || event.start >= self.from)
    }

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

impl<'a> Clock<'a> {
    pub fn new(now: &'a ZonedDateTime, settings: &'a Settings) -> Self {
        Self { now, settings, today: now.date() }
    }

    /// Reads times in the zone of `now`, which is the same instant.
    pub fn abroad(self, now: &'a ZonedDateTime) -> Self {
        Self { now, ..self }
    }

    pub fn today(self) -> Date {
        self.today
    }

    pub fn local(self, time: &ZonedDateTime) -> ZonedDateTime {
        time.with_time_zone(self.now.time_zone().clone())
    }

    pub fn next_quarter(self) -> ZonedDateTime {
        let quarter = ZonedDateTimeRound::new().smallest(Unit::Minute).increment(15).mode(RoundMode::Ceil);
        self.now.round(quarter).unwrap_or_else(|_| self.now.clone())
    }

    /// The instant of a wall-clock time; one that the clock skips counts as just after the gap.
    pub fn zoned(self, time: DateTime) -> ZonedDateTime {
        time.to_zoned_datetime(self.now.time_zone().clone()).unwrap_or_else(|_| self.now.clone())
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
