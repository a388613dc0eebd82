//! The outbox, with a shell script for a transport. `tests/loopback` tries SMTP.

use std::time::Duration;

use super::*;
use crate::store::Review;

fn letter() -> Letter {
    let (to, subject) = (vec![address("", "dan@example.com")], "$(touch x) -f".into());
    Letter { to, subject, text: "On my way".into(), date: now().timestamp(), ..Letter::default() }
}

pub fn finish_sending(home: &Path) -> Vec<String> {
    Review::open(home).deliver(true)
}

/// The script has the home as `$0`.
pub fn sending_with(script: &str, delay: u32) -> Home {
    let mut home = Home::with(&[]);
    let command = toml::Value::from(vec!["sh", "-c", script, home.folder.path().to_str().unwrap()]);
    let config = format!("email = 'sam@example.com'\n[send]\ncommand = {command}\ndelay = {delay}");
    fs::write(home.path("config.toml"), config).unwrap();
    home.restart();
    home
}

pub fn recording(delay: u32) -> Home {
    sending_with("echo \"$*\" >> \"$0/arguments\"; cat >> \"$0/wire\"", delay)
}

pub fn queue(home: &mut Home) -> PathBuf {
    home.apply(send(letter()));
    walk(&home.path("outbox")).into_iter().find(|path| path.extension().is_some_and(|end| end == "waiting")).unwrap()
}

#[test]
fn undo_stops_a_message_that_waits() {
    let mut home = recording(600);
    queue(&mut home);
    assert_eq!(home.store.send_delay(), Some(Duration::from_secs(600)));
    home.store.outbox.as_ref().unwrap().deliver(false).unwrap();
    home.store.undo().unwrap();
    assert_eq!(finish_sending(home.folder.path()), [""; 0]);
    assert!(!home.path("wire").exists() && home.files().is_empty());
}

#[test]
fn a_message_goes_once_and_then_undo_says_so() {
    let mut home = recording(0);
    home.store.start_sending();
    home.apply(send(letter()));
    while home.store.messages().is_empty() {
        std::thread::sleep(Duration::from_millis(20));
        home.store.refresh();
    }
    assert_eq!(finish_sending(home.folder.path()), [""; 0]);
    assert_has(&home.store.undo().unwrap_err().to_string(), &["That message has already gone"]);
    assert_eq!((home.read("wire"), home.read("arguments")), (home.only("mail/.Sent/cur/").1, "-i -t\n".into()));
}

#[test]
fn a_failed_send_keeps_the_message_and_says_why() {
    let mut home = sending_with("printf 'no \\033[2Jroute' >&2; exit 69", 600);
    queue(&mut home);
    let wanted = "the message \"$(touch x) -f\" to dan@example.com was not sent: sh ended with exit status: 69: no route. \
                  It is kept in your drafts.";
    assert_eq!(finish_sending(home.folder.path()), [wanted]);
    assert_eq!(finish_sending(home.folder.path()), [""; 0]);
    assert_eq!(home.store.undo().unwrap().as_deref(), Some("a change"));
    assert_has(&home.only("mail/.Drafts/cur/").1, &["On my way"]);
}

#[test]
fn a_crash_at_any_stage_sends_nothing_twice() {
    for (stage, folder, notices) in [("sending", "mail/.Drafts", 1), ("sent", "mail/.Sent", 0)] {
        let mut home = recording(600);
        let path = queue(&mut home);
        fs::rename(&path, path.with_extension(stage)).unwrap();
        let told = finish_sending(home.folder.path());
        assert_eq!(told.iter().filter(|line| line.contains("may or may not have gone")).count(), notices);
        assert!(home.only("mail/").0.starts_with(folder) && !home.path("wire").exists());
    }
}

#[test]
fn a_request_that_was_broken_off_sends_nothing() {
    let mut home = recording(600);
    queue(&mut home);
    fs::rename(home.path("journal/000001.json"), home.path("journal/pending.json")).unwrap();
    finish_sending(home.folder.path());
    home.restart();
    finish_sending(home.folder.path());
    assert!(!home.path("wire").exists());
}

#[test]
fn bcc_stands_only_in_the_users_own_copy() {
    let mut home = recording(600);
    let bcc = Vec::from_iter(
        ["-eve", "kim", "lee"].map(|name| address(&"Long Name ".repeat(4), &format!("{name}@example.org"))),
    );
    home.apply(send(Letter { bcc, text: "Bcc: is only a word here".into(), ..letter() }));
    assert_eq!(finish_sending(home.folder.path()), [""; 0]);
    assert_has(&home.read("wire"), &["Bcc: is only a word", "!example.org", "!Long Name"]);
    assert_eq!(home.read("arguments"), "-i -- dan@example.com -eve@example.org kim@example.org lee@example.org\n");
    home.store.refresh();
    assert_eq!(home.store.messages()[0].bcc.len(), 3);
}

#[test]
fn a_letter_for_later_goes_neither_at_exit_nor_before_a_chat_can_send_it() {
    let mut home = recording(600);
    home.apply(super::later::send_at(at("2027-03-11T09:00").timestamp()));
    finish_sending(home.folder.path());
    home.restart_at("2027-03-11T09:00");
    finish_sending(home.folder.path());
    assert!(!home.path("wire").exists());
    home.store.start_sending();
    finish_sending(home.folder.path());
    assert_eq!(home.read("wire"), home.only("mail/.Sent").1);
}

#[test]
fn a_letter_goes_when_it_is_due_while_the_chat_is_idle() {
    let mut home = recording(0);
    home.store.run_clock();
    home.store.start_sending();
    home.apply(super::later::send_at(jiff::Timestamp::now() + Duration::from_secs(1)));
    let mut waits = (0..1000).map(|_| std::thread::sleep(Duration::from_millis(20)));
    assert!(waits.any(|()| !walk(&home.path("mail/.Sent/cur")).is_empty()));
    assert_has(&home.read("wire"), &["Message-ID: <new@example.com>"]);
}
