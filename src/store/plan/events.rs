//! The changes of a plan that are to events.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;

use super::Opened;
use crate::store::calendar::{Answer, CalendarFile, Document, Method};
use crate::store::journal::Step;
use crate::store::mail::{Attached, Enclosure};
use crate::store::{Store, diary, text};
use crate::world::{Attendance, CalendarId, Event, EventKey, Letter, MessageKey, Notice, Refusal, Scope};

/// Where a series is at this point of the plan.
#[derive(Clone)]
struct Place {
    path: PathBuf,
    uid: String,
    /// When the first of its occurrences was due, if it is the rest of a series that this plan has split.
    from: Option<Timestamp>,
}

pub struct Events<'a> {
    store: &'a Store,
    /// Each with the version that it had, unless it is new.
    files: Opened<(Option<u64>, CalendarFile)>,
    /// The parts, earliest first, of each event that the plan has touched, with the version that it must be named by.
    places: HashMap<EventKey, (Option<u64>, Vec<Place>)>,
    new_uids: HashSet<String>,
    /// The series whose guests have been told that they end.
    ended: HashSet<EventKey>,
}

impl<'a> Events<'a> {
    pub fn new(store: &'a Store) -> Self {
        let (places, new_uids, ended) = Default::default();
        Self { store, files: Opened(BTreeMap::new()), places, new_uids, ended }
    }

    pub fn steps(self) -> Vec<Step> {
        self.files.steps(|(_, file)| file.into_bytes())
    }

    fn file(&mut self, path: &Path) -> Result<&mut (Option<u64>, CalendarFile)> {
        self.files.get(path, |bytes| Ok((Some(diary::version(bytes)), CalendarFile::parse(bytes)?)))
    }

    fn parts(&mut self, key: &EventKey) -> Result<&mut (Option<u64>, Vec<Place>)> {
        if !self.places.contains_key(key) {
            let (path, slot) = self.store.calendar.find(key).context(Refusal::Stale)?;
            let (version, place) =
                (self.file(path)?.0, Place { path: path.to_owned(), uid: slot.uid.clone(), from: None });
            self.places.insert(key.clone(), (version, vec![place]));
        }
        self.places.get_mut(key).context(Refusal::Stale)
    }

    /// The part that has this occurrence, and its number.
    fn place(&mut self, event: &Event) -> Result<(usize, Place)> {
        let (version, parts) = self.parts(&event.key)?;
        ensure!(version.is_none_or(|version| version == event.version), Refusal::Stale);
        let at = parts.iter().rposition(|part| part.from <= event.occurrence).unwrap_or(0);
        Ok((at, parts[at].clone()))
    }

