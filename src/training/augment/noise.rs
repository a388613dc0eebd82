//! How people really type: wake words, politeness, slips, and no care for case or punctuation.

use std::ops::Range;

use fastrand::Rng;

use super::{occurrences, rewrite, strings};
use crate::language::{Act, Expr};
use crate::parser::words;
use crate::training::dialogue::Turn;
use crate::training::generate::phrases;

/// The forms whose strings would take in any word that was added beside them.
const FREE_TEXT: [&str; 10] =
    ["body", "add-line", "add-first", "add-after", "add-before", "replace", "remove", "notes", "gist", "cannot"];

/// Changes the sentence and keeps its meaning. `polish` scales the chance of words being added around it.
pub fn add_noise(turn: &mut Turn, polish: f32, random: &mut Rng) {
    let (text, Some(program)) = (&mut turn.utterance.text, &mut turn.program) else { return };
    let copied = |text: &str, program: &Expr| -> Vec<Range<usize>> {
        strings(program).into_iter().flat_map(|(_, string)| occurrences(text, string)).collect()
    };
    let dictated = |end: &dyn Fn(&str) -> bool| {
        strings(program).into_iter().any(|(form, string)| FREE_TEXT.contains(&form) && end(string))
    };
    let opens = dictated(&|string| text.starts_with(string));
    let closes = dictated(&|string| text.trim_end_matches(['"', '\'', '”', '’']).ends_with(string));
    let is_request = text.contains(' ') && program.head() != "noted" && turn.utterance.situation.act != Act::AskedBody;

    if random.f32() < 0.1 {
        slip(text, &copied(text, program), random);
    }
    if random.f32() < 0.06 {
        let kept = copied(text, program);
        let loose = |at: usize| !kept.iter().any(|range| range.contains(&at) || range.end == at);
        let marks = text.rmatch_indices(['\'', ',']).map(|(at, _)| at).filter(|&at| loose(at));
        let marks: Vec<usize> = marks.filter(|&at| !text[..at].ends_with(char::is_numeric)).collect();
        marks.into_iter().for_each(|at| text.replace_range(at..=at, ""));
    }
    let ends_copied = copied(text, program).iter().any(|range| range.end == text.len());
    let marked = text.ends_with(['.', '?', '!']);
    if marked && !ends_copied && text.len() > 3 && random.f32() < 0.3 {
        text.pop();
    } else if !marked && !closes && is_request && random.f32() < 0.07 * polish {
        let closer = random.choice(phrases().list("Closer")).unwrap_or(&"");
        *text = format!("{text}{} {closer}", if random.bool() { "," } else { "" });
    } else if !marked && !closes && random.f32() < 0.2 * polish {
        let asks = matches!(program.head(), "show" | "free" | "refine" | "which-day" | "whether");
        text.push(if asks && random.u8(..4) > 0 { '?' } else { ['.', '.', '.', '.', '?', '!'][random.usize(..6)] });
    }
    if !opens && is_request && random.f32() < 0.1 * polish {
        *text = format!("{} {text}", random.choice(phrases().list("Opener")).unwrap_or(&""));
    }

    let ends_message =
        strings(program).iter().any(|(form, s)| matches!(*form, "body" | "add-line") && text.ends_with(s));
    if ends_message && text.ends_with(char::is_alphanumeric) && random.f32() < 0.15 * polish {
        // A dictated sentence keeps its full stop, where a name or a title would not.
        let last = |node: &Expr| {
            matches!(node.head(), "body" | "add-line") && node.args()[0].text().is_some_and(|s| text.ends_with(s))
        };
        *program = rewrite(program, &|node| {
            last(node).then(|| {
                Expr::form(node.head(), [Expr::Text(format!("{}.", node.args()[0].text().unwrap_or_default()))])
            })
        });
        text.push('.');
    }

    let recase: fn(&str) -> String = match random.u8(..100) {
        0..15 => str::to_lowercase,
        15 => str::to_uppercase,
        16..50 if text.starts_with(|c: char| c.is_ascii_lowercase()) => {
            if copied(text, program).iter().all(|range| range.start > 0) {
                text[..1].make_ascii_uppercase();
            }
            return;
        }
        _ => return,
    };
    *text = recase(text);
    *program = rewrite(program, &|node| Some(Expr::Text(recase(node.text()?))));
}

/// Drops, doubles, swaps or mistypes one letter of a longer word outside `kept`.
fn slip(text: &mut String, kept: &[Range<usize>], random: &mut Rng) {
    let mut words = words(text);
    words.retain(|word| word.len() > 4 && text[word.clone()].bytes().all(|byte| byte.is_ascii_alphabetic()));
    words.retain(|word| !kept.iter().any(|range| range.contains(&word.start)));
    let Some(word) = random.choice(words) else { return };
    let at = random.usize(word.start + 1..word.end - 1);
    let (this, next) = (&text[at..=at], &text[at + 1..at + 2]);
    let keys = "qwertyuiopasdfghjklzxcvbnm";
    let beside = keys.find(this).map_or(2, |key| if random.bool() { key + 1 } else { key.max(1) - 1 }.min(25));
    let typed = match random.u8(..6) {
        0 | 1 => next.to_owned(),
        2 | 3 => format!("{next}{this}"),
        4 => format!("{this}{this}{next}"),
        _ => format!("{}{next}", &keys[beside..=beside]),
    };
    text.replace_range(at..at + 2, &typed);
}
