use std::collections::BTreeSet;

use fastrand::Rng;

use super::*;
use crate::language::program;
use crate::parser::Utterance;
use crate::training::align::Aligner;
use crate::training::dialogue::Turn;

fn turn(text: &str, meaning: &str) -> Turn {
    Turn {
        utterance: Utterance { text: text.into(), ..Utterance::default() },
        program: Some(program(meaning).unwrap()),
    }
}

#[test]
fn a_name_is_swapped_in_every_turn_and_only_as_a_whole_word() {
    let mut turns = [turn("who is Dan", r#"(show "Dan")"#), turn("Dance? Dan's boss", r#"(show (manager "Dan"))"#)];
    swap_strings(&mut turns, 1.0, &|list, _| (list == "Name").then(|| "Zoë".into()), &mut Rng::with_seed(1));
    assert_eq!(turns, [turn("who is Zoë", r#"(show "Zoë")"#), turn("Dance? Zoë's boss", r#"(show (manager "Zoë"))"#)]);
}

#[test]
fn noise_never_touches_a_dictated_body_except_in_case() {
    let mut sentences = BTreeSet::new();
    for seed in 0..300 {
        let mut noisy =
            turn("email Zoë saying don't worry, really", r#"(compose (to "Zoë") (body "don't worry, really"))"#);
        add_noise(&mut noisy, 1.0, &mut Rng::with_seed(seed));
        let (text, program) = (noisy.utterance.text, noisy.program.unwrap());
        let body = program.value("body").unwrap().text().unwrap();
        assert!(
            text.ends_with(body) && body.trim_end_matches('.').eq_ignore_ascii_case("don't worry, really"),
            "{text}"
        );
        assert_eq!(occurrences(&text, program.value("to").unwrap().text().unwrap()).len(), 1, "{text}");
        sentences.insert(text);
    }
    assert!(sentences.len() > 30);
}

#[test]
fn days_are_swapped_together_with_their_words() {
    let mut corpus = vec![turn("am I free", "(free)"), turn("list events", "(show event)")];
    for day in ["monday", "friday", "today"].repeat(2) {
        corpus.push(turn(&format!("am I free {day}"), &format!("(free (on {day}))")));
        corpus.push(turn(&format!("list events {day}"), &format!("(show (event (on {day})))")));
    }
    let aligner = Aligner::train(corpus.iter());
    let donors = Donors::new(corpus.iter(), &aligner);
    let recombined = |seed| {
        let mut turn = turn("am I free monday", "(free (on monday))");
        donors.recombine(&mut turn, &aligner, &mut Rng::with_seed(seed));
        format!("{} {}", turn.utterance.text, turn.program.unwrap())
    };
    let expected = ["friday", "monday", "today"].map(|day| format!("am I free {day} (free (on {day}))"));
    assert_eq!((0..30).map(recombined).collect::<BTreeSet<_>>(), expected.into());
}
