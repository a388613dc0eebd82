//! Mutated files through every reader and editor. `ATTENDANT_FUZZ=100000` runs that many rounds instead of a few.

use fastrand::Rng;

use super::*;
use crate::store::calendar::{self, Answer, CalendarFile, Mailed, Origin, Owner};
use crate::store::{cache, config, contacts, mail};
use crate::world::{Attendance, EventKey, Person};

const CARD: &str = "BEGIN:VCARD\r\nVERSION:2.1\r\nN;CHARSET=ISO-8859-1;ENCODING=QUOTED-PRINTABLE:M=FCller;J=\r\no\r\n\
                    item1.EMAIL;PREF:jo@example.org\r\nTEL;TYPE=\"a,b\":1\r\nNICKNAME:a,b\\,c\r\nEND:VCARD\r\n";
const PAGE: &str = "From: =?utf-8?Q?J=C3?= =?utf-8?Q?=B6?= <jo@example.org>\nContent-Type: text/html\n\n\
                    <table><tr><td colspan=3>a&#27;[2J<ol start=9><li><pre>b\tc</pre></ol></table>";
const SPLICES: &str = "\r\n|\r\n |;|:|=|\"|\\|,|\x1b[2J|\u{9b}|\u{202e}|é|\0|0|-|99999999999|99991231|00000101|T240000|=?utf-8?B?|\
    \nFrom x\n|\r\nEND:VEVENT\r\n|\r\nBEGIN:VEVENT\r\n|;VALUE=DATE|;RANGE=THISANDFUTURE|;BYSETPOS=-32768|;INTERVAL=4294967295|\
    ;BYDAY=-53MO|;COUNT=3|;BYWEEKNO=53|\r\nDURATION:P4294967295W\r\n|\r\nRRULE:FREQ=MONTHLY;BYMONTHDAY=31\r\n|\
    \r\nEXRULE:FREQ=WEEKLY\r\n|\r\nRDATE:99991231T235959Z/PT9H\r\n|\r\nRECURRENCE-ID:20270317\r\n|\r\nDTSTART:99991231\r\n|\
    \r\nDTEND:00000101T000000Z\r\n|\r\nTZOFFSETTO:+9999\r\n|\r\nORGANIZER:mailto:jo@example.org\r\n";

fn mutated(seed: &[u8], random: &mut Rng) -> Vec<u8> {
    let (mut bytes, splices) = (seed.to_vec(), Vec::from_iter(SPLICES.split('|')));
    for _ in 0..random.usize(1..5) {
        let mut at = random.usize(..=bytes.len());
        if random.bool() {
            at += bytes[at..].iter().position(|byte| b"\r\n:".contains(byte)).unwrap_or(0);
        }
        let end = bytes.len().min(at + random.usize(..12));
        let (range, new) = match random.u8(..6) {
            0 => (at..end, Vec::new()),
            1 => (at..end.min(at + 1), vec![random.u8(..)]),
            2 => (at..at, seed.iter().skip(random.usize(..seed.len())).take(random.usize(..200)).copied().collect()),
            _ => (at..at, random.choice(&splices).unwrap().as_bytes().to_vec()),
        };
        bytes.splice(range, new);
    }
    bytes
}

#[track_caller]
fn assert_harmless(text: &str) {
    assert!(!text.contains(|c: char| (c.is_control() && !"\n\t".contains(c)) || c == '\u{202e}'), "{text:?}");
}

fn exercise_calendar(bytes: &[u8]) {
    let owner = Owner { user: address("Wren", "wren@example.org"), ..Owner::default() };
    let origin = Origin { key: EventKey("it".into()), version: 0, calendar: Default::default() };
    _ = (calendar::split(bytes), Mailed::read(bytes).and_then(|mailed| mailed.series?.next(&now(), &origin, &owner)));
    for series in calendar::read(bytes).map(|(all, _)| all).unwrap_or_default() {
        let (mut events, (first, last)) = (Vec::new(), series.reach());
        series.expand(&at("2027-02-20"), &at("2027-04-10"), &origin, &owner, &mut events);
        for event in &events {
            assert!(first <= event.start.timestamp().as_second() && event.end.timestamp().as_second() <= last);
            assert_harmless(&format!("{}{}{}{}", event.title, event.location, event.notes, event.link));
        }
        let (Some(event), open) = (events.last(), || CalendarFile::parse(bytes)?.open(&series.uid, &owner)) else {
            continue;
        };
        let after =
            Event { start: at("2027-03-12T09:00"), end: at("2027-03-12T10:00"), all_day: false, ..event.clone() };
        let answer = Answer { attendance: Attendance::Declined, note: "No", is_mailed: true, keeps_declined: false };
        for scope in [Scope::Occurrence, Scope::Onward, Scope::Series] {
            let changed = [
                open().and_then(|mut it| it.edit(event, &after, scope, "rest").map(|rest| rest.unwrap_or(it))),
                open().and_then(|mut it| it.delete(event, scope).map(|()| it)),
                open().and_then(|mut it| it.answer(event, scope, &answer).map(|_| it)),
                open().and_then(|mut it| it.request(event).map(|_| it)),
                open().and_then(|it| it.update(open()?.received())),
            ];
            _ = open().and_then(|it| it.cancellation(event, scope, &event.attendees));
            let written = changed.into_iter().flatten().filter_map(|it| CalendarFile::of(it).into_bytes());
            written.for_each(|file| drop(calendar::read(&file).unwrap()));
        }
    }
}

