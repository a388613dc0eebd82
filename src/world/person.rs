//! People and their addresses.

use std::sync::Arc;

/// A mailbox, with its owner's name where known.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Address {
    /// Empty when unknown.
    pub name: String,
    pub email: String,
}

/// One card in one file.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct CardKey(pub Arc<str>);

/// A detail that is not known is empty.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Person {
    /// `None` for someone who has no card.
    pub key: Option<CardKey>,
    pub name: String,
    pub emails: Vec<String>,
    pub nicknames: Vec<String>,
    pub phones: Vec<String>,
    /// The manager's full name.
    pub manager: Option<String>,
    pub job: String,
    pub company: String,
    /// The address on the card, on one line.
    pub office: String,
    /// As the card has it: an IANA name or an offset.
    pub zone: String,
}

impl Person {
    /// Sorts by name.
    pub fn order(&self) -> String {
        deunicode::deunicode(&self.name).to_lowercase()
    }

    /// Whether they are equal but for the order of their addresses.
    pub fn has_details_of(&self, other: &Self) -> bool {
        let sorted = |person: &Self| {
            let mut person = person.clone();
            person.emails.sort();
            person
        };
        sorted(self) == sorted(other)
    }

    /// Takes each detail in which `after` differs from `before`.
    pub fn take_changes(&mut self, before: &Self, after: &Self) {
        macro_rules! take {
            ($($field:ident),*) => {$(
                if before.$field != after.$field {
                    self.$field.clone_from(&after.$field);
                }
            )*};
        }
        take!(name, emails, nicknames, phones, manager, job, company, office, zone);
    }
}
