//! A home large enough for an index answers as one without.

use super::*;
use crate::world::{Section, stem, words};

const COUNT: usize = 1010;
const WORDS: [&str; 6] = ["trombone", "haircut", "cafe", "700", "zebra", "dan"];

fn letter(number: usize) -> String {
    let subject = ["Haircut", "Invoice due", "Re: hello", "News"].get(number % 300).unwrap_or(&"Other");
    let text = if number.is_multiple_of(350) { "Café TROMBONE." } else { "Nothing" };
    let date = format!("9 Mar 2027 {:02}:{:02} +0000", number / 60, number % 60);
    format!(
        "From: Dan <dan@example.com>\n{}Message-ID: <{number}>\nSubject: {subject}\nDate: {date}\n\n{text} number {number}\n",
        ["", "To: a@example.org, Dan <dan@example.com>\n", "To: b@example.org\nCc: a@example.org\n"][number % 3]
    )
}

fn large() -> Home {
    let letters = (0..COUNT).map(|number| (format!("mail/cur/{number}:2,S"), letter(number)));
    let events = (0..250).map(|number| {
        let rule = if number == 0 { "|RRULE:FREQ=YEARLY" } else { "" };
        let file = calendar(&[&format!("SUMMARY:Day {number}|DTSTART:{}0310{rule}", 1900 + number)]);
        (format!("calendar/{number}.ics"), file.replace("UID:it", &format!("UID:{number}")))
    });
    let files: Vec<_> = letters.chain(events).collect();
    Home::with(&Vec::from_iter(files.iter().map(|(name, content)| (name.as_str(), content.as_str()))))
}

/// Compares the store's answers with those from the same files read plainly.
#[track_caller]
fn check(home: &mut Home) {
    home.store.refresh();
    let read = |(file, message): (&crate::store::mail::MailFile, &Message)| {
        let plain = crate::store::mail::read(&fs::read(file.path()).unwrap(), jiff::Timestamp::now).unwrap();
        Message {
            key: message.key,
            answered: message.answered,
            folder: message.folder.clone(),
            unread: message.unread,
            flagged: message.flagged,
            ..plain
        }
    };
    let messages: Vec<_> = home.store.mail.files().map(read).collect();
    assert_eq!(messages.len(), walk(&home.path("mail")).len());
    assert!(messages == home.store.messages());
    assert!(messages.iter().all(|message| home.store.message(message.key) == Some(message)));
    for (section, word) in WORDS.into_iter().flat_map(|word| [(Section::Heading, word), (Section::Text, word)]) {
        let found = home.store.mentioning(section, word, &|other| other == word);
        for (indexed, plain) in home.store.messages().iter().zip(&messages) {
            let heading = [plain.heading(), words(&plain.from.email)].concat();
            let all = if let Section::Heading = section { heading } else { words(&plain.text) };
            assert!(found.by(indexed).is_none_or(|has| has == all.iter().any(|other| other == word)), "{word}");
        }
    }
    assert_eq!(home.march(), ["10-11 Day 0", "10-11 Day 127"]);
    assert_eq!(home.store.take_warnings(), [""; 0]);
}

#[test]
fn the_index_follows_changes_and_is_rebuilt_when_damaged() {
    let mut home = large();
    assert!(home.store.messages().iter().all(|message| message.text.key().is_some()));
    let found = home.store.mentioning(Section::Text, "trombones", &|word| stem(word) == stem("trombones"));
    assert_eq!(home.store.messages().iter().filter(|message| found.by(message) == Some(true)).count(), 3);
    #[cfg(unix)]
    for (name, mode) in [("index", 0o700), ("index/mail", 0o600), ("index/calendar", 0o600)] {
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&home.path(name).metadata().unwrap()) & 0o777, mode);
    }
    home.restart();
    check(&mut home);

    fs::rename(home.path("mail/cur/350:2,S"), home.path("mail/cur/350:2,FS")).unwrap();
    fs::remove_file(home.path("mail/cur/700:2,S")).unwrap();
    fs::write(home.path("mail/cur/late:2,"), letter(1050)).unwrap();
    home.apply(home.file("0", Folder::Archive));
    home.apply(home.file("1", Folder::Own("Kept".into())));
    assert_eq!(home.import(letter(5)), "0 messages added, 1 already there");
    check(&mut home);

    // Enough changes for the next start to save the index anew.
    let saved = fs::read(home.path("index/mail")).unwrap();
    for number in 400..520 {
        fs::rename(home.path(&format!("mail/cur/{number}:2,S")), home.path(&format!("mail/cur/{number}:2,RS")))
            .unwrap();
    }
    home.restart();
    assert_ne!(fs::read(home.path("index/mail")).unwrap(), saved);
    home.restart();
    check(&mut home);

    for name in ["index/mail", "index/calendar"] {
        let mut bytes = fs::read(home.path(name)).unwrap();
        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
        fs::write(home.path(name), bytes).unwrap();
    }
    home.restart();
    check(&mut home);

    fs::remove_dir_all(home.path("index")).unwrap();
    home.store = Store::open_read_only(home.folder.path(), &now()).unwrap();
    check(&mut home);
    assert!(!home.path("index").exists());
}

#[test]
fn an_index_that_is_cut_short_loses_no_message() {
    let mut home = large();
    let bytes = fs::read(home.path("index/mail")).unwrap();
    fs::write(home.path("index/mail"), &bytes[..bytes.len() - 1]).unwrap();
    home.restart();
    check(&mut home);
}

#[test]
fn damaged_words_are_found_out_by_a_search_and_indexed_anew() {
    let mut home = large();
    let mut bytes = fs::read(home.path("index/mail")).unwrap();
    let at = bytes.windows(8).position(|word| word == b"trombone").unwrap();
    bytes[at + 1] ^= 1;
    fs::write(home.path("index/mail"), bytes).unwrap();
    let verdicts = |home: &Home| {
        let found = home.store.mentioning(Section::Text, "trombone", &|word| word == "trombone");
        [None, Some(true)].map(|verdict| home.store.messages().iter().filter(|one| found.by(one) == verdict).count())
    };
    home.restart();
    assert_eq!(verdicts(&home), [COUNT, 0]);
    check(&mut home);
    assert_eq!(verdicts(&home), [0, 3]);
    home.restart();
    assert_eq!(verdicts(&home), [0, 3]);
}

#[test]
fn filing_without_a_listing_misses_nothing_that_another_program_did() {
    let mut home = large();
    home.apply(home.file("0", Folder::Archive));
    fs::remove_file(home.path("mail/cur/5:2,S")).unwrap();
    home.apply(home.file("1", Folder::Archive));
    check(&mut home);

    // A change within the same tick of the folder's time shows once that has settled.
    let folder = fs::File::open(home.path("mail/cur")).unwrap();
    let time = folder.metadata().unwrap().modified().unwrap();
    fs::write(home.path("mail/cur/late:2,"), letter(1050)).unwrap();
    folder.set_modified(time).unwrap();
    std::thread::sleep(std::time::Duration::from_millis(2100));
    check(&mut home);
}

#[test]
fn a_small_home_has_no_index() {
    assert!(!Home::mock().path("index").exists());
}
