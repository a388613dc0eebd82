//! The forms whose object is whatever is in play: `change that`, `delete that`, `refine`, `pick` and a stray yes.
//!
//! `docs/language.md` has the same rules as a table.

use super::{Work, calendar, contacts, filing, show, target_events, write};
use crate::execute::answer::Answer;
use crate::execute::find::{self, Context};
use crate::execute::focus::{Identity, Kind, Thing, distinct, identities, things};
use crate::execute::plan::Action;
use crate::execute::question::{Step, fail};
use crate::language::Act;
use crate::language::request::{Filing, Filter, FolderName, Patch, Request, Set, Test, Timing, Words, Writing};
use crate::world::Event;

/// What `change` is about.
enum InPlay<'a> {
    Draft,
    ProposedCard(&'a Action),
    Events,
    /// The message in view, which gets a reply or, with a recipient, is forwarded. With none, a new message.
    Letter(Writing),
    Contact,
    FreeTime,
    /// A search that found nothing to change.
    Search,
}

fn in_play<'a>(cx: Context<'a>, set: &Set, patch: &Patch) -> InPlay<'a> {
    let (focus, last) = (cx.focus, cx.plan.actions().last());
    let has_event = !focus.of(Kind::Events).current.is_empty() && focus.kind == Some(Kind::Events);
    let letter = || match focus.kind {
        Some(Kind::Messages) if !patch.to.is_empty() => InPlay::Letter(Writing::Forward(Set::That)),
        Some(Kind::Messages) if *set != Set::Draft => InPlay::Letter(Writing::Reply(Set::That)),
        _ => InPlay::Letter(Writing::New),
    };
    // Words can be edited in either, so they are the draft's only if it came last.
    let only_edits = Patch { edits: Vec::new(), ..patch.clone() }.is_empty();
    let for_draft = patch.is_for_draft() && !(only_edits && has_event && !matches!(last, Some(Action::Send(_))));
    let has_draft = cx.drafts.iter().any(|draft| !draft.is_kept);
    match set {
        Set::Draft if cx.drafts.is_empty() && write::named(cx, None).is_err() => letter(),
        Set::Draft => InPlay::Draft,
        _ if !set.is_pronoun() => InPlay::Events,
        _ if cx.plan.sends() && !patch.is_for_event() && (for_draft || cx.plan.events().next().is_none()) => {
            InPlay::Draft
        }
        _ if let Some(card @ Action::Card(..)) = last => InPlay::ProposedCard(card),
        _ if cx.plan.events().next().is_some() => InPlay::Events,
        _ if has_draft && !patch.is_for_event() && (for_draft || !has_event) => InPlay::Draft,
        _ if cx.plan.sends() && !has_event => InPlay::Draft,
        _ if for_draft && !has_event && (patch.body.is_some() || !patch.to.is_empty() || cx.drafts.is_empty()) => {
            letter()
        }
        _ if for_draft && !has_event => InPlay::Draft,
        _ if focus.kind == Some(Kind::People) && patch.is_for_card() => InPlay::Contact,
        _ if !has_event
            && matches!(focus.search.as_deref(), Some(Request::Free(..)))
            && focus.kind == Some(Kind::Events) =>
        {
            InPlay::FreeTime
        }
        _ if focus.kind.is_some_and(|kind| focus.of(kind).list.is_empty())
            && focus.search.is_some()
            && !patch.timing.is_empty() =>
        {
            InPlay::Search
        }
        _ => InPlay::Events,
    }
}

/// The events of the waiting plan that a set means.
fn proposed(cx: Context, set: &Set) -> Vec<Event> {
    let planned: Vec<Event> = cx.plan.events().cloned().collect();
    let is_planned = |event: &Event| cx.plan.action_on(&Identity::of_event(event)).is_some();
    let current = Vec::from_iter(cx.focus.of(Kind::Events).current.iter().filter_map(Thing::event).filter(is_planned));
    match set {
        _ if planned.is_empty() => planned,
        Set::Those => planned,
        Set::That if current.is_empty() => planned[planned.len() - 1..].to_vec(),
        Set::That => current,
        Set::Events(filter) if filter.order.is_none() && !filter.all => {
            let fitting = |events: Vec<Thing>| find::picked(cx, set, &events).unwrap_or_default();
            let now = Some(fitting(things(planned))).filter(|found| !found.is_empty());
            Vec::from_iter(
                now.unwrap_or_else(|| fitting(things(cx.plan.events_as_they_were().cloned())))
                    .iter()
                    .filter_map(Thing::event),
            )
        }
        _ if set.counts() && planned.len() > 1 => {
            Vec::from_iter(find::picked(cx, set, &things(planned)).unwrap_or_default().iter().filter_map(Thing::event))
        }
        _ => Vec::new(),
    }
}

