//! All that a lookup may read: the world as the plan so far would leave it, the clock, and what is in view.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

use jiff::civil::Date;
use jiff::{ToSpan, ZonedDateTime};

use super::events::HORIZON;
use super::people::Matches;
use crate::execute::clock::{Clock, Period};
use crate::execute::draft::Draft;
use crate::execute::focus::{Focus, Identity, Thing};
use crate::execute::plan::Plan;
use crate::execute::question::Choice;
use crate::language::request::Set;
use crate::world::{Address, Calendar, Event, Message, MessageKey, Person, Scope, World};

/// What `it` is in one round of an `each`, or while a filter tests a thing.
#[derive(Debug, Clone, PartialEq)]
pub enum It {
    Thing(Thing),
    Day(Date),
}

/// What the lookups of one request have worked out, or come across.
#[derive(Default)]
pub struct Memo {
    people: OnceCell<Option<Vec<Person>>>,
    calendars: OnceCell<Vec<Calendar>>,
    /// Places in `people`, by address in lower case.
    owners: OnceCell<HashMap<String, usize>>,
    /// Finding someone who has no card takes a pass over all mail.
    pub(super) names: RefCell<HashMap<String, Matches>>,
    /// What was settled on, in order, which later words may refer to.
    pub mentioned: RefCell<Vec<Vec<Thing>>>,
}

impl Memo {
    pub fn calendars(&self, world: &dyn World) -> &[Calendar] {
        self.calendars.get_or_init(|| world.calendars())
    }
}

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub world: &'a dyn World,
    pub clock: Clock<'a>,
    pub plan: &'a Plan,
    pub focus: &'a Focus,
    /// Those that are open, the latest last.
    pub drafts: &'a [Draft],
    pub choices: &'a [Choice],
    pub it: Option<&'a It>,
    pub memo: &'a Memo,
    /// Whether `plan` is the proposal that the user has seen and is now revising.
    pub revising: bool,
    /// Whether a description means all that fit the whole of it, and not those that fit it best.
    pub is_exact: bool,
}

impl<'a> Context<'a> {
    pub fn exact(self) -> Self {
        Self { is_exact: true, ..self }
    }

    pub fn with_it(self, it: &'a It) -> Self {
        Self { it: Some(it), ..self }
    }

    /// A set, or what the user said instead when asked about it.
    pub fn meant(self, set: &'a Set) -> &'a Set {
        self.choices.iter().fold(set, |set, choice| match choice {
            Choice::Instead(old, new) if old == set => new,
            _ => set,
        })
    }

    /// Likewise the name of a file, a folder, a calendar or a zone.
    pub fn word(self, word: &'a str) -> &'a str {
        self.choices.iter().fold(word, |word, choice| match choice {
            Choice::Word(old, new) if old == word => new,
            _ => word,
        })
    }

    pub fn noting(self, things: Vec<Thing>) -> Vec<Thing> {
        self.memo.mentioned.borrow_mut().push(things.clone());
        things
    }

    /// Earliest first.
    pub fn events(self, period: &Period) -> Vec<Event> {
        self.plan.over_events(self.world.events(&period.from, &period.to), period)
    }

    /// An event that was seen earlier, as it is now: in the plan, in the calendar, or in an invitation.
    pub fn as_it_is(self, event: &Event) -> Option<Event> {
        if let Some(planned) = self.plan.version_of(&Identity::of_event(event)) {
            return planned.cloned();
        }
        let mailed = || self.world.invitations(self.clock.now).into_iter().map(|invitation| invitation.event);
        let is_it = |other: &Event| other.key == event.key && other.occurrence == event.occurrence;
        stored(self.world, event).or_else(|| mailed().find(is_it)).filter(|event| !self.plan.removes(event))
    }

    pub fn message(self, key: MessageKey) -> Option<&'a Message> {
        self.plan.filed(key).or_else(|| self.world.message(key))
    }

    /// Newest first.
    pub fn messages(self) -> impl Iterator<Item = &'a Message> {
        self.world.messages().iter().map(move |message| self.plan.filed(message.key).unwrap_or(message))
    }

    pub fn people(self) -> &'a [Person] {
        self.memo
            .people
            .get_or_init(|| self.plan.over_people(self.world.people()))
            .as_deref()
            .unwrap_or(self.world.people())
    }

    /// The card of an address's owner, with that address first. Someone who is not a contact gets a card without a key.
    pub fn card(self, address: &Address) -> Person {
        let owners = self.memo.owners.get_or_init(|| {
            let cards = self.people().iter().enumerate().rev();
            cards.flat_map(|(at, card)| card.emails.iter().map(move |email| (email.to_lowercase(), at))).collect()
        });
        let Some(&at) = owners.get(&address.email.to_lowercase()) else {
            return Person { name: address.name.clone(), emails: vec![address.email.clone()], ..Person::default() };
        };
        let mut card = self.people()[at].clone();
        card.emails.sort_by_key(|email| !email.eq_ignore_ascii_case(&address.email));
        card
    }

    pub fn cards(self, addresses: &[Address]) -> Vec<Person> {
        addresses.iter().map(|address| self.card(address)).collect()
    }

    pub fn me(self) -> Person {
        let card = self.card(self.world.user());
        Person { name: if card.name.is_empty() { self.world.user().name.clone() } else { card.name.clone() }, ..card }
    }

    pub fn is_user(self, person: &Person) -> bool {
        super::people::owns(person, self.world.user())
    }

    /// Whether an address is one of the user's.
    pub fn is_own(self, address: &Address) -> bool {
        self.is_user(&self.card(address))
    }

    /// Calendars often hold bare addresses, where the contacts know the names.
    pub fn with_names(self, event: &Event) -> Event {
        let mut event = event.clone();
        for guest in event.attendees.iter_mut().chain(&mut event.organiser).filter(|guest| guest.name.is_empty()) {
            guest.name = self.card(guest).name;
        }
        event
    }

    /// The clashes of an event that is to be changed or accepted. Others of its series count only if they stay behind.
    pub fn would_clash(self, event: &Event, scope: Scope) -> Vec<Event> {
        let stays = |other: &Event| scope == Scope::Occurrence && other.occurrence != event.occurrence;
        self.clashes(event).into_iter().filter(|other| other.id != event.id || stays(other)).collect()
    }

    /// The busy events that an event overlaps.
    pub fn clashes(self, event: &Event) -> Vec<Event> {
        if !event.is_busy() {
            return Vec::new();
        }
        let mut others = self.events(&Period::of(event));
        others.retain(|other| other.is_busy() && other.start < event.end && other.end > event.start);
        others.retain(|other| Identity::of_event(other) != Identity::of_event(event));
        others
    }
}

/// An event as the calendar has it now, if it still does.
pub fn stored(world: &dyn World, event: &Event) -> Option<Event> {
    let around = |days: i32| {
        let (from, to): (ZonedDateTime, _) =
            (event.start.saturating_sub(days.days()), event.end.saturating_add(days.days()));
        world.occurrences(&event.key, &from, &to).into_iter().find(|other| other.occurrence == event.occurrence)
    };
    around(1).or_else(|| around(HORIZON))
}
