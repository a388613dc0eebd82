//! Dialogues generated from `grammars/phrases/`. Each turn is drawn for the situation that is likely after the last.

mod acts;
mod phrases;

pub use acts::{after, is_writing};
use fastrand::Rng;
pub use phrases::{Words, phrases};

use super::augment::{Lexicon, swap_strings};
use super::dialogue::{Dialogue, Turn};
use crate::language::{Act, Situation};
use crate::parser::Utterance;

const MAX_TURNS: usize = 7;
/// How often a new request is a whole sentence from the data, so that short turns are taught after those too.
const REAL_SHARE: f32 = 0.3;

/// Half of the dialogues open with a request that leads to one of these, by weight. Left to chance they are too rare,
/// and the real corpora have none of most of them.
const AIMS: [(Act, usize); 13] = [
    (Act::AskedBody, 5),
    (Act::AskedWhich, 5),
    (Act::AskedRecipient, 2),
    (Act::AskedWhen, 2),
    (Act::ShowedMail, 7),
    (Act::ProposedSend, 4),
    (Act::Filed, 4),
    (Act::ShowedEvents, 3),
    (Act::ShowedPeople, 3),
    (Act::ShowedFreeTime, 2),
    (Act::ProposedDelete, 1),
    (Act::AskedName, 1),
    (Act::AskedAddress, 1),
];
const TRIES: usize = 80;

/// Dialogues with at least `turns` turns in all. `real` are requests that need no context.
pub fn dialogues(turns: usize, real: &[Turn], lexicon: &Lexicon, random: &mut Rng) -> Vec<Dialogue> {
    let (mut dialogues, mut count) = (Vec::new(), 0);
    while count < turns {
        let dialogue = dialogue(real, lexicon, random);
        count += dialogue.len();
        dialogues.push(dialogue);
    }
    dialogues
}

fn dialogue(real: &[Turn], lexicon: &Lexicon, random: &mut Rng) -> Dialogue {
    let speak = |situation: Situation, follows: bool, random: &mut Rng| {
        let turn = say(situation, follows, real, lexicon, random)?;
        Some((after(situation, turn.program.as_ref()?, random), turn))
    };
    let aims: Vec<Act> = AIMS.into_iter().flat_map(|(act, weight)| std::iter::repeat_n(act, weight)).collect();
    let opening = aims.get(random.usize(..2 * aims.len())).and_then(|&aim| {
        (0..TRIES).filter_map(|_| speak(Situation::default(), false, random)).find(|(next, _)| next.act == aim)
    });
    let (mut situation, mut turns) = opening.map(|(next, turn)| (next, vec![turn])).unwrap_or_default();
    while turns.len() < MAX_TURNS {
        let (follows, stops) = odds(situation.act);
        if random.f32() < stops && !turns.is_empty() {
            break;
        }
        let Some((next, turn)) = speak(situation, random.f32() < follows, random) else { break };
        situation = next;
        turns.push(turn);
    }
    turns
}

/// After this act, the chance that the user responds to it, and the chance that they leave.
fn odds(act: Act) -> (f32, f32) {
    use Act::*;
    match act {
        Start => (0.05, 0.0),
        Idle => (0.2, 0.6),
        ShowedEvents | ShowedPeople | AskedWhich => (0.7, 0.3),
        ShowedMail => (0.8, 0.15),
        ProposedCreate => (0.85, 0.3),
        ProposedSend => (0.85, 0.12),
        DroppedProposal | Undid => (0.45, 0.4),
        ShowedFreeTime | ChangedCalendar | Filed | Sent | ChangedContact | DroppedDraft => (0.75, 0.15),
        AskedBody => (0.94, 0.05),
        _ => (0.88, 0.05),
    }
}

fn say(situation: Situation, follows: bool, real: &[Turn], lexicon: &Lexicon, random: &mut Rng) -> Option<Turn> {
    let words = |list: &str, random: &mut Rng| lexicon.word(list, random);
    let occasion = if situation.draft && !is_writing(situation.act) && random.f32() < 0.4 {
        Some("draft".to_owned())
    } else {
        follows.then(|| situation.act.name())
    };
    let (text, program) = if occasion.is_none() && !real.is_empty() && random.f32() < REAL_SHARE {
        let turn = random.choice(real)?;
        (turn.utterance.text.clone(), turn.program.clone()?)
    } else {
        phrases().draw(occasion.as_deref(), &words, random)?
    };
    let mut turn = [Turn { utterance: Utterance { text, situation }, program: Some(program) }];
    swap_strings(&mut turn, 0.4, &words, random);
    turn.into_iter().next()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn dialogues_reach_every_situation_and_repeat_from_a_seed() {
        let generate = |turns| dialogues(turns, &[], &Lexicon::new(&[]), &mut Rng::with_seed(4));
        let acts: HashSet<Act> = generate(5000).iter().flatten().map(|turn| turn.utterance.situation.act).collect();
        assert_eq!(acts.len(), Act::COUNT, "{acts:?}");
        assert_eq!(generate(100), generate(100));
    }
}
