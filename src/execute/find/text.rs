//! `Words` as text.

use super::Context;
use super::words::unquoted;
use crate::execute::focus::{Kind, Thing};
use crate::execute::question::{Step, fail};
use crate::execute::wording;
use crate::language::request::{Set, Words};
use crate::world::Event;

/// How many things a message may list.
const MAX_LISTED: usize = 200;

pub fn of(cx: Context, words: &Words) -> Step<String> {
    let event = |set: &Set, take: fn(Event) -> String, what: &str| {
        let event = super::one(cx, set, Kind::Events)?.event();
        event.map(take).filter(|text| !text.is_empty()).map_or_else(|| fail(format!("That event has no {what}.")), Ok)
    };
    match words {
        Words::Text(text) => Ok(unquoted(text).to_owned()),
        Words::SubjectOf(set) => message(cx, set).map(|(subject, _)| subject),
        Words::BodyOf(set) => message(cx, set).map(|(_, body)| body),
        Words::TitleOf(set) => event(set, |event| event.title, "title"),
        Words::PlaceOf(set) => event(set, |event| event.location, "place"),
        Words::NotesOf(set) => event(set, |event| event.notes, "notes"),
        Words::ListOf(set) => {
            let things = super::exactly(cx, set, None)?;
            match things.len() {
                0 => fail(super::nothing_found(cx, set, super::kind(cx, set, None)?)),
                1..=MAX_LISTED => {
                    Ok(Vec::from_iter(things.iter().map(|thing| wording::for_others(cx, thing))).join("\n"))
                }
                count => fail(format!("That would list {count} things, and the limit is {MAX_LISTED}.")),
            }
        }
    }
}

/// The subject and the text.
fn message(cx: Context, set: &Set) -> Step<(String, String)> {
    let has_view = !cx.focus.of(Kind::Messages).current.is_empty();
    match (set, cx.drafts.last()) {
        (Set::Draft, Some(draft)) => return Ok((draft.subject.clone(), draft.body.clone())),
        (Set::That, Some(draft)) if !has_view => return Ok((draft.subject.clone(), draft.body.clone())),
        _ => {}
    }
    // A draft that has been sent is the message in view.
    let thing = super::one(cx, if *set == Set::Draft { &Set::That } else { set }, Kind::Messages)?;
    let message = Thing::message(&thing).and_then(|key| cx.message(key));
    Ok(message.map(|message| (message.subject.clone(), message.text.trim().to_owned())).unwrap_or_default())
}
