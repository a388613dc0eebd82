//! HWU64: our labels for its mail and calendar requests, and its other requests as what to decline.

use std::collections::HashMap;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::dialogue::Turn;
use super::generate::is_writing;
use super::offsets;
use crate::language::{Act, Expr, Situation, check, read};
use crate::parser::Utterance;

/// The act before the row, and its program, by row id.
static LABELS: LazyLock<HashMap<&str, (&str, &str)>> = LazyLock::new(|| {
    let files =
        [include_str!("../../models/labels/hwu64-mail.tsv"), include_str!("../../models/labels/hwu64-calendar.tsv")];
    let rows = files.into_iter().flat_map(str::lines).filter_map(|line| line.split_once('\t'));
    rows.filter_map(|(id, rest)| Some((id, rest.split_once('\t')?))).collect()
});

/// A row of another scenario that has one of these may be ours after all, so it is left out.
const DOUBTFUL: &str = "calend contact remind meeting mail event appointment schedul inbox invit attach agenda draft";
/// A row that starts with one of these may be a remark, which is `noted` and not declined.
const REMARKS: [&str; 8] = ["i", "i'm", "im", "my", "it", "it's", "today", "this"];

#[derive(Deserialize)]
struct Row {
    id: String,
    text: String,
    scenario: String,
    intent: String,
}

pub enum Use {
    Labelled(Turn),
    /// Its program follows from its intent. There are far more of these than an epoch needs.
    Filler(Turn),
    LeftOut,
}

pub fn label(row: serde_json::Value) -> Result<Use> {
    let row: Row = serde_json::from_value(row)?;
    if let Some(&(act, program)) = LABELS.get(row.id.as_str()) {
        let act = if act == "-" { Act::Start } else { serde_json::from_value(act.into())? };
        let program = offsets::fill(&read(program)?, &row.text).context("its label does not fit its sentence")?;
        return Ok(Use::Labelled(turn(row.text, act, check(&program)?)));
    }
    let first = row.text.split(' ').next().unwrap_or_default().to_lowercase();
    let form = match (row.scenario.as_str(), row.intent.as_str()) {
        ("general", "affirm") => "confirm",
        ("general", "negate" | "commandstop") => "discard",
        ("general", "praise") => "thanks",
        ("general", "repeat") => "again",
        ("general", "greet" | "confirm" | "explain" | "dontcare") | ("email" | "calendar" | "datetime", _) => {
            return Ok(Use::LeftOut);
        }
        ("general", "quirky") if REMARKS.contains(&first.as_str()) => return Ok(Use::LeftOut),
        _ if is_doubtful(&row.text) => return Ok(Use::LeftOut),
        _ => "unsupported",
    };
    Ok(Use::Filler(filler(row.text, form)))
}

pub fn is_doubtful(text: &str) -> bool {
    let text = text.to_lowercase();
    DOUBTFUL.split(' ').any(|word| text.contains(word))
}

/// A turn whose program is this one word, in a situation where it would be said.
pub fn filler(text: String, form: &str) -> Turn {
    let acts = match form {
        "confirm" | "discard" => [Act::ProposedCreate, Act::ProposedSend, Act::ProposedChange],
        "thanks" | "again" => [Act::ShowedEvents, Act::ChangedCalendar, Act::Sent],
        _ => [Act::Start; 3],
    };
    let act = acts[text.len() % acts.len()];
    turn(text, act, Expr::atom(form))
}

fn turn(text: String, act: Act, program: Expr) -> Turn {
    Turn { utterance: Utterance { text, situation: Situation { act, draft: is_writing(act) } }, program: Some(program) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_label_passes_the_grammar() {
        assert!(LABELS.len() > 3000);
        for (id, (act, program)) in LABELS.iter() {
            assert!(*act == "-" || serde_json::from_value::<Act>((*act).into()).is_ok(), "{id}");
            let program = crate::language::program(program).unwrap_or_else(|error| panic!("{id}: {error}"));
            assert!(crate::language::linearise(&program).is_ok(), "{id}");
        }
    }
}