/// Whether a request revises the waiting plan, which `cx` holds. Otherwise that lapses.
pub fn is_about_plan(cx: Context, request: &Request) -> bool {
    match request {
        Request::Change(set, patch) => match in_play(cx, set, patch) {
            InPlay::Draft => cx.plan.sends(),
            InPlay::ProposedCard(_) => true,
            InPlay::Events => !proposed(cx, set).is_empty(),
            InPlay::Letter(_) | InPlay::Contact | InPlay::FreeTime | InPlay::Search => false,
        },
        Request::Delete(set) | Request::Invite(set) | Request::Answer(_, set, _) => !proposed(cx, set).is_empty(),
        Request::Write(writing, patch) => write::continues(cx, writing, patch),
        Request::SaveContact(Some(Set::Them | Set::That), _) => {
            matches!(cx.plan.actions().last(), Some(Action::Card(..)))
        }
        Request::Keep => cx.plan.sends(),
        Request::Pick(_) => true,
        _ => false,
    }
}

fn events_meant(cx: Context, work: &mut Work, set: &Set) -> Step<Vec<Event>> {
    match if cx.revising { proposed(cx, set) } else { Vec::new() } {
        none if none.is_empty() => target_events(cx, work, set),
        proposed => Ok(proposed),
    }
}

pub fn change(cx: Context, work: &mut Work, set: &Set, patch: &Patch) -> Step {
    if let Set::Mail(_) = set {
        return write::edit_named(cx, work, set, patch);
    }
    match in_play(cx, set, patch) {
        InPlay::Draft => write::edit_latest(cx, work, patch),
        InPlay::ProposedCard(Action::Card(before, card)) => contacts::revise(work, before.as_deref(), card, patch),
        InPlay::Letter(writing) => write::write(cx, work, &writing, patch),
        InPlay::Contact => contacts::save(cx, work, Some(&Set::Them), patch),
        InPlay::FreeTime if patch.title.is_some() || patch.place.is_some() => calendar::create(cx, work, patch),
        InPlay::FreeTime => free_again(cx, work, &patch.timing, &patch.with),
        InPlay::Search => search_again(cx, work, &patch.into()),
        InPlay::Events | InPlay::ProposedCard(_) => {
            let events = events_meant(cx, work, set)?;
            // Someone who is not on every one of several events is taken off those that have them.
            work.plan.needs_yes |= events.len() > 1;
            calendar::change(cx, work, set, events, patch)
        }
    }
}

pub fn delete(cx: Context, work: &mut Work, set: &Set) -> Step {
    let kind = if cx.revising { Kind::Events } else { find::kind(cx, set, None)? };
    match kind {
        Kind::People => contacts::forget(cx, work, set),
        Kind::Messages | Kind::Parts => filing::file(cx, work, &Filing::Move(FolderName::Trash), set),
        Kind::Events => {
            let events = events_meant(cx, work, set)?;
            if cx.revising && !set.is_pronoun() {
                // Naming one of several proposed deletions narrows the proposal to it.
                let named = identities(&things(events.clone()));
                let stays = |action: &Action| !matches!(action, Action::Delete(event, _) if !named.contains(&Identity::of_event(event)));
                work.plan.revise(|action| Some(action).filter(stays));
            }
            calendar::delete(
                cx,
                work,
                events.into_iter().map(|event| (event.clone(), calendar::scope(set, &event))).collect(),
            )
        }
    }
}

fn free_again(cx: Context, work: &mut Work, timing: &Timing, with: &[Set]) -> Step {
    let Some(Request::Free(old, old_with)) = cx.focus.search.as_deref() else { return Ok(()) };
    show::free(cx, work, &old.revised(timing), if with.is_empty() { old_with } else { with })
}

pub fn search_again(cx: Context, work: &mut Work, new: &Filter) -> Step {
    let is_of_mail = |test: &Test| {
        matches!(test, Test::Unread | Test::Flagged | Test::Attached | Test::File(_) | Test::Awaiting | Test::Answered)
    };
    let only_mail = new.folder.is_some() || new.tests.iter().any(is_of_mail);
    let person = new.with.first().or(new.from.first());
    let (set, aspect, zone) = match cx.focus.search.as_deref() {
        Some(Request::Free(..)) if new.words.is_none() && new.from.is_empty() && !only_mail => {
            return free_again(cx, work, &Patch::from(new).timing, &new.with);
        }
        Some(Request::WhichDay(_, zone)) if let Some(on) = &new.on => {
            return show::which_day(cx, work, on, zone.as_ref());
        }
        Some(Request::Show(set, aspect, zone)) => (Some(set), *aspect, zone.as_ref()),
        Some(Request::Read(set)) => (Some(set), None, None),
        _ => (None, None, None),
    };
    let search = match (set, person) {
        (Some(Set::Mail(old)), _) => {
            let by_sender = Filter { from: [&new.with[..], &new.from].concat(), with: Vec::new(), ..new.clone() };
            Set::Mail(Box::new(old.refined(&by_sender)))
        }
        (Some(Set::Events(old)), _) if !only_mail => {
            let by_guest = Filter { with: [&new.with[..], &new.from].concat(), from: Vec::new(), ..new.clone() };
            // Another event altogether is not on the first one's day.
            Set::Events(Box::new(if old.words.is_some() && new.words.is_some() {
                by_guest
            } else {
                old.refined(&by_guest)
            }))
        }
        (Some(Set::People(old)), None) => Set::People(Box::new(old.refined(new))),
        (Some(Set::Related(relation, _)), Some(person)) => Set::Related(*relation, Box::new(person.clone())),
        (Some(Set::Named(_)), Some(person)) => person.clone(),
        (Some(Set::Attendees(of, _)), None) if let [Test::Response(response)] = new.tests[..] => {
            Set::Attendees(of.clone(), Some(response))
        }
        (Some(old), _)
            if !new.is_timed() && !only_mail && find::kind(cx, old, None).is_ok_and(|kind| kind == Kind::People) =>
        {
            Set::People(Box::new(Filter {
                tests: [vec![Test::Among(vec![old.clone()])], new.tests.clone()].concat(),
                ..new.clone()
            }))
        }
        (Some(old @ Set::Thread(_)), _) => Set::Mail(Box::new(Filter {
            tests: [vec![Test::Among(vec![old.clone()])], new.tests.clone()].concat(),
            ..new.clone()
        })),
        _ if only_mail || !new.from.is_empty() || cx.focus.kind == Some(Kind::Messages) => {
            Set::Mail(Box::new(new.clone()))
        }
        _ => Set::Events(Box::new(new.clone())),
    };
    match cx.focus.search.as_deref() {
        Some(Request::Read(_)) => show::read(cx, work, &search),
        _ => show::show(cx, work, &search, aspect, zone),
    }
}

