//! Where messages lie, and what their names say.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::store::text;
use crate::world::Folder;

pub const FOLDERS: [Folder; 5] = [Folder::Inbox, Folder::Sent, Folder::Drafts, Folder::Archive, Folder::Trash];
/// Windows allows no colon in a name, and mbsync uses a semicolon there.
const INFO: &str = if cfg!(windows) { ";2," } else { ":2," };

/// The letters at the end of a message's name, including those that mean nothing to us.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Flags(BTreeSet<char>);

impl Flags {
    pub fn of(path: &Path) -> Self {
        Self(split_name(path).1.chars().collect())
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

    fn name(&self, unique: &str) -> String {
        format!("{unique}{INFO}{}", String::from_iter(&self.0))
    }
}

/// The unique part of a name, and its flags.
pub fn split_name(path: &Path) -> (String, String) {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let (unique, flags) = [":2,", ";2,", "!2,"].iter().find_map(|info| name.rsplit_once(info)).unwrap_or((&name, ""));
    (unique.to_owned(), flags.to_owned())
}

/// The Maildir of each of [`FOLDERS`].
#[derive(Debug, Clone)]
pub struct Folders(pub [PathBuf; 5]);

impl Folders {
    /// A Maildir++ with the usual names.
    pub fn under(root: &Path) -> Self {
        Self(
            FOLDERS.map(|folder| if folder == Folder::Inbox { root.into() } else { root.join(format!(".{folder:?}")) }),
        )
    }

    pub fn of(&self, folder: Folder) -> &Path {
        &self.0[FOLDERS.iter().position(|&other| other == folder).unwrap_or(0)]
    }

    /// Where a message with this unique name goes when it arrives in a folder.
    pub fn path(&self, folder: Folder, unique: &str, flags: &Flags) -> PathBuf {
        match flags.0.is_empty() {
            true if folder == Folder::Inbox => self.of(folder).join("new").join(unique),
            _ => self.of(folder).join("cur").join(flags.name(unique)),
        }
    }

    /// A new name. A moved message needs one too: mbsync keeps a UID in the old one that is good for one folder only.
    pub fn fresh_path(&self, folder: Folder, flags: &Flags) -> PathBuf {
        self.path(folder, &format!("{}.R{}.attendant", Timestamp::now().as_second(), text::random_id()), flags)
    }

    /// Where the message at `path` goes when only its flags change.
    pub fn reflagged_path(&self, path: &Path, folder: Folder, flags: &Flags) -> PathBuf {
        self.of(folder).join("cur").join(flags.name(&split_name(path).0))
    }
}
