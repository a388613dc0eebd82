//! Works out which file changes a request comes to, without making any.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::calendar::{self, Document};
use super::content::Component;
use super::journal::{Content, Step};
use super::mail::{self, Attachment, Flags};
use super::{Store, contacts, disk, text};
use crate::world::{Change, Event, Folder, Message, Person};

/// Each change sees the files as those before it leave them, and each file ends up with at most one step.
pub fn plan(store: &Store, changes: &[Change]) -> Result<Vec<Step>> {
    let mut plan = Plan {
        store,
        files: BTreeMap::new(),
        moves: BTreeMap::new(),
        new_events: HashMap::new(),
        new_cards: HashMap::new(),
    };
    changes.iter().try_for_each(|change| plan.add(change))?;

    let relative = |path: &Path| path.strip_prefix(&store.home).unwrap_or(path).to_owned();
    let writes = plan.files.into_iter().filter(|(_, file)| file.before != file.after).map(|(path, file)| Step::Write {
        path: relative(&path),
        before: file.before.map(Content::new),
        after: file.after.map(Content::new),
    });
    let moves = plan.moves.into_iter().filter(|(from, (to, _))| from != to);
    Ok(writes.chain(moves.map(|(from, (to, _))| Step::Move { from: relative(from), to: relative(&to) })).collect())
}

struct File {
    before: Option<Vec<u8>>,
    after: Option<Vec<u8>>,
}

struct Plan<'a> {
    store: &'a Store,
    files: BTreeMap<PathBuf, File>,
    /// Where each message that moves ends up.
    moves: BTreeMap<&'a Path, (PathBuf, Folder)>,
    new_events: HashMap<String, PathBuf>,
    new_cards: HashMap<String, PathBuf>,
}

