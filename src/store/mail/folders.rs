//! Where messages lie, and what their names say.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use jiff::Timestamp;

use super::utf7;
use crate::store::{disk, text};
use crate::world::Folder;

pub const FOLDERS: [Folder; 6] =
    [Folder::Inbox, Folder::Sent, Folder::Drafts, Folder::Archive, Folder::Trash, Folder::Junk];
/// How many levels a folder's name may have.
const MAX_LEVELS: usize = 8;
/// The longest file name of most file systems, in bytes.
const MAX_NAME: usize = 255;
/// The end of the names that we give.
const OURS: &str = ".attendant";
/// Windows allows no colon in a name, and mbsync uses a semicolon there.
const INFO: &str = if cfg!(windows) { ";2," } else { ":2," };

/// The letters at the end of a message's name, including those that mean nothing to us.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Flags(BTreeSet<char>);

impl Flags {
    pub fn of(path: &Path) -> Self {
        Self(split_name(path).1.chars().collect())
    }

    /// The letters themselves.
    pub fn in_name(name: &str) -> &str {
        cut(name).1
    }

    pub fn with(mut self, flag: char, is_set: bool) -> Self {
        if is_set {
            self.0.insert(flag);
        } else {
            self.0.remove(&flag);
        }
        self
    }

    pub fn has(&self, flag: char) -> bool {
        self.0.contains(&flag)
    }

    pub fn marked(self, unread: bool, flagged: bool) -> Self {
        self.with('S', !unread).with('F', flagged)
    }

    /// With the flags that were set or cleared between `before` and `after`.
    pub fn changed_as(self, before: &Self, after: &Self) -> Self {
        before.0.symmetric_difference(&after.0).fold(self, |flags, &flag| flags.with(flag, after.has(flag)))
    }

    fn name(&self, unique: &str) -> String {
        format!("{unique}{INFO}{}", String::from_iter(&self.0))
    }
}

fn cut(name: &str) -> (&str, &str) {
    match name.bytes().rposition(|byte| byte == b',').map(|comma| (comma, &name.as_bytes()[..comma])) {
        Some((comma, [.., b':' | b';' | b'!', b'2'])) => (&name[..comma - 2], &name[comma + 1..]),
        _ => (name, ""),
    }
}

/// The unique part of a name, and its flags.
pub fn split_name(path: &Path) -> (String, String) {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let (unique, flags) = cut(&name);
    (unique.to_owned(), flags.to_owned())
}

/// What stays of a message's name while it is in one folder: mbsync adds its UID to ours, and anyone may change flags.
pub fn lasting_name(name: &str) -> &str {
    let unique = cut(name).0;
    unique.split_once(',').map(|parts| parts.0).filter(|start| start.ends_with(OURS)).unwrap_or(unique)
}

/// The Maildir that a message's file is in, if it is one.
pub fn maildir_of(path: &Path) -> Option<&Path> {
    path.parent().filter(|place| place.ends_with("cur") || place.ends_with("new"))?.parent()
}

/// A new name in a Maildir. A moved message needs one too: mbsync's UID in the old one is good for one folder only.
pub fn fresh_path(maildir: &Path, flags: &Flags) -> PathBuf {
    maildir.join("cur").join(flags.name(&fresh_name()))
}

fn fresh_name() -> String {
    format!("{}.R{}{OURS}", Timestamp::now().as_second(), text::random_id())
}

/// Where the message at `path` goes when only its flags change.
pub fn reflagged_path(path: &Path, flags: &Flags) -> PathBuf {
    match maildir_of(path) {
        Some(maildir) if *flags != Flags::of(path) => maildir.join("cur").join(flags.name(&split_name(path).0)),
        _ => path.to_owned(),
    }
}

#[derive(Debug, Clone)]
pub struct Folders {
    pub root: PathBuf,
    /// Whether it is a Maildir++, or else has a folder within a folder for each level of a name.
    pub is_dotted: bool,
    /// The Maildir of each of [`FOLDERS`].
    pub usual: [PathBuf; 6],
}

impl Folders {
    /// A Maildir++ with the usual names.
    pub fn under(root: &Path) -> Self {
        let path = |folder| if folder == Folder::Inbox { root.into() } else { root.join(format!(".{folder:?}")) };
        Self { root: root.to_owned(), is_dotted: true, usual: FOLDERS.map(path) }
    }

    /// Where one of [`FOLDERS`] is, or where one of the user's would be made. That is in the root, whatever its name.
    pub fn of(&self, folder: Folder) -> PathBuf {
        if let Some(at) = FOLDERS.iter().position(|usual| *usual == folder) {
            return self.usual[at].clone();
        }
        let levels = folder.name().split('/');
        match self.is_dotted {
            true => self.root.join(levels.map(|level| format!(".{}", utf7::encode(level))).collect::<String>()),
            false => self.root.join(PathBuf::from_iter(levels.map(|level| level.trim_start_matches('.')))),
        }
    }

    /// As `of`, for a folder that can have this name.
    pub fn checked(&self, folder: &Folder) -> Result<PathBuf> {
        let (name, path) = (folder.name(), self.of(folder.clone()));
        let is_fit = |level: &str| {
            !level.is_empty()
                && text::clean_line(level) == level
                && !level.starts_with('.')
                && !level.contains('\\')
                && (self.is_dotted || !disk::MAILDIR.contains(&level))
        };
        let is_short = name.split('/').count() <= MAX_LEVELS && path.iter().all(|level| level.len() <= MAX_NAME);
        ensure!(name.split('/').all(is_fit) && is_short, "\"{name}\" can't be the name of a folder");
        Ok(path)
    }

    /// The user's own folders that are there now, by name.
    pub fn own(&self) -> Vec<(Folder, PathBuf)> {
        let mut found = Vec::new();
        self.find(&self.root, "", &mut found);
        found.retain(|(_, path)| !self.usual.contains(path));
        found.sort_by_cached_key(|(folder, path)| (folder.order(), path.clone()));
        found
    }

    fn find(&self, parent: &Path, above: &str, found: &mut Vec<(Folder, PathBuf)>) {
        for entry in parent.read_dir().into_iter().flatten().flatten() {
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
            if disk::MAILDIR.contains(&name.as_str()) || (self.is_dotted && !name.starts_with('.')) {
                continue;
            }
            // mbsync's older layout hides the folders within folders.
            let levels = name.trim_start_matches('.').split(|c| c == '.' && self.is_dotted);
            let whole = text::clean_line(&format!("{above}{}", Vec::from_iter(levels.map(utf7::decode)).join("/")));
            let is_maildir = ["cur", "new"].iter().any(|place| path.join(place).is_dir());
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            if !self.is_dotted
                && is_folder
                && (is_maildir || !name.starts_with('.'))
                && whole.split('/').count() < MAX_LEVELS
            {
                self.find(&path, &format!("{whole}/"), found);
            }
            if is_maildir {
                found.push((Folder::Own(whole.into()), path));
            }
        }
    }

    /// Where a message with this unique name goes when it arrives in a folder.
    pub fn path(&self, folder: Folder, unique: &str, flags: &Flags) -> PathBuf {
        match flags.0.is_empty() {
            true if folder == Folder::Inbox => self.of(folder).join("new").join(unique),
            _ => self.of(folder).join("cur").join(flags.name(unique)),
        }
    }

    /// As `path`, with a new name.
    pub fn fresh_path(&self, folder: Folder, flags: &Flags) -> PathBuf {
        self.path(folder, &fresh_name(), flags)
    }
}
