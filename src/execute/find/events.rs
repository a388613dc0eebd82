//! Searching the calendar.

use std::collections::{HashMap, HashSet};

use foldhash::fast::RandomState as Quick;
use jiff::ToSpan;
use jiff::civil::Date;

use super::days::{self, Look};
use super::names::{Name, known_as};
use super::narrow::{self, senseless};
use super::people::{self, owns};
use super::times::{self, Edge, Hints, Moment};
use super::words::{Wanted, best, coverage, keywords, words};
use super::{Context, Found, places, text};
use crate::execute::clock::{Period, plus_days};
use crate::execute::focus::{Identity, Kind, Thing, identities, things};
use crate::execute::question::Step;
use crate::language::request::{At, Days, Filter, Order, Response, Set, Test, Words};
use crate::world::{Attendance, Event, Person};

/// How far a search with no day looks, in days: a little over a year, to reach anniversaries.
pub const HORIZON: i32 = 400;
/// What any event may be called.
const GENERIC: &str = "meeting meetings meet mtg mtgs appointment appointments appt appts event events reminder \
                       reminders calendar schedule scheduled plans session sessions thing things entry";
/// What many are called that don't have it in their title.
const VAGUE: &str = "call calls class classes lesson lessons man guy lady woman one visit invite invitation slot time";

/// What a search says about an event, apart from when it is.
struct Description {
    title: Wanted,
    place: Vec<String>,
    with: Vec<(Option<Name>, Vec<Person>)>,
}

impl Description {
    fn new(cx: Context, filter: &Filter) -> Step<Self> {
        let said =
            |words: Option<&Words>| words.map(|words| text::of(cx, words)).transpose().map(Option::unwrap_or_default);
        let with = filter.with.iter().chain(&filter.to).filter(|who| **who != Set::Me);
        let with =
            with.map(|who| Ok((who.name().map(Name::new), people::candidates(cx, who)?))).collect::<Step<_>>()?;
        let title = Wanted::new(&said(filter.words.as_ref().or(filter.subject.as_ref()))?, GENERIC, VAGUE);
        Ok(Self { title, place: keywords(&said(filter.place.as_ref())?), with })
    }

    fn is_empty(&self) -> bool {
        self.title.core.is_empty() && self.place.is_empty() && self.with.is_empty()
    }

    /// 0 for no fit, under 1 for a doubtful one, and more the better it fits.
    fn score(&self, cx: Context, event: &Event) -> f32 {
        let guests = cx.cards(&Vec::from_iter(event.attendees.iter().chain(&event.organiser).cloned()));
        let (title, core) = (words(&event.title), &self.title.core);
        let names = guests.iter().flat_map(|guest| guest.nicknames.iter().map(String::as_str).chain([known_as(guest)]));
        let text = [title.clone(), words(&event.location), names.flat_map(words).collect()].concat();
        let roles = guests.iter().flat_map(|guest| [&guest.job, &guest.company]).chain([&event.notes]);
        let fit =
            self.title.fit(&[(1.0, &title), (0.95, &text), (0.75, &roles.flat_map(|role| words(role)).collect())]);

        let is_all_said = fit.share > 0.0 && coverage(&Wanted::new(&event.title, GENERIC, VAGUE).core, core) >= 0.8;
        let named = core.is_empty() || fit.is_whole || is_all_said || (!cx.is_exact && fit.share > 0.6);
        let invited = |(name, people): &(Option<Name>, Vec<Person>)| {
            let mentioned = |person: &Person| words(&person.name).first().is_some_and(|first| title.contains(first));
            let attends =
                |person: &Person| event.attendees.iter().chain(&event.organiser).any(|guest| owns(person, guest));
            name.as_ref().is_some_and(|name| name.is_in(&text))
                || people.iter().any(|person| attends(person) || (event.attendees.is_empty() && mentioned(person)))
        };
        let with = self.with.iter().all(invited);
        let least = if cx.is_exact { 0.8 } else { 0.5 };
        let there = self.place.is_empty() || coverage(&self.place, &text) >= least;
        if named && with && there {
            return match cx.is_exact {
                // What has the words in its title is meant, before what has them in its notes or nearly has them.
                true => 1.0 + f32::from(fit.is_whole) + f32::from(fit.share >= 0.9),
                false => 1.0 + fit.share + 0.1 * coverage(&self.title.trimmings, &title),
            };
        }
        // An event that records no guests or no place does not contradict the ones that were named.
        let unsaid = (with || event.attendees.is_empty()) && (there || event.location.is_empty());
        if !core.is_empty() && unsaid && fit.share >= if with && there { 0.3 } else { 0.8 } {
            fit.share / 2.0
        } else {
            0.0
        }
    }
}

