//! `Days` expressions as periods.

use jiff::civil::{Date, Weekday};
use jiff::{Span, ToSpan};

use super::clock::{Clock, Period, duration, is_short, numbers, plus_days, within_reach};
use super::question::Asks;
use super::turn::{Step, Stop, Turn, subject};
use crate::language::Expr;

const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
/// As in the north, each three whole months from March on.
const SEASONS: [&str; 4] = ["spring", "summer", "autumn", "winter"];

/// Where to look for a day that comes round again, such as Friday or the 9th.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Look {
    /// On or after this day.
    From(Date),
    /// On or after today, but a date in this month is this month's even if it has passed.
    Around,
    /// On or before today.
    Back,
}

pub fn weekday(expr: &Expr) -> Option<Weekday> {
    let at = WEEKDAYS.iter().position(|&name| name == expr.head())?;
    Weekday::from_monday_zero_offset(at as i8).ok()
}

fn month(expr: &Expr) -> Option<i8> {
    MONTHS.iter().position(|&name| name == expr.head()).map(|at| at as i8 + 1)
}

/// The first such weekday on or after a day.
fn coming(weekday: Weekday, from: Date) -> Date {
    plus_days(from, weekday.since(from.weekday()).into())
}

fn date(year: i64, month: i64, day: i64) -> Option<Date> {
    Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok()
}

fn full_year(year: i64) -> i64 {
    if year < 100 { year + 2000 } else { year }
}

/// By the anonymous Gregorian algorithm.
fn easter(year: i64) -> Option<Date> {
    let (golden, century, rest) = (year % 19, year / 100, year % 100);
    let moon = (19 * golden + century - century / 4 - (century - (century + 8) / 25 + 1) / 3 + 15) % 30;
    let to_sunday = (32 + 2 * (century % 4) + 2 * (rest / 4) - moon - rest % 4) % 7;
    let days = moon + to_sunday - 7 * ((golden + 11 * moon + 22 * to_sunday) / 451) + 114;
    date(year, days / 31, days % 31 + 1)
}

/// As kept in the United States.
fn holiday(name: &str, year: i64) -> Option<Date> {
    let nth = |month, nth, weekday| date(year, month, 1)?.nth_weekday_of_month(nth, weekday).ok();
    match name {
        "new-years-day" => date(year, 1, 1),
        "valentines-day" => date(year, 2, 14),
        "st-patricks-day" => date(year, 3, 17),
        "good-friday" => easter(year).map(|day| plus_days(day, -2)),
        "easter" => easter(year),
        "mothers-day" => nth(5, 2, Weekday::Sunday),
        "memorial-day" => nth(5, -1, Weekday::Monday),
        "fathers-day" => nth(6, 3, Weekday::Sunday),
        "independence-day" => date(year, 7, 4),
        "labor-day" => nth(9, 1, Weekday::Monday),
        "halloween" => date(year, 10, 31),
        "thanksgiving" => nth(11, 4, Weekday::Thursday),
        "christmas-eve" => date(year, 12, 24),
        "christmas" => date(year, 12, 25),
        "new-years-eve" => date(year, 12, 31),
        _ => None,
    }
}

/// The first and last day of a month, a season or a holiday in one year.
fn in_year(expr: &Expr, year: i64) -> Option<(Date, Date)> {
    let season = SEASONS.iter().position(|&name| name == expr.head()).map(|at| (3 * at as i8 + 3, 2));
    match month(expr).map(|month| (month, 0)).or(season) {
        Some((month, more)) => {
            let first = date(year, month.into(), 1)?;
            Some((first, first.saturating_add(more.months()).last_of_month()))
        }
        None => holiday(expr.head(), year).map(|day| (day, day)),
    }
}

