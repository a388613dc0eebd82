//! Other people's invitations, from the mail to the files.

use super::messages::draft;
use super::*;
use crate::world::{Attendance, Invitation};

const HEAD: &str = "SUMMARY:Orchard|DTSTAMP:20270305T090000Z|DTSTART:20270317T180000Z|DTEND:20270317T190000Z|\
                    ORGANIZER;CN=Maelis:mailto:maelis@example.org|ATTENDEE;RSVP=TRUE;X-SEAT=4:mailto:SAM@example.com";

pub fn mailed(id: &str, method: &str, events: &[&str]) -> String {
    let calendar = calendar(events).replacen("VERSION:2.0", &format!("VERSION:2.0\r\nMETHOD:{method}"), 1);
    let parts =
        format!("--b\nContent-Type: text/plain\n\nCome!\n--b\nContent-Type: text/calendar\n\n{calendar}\n--b--\n");
    mail(id).replace("\n\nHello\n", &format!("\nContent-Type: multipart/alternative; boundary=b\n\n{parts}"))
}

fn invited(mailed_event: &str, stored: Option<&str>) -> Home {
    let (invitation, stored) = (mailed("one", "REQUEST", &[mailed_event]), stored.map(|one| calendar(&[one])));
    let stored = stored.as_deref().map(|stored| ("calendar/it.ics", stored));
    Home::with(&Vec::from_iter([("mail/new/one", invitation.as_str())].into_iter().chain(stored)))
}

/// The calendar of the one message that was sent, with its lines unfolded.
pub fn sent(home: &Home) -> String {
    let calendar = crate::store::mail::calendar_part(home.only("mail/.Sent").1.as_bytes()).unwrap();
    String::from_utf8(calendar).unwrap().replace('\r', "").replace("\n ", "")
}

fn answering(event: Event, mailed: Option<MessageKey>, answer: Attendance, scope: Scope) -> Change {
    Change::Answer { event: Box::new(event), mailed, answer, scope, note: "See you; bye".into(), letter: Some(draft()) }
}

impl Home {
    fn invitation(&self) -> Invitation {
        let [invitation] = self.store.invitations(&now()).try_into().unwrap();
        invitation
    }

    pub fn answering(&self, answer: Attendance) -> Change {
        answering(self.invitation().event, Some(self.invitation().message), answer, Scope::Series)
    }

    pub fn unfolded(&self) -> String {
        self.read("calendar/it.ics").replace("\r\n ", "")
    }
}

#[test]
fn accepting_puts_the_event_in_the_calendar_and_tells_its_organiser() {
    let mut home = invited(&format!("{HEAD}|BEGIN:VALARM|ACTION:PROCEDURE|END:VALARM"), None);
    let (original, open) = (home.files(), home.invitation());
    assert_eq!(home.store.invitation_in(home.message("one"), &now()).as_ref(), Some(&open));
    assert_eq!(
        (open.event.organiser, open.event.answer, open.stored),
        (Some(address("Maelis", "maelis@example.org")), None, None)
    );
    home.apply(home.answering(Attendance::Accepted));
    assert_eq!(home.march(), ["17 14:00-15:00 Orchard"]);
    assert_has(&home.unfolded(), &["X-SEAT=4;PARTSTAT=ACCEPTED;", "!METHOD", "!VALARM"]);
    assert_has(&home.only("mail/.Sent").1, &["method=\"REPLY\""]);
    assert_has(
        &sent(&home),
        &["METHOD:REPLY", "UID:it", "PARTSTAT=ACCEPTED:mailto:sam@example.com", "COMMENT:See you\\; bye"],
    );
    let answered = home.invitation();
    assert_eq!(
        (answered.event.answer, answered.stored, answered.is_news),
        (Some(Attendance::Accepted), Some(home.nth(0).key), false)
    );
    home.store.undo().unwrap();
    assert_eq!(home.files(), original);
    assert_eq!(home.store.invitations(&at("2027-03-17T15:00")), []);
}

#[test]
fn a_declined_invitation_stays_answered_until_its_times_change() {
    let mut home = invited(HEAD, None);
    home.apply(home.answering(Attendance::Declined));
    assert_eq!((home.march().len(), home.invitation().event.answer), (0, Some(Attendance::Declined)));
    let update = mailed("two", "REQUEST", &[&format!("{}|SEQUENCE:1", HEAD.replace("0317", "0318"))]);
    fs::write(home.path("mail/new/two"), update).unwrap();
    home.store.refresh();
    assert_eq!((home.invitation().message, home.invitation().event.answer), (home.message("two").key, None));
    home.apply(home.file("two", Folder::Trash));
    assert_eq!(home.invitation().message, home.message("one").key);
}

#[test]
fn only_an_answer_that_really_leaves_keeps_the_server_from_giving_it() {
    let stored = calendar(&[&HEAD.replace("CN=Maelis", "SCHEDULE-AGENT=CLIENT")]);
    for (settings, has_letter, wanted) in [
        ("", true, "!CLIENT"),
        ("[send]\ncommand = 'true'", true, "CLIENT"),
        ("tells_guests = 'server'", false, "!CLIENT"),
    ] {
        let mut home = Home::with(&[
            ("config.toml", &format!("email = 'sam@example.com'\n{settings}")),
            ("calendar/it.ics", &stored),
        ]);
        let (event, answer, letter) = (Box::new(home.nth(0)), Attendance::Accepted, has_letter.then(draft));
        home.apply(Change::Answer { event, mailed: None, answer, scope: Scope::Series, note: String::new(), letter });
        assert_has(&home.unfolded(), &["PARTSTAT=ACCEPTED", wanted]);
    }
}

