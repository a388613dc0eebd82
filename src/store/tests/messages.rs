//! Sending and filing mail.

use super::*;

pub fn draft() -> Message {
    Message {
        id: "new@example.com".into(),
        folder: Folder::Sent,
        from: address("Sam Rivera", "sam@example.com"),
        to: vec![address("Brückel, Tavian", "tavian@example.org"), address("", "dan@example.com")],
        cc: vec![address("Mei \"M\" Chen", "mei@example.com")],
        reply_to: Vec::new(),
        references: vec!["first@example.com".into(), "second@example.com".into()],
        subject: "Re: Café ☕".into(),
        date: now().timestamp(),
        text: "Naïve 👩‍👩‍👧 =41\n\n.\nFrom here".into(),
        attachments: Vec::new(),
        unread: false,
        flagged: false,
    }
}

#[test]
fn a_sent_message_reads_back_as_given() {
    let long = Message { text: ("word ".repeat(2000) + "end").into(), subject: "long ".repeat(60) + "end", ..draft() };
    for message in [draft(), long, Message { subject: "=?utf-8?Q?x?=".into(), ..draft() }] {
        let mut home = Home::with(&[]);
        home.apply(Change::Send(message.clone()));
        assert_eq!(home.store.messages(), [message]);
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
    home.apply(Change::Send(Message { id: sneaky.into(), subject: sneaky.into(), to, references, ..draft() }));
    assert!(!home.only("mail/").1.contains("\nBcc"));

    let message = Message { to: vec![address("", "dan@example.com>, <eve@example.com")], ..draft() };
    assert!(home.store.apply(&[Change::Send(message)], "").unwrap_err().0.ends_with("is not a mail address."));
}

#[test]
fn a_forward_carries_the_attachments() {
    let mut home = Home::mock();
    let Message { id: original, attachments, .. } = home.message("numbers@mock.example.com").clone();
    home.apply(Change::Forward { message: Message { attachments, ..draft() }, original });
    let (_, sent) = home.files().into_iter().find(|(name, _)| name.contains(".attendant")).unwrap();
    let attached = crate::store::mail::attachments(&sent).unwrap().remove(0);
    assert_eq!((&attached.name[..], &attached.kind[..]), ("budget.csv", "text/csv"));
    assert!(attached.bytes.starts_with(b"item,planned,spent"));
}

#[test]
fn moved_mail_loses_its_uid_and_keeps_its_flags() {
    let mut home = Home::with(&[("mail/cur/17.host,U=42:2,RSa", &mail("one"))]);
    home.apply(Change::File { id: "one".into(), folder: Folder::Inbox, unread: true, flagged: true });
    assert_eq!(home.only("mail/").0, "mail/cur/17.host,U=42:2,FRa");

    home.apply(Change::File { id: "one".into(), folder: Folder::Archive, unread: false, flagged: true });
    let (name, content) = home.only("mail/.Archive/cur/");
    assert!(name.ends_with(":2,FRSa") && !name.contains("U=") && !name.contains("17.host"), "{name}");
    assert_eq!((content, home.message("one").folder), (mail("one"), Folder::Archive));
    assert!(home.path("mail/.Archive/new").is_dir() && home.path("mail/.Archive/tmp").is_dir());
}

#[test]
fn filing_takes_the_inbox_copy_of_a_message_to_oneself() {
    let mut home = Home::with(&[("mail/new/a", &mail("one")), ("mail/.Sent/cur/b:2,S", &mail("one"))]);
    home.apply(file("one", Folder::Sent));
    home.apply(file("one", Folder::Trash));
    assert_eq!(home.only("mail/.Trash").1, mail("one"));
    assert_eq!(home.only("mail/.Sent").0, "mail/.Sent/cur/b:2,S");
}
