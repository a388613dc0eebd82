//! Changes that are proposed, and how they read before and after a yes.

use jiff::ZonedDateTime;

use super::clock::Clock;
use super::events::is_same;
use super::filing::Filing;
use super::invitations::Notice;
use super::repeat;
use super::turn::{Prompt, Turn};
use super::wording::{
    and, capitalised, card_line, count, name_of, numbered, one_line, quoted_subject, quoted_title, short_address,
};
use super::{Item, Status};
use crate::language::Act;
use crate::world::{Address, Change, Event, Message, Person, Repeat, Scope};

/// An event as it would be.
#[derive(Debug, Clone)]
pub struct EventPlan {
    /// `None` for a new one.
    pub before: Option<Event>,
    pub event: Event,
    pub scope: Scope,
    pub repeat: Option<Repeat>,
    /// Whether we chose the time, and so may choose again.
    pub floating: bool,
}

#[derive(Debug, Clone)]
pub enum Plan {
    Event(Box<EventPlan>),
    Delete(Box<Event>, Scope),
    File(Filing, Vec<Message>),
    /// A card, and whether it is new.
    Save(Person, bool),
    Forget(Person),
    Notice(Box<Notice>),
}

impl Plan {
    /// The event that it is about, as proposed.
    pub fn event(&self) -> Option<&Event> {
        match self {
            Self::Event(plan) => Some(&plan.event),
            Self::Delete(event, _) => Some(event),
            _ => None,
        }
    }

    pub fn is_about(&self, event: &Event) -> bool {
        self.event().is_some_and(|own| is_same(own, event))
    }

    pub fn changes(&self) -> Vec<Change> {
        vec![match self.clone() {
            Self::Event(plan) => match *plan {
                EventPlan { before: None, event, repeat, .. } => Change::AddEvent(Event { repeat, ..event }),
                EventPlan { before: Some(before), event, scope, repeat, .. } => Change::EditEvent {
                    before: Box::new(before),
                    after: Box::new(Event { repeat: repeat.or(event.repeat.clone()), ..event }),
                    scope,
                },
            },
            Self::Delete(event, scope) => Change::DeleteEvent { event: *event, scope },
            Self::File(filing, messages) => return messages.iter().map(|message| filing.change(message)).collect(),
            Self::Save(person, _) => Change::SaveCard { before: None, after: Box::new(person) },
            Self::Forget(person) => Change::DeleteCard(person),
            Self::Notice(notice) => notice.change(),
        }]
    }

    pub fn items(&self) -> Vec<Item> {
        match self {
            Self::Event(_) | Self::Delete(..) => self.event().cloned().map(Item::Event).into_iter().collect(),
            Self::File(_, messages) => messages.iter().cloned().map(Item::Message).collect(),
            Self::Save(person, _) | Self::Forget(person) => vec![Item::Person(person.clone())],
            Self::Notice(notice) => vec![Item::Event(notice.event.clone())],
        }
    }

    /// The act of proposing it, and that of having done it.
    pub fn acts(&self) -> (Act, Act) {
        match self {
            Self::Event(plan) if plan.before.is_none() => (Act::ProposedCreate, Act::ChangedCalendar),
            Self::Event(_) | Self::Notice(_) => (Act::ProposedChange, Act::ChangedCalendar),
            Self::Delete(..) => (Act::ProposedDelete, Act::ChangedCalendar),
            Self::File(..) => (Act::ProposedOther, Act::Filed),
            Self::Save(..) | Self::Forget(_) => (Act::ProposedOther, Act::ChangedContact),
        }
    }

    /// What it does, or has done, as a clause: "add ...", "added ...".
    pub fn describe(&self, clock: Clock, done: bool) -> String {
        let verb = |to_do, did| if done { did } else { to_do };
        match self {
            Self::Event(plan) => {
                let repeats = plan.repeat.as_ref().map(|rule| format!(", repeating {}", repeat::describe(rule, clock)));
                let repeats = repeats.unwrap_or_default();
                let Some(before) = &plan.before else {
                    return format!("{} {}{repeats}", verb("add", "added"), clock.event_line(&plan.event));
                };
                let (after, title) = (&plan.event, quoted_title(before));
                let reach = reach(before, plan.scope);
                let edits = edits(before, after);
                let edits = if edits.is_empty() { String::new() } else { format!(", {}", and(edits)) };
                if (&before.start, &before.end) == (&after.start, &after.end) {
                    format!("{} {title} {}{reach}{edits}{repeats}", verb("change", "changed"), clock.when(before))
                } else {
                    let verb =
                        if before.start == after.start { verb("change", "changed") } else { verb("move", "moved") };
                    let bare = |event| clock.when(event).trim_start_matches("on ").to_owned();
                    let (old, new) = (bare(before), bare(after).replacen("from ", "run from ", 1));
                    format!("{verb} {title}{reach} to {new} (instead of {old}){edits}{repeats}")
                }
            }
            Self::Delete(event, scope) => {
                format!("{} {}{}", verb("delete", "deleted"), clock.event_line(event), reach(event, *scope))
            }
            Self::File(filing, messages) => filing.describe(
                &match messages.as_slice() {
                    [one] => format!("{} from {}", quoted_subject(&one.subject), short_address(&one.from)),
                    _ => count(messages.len(), "message"),
                },
                done,
            ),
            Self::Save(person, true) => format!("{} {} to your contacts", verb("add", "added"), full_card(person)),
            Self::Save(person, false) => {
                format!("{} the card to read {}", verb("update", "updated"), full_card(person))
            }
            Self::Notice(notice) => notice.describe(clock, done),
            Self::Forget(person) => format!("{} {} from your contacts", verb("remove", "removed"), name_of(person)),
        }
    }
}

