//! Fits any number of source tokens into the heat map's width, giving up first what matters least.

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use crate::parser::SourceToken;
use crate::ui::text;

/// The most columns that a token of an earlier turn and one of this turn may take, from roomy to tight.
const CAPS: [(usize, usize); 3] = [(20, 20), (5, 20), (3, 6)];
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

/// Shortens words, then folds the oldest turns into one column, and last lets this turn's tokens share columns.
/// Every token is in exactly one column.
pub fn arrange(source: &[SourceToken], width: usize) -> Vec<Group> {
    let mut turns: Vec<Range<usize>> = Vec::new();
    for turn in source.chunk_by(|a, b| a.age == b.age) {
        let start = turns.last().map_or(0, |before| before.end);
        turns.push(start..start + turn.len());
    }
    let Some((now, earlier)) = turns.split_last() else { return Vec::new() };
    let plan = |folded: usize, (earlier_cap, cap): (usize, usize)| -> Vec<Group> {
        let fold = (folded > 0).then(|| fold(source, 0..earlier[folded - 1].end));
        let unfolded = earlier[folded..].iter().map(|turn| words(source, turn.clone(), earlier_cap));
        fold.into_iter().chain(unfolded).chain([words(source, now.clone(), cap)]).collect()
    };
    let plans = (0..=earlier.len()).flat_map(|folded| CAPS.map(|caps| (folded, caps)));
    let mut plans = plans.chain((2..=5).rev().map(|cap| (earlier.len(), (0, cap))));
    let fitting = plans.find_map(|(folded, caps)| Some(plan(folded, caps)).filter(|plan| total_width(plan) <= width));
    fitting.unwrap_or_else(|| {
        let mut groups: Vec<Group> = (now.start > 0).then(|| fold(source, 0..now.start)).into_iter().collect();
        let room = width.saturating_sub(groups.first().map_or(0, |fold| fold.width() + RULE));
        groups.push(initials(source, now.clone(), room));
        groups
    })
}

/// The situation named by a marker such as `<asked-body>`.
fn marker(token: &SourceToken) -> Option<&str> {
    token.text.strip_prefix('<')?.strip_suffix('>')
}

fn label(token: &SourceToken, cap: usize) -> String {
    let word = match marker(token) {
        Some("/") => "›".into(),
        Some(_) => "‹".into(),
        None => text::one_line(token.text.strip_prefix("##").unwrap_or(&token.text)),
    };
    match text::prefix(&word, cap) {
        cut if cut.width() == 0 => "·".into(),
        cut => cut.into(),
    }
}

fn titles(turn: &[SourceToken]) -> Vec<String> {
    let mut titles = match turn[0].age {
        0 => vec!["now".into()],
        1 => vec!["1 turn ago".into(), "-1".into()],
        age => vec![format!("{age} turns ago"), format!("-{age}")],
    };
    if let Some(situation) = marker(&turn[0]) {
        titles.insert(0, format!("{} ‹{situation}›", titles[0]));
    }
    titles
}

fn words(source: &[SourceToken], turn: Range<usize>, cap: usize) -> Group {
    let column = |at: usize| Column {
        tokens: at..at + 1,
        label: label(&source[at], cap),
        spaced: at > turn.start && !source[at].text.starts_with("##"),
    };
    Group { titles: titles(&source[turn.clone()]), columns: turn.clone().map(column).collect() }
}

fn fold(source: &[SourceToken], tokens: Range<usize>) -> Group {
    let (oldest, newest) = (source[tokens.start].age, source[tokens.end - 1].age);
    let title = if oldest == newest { format!("-{oldest}") } else { format!("-{oldest}…{newest}") };
    let label = text::fit("…", title.width());
    Group { titles: vec![title], columns: vec![Column { tokens, label, spaced: false }] }
}

fn initials(source: &[SourceToken], turn: Range<usize>, width: usize) -> Group {
    let each = turn.len().div_ceil(width.max(1));
    let column =
        |at: usize| Column { tokens: at..turn.end.min(at + each), label: label(&source[at], 1), spaced: false };
    let mut titles = titles(&source[turn.clone()]);
    if each > 1 {
        titles.insert(0, format!("now, {each} tokens a column"));
    }
    Group { titles, columns: turn.clone().step_by(each).map(column).collect() }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::ui::screen::tests::source;

    fn check(width: usize, expected: &str) {
        let source =
            source(&["<start> show my calendar </>", "<idle> email mari ##sol </>", "<asked-body> running late </>"]);
        let row = |group: &Group| -> String {
            group
                .columns
                .iter()
                .map(|column| format!("{}{}", if column.spaced { " " } else { "" }, column.label))
                .collect()
        };
        assert_eq!(arrange(&source, width).iter().map(row).collect::<Vec<_>>().join(" | "), expected);
    }

    #[test]
    fn gives_up_detail_by_degrees() {
        check(60, "‹ show my calendar › | ‹ email marisol › | ‹ running late ›");
        check(56, "‹ show my calen › | ‹ email marisol › | ‹ running late ›");
        check(44, "…  | ‹ email marisol › | ‹ running late ›");
        check(24, "…    | ‹ running late ›");
        check(18, "…    | ‹ run lat ›");
        check(11, "…    | ‹rl›");
    }

    proptest! {
        #[test]
        fn every_token_has_one_column(turns in prop::collection::vec("([a-z会]{1,9} ){1,80}", 1..7), width in 12usize..200) {
            let source = source(&turns.iter().map(String::as_str).collect::<Vec<_>>());
            let groups = arrange(&source, width);
            prop_assert!(total_width(&groups) <= width);
            let tokens = groups.iter().flat_map(|group| &group.columns).flat_map(|column| column.tokens.clone());
            prop_assert!(tokens.eq(0..source.len()));
        }
    }
}
