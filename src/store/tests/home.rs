//! Opening a home: the mock, the settings, bad files and other programs' changes.

use jiff::civil::{Weekday, time};

use super::*;
use crate::world::Settings;

#[test]
fn an_empty_home_gets_a_mock_world_around_today() {
    let mut home = Home::mock();
    assert_eq!(home.store.take_warnings(), [""; 0]);
    assert_eq!(home.store.user(), &address("Sam Rivera", "sam@example.com"));

    let today = home.events("2027-03-10", "2027-03-11");
    assert_eq!(Vec::from_iter(today.iter().map(|event| &event.title)), ["Standup", "Design review", "Budget review"]);
    assert_eq!(today[2].start, at("2027-03-10T15:00"));
    assert_eq!(today[2].attendees[0], address("Priya Nair", "priya.nair@example.com"));

    let person = |name| home.store.people().iter().find(|person| person.name == name).unwrap();
    assert_eq!(person("Jean Moreau").manager.as_deref(), Some("Marcus Lindqvist"));
    assert_eq!(person("Linda Rivera").nicknames, ["mum", "mom", "mother"]);

    let messages = home.store.messages();
    let count = |folder| messages.iter().filter(|message| message.folder == folder).count();
    assert_eq!([Folder::Inbox, Folder::Sent, Folder::Archive].map(count), [32, 11, 8]);
    assert_eq!((&messages[0].from.name[..], messages[0].unread), ("Dan Kowalski", true));
    assert!(messages[0].date < now().timestamp());
    let reply = home.message("lunch-3@mock.example.com");
    assert_eq!(reply.subject, "Re: Lunch soon?");
    assert_eq!(reply.references, ["lunch-1@mock.example.com", "lunch-2@mock.example.com"]);
    assert_eq!(home.message("numbers@mock.example.com").attachments, ["budget.csv"]);

    assert_eq!(Vec::from_iter(home.store.folders().iter().map(Folder::name)), ["Receipts", "Travel"]);
    assert_eq!(Vec::from_iter(home.store.calendars().into_iter().map(|one| one.name)), ["Work", "Personal"]);
    let open = home.store.invitations(&now()).into_iter().map(|one| (one.event.title, one.event.answer));
    assert_eq!(Vec::from_iter(open), [("Sales pipeline review".into(), None), ("Security training".into(), None)]);
    let lunch = home.events("2027-03-19T12:00", "2027-03-19T13:00").pop().unwrap();
    assert_eq!((lunch.title.as_str(), lunch.invited, lunch.responses.len()), ("Team lunch", true, 3));
    assert!(home.message("lunch-1@mock.example.com").answered);
}

#[test]
fn the_mock_has_no_clashes_on_any_day_of_the_week() {
    for day in 8..15 {
        let folder = TempDir::new().unwrap();
        let store = Store::open(&folder.path().join("a/b"), &at(&format!("2027-03-{day:02}T10:00"))).unwrap();
        let mut events = store.events(&at("2027-02-01"), &at("2027-05-01"));
        events.retain(|event| !event.all_day);
        assert_eq!(events.windows(2).find(|pair| pair[0].end > pair[1].start), None);
    }
}

#[test]
fn a_fill_that_was_broken_off_is_done_again() {
    let mut home = Home::mock();
    let names: Vec<_> = home.files().into_keys().collect();
    fs::rename(home.path("config.toml"), home.path(".filling")).unwrap();
    fs::write(home.path("contacts/dan.vcf"), "BEGIN:VC").unwrap();
    home.restart();
    assert_eq!(home.store.take_warnings(), [""; 0]);
    assert_eq!(Vec::from_iter(home.files().into_keys()), names);
}

