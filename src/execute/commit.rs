//! From a plan to changes, and back to the plan as it is now if the world has moved on.

use std::collections::HashMap;
use std::sync::Arc;

use super::clock::Period;
use super::draft::{Draft, Origin};
use super::find::{Context, stored};
use super::focus::{Focus, Identity, Kind, Thing};
use super::notices::{self, Telling};
use super::plan::{Action, EventEdit, Filing, Plan, Rsvp};
use crate::world::{Address, Attachment, Change, Event, Notice, Person, World};

/// In the order of the plan, but with invitations last, so that they carry what every step has done.
pub fn changes(cx: Context, plan: &Plan) -> Vec<Change> {
    let (mut changes, mut requests) = (Vec::new(), Vec::new());
    for action in plan.actions() {
        for Telling { event, notice, letter } in notices::tellings(cx, plan, action) {
            if notice == Notice::Request { &mut requests } else { &mut changes }.push(Change::Tell {
                event: Box::new(event),
                notice,
                letter,
            });
        }
        changes.extend(match action {
            Action::Event(edit) => vec![match (**edit).clone() {
                EventEdit { before: None, event, .. } => Change::AddEvent(event),
                EventEdit { before: Some(before), event, scope, .. } => {
                    Change::EditEvent { before: Box::new(before), after: Box::new(event), scope }
                }
            }],
            Action::Delete(event, scope) => vec![Change::DeleteEvent { event: (**event).clone(), scope: *scope }],
            Action::Answer(rsvp) => {
                let (letter, Rsvp { event, mailed, answer, scope, note }) =
                    (notices::answer(cx, rsvp), (**rsvp).clone());
                vec![Change::Answer { event: Box::new(event), mailed, answer, scope, note, letter }]
            }
            Action::File(filing, messages) => Vec::from_iter(messages.iter().map(|message| match filing {
                Filing::MoveTo(folder) => Change::Move(message.key, folder.clone()),
                Filing::Flagged(flagged) => Change::Flag(message.key, *flagged),
                Filing::Unread(unread) => Change::MarkUnread(message.key, *unread),
                Filing::Snoozed(until) => Change::Snooze(message.key, *until),
            })),
            Action::NewFolder(folder) => vec![Change::NewFolder(folder.clone())],
            Action::Save(part, path) => vec![Change::SavePart(part.clone(), path.clone())],
            Action::Card(before, after) => {
                vec![Change::SaveCard {
                    before: before.as_deref().cloned().map(Box::new),
                    after: Box::new((**after).clone()),
                }]
            }
            Action::Forget(person) => vec![Change::DeleteCard((**person).clone())],
            Action::Send(id) => Vec::from_iter(cx.drafts.iter().filter(|draft| draft.id == *id).map(|draft| {
                let answers = if let Origin::Reply(original) = &draft.origin {
                    cx.world.message(original.key).map(|one| one.key)
                } else {
                    None
                };
                Change::Send { letter: draft.letter(cx.clock), draft: draft.file, answers, due: draft.due }
            })),
            Action::Invite(_) | Action::Open(_) => Vec::new(),
        });
    }
    changes.extend(requests);
    changes
}

/// Turns to what a plan has made, as the world now has it. A changed thing keeps its number.
pub fn follow(world: &dyn World, plan: &Plan, sent: &[Draft], focus: &mut Focus) {
    let made = |action: &Action| match action {
        Action::Event(edit) => {
            let Event { id, title, start, end, calendar, key, .. } = &edit.event;
            let own = world.occurrences(key, start, end).into_iter().find(|other| other.start == *start);
            // A new event, a series that was split and one that changed calendars are in another file.
            let elsewhere = || {
                let there = world.events(start, end).into_iter().filter(|other| other.start == *start);
                there
                    .filter(|other| other.id == *id || other.title == *title)
                    .max_by_key(|other| (other.id == *id, other.calendar == *calendar))
            };
            Some((Identity::of_event(&edit.event), Thing::from(own.or_else(elsewhere)?)))
        }
        Action::Answer(rsvp) => {
            let there =
                world.events(&rsvp.event.start, &rsvp.event.end).into_iter().find(|other| other.id == rsvp.event.id);
            Some((Identity::of_event(&rsvp.event), there?.into()))
        }
        Action::Card(_, card) => {
            let is_it = |other: &&Person| other.name == card.name && other.emails == card.emails;
            Some((Identity::of_person(card), world.people().iter().find(is_it)?.clone().into()))
        }
        _ => None,
    };
    let made: HashMap<Identity, Thing> = plan.actions().iter().filter_map(made).collect();
    for kind in [Kind::Events, Kind::People].into_iter().filter(|_| !made.is_empty()) {
        focus.renew(kind, |thing| made.get(&thing.identity()).cloned());
    }
    // After a reply or a forward, "it" is the message that was answered or passed on.
    if let (Some(draft), Some(Action::Send(_))) = (sent.last(), plan.actions().last()) {
        let copy = || world.messages().iter().find(|message| message.id == draft.id);
        let key = draft.original().or_else(copy).map(|message| message.key);
        focus.original = draft.original().map(|original| original.key).or(focus.original);
        if draft.original().is_some() || plan.events().next().is_none() {
            focus.turn_to(key.map(Thing::Message).into_iter().collect());
        }
    }
}

