//! When a new or changed event starts and ends.

use jiff::civil::{Date, DateTime, Time};
use jiff::{SignedDuration, Span, ToSpan, ZonedDateTime};

use super::clock::{Period, duration, is_short, is_weekend, plus_days, within_reach};
use super::days::{Look, weekday};
use super::plan::EventPlan;
use super::repeat::cycle;
use super::times::{Bound, Hints, Moment, is_part, is_time};
use super::turn::{Step, Turn, ask_when, has_any};
use super::wording::quoted_title;
use crate::language::Expr;
use crate::world::{Event, Frequency};

/// How many days of a range are tried for a free slot.
const MAX_DAYS: usize = 31;

/// What a request says about when, looked up.
pub struct When<'e> {
    pub days: Option<Period>,
    pub time: Option<Moment>,
    pub part: Option<&'e Expr>,
    pub after: Option<Moment>,
    pub before: Option<Moment>,
    pub end_day: Option<&'e Expr>,
    pub end_time: Option<Moment>,
    pub lasting: Option<&'e Expr>,
}

impl When<'_> {
    pub fn is_bounded(&self) -> bool {
        self.part.is_some() || self.after.is_some() || self.before.is_some()
    }

    fn is_timed(&self) -> bool {
        self.time.is_some() || self.is_bounded() || self.end_time.is_some() || self.lasting.is_some_and(is_short)
    }
}

