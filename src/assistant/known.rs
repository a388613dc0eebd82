//! Which words name something in the user's world. The parser gets a flag for each, and none of the text.

use jiff::civil::Date;
use jiff::{ToSpan, ZonedDateTime};

use super::Home;
use crate::parser::{Kind, Known};
use crate::world::{Folder, World};

/// How many of the nearest events and of the newest messages count.
const NEARBY: usize = 150;

/// Keeps the words of the cards, events and mail until the home or the day changes.
#[derive(Default)]
pub struct Words {
    as_of: Option<(u64, Date)>,
    contents: Known,
}

impl Words {
    /// `options` are those that the last reply offered.
    pub fn known(&mut self, home: &dyn Home, now: &ZonedDateTime, options: &[String]) -> Known {
        let as_of = home.revision().map(|revision| (revision, now.date()));
        if as_of.is_none() || as_of != self.as_of {
            *self = Self { as_of, contents: contents(home, now.start_of_day().as_ref().unwrap_or(now)) };
        }
        let (mut known, calendars) = (self.contents.clone(), home.calendars());
        home.folders().iter().for_each(|folder| known.add(Kind::Folder, folder.name()));
        calendars.iter().filter(|_| calendars.len() > 1).for_each(|calendar| known.add(Kind::Calendar, &calendar.name));
        options.iter().for_each(|option| known.add(Kind::Option, option));
        known
    }
}

fn contents(world: &dyn World, today: &ZonedDateTime) -> Known {
    let mut known = Known::default();
    for person in world.people() {
        person.nicknames.iter().chain([&person.name]).for_each(|name| known.add(Kind::Contact, name));
    }
    // In days from today, the nearest first, so that a full calendar is not expanded far.
    let mut left = NEARBY;
    for (from, to) in [(0, 1), (1, 4), (4, 14), (-7, 0), (14, 45)] {
        if left > 0 {
            let events = world.events(&today.saturating_add(from.days()), &today.saturating_add(to.days()));
            events.iter().take(left).for_each(|event| known.add(Kind::Event, &event.title));
            left = left.saturating_sub(events.len());
        }
    }
    let kept = world.messages().iter().filter(|message| !matches!(message.folder, Folder::Junk | Folder::Drafts));
    for message in kept.take(NEARBY) {
        known.add(Kind::Subject, &message.subject);
        known.add(Kind::Contact, &message.from.name);
    }
    known
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Store;

    #[test]
    fn the_words_follow_the_home_and_the_day() {
        let (folder, now) = (tempfile::tempdir().unwrap(), crate::assistant::tests::now());
        let (mut store, mut words) = (Store::open(folder.path(), &now).unwrap(), Words::default());
        let mut flags = |store: &Store, now| words.known(store, now, &[]).flags("zither");
        assert_eq!(flags(&store, &now), 0);
        let event = "BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:z\nSUMMARY:Zither\nDTSTART:20270310T120000\nEND:VEVENT\nEND:VCALENDAR\n";
        for (name, content, kind) in [
            ("mail/new/z", "From: a@example.org\nSubject: Zither\nDate: 10 Mar 2027 09:00 +0000\n\nHi", Kind::Subject),
            ("contacts/z.vcf", "BEGIN:VCARD\nVERSION:3.0\nFN:Zither\nEND:VCARD\n", Kind::Contact),
            ("calendar/z.ics", event, Kind::Event),
        ] {
            std::fs::write(folder.path().join(name), content).unwrap();
            store.refresh();
            assert_eq!(flags(&store, &now), 1 << kind as u8, "{name}");
            if kind != Kind::Event {
                std::fs::remove_file(folder.path().join(name)).unwrap();
            }
        }
        let later = now.saturating_add(9.days());
        assert_eq!(flags(&store, &later), 0);
    }
}
