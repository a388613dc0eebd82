//! The outbox, with a shell script for a transport. `tests/loopback` tries SMTP.

use std::time::Duration;

use super::*;
use crate::store::Review;

const COMPOSE: &str = "(compose (to \"dan@example.com\") (subject \"$(touch x) -f\") (body \"On my way\"))";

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
    home.say(COMPOSE);
    assert_has(&home.say("(confirm)"), &["Queued the message to dan@example.com.", "!Sent"]);
    walk(&home.path("outbox")).into_iter().find(|path| path.extension().is_some_and(|end| end == "waiting")).unwrap()
}

#[test]
fn undo_stops_a_message_that_waits() {
    let mut home = recording(600);
    queue(&mut home);
    assert_has(&home.say("(again)"), &["It leaves the outbox in 600 seconds; until then, \"undo\" stops it."]);
    home.store.outbox.as_ref().unwrap().deliver(false).unwrap();
    assert_has(&home.say("(undo)"), &["The draft is open again."]);
    assert_eq!(finish_sending(home.folder.path()), [""; 0]);
    assert!(!home.path("wire").exists() && home.files().is_empty());
}

#[test]
fn a_message_goes_once_and_then_undo_says_so() {
    let mut home = recording(0);
    home.store.start_sending();
    home.say(COMPOSE);
    home.say("(confirm)");
    while home.store.messages().is_empty() {
        std::thread::sleep(Duration::from_millis(20));
        home.store.refresh();
    }
    assert_eq!(finish_sending(home.folder.path()), [""; 0]);
    assert_has(&home.say("(undo)"), &["That message has already gone", "!draft"]);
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
    assert_has(&home.say("(undo)"), &["The draft is open again.", "On my way"]);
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
fn invitations_are_offered_and_a_yes_does_not_send_them() {
    let mut home = recording(600);
    home.say("(create (title \"Tea\") (with \"dan@example.com\") (on tomorrow) (at (pm 4)))");
    assert_has(&home.say("(confirm)"), &["\"send the invitations\" will do that", "!outbox"]);
    assert_eq!(home.say("(confirm)"), "Nothing is waiting for a yes.");
    home.say("(invite that)");
    assert_has(&home.say("(confirm)"), &["It leaves the outbox"]);
    finish_sending(home.folder.path());
    assert_has(&home.read("wire"), &["Subject: Invitation: Tea"]);
}
