//! Importing files as other programs write them.

use proptest::prelude::*;

use super::*;

fn fixture(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/formats").join(name)).unwrap()
}

fn imported_twice(bytes: &[u8]) -> Home {
    let mut home = Home::with(&[]);
    let (report, files) = (home.import(bytes), home.files());
    assert!(report.ends_with(" added"), "{report}");
    assert!(home.import(bytes).starts_with("0 "));
    assert_eq!((home.files(), home.store.take_warnings()), (files, vec![]));
    home
}

#[test]
fn calendars_are_read() {
    let check = |name: &str, wanted: &[&str]| {
        let events = imported_twice(&fixture(name)).events("2027-03-09", "2027-08-01");
        let line = |event: &Event| format!("{} {}", event.start.strftime("%m-%d %H:%M"), event.title);
        assert_eq!(Vec::from_iter(events.iter().take(2).map(line)), wanted, "{name}");
    };
    check("all-day-auckland.ics", &["03-11 00:00 Pack the kites", "03-12 00:00 Kite fair"]);
    let crepes = ["03-18", "03-25"].map(|day| format!("{day} 13:00 Crêpes with Ysolde, then the lantern walk"));
    check("bom-lf-lower-case.ics", &[&crepes[0], &crepes[1]]);
    check("customized-zone.ics", &["03-15 23:30 Loom supplier call"]);
    check("override-higher-sequence.ics", &["03-12 15:00 Glaze workshop", "03-17 15:00 Glaze workshop"]);
    check("same-uid-twice.ics", &["03-11 11:00 Piano tuning"]);
    check("weekly-across-dst.ics", &["03-15 09:30 Greenhouse rota", "03-22 09:30 Greenhouse rota"]);
    check("windows-zone-name.ics", &["07-06 07:00 Ferry timetable review"]);
}

#[test]
fn a_calendar_is_read_however_it_was_saved() {
    let text = calendar(&["SUMMARY:Crêpes|DTSTART:20270310"]).replace("UID:it\r\n", "");
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1: Vec<u8> = text.chars().map(|c| c as u8).collect();
    let middle = text.find('ê').unwrap() + 1;
    let folded_in_a_character = [&text.as_bytes()[..middle], b"\r\n ", &text.as_bytes()[middle..]].concat();
    let line_ends = ["\r", "\r\r\n", " \n\n"].map(|end| text.replace("\r\n", end).into_bytes());
    for bytes in [utf16, latin1, folded_in_a_character].into_iter().chain(line_ends) {
        let mut home = imported_twice(&bytes);
        assert_eq!(home.march(), ["10-11 Crêpes"]);
        assert_eq!(home.import(&text), "0 events added, 1 already there");
    }
}

#[test]
fn messages_are_read() {
    let check = |bytes: &[u8], wanted: &[&str]| {
        let line = |one: &Message| format!("{} <{}> {}: {}", one.from.name, one.from.email, one.subject, one.text);
        assert_eq!(Vec::from_iter(imported_twice(bytes).store.messages().iter().map(line)), wanted);
    };
    let key = "Brückel, Tavian <tavian@example.org> Shed key: I left the spare key under the blue pot.";
    check(&fixture("comma-in-encoded-name.eml"), &[key]);
    check(
        &fixture("split-encoded-word.eml"),
        &["Odile Farrant <odile@example.org> café: The corner table is ours from ten."],
    );
    let orchard = "Maelis Thornquist <maelis@example.org> Invitation: Orchard planning: Come and help decide where the beehives go.";
    check(&fixture("invitation.eml"), &[orchard]);
    let mbox = [
        "Bram Oakhollow <bram@example.org> Quince jam: Six jars are cooling on the sill.",
        " <root> Nightly tidy-up: Removed 14 stale lock files.",
        "Ines Corvalle <ines@example.org> Ladder: You can have the ladder until Sunday.",
    ];
    check(&fixture("sender-without-domain.mbox"), &mbox);
    check(b"From: Zo\xeb <z@example.org>\nSubject: Caf\xe9\n\n\x805 each", &["Zoë <z@example.org> Café: €5 each"]);
    check(b"Subject: A\nContent-Type: text/plain; format=flowed\n\nOne \nline\nTwo", &[" <> A: One line\nTwo"]);
    let html = "<style>p {}</style><table><tr><td><p>Fish &amp;\n <b>chips</b></p><p>at&nbsp;six<br>or <a href='https://example.org/7'>seven</a> <a href='http://example.org/'>example.org</a>";
    check(
        format!("Subject: A\nContent-Type: text/html\n\n{html}").as_bytes(),
        &[" <> A: Fish & chips\n\nat six\nor seven <https://example.org/7> example.org"],
    );
    check(b"Subject: No body", &[" <> No body: "]);
}

