//! `Events` expressions as occurrences.

use std::collections::HashSet;

use jiff::civil::Date;
use jiff::{ToSpan, ZonedDateTime};

use super::Item;
use super::clock::{Period, plus_days};
use super::days::{Look, weekday};
use super::names::Name;
use super::people::owns;
use super::question::which;
use super::state::{Kind, is_reference, order, select};
use super::times::{Bound, Hints, Moment, is_part};
use super::turn::{Step, Turn, fail, has_any};
use super::words::{best, coverage, keywords, words};
use crate::language::Expr;
use crate::world::{Event, Person};

/// How far a search with no day looks, in days: a little over a year, to reach anniversaries.
const HORIZON: i32 = 400;
/// What any event may be called.
const GENERIC: [&str; 19] = [
    "meeting",
    "meetings",
    "meet",
    "mtg",
    "appointment",
    "appointments",
    "appt",
    "appts",
    "event",
    "events",
    "reminder",
    "reminders",
    "calendar",
    "schedule",
    "scheduled",
    "plans",
    "session",
    "thing",
    "entry",
];
const DESCRIBING: [&str; 3] = ["title", "with", "place"];
const TIMING: [&str; 4] = ["on", "at", "after", "before"];

#[derive(Default)]
pub struct Found {
    pub events: Vec<Event>,
    /// Whether they fit only a part of the description.
    pub doubtful: bool,
    /// The days searched, if the search named them.
    pub days: Option<Period>,
}

pub fn is_same(one: &Event, other: &Event) -> bool {
    one.id == other.id && one.occurrence == other.occurrence
}

/// Whether a search says nothing of which event, as in "the meeting".
pub fn is_vague(search: &Expr) -> bool {
    let title = search.value("title").and_then(Expr::text).map(keywords).unwrap_or_default();
    title.iter().all(|word| GENERIC.contains(&word.as_str()))
        && !has_any(search, &["with", "place", "all"])
        && !has_any(search, &TIMING)
        && order(search).is_none()
}

/// What a search says about an event, apart from when it is.
struct Description {
    title: Vec<String>,
    generic: Vec<String>,
    place: Vec<String>,
    with: Vec<(Option<Name>, Vec<Person>)>,
}

impl Description {
    fn is_empty(&self) -> bool {
        self.title.is_empty() && self.place.is_empty() && self.with.is_empty()
    }

    /// 0 for no fit, under 1 for a doubtful one, and more the better it fits.
    fn score(&self, event: &Event, guests: &[Person]) -> f32 {
        let title = words(&event.title);
        let mut text = [title.clone(), words(&event.location)].concat();
        let names = guests.iter().flat_map(|guest| guest.nicknames.iter().chain([&guest.name]));
        text.extend(names.flat_map(|name| words(name)));

        let share = if self.title.is_empty() { 1.0 } else { coverage(&self.title, &text) };
        let own: Vec<String> =
            keywords(&event.title).into_iter().filter(|word| !GENERIC.contains(&word.as_str())).collect();
        let named = share > 0.6 || (share > 0.0 && coverage(&own, &self.title) >= 0.8);
        let invited = |(name, people): &(Option<Name>, Vec<Person>)| {
            let mentioned = |person: &Person| words(&person.name).first().is_some_and(|first| title.contains(first));
            let attends = |person: &Person| event.attendees.iter().any(|guest| owns(person, guest));
            name.as_ref().is_some_and(|name| name.is_in(&text))
                || people.iter().any(|person| attends(person) || (event.attendees.is_empty() && mentioned(person)))
        };
        let (with, there) =
            (self.with.iter().all(invited), self.place.is_empty() || coverage(&self.place, &text) >= 0.5);
        if named && with && there {
            return 1.0 + share + 0.1 * coverage(&self.generic, &title);
        }
        // An event that records no guests or no place does not contradict the ones that were named.
        let unsaid = (with || event.attendees.is_empty()) && (there || event.location.is_empty());
        if !self.title.is_empty() && unsaid && share >= if with && there { 0.4 } else { 0.8 } {
            share / 2.0
        } else {
            0.0
        }
    }
}

