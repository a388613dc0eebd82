//! A folder of files kept parsed in memory, each read again only when it changes.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;

use super::disk;

/// Sync programs keep each collection in a folder of its own.
const MAX_DEPTH: usize = 2;

/// Enough of a file's metadata to tell that it has changed: size, time and inode.
#[derive(PartialEq)]
struct Stamp(u64, Option<SystemTime>, u64);

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let inode = std::os::unix::fs::MetadataExt::ino(metadata);
        #[cfg(not(unix))]
        let inode = 0;
        Self(metadata.len(), metadata.modified().ok(), inode)
    }
}

/// The items of a file, and what was wrong with the rest of it.
pub type Reading<T> = (Vec<T>, Vec<String>);

pub struct Shelf<T> {
    pub folder: PathBuf,
    extension: &'static str,
    /// A file that can't be read is kept with no items, so that it is reported once.
    files: BTreeMap<PathBuf, (Stamp, Vec<T>)>,
    listing_failed: bool,
}

impl<T> Shelf<T> {
    pub fn new(folder: PathBuf, extension: &'static str) -> Self {
        Self { folder, extension, files: BTreeMap::new(), listing_failed: false }
    }

    pub fn items(&self) -> impl Iterator<Item = (&Path, &T)> {
        self.files.iter().flat_map(|(path, (_, items))| items.iter().map(|item| (path.as_path(), item)))
    }

    pub fn unused_path(&self, id: &str) -> PathBuf {
        disk::unused_path(&self.folder, id, self.extension)
    }

    /// Returns whether anything changed.
    pub fn refresh(&mut self, read: impl Fn(&[u8]) -> Result<Reading<T>>, warnings: &mut Vec<String>) -> bool {
        let mut found = Vec::new();
        let failure = self.find(&self.folder, 0, &mut found).err();
        if !std::mem::replace(&mut self.listing_failed, failure.is_some()) {
            warnings.extend(failure.map(|error| format!("{error:#}")));
        }
        let is_known = |(path, stamp): &(PathBuf, Stamp)| self.files.get(path).is_some_and(|(old, _)| old == stamp);
        if found.len() == self.files.len() && found.iter().all(is_known) {
            return false;
        }
        let mut old = std::mem::take(&mut self.files);
        for (path, stamp) in found {
            let file = old.remove(&path).filter(|(known, _)| *known == stamp).unwrap_or_else(|| {
                let reading = disk::read(&path).and_then(|bytes| read(&bytes));
                let (items, faults) = reading.unwrap_or_else(|error| (Vec::new(), vec![format!("skipped: {error:#}")]));
                warnings.extend(one_warning(&path, &faults));
                (stamp, items)
            });
            self.files.insert(path, file);
        }
        true
    }

    /// Finds all that it can, even if it returns an error.
    fn find(&self, folder: &Path, depth: usize, found: &mut Vec<(PathBuf, Stamp)>) -> Result<()> {
        let mut outcome = Ok(());
        for path in disk::list(folder)? {
            let Ok(metadata) = path.metadata() else { continue };
            if metadata.is_dir() && depth < MAX_DEPTH {
                outcome = outcome.and(self.find(&path, depth + 1, found));
            } else if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(self.extension)) {
                found.push((path, Stamp::of(&metadata)));
            }
        }
        outcome
    }
}

pub fn one_warning(path: &Path, faults: &[String]) -> Option<String> {
    let (first, rest) = faults.split_first()?;
    let more = if rest.is_empty() { String::new() } else { format!(" (and {} more)", rest.len()) };
    Some(format!("{}: {first}{more}", path.display()))
}
