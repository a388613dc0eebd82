//! Labels for other people's sentences, which hold offsets in place of strings so that they quote no corpus.

use crate::language::Expr;

/// Replaces each `"start:end"` string with those characters of the sentence, counted from 0 with the end excluded.
///
/// `None` if a string is no such range, or the range is empty or runs past the sentence.
pub fn fill(program: &Expr, sentence: &str) -> Option<Expr> {
    match program {
        Expr::Number(_) => Some(program.clone()),
        Expr::Form(name, args) => {
            Some(Expr::form(name, args.iter().map(|arg| fill(arg, sentence)).collect::<Option<Vec<_>>>()?))
        }
        Expr::Text(range) => {
            let (start, end) = range.split_once(':')?;
            let (start, end): (usize, usize) = (start.parse().ok()?, end.parse().ok()?);
            (start < end && end <= sentence.chars().count())
                .then(|| Expr::Text(sentence.chars().take(end).skip(start).collect()))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::read;

    fn filled(range: &str) -> Option<String> {
        let label = read(&format!("(create (title \"{range}\") (at (pm 3)))")).unwrap();
        fill(&label, "Zoë's café at 3").map(|program| program.to_string())
    }

    #[test]
    fn offsets_count_characters() {
        assert_eq!(filled("6:10").as_deref(), Some("(create (title \"café\") (at (pm 3)))"));
        assert_eq!(filled("14:15").as_deref(), Some("(create (title \"3\") (at (pm 3)))"));
    }

    #[test]
    fn bad_ranges_are_refused() {
        for range in ["6:16", "6:6", "9:6", "6", "café", "-1:3"] {
            assert_eq!(filled(range), None, "{range}");
        }
    }
}
