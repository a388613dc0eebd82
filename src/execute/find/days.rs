//! `Days` as periods, and lengths as spans.

use jiff::civil::{Date, Weekday};
use jiff::{SignedDuration, Span, ToSpan};

use super::{Context, It};
use crate::execute::clock::{Clock, Period, plus_days, within_reach};
use crate::execute::focus::{Kind, Thing};
use crate::execute::question::{Asks, Choice, Step, ask, ask_when, fail};
use crate::language::request::{Days, Holiday, Length, Run, Unit, Yearly};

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

/// The first and last day of a month, a season or a holiday in one year.
fn in_year(yearly: Yearly, year: i64) -> Option<(Date, Date)> {
    let months = |first: i8, more: i8| {
        date(year, first.into(), 1).map(|first| (first, first.saturating_add(more.months()).last_of_month()))
    };
    let day = match yearly {
        Yearly::Month(month) => return months(month, 0),
        Yearly::Season(month) => return months(month, 2),
        Yearly::Holiday(Holiday::Fixed(month, day)) => date(year, month.into(), day.into())?,
        Yearly::Holiday(Holiday::Nth(month, nth, weekday)) => {
            date(year, month.into(), 1)?.nth_weekday_of_month(nth, weekday).ok()?
        }
        Yearly::Holiday(Holiday::Easter(later)) => plus_days(easter(year)?, later),
    };
    Some((day, day))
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

    /// The week, weekend, month, quarter or year so many after this one.
    fn period(self, unit: Unit, ahead: i32) -> (Date, Date) {
        let today = self.today();
        let months = |size: i32| {
            let back = (i32::from(today.month()) - 1) % size;
            let first = today.first_of_month().saturating_add((size * ahead - back).months());
            (first, first.saturating_add((size - 1).months()).last_of_month())
        };
        match unit {
            Unit::Week => {
                let first = plus_days(self.week_start(today), 7 * ahead);
                (first, plus_days(first, 6))
            }
            Unit::Weekend => {
                let sunday = plus_days(coming(Weekday::Sunday, today), 7 * ahead);
                (plus_days(sunday, -1), sunday)
            }
            Unit::Month => months(1),
            Unit::Quarter => months(3),
            Unit::Year => months(12),
        }
    }
}

/// A length as months, days and minutes, none of which can be told in another.
fn parts(cx: Context, length: &Length) -> Step<[i64; 3]> {
    let parts = match length {
        Length::Months(months) => [*months, 0, 0],
        Length::Days(days) => [0, *days, 0],
        Length::Minutes(minutes) => [0, 0, *minutes],
        Length::Of(set) => {
            let is_total =
                set.is_plural() || set.filter().is_some_and(|filter| filter.words.is_none() && filter.on.is_some());
            let found = if is_total {
                super::exactly(cx, set, Some(Kind::Events))?
            } else {
                vec![super::one(cx, set, Kind::Events)?]
            };
            let events = found.iter().filter_map(Thing::event).filter(|event| !(is_total && event.all_day));
            [0, 0, events.map(|event| event.end.duration_since(&event.start).as_mins()).sum()]
        }
        Length::Times(times, length) => parts(cx, length)?.map(|part| part.saturating_mul(*times)),
        Length::Half(length) => [0, 0, minutes(cx, length)? / 2],
        Length::Sum(one, other) => {
            let (one, other) = (parts(cx, one)?, parts(cx, other)?);
            [0, 1, 2].map(|at| one[at] + other[at])
        }
    };
    let century = [1_200, 36_500, 52_000_000];
    if parts.iter().zip(century).any(|(part, most)| *part > most) {
        return ask_when("That is more than a hundred years. How long do you mean?");
    }
    Ok(parts)
}

pub fn span(cx: Context, length: &Length) -> Step<Span> {
    let [months, days, minutes] = parts(cx, length)?;
    Ok(Span::new().months(months).days(days).minutes(minutes))
}

