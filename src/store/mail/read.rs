//! Reads a message into plain values.

use anyhow::Result;
use jiff::Timestamp;
use mail_parser::{HeaderValue, MessagePart, MimeHeaders, PartType};

use super::parts::{self, Parsed};
use super::{html, repair};
use crate::store::text;
use crate::world::{Address, Message};

pub fn starts_with_header(bytes: &[u8]) -> bool {
    let name = bytes.iter().take(200).position(|&byte| byte == b':').map(|colon| bytes[..colon].trim_ascii_end());
    name.is_some_and(|name| {
        !name.is_empty() && name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte))
    })
}

/// All that a message's file says.
pub struct Contents {
    /// Unread, in the inbox, and without a key.
    pub message: Message,
    /// Its iCalendar part.
    pub calendar: Option<Vec<u8>>,
    /// What could not be shown as it was meant.
    pub faults: Vec<String>,
}

/// As an unread message in the inbox. `arrived` stands in for a missing date.
pub fn read(bytes: &[u8], arrived: impl FnOnce() -> Timestamp) -> Result<Message> {
    read_whole(bytes, arrived).map(|contents| contents.message)
}

pub fn read_whole(bytes: &[u8], arrived: impl FnOnce() -> Timestamp) -> Result<Contents> {
    parts::parse(bytes, |mail| {
        let plain = parts::parser().parse_headers(mail.bytes);
        let plain = plain.as_ref().unwrap_or(&mail.tree);
        let mended = repair::headers(plain, &mail.tree, mail.bytes);
        let mended = mended.as_deref().and_then(|headers| parts::parser().parse_headers(headers));
        let head = mended.as_ref().unwrap_or(plain);

        let id = head.message_id().map(text::clean_line).filter(|id| !id.is_empty());
        let mut references = ids(head.references());
        references.extend(ids(head.in_reply_to()).into_iter().next().filter(|parent| !references.contains(parent)));
        let dates = head.date().into_iter().chain(head.received().and_then(|hop| hop.date.as_ref()));
        let date =
            dates.filter(|date| date.is_valid()).find_map(|date| Timestamp::from_second(date.to_timestamp()).ok());
        let mut faults = Vec::new();
        let message = Message {
            id: id.unwrap_or_else(|| format!("{}@attendant.invalid", text::fingerprint(mail.bytes))),
            from: sender(head).into(),
            to: addresses(head.all_to()).into(),
            cc: addresses(head.all_cc()).into(),
            bcc: addresses(head.all_bcc()).into(),
            reply_to: addresses(head.reply_to()).into(),
            references,
            subject: text::clean_line(head.subject().unwrap_or_default()),
            date: date.unwrap_or_else(arrived),
            text: body(mail, &mut faults).into(),
            attachments: mail.attached().map(|(name, _)| name).collect(),
            unread: true,
            ..Message::default()
        };
        Contents { message, calendar: mail.calendar(), faults }
    })
}

fn ids(header: &HeaderValue) -> Vec<String> {
    header.as_text_list().unwrap_or_default().iter().map(|id| text::clean_line(id)).collect()
}

fn address(mailbox: &mail_parser::Addr) -> Address {
    let [name, email] = [mailbox.name(), mailbox.address()].map(|part| text::clean_line(part.unwrap_or_default()));
    Address { name, email }
}

fn addresses<'a>(headers: impl IntoIterator<Item = &'a mail_parser::Address<'a>>) -> Vec<Address> {
    headers.into_iter().flat_map(|header| header.iter()).map(address).filter(|one| !one.email.is_empty()).collect()
}

/// Local programs sign with a bare name such as `root`, which then stands for the address.
fn sender(mail: &mail_parser::Message) -> Address {
    let named = || mail.from().into_iter().chain(mail.sender()).flat_map(|header| header.iter()).map(address);
    let bare = || named().next().map(|one| Address { name: String::new(), email: one.name });
    named().find(|one| !one.email.is_empty()).or_else(bare).unwrap_or_default()
}

fn body(mail: &Parsed, faults: &mut Vec<String>) -> String {
    let mut join = |parts: &[u32]| {
        let texts = parts.iter().filter_map(|&part| readable(mail, mail.tree.part(part)?, faults));
        let texts = texts.map(|text| text::clean(&text).trim_end().trim_start_matches('\n').to_owned());
        texts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n")
    };
    // Some senders leave the plain alternative empty.
    Some(join(&mail.tree.text_body)).filter(|text| !text.is_empty()).unwrap_or_else(|| join(&mail.tree.html_body))
}

fn readable(mail: &Parsed, part: &MessagePart, faults: &mut Vec<String>) -> Option<String> {
    let is_set = |name, value: &str| {
        part.content_type().and_then(|kind| kind.attribute(name)).is_some_and(|found| found.eq_ignore_ascii_case(value))
    };
    match part.body {
        PartType::Html(_) => Some(html::to_text(&mail.text(part), faults)),
        PartType::Text(_) if is_set("format", "flowed") => Some(unflow(&mail.text(part), is_set("delsp", "yes"))),
        PartType::Text(_) => Some(mail.text(part)),
        _ => None,
    }
}

/// Joins the lines that RFC 3676 marks as one paragraph. Quoted lines are left as they are.
fn unflow(text: &str, drop_spaces: bool) -> String {
    let mut joined = String::with_capacity(text.len());
    let mut lines = text.lines().peekable();
    while let Some(line) = lines.next() {
        let is_plain = |line: &str| !line.is_empty() && !line.starts_with('>') && line != "-- ";
        let continues = line.ends_with(' ') && is_plain(line) && lines.peek().is_some_and(|next| is_plain(next));
        let line = line.strip_prefix(' ').unwrap_or(line);
        joined += line.strip_suffix(' ').filter(|_| continues && drop_spaces).unwrap_or(line);
        if !continues {
            joined.push('\n');
        }
    }
    joined
}
