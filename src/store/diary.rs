//! The events of all calendars. Of a large one, the index knows when each file's events are, and a file is parsed
//! only when a question reaches those days.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use jiff::ZonedDateTime;

use super::cache::{self, put, take};
use super::calendar::{self, Origin, Owner, Series};
use super::shelf::{File, Shelf, Stamp};
use super::{CALENDAR, disk, text};
use crate::threads::side_by_side;
use crate::world::{Calendar, CalendarId, Event, EventKey};

/// A start that has had to read this many files saves the index, and a question parses them on two threads.
const MANY_FILES: usize = 200;

/// What the settings say of calendars, by their names.
#[derive(Debug, Clone, Default)]
pub struct Choices {
    pub default: Option<String>,
    pub read_only: Vec<String>,
}

pub struct Slot {
    pub uid: String,
    /// Unix times between which all its occurrences lie.
    reach: (i64, i64),
    series: OnceLock<Option<Box<(Series, Origin)>>>,
}

fn key(path: &Path, uid: &str) -> EventKey {
    EventKey(format!("{:016x}/{uid}", text::hash(path.as_os_str())).into())
}

fn calendar_id(folder: &Path) -> CalendarId {
    CalendarId(folder.components().as_path().to_string_lossy().into())
}

/// What `Event::version` is for a file with this content.
pub fn version(bytes: &[u8]) -> u64 {
    text::hash(bytes)
}

fn with_origin(series: Series, path: &Path, version: u64) -> Box<(Series, Origin)> {
    let origin = Origin { key: key(path, &series.uid), version, calendar: calendar_id(path.parent().unwrap_or(path)) };
    Box::new((series, origin))
}

impl Slot {
    /// Parsed when first wanted.
    fn series(&self, path: &Path) -> Option<&(Series, Origin)> {
        let read = || {
            let bytes = disk::read(path).ok()?;
            let series = calendar::read(&bytes).ok()?.0.into_iter().find(|series| series.uid == self.uid)?;
            Some(with_origin(series, path, version(&bytes)))
        };
        self.series.get_or_init(read).as_deref()
    }
}

/// A file, and a place among its slots.
type Location = (PathBuf, usize);

#[derive(Default)]
struct Directory {
    by_key: HashMap<EventKey, Location>,
    by_uid: HashMap<String, Vec<EventKey>>,
}

pub struct Diary {
    pub shelf: Shelf<Slot>,
    pub owner: Owner,
    /// Each with its folder, the one for new events first.
    pub calendars: Vec<(Calendar, PathBuf)>,
    choices: Choices,
    /// The home's own folder, which is a calendar even while it holds only others.
    usual: PathBuf,
    /// Made when first wanted.
    directory: OnceLock<Directory>,
}

impl Diary {
    pub fn open(
        folders: Vec<PathBuf>,
        choices: Choices,
        home: &Path,
        read_only: bool,
        warnings: &mut Vec<String>,
    ) -> Self {
        let (index, shelf) = (home.join(cache::FOLDER).join("calendar"), Shelf::new(folders, "ics"));
        let (owner, calendars, directory) = Default::default();
        let mut diary = Self { shelf, owner, calendars, choices, usual: home.join(CALENDAR), directory };
        diary.load_index(&index, home);
        if diary.refresh(warnings) >= MANY_FILES
            && !read_only
            && let Err(error) = cache::save(&index, [diary.index(home).as_slice()])
        {
            warnings.push(format!("the next start will be slow, since the index was not saved: {error:#}"));
        }
        let names = diary.choices.default.iter().chain(&diary.choices.read_only);
        let unknown = names
            .filter(|name| !diary.calendars.iter().any(|(calendar, folder)| is_called(name, &calendar.name, folder)));
        warnings.extend(unknown.map(|name| format!("{}: there is no calendar \"{name}\"", super::config::FILE)));
        diary
    }

    pub fn refresh(&mut self, warnings: &mut Vec<String>) -> usize {
        let read = |path: &Path, bytes: &[u8]| {
            let ((mut all, mut faults), version) = (calendar::read(bytes)?, version(bytes));
            let mut uids = HashSet::new();
            let repeated = all.extract_if(.., |series| !uids.insert(series.uid.clone()));
            faults.extend(
                repeated.map(|series| format!("skipped a second calendar's event with the UID {}", series.uid)),
            );
            let slot = |series: Series| Slot {
                uid: series.uid.clone(),
                reach: series.reach(),
                series: Some(with_origin(series, path, version)).into(),
            };
            Ok((all.into_iter().map(slot).collect(), faults))
        };
        let changes = self.shelf.refresh(read, warnings);
        if changes > 0 {
            self.directory.take();
        }
        self.find_calendars();
        changes
    }

