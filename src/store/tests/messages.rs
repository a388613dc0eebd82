//! Sending and filing mail.

use super::*;

pub fn draft() -> Letter {
    Letter {
        id: "new@example.com".into(),
        to: vec![address("Brückel, Tavian", "tavian@example.org"), address("", "dan@example.com")],
        cc: vec![address("Mei \"M\" Chen", "mei@example.com")],
        references: vec!["first@example.com".into(), "second@example.com".into()],
        subject: "Re: Café ☕".into(),
        date: now().timestamp(),
        text: "Naïve 👩‍👩‍👧 =41\n\n.\nFrom here".into(),
        ..Letter::default()
    }
}

#[test]
fn a_sent_message_reads_back_as_given() {
    let long = Letter { text: "word ".repeat(2000) + "end", subject: "long ".repeat(60) + "end", ..draft() };
    for message in [draft(), long, Letter { subject: "=?utf-8?Q?x?=".into(), ..draft() }] {
        let mut home = Home::with(&[]);
        home.apply(send(message.clone()));
        let [sent] = home.store.messages() else { panic!("not one message") };
        let Message { id, date, to, cc, bcc, subject, text, references, from, .. } = sent.clone();
        let [to, cc, bcc] = [to, cc, bcc].map(|list| list.to_vec());
        assert_eq!(
            Letter { id, date, to, cc, bcc, subject, text: text.to_string(), references, attachments: Vec::new() },
            message
        );
        assert_eq!(*from, address("Sam Rivera", "sam@example.com"));
        let (name, content) = home.only("mail/.Sent/cur/");
        assert!(name.ends_with(":2,S") && content.lines().all(|line| line.len() < 998), "{name}");
        assert!(content.starts_with("Date: Wed, 10 Mar 2027 10:00:00 -0500\n"), "{content}");
        assert!(content.contains("\nIn-Reply-To: <second@example.com>\n"), "{content}");
    }
}

#[test]
fn text_adds_no_header() {
    let sneaky = "x\r\nBcc: eve@example.com";
    let mut home = Home::with(&[]);
    let (to, references) = (vec![address(sneaky, "dan@example.com")], vec![sneaky.into()]);
    home.apply(send(Letter { id: sneaky.into(), subject: sneaky.into(), to, references, ..draft() }));
    assert!(!home.only("mail/").1.contains("\nBcc"));

    let message = Letter { to: vec![address("", "dan@example.com>, <eve@example.com")], ..draft() };
    assert!(home.store.apply(&[send(message)], "").unwrap_err().to_string().ends_with("is not a mail address."));
}

#[test]
fn undoing_a_move_that_was_uploaded_brings_back_no_uid() {
    let mut home = Home::with(&[("mail/cur/17.host,U=42:2,S", &mail("one"))]);
    home.apply(home.file("one", Folder::Archive));
    let name = home.only("mail/").0;
    fs::rename(home.path(&name), home.path(&name.replace(":2,", ",U=9:2,"))).unwrap();
    home.store.undo().unwrap();
    assert_eq!(home.only("mail/").0, name.replace(".Archive/", ""));
}

#[test]
fn moved_mail_loses_its_uid_and_keeps_its_flags() {
    let mut home = Home::with(&[("mail/cur/17.host,U=42:2,RSa", &mail("one"))]);
    let key = home.message("one").key;
    home.apply(Change::MarkUnread(key, true));
    home.apply(Change::Flag(key, true));
    assert_eq!(home.only("mail/").0, "mail/cur/17.host,U=42:2,FRa");

    home.store.apply(&[Change::Move(key, Folder::Archive), Change::MarkUnread(key, false)], "").unwrap();
    let (name, content) = home.only("mail/.Archive/cur/");
    assert!(name.ends_with(":2,FRSa") && !name.contains("U=") && !name.contains("17.host"), "{name}");
    assert_eq!((content, &home.store.message(key).unwrap().folder), (mail("one"), &Folder::Archive));
    assert!(home.path("mail/.Archive/new").is_dir() && home.path("mail/.Archive/tmp").is_dir());
}
