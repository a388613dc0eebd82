//! Yes, no, undo, picking from a list, and small talk.

use super::plan::Plan;
use super::state::{Front, Kind, select};
use super::turn::{Step, Turn, fail, revision};
use super::{Draft, Item, Status};
use crate::language::{Act, Expr};

const HELP: &str = "\
I look after your mail, calendar and contacts. For example:
  any unread mail from Ken?
  reply that the van is booked
  forward the rent email to my sister
  archive it
  what's on next Thursday?
  put book club in on Friday at 7 for two hours
  move it to Saturday
  when am I free tomorrow afternoon?
  what's my manager's number?
I show each message and each calendar change before it happens, and \"undo\" takes the last change back.";

impl Turn<'_> {
    /// Whether the last reply asked for a yes to exactly what waits now.
    fn may_agree(&self) -> bool {
        self.as_shown && self.state.last.as_ref().is_some_and(|last| last.status == Status::Confirm)
    }

    pub fn draft_in_front(&self) -> Option<&Draft> {
        self.state.draft.as_ref().filter(|_| self.state.front.draft)
    }

    pub fn confirm(&mut self) -> Step {
        if self.may_agree() {
            self.take_up();
            let mut plans = std::mem::take(&mut self.state.front.plans);
            self.refile(&mut plans);
            let draft = self.draft_in_front().cloned();
            self.state.front.draft = false;
            self.commit(&plans, draft)?;
            self.resume();
            return Ok(());
        }
        if !self.as_shown {
            return Ok(());
        }
        let options = match (&self.state.front.question, self.draft_in_front()) {
            (Some(question), _) => question.options().len(),
            (None, Some(draft)) => draft.options().len(),
            (None, None) if self.state.act == Act::ShowedFreeTime && !self.state.openings.is_empty() => {
                return self.dispatch(&Expr::atom("create"));
            }
            (None, None) => {
                let aside =
                    self.state.draft.as_ref().map(|_| " Your draft is still open: say \"send it\" to see it again.");
                self.say(format!("Nothing is waiting for a yes.{}", aside.unwrap_or_default()));
                return Ok(());
            }
        };
        if options == 1 { self.pick(&Expr::atom("final")) } else { Ok(()) }
    }

    pub fn send(&mut self) -> Step {
        if self.state.front.draft || self.state.draft.is_none() {
            if !self.state.front.is_empty() {
                return if self.may_agree() { self.confirm() } else { Ok(()) };
            }
            return fail("There is no draft to send.");
        }
        self.lapse();
        self.state.front.draft = true;
        Ok(())
    }

    pub fn discard(&mut self) -> Step {
        self.take_up();
        let front = std::mem::take(&mut self.state.front);
        if front.question.is_some() || !front.plans.is_empty() {
            let kept = front.plans.iter().any(|plan| matches!(plan, Plan::Delete(..)));
            self.say(if kept { "OK, it stays in your calendar." } else { "OK, I've changed nothing." });
            self.act = Act::DroppedProposal;
            if !front.draft || front.question.is_some() {
                return Ok(());
            }
        }
        match self.state.draft.take() {
            Some(draft) => {
                self.say(format!("I've dropped {}. Nothing was sent.", draft.name()));
                self.record(0, Some(draft));
                self.act = Act::DroppedDraft;
            }
            None => self.say("There is nothing to cancel."),
        }
        Ok(())
    }

    /// While something waits, that is the last thing done, and so what `undo` is about.
    pub fn undo(&mut self) -> Step {
        let about_changes = self.recorded || self.undid || (self.state.just_changed && self.as_shown);
        if about_changes || self.state.front.is_empty() {
            self.take_up();
            self.state.front = Front::default();
            return self.take_back();
        }
        if self.state.front.question.is_some() || !self.state.front.draft {
            return self.discard();
        }
        self.take_up();
        match self.state.draft.take().and_then(Draft::before_last_edit) {
            Some(draft) => {
                self.say("I've taken back the last edit.");
                self.state.draft = Some(draft);
            }
            // This is not recorded, or undoing again would bring the draft back instead of going on.
            None => {
                self.say("I've dropped the draft. Nothing was sent.");
                (self.state.front, self.act) = (Front::default(), Act::Undid);
            }
        }
        Ok(())
    }

    pub fn pick(&mut self, choice: &Expr) -> Step {
        if let Some(question) = self.state.front.question.take() {
            return self.answer_with_choice(question, choice);
        }
        if self.draft_in_front().is_some() {
            return self.pick_for_draft(choice);
        }
        if !self.state.front.plans.is_empty() {
            return self.narrow_proposal(choice);
        }
        if self.state.act == Act::ShowedFreeTime && !self.state.openings.is_empty() {
            if choice.head() == "event" {
                return self.dispatch(&Expr::form("create", choice.args().iter().cloned()));
            }
            self.state.openings = select(&self.state.openings, choice);
            return self.dispatch(&Expr::atom("create"));
        }
        let search = |noun, field| Expr::form(noun, [Expr::form(field, [choice.clone()])]);
        let (verb, target) = match (self.state.focus.kind, choice.text()) {
            (Some(Kind::Messages), Some(_)) => ("read", search("mail", "about")),
            (Some(Kind::Messages), None) if matches!(choice.head(), "nth" | "final") => ("read", choice.clone()),
            (Some(Kind::Events), Some(_)) => ("show", search("event", "title")),
            _ => ("show", choice.clone()),
        };
        self.dispatch(&Expr::form(verb, [target]))
    }

    /// "Only the second one", of a proposal with several parts.
    fn narrow_proposal(&mut self, choice: &Expr) -> Step {
        let options: Vec<Item> = self.state.front.plans.iter().flat_map(Plan::items).collect();
        if let ([_], "event") = (options.as_slice(), choice.head()) {
            return self.dispatch(&revision(choice.args().iter().cloned()));
        }
        self.take_up();
        let picked = self.picked(choice, &options)?;
        if !picked.is_empty() {
            self.state.front.plans.retain_mut(|plan| {
                if let Plan::File(_, messages) = plan {
                    messages.retain(|message| picked.contains(&Item::Message(message.clone())));
                }
                plan.items().iter().any(|item| picked.contains(item))
            });
        }
        Ok(())
    }

    pub fn small_talk(&mut self, what: &str) -> Step {
        let quiet = !self.lines.is_empty() || !self.todo.is_empty() || !self.state.front.is_empty();
        match what {
            "thanks" | "again" | "hello" if quiet => return Ok(()),
            "thanks" => self.say("Of course."),
            "again" => self.say("I haven't said anything yet."),
            "hello" => self.say("Hello! Ask me about your mail, calendar or contacts."),
            "help" => self.say(HELP),
            _ if quiet => {
                self.say("There's a part of that I can't help with.");
                return Ok(());
            }
            _ => {
                self.status = Status::Declined;
                self.say("Sorry, I can't help with that. I know about your mail, calendar and contacts: say \"help\" for examples.");
            }
        }
        self.act = Act::Idle;
        Ok(())
    }
}
