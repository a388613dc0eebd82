//! Finds a message's parts and decodes them. A message within the message is one part, and is never looked into.

use std::borrow::Cow;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use mail_parser::decoders::base64::base64_decode;
use mail_parser::decoders::quoted_printable::quoted_printable_decode;
use mail_parser::{HeaderName, Message, MessageParser, MessagePart, MimeHeaders, PartType};

use crate::store::{guard, text};

/// The types whose content the parser would descend into without limit, and what it is told instead.
const NESTING: [(&str, &str, &str); 3] =
    [("message", "rfc822", "xfc822"), ("message", "global", "xlobal"), ("multipart", "digest", "xigest")];
const UNKNOWN: &str = "application/octet-stream";

/// A file that goes with a message.
#[derive(Debug, Clone, Default)]
pub struct Attached {
    pub name: String,
    /// The media type.
    pub kind: String,
    /// Those of the media type, such as its charset.
    pub attributes: Vec<(String, String)>,
    /// Its Content-ID.
    pub id: Option<String>,
    pub bytes: Vec<u8>,
}

pub struct Parsed<'a> {
    /// Its parts' contents are still encoded.
    pub tree: Message<'a>,
    pub bytes: &'a [u8],
}

/// A message that is nested in spite of `flattened` would overflow the stack if it were dropped from the top.
impl Drop for Parsed<'_> {
    fn drop(&mut self) {
        let mut parts = std::mem::take(&mut self.tree.parts);
        while let Some(part) = parts.pop() {
            if let PartType::Message(mut inner) = part.body {
                parts.append(&mut inner.parts);
            }
        }
    }
}

/// It is not told the transfer encodings, so it decodes no attachment that nobody asks for.
pub fn parser() -> &'static MessageParser {
    static PARSER: LazyLock<MessageParser> = LazyLock::new(|| {
        let parser = MessageParser::new().with_minimal_headers().with_message_ids().header_address(HeaderName::Sender);
        parser.header_received(HeaderName::Received).ignore_header(HeaderName::ContentTransferEncoding)
    });
    &PARSER
}

/// The same bytes at the same offsets, but for the names of the `NESTING` types.
fn flattened(bytes: &[u8]) -> Cow<'_, [u8]> {
    let mut flat = Cow::Borrowed(bytes);
    for slash in (0..bytes.len()).filter(|&at| bytes[at] == b'/') {
        for (kind, subtype, mask) in NESTING {
            let (before, after) = (slash.saturating_sub(kind.len())..slash, slash + 1..slash + 1 + subtype.len());
            let is =
                |found: Option<&[u8]>, word: &str| found.is_some_and(|it| it.eq_ignore_ascii_case(word.as_bytes()));
            if is(bytes.get(after.clone()), subtype) && is(bytes.get(before), kind) {
                flat.to_mut()[after].copy_from_slice(mask.as_bytes());
            }
        }
    }
    flat
}

pub fn parse<T>(bytes: &[u8], read: impl FnOnce(&Parsed) -> T) -> Result<T> {
    let mut bytes = text::normalise(bytes);
    if !bytes.ends_with(b"\n") && !bytes.windows(2).any(|pair| matches!(pair, b"\n\n" | b"\n\r")) {
        // The parser drops a last header that has no line end.
        bytes.to_mut().push(b'\n');
    }
    let flat = flattened(&bytes);
    guard::contain(|| {
        let mail = Parsed { tree: parser().parse(&*flat).context("it is not a mail message")?, bytes: &bytes };
        let has_known_header = ["From", "To", "Subject", "Date", "Message-ID", "Content-Type", "Received"]
            .into_iter()
            .any(|name| mail.tree.header(name).is_some());
        ensure!(has_known_header, "it is not a mail message");
        Ok(read(&mail))
    })?
}

pub fn charset<'a>(part: &'a MessagePart) -> Option<&'a str> {
    part.content_type()?.attribute("charset")
}

fn is_token(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "._+-".contains(c))
}

fn kind(part: &MessagePart) -> String {
    let Some(declared) = part.content_type() else { return "text/plain".into() };
    let (kind, subtype) = (declared.ctype(), declared.subtype().unwrap_or_default());
    let subtype = NESTING.iter().find(|known| (known.0, known.2) == (kind, subtype)).map_or(subtype, |known| known.1);
    if is_token(kind) && is_token(subtype) { format!("{kind}/{subtype}") } else { UNKNOWN.into() }
}

