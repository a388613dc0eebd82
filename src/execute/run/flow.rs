//! Spells out `do`, `if` and `each` as the plain requests that they come to.

use super::{Lookups, Run, mention};
use crate::execute::answer::Answer;
use crate::execute::clock::is_weekend;
use crate::execute::conversation::{Pending, Task};
use crate::execute::find::days::{self, Look};
use crate::execute::find::{self, Context, It, conditions};
use crate::execute::focus::{Identity, Kind, Thing, identities};
use crate::execute::plan::Action;
use crate::execute::question::{Step, fail};
use crate::language::request::{At, Condition, Days, Filter, Length, Over, Request, Set, Unit};

/// How many things an `each` may go through.
const MAX_ROUNDS: usize = 400;
/// How many of the conditions inside an `each` are told, when nothing comes of it.
const MAX_CHECKS: usize = 10;

/// "If I'm free at 3, book an hour" asks about that hour.
fn for_what_follows(condition: &Condition, then: &[Request], otherwise: &[Request]) -> Condition {
    match (condition, then.first()) {
        (Condition::Not(inner), _) => Condition::Not(Box::new(for_what_follows(inner, otherwise, then))),
        (Condition::Free(timing), Some(Request::Create(patch)))
            if matches!(timing.at, Some(At::Time(_))) && timing.lasting.is_none() && !timing.has_until() =>
        {
            let mut timing = timing.clone();
            timing.until_time =
                patch.timing.until_time.clone().filter(|_| patch.timing.at.is_none() || patch.timing.at == timing.at);
            timing.lasting = patch.timing.lasting.clone().or(Some(Length::Minutes(30)));
            Condition::Free(timing)
        }
        _ => condition.clone(),
    }
}

impl Run<'_> {
    pub(super) fn unfold(&mut self, task: &Task, request: Request) -> Step {
        let nested =
            |request: &Request, it: &Option<It>| Task { request: request.clone(), it: it.clone(), is_nested: true };
        let tasks: Vec<Task> = match &request {
            Request::Do(steps) => steps.iter().map(|step| Task { request: step.clone(), ..task.clone() }).collect(),
            Request::If { condition, said, then, otherwise } => {
                let holds = self.check(task, &for_what_follows(condition, then, otherwise), said, false)?;
                if holds { then } else { otherwise }.iter().map(|step| nested(step, &task.it)).collect()
            }
            Request::Each(over, steps) => {
                let rounds = self.rounds(task, over)?;
                rounds
                    .into_iter()
                    .flat_map(|it| steps.iter().map(move |step| nested(step, &Some(it.clone()))))
                    .collect()
            }
            // The user has said to go ahead without it.
            _ => return Ok(()),
        };
        if tasks.is_empty() {
            self.seen = Pending::Nothing;
        }
        tasks.into_iter().rev().for_each(|task| self.tasks.push_front(task));
        Ok(())
    }

    /// Works a condition out, says how, and turns to what it found.
    pub(super) fn check(&mut self, task: &Task, condition: &Condition, said: &str, is_asked: bool) -> Step<bool> {
        let (lookups, mut next) = (Lookups::new(self.world, self.clock), self.work.clone());
        let cx = Context { choices: &self.choices, it: task.it.as_ref(), ..lookups.over(&self.work) };
        let verdict = conditions::holds(cx, condition)?;
        let is_of_things =
            lookups.memo.mentioned.borrow().iter().flatten().map(Thing::kind).rfind(|kind| *kind != Kind::People);
        if let Some(kind) = verdict.kind {
            next.mention_people(cx, &verdict.things);
            next.focus.found(kind, verdict.things.clone());
        }
        mention(&lookups.memo, &self.work, &mut next, true);
        // In "if Ken has accepted the audit, cancel it", it is the audit.
        if verdict.kind.is_none_or(|kind| kind == Kind::People) {
            next.focus.kind = is_of_things.or(next.focus.kind);
            // Nor is it some other event that was proposed a moment ago.
            if let (Pending::Proposal(plan) | Pending::Held(plan), Some(Kind::Events)) = (&self.seen, is_of_things) {
                let named = identities(&next.focus.of(Kind::Events).current);
                let mut planned = plan.actions().iter().filter_map(Action::event).map(Identity::of_event).peekable();
                if !is_asked && planned.peek().is_some() && !planned.any(|event| named.contains(&event)) {
                    self.seen = Pending::Nothing;
                }
            }
        }
        next.focus.openings.clone_from(&verdict.openings);
        let holds = verdict.holds;
        let said = match &task.it {
            Some(It::Thing(thing)) => format!("{said}, for {}", crate::execute::wording::in_short(cx, thing)),
            Some(It::Day(day)) => format!("{said}, for {}", cx.clock.day(*day)),
            None => said.to_owned(),
        };
        let answer = Answer::Checked(said, verdict, is_asked);
        match condition {
            Condition::Cannot(_) => {}
            _ if task.it.is_none() || is_asked => next.answers.push(answer),
            _ if self.checks.len() < MAX_CHECKS => self.checks.push(answer),
            _ => {}
        }
        self.work = next;
        self.tell();
        Ok(holds)
    }

    fn rounds(&mut self, task: &Task, over: &Over) -> Step<Vec<It>> {
        let lookups = Lookups::new(self.world, self.clock);
        let cx = Context { choices: &self.choices, it: task.it.as_ref(), ..lookups.over(&self.work) };
        let (rounds, lack): (Vec<It>, _) = match over {
            Over::Things(set) => {
                let kind = find::kind(cx, set, None)?;
                let all = match set {
                    Set::Events(filter) => Set::Events(Box::new(Filter { all: true, ..(**filter).clone() })),
                    Set::Mail(filter) => Set::Mail(Box::new(Filter { all: true, ..(**filter).clone() })),
                    _ => set.clone(),
                };
                let is_chosen = matches!(set, Set::Events(_) | Set::Mail(_) | Set::Named(_));
                let things =
                    if is_chosen { find::targets(cx, &all, kind)? } else { find::exactly(cx, set, Some(kind))? };
                let lack = things.is_empty().then(|| find::nothing_found(cx, set, kind));
                (things.into_iter().map(It::Thing).collect(), lack)
            }
            Over::Days(days) => {
                let (period, today) = (days::period(cx, days, Look::Around)?, cx.clock.today());
                // Whoever plans each day of a week or a month means its working days that are still to come.
                let is_working = matches!(days, Days::Period(Unit::Week | Unit::Month, _) | Days::WeekOf(_));
                let is_meant = |day: &jiff::civil::Date| {
                    (*day >= today || period.last() < today) && !(is_working && is_weekend(*day))
                };
                (period.dates().filter(is_meant).take(MAX_ROUNDS + 1).map(It::Day).collect(), None)
            }
        };
        if rounds.len() > MAX_ROUNDS {
            return fail(format!("That means going through over {MAX_ROUNDS} things, which is the limit."));
        }
        if let Some(It::Thing(first)) = rounds.first() {
            let things =
                rounds.iter().filter_map(|it| if let It::Thing(thing) = it { Some(thing.clone()) } else { None });
            self.work.focus.found(first.kind(), things.collect());
        }
        self.reply.lines.extend(lack);
        Ok(rounds)
    }
}
