//! What the guests of the user's own events are sent (RFC 5546): invitations, updates and cancellations.

use anyhow::{Result, bail};

use super::details::{INVITED, LINKS, is_among, participant, person};
use super::document::{Document, Extent, name_agent, now, raise_sequence};
use crate::store::content::{Component, Property};
use crate::world::{Address, Event, Scope};

const NAMING: [&str; 7] = ["UID", "SEQUENCE", "RECURRENCE-ID", "DTSTART", "DTEND", "DURATION", "SUMMARY"];
const DESCRIBING: [&str; 6] = ["RRULE", "RDATE", "EXRULE", "EXDATE", "LOCATION", "STATUS"];

impl Document<'_> {
    fn check_organiser(&self) -> Result<()> {
        match self.events.iter().find_map(|event| self.owner.host(event)) {
            Some(other) => bail!("{} organises that event, and only they can tell its guests", other.email),
            None => Ok(()),
        }
    }

    /// The properties that `keep` passes, with the organiser and the time of sending.
    fn excerpt(&self, event: &Component, keep: impl Fn(&Property) -> bool) -> Result<Component> {
        let kept = event.properties.iter().filter(|one| NAMING.contains(&one.name.as_str()) || keep(one));
        let plain =
            kept.map(|one| one.keeping(&["TZID", "VALUE", "RANGE", "CN", "ROLE", "CUTYPE", "PARTSTAT", "EMAIL"]));
        let user = event.get("ORGANIZER").and_then(participant).unwrap_or_else(|| self.owner.user.clone());
        Ok(Component::new("VEVENT", Vec::from_iter(plain.chain([now("DTSTAMP"), person("ORGANIZER", &user)?]))))
    }

    /// Notes that the guests have been invited, and returns the invitation to the whole series. Of notes and links it has
    /// only those of the occurrence that the user was `shown`.
    pub fn request(&mut self, shown: &Event) -> Result<Vec<u8>> {
        self.check_organiser()?;
        self.retain_overrides(|_| true);
        for event in &mut self.events {
            if event.get("ORGANIZER").is_none() {
                event.set(person("ORGANIZER", &self.owner.user)?);
            }
            event.set(Property::new(INVITED, &[], "TRUE"));
            name_agent(event, self.owner);
        }
        let is_told = |one: &Property| match one.name.as_str() {
            "ATTENDEE" => true,
            "DESCRIPTION" => one.lines() == shown.notes,
            name => DESCRIBING.contains(&name) || (LINKS.contains(&name) && one.text() == shown.link),
        };
        let mut events = self.events.iter().map(|event| self.excerpt(event, is_told)).collect::<Result<Vec<_>>>()?;
        let properties = events.iter_mut().flat_map(|event| &mut event.properties);
        for guest in properties.filter(|one| one.name == "ATTENDEE" && !self.owner.is_named(one)) {
            *guest = guest.with("RSVP", Some("TRUE"));
        }
        Ok(self.enclose("REQUEST", events))
    }

    /// The cancellation for these guests. It has the SEQUENCE that the change which follows it will give the event.
    pub fn cancellation(mut self, shown: &Event, scope: Scope, guests: &[Address]) -> Result<Vec<u8>> {
        self.check_organiser()?;
        let extent = self.extent(shown, scope)?;
        let indices = match (extent, &self.series.master) {
            (Extent::One(due) | Extent::From(due), _) => vec![self.override_for(due, shown)?],
            (Extent::All, Some(master)) => vec![master.index],
            (Extent::All, None) => self.series.overrides.values().map(|entry| entry.index).collect(),
        };
        let cancelled = |index: usize| {
            let mut event = self.excerpt(&self.events[index], |one| one.name == "RRULE")?;
            raise_sequence(&mut event);
            event
                .replace("ATTENDEE", guests.iter().map(|guest| person("ATTENDEE", guest)).collect::<Result<Vec<_>>>()?);
            // With this the event is off for everyone, and without it only for those who are named.
            if shown.attendees.iter().all(|guest| is_among(guests, guest)) {
                event.set(Property::new("STATUS", &[], "CANCELLED"));
            }
            if let Extent::From(_) = extent {
                event.replace(
                    "RECURRENCE-ID",
                    event.get("RECURRENCE-ID").map(|id| id.with("RANGE", Some("THISANDFUTURE"))),
                );
            }
            Ok(event)
        };
        Ok(self.enclose("CANCEL", indices.into_iter().map(cancelled).collect::<Result<_>>()?))
    }
}
