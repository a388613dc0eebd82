//! The user's own events: telling their guests, and what those answer.

use super::events::WEEKLY;
use super::invitations::{mailed, sent};
use super::messages::draft;
use super::*;
use crate::world::{Attendance, Notice};

const GUESTS: &str = "ATTENDEE;X-NOTE=private:mailto:dan@example.com|ATTENDEE:mailto:mei@example.com";

fn tell(event: Event, notice: Notice, guests: &[&str]) -> Change {
    let to = guests.iter().map(|name| address("", &format!("{name}@example.com"))).collect();
    Change::Tell { event: Box::new(event), notice, letter: Letter { to, cc: Vec::new(), ..draft() } }
}

fn invited() -> Home {
    let mut home = Home::with_events(&[&format!("{WEEKLY}|{GUESTS}")]);
    home.apply(tell(home.nth(0), Notice::Request, &["dan", "mei"]));
    fs::remove_dir_all(home.path("mail")).unwrap();
    home
}

#[test]
fn our_invitation_is_one_that_we_could_answer_and_the_answer_is_shown() {
    let mut home = Home::with(&[]);
    let new = Event {
        attendees: vec![address("", "dan@example.com")],
        repeat: Some(super::events::weekly(&[])),
        ..Event::new("tea", "Tea\nATTENDEE:x", at("2027-03-11T16:00"), at("2027-03-11T17:00"))
    };
    home.store.apply(&[add(new.clone()), tell(new, Notice::Request, &["dan"])], "").unwrap();
    assert!(home.nth(0).invited);
    assert_has(
        &sent(&home),
        &["METHOD:REQUEST", "ORGANIZER;CN=Sam Rivera:", "RSVP=TRUE", "BEGIN:VTIMEZONE", "!\nATTENDEE:x"],
    );

    let mut guest =
        Home::with(&[("config.toml", "email = 'dan@example.com'"), ("mail/new/one", &home.only("mail/").1)]);
    guest.apply(guest.answering(Attendance::Tentative));
    assert_eq!(guest.march(), home.march());
    assert_has(&guest.refusal(tell(guest.nth(0), Notice::Request, &["sam"])), &["organises that event"]);

    fs::create_dir(home.path("mail/new")).unwrap();
    fs::write(home.path("mail/new/answer"), guest.only("mail/.Sent").1).unwrap();
    home.store.refresh();
    assert_eq!(home.nth(2).responses, [("dan@example.com".into(), Attendance::Tentative)]);
}

#[test]
fn an_answer_counts_only_from_its_guest_and_for_the_times_that_it_was_given_to() {
    let stored = calendar(&[&format!("{WEEKLY}|{GUESTS}|SEQUENCE:2")]);
    for (reply, wanted) in [
        ("SEQUENCE:2|ATTENDEE;PARTSTAT=DECLINED:mailto:dan@example.com", [1, 1]),
        ("SEQUENCE:2|RECURRENCE-ID:20270310T140000Z|ATTENDEE;PARTSTAT=DECLINED:mailto:dan@example.com", [0, 1]),
        ("SEQUENCE:1|DTSTART:20270303T140000Z|ATTENDEE;PARTSTAT=DECLINED:mailto:dan@example.com", [1, 1]),
        ("SEQUENCE:1|DTSTART:20270303T160000Z|ATTENDEE;PARTSTAT=DECLINED:mailto:dan@example.com", [0, 0]),
        ("SEQUENCE:1|DTSTART:20270302T140000Z|ATTENDEE;PARTSTAT=DECLINED:mailto:dan@example.com", [0, 0]),
        ("SEQUENCE:2|ATTENDEE;PARTSTAT=DECLINED:mailto:mei@example.com", [0, 0]),
    ] {
        let home = Home::with(&[("calendar/it.ics", &stored), ("mail/new/a", &mailed("a", "REPLY", &[reply]))]);
        assert_eq!([0, 1].map(|index| home.nth(index).responses.len()), wanted, "{reply}");
    }
}

