//! Counts of what became of the corpus's turns.

use std::collections::BTreeMap;
use std::fmt;

use super::scene::Left;

/// Rarer reasons than the first so many are summed.
const REASONS_SHOWN: usize = 24;

/// What became of one turn.
#[derive(Debug, Clone, PartialEq)]
pub enum Fate {
    Translated,
    OutOfScope,
    Labelled,
    /// The corpus itself marks it as not to be trained on.
    Skipped,
    Left(Left),
}

#[derive(Debug, Clone, Default)]
pub struct Report {
    translated: usize,
    out_of_scope: usize,
    labelled: usize,
    skipped: usize,
    left: BTreeMap<String, usize>,
}

impl Report {
    pub fn is_empty(&self) -> bool {
        self.translated + self.out_of_scope + self.labelled + self.skipped + self.left.len() == 0
    }

    pub(super) fn count(&mut self, fate: Fate) {
        *match fate {
            Fate::Translated => &mut self.translated,
            Fate::OutOfScope => &mut self.out_of_scope,
            Fate::Labelled => &mut self.labelled,
            Fate::Skipped => &mut self.skipped,
            Fate::Left(Left(reason)) => self.left.entry(reason).or_default(),
        } += 1;
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (covered, left) = (self.translated + self.labelled, self.left.values().sum::<usize>());
        let share = 100.0 * covered as f64 / (covered + left).max(1) as f64;
        writeln!(out, "{share:.1}% of {} turns about calendars and people are covered", covered + left)?;
        writeln!(out, "{:7} translated", self.translated)?;
        writeln!(out, "{:7} labelled by id", self.labelled)?;
        writeln!(out, "{:7} out of scope", self.out_of_scope)?;
        writeln!(out, "{:7} marked skip by the corpus", self.skipped)?;
        write!(out, "{left:7} left")?;
        let mut reasons: Vec<(&String, &usize)> = self.left.iter().collect();
        reasons.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        for (reason, count) in reasons.iter().take(REASONS_SHOWN) {
            write!(out, "\n{count:11} {reason}")?;
        }
        match reasons.iter().skip(REASONS_SHOWN).map(|&(_, count)| count).sum::<usize>() {
            0 => Ok(()),
            rest => write!(out, "\n{rest:11} for rarer reasons"),
        }
    }
}
