//! Dates, times and durations as iCalendar writes them.

use anyhow::{Context, Result};
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ZonedDateTime};

use super::zone::Zones;
use crate::store::content::Property;

/// What a written time is to be read against.
#[derive(Debug, Clone, PartialEq)]
pub enum Clock {
    /// A whole day, wherever the user is.
    Date,
    /// A time of day, wherever the user is.
    Floating,
    Utc,
    Zone {
        id: String,
        zone: TimeZone,
    },
}

impl Clock {
    /// The clock for times that we choose. Only a wall clock keeps a series steady across clock changes.
    pub fn for_new(time: &ZonedDateTime, all_day: bool, repeats: bool) -> Self {
        let zone = time.time_zone();
        match zone.iana_name() {
            _ if all_day => Self::Date,
            Some("UTC") => Self::Utc,
            Some(id) => Self::Zone { id: id.to_owned(), zone: zone.clone() },
            None if repeats => Self::Floating,
            None => Self::Utc,
        }
    }

    pub fn zone<'a>(&'a self, local: &'a TimeZone) -> &'a TimeZone {
        static UTC: TimeZone = TimeZone::UTC;
        match self {
            Self::Date | Self::Floating => local,
            Self::Utc => &UTC,
            Self::Zone { zone, .. } => zone,
        }
    }

    pub fn is_local(&self) -> bool {
        matches!(self, Self::Date | Self::Floating)
    }

    /// What this clock shows at `time`.
    pub fn reading(&self, time: &ZonedDateTime) -> DateTime {
        self.zone(time.time_zone()).to_datetime(time.timestamp())
    }

    pub fn format(&self, wall: DateTime) -> String {
        let pattern = match self {
            Self::Date => "%Y%m%d",
            Self::Utc => "%Y%m%dT%H%M%SZ",
            Self::Floating | Self::Zone { .. } => "%Y%m%dT%H%M%S",
        };
        wall.strftime(pattern).to_string()
    }

    pub fn property(&self, name: &str, wall: DateTime) -> Property {
        let params: &[_] = match self {
            Self::Date => &[("VALUE", "DATE")],
            Self::Zone { id, .. } => &[("TZID", id.as_str())],
            Self::Floating | Self::Utc => &[],
        };
        Property::new(name, params, &self.format(wall))
    }