#[test]
fn an_invitation_gives_away_only_what_was_shown() {
    let master =
        format!("{WEEKLY}|{GUESTS}|DESCRIPTION:Agenda|CATEGORIES:private|COMMENT:private|BEGIN:VALARM|END:VALARM");
    let mut home = Home::with_events(&[&master, "RECURRENCE-ID:20270310T140000Z|DESCRIPTION:private|URL:private"]);
    let invitation = tell(home.nth(0), Notice::Request, &["dan"]);
    home.apply(invitation.clone());
    assert_has(
        &sent(&home),
        &["DESCRIPTION:Agenda", "RRULE:", "RECURRENCE-ID", "!private", "!VALARM", "!X-", "!SCHEDULE"],
    );
    assert_has(&home.unfolded(), &["SCHEDULE-AGENT=CLIENT:mailto:mei", "CATEGORIES:private", "VALARM"]);
    assert_eq!(home.refusal(invitation), "stale");
}

#[test]
fn a_cancellation_names_its_guests_and_its_extent() {
    for (scope, guests, wanted) in [
        (Scope::Series, &["dan", "mei"][..], ["STATUS:CANCELLED", "!RECURRENCE-ID"]),
        (Scope::Series, &["dan"], ["!STATUS", "!mei@"]),
        (Scope::Occurrence, &["dan", "mei"], ["RECURRENCE-ID;TZID=America/New_York:20270310T090000", "!RRULE"]),
        (Scope::Onward, &["dan", "mei"], ["RANGE=THISANDFUTURE:20270310T090000", "!RRULE"]),
    ] {
        let mut home = invited();
        let delete = Change::DeleteEvent { event: home.nth(1), scope };
        home.store.apply(&[tell(home.nth(1), Notice::Cancel(scope), guests), delete], "").unwrap();
        assert_has(
            &sent(&home),
            &["METHOD:CANCEL", "UID:it", "SEQUENCE:1", "ATTENDEE:mailto:dan@", wanted[0], wanted[1]],
        );
    }
}

#[test]
fn an_update_after_a_split_also_ends_the_earlier_series() {
    let mut home = invited();
    let rename = home.editing(2, Scope::Onward, |event| event.title = "B".into());
    home.store.apply(&[rename, tell(home.nth(2), Notice::Request, &["dan"])], "").unwrap();
    assert_has(&sent(&home), &["SUMMARY:B", "20270317T090000", "!UID:it"]);
    let earlier = crate::store::mail::attachments(home.only("mail/.Sent").1.as_bytes()).unwrap().pop().unwrap();
    assert_has(&String::from_utf8(earlier.bytes).unwrap(), &["UID:it", "SEQUENCE:1", "UNTIL=20270317T125959Z"]);
}

#[test]
fn the_sequence_rises_only_for_what_guests_can_see() {
    let mut home = invited();
    home.apply(home.editing(0, Scope::Series, |event| event.alarms = vec![10]));
    assert_has(&home.unfolded(), &["!SEQUENCE"]);
    home.apply(home.editing(0, Scope::Series, |event| event.attendees.push(address("", "jo@example.com"))));
    assert_has(&home.unfolded(), &["SEQUENCE:1", "SCHEDULE-AGENT=CLIENT:mailto:jo@"]);
}

#[test]
fn a_server_that_tells_guests_is_left_to_do_it() {
    let event = calendar(&[&format!("{WEEKLY}|ATTENDEE;SCHEDULE-AGENT=CLIENT:mailto:dan@example.com")]);
    let mut home = Home::with(&[
        ("config.toml", "email = 'sam@example.com'\ntells_guests = 'server'"),
        ("calendar/it.ics", &event),
    ]);
    assert!(!home.nth(0).invited);
    home.apply(tell(home.nth(0), Notice::Request, &["dan"]));
    assert_has(&home.unfolded(), &["ORGANIZER:mailto:sam@example.com", "!SCHEDULE-AGENT"]);
    assert!(home.nth(0).invited && home.store.messages().is_empty());
}
