//! Swapping a program's strings, and the words that they were copied from, for others of the same role.

use fastrand::Rng;

use super::{occurrences, rewrite, strings};
use crate::language::Expr;
use crate::training::dialogue::Turn;
use crate::training::generate::{Words, phrases};

/// The word list that could stand in for `text`, an argument of `form`, if any could.
pub fn list_for(form: &str, text: &str, sentence: &str) -> Option<&'static str> {
    let before = sentence[..occurrences(sentence, text).first()?.start].split_whitespace().next_back();
    let before = before.unwrap_or_default().to_lowercase();
    let listed = |list: &str| phrases().list(list).iter().any(|word| word.eq_ignore_ascii_case(text));
    match form {
        "title" if before == "to" => listed("Task").then_some("Task").or(sentence.contains("emind").then_some("Task")),
        "title" => Some("Title"),
        "place" => Some("Place"),
        "subject" => Some("Subject"),
        "about" => Some("Topic"),
        "body" | "add-line" => Some("Body"),
        "pick" | "phone" | "nickname" => None,
        _ if text.contains('@') && !text.contains(' ') => Some("Address"),
        _ if listed("Relation") => Some("Relation"),
        _ if matches!(before.as_str(), "my" | "the" | "our" | "a") || listed("Company") => None,
        _ if form == "address" || !text.chars().all(|c| c.is_alphabetic() || c == ' ') => None,
        _ => ["Name", "FullName"].get(text.matches(' ').count()).copied(),
    }
}

/// Swaps each string with the chance `rate`, the same way in all of the turns.
pub fn swap_strings(turns: &mut [Turn], rate: f32, words: Words, random: &mut Rng) {
    let mut swaps: Vec<(String, &str)> = Vec::new();
    for turn in turns.iter() {
        let (sentence, Some(program)) = (&turn.utterance.text, &turn.program) else { continue };
        for (form, text) in strings(program) {
            let list = match list_for(form, text, sentence) {
                // A title such as "dinner" may be all that makes the hour pm.
                Some("Title") if implies_half_of_day(program, sentence) => continue,
                // Whatever the user might ask for can be dictated too, though alone it would be a request.
                Some("Body") if text.len() + 12 < sentence.len() && random.u8(..6) == 0 => "Sentence",
                // Only the wording around a body makes some bodies fit, and a bare one is already drawn from a list.
                Some("Body") if text.len() == sentence.len() || random.u8(..3) > 0 => continue,
                Some(list) => list,
                None => continue,
            };
            if occurrences(sentence, text).len() == 1 && swaps.iter().all(|(old, _)| old != text) {
                swaps.push((text.to_owned(), list));
            }
        }
    }
    for (old, list) in swaps {
        let Some(new) = (random.f32() < rate).then(|| words(list, random)).flatten() else { continue };
        let replace = |text: &str| {
            let mut text = text.to_owned();
            occurrences(&text, &old).into_iter().rev().for_each(|at| text.replace_range(at, &new));
            text
        };
        for turn in turns.iter_mut() {
            turn.utterance.text = replace(&turn.utterance.text);
            turn.program =
                turn.program.as_ref().map(|old| rewrite(old, &|node| Some(Expr::Text(replace(node.text()?)))));
        }
    }
}

fn implies_half_of_day(program: &Expr, sentence: &str) -> bool {
    let sentence = sentence.to_lowercase();
    let said = ["am", "pm", "a.m", "p.m"].iter().any(|mark| !occurrences(&sentence, mark).is_empty());
    !said && program.nodes().iter().any(|node| matches!(node.head(), "am" | "pm"))
}