/// The part of a filter that says which event, and not when.
pub fn description_of(filter: &Filter) -> Filter {
    let Filter { words, place, with, from, .. } = filter.clone();
    Filter { words, place, with, from, ..Filter::default() }
}

/// Whether a search says nothing of which event, as in "the meeting".
pub fn is_vague(filter: &Filter) -> bool {
    let is_generic = |words: &Words| words.typed().is_some_and(|text| Wanted::new(text, GENERIC, "").core.is_empty());
    Filter { words: filter.words.clone().filter(|words| !is_generic(words)), ..filter.clone() }.is_bare()
}

pub fn search(cx: Context, filter: &Filter) -> Step<Found> {
    if let Some(mut pool) = narrow::pool(cx, filter, Kind::Events)? {
        pool.sort_by_key(|thing| thing.event().map(|event| event.start));
        return narrow::narrow(cx, &narrow::within_pool(filter), pool);
    }
    let (windows, days) = windows(cx, filter)?;
    Ok(Found { days, ..first_found(cx, filter, &windows)? })
}

/// What fits in the first of the windows in which anything does.
fn first_found(cx: Context, filter: &Filter, windows: &[Period]) -> Step<Found> {
    // The windows settle which days are meant, but a `during` looks for its event on them.
    let is_during = filter.tests.iter().any(|test| matches!(test, Test::During(_)));
    let timeless = Filter { on: filter.on.clone().filter(|_| is_during), after: None, before: None, ..filter.clone() };
    let mut found = Found::default();
    for window in windows {
        let mut events = cx.events(window);
        if filter.tests.iter().any(|test| matches!(test, Test::Response(_))) {
            let mailed =
                cx.world.invitations(cx.clock.now).into_iter().filter(|one| one.stored.is_none() && !one.cancelled);
            events.extend(mailed.map(|one| one.event).filter(|event| window.overlaps(event)));
            events.sort_by(|one, other| one.start.cmp(&other.start));
        }
        let within = narrow::fitting(cx, &timeless, things(in_bounds(cx, filter, events)?))?;
        if !within.things.is_empty() && (found.things.is_empty() || !within.doubtful) {
            found = within;
        }
        if !found.things.is_empty() && !found.doubtful {
            break;
        }
    }
    found.things = narrow::ordered(cx, filter, one_of_each_series(cx, filter, found.things))?;
    Ok(found)
}

/// With no days named, a series stands for its next occurrence or, if it is over, its last.
fn one_of_each_series(cx: Context, filter: &Filter, mut things: Vec<Thing>) -> Vec<Thing> {
    let names_days = filter.on.is_some()
        || filter.before.is_some()
        || filter.tests.iter().any(|test| matches!(test, Test::During(_) | Test::Clashing));
    let is_counted =
        matches!(filter.order, Some(Order::Nth(_) | Order::Top(_) | Order::Final | Order::Latest | Order::NextUp));
    let is_listing = (is_vague(filter) && filter.reach.is_none()) || (names_days && filter.reach.is_none());
    if is_counted || is_listing {
        return things;
    }
    let is_over = things.iter().filter_map(Thing::as_event).all(|event| event.end <= *cx.clock.now);
    let mut seen = HashSet::new();
    if is_over {
        things.reverse();
    }
    things.retain(|thing| thing.as_event().is_some_and(|event| seen.insert(event.key.clone())));
    things.sort_by_key(|thing| thing.as_event().map(|event| event.start.timestamp()));
    things
}