fn extension(kind: &str) -> &str {
    let known = mime_guess::get_mime_extensions_str(kind).unwrap_or_default();
    match kind {
        // These have many, of which the first is not the usual one.
        "text/plain" => "txt",
        "text/calendar" => "ics",
        "application/msword" => "doc",
        "application/vnd.ms-excel" => "xls",
        "audio/mpeg" => "mp3",
        UNKNOWN => "bin",
        _ => known.iter().find(|one| kind.ends_with(**one)).or(known.first()).unwrap_or(&"bin"),
    }
}

/// An `=` that begins neither a byte nor a soft line break stands for itself (RFC 2045, 6.7).
fn with_stray_signs_escaped(raw: &[u8]) -> Vec<u8> {
    let mut pieces = raw.split(|&byte| byte == b'=');
    let mut escaped = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        let is_byte = piece.get(..2).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit));
        let is_break = piece.iter().find(|byte| !b" \t\r".contains(byte)) == Some(&b'\n');
        escaped.extend(if is_byte || is_break { &b"="[..] } else { b"=3D" }.iter().chain(piece));
    }
    escaped
}

impl Parsed<'_> {
    /// The bytes that were sent. An encoding that can't be undone is left as it is.
    fn content(&self, part: &MessagePart) -> Cow<'_, [u8]> {
        let slice = |from: u32, to: u32| self.bytes.get(from as usize..to as usize).unwrap_or_default();
        let raw = slice(part.offset_body, part.offset_end);
        let header = part.headers.iter().rfind(|header| header.name == HeaderName::ContentTransferEncoding);
        let encoding =
            header.map(|header| slice(header.offset_start, header.offset_end).trim_ascii().to_ascii_lowercase());
        let decoded = match encoding.as_deref() {
            // Mailing lists add their footers after the padding.
            Some(b"base64") => base64_decode(raw).or_else(|| {
                let end = raw.windows(2).position(|pair| matches!(pair, b"\n\n" | b"\n\r" | b"\n-" | b"\n_"))?;
                base64_decode(&raw[..end])
            }),
            Some(b"quoted-printable") => {
                // The line end after a last soft break belongs to the boundary.
                quoted_printable_decode(&with_stray_signs_escaped(raw.strip_suffix(b"=").unwrap_or(raw)))
            }
            _ => None,
        };
        decoded.map_or(Cow::Borrowed(raw), Cow::Owned)
    }

    pub fn text(&self, part: &MessagePart) -> String {
        text::decode(&self.content(part), charset(part))
    }

    /// Every part but the body, with its name.
    pub fn attached(&self) -> impl Iterator<Item = (String, &MessagePart<'_>)> {
        self.tree.attachments.iter().filter_map(|&number| {
            let part = self.tree.part(number)?;
            let name = part.attachment_name().map(text::clean_line).filter(|name| !name.is_empty());
            Some((name.unwrap_or_else(|| format!("part-{}.{}", number.max(1), extension(&kind(part)))), part))
        })
    }

    pub fn calendar(&self) -> Option<Vec<u8>> {
        let is_calendar = |part: &&MessagePart| {
            part.is_content_type("text", "calendar") || part.is_content_type("application", "ics")
        };
        self.tree.parts.iter().find(is_calendar).map(|part| self.text(part).into_bytes())
    }
}

pub fn calendar_part(bytes: &[u8]) -> Option<Vec<u8>> {
    parse(bytes, |mail| mail.calendar()).ok()?
}

/// The parts that a message lists by name.
pub fn attachments(bytes: &[u8]) -> Result<Vec<Attached>> {
    parse(bytes, |mail| {
        let attached = |(name, part): (String, &MessagePart)| {
            let attributes = part.content_type().and_then(|kind| kind.attributes()).unwrap_or_default().iter();
            let attributes =
                attributes.filter(|one| is_token(&one.name) && !["name", "boundary"].contains(&&*one.name));
            Attached {
                name,
                kind: kind(part),
                attributes: attributes.map(|one| (one.name.to_string(), text::clean_line(&one.value))).collect(),
                id: part.content_id().map(String::from),
                bytes: mail.content(part).into_owned(),
            }
        };
        mail.attached().map(attached).collect()
    })
}
