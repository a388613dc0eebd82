//! Swapping sub-programs between examples, together with the words that they are aligned to.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use fastrand::Rng;

use super::{occurrences, rewrite, strings};
use crate::language::{Expr, check};
use crate::training::align::Aligner;
use crate::training::dialogue::Turn;

/// A phrase only stands in for one that opens with the same one of these, or like it with none.
const LEADS: [&str; 9] = ["on", "at", "for", "to", "in", "from", "with", "the", "by"];

const BOUND: [&str; 8] = ["bygone", "yesterday", "last", "ago", "past", "if", "each", "mail"];

/// Phrases with the sub-program that they were aligned to, over and over. That filters out the aligner's mistakes.
pub struct Donors {
    meanings: HashMap<String, Expr>,
    /// The phrases for each form and leading word.
    kinds: BTreeMap<(String, &'static str), Vec<String>>,
}

impl Donors {
    pub fn new<'a>(turns: impl Iterator<Item = &'a Turn>, aligner: &Aligner) -> Self {
        let mut seen: BTreeMap<String, Vec<&Expr>> = BTreeMap::new();
        for turn in turns {
            for (part, span) in parts(turn, aligner) {
                seen.entry(turn.utterance.text[span].to_lowercase()).or_default().push(part);
            }
        }
        let mut donors = Self { meanings: HashMap::new(), kinds: BTreeMap::new() };
        for (phrase, parts) in seen {
            let usual = |part: &&&Expr| 4 * parts.iter().filter(|other| other == part).count() > 3 * parts.len();
            if let Some(&part) = parts.iter().take(8).find(usual).filter(|_| parts.len() >= 3) {
                donors.kinds.entry(kind(part, &phrase)).or_default().push(phrase.clone());
                donors.meanings.insert(phrase, part.clone());
            }
        }
        donors
    }

    /// Swaps one of the turn's sub-programs, if it has one whose words are known.
    pub fn recombine(&self, turn: &mut Turn, aligner: &Aligner, random: &mut Rng) {
        let mut swap = || {
            let (part, span) = random.choice(parts(turn, aligner))?;
            let (mut text, program) = (turn.utterance.text.clone(), turn.program.as_ref()?);
            let old = text[span.clone()].to_lowercase();
            self.meanings.get(&old).filter(|&meaning| meaning == part)?;
            let new = random.choice(self.kinds.get(&kind(part, &old))?)?;
            text.replace_range(span, new);
            let program = rewrite(program, &|node| std::ptr::eq(node, part).then(|| self.meanings[new].clone()));
            strings(&program).iter().all(|(_, string)| !occurrences(&text, string).is_empty()).then_some(())?;
            Some((text, Some(check(&program).ok()?)))
        };
        if let Some(swapped) = swap() {
            (turn.utterance.text, turn.program) = swapped;
        }
    }
}

fn kind(part: &Expr, phrase: &str) -> (String, &'static str) {
    let lead = LEADS.into_iter().find(|&lead| phrase.split(' ').next() == Some(lead));
    (part.head().to_owned(), lead.unwrap_or_default())
}

/// The dates, times, lengths and groups of people whose words no other sub-program shares.
fn parts<'a>(turn: &'a Turn, aligner: &Aligner) -> Vec<(&'a Expr, Range<usize>)> {
    let Some(program) = &turn.program else { return Vec::new() };
    // The tense of the verb would have to change with the day, and a plan's steps may share one.
    if program.nodes().iter().any(|node| BOUND.contains(&node.head())) {
        return Vec::new();
    }
    let all = aligner.spans(&turn.utterance.text, program);
    // A range's two ends, or a day and the "night" of "tonight", depend on each other.
    let entangled = all.iter().any(|(part, span)| span.is_none() || part.head() == "until");
    let spans: Vec<(&Expr, Range<usize>)> = all.into_iter().filter_map(|(part, span)| Some((part, span?))).collect();
    let apart = |at: &Range<usize>| spans.iter().filter(|(_, b)| at.start < b.end && b.start < at.end).count() == 1;
    let portable = |part: &Expr| {
        matches!(part.head(), "on" | "at" | "lasting" | "with")
            && part
                .nodes()
                .iter()
                .all(|node| node.text().is_none() && !matches!(node.head(), "that" | "those" | "them" | "nth"))
    };
    spans.iter().filter(|(part, span)| !entangled && portable(part) && apart(span)).cloned().collect()
}
