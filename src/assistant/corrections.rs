//! The corrections that the user has made, and when one stands in for the parser.
//!
//! A correction is keyed by all of its words and by the kind of its context. No single word means anything here.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};

use super::{Label, lines};
use crate::language::{Act, Expr, gloss};
use crate::parser::{Utterance, words};

/// A program with one of these forms is a response, and is right only after the same kind of reply.
const RESPONSES: [&str; 16] = [
    "that",
    "those",
    "them",
    "nth",
    "final",
    "following",
    "preceding",
    "draft",
    "refine",
    "pick",
    "confirm",
    "discard",
    "undo",
    "send",
    "thanks",
    "unsupported",
];

/// By default, kept only in memory.
#[derive(Default)]
pub struct Corrections {
    file: Option<PathBuf>,
    /// The file's length and time when it was read.
    stamp: Option<(u64, SystemTime)>,
    /// Oldest first.
    labels: Vec<Label>,
    /// Whether there is a file that changes are kept out of.
    pub is_unsaved: bool,
    pub warnings: Vec<String>,
}

impl Corrections {
    pub fn open(home: &Path) -> Self {
        let mut corrections = Self { file: Some(home.join("corrections.jsonl")), ..Self::default() };
        corrections.refresh();
        corrections
    }

    /// From now on, changes last only as long as this does.
    pub fn unsaved(self) -> Self {
        Self { file: None, is_unsaved: true, ..self }
    }

    pub fn all(&self) -> &[Label] {
        &self.labels
    }

    /// Picks up what another chat has added or removed.
    pub fn refresh(&mut self) {
        let Some(file) = &self.file else { return };
        let stamp = fs::metadata(file).and_then(|file| Ok((file.len(), file.modified()?))).ok();
        if std::mem::replace(&mut self.stamp, stamp) != stamp {
            self.labels = lines::read_if_present(file, &mut self.warnings).unwrap_or_else(|error| {
                self.warnings.push(format!("{error:#}"));
                Vec::new()
            });
        }
    }

    /// The newest correction that applies to the last of `turns`.
    pub fn find(&self, turns: &[Utterance]) -> Option<&Label> {
        self.labels.iter().rfind(|label| applies(label, turns))
    }

    /// It is on the disk when this returns, in place of any that it overrules.
    pub fn add(&mut self, mut label: Label) -> Result<()> {
        let turns = label.turns();
        // Correcting a repetition mends the first correction, and must not narrow it to when something waits.
        if let Some(old) = self.find(&turns).filter(|old| waits(old.situation.act) != waits(label.situation.act))
            && !is_response(&label.program)
        {
            (label.situation, label.context) = (old.situation, old.context.clone());
        }
        self.replace(|old| applies(old, &turns), &[label])
    }

    /// By its number in the listing.
    pub fn remove(&mut self, number: usize) -> Result<Label> {
        let label = number.checked_sub(1).and_then(|at| self.labels.get(at)).cloned();
        let label = label.with_context(|| format!("there is no correction {number}"))?;
        self.replace(|old| *old == label, &[])?;
        Ok(label)
    }

    pub fn listing(&self) -> String {
        let row = |(number, label): (usize, &Label)| {
            let act = label.situation.act;
            let anywhere = !is_response(&label.program) && !waits(act);
            let when = if anywhere { "when nothing waits".into() } else { format!("after {}", act.name()) };
            format!("{number}. \"{}\", {when}: {} {}", label.utterance, gloss(&label.program), label.program)
        };
        let rows: Vec<String> = (1..).zip(&self.labels).map(row).collect();
        if rows.is_empty() { "There are no corrections.".into() } else { rows.join("\n") }
    }

    fn replace(&mut self, goes: impl Fn(&Label) -> bool, new: &[Label]) -> Result<()> {
        if let Some(file) = &self.file {
            lines::replace(file, &goes, new)?;
        }
        self.labels.retain(|label| !goes(label));
        self.labels.extend_from_slice(new);
        Ok(())
    }
}

