//! What each request does. A verb looks things up in a `Context` and adds to the `Work`: to the plan, the drafts, the
//! answers and the focus. It writes nothing.

mod calendar;
mod contacts;
mod filing;
mod fill;
mod invitations;
mod rearrange;
mod repeat;
mod revise;
mod rewrite;
mod schedule;
mod show;
mod write;

pub use revise::is_about_plan;
pub use write::{is_in_front, named as named_draft};

use super::answer::Answer;
use super::draft::Draft;
use super::find::{self, Context};
use super::focus::{Focus, Kind, Thing, things};
use super::plan::Plan;
use super::question::{Step, fail};
use crate::language::Act;
use crate::language::request::{Request, Set};
use crate::world::{Event, MessageKey};

/// What the requests of a turn have come to so far.
#[derive(Debug, Clone, Default)]
pub struct Work {
    pub plan: Plan,
    pub focus: Focus,
    /// Those that are open, the latest last.
    pub drafts: Vec<Draft>,
    /// Not yet put into words.
    pub answers: Vec<Answer>,
    /// The messages that have been shown in full.
    pub read: Vec<MessageKey>,
}

/// `cx` sees the work as it was before this request.
pub fn carry_out(cx: Context, work: &mut Work, request: &Request) -> Step {
    match request {
        Request::Show(set, aspect, zone) => show::show(cx, work, set, *aspect, zone.as_ref()),
        Request::ShowFolders => work.tell(Answer::Folders),
        Request::ShowCalendars => work.tell(Answer::Calendars),
        Request::Read(set) => show::read(cx, work, set),
        Request::Refine(filter) => revise::search_again(cx, work, filter),
        Request::More => show::more(cx, work),
        Request::Free(timing, with) => show::free(cx, work, timing, with),
        Request::WhichDay(days, zone) => show::which_day(cx, work, days, zone.as_ref()),

        Request::Create(patch) => calendar::create(cx, work, patch),
        Request::Change(set, patch) => revise::change(cx, work, set, patch),
        Request::Delete(set) => revise::delete(cx, work, set),
        Request::Copy(set, patch) => rearrange::copy(cx, work, set, patch),
        Request::Swap(sets) => rearrange::swap(cx, work, sets),
        Request::Split(set, patch) => rearrange::split(cx, work, set, patch),
        Request::Merge(sets, patch) => rearrange::merge(cx, work, sets, patch),
        Request::Answer(response, set, patch) => invitations::answer(cx, work, *response, set, patch),
        Request::Invite(set) => invitations::invite(cx, work, set),

        Request::Write(writing, patch) => write::write(cx, work, writing, patch),
        Request::Send(set) | Request::Resume(set) => write::resume(cx, work, set.as_ref()),
        Request::Keep => write::keep(work),

        Request::File(filing, set) => filing::file(cx, work, filing, set),
        Request::NewFolder(name) => filing::new_folder(cx, work, name),
        Request::Save(set, directory) => filing::save(cx, work, set, directory.as_deref()),
        Request::Open(set) => filing::open(cx, work, set),
        Request::SaveContact(of, patch) => contacts::save(cx, work, of.as_ref(), patch),

        Request::Pick(choice) => revise::pick(cx, work, choice),
        Request::Confirm => revise::stray_yes(cx, work),
        Request::Help => work.tell(Answer::Help),
        Request::Noted => work.tell(Answer::Remark("Noted. I've changed nothing.".into(), Some(Act::Idle))),
        // These act on the conversation, and `run` has dealt with them.
        Request::Do(_) | Request::If { .. } | Request::Each(..) | Request::Whether(..) => Ok(()),
        Request::Discard | Request::Undo | Request::Thanks | Request::Hello | Request::Again => Ok(()),
        Request::Unsupported | Request::Cannot(_) => Ok(()),
    }
}

impl Work {
    pub fn tell(&mut self, answer: Answer) -> Step {
        self.answers.push(answer);
        Ok(())
    }

    /// Turns to events or messages, and to their people, who are then "him" and "her".
    pub fn turn_to(&mut self, cx: Context, things: Vec<Thing>) {
        self.mention_people(cx, &things);
        self.focus.turn_to(things);
    }

    pub fn mention_people(&mut self, cx: Context, of: &[Thing]) {
        let messages = Vec::from_iter(of.iter().take(100).filter_map(|thing| cx.message(thing.message()?)));
        let people = match (of, &messages[..]) {
            ([Thing::Event(event)], _) if event.attendees.is_empty() => {
                Vec::from_iter(event.organiser.iter().map(|host| cx.card(host)))
            }
            ([Thing::Event(event)], _) => cx.cards(&event.attendees),
            (_, []) => Vec::new(),
            (_, [one]) if cx.is_own(&one.from) => cx.cards(&one.to),
            (_, [first, rest @ ..]) if rest.iter().all(|other| other.from == first.from) => vec![cx.card(&first.from)],
            _ => return self.focus.forget(Kind::People),
        };
        self.focus.mention(things(people));
    }
}

/// What to act on. If the user spoke of several and there are none, that is said, and is no failure.
fn targets(cx: Context, work: &mut Work, set: &Set, kind: Kind) -> Step<Vec<Thing>> {
    let found = find::targets(cx, set, kind)?;
    if found.is_empty() {
        let act = if kind == Kind::Events { Act::ShowedEvents } else { Act::ShowedMail };
        work.answers.push(Answer::Remark(find::nothing_found(cx, set, kind), Some(act)));
        // "Them" is now nothing, and must not fall back on what was in view before.
        work.focus.found(kind, Vec::new());
    }
    Ok(found)
}

/// The same for events, which must still be there.
fn target_events(cx: Context, work: &mut Work, set: &Set) -> Step<Vec<Event>> {
    let found = Vec::from_iter(targets(cx, work, set, Kind::Events)?.iter().filter_map(Thing::event));
    let is_there = |event: &&Event| set.filter().is_some() || cx.plan.removes(event) || cx.as_it_is(event).is_some();
    let there: Vec<Event> = found.iter().filter(is_there).cloned().collect();
    match found.first() {
        Some(gone) if there.is_empty() => fail(format!("{} is not in your calendar any more.", gone.title)),
        _ => Ok(there),
    }
}
