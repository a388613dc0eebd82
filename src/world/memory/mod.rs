//! A world held in memory, for tests, demonstrations and generating training dialogues.

mod series;

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, Hash};
use std::path::{Path, PathBuf};

use jiff::{Timestamp, ZonedDateTime};

use self::series::AllSeries;
use super::{
    Address, Attachment, Calendar, CalendarId, CardKey, Change, Event, EventKey, Folder, Invitation, Ledger, Letter,
    Message, MessageKey, Part, Person, Refusal, World,
};

fn hash(value: impl Hash) -> u64 {
    foldhash::fast::FixedState::default().hash_one(value)
}

#[derive(Debug, Clone, Default, PartialEq)]
struct Contents {
    people: Vec<Person>,
    events: AllSeries,
    messages: Vec<Message>,
    /// Where each key is in `messages`. One that is not here is gone, and `sort` drops its message.
    places: HashMap<MessageKey, usize>,
    folders: Vec<Folder>,
    invitations: Vec<Invitation>,
    /// Letters that are not due yet.
    later: Vec<Message>,
    snoozed: HashMap<MessageKey, Timestamp>,
    saved: Vec<(Part, PathBuf)>,
}

/// People, events and messages that can be changed and changed back. Events that share a key form a series.
#[derive(Debug, Clone, PartialEq)]
pub struct MemoryWorld {
    user: Address,
    calendars: Vec<Calendar>,
    contents: Contents,
    /// What was there before each change that still stands, with that change's summary.
    journal: Vec<(Contents, String)>,
}

impl MemoryWorld {
    /// A card without a key gets one, as does a message whose key an earlier one has.
    pub fn new(user: Address, people: Vec<Person>, events: Vec<Event>, messages: Vec<Message>) -> Self {
        let mut contents = Contents { events: AllSeries::new(events), ..Contents::default() };
        people.into_iter().for_each(|person| contents.add_card(person));
        messages.into_iter().for_each(|message| _ = contents.add_message(message));
        contents.sort();
        let calendar = Calendar { id: CalendarId::default(), name: "calendar".into(), read_only: false };
        Self { user, calendars: vec![calendar], contents, journal: Vec::new() }
    }

    /// Adds folders, and replaces the calendars if any are given. An event in none of them goes to the first.
    pub fn with_places(mut self, folders: Vec<Folder>, calendars: Vec<Calendar>) -> Self {
        self.contents.folders.extend(folders);
        self.contents.sort();
        if !calendars.is_empty() {
            self.contents.events.place_in(&calendars);
            self.calendars = calendars;
        }
        self
    }

    /// What its messages say of other people's events.
    pub fn with_invitations(mut self, invitations: Vec<Invitation>) -> Self {
        self.contents.invitations = invitations;
        self
    }

    /// The attachments that have been saved, and where.
    pub fn saved(&self) -> &[(Part, PathBuf)] {
        &self.contents.saved
    }

    /// The letters that wait for their time, which is their date.
    #[cfg(test)]
    pub fn later(&self) -> &[Message] {
        &self.contents.later
    }

    /// Makes a change that undo passes over.
    fn at_all_times(&mut self, change: impl Fn(&mut Contents)) {
        for contents in self.journal.iter_mut().map(|(earlier, _)| earlier).chain([&mut self.contents]) {
            change(contents);
            contents.sort();
        }
    }

    /// Whether the events and cards that the changes name are as they say.
    fn is_current(&self, changes: &[Change]) -> bool {
        let mut seen = HashSet::new();
        changes.iter().all(|change| {
            let is_current =
                |event: &Event| self.contents.events.version(&event.key).is_none_or(|is| is == event.version);
            let mut holds = |card: &Person| {
                let stored = self.contents.people.iter().find(|stored| stored.key == card.key);
                !seen.insert(card.key.clone()) || stored.is_none_or(|stored| stored.has_details_of(card))
            };
            match change {
                Change::EditEvent { before: event, .. }
                | Change::Tell { event, .. }
                | Change::Answer { event, mailed: None, .. } => is_current(event),
                Change::DeleteEvent { event, .. } => is_current(event),
                Change::SaveCard { before: Some(card), .. } => holds(card),
                Change::DeleteCard(card) => holds(card),
                _ => true,
            }
        })
    }
}

impl World for MemoryWorld {
    fn user(&self) -> &Address {
        &self.user
    }

    fn people(&self) -> &[Person] {
        &self.contents.people
    }

    fn messages(&self) -> &[Message] {
        &self.contents.messages
    }

    fn message(&self, key: MessageKey) -> Option<&Message> {
        self.contents.places.get(&key).map(|&at| &self.contents.messages[at])
    }

    fn folders(&self) -> Vec<Folder> {
        self.contents.folders.clone()
    }

