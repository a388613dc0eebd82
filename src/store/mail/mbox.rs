//! Cuts an mbox into messages, and reads the flags that mail programs leave in their headers.

use mail_parser::MessageParser;

use super::{Flags, starts_with_header};

/// Not every program quotes a body line that starts with "From ", so a separator must also have a header after it.
fn is_separator(line: &[u8], next: Option<&&[u8]>) -> bool {
    line.starts_with(b"From ") && !starts_with_header(line) && next.is_some_and(|next| starts_with_header(next))
}

pub fn is_mbox(bytes: &[u8]) -> bool {
    bytes.starts_with(b"From ") && !starts_with_header(bytes)
}

pub fn split(bytes: &[u8]) -> Vec<Vec<u8>> {
    let mut messages = vec![Vec::new()];
    let mut lines = bytes.split_inclusive(|&byte| byte == b'\n').skip(1).peekable();
    while let Some(line) = lines.next() {
        let quotes = line.iter().take_while(|&&byte| byte == b'>').count();
        if is_separator(line, lines.peek()) {
            messages.push(Vec::new());
        } else if let Some(message) = messages.last_mut() {
            message.extend(if quotes > 0 && line[quotes..].starts_with(b"From ") { &line[1..] } else { line });
        }
    }
    messages
}

pub fn flags(message: &[u8]) -> Flags {
    let Some(mail) = MessageParser::default().parse_headers(message) else { return Flags::default() };
    let header = |name| mail.header_raw(name).unwrap_or_default().trim();
    let mozilla = u16::from_str_radix(header("X-Mozilla-Status"), 16).unwrap_or(0);
    let has_label = |label| header("X-Gmail-Labels").split(',').any(|one| one.trim() == label);
    Flags::default()
        .with('S', header("Status").contains('R') || mozilla & 1 != 0 || has_label("Opened"))
        .with('R', header("X-Status").contains('A') || mozilla & 2 != 0)
        .with('F', header("X-Status").contains('F') || mozilla & 4 != 0 || has_label("Starred"))
}
