//! IMAP's modified UTF-7 (RFC 3501, 5.1.3), in which a Maildir++ names its folders.

use mail_builder::encoders::base64::Base64Encoder;
use mail_parser::decoders::base64::base64_decode;

/// One level of a name. A dot would end the level, so it is encoded too, as the format's authors do.
pub fn encode(name: &str) -> String {
    let is_plain = |c: &char| matches!(c, ' '..='~') && *c != '.';
    let chars: Vec<_> = name.chars().collect();
    let run = |run: &[char]| {
        let text = String::from_iter(run);
        if run.iter().all(is_plain) {
            return text.replace('&', "&-");
        }
        let bytes: Vec<_> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        let encoded = Base64Encoder::new().encode(&bytes).unwrap_or_default();
        format!("&{}-", String::from_utf8_lossy(&encoded).trim_end_matches('=').replace('/', ","))
    };
    chars.chunk_by(|one, other| is_plain(one) == is_plain(other)).map(run).collect()
}

/// A name that is not in this encoding stands for itself.
pub fn decode(name: &str) -> String {
    let attempt = || {
        let mut pieces = name.split('&');
        let mut decoded = pieces.next()?.to_owned();
        for piece in pieces {
            let (code, plain) = piece.split_once('-')?;
            let padding = "=".repeat((4 - code.len() % 4) % 4);
            let bytes = base64_decode((code.replace(',', "/") + &padding).as_bytes())?;
            let units: Vec<_> = bytes.as_chunks().0.iter().copied().map(u16::from_be_bytes).collect();
            decoded += &if code.is_empty() { "&".into() } else { String::from_utf16(&units).ok()? };
            decoded += plain;
        }
        Some(decoded)
    };
    // Only the proper spelling counts, or "R&D-Team" would be taken for one.
    let without_dots = |text: &str| Vec::from_iter(text.split('.').map(encode)).join(".");
    attempt().filter(|text| encode(text) == name || without_dots(text) == name).unwrap_or_else(|| name.to_owned())
}
