//! Writes a message. Text is cleaned and addresses are checked here, so that nothing typed can add a header.

use anyhow::Result;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use mail_builder::MessageBuilder;
use mail_builder::encoders::base64::Base64Encoder;
use mail_builder::headers::address::Address as Mailbox;
use mail_builder::headers::content_type::ContentType;
use mail_builder::headers::raw::Raw;
use mail_builder::mime::MimePart;

use super::{Attached, repair};
use crate::store::text;
use crate::world::{Address, Letter};

/// The longest line that SMTP carries.
const MAX_LINE: usize = 998;

/// What goes with a message's text.
#[derive(Clone, Default)]
pub struct Enclosure {
    /// An iCalendar object, with its METHOD.
    pub calendar: Option<(&'static str, Vec<u8>)>,
    pub files: Vec<Attached>,
}

/// The user's own copy, with its Bcc and the line ends of a Maildir, dated by the clock of `zone`.
pub fn write(letter: &Letter, from: &Address, enclosure: Enclosure, zone: &TimeZone) -> Result<Vec<u8>> {
    let mut mail = MessageBuilder::new()
        .header("Date", Raw::new(date(letter.date, zone)))
        .message_id(message_id(&letter.id))
        .from(mailbox(from)?);
    for (name, list) in [("To", &letter.to), ("Cc", &letter.cc), ("Bcc", &letter.bcc)] {
        if !list.is_empty() {
            mail = mail.header(name, Mailbox::new_list(list.iter().map(mailbox).collect::<Result<_>>()?));
        }
    }
    if let Some(parent) = letter.references.last() {
        let thread: Vec<_> = letter.references.iter().map(|id| message_id(id)).collect();
        mail = mail.in_reply_to(message_id(parent)).references(thread);
    }
    let subject = text::clean_line(&letter.subject);
    // What only looks like an encoded word must be encoded itself, or recipients would see something else.
    mail = if subject.contains("=?") {
        mail.header("Subject", Raw::new(encoded(&subject)))
    } else {
        mail.subject(subject)
    };
    let mut body = MimePart::new("text/plain", text::clean(&letter.text) + "\n");
    // Mail programs offer their buttons only for a calendar that stands in for the text.
    if let Some((method, calendar)) = enclosure.calendar {
        let kind = ContentType::new("text/calendar").attribute("method", method).attribute("charset", "utf-8");
        let calendar = MimePart::new(kind, String::from_utf8_lossy(&calendar).into_owned());
        body = MimePart::new("multipart/alternative", vec![body, calendar]);
    }
    if !enclosure.files.is_empty() {
        let files = enclosure.files.into_iter().map(attachment);
        body = MimePart::new("multipart/mixed", [Ok(body)].into_iter().chain(files).collect::<Result<Vec<_>>>()?);
    }
    Ok(mail.body(body).write_to_string()?.replace("\r\n", "\n").into_bytes())
}

pub fn date(time: Timestamp, zone: &TimeZone) -> String {
    time.to_zoned_datetime(zone.clone()).strftime("%a, %d %b %Y %H:%M:%S %z").to_string()
}

/// Only base64 keeps every byte, but a part that is marked as a message may not use it (RFC 2046, 5.2.1).
fn attachment(file: Attached) -> Result<MimePart<'static>> {
    let is_plain = |line: &[u8]| {
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        line.len() <= MAX_LINE && line.iter().all(|byte| byte.is_ascii() && !b"\0\r".contains(byte))
    };
    let is_whole = file.kind.starts_with("message/") || file.kind.starts_with("multipart/");
    let is_raw = file.kind == "message/rfc822" && file.bytes.split(|&byte| byte == b'\n').all(is_plain);
    let kind = ContentType::new(if is_whole && !is_raw { "application/octet-stream".into() } else { file.kind });
    let kind = file.attributes.into_iter().fold(kind, |kind, (name, value)| kind.attribute(name, value));
    let (encoding, bytes) =
        if is_raw { ("7bit", file.bytes) } else { ("base64", Base64Encoder::new().wrap_lines().encode(&file.bytes)?) };
    let part = MimePart::new(kind, bytes).attachment(text::clean_line(&file.name)).transfer_encoding(encoding);
    Ok(file.id.iter().fold(part, |part, id| part.cid(message_id(id))))
}

/// A message of ours as its recipients get it.
pub fn without_bcc(bytes: &[u8]) -> Vec<u8> {
    let (mut is_header, mut is_hidden) = (true, false);
    let is_shown = |line: &&[u8]| {
        is_header &= !matches!(*line, b"\n" | b"\r\n");
        if !line.starts_with(b" ") && !line.starts_with(b"\t") {
            is_hidden = is_header && line.get(..4).is_some_and(|name| name.eq_ignore_ascii_case(b"bcc:"));
        }
        !is_hidden
    };
    bytes.split_inclusive(|&byte| byte == b'\n').filter(is_shown).collect::<Vec<_>>().concat()
}

fn encoded(text: &str) -> String {
    let chars: Vec<_> = text.chars().collect();
    chars.chunks(5).map(|chunk| repair::encode_word(&String::from_iter(chunk))).collect::<Vec<_>>().join(" ")
}

fn message_id(id: &str) -> String {
    text::clean_line(id).replace(['<', '>'], "")
}

fn mailbox(address: &Address) -> Result<Mailbox<'_>> {
    let name = Some(text::clean_line(&address.name)).filter(|name| !name.is_empty());
    Ok(Mailbox::new_address(name, text::checked_email(&address.email)?))
}
