//! Several calendars, events' details and rules, and changes from one day on.

use jiff::civil::{Weekday, date};

use super::events::{WEEKLY, weekly};
use super::*;
use crate::world::{Attendance, Frequency, MemoryWorld, Repeat};

fn names(home: &Home) -> Vec<String> {
    let name = |one: crate::world::Calendar| format!("{}{}", one.name, if one.read_only { " (read-only)" } else { "" });
    home.store.calendars().into_iter().map(name).collect()
}

fn synced(settings: &str) -> Home {
    Home::with(&[
        ("config.toml", &format!("email = 'sam@example.com'\n{settings}\n[calendar]\npaths = ['dav']")),
        ("dav/a1/displayname", "Birthdays\r\n"),
        ("dav/a1/it.ics", &calendar(&["SUMMARY:Mum|DTSTART:20270310"])),
        ("dav/b2/displayname", "Home"),
        ("dav/work/color", "#123456"),
    ])
}

#[test]
fn new_events_go_to_the_chosen_calendar_or_else_the_first_that_can_be_written() {
    let mut home = synced("read_only_calendars = ['birthdays']");
    assert_eq!(names(&home), ["Home", "work", "Birthdays (read-only)"]);
    home.apply(add(Event { id: "tea".into(), ..event("Tea", "2027-03-11", "2027-03-12") }));
    assert!(home.path("dav/b2/tea.ics").exists());
    let birthdays = home.nth(0).calendar;
    for change in [
        home.editing(0, Scope::Series, |it| it.title.push('!')),
        home.editing(1, Scope::Series, |it| it.calendar = birthdays),
    ] {
        assert_eq!(home.refusal(change), "The calendar Birthdays is read-only.");
    }
    assert_eq!(names(&synced("default_calendar = 'Work'")), ["work", "Birthdays", "Home"]);
    assert_eq!(synced("default_calendar = 'Gym'").store.take_warnings(), ["config.toml: there is no calendar \"Gym\""]);
    assert_eq!(names(&Home::with(&[("calendar/Work/color", "")])), ["calendar", "Work"]);
}

#[test]
fn a_series_moves_to_another_calendar_whole() {
    let mut home = Home::with(&[
        ("calendar/it.ics", &calendar(&[&format!("{WEEKLY}|X-OWN:kept")])),
        ("calendar/work/displayname", "Work"),
    ]);
    let (files, work) = (home.files(), home.store.calendars()[1].id.clone());
    let moved = home.editing(1, Scope::Occurrence, |event| event.calendar = work.clone());
    home.store.apply(&[moved, Change::DeleteEvent { event: home.nth(3), scope: Scope::Occurrence }], "").unwrap();
    assert_eq!(
        Vec::from_iter(home.events("2027-03-01", "2027-04-01").into_iter().map(|event| event.calendar)),
        vec![work; 3]
    );
    assert!(!home.path("calendar/it.ics").exists() && home.read("calendar/work/it.ics").contains("X-OWN:kept"));
    home.store.undo().unwrap();
    assert_eq!(home.files(), files);
}

#[test]
fn a_change_touches_the_file_that_was_shown_and_only_as_it_was_shown() {
    let [one, other] = ["SUMMARY:A|DTSTART:20270310", "SUMMARY:B|DTSTART:20270311"].map(|event| calendar(&[event]));
    let mut home = Home::with(&[("calendar/a.ics", &one), ("calendar/b.ics", &other)]);
    let (shown, rename) = (home.nth(0), home.editing(0, Scope::Series, |event| event.title = "C".into()));
    assert_eq!(home.store.occurrences(&shown.key, &at("2027-03-01"), &at("2027-04-01")), [shown]);
    home.delete(1, Scope::Series);
    assert_eq!(home.only("calendar").1, one);
    fs::write(home.path("calendar/a.ics"), one.replace("0310", "0315")).unwrap();
    assert_eq!(home.refusal(rename), "stale");
}

