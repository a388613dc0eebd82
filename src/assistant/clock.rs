//! The time of day, real or frozen, in the user's zone.

use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

/// Leaves room on both sides for any date that a request can reach.
pub const YEARS: std::ops::RangeInclusive<i16> = 1900..=2999;

#[derive(Debug, Clone)]
pub enum Clock {
    Frozen(ZonedDateTime),
    Running(TimeZone),
}

impl Clock {
    pub fn now(&self) -> ZonedDateTime {
        match self {
            Self::Frozen(now) => now.clone(),
            Self::Running(zone) => Timestamp::now().to_zoned_datetime(zone.clone()),
        }
    }
}
