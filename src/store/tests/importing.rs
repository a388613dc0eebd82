//! Exports as other programs make them: Takeout, Apple Mail, tables of contacts, zips and newer versions of events.

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;

use super::*;

const SEPARATOR: &str = "From 1@xxx Tue Mar 09 13:00:00 +0000 2027\n";

fn zipped(files: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn card(lines: &str) -> String {
    format!("BEGIN:VCARD|VERSION:3.0|{lines}|END:VCARD|").replace('|', "\r\n")
}

fn place(home: &Home, id: &str) -> String {
    let message = home.store.messages().iter().find(|message| message.id == id).unwrap();
    let marks = [(message.unread, " unread"), (message.flagged, " flagged"), (message.answered, " answered")];
    message.folder.name().to_owned() + &String::from_iter(marks.iter().filter(|mark| mark.0).map(|mark| mark.1))
}

#[test]
fn takeout_s_labels_become_folders_and_flags() {
    let cases = [
        ("Inbox,Unread,Category Updates", "Inbox unread"),
        ("Sent", "Sent"),
        ("Archived,Opened,Starred,Important", "Archive flagged"),
        ("Inbox,Trash", "Trash"),
        ("Spam,Unread", "Junk unread"),
        ("Archived,\"Bills, paid\",\n Opened", "Bills, paid"),
        ("Opened,Work/Big\u{a0}clients", "Work/Big clients"),
        ("work/big clients", "Work/Big clients"),
        ("=?UTF-8?Q?Posteingang,Ge=C3=B6ffnet,Kategorie=C2=A0Werbung?=", "Inbox"),
        ("=?UTF-8?Q?Bo=C3=AEte=C2=A0de_r=C3=A9ception,Non=C2=A0lus?=", "Inbox unread"),
        ("../../out", "Archive"),
        ("", "Archive"),
    ];
    let message = |(at, (labels, _))| format!("{SEPARATOR}X-Gmail-Labels: {labels}\n{}\n", mail(&format!("m{at}")));
    let mbox: String = cases.into_iter().enumerate().map(message).collect();
    let dan = card("FN:Dan|EMAIL:dan@example.com");
    let takeout = zipped(&[
        ("Takeout/Mail/All mail Including Spam and Trash.mbox", &mbox),
        ("Takeout/Calendar/Sam.ics", &calendar(&["SUMMARY:Choir|DTSTART:20270311"])),
        ("Takeout/Contacts/All Contacts/All Contacts.vcf", &dan),
        ("Takeout/Contacts/My Contacts/My Contacts.vcf", &dan),
        ("Takeout/archive_browser.html", "<html>"),
    ]);
    let mut home = Home::with(&[]);
    let report = "12 messages added; 1 event added; 1 contact added, 1 already there; 1 skipped\n";
    assert_has(&home.import(&takeout), &[report, "archive_browser.html: skipped", "\"../../out\" can't be the name"]);
    for (at, (labels, wanted)) in cases.into_iter().enumerate() {
        assert_eq!(place(&home, &format!("m{at}")), wanted, "{labels}");
    }
    assert_has(&home.import(&takeout), &["0 messages added, 12 already there; 0 events added"]);
}

#[test]
fn a_zip_s_names_are_never_paths_and_its_size_is_bounded() {
    let mut home = Home::with(&[]);
    let outside = home.path("outside.vcf").display().to_string();
    let zip = zipped(&[(&outside, &card("FN:Dan|UID:../../dan")), ("../../up.eml", &mail("a"))]);
    assert_eq!(home.import(&zip), "1 message added; 1 contact added");
    assert_eq!((home.files().len(), home.path("outside.vcf").exists()), (2, false));

    let claiming = |size: u32| {
        let mut zip = zipped(&[("a.eml", &mail("b"))]);
        let directory = zip.windows(4).position(|mark| mark == b"PK\x01\x02").unwrap();
        zip[directory + 24..][..4].copy_from_slice(&size.to_le_bytes());
        zip[22..26].copy_from_slice(&size.to_le_bytes());
        zip
    };
    assert_has(&home.import(claiming(2 << 30)), &["it expands to 2.0 GiB"]);
    assert_has(&home.import(claiming(10)), &["a.eml: skipped"]);
    assert_has(&home.import(zipped(&[("photo.jpg", "\u{1}\u{2}")])), &["photo.jpg: skipped"]);
    assert_eq!(home.files().len(), 2);
}

#[test]
fn apple_mail_s_mailboxes_keep_their_names_and_flags() {
    let list = "<?xml version=\"1.0\"?>\n<plist><dict>\n\t<key>flags</key>\n\t<integer>8590195733</integer>\n</dict></plist>\n";
    let export = Home::with(&[
        ("export/Sent Messages.mbox/mbox", &format!("{SEPARATOR}{}", mail("a"))),
        ("export/Sent Messages.mbox/table_of_contents", "\0\r"),
        ("export/Home.mbox/Bills.mbox/Data/Messages/7.emlx", &format!("{:<10}\n{}{list}", mail("b").len(), mail("b"))),
        ("export/Home.mbox/Bills.mbox/Data/Attachments/7/2/a.ics", &calendar(&["DTSTART:20270311"])),
    ]);
    let mut home = Home::with(&[]);
    assert_eq!(home.import_path(&export.path("export")), "2 messages added");
    assert_eq!([place(&home, "a"), place(&home, "b")], ["Sent unread", "Home/Bills flagged answered"]);
    assert_eq!(home.only("mail/.Home.Bills/").1, mail("b"));
}

#[test]
fn an_mbox_is_cut_the_same_whatever_the_length_of_its_lines() {
    let long = "x".repeat(1 << 16);
    let first = format!("{}{long}From a\nSubject: no\n>>From b\n", mail("a"));
    let mut home = Home::with(&[]);
    let report = home.import(format!("\u{feff}{SEPARATOR}{first}{SEPARATOR}X-Unknown: 1\n\n{SEPARATOR}{}", mail("b")));
    assert_eq!(report, "2 messages added; 1 skipped\nskipped message 2: it is not a mail message");
    assert!(home.files().into_values().any(|bytes| bytes == first.replace(">>From", ">From").as_bytes()));
}

#[test]
fn tables_of_contacts_are_read_as_their_programs_save_them() {
    let google = "First Name,Last Name,Organization Name,Labels,E-mail 1 - Label,E-mail 1 - Value,Phone 1 - Value,\
                  Address 1 - Street,Address 1 - City\n\
                  Zoë,Roy,Acme,* myContacts,* Home,zoe@example.org ::: z@example.org,555-0101,1 Elm St,Boston\n";
    let outlook = "\"First Name\",\"Last Name\",\"Company\",\"Business Street\",\"Business City\",\"Mobile Phone\",\
                   \"Anniversary\",\"E-mail Address\",\"E-mail 2 Address\"\r\n\
                   \"Zoë\",\"Roy\",\"Acme\",\"1 Elm St\",\"Boston\",\"555-0101\",\"0/0/00\",\"zoe@example.org\",\"z@example.org\"\r\n";
    let utf16 = format!("\u{feff}{}", google.replace(',', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1 = outlook.chars().map(|c| c as u8).collect();
    let typed = format!("sep=;\nMy contacts\n\n{}\n;;;\n", google.replace(',', ";").replace("First ", "First\u{a0}"));
    for bytes in [google.into(), outlook.into(), utf16, latin1, typed.into_bytes(), google.replace('\n', "\r").into()] {
        let mut home = Home::with(&[]);
        assert_eq!(home.import(bytes), "1 contact added");
        let zoe = &home.store.people()[0];
        let found = [&zoe.name, &zoe.emails.join(" "), &zoe.phones.concat(), &zoe.company, &zoe.office];
        assert_eq!(found, ["Zoë Roy", "zoe@example.org z@example.org", "555-0101", "Acme", "1 Elm St, Boston"]);
        assert_eq!(home.import(outlook), "0 contacts added, 1 already there");
    }
}

#[test]
fn what_a_table_loses_is_named() {
    let table = "Name,Email,Phone,Shoe size\nAl,al at home,5.55E+09,9\nRoy, Jr,roy@example.org,555,9\n```\n\"Bo,bo@example.org\nCy,cy@example.org\n";
    let notes = [
        "1 contact added; 3 skipped",
        "line 2: \"al at home\"",
        "5.55E+09",
        "skipped line 3",
        "skipped line 4",
        "skipped line 5",
        "\"Shoe size\"",
    ];
    assert_has(&Home::with(&[]).import(table), &notes);
}

#[test]
fn namesakes_both_stay_and_neither_comes_twice() {
    let cards = ["ADR:;;1 Elm St;Boston;;;", "ADR:;;9 Oak Ave;Denver;;;", "EMAIL:john@example.org"];
    let cards = cards.map(|line| card(&format!("FN:John Smith|{line}")));
    // As release 0.1 imported the first.
    let mut home = Home::with(&[("contacts/john.vcf", &cards[0].replace("FN:", "UID:0123456789abcdef\r\nFN:"))]);
    assert_eq!(home.import(cards.concat()), "2 contacts added, 1 already there");
    assert_eq!(home.import(cards.concat()), "0 contacts added, 3 already there");
}

#[test]
fn a_higher_sequence_replaces_an_event_or_one_occurrence_and_can_be_undone() {
    let series = |sequence, day| format!("SUMMARY:A|SEQUENCE:{sequence}|DTSTART:202703{day}|RRULE:FREQ=WEEKLY;COUNT=2");
    let mut home = Home::with(&[("calendar/it.ics", &calendar(&[&series(1, 11)]))]);
    let reply = calendar(&[&series(5, 12)]).replace("VERSION:2.0", "METHOD:REPLY");
    for stale in [calendar(&[&series(0, 12)]), calendar(&[&series(1, 12)]), reply] {
        assert_eq!(home.import(stale), "0 events added, 1 already there");
    }
    let moved = calendar(&["SUMMARY:B|SEQUENCE:2|RECURRENCE-ID:20270318|DTSTART:20270319"]);
    assert_eq!(home.import(&moved), "0 events added, 1 updated");
    assert_eq!(home.march(), ["11-12 A", "19-20 B"]);
    assert_eq!(home.import(&moved), "0 events added, 1 already there");
    assert_eq!(home.import(calendar(&[&series(3, 15)])), "0 events added, 1 updated");
    assert_eq!(home.march(), ["15-16 A", "22-23 A"]);
    home.restart();
    home.store.undo().unwrap();
    assert_eq!(home.march(), ["11-12 A", "19-20 B"]);
}
