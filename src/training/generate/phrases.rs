//! The phrase files, and drawing a sentence with its program from them. `grammars/README.md` has the format.

use std::collections::{BTreeMap, HashMap};
use std::str::Chars;
use std::sync::LazyLock;

use fastrand::Rng;

use crate::language::{Expr, program, read};

macro_rules! files {
    ($($name:literal),*) => { [$(include_str!(concat!("../../../grammars/phrases/", $name, ".phrases"))),*] };
}

pub fn phrases() -> &'static Phrases {
    static PHRASES: LazyLock<Phrases> = LazyLock::new(|| {
        Phrases::read(&files![
            "words",
            "slots",
            "calendar",
            "mail",
            "people",
            "dialogue",
            "drafting",
            "follow-ups",
            "invitations",
            "org",
            "voices"
        ])
    });
    &PHRASES
}

/// Gives a string from the named list, or `None` to leave it to the phrase files.
pub type Words<'a> = &'a dyn Fn(&str, &mut Rng) -> Option<String>;

/// A sentence's template and its program's.
type Line = (&'static str, &'static str);

struct Section {
    /// None for requests.
    occasions: Vec<&'static str>,
    emphasis: f32,
    lines: Vec<Line>,
}

impl Section {
    fn new(header: &[&'static str]) -> Self {
        let emphasis = header.iter().find_map(|word| word.strip_prefix('*')?.parse().ok()).unwrap_or(1.0);
        Self {
            occasions: header.iter().copied().filter(|word| !word.starts_with('*')).collect(),
            emphasis,
            lines: Vec::new(),
        }
    }

    fn weight(&self, occasion: Option<&str>) -> f32 {
        let fits = occasion.map_or(self.occasions.is_empty(), |name| self.occasions.contains(&name));
        f32::from(fits) * self.emphasis * (self.lines.len() as f32).sqrt()
    }
}

#[derive(Default)]
pub struct Phrases {
    sections: Vec<Section>,
    slots: HashMap<&'static str, Vec<Line>>,
    words: BTreeMap<&'static str, Vec<&'static str>>,
}

impl Phrases {
    /// The files are compiled in and tested, so a fault in them is a bug and panics.
    fn read(files: &[&'static str]) -> Self {
        let (mut phrases, mut header) = (Self::default(), Vec::new());
        let lines = files.iter().flat_map(|file| file.lines()).map(str::trim);
        for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let pair = || line.split_once("=>").map(|(a, b)| (a.trim(), b.trim())).expect("a phrase has `=>`");
            if line.starts_with('@') {
                header = line.split_whitespace().collect();
                if matches!(header[0], "@request" | "@after") {
                    phrases.sections.push(Section::new(&header[1..]));
                }
                continue;
            }
            match header.as_slice() {
                ["@words", name] => phrases.words.entry(name).or_default().push(line),
                ["@slot", name] => phrases.slots.entry(name).or_default().push(pair()),
                _ => phrases.sections.last_mut().expect("a phrase has a header").lines.push(pair()),
            }
        }
        phrases
    }

    pub fn list(&self, name: &str) -> &[&'static str] {
        self.words.get(name).map_or(&[], Vec::as_slice)
    }

    /// Something said after the act named `occasion`, or without one a request.
    pub fn draw(&self, occasion: Option<&str>, words: Words, random: &mut Rng) -> Option<(String, Expr)> {
        let mut left = random.f32() * self.sections.iter().map(|section| section.weight(occasion)).sum::<f32>();
        let section = self.sections.iter().find(|section| {
            left -= section.weight(occasion);
            left < 0.0
        })?;
        self.complete(*random.choice(&section.lines)?, words, random).ok()
    }

    /// One way to fill a slot: its words, and the expressions that they stand for.
    pub fn slot(&self, name: &str, words: Words, random: &mut Rng) -> Option<(String, Vec<Expr>)> {
        let (text, meaning) = self.fill(name, words, random).ok()?;
        Some((tidy(&text), read(&format!("(slot {meaning})")).ok()?.args().to_vec()))
    }

    fn complete(&self, line: Line, words: Words, random: &mut Rng) -> Result<(String, Expr), String> {
        let (sentence, meaning) = self.expand(line, words, random)?;
        let meaning = if meaning.trim().starts_with('(') { meaning } else { format!("({meaning})") };
        Ok((tidy(&sentence), program(&meaning).map_err(|error| format!("{meaning}: {error}"))?))
    }

