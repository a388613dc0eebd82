//! The changes of a plan that are to mail.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;

use crate::store::journal::{Content, Step};
use crate::store::later::Task;
use crate::store::mail::{self, Attached, Enclosure, Flags};
use crate::store::{Store, disk, files, text};
use crate::world::{Attachment, Folder, Letter, MessageKey, Part, Refusal};

pub struct Mail<'a> {
    store: &'a Store,
    /// The Maildir of each folder that has been named, and those of them that are to be made.
    maildirs: HashMap<Folder, PathBuf>,
    made: BTreeSet<PathBuf>,
    /// Where each message that is touched was, and where it ends up, if anywhere.
    moves: BTreeMap<MessageKey, (PathBuf, Option<PathBuf>)>,
    /// The files that are made.
    created: Vec<Step>,
    saved: HashSet<PathBuf>,
}

impl Store {
    pub(in crate::store) fn attached(&self, part: &Part) -> Result<Attached> {
        self.attached_from(&mut HashMap::new(), part)
    }

    /// `read` keeps each message's parts, so that it is decoded once however many of them are wanted.
    fn attached_from(&self, read: &mut HashMap<MessageKey, Vec<Attached>>, part: &Part) -> Result<Attached> {
        if let Entry::Vacant(entry) = read.entry(part.message) {
            let (file, _) = self.mail.get(part.message).context(Refusal::Stale)?;
            let bytes = disk::read_if_present(&file.path())?.context(Refusal::Stale)?;
            entry.insert(mail::attachments(&bytes)?);
        }
        let all = &read[&part.message];
        all.get(part.index).into_iter().chain(all).find(|one| one.name == part.name).cloned().context(Refusal::Stale)
    }

    /// The user's own copy of a letter, with its attachments.
    pub(in crate::store) fn written(&self, letter: &Letter, mut enclosure: Enclosure) -> Result<Vec<u8>> {
        let (mut read, mut size) = (HashMap::new(), 0);
        for attachment in &letter.attachments {
            let file = match attachment {
                Attachment::Part(part) => self.attached_from(&mut read, part)?,
                Attachment::File(file) => files::attach(file)?,
            };
            size += file.bytes.len() as u64;
            ensure!(size <= files::MAX_ATTACHED, "the attachments come to more than {} MB", files::MAX_ATTACHED >> 20);
            enclosure.files.push(file);
        }
        let fresh = || format!("{}@{}", text::random_id(), self.user.email.rsplit('@').next().unwrap_or_default());
        let id = if letter.id.is_empty() { fresh() } else { letter.id.clone() };
        mail::write(&Letter { id, ..letter.clone() }, &self.user, enclosure, &self.later.zone)
    }
}

impl<'a> Mail<'a> {
    pub fn new(store: &'a Store) -> Self {
        let (maildirs, made, moves, created, saved) = Default::default();
        Self { store, maildirs, made, moves, created, saved }
    }

    /// What is sent comes last, so that it is not there before all else is.
    pub fn steps(self) -> Result<Vec<Step>> {
        let mut steps = Vec::from_iter(self.made.into_iter().map(|path| Step::Folder { path, made: true }));
        for (from, to) in self.moves.into_values() {
            match to {
                Some(to) if to == from => {}
                Some(to) => steps.push(Step::Move { from, to }),
                None => {
                    let before = disk::read_if_present(&from)?.context(Refusal::Stale)?;
                    steps.push(Step::Write { path: from, before: Some(Content(before)), after: None });
                }
            }
        }
        Ok(steps.into_iter().chain(self.created).collect())
    }

    pub fn send(&mut self, letter: &Letter, enclosure: Enclosure, due: Option<Timestamp>) -> Result<()> {
        ensure!(
            [&letter.to, &letter.cc, &letter.bcc].iter().any(|list| !list.is_empty()),
            "a message needs a recipient"
        );
        let (bytes, later) = (self.store.written(letter, enclosure)?, &self.store.later);
        self.created.push(match due.filter(|due| *due > self.store.now()) {
            Some(due) => later.keep(due, Task::Send(String::from_utf8(bytes)?))?,
            None => Step::create(later.way_out(), bytes),
        });
        Ok(())
    }

    pub fn save(&mut self, part: &Part, path: &Path) -> Result<()> {
        let path = std::path::absolute(path)?;
        let is_free = path.symlink_metadata().is_err() && self.saved.insert(path.clone());
        ensure!(is_free && path.parent().is_some_and(Path::is_dir), Refusal::Stale);
        self.created.push(Step::create(path, self.store.attached(part)?.bytes));
        Ok(())
    }

    /// Where a message is at this point of the plan.
    fn path(&mut self, key: MessageKey) -> Result<&mut PathBuf> {
        let (file, _) = self.store.mail.get(key).context(Refusal::Stale)?;
        self.moves.entry(key).or_insert_with(|| (file.path(), Some(file.path()))).1.as_mut().context(Refusal::Stale)
    }

    pub fn drop_draft(&mut self, key: MessageKey) -> Result<()> {
        let drafts = self.store.mail.folders.of(Folder::Drafts);
        let path = self.path(key)?;
        ensure!(mail::maildir_of(path) == Some(&drafts) && !Flags::of(path).has('T'), Refusal::Stale);
        self.moves.entry(key).and_modify(|(_, to)| *to = None);
        Ok(())
    }

    pub fn flag(&mut self, key: MessageKey, flag: char, is_set: bool) -> Result<()> {
        let path = self.path(key)?;
        *path = mail::reflagged_path(path, &Flags::of(path).with(flag, is_set));
        Ok(())
    }

    /// The folder's Maildir.
    pub fn make(&mut self, folder: &Folder) -> Result<PathBuf> {
        if !self.maildirs.contains_key(folder) {
            let mail = &self.store.mail;
            let path = match mail.own.iter().find(|(own, _)| own == folder) {
                Some((_, path)) => path.clone(),
                None => mail.folders.checked(folder)?,
            };
            if matches!(folder, Folder::Own(_)) && !path.join("cur").is_dir() {
                self.made.insert(path.clone());
            }
            self.maildirs.insert(folder.clone(), path);
        }
        Ok(self.maildirs[folder].clone())
    }

    pub fn file(&mut self, key: MessageKey, folder: &Folder) -> Result<()> {
        let maildir = self.make(folder)?;
        let path = self.path(key)?;
        let flags = Flags::of(path).with('T', false);
        *path = match mail::maildir_of(path) == Some(&maildir) {
            true => mail::reflagged_path(path, &flags),
            false => mail::fresh_path(&maildir, &flags),
        };
        Ok(())
    }

    /// Under a new name even if it is snoozed already, which leaves the earlier time with nothing to wake.
    pub fn snooze(&mut self, key: MessageKey, due: Timestamp) -> Result<()> {
        let maildir = self.make(&Folder::snoozed())?;
        let path = self.path(key)?;
        *path = mail::fresh_path(&maildir, &Flags::of(path).with('T', false));
        let name = mail::lasting_name(&path.file_name().unwrap_or_default().to_string_lossy()).to_owned();
        self.created.push(self.store.later.keep(due, Task::Wake(name))?);
        Ok(())
    }
}
