//! Cuts an mbox into messages, one at a time.

use std::io::{self, BufRead, Read};

use super::starts_with_header;
use crate::store::disk::MAX_FILE_BYTES;

/// A longer line is read in pieces.
const PIECE: u64 = 1 << 16;

pub fn is_mbox(bytes: &[u8]) -> bool {
    bytes.starts_with(b"From ") && !starts_with_header(bytes)
}

pub struct Reader<R> {
    input: R,
    /// What was read to look ahead, and whether it starts a line.
    next: Vec<u8>,
    starts_line: bool,
}

impl<R: BufRead> Reader<R> {
    /// The input starts with a separator.
    pub fn new(mut input: R) -> io::Result<Self> {
        input.skip_until(b'\n')?;
        let mut reader = Self { input, next: Vec::new(), starts_line: true };
        reader.look_ahead()?;
        Ok(reader)
    }

    fn look_ahead(&mut self) -> io::Result<()> {
        self.next.clear();
        self.input.by_ref().take(PIECE).read_until(b'\n', &mut self.next).map(drop)
    }

    /// Puts the next message in `message`, and returns whether there was one. Of one that is over the limit for a
    /// file, keeps only enough to be over it.
    pub fn read(&mut self, message: &mut Vec<u8>) -> io::Result<bool> {
        message.clear();
        let (mut line, has_one) = (Vec::new(), !self.next.is_empty());
        while !self.next.is_empty() {
            std::mem::swap(&mut line, &mut self.next);
            let starts_line = std::mem::replace(&mut self.starts_line, line.ends_with(b"\n"));
            self.look_ahead()?;
            // Not every program quotes a body line that starts with "From ", so a header must follow.
            if starts_line && is_mbox(&line) && starts_with_header(&self.next) {
                break;
            }
            let quotes = line.iter().take_while(|&&byte| byte == b'>').count();
            let is_quoted = starts_line && quotes > 0 && line[quotes..].starts_with(b"From ");
            if message.len() as u64 <= MAX_FILE_BYTES {
                message.extend_from_slice(&line[usize::from(is_quoted)..]);
            }
        }
        Ok(has_one)
    }
}
