//! Whether a condition holds, and what shows it.

use super::{Context, days};
use crate::execute::clock::Period;
use crate::execute::focus::{Kind, Thing, distinct, things};
use crate::execute::question::{Step, fail};
use crate::execute::slots;
use crate::language::request::{Amount, At, Condition, Filter, Set, Test};

#[derive(Debug, Clone, Default)]
pub struct Verdict {
    pub holds: bool,
    /// What was found, looked at or in the way. `that` and `those` mean these afterwards.
    pub things: Vec<Thing>,
    /// Of `things`, even if there are none.
    pub kind: Option<Kind>,
    /// The time that was found free.
    pub openings: Vec<Period>,
}

pub struct Measure {
    pub size: i64,
    is_minutes: bool,
    counted: Option<(Kind, Vec<Thing>)>,
}

pub fn amount(cx: Context, amount: &Amount) -> Step<Measure> {
    Ok(match amount {
        Amount::Number(number) => Measure { size: i64::from(*number), is_minutes: false, counted: None },
        Amount::Length(length) => Measure { size: days::minutes(cx, length)?, is_minutes: true, counted: None },
        Amount::Count(set) => {
            let (kind, things) = (super::kind(cx, set, None)?, super::exactly(cx, set, None)?);
            Measure { size: things.len() as i64, is_minutes: false, counted: Some((kind, things)) }
        }
    })
}

/// In "has Ken accepted tomorrow's meeting?", the meeting is one that he is invited to, if there is any.
fn about_their_events(cx: Context, who: &Set, filter: &Filter) -> Filter {
    let mut filter = filter.clone();
    for test in &mut filter.tests {
        if let Test::Among(sets) = test
            && let [Set::Attendees(of, Some(_))] = &mut sets[..]
            && let Set::Events(events) = &mut **of
            && events.order.is_none()
            && !who.is_plural()
        {
            let theirs = Filter { with: [&events.with[..], std::slice::from_ref(who)].concat(), ..(**events).clone() };
            if super::events::search(cx, &theirs).is_ok_and(|found| !found.things.is_empty() && !found.doubtful) {
                **events = theirs;
            }
        }
    }
    filter
}

pub fn holds(cx: Context, condition: &Condition) -> Step<Verdict> {
    let about = |holds, kind, things| Verdict { holds, things, kind: Some(kind), openings: Vec::new() };
    Ok(match condition {
        Condition::Any(set) => {
            let things = super::exactly(cx, set, None)?;
            about(!things.is_empty(), super::kind(cx, set, None)?, things)
        }
        Condition::Is(set, filter) => {
            let kind = super::kind(cx, set, None)?;
            let is_named = matches!(set, Set::Named(_));
            let subjects = match set.is_plural() || is_named {
                true => super::exactly(cx, set, Some(kind))?,
                false => vec![super::one(cx, set, kind)?],
            };
            if subjects.is_empty() && is_named {
                super::one(cx, set, kind)?;
            }
            let filter = if kind == Kind::People { &about_their_events(cx, set, filter) } else { filter };
            let found = super::narrow(cx.exact(), filter, subjects.clone())?;
            let fitting = if found.doubtful { Vec::new() } else { found.things };
            // Of two people with one name, the one who fits is meant.
            match is_named && !fitting.is_empty() {
                true => about(true, kind, fitting),
                false => about(!fitting.is_empty() && fitting.len() == subjects.len(), kind, subjects),
            }
        }
        Condition::Free(timing) => {
            let days = slots::free_time(cx, timing)?;
            let busy =
                distinct(things(days.iter().flat_map(|day| &day.events).filter(|event| event.is_busy()).cloned()));
            let openings: Vec<Period> = days.into_iter().flat_map(|day| day.free).collect();
            let wants_a_gap = timing.lasting.is_some() || !matches!(timing.at, None | Some(At::Part(_)));
            let holds = if wants_a_gap { !openings.is_empty() } else { busy.is_empty() };
            let (things, openings) = if holds { (Vec::new(), openings) } else { (busy, Vec::new()) };
            Verdict { holds, things, kind: (!holds).then_some(Kind::Events), openings }
        }
        Condition::Over(one, other) | Condition::Equal(one, other) => {
            let (one, other) = (amount(cx, one)?, amount(cx, other)?);
            if one.is_minutes != other.is_minutes {
                return fail("I can't compare a length of time with a number.");
            }
            let holds =
                if matches!(condition, Condition::Over(..)) { one.size > other.size } else { one.size == other.size };
            one.counted
                .or(other.counted)
                .map_or(Verdict { holds, ..Verdict::default() }, |(kind, things)| about(holds, kind, things))
        }
        Condition::Not(inner) => holds(cx, inner).map(|verdict| Verdict { holds: !verdict.holds, ..verdict })?,
        Condition::Both(parts) | Condition::Either(parts) => {
            let verdicts = parts.iter().map(|part| holds(cx, part)).collect::<Step<Vec<_>>>()?;
            let count = verdicts.iter().filter(|verdict| verdict.holds).count();
            let holds = if matches!(condition, Condition::Both(_)) { count == verdicts.len() } else { count > 0 };
            let kind = verdicts.iter().find(|verdict| !verdict.things.is_empty()).and_then(|verdict| verdict.kind);
            let found = verdicts.iter().flat_map(|verdict| &verdict.things).filter(|thing| Some(thing.kind()) == kind);
            let things = distinct(found.cloned());
            Verdict {
                holds,
                things,
                kind,
                openings: verdicts.into_iter().flat_map(|verdict| verdict.openings).collect(),
            }
        }
        Condition::Cannot(_) => Verdict { holds: true, ..Verdict::default() },
    })
}