impl Clock<'_> {
    /// The nearest of the yearly spans in the direction of the look. Eight years always hold a 29 February.
    fn yearly(self, look: Look, span: impl Fn(i64) -> Option<(Date, Date)>) -> Option<(Date, Date)> {
        let from = match look {
            Look::From(day) => day,
            Look::Around => self.today().first_of_month(),
            Look::Back => self.today(),
        };
        let year = i64::from(from.year());
        match look {
            Look::Back => (year - 8..=year).rev().filter_map(span).find(|&(first, _)| first <= from),
            _ => (year - 1..=year + 8).filter_map(span).find(|&(_, last)| last >= from),
        }
    }

    fn anchor(self, look: Look) -> Date {
        if let Look::From(day) = look { day } else { self.today() }
    }

    fn dated(self, month: Option<i64>, day: i64, year: Option<i64>, look: Look) -> Option<Date> {
        let anchor = self.anchor(look);
        match (month, year) {
            (Some(month), Some(year)) => date(full_year(year), month, day),
            (Some(month), None) => Some(self.yearly(look, |year| date(year, month, day).map(|day| (day, day)))?.0),
            (None, _) => {
                let step = if look == Look::Back { -1 } else { 1 };
                let months = (0..3).map(|ahead| anchor.first_of_month().saturating_add((step * ahead).months()));
                let mut days = months.filter_map(|first| date(first.year().into(), first.month().into(), day));
                days.find(|&day| if look == Look::Back { day <= anchor } else { day >= anchor })
            }
        }
    }

    /// The week, weekend, month or year so many after this one.
    fn period(self, name: &str, ahead: i32) -> (Date, Date) {
        let today = self.today();
        match name {
            "week" => {
                let first = plus_days(self.week_start(today), 7 * ahead);
                (first, plus_days(first, 6))
            }
            "weekend" => {
                let sunday = plus_days(coming(Weekday::Sunday, today), 7 * ahead);
                (plus_days(sunday, -1), sunday)
            }
            "month" => {
                let first = today.first_of_month().saturating_add(ahead.months());
                (first, first.last_of_month())
            }
            _ => {
                let first = today.first_of_year().saturating_add(ahead.years());
                (first, first.last_of_year())
            }
        }
    }
}

