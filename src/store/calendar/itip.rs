//! Invitations and answers as iCalendar has them (RFC 5546).

use anyhow::{Context, Result, ensure};
use jiff::civil::DateTime;
use jiff::{Timestamp, ToSpan, ZonedDateTime};

use super::edit::{Document, new_calendar, now};
use super::moment::Moment;
use super::series::participant;
use super::zone;
use crate::store::content::{Component, Property};
use crate::store::text;
use crate::world::{Address, Attendance, Event, Invitation, Scope};

const STATUSES: [(Attendance, &str); 3] =
    [(Attendance::Accepted, "ACCEPTED"), (Attendance::Tentative, "TENTATIVE"), (Attendance::Declined, "DECLINED")];
/// What an answer repeats of the event.
const REPEATED: [&str; 7] = ["UID", "SEQUENCE", "RECURRENCE-ID", "DTSTART", "DTEND", "DURATION", "SUMMARY"];

/// What answering comes to.
pub struct Answered {
    /// For the organiser.
    pub reply: Vec<u8>,
    /// The event's file, or `None` if there should be none.
    pub file: Option<Vec<u8>>,
}

/// The invitation or cancellation in the calendar part of a message.
pub fn read_invitation(bytes: &[u8], user: &str, now: &ZonedDateTime) -> Option<Invitation> {
    let mut calendar = super::parse(bytes).ok()?.into_iter().find(|found| found.name == "VCALENDAR")?;
    let method = calendar.text("METHOD").to_ascii_uppercase();
    let first = calendar.children.iter().find(|child| child.name == "VEVENT")?;
    let (uid, organiser) = (first.text("UID"), organiser(first)?);
    let cancelled = method == "CANCEL" || first.text("STATUS").eq_ignore_ascii_case("CANCELLED");
    if !matches!(method.as_str(), "REQUEST" | "CANCEL") || organiser.email.eq_ignore_ascii_case(user) {
        return None;
    }
    if cancelled {
        // Or it would have no occurrence to show.
        calendar.children.iter_mut().for_each(|child| child.remove("STATUS"));
    }
    let series = super::read(&calendar.to_bytes(), user).ok()?.0.into_iter().find(|series| series.uid == uid)?;
    let began =
        Timestamp::from_second(series.reach().0).ok().map(|time| time.to_zoned_datetime(now.time_zone().clone()));
    let event = [Some(now.clone()), began].into_iter().flatten().find_map(|from| {
        let mut events = Vec::new();
        series.expand(&from, &from.saturating_add(400.days()), &mut events);
        events.into_iter().min_by_key(|event| event.start.timestamp())
    })?;
    Some(Invitation { event, organiser, message: None, answer: None, cancelled })
}

fn organiser(event: &Component) -> Option<Address> {
    event.get("ORGANIZER").and_then(participant)
}

fn is_user(property: &Property, user: &Address) -> bool {
    property.name == "ATTENDEE" && participant(property).is_some_and(|one| one.email.eq_ignore_ascii_case(&user.email))
}

fn person(role: &str, who: &Address) -> Result<Property> {
    let params: &[_] = if who.name.is_empty() { &[] } else { &[("CN", who.name.as_str())] };
    Ok(Property::new(role, params, &format!("mailto:{}", text::checked_email(&who.email)?)))
}

fn sequence(event: &Component) -> u32 {
    event.text("SEQUENCE").parse().unwrap_or(0)
}

/// Notes the answer in the event, and returns the event of the reply.
fn note(event: &mut Component, user: &Address, answer: Attendance) -> Result<Component> {
    let status = STATUSES.iter().find(|(known, _)| *known == answer).map(|(_, status)| *status);
    let organiser = organiser(event).context("that event has no organiser to answer")?;
    // Someone invited through a list is not named yet.
    let at = event.properties.iter().position(|property| is_user(property, user)).unwrap_or(event.properties.len());
    if at == event.properties.len() {
        event.properties.push(person("ATTENDEE", user)?);
    }
    event.properties[at] = event.properties[at].with("PARTSTAT", status).with("RSVP", None);
    // A CalDAV server would otherwise mail the same answer again.
    if let Some(line) = event.get("ORGANIZER").map(|line| line.with("SCHEDULE-AGENT", Some("CLIENT"))) {
        event.set(line);
    }
    let repeated = event.properties.iter().filter(|property| REPEATED.contains(&property.name.as_str())).cloned();
    let own = [now("DTSTAMP"), person("ORGANIZER", &organiser)?, person("ATTENDEE", user)?.with("PARTSTAT", status)];
    Ok(Component::new("VEVENT", Vec::from_iter(repeated.chain(own))))
}

impl Document {
    /// The VEVENT that speaks for an occurrence.
    fn source(&self, event: &Event) -> Option<&Component> {
        let due = event.occurrence.and_then(|time| self.series.find(time, event.start.time_zone()));
        let entry = due.and_then(|due| self.series.overrides.get(&due)).or(self.series.master.as_ref());
        self.events.get(entry.map_or(0, |entry| entry.index))
    }

    /// An event of the calendar as an invitation, if someone else organises it.
    pub fn invitation(&self, event: &Event, user: &Address) -> Option<Invitation> {
        let source = self.source(event)?;
        let organiser = organiser(source).filter(|one| !one.email.eq_ignore_ascii_case(&user.email))?;
        let own = source.properties.iter().find(|property| is_user(property, user));
        let status = own.and_then(|own| own.param("PARTSTAT")).unwrap_or_default();
        let answer = STATUSES.iter().find(|(_, known)| known.eq_ignore_ascii_case(status)).map(|(answer, _)| *answer);
        Some(Invitation { event: event.clone(), organiser, message: None, answer, cancelled: false })
    }

