//! One turn: takes its requests in order, and ends in an answer, a question or one plan.

mod effects;
mod flow;

use std::collections::VecDeque;
use std::mem::take;
use std::sync::Arc;

use super::answer::Answer;
use super::clock::Clock;
use super::conversation::{Conversation, Done, Pending, Question, Task};
use super::find::{Context, Memo};
use super::focus::Kind;
use super::plan::{MAX_LETTERS, MAX_TOUCHED, Plan};
use super::question::{Asks, Choice, Step, Stop, fail};
use super::respond::{Response, amended, respond};
use super::verbs::{self, Work};
use super::wording::{self, Reply};
use super::{Outcome, Status, Terms, notices};
use crate::language::Act;
use crate::language::request::{FolderName, Request, Set};
use crate::world::{Ledger, Refusal, World};

/// How many requests a turn may come to, once each `each` is spelled out.
const MAX_TASKS: usize = 3_000;

struct Run<'a> {
    conversation: &'a mut Conversation,
    world: &'a mut dyn Ledger,
    clock: Clock<'a>,
    /// What the last reply left waiting, until a request takes it up or lets it lapse.
    seen: Pending,
    tasks: VecDeque<Task>,
    choices: Vec<Choice>,
    work: Work,
    /// Whether the plan in `work` is one that the user has seen.
    revising: bool,
    /// What is left if a request fails, since a plan is all or nothing.
    fallback: Work,
    /// What this turn has changed.
    done: Option<Done>,
    undid: bool,
    /// What the conditions inside an `each` found, to tell if nothing comes of it.
    checks: Vec<Answer>,
    /// How many days it has named.
    days_told: usize,
    reply: Reply,
}

/// Nothing borrowed from `run`'s other fields, so that they can change while it is in use.
struct Lookups<'a> {
    world: &'a dyn World,
    clock: Clock<'a>,
    memo: Memo,
}

impl<'a> Lookups<'a> {
    fn new(world: &'a dyn World, clock: Clock<'a>) -> Self {
        Self { world, clock, memo: Memo::default() }
    }

    fn over(&'a self, work: &'a Work) -> Context<'a> {
        let Self { world, clock, memo } = self;
        let Work { plan, focus, drafts, .. } = work;
        Context {
            world: *world,
            clock: *clock,
            plan,
            focus,
            drafts,
            choices: &[],
            it: None,
            memo,
            revising: false,
            is_exact: false,
        }
    }
}

pub fn run(request: &Request, conversation: &mut Conversation, world: &mut dyn Ledger, terms: Terms) -> Outcome {
    if let (Request::Again, Some(last), Pending::Nothing) = (request, &conversation.last, &conversation.pending) {
        return (**last).clone();
    }
    let work = Work { focus: conversation.focus.clone(), drafts: conversation.drafts.clone(), ..Work::default() };
    let mut run = Run {
        seen: take(&mut conversation.pending),
        conversation,
        world,
        clock: Clock::new(terms.now, terms.settings),
        tasks: VecDeque::from([request.clone().into()]),
        choices: Vec::new(),
        fallback: work.clone(),
        work,
        revising: false,
        done: None,
        undid: false,
        checks: Vec::new(),
        days_told: 0,
        reply: Reply::default(),
    };
    let mut unused = [request.beyond(), terms.unused.to_vec()].concat();
    unused.dedup();
    let question = match unused.is_empty() {
        _ if request.is_all_beyond() => run.decline(unused),
        true => run.work_out(),
        false => run.ask_to_go_ahead(unused),
    };
    run.finish(question, terms.is_unsure)
}

