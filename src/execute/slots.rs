//! Free time: what a request says about when, the gaps between events, and the slot for a new one.

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{Span, ToSpan, ZonedDateTime};

use super::clock::{Clock, Period, is_weekend, plus_days};
use super::find::days::{self, Look};
use super::find::times::{self, Edge, Hints, Moment, mealtime};
use super::find::{Context, zones};
use super::focus::Identity;
use super::question::Step;
use crate::language::request::{At, Days, Part, Timing};
use crate::world::Event;

/// How many days of a range are tried for a slot, and how many an answer goes through.
pub const MAX_TRIED: usize = 31;
const MAX_TOLD: usize = 7;

/// A request's timing, looked up.
pub struct When<'t> {
    pub days: Option<Period>,
    pub time: Option<Moment>,
    pub part: Option<Part>,
    pub after: Option<Moment>,
    pub before: Option<Moment>,
    pub end_day: Option<&'t Days>,
    pub end_time: Option<Moment>,
    pub lasting: Option<Span>,
    pub last_slot: bool,
}

impl<'t> When<'t> {
    pub fn new(cx: Context, timing: &'t Timing, look: Look) -> Step<Self> {
        let (clock, on) = (cx.clock, timing.on.as_ref());
        let mut when = When {
            days: on.map(|on| days::period(cx, on, look)).transpose()?,
            time: if let Some(At::Time(time)) = &timing.at { Some(times::moment(cx, time)?) } else { None },
            part: if let Some(At::Part(part)) = timing.at { Some(part) } else { None },
            after: None,
            before: None,
            end_day: timing.until_day.as_ref().filter(|_| timing.every.is_none()),
            end_time: timing.until_time.as_ref().map(|end| times::moment(cx, end)).transpose()?,
            lasting: timing.lasting.as_ref().map(|length| days::span(cx, length)).transpose()?,
            last_slot: timing.last_slot,
        };
        let (mut first, mut last) = (None, None);
        match times::edge(cx, timing.after.as_ref(), true, on, look)? {
            Some(Edge::Days(days)) => first = Some(days.to.date()),
            Some(Edge::Time(moment)) => when.after = Some(moment),
            None => {}
        }
        match times::edge(cx, timing.before.as_ref(), false, on, look)? {
            Some(Edge::Days(days)) => last = Some(plus_days(days.first(), -1)),
            Some(Edge::Time(moment)) => when.before = Some(moment),
            None => {}
        }
        if first.is_some() || last.is_some() {
            let first = first.or(when.days.as_ref().map(Period::first)).unwrap_or(clock.today());
            let last = last.or(when.days.as_ref().map(Period::last)).unwrap_or(plus_days(first, 6));
            when.days = Some(clock.whole(first.min(last), last));
        }
        let instants = [&when.time, &when.after, &when.before]
            .map(|moment| if let Some(Moment::Instant(at)) = moment { Some(at.clone()) } else { None });
        match (instants, &when.days) {
            // "Friday at the same time as the standup".
            ([Some(instant), ..], Some(days)) if !days.dates().take(MAX_TRIED).any(|day| day == instant.date()) => {
                when.time = Some(Moment::Exact(instant.time()));
                when.end_time = when
                    .end_time
                    .map(|end| if let Moment::Instant(end) = end { Moment::Exact(end.time()) } else { end });
            }
            ([None, Some(after), Some(before)], _) if after < before => {
                when.days = Some(clock.whole(after.date(), before.date()))
            }
            ([Some(instant), ..] | [_, Some(instant), _] | [.., Some(instant)], _) => {
                when.days = Some(clock.whole(instant.date(), instant.date()));
            }
            _ => {}
        }
        Ok(when)
    }

    pub fn is_bounded(&self) -> bool {
        self.part.is_some() || self.after.is_some() || self.before.is_some()
    }

    pub fn is_range(&self) -> bool {
        self.days.as_ref().is_some_and(|days| days.first() != days.last())
    }

    /// In "7 to 9pm" the end tells what the start means.
    pub fn start_reading(&self, clock: Clock, time: &Moment, day: Date, hints: Hints) -> DateTime {
        let before_end = match (&self.end_time, self.end_day) {
            (Some(Moment::Exact(end)), None) if *end > Time::midnight() => {
                time.readings(day).into_iter().rfind(|start| *start < day.to_datetime(*end) && start.hour() >= 5)
            }
            _ => None,
        };
        before_end.unwrap_or_else(|| clock.plausible(time, day, hints))
    }

