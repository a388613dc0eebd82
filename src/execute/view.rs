//! What a screen needs of a conversation between turns: pointing at things, and what is in view or proposed, as values.

use std::sync::Arc;

use super::clock::Clock;
use super::conversation::{Conversation, Pending};
use super::find::{Context, Memo};
use super::focus::{Kind, Thing};
use super::plan::{Action, Plan};
use super::verbs::Work;
use super::{Item, Terms};
use crate::language::Act;
use crate::world::{Attendance, Event, MessageKey, Scope, World};

/// Things to say, for each ability.
pub const EXAMPLES: &str = include_str!("wording/help.txt");

/// What a cursor and its marks stand on.
#[derive(Debug, Clone)]
pub enum Target {
    Mail {
        it: Vec<MessageKey>,
        /// With none, "them" is the whole list.
        them: Vec<MessageKey>,
        /// What the numbers mean from now on, if that changes.
        rows: Option<Vec<MessageKey>>,
    },
    Event(Option<Box<Event>>),
}

/// The last list of messages, whole.
#[derive(Clone)]
pub struct Listed(Arc<[Thing]>);

impl Listed {
    pub fn keys(&self) -> impl Iterator<Item = MessageKey> {
        self.0.iter().filter_map(Thing::message)
    }

    /// A search that finds the same again is still another list.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// What a waiting plan would do to one event.
#[derive(Debug, Clone)]
pub struct Proposed {
    pub before: Option<Event>,
    pub after: Option<Event>,
    pub clashes: Vec<Event>,
}

impl Conversation {
    /// Turns to things as if they had been shown. If `is_news`, that is also the assistant's last move.
    pub fn point(&mut self, target: Target, is_news: bool, world: &dyn World, terms: Terms) {
        let messages = |keys: Vec<MessageKey>| Vec::from_iter(keys.into_iter().map(Thing::Message));
        let mut work = Work { focus: self.focus.clone(), ..Work::default() };
        let (kind, act, it) = match target {
            Target::Mail { it, them, rows } => {
                if let Some(rows) = rows.map(messages) {
                    if *work.focus.of(Kind::Messages).list != rows {
                        work.focus.list(Kind::Messages, rows);
                    }
                    work.focus.numbered = Some(Kind::Messages);
                }
                let list = work.focus.of(Kind::Messages).list.clone();
                let group = if them.is_empty() { list } else { messages(them).into() };
                work.focus.gather(Kind::Messages, group);
                (Kind::Messages, Act::ShowedMail, messages(it))
            }
            Target::Event(event) => {
                (Kind::Events, Act::ShowedEvents, Vec::from_iter(event.map(|event| Thing::from(*event))))
            }
        };
        self.look(&Plan::default(), world, terms, |cx| work.mention_people(cx, &it));
        work.focus.forget(kind);
        work.focus.mention(it);
        work.focus.kind = Some(kind);
        self.focus = work.focus;
        if is_news {
            (self.act, self.just_changed) = (act, false);
        }
    }

    pub fn listed(&self) -> Listed {
        Listed(self.focus.of(Kind::Messages).list.clone())
    }

    /// The first of what "it" means, if that is a message or an event.
    pub fn in_view(&self, world: &dyn World) -> Option<Item> {
        match self.focus.of(self.focus.kind?).current.first()? {
            Thing::Message(key) => Some(Item::Message(Box::new(world.message(*key)?.clone()))),
            Thing::Event(event) => Some(Item::Event(Box::new((**event).clone()))),
            Thing::Person(_) | Thing::Part(_) => None,
        }
    }

    pub fn proposed(&self, world: &dyn World, terms: Terms) -> Vec<Proposed> {
        let (Pending::Proposal(plan) | Pending::Held(plan)) = &self.pending else { return Vec::new() };
        self.look(plan, world, terms, |cx| {
            let proposed = |action: &Action| {
                let (before, after) = match action {
                    Action::Event(edit) => (edit.before.clone(), Some(edit.event.clone())),
                    Action::Answer(rsvp) if rsvp.answer != Attendance::Declined => {
                        (None, Some(Event { answer: None, ..rsvp.event.clone() }))
                    }
                    _ => (Some(action.event()?.clone()), None),
                };
                let scope = if let Action::Event(edit) = action { edit.scope } else { Scope::Series };
                let others = |event: &Event| cx.would_clash(event, scope);
                Some(Proposed { clashes: after.iter().flat_map(others).collect(), before, after })
            };
            plan.actions().iter().filter_map(proposed).collect()
        })
    }

    /// The words with which a plain list names each of these.
    pub fn worded(&self, items: &[Item], world: &dyn World, terms: Terms) -> Vec<Option<String>> {
        self.look(&Plan::default(), world, terms, |cx| {
            let line = |item: &Item| match item {
                Item::Event(event) => Some(cx.clock.event_line(&cx.with_names(event))),
                Item::Message(message) => Some(cx.clock.message_line(message)),
                Item::Person(_) => None,
            };
            items.iter().map(line).collect()
        })
    }

    fn look<T>(&self, plan: &Plan, world: &dyn World, terms: Terms, look: impl FnOnce(Context) -> T) -> T {
        look(Context {
            world,
            clock: Clock::new(terms.now, terms.settings),
            plan,
            focus: &self.focus,
            drafts: &self.drafts,
            choices: &[],
            it: None,
            memo: &Memo::default(),
            revising: false,
            is_exact: false,
        })
    }
}
