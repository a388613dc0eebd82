//! Keeps the things that fit a filter. The tests that combine others are here, and the rest are with their kind.

use super::conditions::{amount, holds};
use super::references::counted;
use super::{Context, Found, It, events, messages, people};
use crate::execute::focus::{Kind, Thing, distinct, identities};
use crate::execute::question::{Step, fail};
use crate::language::request::{Filter, Order, Set, Test};

/// How many things a condition or an amount is worked out for, one by one.
const MAX_TESTED: usize = 5_000;

/// `things` are of one kind, in its usual order.
pub fn narrow(cx: Context, filter: &Filter, things: Vec<Thing>) -> Step<Found> {
    let mut found = fitting(cx, filter, things)?;
    found.things = ordered(cx, filter, found.things)?;
    Ok(found)
}

/// Whether a test is one of those that are worked out here.
pub(super) fn combines(test: &Test) -> bool {
    matches!(test, Test::Among(_) | Test::Or(_) | Test::Not(_) | Test::Such(_))
}

/// The things of [`narrow`], before the filter's order has chosen among them.
pub(super) fn fitting(cx: Context, filter: &Filter, mut things: Vec<Thing>) -> Step<Found> {
    let Some(kind) = things.first().map(Thing::kind) else { return Ok(Found::default()) };
    let sure = |filter: &Filter, things: &[Thing]| {
        let found = narrow(cx.exact(), filter, things.to_vec())?;
        Ok(if found.doubtful { Vec::new() } else { found.things })
    };
    for test in &filter.tests {
        let (named, keep) = match test {
            Test::Among(sets) => {
                (sets.iter().map(|set| among(cx, set, &things)).collect::<Step<Vec<_>>>()?.concat(), true)
            }
            Test::Or(filters) => {
                (filters.iter().map(|one| sure(one, &things)).collect::<Step<Vec<_>>>()?.concat(), true)
            }
            Test::Not(filter) => (sure(filter, &things)?, false),
            _ => continue,
        };
        let named = identities(&named);
        things.retain(|thing| named.contains(&thing.identity()) == keep);
    }
    let mut found = match kind {
        Kind::Events => events::fitting(cx, filter, things)?,
        Kind::Messages => messages::fitting(cx, filter, &things)?,
        Kind::People => people::fitting(cx, filter, things)?,
        Kind::Parts => super::parts::fitting(cx, filter, things)?,
    };
    for test in &filter.tests {
        let Test::Such(condition) = test else { continue };
        let mut verdicts = for_each(cx, &found.things, |cx| Ok(holds(cx, condition)?.holds))?.into_iter();
        found.things.retain(|_| verdicts.next() == Some(true));
    }
    Ok(found)
}

fn for_each<T>(cx: Context, things: &[Thing], work_out: impl Fn(Context) -> Step<T>) -> Step<Vec<T>> {
    if things.len() > MAX_TESTED {
        return fail(format!(
            "That means going through {} things, and the limit is {MAX_TESTED}. Name some days.",
            things.len()
        ));
    }
    // What is looked at on the way is not what the user is talking about.
    let mentioned = cx.memo.mentioned.take();
    let results = things.iter().map(|thing| work_out(cx.with_it(&It::Thing(thing.clone())))).collect();
    cx.memo.mentioned.replace(mentioned);
    results
}

/// Those of some things that a set names. A name or a description is looked for among them alone.
pub fn among(cx: Context, set: &Set, things: &[Thing]) -> Step<Vec<Thing>> {
    let Some(kind) = things.first().map(Thing::kind) else { return Ok(Vec::new()) };
    let sure = |found: Found| if found.doubtful { Vec::new() } else { found.things };
    let named = match (cx.meant(set), kind) {
        (Set::Named(words) | Set::The(words), Kind::People) => return Ok(people::called(cx, words, things)),
        (Set::Named(words) | Set::The(words), _) => {
            return Ok(sure(narrow(cx, &Filter::described(words), things.to_vec())?));
        }
        (Set::Events(filter) | Set::Mail(filter), _) if filter.order.is_none() && kind != Kind::People => {
            return Ok(sure(narrow(cx, filter, things.to_vec())?));
        }
        (set, _) => super::exactly(cx, set, Some(kind))?,
    };
    let named = identities(&named);
    Ok(things.iter().filter(|thing| named.contains(&thing.identity())).cloned().collect())
}

