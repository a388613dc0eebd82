//! Writes a message. Text is cleaned and addresses are checked here, so that nothing typed can add a header.

use anyhow::Result;
use jiff::tz::TimeZone;
use mail_builder::MessageBuilder;
use mail_builder::headers::address::Address as Mailbox;
use mail_builder::headers::raw::Raw;

use super::repair;
use crate::store::text;
use crate::world::{Address, Message};

pub struct Attachment {
    pub name: String,
    /// The media type.
    pub kind: String,
    pub bytes: Vec<u8>,
}

/// The message with the line ends of a Maildir, dated by the clock of `zone`.
pub fn write(message: &Message, attachments: Vec<Attachment>, zone: &TimeZone) -> Result<Vec<u8>> {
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
    mail = mail.text_body(text::clean(&message.text) + "\n");
    for Attachment { name, kind, bytes } in attachments {
        mail = mail.attachment(kind, name, bytes);
    }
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
