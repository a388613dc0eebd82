//! Strings to put in examples: from the phrase files, from real sentences, and made up.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use super::strings::list_for;
use crate::training::dialogue::Dialogue;
use crate::training::generate::phrases;

/// How often a string is one that no list has, so that copying can't rest on knowing the words.
const INVENTED: f32 = 0.07;

/// How often a body is made of sentences from real mail, where there are any.
const FROM_MAIL: f32 = 0.35;

pub struct Lexicon {
    real: BTreeMap<String, Vec<String>>,
    bodies: Vec<String>,
}

impl Lexicon {
    pub fn new(corpus: &[Dialogue]) -> Self {
        let mut real: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
        for turn in corpus.iter().flatten() {
            let (sentence, Some(program)) = (&turn.utterance.text, &turn.program) else { continue };
            real.entry("Sentence".into()).or_default().insert(sentence);
            for (form, text) in super::strings(program) {
                // In lower case it may as well be "payroll" as a name.
                let fits = |list: &String| list != "Name" || text.starts_with(char::is_uppercase);
                if let Some(list) = list_for(form, text, sentence).filter(fits) {
                    real.entry(list).or_default().insert(text);
                }
            }
        }
        let real = real.into_iter().map(|(list, all)| (list, all.into_iter().map(String::from).collect())).collect();
        Self { real, bodies: Vec::new() }
    }

    /// With sentences from real mail to dictate.
    pub fn with_bodies(self, bodies: Vec<String>) -> Self {
        Self { bodies, ..self }
    }

    pub fn word(&self, list: &str, random: &mut Rng) -> Option<String> {
        let (luck, listed) = (random.f32(), phrases().list(list));
        let real_share = if matches!(list, "Relation" | "Address" | "Body") { 0.2 } else { 0.5 };
        Some(match (list, self.real.get(list)) {
            ("FullName", _) => format!("{} {}", self.word("Name", random)?, self.word("Surname", random)?),
            ("Name" | "Surname" | "Place" | "Company" | "Folder" | "Calendar", _) if luck < INVENTED => {
                let word = invent(random);
                word[..1].to_uppercase() + &word[1..]
            }
            ("Title" | "Subject" | "Topic" | "Body" | "LoneDraftWord", _) if luck < INVENTED => {
                let (word, known) = (invent(random), random.choice(phrases().list("Topic"))?);
                let forms = [format!("{known} {word}"), format!("{word} {}", invent(random)), word];
                random.choice(forms)?
            }
            ("Address", _) if luck < 0.5 => {
                let name = deunicode::deunicode(&self.word("Name", random)?).to_lowercase().replace(' ', "");
                let tail = ["", "", ".", "_", "-", "+"][random.usize(..6)];
                let tail = if tail.is_empty() { String::new() } else { format!("{tail}{}", invent(random)) };
                let number = if random.u8(..4) == 0 { random.u32(..2000).to_string() } else { String::new() };
                let typed =
                    format!("{name}{tail}{number}@{}", random.choice(listed)?.rsplit('@').next()?.to_lowercase());
                if luck < 0.08 { typed.replace('@', " at ").replace('.', " dot ") } else { typed }
            }
            ("FileName", _) if luck < 0.5 => {
                let stem = random.choice(phrases().list("Topic"))?.replace(' ', random.choice(["_", "-", ""])?);
                let folder = random.choice(["", "", "", "", "./", "~/Documents/", "scans/"])?;
                let number = if random.u8(..3) == 0 { format!("-{}", random.u32(..2030)) } else { String::new() };
                format!("{folder}{stem}{number}.{}", random.choice(listed)?.rsplit('.').next()?)
            }
            ("Body", _) if !self.bodies.is_empty() && random.f32() < FROM_MAIL => {
                let sentences = (0..random.choice([1, 1, 1, 1, 2, 3])?).filter_map(|_| random.choice(&self.bodies));
                sentences.map(String::as_str).collect::<Vec<_>>().join(" ")
            }
            ("Body", _) if luck > 0.9 => {
                let sentences = if random.u8(..16) == 0 { random.usize(6..24) } else { random.usize(2..5) };
                let sentence = |_| {
                    let sentence = listed[random.usize(..listed.len())];
                    if sentence.ends_with(char::is_alphanumeric) { format!("{sentence}.") } else { sentence.to_owned() }
                };
                (0..sentences).map(sentence).collect::<Vec<_>>().join(" ")
            }
            ("Body", _) if luck > 0.72 => untidy(listed, random)?,
            ("Sentence", None) => return self.word("Body", random),
            (_, Some(real)) if listed.is_empty() || random.f32() < real_share => random.choice(real)?.clone(),
            _ => (*random.choice(listed)?).to_owned(),
        })
    }
}

/// One or two messages run together, with the quotes, brackets, codes and marks that tempt a pointer to stop early.
fn untidy(messages: &[&str], random: &mut Rng) -> Option<String> {
    let mut text = (*random.choice(messages)?).to_owned();
    if random.bool() {
        let joint = random.choice([", ", ", ", "; ", " - ", " but ", ", so ", ": ", "! ", "... "])?;
        text = format!("{}{joint}{}", text.trim_end_matches(['.', '!']), random.choice(messages)?);
    }
    let mut words: Vec<String> = text.split(' ').map(String::from).collect();
    for _ in 0..random.usize(1..4) {
        let (at, number, odd) = (random.usize(..words.len()), random.u32(1..3000), invent(random));
        let word = &words[at];
        let changed = [
            format!("{word} \"{odd} {}\"", random.choice(phrases().list("Topic"))?),
            format!("{word} ({})", random.choice(phrases().list("Topic"))?),
            format!("{word} {}{number}", random.choice(["#", "$", "€", "v", "+", "~", "no. ", "room "])?),
            format!("{word} {number}{}", random.choice(["%", "k", ".50", "/7", "kg", "-B", "*"])?),
            format!("{word} {}", random.choice(phrases().list("Address"))?),
            format!("{word} https://example.com/{odd}?id={number}"),
            format!("{word} {odd}{}{number}.pdf", random.choice(["_", "/", "\\", "-"])?),
            format!("{word} {}", random.choice(["at 5", "on Friday", "next week", "tomorrow", "at 9:30am", "please"])?),
            format!(
                "{word} {}",
                random.choice([":)", "🎉", "<3", "&", "[sic]", "->", "naïve", "東京", "<b>", "=", "ß"])?
            ),
            word.to_uppercase(),
        ];
        words[at] = random.choice(changed)?;
    }
    let text = words.join(" ");
    let end =
        if text.ends_with(['.', '!', '?']) { "" } else { random.choice(["", "", "", ".", ".", "!", "?", "!!"])? };
    Some(text + end)
}

fn invent(random: &mut Rng) -> String {
    let letters = |at: usize| if at % 2 == 1 { "aeiouaeioy" } else { "bcdfghjklmnprstvwxzq" };
    let length = random.usize(4..10);
    let letter = |at: usize| {
        let letters = letters(at + usize::from(at > 0 && random.u8(..6) == 0)).as_bytes();
        char::from(letters[random.usize(..letters.len())])
    };
    (0..length).map(letter).collect()
}
