//! One event, message or person in detail.

use jiff::tz::TimeZone;

use super::things::{self, *};
use crate::execute::find::people::response_of;
use crate::execute::find::{self, Context, zones};
use crate::execute::focus::Thing;
use crate::execute::notices::verbs;
use crate::language::request::{Aspect, Response};
use crate::world::{Event, Invitation, Message, Person};

pub fn said(response: Response) -> &'static str {
    match response {
        Response::Accepted => "accepted",
        Response::Declined => "declined",
        Response::Maybe => "tentatively accepted",
        Response::Unanswered => "not answered",
    }
}

fn responses(event: &Event) -> String {
    let group = |response: Response| {
        let guests =
            and(event.attendees.iter().filter(|guest| response_of(event, guest) == response).map(short_address));
        (!guests.is_empty()).then(|| format!("{}: {guests}.", capitalised(said(response))))
    };
    Vec::from_iter(
        [Response::Accepted, Response::Maybe, Response::Declined, Response::Unanswered].into_iter().filter_map(group),
    )
    .join(" ")
}

fn links(event: &Event) -> Vec<String> {
    let words = [&event.link, &event.location, &event.notes].into_iter().flat_map(|text| text.split_whitespace());
    let found = words.filter_map(|word| {
        Some(word[word.find("https://").or(word.find("http://"))?..].trim_end_matches(['.', ',', ')', '>', ';']))
    });
    let mut links: Vec<String> = found.map(String::from).collect();
    links.dedup();
    links
}

/// `in_full` adds its notes, its alarms and the like.
pub fn about_event(
    cx: Context,
    event: &Event,
    aspect: Option<Aspect>,
    zone: Option<&TimeZone>,
    in_full: bool,
) -> String {
    let (event, clock) = (&cx.with_names(event), cx.clock);
    let (title, when) = (quoted_title(event), clock.when(event));
    let main = match aspect {
        Some(Aspect::Where) if event.location.is_empty() && !links(event).is_empty() => {
            format!("{title} {when} is online: {}", links(event).join(" "))
        }
        Some(Aspect::Where) if event.location.is_empty() => format!("{title} has no place set. It is {when}."),
        Some(Aspect::Where) => format!("{title} is at {}, {when}.", one_line(&event.location)),
        Some(Aspect::Who | Aspect::Responses) if event.attendees.is_empty() && event.organiser.is_none() => {
            format!("Nobody else is invited to {title} {when}.")
        }
        Some(Aspect::Who) => {
            let mut guests = event.attendees.clone();
            find::people::add_addresses(&mut guests, event.organiser.clone());
            format!("{title} is with {}, {when}.", and(guests.iter().map(short_address)))
        }
        Some(Aspect::Responses) => format!("{title} {when}. {}", responses(event)),
        Some(Aspect::HowLong) => format!("{title} lasts {}, {when}.", length(event)),
        Some(Aspect::Notes) if event.notes.is_empty() => format!("{title} {when} has no notes."),
        Some(Aspect::Notes) => format!("The notes of {title} {when}:\n{}", event.notes.trim()),
        Some(Aspect::Link) if links(event).is_empty() => format!("{title} {when} has no link."),
        Some(Aspect::Link) => format!("The link for {title} {when}: {}", links(event).join(" ")),
        Some(Aspect::Alarm) if event.alarms.is_empty() => format!("{title} {when} has no alarm."),
        Some(Aspect::Alarm) => format!("{title} {when} has an alarm {}.", alarms(event)),
        _ if event.end <= *clock.now => format!("{title} was {}.", clock.particulars(event)),
        Some(Aspect::When) => format!("{title} is {}.", clock.particulars(event)),
        None | Some(Aspect::HowMany) => format!("You have {}.", clock.event_line(event)),
    };
    let mut lines = vec![main];
    lines.extend(zone.filter(|_| !event.all_day).map(|zone| abroad(clock, event, zone)));
    if in_full && aspect.is_none() {
        let calendars = cx.memo.calendars(cx.world);
        let calendar =
            calendars.iter().find(|one| one.id == event.calendar && calendars.len() > 1).map(|one| one.name.clone());
        let own = event
            .organiser
            .as_ref()
            .map(|host| format!("{}; you have {}", short_address(host), said(find::events::response(event.answer))));
        let details = [
            ("Repeats", event.repeat.as_ref().map(|rule| things::rule(rule, clock))),
            ("Calendar", calendar),
            ("Organiser", own),
            ("Answers", (!event.responses.is_empty()).then(|| responses(event))),
            ("Alarm", Some(alarms(event))),
            ("Shows you as", event.transparent.then(|| "free".into())),
            ("Link", Some(event.link.clone())),
            ("Notes", Some(event.notes.trim().to_owned())),
        ];
        lines.extend(
            details
                .into_iter()
                .filter_map(|(name, text)| Some(format!("{name}: {}", text.filter(|text| !text.is_empty())?))),
        );
    }
    lines.join("\n")
}

