//! Model-labelled programs for turns whose Lispress does not say what was asked.

use std::collections::HashMap;
use std::sync::LazyLock;

use anyhow::{Context, Result};

use crate::language::{Expr, program};
use crate::training::offsets::fill;

/// Programs with offsets for strings, by dialogue id and turn index. A test checks every row.
pub static LABELS: LazyLock<HashMap<(&str, usize), &str>> = LazyLock::new(|| rows().filter_map(row).collect());

pub fn rows() -> impl Iterator<Item = &'static str> {
    include_str!("../../../models/labels/smcalflow.tsv").lines().filter(|line| !line.starts_with('#'))
}

fn row(line: &str) -> Option<((&str, usize), &str)> {
    let (id, rest) = line.split_once('\t')?;
    let (turn, label) = rest.split_once('\t')?;
    Some(((id, turn.parse().ok()?), label))
}

pub fn label(id: &str, turn: usize, sentence: &str) -> Result<Option<Expr>> {
    let Some(text) = LABELS.get(&(id, turn)) else { return Ok(None) };
    let filled = fill(&program(text)?, sentence);
    filled.map(Some).with_context(|| format!("the label of turn {turn} of dialogue {id} does not fit its sentence"))
}
