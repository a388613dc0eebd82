//! The files of the index: checked sections of numbers and strings. Whatever is wrong with one, it reads as missing.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::Result;
use flate2::Crc;

use super::disk;

pub const FOLDER: &str = "index";
/// Another release may read a message differently, so it starts afresh too.
const VERSION: &str = concat!("attendant index 1 ", env!("CARGO_PKG_VERSION"), "\n");

fn checksum(bytes: &[u8]) -> [u8; 4] {
    let mut crc = Crc::new();
    crc.update(bytes);
    crc.sum().to_le_bytes()
}

pub fn save<'a>(path: &Path, sections: impl IntoIterator<Item = &'a [u8]>) -> Result<()> {
    let sections = Vec::from_iter(sections);
    let mut bytes = Vec::with_capacity(VERSION.len() + sections.iter().map(|section| 8 + section.len()).sum::<usize>());
    bytes.extend(VERSION.as_bytes());
    for section in sections {
        bytes.extend(u32::try_from(section.len())?.to_le_bytes());
        bytes.extend(checksum(section));
        bytes.extend_from_slice(section);
    }
    disk::write_quickly(path, &bytes)
}

/// The sections in order, each read when it is asked for. They end early at one that is damaged.
pub fn load(path: &Path) -> Option<impl Iterator<Item = Vec<u8>> + use<>> {
    let size = path.metadata().ok().filter(|found| found.is_file())?.len();
    let file = File::open(path).ok()?;
    let take = move |length: u64| {
        let mut bytes = Vec::with_capacity(length.min(size) as usize);
        ((&file).take(length).read_to_end(&mut bytes).ok()? as u64 == length).then_some(bytes)
    };
    take(VERSION.len() as u64).filter(|found| found == VERSION.as_bytes())?;
    let section = move || {
        let head = take(8)?;
        take(u32::from_le_bytes(*head.first_chunk()?).into()).filter(|bytes| checksum(bytes) == head[4..])
    };
    Some(std::iter::from_fn(section).fuse())
}

/// Does two pieces of reading at once.
pub fn side_by_side<A, B: Send>(here: impl FnOnce() -> A, beside: impl FnOnce() -> B + Send) -> (A, B) {
    std::thread::scope(|scope| {
        let beside = scope.spawn(beside);
        (here(), beside.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

#[derive(Default)]
pub struct Writer(pub Vec<u8>);

impl Writer {
    /// Seven bits a byte, lowest first.
    pub fn number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.number(bytes.len() as u64);
        self.0.extend_from_slice(bytes);
    }

    pub fn text(&mut self, text: &str) {
        self.bytes(text.as_bytes());
    }

    pub fn list<T>(&mut self, items: &[T], mut write: impl FnMut(&mut Self, &T)) {
        self.number(items.len() as u64);
        items.iter().for_each(|item| write(self, item));
    }
}

pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = *self.0.split_off_first()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = usize::try_from(self.number()?).ok()?;
        self.0.split_off(..length)
    }

    pub fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.bytes()?).ok()
    }

    pub fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let count = usize::try_from(self.number()?).ok().filter(|count| *count <= self.0.len())?;
        // With room to spare, the first new message does not move a whole mailbox.
        let mut items = Vec::with_capacity(count + count / 64);
        for _ in 0..count {
            items.push(read(self)?);
        }
        Some(items)
    }
}
