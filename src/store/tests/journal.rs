//! All or nothing, undo, crashes and a second instance.

use proptest::prelude::*;

use super::*;
use crate::world::Person;

fn two_messages() -> Home {
    Home::with(&[("mail/new/a", &mail("a")), ("mail/cur/b,U=7:2,S", &mail("b"))])
}

fn tea() -> Change {
    add(Event { id: "tea".into(), ..event("Tea", "2027-03-10", "2027-03-11") })
}

#[test]
fn undo_goes_back_step_by_step_across_restarts() {
    let mut home = two_messages();
    let original = home.files();
    home.store.apply(&[home.file("a", Folder::Trash), home.file("b", Folder::Archive)], "first").unwrap();
    home.store.apply(&[tea()], "second").unwrap();
    for wanted in [Some("second"), Some("first"), None] {
        home.restart();
        assert_eq!(home.store.undo().unwrap().as_deref(), wanted);
    }
    assert_eq!(home.files(), original);
}

#[test]
fn a_request_that_fails_anywhere_changes_nothing() {
    let mut home = two_messages();
    fs::write(home.path("mail/.Trash"), "a file where the folder should be").unwrap();
    let original = home.files();
    for (last, wanted) in [
        (home.file("c", Folder::Archive), "Something that this touches"),
        (home.file("a", Folder::Trash), "Can't create"),
    ] {
        let refusal = home.store.apply(&[tea(), home.file("b", Folder::Archive), last], "all").unwrap_err();
        assert!(refusal.to_string().starts_with(wanted), "{refusal}");
        assert_eq!((home.files(), home.march(), home.store.undo()), (original.clone(), vec![], Ok(None)));
    }
}

#[test]
fn undo_does_not_overwrite_another_programs_change() {
    let mut home = two_messages();
    home.store.apply(&[tea(), home.file("a", Folder::Trash)], "both").unwrap();
    fs::write(home.path("calendar/tea.ics"), home.read("calendar/tea.ics").replace("Tea", "Coffee")).unwrap();
    let changed = home.files();
    let wanted = "Another program has changed calendar/tea.ics since, and undoing would overwrite that.";
    assert_eq!(home.store.undo().unwrap_err().to_string(), wanted);
    assert_eq!(home.files(), changed);
}

#[test]
fn a_change_that_was_broken_off_is_taken_back_at_the_next_start() {
    let mut home = two_messages();
    let original = home.files();
    home.store.apply(&[tea(), home.file("a", Folder::Trash), home.file("b", Folder::Archive)], "three things").unwrap();
    // As if the process had died before its last step.
    fs::rename(home.path(&home.only("mail/.Trash").0), home.path("mail/new/a")).unwrap();
    fs::rename(home.path("journal/000001.json"), home.path("journal/pending.json")).unwrap();
    home.restart();
    assert_eq!(home.store.take_warnings(), ["a change was broken off and has been taken back: three things"]);
    assert_eq!((home.files(), home.store.undo()), (original, Ok(None)));
}

