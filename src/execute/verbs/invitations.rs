//! Answering invitations, and mailing ours.

use std::sync::Arc;

use super::calendar::{self, scope};
use super::{Work, target_events};
use crate::execute::answer::Answer;
use crate::execute::find::events::is_vague;
use crate::execute::find::{self, Context, text};
use crate::execute::focus::{Kind, Thing, things};
use crate::execute::plan::{Action, Rsvp};
use crate::execute::question::{Choice, Step, Stop, fail, which};
use crate::execute::wording::{quoted_title, short_address};
use crate::language::request::{Body, Filter, Patch, Response, Set, Test};
use crate::world::{Attendance, Event, Invitation, Scope};

pub fn answer(cx: Context, work: &mut Work, response: Response, set: &Set, patch: &Patch) -> Step {
    let answer = match response {
        Response::Accepted => Attendance::Accepted,
        Response::Declined => Attendance::Declined,
        Response::Maybe | Response::Unanswered => Attendance::Tentative,
    };
    let note = if let Some(Body::Words(words)) = &patch.body { text::of(cx, words)? } else { String::new() };
    let (meant, mailed) = (meant(cx, work, set)?, cx.world.invitations(cx.clock.now));
    for event in &meant {
        // The mail has the last word on an event unless the calendar's copy is as new.
        let news = mailed.iter().find(|one| one.event.id == event.id && (one.stored.is_none() || one.is_news));
        if news.is_some_and(|one| one.cancelled) {
            return fail(format!("{} has been called off, so there is nothing to answer.", quoted_title(event)));
        }
        let rsvp = match (news, &event.organiser) {
            (Some(one), _) => Rsvp {
                event: one.event.clone(),
                mailed: Some(one.message),
                answer,
                scope: Scope::Series,
                note: note.clone(),
            },
            (None, Some(_)) => {
                let is_whole = scope(set, event) != Scope::Occurrence
                    || find::kind(cx, set, None).is_ok_and(|kind| kind == Kind::Messages);
                Rsvp {
                    event: event.clone(),
                    mailed: None,
                    answer,
                    scope: if is_whole { Scope::Series } else { Scope::Occurrence },
                    note: note.clone(),
                }
            }
            // There is nobody to answer, and not going to one's own event is calling it off.
            (None, None) if answer == Attendance::Declined => {
                work.answers.push(Answer::remark(format!(
                    "Nobody else organises {}, so declining it deletes it.",
                    quoted_title(event)
                )));
                calendar::delete(cx, work, vec![(event.clone(), scope(set, event))])?;
                continue;
            }
            (None, None) => {
                return fail(format!("{} is not an invitation: nobody else organises it.", quoted_title(event)));
            }
        };
        work.plan.add(Action::Answer(Arc::new(rsvp)));
    }
    work.turn_to(cx, things(meant));
    Ok(())
}