    /// A rule's UNTIL, which must be in UTC unless the series is local.
    pub fn until(&self, wall: DateTime) -> Result<String> {
        match self {
            Self::Zone { zone, .. } => Ok(Self::Utc.format(TimeZone::UTC.to_datetime(zone.to_timestamp(wall)?))),
            _ => Ok(self.format(wall)),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Moment {
    pub wall: DateTime,
    pub clock: Clock,
}

impl Moment {
    /// A value without regard to any TZID. ISO's dashes and colons are forgiven.
    pub fn parse(value: &str) -> Result<Self> {
        let digits = value.trim().replace(['-', ':'], "").to_ascii_uppercase();
        let parse = || {
            let (date, time) = digits.split_once('T').unwrap_or((digits.trim_end_matches('Z'), ""));
            let date = Date::strptime("%Y%m%d", date).ok()?;
            let (time, clock) = match time.strip_suffix('Z') {
                Some(time) => (time, Clock::Utc),
                None if time.is_empty() => return Some(Self { wall: date.into(), clock: Clock::Date }),
                None => (time, Clock::Floating),
            };
            let wall = match format!("{time:0<6}").as_str() {
                "240000" => date.tomorrow().ok()?.into(),
                time => date.to_datetime(Time::strptime("%H%M%S%.f", time).ok()?),
            };
            Some(Self { wall, clock })
        };
        parse().with_context(|| format!("\"{value}\" is not a date"))
    }

    /// `value` is the property's value, or one of its list.
    pub fn read(property: &Property, value: &str, zones: &Zones) -> Result<Self> {
        let mut moment = Self::parse(value).context(property.name.clone())?;
        if property.is_marked("DATE") && moment.wall.time() == Time::midnight() {
            moment.clock = Clock::Date;
        }
        if moment.clock == Clock::Floating
            && let Some(id) = property.param("TZID")
            && let Some(zone) = zones.get(id)
        {
            moment.clock = Clock::Zone { id: id.to_owned(), zone };
        }
        Ok(moment)
    }

    pub fn timestamp(&self, local: &TimeZone) -> Result<Timestamp> {
        Ok(self.clock.zone(local).to_timestamp(self.wall)?)
    }

    /// This moment on the clock of the series that begins at `start`, so that it can name one of its occurrences.
    pub fn in_series(&self, start: &Self) -> DateTime {
        match (&self.clock, &start.clock) {
            (Clock::Date, _) => self.wall.date().to_datetime(start.wall.time()),
            // Outlook names a day by its midnight in the organiser's zone, converted to UTC.
            (Clock::Utc, Clock::Date) => self.wall.saturating_add(SignedDuration::from_hours(12)).start_of_day(),
            (_, Clock::Date) => self.wall.start_of_day(),
            (ours, theirs) if ours == theirs || ours.is_local() || theirs.is_local() => self.wall,
            (_, theirs) => {
                self.timestamp(&TimeZone::UTC).map_or(self.wall, |time| theirs.zone(&TimeZone::UTC).to_datetime(time))
            }
        }
    }
}

/// How long an event lasts: days on the wall clock, then exact time.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Length {
    pub days: i64,
    pub exact: SignedDuration,
}

impl Length {
    pub fn between(start: &Moment, end: &Moment) -> Result<Self> {
        let on_the_wall = start.wall.duration_until(end.wall);
        let exact = match start.clock {
            Clock::Date => return Ok(Self { days: (on_the_wall.as_hours() + 23) / 24, ..Self::default() }),
            _ if start.clock.is_local() || end.clock.is_local() => on_the_wall,
            _ => start.timestamp(&TimeZone::UTC)?.duration_until(end.timestamp(&TimeZone::UTC)?),
        };
        Ok(Self { days: 0, exact: exact.max(SignedDuration::ZERO) })
    }

    /// A negative duration is none at all.
    pub fn parse(value: &str) -> Result<Self> {
        let invalid = || format!("\"{value}\" is not a duration");
        let upper = value.trim().to_ascii_uppercase();
        let mut length = Self::default();
        let parts = upper.trim_start_matches(['+', '-']).strip_prefix('P').with_context(invalid)?.replace('T', "");
        for part in parts.split_inclusive(|c: char| !c.is_ascii_digit()) {
            let digits = part.trim_end_matches(char::is_alphabetic);
            let number = i64::from(digits.parse::<u32>().ok().with_context(invalid)?);
            match &part[digits.len()..] {
                "W" => length.days += 7 * number,
                "D" => length.days += number,
                "H" => length.exact += SignedDuration::from_hours(number),
                "M" => length.exact += SignedDuration::from_mins(number),
                "S" => length.exact += SignedDuration::from_secs(number),
                _ => anyhow::bail!(invalid()),
            }
        }
        Ok(if upper.starts_with('-') { Self::default() } else { length })
    }

    /// Right but for clock changes.
    pub fn roughly(self) -> SignedDuration {
        days(self.days) + self.exact
    }

    /// When an event that starts at `wall` in `zone` starts and ends.
    pub fn span(self, wall: DateTime, zone: &TimeZone) -> Option<(Timestamp, Timestamp)> {
        let start = zone.to_timestamp(wall).ok()?;
        let last_day = match self.days {
            0 => start,
            count => zone.to_timestamp(wall.checked_add(days(count)).ok()?).ok()?,
        };
        Some((start, last_day.checked_add(self.exact).ok()?))
    }
}

/// For civil dates and times, where every day has 24 hours.
pub fn days(count: i64) -> SignedDuration {
    SignedDuration::from_hours(24 * count)
}

pub fn days_between(from: Date, to: Date) -> i64 {
    from.duration_until(to).as_hours() / 24
}
