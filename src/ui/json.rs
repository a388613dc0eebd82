//! The JSON that `run` and `list` print.

use std::fmt::Write;
use std::time::Duration;

use jiff::ZonedDateTime;
use jiff::tz::TimeZone;
use serde::Serialize;

use super::text;
use crate::assistant::{Answer, Origin};
use crate::execute::{Draft, Item, Status};
use crate::parser::{SourceToken, Step};
use crate::world::{Address, Attachment, Calendar};

/// Goes up when a field changes its meaning or goes away.
const VERSION: u32 = 1;

#[derive(Serialize)]
pub struct Turn<'a> {
    version: u32,
    utterance: &'a str,
    reply: &'a str,
    program: String,
    confidence: f32,
    origin: Option<Origin>,
    status: Status,
    shown: Vec<Shown<'a>>,
    draft: Option<OpenDraft<'a>>,
    outgoing: Vec<OpenDraft<'a>>,
    unused: &'a [String],
    source: &'a [SourceToken],
    steps: &'a [Step],
    ms: f64,
}

#[derive(Serialize)]
struct OpenDraft<'a> {
    to: Vec<&'a str>,
    cc: Vec<&'a str>,
    bcc: Vec<&'a str>,
    subject: &'a str,
    body: &'a str,
    attachments: Vec<String>,
}

impl<'a> OpenDraft<'a> {
    fn new([to, cc, bcc]: [&'a [Address]; 3], subject: &'a str, body: &'a str, attachments: &[Attachment]) -> Self {
        let attachments = attachments.iter().map(Attachment::name).collect();
        Self { to: emails(to), cc: emails(cc), bcc: emails(bcc), subject, body, attachments }
    }
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Shown<'a> {
    Event {
        id: &'a str,
        title: &'a str,
        start: String,
        end: String,
        location: &'a str,
        attendees: Vec<&'a str>,
        calendar: &'a str,
        notes: &'a str,
    },
    Message {
        id: &'a str,
        from: &'a str,
        subject: &'a str,
        folder: &'a str,
        date: String,
        attachments: &'a [String],
        text: &'a str,
    },
    Person {
        id: Option<&'a str>,
        name: &'a str,
        emails: &'a [String],
        phones: &'a [String],
    },
}

impl<'a> Turn<'a> {
    pub fn new(
        utterance: &'a str,
        answer: &'a Answer,
        draft: Option<&'a Draft>,
        calendars: &'a [Calendar],
        zone: &TimeZone,
        took: Duration,
    ) -> Self {
        let trace = answer.trace.as_ref();
        Self {
            version: VERSION,
            utterance,
            reply: &answer.reply,
            program: trace.map(|trace| trace.program.to_string()).unwrap_or_default(),
            confidence: trace.map_or(0.0, |trace| trace.confidence),
            origin: trace.map(|trace| trace.origin),
            status: answer.status,
            shown: answer.shown.iter().map(|item| Shown::new(item, calendars, zone)).collect(),
            draft: draft
                .map(|one| OpenDraft::new([&one.to, &one.cc, &one.bcc], &one.subject, &one.body, &one.attachments)),
            outgoing: Vec::from_iter(
                answer
                    .outgoing
                    .iter()
                    .map(|one| OpenDraft::new([&one.to, &one.cc, &one.bcc], &one.subject, &one.text, &one.attachments)),
            ),
            unused: &answer.unused,
            source: trace.map_or(&[], |trace| &trace.source),
            steps: trace.map_or(&[], |trace| &trace.steps),
            ms: took.as_micros() as f64 / 1000.0,
        }
    }
}

impl<'a> Shown<'a> {
    pub fn new(item: &'a Item, calendars: &'a [Calendar], zone: &TimeZone) -> Self {
        let local = |time: jiff::Timestamp| time.to_zoned_datetime(zone.clone()).strftime("%Y-%m-%dT%H:%M").to_string();
        match item {
            Item::Event(event) => {
                let bound = |time: &ZonedDateTime| {
                    if event.all_day { time.date().to_string() } else { local(time.timestamp()) }
                };
                Self::Event {
                    id: &event.id,
                    title: &event.title,
                    start: bound(&event.start),
                    end: bound(&event.end),
                    location: &event.location,
                    attendees: emails(&event.attendees),
                    calendar: calendars.iter().find(|one| one.id == event.calendar).map_or("", |one| &one.name),
                    notes: &event.notes,
                }
            }
            Item::Message(message) => Self::Message {
                id: &message.id,
                from: &message.from.email,
                subject: &message.subject,
                folder: message.folder.name(),
                date: local(message.date),
                attachments: &message.attachments,
                text: &message.text,
            },
            Item::Person(person) => Self::Person {
                id: person.emails.first().map(String::as_str),
                name: &person.name,
                emails: &person.emails,
                phones: &person.phones,
            },
        }
    }
}

fn emails(addresses: &[Address]) -> Vec<&str> {
    addresses.iter().map(|address| address.email.as_str()).collect()
}

/// JSON on one line. Escapes the controls that JSON allows bare, but a terminal or a line splitter would act on.
pub fn line(value: &impl Serialize) -> serde_json::Result<String> {
    let json = serde_json::to_string(value)?;
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        if text::is_control(c) {
            _ = write!(safe, "\\u{:04x}", u32::from(c));
        } else {
            safe.push(c);
        }
    }
    Ok(safe)
}
