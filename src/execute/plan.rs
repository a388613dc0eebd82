//! What a request would change, and the world as that would leave it. A plan is shown whole and written whole.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::clock::Period;
use super::focus::{Identity, Thing};
use crate::language::Act;
use crate::world::{Attendance, Event, EventKey, Folder, Message, MessageKey, Part, Person, Scope};

/// How many events, messages and cards a plan may touch, and how many messages it may send.
pub const MAX_TOUCHED: usize = 20_000;
pub const MAX_LETTERS: usize = 100;

/// An event as it would be.
#[derive(Debug, Clone)]
pub struct EventEdit {
    /// `None` for a new one.
    pub before: Option<Event>,
    pub event: Event,
    pub scope: Scope,
    /// Whether we chose the time, and so may choose again.
    pub floating: bool,
    /// The other zone that its time was given in.
    pub zone: Option<TimeZone>,
}

impl EventEdit {
    pub fn new(before: Option<Event>, event: Event) -> Self {
        Self { before, event, scope: Scope::Occurrence, floating: false, zone: None }
    }

    pub fn moves(&self) -> bool {
        self.before.as_ref().is_none_or(|old| Period::of(old) != Period::of(&self.event))
    }
}

/// An answer to an invitation.
#[derive(Debug, Clone)]
pub struct Rsvp {
    pub event: Event,
    pub mailed: Option<MessageKey>,
    pub answer: Attendance,
    pub scope: Scope,
    pub note: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Filing {
    MoveTo(Folder),
    Flagged(bool),
    Unread(bool),
    Snoozed(Timestamp),
}

impl Filing {
    pub fn apply(&self, message: &mut Message) {
        match self {
            Self::MoveTo(folder) => message.folder = folder.clone(),
            Self::Flagged(flagged) => message.flagged = *flagged,
            Self::Unread(unread) => message.unread = *unread,
            Self::Snoozed(_) => message.folder = Folder::snoozed(),
        }
    }

    pub fn changes(&self, message: &Message) -> bool {
        match self {
            Self::MoveTo(folder) => message.folder != *folder,
            Self::Flagged(flagged) => message.flagged != *flagged,
            Self::Unread(unread) => message.unread != *unread,
            Self::Snoozed(_) => true,
        }
    }
}

#[derive(Debug, Clone)]
pub enum Action {
    Event(Arc<EventEdit>),
    Delete(Arc<Event>, Scope),
    Answer(Arc<Rsvp>),
    Invite(Arc<Event>),
    File(Filing, Arc<[Message]>),
    NewFolder(Folder),
    Save(Part, PathBuf),
    Open(Part),
    /// The card as it is, if there is one, and as it would be.
    Card(Option<Arc<Person>>, Arc<Person>),
    Forget(Arc<Person>),
    /// The open draft with this id.
    Send(String),
}

impl Action {
    /// What it is about, as proposed.
    pub fn things(&self) -> Vec<Thing> {
        match self {
            Self::Event(edit) => vec![edit.event.clone().into()],
            Self::Delete(event, _) | Self::Invite(event) => vec![Thing::Event(event.clone())],
            Self::Answer(rsvp) => vec![rsvp.event.clone().into()],
            Self::File(_, messages) => messages.iter().map(|message| Thing::Message(message.key)).collect(),
            Self::Save(part, _) | Self::Open(part) => vec![Thing::Part(Arc::new(part.clone()))],
            Self::Card(_, person) | Self::Forget(person) => vec![Thing::Person(person.clone())],
            Self::NewFolder(_) | Self::Send(_) => Vec::new(),
        }
    }

    /// The event that it makes, changes, answers or deletes.
    pub fn event(&self) -> Option<&Event> {
        match self {
            Self::Event(edit) => Some(&edit.event),
            Self::Delete(event, _) => Some(event),
            Self::Answer(rsvp) => Some(&rsvp.event),
            _ => None,
        }
    }

    /// A plan has one action for each event and each card.
    fn subject(&self) -> Option<Identity> {
        match self {
            Self::Card(_, person) | Self::Forget(person) => Some(Identity::of_person(person)),
            _ => self.event().map(Identity::of_event),
        }
    }

    fn scope(&self) -> Scope {
        match self {
            Self::Event(edit) => edit.scope,
            Self::Delete(_, scope) => *scope,
            _ => Scope::Occurrence,
        }
    }

