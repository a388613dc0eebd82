//! Lowers days, times and lengths.

use jiff::civil::Weekday;

use super::set::set;
use super::{optional, text};
use crate::language::Expr;
use crate::language::request::{
    At, Bound, Cycle, Days, Ending, Half, Holiday, Length, Part, Run, Time, Timing, Unit, Yearly, Zone,
};

const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";
const MONTHS: &str = "january february march april may june july august september october november december";
/// As in the north, each three whole months from March on.
const SEASONS: &str = "spring summer autumn winter";

fn place_in(names: &str, expr: &Expr) -> Option<i8> {
    names.split(' ').zip(0..).find_map(|(name, at)| (name == expr.head()).then_some(at))
}

fn weekday(expr: &Expr) -> Option<Weekday> {
    Weekday::from_monday_zero_offset(place_in(WEEKDAYS, expr)?).ok()
}

fn month(expr: &Expr) -> Option<i8> {
    place_in(MONTHS, expr).map(|at| at + 1)
}

fn numbers(form: &Expr) -> Vec<i64> {
    form.args().iter().filter_map(Expr::number).map(i64::from).collect()
}

/// Holidays are as kept in the United States.
fn yearly(expr: &Expr) -> Option<Yearly> {
    Some(Yearly::Holiday(match expr.head() {
        "new-years-day" => Holiday::Fixed(1, 1),
        "valentines-day" => Holiday::Fixed(2, 14),
        "st-patricks-day" => Holiday::Fixed(3, 17),
        "good-friday" => Holiday::Easter(-2),
        "easter" => Holiday::Easter(0),
        "mothers-day" => Holiday::Nth(5, 2, Weekday::Sunday),
        "memorial-day" => Holiday::Nth(5, -1, Weekday::Monday),
        "fathers-day" => Holiday::Nth(6, 3, Weekday::Sunday),
        "independence-day" => Holiday::Fixed(7, 4),
        "labor-day" => Holiday::Nth(9, 1, Weekday::Monday),
        "halloween" => Holiday::Fixed(10, 31),
        "thanksgiving" => Holiday::Nth(11, 4, Weekday::Thursday),
        "christmas-eve" => Holiday::Fixed(12, 24),
        "christmas" => Holiday::Fixed(12, 25),
        "new-years-eve" => Holiday::Fixed(12, 31),
        _ => return month(expr).map(Yearly::Month).or(place_in(SEASONS, expr).map(|at| Yearly::Season(3 * at + 3))),
    }))
}

fn unit(expr: &Expr) -> Option<Unit> {
    Some(match expr.head() {
        "week" => Unit::Week,
        "weekend" => Unit::Weekend,
        "month" => Unit::Month,
        "quarter" => Unit::Quarter,
        "year" => Unit::Year,
        _ => return None,
    })
}

pub fn days(expr: &Expr) -> Option<Days> {
    let (args, numbers) = (expr.args(), numbers(expr));
    let (first, last) = (args.first(), args.last());
    let of = |arg: Option<&Expr>| days(arg?).map(Box::new);
    Some(match expr.head() {
        "today" => Days::Today(0),
        "tomorrow" => Days::Today(1),
        "yesterday" => Days::Today(-1),
        "this" => Days::Period(unit(first?)?, 0),
        "next" if let Some(unit) = unit(first?) => Days::Period(unit, 1),
        "next" => Days::Next(weekday(first?)?),
        "last" if let Some(unit) = unit(first?) => Days::Period(unit, -1),
        "last" => weekday(first?).map(Days::Last).or(month(first?).map(Days::LastMonth))?,
        "date" => Days::Date { month: month(first?), day: *numbers.first()?, year: numbers.get(1).copied() },
        "numeric-date" => Days::Numeric(*numbers.first()?, *numbers.get(1)?, numbers.get(2).copied()),
        "in-year" => Days::InYear(*numbers.first()?, optional(args.get(1), yearly)?),
        "in" => Days::In(length(first?)?),
        "ago" => Days::Ago(length(first?)?),
        "coming" => Days::Coming(length(first?)?),
        "past" => Days::Past(length(first?)?),
        "through" => Days::Through(of(first)?, of(last)?),
        "day-in" => Days::DayIn(weekday(first?)?, of(last)?),
        "week-of" => Days::WeekOf(of(first)?),
        "nth-in" => {
            let run = match args.get(1)? {
                run if run.head() == "week" => Run::Week,
                run if run.head() == "weekend" => Run::Weekend,
                run => Run::Day(weekday(run)?),
            };
            Days::NthIn(numbers.first().copied(), run, of(last)?)
        }
        "start-of" => Days::StartOf(of(first)?),
        "end-of" => Days::EndOf(of(first)?),
        "early" => Days::Early(of(first)?),
        "late" => Days::Late(of(first)?),
        "plus" => Days::Plus(of(first)?, length(last?)?),
        "minus" => Days::Minus(of(first)?, length(last?)?),
        "day-of" => Days::Of(Box::new(set(first?)?)),
        "it" => Days::It,
        _ => weekday(expr).map(Days::Weekday).or(yearly(expr).map(Days::Yearly))?,
    })
}