#[test]
fn a_folder_with_other_files_is_left_alone() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("thesis.txt"), "").unwrap();
    let error = Store::open(folder.path(), &now()).err().unwrap().to_string();
    assert!(error.contains("has files but no config.toml"), "{error}");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn settings_are_read() {
    let config = "\u{feff}email = 'a@example.com'\r\nwork_starts = '8:30'\r\nwork_ends = 18:00:00\r\n\
                  week_starts = 'Sunday'\r\nday_first = true\r\nsignature = \"Sam\\nR\"\r\nmark_read = false\r\n\
                  tells_guests = 'server'\r\ndayfirst = 1";
    let mut home = Home::with(&[("config.toml", config)]);
    let (work_starts, work_ends) = (time(8, 30, 0, 0), time(18, 0, 0, 0));
    assert_eq!(
        home.store.settings(),
        &Settings {
            work_starts,
            work_ends,
            week_starts: Weekday::Sunday,
            day_first: true,
            signature: "Sam\nR".into(),
            marks_read: false,
            server_tells: true
        }
    );
    assert_eq!(home.store.take_warnings(), ["config.toml: `dayfirst` is not a setting, and is ignored"]);
    assert!(home.files().is_empty());
}

#[test]
fn a_bad_setting_is_named() {
    for (config, wanted) in [
        ("name = 'Sam'", "it needs a line such as: email"),
        ("email = 'sam'", "\"sam\" is not a mail address"),
        ("work_starts = 9", "`work_starts` must be a time such as \"09:00\", not 9"),
        ("email = 'a@example.com'\nwork_ends = '05:00'", "`work_starts` must be earlier than `work_ends`"),
        ("version = 2", "`version` must be 1, not 2"),
        ("email = sam", "line 1"),
    ] {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("config.toml"), config).unwrap();
        let error = format!("{:#}", Store::open(folder.path(), &now()).err().unwrap());
        assert!(error.contains("config.toml") && error.contains(wanted), "{error}");
    }
}

#[test]
fn a_bad_file_costs_one_warning() {
    let mut home = Home::with(&[
        ("mail/new/good", &mail("good")),
        ("mail/new/bad", "\0\0\0"),
        ("calendar/good.ics", &calendar(&["SUMMARY:Good|DTSTART:20270310"])),
        ("calendar/cut.ics", "BEGIN:VCALENDAR\nBEGIN:VEVENT\n"),
        ("calendar/date.ics", &calendar(&["SUMMARY:Bad|DTSTART:20270230"])),
        ("contacts/empty.vcf", ""),
    ]);
    home.store.refresh();
    let prefix = format!("{}/", home.folder.path().display());
    let mut warnings: Vec<_> = home.store.take_warnings().iter().map(|line| line.replace(&prefix, "")).collect();
    warnings.sort();
    let wanted = [
        "calendar/cut.ics: skipped: it stops before END:VEVENT",
        "calendar/date.ics: skipped \"Bad\": DTSTART: \"20270230\" is not a date",
        "contacts/empty.vcf: skipped: it has no BEGIN:VCARD",
        "mail/new/bad: skipped: it is not a mail message",
    ];
    assert_eq!(warnings, wanted);
    assert_eq!((home.march(), home.store.messages().len()), (vec!["10-11 Good".to_owned()], 1));
}

#[test]
fn other_programs_changes_appear() {
    let mut home = Home::with(&[
        ("mail/new/one", &mail("one")),
        ("calendar/work/it.ics", &calendar(&["SUMMARY:Old|DTSTART:20270310"])),
        ("contacts/dan.vcf", "BEGIN:VCARD\nFN:Dan\nEND:VCARD"),
    ]);
    // Folders that have been still for a while are only looked into when their time changes.
    fs::File::open(home.path("mail/new")).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    home.store.refresh();

    fs::write(home.path("mail/new/two"), mail("two")).unwrap();
    fs::write(home.path("calendar/work/it.ics"), calendar(&["SUMMARY:Newer|DTSTART:20270311"])).unwrap();
    fs::remove_file(home.path("contacts/dan.vcf")).unwrap();
    home.store.refresh();
    assert_eq!(home.message("two").subject, "two");
    assert_eq!(home.march(), ["11-12 Newer"]);
    assert_eq!(home.store.people(), []);
}