    /// The act of proposing it, and that of having done it.
    pub fn acts(&self) -> (Act, Act) {
        match self {
            Self::Event(edit) if edit.before.is_none() => (Act::ProposedCreate, Act::ChangedCalendar),
            Self::Event(_) | Self::Answer(_) | Self::Invite(_) => (Act::ProposedChange, Act::ChangedCalendar),
            Self::Delete(..) => (Act::ProposedDelete, Act::ChangedCalendar),
            Self::File(..) | Self::NewFolder(_) | Self::Save(..) => (Act::ProposedOther, Act::Filed),
            Self::Open(_) => (Act::ProposedOther, Act::ShowedMail),
            Self::Card(..) | Self::Forget(_) => (Act::ProposedOther, Act::ChangedContact),
            Self::Send(_) => (Act::ProposedSend, Act::Sent),
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Plan {
    actions: Vec<Action>,
    /// Places in `actions`, by event or card, and by series for those that reach beyond one occurrence.
    places: HashMap<Identity, usize>,
    series: HashMap<EventKey, usize>,
    /// Messages as they would be.
    filed: Arc<HashMap<MessageKey, Message>>,
    /// Whether it waits for a yes even if it only files one message.
    pub needs_yes: bool,
}

impl Plan {
    pub fn actions(&self) -> &[Action] {
        &self.actions
    }

    pub fn is_empty(&self) -> bool {
        self.actions.is_empty()
    }

    /// Whether it is carried out without asking: one message filed, or attachments saved or opened.
    pub fn is_immediate(&self) -> bool {
        !self.needs_yes
            && match &self.actions[..] {
                [Action::File(_, messages)] => messages.len() == 1,
                [Action::Open(_)] => true,
                actions => actions.iter().all(|action| matches!(action, Action::Save(..))),
            }
    }

    pub fn touched(&self) -> usize {
        self.filed.len() + self.actions.iter().filter(|action| !matches!(action, Action::File(..))).count()
    }

    /// In place of any action on the same event or card.
    pub fn add(&mut self, action: Action) {
        let at = action
            .subject()
            .map_or(self.actions.len(), |subject| *self.places.entry(subject).or_insert(self.actions.len()));
        if let Some(event) = action.event() {
            self.series.remove(&event.key);
            self.series.extend((action.scope() != Scope::Occurrence).then(|| (event.key.clone(), at)));
        }
        if let Action::File(filing, messages) = &action {
            let filed = Arc::make_mut(&mut self.filed);
            messages
                .iter()
                .for_each(|message| filing.apply(filed.entry(message.key).or_insert_with(|| message.clone())));
        }
        if at == self.actions.len() { self.actions.push(action) } else { self.actions[at] = action }
    }

    /// Keeps what `revise` makes of each action.
    pub fn revise(&mut self, revise: impl FnMut(Action) -> Option<Action>) {
        let actions = std::mem::replace(self, Self { needs_yes: self.needs_yes, ..Self::default() }).actions;
        actions.into_iter().filter_map(revise).for_each(|action| self.add(action));
    }

    pub fn action_on(&self, identity: &Identity) -> Option<&Action> {
        self.places.get(identity).map(|&at| &self.actions[at])
    }

    /// The action that reaches this occurrence from another of its series.
    pub fn action_over(&self, event: &Event) -> Option<&Action> {
        let action = &self.actions[*self.series.get(&event.key)?];
        (action.scope() == Scope::Series || action.event()?.occurrence <= event.occurrence).then_some(action)
    }

    pub fn events(&self) -> impl Iterator<Item = &Event> {
        self.actions.iter().filter_map(Action::event)
    }

    pub fn events_as_they_were(&self) -> impl Iterator<Item = &Event> {
        self.actions
            .iter()
            .filter_map(|action| if let Action::Event(edit) = action { edit.before.as_ref() } else { action.event() })
    }

    /// The ids of the drafts that it sends.
    pub fn drafts(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.actions.iter().filter_map(|action| if let Action::Send(id) = action { Some(&id[..]) } else { None })
    }

    pub fn sends(&self) -> bool {
        self.drafts().next().is_some()
    }

    pub fn new_folders(&self) -> impl Iterator<Item = &Folder> {
        self.actions
            .iter()
            .filter_map(|action| if let Action::NewFolder(folder) = action { Some(folder) } else { None })
    }

    /// What it makes of an event, if it touches it: `Some(None)` if that is nothing.
    pub fn version_of(&self, identity: &Identity) -> Option<Option<&Event>> {
        match self.action_on(identity)? {
            Action::Event(edit) => Some(Some(&edit.event)),
            Action::Delete(..) => Some(None),
            _ => None,
        }
    }

    pub fn removes(&self, event: &Event) -> bool {
        matches!(self.action_on(&Identity::of_event(event)).or(self.action_over(event)), Some(Action::Delete(..)))
    }

    pub fn filed(&self, key: MessageKey) -> Option<&Message> {
        if self.filed.is_empty() { None } else { self.filed.get(&key) }
    }

    /// The stored events of a period as the plan would leave them. Of a new series it knows only the first.
    pub fn over_events(&self, mut events: Vec<Event>, period: &Period) -> Vec<Event> {
        if self.places.is_empty() {
            return events;
        }
        events.retain(|event| self.version_of(&Identity::of_event(event)).is_none() && !self.removes(event));
        for event in &mut events {
            if let Some(Action::Event(edit)) = self.action_over(event)
                && let Some(before) = &edit.before
            {
                event.start = event.start.saturating_add(edit.event.start.duration_since(&before.start));
                event.end = event.end.saturating_add(edit.event.end.duration_since(&before.end));
            }
        }
        let edited = self
            .actions
            .iter()
            .filter_map(|action| if let Action::Event(edit) = action { Some(&edit.event) } else { None });
        events.extend(edited.filter(|event| period.overlaps(event)).cloned());
        events.sort_by(|one, other| one.start.cmp(&other.start));
        events
    }

    /// The contacts as it would leave them, or `None` if that is as they are.
    pub fn over_people(&self, people: &[Person]) -> Option<Vec<Person>> {
        let touches = |action: &Action| matches!(action, Action::Card(..) | Action::Forget(_));
        self.actions.iter().any(touches).then(|| {
            let kept = people.iter().filter(|person| self.action_on(&Identity::of_person(person)).is_none()).cloned();
            let saved = self
                .actions
                .iter()
                .filter_map(|action| if let Action::Card(_, card) = action { Some((**card).clone()) } else { None });
            kept.chain(saved).collect()
        })
    }
}