    fn calendars(&self) -> Vec<Calendar> {
        self.calendars.clone()
    }

    fn events(&self, from: &ZonedDateTime, to: &ZonedDateTime) -> Vec<Event> {
        series::overlapping(self.contents.events.all(), from, to)
    }

    fn occurrences(&self, key: &EventKey, from: &ZonedDateTime, to: &ZonedDateTime) -> Vec<Event> {
        series::overlapping(self.contents.events.of(key).iter(), from, to)
    }

    fn invitation_in(&self, message: &Message, _: &ZonedDateTime) -> Option<Invitation> {
        self.contents.invitations.iter().find(|one| one.message == message.key).cloned()
    }

    fn invitations(&self, now: &ZonedDateTime) -> Vec<Invitation> {
        let is_kept = |message: &Message| !matches!(message.folder, Folder::Trash | Folder::Junk | Folder::Sent);
        let stands = |one: &&Invitation| one.event.end > *now && self.message(one.message).is_some_and(is_kept);
        self.contents.invitations.iter().filter(stands).cloned().collect()
    }

    /// No file is written: see [`MemoryWorld::saved`].
    fn place_for(&self, directory: Option<&str>, name: &str, taken: &[PathBuf]) -> Result<PathBuf, Refusal> {
        let is_free =
            |path: &Path| !taken.iter().chain(self.saved().iter().map(|(_, path)| path)).any(|one| one == path);
        Ok(Part::place_in(Path::new(directory.unwrap_or_default()), name, is_free))
    }
}

impl Ledger for MemoryWorld {
    fn apply(&mut self, changes: &[Change], summary: &str) -> Result<(), Refusal> {
        if !self.is_current(changes) {
            return Err(Refusal::Stale);
        }
        let mut next = self.contents.clone();
        changes.iter().try_for_each(|change| next.apply(change, self))?;
        next.sort();
        self.journal.push((std::mem::replace(&mut self.contents, next), summary.to_owned()));
        Ok(())
    }

    fn undo(&mut self) -> Result<Option<String>, Refusal> {
        Ok(self.journal.pop().map(|(contents, summary)| {
            self.contents = contents;
            summary
        }))
    }

    fn mark_read(&mut self, key: MessageKey) -> Result<(), Refusal> {
        self.contents.message(key)?;
        self.at_all_times(|contents| _ = contents.message(key).map(|message| message.unread = false));
        Ok(())
    }

    fn keep_draft(&mut self, key: Option<MessageKey>, letter: &Letter) -> Result<MessageKey, Refusal> {
        let mut draft = self.written(letter, Folder::Drafts)?;
        let is_draft = |key: &MessageKey| self.message(*key).is_some_and(|old| old.folder == Folder::Drafts);
        let is_taken = |key: &MessageKey| {
            self.journal
                .iter()
                .map(|(earlier, _)| earlier)
                .chain([&self.contents])
                .any(|one| one.places.contains_key(key))
        };
        let fresh = || (0u64..).map(|attempt| MessageKey(hash((draft.key, attempt)))).find(|key| !is_taken(key));
        draft.key = key.filter(is_draft).or_else(fresh).unwrap_or(draft.key);
        self.at_all_times(|contents| {
            contents.places.remove(&draft.key);
            contents.add_message(draft.clone());
        });
        Ok(draft.key)
    }

    fn forget_draft(&mut self, key: MessageKey) -> Result<(), Refusal> {
        self.at_all_times(|contents| _ = contents.drop_draft(key));
        Ok(())
    }
}

impl MemoryWorld {
    fn check(&self, part: &Part) -> Result<(), Refusal> {
        self.message(part.message)
            .filter(|message| message.attachments.contains(&part.name))
            .map(drop)
            .ok_or(Refusal::Stale)
    }

    fn written(&self, letter: &Letter, folder: Folder) -> Result<Message, Refusal> {
        for attachment in &letter.attachments {
            if let Attachment::Part(part) = attachment {
                self.check(part)?;
            }
        }
        let Letter { id, date, to, cc, bcc, subject, text, references, attachments } = letter.clone();
        Ok(Message {
            key: MessageKey(hash(&id)),
            id,
            folder,
            from: self.user.clone().into(),
            to: to.into(),
            cc: cc.into(),
            bcc: bcc.into(),
            references,
            subject,
            date,
            text: text.into(),
            attachments: attachments.iter().map(Attachment::name).collect(),
            ..Message::default()
        })
    }
}

