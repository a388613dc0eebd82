//! Creating, changing and deleting events.

use std::sync::Arc;

use super::{Work, repeat, rewrite, schedule, show};
use crate::execute::answer::Answer;
use crate::execute::clock::{Period, plus_days};
use crate::execute::find::events::HORIZON;
use crate::execute::find::names::Name;
use crate::execute::find::people::{self, add_addresses, address_of, owns};
use crate::execute::find::words::{unquoted, words};
use crate::execute::find::{self, Context, days, places, text};
use crate::execute::focus::{Identity, Kind, Thing, things};
use crate::execute::plan::{Action, EventEdit};
use crate::execute::question::{Asks, Choice, Step, Stop, ask_when, fail};
use crate::execute::wording::{and, name_of, one_line, quoted_title};
use crate::language::Act;
use crate::language::request::{Body, Cycle, Days, Detail, Edit, Patch, Reach, Request, Set, Test, Words};
use crate::world::{Event, Scope};

const UNTITLED: &str = "Meeting";
/// Minutes before the start, for an alarm with no time said.
const USUAL_ALARM: i64 = 15;

/// One that is not stored, in the calendar that new events go to.
pub fn blank(cx: Context, title: &str) -> Event {
    let (id, now) = (format!("{}@attendant", uuid::Uuid::new_v4().simple()), cx.clock.now);
    let calendar = cx.world.calendars().into_iter().next().map(|calendar| calendar.id).unwrap_or_default();
    Event { calendar, ..Event::new(&id, title, now.clone(), now.clone()) }
}

pub fn create(cx: Context, work: &mut Work, patch: &Patch) -> Step {
    let patch = &with_what_was_asked(cx, patch);
    let mut edit = EventEdit::new(None, blank(cx, UNTITLED));
    apply(cx, work, patch, &mut edit, true)?;
    // An event that has this title and start already is the one meant, and gets the guests.
    let is_twin = |old: &Event| old.start == edit.event.start && words(&old.title) == words(&edit.event.title);
    let may_have_twin = !patch.with.is_empty() && edit.event.title != UNTITLED && edit.event.repeat.is_none();
    if let Some(twin) =
        cx.world.events(&edit.event.start, &edit.event.end).into_iter().find(is_twin).filter(|_| may_have_twin)
    {
        let guests = Patch { with: patch.with.clone(), place: patch.place.clone(), ..Patch::default() };
        return change(cx, work, &Set::That, vec![twin], &guests);
    }
    propose(cx, work, patch, vec![edit])
}

/// Booking the free time just shown keeps the people and the length that were asked about, and a new event with no
/// day takes those that were given for another of the same request.
fn with_what_was_asked(cx: Context, patch: &Patch) -> Patch {
    let mut patch = patch.clone();
    let timing = &mut patch.timing;
    let given = cx.choices.iter().find_map(|choice| if let Choice::When(given) = choice { Some(given) } else { None });
    if let Some(given) = given
        .filter(|_| timing.on.is_none() && timing.at.is_none() && timing.after.is_none() && timing.before.is_none())
    {
        *timing = given.revised(timing);
    }
    if let Some(Request::Free(asked, with)) =
        cx.focus.search.as_deref().filter(|_| !cx.focus.openings.is_empty() && timing.on.is_none())
    {
        if timing.lasting.is_none() && !timing.has_until() {
            timing.lasting.clone_from(&asked.lasting);
            timing.until_time = asked.until_time.clone().filter(|_| asked.at.is_some() && timing.at.is_none());
        }
        if patch.with.is_empty() {
            patch.with.clone_from(with);
        }
    }
    patch
}

/// Adds edits to the plan, and turns to their events.
pub fn propose(cx: Context, work: &mut Work, patch: &Patch, edits: Vec<EventEdit>) -> Step {
    let events = things(edits.iter().map(|edit| edit.event.clone()));
    for edit in edits {
        add(cx, work, patch, edit)?;
    }
    work.turn_to(cx, events);
    patch.timing.on.iter().for_each(|on| show::other_reading(cx, work, on));
    Ok(())
}

