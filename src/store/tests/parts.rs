//! Attachments and drafts, and messages whose parts are odd.

use mail_builder::encoders::base64::Base64Encoder;

use super::messages::draft;
use super::*;
use crate::store::mail::{Attached, attachments};
use crate::world::{Attachment, Part};

/// A message with a text and these parts, each its headers and its content.
fn with_parts(id: &str, parts: &[(&str, &[u8])]) -> String {
    let encoded = |bytes| String::from_utf8(Base64Encoder::new().wrap_lines().encode(bytes).unwrap()).unwrap();
    let part =
        |(head, bytes): &(&str, _)| format!("--b\n{head}\nContent-Transfer-Encoding: base64\n\n{}\n", encoded(*bytes));
    let parts = String::from_iter(parts.iter().map(part));
    mail(id)
        .replace("\n\nHello\n", &format!("\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\nHello\n{parts}--b--\n"))
}

fn parts_of(message: &Message) -> Vec<Part> {
    let part = |(index, name): (usize, &String)| Part { message: message.key, index, name: name.clone() };
    message.attachments.iter().enumerate().map(part).collect()
}

fn forward(message: &Message) -> Letter {
    Letter { attachments: parts_of(message).into_iter().map(Attachment::Part).collect(), ..draft() }
}

fn sent(home: &Home) -> Vec<Attached> {
    attachments(home.only("mail/.Sent").1.as_bytes()).unwrap()
}

#[test]
fn a_forward_carries_each_part_byte_for_byte() {
    let parts: [(&str, &[u8]); 5] = [
        (
            "Content-Type: text/csv; charset=iso-8859-1\nContent-Disposition: attachment; filename=names.csv",
            b"Zo\xeb,1\r\nb \n",
        ),
        ("Content-Type: application/pdf", b"%PDF\n\0\xff"),
        ("Content-Type: image/png\nContent-Disposition: inline\nContent-ID: <logo@x>", b"\x89PNG\r\n"),
        ("Content-Type: message/rfc822", b"Subject: Inner\n\nText\n"),
        ("Content-Type: message/rfc822", b"Subject: Caf\xe9\n\nText"),
    ];
    let other = with_parts("same", &[(parts[0].0, b"a payslip")]);
    let mut home = Home::with(&[("mail/cur/a:2,", &with_parts("same", &parts)), ("mail/cur/b:2,", &other)]);
    let original = home.store.messages().iter().find(|message| message.attachments.len() > 1).unwrap();
    assert_eq!(original.attachments, ["names.csv", "part-3.pdf", "part-4.png", "part-5.eml", "part-6.eml"]);
    assert_eq!(original.text, "Hello");
    home.apply(send(forward(original)));
    let sent = sent(&home);
    assert_eq!(Vec::from_iter(sent.iter().map(|one| one.bytes.as_slice())), parts.map(|part| part.1));
    assert_eq!(sent[0].attributes, [("charset".into(), "iso-8859-1".into())]);
    assert_eq!((sent[2].id.as_deref(), sent[3].kind.as_str()), (Some("logo@x"), "message/rfc822"));
}

#[test]
fn a_file_is_found_by_its_words_and_attached_as_it_was_shown() {
    let mut home = Home::with(&[("desk/Q1 Report.txt", "Café\r\n"), ("desk/q2-report.pdf", ""), ("desk/report/x", "")]);
    let named = |home: &Home, name: &str| home.store.files_named(home.path(name).to_str().unwrap());
    assert_eq!(
        ["desk/REPORT", "desk/report q1", "desk/q3", "none/x"].map(|name| named(&home, name).len()),
        [2, 1, 0, 0]
    );
    let letter = Letter {
        attachments: named(&home, "desk/Q1 Report.txt").into_iter().map(Attachment::File).collect(),
        ..draft()
    };
    home.apply(send(letter.clone()));
    let [file] = sent(&home).try_into().unwrap();
    assert_eq!(
        (file.name.as_str(), file.kind.as_str(), file.bytes),
        ("Q1 Report.txt", "text/plain", "Café\r\n".into())
    );
    fs::write(home.path("desk/Q1 Report.txt"), "Something else").unwrap();
    assert_eq!(home.refusal(send(letter)), "stale");
}

#[test]
fn a_part_is_saved_in_its_directory_over_nothing_and_undo_removes_it() {
    let names = ["../../up.txt", "/etc/passwd", "..\\\\..\\\\notes.txt", "..", ".profile", "-rf", "notes.txt"];
    let heads = names.map(|name| format!("Content-Disposition: attachment; filename=\"{name}\""));
    let message = with_parts("a", &heads.each_ref().map(|head| (head.as_str(), &b"\xff\0"[..])));
    let mut home = Home::with(&[("mail/cur/a:2,", &message), ("desk/new/notes.txt", "mine")]);
    let (folder, mut paths, mut changes) = (home.path("desk/new"), Vec::new(), Vec::new());
    for part in parts_of(home.message("a")) {
        paths.push(home.store.place_for(folder.to_str(), &part.name, &paths).unwrap());
        changes.push(Change::SavePart(part, paths[paths.len() - 1].clone()));
    }
    let wanted = ["up.txt", "passwd", "notes-2.txt", "attachment", "profile", "rf", "notes-3.txt"];
    assert_eq!(paths, wanted.map(|name| folder.join(name)));
    home.store.apply(&changes, "").unwrap();
    assert!(paths.iter().all(|path| fs::read(path).unwrap() == b"\xff\0"));
    assert_eq!(fs::read_dir(home.path("desk")).unwrap().count(), 1);
    assert_eq!(home.refusal(changes.remove(0)), "stale");
    fs::remove_file(&paths[1]).unwrap();
    home.store.undo().unwrap();
    assert_eq!(walk(&home.path("desk")), [folder.join("notes.txt")]);
    assert_has(
        &home.store.place_for(home.path("gone").to_str(), "a", &[]).unwrap_err().to_string(),
        &["There is no folder"],
    );

    let copy = home.store.private_copy(&parts_of(home.message("a"))[0]).unwrap();
    assert!(copy.starts_with(home.path("opened")) && copy.ends_with("up.txt") && fs::read(copy).unwrap() == b"\xff\0");
}

