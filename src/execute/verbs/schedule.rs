//! When a new or changed event starts and ends.

use jiff::civil::Date;
use jiff::{SignedDuration, Span, ToSpan, ZonedDateTime};

use super::repeat::{cycle, falls_on};
use crate::execute::clock::{Period, is_weekend, plus_days, within_reach};
use crate::execute::find::Context;
use crate::execute::find::days::{self, Look};
use crate::execute::find::times::{Hints, Moment, exact};
use crate::execute::plan::EventEdit;
use crate::execute::question::{Step, ask_when};
use crate::execute::slots::{self, MAX_TRIED, When};
use crate::execute::wording::quoted_title;
use crate::language::request::{Days, Length, Timing};
use crate::world::{Event, Frequency};

/// Applies a request's timing to an event. A `fresh` one has no time yet.
pub fn schedule(cx: Context, timing: &Timing, has_guests: bool, edit: &mut EventEdit, fresh: bool) -> Step {
    let home = cx.clock;
    slots::in_zone(cx, timing, |cx, zone| {
        let event = &mut edit.event;
        if !event.all_day {
            (event.start, event.end) = (cx.clock.local(&event.start), cx.clock.local(&event.end));
        }
        if zone.is_some() || timing.at.is_some() {
            edit.zone = zone;
        }
        place(cx, timing, has_guests, edit, fresh)
    })?;
    let event = &mut edit.event;
    Period { from: event.start, to: event.end } = match event.all_day {
        true => home.whole(event.start.date(), Period::of(event).last()),
        false => Period { from: home.local(&event.start), to: home.local(&event.end) },
    };
    Ok(())
}

fn place(cx: Context, timing: &Timing, has_guests: bool, edit: &mut EventEdit, fresh: bool) -> Step {
    let (today, own) = (cx.clock.today(), edit.event.start.date());
    let from = match timing.on.as_ref().filter(|_| !fresh) {
        // "The 28th" stays in the month that the event is in.
        Some(Days::Date { month: None, .. }) => own.first_of_month().max(today),
        // Today's name is a week ahead if that is nearer to the event.
        Some(Days::Weekday(_)) if own > plus_days(today, 3) => plus_days(today, 1),
        _ => today,
    };
    let when = When::new(cx, timing, Look::From(from))?;

    let range = timing.on.as_ref().is_some_and(Days::is_through);
    let yearly = cycle(timing)?.is_some_and(|rule| rule.frequency == Frequency::Yearly);
    let spans_days =
        when.end_day.is_some() || when.lasting.is_some() || (range && !has_guests && timing.every.is_none());
    let whole_days = if fresh { spans_days || yearly } else { edit.event.all_day || range };
    let is_timed = when.time.is_some()
        || when.is_bounded()
        || when.end_time.is_some()
        || timing.lasting.as_ref().is_some_and(Length::is_short);
    if (timing.all_day && when.time.is_none()) || (whole_days && !is_timed) {
        place_on_days(cx, timing, &when, edit, fresh)?;
    } else {
        place_in_day(cx, timing, &when, edit, fresh)?;
    }

    let event = &mut edit.event;
    for (change, moves_start) in [(&timing.shift, true), (&timing.stretch, false)] {
        let Some((amount, forward)) = change else { continue };
        if event.all_day && amount.is_short() {
            return ask_when(format!("{} takes the whole day. When should it be?", quoted_title(event)));
        }
        let span = if *forward { days::span(cx, amount)? } else { days::span(cx, amount)?.negate() };
        event.end = event.end.saturating_add(span);
        if moves_start {
            (event.start, edit.floating) = (event.start.saturating_add(span), false);
        }
    }
    within_reach(event.start.date())?;
    within_reach(event.end.date())?;
    let kept_its_length = edit.before.as_ref().is_some_and(|before| before.start == before.end);
    if event.end < event.start || (event.end == event.start && !kept_its_length) {
        return ask_when("It would be over before it begins. When should it end?");
    }
    Ok(())
}

/// The days on which the event could start, best first.
fn candidate_days(cx: Context, timing: &Timing, when: &When, edit: &EventEdit, fresh: bool) -> Step<Vec<Date>> {
    let (today, own) = (cx.clock.today(), edit.event.start.date());
    let mut days: Vec<Date> = match (&when.days, cx.focus.openings.first()) {
        (Some(days), _) => {
            let first = if days.last() >= today { days.first().max(today) } else { days.first() };
            cx.clock.whole(first, days.last()).dates().take(MAX_TRIED).collect()
        }
        (None, _) if !fresh => vec![own],
        (None, Some(opening)) => vec![opening.first()],
        _ if when.time.is_some() || when.is_bounded() || timing.every.is_some() || timing.has_until() => {
            vec![today, plus_days(today, 1)]
        }
        _ => return ask_when(format!("When should {} be?", quoted_title(&edit.event))),
    };
    let first = days.first().copied().unwrap_or(today);
    if let Some(rule) = cycle(timing)?.filter(|rule| !rule.weekdays.is_empty()) {
        days = first.series(1.day()).take(150).filter(|day| falls_on(&rule, *day)).take(8).collect();
    } else if fresh && first == today && timing.on.as_ref().and_then(Days::weekday).is_some() {
        // Today's name means next week once the time has passed.
        days.push(plus_days(today, 7));
    } else if !fresh && when.time.is_none() && timing.after.is_some() {
        days.sort_by_key(|day| is_weekend(*day));
    } else if !fresh && when.time.is_some() && days.contains(&own) {
        // "At 4, just this week" is about the time.
        days = vec![own];
    } else if !fresh {
        days.sort_by_key(|day| (day.weekday() != own.weekday() || *day == own, is_weekend(*day)));
    } else if when.days.is_some() && timing.every.is_none() && !timing.on.as_ref().is_some_and(Days::is_through) {
        days.sort_by_key(|day| is_weekend(*day));
    }
    Ok(if days.is_empty() { vec![first] } else { days })
}