    fn expand(&self, (sentence, meaning): Line, words: Words, random: &mut Rng) -> Result<(String, String), String> {
        let (mut text, mut bound) = (String::new(), HashMap::new());
        for (at, part) in choose(&mut sentence.chars(), random).0.split(SLOT).enumerate() {
            if at % 2 == 0 {
                text.push_str(part);
            } else {
                let (filling, meaning) = self.fill(part.trim_end_matches(char::is_numeric), words, random)?;
                text.push_str(&filling);
                bound.insert(part.to_owned(), meaning);
            }
        }
        let (mut filled, mut rest, mut quoted) = (String::new(), meaning, false);
        while let Some(c) = rest.chars().next() {
            let length = match c {
                '\\' => 1 + rest[1..].chars().next().map_or(0, char::len_utf8),
                '$' if !quoted => rest[1..].find(|c: char| !c.is_alphanumeric()).map_or(rest.len(), |end| end + 1),
                _ => c.len_utf8(),
            };
            let (token, after) = rest.split_at(length);
            match token.strip_prefix('$').filter(|_| !quoted) {
                Some(name) => filled.push_str(bound.get(name).ok_or(format!("`{token}` is not in the sentence"))?),
                None => filled.push_str(token),
            }
            (rest, quoted) = (after, quoted ^ (c == '"'));
        }
        Ok((text, filled))
    }

    fn fill(&self, name: &str, words: Words, random: &mut Rng) -> Result<(String, String), String> {
        if let Some(&line) = self.slots.get(name).and_then(|lines| random.choice(lines)) {
            return self.expand(line, words, random);
        }
        let word = words(name, random).or_else(|| random.choice(self.list(name)).map(|&word| word.to_owned()));
        let word = word.ok_or(format!("there is no slot `{name}`"))?;
        Ok((word.clone(), Expr::Text(word).to_string()))
    }
}

/// Closes the gaps that unchosen options leave.
fn tidy(sentence: &str) -> String {
    sentence.split_whitespace().collect::<Vec<_>>().join(" ").replace(" ,", ",")
}

/// Stands on both sides of a slot's name once the choices are made.
const SLOT: char = '\0';

/// Reads up to the end of one alternative, making the choices inside it, and says whether another follows.
fn choose(template: &mut Chars, random: &mut Rng) -> (String, bool) {
    let mut text = String::new();
    while let Some(c) = template.next() {
        match c {
            '\\' => text.extend(template.next()),
            '{' | '}' => text.push(SLOT),
            '|' | ']' => return (text, c == '|'),
            '[' => {
                let (mut options, mut more) = (Vec::new(), true);
                while more {
                    let option;
                    (option, more) = choose(template, random);
                    options.push(option);
                }
                options.resize(options.len().max(2), String::new());
                text.push_str(&options[random.usize(..options.len())]);
            }
            _ => text.push(c),
        }
    }
    (text, false)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::language::{assemble, linearise};
    use crate::training::augment::{Lexicon, occurrences};

    #[test]
    fn choices_options_slots_and_escapes() {
        let phrases = Phrases::read(&["@words Name\nZoë\n@request\n[hi|[o]k] {Name2} \\[$5\\] => (show $Name2)"]);
        let draw = |seed| phrases.draw(None, &|_, _| None, &mut Rng::with_seed(seed)).unwrap();
        let sentences: BTreeSet<String> = (0..40).map(|seed| draw(seed).0).collect();
        assert_eq!(sentences, ["hi Zoë [$5]", "k Zoë [$5]", "ok Zoë [$5]"].map(String::from).into());
        assert_eq!(draw(0).1.to_string(), "(show \"Zoë\")");
    }

    #[test]
    fn every_phrase_gives_programs_that_pass_the_grammar_and_quote_their_sentence() {
        let (lexicon, mut random, mut faults) = (Lexicon::new(&[]), Rng::with_seed(1), BTreeMap::new());
        for &line in phrases().sections.iter().flat_map(|section| &section.lines) {
            for _ in 0..12 {
                let drawn = phrases().complete(line, &|list, random| lexicon.word(list, random), &mut random);
                let fault = drawn.and_then(|(sentence, program)| {
                    assert_eq!(
                        assemble(crate::language::grammar(), &linearise(&program).unwrap()).as_ref(),
                        Some(&program)
                    );
                    let mut strings = program.nodes().into_iter().filter_map(Expr::text);
                    let missing = strings.find(|text| occurrences(&sentence, text).is_empty());
                    missing.map_or(Ok(()), |text| Err(format!("{text:?} is not in {sentence:?}")))
                });
                faults.extend(fault.err().map(|fault| (line.0, fault)));
            }
        }
        assert!(faults.is_empty(), "{faults:#?}");
    }
}
