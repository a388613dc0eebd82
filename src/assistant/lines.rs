//! JSON Lines files that hold somebody's work: read past damage, and written through to the disk.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// A kind of line. Each line carries its version, so that files can be cut and joined.
pub trait Line: Serialize + DeserializeOwned {
    const VERSION: u32;
}

/// The lines that are not blank, with their numbers, and without a BOM or a line end.
pub fn split(bytes: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let end = if bytes.contains(&b'\n') { b'\n' } else { b'\r' };
    let lines = bytes.split(move |&byte| byte == end);
    let lines = lines.map(|line| line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii());
    (1..).zip(lines).filter(|(_, line)| !line.is_empty())
}

/// Keeps the valid lines, and adds a warning for each of the others.
pub fn parse<T: Line>(bytes: &[u8], name: &Path, warnings: &mut Vec<String>) -> Vec<T> {
    let mut left_out = |number, why| warnings.push(format!("{}, line {number} is left out: {why}", name.display()));
    split(bytes).filter_map(|(number, line)| one(line).map_err(|why| left_out(number, why)).ok()).collect()
}

fn one<T: Line>(line: &[u8]) -> Result<T> {
    let value: Value = serde_json::from_slice(line)
        .map_err(|error| anyhow!(if error.is_eof() { "it is cut off" } else { "it is not JSON" }))?;
    let version = value["version"].as_u64().context("it has no version")?;
    ensure!(version <= T::VERSION.into(), "it is in format {version}, from a newer release of attendant");
    Ok(serde_json::from_value(value)?)
}

pub fn read<T: Line>(path: &Path, warnings: &mut Vec<String>) -> Result<Vec<T>> {
    Ok(parse(&fs::read(path).with_context(|| format!("can't read {}", path.display()))?, path, warnings))
}

pub fn read_if_present<T: Line>(path: &Path, warnings: &mut Vec<String>) -> Result<Vec<T>> {
    if path.exists() { read(path, warnings) } else { Ok(Vec::new()) }
}

/// Opens a file to add to. If it was cut off, ends its last line, so that the damage doesn't spread to the next.
pub fn open_at_end(path: &Path) -> io::Result<File> {
    let mut file = File::options().read(true).append(true).open(path)?;
    if file.metadata()?.len() > 0 {
        let mut last = [0];
        file.seek(SeekFrom::End(-1))?;
        file.read_exact(&mut last)?;
        if last != *b"\n" {
            file.write_all(b"\n")?;
        }
    }
    Ok(file)
}

/// Drops the lines that `goes` names and adds `new`, all at once or not at all. Lines that can't be read stay.
pub fn replace<T: Line>(path: &Path, goes: impl Fn(&T) -> bool, new: &[T]) -> Result<()> {
    let attempt = || -> Result<()> {
        let path = &fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().context("it is not a file")?;
        // The file itself is replaced, so two writers take turns by its folder, where the system allows that.
        let lock = File::open(folder).ok().filter(|folder| folder.lock().is_ok());
        let old = match fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            old => old?,
        };
        let mut bytes = Vec::new();
        for (_, line) in split(&old).filter(|(_, line)| !one(line).is_ok_and(|line| goes(&line))) {
            bytes.extend([line, b"\n"].concat());
        }
        for line in new {
            serde_json::to_writer(&mut bytes, line)?;
            bytes.push(b'\n');
        }
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&bytes)?;
        file.as_file().sync_data()?;
        file.persist(path).map_err(|failure| failure.error)?;
        // Not every file system can sync a folder.
        lock.inspect(|folder| _ = folder.sync_all());
        Ok(())
    };
    attempt().with_context(|| format!("can't write {}", path.display()))
}
