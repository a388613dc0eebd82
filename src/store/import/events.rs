//! Adds events to the calendar. One that is there is replaced only by a higher SEQUENCE, and undo takes that back.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{Imported, Source, Stopped};
use crate::store::config::Config;
use crate::store::content::{self, Component};
use crate::store::diary::Diary;
use crate::store::journal::{Chat, Content, Journal, Step};
use crate::store::{calendar, disk};

pub struct Calendars {
    home: PathBuf,
    /// As it was before the import.
    diary: Diary,
    /// The file of each UID.
    files: HashMap<String, PathBuf>,
}

impl Calendars {
    pub fn open(home: &Path, config: &Config) -> Self {
        let diary = Diary::open(config.calendars.clone(), config.choices.clone(), home, true, &mut Vec::new());
        let files = diary.shelf.items().map(|(path, slot)| (slot.uid.clone(), path.to_owned())).collect();
        Self { home: home.to_owned(), diary, files }
    }

    fn is_read_only(&self, file: &Path) -> bool {
        self.diary.calendars.iter().any(|(calendar, folder)| calendar.read_only && file.parent() == Some(folder))
    }

    pub fn add(&mut self, source: &Source, bytes: &[u8], imported: &mut Imported) -> Result<()> {
        let (events, faults) = calendar::split(bytes)?;
        faults.iter().for_each(|fault| imported.note(source, fault));
        // An answer or a counter-proposal names an event without being one.
        let is_whole =
            |one: &Component| ["", "PUBLISH", "REQUEST"].contains(&one.text("METHOD").to_uppercase().as_str());
        let may_replace = parse(bytes)?.iter().all(is_whole);
        let (mut replaced, mut count) = (BTreeMap::<PathBuf, (Vec<u8>, Vec<u8>)>::new(), 0);
        for (uid, event) in events {
            let Some(path) = self.files.get(&uid) else {
                let path = self.diary.unused_path(&uid);
                super::write(&path, &event)?;
                imported.events.count(true);
                self.files.insert(uid, path);
                continue;
            };
            let (before, stored) = match replaced.get(path) {
                Some(versions) => versions.clone(),
                None => disk::read(path).map(|bytes| (bytes.clone(), bytes))?,
            };
            match updated(&stored, &uid, &event)?.filter(|_| may_replace) {
                None => _ = imported.events.count(false),
                Some(_) if self.is_read_only(path) => {
                    imported.note(source, &format!("skipped a newer {uid}: its calendar is read-only"));
                }
                Some(after) => {
                    replaced.insert(path.clone(), (before, after));
                    count += 1;
                }
            }
        }
        if count > 0 {
            let step = |(path, (before, after))| Step::Write {
                path,
                before: Some(Content(before)),
                after: Some(Content(after)),
            };
            self.commit(replaced.into_iter().map(step).collect()).context(Stopped)?;
            imported.events.updated += count;
        }
        Ok(())
    }

    fn commit(&self, steps: Vec<Step>) -> Result<()> {
        let (_lock, journal) = (disk::lock(&self.home)?, Journal { home: &self.home });
        journal.recover()?;
        journal.commit(steps, "replaced events with the newer versions in an imported file", Some(&Chat::begin()))
    }
}

fn parse(bytes: &[u8]) -> Result<Vec<Component>> {
    content::parse(bytes, "VCALENDAR")
}

/// The stored file with what is newer in `incoming`, if anything is. A newer series replaces the series with all its
/// exceptions, and a newer exception only itself.
fn updated(stored: &[u8], uid: &str, incoming: &[u8]) -> Result<Option<Vec<u8>>> {
    let is_it = |one: &Component| one.name == "VEVENT" && one.text("UID") == uid;
    let sequence = |one: &Component| one.text("SEQUENCE").parse::<i64>().unwrap_or(0);
    let occurrence = |one: &Component| one.text("RECURRENCE-ID");
    let (mut file, incoming) = (parse(stored)?, parse(incoming)?.remove(0).children);
    let Some(calendar) = file.iter_mut().find(|calendar| calendar.children.iter().any(is_it)) else { return Ok(None) };
    let mut versions = HashMap::new();
    for one in calendar.children.iter().filter(|one| is_it(one)) {
        versions.entry(occurrence(one)).and_modify(|old| *old = sequence(one).max(*old)).or_insert(sequence(one));
    }
    let is_newer =
        |one: &Component| versions.get(&occurrence(one)).or(versions.get("")).is_none_or(|old| sequence(one) > *old);
    let (mut events, mut zones): (Vec<_>, Vec<_>) = incoming.into_iter().partition(is_it);
    if versions.contains_key("") && events.iter().any(|one| occurrence(one).is_empty() && is_newer(one)) {
        calendar.children.retain(|one| !is_it(one));
    } else {
        events.retain(is_newer);
        let changed: std::collections::HashSet<_> = events.iter().map(occurrence).collect();
        calendar.children.retain(|one| !is_it(one) || !changed.contains(&occurrence(one)));
    }
    if events.is_empty() {
        return Ok(None);
    }
    zones.retain(|zone| {
        !calendar.children.iter().any(|one| one.name == zone.name && one.text("TZID") == zone.text("TZID"))
    });
    calendar.children.splice(0..0, zones);
    calendar.children.append(&mut events);
    Ok(Some(file.iter().flat_map(Component::to_bytes).collect()))
}
