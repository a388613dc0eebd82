//! A second attempt at headers that senders encoded wrongly, made only where the first left replacement characters.

use mail_parser::Message;
use mail_parser::parsers::MessageStream;

use super::parts::charset;
use crate::store::text;

const GARBLED: char = char::REPLACEMENT_CHARACTER;

/// Headers with raw 8-bit text, or with a character split over two encoded words, in a form that can be read.
pub fn headers(head: &Message, mail: &Message, bytes: &[u8]) -> Option<String> {
    let mailboxes =
        [head.from(), head.to(), head.cc(), head.reply_to()].into_iter().flatten().flat_map(|list| list.iter());
    let mut texts = mailboxes.filter_map(|mailbox| mailbox.name()).chain(head.subject());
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
