//! A Maildir++: where messages lie, what their names say, and a parsed copy of them all.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use jiff::Timestamp;

use crate::store::{disk, text};
use crate::world::{Folder, Message};

const FOLDERS: [Folder; 5] = [Folder::Inbox, Folder::Archive, Folder::Trash, Folder::Sent, Folder::Drafts];
/// Windows allows no colon in a name, and mbsync uses a semicolon there.
const INFO: &str = if cfg!(windows) { ";2," } else { ":2," };
/// File systems keep coarse times, so a folder changed this recently may change again without showing it.
const SETTLING: Duration = Duration::from_secs(2);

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

    pub fn marked(self, unread: bool, flagged: bool) -> Self {
        self.with('S', !unread).with('F', flagged)
    }

    fn name(&self, unique: &str) -> String {
        format!("{unique}{INFO}{}", String::from_iter(&self.0))
    }
}

/// The unique part of a name, and its flags.
fn split_name(path: &Path) -> (String, String) {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let (unique, flags) = [":2,", ";2,", "!2,"].iter().find_map(|info| name.rsplit_once(info)).unwrap_or((&name, ""));
    (unique.to_owned(), flags.to_owned())
}

pub struct Maildir {
    root: PathBuf,
    /// Newest first.
    messages: Vec<Message>,
    /// The file of each of `messages`.
    paths: Vec<PathBuf>,
    /// Already reported.
    unreadable: HashSet<PathBuf>,
    /// When each folder last changed, if all had settled at the last look.
    settled: Option<Vec<Option<SystemTime>>>,
}

impl Maildir {
    pub fn new(root: PathBuf) -> Self {
        Self { root, messages: Vec::new(), paths: Vec::new(), unreadable: HashSet::new(), settled: None }
    }

    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    pub fn files(&self) -> impl Iterator<Item = (&Path, &Message)> {
        self.paths.iter().map(PathBuf::as_path).zip(&self.messages)
    }

    fn folder(&self, folder: Folder) -> PathBuf {
        match folder {
            Folder::Inbox => self.root.clone(),
            Folder::Sent => self.root.join(".Sent"),
            Folder::Drafts => self.root.join(".Drafts"),
            Folder::Archive => self.root.join(".Archive"),
            Folder::Trash => self.root.join(".Trash"),
        }
    }

    /// Where a message with this unique name goes when it arrives in a folder.
    pub fn path(&self, folder: Folder, unique: &str, flags: &Flags) -> PathBuf {
        match flags.0.is_empty() {
            true if folder == Folder::Inbox => self.root.join("new").join(unique),
            _ => self.folder(folder).join("cur").join(flags.name(unique)),
        }
    }

    /// A new name. A moved message needs one too: mbsync keeps a UID in the old one that is good for one folder only.
    pub fn fresh_path(&self, folder: Folder, flags: &Flags) -> PathBuf {
        self.path(folder, &format!("{}.R{}.attendant", Timestamp::now().as_second(), text::random_id()), flags)
    }

    /// Where the message at `path` goes when only its flags change.
    pub fn reflagged_path(&self, path: &Path, folder: Folder, flags: &Flags) -> PathBuf {
        self.folder(folder).join("cur").join(flags.name(&split_name(path).0))
    }

    /// A message's file never changes, so only new names are read.
    pub fn refresh(&mut self, warnings: &mut Vec<String>) {
        let places =
            FOLDERS.iter().flat_map(|&folder| ["new", "cur"].map(|name| (folder, self.folder(folder).join(name))));
        let places: Vec<_> = places.collect();
        let times: Vec<_> = places.iter().map(|(_, place)| modified(place)).collect();
        if self.settled.as_ref() == Some(&times) {
            return;
        }
        let is_settled = times.iter().flatten().all(|time| time.elapsed().is_ok_and(|age| age > SETTLING));
        self.settled = is_settled.then_some(times);

        let mut known: HashMap<_, _> = self.paths.drain(..).zip(self.messages.drain(..)).collect();
        let mut files = Vec::new();
        for (folder, place) in places {
            let paths = disk::list(&place).unwrap_or_else(|error| {
                warnings.extend(self.unreadable.insert(place.clone()).then(|| format!("{error:#}")));
                Vec::new()
            });
            for path in paths {
                if self.unreadable.contains(&path) {
                    continue;
                }
                match known.remove(&path).map_or_else(|| load(&path, folder), Ok) {
                    Ok(message) => files.push((path, message)),
                    // Another program moved it just now.
                    Err(_) if !path.exists() => {}
                    Err(error) => {
                        warnings.push(format!("{}: skipped: {error:#}", path.display()));
                        self.unreadable.insert(path);
                    }
                }
            }
        }
        files.sort_by(|(path, one), (other_path, other)| (other.date, other_path).cmp(&(one.date, path)));
        (self.paths, self.messages) = files.into_iter().unzip();
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|metadata| metadata.modified()).ok()
}

fn load(path: &Path, folder: Folder) -> Result<Message> {
    let arrived = || modified(path).and_then(|time| Timestamp::try_from(time).ok()).unwrap_or_default();
    let flags = Flags::of(path).0;
    let message = super::read(&disk::read(path)?, arrived)?;
    Ok(Message { folder, unread: !flags.contains(&'S'), flagged: flags.contains(&'F'), ..message })
}
