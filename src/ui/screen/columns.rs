//! Fits any number of source tokens into the heat map's width, giving up first what matters least.

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use crate::parser::{SourceToken, Step};
use crate::ui::text;

/// A word that some step gave this much weight is worth showing even from an earlier turn.
const NOTICED: f32 = 0.12;
/// A longer word, such as an address, can be shown in part.
const MAX_PIECES: usize = 4;
const MAX_LABEL_COLUMNS: usize = 16;
/// The columns of the rule between two turns.
pub const RULE: usize = 3;

/// Some tokens that share one cell in each row, which shows the sum of their weights.
#[derive(Debug, PartialEq)]
pub struct Column {
    pub tokens: Range<usize>,
    /// As wide as the cell.
    pub label: String,
    /// Whether a space comes before it.
    pub spaced: bool,
}

/// The columns of one turn, or of several folded into one.
#[derive(Debug, PartialEq)]
pub struct Group {
    /// From long to short.
    titles: Vec<String>,
    pub columns: Vec<Column>,
}

impl Group {
    pub fn width(&self) -> usize {
        let cells: usize = self.columns.iter().map(|column| column.label.width() + usize::from(column.spaced)).sum();
        cells.max(self.titles.last().map_or(0, |title| title.width()))
    }

    /// The longest title that fits.
    pub fn title(&self, width: usize) -> &str {
        self.titles.iter().find(|title| title.width() <= width).map_or("", String::as_str)
    }
}

pub fn total_width(groups: &[Group]) -> usize {
    groups.iter().map(|group| group.width() + RULE).sum::<usize>().saturating_sub(RULE)
}

/// Spells out, as far as there is room, the situation, the words that drew attention, then the rest of this turn, then whole earlier
/// turns. Each run of the others is folded into one column, so every token is in exactly one.
pub fn arrange(source: &[SourceToken], steps: &[Step], width: usize) -> Vec<Group> {
    let turns = ranges(source.chunk_by(|a, b| a.age == b.age).map(<[_]>::len));
    let Some(now) = turns.last() else { return Vec::new() };
    let peak = |word: &Range<usize>| steps.iter().map(|step| weight(step, word)).fold(0.0, f32::max);
    let words = source.chunk_by(|_, next| continues(next)).flat_map(|word| word.chunks(MAX_PIECES));
    let mut words: Vec<(f32, Range<usize>)> =
        ranges(words.map(<[_]>::len)).into_iter().map(|word| (peak(&word), word)).collect();
    words.retain(|(peak, word)| *peak >= NOTICED || word.start >= now.start);
    words.sort_by(|a, b| b.0.total_cmp(&a.0));
    // No more words than columns can fit.
    let situation = std::iter::once(now.start..now.start + 1);
    let wishes = words.into_iter().take(width).map(|(_, word)| word);
    let wishes = situation.chain(wishes).chain(turns.iter().rev().cloned());

    let mut spelt = vec![false; source.len()];
    let mut groups = layout(source, &turns, &spelt);
    for wish in std::iter::once(0..source.len()).chain(wishes).filter(|wish| wish.len() <= width) {
        let mut more = spelt.clone();
        more[wish].fill(true);
        let wider = layout(source, &turns, &more);
        if total_width(&wider) <= width {
            (spelt, groups) = (more, wider);
        }
        if !spelt.contains(&false) {
            break;
        }
    }
    groups
}

/// The attention that a step gave to some tokens together.
pub fn weight(step: &Step, tokens: &Range<usize>) -> f32 {
    step.attention.get(tokens.clone()).map_or(0.0, |weights| weights.iter().sum())
}

/// Ranges of these lengths, end to end from 0.
fn ranges(lengths: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    lengths.scan(0, |end, length| Some(std::mem::replace(end, *end + length)..*end)).collect()
}

fn layout(source: &[SourceToken], turns: &[Range<usize>], spelt: &[bool]) -> Vec<Group> {
    // The oldest turns share one group while they show nothing.
    let silent = turns[..turns.len() - 1].iter().take_while(|&turn| !spelt[turn.clone()].contains(&true)).count();
    let folded = (silent > 0).then(|| fold(source, 0..turns[silent].start));
    folded.into_iter().chain(turns[silent..].iter().map(|turn| group(source, turn, spelt))).collect()
}

