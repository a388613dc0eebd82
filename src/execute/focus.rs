//! The things that a conversation is about: what "it", "him", "the rest" and "the second one" mean.

use std::collections::HashSet;
use std::sync::Arc;

use jiff::Timestamp;

use super::clock::Period;
use crate::language::request::Request;
use crate::world::{CardKey, Event, EventKey, MessageKey, Part, Person};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Events,
    Messages,
    People,
    Parts,
}

impl Kind {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Events => "event",
            Self::Messages => "message",
            Self::People => "person",
            Self::Parts => "attachment",
        }
    }
}

/// A member of a set. A message is its key, since its folder and flags change and a list may hold a whole mailbox.
#[derive(Debug, Clone, PartialEq)]
pub enum Thing {
    Event(Arc<Event>),
    Message(MessageKey),
    Person(Arc<Person>),
    Part(Arc<Part>),
}

/// What stays the same when a thing is changed.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Identity {
    Event(EventKey, Option<Timestamp>),
    Message(MessageKey),
    Card(CardKey),
    /// Someone with no card, by address or else by name.
    Stranger(String),
    Part(MessageKey, usize),
}

impl Identity {
    pub fn of_event(event: &Event) -> Self {
        Self::Event(event.key.clone(), event.occurrence)
    }

    pub fn of_person(person: &Person) -> Self {
        let stranger = || Self::Stranger(person.emails.first().unwrap_or(&person.name).to_lowercase());
        person.key.clone().map_or_else(stranger, Self::Card)
    }
}

impl Thing {
    pub fn identity(&self) -> Identity {
        match self {
            Self::Event(event) => Identity::of_event(event),
            Self::Message(key) => Identity::Message(*key),
            Self::Person(person) => Identity::of_person(person),
            Self::Part(part) => Identity::Part(part.message, part.index),
        }
    }

    pub fn kind(&self) -> Kind {
        match self {
            Self::Event(_) => Kind::Events,
            Self::Message(_) => Kind::Messages,
            Self::Person(_) => Kind::People,
            Self::Part(_) => Kind::Parts,
        }
    }

    pub fn as_event(&self) -> Option<&Event> {
        if let Self::Event(event) = self { Some(event) } else { None }
    }

    pub fn event(&self) -> Option<Event> {
        self.as_event().cloned()
    }

    pub fn into_event(self) -> Option<Event> {
        if let Self::Event(event) = self { Some(Arc::unwrap_or_clone(event)) } else { None }
    }

    pub fn message(&self) -> Option<MessageKey> {
        if let Self::Message(key) = self { Some(*key) } else { None }
    }

    pub fn person(&self) -> Option<Person> {
        if let Self::Person(person) = self { Some((**person).clone()) } else { None }
    }

    pub fn part(&self) -> Option<Part> {
        if let Self::Part(part) = self { Some((**part).clone()) } else { None }
    }
}

impl From<Event> for Thing {
    fn from(event: Event) -> Self {
        Self::Event(Arc::new(event))
    }
}

impl From<Person> for Thing {
    fn from(person: Person) -> Self {
        Self::Person(Arc::new(person))
    }
}

pub fn things<T: Into<Thing>>(items: impl IntoIterator<Item = T>) -> Vec<Thing> {
    items.into_iter().map(Into::into).collect()
}

pub fn identities(things: &[Thing]) -> HashSet<Identity> {
    things.iter().map(Thing::identity).collect()
}

/// Each thing once, where it first stands.
pub fn distinct(things: impl IntoIterator<Item = Thing>) -> Vec<Thing> {
    let mut seen = HashSet::new();
    things.into_iter().filter(|thing| seen.insert(thing.identity())).collect()
}

/// What is in view of one kind.
#[derive(Debug, Clone, Default)]
pub struct View {
    /// As it was numbered. It may be a single thing that was found.
    pub list: Arc<[Thing]>,
    /// The last list of several, whose numbers still hold beyond the end of a single thing.
    pub longer: Arc<[Thing]>,
    /// The list, or what a condition found since, and the part of it that has been dealt with: "the rest" is the other.
    pub whole: Arc<[Thing]>,
    pub handled: Arc<HashSet<Identity>>,
    /// "Them".
    pub group: Arc<[Thing]>,
    /// "It", which is ambiguous while it holds several.
    pub current: Arc<[Thing]>,
}

/// How far a long list has been shown.
#[derive(Debug, Clone, Copy)]
pub struct Paging {
    pub kind: Kind,
    pub shown: usize,
}

#[derive(Debug, Clone, Default)]
pub struct Focus {
    /// Of "it".
    pub kind: Option<Kind>,
    /// Of the last list.
    pub numbered: Option<Kind>,
    views: [View; 4],
    pub paging: Option<Paging>,
    /// The message that was last replied to or forwarded.
    pub original: Option<MessageKey>,
    /// The last request that searched, for `refine`.
    pub search: Option<Arc<Request>>,
    /// The free time that was just named.
    pub openings: Vec<Period>,
}

impl Focus {
    pub fn of(&self, kind: Kind) -> &View {
        &self.views[kind as usize]
    }

    /// Shows a new list.
    pub fn list(&mut self, kind: Kind, things: Vec<Thing>) {
        self.found(kind, things);
        let view = &mut self.views[kind as usize];
        view.list = view.whole.clone();
        if view.list.len() > 1 {
            view.longer = view.list.clone();
        }
        (self.numbered, self.paging) = (Some(kind), None);
    }

    /// Turns to what was found and not listed, so that the numbers stay as they were.
    pub fn found(&mut self, kind: Kind, things: Vec<Thing>) {
        let (view, things) = (&mut self.views[kind as usize], Arc::<[Thing]>::from(things));
        (view.whole, view.group, view.current, view.handled) = (things.clone(), things.clone(), things, Arc::default());
        self.kind = Some(kind);
    }

    /// Turns to things that are read or acted on.
    pub fn turn_to(&mut self, things: Vec<Thing>) {
        let Some(kind) = things.first().map(Thing::kind) else { return };
        let view = &mut self.views[kind as usize];
        Arc::make_mut(&mut view.handled).extend(things.iter().map(Thing::identity));
        self.mention(things);
        self.kind = Some(kind);
    }

    /// Things that were named on the way, such as an event's guests. "It" stays of the kind that it was.
    pub fn mention(&mut self, things: Vec<Thing>) {
        let Some(first) = things.first() else { return };
        let view = &mut self.views[first.kind() as usize];
        let is_of_group = things.len() == 1 && view.group.iter().any(|other| other.identity() == first.identity());
        view.current = things.into();
        if !is_of_group {
            view.group = view.current.clone();
        }
        if view.list.is_empty() {
            view.list = view.current.clone();
        }
    }

    /// Makes these "them".
    pub fn gather(&mut self, kind: Kind, group: Arc<[Thing]>) {
        self.views[kind as usize].group = group;
    }

    /// With several senders, say, "him" is nobody in particular.
    pub fn forget(&mut self, kind: Kind) {
        self.views[kind as usize].current = Arc::default();
    }

    /// Puts what things have become in their places, so that they keep their numbers.
    pub fn renew(&mut self, kind: Kind, renewed: impl Fn(&Thing) -> Option<Thing>) {
        let View { list, longer, whole, group, current, .. } = &mut self.views[kind as usize];
        for things in [list, longer, whole, group, current] {
            *things = things.iter().map(|old| renewed(old).unwrap_or_else(|| old.clone())).collect();
        }
    }
}