/// With a month as 30 days.
pub fn minutes(cx: Context, length: &Length) -> Step<i64> {
    parts(cx, length).map(|[months, days, minutes]| (months * 30 + days) * 1440 + minutes)
}

pub fn period(cx: Context, days: &Days, look: Look) -> Step<Period> {
    let (clock, now, today) = (cx.clock, cx.clock.now, cx.clock.today());
    let answer = cx.choices.iter().rev().find_map(|choice| match choice {
        Choice::Day(wrong, right) if wrong == days => Some(right),
        _ => None,
    });
    let days = answer.unwrap_or(days);
    Ok(match days {
        Days::Coming(length) if length.is_short() => {
            Period { from: now.clone(), to: now.saturating_add(span(cx, length)?) }
        }
        Days::Coming(length) => {
            Period { from: now.clone(), ..clock.whole(today, today.saturating_add(span(cx, length)?)) }
        }
        Days::Past(length) if length.is_short() => {
            Period { from: now.saturating_sub(span(cx, length)?), to: now.saturating_add(1.second()) }
        }
        // What is still to come today is not in the past.
        Days::Past(length) => {
            Period { from: clock.midnight(today.saturating_sub(span(cx, length)?)), to: now.saturating_add(1.second()) }
        }
        _ => match ends(cx, days, look)?.filter(|(first, last)| first <= last) {
            Some((first, last)) => clock.whole(within_reach(first)?, within_reach(last)?),
            None => return ask("There is no such date. Which day do you mean?", Asks::When(Some(days.clone()))),
        },
    })
}

/// The first and last day, or `None` if there is no such day.
fn ends(cx: Context, days: &Days, look: Look) -> Step<Option<(Date, Date)>> {
    let (clock, today) = (cx.clock, cx.clock.today());
    let one = |day: Date| Some((day, day));
    let of = |days: &Days| period(cx, days, look).map(|period| (period.first(), period.last()));
    let moved = |days: &Days, by: Span| {
        // The day after a trip is counted from its last day, and the day before from its first.
        let ends = |(first, last)| match days {
            Days::Of(_) if by.is_negative() => (first, first),
            Days::Of(_) => (last, last),
            _ => (first, last),
        };
        of(days).map(ends).map(|(first, last): (Date, Date)| Some((first.saturating_add(by), last.saturating_add(by))))
    };
    Ok(match days {
        Days::Today(later) => one(plus_days(today, *later)),
        Days::Weekday(weekday) if look == Look::Back => one(coming(*weekday, plus_days(today, -6))),
        Days::Weekday(weekday) => one(coming(*weekday, clock.anchor(look))),
        Days::Next(weekday) => one(coming(*weekday, clock.period(Unit::Week, 1).0)),
        Days::Last(weekday) => one(coming(*weekday, plus_days(today, -7))),
        Days::Yearly(yearly) => clock.yearly(look, |year| in_year(*yearly, year)),
        Days::LastMonth(month) => {
            in_year(Yearly::Month(*month), i64::from(today.year()) - i64::from(*month >= today.month()))
        }
        Days::Period(unit, ahead) => Some(clock.period(*unit, *ahead)),
        Days::Date { month, day, year } => clock.dated(month.map(i64::from), *day, *year, look).and_then(one),
        &Days::Numeric(year, month, Some(day)) if year > 31 => date(full_year(year), month, day).and_then(one),
        &Days::Numeric(one_part, other, year) => {
            // 25/12 can only be read one way, whatever the setting.
            let day_first = one_part > 12 || (clock.settings.day_first && other <= 12);
            let (month, day) = if day_first { (other, one_part) } else { (one_part, other) };
            clock.dated(Some(month), day, year, look).and_then(one)
        }
        Days::InYear(year, Some(part)) => in_year(*part, full_year(*year)),
        Days::InYear(year, None) => date(full_year(*year), 1, 1).map(|first| (first, first.last_of_year())),
        Days::In(length) => one(clock.now.saturating_add(span(cx, length)?).date()),
        Days::Ago(length) => one(clock.now.saturating_sub(span(cx, length)?).date()),
        Days::Coming(_) | Days::Past(_) => Some(of(days)?),
        Days::Through(from, to) => {
            let first = match (&**from, &**to) {
                // In "20 to 25 June" the month is said once.
                (Days::Date { month: None, .. }, Days::Date { month: Some(_), .. }) => {
                    period(cx, from, Look::From(plus_days(of(to)?.0, -27)))?.first()
                }
                _ => of(from)?.0,
            };
            Some((first, period(cx, to, Look::From(first))?.last()))
        }
        Days::DayIn(weekday, days) => {
            let (first, last) = of(days)?;
            // "Friday the 12th" and "Friday in two weeks" name a day of the same week.
            one(coming(*weekday, if first == last { clock.week_start(first) } else { first }))
        }
        Days::WeekOf(days) => {
            let first = clock.week_start(of(days)?.0);
            Some((first, plus_days(first, 6)))
        }
        Days::NthIn(nth, run, days) => nth_in(*nth, *run, of(days)?),
        Days::StartOf(days) => one(of(days)?.0),
        Days::EndOf(days) => {
            let (first, last) = of(days)?;
            // A week ends on Friday for whoever plans by it.
            let (friday, is_week) =
                (coming(Weekday::Friday, first), matches!(**days, Days::Period(Unit::Week, _) | Days::WeekOf(_)));
            one(if is_week && (friday >= today || last < today) { friday } else { last })
        }
        Days::Early(inner) | Days::Late(inner) => {
            let (first, last) = of(inner)?;
            let third = (last.duration_since(first).as_hours() / 24 / 3) as i32;
            let late = plus_days(last, if third == 2 { -3 } else { -third });
            Some(if matches!(days, Days::Early(_)) { (first, plus_days(first, third)) } else { (late, last) })
        }
        Days::Plus(days, length) => moved(days, span(cx, length)?)?,
        Days::Minus(days, length) => moved(days, span(cx, length)?.negate())?,
        Days::Of(set) => days_of(cx, &super::one(cx, set, super::kind(cx, set, Some(Kind::Events))?)?),
        Days::It => match cx.it {
            Some(It::Day(day)) => one(*day),
            Some(It::Thing(thing)) => days_of(cx, thing),
            None => return fail("I'm not sure which day you mean."),
        },
    })
}