#[test]
fn an_entry_of_another_version_is_not_guessed_at() {
    let mut home = Home::with(&[("journal/000001.json", r#"{"version": 3, "summary": "", "steps": []}"#)]);
    assert!(home.store.undo().unwrap_err().to_string().ends_with("it has version 3, and this program reads up to 2."));
}

#[test]
fn two_instances_lose_none_of_each_others_changes() {
    let mut home = Home::with(&[("calendar/it.ics", &calendar(&["DTSTART:20270301|RRULE:FREQ=DAILY;COUNT=21"]))]);
    std::thread::scope(|threads| {
        for events in home.events("2027-03-01", "2027-03-21").chunks(10) {
            let (mut store, events) = (Store::open(home.folder.path(), &now()).unwrap(), events.to_vec());
            let delete = move |mut event: Event| {
                while let Err(refusal) =
                    store.apply(&[Change::DeleteEvent { event: event.clone(), scope: Scope::Occurrence }], "")
                {
                    assert_eq!(refusal, Refusal::Stale);
                    event = store.occurrences(&event.key, &event.start, &event.end).remove(0);
                }
            };
            threads.spawn(move || events.into_iter().for_each(delete));
        }
    });
    home.store.refresh();
    assert_eq!(home.march(), ["21-22 "]);
}

#[test]
fn each_chat_takes_back_its_own_changes_and_then_those_from_before_it() {
    let mut home = two_messages();
    home.store.apply(&[Change::Flag(home.message("a").key, true)], "earlier").unwrap();
    home.restart();
    let mut other = home.other_chat();
    home.store.apply(&[tea()], "mine").unwrap();
    other.apply(&[home.file("b", Folder::Trash)], "theirs").unwrap();
    assert_has(&home.other_chat().undo().unwrap_err().to_string(), &["another chat that is still open"]);
    assert_eq!(Vec::from_iter(std::iter::from_fn(|| home.store.undo().unwrap())), ["mine", "earlier"]);
    assert_eq!(home.message("b").folder, Folder::Trash);
    assert_eq!(Vec::from_iter(std::iter::from_fn(|| other.undo().unwrap())), ["theirs"]);
}

#[test]
fn undo_passes_over_flags_that_were_set_since() {
    let mut home = two_messages();
    let [a, b] = ["a", "b"].map(|id| home.message(id).key);
    home.store
        .apply(&[Change::Move(a, Folder::Archive), Change::Flag(b, true), send(super::messages::draft())], "")
        .unwrap();
    home.store.mark_read(a).unwrap();
    for name in [home.only("mail/cur").0, home.only("mail/.Sent").0] {
        fs::rename(home.path(&name), home.path(&name.replace(":2,", ":2,D"))).unwrap();
    }
    home.store.undo().unwrap();
    assert_eq!(Vec::from_iter(home.files().into_keys()), ["mail/cur/a:2,S", "mail/cur/b,U=7:2,DS"]);
    assert_eq!([a, b].map(|key| home.store.message(key).unwrap().id.as_str()), ["a", "b"]);

    home.apply(Change::MarkUnread(a, true));
    home.store.mark_read(a).unwrap();
    home.store.undo().unwrap();
    assert_eq!((home.message("a").unread, home.store.undo()), (false, Ok(None)));
}

/// The change of this kind to the item at this place, if there is one.
fn some_change(home: &Home, kind: u8, place: usize) -> Option<Change> {
    let event = || home.events("2027-03-08", "2027-03-22").into_iter().cycle().nth(place);
    let person = || home.store.people().iter().cycle().nth(place).cloned();
    let message = home.store.messages().iter().cycle().nth(place)?;
    let scope = [Scope::Occurrence, Scope::Onward, Scope::Series][place % 3];
    Some(match kind {
        0 => tea(),
        1 => Change::DeleteEvent { event: event()?, scope },
        2 => {
            let before = Box::new(event()?);
            let after =
                Event { start: before.start.tomorrow().ok()?, end: before.end.tomorrow().ok()?, ..*before.clone() };
            Change::EditEvent { before, after: Box::new(after), scope }
        }
        3 => Change::Move(message.key, [Folder::Inbox, Folder::Junk, Folder::Own("A/B".into())][place % 3].clone()),
        4 => Change::Send { letter: super::messages::draft(), draft: None, answers: Some(message.key), due: None },
        5 => Change::SaveCard {
            before: person().map(Box::new),
            after: Box::new(Person { name: format!("Person {place}"), ..person()? }),
        },
        6 => Change::Snooze(message.key, at("2027-03-12").timestamp()),
        _ => Change::DeleteCard(person()?),
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 16,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn as_many_undos_restore_every_byte(picks in prop::collection::vec((0..8u8, 0..12usize), 1..12)) {
        let mut home = Home::mock();
        let mut earlier = Vec::new();
        for (kind, place) in picks {
            earlier.push((home.files(), home.march()));
            home.apply(some_change(&home, kind, place).unwrap());
        }
        while let Some(state) = earlier.pop() {
            home.store.undo().unwrap();
            prop_assert!((home.files(), home.march()) == state);
        }
    }
}
