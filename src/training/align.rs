//! Which words a sub-program came from: IBM Model 1, and the consecutive case of Yin et al.'s Algorithm 1.

use std::collections::HashMap;
use std::ops::Range;

use super::augment::occurrences;
use super::dialogue::Turn;
use crate::language::Expr;
use crate::parser::words;

const ITERATIONS: usize = 6;
/// The program token that explains a word which means nothing in particular.
const NULL: u32 = 0;
/// Added to each token's count, so that a rare token does not collect the words around it (Moore 2004).
const SMOOTHING: f32 = 2.0;
/// A word is aligned to the sub-program that explains more of it than this.
const THRESHOLD: f32 = 0.6;

pub struct Aligner {
    ids: HashMap<String, u32>,
    /// p(word | program token)
    table: HashMap<(u32, u32), f32>,
}

/// The sub-programs: the arguments of a request and of the `event` or `mail` that it acts on. The rest is the sketch.
pub fn sub_programs(program: &Expr) -> Vec<&Expr> {
    fn below(form: &Expr) -> Vec<&Expr> {
        let is_sketch = |arg: &Expr| form.head() == "do" || matches!(arg.head(), "event" | "mail");
        form.args().iter().flat_map(|arg| if is_sketch(arg) { below(arg) } else { vec![arg] }).collect()
    }
    below(program)
}

/// Where a string was copied from. Of several places, dictated text is the last and anything else the first.
pub fn choose_place<T>(form: &str, mut places: Vec<T>) -> Option<T> {
    if matches!(form, "body" | "add-line" | "subject") { places.pop() } else { places.into_iter().next() }
}

/// The bytes that the strings under `part` were copied from.
fn copied(text: &str, part: &Expr) -> Vec<Range<usize>> {
    fn walk(text: &str, form: &str, node: &Expr) -> Vec<Range<usize>> {
        match node.text() {
            Some(string) => choose_place(form, occurrences(text, string)).into_iter().collect(),
            None => node.args().iter().flat_map(|arg| walk(text, node.head(), arg)).collect(),
        }
    }
    walk(text, "", part)
}

/// The words left to align. Those of strings are aligned already.
fn free_words(text: &str, program: &Expr) -> Vec<Range<usize>> {
    let copied = copied(text, program);
    let free = |word: &Range<usize>| !copied.iter().any(|string| string.contains(&word.start));
    words(text).into_iter().filter(|word| text[word.clone()].starts_with(char::is_alphanumeric) && free(word)).collect()
}

/// Marked, so that none is taken for the word with the same spelling.
fn tokens(part: &Expr) -> impl Iterator<Item = String> {
    let nodes = part.nodes().into_iter().filter(|node| node.text().is_none());
    nodes.map(|node| node.number().map_or_else(|| format!("({}", node.head()), |number| format!("({number}")))
}

impl Aligner {
    pub fn train<'a>(turns: impl Iterator<Item = &'a Turn>) -> Self {
        let (mut ids, mut pairs) = (HashMap::from([(String::new(), NULL)]), Vec::new());
        let mut id = |name: String| {
            let next = ids.len() as u32;
            *ids.entry(name).or_insert(next)
        };
        for turn in turns {
            let (text, Some(program)) = (&turn.utterance.text, &turn.program) else { continue };
            let words: Vec<u32> = free_words(text, program).into_iter().map(|at| id(text[at].to_lowercase())).collect();
            pairs.push((words, tokens(program).map(&mut id).chain([NULL]).collect::<Vec<u32>>()));
        }
        let mut table: HashMap<(u32, u32), f32> = HashMap::new();
        for _ in 0..ITERATIONS {
            let (mut counts, mut totals) = (HashMap::new(), vec![SMOOTHING; ids.len()]);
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

    fn odds(&self, word: &str, tokens: impl Iterator<Item = String>) -> f32 {
        let Some(&word) = self.ids.get(word) else { return 0.0 };
        tokens.filter_map(|token| self.table.get(&(word, *self.ids.get(&token)?))).sum()
    }

    /// Each sub-program, with the bytes from the first to the last word aligned to any of its tokens.
    pub fn spans<'a>(&self, text: &str, program: &'a Expr) -> Vec<(&'a Expr, Option<Range<usize>>)> {
        let mut parts: Vec<_> = sub_programs(program).into_iter().map(|part| (part, copied(text, part))).collect();
        for at in free_words(text, program) {
            let word = text[at.clone()].to_lowercase();
            let total = self.odds(&word, tokens(program).chain([String::new()]));
            if let Some((_, words)) =
                parts.iter_mut().find(|(part, _)| self.odds(&word, tokens(part)) > THRESHOLD * total)
            {
                words.push(at);
            }
        }
        let hull = |words: Vec<Range<usize>>| words.into_iter().reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        parts.into_iter().map(|(part, words)| (part, hull(words))).collect()
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::language::program;
    use crate::training::augment::Lexicon;
    use crate::training::generate;

    #[test]
    fn each_sub_program_gets_its_own_words() {
        let corpus = generate::dialogues(6000, &[], &Lexicon::new(&[]), &mut Rng::with_seed(2));
        let text = "book yoga with Jean's manager next Friday at 3pm";
        let program =
            program(r#"(create (title "yoga") (with (manager "Jean")) (on (next friday)) (at (pm 3)))"#).unwrap();
        let spans = Aligner::train(corpus.iter().flatten()).spans(text, &program);
        let words: Vec<&str> = spans.into_iter().map(|(_, span)| &text[span.unwrap()]).collect();
        assert_eq!(words, ["yoga", "with Jean's manager", "next Friday", "at 3pm"]);
    }

    #[test]
    fn requests_and_their_nouns_are_the_sketch() {
        let program =
            program(r#"(do confirm (change (event (title "x") series) (at (starts (event next-up)))))"#).unwrap();
        let parts: Vec<String> = sub_programs(&program).iter().map(ToString::to_string).collect();
        assert_eq!(parts, [r#"(title "x")"#, "(series)", "(at (starts (event next-up)))"]);
    }
}
