//! A world for each training dialogue, made up from its programs' strings and from those of other dialogues.

use fastrand::Rng;

use super::dialogue::{Dialogue, Turn};
use crate::language::{Expr, grammar};
use crate::parser::{Kind, Known, words};

/// The share of dialogues with no flags at all, as in `eval`.
const BLIND: f32 = 0.2;
/// The chance that the world has a thing which a program refers to.
const PRESENT: f32 = 0.75;
/// The chance that it has a title or a subject that a program makes anew, as it has for a second "lunch".
const ALREADY: f32 = 0.3;
/// The chance that a string also stands as each other kind: a name in a title, a title among the options.
const ELSEWHERE: f32 = 0.15;
/// The chance that any word stands in some title, and likewise in some subject.
const BY_CHANCE: f32 = 0.05;
/// The most other dialogues whose strings are in the world too.
const OTHERS: usize = 60;

/// A string, what it would match in the world, and how likely it is to be there.
type Mention<'a> = (&'a str, Kind, f32);

pub struct Worlds<'a> {
    dialogues: &'a [Dialogue],
    mentions: Vec<Vec<Mention<'a>>>,
}

impl<'a> Worlds<'a> {
    pub fn new(dialogues: &'a [Dialogue]) -> Self {
        Self { dialogues, mentions: dialogues.iter().map(|dialogue| mentions(dialogue)).collect() }
    }

    /// For the dialogue with this number.
    pub fn draw(&self, dialogue: usize, random: &mut Rng) -> Known {
        let mut known = Known::default();
        if random.f32() < BLIND {
            return known;
        }
        let mut add = |text: &str, kind: Kind, chance: f32, random: &mut Rng| {
            if random.f32() < chance {
                known.add(kind, text);
            }
        };
        for &(text, kind, chance) in &self.mentions[dialogue] {
            add(text, kind, chance, random);
            [Kind::Option, Kind::Event, Kind::Subject].into_iter().for_each(|kind| add(text, kind, ELSEWHERE, random));
        }
        for _ in 0..random.usize(..=OTHERS) {
            for &(text, kind, chance) in &self.mentions[random.usize(..self.mentions.len())] {
                add(text, kind, chance, random);
            }
        }
        for text in self.dialogues[dialogue].iter().map(|turn| &turn.utterance.text) {
            for word in words(text) {
                for kind in Kind::ALL {
                    let common = matches!(kind, Kind::Event | Kind::Subject);
                    add(&text[word.clone()], kind, if common { BY_CHANCE } else { BY_CHANCE / 8.0 }, random);
                }
            }
        }
        known
    }
}

fn mentions(dialogue: &[Turn]) -> Vec<Mention<'_>> {
    /// `sought` is whether the form is part of a search.
    fn walk<'a>(form: &'a Expr, sought: bool, found: &mut Vec<Mention<'a>>) {
        let sought = sought || matches!(form.head(), "event" | "mail" | "refine" | "is" | "isnt");
        for arg in form.args() {
            match arg.text() {
                Some(text) => {
                    found.extend(roles(form.head(), sought).iter().map(|&(kind, chance)| (text, kind, chance)))
                }
                None => walk(arg, sought, found),
            }
        }
    }
    let mut found = Vec::new();
    dialogue.iter().filter_map(|turn| turn.program.as_ref()).for_each(|program| walk(program, false, &mut found));
    found
}

fn roles(form: &str, sought: bool) -> &'static [(Kind, f32)] {
    let takes_people = || {
        let mut slots = grammar().form_id(form).into_iter().flat_map(|form| &grammar().forms[form].slots);
        slots.any(|slot| slot.label.contains("People") || slot.label.contains("Things"))
    };
    match form {
        "folder" => &[(Kind::Folder, PRESENT)],
        "calendar" => &[(Kind::Calendar, PRESENT)],
        "pick" => &[(Kind::Option, PRESENT), (Kind::Contact, 0.5)],
        "the" => &[(Kind::Event, 0.45), (Kind::Subject, 0.45), (Kind::Contact, 0.1)],
        "title" if sought => &[(Kind::Event, PRESENT)],
        "subject" | "about" if sought => &[(Kind::Subject, PRESENT)],
        "title" => &[(Kind::Event, ALREADY)],
        "subject" => &[(Kind::Subject, ALREADY)],
        "name" => &[(Kind::Contact, ALREADY)],
        _ if takes_people() => &[(Kind::Contact, PRESENT)],
        _ => &[],
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::program;
    use crate::parser::Utterance;

    #[test]
    fn a_string_is_mostly_flagged_by_its_role_and_a_body_seldom() {
        let turn = |text: &str, label: &str| Turn {
            utterance: Utterance { text: text.into(), ..Utterance::default() },
            program: program(label).ok(),
        };
        let mut dialogues = vec![Vec::new(); 2000];
        dialogues[0] = vec![
            turn("tell Dan thanks", r#"(compose (to "Dan") (body "thanks"))"#),
            turn("cancel yoga", r#"(delete (event (title "yoga")))"#),
        ];
        let (worlds, random) = (Worlds::new(&dialogues), &mut Rng::with_seed(1));
        let drawn: Vec<Known> = (0..400).map(|_| worlds.draw(0, random)).collect();
        let share =
            |word, kind: Kind| drawn.iter().filter(|known| known.flags(word) >> kind as u8 & 1 == 1).count() / 4;
        assert!((50..72).contains(&share("Dan", Kind::Contact)) && (55..75).contains(&share("yoga", Kind::Event)));
        assert!(share("yoga", Kind::Contact) < 3 && (1..10).contains(&share("thanks", Kind::Subject)));
    }
}
