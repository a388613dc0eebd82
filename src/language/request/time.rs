//! Days, times and lengths as they were said. The executor knows which day that makes them.

use jiff::civil::Weekday;

use super::Set;

/// One day or a range of days.
#[derive(Debug, Clone, PartialEq)]
pub enum Days {
    /// So many days after today.
    Today(i32),
    Weekday(Weekday),
    Next(Weekday),
    Last(Weekday),
    Yearly(Yearly),
    LastMonth(i8),
    /// So many after the present one.
    Period(Unit, i32),
    Date {
        month: Option<i8>,
        day: i64,
        year: Option<i64>,
    },
    /// In the order typed.
    Numeric(i64, i64, Option<i64>),
    InYear(i64, Option<Yearly>),
    In(Length),
    Ago(Length),
    Coming(Length),
    Past(Length),
    Through(Box<Days>, Box<Days>),
    DayIn(Weekday, Box<Days>),
    WeekOf(Box<Days>),
    /// `None` for the last.
    NthIn(Option<i64>, Run, Box<Days>),
    StartOf(Box<Days>),
    EndOf(Box<Days>),
    Early(Box<Days>),
    Late(Box<Days>),
    Plus(Box<Days>, Length),
    Minus(Box<Days>, Length),
    Of(Box<Set>),
    It,
}

impl Days {
    pub fn weekday(&self) -> Option<Weekday> {
        if let Self::Weekday(weekday) = self { Some(*weekday) } else { None }
    }

    /// Whether both of its ends were said.
    pub fn is_through(&self) -> bool {
        matches!(self, Self::Through(..))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Week,
    Weekend,
    Month,
    Quarter,
    Year,
}

/// Days that come once a week.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Run {
    Day(Weekday),
    Week,
    Weekend,
}

/// Days that come once a year.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Yearly {
    Month(i8),
    /// By its first month.
    Season(i8),
    Holiday(Holiday),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Holiday {
    /// Month and day.
    Fixed(i8, i8),
    /// Month, which of its weekdays (-1 for the last), and the weekday.
    Nth(i8, i8, Weekday),
    /// So many days after Easter Sunday.
    Easter(i32),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Half {
    Am,
    Pm,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Time {
    Clock { half: Option<Half>, hour: i64, minute: i64 },
    Midnight,
    Now,
    EndOfDay,
    Starts(Box<Set>),
    Ends(Box<Set>),
    Plus(Box<Time>, Length),
    Minus(Box<Time>, Length),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Morning,
    Lunchtime,
    Afternoon,
    Evening,
    Night,
}

#[derive(Debug, Clone, PartialEq)]
pub enum At {
    Time(Time),
    Part(Part),
}

/// What `after` or `before` holds.
#[derive(Debug, Clone, PartialEq)]
pub enum Bound {
    Time(Time),
    Days(Days),
    Thing(Set),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Length {
    Minutes(i64),
    Days(i64),
    Months(i64),
    Of(Box<Set>),
    Times(i64, Box<Length>),
    Half(Box<Length>),
    Sum(Box<Length>, Box<Length>),
}

impl Length {
    /// Whether it is counted on the clock rather than the calendar.
    pub fn is_short(&self) -> bool {
        match self {
            Self::Minutes(_) | Self::Of(_) | Self::Half(_) => true,
            Self::Days(_) | Self::Months(_) => false,
            Self::Times(_, length) => length.is_short(),
            Self::Sum(one, other) => one.is_short() || other.is_short(),
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Zone {
    Named(String),
    Of(Set),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cycle {
    Day,
    Workday,
    Week,
    Weekend,
    Month,
    Year,
    Weekday(Weekday),
    /// Which of the month's such weekdays, or `None` for the last.
    Monthly(Option<u32>, Weekday),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Ending {
    Times(u32),
    On(Days),
    After(Length),
}

/// All that a request says about when.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Timing {
    pub on: Option<Days>,
    pub at: Option<At>,
    pub until_day: Option<Days>,
    pub until_time: Option<Time>,
    pub after: Option<Bound>,
    pub before: Option<Bound>,
    pub lasting: Option<Length>,
    pub all_day: bool,
    /// By how much to move the start, and whether forward. Likewise `stretch` for the end.
    pub shift: Option<(Length, bool)>,
    pub stretch: Option<(Length, bool)>,
    /// The interval, and of what.
    pub every: Option<(u32, Vec<Cycle>)>,
    pub ending: Option<Ending>,
    pub zone: Option<Zone>,
    pub last_slot: bool,
}

impl Timing {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn has_until(&self) -> bool {
        self.until_day.is_some() || self.until_time.is_some()
    }

    /// With the fields of `new` in place of those that they supersede.
    pub fn revised(&self, new: &Self) -> Self {
        let (old, new) = (self.clone(), new.clone());
        let is_placed = new.at.is_some() || new.all_day;
        let is_ended = new.has_until() || new.lasting.is_some();
        Self {
            all_day: new.all_day || (old.all_day && new.at.is_none()),
            on: new.on.or(old.on),
            at: new.at.or(old.at.filter(|_| !is_placed && new.after.is_none() && new.before.is_none())),
            until_day: if is_ended { new.until_day } else { old.until_day },
            until_time: if is_ended { new.until_time } else { old.until_time },
            lasting: if is_ended { new.lasting } else { old.lasting },
            after: new.after.or(old.after.filter(|_| !is_placed)),
            before: new.before.or(old.before.filter(|_| !is_placed)),
            shift: new.shift.or(old.shift),
            stretch: new.stretch.or(old.stretch),
            every: new.every.or(old.every),
            ending: new.ending.or(old.ending),
            zone: new.zone.or(old.zone),
            last_slot: new.last_slot || old.last_slot,
        }
    }
}
