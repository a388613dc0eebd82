//! Free time: finding a slot, and answering `free`.

use jiff::civil::{Date, Time};
use jiff::{RoundMode, Span, ToSpan, Unit, ZonedDateTime, ZonedDateTimeRound};

use super::Item;
use super::clock::{Clock, Period, duration, is_weekend, plus_days};
use super::days::Look;
use super::events::is_same;
use super::schedule::When;
use super::state::Kind;
use super::times::{Hints, Moment, mealtime};
use super::turn::{Step, Turn};
use super::wording::{and, quoted_title};
use crate::language::{Act, Expr};
use crate::world::Event;

/// How many days of a range an answer goes through.
const MAX_DAYS: usize = 7;

/// The stretches of a window, at least so long, that no timed event covers. `busy` is earliest first.
fn gaps(window: &Period, busy: &[Event], length: Span) -> Vec<Period> {
    let (mut gaps, mut from) = (Vec::new(), window.from.clone());
    for event in busy.iter().filter(|event| !event.all_day && event.start < window.to && event.end > window.from) {
        gaps.push(Period { from: from.clone(), to: event.start.clone() });
        from = from.max(event.end.clone());
    }
    gaps.push(Period { from, to: window.to.clone() });
    gaps.retain(|gap| gap.from < gap.to && gap.from.saturating_add(length) <= gap.to);
    gaps
}

impl Clock<'_> {
    pub fn next_quarter(self) -> ZonedDateTime {
        let quarter = ZonedDateTimeRound::new().smallest(Unit::Minute).increment(15).mode(RoundMode::Ceil);
        self.now.round(quarter).unwrap_or_else(|_| self.now.clone())
    }

    /// The hours of a day in which to look, none of them past unless the whole day is.
    fn window(self, day: Date, when: &When, title: &str, length: Span) -> Period {
        let work = (self.settings.work_starts, self.settings.work_ends);
        let (from, to) = when.part.map(|part| self.usual_hours(part)).or(mealtime(title)).unwrap_or(work);
        let (mut from, mut to) = (self.at(day, from), self.at(day, to));
        let edge = |moment: &Moment| self.zoned(self.plausible(moment, day, Hints { title, near: None }));
        if let Some(after) = &when.after {
            from = edge(after);
            if from.saturating_add(length).saturating_add(1.hour()) > to {
                to = self.midnight(plus_days(day, 1));
            }
        }
        if let Some(before) = when.before.as_ref().or(when.end_time.as_ref()) {
            to = if when.after.is_some() { self.zoned(self.following(before, &from)) } else { edge(before) };
            if when.after.is_none() {
                from = from.min(to.saturating_sub(length));
            }
        }
        if day == self.today() {
            from = from.max(self.next_quarter());
        }
        Period { to: to.max(from.clone()), from }
    }
}

