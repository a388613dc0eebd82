//! Edits to the words of a text.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use crate::execute::find::words::unquoted;
use crate::execute::find::{Context, text};
use crate::execute::question::{Step, fail};
use crate::language::request::Edit;

/// Where some words stand in a text as whole words, whatever their case.
fn places(text: &str, words: &str) -> Vec<Range<usize>> {
    let fold = |c: char| if c == '’' { '\'' } else { c.to_lowercase().next().unwrap_or(c) };
    // Folding keeps each character's length, so that offsets in the one hold in the other.
    let folded = |text: &str| {
        String::from_iter(text.chars().map(|c| Some(fold(c)).filter(|new| new.len_utf8() == c.len_utf8()).unwrap_or(c)))
    };
    let (haystack, needle) = (folded(text), folded(words));
    let joins = |outer: Option<char>, inner: Option<char>| {
        outer.zip(inner).is_some_and(|(outer, inner)| outer.is_alphanumeric() && inner.is_alphanumeric())
    };
    let found = haystack.match_indices(&needle).map(|(at, _)| at..at + needle.len()).filter(|place| !place.is_empty());
    let is_whole = |place: &Range<usize>| {
        !joins(text[..place.start].chars().next_back(), needle.chars().next())
            && !joins(text[place.end..].chars().next(), needle.chars().next_back())
    };
    found.filter(is_whole).collect()
}

/// Takes a stretch out with one of the spaces beside it, and a comma that it would leave hanging.
fn cut(text: &mut String, place: Range<usize>) {
    let (before, after) = (text[..place.start].trim_end_matches(' '), text[place.end..].trim_start_matches(' '));
    let is_end = after.is_empty() || after.starts_with([',', '.', '!', '?', ';', '\n']);
    let (before, after) = match before.is_empty() || before.ends_with(['.', '!', '?', '\n']) {
        true => (before, after.trim_start_matches([',', '.', '!', '?', ';', ' '])),
        false if is_end => (before.trim_end_matches(','), after),
        false => (before, after),
    };
    let space = if before.is_empty()
        || after.is_empty()
        || before.ends_with('\n')
        || after.starts_with([',', '.', '!', '?', ';', '\n'])
    {
        ""
    } else {
        " "
    };
    *text = format!("{before}{space}{after}");
}

/// Words are added to the first of the texts, and changed in the first that has them. `whose` names their owner.
pub fn apply(cx: Context, edit: &Edit, texts: &mut [&mut String], whose: &str) -> Step {
    let Some(main) = texts.first_mut() else { return Ok(()) };
    let joined = |first: &str, second: &str| {
        if first.is_empty() || second.is_empty() { format!("{first}{second}") } else { format!("{first}\n{second}") }
    };
    let old = match edit {
        Edit::Append(words) => return text::of(cx, words).map(|line| **main = joined(main, &line)),
        Edit::Prepend(words) => return text::of(cx, words).map(|line| **main = joined(&line, main)),
        Edit::DropSentence(nth) => {
            let sentences: Vec<(usize, &str)> =
                main.unicode_sentences().map(|one| (one.as_ptr().addr() - main.as_ptr().addr(), one)).collect();
            let chosen = nth.map_or(sentences.last(), |nth| sentences.get((nth as usize).wrapping_sub(1)));
            let Some(&(at, sentence)) = chosen else { return fail(format!("The {whose} has no such sentence.")) };
            **main = format!("{}{}", &main[..at], &main[at + sentence.len()..]).trim().to_owned();
            return Ok(());
        }
        Edit::Replace(old, _) | Edit::Remove(old) | Edit::After(old, _) | Edit::Before(old, _) => unquoted(old),
    };
    let Some(text) = texts.iter_mut().find(|text| !places(text, old).is_empty()) else {
        return fail(format!("The {whose} does not say \"{old}\"."));
    };
    let places = places(text, old);
    match edit {
        Edit::Replace(_, new) => places.into_iter().rev().for_each(|place| text.replace_range(place, unquoted(new))),
        Edit::After(_, new) => text.insert_str(places[0].end, &format!(" {}", unquoted(new))),
        Edit::Before(_, new) => text.insert_str(places[0].start, &format!("{} ", unquoted(new))),
        _ => cut(text, places[0].clone()),
    }
    Ok(())
}
