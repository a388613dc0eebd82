//! Creating, changing and deleting events.

use jiff::civil::{Weekday, date};

use super::*;
use crate::world::{Frequency, Repeat};

pub const WEEKLY: &str = "SUMMARY:A|DTSTART;TZID=America/New_York:20270303T090000|DURATION:PT1H|\
                      RRULE:FREQ=WEEKLY;BYDAY=WE;UNTIL=20270324T130000Z";

pub fn weekly(weekdays: &[Weekday]) -> Repeat {
    Repeat { frequency: Frequency::Weekly, interval: 1, weekdays: weekdays.into(), nth: None, count: None, until: None }
}

impl Home {
    pub fn with_events(events: &[&str]) -> Self {
        Self::with(&[("calendar/it.ics", &calendar(events))])
    }

    pub fn nth(&self, index: usize) -> Event {
        self.events("2027-03-01", "2027-04-01").remove(index)
    }

    pub fn editing(&self, index: usize, scope: Scope, change: impl FnOnce(&mut Event)) -> Change {
        edit(self.nth(index), scope, change)
    }

    pub fn reschedule(&mut self, index: usize, scope: Scope, start: &str, end: &str) {
        let all_day = !start.contains('T');
        self.apply(
            self.editing(index, scope, |event| (event.start, event.end, event.all_day) = (at(start), at(end), all_day)),
        );
    }

    pub fn delete(&mut self, index: usize, scope: Scope) {
        self.apply(Change::DeleteEvent { event: self.nth(index), scope });
    }
}

#[test]
fn a_new_event_reads_back_as_given() {
    let long = "Crêpes; jam, \\ and 🍋 ".repeat(9) + "too";
    let attendees = vec![address("Vogel, Ingrid", "ingrid@example.com"), address("", "dan@example.com")];
    for event in [
        Event {
            location: "Room: 4".into(),
            attendees,
            notes: "One\n\ntwo; three".into(),
            alarms: vec![-5, 0, 1440],
            transparent: true,
            ..event(&long, "2027-03-10T15:00", "2027-03-10T15:30")
        },
        event("Across the clock change", "2027-03-13", "2027-03-16"),
        Event {
            end: "2027-11-07T01:30-05:00[America/New_York]".parse().unwrap(),
            ..event("Late", "2027-11-07T01:00", "2027-11-08")
        },
    ] {
        let (mut home, event) = (Home::with(&[]), Event { id: "new".into(), ..event });
        home.apply(add(event.clone()));
        let [stored] = home.events("2027-01-01", "2028-01-01").try_into().unwrap();
        assert_eq!(
            Event { key: stored.key.clone(), version: stored.version, calendar: stored.calendar.clone(), ..event },
            stored
        );
        assert!(home.read("calendar/new.ics").lines().all(|line| line.len() <= 75));
    }
}

#[test]
fn a_new_series_starts_on_one_of_its_days_and_keeps_its_hour() {
    let mut home = Home::with(&[]);
    let repeat = Repeat { until: Some(date(2027, 3, 18)), ..weekly(&[Weekday::Monday, Weekday::Thursday]) };
    home.apply(add(Event { repeat: Some(repeat), ..event("Gym", "2027-03-10T21:00", "2027-03-10T22:00") }));
    let wanted = ["11 21:00-22:00 Gym", "15 21:00-22:00 Gym", "18 21:00-22:00 Gym"];
    assert_eq!(home.march(), wanted);

    // The VTIMEZONE alone is enough for a program that does not know the zone's name.
    let (name, content) = home.only("calendar");
    fs::write(home.path(&name), content.replace(ZONE, "Elsewhere")).unwrap();
    home.restart();
    assert_eq!((home.march(), home.store.take_warnings()), (wanted.map(String::from).into(), vec![]));
}

