//! "It", "them", "the second one", "the rest", "the next one".

use jiff::ToSpan;

use super::events::HORIZON;
use super::{Context, It};
use crate::execute::clock::Period;
use crate::execute::focus::{Identity, Kind, Thing, distinct, identities, things};
use crate::execute::question::{Step, fail};
use crate::language::request::{Request, Set};
use crate::world::{Event, Folder, MessageKey};

/// The things at some places of a list, or `None` if it is too short.
pub fn counted(list: &[Thing], set: &Set) -> Option<Vec<Thing>> {
    match set {
        Set::Numbers(ranges) => {
            let part = |&(first, last): &(u32, u32)| list.get((first as usize).checked_sub(1)?..last as usize);
            Some(distinct(ranges.iter().map(part).collect::<Option<Vec<_>>>()?.concat()))
        }
        Set::Final => list.last().map(|last| vec![last.clone()]),
        _ => Some(list.to_vec()),
    }
}

/// As they are now.
pub fn referred(cx: Context, set: &Set, kind: Kind) -> Step<Vec<Thing>> {
    let view = cx.focus.of(kind);
    let without = |out: &dyn Fn(&Identity) -> bool| {
        Vec::from_iter(view.whole.iter().filter(|thing| !out(&thing.identity())).cloned())
    };
    let meant = match set {
        Set::It if let Some(It::Thing(thing)) = cx.it => vec![thing.clone()],
        Set::Those if view.current.len() < 2 && !view.group.is_empty() => view.group.to_vec(),
        Set::Rest if !view.whole.is_empty() => return Ok(renewed(cx, &without(&|one| view.handled.contains(one)))),
        Set::Other => {
            let current =
                if view.current.len() < view.whole.len() { identities(&view.current) } else { identities(&[]) };
            without(&|one| current.contains(one))
        }
        Set::Numbers(_) | Set::Final => numbered(cx, set, kind)?,
        _ => view.current.to_vec(),
    };
    let now = renewed(cx, &meant);
    match meant.first() {
        // A search that found nothing leaves "them" empty, and not unclear.
        None if *set == Set::Those && cx.focus.kind == Some(kind) => Ok(now),
        None if kind == Kind::People => fail("I'm not sure who you mean."),
        None => fail(format!("I'm not sure which {} you mean.", kind.noun())),
        Some(_) if now.is_empty() => fail(format!("That {} is no longer there.", kind.noun())),
        Some(_) => Ok(now),
    }
}

fn numbered(cx: Context, set: &Set, kind: Kind) -> Step<Vec<Thing>> {
    let view = cx.focus.of(kind);
    let proposed = if cx.revising && kind == Kind::Events { things(cx.plan.events().cloned()) } else { Vec::new() };
    // With no list to count in, "the second one" counts in the inbox and "the last one" is the newest.
    let inbox =
        || cx.messages().filter(|message| message.folder == Folder::Inbox).map(|message| Thing::Message(message.key));
    let shown = cx.focus.paging.filter(|paging| paging.kind == kind && *set == Set::Final).map(|paging| paging.shown);
    let found = match kind {
        _ if proposed.len() > 1 => counted(&proposed, set),
        Kind::Messages if view.list.is_empty() && *set == Set::Final => inbox().next().map(|newest| vec![newest]),
        Kind::Messages if view.list.is_empty() => counted(&Vec::from_iter(inbox()), set),
        _ if view.list.is_empty() => return Ok(Vec::new()),
        _ if view.list.len() == 1 => counted(&view.list, set).or_else(|| counted(&view.longer, set)),
        _ => counted(&view.list[..shown.unwrap_or(usize::MAX).min(view.list.len())], set),
    };
    found.map_or_else(|| fail("The last list has no such number."), Ok)
}