/// What the mail says of these events that the calendar does not have yet.
pub fn news(cx: Context, shown: &[Thing]) -> Vec<String> {
    let events: Vec<Event> = shown.iter().filter_map(Thing::event).filter(|event| event.organiser.is_some()).collect();
    let mailed = if events.is_empty() { Vec::new() } else { cx.world.invitations(cx.clock.now) };
    let is_of = |one: &Invitation, event: &Event| {
        one.stored.as_ref() == Some(&event.key)
            && (one.event.occurrence == event.occurrence || !one.cancelled || one.event.repeat.is_some())
    };
    let told = mailed
        .iter()
        .filter(|one| one.is_news)
        .filter_map(|one| Some((one, events.iter().find(|event| is_of(one, event))?)));
    Vec::from_iter(told.map(|(one, event)| {
        let who = cx.with_names(event).organiser.as_ref().map(short_address).unwrap_or_default();
        match one.cancelled {
            true => format!(
                "{who} has cancelled {} by mail. Delete it to take it out of your calendar.",
                quoted_title(event)
            ),
            false => format!(
                "{who} has sent an update: {}. Accept it to bring your calendar into line.",
                cx.clock.event_line(&one.event)
            ),
        }
    }))
}

pub fn about_message(cx: Context, message: &Message, aspect: Option<Aspect>) -> String {
    let subject = quoted_subject(&message.subject);
    let main = match aspect {
        Some(Aspect::Who) => format!("{subject} is from {}.", full_addresses(std::slice::from_ref(&message.from))),
        Some(Aspect::When) => {
            format!("{} sent {subject} on {}.", short_address(&message.from), cx.clock.sent(message.date))
        }
        Some(_) => return in_full(cx, message),
        None => format!("{}:\n{}", cx.clock.message_line(message), excerpt(&message.text)),
    };
    let attached =
        (!message.attachments.is_empty()).then(|| format!("Attached: {}", one_line(&message.attachments.join(", "))));
    Vec::from_iter([main].into_iter().chain(attached).chain(invitation(cx, message))).join("\n")
}

pub fn in_full(cx: Context, message: &Message) -> String {
    let addresses = [
        ("From", std::slice::from_ref(&*message.from)),
        ("To", &message.to),
        ("Cc", &message.cc),
        ("Bcc", &message.bcc),
    ];
    let mut headers = addresses.map(|(name, addresses)| (name, full_addresses(addresses))).to_vec();
    headers.extend([
        ("Date", cx.clock.sent(message.date)),
        ("Subject", one_line(&message.subject)),
        ("Attached", one_line(&message.attachments.join(", "))),
    ]);
    let headers =
        headers.into_iter().filter(|(_, value)| !value.is_empty()).map(|(name, value)| format!("{name}: {value}"));
    Vec::from_iter(headers.chain([format!("\n{}", message.text.trim())]).chain(invitation(cx, message))).join("\n")
}

/// What to say of the invitation that a message brings, if it brings one.
fn invitation(cx: Context, message: &Message) -> Option<String> {
    let Invitation { event, cancelled, stored, is_news, .. } = cx.world.invitation_in(message, cx.clock.now)?;
    let (who, what) = (short_address(event.organiser.as_ref()?), cx.clock.event_line(&event));
    if cancelled {
        return Some(format!("\nThis says that {who} has called off {what}. I have not changed your calendar."));
    }
    let clashes = cx.would_clash(&event, crate::world::Scope::Series).into_iter();
    let clashes: String = clashes.take(5).map(|other| format!(" It clashes with {}.", quoted_title(&other))).collect();
    let next = match event.answer {
        Some(answer) => format!("You have {} it.", verbs(answer).1),
        None if stored.is_some() && is_news => "It is an update: accept it to bring your calendar into line.".into(),
        None => "You can accept or decline it, or say maybe.".into(),
    };
    Some(format!("\nAn invitation from {who} to {what}.{clashes} {next}"))
}

pub fn about_person(cx: Context, person: &Person) -> String {
    let known = |values: &[String]| if values.is_empty() { "none on the card".into() } else { values.join(", ") };
    let mut lines = vec![name_of(person)];
    if !person.nicknames.is_empty() {
        lines[0] += &format!(" ({})", person.nicknames.join(", "));
    }
    lines.push(format!("Email: {}", known(&person.emails)));
    lines.push(if person.key.is_none() {
        "Not in your contacts.".into()
    } else {
        format!("Phone: {}", known(&person.phones))
    });
    let there = zones::of_person(person).map(|zone| cx.clock.time(cx.clock.now.with_time_zone(zone).time()));
    let zone = there
        .filter(|_| !person.zone.is_empty())
        .map_or(person.zone.clone(), |time| format!("{}, where it is {time}", person.zone));
    let details =
        [("Title", &person.job), ("Company", &person.company), ("Office", &person.office), ("Time zone", &zone)];
    lines.extend(
        details
            .into_iter()
            .filter(|(_, text)| !text.is_empty())
            .map(|(name, text)| format!("{name}: {}", one_line(text))),
    );
    lines.extend(person.manager.iter().map(|manager| format!("Manager: {manager}")));
    lines.join("\n")
}
