//! Proposing to create, change and delete events.

use super::Item;
use super::days::weekday;
use super::names::Name;
use super::people::{Who, add_addresses, address_of, best_fits, owns};
use super::plan::{EventPlan, Plan};
use super::question::merged;
use super::state::Kind;
use super::turn::{Step, Turn, ask_when, fail, fresh_id, has_any, revision, subject};
use super::wording::{and, name_of, one_line, quoted_title};
use super::words::{unquoted, words};
use crate::language::{Act, Expr};
use crate::world::{Event, Person, Scope};

const UNTITLED: &str = "Meeting";

impl Turn<'_> {
    pub fn create(&mut self, request: &Expr) -> Step {
        let request = &self.with_what_was_asked(request);
        let now = self.clock.now;
        let event = Event::new(&format!("{}@attendant", fresh_id()), UNTITLED, now.clone(), now.clone());
        let mut plan = EventPlan { before: None, event, scope: Scope::Occurrence, repeat: None, floating: false };
        self.edit_event(request, &mut plan, true)?;
        if let Some(existing) = self.twin(&plan).filter(|_| request.has("with")) {
            let guests = request.args().iter().filter(|field| matches!(field.head(), "with" | "place")).cloned();
            return self.change_events(&revision(guests), vec![existing]);
        }
        // "It" is now the proposal, and must not fall back on an older event if that lapses.
        self.state.focus.kind = Some(Kind::Events);
        self.state.focus.events.current.clear();
        self.propose(Plan::Event(Box::new(plan)));
        Ok(())
    }

    /// The event that already has this title and start. Adding people to "it" means that one, and not a second.
    fn twin(&self, plan: &EventPlan) -> Option<Event> {
        let new = &plan.event;
        let same = |old: &Event| old.start == new.start && words(&old.title) == words(&new.title);
        let named = new.title != UNTITLED && plan.repeat.is_none();
        self.world.events(&new.start, &new.end).into_iter().find(same).filter(|_| named)
    }

    /// Booking the free time just shown keeps the people and the length that were asked about.
    fn with_what_was_asked(&self, request: &Expr) -> Expr {
        let asked = self.state.search.as_ref().filter(|_| !self.state.openings.is_empty() && !request.has("on"));
        let kept = |field: &&Expr| match field.head() {
            "with" => !request.has("with"),
            "lasting" => !has_any(request, &["lasting", "until"]),
            "until" => asked.is_some_and(|asked| asked.has("at")) && !has_any(request, &["at", "lasting", "until"]),
            _ => false,
        };
        merged(request, &asked.map(Expr::args).unwrap_or_default().iter().filter(kept).cloned().collect::<Vec<_>>())
    }

    /// Proposes a change to events, or revises the proposal about them.
    pub fn change_events(&mut self, request: &Expr, events: Vec<Event>) -> Step {
        let series = subject(request).has("series") || has_any(request, &["every", "ending"]);
        let mut plans: Vec<EventPlan> = Vec::new();
        for event in &events {
            let waiting = self.state.front.plans.iter().find(|plan| plan.is_about(event));
            let mut plan = match waiting {
                Some(Plan::Event(plan)) => (**plan).clone(),
                _ => EventPlan {
                    before: Some(event.clone()),
                    event: event.clone(),
                    scope: Scope::Occurrence,
                    repeat: None,
                    floating: false,
                },
            };
            if event.occurrence.is_some() && (series || means_series(subject(request))) {
                plan.scope = Scope::Series;
            }
            if request.args().len() == 1 && !(series && waiting.is_some()) {
                self.focus_on_events(&events);
                let what =
                    and(events.iter().map(|event| format!("{} {}", quoted_title(event), self.clock.when(event))));
                return ask_when(format!(
                    "What should change about {what}? Give me a new day or time, or any other detail."
                ));
            }
            self.edit_event(request, &mut plan, false)?;
            if plan.scope == Scope::Occurrence || !plans.iter().any(|other| other.event.id == event.id) {
                plans.push(plan);
            }
        }
        let before: Vec<Event> = plans.iter().filter_map(|plan| plan.before.clone()).collect();
        self.focus_on_events(&before);
        for plan in plans {
            if plan.before.as_ref() == Some(&plan.event) && plan.repeat.is_none() {
                self.state.front.plans.retain(|other| !other.is_about(&plan.event));
                self.say(format!("That changes nothing: you have {}.", self.clock.event_line(&plan.event)));
                self.shown.push(Item::Event(plan.event));
                self.act = Act::ShowedEvents;
            } else {
                self.propose(Plan::Event(Box::new(plan)));
            }
        }
        Ok(())
    }

    pub fn delete_events(&mut self, target: &Expr, events: Vec<Event>) -> Step {
        let mut existing: Vec<Event> = Vec::new();
        for event in events {
            let waiting = self.state.front.plans.iter().find(|plan| plan.is_about(&event));
            let (event, scope) = match waiting {
                Some(Plan::Event(plan)) => (plan.before.clone().ok_or(event), plan.scope),
                Some(Plan::Delete(_, scope)) => (Ok(event), *scope),
                _ => (Ok(event), Scope::Occurrence),
            };
            match event {
                Ok(event) => {
                    let whole = event.occurrence.is_some() && (target.has("series") || means_series(target));
                    if !whole || !existing.iter().any(|other| other.id == event.id) {
                        if whole {
                            self.state.front.plans.retain(|plan| plan.event().is_none_or(|other| other.id != event.id));
                        }
                        self.propose(Plan::Delete(Box::new(event.clone()), if whole { Scope::Series } else { scope }));
                        existing.push(event);
                    }
                }
                Err(proposed) => {
                    self.state.front.plans.retain(|plan| !plan.is_about(&proposed));
                    self.say(format!("OK, I won't add {}.", quoted_title(&proposed)));
                    self.act = Act::DroppedProposal;
                }
            }
        }
        self.focus_on_events(&existing);
        Ok(())
    }

    pub fn focus_on_events(&mut self, events: &[Event]) {
        if let [event] = events {
            let guests = self.cards(&event.attendees);
            self.focus_on_people(guests);
        }
        if !events.is_empty() {
            self.state.focus.kind = Some(Kind::Events);
            self.state.focus.events.point_at(events.to_vec());
        }
    }

    fn edit_event(&mut self, request: &Expr, plan: &mut EventPlan, fresh: bool) -> Step {
        let said = |fields: &[&str]| {
            fields.iter().find_map(|field| request.value(field)).map(|text| self.words(text)).transpose()
        };
        if let Some(title) = said(&["title", "subject", "name"])?.filter(|title| !title.is_empty()) {
            plan.event.title = one_line(&title);
        }
        if let Some(place) = said(&["place", "address"])? {
            plan.event.location = one_line(&place);
        }
        for who in request.values("without") {
            self.uninvite(who, &mut plan.event)?;
        }
        let unreachable = self.invite(request, &mut plan.event)?;
        // Without an address they can't be attendees, but the event should still say who it is with.
        let unnamed: Vec<String> =
            unreachable.into_iter().filter(|name| !Name::new(name).is_in(&words(&plan.event.title))).collect();
        if !unnamed.is_empty() {
            let joint = if plan.event.title.contains(" with ") { "and" } else { "with" };
            plan.event.title = one_line(&format!("{} {joint} {}", plan.event.title, and(unnamed.clone())));
        }
        // "For six weeks" with no cycle repeats weekly from a weekday, and otherwise daily.
        let cycle = if request.value("on").and_then(weekday).is_some() { "week" } else { "day" };
        let implied =
            (fresh && request.has("ending") && !request.has("every")).then(|| Expr::form("every", [Expr::atom(cycle)]));
        let request = &merged(request, implied.as_slice());
        self.schedule(request, plan, fresh)?;
        plan.repeat = self.repeat(request, plan.repeat.as_ref(), plan.event.start.date())?;
        if !unnamed.is_empty() {
            self.say(format!("I have no address for {}, so I've put the name in the title.", and(unnamed)));
        }
        if fresh {
            let guests = self.cards(&plan.event.attendees);
            self.focus_on_people(guests);
        }
        Ok(())
    }

    /// Adds the request's people as attendees, and returns the names of those who have no address.
    fn invite(&self, request: &Expr, event: &mut Event) -> Step<Vec<String>> {
        let mut unreachable = Vec::new();
        for who in ["with", "to", "cc"].into_iter().flat_map(|field| request.values(field)) {
            let people = match self.who(who)? {
                Who::Known(people) => people,
                Who::Unclear(options) if options.is_empty() => {
                    unreachable
                        .extend(who.text().map(|name| unquoted(name).to_owned()).filter(|name| !name.is_empty()));
                    continue;
                }
                Who::Unclear(_) => self.people(who)?,
            };
            for person in people.iter().filter(|person| !self.is_user(person)) {
                match address_of(person) {
                    Some(address) => add_addresses(&mut event.attendees, [address]),
                    None => unreachable.push(name_of(person)),
                }
            }
        }
        Ok(unreachable)
    }

    fn uninvite(&self, who: &Expr, event: &mut Event) -> Step {
        let guests = self.cards(&event.attendees);
        let leaving = self.among_people(who, &guests)?;
        if !leaving.iter().any(|person| event.attendees.iter().any(|guest| owns(person, guest))) {
            let name = who.text().map_or_else(|| and(leaving.iter().map(name_of)), str::to_owned);
            return fail(format!("{name} is not invited to {}.", quoted_title(event)));
        }
        event.attendees.retain(|guest| !leaving.iter().any(|person| owns(person, guest)));
        Ok(())
    }

    /// Who an expression means when it is about people on a list: "take Alex off" means the Alex who is on it.
    pub fn among_people(&self, who: &Expr, listed: &[Person]) -> Step<Vec<Person>> {
        match who.text().filter(|text| !text.contains('@')).map(|text| best_fits(&Name::new(text), listed).1) {
            Some(found) if found.len() <= 1 => Ok(found),
            _ => self.people(who),
        }
    }
}

/// "All my yoga classes", with no days named, is the series.
fn means_series(target: &Expr) -> bool {
    target.has("all") && !has_any(target, &["on", "after", "before", "top"])
}