    fn zones(&self) -> impl Iterator<Item = &Component> {
        self.calendars[self.place].children.iter().filter(|child| child.name == "VTIMEZONE")
    }

    /// The calendar part of a message.
    fn enclose(&self, method: &str, events: Vec<Component>) -> Vec<u8> {
        let mut calendar = new_calendar();
        calendar.set(Property::new("METHOD", &[], method));
        calendar.children.extend(self.zones().cloned().chain(events));
        calendar.to_bytes()
    }

    fn note_all(&mut self, user: &Address, answer: Attendance) -> Result<Vec<u8>> {
        let replies = self.events.iter_mut().map(|event| note(event, user, answer)).collect::<Result<_>>()?;
        Ok(self.enclose("REPLY", replies))
    }

    /// Answers an event that is in the calendar.
    pub fn answer(mut self, event: &Event, scope: Scope, user: &Address, answer: Attendance) -> Result<Answered> {
        let due = self.occurrence(event, scope)?;
        let reply = match due {
            None => self.note_all(user, answer)?,
            Some(due) => {
                let index = self.override_for(due, event)?;
                let reply = note(&mut self.events[index], user, answer)?;
                self.enclose("REPLY", vec![reply])
            }
        };
        match due {
            _ if answer != Attendance::Declined => {}
            None => self.events.clear(),
            Some(due) => self.exclude(&[due]),
        }
        Ok(Answered { reply, file: self.finish() })
    }

    /// Answers an event that came by mail. `stored` is what the calendar has under its UID.
    pub fn answer_mail(mut self, stored: Option<Self>, user: &Address, answer: Attendance) -> Result<Answered> {
        let reply = self.note_all(user, answer)?;
        // Alarms are the user's own business, and one can run a command.
        self.events.iter_mut().for_each(|event| event.children.retain(|child| child.name != "VALARM"));
        let is_going = answer != Attendance::Declined;
        let Some(mut stored) = stored else {
            let mut calendar = new_calendar();
            calendar.children.extend(self.zones().chain(&self.events).cloned());
            return Ok(Answered { reply, file: is_going.then(|| calendar.to_bytes()) });
        };
        let organisers = |document: &Self| {
            Vec::from_iter(document.events.iter().map(|event| organiser(event).map(|one| one.email.to_lowercase())))
        };
        let (known, claimed) = (organisers(&stored), organisers(&self));
        let is_theirs = claimed.iter().all(|organiser| known.contains(organiser));
        ensure!(is_theirs, "the invitation claims to be an event of yours that someone else organises");

        let in_stored =
            |wall: DateTime| Moment { wall, clock: self.series.anchor.clock.clone() }.in_series(&stored.series.anchor);
        let dues: Vec<_> = self.series.overrides.keys().map(|due| in_stored(*due)).collect();
        let overrides = self.series.overrides.values().zip(dues.iter().map(|due| stored.series.overrides.get(due)));
        let masters = self.series.master.iter().zip([stored.series.master.as_ref()]);
        for (new, old) in masters.chain(overrides) {
            let (new, Some(old)) = (&mut self.events[new.index], old.map(|old| &stored.events[old.index])) else {
                continue;
            };
            ensure!(sequence(new) >= sequence(old), "your calendar has a newer version of that event; answer that one");
            let is_own = |one: &&Property| {
                (one.name.starts_with("X-") || one.name == "CATEGORIES") && new.get(&one.name).is_none()
            };
            let own: Vec<_> = old.properties.iter().filter(is_own).cloned().collect();
            new.properties.extend(own);
            new.children.extend(old.children.iter().filter(|child| child.name == "VALARM").cloned());
        }
        match self.series.master {
            Some(_) => stored.events.clear(),
            None if is_going => stored.retain_overrides(|due| !dues.contains(&due)),
            None => stored.exclude(&dues),
        }
        if is_going {
            let is_new = |new: &&Component| !stored.zones().any(|old| zone::defines(old, &new.text("TZID")));
            let zones: Vec<_> = self.zones().filter(is_new).cloned().collect();
            stored.calendars[stored.place].children.extend(zones);
            stored.events.append(&mut self.events);
        }
        Ok(Answered { reply, file: stored.finish() })
    }

    /// Our invitation to this event, or to the whole of its series.
    pub fn request(&self, user: &Address) -> Result<Vec<u8>> {
        let mut events = self.events.clone();
        for event in &mut events {
            if let Some(other) = organiser(event).filter(|one| !one.email.eq_ignore_ascii_case(&user.email)) {
                anyhow::bail!("{} organises that event, and only they can invite to it", other.email);
            }
            event.children.clear();
            event.set(now("DTSTAMP"));
            event.set(person("ORGANIZER", user)?);
            for guest in event.properties.iter_mut().filter(|one| one.name == "ATTENDEE" && !is_user(one, user)) {
                *guest = guest.with("RSVP", Some("TRUE")).with("SCHEDULE-AGENT", None).with("SCHEDULE-STATUS", None);
            }
        }
        Ok(self.enclose("REQUEST", events))
    }
}
