//! Works out which file changes a request comes to, without making any.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::calendar::{self, Document};
use super::content::Component;
use super::journal::{Content, Step};
use super::mail::{self, Enclosure, Flags, MailFile};
use super::{Store, contacts, disk, text};
use crate::world::{Attendance, Change, Event, Folder, Invitation, Message, Person, Scope};

/// Each change sees the files as those before it leave them, and each file ends up with at most one step.
pub fn plan(store: &Store, changes: &[Change]) -> Result<Vec<Step>> {
    let mut plan = Plan {
        store,
        files: BTreeMap::new(),
        moves: BTreeMap::new(),
        copies: HashMap::new(),
        new_events: HashMap::new(),
        new_cards: HashMap::new(),
    };
    for change in changes {
        if let Change::File { id, .. } = change {
            plan.copies.insert(id, Vec::new());
        }
    }
    for (file, message) in store.mail.files() {
        plan.copies.entry(&message.id).and_modify(|copies| copies.push((file, message.folder)));
    }
    changes.iter().try_for_each(|change| plan.add(change))?;

    let relative = |path: &Path| path.strip_prefix(&store.home).unwrap_or(path).to_owned();
    let writes = plan.files.into_iter().filter(|(_, file)| file.before != file.after).map(|(path, file)| Step::Write {
        path: relative(&path),
        before: file.before.map(Content::new),
        after: file.after.map(Content::new),
    });
    let moves = plan.moves.into_iter().filter(|(from, (to, _))| from != to);
    Ok(writes.chain(moves.map(|(from, (to, _))| Step::Move { from: relative(&from), to: relative(&to) })).collect())
}

struct File {
    before: Option<Vec<u8>>,
    after: Option<Vec<u8>>,
}

struct Plan<'a> {
    store: &'a Store,
    files: BTreeMap<PathBuf, File>,
    /// Where each message that moves ends up.
    moves: BTreeMap<PathBuf, (PathBuf, Folder)>,
    /// The files of each message that is filed, by its id.
    copies: HashMap<&'a str, Vec<(&'a MailFile, Folder)>>,
    new_events: HashMap<String, PathBuf>,
    new_cards: HashMap<String, PathBuf>,
}

impl Plan<'_> {
    fn add(&mut self, change: &Change) -> Result<()> {
        match change {
            Change::AddEvent { event, repeat } => {
                let is_taken = event.id.is_empty() || self.event_file(&event.id).is_some();
                let id = if is_taken { text::random_id() } else { event.id.clone() };
                let path = self.store.calendar.shelf.unused_path(&id);
                self.create(&path, calendar::new_event(&Event { id: id.clone(), ..event.clone() }, repeat.as_ref())?);
                self.new_events.insert(id, path);
                Ok(())
            }
            Change::EditEvent { before, after, scope, repeat } => {
                self.edit_event(before, |document| document.edit(before, after, *scope, repeat.as_ref()))
            }
            Change::DeleteEvent { event, scope } => self.edit_event(event, |document| document.delete(event, *scope)),
            Change::Send(message) => self.send(message, Enclosure::Files(Vec::new())),
            Change::Forward { message, original } => {
                let is_original =
                    |(_, other): &(_, &Message)| other.id == *original && other.attachments == message.attachments;
                let file =
                    self.store.mail.files().find(is_original).context("the message to forward is no longer there")?;
                self.send(message, Enclosure::Files(mail::attachments(&disk::read(&file.0.path())?)?))
            }
            Change::Answer { invitation, answer, scope, message } => {
                let reply = self.answer(invitation, *answer, *scope)?;
                self.send(message, Enclosure::Calendar("REPLY", reply))
            }
            Change::Invite { id, message } => {
                let path = self.event_file(id).context("that event is no longer in the calendar")?;
                let mut request = Vec::new();
                self.edit(&path, |bytes| {
                    request = Document::open(bytes, id)?.request(&self.store.user)?;
                    Ok(Some(bytes.to_vec()))
                })?;
                self.send(message, Enclosure::Calendar("REQUEST", request))
            }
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
        self.store.calendar.file_of(id).map(Path::to_owned).or_else(|| self.new_events.get(id).cloned())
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

    /// Brings the calendar into line with an answer, and returns the reply for the organiser.
    fn answer(&mut self, invitation: &Invitation, answer: Attendance, scope: Scope) -> Result<Vec<u8>> {
        let (event, store) = (&invitation.event, self.store);
        let mailed = invitation
            .message
            .as_ref()
            .map(|id| Document::open(&store.calendar_in(id).context("that invitation is no longer there")?, &event.id));
        let mut reply = Vec::new();
        let respond = |stored: Option<Document>| {
            let answered = match (mailed.transpose()?, stored) {
                (Some(mailed), stored) => mailed.answer_mail(stored, &store.user, answer)?,
                (None, Some(stored)) => stored.answer(event, scope, &store.user, answer)?,
                (None, None) => bail!("{} is no longer in the calendar", event.title),
            };
            reply = answered.reply;
            Ok(answered.file)
        };
        if let Some(path) = self.event_file(&event.id) {
            self.edit(&path, |bytes| respond(Some(Document::open(bytes, &event.id)?)))?;
        } else if let Some(bytes) = respond(None)? {
            let path = store.calendar.shelf.unused_path(&event.id);
            self.create(&path, bytes);
            self.new_events.insert(event.id.clone(), path);
        }
        Ok(reply)
    }

    fn send(&mut self, message: &Message, enclosure: Enclosure) -> Result<()> {
        ensure!(!message.to.is_empty() || !message.cc.is_empty(), "a message needs a recipient");
        let mut message = message.clone();
        if message.id.is_empty() || self.store.mail.messages().iter().any(|other| other.id == message.id) {
            message.id =
                format!("{}@{}", text::random_id(), self.store.user.email.rsplit('@').next().unwrap_or_default());
        }
        let path = match &self.store.outbox {
            Some(outbox) => outbox.fresh_path(),
            None => self.store.mail.folders.fresh_path(Folder::Sent, &Flags::default().marked(false, false)),
        };
        self.create(&path, mail::write(&message, enclosure, &self.store.zone)?);
        Ok(())
    }

    fn file(&mut self, id: &str, folder: Folder, unread: bool, flagged: bool) -> Result<()> {
        let mail = &self.store.mail.folders;
        let copies = self.copies.get(id).into_iter().flatten().map(|(file, folder)| {
            let origin = file.path();
            let (path, place) = self.moves.get(&origin).cloned().unwrap_or_else(|| (origin.clone(), *folder));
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
