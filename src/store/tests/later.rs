//! Letters that go later, and snoozed mail.

use super::messages::draft;
use super::*;

pub fn send_at(time: jiff::Timestamp) -> Change {
    Change::Send { letter: draft(), draft: None, answers: None, due: Some(time) }
}

#[test]
fn a_letter_is_filed_once_when_its_time_has_come() {
    let mut home = Home::with(&[]);
    home.apply(send_at(at("2027-03-11T09:00").timestamp()));
    home.restart_at("2027-03-11T08:59");
    assert!(home.files().is_empty());
    home.store = Store::open_read_only(home.folder.path(), &at("2027-03-11T09:00")).unwrap();
    assert!(home.files().is_empty());
    for time in ["2027-03-11T09:00", "2027-03-12T09:00"] {
        home.restart_at(time);
        assert_has(&home.only("mail/.Sent").1, &["Date: Thu, 11 Mar 2027 09:00:00 -0500\n"]);
        assert_eq!((home.store.messages().len(), home.store.take_warnings()), (1, vec![]));
    }
    assert_has(&home.store.undo().unwrap_err().to_string(), &["it has gone"]);
}

#[test]
fn a_letter_that_is_late_says_so_and_undo_stops_one_that_waits() {
    let mut home = Home::with(&[]);
    (0..2).for_each(|_| home.apply(send_at(at("2027-03-11T09:00").timestamp())));
    home.store.undo().unwrap();
    home.restart_at("2027-04-01T12:00");
    assert_has(&home.only("mail/.Sent").1, &["Date: Thu, 01 Apr 2027 12:00:00 -0400\n"]);
    assert_has(&home.store.take_warnings().concat(), &["was due on Thu, 11 Mar 2027 09:00"]);
}

#[test]
fn snoozed_mail_comes_back_unread_at_its_latest_time_unless_it_was_moved() {
    let mut home = Home::with(&[("mail/cur/a:2,FS", &mail("a")), ("mail/cur/b:2,S", &mail("b"))]);
    for (id, day) in [("a", "2027-03-11"), ("b", "2027-03-11"), ("a", "2027-03-12")] {
        home.apply(Change::Snooze(home.message(id).key, at(day).timestamp()));
    }
    home.apply(home.file("b", Folder::Archive));
    home.restart_at("2027-03-11T10:00");
    assert_eq!([&home.message("a").folder, &home.message("b").folder], [&Folder::snoozed(), &Folder::Archive]);

    let key = home.message("a").key;
    home.store.frozen = Some(at("2027-03-12").timestamp());
    home.store.refresh();
    let back = home.store.message(key).unwrap();
    assert_eq!((&back.folder, back.unread, back.flagged), (&Folder::Inbox, true, true));
    assert!(walk(&home.path("later")).is_empty());
}

#[test]
fn a_task_of_another_version_is_named_once_and_kept() {
    let task = r#"{"version": 2, "due": "2020-01-01T00:00:00Z", "task": {"wake": "a"}}"#;
    let mut home = Home::with(&[("later/1.a.json", task)]);
    home.store.refresh();
    let [warning] = home.store.take_warnings().try_into().unwrap();
    assert_has(&warning, &["later/1.a.json: it has version 2"]);
    assert_eq!(home.read("later/1.a.json"), task);
}