fn look(filter: &Filter) -> Look {
    if filter.bygone || filter.order == Some(Order::Latest) { Look::Back } else { Look::Around }
}

fn edges(cx: Context, filter: &Filter) -> Step<[Option<Edge>; 2]> {
    let edge = |bound, after| {
        times::edge(cx, bound, after, filter.on.as_ref(), if filter.bygone { Look::Back } else { Look::Around })
    };
    Ok([edge(filter.after.as_ref(), true)?, edge(filter.before.as_ref(), false)?])
}

/// Where to look, in order until something is found, and the days that the search names.
fn windows(cx: Context, filter: &Filter) -> Step<(Vec<Period>, Option<Period>)> {
    let (clock, now, today) = (cx.clock, cx.clock.now, cx.clock.today());
    let from_now = |days| Period { from: now.clone(), ..clock.whole(today, plus_days(today, days)) };
    let past = Period { from: clock.midnight(plus_days(today, -HORIZON)), to: now.clone() };
    let whole_today = clock.whole(today, today);
    let named = |days: Period| Ok((vec![days.clone()], Some(days)));
    let described = !Description::new(cx, filter)?.is_empty() || !filter.from.is_empty();

    if let Some(on) = &filter.on {
        let mut days = days::period(cx, on, look(filter))?;
        // "The last meeting on Friday" is not in the past for having the word.
        if !filter.bygone && look(filter) == Look::Back && days.first() < plus_days(today, -14) {
            days = days::period(cx, on, Look::Around)?;
        }
        let mut windows = vec![days.clone()];
        if described && on.weekday().is_some() && days.first() == today && !cx.is_exact {
            let week = plus_days(today, if filter.bygone { -7 } else { 7 });
            windows.push(clock.whole(week, week));
        }
        return Ok((windows, Some(days)));
    }
    if let Some(Test::During(set)) = filter.tests.iter().find(|test| matches!(test, Test::During(_))) {
        let hosts = hosts(cx, set, filter.on.as_ref())?;
        let (from, to) = (hosts.iter().map(|host| &host.start).min(), hosts.iter().map(|host| &host.end).max());
        return Ok((
            from.zip(to).map(|(from, to)| Period { from: from.clone(), to: to.clone() }).into_iter().collect(),
            None,
        ));
    }
    let at = if let Some(At::Time(at)) = &filter.at { Some(Edge::Time(times::moment(cx, at)?)) } else { None };
    let instant = |edge: &Option<Edge>, after: bool| match edge {
        Some(Edge::Days(days)) => Some(if after { days.to.clone() } else { days.from.clone() }),
        Some(Edge::Time(Moment::Instant(instant))) => Some(instant.clone()),
        _ => None,
    };
    let [after, before] = edges(cx, filter)?;
    let by_days = [&after, &before].iter().any(|edge| matches!(edge, Some(Edge::Days(_))));
    let (from, to) = (instant(&after, true), instant(&before, false));
    if let Some(instant) = instant(&at, true).or(from.clone()).or(to.clone()) {
        let is_narrow = described || filter.order.is_some();
        if !(at.is_none() && (by_days || is_narrow)) && (from.is_none() || to.is_none()) {
            return named(clock.whole(instant.date(), instant.date()));
        }
        let from =
            from.unwrap_or_else(|| if instant > *now && !filter.bygone { now.clone() } else { past.from.clone() });
        let ahead = from.saturating_add(if is_narrow { HORIZON } else { 7 }.days());
        let to = to.unwrap_or(if filter.bygone { now.clone() } else { ahead });
        return Ok((vec![Period { to: to.max(from.clone()), from }], None));
    }
    let is_tested = filter.tests.iter().any(|test| !matches!(test, Test::Clashing | Test::Calendar(_) | Test::Not(_)));
    let windows = match filter.order {
        Some(Order::Latest) => vec![past],
        _ if filter.is_timed() && !described => return named(whole_today),
        _ if filter.bygone && described => vec![past, from_now(HORIZON)],
        _ if filter.bygone => vec![Period { from: whole_today.from, to: now.clone() }, past],
        Some(Order::First | Order::Final | Order::Nth(_)) if !described => vec![whole_today, from_now(HORIZON)],
        _ if filter.is_timed() => vec![whole_today, from_now(7), from_now(HORIZON)],
        Some(Order::NextUp | Order::Top(_)) => vec![from_now(HORIZON)],
        // What is over can't be changed in bulk, and does not answer "is there".
        _ if described && cx.is_exact => vec![from_now(HORIZON)],
        _ if described => vec![from_now(HORIZON), whole_today, past],
        _ if filter.all || is_tested => vec![from_now(HORIZON)],
        _ => vec![from_now(7), from_now(HORIZON)],
    };
    Ok((windows, None))
}

