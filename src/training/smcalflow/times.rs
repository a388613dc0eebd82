//! Times of day and durations.

use super::scene::{Scene, Translated, leave, unknown, unsaid, wrap};
use crate::language::Expr;

const MORNING: &str = "morning*|breakfast";
const LATER_IN_THE_DAY: &str = "afternoon*|evening*|night*|tonight*|tonite|dinner|supper";
/// These make "at 8" an evening, and add nothing to "at 5".
const EVENING_OUT: &str = "party|drinks|movie*|concert|bar|club|bed|sleep";

impl Scene<'_> {
    /// A Time or a Part.
    pub fn time(&self, time: &Expr) -> Translated {
        let heard = |phrases: &str, name: &str| if self.says(phrases) { Ok(Expr::atom(name)) } else { unsaid("time") };
        match (time.head(), time.args()) {
            ("NumberAM", [Expr::Number(hour)]) => self.clock(*hour, 0, Some(false)),
            ("NumberPM", [Expr::Number(hour)]) => self.clock(*hour, 0, Some(true)),
            ("HourMilitary", [Expr::Number(hour)]) => self.clock(*hour, 0, None),
            ("HourMinuteAm", [Expr::Number(hour), Expr::Number(minute)]) => self.clock(*hour, *minute, Some(false)),
            ("HourMinutePm", [Expr::Number(hour), Expr::Number(minute)]) => self.clock(*hour, *minute, Some(true)),
            ("HourMinuteMilitary", [Expr::Number(hour), Expr::Number(minute)]) => self.clock(*hour, *minute, None),
            ("Noon", _) if self.says("noon*|midday|mid day") => Ok(Expr::atom("noon")),
            ("Noon", _) => self.clock(12, 0, Some(true)),
            ("Midnight", _) => heard("midnight", "midnight").or_else(|_| self.clock(12, 0, Some(false))),
            ("Now", _) => Ok(Expr::atom("now")),
            ("EndOfWorkDay", _) => heard("end|eod|work|close", "end-of-day"),
            ("Morning", _) => heard("morn*|am", "morning"),
            ("Afternoon", _) => heard("aftern*|after noon|pm", "afternoon"),
            ("Evening" | "Night", _) => heard("evening*", "evening").or_else(|_| heard("night*|toni*", "night")),
            ("Lunch", _) => heard("lunch*", "lunchtime"),
            ("Breakfast", _) => heard("breakfast", "morning"),
            ("Early", _) => heard("early|first thing", "morning"),
            ("Dinner", _) => heard("dinner*", "evening"),
            ("NextTime" | "DateTime.time" | "DateTime.time_?", [inner]) | ("TimeAfterDateTime", [_, inner]) => {
                self.time(inner)
            }
            ("Event.start", [event]) => Ok(wrap("starts", self.events(event)?)),
            ("Event.end", [event]) => Ok(wrap("ends", self.events(event)?)),
            ("refer", _) if self.says("same time|that time") => Ok(wrap("starts", Expr::atom("that"))),
            ("adjustByPeriodDuration", [from, length]) if from.head() == "Now" => {
                Ok(wrap("in", self.duration(length)?))
            }
            ("PeriodDurationBeforeDateTime", [from, length]) if from.head() == "Now" => {
                Ok(wrap("ago", self.duration(length)?))
            }
            ("ConvertTimeToAM", _) => self.other_half("am", "morning"),
            ("ConvertTimeToPM", _) => self.other_half("pm", "afternoon"),
            _ => unknown(time),
        }
    }

    /// "I meant pm" keeps the hour that the turn before gave.
    fn other_half(&self, half: &str, part: &str) -> Translated {
        let before = self.context.last.as_ref().and_then(|request| request.value("at"));
        match before.filter(|time| matches!(time.head(), "am" | "pm" | "hour")) {
            _ if self.sentence.words.iter().any(|word| word.parse::<u32>().is_ok()) => {
                leave("am or pm for an hour that the annotation lacks")
            }
            Some(time) => Ok(Expr::form(half, time.args().to_vec())),
            None if self.says("night|evening") => Ok(Expr::atom("evening")),
            None => Ok(Expr::atom(part)),
        }
    }

    /// `afternoon` is `None` on the 24-hour clock.
    fn clock(&self, hour: u32, minute: u32, afternoon: Option<bool>) -> Translated {
        // "17:00" is at times annotated as 5 pm, and "5 pm" as 17.
        let typed = [hour, (hour + 12) % 24].into_iter().find_map(|hour| Some((hour, self.digits(hour, minute)?)));
        let Some((said, numbers)) = typed else { return unsaid("time") };
        let afternoon = afternoon.unwrap_or(hour >= 12);
        let (named, contrary) = if afternoon { ("pm", "am") } else { ("am", "pm") };
        let marked = |mark: &str| {
            let letter = &mark[..1];
            let before =
                [said.to_string(), format!("0{said}"), "00".into(), format!("{minute:02}"), numbers[0].to_string()];
            before.iter().any(|number| self.says(&format!("{number} {mark}|{number} {letter} m")))
        };
        if marked(contrary) && !marked(named) && !self.says(named) {
            return unsaid("time");
        }
        let implied = match afternoon {
            true => {
                self.says(LATER_IN_THE_DAY)
                    || self.says("pm|p m|p")
                    || ((7..12).contains(&said) && self.says(EVENING_OUT))
            }
            false => self.says(MORNING) || self.says("a m") || (self.says("am") && !self.says("i am|am i")),
        };
        let form = if (1..=12).contains(&said) && (marked(named) || implied) { named } else { "hour" };
        Ok(Expr::form(form, numbers.into_iter().map(Expr::Number)))
    }

    /// The numbers of a time as they were typed, if they were.
    fn digits(&self, hour: u32, minute: u32) -> Option<Vec<u32>> {
        let together = hour * 100 + minute;
        if hour > 0 && self.sentence.says_digits(together) {
            return Some(vec![together]);
        }
        self.sentence.says_number(hour).then(|| if minute == 0 { vec![hour] } else { vec![hour, minute] })
    }

    /// "A quarter to four" and "half past three", which the corpus spells as sums.
    pub fn offset_clock(&self, time: &Expr, length: &Expr, forward: bool) -> Translated {
        let (time, length) = (self.time(time)?, self.duration(length)?);
        match (time.args(), length.head(), length.args()) {
            _ if !matches!(time.head(), "am" | "pm" | "hour" | "noon" | "midnight") => leave("a sum of times"),
            _ if !forward => Ok(Expr::form("time-minus", [time, length])),
            ([hour], "minutes", [minutes @ Expr::Number(1..60)]) => {
                Ok(Expr::form(time.head(), [hour.clone(), minutes.clone()]))
            }
            _ => Ok(Expr::form("time-plus", [time, length])),
        }
    }

    pub fn duration(&self, length: &Expr) -> Translated {
        let (Some(unit), [amount]) = (length.head().strip_prefix("to"), length.args()) else { return unknown(length) };
        let Some(amount) = quantity(amount) else { return unknown(amount) };
        let unit = unit.to_lowercase();
        let form = |unit: &str, numbers: &[u32]| Ok(Expr::form(unit, numbers.iter().copied().map(Expr::Number)));
        let minutes = match unit.as_str() {
            "hours" => (amount * 60.0).round() as u32,
            "minutes" => amount.round() as u32,
            "days" if amount == 7.0 && !self.sentence.says_number(7) => return form("weeks", &[1]),
            _ if amount.fract() == 0.0 => return form(&unit, &[amount as u32]),
            _ => return leave("a fraction of a day"),
        };
        match (minutes / 60, minutes % 60) {
            _ if !self.says("h|hr*|hou*|min*|half|quarter") => unsaid("length"),
            (hours, _) if hours == 0 || !self.says("h|hr*|hou*") => form("minutes", &[minutes]),
            (hours, 0) => form("hours", &[hours]),
            (hours, minutes) => form("hours", &[hours, minutes]),
        }
    }
}

fn quantity(amount: &Expr) -> Option<f64> {
    match (amount.head(), amount.args()) {
        ("", _) => amount.number().map(f64::from),
        ("Acouple", _) => Some(2.0),
        ("Afew", _) => Some(3.0),
        ("+", terms) => terms.iter().map(quantity).sum(),
        (decimal, _) => decimal.parse().ok(),
    }
}