    /// The hours of a day in which to look, none of them past unless the whole day is.
    fn window(&self, clock: Clock, day: Date, title: &str, length: Span) -> Period {
        let work = (clock.settings.work_starts, clock.settings.work_ends);
        let (from, to) = self.part.map(|part| clock.usual_hours(part)).or(mealtime(title)).unwrap_or(work);
        let (mut from, mut to) = (clock.at(day, from), clock.at(day, to));
        let edge = |moment: &Moment| clock.zoned(clock.plausible(moment, day, Hints { title, near: None }));
        // Between two events on different days, the days in the middle are whole.
        let is_today = |moment: &&Moment| !matches!(moment, Moment::Instant(instant) if instant.date() != day);
        let after = self.after.as_ref().filter(is_today);
        if let Some(after) = after {
            from = edge(after);
            if from.saturating_add(length).saturating_add(1.hour()) > to {
                to = clock.midnight(plus_days(day, 1));
            }
        }
        if let Some(before) = self.before.as_ref().or(self.end_time.as_ref()).filter(is_today) {
            to = if after.is_some() { clock.zoned(clock.following(before, &from)) } else { edge(before) };
            if after.is_none() {
                from = from.min(to.saturating_sub(length));
            }
        }
        if day == clock.today() {
            from = from.max(clock.next_quarter());
        }
        Period { to: to.max(from.clone()), from }
    }
}

/// Works something out with the clock in the request's zone, if it names one.
pub fn in_zone<T>(
    cx: Context,
    timing: &Timing,
    work_out: impl FnOnce(Context, Option<TimeZone>) -> Step<T>,
) -> Step<T> {
    let Some(zone) = timing.zone.as_ref().map(|zone| zones::zone(cx, zone)).transpose()? else {
        return work_out(cx, None);
    };
    let now = cx.clock.now.with_time_zone(zone.clone());
    work_out(Context { clock: cx.clock.abroad(&now), ..cx }, Some(zone))
}

/// The stretches of a window, at least so long, that no busy event covers. `events` is earliest first.
fn gaps(window: &Period, events: &[Event], length: Span) -> Vec<Period> {
    let (mut gaps, mut from) = (Vec::new(), window.from.clone());
    for event in events.iter().filter(|event| event.is_busy() && event.start < window.to && event.end > window.from) {
        gaps.push(Period { from: from.clone(), to: event.start.clone() });
        from = from.max(event.end.clone());
    }
    gaps.push(Period { from, to: window.to.clone() });
    gaps.retain(|gap| gap.from < gap.to && gap.from.saturating_add(length) <= gap.to);
    gaps
}

/// The first free slot for an event on one of the days, or the last. When they are full, a time that will clash.
pub fn opening(cx: Context, days: &[Date], when: &When, event: &Event, length: Span) -> ZonedDateTime {
    let clock = cx.clock;
    let window = |day: &Date| when.window(clock, *day, &event.title, length);
    // "Before the dentist" means just before.
    let is_late = when.last_slot || matches!((&when.before, &when.after), (Some(Moment::Instant(_)), None));
    let slot = |window: Period, minds_whole_days: bool| {
        let mut events = cx.events(&window);
        events.retain(|other| {
            Identity::of_event(other) != Identity::of_event(event) && (minds_whole_days || !other.all_day)
        });
        let gaps = gaps(&window, &events, length);
        if is_late {
            gaps.last().map(|gap| gap.to.saturating_sub(length))
        } else {
            gaps.first().map(|gap| gap.from.clone())
        }
    };
    let into_the_evening = |day: &Date| match when.is_bounded() || when.last_slot {
        true => window(day),
        false => Period { to: clock.midnight(plus_days(*day, 1)), ..window(day) },
    };
    let mut days = days.to_vec();
    if when.last_slot && when.is_range() {
        days.sort_by_key(|day| (is_weekend(*day), std::cmp::Reverse(*day)));
    }
    // A bare "after 3" is about today even late in the day; a range is better served by another day.
    let stays = usize::from(!when.is_range());
    let first = days.iter().take(stays).flat_map(|day| [window(day), into_the_evening(day)]);
    let windows = first.chain(days.iter().map(window)).chain(days.iter().map(into_the_evening));
    let found = [true, false].into_iter().find_map(|minds| windows.clone().find_map(|window| slot(window, minds)));
    clock.local(&found.unwrap_or_else(|| window(&days.first().copied().unwrap_or(clock.today())).from))
}

