//! A parsed copy of the mail folders. In a large mailbox, the texts stay on disk and an index knows their words.

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet, hash_map};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use foldhash::fast::RandomState as Quick;
use indicatif::{ProgressBar, ProgressStyle};

use super::file::{MailFile, Place, first_key_of, load};
use super::folders::{FOLDERS, Folders};
use super::lexicon::Lexicon;
use crate::store::calendar::Mailed;
use crate::store::{cache, disk, shelf};
use crate::world::{Body, Folder, Message, MessageKey};

/// How many messages may have their text in memory before all are indexed. A smaller mailbox has no index.
pub const MAX_UNINDEXED: usize = 1000;
/// How many files may differ from the index before a start saves it anew.
const MAX_DRIFT: usize = 200;

pub(super) type Entry = (Arc<MailFile>, Message);

pub struct Maildir {
    pub folders: Folders,
    /// The user's own folders, by name, with their Maildirs.
    pub own: Vec<(Folder, PathBuf)>,
    home: PathBuf,
    /// Those of a folder that is gone stay, and are empty.
    pub(super) places: Vec<Place>,
    /// Newest first.
    pub(super) messages: Vec<Message>,
    /// The file of each of `messages`.
    pub(super) files: Vec<Arc<MailFile>>,
    /// What a view repeats of other folders.
    pub(super) hidden: Vec<Entry>,
    /// The place of each key in `messages`, or else one past the end.
    pub(super) by_key: HashMap<MessageKey, usize, Quick>,
    /// For each file that this chat has moved, the key that it keeps, by the one that its name would give it.
    kept_keys: HashMap<MessageKey, MessageKey, Quick>,
    pub lexicon: Lexicon,
    /// How often messages have come, gone or been renamed.
    pub revision: u64,
    /// Already reported.
    pub(super) unreadable: HashSet<PathBuf>,
    /// The places in `messages` of those about each event, by its UID, found when first wanted.
    by_topic: OnceLock<HashMap<String, Vec<usize>>>,
    /// Where the index is saved, unless nothing may be written.
    index: Option<PathBuf>,
}

impl Drop for Maildir {
    /// Freeing a large mailbox takes as long as reading it, and a program that is ending need not wait for that.
    fn drop(&mut self) {
        if self.messages.len() >= MAX_UNINDEXED {
            let all = (std::mem::take(&mut self.messages), std::mem::take(&mut self.files));
            _ = std::thread::Builder::new().spawn(move || drop(all));
        }
    }
}

impl Maildir {
    pub fn open(folders: Folders, home: &Path, read_only: bool, warnings: &mut Vec<String>) -> Self {
        let index = home.join(cache::FOLDER).join("mail");
        let places = |(folder, path): (_, &PathBuf)| Place::both(folder, path, &folders.root, home);
        let mut mail = Self {
            places: FOLDERS.iter().zip(&folders.usual).flat_map(places).collect(),
            folders,
            own: Vec::new(),
            home: home.to_owned(),
            messages: Vec::new(),
            files: Vec::new(),
            hidden: Vec::new(),
            by_key: HashMap::default(),
            kept_keys: HashMap::default(),
            lexicon: Lexicon::default(),
            revision: 0,
            unreadable: HashSet::new(),
            by_topic: OnceLock::new(),
            index: (!read_only).then(|| index.clone()),
        };
        mail.find_folders();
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

    fn at(&self, at: usize) -> Option<(&MailFile, &Message)> {
        Some((self.files.get(at)?, self.messages.get(at)?))
    }

    pub fn get(&self, key: MessageKey) -> Option<(&MailFile, &Message)> {
        self.at(*self.by_key.get(&key)?)
    }

    fn topics(&self) -> &HashMap<String, Vec<usize>> {
        self.by_topic.get_or_init(|| {
            let mut topics = HashMap::<_, Vec<_>>::new();
            for (at, file) in self.files.iter().enumerate() {
                file.topic.iter().for_each(|topic| topics.entry(topic.uid.clone()).or_default().push(at));
            }
            topics
        })
    }

    /// The UIDs of the events that any message is about.
    pub fn events(&self) -> impl Iterator<Item = &str> {
        self.topics().keys().map(String::as_str)
    }

    /// The messages about one event, newest first.
    pub fn about(&self, uid: &str) -> impl Iterator<Item = (&MailFile, &Message)> + use<'_> {
        self.topics().get(uid).into_iter().flatten().filter_map(|&at| self.at(at))
    }

