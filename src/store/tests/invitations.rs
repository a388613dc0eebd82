//! Invitations from the request to the files.

use super::*;

const HEAD: &str = "SUMMARY:Orchard planning|DTSTART:20270317T180000Z|DTEND:20270317T190000Z|\
                    ORGANIZER;CN=Maelis:mailto:maelis@example.org|ATTENDEE;RSVP=TRUE;X-SEAT=4:mailto:SAM@example.com";

fn mailed(id: &str, method: &str, events: &[&str]) -> String {
    let calendar = calendar(events).replacen("VERSION:2.0", &format!("VERSION:2.0\r\nMETHOD:{method}"), 1);
    let parts =
        format!("--b\nContent-Type: text/plain\n\nCome!\n--b\nContent-Type: text/calendar\n\n{calendar}\n--b--\n");
    mail(id).replace("\n\nHello\n", &format!("\nContent-Type: multipart/alternative; boundary=b\n\n{parts}"))
}

fn invited(more: &str, stored: Option<&str>) -> Home {
    let (invitation, stored) =
        (mailed("one", "REQUEST", &[&format!("{HEAD}{more}")]), stored.map(|one| calendar(&[one])));
    let stored = stored.as_deref().map(|stored| ("calendar/it.ics", stored));
    Home::with(&Vec::from_iter([("mail/new/one", invitation.as_str())].into_iter().chain(stored)))
}

/// The one message that was sent, and its calendar with its lines unfolded.
fn sent(home: &Home) -> (String, String) {
    let (_, message) = home.only("mail/.Sent");
    let calendar = String::from_utf8(crate::store::mail::calendar_part(message.as_bytes()).unwrap()).unwrap();
    (message, calendar.replace('\r', "").replace("\n ", ""))
}

#[test]
fn an_invitation_is_shown_and_accepted_only_after_a_yes() {
    let mut home = invited("|BEGIN:VALARM|ACTION:PROCEDURE|END:VALARM", None);
    let original = home.files();
    assert_has(
        &home.say("(read (mail))"),
        &["An invitation from Maelis to \"Orchard planning\" on Wednesday, March 17, 2:00 pm"],
    );
    assert_has(&home.say("(accept that)"), &["Shall I accept \"Orchard planning\"", "Maelis <maelis@example.org>?"]);
    assert_eq!(home.files(), original);
    home.say("(confirm)");
    assert_eq!(home.march(), ["17 14:00-15:00 Orchard planning"]);
    assert_has(
        &home.read("calendar/it.ics"),
        &["X-SEAT=4;PARTSTAT=ACCEPTED:", "!SCHEDULE-AGENT", "!METHOD", "!VALARM"],
    );
    let (message, reply) = sent(&home);
    assert_has(&message, &["Subject: Accepted: Orchard planning", "<maelis@example.org>", "method=\"REPLY\""]);
    assert_has(&reply, &["METHOD:REPLY", "UID:it", "PARTSTAT=ACCEPTED:mailto:sam@example.com", "!SCHEDULE"]);
    assert_has(&home.say("(read (mail))"), &["You have accepted it."]);
    home.say("(undo)");
    assert_eq!(home.files(), original);
}

#[test]
fn an_invitation_is_found_however_it_is_named() {
    for target in
        ["that", "(event (title \"orchard\"))", "(event (on (date 17)))", "(mail (from \"Dan\"))", "(mail all)"]
    {
        let mut home = invited("", None);
        home.say(&format!("(tentative {target})"));
        assert_has(&home.say("(confirm)"), &["Tentatively accepted \"Orchard planning\""]);
        assert_has(&sent(&home).1, &["PARTSTAT=TENTATIVE"]);
    }
}

#[test]
fn of_two_invitations_the_user_chooses_and_may_change_their_mind() {
    let other = mailed("two", "REQUEST", &[&HEAD.replace("Orchard", "Hive")]).replace("UID:it", "UID:hive");
    let mut home = Home::with(&[("mail/new/one", &mailed("one", "REQUEST", &[HEAD])), ("mail/new/two", &other)]);
    assert_has(&home.say("(decline that)"), &["Which invitation do you mean?"]);
    assert_has(&home.say("(pick (nth 1))"), &["Shall I decline \"Hive planning\""]);
    home.say("(confirm)");
    assert_eq!(home.march(), [""; 0]);
    assert_has(&home.say("(accept that)"), &["Shall I accept \"Hive planning\""]);
    assert_has(&home.say("(accept (mail all))"), &["Shall I accept \"Orchard planning\""]);
}

