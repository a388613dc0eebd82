//! HWU64: our labels for its mail and calendar requests, and its other requests as what to decline.

use std::collections::HashMap;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::dialogue::Turn;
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
const DOUBTFUL: [&str; 8] = ["calend", "contact", "remind", "meeting", "mail", "event", "appointment", "schedule"];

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
    let turn = |act: Act, program: Expr| {
        let draft = matches!(act, Act::ProposedSend | Act::AskedBody | Act::AskedRecipient);
        let utterance = Utterance { text: row.text.clone(), situation: Situation { act, draft } };
        Turn { utterance, program: Some(program) }
    };
    if let Some(&(act, program)) = LABELS.get(row.id.as_str()) {
        let act = if act == "-" { Act::Start } else { serde_json::from_value(act.into())? };
        let program = offsets::fill(&read(program)?, &row.text).context("its label does not fit its sentence")?;
        return Ok(Use::Labelled(turn(act, check(&program)?)));
    }
    let any = |acts: [Act; 3]| acts[row.text.len() % acts.len()];
    let waiting = any([Act::ProposedCreate, Act::ProposedSend, Act::ProposedChange]);
    let finished = any([Act::ShowedEvents, Act::ChangedCalendar, Act::Sent]);
    let (act, form) = match (row.scenario.as_str(), row.intent.as_str()) {
        ("general", "affirm") => (waiting, "confirm"),
        ("general", "negate" | "commandstop") => (waiting, "discard"),
        ("general", "praise") => (finished, "thanks"),
        ("general", "repeat") => (finished, "again"),
        ("general", "greet" | "confirm" | "explain" | "dontcare") | ("email" | "calendar", _) => {
            return Ok(Use::LeftOut);
        }
        _ if DOUBTFUL.iter().any(|word| row.text.to_lowercase().contains(word)) => return Ok(Use::LeftOut),
        _ => (Act::Start, "unsupported"),
    };
    Ok(Use::Filler(turn(act, Expr::atom(form))))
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
