//! A program's sub-programs, after Yin et al.'s Section 2 and Appendix B. What is in none of them is the sketch.

use std::ops::Range;

use super::Program;
use super::notation::{Notation, assertions, strings};

impl Program {
    /// The tokens of each sub-program. Those of SPARQL may overlap and need not be consecutive.
    pub fn parts(&self) -> Vec<Vec<usize>> {
        match self.notation {
            Notation::Lisp => self.arguments().into_iter().map(Range::collect).collect(),
            Notation::Sparql => assertions(&self.tokens).unwrap_or_default().into_iter().map(Vec::from).collect(),
            Notation::Sql => self.columns_and_comparisons().into_iter().map(Range::collect).collect(),
            Notation::Other => strings(&self.tokens).into_iter().map(Range::collect).collect(),
        }
    }

    /// What Coarse2Fine leaves out of the sketch, in order. An argument's name stays in.
    pub fn holes(&self) -> Vec<Range<usize>> {
        let value = |form: Range<usize>| {
            if is_name(&self.tokens[form.start]) && form.len() > 2 { form.start + 1..form.end - 1 } else { form }
        };
        match self.notation {
            Notation::Lisp => self.arguments().into_iter().map(value).collect(),
            Notation::Sparql => {
                assertions(&self.tokens).unwrap_or_default().into_iter().map(|[.., at]| at..at + 1).collect()
            }
            Notation::Sql => self.columns_and_comparisons(),
            Notation::Other => strings(&self.tokens),
        }
    }

    /// Where the Lisp expression or the string that starts at `start` ends.
    fn end(&self, start: usize) -> usize {
        let (mut depth, mut quoted) = (0, false);
        for (at, token) in self.tokens.iter().enumerate().skip(start) {
            quoted ^= token == "\"";
            if !quoted {
                depth += i32::from(token.starts_with('(')) - i32::from(token.ends_with(')'));
                if depth <= 0 {
                    return at + 1;
                }
            }
        }
        self.tokens.len()
    }

    /// The outermost named arguments or, if there are none, the arguments of the outermost form.
    fn arguments(&self) -> Vec<Range<usize>> {
        let (mut found, mut at) = (Vec::new(), 0);
        while let Some(start) = (at..self.tokens.len()).find(|&at| is_name(&self.tokens[at])) {
            at = self.end(start);
            found.push(start..at);
        }
        if found.is_empty() {
            at = 1;
            while self.tokens.get(at).is_some_and(|token| token != ")") {
                found.push(at..self.end(at));
                at = self.end(at);
            }
        }
        found
    }

    /// The columns that are selected, and each comparison of a column with a value. Joins align to no words.
    fn columns_and_comparisons(&self) -> Vec<Range<usize>> {
        let is_column = |token: &String| token.contains('.') && token.starts_with(char::is_alphabetic);
        let (mut found, mut selecting, mut at) = (Vec::new(), false, 0);
        while let Some(token) = self.tokens.get(at) {
            selecting = token == "SELECT" || selecting && token != "FROM";
            let rest = &self.tokens[at + 1..];
            let ends = |token: &String| matches!(token.as_str(), "AND" | "OR" | ")" | ";" | "GROUP" | "ORDER");
            // The first AND after a BETWEEN is its own.
            let own = usize::from(rest.first().is_some_and(|token| token == "BETWEEN"));
            let rest = &rest[..(0..rest.len()).filter(|&at| ends(&rest[at])).nth(own).unwrap_or(rest.len())];
            let compares = rest.len() > 1 && !rest.iter().any(|token| is_column(token) || token == "(");
            let taken = if is_column(token) && !selecting && compares { 1 + rest.len() } else { 1 };
            found.extend((is_column(token) && (selecting || compares)).then_some(at..at + taken));
            at += taken;
        }
        found
    }
}

/// Lispress names an argument by a form such as `(Event.start_? ...)`.
fn is_name(token: &str) -> bool {
    token.starts_with('(') && token.ends_with("_?")
}
