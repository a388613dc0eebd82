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
fn a_string_is_kept_where_another_turn_depends_on_its_words() {
    let body = turn("mail me saying see you Monday", r#"(compose (to me) (body "see you Monday"))"#);
    let lunch = turn("book lunch", r#"(create (title "lunch"))"#);
    for turns in [
        [body, turn("Friday, not Monday", r#"(change that (replace "Monday" "Friday"))"#)],
        [lunch, turn("do it after lunch", "(change that (at afternoon))")],
    ] {
        let (mut alone, mut both) = ([turns[0].clone()], turns.clone());
        for turns in [&mut alone[..], &mut both] {
            swap_strings(turns, 1.0, &|_, _| Some("other words".into()), &mut Rng::with_seed(1));
        }
        assert!(alone[0].utterance.text.ends_with("other words"), "{alone:?}");
        assert_eq!(both, turns);
    }
}

#[test]
fn a_string_with_no_list_is_swapped_for_one_from_the_same_place_in_another_sentence() {
    let gist = |text: &str, gist: &str| turn(text, &format!("(reply mail (body (gist \"{gist}\")))"));
    let lexicon = Lexicon::new(&[vec![gist("reply and say sorry", "say sorry"), gist("reply to agree", "agree")]]);
    let mut turns = [gist("answer and thank them", "thank them")];
    swap_strings(&mut turns, 1.0, &|list, random| lexicon.word(list, random), &mut Rng::with_seed(1));
    assert_eq!(turns, [gist("answer and say sorry", "say sorry")]);
}

#[test]
fn requests_are_joined_but_never_after_an_open_body() {
    let requests = [
        turn("Show my inbox.", "(show mail)"),
        turn("tell Jo the van is here", r#"(compose (to "Jo") (body "the van is here"))"#),
        turn("now archive that one", "(archive that)"),
    ];
    let joined = join(&requests.map(|turn| vec![turn]), 20, &mut Rng::with_seed(1));
    assert!(joined.len() > 10);
    for Turn { utterance: Utterance { text, .. }, program } in joined {
        assert!(text.starts_with("Show my inbox") && text.ends_with(" tell Jo the van is here"), "{text}");
        assert_eq!(program.unwrap().to_string(), r#"(do (show mail) (compose (to "Jo") (body "the van is here")))"#);
    }
}

#[test]
fn a_chained_dialogue_starts_in_the_situation_that_the_last_one_left() {
    let (inbox, asks) = (turn("show my inbox", "(show mail)"), turn("write an email", "(compose)"));
    let dialogues = [&inbox, &asks, &inbox, &turn("cancel that now", "(discard)")].map(|turn| vec![turn.clone()]);
    let chained = chain(dialogues.into(), 1.0, &mut Rng::with_seed(1));
    let acts = |turns: &Vec<Turn>| Vec::from_iter(turns.iter().map(|turn| turn.utterance.situation.act.name()));
    assert_eq!(Vec::from_iter(chained.iter().map(acts)), [vec!["start", "showed-mail"], vec!["start"], vec!["start"]]);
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