fn time(expr: &Expr) -> Option<Time> {
    let (first, last) = (expr.args().first(), expr.args().last());
    let clock = |half| match numbers(expr)[..] {
        [digits] if digits >= 100 => Some(Time::Clock { half, hour: digits / 100, minute: digits % 100 }),
        [hour] => Some(Time::Clock { half, hour, minute: 0 }),
        [hour, minute] => Some(Time::Clock { half, hour, minute }),
        _ => None,
    };
    Some(match expr.head() {
        "am" => clock(Some(Half::Am))?,
        "pm" => clock(Some(Half::Pm))?,
        "hour" => clock(None)?,
        "noon" => Time::Clock { half: Some(Half::Pm), hour: 12, minute: 0 },
        "midnight" => Time::Midnight,
        "now" => Time::Now,
        "end-of-day" => Time::EndOfDay,
        "in" => Time::Plus(Box::new(Time::Now), length(first?)?),
        "ago" => Time::Minus(Box::new(Time::Now), length(first?)?),
        "starts" => Time::Starts(Box::new(set(first?)?)),
        "ends" => Time::Ends(Box::new(set(first?)?)),
        "time-plus" => Time::Plus(Box::new(time(first?)?), length(last?)?),
        "time-minus" => Time::Minus(Box::new(time(first?)?), length(last?)?),
        _ => return None,
    })
}

/// `in` and `ago` are both `Time` and `Days`; their unit tells which.
fn time_not_days(expr: &Expr) -> Option<Time> {
    let is_days = matches!(days(expr), Some(Days::In(length) | Days::Ago(length)) if !length.is_short());
    time(expr).filter(|_| !is_days)
}

pub fn at(expr: &Expr) -> Option<At> {
    Some(At::Part(match expr.head() {
        "morning" => Part::Morning,
        "lunchtime" => Part::Lunchtime,
        "afternoon" => Part::Afternoon,
        "evening" => Part::Evening,
        "night" => Part::Night,
        _ => return time(expr).map(At::Time),
    }))
}

pub fn bound(expr: &Expr) -> Option<Bound> {
    set(expr).map(Bound::Thing).or_else(|| time_not_days(expr).map(Bound::Time)).or_else(|| days(expr).map(Bound::Days))
}

pub fn length(expr: &Expr) -> Option<Length> {
    let (args, numbers) = (expr.args(), numbers(expr));
    let (count, of) = (numbers.first().copied(), |arg: Option<&Expr>| length(arg?).map(Box::new));
    Some(match expr.head() {
        "minutes" => Length::Minutes(count?),
        "hours" => Length::Minutes(count? * 60 + numbers.get(1).unwrap_or(&0)),
        "days" => Length::Days(count?),
        "weeks" => Length::Days(count? * 7),
        "months" => Length::Months(count?),
        "years" => Length::Months(count? * 12),
        "length-of" => Length::Of(Box::new(set(args.first()?)?)),
        "times" => Length::Times(count?, of(args.last())?),
        "half" => Length::Half(of(args.first())?),
        "sum" => Length::Sum(of(args.first())?, of(args.last())?),
        _ => return None,
    })
}

pub fn zone(expr: &Expr) -> Option<Zone> {
    match expr.head() {
        "zone" => text(expr).map(Zone::Named),
        "zone-of" => set(expr.args().first()?).map(Zone::Of),
        _ => None,
    }
}

fn cycle(expr: &Expr) -> Option<Cycle> {
    Some(match expr.head() {
        "day" => Cycle::Day,
        "workday" => Cycle::Workday,
        "week" => Cycle::Week,
        "weekend" => Cycle::Weekend,
        "month" => Cycle::Month,
        "year" => Cycle::Year,
        "monthly" => Cycle::Monthly(expr.args().first()?.number(), weekday(expr.args().last()?)?),
        _ => Cycle::Weekday(weekday(expr)?),
    })
}

/// Adds one field.
pub fn timing(field: &Expr, timing: &mut Timing) -> Option<()> {
    let (args, value) = (field.args(), field.args().first());
    match field.head() {
        "on" => {
            timing.on = Some(days(value?)?);
            timing.at = time_not_days(value?).map(At::Time);
        }
        "at" => timing.at = Some(at(value?)?),
        "until" => {
            for end in args {
                match time_not_days(end) {
                    Some(time) => timing.until_time = Some(time),
                    None => timing.until_day = Some(days(end)?),
                }
            }
        }
        "after" => timing.after = Some(bound(value?)?),
        "before" => timing.before = Some(bound(value?)?),
        "lasting" => timing.lasting = Some(length(value?)?),
        "all-day" => timing.all_day = true,
        way @ ("later" | "earlier") => timing.shift = Some((length(value?)?, way == "later")),
        way @ ("longer" | "shorter") => timing.stretch = Some((length(value?)?, way == "longer")),
        "every" => {
            let cycles = args.iter().filter(|arg| arg.number().is_none()).map(cycle).collect::<Option<_>>()?;
            timing.every = Some((value?.number().unwrap_or(1), cycles));
        }
        "ending" => {
            let end = value?;
            let counted = end.number().map(Ending::Times).or_else(|| length(end).map(Ending::After));
            timing.ending = Some(counted.or_else(|| days(end).map(Ending::On))?);
        }
        "last-slot" => timing.last_slot = true,
        _ => timing.zone = Some(zone(field)?),
    }
    Some(())
}
