//! What `change`, `delete` and `refine` are about, which depends on what is in play.

use super::Item;
use super::events::is_vague;
use super::plan::Plan;
use super::question::{Asks, Question, merged};
use super::state::{Kind, is_reference, order, select};
use super::turn::{Step, Turn, fail, has_any, revision, subject};
use crate::language::{Act, Expr};
use crate::world::Event;

const DRAFT_FIELDS: [&str; 5] = ["to", "cc", "subject", "body", "add-line"];
const CARD_FIELDS: [&str; 3] = ["name", "address", "phone"];
const TIME_FIELDS: [&str; 13] = [
    "on", "at", "until", "after", "before", "lasting", "all-day", "later", "earlier", "longer", "shorter", "every",
    "ending",
];

impl Turn<'_> {
    /// What a request means when it is really a reaction to the last reply.
    pub fn in_context(&self, request: &Expr) -> Option<Expr> {
        let (front, target) = (&self.state.front, subject(request));
        if !self.as_shown {
            return None;
        }
        let pick = || Some(Expr::form("pick", [target.clone()]));
        let unnamed = request.head() == "create" && !has_any(request, &["title", "with"]);
        let as_revision = || Some(revision(request.args().iter().cloned()));
        let counts = matches!(target.head(), "nth" | "final" | "those");
        if let Some(question) = &front.question {
            let same_verb = request.head() == question.request.head() && request.args().len() == 1;
            let looks = matches!(request.head(), "show" | "read");
            return match (&question.asks, question.options().first()) {
                (_, Some(_)) if counts && (same_verb || looks) => pick(),
                (_, Some(Item::Person(_))) if looks && target.text().is_some() => pick(),
                (Asks::When(_), _) if unnamed => as_revision(),
                (Asks::Name | Asks::Address, _) if request.head() == "save-contact" => as_revision(),
                (Asks::Name, _) if looks && target.text().is_some() => pick(),
                _ => None,
            };
        }
        let choosing = self.draft_in_front().is_some_and(|draft| !draft.options().is_empty());
        match (request.head(), front.plans.as_slice()) {
            ("show" | "read", _) if choosing && (counts || target.text().is_some()) => pick(),
            // Asking to see what waits shows it again, as `thanks` does.
            ("show" | "read", _) if target.head() == "that" && !front.is_empty() => Some(Expr::atom("thanks")),
            (_, [Plan::Event(_)]) if unnamed && !request.args().is_empty() => as_revision(),
            (_, [Plan::Event(_)]) if unnamed => Some(Expr::atom("thanks")),
            _ => None,
        }
    }

    /// The proposed events that a target means.
    fn proposed(&self, target: &Expr) -> Step<Vec<Event>> {
        let plans = &self.state.front.plans;
        let events: Vec<Event> = plans.iter().filter_map(Plan::event).cloned().collect();
        if events.is_empty() || self.chosen(target).is_some() {
            return Ok(Vec::new());
        }
        Ok(match target.head() {
            "those" => events,
            "that" if plans.iter().all(|plan| matches!(plan, Plan::Delete(..))) => events,
            "that" => select(&events, &Expr::atom("final")),
            _ if self.proposing => Vec::new(),
            "nth" | "final" if events.len() > 1 => select(&events, target),
            "event" if order(target).is_none() && !target.has("all") => {
                let before = plans
                    .iter()
                    .filter_map(|plan| if let Plan::Event(plan) = plan { plan.before.clone() } else { None });
                let found = self.among(target, events)?;
                if found.is_empty() { self.among(target, before.collect())? } else { found }
            }
            _ => Vec::new(),
        })
    }

    pub fn change(&mut self, request: &Expr) -> Step {
        let (target, fields) = (subject(request), request.args().get(1..).unwrap_or_default());
        let that = matches!(target.head(), "that" | "those");
        if let Some(question) = self.state.front.question.take() {
            let about_it = target == subject(&question.request) || (target.head() == "event" && is_vague(target));
            if that || (about_it && !target.has("series")) {
                return self.answer(question, fields);
            }
            if matches!(target.head(), "nth" | "final") && !question.options().is_empty() {
                let request = merged(&question.request, fields);
                return self.answer_with_choice(Question { request, ..question }, target);
            }
        }

        let timing = has_any(request, &TIME_FIELDS) || request.has("place");
        let for_draft = has_any(request, &DRAFT_FIELDS) && !timing;
        let in_front = self.draft_in_front().is_some();
        if that && in_front && !timing && (for_draft || self.state.front.plans.is_empty()) {
            return self.edit_draft(request);
        }
        if let (true, Some(Plan::Save(..))) = (that, self.state.front.plans.last()) {
            return self.revise_card(request);
        }
        let proposed = self.proposed(target).inspect_err(|_| self.take_up())?;
        if !proposed.is_empty() {
            self.take_up();
            return self.change_events(request, proposed);
        }

        let kind = self.state.focus.kind;
        let no_event = kind != Some(Kind::Events) || self.state.focus.events.current.is_empty();
        if self.state.draft.is_some() && (target.head() == "draft" || (that && !timing && (for_draft || no_event))) {
            return self.edit_draft(request);
        }
        if that && in_front && no_event {
            self.take_up();
            return fail("A message has no time or place. You can change its recipients, subject or text.");
        }
        let as_request =
            |verb: &str, first: Option<Expr>| Expr::form(verb, first.into_iter().chain(fields.iter().cloned()));
        let itself = || Some(Expr::atom("that"));
        let meant = match (target.head(), kind) {
            ("draft" | "that", Some(Kind::Messages)) if request.has("to") && for_draft => {
                as_request("forward", itself())
            }
            ("that", Some(Kind::Messages)) if for_draft => as_request("reply", itself()),
            ("draft", _) => as_request("compose", None),
            ("that", _) if for_draft && no_event => as_request("compose", None),
            ("that", Some(Kind::People)) if has_any(request, &CARD_FIELDS) => {
                as_request("save-contact", Some(Expr::form("of", [Expr::atom("them")])))
            }
            ("that", _) if self.state.act == Act::ShowedFreeTime && self.as_shown && no_event => {
                as_request(if has_any(request, &["title", "place"]) { "create" } else { "refine" }, None)
            }
            ("that", _) if no_event && timing && matches!(self.state.act, Act::ShowedEvents | Act::ShowedMail) => {
                return self.search_again(fields);
            }
            _ => {
                self.lapse();
                let events = self.target_events(target)?;
                return self.change_events(request, events);
            }
        };
        self.dispatch(&meant)
    }

    pub fn delete(&mut self, request: &Expr) -> Step {
        let target = subject(request);
        let (front, that) = (&self.state.front, matches!(target.head(), "that" | "those"));
        if that && self.chosen(target).is_none() {
            if let Some(question) = &front.question {
                // "Just delete it", when asked what to change about an event.
                let event = subject(&question.request).clone();
                if question.request.head() != "change" || !front.plans.is_empty() {
                    return self.discard();
                }
                self.choices = question.choices.clone();
                self.lapse();
                self.state.front.question = None;
                return self.dispatch(&Expr::form("delete", [event]));
            }
            if front.draft || matches!(front.plans.last(), Some(Plan::Save(..))) {
                return self.discard();
            }
        }
        if target.has("in-drafts") && self.state.draft.is_some() {
            self.lapse();
            return self.discard();
        }
        let proposed = self.proposed(target).inspect_err(|_| self.take_up())?;
        if !proposed.is_empty() {
            self.take_up();
            self.state.front.question = None;
            if target.head() != "that" && target.head() != "those" {
                // Naming one of several proposed deletions narrows the proposal to it.
                let kept = |plan: &Plan| {
                    !matches!(plan, Plan::Delete(..)) || proposed.iter().any(|event| plan.is_about(event))
                };
                self.state.front.plans.retain(kept);
            }
            return self.delete_events(target, proposed);
        }
        self.lapse();
        match (target.head(), self.state.focus.kind) {
            ("contact", _) => self.forget(subject(target)),
            ("mail" | "following" | "preceding", _) => self.file(request),
            (_, Some(Kind::Messages)) if is_reference(target) => self.file(request),
            (_, Some(Kind::People)) if is_reference(target) => self.forget(target),
            (_, None) if that && self.state.draft.is_some() => self.discard(),
            _ => {
                let events = self.target_events(target)?;
                self.delete_events(target, events)
            }
        }
    }

    pub fn refine(&mut self, request: &Expr) -> Step {
        let (front, filters) = (&self.state.front, request.args());
        let ordering = order(request).filter(|_| filters.len() == 1);
        if let Some(order) = ordering.filter(|_| self.state.act == Act::AskedWhich && self.as_shown) {
            let choice = match order.head() {
                "first" => Expr::form("nth", [Expr::Number(1)]),
                "nth" | "final" => order.clone(),
                _ => Expr::form("event", [order.clone()]),
            };
            return self.pick(&choice);
        }
        let revisable = front.plans.iter().any(|plan| matches!(plan, Plan::Event(_)));
        let to_draft = front.draft && filters.iter().all(|filter| matches!(filter.head(), "with" | "title"));
        if front.question.is_some() || to_draft || (revisable && ordering.is_none()) {
            return self.dispatch(&revision(filters.iter().cloned()));
        }
        // "No, the one on Friday" keeps the verb and mends the description.
        if let ([Plan::Delete(event, _)], true) = (front.plans.as_slice(), self.as_shown) {
            let title = Expr::form("title", [Expr::Text(event.title.clone())]);
            let search = merged(&Expr::form("event", [title]), filters);
            self.lapse();
            return self.dispatch(&Expr::form("delete", [search]));
        }
        self.search_again(filters)
    }

    fn search_again(&mut self, filters: &[Expr]) -> Step {
        let given = |names: &[&str]| filters.iter().any(|filter| names.contains(&filter.head()));
        let noun = if given(&["from", "about", "unread"]) { "mail" } else { "event" };
        let fresh = Expr::form("show", [Expr::atom(noun)]);
        let last = self.state.search.clone().unwrap_or_else(|| fresh.clone());
        let renamed = |pairs: [(&str, &str); 2]| -> Vec<Expr> {
            let name = |filter: &Expr| pairs.iter().find(|(old, _)| *old == filter.head()).map(|(_, new)| *new);
            filters.iter().map(|one| Expr::form(name(one).unwrap_or(one.head()), one.args().iter().cloned())).collect()
        };
        let target = subject(&last);
        let person = filters.iter().find(|filter| matches!(filter.head(), "with" | "from")).map(subject);
        let target = match (last.head(), target.head(), person) {
            ("free", ..) if !given(&["title", "from", "about", "unread"]) => {
                return self.dispatch(&merged(&last, filters));
            }
            ("which-day", ..) if given(&["on"]) => {
                subject(filters.iter().find(|one| one.head() == "on").unwrap_or(target)).clone()
            }
            ("show" | "read", "mail", _) => {
                let subject_changes = given(&["title", "about"]);
                let kept = target.args().iter().filter(|old| !(subject_changes && old.head() == "subject"));
                merged(&Expr::form("mail", kept.cloned()), &renamed([("with", "from"), ("title", "about")]))
            }
            ("show", "event", _) if !given(&["unread"]) => {
                // Another event altogether is not on the first one's day.
                let start =
                    if target.has("title") && given(&["title", "about"]) { &Expr::atom("event") } else { target };
                merged(start, &renamed([("from", "with"), ("about", "title")]))
            }
            ("show", "manager" | "reports" | "team", Some(person)) => Expr::form(target.head(), [person.clone()]),
            ("show", "", Some(person)) => person.clone(),
            _ => return self.dispatch(&Expr::form("show", [merged(subject(&fresh), filters)])),
        };
        self.dispatch(&Expr::form(last.head(), std::iter::once(target).chain(last.args().iter().skip(1).cloned())))
    }
}
