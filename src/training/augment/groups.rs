//! Putting a group from the org chart where a real sentence has one name. The corpora ask about managers and teams, and
//! they book meetings, but they almost never do both at once.

use fastrand::Rng;

use super::{Lexicon, occurrences, rewrite, strings};
use crate::language::{Expr, check};
use crate::training::dialogue::Turn;
use crate::training::generate::phrases;

/// Changes nothing unless the turn names an attendee or a recipient on their own.
pub fn swap_in_group(turn: &mut Turn, lexicon: &Lexicon, random: &mut Rng) {
    let mut swap = || {
        let (mut text, program) = (turn.utterance.text.clone(), turn.program.as_ref()?);
        matches!(program.head(), "create" | "change" | "compose" | "forward" | "free" | "show").then_some(())?;
        let fields = program.nodes().into_iter().filter(|node| matches!(node.head(), "with" | "to"));
        let (field, name) = fields.filter_map(|field| Some((field, field.args().first()?.text()?))).next_back()?;
        let [place] = occurrences(&text, name).try_into().ok()?;
        let lead = text[..place.start].split_whitespace().next_back()?.to_lowercase();
        let follows = ["with", "and", "add", "invite", "meet", "to", "email"].contains(&lead.as_str());
        (follows && !text[place.end..].starts_with(['\'', '’', '@']) && !name.contains('@')).then_some(())?;

        let slot = if field.head() == "with" { "Circle" } else { "CircleTo" };
        let (words, group) = phrases().slot(slot, &|list, random| lexicon.word(list, random), random)?;
        text.replace_range(place, &words);
        let splice = |arg: &Expr| if std::ptr::eq(arg, field) { group.clone() } else { vec![arg.clone()] };
        let holds_field = |node: &Expr| node.args().iter().any(|arg| std::ptr::eq(arg, field));
        let program = rewrite(program, &|node| {
            holds_field(node).then(|| Expr::form(node.head(), node.args().iter().flat_map(splice)))
        });
        strings(&program).iter().all(|(_, string)| !occurrences(&text, string).is_empty()).then_some(())?;
        Some((text, Some(check(&program).ok()?)))
    };
    if let Some(swapped) = swap() {
        (turn.utterance.text, turn.program) = swapped;
    }
}