#[test]
fn text_adds_no_property_and_no_path() {
    let mut home = Home::with(&[]);
    let title = "Tea\r\nATTENDEE:mailto:eve@example.com";
    let attendees = vec![address("Dan\";ROLE=CHAIR\nURL:x", "dan@example.com")];
    home.apply(add(Event { id: "../../tea".into(), attendees, ..event(title, "2027-03-10", "2027-03-11") }));
    assert_eq!(home.only("calendar/").1.lines().count(), 12);
    assert_eq!(home.nth(0).attendees, [address("Dan\";ROLE=CHAIR URL:x", "dan@example.com")]);

    let change = home.editing(0, Scope::Series, |event| event.attendees.push(address("", "a@example.com\nURL:x")));
    assert_eq!(
        home.store.apply(&[change], "").unwrap_err().to_string(),
        "\"a@example.com URL:x\" is not a mail address."
    );
}

#[test]
fn a_new_event_never_replaces_one_with_its_id() {
    let mut home = Home::with_events(&["SUMMARY:Old|DTSTART:20270309"]);
    home.apply(add(Event { id: "it".into(), ..event("New", "2027-03-10", "2027-03-11") }));
    assert_eq!(home.march(), ["09-10 Old", "10-11 New"]);
    assert_ne!(home.nth(1).id, "it");
}

#[test]
fn an_edit_keeps_what_we_do_not_know() {
    let kept = "X-ODD;x=\"a:b\":one| two|ATTENDEE;PARTSTAT=ACCEPTED:MAILTO:dan@example.com";
    let alarm = "BEGIN:VALARM|TRIGGER:-PT5M|END:VALARM";
    let source =
        format!("SUMMARY:A|DTSTART;TZID=Europe/Paris:20270310T150000|{kept}|ATTENDEE:mailto:mei@example.com|{alarm}");
    let mut home = Home::with_events(&[&source]);
    home.apply(home.editing(0, Scope::Occurrence, |event| {
        (event.start, event.end) = (at("2027-03-11T10:00"), at("2027-03-11T11:00"));
        event.attendees[1] = address("Jean", "jean@example.com");
    }));
    let content = home.read("calendar/it.ics").replace("\r\n", "|");
    for wanted in [kept, alarm, "DTSTART;TZID=Europe/Paris:20270311T160000", "SEQUENCE:1"] {
        assert!(content.contains(wanted), "{wanted} in {content}");
    }
    assert_eq!(home.nth(0).attendees, [address("", "dan@example.com"), address("Jean", "jean@example.com")]);
}

#[test]
fn one_occurrence_changes_alone() {
    let mut home = Home::with_events(&[WEEKLY]);
    home.reschedule(1, Scope::Occurrence, "2027-03-11T14:00", "2027-03-11T14:30");
    home.apply(home.editing(1, Scope::Occurrence, |event| event.title = "B".into()));
    home.reschedule(2, Scope::Occurrence, "2027-03-17", "2027-03-18");
    home.delete(0, Scope::Occurrence);
    assert_eq!(home.march(), ["11 14:00-14:30 B", "17-18 A", "24 09:00-10:00 A"]);
    assert_eq!(home.nth(0).occurrence, Some(at("2027-03-10T09:00").timestamp()));

    let gone = home.editing(0, Scope::Occurrence, |event| event.title = "C".into());
    home.delete(0, Scope::Occurrence);
    assert_eq!(home.read("calendar/it.ics").matches("BEGIN:VEVENT").count(), 2);
    assert_eq!(home.refusal(gone), "stale");
    home.delete(1, Scope::Series);
    assert!(home.files().is_empty());
}

#[test]
fn several_occurrences_change_in_one_request() {
    let mut home = Home::with_events(&[WEEKLY]);
    let changes = [0, 2].map(|index| Change::DeleteEvent { event: home.nth(index), scope: Scope::Occurrence });
    home.store.apply(&changes, "").unwrap();
    assert_eq!(home.march(), ["10 09:00-10:00 A", "24 09:00-10:00 A"]);
}

