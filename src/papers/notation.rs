//! Other corpora's programs as lists of tokens, for parsers that have no grammar.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::parser::words;

/// Opens and closes a string, whose words are the tokens between.
pub const QUOTE: &str = "\"";

/// Told from a program's own text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Notation {
    Lisp,
    Sparql,
    Sql,
    Other,
}

impl Notation {
    pub fn of(program: &str) -> Self {
        match program.trim_start() {
            text if text.starts_with('(') => Self::Lisp,
            text if triples(text).is_some() => Self::Sparql,
            text if text.starts_with("SELECT ") => Self::Sql,
            _ => Self::Other,
        }
    }

    /// In Lisp `(head` is one token, and so is `(head)`. SPARQL is grouped by subject and then by relation.
    pub fn tokens(self, program: &str) -> Vec<String> {
        if let (Self::Sparql, Some((head, triples))) = (self, triples(program)) {
            return grouped(head, &triples);
        }
        let mut tokens = Vec::new();
        for (at, part) in split_at_quotes(program).into_iter().enumerate() {
            tokens.extend((at > 0).then(|| QUOTE.to_owned()));
            match self {
                Self::Lisp if at % 2 == 0 => tokens.extend(lisp(part)),
                Self::Sql if at % 2 == 0 => tokens.extend(part.split_whitespace().map(str::to_owned)),
                _ => {
                    // An escaped quote keeps its backslash, so that it ends no string.
                    let word = |range: Range<usize>| part[range].replace(QUOTE, "\\\"");
                    let part = whole_words(part).into_iter().filter(|range| !part[range.start..].starts_with("\\\""));
                    tokens.extend(part.map(word));
                }
            }
        }
        tokens
    }

    /// Whether two programs mean the same: spaces in strings don't count, nor does the order of SPARQL's assertions.
    pub fn same(self, left: &[String], right: &[String]) -> bool {
        let squeezed = |tokens: &[String]| -> Vec<String> {
            let strings = tokens.split(|token| token == QUOTE).enumerate();
            strings.map(|(at, part)| part.join(if at % 2 == 0 { " " } else { "" })).collect()
        };
        let meaning = |tokens: &[String]| {
            let spelled = |triple: [usize; 3]| triple.map(|at| tokens[at].clone());
            let head = tokens.split(|token| token == "{").next().map(<[String]>::to_vec);
            Some((head, assertions(tokens)?.into_iter().map(spelled).collect::<BTreeSet<_>>()))
        };
        squeezed(left) == squeezed(right)
            || self == Self::Sparql && meaning(left).is_some_and(|m| Some(m) == meaning(right))
    }
}

/// As [`words`], but a name such as `M1` or `city_name0` stays whole.
pub fn whole_words(text: &str) -> Vec<Range<usize>> {
    let in_name = |c: char| c.is_alphanumeric() || c == '_';
    let mut whole: Vec<Range<usize>> = Vec::new();
    for word in words(text) {
        let joins = |last: &&mut Range<usize>| {
            last.end == word.start
                && text[last.start..].starts_with(char::is_alphabetic)
                && text[word.start..].starts_with(in_name)
        };
        match whole.last_mut().filter(joins) {
            Some(last) => last.end = word.end,
            None => whole.push(word),
        }
    }
    whole
}

/// The tokens of each string, without its quotes.
pub fn strings(tokens: &[String]) -> Vec<Range<usize>> {
    let quotes: Vec<usize> = (0..tokens.len()).filter(|&at| tokens[at] == QUOTE).collect();
    quotes.chunks(2).map(|pair| pair[0] + 1..pair.get(1).copied().unwrap_or(tokens.len())).collect()
}

/// Where each subject, relation and object of grouped SPARQL stands, or `None` if its braces don't match.
pub fn assertions(tokens: &[String]) -> Option<Vec<[usize; 3]>> {
    let (mut depth, mut triple, mut found) = (0usize, [0; 3], Vec::new());
    for (at, token) in tokens.iter().enumerate() {
        match token.as_str() {
            "{" => depth += 1,
            "}" => depth = depth.checked_sub(1)?,
            _ if depth == 0 => found.is_empty().then_some(())?,
            _ => {
                *triple.get_mut(depth - 1)? = at;
                found.extend((depth == 3).then_some(triple));
            }
        }
    }
    (depth == 0).then_some(found)
}