fn full_card(person: &Person) -> String {
    match person.nicknames.as_slice() {
        [] => card_line(person),
        nicknames => format!("{}, also called {}", card_line(person), and(nicknames.to_vec())),
    }
}

fn reach(event: &Event, scope: Scope) -> &'static str {
    match (event.occurrence, scope) {
        (None, _) => "",
        (_, Scope::Occurrence) => " (this time only)",
        (_, _) => " (the whole series)",
    }
}

/// What differs, apart from the time.
fn edits(before: &Event, after: &Event) -> Vec<String> {
    let only_in =
        |one: &[Address], other: &[Address]| and(one.iter().filter(|guest| !other.contains(guest)).map(short_address));
    let changed = |old: &str, new: &str| if old == new { String::new() } else { one_line(new) };
    let edits = [
        ("renaming it to", changed(&quoted_title(before), &quoted_title(after))),
        ("setting the place to", changed(&before.location, &after.location)),
        ("inviting", only_in(&after.attendees, &before.attendees)),
        ("taking off", only_in(&before.attendees, &after.attendees)),
    ];
    edits.into_iter().filter(|(_, what)| !what.is_empty()).map(|(verb, what)| format!("{verb} {what}")).collect()
}

impl Turn<'_> {
    /// Adds to the proposal, in place of any plan for the same event or card.
    pub fn propose(&mut self, plan: Plan) {
        self.proposing = true;
        let plans = &mut self.state.front.plans;
        let same = |other: &Plan| match (other, &plan) {
            (Plan::Save(one, _) | Plan::Forget(one), Plan::Save(other, _) | Plan::Forget(other)) => {
                one.key == other.key
            }
            _ => plan.event().is_some_and(|event| other.is_about(event)),
        };
        match plans.iter().position(same) {
            Some(at) => plans[at] = plan,
            None => plans.push(plan),
        }
    }

    /// The events that a timed event would overlap once the proposal is carried out.
    pub fn clashes(&self, event: &Event) -> Vec<Event> {
        let mut others = self.planned_events(&event.start, &event.end);
        others.retain(|other| !is_same(other, event) && other.start < event.end && other.end > event.start);
        others
    }

    /// The calendar as it would be after a yes.
    pub fn planned_events(&self, from: &ZonedDateTime, to: &ZonedDateTime) -> Vec<Event> {
        let plans = &self.state.front.plans;
        let mut events = self.world.events(from, to);
        events.retain(|event| !plans.iter().any(|plan| plan.is_about(event)));
        let planned =
            plans.iter().filter_map(|plan| if let Plan::Event(plan) = plan { Some(&plan.event) } else { None });
        events.extend(planned.filter(|event| event.start < *to && event.end > *from).cloned());
        events.sort_by(|one, other| one.start.cmp(&other.start));
        events
    }

    /// What the user should know before agreeing.
    fn remarks(&self, plan: &Plan) -> Vec<String> {
        match plan {
            Plan::Event(plan) => {
                let event = &plan.event;
                let moved = plan.before.as_ref().is_none_or(|old| (&old.start, &old.end) != (&event.start, &event.end));
                let clashes = if moved { self.clashes(event) } else { Vec::new() };
                let named =
                    clashes.iter().take(5).map(|other| format!("{} {}", quoted_title(other), self.clock.when(other)));
                let more = clashes.len().checked_sub(5).filter(|&more| more > 0).map(|more| format!("{more} more"));
                let clash = (!clashes.is_empty()).then(|| format!("It clashes with {}.", and(named.chain(more))));
                let past = (moved && event.end <= *self.clock.now).then(|| "That is in the past.".to_owned());
                clash.into_iter().chain(past).collect()
            }
            Plan::Notice(notice) if notice.attends() => {
                let clashes = self.clashes(&notice.event).into_iter().filter(|other| other.id != notice.event.id);
                clashes.take(5).map(|other| format!("It clashes with {}.", self.clock.event_line(&other))).collect()
            }
            Plan::File(_, messages) if messages.len() > 1 => {
                let more =
                    messages.len().checked_sub(20).filter(|&more| more > 0).map(|more| format!("and {more} more."));
                let list = numbered(messages.iter().take(20).map(|message| self.clock.message_line(message)));
                std::iter::once(list).chain(more).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn proposal(&self) -> Option<Prompt> {
        let plans = &self.state.front.plans;
        let text = match plans.as_slice() {
            [] => return None,
            [plan] => {
                [vec![format!("Shall I {}?", plan.describe(self.clock, false))], self.remarks(plan)].concat().join("\n")
            }
            _ => {
                let line = |plan: &Plan| {
                    [vec![capitalised(&plan.describe(self.clock, false)) + "."], self.remarks(plan)]
                        .concat()
                        .join("\n   ")
                };
                format!("Shall I make these {} changes?\n{}", plans.len(), numbered(plans.iter().map(line)))
            }
        };
        let shown = plans.iter().flat_map(Plan::items).collect();
        Some(Prompt { text, status: Status::Confirm, act: plans.last()?.acts().0, shown })
    }
}
