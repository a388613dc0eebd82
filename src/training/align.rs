//! Which words a sub-program in our language came from, by the consecutive case of Yin et al.'s Algorithm 1.

use std::ops::Range;

use super::augment::occurrences;
use super::dialogue::Turn;
use super::model1::{Model1, NULL};
use crate::language::Expr;
use crate::parser::words;

/// A word is aligned to the sub-program that explains more of it than this.
const THRESHOLD: f32 = 0.6;

pub struct Aligner(Model1);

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
pub fn copied(text: &str, part: &Expr) -> Vec<Range<usize>> {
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
        Self(Model1::train(turns.filter_map(|turn| {
            let (text, program) = (&turn.utterance.text, turn.program.as_ref()?);
            let words = free_words(text, program).into_iter().map(|at| text[at].to_lowercase());
            Some((words.collect(), tokens(program).collect()))
        })))
    }

    fn odds(&self, word: &str, tokens: impl Iterator<Item = String>) -> f32 {
        tokens.map(|token| self.0.odds(word, &token)).sum()
    }

    /// How much of a word this part of the program explains, from 0 to 1.
    pub fn share(&self, word: &str, part: &Expr, program: &Expr) -> f32 {
        let word = word.to_lowercase();
        self.odds(&word, tokens(part)) / self.odds(&word, tokens(program).chain([NULL.into()])).max(f32::MIN_POSITIVE)
    }

    /// The words that this node of the program explains better than any other does.
    pub fn words(&self, text: &str, program: &Expr, node: &Expr) -> Vec<Range<usize>> {
        let best = |at: &Range<usize>| {
            let word = text[at.clone()].to_lowercase();
            let own = self.odds(&word, tokens(node).take(1));
            own > 0.0 && tokens(program).chain([NULL.into()]).all(|other| self.0.odds(&word, &other) <= own)
        };
        free_words(text, program).into_iter().filter(best).collect()
    }

    /// Each sub-program, with the bytes from the first to the last word aligned to any of its tokens.
    pub fn spans<'a>(&self, text: &str, program: &'a Expr) -> Vec<(&'a Expr, Option<Range<usize>>)> {
        let mut parts: Vec<_> = sub_programs(program).into_iter().map(|part| (part, copied(text, part))).collect();
        for at in free_words(text, program) {
            let word = text[at.clone()].to_lowercase();
            let total = self.odds(&word, tokens(program).chain([NULL.into()]));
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