/// The events that a `during` names. In "on Friday during the course", the day that is `on` is the course's too.
fn hosts(cx: Context, set: &Set, on: Option<&Days>) -> Step<Vec<Event>> {
    let cx = Context { is_exact: false, ..cx };
    let found = match set {
        Set::Events(filter) if filter.on.is_some() || on.is_some() => {
            let dated = Filter { on: filter.on.as_ref().or(on).cloned(), ..(**filter).clone() };
            named_exactly(&dated, search(cx, &dated)?).things
        }
        _ if set.is_plural() => super::find(cx, set, Some(Kind::Events))?.things,
        _ => vec![super::one(cx, set, Kind::Events)?],
    };
    Ok(found.iter().filter_map(Thing::event).collect())
}

/// Keeps the events on the right side of `after` and `before`.
fn in_bounds(cx: Context, filter: &Filter, mut events: Vec<Event>) -> Step<Vec<Event>> {
    for (edge, after) in edges(cx, filter)?.into_iter().zip([true, false]) {
        let Some(edge) = edge else { continue };
        let on = |day: Date| match &edge {
            Edge::Days(days) => (if after { &days.to } else { &days.from }).clone(),
            Edge::Time(moment) => cx.clock.zoned(cx.clock.plausible(moment, day, Hints::default())),
        };
        events.retain(|event| {
            let (instant, timed) = (on(event.start.date()), !event.all_day || matches!(edge, Edge::Days(_)));
            timed && if after { event.end > instant } else { event.start < instant }
        });
    }
    Ok(events)
}

pub fn response(answer: Option<Attendance>) -> Response {
    match answer {
        Some(Attendance::Accepted) => Response::Accepted,
        Some(Attendance::Tentative) => Response::Maybe,
        Some(Attendance::Declined) => Response::Declined,
        None => Response::Unanswered,
    }
}