/// When an event is, or when a message came.
pub fn time_of(cx: Context, thing: &Thing) -> Option<Period> {
    match thing {
        Thing::Event(event) if event.all_day => Some(cx.clock.whole(event.start.date(), Period::of(event).last())),
        Thing::Event(event) => Some(Period { from: cx.clock.local(&event.start), to: cx.clock.local(&event.end) }),
        Thing::Message(key) => {
            let from = cx.message(*key)?.date.to_zoned_datetime(cx.clock.now.time_zone().clone());
            Some(Period { to: from.saturating_add(SignedDuration::from_secs(1)), from })
        }
        Thing::Person(_) | Thing::Part(_) => None,
    }
}

fn days_of(cx: Context, thing: &Thing) -> Option<(Date, Date)> {
    time_of(cx, thing).map(|period| (period.first(), period.last()))
}

/// The nth (or, for `None`, the last) weekday, week or weekend of a span.
fn nth_in(nth: Option<i64>, run: Run, (first, last): (Date, Date)) -> Option<(Date, Date)> {
    let (start, more) = match run {
        Run::Day(weekday) => (coming(weekday, first), 0),
        Run::Weekend => (coming(Weekday::Saturday, first), 1),
        Run::Week if nth.is_none() => return Some((plus_days(last, -6).max(first), last)),
        Run::Week => (first, 6),
    };
    let mut starts = start.series(1.week()).take_while(|&day| day <= last);
    let start = match nth {
        Some(nth) => starts.nth(usize::try_from(nth - 1).ok()?),
        None => starts.last(),
    }?;
    Some((start, plus_days(start, more)))
}
