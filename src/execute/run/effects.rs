//! Where a turn touches the world: carrying a plan out, dropping what waits, and taking a change back.

use std::mem::take;
use std::sync::Arc;

use super::{Lookups, Run};
use crate::execute::conversation::{Done, Pending};
use crate::execute::draft::Draft;
use crate::execute::focus::Focus;
use crate::execute::plan::{Action, Plan};
use crate::execute::question::{Step, Stop, fail};
use crate::execute::verbs::Work;
use crate::execute::{commit, wording};
use crate::language::Act;
use crate::world::{Change, Folder, Message, Refusal};

impl Run<'_> {
    /// All of the plan or none. If the world has moved on, the plan is left to be shown again as it now is.
    pub(super) fn carry_out_plan(&mut self) -> Step {
        let plan = take(&mut self.work.plan);
        let (lookups, before) = (Lookups::new(self.world, self.clock), self.work.focus.clone());
        let cx = lookups.over(&self.work);
        let (changes, (summary, said)) = (commit::changes(cx, &plan), wording::done(cx, &plan));
        let applied = if changes.is_empty() { Ok(()) } else { self.world.apply(&changes, &summary) };
        match applied {
            Ok(()) => {}
            Err(Refusal::Stale) => return self.show_afresh(plan),
            Err(Refusal::Because(why)) => return fail(why),
        }
        let sent = self.close(&Vec::from_iter(plan.drafts().map(String::from)));
        commit::follow(self.world, &plan, &sent, &mut self.work.focus);
        if !changes.is_empty() {
            self.record(1, sent, before);
        }
        (self.fallback, self.revising) = (self.work.clone(), false);
        for action in plan.actions() {
            if let Action::Open(part) = action {
                self.world.open(part).map_err(|why| Stop::Fail(why.to_string()))?;
            }
        }
        self.reply.lines.extend(said);
        self.reply.act = plan.actions().iter().map(|action| action.acts().1).max_by_key(|act| *act == Act::Sent);
        if plan.is_immediate() {
            let lookups = Lookups::new(self.world, self.clock);
            self.reply.show(lookups.over(&self.work), &Vec::from_iter(plan.actions().iter().flat_map(Action::things)));
        }
        Ok(())
    }

    fn show_afresh(&mut self, mut plan: Plan) -> Step {
        let had_files = self.work.drafts.iter().filter(|draft| draft.file.is_some()).count();
        commit::rebase(self.world, &mut plan, &mut self.work.drafts);
        if plan.is_empty() {
            return fail("What that was about is no longer there, so I've changed nothing.");
        }
        self.reply.say("Something that this touches has changed since I showed it, so I've done nothing yet.");
        if self.work.drafts.iter().filter(|draft| draft.file.is_some()).count() < had_files {
            self.reply.say("The draft has gone from Drafts: it may have been sent from somewhere else.");
        }
        plan.needs_yes = true;
        self.work.plan = plan;
        self.fallback = self.work.clone();
        Ok(())
    }

    /// Takes drafts out of those that are open.
    fn close(&mut self, ids: &[String]) -> Vec<Draft> {
        self.work.drafts.extract_if(.., |draft| ids.contains(&draft.id)).collect()
    }

    /// Notes a change, so that one `undo` takes back all that this turn did.
    fn record(&mut self, applied: usize, drafts: Vec<Draft>, focus: Focus) {
        let done = self.done.get_or_insert_with(|| Done { focus, ..Done::default() });
        done.applied += applied;
        done.drafts.extend(drafts);
    }

    pub(super) fn drop_waiting(&mut self) -> Step {
        match take(&mut self.seen) {
            Pending::Proposal(plan) | Pending::Held(plan) => {
                self.work.plan = Arc::unwrap_or_clone(plan);
                self.drop_work()
            }
            Pending::Question(_) | Pending::Nothing => {
                self.reply.say("OK, I've changed nothing.");
                self.reply.act = Some(Act::DroppedProposal);
                Ok(())
            }
        }
    }

    /// Drops the plan with its drafts or, with no plan, the latest draft that was set aside.
    pub(super) fn drop_work(&mut self) -> Step {
        let plan = take(&mut self.work.plan);
        self.fallback.plan = Plan::default();
        let mut drafts = Vec::from_iter(plan.drafts().map(String::from));
        if plan.actions().len() > drafts.len() {
            let is_kept = plan.actions().iter().any(|action| matches!(action, Action::Delete(..)));
            self.reply.say(if is_kept { "OK, it stays in your calendar." } else { "OK, I've changed nothing." });
            self.reply.act = Some(Act::DroppedProposal);
        } else if plan.is_empty() {
            drafts.extend(self.work.drafts.iter().rfind(|draft| !draft.is_kept).map(|draft| draft.id.clone()));
            self.reply.lines.extend(drafts.is_empty().then(|| "There is nothing to cancel.".to_owned()));
        }
        if drafts.is_empty() { Ok(()) } else { self.drop_drafts(&drafts) }
    }

    pub(super) fn drop_drafts(&mut self, ids: &[String]) -> Step {
        let dropped = Vec::from_iter(self.work.drafts.iter().filter(|draft| ids.contains(&draft.id)));
        let names = wording::and(dropped.iter().map(|draft| draft.name()));
        let files = dropped.iter().filter_map(|draft| draft.file).filter(|key| self.world.message(*key).is_some());
        let changes: Vec<Change> = files.map(Change::DropDraft).collect();
        if !changes.is_empty() {
            self.world.apply(&changes, &format!("dropped {names}")).map_err(|why| Stop::Fail(why.to_string()))?;
        }
        let dropped = self.close(ids);
        self.work
            .plan
            .revise(|action| Some(action).filter(|action| !matches!(action, Action::Send(id) if ids.contains(id))));
        self.record(usize::from(!changes.is_empty()), dropped, self.work.focus.clone());
        self.fallback = self.work.clone();
        self.reply.say(format!("I've dropped {names}. Nothing was sent."));
        self.reply.act = Some(Act::DroppedDraft);
        Ok(())
    }

    /// `undo` with a draft in front: the last thing done is its last edit, or else its making.
    pub(super) fn step_back(&mut self, waiting: Work) {
        (self.seen, self.work) = (Pending::Nothing, waiting);
        if let Some(draft) = self.work.drafts.last_mut()
            && let Some(previous) = draft.previous.take()
        {
            *draft = Draft { file: draft.file, saved: draft.saved.take(), ..Arc::unwrap_or_clone(previous) };
            self.reply.say("I've taken back the last edit.");
        } else {
            // This is not recorded, or undoing again would bring the draft back instead of going on.
            let ids = Vec::from_iter(take(&mut self.work.plan).drafts().map(String::from));
            let closed = self.close(&ids);
            closed
                .iter()
                .filter(|draft| draft.is_new)
                .filter_map(|draft| draft.file)
                .for_each(|key| _ = self.world.forget_draft(key));
            let is_new = closed.iter().all(|draft| draft.is_new);
            self.reply.say(if is_new {
                "I've dropped the draft. Nothing was sent."
            } else {
                "The draft is back in Drafts. Nothing was sent."
            });
            self.reply.act = Some(Act::Undid);
        }
        self.fallback = self.work.clone();
    }

    pub(super) fn take_back(&mut self) -> Step {
        // With no history, the world may still remember a change from an earlier conversation.
        let earlier = || Done { applied: 1, drafts: Vec::new(), focus: self.work.focus.clone() };
        let mut done = self
            .done
            .take()
            .or_else(|| self.conversation.history.pop().map(Arc::unwrap_or_clone))
            .unwrap_or_else(earlier);
        while done.applied > 0 {
            match self.world.undo() {
                Ok(Some(summary)) => self.reply.say(format!("Undone: {summary}.")),
                Ok(None) if done.drafts.is_empty() => {
                    self.reply.say("There is nothing to undo.");
                    return Ok(());
                }
                Ok(None) => {}
                Err(refusal) => {
                    self.conversation.history.push(Arc::new(done));
                    return fail(refusal.to_string());
                }
            }
            done.applied -= 1;
        }
        (self.work.focus, self.reply.act, self.undid) = (done.focus, Some(Act::Undid), true);
        self.reply.lines.extend((!done.drafts.is_empty()).then(|| "The draft is open again.".to_owned()));
        for draft in done.drafts {
            let is_there = draft.file.is_some_and(|key| self.world.message(key).is_some());
            // A server that refused it has put a copy of its own in Drafts.
            let is_spare =
                |one: &&Message| one.id == draft.id && one.folder == Folder::Drafts && Some(one.key) != draft.file;
            if let Some(spare) = self.world.messages().iter().find(is_spare).map(|one| one.key).filter(|_| is_there) {
                _ = self.world.forget_draft(spare);
            }
            self.work.plan.add(Action::Send(draft.id.clone()));
            self.work.drafts.push(if is_there { draft } else { Draft { file: None, saved: None, ..draft } });
        }
        self.fallback = self.work.clone();
        Ok(())
    }
}
