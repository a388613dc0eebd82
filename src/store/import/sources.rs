//! The files in what the user names: itself, or all that a folder or a zip holds.
//!
//! A zip is read as a stream and never unpacked, so none of its names becomes a path.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use indicatif::ProgressBar;
use zip::ZipArchive;

/// A zip may expand to the larger of these: so many bytes, or so many times its size.
const MAX_EXPANDED: u64 = 1 << 30;
const MAX_RATIO: u64 = 50;
/// What Apple Mail and file managers keep beside the content.
const CLUTTER: [&str; 6] = ["__MACOSX", ".DS_Store", "table_of_contents", "Info.plist", "Thumbs.db", "desktop.ini"];

pub struct Source {
    /// Its name in the folder or zip. `None` if the user named this very file.
    pub within: Option<String>,
    /// The same from the name of the folder or zip on, level by level.
    pub levels: Vec<String>,
}

impl Source {
    fn new(outer: &Path, within: Option<String>) -> Self {
        let outer = outer.canonicalize().unwrap_or_else(|_| outer.to_owned());
        let outer = outer.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let inner = within.iter().flat_map(|name| name.split(['/', '\\'])).map(String::from);
        Self { levels: [outer].into_iter().chain(inner).collect(), within }
    }

    /// Apple Mail keeps a message's attachments as files, and a calendar among those is not one to import.
    fn is_clutter(&self) -> bool {
        let mut in_mailbox = self.levels.iter().skip_while(|level| !level.ends_with(".mbox"));
        in_mailbox.any(|level| level == "Attachments")
            || self.levels[1..].iter().any(|level| CLUTTER.contains(&level.as_str()) || level.starts_with("._"))
    }
}

/// Gets each file's content, or why that can't be had.
pub type Visit<'a> = &'a mut dyn FnMut(&Source, Result<&mut dyn Read>) -> Result<()>;

pub fn each(path: &Path, progress: &ProgressBar, visit: Visit) -> Result<()> {
    if path.is_dir() {
        return each_in_folder(path, progress, visit);
    }
    let mut file = BufReader::new(File::open(path)?);
    let size = file.get_ref().metadata()?.len();
    if file.fill_buf()?.starts_with(b"PK\x03\x04") {
        return each_in_zip(path, file, size, progress, visit);
    }
    progress.set_length(size);
    visit(&Source::new(path, None), Ok(&mut progress.wrap_read(file)))
}

fn each_in_zip(path: &Path, file: BufReader<File>, size: u64, progress: &ProgressBar, visit: Visit) -> Result<()> {
    let mut zip = ZipArchive::new(file).context("it is a zip that is damaged or cut short")?;
    let entry =
        |at| zip.by_index_data(at).map(|one| (String::from_utf8_lossy(one.name_raw()).into_owned(), one.size()));
    let entries = (0..zip.len()).map(entry).collect::<Result<Vec<_>, _>>()?;
    let expanded = entries.iter().fold(0, |sum, (_, size)| u64::saturating_add(sum, *size));
    ensure!(
        expanded <= MAX_EXPANDED.max(size.saturating_mul(MAX_RATIO)),
        "it expands to {}, which is over 1 GiB and over {MAX_RATIO} times its size; if you trust it, unpack it and \
         import the folder",
        bytesize::ByteSize(expanded)
    );
    progress.set_length(expanded);
    let mut done = 0;
    for (at, (name, size)) in entries.into_iter().enumerate() {
        let is_folder = name.ends_with(['/', '\\']);
        let source = Source::new(path, Some(name));
        match zip.by_index(at) {
            _ if is_folder || source.is_clutter() => {}
            // One that lies about its size gets no further than it said.
            Ok(entry) => visit(&source, Ok(&mut progress.wrap_read(Bounded(entry, size))))?,
            Err(error) => visit(&source, Err(anyhow!("{error}")))?,
        }
        done += size;
        progress.set_position(done);
    }
    Ok(())
}

/// Fails beyond so many bytes.
struct Bounded<R>(R, u64);

impl<R: Read> Read for Bounded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let count = self.0.read(buffer)?;
        let left = self.1.checked_sub(count as u64);
        self.1 = left.ok_or_else(|| std::io::Error::other("it is longer than the zip says"))?;
        Ok(count)
    }
}

fn each_in_folder(folder: &Path, progress: &ProgressBar, visit: Visit) -> Result<()> {
    let mut files = Vec::new();
    find(folder, &mut files)?;
    files.sort();
    progress.set_length(files.iter().map(|(_, size)| size).sum());
    let mut done = 0;
    for (path, size) in files {
        let source = Source::new(folder, Some(path.strip_prefix(folder)?.to_string_lossy().into_owned()));
        let open = || {
            ensure!(path.is_file(), "it is not a plain file");
            Ok(progress.wrap_read(File::open(&path)?))
        };
        if !source.is_clutter() {
            match open() {
                Ok(mut file) => visit(&source, Ok(&mut file))?,
                Err(error) => visit(&source, Err(error))?,
            }
        }
        done += size;
        progress.set_position(done);
    }
    Ok(())
}

/// Follows no link to a folder. Of what is hidden, takes only the folders of a Maildir++.
fn find(folder: &Path, files: &mut Vec<(PathBuf, u64)>) -> Result<()> {
    for entry in folder.read_dir().with_context(|| format!("can't read {}", folder.display()))? {
        let entry = entry?;
        let (path, found) = (entry.path(), entry.metadata()?);
        match entry.file_name().as_encoded_bytes() {
            [b'.', ..] if !path.join("cur").is_dir() => {}
            _ if found.is_dir() => find(&path, files)?,
            _ => files.push((path, found.len())),
        }
    }
    Ok(())
}
