//! Which occurrences a calendar file comes to.

use super::*;

#[test]
fn rules_expand() {
    let check = |start: &str, rule: &str, from: &str, wanted: &str| {
        let event = format!("DTSTART;TZID={ZONE}:{start}T090000|RRULE:{rule}");
        let events = Home::with(&[("calendar/it.ics", &calendar(&[&event]))]).events(from, "2040-01-01");
        let days: Vec<_> = events.iter().take(4).map(|event| event.start.strftime("%y-%m-%d").to_string()).collect();
        assert_eq!(days.join(" "), wanted, "{rule}");
    };
    let from_start = |start, rule, wanted| check(start, rule, "2027-01-01", wanted);
    from_start("20270310", "FREQ=DAILY;INTERVAL=10;COUNT=3", "27-03-10 27-03-20 27-03-30");
    from_start("20270310", "FREQ=DAILY;UNTIL=20270311", "27-03-10 27-03-11");
    from_start("20270310", "FREQ=DAILY;UNTIL=20270312T135959Z", "27-03-10 27-03-11");
    from_start("20270302", "FREQ=WEEKLY;INTERVAL=2;BYDAY=TU,SU", "27-03-02 27-03-07 27-03-16 27-03-21");
    from_start("20270302", "FREQ=WEEKLY;INTERVAL=2;BYDAY=TU,SU;WKST=SU", "27-03-02 27-03-14 27-03-16 27-03-28");
    from_start("20270131", "FREQ=MONTHLY", "27-01-31 27-03-31 27-05-31 27-07-31");
    from_start("20270131", "FREQ=MONTHLY;BYMONTHDAY=-1", "27-01-31 27-02-28 27-03-31 27-04-30");
    from_start("20270129", "FREQ=MONTHLY;BYDAY=-1FR", "27-01-29 27-02-26 27-03-26 27-04-30");
    from_start("20270129", "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1", "27-01-29 27-02-26 27-03-31 27-04-30");
    from_start("20280229", "FREQ=YEARLY", "28-02-29 32-02-29 36-02-29");
    from_start("20271125", "FREQ=YEARLY;BYMONTH=11;BYDAY=4TH", "27-11-25 28-11-23 29-11-22 30-11-28");
    from_start("20270104", "FREQ=YEARLY;BYWEEKNO=1;BYDAY=MO", "27-01-04 28-01-03 29-01-01 29-12-31");
    from_start("20270310", "FREQ=HOURLY;INTERVAL=10;COUNT=4", "27-03-10 27-03-10 27-03-11 27-03-11");
    from_start("20270310", "FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30;COUNT=2", "27-03-10");
    from_start("20270310", "FREQ=YEARLY;INTERVAL=4000000000", "27-03-10");
    check("16010101", "FREQ=WEEKLY;INTERVAL=3", "2027-03-01", "27-03-01 27-03-22 27-04-12 27-05-03");
}

#[test]
fn expansion_is_bounded() {
    let home = Home::with(&[("calendar/it.ics", &calendar(&["DTSTART:20270101T000000Z|RRULE:FREQ=MINUTELY"]))]);
    assert_eq!(home.events("2026-01-01", "9000-01-01").len(), 20_000);
}

#[test]
fn exceptions_and_overrides_apply() {
    let check = |extra: &str, others: &[&str], wanted: &[&str]| {
        let master =
            format!("SUMMARY:A|DTSTART;TZID={ZONE}:20270303T090000|DURATION:PT1H|RRULE:FREQ=WEEKLY;COUNT=3{extra}");
        let mut home = Home::with(&[("calendar/it.ics", &calendar(&[others, &[&master]].concat()))]);
        assert_eq!(home.march(), wanted, "{extra} {others:?}");
        assert_eq!(home.store.take_warnings(), [""; 0]);
    };
    let [first, second, third] = ["03 09:00-10:00 A", "10 09:00-10:00 A", "17 09:00-10:00 A"];
    check("|EXDATE:20270310T140000Z,20270317T130000Z", &[], &[first]);
    check("|EXDATE;VALUE=DATE:20270303", &[], &[second, third]);
    check("|RDATE;VALUE=PERIOD:20270320T160000Z/PT2H", &[], &[first, second, third, "20 12:00-14:00 A"]);
    check("|STATUS:CANCELLED", &[], &[]);
    check("", &["RECURRENCE-ID:20270310T140000Z|STATUS:CANCELLED"], &[first, third]);
    let moved = "SUMMARY:B|DTSTART:20270311T150000Z|DURATION:PT30M|RECURRENCE-ID";
    check("", &[&format!("{moved}:20270310T140000Z")], &[first, "11 10:00-10:30 B", third]);
    check(
        "",
        &[&format!("{moved};RANGE=THISANDFUTURE:20270310T140000Z")],
        &[first, "11 10:00-10:30 B", "18 10:00-10:30 B"],
    );
}

#[test]
fn a_zone_that_only_its_file_defines_changes_its_clocks() {
    let zone = "BEGIN:VTIMEZONE|TZID:Home office|\
        BEGIN:STANDARD|DTSTART:16010101T030000|TZOFFSETFROM:+0200|TZOFFSETTO:+0100|\
        RRULE:FREQ=YEARLY;BYMONTH=10;BYDAY=-1SU|END:STANDARD|\
        BEGIN:DAYLIGHT|DTSTART:16010101T020000|TZOFFSETFROM:+0100|TZOFFSETTO:+0200|\
        RRULE:FREQ=YEARLY;BYMONTH=3;BYDAY=-1SU|END:DAYLIGHT|END:VTIMEZONE|END:VCALENDAR";
    let events = calendar(&["SUMMARY:A|DTSTART;TZID=Home office:20270309T150000|RRULE:FREQ=WEEKLY"]);
    let mut home = Home::with(&[]);
    assert_eq!(home.import(events.replace("END:VCALENDAR", &zone.replace('|', "\n"))), "1 event added");
    assert_eq!(home.march(), ["09 09:00-09:00 A", "16 10:00-10:00 A", "23 10:00-10:00 A", "30 09:00-09:00 A"]);
}

#[test]
fn what_is_not_understood_is_reported_and_the_event_kept() {
    for (event, wanted) in [
        ("DTSTART;TZID=Atlantis:20270310T090000", "the time zone \"Atlantis\" is unknown, so local time is used"),
        ("DTSTART:20270310T090000|RRULE:FREQ=OFTEN", "ignored the RRULE of \"A\": FREQ=OFTEN is not supported"),
    ] {
        let mut home = Home::with(&[("calendar/it.ics", &calendar(&[&format!("SUMMARY:A|{event}")]))]);
        assert_eq!(home.march(), ["10 09:00-09:00 A"]);
        assert_eq!(home.store.take_warnings(), [format!("{}: {wanted}", home.path("calendar/it.ics").display())]);
    }
}

#[test]
fn a_window_includes_its_start_and_not_its_end() {
    let mut home = Home::with(&[]);
    home.apply(add(event("Long", "2027-03-01", "2027-03-20")));
    home.apply(add(event("Before", "2027-03-10T09:00", "2027-03-10T10:00")));
    home.apply(add(event("Instant", "2027-03-10T10:00", "2027-03-10T10:00")));
    home.apply(add(event("After", "2027-03-10T11:00", "2027-03-10T12:00")));
    let events = home.events("2027-03-10T10:00", "2027-03-10T11:00");
    assert_eq!(Vec::from_iter(events.iter().map(|event| &event.title)), ["Long", "Instant"]);
}
