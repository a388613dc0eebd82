//! Putting independent requests together: in one turn, or one after the other in a conversation.

use fastrand::Rng;

use super::strings;
use crate::language::{Act, Expr, check};
use crate::training::dialogue::{Dialogue, Turn, leans_on_context};
use crate::training::generate::after;

/// The requests that can be steps of a joined turn.
const STEPS: &str = "show free create change delete accept decline compose reply forward archive flag unflag \
    mark-read mark-unread move junk snooze save save-contact";
/// Free text runs on to the end of a turn, so nothing can follow it without a closing quote.
const OPEN_ENDED: [&str; 6] = ["body", "add-line", "gist", "notes", "subject", "cannot"];
const JOINTS: [&str; 11] = [
    " and ",
    " and ",
    ", and ",
    " then ",
    ", then ",
    " and then ",
    " and also ",
    ", also ",
    ". Also ",
    ". ",
    ". Then ",
];
/// A second step that began with one of these would read as a fresh start.
const OPENERS: &str = "hi hey hello morning good ok okay so right oh um and also dear sorry";
const MOST_WORDS: usize = 16;

/// Whether it opens a conversation, and would mean the same at any later point of one.
pub fn stands_alone(turn: &Turn) -> bool {
    let talk = turn.program.as_ref().is_none_or(|program| matches!(program.head(), "thanks" | "noted" | "hello"));
    let worded = turn.utterance.text.split(' ').count() > 2;
    turn.utterance.situation.act == Act::Start && !talk && worded && !leans_on_context(turn)
}

/// About `count` turns, each of two short opening requests.
pub fn join(dialogues: &[Dialogue], count: usize, random: &mut Rng) -> Vec<Turn> {
    let is_step = |turn: &&Turn| {
        let head = turn.program.as_ref().map_or("", Expr::head);
        let text = turn.utterance.text.trim_end_matches(['.', '?', '!']);
        let short = text.split(' ').count() <= MOST_WORDS && !text.contains(". ") && !text.contains("? ");
        stands_alone(turn) && short && STEPS.split_whitespace().any(|step| step == head)
    };
    let steps: Vec<&Turn> = dialogues.iter().filter_map(|turns| turns.first()).filter(is_step).collect();
    let draw = |_| joined(random.choice(&steps)?, random.choice(&steps)?, random.choice(JOINTS)?);
    (0..4 * count).filter_map(draw).take(count).collect()
}

fn joined(first: &Turn, second: &Turn, joint: &str) -> Option<Turn> {
    let (one, two) = (first.program.as_ref()?, second.program.as_ref()?);
    let (start, mut end) = (first.utterance.text.as_str(), second.utterance.text.clone());
    let quoted = |string: &str| start.contains(&format!("\"{string}\"")) || start.contains(&format!("“{string}”"));
    let closed = strings(one).iter().all(|(form, string)| !OPEN_ENDED.contains(form) || quoted(string));
    let lead = end.split([' ', ',']).next()?.to_lowercase();
    (closed && one != two && !OPENERS.split_whitespace().any(|opener| opener == lead)).then_some(())?;

    let keeps_case = lead == "i" || lead.starts_with("i'") || strings(two).iter().any(|(_, s)| end.starts_with(s));
    if !keeps_case && joint != ". " && end.get(1..2).is_some_and(|second| second == second.to_lowercase()) {
        end[..1].make_ascii_lowercase();
    }
    let joint = if start.ends_with('?') { joint.replacen(". ", "? ", 1) } else { joint.to_owned() };
    let mut turn = first.clone();
    turn.utterance.text = format!("{}{joint}{end}", start.trim_end_matches(['.', '?', '!']));
    turn.program = Some(check(&Expr::form("do", [one.clone(), two.clone()])).ok()?);
    (!leans_on_context(&turn)).then_some(turn)
}

/// With the chance `rate`, a dialogue goes on from the one before it. Most turns of real use have others before them.
pub fn chain(dialogues: Vec<Dialogue>, rate: f32, random: &mut Rng) -> Vec<Dialogue> {
    let mut chained: Vec<Dialogue> = Vec::new();
    for mut dialogue in dialogues {
        let last = chained.last().and_then(|before| before.last());
        let last = last.filter(|_| random.f32() < rate && dialogue.first().is_some_and(stands_alone));
        let situation = last.and_then(|turn| Some(after(turn.utterance.situation, turn.program.as_ref()?, random)));
        // Later turns were written with no draft behind them, and a question takes almost anything for its answer.
        match (
            situation.filter(|next| !next.act.is_asking() && (!next.draft || dialogue.len() == 1)),
            chained.last_mut(),
        ) {
            (Some(situation), Some(before)) => {
                dialogue[0].utterance.situation = situation;
                before.extend(dialogue);
            }
            _ => chained.push(dialogue),
        }
    }
    chained
}