impl Turn<'_> {
    pub fn when<'e>(&self, request: &'e Expr, look: Look) -> Step<When<'e>> {
        let (clock, on) = (self.clock, request.value("on"));
        let at = request.value("at").or(on.filter(|on| is_time(on)));
        let until = request.field("until").map(Expr::args).unwrap_or_default();
        let mut when = When {
            days: on.map(|on| self.days(on, look)).transpose()?,
            time: at.filter(|at| !is_part(at)).map(|at| self.moment(at)).transpose()?,
            part: at.filter(|at| is_part(at)),
            after: None,
            before: None,
            end_day: until.iter().find(|end| !is_time(end)).filter(|_| !request.has("every")),
            end_time: until.iter().find(|end| is_time(end)).map(|end| self.moment(end)).transpose()?,
            lasting: request.value("lasting"),
        };
        let (mut first, mut last) = (None, None);
        match self.bound(request, "after", look)? {
            Some(Bound::Days(days)) => first = Some(days.to.date()),
            Some(Bound::Time(moment)) => when.after = Some(moment),
            None => {}
        }
        match self.bound(request, "before", look)? {
            Some(Bound::Days(days)) => last = Some(plus_days(days.first(), -1)),
            Some(Bound::Time(moment)) => when.before = Some(moment),
            None => {}
        }
        if first.is_some() || last.is_some() {
            let first = first.or(when.days.as_ref().map(Period::first)).unwrap_or(clock.today());
            let last = last.or(when.days.as_ref().map(Period::last)).unwrap_or(plus_days(first, 6));
            when.days = Some(clock.whole(first.min(last), last));
        }
        if let Some(Moment::Instant(instant)) = when.time.as_ref().or(when.after.as_ref()).or(when.before.as_ref()) {
            match &when.days {
                // "Friday at the same time as the standup".
                Some(days) if when.time.is_some() && !days.dates().take(MAX_DAYS).any(|day| day == instant.date()) => {
                    when.time = Some(Moment::Exact(instant.time()));
                }
                _ => when.days = Some(clock.whole(instant.date(), instant.date())),
            }
        }
        Ok(when)
    }

    /// Applies a request's timing to a plan. A `fresh` plan has no time yet.
    pub fn schedule(&self, request: &Expr, plan: &mut EventPlan, fresh: bool) -> Step {
        let (today, own) = (self.clock.today(), plan.event.start.date());
        let from = match request.value("on").filter(|_| !fresh) {
            // "The 28th" stays in the month that the event is in.
            Some(on) if on.head() == "date" && on.args().len() == 1 => own.first_of_month().max(today),
            // Today's name is a week ahead if that is nearer to the event.
            Some(on) if weekday(on).is_some() && own > plus_days(today, 3) => plus_days(today, 1),
            _ => today,
        };
        let when = self.when(request, Look::From(from))?;

        let range = request.value("on").is_some_and(|on| on.head() == "through");
        let yearly = cycle(request)?.is_some_and(|rule| rule.frequency == Frequency::Yearly);
        let spans_days =
            when.end_day.is_some() || when.lasting.is_some() || (range && !has_any(request, &["with", "every"]));
        let whole_days = if fresh { spans_days || yearly } else { plan.event.all_day || range };
        if (request.has("all-day") && when.time.is_none()) || (whole_days && !when.is_timed()) {
            self.place_on_days(request, &when, plan, fresh)?;
        } else {
            self.place_in_day(request, &when, plan, fresh)?;
        }

        let event = &mut plan.event;
        for (field, moves_start, forward) in
            [("later", true, true), ("earlier", true, false), ("longer", false, true), ("shorter", false, false)]
        {
            let Some(amount) = request.value(field) else { continue };
            if event.all_day && is_short(amount) {
                return ask_when(format!("{} takes the whole day. When should it be?", quoted_title(event)));
            }
            let span = if forward { duration(amount)? } else { duration(amount)?.negate() };
            event.end = event.end.saturating_add(span);
            if moves_start {
                (event.start, plan.floating) = (event.start.saturating_add(span), false);
            }
        }
        within_reach(event.start.date())?;
        within_reach(event.end.date())?;
        let kept_its_length = plan.before.as_ref().is_some_and(|before| before.start == before.end);
        if event.end < event.start || (event.end == event.start && !kept_its_length) {
            return ask_when("It would be over before it begins. When should it end?");
        }
        Ok(())
    }

    /// The days on which the event could start, best first.
    fn candidate_days(&self, request: &Expr, when: &When, plan: &EventPlan, fresh: bool) -> Step<Vec<Date>> {
        let (today, own) = (self.clock.today(), plan.event.start.date());
        let weekdays = cycle(request)?.map(|rule| rule.weekdays).unwrap_or_default();
        let mut days: Vec<Date> = match &when.days {
            Some(days) => {
                let first = if days.last() >= today { days.first().max(today) } else { days.first() };
                self.clock.whole(first, days.last()).dates().take(MAX_DAYS).collect()
            }
            None if !fresh => vec![own],
            None => match self.state.openings.first() {
                Some(opening) => vec![opening.first()],
                None if when.time.is_some() || when.is_bounded() || has_any(request, &["every", "until"]) => {
                    vec![today, plus_days(today, 1)]
                }
                None => return ask_when(format!("When should {} be?", quoted_title(&plan.event))),
            },
        };
        let first = days.first().copied().unwrap_or(today);
        if !weekdays.is_empty() {
            days =
                (0..8).map(|ahead| plus_days(first, ahead)).filter(|day| weekdays.contains(&day.weekday())).collect();
        } else if fresh && first == today && request.value("on").and_then(weekday).is_some() {
            // Today's name means next week once the time has passed.
            days.push(plus_days(today, 7));
        } else if !fresh {
            days.sort_by_key(|day| (day.weekday() != own.weekday() || *day == own, is_weekend(*day)));
        } else if when.days.is_some()
            && !request.has("every")
            && request.value("on").is_none_or(|on| on.head() != "through")
        {
            days.sort_by_key(|day| is_weekend(*day));
        }
        Ok(if days.is_empty() { vec![first] } else { days })
    }

    fn place_on_days(&self, request: &Expr, when: &When, plan: &mut EventPlan, fresh: bool) -> Step {
        let whole_range = request.has("all-day") || request.value("on").is_some_and(|on| on.head() == "through");
        let range =
            when.days.as_ref().filter(|days| whole_range && days.first() != days.last() && !request.has("every"));
        let first = match (range, &when.days) {
            (Some(range), _) => range.first(),
            (None, Some(days)) if fresh && !request.has("every") => {
                days.first().max(self.clock.today().min(days.last()))
            }
            _ => self.candidate_days(request, when, plan, fresh)?[0],
        };
        let own = Period { from: plan.event.start.clone(), to: plan.event.end.clone() };
        let last = match (when.end_day, when.lasting.filter(|length| !is_short(length)), range) {
            (Some(end), ..) => self.days(end, Look::From(first))?.last(),
            (_, Some(length), _) => plus_days(first.saturating_add(duration(length)?), -1),
            (.., Some(range)) => range.last(),
            _ if plan.event.all_day => first.saturating_add(own.last().duration_since(own.first())),
            _ => first,
        };
        let Period { from, to } = self.clock.whole(first, last);
        (plan.event.start, plan.event.end, plan.event.all_day, plan.floating) = (from, to, true, false);
        Ok(())
    }

    fn place_in_day(&self, request: &Expr, when: &When, plan: &mut EventPlan, fresh: bool) -> Step {
        let (clock, event) = (self.clock, &plan.event);
        let has_time = !fresh && !event.all_day;
        let length = match when.lasting {
            Some(length) => duration(length)?,
            None if has_time => Span::try_from(event.end.duration_since(&event.start)).unwrap_or_default(),
            None => 30.minutes(),
        };
        let days = self.candidate_days(request, when, plan, fresh)?;
        let hints = Hints { title: &event.title, near: (has_time && !plan.floating).then(|| event.start.time()) };
        let is_free = |start: &ZonedDateTime| {
            let there = Event { start: start.clone(), end: start.saturating_add(length), ..event.clone() };
            self.clashes(&there).iter().all(|other| other.all_day)
        };
        let offered = self.state.openings.first().filter(|_| fresh && when.days.is_none() && !when.is_bounded());

        let start = if let Some(time) = &when.time {
            let reading = |day: &Date| self.start_reading(time, when, *day, hints);
            let to_come: Vec<_> = days.iter().map(reading).filter(|start| *start >= clock.now.datetime()).collect();
            let may_choose = when.days.as_ref().is_some_and(|days| days.first() != days.last())
                && !has_any(request, &["every", "until"]);
            let free = to_come.iter().find(|start| may_choose && is_free(&clock.zoned(**start)));
            match time {
                Moment::Instant(instant) => instant.clone(),
                _ => clock.exact(free.or(to_come.first()).copied().unwrap_or_else(|| reading(&days[0])))?,
            }
        } else if has_time && !when.is_bounded() {
            let kept = days[0].to_datetime(event.start.time());
            if kept == event.start.datetime() {
                event.start.clone()
            } else if plan.floating && !is_free(&clock.zoned(kept)) {
                self.first_opening(&days, when, event, length)
            } else {
                clock.exact(kept)?
            }
        } else if let Some(opening) = offered {
            opening.from.clone()
        } else if fresh && when.days.is_none() && when.end_time.is_some() && !when.is_bounded() {
            self.clock.next_quarter()
        } else {
            self.first_opening(&days, when, event, length)
        };

        let end_day =
            when.end_day.map(|end| self.days(end, Look::From(start.date()))).transpose()?.map(|days| days.last());
        let end = match (&when.end_time, end_day) {
            (Some(Moment::Instant(instant)), _) => instant.clone(),
            (Some(time), Some(day)) if day != start.date() => {
                clock.exact(clock.plausible(time, day, Hints::default()))?
            }
            (Some(time), _) => {
                let end = clock.exact(clock.following(time, &start))?;
                if end.date() != start.date() && end.duration_since(&start) > SignedDuration::from_hours(16) {
                    return ask_when("It would end before it starts. When should it start and end?");
                }
                end
            }
            (None, Some(day)) => clock.at(day, start.saturating_add(length).time()),
            (None, None) => start.saturating_add(length),
        };
        plan.floating = when.time.is_none() && (plan.floating || !has_time || when.part.is_some());
        (plan.event.start, plan.event.end, plan.event.all_day) = (start, end, false);
        Ok(())
    }

    /// In "7 to 9pm" the end tells what the start means.
    pub fn start_reading(&self, time: &Moment, when: &When, day: Date, hints: Hints) -> DateTime {
        let before_end = match (&when.end_time, when.end_day) {
            (Some(Moment::Exact(end)), None) if *end > Time::midnight() => {
                let end = day.to_datetime(*end);
                let fits = |start: &DateTime| *start < end && start.hour() >= 5;
                time.readings(day).into_iter().rfind(fits)
            }
            _ => None,
        };
        before_end.unwrap_or_else(|| self.clock.plausible(time, day, hints))
    }
}