/// What is free on one day.
#[derive(Debug, Clone)]
pub struct FreeDay {
    pub day: Date,
    /// The time that was asked about, if one was. It is a minute long if no end was said.
    pub asked: Option<Period>,
    /// Whether the hours were the user's choice, and not their working hours.
    pub is_bounded: bool,
    pub free: Vec<Period>,
    /// Those that leave the user free too.
    pub events: Vec<Event>,
}

pub fn free_time(cx: Context, timing: &Timing) -> Step<Vec<FreeDay>> {
    let home = cx.clock;
    let mut days = in_zone(cx, timing, |cx, _| free_days(cx, timing))?;
    for day in &mut days {
        for period in day.free.iter_mut().chain(&mut day.asked) {
            *period = Period { from: home.local(&period.from), to: home.local(&period.to) };
        }
        for event in day.events.iter_mut().filter(|event| !event.all_day) {
            (event.start, event.end) = (home.local(&event.start), home.local(&event.end));
        }
    }
    Ok(days)
}

fn free_days(cx: Context, timing: &Timing) -> Step<Vec<FreeDay>> {
    let (clock, today) = (cx.clock, cx.clock.today());
    let when = When::new(cx, timing, Look::From(today))?;
    let (first, mut last) = when.days.as_ref().map_or((today, today), |days| (days.first(), days.last()));
    if let Some(end) = when.end_day {
        last = days::period(cx, end, Look::From(first))?.last().max(first);
    }
    let first = if last >= today { first.max(today) } else { first };
    let mut dates: Vec<Date> = clock.whole(first, last).dates().take(MAX_TOLD).collect();
    if dates.len() > 3 {
        dates.retain(|day| !is_weekend(*day));
    }
    let on =
        |day| if let Some(time) = &when.time { free_at(cx, time, &when, day) } else { Ok(free_within(cx, &when, day)) };
    let mut days = dates.into_iter().map(on).collect::<Step<Vec<_>>>()?;
    // With no day named, it goes on until there is some.
    let is_open = when.days.is_none() && when.time.is_none() && !when.is_bounded();
    for day in (1..=MAX_TOLD as i32).map(|ahead| plus_days(today, ahead)).filter(|day| is_open && !is_weekend(*day)) {
        if days.iter().all(|day| day.free.is_empty()) {
            days.push(on(day)?);
        }
    }
    if when.last_slot
        && let Some(at) = days.iter().rposition(|day| !day.free.is_empty())
    {
        let mut day = days.swap_remove(at);
        day.free.drain(..day.free.len() - 1);
        days = vec![day];
    }
    Ok(days)
}

fn free_at(cx: Context, time: &Moment, when: &When, day: Date) -> Step<FreeDay> {
    let from = times::exact(cx, when.start_reading(cx.clock, time, day, Hints::default()))?;
    let to = match &when.end_time {
        Some(end) => cx.clock.zoned(cx.clock.following(end, &from)),
        None => from.saturating_add(when.lasting.unwrap_or(1.minute())),
    };
    let asked = Period { from, to };
    let events = cx.events(&asked);
    let free = if events.iter().any(Event::is_busy) { Vec::new() } else { vec![asked.clone()] };
    Ok(FreeDay { day, asked: Some(asked), is_bounded: true, free, events })
}

fn free_within(cx: Context, when: &When, day: Date) -> FreeDay {
    let (clock, length) = (cx.clock, when.lasting.unwrap_or(15.minutes()));
    let mut window = when.window(clock, day, "", length);
    if when.part == Some(Part::Afternoon) && when.after.is_none() {
        let earliest = if day == clock.today() { clock.next_quarter() } else { clock.midnight(day) };
        window.from = clock.part(Part::Afternoon, day).from.max(earliest);
    }
    let scope = match when.part {
        Some(part) => clock.part(part, day),
        None if when.is_bounded() || when.end_time.is_some() => window.clone(),
        None => clock.whole(day, day),
    };
    let mut events = cx.events(&scope);
    events.retain(|event| day != clock.today() || event.end > *clock.now);
    FreeDay { day, asked: None, is_bounded: when.is_bounded(), free: gaps(&window, &events, length), events }
}
