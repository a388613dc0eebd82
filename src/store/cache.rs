//! The files of the index: checked sections of postcard values. Whatever is wrong with one, it reads as missing.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use flate2::Crc;
use serde::{Deserialize, Serialize};

use super::disk;

pub const FOLDER: &str = "index";
/// Another release may read a message differently, so it starts afresh too.
const VERSION: &str = concat!("attendant index 5 ", env!("CARGO_PKG_VERSION"), "\n");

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

/// A part of a file, not yet read. It keeps the file open, so it stays the same when another is saved.
pub struct Section {
    file: Arc<Mutex<File>>,
    start: u64,
    length: u32,
    checksum: [u8; 4],
}

impl Section {
    /// In bytes.
    pub fn size(&self) -> usize {
        self.length as usize
    }

    /// `None` if it is damaged.
    pub fn read(&self) -> Option<Vec<u8>> {
        let bytes = read_at(&self.file, self.start, self.size())?;
        (checksum(&bytes) == self.checksum).then_some(bytes)
    }
}

fn read_at(file: &Mutex<File>, start: u64, length: usize) -> Option<Vec<u8>> {
    let (mut file, mut bytes) = (file.lock().ok()?, Vec::with_capacity(length));
    file.seek(SeekFrom::Start(start)).ok()?;
    ((&*file).take(length as u64).read_to_end(&mut bytes).ok()? == length).then_some(bytes)
}

/// The sections in order. They end early where the file does.
pub fn load(path: &Path) -> Option<impl Iterator<Item = Section> + use<>> {
    let size = path.metadata().ok().filter(|found| found.is_file())?.len();
    let (file, mut next) = (Arc::new(Mutex::new(File::open(path).ok()?)), VERSION.len() as u64);
    read_at(&file, 0, VERSION.len()).filter(|found| found == VERSION.as_bytes())?;
    let section = move || {
        let head = read_at(&file, next, 8)?;
        let (start, length) = (next + 8, u32::from_le_bytes(*head.first_chunk()?));
        next = start + u64::from(length);
        (next <= size).then_some(Section { file: file.clone(), start, length, checksum: *head.last_chunk()? })
    };
    Some(std::iter::from_fn(section).fuse())
}

/// Appends a value in postcard's format.
pub fn put(bytes: &mut Vec<u8>, value: &impl Serialize) {
    // Neither a vector nor our plain values can fail.
    _ = postcard::to_io(value, bytes);
}

/// Takes the value that `bytes` start with.
pub fn take<'a, T: Deserialize<'a>>(bytes: &mut &'a [u8]) -> Option<T> {
    let value;
    (value, *bytes) = postcard::take_from_bytes(bytes).ok()?;
    Some(value)
}
