//! Text made safe for a terminal, and fitted to its columns.

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

/// Whether a terminal would act on this character: a control, a line separator, or an override of the direction of
/// writing, which can make an address read as another.
pub fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Keeps line breaks, turns tabs into spaces, and shows every other control as `�`.
pub fn printable(text: &str) -> String {
    let safe = |c| match c {
        '\n' | '\r' | '\u{2028}' | '\u{2029}' => '\n',
        '\t' => ' ',
        c if is_control(c) => char::REPLACEMENT_CHARACTER,
        c => c,
    };
    text.replace("\r\n", "\n").chars().map(safe).collect()
}

pub fn one_line(text: &str) -> String {
    printable(text).replace('\n', " ")
}

/// The start of `text` that fits in `width` columns.
pub fn prefix(text: &str, width: usize) -> &str {
    let mut used = 0;
    let over = text.grapheme_indices(true).find(|(_, grapheme)| {
        used += grapheme.width();
        used > width
    });
    over.map_or(text, |(at, _)| &text[..at])
}

/// One printable line of at most `width` columns, ending in `…` if cut.
pub fn clip(text: &str, width: usize) -> String {
    let text = one_line(text);
    match width {
        _ if text.width() <= width => text,
        0 => String::new(),
        _ => format!("{}…", prefix(&text, width - 1)),
    }
}

/// Like `clip`, and padded to exactly `width` columns.
pub fn fit(text: &str, width: usize) -> String {
    let text = clip(text, width);
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

/// Printable lines of at most `width` columns, broken at spaces where there are any.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for mut rest in printable(text).split('\n') {
        loop {
            // A character wider than the line still has to go somewhere.
            let fitting = prefix(rest, width).len().max(rest.graphemes(true).next().map_or(0, str::len));
            let at_word_end = fitting == rest.len() || rest[fitting..].starts_with(' ');
            let space = rest[..fitting].rfind(' ').filter(|&at| !at_word_end && !rest[..at].trim().is_empty());
            let (line, next) = rest.split_at(space.unwrap_or(fitting));
            lines.push(line.trim_end().to_owned());
            rest = next.trim_start_matches(' ');
            if rest.is_empty() {
                break;
            }
        }
    }
    lines
}

/// Like `wrap`, but the later rows of an item such as `2. Lunch` start under its text, so that numbers stand out.
pub fn wrap_lists(text: &str, width: usize) -> Vec<String> {
    let is_number = |word: &str| (1..=3).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_digit());
    let item = |line: &str| match line.split_once(". ") {
        Some((number, rest)) if is_number(number) => {
            let indent = number.len() + 2;
            let margins = std::iter::once(&line[..indent]).chain(std::iter::repeat(""));
            let rows = wrap(rest, width.saturating_sub(indent)).into_iter().zip(margins);
            rows.map(|(row, margin)| format!("{margin:indent$}{row}")).collect()
        }
        _ => wrap(line, width),
    };
    text.split('\n').flat_map(|line| item(line.trim_end_matches('\r'))).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn controls_are_replaced() {
        assert_eq!(printable("a\x1b[2Jb\u{9b}c\x07\r\nd\te\u{202e}é👩‍🔬"), "a�[2Jb�c�\nd e�é👩‍🔬");
    }

    #[test]
    fn fits_by_columns() {
        assert_eq!(fit("会議の予定", 6), "会議… ");
        assert_eq!(fit("two\nlines", 10), "two lines ");
        assert_eq!(clip("abc", 0), "");
    }

    #[test]
    fn wraps_at_spaces_and_inside_long_words() {
        assert_eq!(wrap("one two three\n\n  abcdefghij", 7), ["one two", "three", "", "  abcde", "fghij"]);
        assert_eq!(wrap("会議の予定", 5), ["会議", "の予", "定"]);
        assert_eq!(wrap("会議", 0), ["会", "議"]);
    }

    #[test]
    fn numbers_hang_before_their_items() {
        assert_eq!(wrap_lists("Two. Pick\n1. one two\n12. x", 8), ["Two.", "Pick", "1. one", "   two", "12. x"]);
    }

    proptest! {
        #[test]
        fn wrapping_loses_nothing(text in "[a-c 会é🙂\n]{0,60}", width in 2usize..20) {
            let lines = wrap(&text, width);
            prop_assert!(lines.iter().all(|line| line.width() <= width));
            prop_assert_eq!(lines.concat().replace(' ', ""), text.replace([' ', '\n'], ""));
        }
    }
}