/// A `pick` that answers no question of ours.
pub fn pick(cx: Context, work: &mut Work, choice: &Set) -> Step {
    let mut planned = cx.plan.drafts().filter_map(|id| cx.drafts.iter().find(|draft| draft.id == id));
    if let Some(draft) =
        planned.find(|draft| !draft.is_complete()).or(write::in_front(cx).filter(|_| cx.plan.actions().len() == 1))
    {
        return write::pick(cx, work, draft, choice);
    }
    if !cx.plan.is_empty() {
        return narrow_plan(cx, work, choice);
    }
    if !cx.focus.openings.is_empty() {
        if let Set::Events(filter) = choice {
            return calendar::create(cx, work, &Patch::from(&**filter));
        }
        let at = match choice {
            Set::Numbers(ranges) => ranges.first().and_then(|(first, _)| (*first as usize).checked_sub(1)),
            Set::Final => Some(cx.focus.openings.len() - 1),
            _ => Some(0),
        };
        let Some(opening) = at.and_then(|at| cx.focus.openings.get(at)) else {
            return fail("There was no such free time.");
        };
        let mut focus = cx.focus.clone();
        focus.openings = vec![opening.clone()];
        return calendar::create(Context { focus: &focus, ..cx }, work, &Patch::default());
    }
    let described = |words: &str| Box::new(Filter { words: Some(Words::Text(words.into())), ..Filter::default() });
    match (cx.focus.numbered, choice.name()) {
        (Some(Kind::Messages), Some(words)) => show::read(cx, work, &Set::Mail(described(words))),
        (Some(Kind::Events), Some(words)) => show::show(cx, work, &Set::Events(described(words)), None, None),
        _ => show::show(cx, work, choice, None, None),
    }
}

/// "Only the second one", of a proposal with several parts.
fn narrow_plan(cx: Context, work: &mut Work, choice: &Set) -> Step {
    let options: Vec<Thing> = distinct(cx.plan.actions().iter().flat_map(Action::things));
    if let ([Thing::Event(_)], Set::Events(filter)) = (&options[..], choice) {
        return change(cx, work, &Set::That, &Patch::from(&**filter));
    }
    let of_one_kind =
        Vec::from_iter(options.iter().filter(|thing| Some(thing.kind()) == options.first().map(Thing::kind)).cloned());
    let picked = identities(&find::picked(cx, choice, if choice.counts() { &options } else { &of_one_kind })?);
    if picked.is_empty() {
        return work.tell(Answer::remark("That isn't one of them."));
    }
    work.plan.revise(|action| match action {
        Action::File(filing, messages) => {
            let kept: Vec<_> =
                messages.iter().filter(|message| picked.contains(&Identity::Message(message.key))).cloned().collect();
            (!kept.is_empty()).then(|| Action::File(filing, kept.into()))
        }
        action => Some(action).filter(|action| action.things().iter().all(|thing| picked.contains(&thing.identity()))),
    });
    Ok(())
}

/// A yes with no proposal before it books the free time just shown, and otherwise does nothing.
pub fn stray_yes(cx: Context, work: &mut Work) -> Step {
    if !cx.plan.is_empty() {
        return Ok(());
    }
    if !cx.focus.openings.is_empty() {
        return calendar::create(cx, work, &Patch::default());
    }
    let aside = if cx.drafts.iter().any(|draft| !draft.is_kept) {
        " Your draft is still open: say \"send it\" to see it again."
    } else {
        ""
    };
    work.tell(Answer::Remark(format!("Nothing is waiting for a yes.{aside}"), Some(Act::Idle)))
}
