//! Looking things up: sets, days, times and conditions. Nothing here changes anything.
//!
//! [`find`] is what a set means. [`one`], [`targets`] and [`exactly`] are the three things that a verb can do about
//! finding none, one or many.

pub mod conditions;
mod context;
pub mod days;
pub mod events;
mod lookup;
pub mod messages;
pub mod names;
mod narrow;
pub mod parts;
pub mod people;
pub mod places;
mod references;
pub mod text;
pub mod times;
pub mod words;
pub mod zones;

pub use context::{Context, It, Memo, stored};
pub use narrow::{among, narrow, picked};

use super::clock::Period;
use super::focus::{Kind, Thing, identities};
use super::question::{Choice, Step, Stop, fail, which};
use crate::language::request::{Filter, Reach, Set};

/// Events earliest first, messages newest first, people by name.
#[derive(Debug, Clone, Default)]
pub struct Found {
    pub things: Vec<Thing>,
    /// Whether they fit only a part of the description.
    pub doubtful: bool,
    /// The days searched, if the search named them.
    pub days: Option<Period>,
}

impl From<Vec<Thing>> for Found {
    fn from(things: Vec<Thing>) -> Self {
        Self { things, ..Self::default() }
    }
}

/// What kind of thing a set holds. A reference holds the kind that is `wanted`, or else the kind in view.
pub fn kind(cx: Context, set: &Set, wanted: Option<Kind>) -> Step<Kind> {
    let focus = cx.focus;
    let kind = match set {
        Set::Events(_) => Some(Kind::Events),
        Set::Mail(_) | Set::Thread(_) | Set::Original | Set::Draft => Some(Kind::Messages),
        Set::Attachments { .. } => Some(Kind::Parts),
        Set::People(_) | Set::Named(_) | Set::Me | Set::Them | Set::Contacts | Set::Related(..) => Some(Kind::People),
        Set::Attendees(..) | Set::Organiser(_) | Set::Sender(_) | Set::Recipients(_) | Set::Card(_) => {
            Some(Kind::People)
        }
        Set::Except(whole, _) => Some(kind(cx, whole, wanted)?),
        Set::It if let Some(It::Thing(thing)) = cx.it => Some(thing.kind()),
        Set::That | Set::It => wanted.or(focus.kind),
        Set::Those | Set::Rest | Set::Other => {
            let is_plural = |kind: &Kind| focus.of(*kind).group.len() > 1;
            wanted.or(focus.kind.filter(is_plural)).or(focus.numbered.filter(is_plural)).or(focus.kind)
        }
        Set::Numbers(_) | Set::Final => wanted.or(focus.numbered).or(focus.kind),
        Set::Following | Set::Preceding => {
            wanted.or(focus.kind.filter(|kind| *kind == Kind::Events)).or(Some(Kind::Messages))
        }
        Set::The(words) => Some(wanted.map_or_else(|| likeliest_kind(cx, words), Ok)?),
    };
    kind.map_or_else(|| fail("I'm not sure what you mean: nothing has been shown yet."), Ok)
}

/// The kind of which something fits the words: that in view if it does, or else an event before a message before a person.
fn likeliest_kind(cx: Context, words: &str) -> Step<Kind> {
    let kinds = cx.focus.kind.filter(|kind| *kind != Kind::Parts).into_iter().chain([
        Kind::Events,
        Kind::Messages,
        Kind::People,
    ]);
    let kinds: Vec<Kind> = kinds.collect();
    for cx in [cx.exact(), cx] {
        for &kind in &kinds {
            let found = match find(cx, &Set::The(words.to_owned()), Some(kind)) {
                Err(Stop::Ask(..)) => continue,
                found => found?,
            };
            if !found.things.is_empty() && !found.doubtful {
                return Ok(kind);
            }
        }
    }
    Ok(kinds[0])
}

/// A description as the search that it is, once its kind is known.
fn described(words: &str, kind: Kind) -> Set {
    match kind {
        Kind::Events => Set::Events(Box::new(Filter::described(words))),
        Kind::Messages => Set::Mail(Box::new(Filter::described(words))),
        Kind::People => Set::Named(words.to_owned()),
        Kind::Parts => Set::Attachments { of: None, file: Some(words.to_owned()), nth: None },
    }
}

/// Everything that is in a set.
pub fn find(cx: Context, set: &Set, wanted: Option<Kind>) -> Step<Found> {
    let set = cx.meant(set);
    let kind = kind(cx, set, wanted)?;
    let cx = if set.filter().is_some_and(|filter| filter.all) { cx.exact() } else { cx };
    match set {
        Set::The(words) => find(cx, &described(words, kind), wanted),
        Set::Events(filter) => events::search(cx, filter),
        Set::Mail(filter) => messages::search(cx, filter),
        Set::Thread(of) => Ok(messages::threads(cx, &settle(cx, of, Kind::Messages, of.is_plural(), true)?).into()),
        Set::Attachments { of, file, nth } => parts::search(cx, of.as_deref(), file.as_deref(), *nth),
        Set::Except(whole, parts) => {
            let mut found = find(cx.exact(), whole, Some(kind))?;
            for part in parts {
                let left_out = identities(&among(cx.exact(), part, &found.things)?);
                found.things.retain(|thing| !left_out.contains(&thing.identity()));
            }
            Ok(found)
        }
        Set::That | Set::Those | Set::Numbers(_) | Set::Final | Set::Rest | Set::Other | Set::It => {
            references::referred(cx, set, kind).map(Found::from)
        }
        Set::Following | Set::Preceding => references::neighbour(cx, kind, *set == Set::Following).map(Found::from),
        Set::Original | Set::Draft => references::message(cx, set).map(|key| vec![Thing::Message(key)].into()),
        Set::People(_)
        | Set::Named(_)
        | Set::Me
        | Set::Them
        | Set::Contacts
        | Set::Related(..)
        | Set::Attendees(..)
        | Set::Organiser(_)
        | Set::Sender(_)
        | Set::Recipients(_)
        | Set::Card(_) => people::search(cx, set),
    }
}

