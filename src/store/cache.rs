//! The files of the index: checked sections of postcard values. Whatever is wrong with one, it reads as missing.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::Result;
use flate2::Crc;
use serde::{Deserialize, Serialize};

use super::disk;

pub const FOLDER: &str = "index";
/// Another release may read a message differently, so it starts afresh too.
const VERSION: &str = concat!("attendant index 2 ", env!("CARGO_PKG_VERSION"), "\n");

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
