//! Turns other people's bytes into text that is safe to show.

use std::borrow::Cow;
use std::iter::Peekable;
use std::str::Chars;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

/// Text with `\n` line ends, and without escape codes, other control characters or direction overrides.
pub fn clean(text: &str) -> String {
    let mut cleaned = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\x1b' => skip_escape_code(&mut chars),
            '\r' if matches!(chars.peek(), Some('\n' | '\r')) => {}
            '\r' | '\n' | '\u{2028}' | '\u{2029}' => cleaned.push('\n'),
            '\t' => cleaned.push(c),
            '\u{feff}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {}
            _ if c.is_control() => {}
            _ => cleaned.push(c),
        }
    }
    cleaned
}

/// Skips what follows an ESC, but never past the end of its line.
fn skip_escape_code(chars: &mut Peekable<Chars>) {
    match chars.next_if(char::is_ascii_graphic) {
        Some('[') => {
            while chars.next_if(|c| matches!(c, ' '..='?')).is_some() {}
            chars.next_if(|c| matches!(c, '@'..='~'));
        }
        Some(']' | 'P' | 'X' | '^' | '_') => while chars.next_if(|c| !c.is_control()).is_some() {},
        Some('!'..='/') => drop(chars.next_if(char::is_ascii_graphic)),
        _ => {}
    }
}

/// As `clean`, on one line.
pub fn clean_line(text: &str) -> String {
    clean(text).trim().replace(['\n', '\t'], " ")
}

/// Decodes by `charset`. Senders also write US-ASCII or UTF-8 when they don't know, so those are held against the bytes.
pub fn decode(bytes: &[u8], charset: Option<&str>) -> String {
    let named = charset.filter(|name| !["utf-8", "us-ascii"].iter().any(|plain| name.eq_ignore_ascii_case(plain)));
    let declared = named.and_then(|name| Encoding::for_label_no_replacement(name.as_bytes()));
    let detected = || {
        if bytes.utf8_chunks().all(|chunk| chunk.invalid().is_empty()) {
            return UTF_8;
        }
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(bytes, true);
        detector.guess(None, Utf8Detection::Deny)
    };
    declared.unwrap_or_else(detected).decode(bytes).0.into_owned()
}

/// A file without what editors add: a byte-order mark, UTF-16, CR as the only line end, leading blank lines.
pub fn normalise(bytes: &[u8]) -> Cow<'_, [u8]> {
    let from_utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(unit).collect();
        Cow::Owned(normalise(String::from_utf16_lossy(&units).as_bytes()).into_owned())
    };
    match bytes {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, 1..=0x7f, 0, ..] => from_utf16(bytes, u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=0x7f, 0, 1..=0x7f, ..] => from_utf16(bytes, u16::from_be_bytes),
        _ => match without_bom(bytes).trim_ascii_start() {
            bytes if bytes.contains(&b'\n') => Cow::Borrowed(bytes),
            bytes => bytes.iter().map(|&byte| if byte == b'\r' { b'\n' } else { byte }).collect(),
        },
    }
}

pub fn without_bom(mut bytes: &[u8]) -> &[u8] {
    while let Some(rest) = bytes.strip_prefix(b"\xef\xbb\xbf") {
        bytes = rest;
    }
    bytes
}

/// Names an item that came without an id, the same way each time: FNV-1a over all but its white space.
pub fn fingerprint(bytes: &[u8]) -> String {
    let content = bytes.iter().filter(|byte| !byte.is_ascii_whitespace());
    let hash =
        content.fold(0xcbf2_9ce4_8422_2325, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    format!("{hash:016x}")
}

/// Tells contents apart while the program runs.
pub fn hash(value: impl std::hash::Hash) -> u64 {
    std::hash::BuildHasher::hash_one(&foldhash::quality::FixedState::default(), value)
}

pub fn random_id() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}

/// Passes an address that can go into a header or a property as it is.
pub fn checked_email(email: &str) -> anyhow::Result<&str> {
    let is_plain = |part: &str| {
        !part.is_empty()
            && !part.contains(|c: char| c.is_whitespace() || c.is_control() || "<>()[],;:\"\\@".contains(c))
    };
    let is_valid = email.split_once('@').is_some_and(|(local, domain)| is_plain(local) && is_plain(domain));
    anyhow::ensure!(is_valid, "\"{}\" is not a mail address", clean_line(email));
    Ok(email)
}

/// `text` without a prefix such as `mailto:`, in any case.
pub fn without_scheme<'a>(text: &'a str, scheme: &str) -> &'a str {
    text.split_at_checked(scheme.len())
        .filter(|(head, _)| head.eq_ignore_ascii_case(scheme))
        .map_or(text, |parts| parts.1)
}
