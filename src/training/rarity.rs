//! How often each written dialogue is taught: the rarer its forms, the more often.

use std::collections::{BTreeSet, HashMap};

use super::dialogue::{Dialogue, Turn};

/// A form that this many turns have under the same parent needs no help.
const COMMON: f32 = 300.0;

/// Each form with its parent.
fn pairs(turn: &Turn) -> BTreeSet<(&str, &str)> {
    let nodes = turn.program.iter().flat_map(|program| program.nodes());
    nodes.flat_map(|parent| parent.args().iter().map(move |child| (parent.head(), child.head()))).collect()
}

/// `least` for a dialogue of common forms, and up to `more` times that on top for one of rare ones.
pub fn weights(dialogues: &[Dialogue], least: f32, more: f32) -> Vec<f32> {
    let mut uses: HashMap<(&str, &str), f32> = HashMap::new();
    dialogues.iter().flatten().flat_map(pairs).for_each(|pair| *uses.entry(pair).or_default() += 1.0);
    let need = |turn: &Turn| {
        let rarest = pairs(turn).iter().map(|pair| uses[pair]).fold(COMMON, f32::min);
        ((COMMON / rarest).sqrt() - 1.0).min(more)
    };
    // Halfway between its neediest turn and its average one.
    let weight = |dialogue: &Dialogue| {
        let needs: Vec<f32> = dialogue.iter().map(need).collect();
        let (most, mean) = (needs.iter().copied().fold(0.0, f32::max), needs.iter().sum::<f32>() / needs.len() as f32);
        least * (1.0 + (most + mean) / 2.0)
    };
    dialogues.iter().map(weight).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::program;

    #[test]
    fn a_rare_form_is_taught_more_often_up_to_the_limit() {
        let dialogue = |text: &str| vec![Turn { utterance: Default::default(), program: program(text).ok() }];
        let mut dialogues = vec![dialogue("(show (mail unread))"); 300];
        dialogues.extend(vec![dialogue("(show (mail flagged))"); 75]);
        dialogues.push(dialogue("(show (event repeating))"));
        let found = weights(&dialogues, 0.5, 2.0);
        assert_eq!([found[0], found[300], found[375]], [0.5, 1.0, 1.5]);
        assert_eq!(weights(&dialogues, 0.5, 0.0)[375], 0.5);
    }
}
