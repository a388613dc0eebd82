//! Copying, swapping, splitting and merging events.

use jiff::SignedDuration;

use super::calendar::{self, blank, edit_of, propose};
use super::{Work, target_events};
use crate::execute::find::people::add_addresses;
use crate::execute::find::times::{self, Hints};
use crate::execute::find::{Context, days, text};
use crate::execute::focus::{Identity, Kind, things};
use crate::execute::plan::EventEdit;
use crate::execute::question::{Step, ask_when, fail};
use crate::execute::wording::{one_line, quoted_title};
use crate::language::request::{At, Filter, Patch, Set};
use crate::world::{Event, Scope};

/// A new event of the user's own, like one that there is.
fn like(cx: Context, event: &Event) -> Event {
    let Event { start, end, all_day, location, notes, alarms, transparent, mut attendees, .. } = event.clone();
    add_addresses(&mut attendees, event.organiser.clone());
    let new = blank(cx, &event.title);
    let is_writable =
        cx.memo.calendars(cx.world).iter().any(|calendar| calendar.id == event.calendar && !calendar.read_only);
    let calendar = if is_writable { event.calendar.clone() } else { new.calendar.clone() };
    Event { start, end, all_day, location, notes, alarms, transparent, attendees, calendar, ..new }
}

/// Each once, earliest first.
fn all_of(cx: Context, work: &mut Work, sets: &[Set]) -> Step<Vec<Event>> {
    let mut events = Vec::new();
    for set in sets {
        // One search that is to give several needs no `all`.
        let several = match set {
            Set::Events(filter) if sets.len() == 1 => Set::Events(Box::new(Filter { all: true, ..(**filter).clone() })),
            Set::That if sets.len() == 1 => Set::Those,
            _ => set.clone(),
        };
        events.extend(target_events(cx, work, &several)?);
    }
    events.sort_by_key(|event| (event.start.timestamp(), event.id.clone()));
    events.dedup_by_key(|event| Identity::of_event(event));
    match events.iter().find(|event| event.all_day) {
        Some(event) if events.iter().any(|other| !other.all_day) => {
            fail(format!("{} takes the whole day.", quoted_title(event)))
        }
        _ => Ok(events),
    }
}

pub fn copy(cx: Context, work: &mut Work, set: &Set, patch: &Patch) -> Step {
    let mut edits = Vec::new();
    for event in target_events(cx, work, set)? {
        if patch.timing.is_empty() && patch.calendar.is_none() {
            return ask_when(format!("When should the copy of {} be?", quoted_title(&event)));
        }
        let mut edit = EventEdit::new(None, like(cx, &event));
        calendar::apply(cx, work, patch, &mut edit, false)?;
        edits.push(edit);
    }
    propose(cx, work, patch, edits)
}

/// Each keeps its length.
pub fn swap(cx: Context, work: &mut Work, sets: &[Set]) -> Step {
    let events = all_of(cx, work, sets)?;
    let [one, other] = &events[..] else {
        return fail(format!("Swapping takes two events, and that is {}.", events.len()));
    };
    let edits = [(one, other), (other, one)].map(|(event, to)| {
        let mut edit = edit_of(work, event);
        (edit.event.start, edit.event.end) =
            (to.start.clone(), to.start.saturating_add(event.end.duration_since(&event.start)));
        edit
    });
    propose(cx, work, &Patch::default(), edits.into())
}

pub fn split(cx: Context, work: &mut Work, set: &Set, patch: &Patch) -> Step {
    let mut edits = Vec::new();
    for event in target_events(cx, work, set)? {
        let cut = match (&patch.timing.at, &patch.timing.lasting) {
            _ if event.all_day => return fail(format!("{} takes the whole day.", quoted_title(&event))),
            (Some(At::Time(time)), _) => {
                let hints = Hints { title: "", near: Some(event.start.time()) };
                times::exact(cx, cx.clock.plausible(&times::moment(cx, time)?, event.start.date(), hints))?
            }
            (_, Some(length)) => event.start.saturating_add(days::span(cx, length)?),
            _ => event
                .start
                .saturating_add(SignedDuration::from_mins(event.end.duration_since(&event.start).as_mins() / 2)),
        };
        if cut <= event.start || cut >= event.end {
            return ask_when(format!(
                "{} is {}. At what time should it be split?",
                quoted_title(&event),
                cx.clock.when(&event)
            ));
        }
        let mut first = edit_of(work, &event);
        first.event.end = cut.clone();
        edits.extend([first, EventEdit::new(None, Event { start: cut, ..like(cx, &event) })]);
    }
    let halves = things(edits.iter().map(|edit| edit.event.clone()));
    propose(cx, work, &Patch::default(), edits)?;
    work.focus.list(Kind::Events, halves);
    Ok(())
}

/// The first takes in the others: their guests, their notes, and their length beyond any overlap.
pub fn merge(cx: Context, work: &mut Work, sets: &[Set], patch: &Patch) -> Step {
    let events = all_of(cx, work, sets)?;
    let [first, others @ ..] = &events[..] else { return Ok(()) };
    if others.is_empty() {
        return fail(format!("There is nothing to merge {} with.", quoted_title(first)));
    }
    let (mut edit, mut reached) = (edit_of(work, first), first.end.clone());
    let merged = &mut edit.event;
    for other in others {
        let more = other.end.duration_since(&reached.clone().max(other.start.clone())).max(SignedDuration::ZERO);
        (merged.end, reached) = (merged.end.saturating_add(more), reached.max(other.end.clone()));
        add_addresses(&mut merged.attendees, other.attendees.iter().chain(&other.organiser).cloned());
        if !merged.notes.contains(&other.notes) {
            merged.notes = format!("{}\n{}", merged.notes, other.notes).trim().to_owned();
        }
    }
    if let Some(title) = &patch.title {
        merged.title = one_line(&text::of(cx, title)?);
    }
    calendar::delete(cx, work, others.iter().map(|other| (other.clone(), Scope::Occurrence)).collect())?;
    propose(cx, work, patch, vec![edit])
}
