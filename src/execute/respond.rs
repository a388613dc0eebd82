//! What a request does to the question or the proposal that waits. `docs/language.md` has these rules as a table.

use std::mem::discriminant;

use super::conversation::{Pending, Question};
use super::find::events::{description_of, is_vague};
use super::find::{self, Context};
use super::focus::Thing;
use super::plan::{Action, Plan};
use super::question::{Asks, Choice};
use super::verbs::{is_about_plan, is_in_front};
use crate::language::request::{Days, Filter, Order, Patch, Request, Set, Timing, Words, Writing};

pub enum Response {
    /// It lapses.
    Unrelated,
    /// Carry the proposal out.
    Agree,
    Drop,
    /// Take back the last edit of the draft in front.
    StepBack,
    /// Show it again, after these words.
    Again(Option<&'static str>),
    /// Go on from the question, with these answers.
    Answer(Vec<Choice>),
    /// Ask again with fewer options.
    Narrow(Vec<Thing>),
    /// Work this out on top of the waiting plan.
    Revise(Request),
    /// The proposal lapses, and this mends it.
    Replace(Request),
}

const NOT_AN_OPTION: Response = Response::Again(Some("That isn't one of them."));

/// `cx` holds the waiting plan, if there is one.
pub fn respond(cx: Context, request: &Request, pending: &Pending, just_changed: bool) -> Response {
    match (pending, request) {
        (Pending::Nothing, _) => Response::Unrelated,
        (_, Request::Thanks | Request::Again | Request::Hello) => Response::Again(None),
        (_, Request::Discard) => Response::Drop,
        (_, Request::Undo) if just_changed => Response::Unrelated,
        (Pending::Question(question), _) => to_question(cx, request, question),
        (Pending::Proposal(plan), _) => to_plan(cx, request, plan, true),
        (Pending::Held(plan), _) => to_plan(cx, request, plan, false),
    }
}

/// What a request is about.
fn target(request: &Request) -> Option<&Set> {
    use Writing::{Forward, Reply, ReplyAll};
    match request {
        Request::Show(set, ..) | Request::Read(set) | Request::Change(set, _) | Request::Delete(set) => Some(set),
        Request::Copy(set, _) | Request::Split(set, _) | Request::Answer(_, set, _) | Request::Invite(set) => Some(set),
        Request::File(_, set) | Request::Save(set, _) | Request::Open(set) => Some(set),
        Request::Write(Reply(set) | ReplyAll(set) | Forward(set), _) => Some(set),
        _ => None,
    }
}

/// A request with what the user has added to it in answer to questions.
pub fn amended(request: &Request, choices: &[Choice]) -> Request {
    let mut amended = request.clone();
    for choice in choices {
        let Choice::Amended(about, more) = choice else { continue };
        match &mut amended {
            _ if about != request => {}
            Request::Create(patch)
            | Request::Change(_, patch)
            | Request::Copy(_, patch)
            | Request::Split(_, patch)
            | Request::SaveContact(_, patch) => **patch = patch.revised(more),
            Request::Write(_, patch) if !more.timing.is_empty() => {
                patch.deliver = Some(patch.deliver.take().unwrap_or_default().revised(&more.timing));
            }
            Request::Write(_, patch) => **patch = patch.revised(more),
            Request::Free(timing, _) | Request::File(crate::language::request::Filing::Snooze(timing), _) => {
                **timing = timing.revised(&more.timing)
            }
            Request::Show(set, ..)
            | Request::Read(set)
            | Request::Delete(set)
            | Request::File(_, set)
            | Request::Answer(_, set, _) => {
                if let Set::Events(filter) | Set::Mail(filter) = set {
                    **filter = filter.refined(&Filter::from(&**more));
                }
            }
            _ => {}
        }
    }
    amended
}

fn is_unnamed(patch: &Patch) -> bool {
    patch.title.is_none() && patch.with.is_empty()
}

fn to_question(cx: Context, request: &Request, question: &Question) -> Response {
    let (asks, options) = (&question.asks, question.asks.options());
    let Some(asker) = question.tasks.front().map(|task| &task.request) else { return Response::Unrelated };
    let is_numbered = !options.is_empty()
        || matches!(asks, Asks::Fold(_))
        || matches!(asks, Asks::Word(_, names) if !names.is_empty());
    let looks = matches!(request, Request::Show(..) | Request::Read(_));
    let is_same_verb = discriminant(request) == discriminant(asker)
        && !matches!((request, asker), (Request::File(one, _), Request::File(other, _)) if one != other);
    match request {
        Request::Confirm | Request::Send(None) if matches!(asks, Asks::GoAhead(_)) => {
            Response::Answer(vec![Choice::GoAhead])
        }
        Request::Undo => Response::Drop,
        _ if matches!(asks, Asks::GoAhead(_)) => Response::Unrelated,
        Request::Confirm if options.len() == 1 => choose(cx, question, asker, &Set::Final),
        Request::Confirm | Request::Send(None) => Response::Again(None),
        Request::Pick(choice) => choose(cx, question, asker, choice),
        // A new text for the draft names no file and no person.
        Request::Change(Set::Draft, patch)
            if patch.body.is_some() && matches!(asks, Asks::Word(..) | Asks::Which(..)) =>
        {
            Response::Unrelated
        }
        Request::Change(set, patch)
            if set.is_pronoun()
                || Some(set) == target(asker)
                || set.filter().is_some_and(|filter| is_vague(filter) && filter.reach.is_none()) =>
        {
            amend(cx, question, asker, patch)
        }
        Request::Change(set, patch) if set.counts() && is_numbered => match choose(cx, question, asker, set) {
            Response::Answer(choices) if matches!(asker, Request::Change(..)) => {
                Response::Answer([choices, vec![Choice::Amended(asker.clone(), patch.clone())]].concat())
            }
            Response::Answer(_) => Response::Unrelated,
            other => other,
        },
        // Naming an option, with the same verb or to look at it, chooses it.
        _ if let Some(set) = target(request).filter(|set| is_numbered && set.counts() && (looks || is_same_verb)) => {
            choose(cx, question, asker, set)
        }
        Request::Show(set @ Set::Named(_), ..)
            if matches!(asks, Asks::Name | Asks::Word(..)) || matches!(asks, Asks::Which(Set::Named(_), _)) =>
        {
            choose(cx, question, asker, set)
        }
        // "Just delete it", when asked what to change about an event, is about the event.
        Request::Delete(set) if set.is_pronoun() && !(matches!(asker, Request::Change(..)) && options.is_empty()) => {
            Response::Drop
        }
        Request::Refine(filter) if is_numbered => choose(cx, question, asker, &as_choice(filter)),
        Request::Refine(filter) => amend(cx, question, asker, &Patch::from(&**filter)),
        Request::Create(patch) if matches!(asks, Asks::When(_)) && is_unnamed(patch) => {
            amend(cx, question, asker, patch)
        }
        Request::SaveContact(_, patch) if matches!(asks, Asks::Name | Asks::Address) => {
            amend(cx, question, asker, patch)
        }
        _ => Response::Unrelated,
    }
}

/// "The first" counts in the options, whatever their kind.
fn as_choice(filter: &Filter) -> Set {
    match &filter.order {
        _ if !(Filter { order: None, ..filter.clone() }).is_bare() => Set::Events(Box::new(filter.clone())),
        Some(Order::First) => Set::Numbers(vec![(1, 1)]),
        Some(Order::Nth(nth)) => Set::Numbers(vec![(*nth, *nth)]),
        Some(Order::Final) => Set::Final,
        _ => Set::Events(Box::new(filter.clone())),
    }
}

/// The place that a choice names in a list of so many.
fn place(choice: &Set, length: usize) -> Option<usize> {
    match choice {
        Set::Numbers(ranges) if !choice.is_plural() => {
            (ranges.first()?.0 as usize).checked_sub(1).filter(|at| *at < length)
        }
        Set::Final | Set::Other => length.checked_sub(1),
        _ => None,
    }
}

fn choose(cx: Context, question: &Question, asker: &Request, choice: &Set) -> Response {
    let answer = |choice| Response::Answer(vec![choice]);
    let words = choice.name().or(choice.filter().and_then(|filter| filter.words.as_ref()?.typed()));
    match &question.asks {
        Asks::Which(about, options) => {
            let picked = find::picked(cx, choice, options).unwrap_or_default();
            match picked.len() {
                0 if about.name().is_some() && choice.name().is_some() && choice != about => {
                    answer(Choice::Instead(about.clone(), choice.clone()))
                }
                0 => NOT_AN_OPTION,
                count if count == 1 || choice.is_plural() => answer(Choice::Picked(about.clone(), picked)),
                _ => Response::Narrow(picked),
            }
        }
        Asks::Fold(_) => place(choice, 2).map_or(NOT_AN_OPTION, |at| answer(Choice::Fold(at == 1))),
        Asks::Word(old, names) => match place(choice, names.len()).map(|at| &names[at][..]).or(words) {
            Some(new) => answer(Choice::Word(old.clone(), new.to_owned())),
            None => NOT_AN_OPTION,
        },
        Asks::When(_) | Asks::Name | Asks::Address | Asks::GoAhead(_) => {
            let named = Patch { title: words.map(|words| Words::Text(words.into())), ..Patch::default() };
            amend(cx, question, asker, &choice.filter().map_or(named, Patch::from))
        }
    }
}

/// Answers with fields.
fn amend(cx: Context, question: &Question, asker: &Request, patch: &Patch) -> Response {
    let (mut choices, mut rest) = (Vec::new(), patch.clone());
    let only_timing = Patch { timing: Timing { zone: None, ..patch.timing.clone() }, ..Patch::default() };
    match (&question.asks, patch.words()) {
        (Asks::Which(Set::Named(_), _) | Asks::Word(..), Some(words)) => {
            match choose(cx, question, asker, &Set::Named(words.into())) {
                Response::Answer(answer) => (choices, rest) = (answer, only_timing),
                other => return other,
            }
        }
        (Asks::Which(about, options), _) if about.name().is_none() && !patch.is_empty() => {
            let choice = Set::Events(Box::new(Filter::from(patch)));
            if (1..options.len()).contains(&find::picked(cx, &choice, options).unwrap_or_default().len()) {
                return choose(cx, question, asker, &choice);
            }
        }
        (Asks::When(Some(wrong)), _) => {
            choices.extend(rest.timing.on.take().map(|on| match (on, wrong) {
                // After "February 30", "the 28th" is still in February.
                (Days::Date { month: None, day, year }, Days::Date { month, .. }) => {
                    Choice::Day(wrong.clone(), Days::Date { month: *month, day, year })
                }
                (on, _) => Choice::Day(wrong.clone(), on),
            }));
        }
        (Asks::When(None), _) if patch.timing.at.is_none() => {
            choices.push(Choice::When(Box::new(patch.timing.clone())))
        }
        (Asks::Name, Some(words)) if patch.name.is_none() && patch.address.is_none() => {
            rest = Patch { name: Some(words.into()), ..Patch::default() }
        }
        (Asks::Address, Some(words)) if patch.name.is_none() && patch.address.is_none() => {
            rest = Patch { address: Some(words.into()), ..Patch::default() };
        }
        _ => {}
    }
    choices.push(Choice::Amended(asker.clone(), Box::new(rest)));
    Response::Answer(choices)
}

/// `is_shown` is whether a yes may carry the plan out.
fn to_plan(cx: Context, request: &Request, plan: &Plan, is_shown: bool) -> Response {
    let planned = Vec::from_iter(plan.drafts().filter_map(|id| cx.drafts.iter().find(|draft| draft.id == id)));
    let options = planned.iter().find_map(|draft| draft.gaps.first()).map_or(0, |gap| gap.options.len());
    let agree = || match options {
        _ if is_shown => Response::Agree,
        1 => Response::Revise(Request::Pick(Set::Final)),
        _ => Response::Again(None),
    };
    let revision = |patch: Patch| Response::Revise(Request::Change(Set::That, Box::new(patch)));
    let is_one_event = matches!(plan.actions(), [Action::Event(_)]);
    let ends_with = |test: fn(&Action) -> bool| plan.actions().last().is_some_and(test);
    match request {
        Request::Confirm => agree(),
        // With a draft set aside and none in the plan, "send it" is about that draft.
        Request::Send(None) if plan.sends() || cx.drafts.iter().all(|draft| draft.is_kept) => agree(),
        Request::Send(Some(set)) if is_in_front(cx, set) => agree(),
        Request::Undo if plan.sends() => Response::StepBack,
        Request::Undo => Response::Drop,
        Request::Show(set, ..) | Request::Read(set) if options > 0 && (set.counts() || set.name().is_some()) => {
            Response::Revise(Request::Pick(set.clone()))
        }
        Request::Show(Set::That, None, _) | Request::Read(Set::That) => Response::Again(None),
        Request::Show(Set::Draft, ..) | Request::Resume(None) if plan.sends() => Response::Again(None),
        Request::Delete(set)
            if set.is_pronoun() && ends_with(|last| matches!(last, Action::Send(_) | Action::Card(..))) =>
        {
            Response::Drop
        }
        Request::Delete(set) if !set.is_pronoun() && is_in_front(cx, set) => Response::Drop,
        Request::Create(patch) if is_one_event && patch.is_empty() => Response::Again(None),
        Request::Create(patch) if is_one_event && is_unnamed(patch) => revision((**patch).clone()),
        Request::Refine(filter) => match plan.actions() {
            // "No, the one on Friday" keeps the verb and mends the description.
            [Action::Delete(event, _)] => {
                let described = Filter::described(&event.title).refined(&description_of(filter));
                Response::Replace(Request::Delete(Set::Events(Box::new(described.refined(filter)))))
            }
            _ if plan.sends() && filter.tests.is_empty() && !filter.is_timed() && filter.from.is_empty() => {
                revision(Patch::from(&**filter))
            }
            [.., Action::Event(_)] if filter.order.is_none() && (is_one_event || filter.tests.is_empty()) => {
                revision(Patch::from(&**filter))
            }
            _ if plan.touched() > 1 && !plan.sends() => Response::Revise(Request::Pick(as_choice(filter))),
            _ => Response::Unrelated,
        },
        _ if is_about_plan(cx, request) => Response::Revise(request.clone()),
        _ => Response::Unrelated,
    }
}