#[test]
fn an_occurrence_in_a_skipped_hour_can_be_deleted() {
    let mut home =
        Home::with_events(&["SUMMARY:A|DTSTART;TZID=America/New_York:20270313T023000|RRULE:FREQ=DAILY;COUNT=3"]);
    home.delete(1, Scope::Occurrence);
    assert_eq!(home.march(), ["13 02:30-02:30 A", "15 02:30-02:30 A"]);
}

#[test]
fn a_series_moves_with_its_exceptions_and_its_end() {
    let mut home = Home::with_events(&[WEEKLY]);
    home.apply(home.editing(2, Scope::Occurrence, |event| event.title = "B".into()));
    home.delete(1, Scope::Occurrence);
    home.reschedule(0, Scope::Series, "2027-03-05T11:00", "2027-03-05T11:30");
    assert_eq!(home.march(), ["05 11:00-11:30 A", "19 11:00-11:30 B", "26 11:00-11:30 A"]);
    home.apply(home.editing(2, Scope::Series, |event| event.title = "C".into()));
    home.reschedule(2, Scope::Series, "2027-03-26", "2027-03-27");
    assert_eq!(home.march(), ["05-06 C", "19-20 C", "26-27 C"]);
}

#[test]
fn a_monthly_series_moves_to_another_weekday() {
    let mut home = Home::with_events(&["DTSTART:20270309|RRULE:FREQ=MONTHLY;BYDAY=2TU;COUNT=4|EXDATE:20270511"]);
    home.reschedule(0, Scope::Series, "2027-03-11", "2027-03-12");
    let days: Vec<_> = home.events("2027-01-01", "2028-01-01").iter().map(|event| event.start.date()).collect();
    assert_eq!(days, [date(2027, 3, 11), date(2027, 4, 8), date(2027, 6, 10)]);
}

#[test]
fn a_series_follows_the_occurrence_that_was_shown() {
    // The day before September's second Tuesday is its first Monday.
    let mut home = Home::with_events(&["SUMMARY:A|DTSTART:20260908|RRULE:FREQ=MONTHLY;BYDAY=2TU"]);
    home.reschedule(0, Scope::Series, "2027-03-08", "2027-03-09");
    assert_eq!(home.march(), ["08-09 A"]);
    assert_eq!(home.events("2026-01-01", "2027-01-01")[0].start, at("2026-09-14"));

    let mut home = Home::with_events(&[WEEKLY]);
    home.reschedule(0, Scope::Occurrence, "2027-03-05T09:00", "2027-03-05T10:00");
    home.reschedule(0, Scope::Series, "2027-03-01T09:00", "2027-03-01T10:00");
    assert_eq!(home.march(), ["01", "08", "15", "22"].map(|day| format!("{day} 09:00-10:00 A")));
}

#[test]
fn a_repeat_replaces_the_rule_or_starts_one() {
    for source in [WEEKLY, "SUMMARY:A|DTSTART:20270303T140000Z|DURATION:PT1H"] {
        let mut home = Home::with_events(&[source]);
        let repeat = Some(Repeat { count: Some(3), ..weekly(&[Weekday::Friday]) });
        home.apply(home.editing(0, Scope::Series, |event| event.repeat = repeat));
        assert_eq!(home.march(), ["05 09:00-10:00 A", "12 09:00-10:00 A", "19 09:00-10:00 A"]);
    }
}

#[test]
fn other_events_in_the_same_file_stay() {
    let other = "BEGIN:VEVENT\r\nSUMMARY:Other\r\nDTSTART:20270320\r\nEND:VEVENT\r\n";
    let content = calendar(&["SUMMARY:A|DTSTART:20270310"]).replace("END:VCALENDAR", &format!("{other}END:VCALENDAR"));
    let mut home = Home::with(&[("calendar/it.ics", &content)]);
    home.delete(0, Scope::Occurrence);
    assert_eq!(home.read("calendar/it.ics"), format!("BEGIN:VCALENDAR\r\nVERSION:2.0\r\n{other}END:VCALENDAR\r\n"));
}