fn add(cx: Context, work: &mut Work, patch: &Patch, edit: EventEdit) -> Step {
    let (event, identity) = (&edit.event, Identity::of_event(&edit.event));
    writable(cx, event)?;
    let clashes = if patch.if_free { Context { plan: &work.plan, ..cx }.clashes(event) } else { Vec::new() };
    if let Some(other) = clashes.first() {
        let text = format!("{} would clash with {}, so I've left it.", quoted_title(event), cx.clock.event_line(other));
        work.answers.push(Answer::Remark(text, Some(Act::ShowedEvents)));
    } else if edit.before.as_ref() == Some(event) {
        if work.plan.action_on(&identity).is_some() {
            work.plan.revise(|action| {
                Some(action).filter(|action| action.event().map(Identity::of_event) != Some(identity.clone()))
            });
        }
        let text = format!("That changes nothing: you have {}.", cx.clock.event_line(&cx.with_names(event)));
        work.answers.push(Answer::Remark(text, Some(Act::ShowedEvents)));
    } else {
        work.plan.add(Action::Event(Arc::new(edit)));
    }
    Ok(())
}

fn writable(cx: Context, event: &Event) -> Step {
    match cx.memo.calendars(cx.world).iter().find(|calendar| calendar.id == event.calendar && calendar.read_only) {
        Some(calendar) => fail(format!("The calendar {} is read-only.", calendar.name)),
        None => Ok(()),
    }
}

/// How much of a series a set means. "All my yoga classes", with no days named, is the whole of it.
pub fn scope(set: &Set, event: &Event) -> Scope {
    let Some(filter) = set.filter().filter(|_| event.occurrence.is_some()) else { return Scope::Occurrence };
    let is_open = filter.all
        && filter.on.is_none()
        && filter.before.is_none()
        && filter.order.is_none()
        && filter.among().is_none();
    let is_during = filter.tests.iter().any(|test| matches!(test, Test::During(_)));
    match filter.reach {
        Some(Reach::Series) => Scope::Series,
        Some(Reach::Onward) => Scope::Onward,
        None if is_open && !is_during && filter.after.is_some() => Scope::Onward,
        None if is_open && !is_during => Scope::Series,
        None => Scope::Occurrence,
    }
}

/// The plan's edit of an event, or a new one.
pub fn edit_of(work: &Work, event: &Event) -> EventEdit {
    match work.plan.action_on(&Identity::of_event(event)) {
        Some(Action::Event(edit)) => (**edit).clone(),
        _ => EventEdit::new(Some(event.clone()), event.clone()),
    }
}

pub fn change(cx: Context, work: &mut Work, set: &Set, events: Vec<Event>, patch: &Patch) -> Step {
    let mut changed = Vec::new();
    for event in &events {
        if events.len() > 1
            && work.plan.action_over(event).is_some()
            && work.plan.action_on(&Identity::of_event(event)).is_none()
        {
            continue;
        }
        let mut edit = edit_of(work, event);
        let is_revised = work.plan.action_on(&Identity::of_event(event)).is_some();
        let is_of_series = patch.timing.every.is_some() || patch.timing.ending.is_some() || patch.calendar.is_some();
        edit.scope = match scope(set, event) {
            Scope::Occurrence if is_of_series && event.occurrence.is_some() && edit.scope == Scope::Occurrence => {
                Scope::Series
            }
            Scope::Occurrence => edit.scope,
            scope => scope,
        };
        if patch.is_empty() && !(is_revised && edit.scope != Scope::Occurrence) {
            cx.noting(things(events.clone()));
            let what =
                and(events.iter().take(5).map(|event| format!("{} {}", quoted_title(event), cx.clock.when(event))));
            return ask_when(format!(
                "What should change about {what}? Give me a new day or time, or any other detail."
            ));
        }
        if patch.clear.contains(&Detail::Repeat) && edit.before.is_some() {
            end_series(cx, work, event)?;
            continue;
        }
        writable(cx, event)?;
        // Each event that moves finds the ones before it in their new places.
        let plan = std::mem::take(&mut work.plan);
        let applied = apply(Context { plan: &plan, ..cx }, work, patch, &mut edit, false);
        work.plan = plan;
        applied?;
        changed.push(edit.event.clone());
        add(cx, work, patch, edit)?;
    }
    work.turn_to(cx, things(changed));
    patch.timing.on.iter().for_each(|on| show::other_reading(cx, work, on));
    Ok(())
}