/// For counting and for conditions: all that fit the whole description, which may be none.
pub fn exactly(cx: Context, set: &Set, wanted: Option<Kind>) -> Step<Vec<Thing>> {
    let found = find(cx.exact(), set, wanted)?;
    Ok(if found.doubtful { Vec::new() } else { found.things })
}

/// What to act on: one thing, unless the user spoke of several, in which case there may be none.
pub fn targets(cx: Context, set: &Set, kind: Kind) -> Step<Vec<Thing>> {
    settle(cx, set, kind, set.is_plural(), false)
}

/// The one thing to take something from. Of messages that is the newest, unless that means guessing a person.
pub fn one(cx: Context, set: &Set, kind: Kind) -> Step<Thing> {
    let thing = settle(cx, set, kind, false, true)?.into_iter().next();
    thing.map_or_else(|| fail(format!("I can't find that {}.", kind.noun())), Ok)
}

/// "I can't find any mail from Ken on Friday, March 12."
pub fn nothing_found(cx: Context, set: &Set, kind: Kind) -> String {
    let set = if let Set::The(words) = set { return format!("I can't find anything like \"{words}\".") } else { set };
    let days = |look| set.filter().and_then(|filter| days::period(cx, filter.on.as_ref()?, look).ok());
    let look = if kind == Kind::Messages || set.filter().is_some_and(|filter| filter.bygone) {
        days::Look::Back
    } else {
        days::Look::Around
    };
    let criteria = cx.clock.criteria(set.filter(), days(look).as_ref());
    match (kind, set) {
        (Kind::People, _) => people::nobody(cx, set),
        (Kind::Events, Set::Events(_)) => format!("I can't find anything{criteria} in your calendar."),
        (Kind::Messages, Set::Mail(filter)) => {
            format!("I can't find any {}mail{criteria}.", super::wording::marks(filter))
        }
        (Kind::Parts, Set::Attachments { file: Some(file), .. }) => {
            format!("I can't find an attachment like \"{file}\".")
        }
        _ => format!("There is no such {}.", kind.noun()),
    }
}

/// `only_reads` is whether something is taken from what is found, which is then not changed.
fn settle(cx: Context, said: &Set, wanted: Kind, several: bool, only_reads: bool) -> Step<Vec<Thing>> {
    let said = cx.meant(said);
    let set = &if let Set::The(words) = said { described(words, wanted) } else { said.clone() };
    let picked = cx.choices.iter().rev().find_map(|choice| match choice {
        Choice::Picked(about, picked) if about == said => Some(picked),
        _ => None,
    });
    let kind = kind(cx, set, Some(wanted))?;
    if kind != wanted {
        return fail(format!("That is no {}.", wanted.noun()));
    }
    let mut found = match (set, kind) {
        (Set::Events(filter), _) if only_reads => events::named_exactly(filter, events::likeliest(cx, filter)?),
        (Set::Events(filter), _) if !several => events::likeliest(cx, filter)?,
        (Set::Events(filter), _) => events::all_to_change(cx, filter)?,
        (Set::Mail(filter), _) if !several => messages::likeliest(cx, filter)?,
        (Set::Mail(filter), _) => messages::all_to_change(cx, filter)?,
        (Set::That, Kind::Messages) if cx.focus.of(kind).current.is_empty() => messages::newest_few(cx)?,
        _ => find(cx, set, Some(kind))?,
    };
    // From now on, of events that are no series, is all of them that are to come.
    let is_single = |thing: &Thing| thing.event().is_some_and(|event| event.occurrence.is_none());
    let is_onward = set.filter().is_some_and(|filter| filter.reach == Some(Reach::Onward));
    let several = several
        || (is_onward
            && !only_reads
            && !found.doubtful
            && found.things.len() > 1
            && found.things.iter().all(is_single));
    // An answer holds wherever the same things fit, which in another round of an `each` they may not.
    if let Some(picked) = picked.map(|picked| identities(picked))
        && found.things.iter().any(|thing| picked.contains(&thing.identity()))
    {
        found.things.retain(|thing| picked.contains(&thing.identity()));
        return Ok(cx.noting(found.things));
    }
    if several && found.doubtful && kind != Kind::People {
        return Ok(Vec::new());
    }
    let is_clear = |things: &[Thing]| only_reads && kind == Kind::Messages && messages::newest_will_do(cx, set, things);
    let question = match found.things.len() {
        0 if several && kind != Kind::People => return Ok(Vec::new()),
        0 if let Some(name) = set.name() => format!("I don't know anyone called {name}. Who do you mean?"),
        0 => return fail(nothing_found(cx, said, kind)),
        _ if let Some(name) = set.name().filter(|_| found.doubtful || !people::is_list(cx, set)) => {
            if !found.doubtful && found.things.len() == 1 {
                return Ok(cx.noting(found.things));
            }
            people::which_person(name, found.things.len())
        }
        1 if found.doubtful => "Do you mean this one?".into(),
        _ if found.doubtful => "I found nothing quite like that. Do you mean one of these?".into(),
        count if count == 1 || several || set.name().is_some() => return Ok(cx.noting(found.things)),
        _ if is_clear(&found.things) => return Ok(cx.noting(found.things[..1].to_vec())),
        _ if kind == Kind::Events => "Which one do you mean?".into(),
        _ => format!("Which {} do you mean?", kind.noun()),
    };
    which(question, said, found.things)
}