pub(super) fn fitting(cx: Context, filter: &Filter, given: Vec<Thing>) -> Step<Found> {
    let mut events: Vec<Event> = given.into_iter().filter_map(Thing::into_event).collect();
    if let Some(on) = &filter.on {
        let days = days::period(cx, on, look(filter))?;
        // Among a few events, "Friday" is whichever Friday one of them is on.
        let on_weekday = |event: &Event| Some(event.start.weekday()) == on.weekday();
        let is_near = events.iter().any(|event| days.overlaps(event));
        events.retain(|event| days.overlaps(event) || (!is_near && on_weekday(event)));
    }
    events = in_bounds(cx, filter, events)?;
    if !filter.from.is_empty() {
        let hosts = filter.from.iter().map(|who| people::candidates(cx, who)).collect::<Step<Vec<_>>>()?.concat();
        events.retain(|event| hosts.iter().any(|host| owns(host, event.organiser.as_ref().unwrap_or(cx.world.user()))));
    }
    if filter.folder.is_some() {
        return senseless(Kind::Events);
    }
    for test in &filter.tests {
        match test {
            Test::Response(Response::Accepted) => events.retain(|event| event.answer == Some(Attendance::Accepted)),
            Test::Response(wanted) => {
                events.retain(|event| event.organiser.is_some() && response(event.answer) == *wanted)
            }
            Test::Answered => events.retain(|event| event.answer.is_some()),
            Test::Calendar(name) => {
                let calendar = places::calendar(cx, name)?.id;
                events.retain(|event| event.calendar == calendar);
            }
            Test::During(set) => {
                let hosts = hosts(cx, set, filter.on.as_ref())?;
                let within = |event: &Event, host: &Event| {
                    host.key != event.key && host.start < event.end && host.end > event.start
                };
                events.retain(|event| hosts.iter().any(|host| within(event, host)) && !hosts.contains(event));
            }
            Test::Clashing => {
                events.retain(|event| !event.all_day && cx.clashes(event).iter().any(|other| !other.all_day))
            }
            Test::Repeating => events.retain(|event| event.occurrence.is_some()),
            Test::AllDay => events.retain(|event| event.all_day),
            Test::Among(_) | Test::Not(_) | Test::Or(_) | Test::Such(_) => {}
            Test::Unread | Test::Flagged | Test::Attached | Test::File(_) | Test::Awaiting => {
                return senseless(Kind::Events);
            }
            Test::Job(_) | Test::Company(_) | Test::Office(_) | Test::Zone(_) => return senseless(Kind::Events),
        }
    }
    let description = Description::new(cx, filter)?;
    let events = at_time(cx, filter, events, !description.is_empty())?;
    if description.is_empty() {
        return Ok(things(events).into());
    }
    // A series' occurrences mostly read alike, and scoring is the costly part.
    let mut known = HashMap::with_hasher(Quick::default());
    let scores = Vec::from_iter(events.iter().map(|event| {
        let reads = (&event.key, &event.title, &event.location, &event.attendees);
        *known.entry(reads).or_insert_with(|| description.score(cx, event))
    }));
    let doubtful = scores.iter().all(|score| *score < 1.0);
    Ok(Found { things: things(best(scores.into_iter().zip(events).collect())), doubtful, days: None })
}

/// Keeps the events that start at the search's `at`, or are under way then.
fn at_time(cx: Context, filter: &Filter, mut events: Vec<Event>, described: bool) -> Step<Vec<Event>> {
    let Some(at) = &filter.at else { return Ok(events) };
    events.retain(|event| described || !event.all_day);
    match at {
        At::Part(part) => events.retain(|event| cx.clock.part(*part, event.start.date()).overlaps(event)),
        At::Time(time) => {
            let moment = times::moment(cx, time)?;
            events.retain(|event| {
                let readings = [event.start.date(), event.end.date()].map(|day| moment.readings(day)).concat();
                let (start, end) = (event.start.datetime(), event.end.datetime());
                readings.iter().any(|time| *time == start || (start..end).contains(time))
            });
        }
    }
    Ok(events)
}

/// Keeps what passes a test, unless nothing does.
fn rather(things: &mut Vec<Thing>, keep: impl Fn(&Event) -> bool) {
    let keep = |thing: &Thing| matches!(thing, Thing::Event(event) if keep(event));
    if things.iter().any(keep) {
        things.retain(keep);
    }
}

/// Leaves the events among which an order chooses.
pub(super) fn prefer(cx: Context, filter: &Filter, order: &Order, things: &mut Vec<Thing>) {
    let now = cx.clock.now;
    match order {
        Order::NextUp | Order::Top(_) if filter.on.is_none() || *order == Order::NextUp => {
            rather(things, |event| event.start >= *now)
        }
        Order::Latest if filter.among().is_none() => rather(things, |event| event.start < *now),
        _ => {}
    }
    if !matches!(order, Order::Top(_)) && filter.words.is_none() && filter.with.is_empty() && filter.place.is_none() {
        let is_far = |event: &Event| {
            event.start.date() > plus_days(now.date(), 1) && *order == Order::NextUp && filter.on.is_none()
        };
        rather(things, |event| !event.all_day || is_far(event));
    }
}

/// "My 3 o'clock" starts then, if any does.
fn rather_starting(cx: Context, filter: &Filter, things: &mut Vec<Thing>) -> Step {
    if let Some(At::Time(time)) = &filter.at {
        let moment = times::moment(cx, time)?;
        rather(things, |event| moment.readings(event.start.date()).contains(&event.start.datetime()));
    }
    Ok(())
}