    /// The key that the file at this path has, or will have once it is found.
    pub fn key_of(&self, path: &Path) -> Option<MessageKey> {
        let first = first_key_of(path)?;
        Some(self.kept_keys.get(&first).copied().unwrap_or(first))
    }

    /// Lets the file at `to` have the key of the one that was at `from`. To be called before the next refresh.
    pub fn follow(&mut self, from: &Path, to: &Path) {
        let (from, to) = (self.key_of(from), first_key_of(to));
        self.kept_keys.extend(to.zip(from));
    }

    /// Takes in renames that are all that this chat has done since the last refresh, after `follow` has had them. That
    /// spares a large mailbox from listing their folders until those have settled.
    pub fn take_renames(&mut self, renames: &[(PathBuf, PathBuf)]) {
        if self.lexicon.count == 0 {
            return;
        }
        let touched: Option<Vec<[usize; 2]>> = renames.iter().map(|(from, to)| self.rename(from, to)).collect();
        for at in HashSet::<usize>::from_iter(touched.into_iter().flatten().flatten()) {
            let place = &mut self.places[at];
            (place.seen, place.left_at) = (None, disk::folder_time(&place.path));
        }
    }

    /// Gives the two places, unless it takes a listing to tell what the rename shows or hides.
    fn rename(&mut self, from: &Path, to: &Path) -> Option<[usize; 2]> {
        let at = *self.by_key.get(&self.key_of(to)?)?;
        let old = self.files.get(at).filter(|old| old.path() == from && to.exists())?;
        let places = [old.place, self.places.iter().position(|place| Some(&*place.path) == to.parent())?];
        let is_twin = |other: &Message| other.date == self.messages[at].date;
        if places.iter().any(|&at| self.places[at].is_view) || self.hidden.iter().any(|(_, other)| is_twin(other)) {
            return None;
        }
        let file =
            MailFile::new(places[1], self.places[places[1]].path.clone(), to.file_name()?.into(), old.topic.clone());
        let message = std::mem::take(&mut self.messages[at]);
        (self.files[at], self.messages[at]) = self.entry(Arc::new(file), message, false);
        self.revision += 1;
        Some(places)
    }

    pub fn refresh(&mut self, warnings: &mut Vec<String>) {
        self.find_folders();
        if self.lexicon.is_damaged() {
            self.index_anew(warnings);
        }
        self.catch_up(false, warnings);
    }

    /// Reads every message again, for the words that a damaged index has lost.
    fn index_anew(&mut self, warnings: &mut Vec<String>) {
        self.lexicon = Lexicon::default();
        self.add_texts(|file, message| {
            message.text = load(&file.path()).map(|contents| contents.message.text).unwrap_or_default();
        });
        self.index_all(warnings);
    }

    /// Gives the lexicon each text that is in memory once `prepare` has had its message.
    fn add_texts(&mut self, prepare: impl Fn(&MailFile, &mut Message)) {
        let hidden = self.hidden.iter_mut().map(|(file, message)| (&*file, message));
        for (file, message) in self.files.iter().zip(&mut self.messages).chain(hidden) {
            prepare(file, message);
            if message.text.key().is_none() {
                message.text = Body::Indexed(self.lexicon.add(message), file.clone());
            }
        }
    }

    fn find_folders(&mut self) {
        let own = self.folders.own();
        if own != self.own {
            let known: HashSet<_> = self.places.iter().map(|place| place.path.clone()).collect();
            let places =
                own.iter().flat_map(|(folder, path)| Place::both(folder, path, &self.folders.root, &self.home));
            self.places.extend(places.filter(|place| !known.contains(&place.path)));
            self.own = own;
        }
    }

