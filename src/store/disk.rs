//! File operations that leave every file whole, and the lock on a home.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, UNIX_EPOCH};

use anyhow::{Context, Result, bail, ensure};

use super::text;

pub const LOCK: &str = ".lock";
/// The folders of a Maildir.
pub const MAILDIR: [&str; 3] = ["tmp", "new", "cur"];
pub const MAX_FILE_BYTES: u64 = 100 << 20;
const LOCK_PATIENCE: Duration = Duration::from_secs(5);
/// File systems keep coarse times, so a folder changed this recently may change again without showing it.
const SETTLING: Duration = Duration::from_secs(2);

/// Keeps other instances from changing the home until the file is dropped, or the process dies.
pub fn lock(home: &Path) -> Result<File> {
    let path = home.join(LOCK);
    let failed = || format!("can't lock {}", path.display());
    let file = File::options().create(true).append(true).open(&path).with_context(failed)?;
    let began = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(error).with_context(failed),
            Err(TryLockError::WouldBlock) if began.elapsed() > LOCK_PATIENCE => {
                bail!("another attendant is busy changing {}", home.display());
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(2)),
        }
    }
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    ensure!(metadata.is_file(), "it is not a plain file");
    ensure!(metadata.len() <= MAX_FILE_BYTES, "it is larger than {} MB", MAX_FILE_BYTES >> 20);
    Ok(fs::read(path)?)
}

pub fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    path.exists().then(|| read(path)).transpose().with_context(|| format!("can't read {}", path.display()))
}

/// What is in a folder and not hidden. A missing folder has nothing.
pub fn entries(folder: &Path) -> Result<impl Iterator<Item = fs::DirEntry> + use<>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        entries => Some(entries.with_context(|| format!("can't read {}", folder.display()))?),
    };
    Ok(entries.into_iter().flatten().flatten().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")))
}

pub fn names(folder: &Path) -> Result<Vec<OsString>> {
    Ok(entries(folder)?.map(|entry| entry.file_name()).collect())
}

/// As `names`, with their paths.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    Ok(names(folder)?.into_iter().map(|name| folder.join(name)).collect())
}

/// When a file last changed, in nanoseconds.
pub fn time(metadata: &fs::Metadata) -> u64 {
    let since = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    since.map_or(0, |since| since.as_nanos() as u64)
}

pub fn folder_time(folder: &Path) -> Option<u64> {
    folder.metadata().ok().map(|metadata| time(&metadata))
}

/// A folder's time, if it is sure to differ after the next change. A missing folder has one too.
pub fn settled_time(folder: &Path) -> Option<u64> {
    let Ok(metadata) = folder.metadata() else { return Some(0) };
    let has_settled = metadata.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age > SETTLING));
    has_settled.then(|| time(&metadata).saturating_add(1))
}

/// Waits until the names in a folder are on the disk, where the system can tell.
pub fn settle(folder: &Path) {
    _ = File::open(folder).and_then(|folder| folder.sync_all());
}

/// Creates a folder, and those above it, for the user alone.
pub fn create_folder(folder: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).with_context(|| format!("can't create {}", folder.display()))
}

/// Creates the folder that `path` goes in, a whole Maildir if it is one, and returns where to put a file meanwhile.
fn make_room(path: &Path) -> Result<PathBuf> {
    let folder = path.parent().unwrap_or(path);
    // A folder that an attachment is saved in may be called `new` too.
    let is_mail = || !folder.exists() || MAILDIR.iter().all(|name| folder.with_file_name(name).is_dir());
    if (folder.ends_with("cur") || folder.ends_with("new")) && is_mail() {
        MAILDIR.iter().try_for_each(|name| create_folder(&folder.with_file_name(name)))?;
        return Ok(folder.with_file_name("tmp"));
    }
    create_folder(folder)?;
    Ok(folder.to_owned())
}

/// Readers see the old file or the new one, never a part. A replaced file keeps its permissions and its links.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_then(path, bytes, File::sync_data)
}

/// As `write`, without the milliseconds of waiting for the disk: for many files that can be made again.
pub fn write_quickly(path: &Path, bytes: &[u8]) -> Result<()> {
    write_then(path, bytes, |_| Ok(()))
}

fn write_then(path: &Path, bytes: &[u8], settle: fn(&File) -> std::io::Result<()>) -> Result<()> {
    let attempt = || -> Result<()> {
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let mut file = tempfile::NamedTempFile::new_in(make_room(&target)?)?;
        if let Ok(old) = fs::metadata(&target) {
            ensure!(!old.permissions().readonly(), "it is read-only");
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(bytes)?;
        settle(file.as_file())?;
        file.persist(&target).map_err(|failure| failure.error)?;
        Ok(())
    };
    attempt().with_context(|| format!("can't write {}", path.display()))
}

/// Never replaces a file.
pub fn rename(from: &Path, to: &Path) -> Result<()> {
    make_room(to)?;
    ensure!(!to.exists(), "{} is in the way", to.display());
    fs::rename(from, to).with_context(|| format!("can't move {} to {}", from.display(), to.display()))
}

pub fn remove(path: &Path) -> Result<()> {
    fs::remove_file(path).with_context(|| format!("can't remove {}", path.display()))
}

/// An unused path in `folder` for the item with this id, which is the file's name only if it is a harmless one.
pub fn unused_path(folder: &Path, id: &str, extension: &str) -> PathBuf {
    let is_harmless = id.len() <= 120
        && id.starts_with(|c: char| c.is_ascii_alphanumeric())
        && id.chars().all(|c| c.is_ascii_alphanumeric() || "-_.@".contains(c));
    let named = |stem: &str| folder.join(format!("{stem}.{extension}"));
    is_harmless.then(|| named(id)).filter(|path| !path.exists()).unwrap_or_else(|| named(&text::random_id()))
}
