//! A parsed copy of the mail folders. In a large mailbox, the texts stay on disk and an index knows their words.

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use foldhash::fast::RandomState as Quick;
use indicatif::{ProgressBar, ProgressStyle};
use jiff::Timestamp;

use super::folders::{FOLDERS, Flags, Folders, split_name};
use super::lexicon::Lexicon;
use crate::store::{cache, disk};
use crate::world::{Body, Folder, Message, Stored};

/// How many messages may have their text in memory before all are indexed. A smaller mailbox has no index.
pub const MAX_UNINDEXED: usize = 1000;
/// How many files may differ from the index before a start saves it anew.
const MAX_DRIFT: usize = 200;

/// A folder's `new` or `cur`.
pub(super) struct Place {
    pub folder: Folder,
    pub path: Arc<Path>,
    /// The path from the home, which is the same however the home was named.
    pub name: PathBuf,
    /// Its time at the last look, if it had settled by then.
    pub seen: Option<u64>,
}

pub struct MailFile {
    pub(super) place: usize,
    folder: Arc<Path>,
    pub(super) name: OsString,
    /// Whether it has an iCalendar part, as invitations and their answers do.
    pub has_calendar: bool,
    text: OnceLock<String>,
}

impl MailFile {
    pub(super) fn new(at: usize, place: &Place, name: OsString, has_calendar: bool) -> Self {
        Self { place: at, folder: place.path.clone(), name, has_calendar, text: OnceLock::new() }
    }

    pub fn path(&self) -> PathBuf {
        self.folder.join(&self.name)
    }
}

impl Stored for MailFile {
    /// Empty if another program has moved the file since this turn began.
    fn text(&self) -> &str {
        if self.text.get().is_none()
            && let Ok((message, _)) = load(&self.path())
        {
            self.text.get_or_init(|| message.text.to_string());
        }
        self.text.get().map_or("", String::as_str)
    }
}

type Entry = (Arc<MailFile>, Message);

pub struct Maildir {
    pub folders: Folders,
    pub(super) places: Vec<Place>,
    /// Newest first.
    pub(super) messages: Vec<Message>,
    /// The file of each of `messages`.
    pub(super) files: Vec<Arc<MailFile>>,
    pub lexicon: Lexicon,
    /// Already reported.
    pub(super) unreadable: HashSet<PathBuf>,
    /// The id and the place in `messages` of each that has a calendar, found when first wanted.
    with_calendar: OnceLock<HashMap<String, usize>>,
    /// Where the index is saved, unless nothing may be written.
    index: Option<PathBuf>,
}

impl Maildir {
    pub fn open(folders: Folders, home: &Path, read_only: bool, warnings: &mut Vec<String>) -> Self {
        let place = |folder, name| {
            let path = folders.of(folder).join(name);
            Place { folder, name: path.strip_prefix(home).unwrap_or(&path).to_owned(), path: path.into(), seen: None }
        };
        let index = home.join(cache::FOLDER).join("mail");
        let mut mail = Self {
            places: FOLDERS.iter().flat_map(|&folder| ["new", "cur"].map(|name| place(folder, name))).collect(),
            folders,
            messages: Vec::new(),
            files: Vec::new(),
            lexicon: Lexicon::default(),
            unreadable: HashSet::new(),
            with_calendar: OnceLock::new(),
            index: (!read_only).then(|| index.clone()),
        };
        let is_indexed = mail.load_index(&index).is_some();
        let times = |mail: &Self| Vec::from_iter(mail.places.iter().map(|place| place.seen));
        let (saved, count) = (times(&mail), mail.lexicon.count);
        let drift = mail.catch_up(true, warnings);
        // With the same files under newer times, every start would list the folders for nothing.
        let is_behind = drift == 0 && mail.unreadable.is_empty() && times(&mail) != saved;
        if is_indexed && !read_only && mail.lexicon.count == count && (drift > MAX_DRIFT || is_behind) {
            mail.index_all(warnings);
        }
        mail
    }

    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    pub fn files(&self) -> impl Iterator<Item = (&MailFile, &Message)> {
        self.files.iter().map(Arc::as_ref).zip(&self.messages)
    }

    fn calendar_places(&self) -> &HashMap<String, usize> {
        self.with_calendar.get_or_init(|| {
            let places = (0..self.files.len()).filter(|&at| self.files[at].has_calendar);
            places.map(|at| (self.messages[at].id.clone(), at)).collect()
        })
    }

    pub fn with_calendar(&self) -> impl Iterator<Item = (&MailFile, &Message)> {
        self.calendar_places().values().map(|&at| (self.files[at].as_ref(), &self.messages[at]))
    }

    /// The file of the message with this id, if that has a calendar.
    pub fn calendar_file(&self, id: &str) -> Option<&MailFile> {
        self.calendar_places().get(id).map(|&at| self.files[at].as_ref())
    }

    pub fn refresh(&mut self, warnings: &mut Vec<String>) {
        self.catch_up(false, warnings);
    }