impl Turn<'_> {
    /// The first free slot for an event on one of the days. When they are full, a time that will clash.
    pub fn first_opening(&self, days: &[Date], when: &When, event: &Event, length: Span) -> ZonedDateTime {
        let window = |day: &Date| self.clock.window(*day, when, &event.title, length);
        let slot = |window: Period| {
            let mut busy = self.planned_events(&window.from, &window.to);
            busy.retain(|other| !is_same(other, event));
            let gaps = gaps(&window, &busy, length);
            // "Before the dentist" means just before.
            match (&when.before, &when.after) {
                (Some(Moment::Instant(_)), None) => gaps.last().map(|gap| gap.to.saturating_sub(length)),
                _ => gaps.first().map(|gap| gap.from.clone()),
            }
        };
        let into_the_evening = |day: &Date| {
            let end = if when.is_bounded() { window(day).to } else { self.clock.midnight(plus_days(*day, 1)) };
            Period { to: end, ..window(day) }
        };
        // A bare "after 3" is about today even late in the day; a range is better served by another day.
        let stays = if when.days.as_ref().is_some_and(|days| days.first() != days.last()) { 0 } else { 1 };
        let first = days.iter().take(stays).flat_map(|day| [window(day), into_the_evening(day)]);
        let mut windows = first.chain(days.iter().map(window)).chain(days.iter().map(into_the_evening));
        windows.find_map(slot).unwrap_or_else(|| window(&days.first().copied().unwrap_or(self.clock.today())).from)
    }

    pub fn free(&mut self, request: &Expr) -> Step {
        let (clock, today) = (self.clock, self.clock.today());
        let when = self.when(request, Look::From(today))?;
        let length = when.lasting.map(duration).transpose()?;
        let (first, mut last) = when.days.as_ref().map_or((today, today), |days| (days.first(), days.last()));
        if let Some(end) = when.end_day {
            last = self.days(end, Look::From(first))?.last().max(first);
        }
        let first = if last >= today { first.max(today) } else { first };
        let mut days: Vec<Date> = clock.whole(first, last).dates().take(MAX_DAYS).collect();
        if days.len() > 3 {
            days.retain(|day| !is_weekend(*day));
        }

        let (mut shown, mut openings) = (Vec::new(), Vec::new());
        for &day in &days {
            let (busy, free) = match &when.time {
                Some(time) => self.free_at(time, &when, day, length)?,
                None => self.free_within(&when, day, length),
            };
            shown.extend(busy);
            openings.extend(free);
        }
        if openings.is_empty() && when.days.is_none() && when.time.is_none() && !when.is_bounded() {
            let next = |ahead| Some(plus_days(today, ahead)).filter(|day| !is_weekend(*day));
            for day in (1..=MAX_DAYS as i32).filter_map(next) {
                let (busy, free) = self.free_within(&when, day, length);
                shown.extend(busy);
                openings.extend(free);
                if !openings.is_empty() {
                    break;
                }
            }
        }
        if request.values("with").any(|who| who.head() != "me") {
            self.say("I can see only your own calendar.");
        }
        shown.dedup();
        (self.state.search, self.state.openings, self.act) = (Some(request.clone()), openings, Act::ShowedFreeTime);
        self.state.focus.kind = Some(Kind::Events);
        self.state.focus.events.fill(shown.clone());
        self.shown.extend(shown.into_iter().map(Item::Event));
        Ok(())
    }

    /// Says whether the user is free at a time, and returns what is in the way and what is free.
    fn free_at(
        &mut self,
        time: &Moment,
        when: &When,
        day: Date,
        length: Option<Span>,
    ) -> Step<(Vec<Event>, Vec<Period>)> {
        let clock = self.clock;
        let from = clock.exact(self.start_reading(time, when, day, Hints::default()))?;
        let (to, asked) = match (&when.end_time, length) {
            (Some(end), _) => (clock.zoned(clock.following(end, &from)), true),
            (None, Some(length)) => (from.saturating_add(length), true),
            (None, None) => (from.saturating_add(1.minute()), false),
        };
        let busy = self.world.events(&from, &to);
        let then =
            if asked { format!("{}, {}", clock.day(day), clock.hours(&from, &to)) } else { clock.instant(&from) };
        let named = and(busy.iter().map(|event| self.brief(event)));
        let free = busy.iter().all(|event| event.all_day);
        // No yes or no, since "am I free" and "am I busy" are one program.
        self.say(match (free, busy.is_empty()) {
            (_, true) => format!("You're free on {then}."),
            (true, _) => format!("Nothing is booked on {then}, but you have {named}."),
            _ => format!("You're busy on {then}: you have {named}."),
        });
        Ok((busy, if free { vec![Period { from, to }] } else { Vec::new() }))
    }

    /// Says when the user is free on a day, and returns what is booked and what is free.
    fn free_within(&mut self, when: &When, day: Date, length: Option<Span>) -> (Vec<Event>, Vec<Period>) {
        let (clock, length) = (self.clock, length.unwrap_or(15.minutes()));
        let mut window = clock.window(day, when, "", length);
        if let Some(part) = when.part.filter(|part| part.head() == "afternoon" && when.after.is_none()) {
            window.from = clock.part(part, day).from.max(if day == clock.today() {
                clock.next_quarter()
            } else {
                clock.midnight(day)
            });
        }
        let scope = match when.part {
            Some(part) => clock.part(part, day),
            None if when.is_bounded() || when.end_time.is_some() => window.clone(),
            None => clock.whole(day, day),
        };
        let mut busy = self.world.events(&scope.from, &scope.to);
        busy.retain(|event| day != clock.today() || event.end > *clock.now);
        let free = gaps(&window, &busy, length);
        let hours = |gap: &Period| match gap.to.time() == Time::midnight() {
            true => format!("from {} on", clock.time(gap.from.time())),
            false => format!("from {}", clock.hours(&gap.from, &gap.to)),
        };
        let mut line = match free.as_slice() {
            [] => format!(
                "On {} you have no free time{}.",
                clock.day(day),
                if when.is_bounded() { " then" } else { " in working hours" }
            ),
            _ => format!("On {} you're free {}.", clock.day(day), and(free.iter().map(hours))),
        };
        if !busy.is_empty() {
            line += &format!(" You have {}.", and(busy.iter().map(|event| self.brief(event))));
        }
        self.say(line);
        (busy, free)
    }

    /// An event on a day that has been named already.
    fn brief(&self, event: &Event) -> String {
        let hours = if event.all_day {
            "all day".into()
        } else {
            format!("from {}", self.clock.hours(&event.start, &event.end))
        };
        format!("{} {hours}", quoted_title(event))
    }
}
