//! Tests of the store through its traits, on real files in a scratch home.

mod accounts;
mod calendars;
#[cfg(unix)]
mod crashes;
mod events;
mod folders;
mod formats;
mod fuzz;
mod guests;
mod home;
mod importing;
mod index;
mod invitations;
mod journal;
mod later;
mod locations;
mod messages;
mod parts;
mod people;
mod recurrence;
#[cfg(unix)]
mod sending;
#[cfg(unix)]
mod syncing;
mod upgrading;
#[cfg(unix)]
mod waiting;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use jiff::ZonedDateTime;
use jiff::civil::DateTime;
use tempfile::TempDir;

use super::Store;
use crate::world::{Address, Change, Event, Folder, Ledger, Letter, Message, MessageKey, Refusal, Scope, World};

const ZONE: &str = "America/New_York";

fn at(time: &str) -> ZonedDateTime {
    time.parse::<DateTime>().unwrap().in_tz(ZONE).unwrap()
}

fn now() -> ZonedDateTime {
    at("2027-03-10T10:00")
}

fn address(name: &str, email: &str) -> Address {
    Address { name: name.into(), email: email.into() }
}

/// A calendar file from its events' properties, which are separated by `|`.
fn calendar(events: &[&str]) -> String {
    let events: String = events.iter().map(|event| format!("BEGIN:VEVENT|UID:it|{event}|END:VEVENT|")).collect();
    format!("BEGIN:VCALENDAR|VERSION:2.0|{events}END:VCALENDAR|").replace('|', "\r\n")
}

fn mail(id: &str) -> String {
    format!("From: Dan <dan@example.com>\nMessage-ID: <{id}>\nSubject: {id}\nDate: 9 Mar 2027 09:15 -0500\n\nHello\n")
}

fn event(title: &str, start: &str, end: &str) -> Event {
    Event { all_day: !start.contains('T'), ..Event::new("", title, at(start), at(end)) }
}

fn add(event: Event) -> Change {
    Change::AddEvent(event)
}

fn send(letter: Letter) -> Change {
    Change::Send { letter, draft: None, answers: None, due: None }
}

fn edit(before: Event, scope: Scope, edit: impl FnOnce(&mut Event)) -> Change {
    let mut after = Box::new(before.clone());
    edit(&mut after);
    Change::EditEvent { before: Box::new(before), after, scope }
}

/// The files at or under a path.
fn walk(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| walk(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.exists().then(|| path.to_owned())),
    }
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        let (part, wanted) = part.strip_prefix('!').map_or((*part, true), |part| (part, false));
        assert_eq!(text.contains(part), wanted, "{part:?} in:\n{text}");
    }
}

struct Home {
    folder: TempDir,
    store: Store,
}

impl Home {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        let config = ("config.toml", "name = 'Sam Rivera'\nemail = 'sam@example.com'");
        for (name, content) in [config].iter().chain(files) {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        Self { store: Store::open(folder.path(), &now()).unwrap(), folder }
    }

    fn mock() -> Self {
        let folder = TempDir::new().unwrap();
        Self { store: Store::open(folder.path(), &now()).unwrap(), folder }
    }

    fn restart(&mut self) {
        self.store = Store::open(self.folder.path(), &now()).unwrap();
    }

    fn restart_at(&mut self, time: &str) {
        self.store = Store::open(self.folder.path(), &at(time)).unwrap();
    }

    fn other_chat(&self) -> Store {
        Store::open(self.folder.path(), &now()).unwrap()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn apply(&mut self, change: Change) {
        self.store.apply(&[change], "a change").unwrap();
    }

    fn import(&mut self, bytes: impl AsRef<[u8]>) -> String {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, bytes).unwrap();
        self.import_path(file.path())
    }

    /// The report and a line for each of its notes, or else the cause of the failure.
    fn import_path(&mut self, path: &Path) -> String {
        let mut importer = super::Importer::open(self.folder.path(), &now(), &mut Vec::new()).unwrap();
        let outcome = importer.import(path, &indicatif::ProgressBar::hidden());
        self.store.refresh();
        let report = outcome.map(|done| [vec![done.to_string()], done.notes()].concat().join("\n"));
        report.unwrap_or_else(|error| error.root_cause().to_string())
    }

    /// Every file of mail, calendar and contacts, by its name in the home.
    fn files(&self) -> BTreeMap<String, Vec<u8>> {
        let paths = ["mail", "calendar", "contacts"].into_iter().flat_map(|folder| walk(&self.path(folder)));
        let name = |path: &Path| path.strip_prefix(&self.folder).unwrap().display().to_string();
        paths.map(|path| (name(&path), fs::read(&path).unwrap())).collect()
    }

    /// The name and content of the one file whose name starts so.
    fn only(&self, prefix: &str) -> (String, String) {
        let mut files: Vec<_> = self.files().into_iter().filter(|(name, _)| name.starts_with(prefix)).collect();
        assert_eq!(files.len(), 1, "files under {prefix}");
        files.pop().map(|(name, bytes)| (name, String::from_utf8(bytes).unwrap())).unwrap()
    }

    fn events(&self, from: &str, to: &str) -> Vec<Event> {
        self.store.events(&at(from), &at(to))
    }

    /// The events of March 2027, as `10 15:00-16:00 Title` or `10-11 Title`.
    fn march(&self) -> Vec<String> {
        let line = |event: &Event| {
            let (start, end) = if event.all_day { ("%d", "%d") } else { ("%d %H:%M", "%H:%M") };
            format!("{}-{} {}", event.start.strftime(start), event.end.strftime(end), event.title)
        };
        self.events("2027-03-01", "2027-04-01").iter().map(line).collect()
    }

    /// The change that moves the message with this id, or one that is not there.
    fn file(&self, id: &str, folder: Folder) -> Change {
        let found = self.store.messages().iter().find(|message| message.id == id);
        Change::Move(found.map_or(MessageKey(0), |message| message.key), folder)
    }

    /// Why a change is refused, which must leave every file as it was.
    fn refusal(&mut self, change: Change) -> String {
        let files = self.files();
        let refusal = self.store.apply(&[change], "a change").unwrap_err();
        assert_eq!(self.files(), files);
        if refusal == Refusal::Stale { "stale".into() } else { refusal.to_string() }
    }

    fn message(&self, id: &str) -> &Message {
        self.store.messages().iter().find(|message| message.id == id).unwrap()
    }
}
