//! Folders of files kept parsed in memory, each read again only when it changes.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::DirEntry;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::{disk, guard};
use crate::threads::side_by_side;

/// Sync programs keep each collection in a folder of its own.
const MAX_DEPTH: usize = 2;
/// With more files than this, looking at each takes a good part of a turn. Programs that replace files, as the vdir
/// format asks, change the folder's time; a file that is edited in place may then go unnoticed for `PAUSE`.
const MANY: usize = 1000;
const PAUSE: Duration = Duration::from_secs(2);

/// Enough of a file's metadata to tell that it has changed: size, time and inode.
pub type Stamp = [u64; 3];

fn stamp(metadata: &std::fs::Metadata) -> Stamp {
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(metadata);
    #[cfg(not(unix))]
    let inode = 0;
    [metadata.len(), disk::time(metadata), inode]
}

/// The items of a file, and what was wrong with the rest of it.
pub type Reading<T> = (Vec<T>, Vec<String>);

/// Folders, each with its time if that has settled.
type Times = Vec<(PathBuf, Option<u64>)>;

pub struct File<T> {
    pub stamp: Stamp,
    /// None if it can't be read. It is kept all the same, so that it is reported once.
    pub items: Vec<T>,
    pub has_faults: bool,
}

pub struct Shelf<T> {
    /// At least one. New files go in the first.
    pub folders: Vec<PathBuf>,
    extension: &'static str,
    /// By path, as a string since those compare much faster.
    pub files: BTreeMap<OsString, File<T>>,
    /// How many files have been read or dropped.
    pub revision: u64,
    listing_failed: bool,
    /// When the files were last looked at, and the time that each folder had then.
    looked: Option<(Instant, Times)>,
}

impl<T> Shelf<T> {
    pub fn new(folders: Vec<PathBuf>, extension: &'static str) -> Self {
        Self { folders, extension, files: BTreeMap::new(), revision: 0, listing_failed: false, looked: None }
    }

    pub fn items(&self) -> impl Iterator<Item = (&Path, &T)> {
        self.files.iter().flat_map(|(path, file)| file.items.iter().map(|item| (Path::new(path), item)))
    }

    pub fn unused_path(&self, id: &str) -> PathBuf {
        disk::unused_path(&self.folders[0], id, self.extension)
    }

    /// The folders and those within them, as last seen.
    pub fn all_folders(&self) -> impl Iterator<Item = &Path> {
        self.looked.iter().flat_map(|(_, folders)| folders).map(|(folder, _)| folder.as_path())
    }

    pub fn has_files_in(&self, folder: &Path) -> bool {
        self.files.keys().any(|path| Path::new(path).parent() == Some(folder))
    }

    /// Makes the next refresh look at every file.
    pub fn distrust(&mut self) {
        self.looked = None;
    }

    /// Returns how many files were read or dropped.
    pub fn refresh(&mut self, read: impl Fn(&Path, &[u8]) -> Result<Reading<T>>, warnings: &mut Vec<String>) -> usize {
        if let Some((then, folders)) = &self.looked
            && self.files.len() > MANY
            && then.elapsed() < PAUSE
            && folders.iter().all(|(folder, time)| time.is_some() && *time == disk::settled_time(folder))
        {
            return 0;
        }
        let (mut found, mut folders) = (Vec::new(), Vec::new());
        let outcomes: Vec<_> = self.folders.iter().map(|root| self.find(root, 0, &mut found, &mut folders)).collect();
        let failure = outcomes.into_iter().find_map(Result::err);
        if !std::mem::replace(&mut self.listing_failed, failure.is_some()) {
            warnings.extend(failure.map(|error| format!("{error:#}")));
        }
        // One folder may lie within another.
        found.sort_unstable();
        found.dedup_by(|one, other| one.0 == other.0);
        let (count, mut ahead) = (self.files.len(), found.iter().peekable());
        self.files.retain(|path, file| {
            while ahead.next_if(|(other, _)| other < path).is_some() {}
            ahead.next_if(|(other, _)| other == path).is_some_and(|(_, stamp)| *stamp == file.stamp)
        });
        let changes = (count - self.files.len()) + (found.len() - self.files.len());
        for (path, stamp) in found.into_iter().filter(|_| changes > 0) {
            self.files.entry(path).or_insert_with_key(|path| {
                let reading =
                    disk::read(Path::new(path)).and_then(|bytes| guard::contain(|| read(Path::new(path), &bytes))?);
                let (items, faults) = reading.unwrap_or_else(|error| (Vec::new(), vec![format!("skipped: {error:#}")]));
                warnings.extend(one_warning(Path::new(path), &faults));
                File { stamp, items, has_faults: !faults.is_empty() }
            });
        }
        self.looked = Some((Instant::now(), folders));
        self.revision += changes as u64;
        changes
    }

    /// Finds all that it can, even if it returns an error.
    fn find(&self, folder: &Path, depth: usize, found: &mut Vec<(OsString, Stamp)>, folders: &mut Times) -> Result<()> {
        let mut outcome = Ok(());
        folders.push((folder.to_owned(), disk::settled_time(folder)));
        let entries = Vec::from_iter(disk::entries(folder)?);
        let (first, second) = entries.split_at(entries.len() / 2);
        let halves = if entries.len() > MANY {
            side_by_side(|| look(first), || look(second))
        } else {
            (look(first), look(second))
        };
        for (path, is_folder, stamp) in halves.0.into_iter().chain(halves.1) {
            if is_folder && depth < MAX_DEPTH {
                outcome = outcome.and(self.find(&path, depth + 1, found, folders));
            } else if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(self.extension)) {
                found.push((path.into(), stamp));
            }
        }
        outcome
    }
}

/// The path of each entry, whether it is a folder, and its stamp.
fn look(entries: &[DirEntry]) -> Vec<(PathBuf, bool, Stamp)> {
    let look = |entry: &DirEntry| {
        // An entry's own metadata takes no walk along the path, but follows no link.
        let (path, own) = (entry.path(), entry.metadata().ok().filter(|own| !own.is_symlink()));
        let metadata = own.or_else(|| path.metadata().ok())?;
        Some((path, metadata.is_dir(), stamp(&metadata)))
    };
    entries.iter().filter_map(look).collect()
}

pub fn one_warning(path: &Path, faults: &[String]) -> Option<String> {
    let (first, rest) = faults.split_first()?;
    let more = if rest.is_empty() { String::new() } else { format!(" (and {} more)", rest.len()) };
    Some(format!("{}: {first}{more}", path.display()))
}