/// The same intent towards things as they are now. Whatever is gone is left out.
pub fn rebase(world: &dyn World, plan: &mut Plan, drafts: &mut [Draft]) {
    let card = |old: &Person| world.people().iter().find(|card| card.key == old.key).cloned();
    plan.revise(|action| {
        Some(match action {
            Action::Event(ref edit) if let Some(before) = &edit.before => {
                let now = stored(world, before)?;
                Action::Event(Arc::new(EventEdit {
                    event: replayed(before, &edit.event, &now),
                    before: Some(now),
                    ..(**edit).clone()
                }))
            }
            Action::Delete(event, scope) => Action::Delete(Arc::new(stored(world, &event)?), scope),
            Action::Invite(event) if event.version != 0 => Action::Invite(Arc::new(stored(world, &event)?)),
            Action::Answer(rsvp) => match rsvp.mailed {
                Some(key) => world.message(key).map(|_| Action::Answer(rsvp))?,
                None => Action::Answer(Arc::new(Rsvp { event: stored(world, &rsvp.event)?, ..(*rsvp).clone() })),
            },
            Action::File(filing, messages) => {
                let left: Arc<[_]> =
                    messages.iter().filter_map(|message| world.message(message.key).cloned()).collect();
                (!left.is_empty()).then_some(Action::File(filing, left))?
            }
            Action::Save(part, path) => {
                world.message(part.message)?;
                let path = world.place_for(path.parent().and_then(|parent| parent.to_str()), &part.name, &[]).ok()?;
                Action::Save(part, path)
            }
            Action::Card(Some(before), after) => {
                let now = card(&before)?;
                Action::Card(Some(Arc::new(now.clone())), Arc::new(merged(&before, &after, now)))
            }
            Action::Forget(person) => Action::Forget(Arc::new(card(&person)?)),
            other => other,
        })
    });
    for draft in drafts {
        if draft.file.is_some_and(|key| world.message(key).is_none()) {
            (draft.file, draft.saved) = (None, None);
        }
        let found = |attachment: Attachment| match attachment {
            Attachment::File(old) => world
                .files_named(old.path.to_str()?)
                .into_iter()
                .find(|file| file.path == old.path)
                .map(Attachment::File),
            Attachment::Part(part) => world.message(part.message).map(|_| Attachment::Part(part)),
        };
        draft.attachments = std::mem::take(&mut draft.attachments).into_iter().filter_map(found).collect();
    }
}

/// The value that was asked for if one was, and else the present one.
fn kept<T: PartialEq + Clone>(before: &T, after: &T, now: &T) -> T {
    if before == after { now } else { after }.clone()
}

/// Gives `now` what differs between `before` and `after`.
fn replayed(before: &Event, after: &Event, now: &Event) -> Event {
    let start = kept(&before.start.date(), &after.start.date(), &now.start.date()).to_datetime(kept(
        &before.start.time(),
        &after.start.time(),
        &now.start.time(),
    ));
    let start = start.to_zoned_datetime(after.start.time_zone().clone()).unwrap_or_else(|_| after.start.clone());
    let length = |event: &Event| event.end.duration_since(&event.start);
    let end = start.saturating_add(kept(&length(before), &length(after), &length(now)));
    let Period { from: start, to: end } = if after.all_day || now.all_day {
        kept(&Period::of(before), &Period::of(after), &Period::of(now))
    } else {
        Period { from: start, to: end }
    };
    let stays = |guest: &&Address| after.attendees.contains(guest) || !before.attendees.contains(guest);
    let mut attendees: Vec<_> = now.attendees.iter().filter(stays).cloned().collect();
    super::find::people::add_addresses(
        &mut attendees,
        after.attendees.iter().filter(|guest| !before.attendees.contains(guest)).cloned(),
    );
    Event {
        start,
        end,
        attendees,
        all_day: kept(&before.all_day, &after.all_day, &now.all_day),
        title: kept(&before.title, &after.title, &now.title),
        location: kept(&before.location, &after.location, &now.location),
        notes: kept(&before.notes, &after.notes, &now.notes),
        alarms: kept(&before.alarms, &after.alarms, &now.alarms),
        transparent: kept(&before.transparent, &after.transparent, &now.transparent),
        repeat: kept(&before.repeat, &after.repeat, &now.repeat),
        calendar: kept(&before.calendar, &after.calendar, &now.calendar),
        ..now.clone()
    }
}

/// Likewise for a card.
fn merged(before: &Person, after: &Person, now: Person) -> Person {
    Person {
        name: kept(&before.name, &after.name, &now.name),
        emails: kept(&before.emails, &after.emails, &now.emails),
        nicknames: kept(&before.nicknames, &after.nicknames, &now.nicknames),
        phones: kept(&before.phones, &after.phones, &now.phones),
        manager: kept(&before.manager, &after.manager, &now.manager),
        job: kept(&before.job, &after.job, &now.job),
        company: kept(&before.company, &after.company, &now.company),
        office: kept(&before.office, &after.office, &now.office),
        zone: kept(&before.zone, &after.zone, &now.zone),
        key: now.key,
    }
}