#[test]
fn an_mbox_keeps_its_flags_and_its_from_lines() {
    let mbox =
        "From a Tue Mar  9 14:15:00 2027\nSubject: A\nStatus: RO\nX-Status: F\n\n>From here\n\nFrom there\nto here\n";
    let home = imported_twice(mbox.as_bytes());
    let [message] = home.store.messages() else { panic!("{:?}", home.store.messages()) };
    assert_eq!((&message.text[..], message.unread, message.flagged), ("From here\n\nFrom there\nto here", false, true));
}

#[test]
fn escape_codes_are_stripped() {
    let nasty = "a\x1b[31mb\x1b]0;title\x07c\u{9b}\u{202e}\x08\x1b(Bd";
    let home = Home::with(&[
        ("mail/new/a", &format!("From: =?utf-8?Q?a=1B[2Jbcd?= <a@example.com>\nSubject: {nasty}\n\n{nasty}")),
        ("calendar/a.ics", &calendar(&[&format!("SUMMARY:{nasty}|DTSTART:20270310")])),
        ("contacts/a.vcf", &format!("BEGIN:VCARD\nFN:{nasty}\nEND:VCARD")),
    ]);
    let (message, event) = (&home.store.messages()[0], &home.events("2027-03-10", "2027-03-11")[0]);
    assert_eq!(
        [&message.from.name, &message.subject, &message.text.to_string(), &event.title, &home.store.people()[0].name],
        ["abcd"; 5]
    );
}

#[test]
fn a_file_that_is_of_no_use_is_refused_with_the_reason() {
    let mut home = Home::with(&[]);
    assert_eq!(home.import("\n"), "it is empty");
    assert_eq!(home.import("name,email\n"), "there is no message, event or contact in it");
    assert_has(&home.import("item,price\n"), &["it is not mail, a calendar"]);
    assert_eq!(home.import("BEGIN:VCARD\nFN:Dan"), "it stops before END:VCARD");
    assert_eq!(home.import(calendar(&["SUMMARY:A"])), "skipped \"A\": it has no DTSTART");
    assert!(home.files().is_empty());
}

const NAMES: [&str; 6] = [
    "override-higher-sequence.ics",
    "customized-zone.ics",
    "bom-lf-lower-case.ics",
    "invitation.eml",
    "split-encoded-word.eml",
    "sender-without-domain.mbox",
];

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn damage_never_panics_or_gets_a_control_character_through(
        name in prop::sample::select(&NAMES),
        edits in prop::collection::vec((any::<prop::sample::Index>(), "[-0-9:;=,\"\n \x1bTZé]{0,4}"), 1..6),
    ) {
        let mut bytes = fixture(name);
        for (place, text) in edits {
            let place = place.index(bytes.len());
            bytes.splice(place..=place, text.bytes());
        }
        let mut home = Home::with(&[]);
        home.import(bytes);
        let titles = home.events("2027-01-01", "2028-01-01").into_iter().map(|event| event.title);
        let subjects = home.store.messages().iter().map(|message| message.subject.clone());
        prop_assert!(!titles.chain(subjects).any(|text| text.contains(char::is_control)));
    }
}