fn group(source: &[SourceToken], turn: &Range<usize>, spelt: &[bool]) -> Group {
    let runs = ranges(spelt[turn.clone()].chunk_by(|a, b| !a && !b).map(<[_]>::len));
    let columns = runs.into_iter().map(|run| {
        let (first, tokens) = (turn.start + run.start, turn.start + run.start..turn.start + run.end);
        let label = if spelt[first] { label(&source[first]) } else { "…".into() };
        Column { tokens, label, spaced: first > turn.start && !continues(&source[first]) }
    });
    Group { titles: titles(&source[turn.clone()]), columns: columns.collect() }
}

fn fold(source: &[SourceToken], tokens: Range<usize>) -> Group {
    let (oldest, newest) = (source[tokens.start].age, source[tokens.end - 1].age);
    let title = if oldest == newest { format!("-{oldest}") } else { format!("-{oldest}…{newest}") };
    let label = text::fit("…", title.width());
    Group { titles: vec![title], columns: vec![Column { tokens, label, spaced: false }] }
}

pub fn continues(token: &SourceToken) -> bool {
    token.text.starts_with("##")
}

/// The situation named by a marker such as `<asked-body>`.
pub fn marker(token: &SourceToken) -> Option<&str> {
    token.text.strip_prefix('<')?.strip_suffix('>')
}

pub fn label(token: &SourceToken) -> String {
    let label = match marker(token) {
        Some("/") => "›".into(),
        Some(situation) if token.age == 0 => format!("‹{situation}›"),
        Some(_) => "‹".into(),
        None => text::clip(token.text.strip_prefix("##").unwrap_or(&token.text), MAX_LABEL_COLUMNS),
    };
    if label.width() == 0 { "·".into() } else { label }
}

fn titles(turn: &[SourceToken]) -> Vec<String> {
    let mut titles = match turn[0].age {
        0 => vec!["now".into()],
        1 => vec!["1 turn ago".into(), "-1".into()],
        age => vec![format!("{age} turns ago"), format!("-{age}")],
    };
    match marker(&turn[0]) {
        Some(_) if turn[0].age == 0 => titles.insert(0, "‹situation› now".into()),
        Some(situation) => titles.insert(0, format!("{} ‹{situation}›", titles[0])),
        None => {}
    }
    titles
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::ui::screen::tests::source;

    fn step(attention: Vec<f32>) -> Step {
        Step { token: String::new(), p_gen: 1.0, attention, copied: None, options: Vec::new() }
    }

    #[track_caller]
    fn check(width: usize, expected: &str) {
        let source =
            source(&["<start> show my calendar </>", "<idle> email mari ##sol </>", "<asked-body> running late </>"]);
        let weight = |token: &SourceToken| match token.text.as_str() {
            "late" => 0.7,
            "##sol" => 0.3,
            _ => 0.0,
        };
        let groups = arrange(&source, &[step(source.iter().map(weight).collect())], width);
        let cell = |column: &Column| format!("{}{}", if column.spaced { " " } else { "" }, column.label);
        let rows: Vec<String> = groups.iter().map(|group| group.columns.iter().map(cell).collect()).collect();
        assert_eq!(rows.join(" | "), expected);
    }

    #[test]
    fn folds_first_what_drew_no_attention() {
        check(70, "‹ show my calendar › | ‹ email marisol › | ‹asked-body› running late ›");
        check(69, "…  | ‹ email marisol › | ‹asked-body› running late ›");
        check(47, "…  | … marisol … | ‹asked-body› running late ›");
        check(40, "…  | … marisol … | ‹asked-body› … late ›");
        check(29, "…    | ‹asked-body› … late ›");
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(64))]
        #[test]
        fn every_token_has_one_column(
            turns in prop::collection::vec("((##)?[a-z会]{1,9} ){1,40}", 1..7),
            attention in prop::collection::vec(0f32..0.2, 240),
            width in 10usize..120,
        ) {
            let source = source(&turns.iter().map(String::as_str).collect::<Vec<_>>());
            let groups = arrange(&source, &[step(attention)], width);
            prop_assert!(total_width(&groups) <= width);
            let tokens = groups.iter().flat_map(|group| &group.columns).flat_map(|column| column.tokens.clone());
            prop_assert!(tokens.eq(0..source.len()));
        }
    }
}