fn split_at_quotes(text: &str) -> Vec<&str> {
    let mut escaped = false;
    text.split(|c: char| {
        !std::mem::replace(&mut escaped, false) && {
            escaped = c == '\\';
            c == '"'
        }
    })
    .collect()
}

fn lisp(code: &str) -> Vec<String> {
    let mut tokens: Vec<String> = Vec::new();
    for piece in code.replace('(', " ( ").replace(')', " ) ").split_whitespace() {
        let joins = |last: &&mut String| match piece {
            "(" => false,
            ")" => last.starts_with('(') && !last.ends_with(')'),
            _ => *last == "(",
        };
        match tokens.last_mut().filter(joins) {
            Some(last) => last.push_str(piece),
            None => tokens.push(piece.to_owned()),
        }
    }
    tokens
}

/// What stands before the braces, and the assertions between them, of which a filter is one.
fn triples(program: &str) -> Option<(&str, Vec<[&str; 3]>)> {
    let (head, body) = program.trim().strip_suffix('}')?.split_once("WHERE {")?;
    let triple = |clause| match str::split_whitespace(clause).collect::<Vec<_>>()[..] {
        ["FILTER", "(", subject, relation, object, ")"] | [subject, relation, object] => {
            Some([subject, relation, object])
        }
        _ => None,
    };
    Some((head, body.split(" . ").map(triple).collect::<Option<_>>()?))
}

/// `subject { relation { object object } relation { object } }`, after Furrer et al. (2020).
fn grouped(head: &str, triples: &[[&str; 3]]) -> Vec<String> {
    let mut tokens: Vec<&str> = head.split_whitespace().chain(["WHERE", "{"]).collect();
    let sorted: Vec<[&str; 3]> = triples.iter().copied().collect::<BTreeSet<_>>().into_iter().collect();
    for subject in sorted.chunk_by(|a, b| a[0] == b[0]) {
        tokens.extend([subject[0][0], "{"]);
        for relation in subject.chunk_by(|a, b| a[1] == b[1]) {
            tokens
                .extend([relation[0][1], "{"].into_iter().chain(relation.iter().map(|triple| triple[2])).chain(["}"]));
        }
        tokens.push("}");
    }
    tokens.into_iter().chain(["}"]).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tokens(program: &str) -> Vec<String> {
        Notation::of(program).tokens(program)
    }

    #[test]
    fn each_notation_has_its_tokens() {
        let cases = [
            (
                r#"(Find (^(Event) Any) ( name "Ann's 3pm (\"A1\")"))"#,
                r#"(Find|(^|(Event)|Any|)|(name|"|Ann|'|s|3|pm|(|\"|A1|\"|)|"|)|)"#,
            ),
            (
                r#"SELECT MIN( T.A ) FROM T WHERE T.B = "city_name0" ;"#,
                r#"SELECT|MIN(|T.A|)|FROM|T|WHERE|T.B|=|"|city_name0|"|;"#,
            ),
            (
                "ASK WHERE { M1 r M3 . FILTER ( M1 != M2 ) . M1 r M2 . ?x a t }",
                "ASK|WHERE|{|?x|{|a|{|t|}|}|M1|{|!=|{|M2|}|r|{|M2|M3|}|}|}",
            ),
            ("set(body, blue)", "set|(|body|,|blue|)"),
        ];
        for (program, expected) in cases {
            assert_eq!(tokens(program).join("|"), expected);
        }
    }

    #[test]
    fn spaces_in_strings_and_the_order_of_assertions_do_not_count() {
        assert!(Notation::Lisp.same(&tokens(r#"(a "do n't")"#), &tokens(r#"( a "don't" )"#)));
        assert!(!Notation::Lisp.same(&tokens("(a b c)"), &tokens("(a bc)")));
        let split = |text: &str| text.split(' ').map(str::to_owned).collect::<Vec<_>>();
        let same = |text| Notation::Sparql.same(&tokens("ASK WHERE { M1 r M2 . M1 r M3 }"), &split(text));
        assert!(same("ASK WHERE { M1 { r { M3 } } M1 { r { M2 } } }"));
        assert!(!same("ASK WHERE { M1 { r { M3 M2 } }") && !same("ASK WHERE { M1 { r { M3 } } }"));
    }
}