/// The events that a change to several touches: of days that take in today, not those that are over, and after a time,
/// not those that are under way then.
pub(super) fn all_to_change(cx: Context, filter: &Filter) -> Step<Found> {
    let mut found = search(cx.exact(), filter)?;
    if !filter.bygone && found.days.as_ref().is_some_and(|days| days.last() >= cx.clock.today()) {
        let midnight = cx.clock.midnight(cx.clock.today());
        found.things.retain(|thing| thing.as_event().is_some_and(|event| event.end > midnight));
    }
    if let [Some(Edge::Time(after)), None] = edges(cx, filter)? {
        let is_after =
            |event: Event| event.start.datetime() >= cx.clock.plausible(&after, event.start.date(), Hints::default());
        found.things.retain(|thing| thing.event().is_some_and(is_after));
    }
    rather_starting(cx, filter, &mut found.things)?;
    Ok(found)
}

/// The events that "the" one may be.
pub(super) fn likeliest(cx: Context, filter: &Filter) -> Step<Found> {
    let cx = Context { is_exact: false, ..cx };
    let mut found = search(cx, filter)?;
    if filter.order.is_none() && filter.on.is_none() && filter.among().is_none() {
        // What is in view is likelier than a namesake, and it tells which occurrence of a series is meant.
        let view = cx.focus.of(Kind::Events);
        let is_in_view = cx.focus.kind == Some(Kind::Events) || !is_vague(filter);
        for shown in [&view.current, &view.list].into_iter().filter(|shown| is_in_view && shown.len() <= 100) {
            let shown: Vec<Event> = shown.iter().filter_map(|thing| cx.as_it_is(&thing.event()?)).collect();
            let mut seen = narrow::fitting(cx, filter, things(shown))?;
            if !seen.things.is_empty() && !seen.doubtful {
                // A worse fit does not win by being in view.
                let rivals = narrow::fitting(cx, filter, [seen.things.clone(), found.things.clone()].concat())?;
                let best: HashSet<Identity> = identities(&rivals.things);
                seen.things.retain(|thing| best.contains(&thing.identity()));
            }
            if !seen.things.is_empty() && !seen.doubtful {
                found.things =
                    if filter.reach.is_some() { one_of_each_series(cx, filter, seen.things) } else { seen.things };
                found.doubtful = false;
                break;
            }
        }
        // A time with no day is today's, or else the next day's that has one.
        if found.things.is_empty() && filter.is_timed() && found.days.is_some() {
            let ahead = |days| Period { from: cx.clock.now.clone(), to: cx.clock.now.saturating_add(i32::days(days)) };
            found = first_found(cx, filter, &[ahead(7), ahead(HORIZON)])?;
        }
    }
    if found.things.is_empty() || found.doubtful {
        // An earlier step may have moved it, renamed it or deleted it.
        let was = narrow::narrow(cx, filter, things(cx.plan.events_as_they_were().cloned()))?;
        if !was.things.is_empty() && !was.doubtful {
            let now = was.things.iter().filter_map(Thing::event).map(|event| cx.as_it_is(&event).unwrap_or(event));
            found = things(now).into();
        }
    }
    if let [shown] = &cx.focus.of(Kind::Events).current[..]
        && cx.focus.kind == Some(Kind::Events)
        && filter.on.is_some()
        && filter.order.is_none()
    {
        // Of a day's events, the one that was just talked about.
        rather(&mut found.things, |event| Identity::of_event(event) == shown.identity());
    }
    rather_starting(cx, filter, &mut found.things)?;
    if !filter.bygone {
        rather(&mut found.things, |event| event.end > cx.clock.midnight(cx.clock.today()));
    }
    Ok(found)
}

/// "Vacation" before "Flight home from vacation".
pub(super) fn named_exactly(filter: &Filter, mut found: Found) -> Found {
    let core = |text: &str| Wanted::new(text, GENERIC, VAGUE).core;
    if let Some(said) = filter.words.as_ref().and_then(Words::typed).map(core) {
        rather(&mut found.things, |event| coverage(&core(&event.title), &said) >= 0.8);
    }
    found
}