impl Plan<'_> {
    fn add(&mut self, change: &Change) -> Result<()> {
        match change {
            Change::AddEvent { event, repeat } => {
                let is_taken = event.id.is_empty() || self.event_file(&event.id).is_some();
                let id = if is_taken { text::random_id() } else { event.id.clone() };
                let path = self.store.calendar.unused_path(&id);
                self.create(&path, calendar::new_event(&Event { id: id.clone(), ..event.clone() }, repeat.as_ref())?);
                self.new_events.insert(id, path);
                Ok(())
            }
            Change::EditEvent { before, after, scope, repeat } => {
                self.edit_event(before, |document| document.edit(before, after, *scope, repeat.as_ref()))
            }
            Change::DeleteEvent { event, scope } => self.edit_event(event, |document| document.delete(event, *scope)),
            Change::Send(message) => self.send(message),
            Change::File { id, folder, unread, flagged } => self.file(id, *folder, *unread, *flagged),
            Change::SavePerson(person) if self.card_file(&person.id).is_none() => {
                let id = if person.id.is_empty() { text::random_id() } else { person.id.clone() };
                let path = self.store.contacts.unused_path(&id);
                self.create(&path, contacts::new_card(&Person { id: id.clone(), ..person.clone() })?.to_bytes());
                self.new_cards.insert(id, path);
                Ok(())
            }
            Change::SavePerson(person) => self.edit_card(&person.id, Some(person)),
            Change::DeletePerson { id } => self.edit_card(id, None),
        }
    }

    fn create(&mut self, path: &Path, bytes: Vec<u8>) {
        self.files.insert(path.to_owned(), File { before: None, after: Some(bytes) });
    }

    /// `edit` returns the file's new content, or `None` to remove it.
    fn edit(&mut self, path: &Path, edit: impl FnOnce(&[u8]) -> Result<Option<Vec<u8>>>) -> Result<()> {
        let mut file = match self.files.remove(path) {
            Some(file) => file,
            None => disk::read_if_present(path).map(|bytes| File { before: bytes.clone(), after: bytes })?,
        };
        file.after = edit(&file.after.with_context(|| format!("{} is no longer there", path.display()))?)?;
        self.files.insert(path.to_owned(), file);
        Ok(())
    }

    fn event_file(&self, id: &str) -> Option<PathBuf> {
        let stored = self.store.calendar.items().find(|(_, series)| series.uid == id);
        stored.map(|(path, _)| path.to_owned()).or_else(|| self.new_events.get(id).cloned())
    }

    fn card_file(&self, id: &str) -> Option<PathBuf> {
        let stored = self.store.contacts.items().find(|(_, person)| person.id == id);
        stored.map(|(path, _)| path.to_owned()).or_else(|| self.new_cards.get(id).cloned())
    }

    fn edit_event(&mut self, event: &Event, edit: impl FnOnce(Document) -> Result<Option<Vec<u8>>>) -> Result<()> {
        let path =
            self.event_file(&event.id).with_context(|| format!("{} is no longer in the calendar", event.title))?;
        self.edit(&path, |bytes| edit(Document::open(bytes, &event.id)?))
    }

    /// Without a person to save, deletes the card.
    fn edit_card(&mut self, id: &str, after: Option<&Person>) -> Result<()> {
        const GONE: &str = "that person is no longer in the contacts";
        let path = self.card_file(id).context(GONE)?;
        self.edit(&path, |bytes| {
            let mut cards = contacts::parse(bytes)?;
            let (index, before) = contacts::people(&cards).find(|(_, person)| person.id == id).context(GONE)?;
            match after {
                Some(after) => contacts::update(&mut cards[index], &before, after)?,
                None => drop(cards.remove(index)),
            }
            Ok((!cards.is_empty()).then(|| cards.iter().flat_map(Component::to_bytes).collect()))
        })
    }

    fn send(&mut self, message: &Message) -> Result<()> {
        ensure!(!message.to.is_empty() || !message.cc.is_empty(), "a message needs a recipient");
        let mut message = message.clone();
        if message.id.is_empty() || self.store.mail.messages().iter().any(|other| other.id == message.id) {
            message.id =
                format!("{}@{}", text::random_id(), self.store.user.email.rsplit('@').next().unwrap_or_default());
        }
        let bytes = mail::write(&message, self.forwarded_attachments(&message)?, &self.store.zone)?;
        self.create(&self.store.mail.fresh_path(Folder::Sent, &Flags::default().marked(false, false)), bytes);
        Ok(())
    }

    /// A forward names its attachments; their content is in the message that it refers to or quotes.
    fn forwarded_attachments(&self, forward: &Message) -> Result<Vec<Attachment>> {
        if forward.attachments.is_empty() {
            return Ok(Vec::new());
        }
        let holders = || self.store.mail.files().filter(|(_, other)| other.attachments == forward.attachments);
        let quoted = || {
            holders().filter(|(_, other)| forward.text.contains(&other.text)).max_by_key(|(_, other)| other.text.len())
        };
        let original = holders().find(|(_, other)| forward.references.last() == Some(&other.id)).or_else(quoted);
        mail::attachments(&disk::read(original.context("the message with those attachments is no longer there")?.0)?)
    }

    fn file(&mut self, id: &str, folder: Folder, unread: bool, flagged: bool) -> Result<()> {
        let mail = &self.store.mail;
        let copies = mail.files().filter(|(_, message)| message.id == id).map(|(origin, message)| {
            let (path, place) = self.moves.get(origin).cloned().unwrap_or_else(|| (origin.to_owned(), message.folder));
            (origin, Flags::of(&path).marked(unread, flagged), path, place)
        });
        // A message can lie in several folders, as one sent to oneself does. Take the copy that the request is about.
        let chosen = copies.min_by_key(|(_, flags, path, place)| match place {
            _ if *place == folder && *flags != Flags::of(path) => 0,
            _ if *place == folder && matches!(folder, Folder::Archive | Folder::Trash) => 3,
            _ if *place == folder => 1,
            Folder::Inbox => 2,
            Folder::Archive | Folder::Trash => 4,
            Folder::Sent | Folder::Drafts => 5,
        });
        let (origin, flags, path, place) = chosen.context("that message is no longer there")?;
        if place != folder {
            self.moves.insert(origin, (mail.fresh_path(folder, &flags), folder));
        } else if flags != Flags::of(&path) {
            self.moves.insert(origin, (mail.reflagged_path(&path, folder, &flags), folder));
        }
        Ok(())
    }
}