#[test]
fn details_are_read_and_the_users_other_addresses_are_theirs() {
    let source = "DTSTART:20270310T150000Z|DURATION:PT1H|DESCRIPTION:One\\nTwo\\, three|URL:https://example.org/about|\
                  X-GOOGLE-CONFERENCE:https://example.org/join|TRANSP:TRANSPARENT|ORGANIZER:mailto:ken@example.org|\
                  ATTENDEE;PARTSTAT=TENTATIVE:mailto:S@example.org|ATTENDEE;CN=\"Di ^'D^' Ro\";PARTSTAT=DECLINED:mailto:Di@example.org|\
                  BEGIN:VALARM|TRIGGER:-P1D|END:VALARM|BEGIN:VALARM|TRIGGER;RELATED=END:-PT70M|END:VALARM|\
                  BEGIN:VALARM|TRIGGER;VALUE=DATE-TIME:20270310T143000Z|END:VALARM|BEGIN:VALARM|ACTION:NONE|TRIGGER:PT0S|END:VALARM";
    let card = "BEGIN:VCARD\nFN:Sam\nEMAIL:s@example.org\nEMAIL:sam@example.com\nEND:VCARD";
    let mut home = Home::with(&[("calendar/it.ics", &calendar(&[source])), ("contacts/sam.vcf", card)]);
    let event = home.nth(0);
    assert_eq!((event.notes.as_str(), event.link.as_str()), ("One\nTwo, three", "https://example.org/join"));
    assert_eq!(
        (event.alarms, event.transparent, event.answer),
        (vec![10, 30, 1440], true, Some(Attendance::Tentative))
    );
    assert_eq!(event.attendees, [address("", "ken@example.org"), address("Di \"D\" Ro", "Di@example.org")]);
    assert_eq!(event.responses, [("di@example.org".into(), Attendance::Declined)]);

    home.apply(
        home.editing(0, Scope::Series, |it| {
            (it.alarms, it.transparent, it.notes) = (vec![5, 10], false, String::new())
        }),
    );
    assert_eq!((home.nth(0).alarms, home.nth(0).transparent), (vec![5, 10], false));
    assert_has(&home.read("calendar/it.ics"), &["RELATED=END:-PT70M", "ACTION:NONE", "!DESCRIPTION:One", "!SEQUENCE"]);
}

#[test]
fn plain_rules_are_read_as_the_user_sees_them() {
    let monthly = |nth| Repeat { frequency: Frequency::Monthly, nth, ..weekly(&[Weekday::Wednesday]) };
    for (start, rule, wanted) in [
        (":20270310", "MONTHLY;BYDAY=2WE", Some(monthly(Some(2)))),
        (":20270331", "MONTHLY;BYDAY=WE;BYSETPOS=-1", Some(monthly(Some(-1)))),
        (
            ":20270310",
            "MONTHLY;BYMONTHDAY=10;COUNT=3",
            Some(Repeat { count: Some(3), weekdays: vec![], ..monthly(None) }),
        ),
        (
            ":20270310T150000Z",
            "WEEKLY;UNTIL=20270324T145959Z",
            Some(Repeat { until: Some(date(2027, 3, 23)), ..weekly(&[]) }),
        ),
        (";TZID=Asia/Tokyo:20270310T080000", "WEEKLY;BYDAY=WE", Some(weekly(&[Weekday::Tuesday]))),
        (":20270310", "MONTHLY;BYMONTHDAY=10,20", None),
        (":20270310", "YEARLY;BYMONTH=3;BYDAY=2WE", None),
    ] {
        assert_eq!(Home::with_events(&[&format!("DTSTART{start}|RRULE:FREQ={rule}")]).nth(0).repeat, wanted, "{rule}");
    }
}

#[test]
fn a_change_from_one_day_on_leaves_the_past_alone() {
    let moved = "SUMMARY:Late|RECURRENCE-ID:20270324T130000Z|DTSTART:20270324T150000Z|DURATION:PT1H";
    let series = WEEKLY.replace("UNTIL=20270324T130000Z", "COUNT=5|EXDATE:20270317T130000Z");
    let mut home = Home::with_events(&[&series, moved]);
    home.reschedule(1, Scope::Onward, "2027-03-11T10:00", "2027-03-11T10:30");
    assert_eq!(home.march(), ["03 09:00-10:00 A", "11 10:00-10:30 A", "25 10:00-10:30 Late"]);
    assert_eq!(Vec::from_iter(home.events("2027-04-01", "2028-01-01").iter().map(|event| event.start.day())), [1]);
    assert_ne!(home.nth(0).id, home.nth(1).id);
    assert_has(&home.read("calendar/it.ics"), &["UNTIL=20270310T135959Z", "!COUNT", "!EXDATE", "!Late"]);

    home.delete(2, Scope::Onward);
    assert_eq!(home.events("2027-01-01", "2028-01-01").len(), 2);
    home.delete(1, Scope::Onward);
    assert_eq!(home.only("calendar").0, "calendar/it.ics");
}

