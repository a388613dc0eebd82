//! One message's file, and the folder that it lies in.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use jiff::Timestamp;

use super::folders::{Flags, lasting_name, maildir_of};
use super::read::{Contents, read_whole};
use crate::store::calendar::{Mailed, Topic};
use crate::store::journal::Finder;
use crate::store::{disk, text};
use crate::world::{Folder, Message, MessageKey, Stored};

/// A folder's `new` or `cur`.
pub(super) struct Place {
    pub folder: Folder,
    pub path: Arc<Path>,
    /// The path from the home, which is the same however the home was named.
    pub name: PathBuf,
    /// Its time at the last look, if it had settled by then.
    pub seen: Option<u64>,
    /// Its time just after this chat changed it.
    pub left_at: Option<u64>,
    /// Whether the server also shows there what lies in other folders, as Gmail does in All Mail and Starred.
    pub is_view: bool,
    mark: u64,
}

/// The key of a file that this chat has not moved.
pub(super) fn first_key_of(path: &Path) -> Option<MessageKey> {
    Some(MessageKey(text::hash((text::hash(maildir_of(path)?), lasting_name(&path.file_name()?.to_string_lossy())))))
}

impl Place {
    pub fn both(folder: &Folder, maildir: &Path, root: &Path, home: &Path) -> [Self; 2] {
        let within = maildir.strip_prefix(root).unwrap_or(maildir).to_string_lossy();
        let is_view = matches!(folder, Folder::Archive | Folder::Own(_))
            && ["[Gmail]", "[Google Mail]", "All Mail"].iter().any(|name| within.contains(name));
        ["new", "cur"].map(|name| maildir.join(name)).map(|path| Self {
            folder: folder.clone(),
            name: path.strip_prefix(home).unwrap_or(&path).to_owned(),
            path: path.into(),
            seen: None,
            left_at: None,
            is_view,
            mark: text::hash(maildir),
        })
    }

    /// As [`first_key_of`].
    pub fn first_key(&self, name: &str) -> MessageKey {
        MessageKey(text::hash((self.mark, lasting_name(name))))
    }

    /// Gives a message what its file's place and name say. Other programs mark one as deleted and leave it where it is.
    pub fn describe(&self, name: &str, message: &mut Message) {
        let flags = Flags::in_name(name);
        let has = |flag| flags.bytes().any(|other| other == flag);
        message.folder = if has(b'T') { Folder::Trash } else { self.folder.clone() };
        (message.unread, message.flagged, message.answered) = (!has(b'S'), has(b'F'), has(b'R'));
    }
}

pub struct MailFile {
    pub(super) place: usize,
    folder: Arc<Path>,
    pub(super) name: OsString,
    /// The event that its iCalendar part is about, as in invitations and their answers.
    pub topic: Option<Box<Topic>>,
    text: OnceLock<String>,
    mailed: OnceLock<Option<Box<Mailed>>>,
}

impl MailFile {
    pub(super) fn new(place: usize, folder: Arc<Path>, name: OsString, topic: Option<Box<Topic>>) -> Self {
        Self { place, folder, name, topic, text: OnceLock::new(), mailed: OnceLock::new() }
    }

    pub fn path(&self) -> PathBuf {
        self.folder.join(&self.name)
    }

    /// Its iCalendar part, read when first wanted.
    pub fn mailed(&self) -> Option<&Mailed> {
        self.topic.as_ref()?;
        let read = || Mailed::read(&super::calendar_part(&disk::read(&self.path()).ok()?)?).map(Box::new);
        self.mailed.get_or_init(read).as_deref()
    }
}

impl Stored for MailFile {
    /// Empty if the file has left its folder since it was listed.
    fn text(&self) -> &str {
        let renamed = || Finder::default().find(Path::new(""), self.folder.parent()?, &self.name.to_string_lossy());
        if self.text.get().is_none()
            && let Some(contents) = load(&self.path()).ok().or_else(|| load(&renamed()?).ok())
        {
            self.text.get_or_init(|| contents.message.text.to_string());
        }
        self.text.get().map_or("", String::as_str)
    }
}

pub(super) fn load(path: &Path) -> Result<Contents> {
    let modified = || path.metadata().and_then(|metadata| metadata.modified()).ok();
    let arrived = || modified().and_then(|time| Timestamp::try_from(time).ok()).unwrap_or_default();
    read_whole(&disk::read(path)?, arrived)
}