fn exercise(bytes: &[u8]) {
    exercise_calendar(&mail::calendar_part(bytes).unwrap_or_else(|| bytes.to_vec()));
    let (mut mbox, mut message) = (mail::mbox::Reader::new(bytes).unwrap(), Vec::new());
    let parts = Vec::from_iter(std::iter::from_fn(|| mbox.read(&mut message).unwrap().then(|| message.clone())));
    for part in parts.iter().map(Vec::as_slice).chain([bytes]) {
        _ = mail::attachments(part);
        if let Ok(Message { id, from, subject, text, attachments, .. }) = mail::read(part, jiff::Timestamp::now) {
            assert_harmless(&format!("{id}{}{}{subject}{text}{}", from.name, from.email, attachments.concat()));
        }
    }
    let mut cards = contacts::parse(bytes).unwrap_or_default();
    for (at, person) in Vec::from_iter(contacts::people(&cards)) {
        assert_harmless(&format!("{}{}{}", person.name, person.emails.concat(), person.phones.concat()));
        contacts::update(&mut cards[at], &person, &Person { name: "Jo; K".into(), ..person.clone() }).unwrap();
        assert_eq!(contacts::read(Path::new(""), &cards[at].to_bytes()).unwrap().0[0].person.name, "Jo; K");
    }
    _ = config::parse(&String::from_utf8_lossy(bytes), Path::new("nowhere"), &mut Vec::new());
    cache::take::<Vec<Vec<&str>>>(&mut &*bytes);
    _ = crate::language::program(&String::from_utf8_lossy(bytes));
}

#[test]
fn no_file_makes_a_reader_panic_or_pass_on_a_control_character() {
    let mut paths = walk(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/formats"));
    paths.sort();
    let own = [
        CARD,
        CARD,
        PAGE,
        "email = 'a@b'\nwork_ends = '9:00'\n[mail]\nsent = 'a/b'",
        "(show (mail (top 3) (about \"a\")))",
    ];
    let seeds: Vec<_> = paths.iter().map(|path| fs::read(path).unwrap()).chain(own.map(Vec::from)).collect();
    let rounds = std::env::var("ATTENDANT_FUZZ").map_or(1500, |rounds| rounds.parse().unwrap());
    let fails = |round: &u64| {
        let mut random = Rng::with_seed(*round);
        let bytes = mutated(random.choice(&seeds).unwrap(), &mut random);
        std::panic::catch_unwind(|| exercise(&bytes)).inspect_err(|_| println!("{}\n", bytes.escape_ascii())).is_err()
    };
    assert_eq!(Vec::from_iter((0..rounds).filter(fails).take(5)), [0; 0]);
}

#[test]
fn what_is_past_a_limit_is_cut_short_and_the_rest_is_read() {
    let page = |depth| format!("From: jo@example.org\nContent-Type: text/html\n\n{}deep", "<div>".repeat(depth));
    let never = "DTSTART:20270310T090000Z|RRULE:FREQ=MINUTELY;BYSETPOS=2000;COUNT=9";
    let many = format!("SUMMARY:Many|DTSTART:20270311{}", "|RRULE:FREQ=YEARLY".repeat(5000));
    let mut home = Home::with(&[
        ("mail/new/deep", &page(7900)),
        ("mail/new/deeper", &page(200_000)),
        ("calendar/never.ics", &calendar(&[never])),
        ("calendar/many.ics", &calendar(&[&many])),
        ("calendar/nested.ics", &"BEGIN:VCALENDAR\n".repeat(1000)),
    ]);
    fs::File::create(home.path("mail/new/huge")).unwrap().set_len(101 << 20).unwrap();
    home.store.refresh();
    assert_eq!(Vec::from_iter(home.store.messages().iter().map(|message| &*message.text)), ["deep", "deep"]);
    assert_eq!(home.march(), ["10 04:00-04:00 ", "11-12 Many"]);
    assert_has(
        &home.store.take_warnings().join("\n"),
        &["more than 4 rules", "more than 16 deep", "larger than 100 MB"],
    );
}
