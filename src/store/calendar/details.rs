//! All of a VEVENT but its times: how it is read, and how it is changed.

use anyhow::{Result, ensure};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::moment::{Length, Moment};
use crate::store::content::{Component, Property};
use crate::store::text;
use crate::world::{Address, Attendance, Event};

/// Marks an event of the user's whose guests we have mailed.
pub const INVITED: &str = "X-ATTENDANT-INVITED";
/// Where programs keep an event's link, the one to join by first.
pub const LINKS: [&str; 4] = ["CONFERENCE", "X-GOOGLE-CONFERENCE", "X-MICROSOFT-SKYPETEAMSMEETINGURL", "URL"];
pub const STATUSES: [(Attendance, &str); 3] =
    [(Attendance::Accepted, "ACCEPTED"), (Attendance::Tentative, "TENTATIVE"), (Attendance::Declined, "DECLINED")];

/// Whose calendar it is.
#[derive(Debug, Clone, Default)]
pub struct Owner {
    pub user: Address,
    /// The other addresses on the user's card.
    pub aliases: Vec<String>,
    /// Whether the calendar's server tells guests and organisers.
    pub server_tells: bool,
    /// Whether our mail leaves the machine.
    pub can_mail: bool,
}

impl Owner {
    pub fn has(&self, email: &str) -> bool {
        self.aliases.iter().chain([&self.user.email]).any(|own| own.eq_ignore_ascii_case(email))
    }

    pub(super) fn is_named(&self, property: &Property) -> bool {
        participant(property).is_some_and(|one| self.has(&one.email))
    }

    /// The organiser, if that is someone else.
    pub(super) fn host(&self, event: &Component) -> Option<Address> {
        organiser(event).filter(|one| !self.has(&one.email))
    }
}

#[derive(Debug, Clone)]
pub struct Details {
    title: String,
    location: String,
    notes: String,
    link: String,
    alarms: Vec<i64>,
    transparent: bool,
    pub organiser: Option<Address>,
    /// Each address once.
    guests: Vec<(Address, Option<Attendance>)>,
    is_invited: bool,
    /// Whether a server that tells guests would tell any of these.
    is_left_to_server: bool,
    pub cancelled: bool,
    pub revision: Revision,
}

/// SEQUENCE and DTSTAMP, which order the versions of an event.
pub type Revision = (u32, Option<Timestamp>);

pub fn revision(event: &Component) -> Revision {
    let read = |stamp: &Property| Moment::parse(&stamp.text()).ok()?.timestamp(&TimeZone::UTC).ok();
    (event.text("SEQUENCE").parse().unwrap_or(0), event.get("DTSTAMP").and_then(read))
}

pub fn participant(property: &Property) -> Option<Address> {
    let value = property.text();
    let emails = [text::without_scheme(&value, "mailto:"), property.param("EMAIL").unwrap_or_default()];
    let email = text::clean_line(emails.into_iter().find(|email| email.contains('@'))?);
    let name = text::clean_line(property.param("CN").filter(|name| *name != email).unwrap_or_default());
    (!property.is_marked("ROOM") && !property.is_marked("RESOURCE")).then_some(Address { name, email })
}

pub fn organiser(event: &Component) -> Option<Address> {
    event.get("ORGANIZER").and_then(participant)
}

pub fn guests(event: &Component) -> impl Iterator<Item = (Address, Option<Attendance>)> {
    event.all("ATTENDEE").filter_map(|guest| {
        let status = guest.param("PARTSTAT").unwrap_or_default();
        Some((
            participant(guest)?,
            STATUSES.iter().find(|known| known.1.eq_ignore_ascii_case(status)).map(|known| known.0),
        ))
    })
}

pub fn person(role: &str, who: &Address) -> Result<Property> {
    let params: &[_] = if who.name.is_empty() { &[] } else { &[("CN", who.name.as_str())] };
    Ok(Property::new(role, params, &format!("mailto:{}", text::checked_email(&who.email)?)))
}

/// How many minutes before the start an alarm goes off.
fn minutes(alarm: &Component, start: Option<Timestamp>, length: Length) -> Option<i64> {
    let trigger = alarm.get("TRIGGER").filter(|_| alarm.name == "VALARM" && alarm.text("ACTION") != "NONE")?;
    let Ok(offset) = Length::parse(trigger.value.trim_start_matches('-')) else {
        let time = Moment::parse(&trigger.value).ok()?.timestamp(&TimeZone::UTC).ok()?;
        return Some(time.duration_until(start?).as_mins());
    };
    let before = offset.roughly().as_mins() * if trigger.value.starts_with('-') { 1 } else { -1 };
    Some(before - if trigger.is_marked("END") { length.roughly().as_mins() } else { 0 })
}

fn alarm(minutes: i64) -> Component {
    let trigger = format!("{}PT{}M", if minutes > 0 { "-" } else { "" }, minutes.unsigned_abs());
    let lines = [("ACTION", "DISPLAY"), ("DESCRIPTION", "Reminder"), ("TRIGGER", &trigger)];
    Component::new("VALARM", lines.map(|(name, value)| Property::new(name, &[], value)))
}

