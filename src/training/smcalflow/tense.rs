//! Questions in the past tense, which the corpus marks in several ways or not at all.

use super::scene::{Scene, pair};
use crate::language::Expr;

const PAST: &str = "did|was|were|went|came|attended|happened";
/// "Did I book Friday?" and "when was that again?" are about what is to come.
const PLANNED: &str = "wondering|supposed|scheduled|i schedule|set|book*|plan*|put|add*|make|made|accept*|declin*\
    |respon*|invit*|again|say|said|cancel*|reschedul*|moved|changed";
/// With one of these, a search already says which way it looks.
const DIRECTED: [&str; 9] = ["yesterday", "last", "ago", "past", "tomorrow", "next", "next-up", "in", "coming"];

impl Scene<'_> {
    /// Adds `bygone` to the search that a question asks about, in place of the corpus's "before now" or "the last".
    pub fn with_tense(&self, question: Expr) -> Expr {
        let directed = question.nodes().iter().any(|node| DIRECTED.contains(&node.head()));
        let past = self.says(PAST) && !self.says(PLANNED) && !directed;
        if past && question.head() == "show" { self.bygone(&question) } else { question }
    }

    fn bygone(&self, asked: &Expr) -> Expr {
        match (asked.head(), asked.args()) {
            ("event", _) if asked.has("latest") && self.says("last|recent*|previous*|latest") => asked.clone(),
            ("event", fields) => {
                let said = fields.iter().filter(|&field| *field != pair("before", "now") && field.head() != "latest");
                Expr::form("event", said.cloned().chain([Expr::atom("bygone")]))
            }
            ("show" | "attendees", [first, rest @ ..]) => {
                Expr::form(asked.head(), std::iter::once(self.bygone(first)).chain(rest.iter().cloned()))
            }
            _ => asked.clone(),
        }
    }
}