#[test]
fn one_occurrence_in_the_calendar_is_declined_alone() {
    let mut home = Home::with(&[("calendar/it.ics", &calendar(&[&format!("{HEAD}|SEQUENCE:3|RRULE:FREQ=WEEKLY")]))]);
    assert_has(&home.say("(decline (event (on (date 24))))"), &["(this time only)"]);
    home.say("(confirm)");
    assert_eq!(home.march(), ["17 14:00-15:00 Orchard planning", "31 14:00-15:00 Orchard planning"]);
    assert_has(&sent(&home).1, &["RECURRENCE-ID:20270324T180000Z", "SEQUENCE:3", "PARTSTAT=DECLINED"]);
    assert_has(&home.read("calendar/it.ics"), &["SEQUENCE:3"]);
}

#[test]
fn an_update_replaces_the_event_and_keeps_what_the_user_added() {
    let old = HEAD.replace("0317", "0316") + "|X-COLOUR:red|BEGIN:VALARM|TRIGGER:-PT5M|END:VALARM";
    let mut home = invited("|SEQUENCE:1", Some(&old));
    home.say("(accept (event (title \"orchard\")))");
    home.say("(confirm)");
    assert_eq!(home.march(), ["17 14:00-15:00 Orchard planning"]);
    assert_has(&home.read("calendar/it.ics"), &["X-COLOUR:red", "TRIGGER:-PT5M"]);

    let moved = HEAD.replace("0317", "0325") + "|RECURRENCE-ID:20270324T180000Z";
    let series = calendar(&[&format!("{HEAD}|RRULE:FREQ=WEEKLY;COUNT=2")]);
    let mut home = Home::with(&[("mail/new/one", &mailed("one", "REQUEST", &[&moved])), ("calendar/it.ics", &series)]);
    home.say("(accept that)");
    home.say("(confirm)");
    assert_eq!(home.march(), ["17 14:00-15:00 Orchard planning", "25 14:00-15:00 Orchard planning"]);
}

#[test]
fn an_invitation_does_not_replace_a_newer_event_or_someone_elses() {
    let newer = format!("{HEAD}|SEQUENCE:2");
    for (stored, wanted) in [("SUMMARY:Mine|DTSTART:20270311", "someone else organises"), (&newer, "a newer version")] {
        for verb in ["accept", "decline"] {
            let mut home = invited("", Some(stored));
            let original = home.files();
            home.say(&format!("({verb} (mail latest))"));
            assert_has(&home.say("(confirm)"), &[wanted]);
            assert_eq!(home.files(), original);
        }
    }
}

#[test]
fn a_cancellation_is_only_shown() {
    let mut home = Home::with(&[("mail/new/one", &mailed("one", "CANCEL", &[&format!("{HEAD}|STATUS:CANCELLED")]))]);
    assert_has(&home.say("(read (mail))"), &["Maelis has called off \"Orchard planning\""]);
    assert_has(&home.say("(accept that)"), &["nothing to answer"]);
}

#[test]
fn our_invitation_is_one_that_we_could_answer() {
    let mut home = Home::with(&[]);
    home.say("(create (title \"Tea\\nATTENDEE:x\") (with \"dan@example.com\") (on tomorrow) (at (pm 4)) (every week))");
    assert_has(&home.say("(confirm)"), &["!invitations"]);
    assert_has(&home.say("(accept that)"), &["is not an invitation"]);
    assert_has(&home.say("(invite that)"), &["Shall I invite dan@example.com to \"Tea", "(the whole series)"]);
    home.say("(confirm)");
    let (message, request) = sent(&home);
    assert_has(
        &request,
        &["METHOD:REQUEST", "ORGANIZER;CN=Sam Rivera:", "RSVP=TRUE", "BEGIN:VTIMEZONE", "!\nATTENDEE:x"],
    );

    let mut guest = Home::with(&[("config.toml", "email = 'dan@example.com'"), ("mail/new/one", &message)]);
    guest.say("(accept that)");
    guest.say("(confirm)");
    assert_eq!(guest.march(), home.march());
    assert_has(&guest.say("(invite that)"), &["Sam Rivera organises"]);
}

#[test]
fn a_forward_shows_and_takes_its_attachments() {
    let mut home = Home::mock();
    let reply = home.say("(forward (mail (about \"budget.csv\") attached) (to \"kim@example.org\"))");
    assert_has(&reply, &["With its attachments: budget.csv"]);
    home.say("(confirm)");
    assert_eq!(home.store.messages()[0].attachments, ["budget.csv"]);
}
