//! Swapping a program's strings, and the words that they were copied from, for others of the same role.

use fastrand::Rng;

use super::{occurrences, rewrite, strings};
use crate::language::Expr;
use crate::training::dialogue::{Turn, is_grounded};
use crate::training::generate::{Words, phrases};

/// The forms whose strings are people.
const PEOPLE: &str = "show with without from to cc bcc of name boss manager reports team peers contact zone-of is \
    isnt among except";
/// After one of these any message fits, where "ask him to" needs one that starts with a verb.
const DICTATES: [&str; 6] = ["saying", "say", "says", "body", "text", "message"];

/// The word list that could stand in for `text`, an argument of `form`, if any could. Strings with no list of their
/// own are swapped with those that other sentences have in the same form and after the same word.
pub fn list_for(form: &str, text: &str, sentence: &str) -> Option<String> {
    let before = word_before(text, sentence)?;
    let listed = |list: &str| phrases().list(list).iter().any(|word| word.eq_ignore_ascii_case(text));
    let alike = |role: &str| Some(format!("{role} after {before}"));
    let list = match form {
        "title" if before == "to" => (listed("Task") || sentence.contains("emind")).then_some("Task")?,
        "title" => "Title",
        "place" => "Place",
        "subject" => "Subject",
        "about" => "Topic",
        "body" | "add-line" | "add-first" => "Body",
        "folder" | "new-folder" => "Folder",
        "calendar" => "Calendar",
        "company" => "Company",
        "phone" => "Phone",
        "attach" | "detach" | "file" if text.contains('.') => "FileName",
        "attach" | "detach" | "file" | "into" | "notes" | "the" | "gist" | "cannot" | "zone" | "job" | "office" => {
            return alike(form);
        }
        _ if form != "address" && !PEOPLE.split_whitespace().any(|holder| holder == form) => return None,
        _ if text.contains('@') && !text.contains(' ') => "Address",
        _ if form == "address" || !text.chars().all(|c| c.is_alphabetic() || c == ' ') => return None,
        _ if listed("Relation") => "Relation",
        _ if matches!(before.as_str(), "my" | "the" | "our" | "a") => return alike("person"),
        _ if listed("Company") => "Company",
        _ => ["Name", "FullName"].get(text.matches(' ').count())?,
    };
    Some(list.to_owned())
}

/// In lower case, with any mark or quote that stands between the two.
fn word_before(text: &str, sentence: &str) -> Option<String> {
    let before = &sentence[..occurrences(sentence, text).first()?.start];
    Some(before.split_whitespace().next_back().unwrap_or_default().to_lowercase())
}

/// Swaps each string with the chance `rate`, the same way in all of the turns.
pub fn swap_strings(turns: &mut [Turn], rate: f32, words: Words, random: &mut Rng) {
    let mut swaps: Vec<(String, String)> = Vec::new();
    for turn in turns.iter() {
        let (sentence, Some(program)) = (&turn.utterance.text, &turn.program) else { continue };
        for (form, text) in strings(program) {
            let Some(mut list) = list_for(form, text, sentence) else { continue };
            match list.as_str() {
                // A title such as "dinner" may be all that makes the hour pm.
                "Title" if implies_half_of_day(program, sentence) => continue,
                "Body" if !takes_any_body(text, sentence) && random.u8(..5) > 0 => continue,
                // Whatever the user might ask for can be dictated too, though alone it would be a request.
                "Body" if text.len() + 12 < sentence.len() && random.u8(..8) == 0 => list = "Sentence".into(),
                _ => {}
            }
            if occurrences(sentence, text).len() == 1 && swaps.iter().all(|(old, _)| old != text) {
                swaps.push((text.to_owned(), list));
            }
        }
    }
    for (old, list) in swaps {
        let Some(new) = (random.f32() < rate && is_free(&old, turns)).then(|| words(&list, random)).flatten() else {
            continue;
        };
        let lower = list.ends_with("Name") && list != "FileName" && old == old.to_lowercase();
        let new = if lower { new.to_lowercase() } else { new };
        let replace = |text: &str| {
            let mut text = text.to_owned();
            occurrences(&text, &old).into_iter().rev().for_each(|at| text.replace_range(at, &new));
            text
        };
        let mut swapped = turns.to_vec();
        for turn in &mut swapped {
            turn.utterance.text = replace(&turn.utterance.text);
            turn.program =
                turn.program.as_ref().map(|old| rewrite(old, &|node| Some(Expr::Text(replace(node.text()?)))));
        }
        if is_grounded(&swapped) {
            turns.swap_with_slice(&mut swapped);
        }
    }
}

/// Whether no other string is a part of this one, as the word to replace is of a body, and no turn has its words in
/// another sense, as "after lunch" has of the title "lunch".
fn is_free(string: &str, turns: &[Turn]) -> bool {
    turns.iter().all(|turn| {
        let Some(own) = turn.program.as_ref().map(strings) else { return true };
        let holds = |whole: &str, part: &str| whole.contains(part) && !occurrences(whole, part).is_empty();
        own.iter().all(|&(_, other)| other == string || !holds(string, other))
            && (!holds(&turn.utterance.text, string) || own.iter().any(|(_, other)| other.contains(string)))
    })
}

fn takes_any_body(body: &str, sentence: &str) -> bool {
    word_before(body, sentence).is_some_and(|before| {
        before.is_empty() || before.ends_with([':', '"', '“', '\'']) || DICTATES.contains(&before.as_str())
    })
}

fn implies_half_of_day(program: &Expr, sentence: &str) -> bool {
    let sentence = sentence.to_lowercase();
    let said = ["am", "pm", "a.m", "p.m"].iter().any(|mark| !occurrences(&sentence, mark).is_empty());
    !said && program.nodes().iter().any(|node| matches!(node.head(), "am" | "pm"))
}