    /// A message's file never changes, so only new names are read. Returns how many names came or went.
    fn catch_up(&mut self, shows_progress: bool, warnings: &mut Vec<String>) -> usize {
        let mut listed = self.list_changed_places(warnings);
        if listed.iter().all(Option::is_none) {
            return 0;
        }
        let has_left =
            |file: &Arc<MailFile>| listed[file.place].as_mut().is_some_and(|names| !names.remove(&file.name));
        let has_left: Vec<bool> = self.files.iter().map(has_left).collect();
        let (mut one, mut other) = (has_left.iter(), has_left.iter());
        let files = self.files.extract_if(.., |_| one.next() == Some(&true));
        let messages = self.messages.extract_if(.., |_| other.next() == Some(&true));
        // New flags give a file a new name, but keep its first part.
        let mut left: HashMap<(Folder, String), Entry> = HashMap::new();
        for (file, message) in files.zip(messages) {
            left.insert((message.folder, split_name(Path::new(&file.name)).0), (file, message));
        }
        let names = listed
            .into_iter()
            .enumerate()
            .flat_map(|(at, names)| names.into_iter().flatten().map(move |name| (at, name)));
        let names: Vec<_> =
            names.filter(|(at, name)| !self.unreadable.contains(&self.places[*at].path.join(name))).collect();
        let drift = names.len() + has_left.iter().filter(|&&has_left| has_left).count();
        if drift == 0 {
            return 0;
        }

        let in_memory = self.messages.iter().filter(|message| message.text.key().is_none()).count();
        let indexes = in_memory + names.len() >= MAX_UNINDEXED;
        let progress = if indexes && shows_progress { progress_bar(names.len()) } else { ProgressBar::hidden() };
        let mut arrived = Vec::with_capacity(names.len());
        for (at, name) in progress.wrap_iter(names.into_iter()) {
            let path = self.places[at].path.join(&name);
            let known = left.remove(&(self.places[at].folder, split_name(&path).0));
            match known.map_or_else(|| load(&path), |(file, message)| Ok((message, file.has_calendar))) {
                Ok((message, has_calendar)) => {
                    let file = Arc::new(MailFile::new(at, &self.places[at], name, has_calendar));
                    arrived.push(self.entry(file, message, indexes));
                }
                // Another program moved it just now.
                Err(_) if !path.exists() => {}
                Err(error) => {
                    warnings.push(format!("{}: skipped: {error:#}", path.display()));
                    self.unreadable.insert(path);
                }
            }
        }
        self.merge(arrived);
        if indexes {
            self.index_all(warnings);
        }
        progress.finish_and_clear();
        drift
    }

    /// The names in each place, or `None` where nothing has changed.
    fn list_changed_places(&mut self, warnings: &mut Vec<String>) -> Vec<Option<HashSet<OsString, Quick>>> {
        let list = |place: &mut Place| {
            let time = disk::settled_time(&place.path);
            if time.is_some() && time == place.seen {
                return None;
            }
            place.seen = time;
            let names = disk::names(&place.path).unwrap_or_else(|error| {
                warnings.extend(self.unreadable.insert(place.path.to_path_buf()).then(|| format!("{error:#}")));
                place.seen = None;
                Vec::new()
            });
            Some(HashSet::from_iter(names))
        };
        self.places.iter_mut().map(list).collect()
    }

    /// The message as its file's place and name have it.
    fn entry(&mut self, file: Arc<MailFile>, mut message: Message, indexes: bool) -> Entry {
        if let Some(key) = message.text.key().or_else(|| indexes.then(|| self.lexicon.add(&message))) {
            message.text = Body::Indexed(key, file.clone());
        }
        let (folder, flags) = (self.places[file.place].folder, Flags::of(Path::new(&file.name)));
        (file, Message { folder, unread: !flags.has('S'), flagged: flags.has('F'), ..message })
    }

    fn merge(&mut self, mut arrived: Vec<Entry>) {
        self.with_calendar.take();
        // Making room for a few is much quicker than sorting all.
        if arrived.len() > 16 {
            arrived.extend(self.files.drain(..).zip(self.messages.drain(..)));
            arrived.sort_unstable_by(|one, other| newest_first((&one.0, &one.1), (&other.0, &other.1)));
            (self.files, self.messages) = arrived.into_iter().unzip();
            return;
        }
        for (file, message) in arrived {
            let first = self.messages.partition_point(|other| other.date > message.date);
            let ties = self.files().skip(first).take_while(|&other| newest_first(other, (&file, &message)).is_lt());
            let at = first + ties.count();
            self.files.insert(at, file);
            self.messages.insert(at, message);
        }
    }

    fn index_all(&mut self, warnings: &mut Vec<String>) {
        for (file, message) in self.files.iter().zip(&mut self.messages) {
            if message.text.key().is_none() {
                message.text = Body::Indexed(self.lexicon.add(message), file.clone());
            }
        }
        self.lexicon.settle(&self.messages);
        if let Some(Err(error)) = self.index.as_ref().map(|path| self.save_index(path)) {
            warnings.push(format!("the next start will be slow, since the index was not saved: {error:#}"));
        }
    }
}

fn newest_first(one: (&MailFile, &Message), other: (&MailFile, &Message)) -> Ordering {
    other.1.date.cmp(&one.1.date).then_with(|| other.0.path().cmp(&one.0.path()))
}

/// Drawn on standard error, if that is a terminal.
fn progress_bar(messages: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("Indexing mail {wide_bar} {human_pos} of {human_len}, {eta} left");
    ProgressBar::new(messages as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

/// The message, and whether it has a calendar.
fn load(path: &Path) -> Result<(Message, bool)> {
    let modified = || path.metadata().and_then(|metadata| metadata.modified()).ok();
    let arrived = || modified().and_then(|time| Timestamp::try_from(time).ok()).unwrap_or_default();
    super::read::read_noting_calendar(&disk::read(path)?, arrived)
}