impl Run<'_> {
    fn decline(&mut self, unused: Vec<String>) -> Option<Question> {
        self.seen = Pending::Nothing;
        self.reply.say(wording::declined(&unused));
        (self.reply.status, self.reply.act, self.reply.unused) = (Status::Declined, Some(Act::Idle), unused);
        None
    }

    /// What waits stays as it was, so that going ahead can still revise it. It will have to be shown again first.
    fn ask_to_go_ahead(&mut self, unused: Vec<String>) -> Option<Question> {
        let mut work = self.work.clone();
        let waiting =
            if let Pending::Proposal(plan) | Pending::Held(plan) = take(&mut self.seen) { Some(plan) } else { None };
        work.plan = waiting.as_deref().cloned().unwrap_or_default();
        let (text, tasks) = (wording::go_ahead(&unused), take(&mut self.tasks));
        Some(Question {
            text,
            asks: Asks::GoAhead(unused),
            tasks,
            choices: Vec::new(),
            work,
            revising: waiting.is_some(),
        })
    }

    fn work_out(&mut self) -> Option<Question> {
        let mut left = MAX_TASKS;
        while let Some(task) = self.tasks.pop_front() {
            left -= 1;
            let step = if left == 0 {
                fail(format!("That comes to over {MAX_TASKS} steps, which is the limit."))
            } else {
                self.take(task.clone())
            };
            match step {
                Ok(()) => {}
                Err(Stop::Ask(text, asks)) => {
                    self.tasks.push_front(task);
                    let (tasks, choices, work) = (take(&mut self.tasks), take(&mut self.choices), self.work.clone());
                    return Some(Question { text, asks: *asks, tasks, choices, work, revising: self.revising });
                }
                Err(Stop::Fail(why)) => self.give_up(why),
            }
        }
        None
    }

    fn give_up(&mut self, why: String) {
        let has_steps = self.work.plan.actions().len() > self.fallback.plan.actions().len() || !self.tasks.is_empty();
        self.reply.say(if has_steps { why + " So I've done none of it." } else { why });
        (self.reply.status, self.seen) = (Status::Failed, Pending::Nothing);
        self.tasks.clear();
        let focus = if self.work.plan.is_empty() { take(&mut self.work.focus) } else { self.fallback.focus.clone() };
        self.work = Work { focus, read: take(&mut self.work.read), ..self.fallback.clone() };
    }

    /// One request, which may answer what waits, act on the conversation, or add to the work.
    fn take(&mut self, task: Task) -> Step {
        let request = amended(&task.request, &self.choices);
        if matches!(request, Request::Do(_) | Request::If { .. } | Request::Each(..) | Request::Cannot(_)) {
            return self.unfold(&task, request);
        }
        let waiting = match &self.seen {
            Pending::Proposal(plan) | Pending::Held(plan) => Work { plan: (**plan).clone(), ..self.work.clone() },
            Pending::Question(_) | Pending::Nothing => Work { plan: Plan::default(), ..self.work.clone() },
        };
        let lookups = Lookups::new(self.world, self.clock);
        let response = respond(
            Context { revising: true, ..lookups.over(&waiting) },
            &request,
            &self.seen,
            self.conversation.just_changed,
        );
        // Under a condition the user has not yet seen how it came out.
        match if task.is_nested && matches!(response, Response::Agree) { Response::Again(None) } else { response } {
            Response::Again(words) => self.reply.lines.extend(words.map(String::from)),
            Response::Agree => {
                (self.seen, self.work) = (Pending::Nothing, waiting);
                self.carry_out_plan()?;
            }
            Response::Drop => self.drop_waiting()?,
            Response::StepBack => self.step_back(waiting),
            Response::Narrow(options) => {
                if let Pending::Question(question) = &mut self.seen
                    && let Asks::Which(_, old) = &mut Arc::make_mut(question).asks
                {
                    *old = options;
                }
            }
            Response::Answer(choices) => self.go_on(choices),
            Response::Revise(request) => {
                (self.seen, self.revising, self.fallback, self.work) =
                    (Pending::Nothing, true, waiting.clone(), waiting);
                self.evaluate(&task, &request)?;
            }
            Response::Replace(request) => {
                self.seen = Pending::Nothing;
                self.tasks.push_front(request.into());
            }
            Response::Unrelated => {
                self.seen = Pending::Nothing;
                self.evaluate(&task, &request)?;
            }
        }
        Ok(())
    }

    /// Picks up where a question left off.
    fn go_on(&mut self, answers: Vec<Choice>) {
        let Pending::Question(question) = take(&mut self.seen) else { return };
        let Question { asks, tasks, choices, mut work, revising, .. } = Arc::unwrap_or_clone(question);
        // The drafts have been written to their files since.
        for draft in &mut work.drafts {
            if let Some(kept) = self.work.drafts.iter().find(|kept| kept.id == draft.id) {
                (draft.file, draft.saved) = (kept.file, kept.saved.clone());
            }
        }
        if let (Asks::GoAhead(_), true) = (asks, revising) {
            self.seen = Pending::Held(Arc::new(take(&mut work.plan)));
        } else if revising {
            (self.revising, self.fallback) = (true, work.clone());
        }
        // What is left of a request that was only partly understood is shown before it is done.
        work.plan.needs_yes |= answers.iter().any(|choice| matches!(choice, Choice::GoAhead));
        (self.work, self.choices) = (work, [choices, answers].concat());
        tasks.into_iter().rev().for_each(|task| self.tasks.push_front(task));
    }

    fn evaluate(&mut self, task: &Task, request: &Request) -> Step {
        let is_quiet =
            !self.reply.lines.is_empty() || !self.tasks.is_empty() || !self.work.plan.is_empty() || task.is_nested;
        let mut small_talk = |words: &str| {
            self.reply.lines.extend((!is_quiet).then(|| words.to_owned()));
            Ok(())
        };
        match request {
            Request::Thanks => return small_talk("Of course."),
            Request::Again => return small_talk("I haven't said anything yet."),
            Request::Hello => return small_talk("Hello! Ask me about your mail, calendar or contacts."),
            Request::Noted if is_quiet => return Ok(()),
            Request::Unsupported => return fail("There's a part of that I can't help with."),
            Request::Undo | Request::Discard if task.is_nested => {
                return fail("I can't take something back under a condition.");
            }
            Request::Undo if self.work.plan.is_empty() => return self.take_back(),
            Request::Undo | Request::Discard => return self.drop_work(),
            Request::Whether(condition, said) => return self.check(task, condition, said, true).map(drop),
            Request::Delete(set) if let Some(draft) = self.open_draft(set) => return self.drop_drafts(&[draft]),
            _ => {}
        }
        let (lookups, mut next) = (Lookups::new(self.world, self.clock), self.work.clone());
        let cx = Context {
            choices: &self.choices,
            it: task.it.as_ref(),
            revising: self.revising,
            ..lookups.over(&self.work)
        };
        // Free time is on offer only to the request that follows it.
        next.focus.openings.clear();
        next.plan.needs_yes |= task.is_nested;
        let step = verbs::carry_out(cx, &mut next, request);
        mention(&lookups.memo, &self.work, &mut next, step.is_ok());
        if let Err(Stop::Ask(..)) = step {
            // "It" is what the question is about, even if that goes unanswered.
            self.fallback.focus = next.focus.clone();
        }
        step?;
        if next.plan.touched() > MAX_TOUCHED || next.plan.drafts().count() > MAX_LETTERS {
            return fail(format!(
                "One request may touch at most {MAX_TOUCHED} things, and send at most {MAX_LETTERS} messages."
            ));
        }
        self.work = next;
        self.revising &=
            self.tasks.front().is_some_and(|next| matches!(next.request, Request::Change(..) | Request::Delete(_)));
        self.tell();
        Ok(())
    }

    /// The id of the open draft that a set names.
    fn open_draft(&self, set: &Set) -> Option<String> {
        let is_draft = *set == Set::Draft
            || set.filter().is_some_and(|filter| !filter.all && filter.folder == Some(FolderName::Drafts));
        let lookups = Lookups::new(self.world, self.clock);
        let draft = (is_draft || (set.is_pronoun() && self.work.focus.kind.is_none()))
            .then(|| verbs::named_draft(lookups.over(&self.work), Some(set)))?
            .ok()?;
        self.work.drafts.iter().any(|open| open.id == draft.id).then_some(draft.id)
    }

    /// Puts the answers so far into words.
    fn tell(&mut self) {
        let (answers, lookups) = (take(&mut self.work.answers), Lookups::new(self.world, self.clock));
        self.days_told += answers.iter().filter(|answer| matches!(answer, Answer::Day(..))).count();
        answers.iter().for_each(|answer| wording::answer(lookups.over(&self.work), answer, &mut self.reply));
    }

    fn finish(mut self, question: Option<Question>, is_unsure: bool) -> Outcome {
        if self.reply.lines.is_empty() && self.work.plan.is_empty() && question.is_none() {
            self.work.answers = take(&mut self.checks);
            self.tell();
        }
        self.reply.lines.extend((self.days_told > 1).then(|| format!("That makes {} days.", self.days_told)));
        let is_settled = question.is_none() && self.reply.status != Status::Failed;
        if is_settled
            && !self.work.plan.is_empty()
            && self.work.plan.is_immediate()
            && !self.revising
            && !is_unsure
            && let Err(Stop::Fail(why)) = self.carry_out_plan()
        {
            self.give_up(why);
        }
        for key in take(&mut self.work.read).into_iter().filter(|_| self.clock.settings.marks_read) {
            // A home that can't be written can still be read.
            _ = self.world.message(key).is_some_and(|message| message.unread).then(|| self.world.mark_read(key));
        }
        self.leave_pending(question);

        let conversation = self.conversation;
        if let Err(Refusal::Because(why)) = conversation.keep_drafts(self.world, self.clock) {
            self.reply.lines.insert(0, format!("The draft is not kept in Drafts. {why}"));
        }
        conversation.just_changed = self.done.is_some() || self.undid;
        conversation.history.extend(self.done.map(Arc::new));
        conversation.act = self.reply.act.unwrap_or(Act::Idle);
        let outcome = self.reply.into();
        conversation.last = Some(Arc::new(Outcome::clone(&outcome)));
        outcome
    }

    /// Ends the reply with whatever now waits, and keeps that and the rest for the next turn.
    fn leave_pending(&mut self, question: Option<Question>) {
        let is_asking = question.is_some();
        let question = match (question, take(&mut self.seen)) {
            (Some(question), _) => Some(Arc::new(question)),
            (None, Pending::Question(question)) => Some(question),
            (None, Pending::Proposal(plan) | Pending::Held(plan)) => {
                self.work.plan = Arc::unwrap_or_clone(plan);
                None
            }
            (None, Pending::Nothing) => None,
        };
        if is_asking {
            // Until it is answered, nothing of the request has happened.
            self.work = Work { plan: Plan::default(), ..self.fallback.clone() };
        }
        let lookups = Lookups::new(self.world, self.clock);
        let cx = lookups.over(question.as_ref().map_or(&self.work, |question| &question.work));
        let (plan, failed) = (&self.work.plan, self.reply.status == Status::Failed);
        let prompt = match &question {
            Some(question) => Some(wording::question(cx, question)),
            None => (!plan.is_empty()).then(|| wording::proposal(cx, plan)),
        };
        let conversation = &mut *self.conversation;
        conversation.waiting = prompt.as_ref().map(|prompt| prompt.lines.join("\n"));
        conversation.pending = match (question, &prompt) {
            (Some(question), _) => Pending::Question(question),
            (_, None) => Pending::Nothing,
            (_, Some(prompt)) if prompt.status == Status::Confirm && !failed => {
                Pending::Proposal(Arc::new(plan.clone()))
            }
            _ => Pending::Held(Arc::new(plan.clone())),
        };
        if matches!(conversation.pending, Pending::Proposal(_)) {
            self.reply.outgoing = notices::outgoing(lookups.over(&self.work), plan);
        }
        match prompt {
            Some(prompt) if failed => self.reply.act = prompt.act,
            Some(prompt) => self.reply.end_with(prompt),
            None => {}
        }
        (conversation.focus, conversation.drafts) = (take(&mut self.work.focus), take(&mut self.work.drafts));
        if let Pending::Question(question) = &conversation.pending
            && let [first, ..] = question.asks.options()
        {
            conversation.focus.list(first.kind(), question.asks.options().to_vec());
        }
        if self.reply.act != Some(Act::ShowedFreeTime) {
            conversation.focus.openings.clear();
        }
    }
}

/// Brings into view what a request named on the way, where the verb has not turned to something else of that kind.
fn mention(memo: &Memo, before: &Work, after: &mut Work, is_done: bool) {
    let untouched = [Kind::Events, Kind::Messages, Kind::People, Kind::Parts]
        .map(|kind| Arc::ptr_eq(&before.focus.of(kind).current, &after.focus.of(kind).current));
    for things in memo.mentioned.take() {
        let Some(kind) = things.first().map(super::focus::Thing::kind).filter(|kind| untouched[*kind as usize]) else {
            continue;
        };
        after.focus.mention(things);
        if kind != Kind::People && (!is_done || after.focus.kind.is_none()) {
            after.focus.kind = Some(kind);
        }
    }
}
