//! Reads a message into plain values.

use anyhow::{Context, Result, ensure};
use html2text::render::TrivialDecorator;
use jiff::Timestamp;
use mail_parser::{HeaderValue, MessageParser, MessagePart, MimeHeaders, PartType};

use super::{Attachment, repair};
use crate::store::text;
use crate::world::{Address, Folder, Message};

/// Wide enough that a paragraph stays one line, for the screen to wrap.
const HTML_WIDTH: usize = 10_000;
/// Laying out takes time by the square of the depth, so a page with more tags only has them stripped.
const MAX_TAGS: usize = 8000;

pub fn starts_with_header(bytes: &[u8]) -> bool {
    let name = bytes.iter().take(200).position(|&byte| byte == b':').map(|colon| bytes[..colon].trim_ascii_end());
    name.is_some_and(|name| {
        !name.is_empty() && name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte))
    })
}

fn parse(bytes: &[u8]) -> Result<mail_parser::Message<'_>> {
    let mail = MessageParser::default().parse(bytes).context("it is not a mail message")?;
    let has_known_header = ["From", "To", "Subject", "Date", "Message-ID", "Content-Type", "Received"]
        .into_iter()
        .any(|name| mail.header(name).is_some());
    ensure!(has_known_header, "it is not a mail message");
    Ok(mail)
}

/// As an unread message in the inbox. `arrived` stands in for a missing date.
pub fn read(bytes: &[u8], arrived: impl FnOnce() -> Timestamp) -> Result<Message> {
    read_noting_calendar(bytes, arrived).map(|(message, _)| message)
}

/// As `read`, and whether it has a calendar part.
pub fn read_noting_calendar(bytes: &[u8], arrived: impl FnOnce() -> Timestamp) -> Result<(Message, bool)> {
    let mut bytes = text::normalise(bytes);
    if !bytes.ends_with(b"\n") {
        // The parser drops a last header that has no line end.
        bytes.to_mut().push(b'\n');
    }
    let mail = parse(&bytes)?;
    let mended = repair::headers(&mail, &bytes);
    let mended = mended.as_deref().and_then(|headers| MessageParser::default().parse_headers(headers));
    let head = mended.as_ref().unwrap_or(&mail);

    let id = head.message_id().map(text::clean_line).filter(|id| !id.is_empty());
    let mut references = ids(head.references());
    references.extend(ids(head.in_reply_to()).into_iter().next().filter(|parent| !references.contains(parent)));
    let dates = head.date().into_iter().chain(head.received().and_then(|hop| hop.date.as_ref()));
    let date = dates.filter(|date| date.is_valid()).find_map(|date| Timestamp::from_second(date.to_timestamp()).ok());
    let message = Message {
        id: id.unwrap_or_else(|| format!("{}@attendant.invalid", text::fingerprint(&bytes))),
        folder: Folder::Inbox,
        from: sender(head),
        to: addresses(head.all_to()),
        cc: addresses(head.all_cc()),
        reply_to: addresses(head.reply_to()),
        references,
        subject: text::clean_line(head.subject().unwrap_or_default()),
        date: date.unwrap_or_else(arrived),
        text: body(&mail, &bytes).into(),
        attachments: mail.attachments().filter_map(file_name).collect(),
        unread: true,
        flagged: false,
    };
    Ok((message, mail.parts.iter().any(is_calendar)))
}

fn is_calendar(part: &MessagePart) -> bool {
    part.is_content_type("text", "calendar") || part.is_content_type("application", "ics")
}

pub fn calendar_part(bytes: &[u8]) -> Option<Vec<u8>> {
    let bytes = text::normalise(bytes);
    parse(&bytes).ok()?.parts.iter().find(|part| is_calendar(part)).map(|part| part.contents().to_vec())
}

/// The parts that `read` lists by name.
pub fn attachments(bytes: &[u8]) -> Result<Vec<Attachment>> {
    let bytes = text::normalise(bytes);
    let attachment = |part: &MessagePart| {
        let declared = part.content_type().and_then(|kind| Some(format!("{}/{}", kind.ctype(), kind.subtype()?)));
        let kind = declared.filter(|kind| kind.chars().all(|c| c.is_ascii_alphanumeric() || "/.+-".contains(c)));
        let kind = kind.unwrap_or_else(|| "application/octet-stream".to_owned());
        Some(Attachment { name: file_name(part)?, kind, bytes: part.contents().to_vec() })
    };
    Ok(parse(&bytes)?.attachments().filter_map(attachment).collect())
}

fn file_name(part: &MessagePart) -> Option<String> {
    part.attachment_name().map(text::clean_line).filter(|name| !name.is_empty())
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

fn body(mail: &mail_parser::Message, bytes: &[u8]) -> String {
    let join = |parts: &[u32]| {
        let texts = parts.iter().filter_map(|&part| readable(mail.part(part)?, bytes));
        let texts: Vec<_> =
            texts.map(|text| text::clean(&text).trim_end().trim_start_matches('\n').to_owned()).collect();
        texts.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n")
    };
    // Some senders leave the plain alternative empty.
    Some(join(&mail.text_body)).filter(|text| !text.is_empty()).unwrap_or_else(|| join(&mail.html_body))
}

fn readable(part: &MessagePart, bytes: &[u8]) -> Option<String> {
    let (PartType::Text(decoded) | PartType::Html(decoded)) = &part.body else { return None };
    let mended = repair::body(part, decoded, bytes);
    let content = mended.as_deref().unwrap_or(decoded);
    let is_set = |name, value: &str| {
        part.content_type().and_then(|kind| kind.attribute(name)).is_some_and(|found| found.eq_ignore_ascii_case(value))
    };
    Some(match part.body {
        PartType::Html(_) => from_html(content),
        _ if is_set("format", "flowed") => unflow(content, is_set("delsp", "yes")),
        _ => content.to_owned(),
    })
}

fn from_html(html: &str) -> String {
    let plain = html2text::config::with_decorator(TrivialDecorator::new()).raw_mode(true).allow_width_overflow();
    let text =
        (html.matches('<').count() <= MAX_TAGS).then(|| plain.string_from_read(html.as_bytes(), HTML_WIDTH).ok());
    let text = text.flatten().unwrap_or_else(|| mail_parser::decoders::html::html_to_text(html)).replace('\u{a0}', " ");
    let mut lines: Vec<_> = text.lines().map(str::trim_end).collect();
    lines.dedup_by(|one, other| one.is_empty() && other.is_empty());
    lines.join("\n")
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
