//! Files outside the home: those to attach, where attachments are saved, and the copies that the desktop opens.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::mail::Attached;
use super::{Store, disk, locations, text};
use crate::world::{LocalFile, Part, Refusal, words};

/// With its base64, a message of this size is still one that we can read.
pub const MAX_ATTACHED: u64 = 70 << 20;
const OPENED: &str = "opened";
/// A viewer may well outlive the chat.
const KEPT_OPEN: Duration = Duration::from_secs(24 * 3600);

fn absolute(path: &str) -> Result<PathBuf> {
    let path = match path {
        "" => ".",
        "~" => "~/",
        path => path,
    };
    Ok(std::path::absolute(locations::resolve(path, Path::new(""))?)?)
}

fn readable(path: PathBuf) -> Option<LocalFile> {
    // Opening a pipe would wait for its writer.
    let metadata = fs::metadata(&path).ok().filter(|found| found.is_file() && fs::File::open(&path).is_ok())?;
    Some(LocalFile { path, size: metadata.len(), modified: metadata.modified().ok()?.try_into().ok()? })
}

pub fn named(path: &str) -> Vec<LocalFile> {
    let Ok(path) = absolute(path) else { return Vec::new() };
    if let Some(file) = readable(path.clone()) {
        return vec![file];
    }
    let name = |path: &Path| words(&path.file_name().unwrap_or_default().to_string_lossy());
    let wanted = name(&path);
    let mut paths =
        path.parent().filter(|_| !wanted.is_empty()).and_then(|folder| disk::list(folder).ok()).unwrap_or_default();
    paths.retain(|path| wanted.iter().all(|word| name(path).contains(word)));
    paths.sort();
    paths.into_iter().filter_map(readable).collect()
}

pub fn place_for(directory: Option<&str>, name: &str, taken: &[PathBuf]) -> Result<PathBuf> {
    let folder = absolute(directory.unwrap_or_default())?;
    ensure!(folder.is_dir(), "there is no folder {}", folder.display());
    Ok(Part::place_in(&folder, name, |path| {
        path.symlink_metadata().is_err() && !taken.iter().any(|other| other == path)
    }))
}

/// The file must be as it was when it was shown.
pub fn attach(file: &LocalFile) -> Result<Attached> {
    let name = file.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    ensure!(file.size <= MAX_ATTACHED, "{name} is larger than {} MB", MAX_ATTACHED >> 20);
    ensure!(readable(file.path.clone()).as_ref() == Some(file), Refusal::Stale);
    let bytes = disk::read(&file.path).with_context(|| format!("can't read {}", file.path.display()))?;
    let kind = mime_guess::from_path(&file.path).first_or_octet_stream().essence_str().to_owned();
    let is_utf8 = kind.starts_with("text/") && str::from_utf8(&bytes).is_ok();
    let attributes = Vec::from_iter(is_utf8.then(|| ("charset".into(), "utf-8".into())));
    Ok(Attached { name, kind, attributes, id: None, bytes })
}

impl Store {
    /// Also clears away the copies of earlier days.
    pub(super) fn private_copy(&self, part: &Part) -> Result<PathBuf> {
        ensure!(!self.read_only, "nothing was opened, since this is running with --read-only");
        let (attached, folder) = (self.attached(part)?, self.home.join(OPENED));
        let is_old = |path: &PathBuf| {
            path.metadata()
                .and_then(|found| found.modified())
                .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEPT_OPEN))
        };
        disk::list(&folder)?.into_iter().filter(is_old).for_each(|old| _ = fs::remove_dir_all(old));
        let path = Part::place_in(&std::path::absolute(folder.join(text::random_id()))?, &attached.name, |_| true);
        disk::write_quickly(&path, &attached.bytes)?;
        Ok(path)
    }
}
