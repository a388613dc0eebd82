//! The events of all calendars. Of a large one, the index knows when each file's events are, and a file is parsed
//! only when a question reaches those days.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use jiff::ZonedDateTime;

use super::cache::{self, Reader, Writer};
use super::calendar::{self, Series};
use super::disk;
use super::shelf::{File, Shelf};
use crate::world::Event;

/// A start that has had to read this many files saves the index, and a question parses them on two threads.
const MANY_FILES: usize = 200;

pub struct Slot {
    pub uid: String,
    /// Unix times between which all its occurrences lie.
    reach: (i64, i64),
    series: OnceLock<Option<Box<Series>>>,
}

impl Slot {
    /// Parsed when first wanted.
    fn series(&self, path: &Path, user: &str) -> Option<&Series> {
        let read = || {
            let (all, _) = calendar::read(&disk::read(path).ok()?, user).ok()?;
            all.into_iter().find(|series| series.uid == self.uid).map(Box::new)
        };
        self.series.get_or_init(read).as_deref()
    }
}

pub struct Diary {
    pub shelf: Shelf<Slot>,
    /// The address to leave out of the attendees.
    user: String,
}

impl Diary {
    pub fn open(folders: Vec<PathBuf>, user: &str, home: &Path, read_only: bool, warnings: &mut Vec<String>) -> Self {
        let index = home.join(cache::FOLDER).join("calendar");
        let mut diary = Self { shelf: Shelf::new(folders, "ics"), user: user.to_owned() };
        diary.load_index(&index);
        if diary.refresh(warnings) >= MANY_FILES
            && !read_only
            && let Err(error) = cache::save(&index, [diary.index().as_slice()])
        {
            warnings.push(format!("the next start will be slow, since the index was not saved: {error:#}"));
        }
        diary
    }

    pub fn refresh(&mut self, warnings: &mut Vec<String>) -> usize {
        let slot = |series: Series| Slot {
            uid: series.uid.clone(),
            reach: series.reach(),
            series: Some(Box::new(series)).into(),
        };
        let read = |bytes: &[u8]| {
            calendar::read(bytes, &self.user).map(|(all, faults)| (all.into_iter().map(slot).collect(), faults))
        };
        self.shelf.refresh(read, warnings)
    }

    pub fn file_of(&self, uid: &str) -> Option<&Path> {
        self.shelf.items().find(|(_, slot)| slot.uid == uid).map(|(path, _)| path)
    }

    pub fn events(&self, from: &ZonedDateTime, to: &ZonedDateTime) -> Vec<Event> {
        let (mut events, first, last) = (Vec::new(), from.timestamp().as_second(), to.timestamp().as_second());
        let reached: Vec<_> =
            self.shelf.items().filter(|(_, slot)| slot.reach.0 <= last && slot.reach.1 >= first).collect();
        if reached.iter().filter(|(_, slot)| slot.series.get().is_none()).count() >= MANY_FILES {
            let parse =
                |half: &[(&Path, &Slot)]| half.iter().for_each(|(path, slot)| _ = slot.series(path, &self.user));
            let (one, other) = reached.split_at(reached.len() / 2);
            cache::side_by_side(|| parse(one), || parse(other));
        }
        for series in reached.iter().filter_map(|(path, slot)| slot.series(path, &self.user)) {
            series.expand(from, to, &mut events);
        }
        events.sort_by_cached_key(|event| (event.start.timestamp(), !event.all_day, event.end.timestamp()));
        events
    }

    /// Leaves out the files with a fault, which every start should report, and those with several events.
    fn index(&self) -> Vec<u8> {
        let mut out = Writer::default();
        for (path, file) in self.shelf.files.iter().filter(|(_, file)| !file.has_faults) {
            let (Some(path), [slot]) = (path.to_str(), file.items.as_slice()) else { continue };
            out.text(path);
            file.stamp.into_iter().for_each(|number| out.number(number));
            out.text(&slot.uid);
            out.number(slot.reach.0 as u64);
            out.number(slot.reach.1 as u64);
        }
        out.0
    }

    fn load_index(&mut self, path: &Path) {
        let Some(section) = cache::load(path).and_then(|mut sections| sections.next()) else { return };
        let mut input = Reader(&section);
        let next = || {
            let (path, stamp) = (input.text()?, [input.number()?, input.number()?, input.number()?]);
            let (uid, reach) = (input.text()?.to_owned(), (input.number()? as i64, input.number()? as i64));
            let items = vec![Slot { uid, reach, series: OnceLock::new() }];
            Some((path.into(), File { stamp, items, has_faults: false }))
        };
        self.shelf.files = std::iter::from_fn(next).collect();
    }
}