/// Deletes the occurrences after this one.
fn end_series(cx: Context, work: &mut Work, event: &Event) -> Step {
    let Period { from, to } = cx.clock.whole(event.start.date(), plus_days(event.start.date(), HORIZON));
    match cx.world.occurrences(&event.key, &from, &to).into_iter().find(|other| other.occurrence > event.occurrence) {
        Some(next) => delete(cx, work, vec![(next, Scope::Onward)]),
        None => fail(format!("{} does not come again.", quoted_title(event))),
    }
}

pub fn delete(cx: Context, work: &mut Work, events: Vec<(Event, Scope)>) -> Step {
    let mut deleted = Vec::new();
    for (event, scope) in events {
        let identity = Identity::of_event(&event);
        let (event, scope) = match work.plan.action_on(&identity) {
            Some(Action::Event(edit)) if edit.before.is_none() => {
                work.plan.revise(|action| {
                    Some(action).filter(|action| !action.things().iter().any(|thing| thing.identity() == identity))
                });
                work.answers.push(Answer::Remark(
                    format!("OK, I won't add {}.", quoted_title(&event)),
                    Some(Act::DroppedProposal),
                ));
                continue;
            }
            Some(Action::Event(edit)) => {
                (edit.before.clone().unwrap_or(event), if scope == Scope::Occurrence { edit.scope } else { scope })
            }
            Some(Action::Delete(_, old)) if scope == Scope::Occurrence => (event, *old),
            None if work.plan.removes(&event) => continue,
            _ => (event, scope),
        };
        writable(cx, &event)?;
        if scope != Scope::Occurrence && cx.revising {
            work.plan.revise(|action| {
                Some(action).filter(|action| action.event().is_none_or(|other| other.key != event.key))
            });
        }
        work.plan.add(Action::Delete(Arc::new(event.clone()), scope));
        deleted.push(event);
    }
    work.turn_to(cx, things(deleted));
    Ok(())
}

/// Gives an event what a patch says. A `fresh` one has no time yet.
pub fn apply(cx: Context, work: &mut Work, patch: &Patch, edit: &mut EventEdit, fresh: bool) -> Step {
    let event = &mut edit.event;
    let said = |words: Option<&Words>, other: &Option<String>| match words {
        Some(words) => text::of(cx, words).map(Some),
        None => Ok(other.as_deref().map(|text| unquoted(text).to_owned())),
    };
    if let Some(title) =
        said(patch.title.as_ref().or(patch.subject.as_ref()), &patch.name)?.filter(|title| !title.is_empty())
    {
        event.title = one_line(&title);
    }
    details(cx, patch, event)?;
    if let Some(place) = said(patch.place.as_ref(), &patch.address)? {
        event.location = one_line(&place);
    }
    for who in &patch.without {
        let leaving = find::among(cx, who, &things(cx.cards(&event.attendees)))?;
        let leaving =
            if leaving.len() > 1 && who.name().is_some() { find::targets(cx, who, Kind::People)? } else { leaving };
        if leaving.is_empty() && cx.it.is_none() && !work.plan.needs_yes {
            let name = who.name().map_or_else(
                || people::everyone(cx, who).map(|all| and(all.iter().map(name_of))),
                |name| Ok(name.into()),
            )?;
            return fail(format!("{name} is not invited to {}.", quoted_title(event)));
        }
        event.attendees.retain(|guest| !leaving.iter().filter_map(Thing::person).any(|person| owns(&person, guest)));
    }
    // Without an address they can't be attendees, but the event should still say who it is with.
    let mut unnamed = invite(cx, patch, event)?;
    unnamed.retain(|name| !Name::new(name).is_in(&words(&event.title)));
    if !unnamed.is_empty() {
        let joint = if event.title.contains(" with ") { "and" } else { "with" };
        event.title = one_line(&format!("{} {joint} {}", event.title, and(unnamed.clone())));
    }

    // "For six weeks" with no cycle repeats weekly from a weekday, and otherwise daily.
    let mut timing = patch.timing.clone();
    if fresh && timing.ending.is_some() && timing.every.is_none() {
        timing.every = Some((
            1,
            vec![if timing.on.as_ref().and_then(Days::weekday).is_some() { Cycle::Week } else { Cycle::Day }],
        ));
    }
    if fresh || !timing.is_empty() {
        schedule::schedule(cx, &timing, !patch.with.is_empty(), edit, fresh)?;
    }
    if edit.before.is_none() || timing.every.is_some() || timing.ending.is_some() {
        edit.event.repeat = repeat::rule(cx, &timing, edit.event.repeat.as_ref(), edit.event.start.date())?;
    }
    if !unnamed.is_empty() {
        work.answers.push(Answer::remark(format!(
            "I have no address for {}, so I've put the name in the title.",
            and(unnamed)
        )));
    }
    Ok(())
}