impl Turn<'_> {
    /// Each occurrence that fits, earliest first.
    pub fn find_events(&self, expr: &Expr) -> Step<Found> {
        if let Some(items) = self.chosen(expr) {
            let event = |item: &Item| if let Item::Event(event) = item { Some(event.clone()) } else { None };
            return Ok(Found { events: items.iter().filter_map(event).collect(), ..Found::default() });
        }
        if is_reference(expr) {
            let referred = self.state.focus.events.referred(expr);
            let events: Vec<Event> = referred.iter().filter_map(|event| self.as_it_is(event)).collect();
            return match referred.first() {
                None => fail("I'm not sure which event you mean."),
                Some(gone) if events.is_empty() => fail(format!("{} is not in your calendar any more.", gone.title)),
                Some(_) => Ok(Found { events, ..Found::default() }),
            };
        }
        let (windows, days) = self.windows(expr)?;
        let mut found = Found::default();
        for window in windows {
            let within = self.fitting(expr, self.world.events(&window.from, &window.to))?;
            if !within.events.is_empty() && (found.events.is_empty() || !within.doubtful) {
                found = within;
            }
            if !found.events.is_empty() && !found.doubtful {
                break;
            }
        }
        found.events = self.ordered(expr, found.events);
        Ok(Found { days, ..found })
    }

    /// An event that was shown earlier, as the calendar has it now.
    pub fn as_it_is(&self, event: &Event) -> Option<Event> {
        let around = |days: i32| {
            self.world.events(&event.start.saturating_sub(days.days()), &event.end.saturating_add(days.days()))
        };
        let here = around(1).into_iter().find(|other| other.id == event.id && other.start == event.start);
        here.or_else(|| around(HORIZON).into_iter().find(|other| is_same(other, event)))
    }

    /// Where to look, in order until something is found, and the days that the search names.
    fn windows(&self, search: &Expr) -> Step<(Vec<Period>, Option<Period>)> {
        let (clock, now, today) = (self.clock, self.clock.now, self.clock.today());
        let from_now = |days| Period { from: now.clone(), ..clock.whole(today, plus_days(today, days)) };
        let past = Period { from: clock.midnight(plus_days(today, -HORIZON)), to: now.clone() };
        let whole_today = clock.whole(today, today);
        let named = |days: Period| Ok((vec![days.clone()], Some(days)));
        let (after, before) = (self.bound(search, "after", Look::Around)?, self.bound(search, "before", Look::Around)?);
        let described = !self.description(search)?.is_empty();
        let order = order(search).map(Expr::head);

        if let Some(on) = search.value("on") {
            let days = self.days(on, if order == Some("latest") { Look::Back } else { Look::Around })?;
            let mut windows = vec![days.clone()];
            if days.first() < today && days.last() >= today && self.request.head() != "show" && !described {
                // Clearing this week leaves alone the days that are over.
                windows[0].from = whole_today.from;
            } else if described && weekday(on).is_some() && days.first() == today {
                windows.push(clock.whole(plus_days(today, 7), plus_days(today, 7)));
            }
            return Ok((windows, Some(days)));
        }
        let at = search.value("at").filter(|at| !is_part(at)).map(|at| self.moment(at)).transpose()?.map(Bound::Time);
        let edge = |bound: &Option<Bound>, after: bool| match bound {
            Some(Bound::Days(days)) => Some(if after { days.to.clone() } else { days.from.clone() }),
            Some(Bound::Time(Moment::Instant(instant))) => Some(instant.clone()),
            _ => None,
        };
        let by_days = [&after, &before].iter().any(|bound| matches!(bound, Some(Bound::Days(_))));
        let (from, to) = (edge(&after, true), edge(&before, false));
        if let Some(instant) = edge(&at, true).or(from.clone()).or(to.clone()) {
            let open_ended = at.is_none() && (by_days || described || order.is_some());
            if !open_ended && (from.is_none() || to.is_none()) {
                return named(clock.whole(instant.date(), instant.date()));
            }
            let from = from.unwrap_or_else(|| if instant > *now { now.clone() } else { past.from.clone() });
            let reach = if described || order.is_some() { HORIZON } else { 7 };
            let to = to.unwrap_or_else(|| from.saturating_add(reach.days()));
            return Ok((vec![Period { to: to.max(from.clone()), from }], None));
        }
        Ok(match order {
            Some("latest") => (vec![past], None),
            Some("first" | "final" | "nth") if !described => (vec![whole_today, from_now(HORIZON)], None),
            _ if has_any(search, &TIMING) && !described && self.request.head() == "show" => return named(whole_today),
            _ if has_any(search, &TIMING) => (vec![whole_today, from_now(7), from_now(HORIZON)], None),
            Some("next-up" | "top") => (vec![from_now(HORIZON)], None),
            _ if described => (vec![from_now(HORIZON), whole_today, past], None),
            _ if search.has("all") => (vec![from_now(HORIZON)], None),
            _ => (vec![from_now(7), from_now(HORIZON)], None),
        })
    }

    fn description(&self, search: &Expr) -> Step<Description> {
        let said = |field| search.value(field).map(|value| self.words(value)).transpose();
        let (generic, title) = keywords(&said("title")?.unwrap_or_default())
            .into_iter()
            .partition(|word| GENERIC.contains(&word.as_str()));
        let with = search.values("with").filter(|who| who.head() != "me");
        let with = with.map(|who| Ok((who.text().map(Name::new), self.candidates(who)?))).collect::<Step<_>>()?;
        Ok(Description { title, generic, place: keywords(&said("place")?.unwrap_or_default()), with })
    }

    /// Those of the events that fit a search's description and times of day.
    fn fitting(&self, search: &Expr, mut events: Vec<Event>) -> Step<Found> {
        let description = self.description(search)?;
        for side in ["after", "before"] {
            let Some(bound) = self.bound(search, side, Look::Around)? else { continue };
            let edge = |day: Date| match &bound {
                Bound::Days(days) => (if side == "after" { &days.to } else { &days.from }).clone(),
                Bound::Time(moment) => self.clock.zoned(self.clock.plausible(moment, day, Hints::default())),
            };
            events.retain(|event| {
                let edge = edge(event.start.date());
                let timed = !event.all_day || matches!(bound, Bound::Days(_));
                timed && if side == "after" { event.end > edge } else { event.start < edge }
            });
        }
        let mut doubtful = false;
        if has_any(search, &DESCRIBING) && !description.is_empty() {
            // A series' occurrences mostly read alike, and scoring is the costly part.
            let mut known: Vec<(&Event, f32)> = Vec::new();
            let mut scores = Vec::new();
            for event in &events {
                let alike = |other: &Event| {
                    other.title == event.title && other.location == event.location && other.attendees == event.attendees
                };
                let score = known.iter().rev().take(32).find(|(other, _)| alike(other)).map(|(_, score)| *score);
                scores.push(score.unwrap_or_else(|| {
                    let score = description.score(event, &self.cards(&event.attendees));
                    known.push((event, score));
                    score
                }));
            }
            let scored = scores.into_iter().zip(events).filter(|(score, _)| *score > 0.0).collect();
            let scored = self.at_time(search, scored, true)?;
            doubtful = scored.iter().all(|(score, _)| *score < 1.0);
            events = best(scored);
        } else {
            events = best(self.at_time(search, events.into_iter().map(|event| (1.0, event)).collect(), false)?);
        }
        Ok(Found { events, doubtful, days: None })
    }

    /// Keeps the events that start at the search's `at` or, if none does, are under way then.
    fn at_time(&self, search: &Expr, mut events: Vec<(f32, Event)>, described: bool) -> Step<Vec<(f32, Event)>> {
        let Some(at) = search.value("at") else { return Ok(events) };
        events.retain(|(_, event)| described || !event.all_day);
        if is_part(at) {
            events.retain(|(_, event)| {
                let part = self.clock.part(at, event.start.date());
                event.start < part.to && (event.end > part.from || event.start == part.from)
            });
            return Ok(events);
        }
        let moment = self.moment(at)?;
        let starts = |event: &Event| moment.readings(event.start.date()).contains(&event.start.datetime());
        let covers = |event: &Event| {
            let readings = [event.start.date(), event.end.date()].map(|day| moment.readings(day)).concat();
            readings.iter().any(|time| (event.start.datetime()..event.end.datetime()).contains(time))
        };
        let exact = self.request.head() != "show" && events.iter().any(|(_, event)| starts(event));
        events.retain(|(_, event)| starts(event) || (!exact && covers(event)));
        Ok(events)
    }

    /// Those of some events that a search could mean.
    pub fn among(&self, search: &Expr, mut events: Vec<Event>) -> Step<Vec<Event>> {
        if let Some(on) = search.value("on") {
            let days = self.days(on, Look::Around)?;
            let weekday = weekday(on);
            let on_weekday = |event: &Event| Some(event.start.weekday()) == weekday;
            events.retain(|event| (event.start < days.to && event.end > days.from) || on_weekday(event));
        }
        let found = self.fitting(search, events)?;
        let events = if found.doubtful { Vec::new() } else { found.events };
        Ok(match order(search) {
            Some(order) if order.head() == "latest" => select(&events, &Expr::atom("final")),
            Some(order) if order.head() == "next-up" => select(&events, &Expr::atom("first")),
            Some(order) => select(&events, order),
            None => events,
        })
    }

    fn ordered(&self, search: &Expr, mut events: Vec<Event>) -> Vec<Event> {
        let now: &ZonedDateTime = self.clock.now;
        let Some(order) = order(search) else {
            // With no day named, a series stands for its next occurrence or, if it is over, its last.
            if search.has("series") || (!search.has("on") && (!is_vague(search) || self.request.head() != "show")) {
                let over = events.iter().all(|event| event.end <= *now);
                let mut seen = HashSet::new();
                if over {
                    events.reverse();
                }
                events.retain(|event| seen.insert(event.id.clone()));
                events.sort_by(|one, other| one.start.cmp(&other.start));
            }
            return events;
        };
        let mut narrow = |keep: &dyn Fn(&Event) -> bool| {
            if events.iter().any(keep) {
                events.retain(keep);
            }
        };
        match order.head() {
            "next-up" | "top" => narrow(&|event| event.start >= *now),
            "latest" => narrow(&|event| event.start < *now),
            _ => {}
        }
        if order.head() != "top" && !has_any(search, &DESCRIBING) {
            narrow(&|event| !event.all_day || event.start.date() > plus_days(now.date(), 1) && !search.has("on"));
        }
        match order.head() {
            "next-up" => select(&events, &Expr::atom("first")),
            "latest" => select(&events, &Expr::atom("final")),
            _ => select(&events, order),
        }
    }

    /// The events to act on: one, unless the user spoke of several.
    pub fn target_events(&self, expr: &Expr) -> Step<Vec<Event>> {
        let several = expr.head() == "those" || has_any(expr, &["all", "top"]) || self.chosen(expr).is_some();
        self.settle_events(expr, several)
    }

    pub fn one_event(&self, expr: &Expr) -> Step<Event> {
        self.settle_events(expr, false)?.into_iter().next().map_or_else(|| fail("I can't find that event."), Ok)
    }

    fn settle_events(&self, expr: &Expr, several: bool) -> Step<Vec<Event>> {
        let focus = &self.state.focus;
        let in_focus = if focus.kind == Some(Kind::Events) { focus.events.current.as_slice() } else { &[] };
        let mut found = Found::default();
        if expr.head() == "event" && !several && self.chosen(expr).is_none() && order(expr).is_none() {
            // What was just shown is likelier than a namesake, and it tells which occurrence of a series is meant.
            let shown = in_focus.iter().filter_map(|event| self.as_it_is(event)).collect();
            found.events = if expr.has("on") { Vec::new() } else { self.among(expr, shown)? };
            if expr.has("series") {
                found.events = self.ordered(expr, found.events);
            }
        }
        if found.events.is_empty() {
            found = self.find_events(expr)?;
        }
        let question = match found.events.len() {
            0 => {
                let criteria = self.criteria(expr, found.days.as_ref());
                return fail(format!("I can't find anything{criteria} in your calendar."));
            }
            1 if found.doubtful => "Do you mean this one?",
            1 => return Ok(found.events),
            _ if several && !found.doubtful => return Ok(found.events),
            _ => "Which one do you mean?",
        };
        which(question, expr, found.events.into_iter().map(Item::Event))
    }
}