    /// A folder that holds only collections, as vdirsyncer makes, is none itself: a file put there is never synced.
    fn find_calendars(&mut self) {
        let mut folders = Vec::from_iter(self.shelf.all_folders());
        folders.sort_by_key(|folder| (self.shelf.folders.iter().position(|root| folder.starts_with(root)), *folder));
        folders.dedup();
        let is_calendar = |folder: &&&Path| {
            **folder == self.usual
                || !folders.iter().any(|other| other.parent() == Some(folder))
                || self.shelf.has_files_in(folder)
        };
        let calendar = |folder: &&Path| {
            let written = disk::read(&folder.join("displayname")).ok();
            let written = written.map(|bytes| text::clean_line(&text::decode(&text::normalise(&bytes), None)));
            let own = || text::clean_line(&folder.file_name().unwrap_or_default().to_string_lossy());
            let name = written.filter(|name| !name.is_empty()).unwrap_or_else(own);
            let read_only = folder.metadata().is_ok_and(|found| found.permissions().readonly())
                || self.choices.read_only.iter().any(|listed| is_called(listed, &name, folder));
            (Calendar { id: calendar_id(folder), name, read_only }, folder.to_path_buf())
        };
        let mut calendars: Vec<_> = folders.iter().filter(is_calendar).map(calendar).collect();
        calendars.sort_by_key(|(calendar, folder)| {
            (
                calendar.read_only,
                !self.choices.default.as_ref().is_some_and(|name| is_called(name, &calendar.name, folder)),
            )
        });
        self.calendars = calendars;
    }

    /// The first for the default id.
    pub fn calendar(&self, id: &CalendarId) -> Option<&(Calendar, PathBuf)> {
        self.calendars.iter().find(|(calendar, _)| calendar.id == *id || *id == CalendarId::default())
    }

    /// Where a new event goes.
    pub fn unused_path(&self, uid: &str) -> PathBuf {
        disk::unused_path(self.calendars.first().map_or(&self.usual, |(_, folder)| folder), uid, "ics")
    }

    fn directory(&self) -> &Directory {
        self.directory.get_or_init(|| {
            let mut directory = Directory::default();
            for (path, file) in &self.shelf.files {
                for (at, slot) in file.items.iter().enumerate() {
                    let key = key(Path::new(path), &slot.uid);
                    directory.by_key.insert(key.clone(), (path.into(), at));
                    directory.by_uid.entry(slot.uid.clone()).or_default().push(key);
                }
            }
            directory
        })
    }

    pub fn find(&self, key: &EventKey) -> Option<(&Path, &Slot)> {
        let (path, at) = self.directory().by_key.get(key)?;
        Some((path, self.shelf.files.get(path.as_os_str())?.items.get(*at)?))
    }

    pub fn keys_of(&self, uid: &str) -> &[EventKey] {
        self.directory().by_uid.get(uid).map_or(&[], Vec::as_slice)
    }

    pub fn series(&self, key: &EventKey) -> Option<&(Series, Origin)> {
        self.find(key).and_then(|(path, slot)| slot.series(path))
    }

    pub fn events(&self, from: &ZonedDateTime, to: &ZonedDateTime) -> Vec<Event> {
        let (first, last) = (from.timestamp().as_second(), to.timestamp().as_second());
        let reached: Vec<_> =
            self.shelf.items().filter(|(_, slot)| slot.reach.0 <= last && slot.reach.1 >= first).collect();
        if reached.iter().filter(|(_, slot)| slot.series.get().is_none()).count() >= MANY_FILES {
            let parse = |half: &[(&Path, &Slot)]| half.iter().for_each(|(path, slot)| _ = slot.series(path));
            let (one, other) = reached.split_at(reached.len() / 2);
            side_by_side(|| parse(one), || parse(other));
        }
        self.expand(reached.iter().filter_map(|(path, slot)| slot.series(path)), from, to)
    }

    /// An event that has just been added is also found by its UID, if no other has that.
    pub fn occurrences(&self, key: &EventKey, from: &ZonedDateTime, to: &ZonedDateTime) -> Vec<Event> {
        let by_uid = || if let [key] = self.keys_of(&key.0) { self.series(key) } else { None };
        self.expand(self.series(key).or_else(by_uid).into_iter(), from, to)
    }

    fn expand<'a>(
        &self,
        all: impl Iterator<Item = &'a (Series, Origin)>,
        from: &ZonedDateTime,
        to: &ZonedDateTime,
    ) -> Vec<Event> {
        let mut events = Vec::new();
        all.for_each(|(series, origin)| series.expand(from, to, origin, &self.owner, &mut events));
        events.sort_by_cached_key(Event::order);
        events
    }

    /// Leaves out the files with a fault, which every start should report, and those with several events.
    fn index(&self, home: &Path) -> Vec<u8> {
        let mut out = Vec::new();
        for (path, file) in self.shelf.files.iter().filter(|(_, file)| !file.has_faults) {
            let path = Path::new(path).strip_prefix(home).unwrap_or(Path::new(path));
            let (Some(path), [slot]) = (path.to_str(), file.items.as_slice()) else { continue };
            put(&mut out, &(path, file.stamp, &slot.uid, slot.reach));
        }
        out
    }

    fn load_index(&mut self, path: &Path, home: &Path) {
        let Some(section) = cache::load(path).and_then(|mut sections| sections.next()?.read()) else { return };
        let mut input = section.as_slice();
        let next = || {
            let (path, stamp, uid, reach): (&str, Stamp, _, _) = take(&mut input)?;
            let items = vec![Slot { uid, reach, series: OnceLock::new() }];
            Some((home.join(path).into(), File { stamp, items, has_faults: false }))
        };
        self.shelf.files = std::iter::from_fn(next).collect();
    }
}

/// The settings may call a calendar by its name or by its folder's.
fn is_called(setting: &str, name: &str, folder: &Path) -> bool {
    setting.to_lowercase() == name.to_lowercase() || folder.file_name().is_some_and(|own| own == setting)
}