impl Contents {
    fn sort(&mut self) {
        self.people.sort_by_cached_key(Person::order);
        let mut at = 0..;
        self.messages.retain(|message| at.next().as_ref() == self.places.get(&message.key));
        self.messages.sort_by_key(|message| std::cmp::Reverse(message.date));
        self.places = self.messages.iter().enumerate().map(|(at, message)| (message.key, at)).collect();
        let folders = self.folders.iter().chain(self.messages.iter().map(|message| &message.folder));
        let own: HashSet<_> = folders.filter(|folder| matches!(folder, Folder::Own(_))).cloned().collect();
        self.folders = own.into_iter().collect();
        self.folders.sort_by_cached_key(Folder::order);
    }

    fn add_card(&mut self, mut card: Person) {
        let mut fresh = (self.people.len()..).map(|number| CardKey(format!("card-{number}").into()));
        while card.key.is_none() || self.people.iter().any(|other| other.key == card.key) {
            card.key = fresh.next();
        }
        self.people.push(card);
    }

    fn card(&self, card: &Person) -> Result<usize, Refusal> {
        self.people.iter().position(|stored| stored.key == card.key).ok_or(Refusal::Stale)
    }

    fn add_message(&mut self, mut message: Message) -> MessageKey {
        while self.places.contains_key(&message.key) {
            message.key = MessageKey(hash((message.key, self.messages.len())));
        }
        let key = message.key;
        self.places.insert(key, self.messages.len());
        self.messages.push(message);
        key
    }

    fn message(&mut self, key: MessageKey) -> Result<&mut Message, Refusal> {
        self.places.get(&key).map(|&at| &mut self.messages[at]).ok_or(Refusal::Stale)
    }

    fn drop_draft(&mut self, key: MessageKey) -> Result<(), Refusal> {
        if self.message(key)?.folder != Folder::Drafts {
            return Err(Refusal::Stale);
        }
        self.places.remove(&key);
        Ok(())
    }

    fn send(&mut self, letter: &Letter, due: Option<Timestamp>, before: &MemoryWorld) -> Result<(), Refusal> {
        if letter.to.is_empty() && letter.cc.is_empty() && letter.bcc.is_empty() {
            return Err(Refusal::Because("A message needs a recipient.".into()));
        }
        let message = before.written(letter, Folder::Sent)?;
        match due.filter(|due| *due > letter.date) {
            Some(date) => self.later.push(Message { date, ..message }),
            None => _ = self.add_message(message),
        }
        Ok(())
    }

    fn apply(&mut self, change: &Change, before: &MemoryWorld) -> Result<(), Refusal> {
        let calendars = &before.calendars;
        match change {
            Change::AddEvent(event) => self.events.add(event, calendars)?,
            Change::EditEvent { before, after, scope } => self.events.edit(before, after, *scope, calendars)?,
            Change::DeleteEvent { event, scope } => self.events.delete(event, *scope, calendars)?,
            Change::Answer { event, mailed, answer, scope, letter, .. } => {
                if let Some(key) = *mailed {
                    self.message(key)?;
                    self.events.receive(event, calendars)?;
                }
                let stored = self.events.answer(event, *answer, *scope)?;
                for one in self.invitations.iter_mut().filter(|one| one.event.id == event.id) {
                    (one.event.answer, one.is_news) = (Some(*answer), one.is_news && mailed.is_none());
                    one.stored.clone_from(&stored);
                }
                letter.iter().try_for_each(|letter| self.send(letter, None, before))?;
            }
            Change::Tell { event, notice, letter } => {
                self.events.tell(event, *notice)?;
                self.send(letter, None, before)?;
            }
            Change::Send { letter, draft, answers, due } => {
                draft.iter().try_for_each(|key| self.drop_draft(*key))?;
                answers.iter().for_each(|key| _ = self.message(*key).map(|message| message.answered = true));
                self.send(letter, *due, before)?;
            }
            Change::DropDraft(key) => self.drop_draft(*key)?,
            Change::Move(key, folder) => {
                self.message(*key)?.folder = folder.clone();
                self.snoozed.remove(key);
            }
            Change::Flag(key, flagged) => self.message(*key)?.flagged = *flagged,
            Change::MarkUnread(key, unread) => self.message(*key)?.unread = *unread,
            Change::Snooze(key, due) => {
                self.message(*key)?.folder = Folder::snoozed();
                self.snoozed.insert(*key, *due);
            }
            Change::NewFolder(folder) => self.folders.push(folder.clone()),
            Change::SavePart(_, path) if self.saved.iter().any(|(_, other)| other == path) => {
                return Err(Refusal::Stale);
            }
            Change::SavePart(part, path) => {
                before.check(part)?;
                self.saved.push((part.clone(), path.clone()));
            }
            Change::SaveCard { before: None, after } => self.add_card((**after).clone()),
            Change::SaveCard { before: Some(before), after } => {
                let at = self.card(before)?;
                self.people[at].take_changes(before, after);
            }
            Change::DeleteCard(card) => _ = self.people.remove(self.card(card)?),
        }
        Ok(())
    }
}
