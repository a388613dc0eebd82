//! Finding attachments.

use std::sync::Arc;

use super::narrow::senseless;
use super::references::counted;
use super::words::{Wanted, best, words};
use super::{Context, Found, text};
use crate::execute::focus::{Kind, Thing};
use crate::execute::question::Step;
use crate::language::request::{Filter, Set, Test};
use crate::world::Part;

/// What any attachment may be called.
const GENERIC: &str = "attachment attachments attached file files";
/// Each kind's endings, and what people call it.
const KINDS: [(&str, &str); 9] = [
    ("pdf", "pdfs document"),
    ("jpg jpeg png gif heic webp tif tiff bmp", "photo photos picture pictures pic pics image images screenshot scan"),
    ("xls xlsx ods csv numbers", "spreadsheet spreadsheets sheet excel workbook"),
    ("doc docx odt rtf txt md pages", "word document documents doc docs"),
    ("ppt pptx odp key", "slides deck presentation powerpoint"),
    ("zip gz tar 7z rar", "zip archive"),
    ("mp4 mov avi mkv webm", "video videos clip recording"),
    ("mp3 m4a wav ogg", "audio recording voicemail"),
    ("ics", "invite invitation"),
];

/// How well some words name a file or its kind, from 0 to 1.
pub fn fit(said: &str, name: &str) -> f32 {
    let (wanted, own) = (Wanted::new(said, GENERIC, ""), words(name));
    let is_of_kind =
        |(endings, _): &&(&str, &str)| own.last().is_some_and(|last| endings.split(' ').any(|ending| ending == last));
    let kinds = KINDS.iter().filter(is_of_kind).flat_map(|(_, names)| words(names)).collect();
    if wanted.core.is_empty() { 1.0 } else { wanted.fit(&[(1.0, &own), (0.9, &kinds)]).share }
}

pub fn of_messages(cx: Context, messages: &[Thing]) -> Vec<Thing> {
    let messages = messages.iter().filter_map(|thing| cx.message(thing.message()?));
    let parts = messages.flat_map(|message| {
        let part = |(index, name): (usize, &String)| Part { message: message.key, index, name: name.clone() };
        message.attachments.iter().enumerate().map(part)
    });
    parts.map(|part| Thing::Part(Arc::new(part))).collect()
}

fn called(file: &str, parts: Vec<Thing>) -> Vec<Thing> {
    let score = |thing: &Thing| thing.part().map(|part| fit(file, &part.name)).filter(|fit| *fit >= 0.4).unwrap_or(0.0);
    best(parts.into_iter().map(|thing| (score(&thing), thing)).collect())
}

/// With no messages named, those of the message in view or, for a named file that it lacks, of any.
pub fn search(cx: Context, of: Option<&Set>, file: Option<&str>, nth: Option<u32>) -> Step<Found> {
    let has_view = cx.focus.kind.is_some_and(|kind| matches!(kind, Kind::Messages | Kind::Parts));
    let anywhere = |filter: &Filter| {
        let test = file.map_or(Test::Attached, |file| Test::File(file.to_owned()));
        Set::Mail(Box::new(Filter { tests: [filter.tests.clone(), vec![test]].concat(), ..filter.clone() }))
    };
    let from = |set: &Set| {
        let messages = match set.is_plural() || (cx.is_exact && set.filter().is_some()) {
            true => super::exactly(cx, set, Some(Kind::Messages))?,
            false => vec![super::one(cx, set, Kind::Messages)?],
        };
        Ok(of_messages(cx, &messages))
    };
    let exists = |set: &Set| super::find(cx, set, None).map(|found| !found.things.is_empty() && !found.doubtful);
    let narrowed = |parts| if let Some(file) = file { called(file, parts) } else { parts };
    let mut parts = narrowed(match of {
        Some(set) if set.filter().is_none() && matches!(super::kind(cx, set, None), Ok(Kind::Parts)) => {
            super::find(cx, set, None)?.things
        }
        // "Ken's pdf" is on the newest of his messages that has one.
        Some(Set::Mail(filter)) if exists(&anywhere(filter))? => from(&anywhere(filter))?,
        Some(set) => from(set)?,
        None if has_view => of_messages(cx, &cx.focus.of(Kind::Messages).current),
        None => Vec::new(),
    });
    if parts.is_empty() && of.is_none() && (file.is_some() || !has_view) && exists(&anywhere(&Filter::default()))? {
        parts = narrowed(from(&anywhere(&Filter::default()))?);
    }
    if let Some(nth) = nth {
        parts = counted(&parts, &Set::Numbers(vec![(nth, nth)])).unwrap_or_default();
    }
    Ok(parts.into())
}

pub(super) fn fitting(cx: Context, filter: &Filter, mut parts: Vec<Thing>) -> Step<Found> {
    if let Some(words) = &filter.words {
        parts = called(&text::of(cx, words)?, parts);
    }
    for test in &filter.tests {
        match test {
            Test::File(file) => parts = called(file, parts),
            Test::Among(_) | Test::Not(_) | Test::Or(_) | Test::Such(_) => {}
            _ => return senseless(Kind::Parts),
        }
    }
    Ok(parts.into())
}
