//! Comparing what was typed with titles, subjects and names, forgiving case, accents, endings and typos.

pub use crate::world::words;

const LITTLE_WORDS: [&str; 22] = [
    "a", "an", "the", "my", "our", "your", "his", "her", "their", "to", "for", "with", "at", "of", "in", "on", "and",
    "about", "from", "this", "that", "re",
];

/// The words that carry meaning, or all of them if none does.
pub fn keywords(text: &str) -> Vec<String> {
    let mut all = words(text);
    if !all.iter().all(|word| LITTLE_WORDS.contains(&word.as_str())) {
        all.retain(|word| !LITTLE_WORDS.contains(&word.as_str()));
    }
    all
}

fn stem(word: &str) -> &str {
    let word = match word {
        "dr" | "doc" | "drs" => "doctor",
        "dental" => "dentist",
        "bday" => "birthday",
        _ => word,
    };
    let endings = ["ings", "ing", "ies", "es", "ed", "s", "e", "y"];
    let stem = endings.iter().find_map(|ending| word.strip_suffix(ending).filter(|stem| stem.len() >= 3));
    match stem.map(|stem| (stem, stem.as_bytes())) {
        Some((stem, [_, _, .., one, other])) if one == other => &stem[..stem.len() - 1],
        Some((stem, _)) => stem,
        None if word.len() > 3 && matches!(word.as_bytes(), [.., one, other] if one == other) => {
            &word[..word.len() - 1]
        }
        None => word,
    }
}

pub fn same_stem(one: &str, other: &str) -> bool {
    stem(one) == stem(other)
}

/// Whether a long text has a word, in any of its forms.
pub fn mentions(text: &str, word: &str) -> bool {
    // Most texts can be ruled out without splitting them into words.
    let possible = !text.is_ascii() || text.to_ascii_lowercase().contains(stem(word)) || !word.starts_with(stem(word));
    possible && words(text).iter().any(|other| same_stem(word, other))
}

/// Whether one word could be a mistyping of the other. Short words and numbers differ on purpose.
pub fn is_typo(one: &str, other: &str) -> bool {
    let allowed = match one.len().max(other.len()) {
        0..=4 => return false,
        5..=8 => 1,
        _ => 2,
    };
    one.len().abs_diff(other.len()) <= allowed
        && one.bytes().next() == other.bytes().next()
        && !one.bytes().any(|byte| byte.is_ascii_digit())
        && strsim::osa_distance(one, other) <= allowed
}

/// How well a word is found among others, from 0 to 1.
pub fn presence(word: &str, among: &[String]) -> f32 {
    // "Hair cut" and "haircut" are the same thing.
    let joined = |pair: &[String]| word.strip_prefix(pair[0].as_str()).is_some_and(|rest| same_stem(rest, &pair[1]));
    let part =
        |other: &String| word.len().min(other.len()) >= 4 && (other.starts_with(word) || word.starts_with(other));
    if among.iter().any(|other| same_stem(word, other)) || among.windows(2).any(joined) {
        1.0
    } else if among.iter().any(|other| is_typo(word, other) || part(other)) {
        0.8
    } else {
        0.0
    }
}

/// The share of the wanted words that are found, from 0 to 1.
pub fn coverage(wanted: &[String], among: &[String]) -> f32 {
    if wanted.is_empty() {
        return 0.0;
    }
    let joined = |at: usize| wanted.get(at..at + 2).is_some_and(|pair| among.contains(&pair.concat()));
    let found = |(at, word): (usize, &String)| {
        if joined(at) || at.checked_sub(1).is_some_and(joined) { 1.0 } else { presence(word, among) }
    };
    wanted.iter().enumerate().map(found).sum::<f32>() / wanted.len() as f32
}

/// The items with the highest score, in their order.
pub fn best<T>(scored: Vec<(f32, T)>) -> Vec<T> {
    let top = scored.iter().map(|(score, _)| *score).fold(0.0, f32::max);
    scored.into_iter().filter(|(score, _)| *score > 0.0 && *score >= top - 0.001).map(|(_, item)| item).collect()
}

/// Dictated text without the quotes around it.
pub fn unquoted(text: &str) -> &str {
    let text = text.trim();
    let pairs = [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’'), ('«', '»')];
    let inner = pairs.iter().find_map(|&(open, close)| {
        let inner = text.strip_prefix(open)?.strip_suffix(close)?;
        // Two quotations at the ends are not one around the whole; an apostrophe proves nothing.
        (matches!(close, '\'' | '’') || !inner.contains(close)).then_some(inner)
    });
    inner.unwrap_or(text)
}