#[test]
fn part_of_a_series_is_declined_alone() {
    let series = format!("{HEAD}|SEQUENCE:3|RRULE:FREQ=WEEKLY");
    for (scope, left, id) in
        [(Scope::Occurrence, 2, "RECURRENCE-ID:"), (Scope::Onward, 1, "RECURRENCE-ID;RANGE=THISANDFUTURE:")]
    {
        let mut home = Home::with_events(&[&series]);
        home.apply(answering(home.nth(1), None, Attendance::Declined, scope));
        assert_eq!((home.march().len(), home.nth(0).answer), (left, None));
        assert_has(&sent(&home), &[&format!("{id}20270324T180000Z"), "SEQUENCE:3", "PARTSTAT=DECLINED"]);
        assert_has(&home.unfolded(), &["SEQUENCE:3", "DTSTAMP:20270305T090000Z"]);
    }
}

#[test]
fn an_update_replaces_the_event_and_keeps_what_the_user_added() {
    let old = HEAD.replace("0317", "0316") + "|X-COLOUR:red|BEGIN:VALARM|TRIGGER:-PT5M|END:VALARM";
    let mut home = invited(&format!("{HEAD}|SEQUENCE:1"), Some(&old));
    assert!(home.invitation().is_news);
    home.apply(home.answering(Attendance::Accepted));
    assert_eq!((home.march(), home.invitation().is_news), (vec!["17 14:00-15:00 Orchard".into()], false));
    assert_has(&home.unfolded(), &["X-COLOUR:red", "TRIGGER:-PT5M"]);

    let moved = HEAD.replace("0317", "0325") + "|RECURRENCE-ID:20270324T180000Z|SEQUENCE:1";
    let mut home = invited(&moved, Some(&format!("{HEAD}|RRULE:FREQ=WEEKLY;COUNT=2")));
    for answer in [Attendance::Tentative, Attendance::Declined, Attendance::Tentative] {
        home.apply(home.answering(answer));
        assert_eq!((home.invitation().event.answer, home.invitation().is_news), (Some(answer), false));
    }
    assert_eq!(home.march(), ["17 14:00-15:00 Orchard", "25 14:00-15:00 Orchard"]);
    assert_eq!([0, 1].map(|index| home.nth(index).answer), [None, Some(Attendance::Tentative)]);
}

#[test]
fn an_invitation_does_not_replace_a_newer_event_or_someone_elses() {
    let restamped = HEAD.replace("0305", "0308");
    let (newer, moved) = (format!("{HEAD}|SEQUENCE:2"), restamped.replace("0317", "0318"));
    for (stored, wanted) in [
        ("SUMMARY:Mine|DTSTART:20270311", "someone else organises"),
        (&newer, "a newer version"),
        (&moved, "a newer version"),
    ] {
        for answer in [Attendance::Accepted, Attendance::Declined] {
            let mut home = invited(HEAD, Some(stored));
            assert!(!home.invitation().is_news);
            assert_has(&home.refusal(home.answering(answer)), &[wanted]);
        }
    }
    let mut home = invited(&format!("{HEAD}|LOCATION:Room 1"), Some(&format!("{restamped}|LOCATION:Room 9")));
    home.apply(home.answering(Attendance::Accepted));
    assert_eq!((home.nth(0).location.as_str(), home.nth(0).answer), ("Room 9", Some(Attendance::Accepted)));
}

#[test]
fn a_cancellation_is_news_until_it_is_carried_out() {
    let series = calendar(&[&format!("{HEAD}|RRULE:FREQ=WEEKLY;COUNT=2")]);
    let bare = "ORGANIZER:mailto:maelis@example.org|SEQUENCE:1|STATUS:CANCELLED";
    for (event, day, scope) in [
        (bare.into(), 17, Scope::Series),
        (format!("{bare}|RECURRENCE-ID:20270324T180000Z"), 24, Scope::Occurrence),
        (format!("{bare}|RECURRENCE-ID;RANGE=THISANDFUTURE:20270324T180000Z"), 24, Scope::Onward),
    ] {
        let mut home =
            Home::with(&[("mail/new/off", &mailed("off", "CANCEL", &[&event])), ("calendar/it.ics", &series)]);
        let off = home.invitation();
        assert_eq!(
            (off.cancelled, off.is_news, off.event.start.day(), off.event.title.as_str()),
            (true, true, day, "Orchard")
        );
        assert_eq!(off.scope, scope);
        assert_has(&home.refusal(home.answering(Attendance::Accepted)), &["nothing to answer"]);
        let event = home.store.occurrences(&off.stored.unwrap(), &off.event.start, &off.event.end).remove(0);
        home.apply(Change::DeleteEvent { event, scope });
        assert!(home.store.invitations(&now()).iter().all(|one| !one.is_news));
    }
    let forged = mailed("off", "CANCEL", &[&format!("{}|SEQUENCE:9", HEAD.replace("maelis@", "eve@"))]);
    assert!(!Home::with(&[("mail/new/off", &forged), ("calendar/it.ics", &series)]).invitation().is_news);
}

#[test]
fn an_answer_keeps_the_users_other_parameters_as_they_were_written() {
    let params = "MEMBER=\"mailto:a@example.org\",\"mailto:b@example.org\";CN=Sam ^'S^' R^^";
    let mut home = Home::with_events(&[&HEAD.replace("X-SEAT=4", params)]);
    home.apply(answering(home.nth(0), None, Attendance::Accepted, Scope::Series));
    assert_has(&home.unfolded(), &[params]);
}
