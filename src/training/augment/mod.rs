//! New examples from old ones: other strings, other dates and times, two requests put together, and the slips of real typing.
//!
//! The word lists here only shape training data. None of them is consulted when parsing.

mod dates;
mod groups;
mod lexicon;
mod noise;
mod recombine;
mod splice;
mod strings;

use std::ops::Range;

pub use dates::Dates;
pub use groups::swap_in_group;
pub use lexicon::Lexicon;
pub use noise::add_noise;
pub use recombine::Donors;
pub use splice::{chain, join, stands_alone};
pub use strings::swap_strings;

use crate::language::Expr;
use crate::parser::words;

/// The bytes of each place where `part` stands in `text` as whole words.
pub fn occurrences(text: &str, part: &str) -> Vec<Range<usize>> {
    if !text.contains(part) {
        return Vec::new();
    }
    let words = words(text);
    let whole = |at: &Range<usize>| words.iter().any(|w| w.start == at.start) && words.iter().any(|w| w.end == at.end);
    text.match_indices(part).map(|(start, _)| start..start + part.len()).filter(whole).collect()
}

/// Each string of a program, with the name of the form that holds it.
fn strings(program: &Expr) -> Vec<(&str, &str)> {
    let forms = program.nodes().into_iter();
    forms.flat_map(|form| form.args().iter().filter_map(move |arg| Some((form.head(), arg.text()?)))).collect()
}

/// The program with each node that `change` answers for replaced.
fn rewrite(program: &Expr, change: &dyn Fn(&Expr) -> Option<Expr>) -> Expr {
    change(program).unwrap_or_else(|| match program {
        Expr::Form(name, args) => Expr::form(name, args.iter().map(|arg| rewrite(arg, change))),
        leaf => leaf.clone(),
    })
}

#[cfg(test)]
mod tests;
