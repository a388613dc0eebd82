//! The words that ask for something which a program leaves out: what the head is given, and what it gives.

use std::ops::Range;

use super::{Choice, Source, Symbols};
use crate::language::{Expr, grammar};
use crate::neural::Account;

/// A word at least this likely to be unused joins a stretch that a likelier one has begun.
const JOINS: f32 = 0.3;

/// Each word of a turn by its bytes, with the probability that it is unused. Empty from a model without the head.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Unused(pub Vec<(Range<usize>, f32)>);

impl Unused {
    /// From a probability for each token of the turn. A word has that of its first piece.
    pub(super) fn new(source: &Source, tokens: impl Iterator<Item = f32>) -> Self {
        let words = source.current().zip(tokens).filter(|&(token, _)| source.is_word(token));
        Self(words.map(|(token, probability)| (source.bytes(token), probability)).collect())
    }

    /// The runs of unused words whose likeliest word reaches `threshold`, each with that word's probability.
    pub fn stretches(&self, threshold: f32) -> Vec<(Range<usize>, f32)> {
        let runs = self.0.split(|(_, probability)| *probability < JOINS.min(threshold));
        let whole = |run: &[(Range<usize>, f32)]| {
            Some((run.first()?.0.start..run.last()?.0.end, run.iter().map(|word| word.1).fold(0.0, f32::max)))
        };
        runs.filter_map(whole).filter(|&(_, probability)| probability >= threshold).collect()
    }
}

/// A string or a number accounts for every place where it stands.
pub fn account(turn: usize, program: &Expr, source: &Source, symbols: &Symbols) -> Account {
    let tokens = source.current();
    let mut account = Account { turn, copiers: vec![symbols.nothing(); tokens.len()], tokens, nodes: Vec::new() };
    let mut open = vec![(program, symbols.nothing())];
    while let Some((node, parent)) = open.pop() {
        let (choice, places) = match node {
            Expr::Form(name, _) => (grammar().form_id(name).map_or(Choice::Close, Choice::Form), Vec::new()),
            Expr::Text(text) => (Choice::First(0), source.find(text)),
            Expr::Number(number) => {
                let typed = source.numbers().filter(|typed| typed.1 == *number);
                (Choice::Number(*number), typed.map(|(token, _)| (token, token)).collect())
            }
        };
        for token in places.into_iter().flat_map(|(first, last)| first..=last) {
            if let Some(at) = token.checked_sub(account.tokens.start) {
                account.copiers[at] = parent;
            }
        }
        let symbol = symbols.input(choice);
        account.nodes.push([symbol, parent]);
        open.extend(node.args().iter().map(|arg| (arg, symbol)));
    }
    account
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stretch_needs_one_likely_word_and_takes_in_its_doubtful_neighbours() {
        let words = [0.4, 0.0, 0.4, 0.9, 0.6, 0.1, 0.7].into_iter().enumerate().map(|(at, p)| (2 * at..2 * at + 1, p));
        let unused = Unused(words.collect());
        assert_eq!(unused.stretches(0.5), [(4..9, 0.9), (12..13, 0.7)]);
        assert_eq!(unused.stretches(0.8), [(4..9, 0.9)]);
    }
}
