//! A message being written: what it still lacks, how it is shown, and what is sent.

use jiff::ZonedDateTime;

use super::clock::Clock;
use super::people::which_person;
use super::question::offer;
use super::show::excerpt;
use super::turn::{Prompt, fresh_id};
use super::wording::{and, full_addresses, one_line, quoted_subject, short_address};
use super::{Item, Status};
use crate::language::Act;
use crate::world::{Address, Change, Folder, Message, Person};

/// A recipient who was named but is not settled.
#[derive(Debug, Clone, PartialEq)]
pub struct Gap {
    pub name: String,
    pub is_cc: bool,
    /// Who it may be; empty if we know no address.
    pub options: Vec<Person>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Origin {
    #[default]
    New,
    Reply(Box<Message>),
    Forward(Box<Message>),
}

/// A message that has not been sent.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Draft {
    pub to: Vec<Address>,
    pub cc: Vec<Address>,
    pub subject: String,
    /// As dictated. A forward adds the original after it when it is sent.
    pub body: String,
    pub(super) origin: Origin,
    pub(super) gaps: Vec<Gap>,
    /// The draft before its last edit.
    pub(super) previous: Option<Box<Draft>>,
}

impl Draft {
    pub(super) fn has_body(&self) -> bool {
        !self.body.trim().is_empty() || matches!(self.origin, Origin::Forward(_))
    }

    pub(super) fn is_complete(&self) -> bool {
        self.gaps.is_empty() && !self.to.is_empty() && self.has_body()
    }

    /// The people among whom the user is asked to choose.
    pub(super) fn options(&self) -> Vec<Item> {
        self.gaps.iter().take(1).flat_map(|gap| &gap.options).cloned().map(Item::Person).collect()
    }

    pub(super) fn before_last_edit(self) -> Option<Self> {
        self.previous.map(|previous| *previous)
    }

    /// "the draft to Ken".
    pub(super) fn name(&self) -> String {
        if self.to.is_empty() {
            "the draft".into()
        } else {
            format!("the draft to {}", and(self.to.iter().map(short_address)))
        }
    }

    /// Asks for what is missing, or shows the whole message and asks to send it.
    pub(super) fn prompt(&self, clock: Clock) -> Prompt {
        let ask = |text: String, act| Prompt { text, status: Status::Ask, act, shown: Vec::new() };
        match self.gaps.first() {
            Some(Gap { name, options, .. }) if options.is_empty() => {
                return ask(
                    format!("I have no address for {name}. Give me one, or a contact's name."),
                    Act::AskedRecipient,
                );
            }
            Some(gap) => return offer(&which_person(&gap.name, &gap.options), self.options(), clock),
            None if self.to.is_empty() => return ask("Who should it go to?".into(), Act::AskedRecipient),
            None => {}
        }
        let headers =
            [("To", full_addresses(&self.to)), ("Cc", full_addresses(&self.cc)), ("Subject", self.subject.clone())];
        let filled = headers.into_iter().filter(|(_, value)| !value.is_empty());
        let mut lines: Vec<String> = filled.map(|(name, value)| format!("{name}: {value}")).collect();
        if !self.has_body() {
            return ask(format!("{}\nWhat should it say?", lines.join("\n")), Act::AskedBody);
        }
        lines.extend((!self.body.is_empty()).then(|| format!("\n{}", self.body)));
        if let Origin::Forward(original) = &self.origin {
            let (subject, sender) = (quoted_subject(&original.subject), short_address(&original.from));
            lines.push(format!("\nForwarding {subject} from {sender}: {}", excerpt(&original.text)));
            if !original.attachments.is_empty() {
                lines.push(format!("With its attachments: {}", one_line(&original.attachments.join(", "))));
            }
        }
        lines.push("\nSend it?".into());
        Prompt { text: lines.join("\n"), status: Status::Confirm, act: Act::ProposedSend, shown: Vec::new() }
    }

    /// The change that sends `message`, which was made from this draft.
    pub(super) fn sending(&self, message: Message) -> Change {
        let part = |(index, name): (usize, &String)| match &self.origin {
            Origin::Forward(original) => Some(crate::world::Attachment::Part(crate::world::Part {
                message: original.key,
                index,
                name: name.clone(),
            })),
            _ => None,
        };
        let attachments = message.attachments.iter().enumerate().filter_map(part).collect();
        let answers = if let Origin::Reply(original) = &self.origin { Some(original.key) } else { None };
        Change::Send {
            letter: crate::world::Letter { attachments, ..letter(message) },
            draft: None,
            answers,
            due: None,
        }
    }

    pub(super) fn message(&self, user: &Address, now: &ZonedDateTime) -> Message {
        let (mut text, mut references) = (self.body.clone(), Vec::new());
        match &self.origin {
            Origin::New => {}
            Origin::Reply(original) => {
                references = [original.references.as_slice(), std::slice::from_ref(&original.id)].concat()
            }
            Origin::Forward(original) => {
                let date = original.date.to_zoned_datetime(now.time_zone().clone()).strftime("%a, %-d %b %Y %H:%M %z");
                text = format!(
                    "{text}{}---------- Forwarded message ----------\nFrom: {}\nDate: {date}\nSubject: {}\nTo: {}\n\n{}",
                    if text.is_empty() { "" } else { "\n\n" },
                    full_addresses(std::slice::from_ref(&original.from)),
                    original.subject,
                    full_addresses(&original.to),
                    original.text,
                );
            }
        }
        Message {
            id: format!("{}@{}", fresh_id(), user.email.rsplit_once('@').map_or("attendant", |(_, domain)| domain)),
            folder: Folder::Sent,
            from: user.clone(),
            to: self.to.clone(),
            cc: self.cc.clone(),
            reply_to: Vec::new(),
            references,
            subject: self.subject.clone(),
            date: now.timestamp(),
            text: text.into(),
            attachments: if let Origin::Forward(original) = &self.origin {
                original.attachments.clone()
            } else {
                Vec::new()
            },
            ..Message::default()
        }
    }
}

pub(super) fn letter(message: Message) -> crate::world::Letter {
    let Message { id, date, to, cc, bcc, subject, text, references, .. } = message;
    crate::world::Letter { id, date, to, cc, bcc, subject, text: text.to_string(), references, attachments: Vec::new() }
}