fn place_on_days(cx: Context, timing: &Timing, when: &When, edit: &mut EventEdit, fresh: bool) -> Step {
    let whole_range = timing.all_day || timing.on.as_ref().is_some_and(Days::is_through);
    let range = when.days.as_ref().filter(|_| whole_range && when.is_range() && timing.every.is_none());
    let first = match (range, &when.days) {
        (Some(range), _) => range.first(),
        (None, Some(days)) if fresh && timing.every.is_none() => days.first().max(cx.clock.today().min(days.last())),
        _ => candidate_days(cx, timing, when, edit, fresh)?[0],
    };
    let own = Period::of(&edit.event);
    let last =
        match (when.end_day, when.lasting.filter(|_| !timing.lasting.as_ref().is_some_and(Length::is_short)), range) {
            (Some(end), ..) => days::period(cx, end, Look::From(first))?.last(),
            (_, Some(length), _) => plus_days(first.saturating_add(length), -1),
            (.., Some(range)) => range.last(),
            _ if edit.event.all_day => first.saturating_add(own.last().duration_since(own.first())),
            _ => first,
        };
    if last < first {
        return ask_when("It would be over before it begins. When should it end?");
    }
    let Period { from, to } = cx.clock.whole(first, last);
    (edit.event.start, edit.event.end, edit.event.all_day, edit.floating) = (from, to, true, false);
    Ok(())
}

fn place_in_day(cx: Context, timing: &Timing, when: &When, edit: &mut EventEdit, fresh: bool) -> Step {
    let (clock, event) = (cx.clock, &edit.event);
    let has_time = !fresh && !event.all_day;
    let own_length = || Span::try_from(event.end.duration_since(&event.start)).unwrap_or_default();
    let length = when.lasting.unwrap_or_else(|| if has_time { own_length() } else { 30.minutes() });
    let days = candidate_days(cx, timing, when, edit, fresh)?;
    let hints = Hints { title: &event.title, near: (has_time && !edit.floating).then(|| event.start.time()) };
    let is_free = |start: &ZonedDateTime| {
        cx.clashes(&Event { start: start.clone(), end: start.saturating_add(length), ..event.clone() }).is_empty()
    };
    let offered = cx.focus.openings.first().filter(|_| fresh && when.days.is_none() && !when.is_bounded());

    let start = if let Some(time) = &when.time {
        let reading = |day: &Date| when.start_reading(clock, time, *day, hints);
        let to_come: Vec<_> = days.iter().map(reading).filter(|start| *start >= clock.now.datetime()).collect();
        let may_choose = when.is_range() && timing.every.is_none() && !timing.has_until();
        let free = to_come.iter().find(|start| may_choose && is_free(&clock.zoned(**start)));
        match time {
            Moment::Instant(instant) => instant.clone(),
            _ => exact(cx, free.or(to_come.first()).copied().unwrap_or_else(|| reading(&days[0])))?,
        }
    } else if has_time && !when.is_bounded() && !when.last_slot {
        let kept = days[0].to_datetime(event.start.time());
        if kept == event.start.datetime() {
            event.start.clone()
        } else if edit.floating && !is_free(&clock.zoned(kept)) {
            slots::opening(cx, &days, when, event, length)
        } else {
            exact(cx, kept)?
        }
    } else if let Some(opening) = offered {
        opening.from.clone()
    } else if fresh && when.days.is_none() && when.end_time.is_some() && !when.is_bounded() {
        clock.next_quarter()
    } else {
        slots::opening(cx, &days, when, event, length)
    };

    let end_day =
        when.end_day.map(|end| days::period(cx, end, Look::From(start.date()))).transpose()?.map(|days| days.last());
    let end = match (&when.end_time, end_day) {
        (Some(Moment::Instant(instant)), _) => instant.clone(),
        (Some(time), Some(day)) if day != start.date() => exact(cx, clock.plausible(time, day, Hints::default()))?,
        (Some(time), _) => {
            let end = exact(cx, clock.following(time, &start))?;
            if end.date() != start.date() && end.duration_since(&start) > SignedDuration::from_hours(16) {
                return ask_when("It would end before it starts. When should it start and end?");
            }
            end
        }
        (None, Some(day)) => clock.at(day, start.saturating_add(length).time()),
        (None, None) => start.saturating_add(length),
    };
    edit.floating = when.time.is_none() && (edit.floating || !has_time || when.part.is_some());
    (edit.event.start, edit.event.end, edit.event.all_day) = (start, end, false);
    Ok(())
}
