//! A message being written: what it still lacks, and the letter that it makes.

use std::sync::Arc;

use jiff::Timestamp;

use super::clock::Clock;
use super::find::people::{add_addresses, address_of};
use super::wording::{and, full_addresses, name_of, short_address};
use crate::world::{Address, Attachment, Letter, Message, MessageKey, Part, Person};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Field {
    To,
    Cc,
    Bcc,
}

/// A recipient who was named but is not settled.
#[derive(Debug, Clone, PartialEq)]
pub struct Gap {
    pub name: String,
    pub field: Field,
    /// Who it may be; empty if we know no address.
    pub options: Vec<Person>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Origin {
    #[default]
    New,
    Reply(Arc<Message>),
    Forward(Arc<Message>),
}

/// A message that has not been sent.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Draft {
    pub to: Vec<Address>,
    pub cc: Vec<Address>,
    pub bcc: Vec<Address>,
    pub subject: String,
    /// As dictated. The signature, and the original of a forward, go after it when it is sent.
    pub body: String,
    pub attachments: Vec<Attachment>,
    /// When it is to be sent, if not at once.
    pub due: Option<Timestamp>,
    /// Its Message-ID to be.
    pub(super) id: String,
    pub(super) references: Vec<String>,
    pub(super) origin: Origin,
    pub(super) gaps: Vec<Gap>,
    /// How its body was described, while it has none.
    pub(super) gist: String,
    /// Its copy in Drafts, and the letter that was last written there.
    pub(super) file: Option<MessageKey>,
    pub(super) saved: Option<Arc<Letter>>,
    /// Whether this chat began it.
    pub(super) is_new: bool,
    /// Whether the user has put it by for later.
    pub(super) is_kept: bool,
    /// The draft before its last edit.
    pub(super) previous: Option<Arc<Draft>>,
}

pub fn fresh_id(user: &Address) -> String {
    format!(
        "{}@{}",
        uuid::Uuid::new_v4().simple(),
        user.email.rsplit_once('@').map_or("attendant", |(_, domain)| domain)
    )
}

pub fn parts_of(message: &Message) -> Vec<Attachment> {
    let part =
        |(index, name): (usize, &String)| Attachment::Part(Part { message: message.key, index, name: name.clone() });
    message.attachments.iter().enumerate().map(part).collect()
}

impl Draft {
    pub(super) fn new(user: &Address) -> Self {
        Self { id: fresh_id(user), is_new: true, ..Self::default() }
    }

    /// Takes up a message that is in Drafts, with the message that it answers.
    pub(super) fn from_file(message: &Message, answers: Option<&Message>, user: &Address, clock: Clock) -> Self {
        let Message { to, cc, bcc, subject, references, .. } = message.clone();
        let (body, attachments) = (message.text.trim_end().to_owned(), parts_of(message));
        let origin = answers.map_or(Origin::New, |original| Origin::Reply(Arc::new(original.clone())));
        let draft = Self {
            to: to.to_vec(),
            cc: cc.to_vec(),
            bcc: bcc.to_vec(),
            subject,
            body,
            attachments,
            references,
            origin,
            file: Some(message.key),
            ..Self::new(user)
        };
        Self { saved: Some(Arc::new(draft.unsigned(clock))), is_new: false, ..draft }
    }

    pub(super) fn has_body(&self) -> bool {
        !self.body.trim().is_empty() || matches!(self.origin, Origin::Forward(_))
    }

    pub(super) fn has_recipient(&self) -> bool {
        !(self.to.is_empty() && self.bcc.is_empty())
    }

    pub(super) fn is_complete(&self) -> bool {
        self.gaps.is_empty() && self.has_recipient() && self.has_body()
    }

    pub(super) fn recipients(&self) -> Vec<Address> {
        [&self.to[..], &self.cc, &self.bcc].concat()
    }

    pub(super) fn original(&self) -> Option<&Message> {
        if let Origin::Reply(original) | Origin::Forward(original) = &self.origin { Some(original) } else { None }
    }

    /// "the draft to Ken".
    pub(super) fn name(&self) -> String {
        if self.to.is_empty() {
            "the draft".into()
        } else {
            format!("the draft to {}", and(self.to.iter().map(short_address)))
        }
    }

    /// Each stands in one field only.
    pub(super) fn add(&mut self, people: &[Person], field: Field) {
        for person in people {
            let Some(address) = address_of(person) else {
                self.gaps.push(Gap { name: name_of(person), field, options: Vec::new() });
                continue;
            };
            for (list, own) in [(&mut self.to, Field::To), (&mut self.cc, Field::Cc), (&mut self.bcc, Field::Bcc)] {
                match own == field {
                    true => add_addresses(list, [address.clone()]),
                    false => list.retain(|listed| !listed.email.eq_ignore_ascii_case(&address.email)),
                }
            }
        }
    }

    /// As it is kept in Drafts, with no date.
    pub(super) fn unsigned(&self, clock: Clock) -> Letter {
        self.with_text(&self.body, clock)
    }

    /// As it is sent.
    pub(super) fn letter(&self, clock: Clock) -> Letter {
        let signature = clock.settings.signature.trim_end();
        let is_signed = signature.is_empty() || self.body.ends_with(signature);
        let text = if is_signed { self.body.clone() } else { format!("{}\n\n-- \n{signature}", self.body) };
        Letter {
            date: self.due.unwrap_or(clock.now.timestamp()),
            ..self.with_text(text.trim_start_matches('\n'), clock)
        }
    }

    fn with_text(&self, text: &str, clock: Clock) -> Letter {
        let text = match &self.origin {
            Origin::New | Origin::Reply(_) => text.to_owned(),
            Origin::Forward(original) => format!(
                "{text}{}---------- Forwarded message ----------\nFrom: {}\nDate: {}\nSubject: {}\nTo: {}\n\n{}",
                if text.is_empty() { "" } else { "\n\n" },
                full_addresses(std::slice::from_ref(&original.from)),
                original.date.to_zoned_datetime(clock.now.time_zone().clone()).strftime("%a, %-d %b %Y %H:%M %z"),
                original.subject,
                full_addresses(&original.to),
                original.text,
            ),
        };
        let Self { id, to, cc, bcc, subject, references, attachments, .. } = self.clone();
        Letter { id, date: Timestamp::default(), to, cc, bcc, subject, text, references, attachments }
    }
}