fn applies(label: &Label, turns: &[Utterance]) -> bool {
    let Some((turn, earlier)) = turns.split_last() else { return false };
    // What the program copied must still be there to copy, letter for letter.
    let still_there = |string: &str| {
        let among = |turns: &[Utterance]| turns.iter().any(|turn| turn.text.contains(string));
        if label.utterance.contains(string) {
            turn.text.contains(string)
        } else {
            among(turns) || !among(&label.context)
        }
    };
    let (then, now) = (label.situation.act, turn.situation.act);
    let calm = |act| if act == Act::Start { Act::Idle } else { act };
    // Said again straight away, the words meet only what they themselves have left waiting.
    let repeated = || earlier.last().is_some_and(|last| same_words(&last.text, &turn.text));
    let same_kind = if is_response(&label.program) {
        calm(then) == calm(now) && label.situation.draft == turn.situation.draft
    } else {
        then == now || !waits(then) && (!waits(now) || repeated())
    };
    same_kind
        && same_words(&label.utterance, &turn.text)
        && label.program.nodes().into_iter().filter_map(Expr::text).all(still_there)
}

/// Apart from case, spacing and closing punctuation.
fn same_words(one: &str, other: &str) -> bool {
    fn plain(text: &str) -> impl Iterator<Item = String> {
        let bare = Some(text.trim_end_matches(['.', '?', '!', ' '])).filter(|bare| !bare.is_empty()).unwrap_or(text);
        words(bare).into_iter().map(|word| bare[word].to_lowercase())
    }
    // Most pairs differ at once, and a turn must not pay for splitting every correction into words.
    let start = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).nth(2);
    start(one) == start(other) && plain(one).eq(plain(other))
}

pub fn is_response(program: &Expr) -> bool {
    program.nodes().iter().any(|node| RESPONSES.contains(&node.head()))
}

/// Whether a proposal or a question is waiting.
pub fn waits(act: Act) -> bool {
    use Act::*;
    matches!(act, ProposedCreate | ProposedChange | ProposedDelete | ProposedOther | ProposedSend)
        || matches!(act, AskedRecipient | AskedBody | AskedWhich | AskedWhen | AskedName | AskedAddress)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assistant::How;
    use crate::assistant::tests::now;
    use crate::language::Act::*;
    use crate::language::{Situation, program};

    /// Turns are joined by `|`, and the act is the one before the last.
    fn turns(text: &str, act: Act) -> Vec<Utterance> {
        text.split('|')
            .map(|text| Utterance { text: text.into(), situation: Situation { act, draft: false } })
            .collect()
    }

    #[track_caller]
    fn check(text: &str, act: Act, meaning: &str, cases: &[(&str, Act, bool)]) {
        let was = Expr::atom("hello");
        let label = Label::new(&turns(text, act), program(meaning).unwrap(), How::Corrected, &was, "", &now());
        for &(text, act, expected) in cases {
            assert_eq!(applies(&label, &turns(text, act)), expected, "{text} after {act:?}");
        }
    }

    #[test]
    fn a_request_holds_for_the_same_words_whenever_nothing_waits() {
        let cases = [
            ("What's  cooking?", ShowedMail, true),
            ("what's cooking tomorrow", Start, false),
            ("cooking", Start, false),
            ("what's cooking", AskedBody, false),
            ("what's cooking|what's cooking", ProposedCreate, true),
        ];
        check("what's cooking", Start, "(show (event (on today)))", &cases);
    }

    #[test]
    fn a_response_holds_only_after_the_same_act() {
        let cases = [("scrap", Filed, true), ("scrap", Sent, false), ("scrap", ProposedCreate, false)];
        check("scrap", Filed, "(undo)", &cases);
        check("scrap", Start, "(thanks)", &[("scrap", Idle, true), ("scrap", Filed, false)]);
    }

    #[test]
    fn copied_strings_must_still_be_there() {
        check(
            "ping Dan OK",
            Start,
            r#"(compose (body "OK"))"#,
            &[("ping dan OK", Idle, true), ("ping Dan ok", Idle, false)],
        );
        let cases = [("find Dan|his boss", Idle, true), ("find Mei|his boss", Idle, false)];
        check("who is Dan|his boss", Idle, r#"(show (manager "Dan"))"#, &cases);
    }
}
