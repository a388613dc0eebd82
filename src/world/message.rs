//! Messages that are in the mailbox, and letters that are to go out.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;

use super::{Address, Body};

/// One file of the mailbox. It holds while anyone changes the file's flags, and while this chat moves it or moves it back.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MessageKey(pub u64);

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub enum Folder {
    #[default]
    Inbox,
    Sent,
    Drafts,
    Archive,
    Trash,
    Junk,
    /// One of the user's, with `/` between the levels of its name.
    Own(Arc<str>),
}

impl Folder {
    /// Where snoozed mail waits.
    pub fn snoozed() -> Self {
        Self::Own("Snoozed".into())
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Inbox => "Inbox",
            Self::Sent => "Sent",
            Self::Drafts => "Drafts",
            Self::Archive => "Archive",
            Self::Trash => "Trash",
            Self::Junk => "Junk",
            Self::Own(name) => name,
        }
    }

    /// Sorts by name.
    pub fn order(&self) -> (String, String) {
        (deunicode::deunicode(self.name()).to_lowercase(), self.name().to_owned())
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Message {
    pub key: MessageKey,
    /// The Message-ID without `<>`.
    pub id: String,
    pub folder: Folder,
    /// In a large mailbox, the messages with the same sender or the same list share one copy of it.
    pub from: Arc<Address>,
    pub to: Arc<[Address]>,
    pub cc: Arc<[Address]>,
    pub bcc: Arc<[Address]>,
    pub reply_to: Arc<[Address]>,
    /// The thread's earlier Message-IDs, oldest first.
    pub references: Vec<String>,
    pub subject: String,
    pub date: Timestamp,
    /// The readable body.
    pub text: Body,
    /// File names. A part that has none is given one, such as `part-2.pdf`.
    pub attachments: Vec<String>,
    pub unread: bool,
    pub flagged: bool,
    /// Whether it has the replied flag.
    pub answered: bool,
}

impl Message {
    /// To, Cc and Bcc.
    pub fn recipients(&self) -> impl Iterator<Item = &Address> {
        self.to.iter().chain(&*self.cc).chain(&*self.bcc)
    }
}

/// An attachment of a message: the one at `index` if it has this name, or else the first that does.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Part {
    pub message: MessageKey,
    pub index: usize,
    pub name: String,
}

impl Part {
    /// The first free path directly in `directory` for a file that a sender calls `name`, which may be anything.
    pub fn place_in(directory: &Path, name: &str, is_free: impl Fn(&Path) -> bool) -> PathBuf {
        /// With room for a number, within the 255 bytes of most file systems.
        const MAX_STEM: usize = 200;
        const MAX_ENDING: usize = 20;
        let last = name.rsplit(['/', '\\']).next().unwrap_or_default();
        let plain = last.replace(|c: char| c.is_control() || ":*?\"<>|".contains(c), "_");
        // It must neither hide nor pass for a command's option.
        let plain = plain.trim_start_matches(['.', '-', ' ']).trim_end_matches(['.', ' ']);
        let dot = plain.rfind('.').filter(|dot| plain.len() - dot <= MAX_ENDING);
        let (stem, ending) = plain.split_at(dot.unwrap_or(plain.len()));
        let stem = if stem.is_empty() { "attachment" } else { &stem[..stem.floor_char_boundary(MAX_STEM)] };
        let mut path = directory.join(format!("{stem}{ending}"));
        for number in 2u64.. {
            if is_free(&path) {
                break;
            }
            path = directory.join(format!("{stem}-{number}{ending}"));
        }
        path
    }
}

/// A file outside the home, as it was when it was found.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LocalFile {
    pub path: PathBuf,
    pub size: u64,
    pub modified: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Attachment {
    Part(Part),
    File(LocalFile),
}

impl Attachment {
    pub fn name(&self) -> String {
        match self {
            Self::Part(part) => part.name.clone(),
            Self::File(file) => file.path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        }
    }
}

/// A message from the user.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Letter {
    /// A fresh Message-ID, which it keeps.
    pub id: String,
    pub date: Timestamp,
    pub to: Vec<Address>,
    pub cc: Vec<Address>,
    pub bcc: Vec<Address>,
    pub subject: String,
    pub text: String,
    pub references: Vec<String>,
    pub attachments: Vec<Attachment>,
}