#[test]
fn thousands_of_series_in_one_file_go_in_one_change() {
    let event = |number| format!("BEGIN:VEVENT\nUID:{number}\nDTSTART:20270301\nRRULE:FREQ=DAILY\nEND:VEVENT\n");
    let events = String::from_iter((0..3000).map(event));
    let mut home = Home::with(&[("calendar/all.ics", &format!("BEGIN:VCALENDAR\n{events}END:VCALENDAR\n"))]);
    let all = home.events("2027-03-10", "2027-03-11").into_iter().skip(1);
    home.store
        .apply(&Vec::from_iter(all.map(|event| Change::DeleteEvent { event, scope: Scope::Series })), "")
        .unwrap();
    assert_eq!(home.read("calendar/all.ics").matches("BEGIN:VEVENT").count(), 1);
}

#[test]
fn a_zone_that_is_only_hinted_at_gets_a_warning() {
    for (zone, hour) in
        [("Etc/Unknown", None), ("(GMT+00:30) Custom", None), ("(UTC+04:00) Abu Dhabi, Muscat", Some(6))]
    {
        let mut home = Home::with_events(&[&format!("DTSTART;TZID=\"{zone}\":20270310T150000")]);
        assert_eq!(
            (home.nth(0).start.hour(), home.store.take_warnings().is_empty()),
            (hour.unwrap_or(15), hour.is_some())
        );
    }
}

#[test]
fn positions_count_within_each_hour_of_an_hourly_rule() {
    let home = Home::with_events(&["DTSTART:20270311T094000|RRULE:FREQ=HOURLY;BYMINUTE=0,20,40;BYSETPOS=-1;COUNT=3"]);
    assert_eq!(home.march(), ["09", "10", "11"].map(|hour| format!("11 {hour}:40-{hour}:40 ")));
}

/// The properties and the demonstrations run in memory, so that has to do what the files do.
#[test]
fn memory_and_files_agree_on_every_change_to_a_series() {
    let last_friday =
        Repeat { frequency: Frequency::Monthly, nth: Some(-1), count: Some(3), ..weekly(&[Weekday::Friday]) };
    let rules =
        [Repeat { count: Some(6), interval: 2, ..weekly(&[Weekday::Monday, Weekday::Thursday]) }, last_friday.clone()];
    let later = |event: &mut Event, hours: i64| {
        let by = jiff::SignedDuration::from_hours(hours);
        (event.start, event.end) = (&event.start + by, &event.end + by);
    };
    let changes: [&dyn Fn(&mut Event); 5] = [
        &|event| later(event, 2),
        &|event| (event.title, event.notes, event.alarms, event.transparent) = ("B".into(), "N".into(), vec![5], true),
        &|event| event.attendees.push(address("Ken", "ken@example.org")),
        &|event| event.repeat = None,
        &|event| event.repeat = Some(Repeat { until: Some(date(2027, 5, 20)), ..weekly(&[Weekday::Saturday]) }),
    ];
    let (from, to) = (at("2027-03-01"), at("2027-09-01"));
    for (rule, scope) in
        rules.iter().flat_map(|rule| [Scope::Occurrence, Scope::Onward, Scope::Series].map(|scope| (rule, scope)))
    {
        for number in 0..=changes.len() {
            let outcome = |world: &mut dyn Ledger| {
                let new = Event {
                    repeat: Some(rule.clone()),
                    ..Event::new("it", "A", at("2027-03-10T09:00"), at("2027-03-10T10:00"))
                };
                world.apply(&[add(new)], "").unwrap();
                let event = world.events(&from, &to).remove(2);
                let delete = Change::DeleteEvent { event: event.clone(), scope };
                world
                    .apply(&[changes.get(number).map_or(delete.clone(), |change| edit(event, scope, change))], "")
                    .unwrap();
                assert_eq!(world.apply(&[delete], ""), Err(Refusal::Stale));
                let bare = |it: Event| {
                    (
                        it.start,
                        it.end,
                        it.title,
                        it.notes,
                        it.alarms,
                        it.transparent,
                        it.attendees,
                        it.repeat,
                        it.id == "it",
                    )
                };
                Vec::from_iter(world.events(&from, &to).into_iter().map(bare))
            };
            let mut memory = MemoryWorld::new(Address::default(), Vec::new(), Vec::new(), Vec::new());
            assert_eq!(
                outcome(&mut Home::with(&[]).store),
                outcome(&mut memory),
                "change {number}, {scope:?} of {rule:?}"
            );
        }
    }
}