fn renewed(cx: Context, things: &[Thing]) -> Vec<Thing> {
    let renewed = |thing: &Thing| match thing {
        // An event that has been deleted still has guests to write to, and a time to fill.
        Thing::Event(event) => Some(cx.as_it_is(event).map_or_else(|| thing.clone(), Thing::from)),
        Thing::Message(key) => cx.message(*key).map(|_| thing.clone()),
        Thing::Person(person) if person.key.is_some() => {
            let mut card = cx.people().iter().find(|card| card.key == person.key)?.clone();
            card.emails.sort_by_key(|email| person.emails.first() != Some(email));
            Some(card.into())
        }
        Thing::Person(_) | Thing::Part(_) => Some(thing.clone()),
    };
    things.iter().filter_map(renewed).collect()
}

/// `original` or `draft`.
pub fn message(cx: Context, set: &Set) -> Step<MessageKey> {
    let current = || cx.focus.of(Kind::Messages).current.first().and_then(Thing::message);
    let key = if *set == Set::Draft {
        let kept = || cx.messages().find(|message| message.folder == Folder::Drafts).map(|message| message.key);
        cx.drafts.last().and_then(|draft| draft.file).or_else(kept)
    } else {
        let parent = || {
            let id = cx.message(current()?)?.references.last()?;
            cx.messages().find(|message| message.id == *id).map(|message| message.key)
        };
        cx.focus.original.filter(|key| Some(*key) == current()).or_else(parent).or(cx.focus.original).or_else(current)
    };
    let lack = if *set == Set::Draft { "There is no draft." } else { "I'm not sure which message you mean." };
    key.filter(|key| cx.message(*key).is_some()).map_or_else(|| fail(lack), Ok)
}

/// The one after or before the one in view.
pub fn neighbour(cx: Context, kind: Kind, after: bool) -> Step<Vec<Thing>> {
    let view = cx.focus.of(kind);
    let current = if let [current] = &view.current[..] { Some(current) } else { None };
    let beside = |row: &[Thing], current: &Thing| {
        let at = row.iter().position(|other| other.identity() == current.identity())?;
        row.get(if after { at + 1 } else { at.checked_sub(1)? }).cloned()
    };
    let is_listed = |current: &Thing| view.list.len() > 1 && identities(&view.list).contains(&current.identity());
    let next = match (kind, current) {
        (_, Some(current)) if is_listed(current) && (kind != Kind::Events || beside(&view.list, current).is_some()) => {
            beside(&view.list, current)
        }
        (_, Some(Thing::Event(event))) => next_event(cx, event, after)?,
        (Kind::Messages, Some(current @ Thing::Message(key))) => {
            // A message that was just filed away still marks a place in the inbox.
            let is_sent = cx.message(*key).is_some_and(|message| message.folder == Folder::Sent);
            let folder = if is_sent { Folder::Sent } else { Folder::Inbox };
            let row = cx.messages().filter(|other| other.folder == folder || other.key == *key);
            beside(&Vec::from_iter(row.map(|message| Thing::Message(message.key))), current)
        }
        (Kind::Messages, None) if view.list.is_empty() => {
            cx.messages().find(|message| message.folder == Folder::Inbox).map(|message| Thing::Message(message.key))
        }
        _ => view.list.first().cloned(),
    };
    let next = renewed(cx, next.as_slice());
    if next.is_empty() {
        fail(format!("There is no {} {}.", if after { "next" } else { "previous" }, kind.noun()))
    } else {
        Ok(next)
    }
}

/// The nearest that the last search describes, if this one was found by description, or else the nearest of all.
fn next_event(cx: Context, event: &Event, after: bool) -> Step<Option<Thing>> {
    let (start, reach) = (&event.start, HORIZON.days());
    let (from, to) =
        if after { (start.clone(), start.saturating_add(reach)) } else { (start.saturating_sub(reach), start.clone()) };
    let mut row = cx.events(&Period { from, to });
    row.retain(|other| {
        other.all_day == event.all_day && if after { other.start > *start } else { other.start < *start }
    });
    let mut row = things(row);
    if let Some(Request::Show(Set::Events(filter), ..)) = cx.focus.search.as_deref() {
        let description = super::events::description_of(filter);
        if !super::narrow(cx, &description, vec![event.clone().into()])?.things.is_empty() {
            row = super::narrow(cx, &description, row)?.things;
        }
    }
    Ok(if after { row.into_iter().next() } else { row.pop() })
}