/// Notes, alarms, the calendar, and showing as free.
fn details(cx: Context, patch: &Patch, event: &mut Event) -> Step {
    for detail in &patch.clear {
        match detail {
            Detail::Notes => event.notes.clear(),
            Detail::Alarm => event.alarms.clear(),
            Detail::Place | Detail::Address => event.location.clear(),
            Detail::Repeat => event.repeat = None,
            _ => return fail("That is not something that an event has."),
        }
    }
    if patch.deliver.is_some() || !patch.attach.is_empty() || !patch.detach.is_empty() || patch.phone.is_some() {
        return fail("An event has no attachments, number or sending time. I can put words in its notes.");
    }
    let body = if let Some(Body::Words(words)) = &patch.body { Some(words) } else { None };
    let notes = patch.notes.iter().chain(body).cloned().map(Edit::Append);
    for edit in notes.chain(patch.edits.iter().cloned()) {
        rewrite::apply(cx, &edit, &mut [&mut event.notes, &mut event.title, &mut event.location], "event")?;
    }
    if !patch.alarms.is_empty() {
        let minutes =
            patch.alarms.iter().map(|alarm| alarm.as_ref().map_or(Ok(USUAL_ALARM), |length| days::minutes(cx, length)));
        event.alarms = minutes.collect::<Step<_>>()?;
        event.alarms.sort_unstable();
        event.alarms.dedup();
    }
    if let Some(name) = &patch.calendar {
        event.calendar = places::calendar(cx, name)?.id;
    }
    event.transparent = patch.transparent.unwrap_or(event.transparent);
    Ok(())
}

/// Adds the patch's people as attendees, and returns the names of those who have no address.
fn invite(cx: Context, patch: &Patch, event: &mut Event) -> Step<Vec<String>> {
    let mut unreachable = Vec::new();
    for who in [&patch.with, &patch.to, &patch.cc, &patch.bcc].into_iter().flatten() {
        let people = match people::everyone(cx, who) {
            Err(Stop::Ask(_, asks)) if matches!(&*asks, Asks::Which(about, none) if none.is_empty() && about == cx.meant(who)) =>
            {
                unreachable
                    .extend(cx.meant(who).name().map(|name| unquoted(name).to_owned()).filter(|name| !name.is_empty()));
                continue;
            }
            people => people?,
        };
        for person in people.iter().filter(|person| !cx.is_user(person)) {
            match address_of(person) {
                Some(address) => add_addresses(&mut event.attendees, [address]),
                None => unreachable.push(name_of(person)),
            }
        }
    }
    Ok(unreachable)
}