    fn open(&mut self, place: &Place) -> Result<Document<'a>> {
        let owner = &self.store.calendar.owner;
        self.file(&place.path)?.1.open(&place.uid, owner)
    }

    fn put(&mut self, place: &Place, document: Document) -> Result<()> {
        let holder = self.store.calendar.calendars.iter().find(|(_, folder)| Some(&**folder) == place.path.parent());
        holder.iter().try_for_each(|(calendar, _)| self.writable(&calendar.id).map(drop))?;
        self.file(&place.path)?.1.put(document);
        Ok(())
    }

    fn writable(&self, id: &CalendarId) -> Result<&'a Path> {
        let (calendar, folder) = self.store.calendar.calendar(id).context(Refusal::Stale)?;
        ensure!(!calendar.read_only, "the calendar {} is read-only", calendar.name);
        Ok(folder)
    }

    fn create(&mut self, folder: &Path, document: Document) -> Place {
        let uid = document.uid().to_owned();
        self.new_uids.insert(uid.clone());
        Place { path: self.files.create(folder, &uid, "ics", (None, CalendarFile::of(document))), uid, from: None }
    }

    fn unused_uid(&self, wanted: &str) -> String {
        let is_free = !wanted.is_empty()
            && text::clean_line(wanted) == wanted
            && !self.new_uids.contains(wanted)
            && self.store.calendar.keys_of(wanted).is_empty();
        if is_free { wanted.to_owned() } else { text::random_id() }
    }

    pub fn add(&mut self, event: &Event) -> Result<()> {
        let document =
            Document::create(&Event { id: self.unused_uid(&event.id), ..event.clone() }, &self.store.calendar.owner)?;
        let place = self.create(self.writable(&event.calendar)?, document);
        self.places.insert(EventKey(event.id.as_str().into()), (None, vec![place]));
        Ok(())
    }

    pub fn edit(&mut self, before: &Event, after: &Event, scope: Scope) -> Result<()> {
        let (at, place) = self.place(before)?;
        let mut document = self.open(&place)?;
        let rest = document.edit(before, after, scope, &self.unused_uid(&after.id))?;
        self.put(&place, document)?;
        if let Some(rest) = rest {
            let rest =
                Place { from: before.occurrence, ..self.create(place.path.parent().unwrap_or(&place.path), rest) };
            self.parts(&before.key)?.1.insert(at + 1, rest);
        }
        if before.calendar != after.calendar {
            let folder = self.writable(&after.calendar)?;
            for (at, place) in self.parts(&before.key)?.1.clone().into_iter().enumerate() {
                if place.path.parent() != Some(folder) {
                    let document = self.open(&place)?;
                    self.file(&place.path)?.1.remove(&place.uid);
                    self.parts(&before.key)?.1[at] = Place { from: place.from, ..self.create(folder, document) };
                }
            }
        }
        Ok(())
    }

    pub fn delete(&mut self, event: &Event, scope: Scope) -> Result<()> {
        let (_, place) = self.place(event)?;
        let mut document = self.open(&place)?;
        document.delete(event, scope)?;
        self.put(&place, document)
    }

    /// Returns the reply for the organiser.
    pub fn answer(
        &mut self,
        event: &Event,
        mailed: Option<MessageKey>,
        scope: Scope,
        (attendance, note): (Attendance, &str),
        has_letter: bool,
    ) -> Result<Enclosure> {
        let store = self.store;
        let mut answer =
            Answer { attendance, note, is_mailed: has_letter && store.outbox.is_some(), keeps_declined: false };
        let (place, mut document, scope) = match mailed {
            None => {
                let (_, place) = self.place(event)?;
                (Some(place.clone()), self.open(&place)?, scope)
            }
            Some(key) => {
                let mailed = store.mail.get(key).and_then(|(file, _)| file.mailed()).context(Refusal::Stale)?;
                ensure!(
                    mailed.method == Method::Request,
                    "that message is not an invitation, so there is nothing to answer"
                );
                let received = mailed.open(&store.calendar.owner)?.received();
                let key = store.copy_of(mailed).map_or(&event.key, |(_, origin)| &origin.key);
                match self.parts(key).map(|(_, parts)| parts[0].clone()).ok() {
                    Some(place) => {
                        // What it says of some occurrences is no reason to answer for the others.
                        let scope = if received.is_partial() { Scope::Occurrence } else { scope };
                        (Some(place.clone()), self.open(&place)?.update(received)?, scope)
                    }
                    None => (None, received, scope),
                }
            }
        };
        // A server can only answer for an event that it has been given.
        answer.keeps_declined = place.is_none() && !has_letter && store.settings.server_tells;
        let reply = document.answer(event, scope, &answer)?;
        let place = match place {
            Some(place) => self.put(&place, document).map(|()| place)?,
            None => self.create(self.writable(&event.calendar)?, document),
        };
        self.places.entry(event.key.clone()).or_insert((None, vec![place]));
        Ok(Enclosure { calendar: Some(("REPLY", reply)), files: Vec::new() })
    }

    /// Returns what goes with the letter.
    pub fn tell(&mut self, event: &Event, notice: Notice, letter: &Letter) -> Result<Enclosure> {
        let (at, place) = self.place(event)?;
        if let Notice::Cancel(scope) = notice {
            self.ended.extend((scope == Scope::Onward).then(|| event.key.clone()));
            let guests = [letter.to.as_slice(), &letter.cc].concat();
            return Ok(Enclosure {
                calendar: Some(("CANCEL", self.open(&place)?.cancellation(event, scope, &guests)?)),
                files: Vec::new(),
            });
        }
        let mut enclosure = Enclosure { calendar: Some(("REQUEST", self.request(&place, event)?)), files: Vec::new() };
        // One calendar part can speak of only one UID, and guests must also learn that the earlier series ends.
        if at > 0 && event.invited && !self.ended.contains(&event.key) {
            let earlier = self.parts(&event.key)?.1[at - 1].clone();
            enclosure.files.push(Attached {
                name: "until-then.ics".into(),
                kind: "text/calendar".into(),
                attributes: [("method", "REQUEST"), ("charset", "utf-8")]
                    .map(|(name, value)| (name.into(), value.into()))
                    .into(),
                id: None,
                bytes: self.request(&earlier, event)?,
            });
        }
        Ok(enclosure)
    }

    fn request(&mut self, place: &Place, shown: &Event) -> Result<Vec<u8>> {
        let mut document = self.open(place)?;
        let request = document.request(shown)?;
        self.put(place, document).map(|()| request)
    }
}