/// Those of the options of a question or a proposal that an answer names, counting in them.
pub fn picked(cx: Context, choice: &Set, options: &[Thing]) -> Step<Vec<Thing>> {
    Ok(match choice {
        Set::Numbers(_) | Set::Final | Set::Those => counted(options, choice).unwrap_or_default(),
        Set::Other if options.len() == 2 => options[1..].to_vec(),
        Set::Events(filter) | Set::Mail(filter) => {
            Some(narrow(cx, filter, options.to_vec())?).filter(|found| !found.doubtful).unwrap_or_default().things
        }
        Set::Except(whole, parts) => {
            let left_out = parts.iter().map(|part| picked(cx, part, options)).collect::<Step<Vec<_>>>()?.concat();
            picked(cx, whole, options)?.into_iter().filter(|option| !left_out.contains(option)).collect()
        }
        _ => among(cx, choice, options)?,
    })
}

/// The sets of a filter's `among`, which are then all that there is to look through.
pub(super) fn pool(cx: Context, filter: &Filter, kind: Kind) -> Step<Option<Vec<Thing>>> {
    let Some(sets) = filter.among() else { return Ok(None) };
    let members = |set: &Set| match set {
        Set::Named(_) if kind == Kind::People => super::targets(cx, set, kind),
        // "The older one" and "the unread ones" are of the list, whichever of it was last looked at.
        Set::Those if cx.focus.of(kind).whole.len() > 1 && cx.focus.of(kind).group.len() < 2 => {
            Ok(cx.focus.of(kind).whole.to_vec())
        }
        _ => super::exactly(cx, set, Some(kind)),
    };
    let things = distinct(sets.iter().map(members).collect::<Step<Vec<_>>>()?.concat());
    Ok(Some(things.into_iter().filter(|thing| thing.kind() == kind).collect()))
}

/// The same filter without its first `among`, for looking through that pool.
pub(super) fn within_pool(filter: &Filter) -> Filter {
    let mut rest = filter.clone();
    if let Some(at) = rest.tests.iter().position(|test| matches!(test, Test::Among(_))) {
        rest.tests.remove(at);
    }
    rest
}

pub(super) fn ordered(cx: Context, filter: &Filter, mut things: Vec<Thing>) -> Step<Vec<Thing>> {
    let (Some(order), Some(kind)) = (&filter.order, things.first().map(Thing::kind)) else { return Ok(things) };
    if kind == Kind::Events {
        events::prefer(cx, filter, order, &mut things);
    }
    let is_newest_first = kind == Kind::Messages;
    let (head, tail) = (things[..1].to_vec(), things[things.len() - 1..].to_vec());
    Ok(match order {
        Order::NextUp => head,
        Order::First => {
            if is_newest_first {
                tail
            } else {
                head
            }
        }
        Order::Latest | Order::Final => {
            if is_newest_first {
                head
            } else {
                tail
            }
        }
        Order::Nth(nth) => counted(&things, &Set::Numbers(vec![(*nth, *nth)])).unwrap_or_default(),
        Order::Top(count) => things.into_iter().take(*count as usize).collect(),
        Order::Most(measure) | Order::Least(measure) => {
            let sign = if matches!(order, Order::Most(_)) { 1 } else { -1 };
            let sizes = for_each(cx, &things, |cx| Ok(sign * amount(cx, measure)?.size))?;
            let most = sizes.iter().max().copied();
            things.into_iter().zip(sizes).filter(|(_, size)| Some(*size) == most).map(|(thing, _)| thing).collect()
        }
    })
}

/// For a test that a kind does not have.
pub(super) fn senseless<T>(kind: Kind) -> Step<T> {
    fail(format!(
        "That is not something that a{} {} has.",
        if kind == Kind::Messages || kind == Kind::People { "" } else { "n" },
        kind.noun()
    ))
}
