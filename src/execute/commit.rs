//! The only place where the world is changed, or changed back.

use super::Draft;
use super::events::is_same;
use super::plan::Plan;
use super::state::{Done, Kind};
use super::turn::{Step, Stop, Turn};
use super::wording::{capitalised, count, full_addresses};
use crate::language::Act;
use crate::world::{Change, Event};

impl Turn<'_> {
    /// Carries out plans and sends a draft, all or nothing.
    pub fn commit(&mut self, plans: &[Plan], draft: Option<Draft>) -> Step {
        let mut changes: Vec<Change> = plans.iter().flat_map(Plan::changes).collect();
        let mut said: Vec<String> = plans.iter().map(|plan| plan.describe(self.clock, true)).collect();
        let message = draft.as_ref().map(|draft| draft.message(self.world.user(), self.clock.now));
        if let Some((draft, message)) = draft.as_ref().zip(message.as_ref()) {
            let verb = if self.world.send_delay().is_some() { "queued" } else { "sent" };
            said.push(format!("{verb} the message to {}", full_addresses(&message.to)));
            changes.push(draft.sending(message.clone()));
        }
        let summary = if said.len() > 3 { format!("made {}", count(said.len(), "change")) } else { said.join("; ") };
        changes.iter_mut().for_each(|change| self.bring_up_to_date(change));
        self.world.apply(&changes, &summary).map_err(|refusal| Stop::Fail(refusal.to_string()))?;
        self.record(1, draft);
        self.lines.extend(said.iter().map(|line| capitalised(line) + "."));
        self.after_sending(plans, message.is_some());

        let events = plans.iter().filter_map(Plan::event).map(|event| self.as_planned(event));
        let events: Vec<_> = events.collect();
        let focus = &mut self.state.focus;
        if !events.is_empty() {
            // A changed event keeps its number in the list that it was picked from.
            for listed in &mut focus.events.list {
                if let Some(event) = events.iter().find(|event| is_same(event, listed)) {
                    listed.clone_from(event);
                }
            }
            focus.events.point_at(events);
        }
        for plan in plans {
            self.act = plan.acts().1;
            focus.kind = Some(match plan {
                Plan::Event(_) | Plan::Delete(..) | Plan::Notice(_) => Kind::Events,
                Plan::File(..) => Kind::Messages,
                Plan::Save(person, _) | Plan::Forget(person) => {
                    focus.people.fill(vec![person.clone()]);
                    Kind::People
                }
            });
        }
        if let Some(message) = message {
            focus.messages.fill(vec![message.id]);
            focus.kind = Some(Kind::Messages);
            (self.state.draft, self.state.front.draft, self.act) = (None, false, Act::Sent);
        }
        Ok(())
    }

    fn bring_up_to_date(&self, change: &mut Change) {
        let card = |of: &crate::world::Person| self.world.people().iter().find(|card| card.key == of.key).cloned();
        let event: &mut Event = match change {
            Change::EditEvent { before: event, .. } | Change::Tell { event, .. } => event,
            Change::Answer { event, mailed: None, .. } => event,
            Change::DeleteEvent { event, .. } => event,
            Change::SaveCard { before, after } => return *before = card(after).map(Box::new),
            Change::DeleteCard(person) => return *person = card(person).unwrap_or(person.clone()),
            _ => return,
        };
        if let Some(stored) = self.world.occurrences(&event.key, &event.start, &event.end).pop() {
            (event.key, event.version) = (stored.key, stored.version);
        }
    }

    /// A planned event as the calendar now has it, which for a new series includes which occurrence it is.
    fn as_planned(&self, event: &Event) -> Event {
        let there = self.world.events(&event.start, &event.end);
        there
            .into_iter()
            .find(|other| other.id == event.id && other.start == event.start)
            .unwrap_or_else(|| event.clone())
    }

    /// Notes a change, so that one `undo` takes back all that this turn did.
    pub fn record(&mut self, applied: usize, draft: Option<Draft>) {
        let history = &mut self.state.history;
        if !std::mem::replace(&mut self.recorded, true) {
            history.push(Done { focus: self.state.focus.clone(), ..Done::default() });
        }
        if let Some(done) = history.last_mut() {
            done.applied += applied;
            done.draft = draft.or(done.draft.take());
        }
    }

    pub fn take_back(&mut self) -> Step {
        // With no history, the world may still remember a change from an earlier conversation.
        let earlier = Done { applied: 1, draft: None, focus: self.state.focus.clone() };
        let mut done = self.state.history.pop().unwrap_or(earlier);
        self.recorded = false;
        while done.applied > 0 {
            match self.world.undo() {
                Ok(Some(summary)) => self.say(format!("Undone: {summary}.")),
                Ok(None) if done.draft.is_none() => {
                    self.say("There is nothing to undo.");
                    self.act = Act::Idle;
                    return Ok(());
                }
                Ok(None) => {}
                Err(refusal) => {
                    self.state.history.push(done);
                    return Err(Stop::Fail(refusal.to_string()));
                }
            }
            done.applied -= 1;
        }
        (self.state.focus, self.act, self.undid) = (done.focus, Act::Undid, true);
        if let Some(draft) = done.draft {
            let replaced = self.state.draft.replace(draft).is_some();
            self.say(if replaced {
                "The earlier draft is back, in place of the open one."
            } else {
                "The draft is open again."
            });
            self.state.front.draft = true;
        }
        Ok(())
    }
}
