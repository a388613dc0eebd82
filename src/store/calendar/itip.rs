//! Answers to other people's invitations (RFC 5546).

use anyhow::{Context, Result, ensure};
use jiff::civil::DateTime;

use super::details::{STATUSES, organiser, participant, person, revision};
use super::document::{Document, Extent, new_calendar, now};
use super::moment::Moment;
use super::series::Entry;
use super::zone;
use crate::store::content::{Component, Property};
use crate::world::{Attendance, Event, Scope};

/// What an answer repeats of the event.
const REPEATED: [&str; 7] = ["UID", "SEQUENCE", "RECURRENCE-ID", "DTSTART", "DTEND", "DURATION", "SUMMARY"];

pub struct Answer<'a> {
    pub attendance: Attendance,
    pub note: &'a str,
    /// Whether we mail it, so that a CalDAV server must not.
    pub is_mailed: bool,
    /// Whether what is declined stays in the calendar.
    pub keeps_declined: bool,
}

impl Document<'_> {
    /// The calendar part of a message.
    pub(super) fn enclose(&self, method: &str, events: Vec<Component>) -> Vec<u8> {
        let mut calendar = new_calendar();
        calendar.set(Property::new("METHOD", &[], method));
        calendar.children.extend(self.zones().cloned().chain(events));
        calendar.to_bytes()
    }

    /// Notes the answer in an event, and returns the event of the reply.
    fn note(&mut self, index: usize, answer: &Answer) -> Result<Component> {
        let (event, owner) = (&mut self.events[index], self.owner);
        let status = STATUSES.iter().find(|(known, _)| *known == answer.attendance).map(|(_, status)| *status);
        let organiser = owner.host(event).context("that event has no organiser to answer")?;
        // Someone invited through a list is not named yet.
        let own = event.properties.iter().position(|one| one.name == "ATTENDEE" && owner.is_named(one));
        let at = own.unwrap_or(event.properties.len());
        if own.is_none() {
            event.properties.push(person("ATTENDEE", &owner.user)?);
        }
        let note = Some(answer.note).filter(|note| !note.is_empty());
        let line = event.properties[at].with("PARTSTAT", status).with("RSVP", None).with("X-RESPONSE-COMMENT", note);
        // The organiser knows the user by the address that was invited.
        let invited =
            participant(&line).map(|one| one.email).filter(|email| !email.eq_ignore_ascii_case(&owner.user.email));
        let user =
            crate::world::Address { email: invited.unwrap_or_else(|| owner.user.email.clone()), ..owner.user.clone() };
        event.properties[at] = line;
        let agent = answer.is_mailed.then_some("CLIENT");
        event.replace("ORGANIZER", event.get("ORGANIZER").map(|line| line.with("SCHEDULE-AGENT", agent)));

        let repeated = event.properties.iter().filter(|property| REPEATED.contains(&property.name.as_str())).cloned();
        let own =
            [now("DTSTAMP"), person("ORGANIZER", &organiser)?, person("ATTENDEE", &user)?.with("PARTSTAT", status)];
        let comment = note.map(|note| Property::from_text("COMMENT", note));
        Ok(Component::new("VEVENT", Vec::from_iter(repeated.chain(own).chain(comment))))
    }

    /// Answers an event that is in the calendar, and returns the reply for its organiser.
    pub fn answer(&mut self, event: &Event, scope: Scope, answer: &Answer) -> Result<Vec<u8>> {
        let extent = self.extent(event, scope)?;
        let replies = match extent {
            Extent::All => (0..self.events.len()).map(|index| self.note(index, answer)).collect::<Result<_>>()?,
            Extent::One(due) => vec![self.override_for(due, event).and_then(|index| self.note(index, answer))?],
            Extent::From(due) => {
                let mut reply = self.clone().note_from(due, event, answer)?;
                reply.replace(
                    "RECURRENCE-ID",
                    reply.get("RECURRENCE-ID").map(|id| id.with("RANGE", Some("THISANDFUTURE"))),
                );
                if answer.attendance != Attendance::Declined {
                    let later =
                        self.series.master.iter().chain(self.series.overrides.range(due..).map(|(_, entry)| entry));
                    Vec::from_iter(later.map(|entry| entry.index))
                        .into_iter()
                        .try_for_each(|index| self.note(index, answer).map(drop))?;
                }
                vec![reply]
            }
        };
        if answer.attendance == Attendance::Declined && !answer.keeps_declined {
            self.remove(extent)?;
        }
        Ok(self.enclose("REPLY", replies))
    }

    fn note_from(mut self, due: DateTime, event: &Event, answer: &Answer) -> Result<Component> {
        let index = self.override_for(due, event)?;
        self.note(index, answer)
    }

    /// An event that came by mail, fit for the calendar.
    pub fn received(mut self) -> Self {
        // Alarms are the user's own business, and one can run a command.
        self.events.iter_mut().for_each(|event| event.children.retain(|child| child.name != "VALARM"));
        self
    }

    /// Takes in what came by mail, but for what this has in a later version, and keeps what the user has added.
    pub fn update(mut self, mut mailed: Self) -> Result<Self> {
        let organisers = |document: &Self| {
            Vec::from_iter(document.events.iter().map(|event| organiser(event).map(|one| one.email.to_lowercase())))
        };
        let known = organisers(&self);
        let is_theirs = organisers(&mailed).iter().all(|organiser| known.contains(organiser));
        ensure!(is_theirs, "the invitation claims to be an event of yours that someone else organises");

        let clock = &mailed.series.anchor.clock;
        let in_stored = |wall: &DateTime| Moment { wall: *wall, clock: clock.clone() }.in_series(&self.series.anchor);
        let dues: Vec<_> = mailed.series.overrides.keys().map(in_stored).collect();
        let overrides = mailed.series.overrides.values().zip(dues.iter().map(|due| self.series.overrides.get(due)));
        let masters = mailed.series.master.iter().zip([self.series.master.as_ref()]);
        let mut is_outdated = false;
        for (new, old) in masters.chain(overrides).filter_map(|(new, old)| Some((new, old?))) {
            let is_as_mailed =
                |old: &Entry| old.start.in_series(&new.start) == new.start.wall && old.length == new.length;
            let is_same_version = new.details.revision.0 == old.details.revision.0 && is_as_mailed(old);
            let (new, old) = (&mut mailed.events[new.index], &self.events[old.index]);
            if revision(new) < revision(old) {
                // Servers stamp their copy anew, so one with the same times can still be answered.
                ensure!(is_same_version, "your calendar has a newer version of that event; answer that one");
                is_outdated = true;
            }
            let is_own = |one: &&Property| {
                (one.name.starts_with("X-") || one.name == "CATEGORIES") && new.get(&one.name).is_none()
            };
            let own: Vec<_> = old.properties.iter().filter(is_own).cloned().collect();
            new.properties.extend(own);
            new.children.extend(old.children.iter().filter(|child| child.name == "VALARM").cloned());
        }
        if is_outdated {
            return Ok(self);
        }
        match &mailed.series.master {
            // An occurrence that was changed after this was sent stays as it is.
            Some(master) => {
                let is_later = |entry: &Entry| entry.details.revision.1 > master.details.revision.1;
                let later = self.series.overrides.iter().filter(|(due, entry)| !dues.contains(due) && is_later(entry));
                self.events = later.map(|(_, entry)| self.events[entry.index].clone()).collect();
            }
            None => {
                self.restore(&dues);
                self.retain_overrides(|due| !dues.contains(&due));
            }
        }
        let is_new = |new: &&Component| !self.zones().any(|old| zone::defines(old, &new.text("TZID")));
        let zones: Vec<_> = mailed.zones().filter(is_new).cloned().collect();
        self.calendar.children.extend(zones);
        self.events.splice(0..0, mailed.events);
        self.reopened()
    }

    /// Takes back the exceptions for these occurrences, as when one that was declined is accepted after all.
    fn restore(&mut self, dues: &[DateTime]) {
        if let Some(master) =
            self.series.master.as_ref().filter(|_| dues.iter().any(|due| self.series.excluded.contains(due)))
        {
            let others = self.series.excluded.iter().filter(|due| !dues.contains(due));
            self.events[master.index]
                .replace("EXDATE", others.map(|due| self.series.anchor.clock.property("EXDATE", *due)));
        }
    }

    /// Whether it has only some occurrences of its series.
    pub fn is_partial(&self) -> bool {
        self.series.master.is_none()
    }
}