    /// The key for a file that has just been found.
    fn claim_key(&mut self, at: usize, name: &str) -> MessageKey {
        let first = self.places[at].first_key(name);
        claim(&mut self.by_key, self.kept_keys.get(&first).copied().unwrap_or(first), usize::MAX)
    }

    /// A message's file never changes, so only new names are read. Returns how many names came or went.
    fn catch_up(&mut self, shows_progress: bool, warnings: &mut Vec<String>) -> usize {
        let mut listed = self.list_changed_places(warnings);
        if listed.iter().all(Option::is_none) {
            return 0;
        }
        let mut has_left =
            |file: &Arc<MailFile>| listed[file.place].as_mut().is_some_and(|names| !names.remove(&file.name));
        let mut left = Vec::from_iter(self.hidden.extract_if(.., |(file, _)| has_left(file)));
        let has_left: Vec<bool> = self.files.iter().map(has_left).collect();
        let (mut one, mut other) = (has_left.iter(), has_left.iter());
        let files = self.files.extract_if(.., |_| one.next() == Some(&true));
        left.extend(files.zip(self.messages.extract_if(.., |_| other.next() == Some(&true))));
        let names = listed
            .into_iter()
            .enumerate()
            .flat_map(|(at, names)| names.into_iter().flatten().map(move |name| (at, name)));
        let mut names: Vec<_> =
            names.filter(|(at, name)| !self.unreadable.contains(&self.places[*at].path.join(name))).collect();
        names.sort_unstable();
        let drift = names.len() + left.len();
        if drift == 0 {
            return 0;
        }
        left.iter().for_each(|(_, message)| _ = self.by_key.remove(&message.key));
        // A file that comes back under its key is the same, unless it is a draft that has been written anew.
        left.retain(|(_, message)| message.folder != Folder::Drafts);
        let mut left: HashMap<_, _> = left.into_iter().map(|entry| (entry.1.key, entry)).collect();

        let in_memory = self.all().filter(|(_, message)| message.text.key().is_none()).count();
        let indexes = in_memory + names.len() >= MAX_UNINDEXED;
        let progress = if indexes && shows_progress { progress_bar(names.len()) } else { ProgressBar::hidden() };
        let mut arrived = Vec::with_capacity(names.len());
        for (at, name) in progress.wrap_iter(names.into_iter()) {
            let (path, key) = (self.places[at].path.join(&name), self.claim_key(at, &name.to_string_lossy()));
            let read = || {
                let contents = load(&path)?;
                warnings.extend(shelf::one_warning(&path, &contents.faults));
                let topic = contents.calendar.and_then(|bytes| Some(Box::new(Mailed::read(&bytes)?.topic())));
                anyhow::Ok((contents.message, topic))
            };
            match left.remove(&key).map_or_else(read, |(file, message)| Ok((message, file.topic.clone()))) {
                Ok((message, topic)) => {
                    let file = Arc::new(MailFile::new(at, self.places[at].path.clone(), name, topic));
                    arrived.push(self.entry(file, Message { key, ..message }, indexes));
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

    /// With those that are hidden.
    pub(super) fn all(&self) -> impl Iterator<Item = (&MailFile, &Message)> {
        self.files().chain(self.hidden.iter().map(|(file, message)| (file.as_ref(), message)))
    }

    /// The names in each place, or `None` where nothing has changed.
    fn list_changed_places(&mut self, warnings: &mut Vec<String>) -> Vec<Option<HashSet<OsString, Quick>>> {
        let list = |place: &mut Place| {
            let time = disk::settled_time(&place.path);
            if time.is_some() && time == place.seen {
                return None;
            }
            if time.is_none() && place.left_at.is_some() && place.left_at == disk::folder_time(&place.path) {
                return None;
            }
            (place.seen, place.left_at) = (time, None);
            let names = disk::names(&place.path).unwrap_or_else(|error| {
                warnings.extend(self.unreadable.insert(place.path.to_path_buf()).then(|| format!("{error:#}")));
                place.seen = None;
                Vec::new()
            });
            Some(HashSet::from_iter(names))
        };
        self.places.iter_mut().map(list).collect()
    }

    fn entry(&mut self, file: Arc<MailFile>, mut message: Message, indexes: bool) -> Entry {
        if let Some(key) = message.text.key().or_else(|| indexes.then(|| self.lexicon.add(&message))) {
            message.text = Body::Indexed(key, file.clone());
        }
        self.places[file.place].describe(&file.name.to_string_lossy(), &mut message);
        (file, message)
    }

    fn merge(&mut self, mut arrived: Vec<Entry>) {
        arrived.append(&mut self.hidden);
        // Making room for a few is much quicker than sorting all.
        if arrived.len() > 16 {
            arrived.extend(self.files.drain(..).zip(self.messages.drain(..)));
            arrived.sort_by(|one, other| newest_first((&one.0, &one.1), (&other.0, &other.1)));
            (self.files, self.messages) = arrived.drain(..).unzip();
        }
        for (file, message) in arrived {
            let first = self.messages.partition_point(|other| other.date > message.date);
            let ties = self.files().skip(first).take_while(|&other| newest_first(other, (&file, &message)).is_lt());
            let at = first + ties.count();
            self.files.insert(at, file);
            self.messages.insert(at, message);
        }
        self.hide_repeats();
        self.by_topic.take();
        self.revision += 1;
        self.note_places();
    }

    fn note_places(&mut self) {
        self.by_key.clear();
        self.by_key.extend(self.hidden.iter().map(|(_, message)| (message.key, usize::MAX)));
        self.by_key.extend(self.messages.iter().enumerate().map(|(at, message)| (message.key, at)));
    }

    /// A view shows only what no other folder has, and that once: the copy that this chat put there, or the archive's.
    fn hide_repeats(&mut self) {
        let is_view = |file: &MailFile| self.places[file.place].is_view;
        if !self.files.iter().any(|file| is_view(file)) {
            return;
        }
        let rank = |at: &usize| {
            let (file, message) = (&self.files[*at], &self.messages[*at]);
            let is_moved = self.places[file.place].first_key(&file.name.to_string_lossy()) != message.key;
            (is_view(file), !is_moved, message.folder != Folder::Archive)
        };
        let mut is_hidden = vec![false; self.messages.len()];
        let mut next = 0;
        for twins in self.messages.chunk_by(|one, other| one.date == other.date) {
            let (mut places, mut seen) = (Vec::from_iter(next..next + twins.len()), HashSet::new());
            next += twins.len();
            places.sort_by_cached_key(rank);
            for at in places.into_iter().filter(|_| twins.len() > 1) {
                let Message { id, from, subject, .. } = &self.messages[at];
                is_hidden[at] = !seen.insert((id, from, subject)) && is_view(&self.files[at]);
            }
        }
        let (mut one, mut other) = (is_hidden.iter(), is_hidden.iter());
        let files = self.files.extract_if(.., |_| one.next() == Some(&true));
        self.hidden.extend(files.zip(self.messages.extract_if(.., |_| other.next() == Some(&true))));
    }

    fn index_all(&mut self, warnings: &mut Vec<String>) {
        self.add_texts(|_, _| {});
        self.lexicon.settle(self.messages.iter().chain(self.hidden.iter().map(|(_, message)| message)));
        if self.lexicon.is_damaged() {
            self.index_anew(warnings);
        } else if let Some(Err(error)) = self.index.as_ref().map(|path| self.save_index(path)) {
            warnings.push(format!("the next start will be slow, since the index was not saved: {error:#}"));
        }
    }
}

/// The first free key from this one on, since careless programs give two files one name.
pub(super) fn claim(by_key: &mut HashMap<MessageKey, usize, Quick>, mut key: MessageKey, place: usize) -> MessageKey {
    loop {
        match by_key.entry(key) {
            hash_map::Entry::Occupied(_) => key = MessageKey(key.0.wrapping_add(1)),
            hash_map::Entry::Vacant(free) => return *free.insert_entry(place).key(),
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
