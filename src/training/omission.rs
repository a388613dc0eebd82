//! Programs that leave out a clause of what was said, to teach the unused-word head and to score it.

use std::ops::Range;

use fastrand::Rng;

use super::align::{Aligner, copied};
use crate::language::{Expr, linearise};
use crate::parser::words;

/// A word is the clause's if the clause explains more of it than the second share, and is not if less than the first.
const DOUBT: Range<f32> = 0.15..0.6;
/// How many clauses are tried before a turn is passed over.
const TRIES: usize = 3;

pub struct Omission {
    pub program: Expr,
    /// Each word by its bytes, and whether it asked for the clause. `None` where the alignment can't tell.
    pub words: Vec<(Range<usize>, Option<bool>)>,
}

/// Without one optional argument, step, exception or condition, if there is one whose words are clear.
pub fn omit(text: &str, program: &Expr, aligner: &Aligner, random: &mut Rng) -> Option<Omission> {
    let mut clauses = program.nodes().split_off(1);
    random.shuffle(&mut clauses);
    let shorter = |clause| Some((clause, without(program, clause))).filter(|(_, rest)| linearise(rest).is_ok());
    clauses.into_iter().filter_map(shorter).take(TRIES).find_map(|(clause, rest)| {
        Some(Omission { words: label(text, program, clause, &rest, aligner)?, program: rest })
    })
}

fn without(node: &Expr, clause: &Expr) -> Expr {
    let Expr::Form(name, args) = node else { return node.clone() };
    let args: Vec<Expr> =
        args.iter().filter(|arg| !std::ptr::eq(*arg, clause)).map(|arg| without(arg, clause)).collect();
    // What joined two things goes with the one that was deleted.
    match (name.as_str(), &args[..]) {
        ("do" | "except" | "both" | "either", [only]) => only.clone(),
        ("if", [then]) if then.head() == "then" && then.args().len() == 1 => then.args()[0].clone(),
        _ => Expr::form(name, args),
    }
}

fn label(
    text: &str,
    program: &Expr,
    clause: &Expr,
    rest: &Expr,
    aligner: &Aligner,
) -> Option<Vec<(Range<usize>, Option<bool>)>> {
    let (gone, kept) = (copied(text, clause), copied(text, rest));
    let within = |places: &[Range<usize>], word: &Range<usize>| places.iter().any(|place| place.contains(&word.start));
    let judge = |word: &Range<usize>| match (within(&gone, word), within(&kept, word)) {
        (true, true) => None,
        (false, false) => {
            let share = aligner.share(&text[word.clone()], clause, program);
            (!DOUBT.contains(&share)).then_some(share >= DOUBT.end)
        }
        (is_gone, _) => Some(is_gone),
    };
    let words = words(text).into_iter().filter(|word| text[word.clone()].starts_with(char::is_alphanumeric));
    let mut words: Vec<_> = words.map(|word| (word.clone(), judge(&word))).collect();
    let first = words.iter().position(|word| word.1 == Some(true))?;
    let last = words.iter().rposition(|word| word.1 == Some(true))?;
    // A clause whose words lie far apart, or on both sides of another's string, was aligned by chance.
    let between = || words[first..=last].iter().filter(|word| word.1 == Some(false));
    (between().count() <= 3 && !between().any(|word| within(&kept, &word.0))).then_some(())?;
    // The small words in and just before a clause may well be its own.
    for (word, label) in &mut words[first.saturating_sub(1)..=last] {
        *label = label.filter(|&unused| unused || within(&kept, word));
    }
    Some(words)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::language::program;
    use crate::training::measure;

    #[test]
    fn the_words_of_the_deleted_clause_are_the_unused_ones() {
        let aligner = Aligner::train(measure::dialogues(3000).iter().flatten());
        let (text, random) = ("book yoga with Jean tomorrow", &mut Rng::with_seed(1));
        let whole = program(r#"(create (title "yoga") (with "Jean") (on tomorrow))"#).unwrap();
        let found = (0..30).filter_map(|_| omit(text, &whole, &aligner, random)).map(|omission| {
            let unused = omission.words.into_iter().rfind(|word| word.1 == Some(true)).unwrap();
            (&text[unused.0], omission.program.to_string())
        });
        let expected = [
            ("Jean", r#"(create (title "yoga") (on tomorrow))"#),
            ("tomorrow", r#"(create (title "yoga") (with "Jean"))"#),
            ("yoga", r#"(create (with "Jean") (on tomorrow))"#),
        ];
        assert_eq!(BTreeMap::from_iter(found), expected.map(|(word, rest)| (word, rest.to_owned())).into());
        assert!(omit("yes", &program("(confirm)").unwrap(), &aligner, random).is_none());
    }
}
