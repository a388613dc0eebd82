//! Which words name something in the user's world. The parser gets a flag for each, and none of the text.

use jiff::{ToSpan, ZonedDateTime};

use crate::parser::{Kind, Known};
use crate::world::{Folder, World};

/// How many of the nearest events and of the newest messages count.
const NEARBY: usize = 150;

/// `options` are those that the last reply offered.
pub fn known(world: &dyn World, now: &ZonedDateTime, options: &[String]) -> Known {
    let mut known = Known::default();
    for person in world.people() {
        person.nicknames.iter().chain([&person.name]).for_each(|name| known.add(Kind::Contact, name));
    }
    world.folders().iter().for_each(|folder| known.add(Kind::Folder, folder.name()));
    let calendars = world.calendars();
    calendars.iter().filter(|_| calendars.len() > 1).for_each(|calendar| known.add(Kind::Calendar, &calendar.name));
    options.iter().for_each(|option| known.add(Kind::Option, option));

    // In days from now, the nearest first, so that a full calendar is not expanded far.
    let mut left = NEARBY;
    for (from, to) in [(0, 1), (1, 4), (4, 14), (-7, 0), (14, 45)] {
        if left > 0 {
            let events = world.events(&now.saturating_add(from.days()), &now.saturating_add(to.days()));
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
