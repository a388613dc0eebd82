//! Constraints on an event, as the fields of a search or of a change.

use super::lispress::mentions;
use super::scene::{Scene, Translated, leave, pair, unknown, wrap};
use crate::language::Expr;

const ALL_DAY: &str = "all day|allday|whole|entire|full day|all of|all week*|all next|day off|day long";

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose<'a> {
    Search,
    Create,
    /// With the annotation of the event that changes, where there is one.
    Change(Option<&'a Expr>),
}

impl Purpose<'_> {
    /// Whether `value` is read off the very event that is being changed.
    fn is_own(self, value: &Expr) -> bool {
        match (self, value.head(), value.args()) {
            (Self::Change(_), "DateTime.time" | "DateTime.date", [moment]) => self.is_own(moment),
            (Self::Change(target), "Event.start" | "Event.end" | "Event.duration", [event]) => {
                target.map_or(event.head() == "refer" && event.has("Any"), |target| target == event)
            }
            (Self::Change(_), head, _) => head == "refer",
            _ => false,
        }
    }
}

type Fields = Translated<Vec<Expr>>;

impl Scene<'_> {
    pub fn fields(&self, constraint: &Expr, purpose: Purpose) -> Fields {
        let mut fields: Vec<Expr> = Vec::new();
        for field in self.constraint(constraint, purpose)? {
            if !fields.contains(&field) {
                fields.push(field);
            }
        }
        // People come in the order said, which a title that held one would upset.
        let position = |field: &Expr| field.nodes().iter().find_map(|node| self.sentence.text.find(node.text()?));
        if fields.iter().all(|field| field.head() != "with" || position(field).is_some()) {
            fields.sort_by_key(position);
        }
        let has = |fields: &[Expr], name: &str| fields.iter().any(|field| field.head() == name);
        if purpose == Purpose::Search {
            // "My all day conference" and "my 2 to 2:30" are found as well without the part that a search lacks.
            let (named, timed) = (has(&fields, "title") || has(&fields, "with"), has(&fields, "at"));
            fields.retain(|field| match field.head() {
                "all-day" | "lasting" => !named,
                "until" => !timed,
                _ => true,
            });
        }
        if !has(&fields, "on") && has(&fields, "at") && self.says("tonight|this morning|this afternoon|this evening") {
            fields.push(pair("on", "today"));
        }
        if fields.contains(&pair("on", "today"))
            && self.says("tonight")
            && !["at", "after", "before", "until"].iter().any(|name| has(&fields, name))
        {
            fields.push(pair("at", "night"));
        }
        Ok(fields)
    }

    fn constraint(&self, constraint: &Expr, purpose: Purpose) -> Fields {
        let inner = |constraint: &Expr| self.constraint(constraint, purpose);
        let on = |date: &Expr| self.on(date, purpose);
        let all_day = |always: bool| Vec::from_iter((always || self.says(ALL_DAY)).then(|| Expr::atom("all-day")));
        let parts = match (constraint.head(), constraint.args()) {
            ("Any", _) => Vec::new(),
            ("&", parts) => parts.iter().map(inner).collect::<Translated<_>>()?,
            ("EventRescheduled" | "CreateCommitEvent.data_?", [rest]) => vec![inner(rest)?],
            ("Event.subject_?" | "Event.location_?" | "Event.duration_?", [any]) if any.head() == "Any" => Vec::new(),
            ("Event.subject_?" | "Event.location_?", [negated])
                if negated.head() == "negate" && purpose == Purpose::Search =>
            {
                match inner(&Expr::form(constraint.head(), negated.args().to_vec()))? {
                    none if none.is_empty() => return unknown(negated),
                    filters => vec![vec![Expr::form("not", filters)]],
                }
            }
            ("Event.subject_?", [subject]) => vec![self.title(subject)?],
            ("Event.location_?", [place]) => vec![vec![self.place(place)?]],
            ("Event.attendees_?" | "EventSpec.attendees_?", [list]) => vec![self.attendees(list)?],
            ("Event.start_?" | "EventSpec.start_?", [moment]) => vec![self.start(moment, purpose)?],
            ("Event.end_?", [moment]) => vec![self.end(moment, purpose)?],
            ("Event.duration_?", [length]) => vec![vec![self.length(length, purpose)?]],
            ("Event.isAllDay_?", [yes]) if yes.head() == "true" => vec![all_day(true)],
            ("Event.isOneOnOne_?", _) => vec![vec![self.one_on_one()?]],
            ("Event.showAs_?", [status]) => match (status.head(), purpose == Purpose::Search) {
                ("ShowAsStatus.Busy", false) if self.says("busy") => vec![vec![Expr::atom("as-busy")]],
                ("ShowAsStatus.Free", false) if self.says("free|available") => vec![vec![Expr::atom("as-free")]],
                _ => return leave("showing as away or tentative, or a search by that"),
            },
            // "What else is on?" is answered by the whole list.
            ("Event.id_?", [other]) if other.head() == "negate" && self.says("else|other*|another|more") => Vec::new(),
            ("EventOnDate" | "EventSometimeOnDate", [date, rest]) | ("EventDuringRange", [rest, date]) => {
                vec![inner(rest)?, on(date)?]
            }
            ("EventOnDateTime", [moment, rest])
            | ("EventOnDateWithTimeRange" | "EventAtTime", [rest, moment])
            | ("EventDuringRangeTime" | "EventDuringRangeDateTime", [rest, moment]) => {
                vec![inner(rest)?, self.start(moment, purpose)?]
            }
            ("EventOnDateAfterTime", [date, rest, time]) => {
                vec![inner(rest)?, on(date)?, self.bound("after", time, purpose)?]
            }
            ("EventOnDateBeforeTime", [date, rest, time]) => {
                vec![inner(rest)?, on(date)?, self.bound("before", time, purpose)?]
            }
            ("EventOnDateFromTimeToTime", [date, rest, from, to]) => {
                vec![inner(rest)?, on(date)?, self.between(from, to, purpose)?]
            }
            ("EventBetweenEvents", [rest, from, to]) => {
                vec![inner(rest)?, vec![wrap("after", self.events(from)?), wrap("before", self.events(to)?)]]
            }
            ("EventAfterDateTime", [rest, moment]) => vec![inner(rest)?, self.bound("after", moment, purpose)?],
            ("EventBeforeDateTime", [moment, rest]) => vec![inner(rest)?, self.bound("before", moment, purpose)?],
            ("EventForRestOfToday", [rest]) => vec![inner(rest)?, vec![pair("on", "today"), pair("after", "now")]],
            ("EventAllDayOnDate", [rest, date]) => vec![inner(rest)?, on(date)?, all_day(false)],
            ("EventAllDayForDateRange", [rest, range]) => {
                let spans = range.head() == "DateAndConstraint"
                    || self.says("vacation*|trip|holiday*|away|gone|off|be in|be out");
                vec![inner(rest)?, on(range)?, all_day(spans)]
            }
            ("EventAllDayStartingDateForPeriod", [rest, date, length]) => {
                let length = self.duration(length)?;
                let ahead = self.says("the next") && !self.says("starting|beginning|from");
                let days = if ahead {
                    vec![wrap("on", wrap("coming", length))]
                } else {
                    [on(date)?, vec![wrap("lasting", length)]].concat()
                };
                vec![inner(rest)?, days, all_day(ahead)]
            }
            _ => return unknown(constraint),
        };
        Ok(parts.concat())
    }

    fn on(&self, date: &Expr, purpose: Purpose) -> Fields {
        match (date.head(), date.args()) {
            ("DateTime.date", _) if purpose.is_own(date) => Ok(Vec::new()),
            ("adjustByPeriod" | "PeriodBeforeDate", [from, length])
                if purpose.is_own(from) && !self.says("next week|tomorrow") =>
            {
                Ok(vec![self.shift(date.head() == "adjustByPeriod", length)?])
            }
            ("?>", [day]) => Ok(vec![wrap("after", self.days(day)?)]),
            ("?<", [day]) => Ok(vec![wrap("before", self.days(day)?)]),
            _ => Ok(Vec::from_iter(self.said_days(date)?.map(|days| wrap("on", days)))),
        }
    }

    fn shift(&self, forward: bool, length: &Expr) -> Translated {
        Ok(wrap(if forward { "later" } else { "earlier" }, self.duration(length)?))
    }

    pub fn start(&self, moment: &Expr, purpose: Purpose) -> Fields {
        let start = |moment: &Expr| self.start(moment, purpose);
        let on = |date: &Expr| self.on(date, purpose);
        let parts = match (moment.head(), moment.args()) {
            ("Any", _) => Vec::new(),
            ("&", parts) => parts.iter().map(start).collect::<Translated<_>>()?,
            ("DateTime.date_?", [date]) => vec![on(date)?],
            ("DateTime.time" | "Event.start" | "refer", _)
                if purpose.is_own(moment) && !mentions(moment, "Event.end") =>
            {
                Vec::new()
            }
            ("DateTime.time_?" | "DateTime.time" | "NextTime", [time]) => vec![start(time)?],
            ("DateAtTimeWithDefaults", [date, time]) | ("DateTimeConstraint", [time, date]) => {
                vec![on(date)?, start(time)?]
            }
            ("DateTimeFromDowConstraint", [day, time]) => vec![on(&wrap("NextDOW", day.clone()))?, start(time)?],
            ("OnDateAfterTime", [date, time]) => vec![on(date)?, self.bound("after", time, purpose)?],
            ("OnDateBeforeTime", [date, time]) => vec![on(date)?, self.bound("before", time, purpose)?],
            ("?>" | "?>=" | "GreaterThanFromStructDateTime", [limit]) => vec![self.bound("after", limit, purpose)?],
            ("?<" | "?<=" | "LessThanFromStructDateTime", [limit]) => vec![self.bound("before", limit, purpose)?],
            ("DateTimeAndConstraint" | "TimeToTime", [from, to]) => vec![self.between(from, to, purpose)?],
            ("DateTimeAndConstraintBetweenEvents", [from, to]) => {
                vec![vec![wrap("after", self.events(from)?), wrap("before", self.events(to)?)]]
            }
            ("Event.end", [event]) => vec![vec![wrap("after", self.events(event)?)]],
            ("adjustByPeriodDuration" | "adjustByDuration" | "PeriodDurationBeforeDateTime", [from, length])
                if from.head() != "Now" =>
            {
                vec![self.offset(from, length, moment.head().starts_with("adjust"), purpose)?]
            }
            _ => vec![vec![wrap("at", self.time(moment)?)]],
        };
        Ok(parts.concat())
    }

    /// A start that is so long after or before another time.
    fn offset(&self, from: &Expr, length: &Expr, forward: bool, purpose: Purpose) -> Fields {
        if purpose.is_own(from) {
            return Ok(vec![self.shift(forward, length)?]);
        }
        let (day, time) = match (from.head(), from.args()) {
            ("DateAtTimeWithDefaults", [date, time]) => (self.on(date, purpose)?, time),
            _ => (Vec::new(), from),
        };
        let fields = match self.time(time)? {
            anchor if matches!(anchor.head(), "starts" | "ends") && purpose != Purpose::Search => {
                vec![wrap("at", anchor), self.shift(forward, length)?]
            }
            _ => vec![wrap("at", self.offset_clock(time, length, forward)?)],
        };
        Ok([day, fields].concat())
    }

    fn between(&self, from: &Expr, to: &Expr, purpose: Purpose) -> Fields {
        Ok([self.bound("after", from, purpose)?, self.bound("before", to, purpose)?].concat())
    }

    /// An `after` or a `before`, with the day if one is given.
    fn bound(&self, side: &str, limit: &Expr, purpose: Purpose) -> Fields {
        match (limit.head(), limit.args()) {
            _ if purpose.is_own(limit) => leave("later or earlier, without saying how much"),
            ("Lunch", _) => Ok(vec![pair("at", if side == "after" { "afternoon" } else { "morning" })]),
            ("DateTime.time" | "NextTime", [moment]) => self.bound(side, moment, purpose),
            ("Event.start" | "Event.end", [event]) => Ok(vec![wrap(side, self.events(event)?)]),
            ("refer", _) if self.says("that|this|it|then|afterward*") => Ok(vec![pair(side, "that")]),
            ("DateAtTimeWithDefaults", [date, time]) => {
                Ok([self.on(date, purpose)?, self.bound(side, time, purpose)?].concat())
            }
            _ => Ok(vec![wrap(side, self.time(limit)?)]),
        }
    }

    fn end(&self, moment: &Expr, purpose: Purpose) -> Fields {
        let until = match (moment.head(), moment.args()) {
            ("Any", _) => return Ok(Vec::new()),
            ("DateTimeAndConstraintBetweenEvents", _) => return self.start(moment, purpose),
            ("DateTime.time_?", [time]) => return self.end(time, purpose),
            ("DateTime.date_?", [date]) => vec![self.days(date)?],
            ("DateAtTimeWithDefaults", [date, time]) => {
                self.said_days(date)?.into_iter().chain([self.time(time)?]).collect()
            }
            ("Event.start", [event]) if !self.says("until|till|til") => {
                return Ok(vec![wrap("before", self.events(event)?)]);
            }
            ("adjustByPeriodDuration" | "adjustByDuration", [from, length]) if purpose.is_own(from) => {
                return Ok(vec![wrap("longer", self.duration(length)?)]);
            }
            ("PeriodDurationBeforeDateTime", [from, length]) if purpose.is_own(from) => {
                return Ok(vec![wrap("shorter", self.duration(length)?)]);
            }
            _ => vec![self.time(moment)?],
        };
        Ok(vec![Expr::form("until", until)])
    }

    fn length(&self, length: &Expr, purpose: Purpose) -> Translated {
        match (length.head(), length.args()) {
            ("addDurations", [own, more]) | ("addDurations", [more, own]) if purpose.is_own(own) => {
                Ok(wrap("longer", self.duration(more)?))
            }
            ("addDurations", [hours, minutes]) if (hours.head(), minutes.head()) == ("toHours", "toMinutes") => {
                Ok(wrap("lasting", Expr::form("hours", [hours.args(), minutes.args()].concat())))
            }
            _ => Ok(wrap("lasting", self.duration(length)?)),
        }
    }
}