impl Turn<'_> {
    pub fn days(&self, expr: &Expr, look: Look) -> Step<Period> {
        let now = self.clock.now;
        let period = match expr.head() {
            "coming" | "past" => {
                let (span, short) = (duration(subject(expr))?, is_short(subject(expr)));
                let today = self.clock.today();
                match (expr.head(), short) {
                    ("coming", true) => Period { from: now.clone(), to: now.saturating_add(span) },
                    ("coming", false) => {
                        Period { from: now.clone(), ..self.clock.whole(today, today.saturating_add(span)) }
                    }
                    (_, true) => Period { from: now.saturating_sub(span), to: now.saturating_add(1.second()) },
                    (_, false) => self.clock.whole(today.saturating_sub(span), today),
                }
            }
            _ => {
                let impossible = || {
                    Stop::Ask("There is no such date. Which day do you mean?".into(), Asks::When(Some(expr.clone())))
                };
                let (first, last) =
                    self.span(expr, look)?.filter(|(first, last)| first <= last).ok_or_else(impossible)?;
                self.clock.whole(within_reach(first)?, within_reach(last)?)
            }
        };
        Ok(period)
    }

    /// The first and last day, or `None` if there is no such day.
    fn span(&self, expr: &Expr, look: Look) -> Step<Option<(Date, Date)>> {
        let (clock, today, inner) = (self.clock, self.clock.today(), subject(expr));
        let one = |day: Date| Some((day, day));
        let of = |expr: &Expr| self.days(expr, look).map(|period| (period.first(), period.last()));
        let numbers = numbers(expr);
        let last_arg = expr.args().last().unwrap_or(expr);
        Ok(match (expr.head(), numbers.as_slice()) {
            ("today", _) => one(today),
            ("tomorrow", _) => one(plus_days(today, 1)),
            ("yesterday", _) => one(plus_days(today, -1)),
            ("this", _) => Some(clock.period(inner.head(), 0)),
            ("next", _) => match weekday(inner) {
                Some(weekday) => one(coming(weekday, clock.period("week", 1).0)),
                None => Some(clock.period(inner.head(), 1)),
            },
            ("last", _) => match (weekday(inner), month(inner)) {
                (Some(weekday), _) => one(coming(weekday, plus_days(today, -7))),
                (_, Some(month)) => in_year(inner, i64::from(today.year()) - i64::from(month >= today.month())),
                _ => Some(clock.period(inner.head(), -1)),
            },
            ("date", &[day, ref year @ ..]) => {
                clock.dated(month(inner).map(i64::from), day, year.first().copied(), look).and_then(one)
            }
            ("numeric-date", &[year, month, day]) if year > 31 => date(full_year(year), month, day).and_then(one),
            ("numeric-date", &[one_part, other, ref year @ ..]) => {
                // 25/12 can only be read one way, whatever the setting.
                let day_first = one_part > 12 || (clock.settings.day_first && other <= 12);
                let (month, day) = if day_first { (other, one_part) } else { (one_part, other) };
                clock.dated(Some(month), day, year.first().copied(), look).and_then(one)
            }
            ("in-year", &[year]) => match expr.args().get(1) {
                Some(part) => in_year(part, full_year(year)),
                None => date(full_year(year), 1, 1).map(|first| (first, first.last_of_year())),
            },
            ("in", _) => one(clock.now.saturating_add(duration(inner)?).date()),
            ("ago", _) => one(clock.now.saturating_sub(duration(inner)?).date()),
            ("through", _) => {
                // In "20 to 25 June" the month is said once.
                let shares_month = inner.head() == "date" && month(subject(inner)).is_none();
                let first = if shares_month && month(subject(last_arg)).is_some() {
                    let end = of(last_arg)?.0;
                    self.days(inner, Look::From(plus_days(end, -27)))?.first()
                } else {
                    of(inner)?.0
                };
                Some((first, self.days(last_arg, Look::From(first))?.last()))
            }
            ("day-in", _) => {
                let (first, last) = of(last_arg)?;
                // "Friday the 12th" and "Friday in two weeks" name a day of the same week.
                let from = if first == last { clock.week_start(first) } else { first };
                weekday(inner).and_then(|weekday| one(coming(weekday, from)))
            }
            ("week-of", _) => {
                let first = clock.week_start(of(inner)?.0);
                Some((first, plus_days(first, 6)))
            }
            ("nth-in", nth) => nth_in(nth.first().copied(), expr.args().get(1).unwrap_or(expr), of(last_arg)?),
            ("start-of", _) => one(of(inner)?.0),
            ("end-of", _) => {
                let (first, last) = of(inner)?;
                // A week ends on Friday for whoever plans by it.
                let friday = coming(Weekday::Friday, first);
                one(if plus_days(first, 6) == last && (friday >= today || last < today) { friday } else { last })
            }
            ("early" | "late", _) => {
                let (first, last) = of(inner)?;
                let third = (last.duration_since(first).as_hours() / 24 / 3) as i32;
                let late = plus_days(last, if third == 2 { -3 } else { -third });
                Some(if expr.head() == "early" { (first, plus_days(first, third)) } else { (late, last) })
            }
            ("plus" | "minus", _) => {
                let (first, last) = of(inner)?;
                let span: Span = duration(last_arg)?;
                let span = if expr.head() == "plus" { span } else { span.negate() };
                Some((first.saturating_add(span), last.saturating_add(span)))
            }
            ("day-of", _) => {
                let event = self.one_event(inner)?;
                let period = Period { from: event.start, to: event.end };
                Some((period.first(), period.last()))
            }
            _ => match weekday(expr) {
                Some(weekday) if look == Look::Back => one(coming(weekday, plus_days(today, -6))),
                Some(weekday) => one(coming(weekday, clock.anchor(look))),
                None => clock.yearly(look, |year| in_year(expr, year)),
            },
        })
    }
}

/// The nth (or, for `None`, the last) weekday, week or weekend of a span.
fn nth_in(nth: Option<i64>, unit: &Expr, (first, last): (Date, Date)) -> Option<(Date, Date)> {
    let (start, more) = match weekday(unit) {
        Some(weekday) => (coming(weekday, first), 0),
        None if unit.head() == "weekend" => (coming(Weekday::Saturday, first), 1),
        None if nth.is_none() => return Some((plus_days(last, -6).max(first), last)),
        None => (first, 6),
    };
    let mut starts = start.series(1.week()).take_while(|&day| day <= last);
    let start = match nth {
        Some(nth) => starts.nth(usize::try_from(nth - 1).ok()?),
        None => starts.last(),
    }?;
    Some((start, plus_days(start, more)))
}