#[test]
fn a_draft_keeps_its_key_and_its_attachments_until_it_is_sent() {
    let mut home = Home::with(&[("mail/cur/a:2,S", &with_parts("a", &[("Content-Type: application/pdf", b"\xff")]))]);
    let (original, bcc) = (home.message("a").clone(), vec![address("", "eve@example.com")]);
    let key =
        home.store.keep_draft(None, &Letter { to: Vec::new(), text: String::new(), ..forward(&original) }).unwrap();
    let letter = Letter { bcc: bcc.clone(), ..forward(home.store.message(key).unwrap()) };
    assert_eq!(home.store.keep_draft(Some(key), &letter), Ok(key));
    let kept = home.store.message(key).unwrap();
    assert_eq!((&kept.folder, &*kept.bcc, &*kept.text), (&Folder::Drafts, &*bcc, letter.text.as_str()));
    assert!(home.only("mail/.Drafts").0.ends_with(":2,DS"));
    assert_eq!(home.store.undo(), Ok(None));

    let (files, change) =
        (home.files(), Change::Send { letter, draft: Some(key), answers: Some(original.key), due: None });
    home.apply(change.clone());
    assert_eq!((sent(&home)[0].bytes.as_slice(), home.files().len()), (&b"\xff"[..], 2));
    assert!(home.message("a").answered && home.store.message(key).is_none());
    assert_eq!(home.refusal(change), "stale");
    home.store.undo().unwrap();
    assert_eq!((home.files(), home.store.message(key).is_some()), (files, true));

    assert_eq!(home.refusal(Change::DropDraft(original.key)), "stale");
    assert_ne!(home.store.keep_draft(Some(original.key), &draft()), Ok(original.key));
    [key, original.key].into_iter().for_each(|key| home.store.forget_draft(key).unwrap());
    assert_eq!((home.store.message(key).is_some(), home.store.message(original.key).is_some()), (false, true));
}

#[test]
fn html_that_cannot_be_laid_out_shows_its_words_and_links_and_names_its_file() {
    let table = "<table><tr><td colspan=2>a<td rowspan=2>b<tr><td colspan=2>c<td rowspan=2><a href='https://example.org/?a&amp;b'>d</a>";
    let mut home = Home::with(&[("mail/new/odd", &format!("Subject: A\nContent-Type: text/html\n\n{table}</table>"))]);
    let words = Vec::from_iter(home.store.messages()[0].text.split_whitespace());
    assert_eq!(words, ["a", "b", "c", "d", "<https://example.org/?a&b>"]);
    assert_has(&home.store.take_warnings().concat(), &["mail/new/odd: its HTML can't be laid out"]);
}

#[test]
fn messages_within_messages_are_one_attachment_however_deep() {
    for kind in ["message/rfc822", "Message / RFC822", "message/global"] {
        let nested = format!("Subject: Deep\n{}Subject: x\n\nx", format!("Content-Type: {kind}\n\n").repeat(20_000));
        let encoded = with_parts("a", &[(&format!("Content-Type: {kind}"), nested.as_bytes())]);
        let mut home = Home::with(&[("mail/new/a", &nested), ("mail/new/b", &encoded)]);
        assert_eq!(Vec::from_iter(home.store.messages().iter().map(|message| message.attachments.len())), [1, 1]);
        assert_eq!(home.store.take_warnings(), [""; 0]);
    }
}

#[test]
fn text_is_decoded_by_its_charset_or_else_by_its_look() {
    let russian = "Привет, встречаемся завтра в полдень у входа в библиотеку.";
    let encoded = encoding_rs::KOI8_R.encode(russian).0;
    for charset in ["; charset=koi8-r", "; charset=us-ascii", ""] {
        let bytes =
            [format!("Subject: message/rfc822\nContent-Type: text/plain{charset}\n\n").as_bytes(), &encoded].concat();
        let message = crate::store::mail::read(&bytes, jiff::Timestamp::now).unwrap();
        assert_eq!((message.subject.as_str(), &*message.text), ("message/rfc822", russian));
    }
    let sloppy = "Subject: A\nContent-Transfer-Encoding: quoted-printable\n\nCaf=C3=A9 =\nau lait\n1 = 1\n";
    assert_eq!(crate::store::mail::read(sloppy.as_bytes(), jiff::Timestamp::now).unwrap().text, "Café au lait\n1 = 1");
}
