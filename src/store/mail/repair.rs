//! Second attempts at text that senders encoded wrongly, made only where the first left replacement characters.

use mail_parser::decoders::base64::base64_decode;
use mail_parser::decoders::quoted_printable::quoted_printable_decode;
use mail_parser::parsers::MessageStream;
use mail_parser::{Encoding, Message, MessagePart, MimeHeaders};

use crate::store::text;

const GARBLED: char = char::REPLACEMENT_CHARACTER;

fn charset<'a>(part: &'a MessagePart) -> Option<&'a str> {
    part.content_type()?.attribute("charset")
}

/// A text part in an 8-bit charset that it does not declare.
pub fn body(part: &MessagePart, decoded: &str, bytes: &[u8]) -> Option<String> {
    let raw = bytes.get(part.offset_body as usize..part.offset_end as usize).filter(|_| decoded.contains(GARBLED))?;
    let content = match part.encoding {
        Encoding::None => raw.to_vec(),
        Encoding::QuotedPrintable => quoted_printable_decode(raw)?,
        Encoding::Base64 => base64_decode(raw)?,
    };
    Some(text::decode(&content, charset(part)))
}

/// Headers with raw 8-bit text, or with a character split over two encoded words, in a form that can be read.
pub fn headers(mail: &Message, bytes: &[u8]) -> Option<String> {
    let mailboxes =
        [mail.from(), mail.to(), mail.cc(), mail.reply_to()].into_iter().flatten().flat_map(|list| list.iter());
    let mut texts = mailboxes.filter_map(|mailbox| mailbox.name()).chain(mail.subject());
    if !texts.any(|text| text.contains(GARBLED)) {
        return None;
    }
    let root = mail.parts.first()?;
    let raw = bytes.get(..root.offset_body as usize)?;
    let charset = mail.parts.iter().find_map(charset).filter(|_| str::from_utf8(raw).is_err());
    Some(join_encoded_words(&text::decode(raw, charset)))
}

fn join_encoded_words(mut rest: &str) -> String {
    let mut joined = String::new();
    while let Some(start) = rest.find("=?") {
        joined += &rest[..start];
        let Some((charset, mut content, after)) = encoded_word(&rest[start..]) else {
            joined += "=?";
            rest = &rest[start + 2..];
            continue;
        };
        rest = after;
        while let Some((next, more, after)) = encoded_word(rest.trim_start())
            && next.eq_ignore_ascii_case(charset)
        {
            content.extend(more);
            rest = after;
        }
        joined += &encode_word(&text::decode(&content, Some(charset)));
    }
    joined + rest
}

/// The charset and the bytes of the encoded word that `text` starts with, and what follows it.
fn encoded_word(text: &str) -> Option<(&str, Vec<u8>, &str)> {
    let (charset, rest) = text.strip_prefix("=?")?.split_once('?')?;
    let (encoding, rest) = rest.split_once('?')?;
    let mut stream = MessageStream::new(rest.as_bytes());
    let content = match encoding {
        "Q" | "q" => stream.decode_quoted_printable_word()?,
        "B" | "b" => stream.decode_base64_word()?,
        _ => return None,
    };
    Some((charset.split('*').next()?, content, rest.get(stream.offset()..)?))
}

pub fn encode_word(text: &str) -> String {
    format!("=?utf-8?Q?{}?=", text.bytes().map(|byte| format!("={byte:02X}")).collect::<String>())
}
