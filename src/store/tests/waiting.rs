//! Mail that stays in the outbox: put off, stale, copied, or with no way out.

use std::time::{Duration, SystemTime};

use jiff::tz::TimeZone;

use super::sending::{finish_sending, queue, recording, sending_with};
use super::*;
use crate::store::Review;

fn said_of_outbox(home: &Path) -> String {
    let review = Review::open(home);
    review.waiting().unwrap().iter().map(|message| review.describe(message, &TimeZone::UTC)).collect()
}

#[test]
fn a_command_s_status_and_words_decide_what_becomes_of_the_message() {
    for (script, wanted) in [
        ("exit 75", "will be tried again"),
        ("exit 68", "will be tried again"),
        ("echo 'msmtp: server message: 451 4.3.0 Later' >&2; exit 69", "will be tried again"),
        ("echo 'msmtp: server message: 550 5.1.1 Unknown' >&2; exit 65", "was not sent"),
        ("exit 77", "was not sent"),
        ("exit 74", "may or may not have gone"),
        ("exit 76", "may or may not have gone"),
    ] {
        let mut home = sending_with(script, 600);
        let path = queue(&mut home);
        assert_has(&finish_sending(home.folder.path()).concat(), &[wanted]);
        assert_eq!(path.exists(), wanted == "will be tried again", "{script}");
        assert_eq!(walk(&home.path("mail/.Drafts")).len(), usize::from(!path.exists()), "{script}");
    }
}

#[test]
fn a_message_that_is_put_off_goes_once_at_a_later_try() {
    let mut home = sending_with("[ -e \"$0/tried\" ] || { touch \"$0/tried\"; exit 75; }; cat >> \"$0/wire\"", 0);
    queue(&mut home);
    let review = Review::open(home.folder.path());
    assert_has(&review.deliver(false).concat(), &["has not gone yet"]);
    assert_has(&said_of_outbox(home.folder.path()), &["dan@example.com is waiting in the outbox and will be tried"]);
    while !home.path("wire").exists() {
        std::thread::sleep(Duration::from_millis(100));
        assert_eq!(review.deliver(false), [""; 0]);
    }
    assert_eq!(home.read("wire").matches("On my way").count(), 1);
    assert_eq!((said_of_outbox(home.folder.path()).as_str(), walk(&home.path("mail/.Sent")).len()), ("", 1));
}

#[test]
fn stale_mail_is_named_and_goes_only_when_asked_for() {
    let mut home = recording(0);
    let file = fs::File::options().append(true).open(queue(&mut home)).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(7 * 3600)).unwrap();
    home.restart();
    home.store.start_sending();
    assert_has(&home.store.take_warnings().concat(), &["to dan@example.com", "too long ago", "attendant outbox"]);
    finish_sending(home.folder.path());
    assert!(!home.path("wire").exists());
    let review = Review::open(home.folder.path());
    let message = review.waiting().unwrap().remove(0);
    review.send(&message).unwrap();
    assert_eq!(review.send(&message).unwrap_err().to_string(), "that message is no longer waiting");
    assert_eq!(home.read("wire").matches("On my way").count(), 1);
}

#[test]
fn a_copy_of_a_home_holds_its_outbox_and_can_make_a_draft_of_it() {
    let mut home = recording(0);
    let path = queue(&mut home);
    let name = format!("outbox/{}", path.file_name().unwrap().display());
    let copy = Home::with(&[("config.toml", &home.read("config.toml")), (&name, &home.read(&name))]);
    assert_eq!(finish_sending(copy.folder.path()), [""; 0]);
    assert_has(&said_of_outbox(copy.folder.path()), &["copied"]);
    let review = Review::open(copy.folder.path());
    review.withdraw(&review.waiting().unwrap()[0]).unwrap();
    assert_has(&copy.only("mail/.Drafts/cur/").1, &["On my way"]);
    assert!(!home.path("wire").exists());
}

#[test]
fn a_letter_for_later_is_named_and_goes_in_its_time_unless_it_is_stale_or_copied() {
    for (when, is_copied, wanted) in [
        ("2027-03-11T09:05", false, ""),
        ("2027-04-11T09:00", false, "too long ago"),
        ("2027-03-11T09:05", true, "copied"),
    ] {
        let mut home = recording(0);
        let letter = crate::world::Letter { to: vec![address("", "dan@example.com")], ..Default::default() };
        home.apply(Change::Send { letter, draft: None, answers: None, due: Some(at("2027-03-11T09:00").timestamp()) });
        let name = format!("later/{}", walk(&home.path("later"))[0].file_name().unwrap().display());
        let copy = Home::with(&[("config.toml", &home.read("config.toml")), (&name, &home.read(&name))]);
        let folder = if is_copied { copy.folder.path() } else { home.folder.path() };
        let review = Review::open(folder);
        assert_has(
            &review.scheduled(&TimeZone::UTC).concat(),
            &["dan@example.com is waiting until Thu 11 Mar 2027, 14:00"],
        );
        assert_eq!([review.release(&at(when)), review.deliver(true)].concat(), [""; 0]);
        assert_has(&said_of_outbox(folder), &[wanted]);
        assert_eq!(home.path("wire").exists(), wanted.is_empty());
    }
}

#[test]
fn what_release_one_queued_is_sent() {
    let letter = "From: sam@example.com\nTo: dan@example.com\n\nHello\n";
    let home = recording(0);
    fs::create_dir(home.path("outbox")).unwrap();
    let name = format!("outbox/{}.P1R{:032}.waiting", jiff::Timestamp::now().as_microsecond(), 1);
    fs::write(home.path(&name), letter).unwrap();
    assert_eq!(finish_sending(home.folder.path()), [""; 0]);
    assert_eq!(home.read("wire"), letter);
}

#[test]
fn mail_with_no_way_out_is_named() {
    let mut home = recording(600);
    queue(&mut home);
    fs::write(home.path("config.toml"), "email = ").unwrap();
    assert_has(&said_of_outbox(home.folder.path()), &["dan@example.com", "can't leave", "config.toml"]);
    fs::write(home.path("config.toml"), "email = 'sam@example.com'").unwrap();
    home.restart();
    home.store.start_sending();
    assert_has(&home.store.take_warnings().concat(), &["dan@example.com", "sending is off"]);
}
