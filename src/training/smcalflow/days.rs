//! Dates and ranges of dates.

use super::lispress::mentions;
use super::scene::{Scene, Translated, leave, pair, unknown, unsaid, wrap};
use crate::language::{Expr, grammar};

pub const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const MONTHS: &str = "january february march april may june july august september october november december";
const TODAY: &str = "today*|tonight*|tonite|this morning|this afternoon|this evening|this day|the day|this night";
const THAT_DAY: &str = "that day|same day|that date|same date|this day|that night|that morning|that afternoon\
    |that evening|same night|same morning|same afternoon|same evening";

impl Scene<'_> {
    /// `None` where the annotation only fills in a default that the words don't give.
    pub fn said_days(&self, date: &Expr) -> Translated<Option<Expr>> {
        let implied = match date.head() {
            "Any" => true,
            "Today" => !self.says(TODAY) && !self.sentence.says_roughly("today"),
            "refer" => !self.says(THAT_DAY) && !self.says("tomorrow*|today*|tonight"),
            "DateTime.date" => !self.says(THAT_DAY) && !self.says("day of|day as"),
            _ => false,
        };
        if implied { Ok(None) } else { self.days(date).map(Some) }
    }

    pub fn days(&self, date: &Expr) -> Translated {
        let heard = |phrases: &str, days: Expr| if self.says(phrases) { Ok(days) } else { unsaid("date") };
        match (date.head(), date.args()) {
            ("Today", _) => Ok(Expr::atom("today")),
            ("Tomorrow", _) if self.sentence.says_roughly("tomorrow") => Ok(Expr::atom("tomorrow")),
            ("Tomorrow", _) => heard("tom*|tmr*|next day", Expr::atom("tomorrow")),
            ("Yesterday", _) => heard("yest*|last night", Expr::atom("yesterday")),
            ("refer", _) if self.says("tomorrow*") => Ok(Expr::atom("tomorrow")),
            ("refer", _) if self.says("today*|tonight") => Ok(Expr::atom("today")),
            ("refer", _) => Ok(pair("day-of", "that")),
            ("DateTime.date", [moment]) => match (moment.head(), moment.args()) {
                ("Event.start" | "Event.end", [event]) => Ok(wrap("day-of", self.events(event)?)),
                ("Now", _) => Ok(Expr::atom("today")),
                _ => unknown(moment),
            },
            ("Date.dayOfWeek_?", [day]) if day.head() == "Weekend" => self.period("weekend", "this"),
            ("Date.dayOfWeek_?" | "NextDOW", [day]) | ("ClosestDayOfWeek", [_, day]) => self.weekday(day),
            ("nextDayOfWeek", _) if self.says("following|after that") => leave("a day relative to an earlier answer"),
            ("nextDayOfWeek", [_, day]) => self.weekday(day),
            ("previousDayOfWeek", [from, day]) if from.head() == "Today" => {
                self.weekday(day).map(|_| pair("last", &day.head().to_lowercase()))
            }
            ("DowOfWeekNew", [day, week]) => self.day_in_week(day, week),
            ("Date.day_?", [day]) | ("nextDayOfMonth" | "ClosestDay" | "previousDayOfMonth", [_, day]) => {
                self.date(None, day, None)
            }
            ("MD", [day, month]) | ("nextMonthDay" | "previousMonthDay", [_, month, day]) => {
                self.date(Some(month), day, None)
            }
            ("MDY", [day, month, year]) => self.date(Some(month), day, Some(year)),
            ("ThisWeek", _) => self.period("week", "this"),
            ("NextWeekList", _) => self.period("week", "next"),
            ("LastWeekNew", _) => self.period("week", "last"),
            ("ThisWeekend", _) => self.period("weekend", "this"),
            ("NextWeekend", _) => self.period("weekend", if self.says("next") { "next" } else { "this" }),
            ("FullMonthofLastMonth", _) => self.period("month", "last"),
            ("FullMonthofMonth", [month]) => Ok(self.part_of(self.month(month)?)),
            ("FullMonthofMonth", [month, year @ Expr::Number(_)]) => {
                Ok(Expr::form("in-year", [year.clone(), self.month(month)?]))
            }
            ("FullMonthofPreviousMonth", [month]) => Ok(wrap("last", self.month(month)?)),
            ("FullYearofYear", [year]) => match year {
                Expr::Number(_) => Ok(wrap("in-year", year.clone())),
                _ if year.head() == "NextYear" => self.period("year", "next"),
                _ if year.head() == "LastYear" => self.period("year", "last"),
                _ => heard("this year|the year", pair("this", "year")),
            },
            ("SeasonSpring" | "SeasonSummer" | "SeasonFall" | "SeasonWinter", _) if self.says("last") => unknown(date),
            ("SeasonFall", _) => Ok(Expr::atom("autumn")),
            ("SeasonSpring" | "SeasonSummer" | "SeasonWinter", _) => {
                Ok(Expr::atom(&date.head().trim_start_matches("Season").to_lowercase()))
            }
            ("EarlyDateRange", [range]) => Ok(within("early", self.days(range)?)),
            ("LateDateRange", [range]) => Ok(within("late", self.days(range)?)),
            ("DateAndConstraint", [first, last]) => Ok(Expr::form("through", [self.days(first)?, self.days(last)?])),
            ("WeekOfDateNew", _) if self.says("week after next") => {
                Ok(Expr::form("plus", [pair("next", "week"), wrap("weeks", Expr::Number(1))]))
            }
            ("WeekOfDateNew", _) if self.says("next week") && !self.says("week after") => Ok(pair("next", "week")),
            ("WeekOfDateNew", [day]) => Ok(wrap("week-of", self.days(day)?)),
            ("NumberWeekOfMonth", [Expr::Number(nth), month]) if self.sentence.says_number(*nth) => {
                Ok(Expr::form("nth-in", [Expr::Number(*nth), Expr::atom("week"), self.month(month)?]))
            }
            ("NextPeriod", [length]) if self.says("next|coming") => Ok(wrap("coming", self.duration(length)?)),
            ("NextPeriod", [length]) => Ok(wrap("in", self.duration(length)?)),
            ("LastPeriod", [length]) => Ok(wrap("past", self.duration(length)?)),
            ("adjustByPeriod", [from, length]) => self.shifted(from, length, true),
            ("PeriodBeforeDate", [from, length]) => self.shifted(from, length, false),
            ("NextHolidayFromToday", [name]) => holiday(name),
            ("HolidayYear", [name, year @ Expr::Number(_)]) => {
                Ok(Expr::form("in-year", [year.clone(), holiday(name)?]))
            }
            ("HolidayYear", [name, year]) if year.head() == "Date.year" => holiday(name),
            _ => unknown(date),
        }
    }

    fn shifted(&self, from: &Expr, length: &Expr, forward: bool) -> Translated {
        let length = self.duration(length)?;
        let one = |unit: &str| forward && length == wrap(unit, Expr::Number(1));
        if one("weeks") && self.says("next week") && !self.says("week after|same") {
            return Ok(pair("next", "week"));
        }
        if one("days") && from.head() != "Tomorrow" && self.says("tomorrow") && !self.says("after tomorrow") {
            return Ok(Expr::atom("tomorrow"));
        }
        Ok(match self.days(from)? {
            day if day.head() == "today" => wrap(if forward { "in" } else { "ago" }, length),
            day => Expr::form(if forward { "plus" } else { "minus" }, [day, length]),
        })
    }

    fn period(&self, period: &str, which: &str) -> Translated {
        let named = self.says(&format!("{period}*")) || self.sentence.says_roughly(period);
        if !named
            || (which == "next" && !self.says("nex*|coming|upcoming|following"))
            || self.says(&format!("that {period}"))
        {
            return unsaid("date");
        }
        Ok(self.part_of(pair(which, period)))
    }

    /// The corpus often annotates "early next week" as the whole week.
    fn part_of(&self, range: Expr) -> Expr {
        let name = range.head();
        let near = |lead: &str| {
            self.says(&format!(
                "{lead} {name}|{lead} in {name}|{lead} the {}",
                range.args().first().map_or(name, Expr::head)
            ))
        };
        match () {
            () if near("early") || near("beginning of") || near("start of") => wrap("early", range),
            () if near("late") || near("later") || near("end of") && !self.says("before|by|until") => {
                wrap("late", range)
            }
            () => range,
        }
    }

    fn weekday(&self, day: &Expr) -> Translated {
        let name = day.head().to_lowercase();
        if !WEEKDAYS.contains(&name.as_str()) {
            return unknown(day);
        }
        let short = &name[..3];
        if !self.says(&format!("{short}*")) && !self.sentence.says_roughly(&name) {
            return unsaid("date");
        }
        let in_week = format!(
            "next week {short}*|next week on {short}*|next week s {short}*|{short}* next week|{short}* of next week"
        );
        Ok(match () {
            () if self.says(&in_week) => Expr::form("day-in", [Expr::atom(&name), pair("next", "week")]),
            () if self.says(&format!("next {short}*")) && !self.says(&format!("this next {short}*")) => {
                pair("next", &name)
            }
            () if self.says(&format!("last {short}*")) => pair("last", &name),
            () => Expr::atom(&name),
        })
    }

    fn day_in_week(&self, day: &Expr, week: &Expr) -> Translated {
        let (said, day) = (self.weekday(day)?, Expr::atom(&day.head().to_lowercase()));
        match (week.head(), week.args()) {
            ("NumberWeekOfMonth", [nth, month]) if !self.says("week") => {
                Ok(Expr::form("nth-in", [nth.clone(), day, self.month(month)?]))
            }
            ("NumberWeekFromEndOfMonth", [Expr::Number(1), month]) => {
                Ok(Expr::form("nth-in", [Expr::atom("final"), day, self.month(month)?]))
            }
            ("ThisWeek" | "NextWeekList" | "LastWeekNew", _) if !self.says("week*") => Ok(said),
            _ => Ok(Expr::form("day-in", [day, self.days(week)?])),
        }
    }

    fn month(&self, month: &Expr) -> Translated {
        let name = month.head().to_lowercase();
        match month.head() {
            "NextMonth" if self.says("month*") => Ok(pair("next", "month")),
            "Date.month" if month.args() == [Expr::atom("Today")] && self.says("month*") => Ok(pair("this", "month")),
            _ if !MONTHS.split(' ').any(|known| known == name) => unknown(month),
            _ if self.says(&format!("{}*", &name[..3])) || self.sentence.says_roughly(&name) => Ok(Expr::atom(&name)),
            _ => unsaid("date"),
        }
    }

    fn date(&self, month: Option<&Expr>, day: &Expr, year: Option<&Expr>) -> Translated {
        let Some(number) = day.number().filter(|&number| self.sentence.says_number(number)) else {
            return unsaid("date");
        };
        if let Some(typed) = month.and_then(|month| self.numeric_date(month, number)) {
            return Ok(typed);
        }
        let month = match month.map(|month| (month, self.month(month))) {
            Some((_, Ok(name))) if name.args().is_empty() => Some(name),
            Some((month, _)) if month.head() == "NextMonth" || month.number().is_some() => return unknown(month),
            _ if self.says("next month") => return leave("no translation of NextMonth"),
            _ => None,
        };
        let year = match year {
            Some(Expr::Number(year)) => self.sentence.says_digits(*year).then_some(Expr::Number(*year)),
            Some(year) if !mentions(year, "Today") || year.head() != "Date.year" => return unknown(year),
            _ => None,
        };
        Ok(Expr::form("date", month.into_iter().chain([day.clone()]).chain(year)))
    }

    /// The numbers of a date such as 4/5 or 4-5-27, in the order typed.
    fn numeric_date(&self, month: &Expr, day: u32) -> Option<Expr> {
        let position = MONTHS.split(' ').position(|name| name.eq_ignore_ascii_case(month.head()));
        let month = month.number().or(position.map(|at| at as u32 + 1))?;
        self.sentence.text.split(|c: char| !c.is_ascii_digit() && !"/-.".contains(c)).find_map(|run| {
            let numbers: Vec<u32> = run.split(['/', '-', '.']).filter_map(|digits| digits.parse().ok()).collect();
            let fits = numbers.len() <= 3 && (numbers.starts_with(&[month, day]) || numbers.starts_with(&[day, month]));
            fits.then(|| Expr::form("numeric-date", numbers.into_iter().map(Expr::Number)))
        })
    }
}

fn within(part: &str, range: Expr) -> Expr {
    if matches!(range.head(), "early" | "late") { range } else { wrap(part, range) }
}

/// `Holiday.NewYearsDay` is `new-years-day`.
fn holiday(holiday: &Expr) -> Translated {
    let mut name = String::new();
    for c in holiday.head().trim_start_matches("Holiday.").chars() {
        if c.is_uppercase() && !name.is_empty() {
            name.push('-');
        }
        name.push(c.to_ascii_lowercase());
    }
    if grammar().form_id(&name).is_some() { Ok(Expr::atom(&name)) } else { leave("a holiday that we lack") }
}