/// The events that an answer is to. Invitations that wait for one come before the rest.
fn meant(cx: Context, work: &mut Work, set: &Set) -> Step<Vec<Event>> {
    let waiting = Set::Events(Box::new(Filter {
        tests: vec![Test::Response(Response::Unanswered)],
        all: true,
        ..Filter::default()
    }));
    let mut open = find::find(cx, &waiting, None)?.things;
    let mailed = cx.world.invitations(cx.clock.now);
    let is_update = |one: &&Invitation| {
        one.is_news
            && !one.cancelled
            && !open.iter().any(|other| other.event().is_some_and(|other| other.id == one.event.id))
    };
    open.extend(things(Vec::from_iter(mailed.iter().filter(is_update).map(|one| one.event.clone()))));
    let fitting = |filter: &Filter, events: &[Thing]| find::picked(cx, &Set::Events(Box::new(filter.clone())), events);
    let in_mail = |found: Vec<Thing>| {
        let invitations =
            found.iter().filter_map(|thing| cx.world.invitation_in(cx.message(thing.message()?)?, cx.clock.now));
        // An outdated message stands for the calendar's copy.
        let stored = |one: &Invitation| {
            cx.world
                .occurrences(
                    one.stored.as_ref()?,
                    cx.clock.now,
                    &cx.clock.now.saturating_add(jiff::Span::new().years(2)),
                )
                .into_iter()
                .next()
        };
        things(invitations.take(100).map(|one| stored(&one).filter(|_| !one.is_news).unwrap_or(one.event)))
    };
    let is_event_in_view = cx.focus.kind == Some(Kind::Events);
    let found = match set {
        Set::Mail(filter) => {
            let by_mail = in_mail(find::find(cx, set, None).map(|found| found.things).unwrap_or_default());
            let is_open = |thing: &&Thing| thing.event().is_some_and(|event| event.answer.is_none());
            let unanswered: Vec<Thing> = by_mail.iter().filter(is_open).cloned().collect();
            // "Ken's invitation" may be in the calendar alone.
            let as_event = Filter {
                from: filter.from.clone(),
                words: filter.words.clone().or(filter.subject.clone()),
                ..Filter::default()
            };
            [unanswered, fitting(&as_event, &open)?, by_mail.into_iter().take(1).collect()]
                .into_iter()
                .find(|found| !found.is_empty())
                .unwrap_or_default()
        }
        Set::Events(filter) if set.is_plural() || filter.order.is_some() || (is_vague(filter) && is_event_in_view) => {
            Vec::new()
        }
        Set::Events(filter)
            if filter.on.is_some() && filter.words.is_none() && filter.from.is_empty() && filter.at.is_some() =>
        {
            Vec::new()
        }
        Set::Events(filter) => fitting(filter, &open)?,
        Set::The(words) => fitting(&Filter::described(words), &open)?,
        _ if find::kind(cx, set, None).is_ok_and(|kind| kind == Kind::Events) => Vec::new(),
        _ => {
            let shown = if cx.focus.kind == Some(Kind::Messages) || *set != Set::That {
                in_mail(find::find(cx, set, Some(Kind::Messages))?.things)
            } else {
                Vec::new()
            };
            if shown.is_empty() && *set == Set::That { open } else { shown }
        }
    };
    let picked = cx.choices.iter().find_map(|choice| {
        if let Choice::Picked(about, picked) = choice { (about == set).then_some(picked) } else { None }
    });
    let found = picked.cloned().unwrap_or(found);
    match found.len() {
        0 if !matches!(
            find::kind(cx, set, Some(Kind::Events).filter(|_| is_event_in_view || matches!(set, Set::The(_)))),
            Ok(Kind::Events)
        ) =>
        {
            fail("I can't find an invitation to answer there.")
        }
        // One that was declined is in the mail and not in the calendar.
        0 => target_events(cx, work, set).or_else(|stop| match (&stop, set.filter()) {
            (Stop::Fail(_), Some(filter)) => {
                let declined = fitting(filter, &things(mailed.iter().map(|one| one.event.clone())))?;
                if declined.len() == 1 { Ok(declined.iter().filter_map(Thing::event).collect()) } else { Err(stop) }
            }
            _ => Err(stop),
        }),
        count if count == 1 || set.is_plural() || picked.is_some() => {
            Ok(found.iter().filter_map(Thing::event).collect())
        }
        _ => which("Which invitation do you mean?", set, found),
    }
}

pub fn invite(cx: Context, work: &mut Work, set: &Set) -> Step {
    let events = target_events(cx, work, set)?;
    for event in &events {
        let title = quoted_title(event);
        if let Some(host) = &cx.with_names(event).organiser {
            return fail(format!("{} organises {title}, and only they can invite to it.", short_address(host)));
        }
        if event.attendees.is_empty() {
            return fail(format!("Nobody else is invited to {title}. Add someone first."));
        }
        if cx.clock.settings.server_tells {
            work.answers
                .push(Answer::remark(format!("Your calendar's server invites the guests of {title} when you sync.")));
        } else if !work
            .plan
            .actions()
            .iter()
            .any(|action| matches!(action, Action::Invite(other) if other.key == event.key))
        {
            work.plan.add(Action::Invite(Arc::new(event.clone())));
        }
    }
    work.turn_to(cx, things(events));
    Ok(())
}