impl Details {
    pub fn read(event: &Component, start: Option<Timestamp>, length: Length) -> Self {
        let mut alarms = Vec::from_iter(event.children.iter().filter_map(|alarm| minutes(alarm, start, length)));
        alarms.sort_unstable();
        alarms.dedup();
        let is_servers = |guest: &Property| {
            guest.param("SCHEDULE-AGENT").is_none_or(|agent| agent.eq_ignore_ascii_case("SERVER"))
                && participant(guest).map(|one| one.email) != organiser(event).map(|one| one.email)
        };
        let mut seen = std::collections::HashSet::new();
        Self {
            title: event.text("SUMMARY"),
            location: event.text("LOCATION"),
            notes: event.get("DESCRIPTION").map(Property::lines).unwrap_or_default(),
            link: LINKS.iter().map(|name| event.text(name)).find(|link| !link.is_empty()).unwrap_or_default(),
            alarms,
            transparent: event.text("TRANSP").eq_ignore_ascii_case("TRANSPARENT"),
            organiser: organiser(event),
            guests: guests(event).filter(|(guest, _)| seen.insert(guest.email.to_lowercase())).collect(),
            is_invited: event.get(INVITED).is_some(),
            is_left_to_server: event.get("ORGANIZER").is_some() && event.all("ATTENDEE").any(is_servers),
            cancelled: event.text("STATUS").eq_ignore_ascii_case("CANCELLED"),
            revision: revision(event),
        }
    }

    /// Gives them to an event that has none.
    pub fn describe(&self, event: &mut Event, owner: &Owner) {
        (event.title, event.location) = (self.title.clone(), self.location.clone());
        (event.notes, event.link) = (self.notes.clone(), self.link.clone());
        (event.alarms, event.transparent) = (self.alarms.clone(), self.transparent);
        event.organiser = self.organiser.clone().filter(|one| !owner.has(&one.email));
        event.invited =
            event.organiser.is_none() && (self.is_invited || (owner.server_tells && self.is_left_to_server));
        event.attendees.extend(event.organiser.clone());
        for (guest, answer) in &self.guests {
            if owner.has(&guest.email) {
                event.answer = event.answer.or(*answer);
                continue;
            }
            event.responses.extend(answer.map(|answer| (guest.email.to_lowercase(), answer)));
            if !is_among(event.organiser.as_slice(), guest) {
                event.attendees.push(guest.clone());
            }
        }
    }
}

pub fn is_among(list: &[Address], one: &Address) -> bool {
    list.iter().any(|other| other.email.eq_ignore_ascii_case(&one.email))
}

/// Applies what differs between `before` and `after`.
pub fn set_details(event: &mut Component, before: &Event, after: &Event) -> Result<()> {
    for (name, old, new) in [
        ("SUMMARY", &before.title, &after.title),
        ("LOCATION", &before.location, &after.location),
        ("DESCRIPTION", &before.notes, &after.notes),
    ] {
        if old != new {
            event.replace(name, (!new.is_empty()).then(|| Property::from_text(name, new)));
        }
    }
    // Apple's and Microsoft's programs would go on showing their own copies of the old values.
    for (name, is_outdated) in [
        ("X-APPLE-STRUCTURED-LOCATION", before.location != after.location),
        ("X-ALT-DESC", before.notes != after.notes),
        ("X-MICROSOFT-CDO-BUSYSTATUS", before.transparent != after.transparent),
    ] {
        event.properties.retain(|property| !is_outdated || property.name != name);
    }
    if before.transparent != after.transparent {
        event.set(Property::new("TRANSP", &[], if after.transparent { "TRANSPARENT" } else { "OPAQUE" }));
    }
    if before.alarms != after.alarms {
        let of = |alarm: &Component| minutes(alarm, Some(before.start.timestamp()), super::edit::length_of(before));
        event.children.retain(|alarm| of(alarm).is_none_or(|minutes| after.alarms.contains(&minutes)));
        let kept: Vec<_> = event.children.iter().filter_map(of).collect();
        event.children.extend(after.alarms.iter().filter(|new| !kept.contains(new)).map(|new| alarm(*new)));
    }
    let names = |property: &Property, one: &Address| is_among(participant(property).as_slice(), one);
    for leaving in before.attendees.iter().filter(|one| !is_among(&after.attendees, one)) {
        let organises = event.all("ORGANIZER").any(|organiser| names(organiser, leaving));
        ensure!(!organises, "{} organises this event and can't be taken off it", leaving.email);
        event.properties.retain(|property| property.name != "ATTENDEE" || !names(property, leaving));
    }
    for joining in after.attendees.iter().filter(|one| !is_among(&before.attendees, one)) {
        if !event.all("ATTENDEE").any(|attendee| names(attendee, joining)) {
            event.properties.push(person("ATTENDEE", joining)?);
        }
    }
    Ok(())
}
