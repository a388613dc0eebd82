//! IBM Model 1: how likely each token of one language is to give each word of another.

use std::collections::HashMap;

use foldhash::fast::FixedState;

const ITERATIONS: usize = 6;
/// The token that explains a word which means nothing in particular.
pub const NULL: &str = "";
/// Added to each token's count, so that a rare token does not collect the words around it (Moore 2004).
const SMOOTHING: f32 = 2.0;

type Table = HashMap<(u32, u32), f32, FixedState>;

pub struct Model1 {
    ids: HashMap<String, u32>,
    /// p(word | token)
    table: Table,
}

impl Model1 {
    /// Each pair is the words of a sentence and the tokens that they came from.
    pub fn train(pairs: impl Iterator<Item = (Vec<String>, Vec<String>)>) -> Self {
        let mut ids = HashMap::from([(NULL.to_owned(), 0)]);
        let mut number = |names: Vec<String>| -> Vec<u32> {
            let id = |name: String| {
                let next = ids.len() as u32;
                *ids.entry(name).or_insert(next)
            };
            names.into_iter().map(id).collect()
        };
        let pairs: Vec<_> = pairs.map(|(words, tokens)| (number(words), [number(tokens), vec![0]].concat())).collect();
        let mut table = Table::default();
        for _ in 0..ITERATIONS {
            let (mut counts, mut totals) = (Table::default(), vec![SMOOTHING; ids.len()]);
            for (word, tokens) in pairs.iter().flat_map(|(words, tokens)| words.iter().map(move |&word| (word, tokens)))
            {
                let odds: Vec<f32> = tokens.iter().map(|&token| *table.get(&(word, token)).unwrap_or(&1.0)).collect();
                let sum: f32 = odds.iter().sum();
                for (&token, odds) in tokens.iter().zip(odds) {
                    *counts.entry((word, token)).or_insert(0.0) += odds / sum;
                    totals[token as usize] += odds / sum;
                }
            }
            counts.iter_mut().for_each(|((_, token), count)| *count /= totals[*token as usize]);
            table = counts;
        }
        Self { ids, table }
    }

    /// p(word | token)
    pub fn odds(&self, word: &str, token: &str) -> f32 {
        let pair = self.ids.get(word).copied().zip(self.ids.get(token).copied());
        pair.and_then(|pair| self.table.get(&pair)).copied().unwrap_or_default()
    }
}
