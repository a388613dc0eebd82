//! Comparing what was typed with titles, subjects and names, forgiving case, accents, endings and typos.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

use foldhash::fast::RandomState as Quick;

use crate::world::stem;
pub use crate::world::words;

/// How many words of a description are looked for.
const MAX_WORDS: usize = 32;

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

pub fn same_stem(one: &str, other: &str) -> bool {
    // Stemming is the slow part, and leaves a word's start alone.
    one == other || (one.get(..3) == other.get(..3) && stem(one) == stem(other))
}

/// Whether a long text has a word, in any of its forms.
pub fn mentions(text: &str, word: &str) -> bool {
    // Most texts can be ruled out without splitting them into words.
    let possible = !text.is_ascii() || text.to_ascii_lowercase().contains(word.get(..3).unwrap_or(word));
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

/// Whether a word names the same or nearly the same thing as this one, as "doctor" and "GP" do.
fn akin_to(word: &str) -> impl Fn(&str) -> bool + use<> {
    static GROUPS: LazyLock<HashMap<&str, Vec<usize>, Quick>> = LazyLock::new(|| {
        let mut groups: HashMap<&str, Vec<usize>, Quick> = HashMap::default();
        for (number, line) in include_str!("akin.txt").lines().enumerate() {
            line.split(' ').for_each(|word| groups.entry(singular(word)).or_default().push(number));
        }
        groups
    });
    let own = GROUPS.get(singular(word));
    move |other| {
        own.is_some_and(|own| {
            GROUPS.get(singular(other)).is_some_and(|its| own.iter().any(|group| its.contains(group)))
        })
    }
}

fn singular(word: &str) -> &str {
    word.strip_suffix('s').filter(|rest| rest.len() > 2).unwrap_or(word)
}

/// The words that are akin to this one.
pub fn akin(word: &str) -> impl Iterator<Item = &'static str> {
    let is_akin = akin_to(word);
    include_str!("akin.txt").split_ascii_whitespace().filter(move |other| is_akin(other) && !same_stem(word, other))
}

/// Whether two words differ only in the endings that make one a doer or a deed, as "roofer" and "roofing" do.
fn same_root(one: &str, other: &str) -> bool {
    let root = |word: &str| {
        let stem = stem(word).to_string();
        let endings = ["ician", "ant", "ist", "ian", "ur", "er", "or"];
        endings
            .iter()
            .find_map(|ending| stem.strip_suffix(ending).filter(|root| root.len() > 3))
            .unwrap_or(&stem)
            .to_owned()
    };
    one.len() > 3 && one.get(..4) == other.get(..4) && root(one) == root(other)
}

/// How well a word is found among others, from 0 to 1.
pub fn presence(word: &str, among: &[String]) -> f32 {
    // "Hair cut" and "haircut" are the same thing.
    let joined = |pair: &[String]| word.strip_prefix(pair[0].as_str()).is_some_and(|rest| same_stem(rest, &pair[1]));
    let part =
        |other: &String| word.len().min(other.len()) >= 4 && (other.starts_with(word) || word.starts_with(other));
    if among.iter().any(|other| same_stem(word, other)) || among.windows(2).any(joined) {
        1.0
    } else if among.iter().any(|other| is_typo(word, other) || part(other) || same_root(word, other)) {
        0.8
    } else if among.iter().map(String::as_str).any(akin_to(word)) {
        0.7
    } else {
        0.0
    }
}

/// The share of the wanted words that are found, from 0 to 1.
pub fn coverage(wanted: &[String], among: &[String]) -> f32 {
    if wanted.is_empty() {
        return 0.0;
    }
    (0..wanted.len()).map(|at| found_in(wanted, at, among)).sum::<f32>() / wanted.len() as f32
}

/// The presence of one of the wanted words, which may be written together with its neighbour.
fn found_in(wanted: &[String], at: usize, among: &[String]) -> f32 {
    let joined = |at: usize| wanted.get(at..at + 2).is_some_and(|pair| among.contains(&pair.concat()));
    if joined(at) || at.checked_sub(1).is_some_and(joined) { 1.0 } else { presence(&wanted[at], among) }
}

/// A description, ready to compare.
pub struct Wanted {
    /// The words that say which thing.
    pub core: Vec<String>,
    /// Those that many things are called, which only break ties.
    pub trimmings: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Fit {
    /// From 0 to 1.
    pub share: f32,
    /// Whether every word was found, and whether each as itself, and not as a typo or a word like it.
    pub is_whole: bool,
    pub is_literal: bool,
}

impl Wanted {
    /// `generic` words are trimmings, and so are `vague` ones unless there are no others.
    pub fn new(text: &str, generic: &str, vague: &str) -> Self {
        let is_in = |list: &str, word: &String| list.split_ascii_whitespace().any(|other| other == word);
        let (mut trimmings, mut core): (Vec<_>, Vec<_>) =
            one_to_one(&keywords(text)).iter().cloned().partition(|word| is_in(generic, word));
        if !core.iter().all(|word| is_in(vague, word)) {
            trimmings.extend(core.extract_if(.., |word| is_in(vague, word)));
        }
        core.truncate(MAX_WORDS);
        Self { core, trimmings }
    }

    /// For a search that must have some word to look for.
    pub fn or_trimmings(self) -> Self {
        if self.core.is_empty() { Self { core: self.trimmings, trimmings: Vec::new() } } else { self }
    }

    /// Each word counts as much as the weightiest field that has it.
    pub fn fit(&self, fields: &[(f32, &Vec<String>)]) -> Fit {
        let fields = Vec::from_iter(fields.iter().map(|&(weight, field)| (weight, one_to_one(field))));
        let mut fit = Fit { share: 0.0, is_whole: !self.core.is_empty(), is_literal: !self.core.is_empty() };
        for at in 0..self.core.len() {
            let found = Vec::from_iter(fields.iter().map(|(weight, field)| (*weight, found_in(&self.core, at, field))));
            fit.share +=
                found.iter().map(|(weight, found)| weight * found).fold(0.0, f32::max) / self.core.len() as f32;
            fit.is_whole &= found.iter().any(|(_, found)| *found > 0.0);
            fit.is_literal &= found.iter().any(|(_, found)| *found == 1.0);
        }
        fit
    }
}

/// "1:1", "1-2-1" and "one on one" as one word.
fn one_to_one(words: &[String]) -> Cow<'_, [String]> {
    let mut words = Cow::Borrowed(words);
    let is_one = |word: &String| matches!(&word[..], "1" | "one" | "ones" | "1s");
    let mut at = 0;
    while at < words.len() {
        let length = match &words[at..] {
            [first, joint, last, ..] if is_one(first) && is_one(last) && matches!(&joint[..], "on" | "to" | "2") => 3,
            [first, last, ..] if is_one(first) && is_one(last) => 2,
            [word, ..] if matches!(word.trim_end_matches('s'), "1on1" | "121" | "1to1") => 1,
            _ => 0,
        };
        if length > 0 {
            words.to_mut().splice(at..at + length, ["1on1".to_owned()]);
        }
        at += 1;
    }
    words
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
