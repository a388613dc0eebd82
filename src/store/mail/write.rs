//! Writes a message. Text is cleaned and addresses are checked here, so that nothing typed can add a header.

use anyhow::Result;
use jiff::tz::TimeZone;
use mail_builder::MessageBuilder;
use mail_builder::headers::address::Address as Mailbox;
use mail_builder::headers::content_type::ContentType;
use mail_builder::headers::raw::Raw;
use mail_builder::mime::MimePart;

use super::repair;
use crate::store::text;
use crate::world::{Address, Message};

pub struct Attachment {
    pub name: String,
    /// The media type.
    pub kind: String,
    pub bytes: Vec<u8>,
}

/// What goes with a message's text.
pub enum Enclosure {
    Files(Vec<Attachment>),
    /// An iCalendar object, with its METHOD.
    Calendar(&'static str, Vec<u8>),
}

/// The message with the line ends of a Maildir, dated by the clock of `zone`.
pub fn write(message: &Message, enclosure: Enclosure, zone: &TimeZone) -> Result<Vec<u8>> {
    let date = message.date.to_zoned_datetime(zone.clone()).strftime("%a, %d %b %Y %H:%M:%S %z").to_string();
    let mut mail = MessageBuilder::new()
        .header("Date", Raw::new(date))
        .message_id(message_id(&message.id))
        .from(mailbox(&message.from)?);
    for (name, list) in [("To", &message.to), ("Cc", &message.cc), ("Reply-To", &message.reply_to)] {
        if !list.is_empty() {
            mail = mail.header(name, Mailbox::new_list(list.iter().map(mailbox).collect::<Result<_>>()?));
        }
    }
    if let Some(parent) = message.references.last() {
        let thread: Vec<_> = message.references.iter().map(|id| message_id(id)).collect();
        mail = mail.in_reply_to(message_id(parent)).references(thread);
    }
    let subject = text::clean_line(&message.subject);
    // What only looks like an encoded word must be encoded itself, or recipients would see something else.
    mail = if subject.contains("=?") {
        mail.header("Subject", Raw::new(encoded(&subject)))
    } else {
        mail.subject(subject)
    };
    let body = text::clean(&message.text) + "\n";
    mail = match enclosure {
        Enclosure::Files(files) => {
            files.into_iter().fold(mail.text_body(body), |mail, file| mail.attachment(file.kind, file.name, file.bytes))
        }
        // Mail programs offer their buttons only for a calendar that stands in for the text.
        Enclosure::Calendar(method, calendar) => {
            let kind = ContentType::new("text/calendar").attribute("method", method).attribute("charset", "utf-8");
            let calendar = MimePart::new(kind, String::from_utf8_lossy(&calendar).into_owned());
            mail.body(MimePart::new("multipart/alternative", vec![MimePart::new("text/plain", body), calendar]))
        }
    };
    Ok(mail.write_to_string()?.replace("\r\n", "\n").into_bytes())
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
