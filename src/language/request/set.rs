//! What a request is about: sets of things, the filters that describe them, and conditions on them.

use std::mem::discriminant;

use super::{At, Bound, Days, Length, Timing};

/// Events, messages, people or attachments. It means the same under every verb.
#[derive(Debug, Clone, PartialEq)]
pub enum Set {
    That,
    Those,
    /// Ranges of numbers in the last list, both ends included.
    Numbers(Vec<(u32, u32)>),
    Final,
    Rest,
    Other,
    It,
    Following,
    Preceding,
    Except(Box<Set>, Vec<Set>),
    /// Of whatever kind fits the words.
    The(String),

    Events(Box<Filter>),

    Mail(Box<Filter>),
    Thread(Box<Set>),
    Original,
    Draft,
    Attachments {
        of: Option<Box<Set>>,
        file: Option<String>,
        nth: Option<u32>,
    },

    People(Box<Filter>),
    Named(String),
    Me,
    Them,
    Contacts,
    Related(Relation, Box<Set>),
    Attendees(Box<Set>, Option<Response>),
    Organiser(Box<Set>),
    Sender(Box<Set>),
    Recipients(Box<Set>),
    Card(Box<Set>),
}

impl Set {
    pub fn filter(&self) -> Option<&Filter> {
        if let Self::Events(filter) | Self::Mail(filter) | Self::People(filter) = self { Some(filter) } else { None }
    }

    pub fn name(&self) -> Option<&str> {
        if let Self::Named(name) = self { Some(name) } else { None }
    }

    /// "It" or "them".
    pub fn is_pronoun(&self) -> bool {
        matches!(self, Self::That | Self::Those)
    }

    /// Whether it names places in a list.
    pub fn counts(&self) -> bool {
        match self {
            Self::Numbers(_) | Self::Final | Self::Those | Self::Rest | Self::Other => true,
            Self::Except(whole, _) => whole.counts(),
            _ => false,
        }
    }

    /// Whether the user spoke of several, so that nobody need ask which.
    pub fn is_plural(&self) -> bool {
        match self {
            Self::Numbers(ranges) => !matches!(ranges[..], [(first, last)] if first == last),
            Self::Events(filter) | Self::Mail(filter) => filter.all || matches!(filter.order, Some(Order::Top(_))),
            Self::Card(who) => who.is_plural(),
            Self::Those | Self::Rest | Self::Except(..) | Self::Thread(_) | Self::Attachments { .. } => true,
            Self::People(_) | Self::Them | Self::Contacts | Self::Related(..) | Self::Attendees(..) => true,
            Self::Organiser(_) | Self::Sender(_) | Self::Recipients(_) => true,
            Self::That | Self::Final | Self::Other | Self::It | Self::Following | Self::Preceding => false,
            Self::The(_) | Self::Original | Self::Draft | Self::Named(_) | Self::Me => false,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    Manager,
    Reports,
    Team,
    Peers,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Response {
    Accepted,
    Declined,
    Maybe,
    Unanswered,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Series,
    Onward,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FolderName {
    Inbox,
    Sent,
    Archive,
    Trash,
    Drafts,
    Junk,
    Own(String),
    /// Wherever mail goes from the inbox, which is where `restore` looks.
    Away,
}

/// Everything that a thing must fit, whatever its kind, and which of those that fit are meant.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Filter {
    /// `title` or `about`: a description.
    pub words: Option<Words>,
    pub subject: Option<Words>,
    pub place: Option<Words>,
    /// All of them.
    pub with: Vec<Set>,
    /// Any of them.
    pub from: Vec<Set>,
    pub to: Vec<Set>,
    pub on: Option<Days>,
    pub at: Option<At>,
    pub after: Option<Bound>,
    pub before: Option<Bound>,
    pub folder: Option<FolderName>,
    pub tests: Vec<Test>,
    pub order: Option<Order>,
    pub all: bool,
    pub reach: Option<Reach>,
    pub bygone: bool,
    /// Each field's name and its gloss, for a reply that says what was looked for.
    pub said: Vec<(String, String)>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Test {
    Unread,
    Flagged,
    Attached,
    File(String),
    Answered,
    Awaiting,
    Response(Response),
    Calendar(String),
    During(Set),
    Clashing,
    AllDay,
    Repeating,
    Job(String),
    Company(String),
    Office(String),
    Zone(String),
    Among(Vec<Set>),
    Not(Box<Filter>),
    Or(Vec<Filter>),
    Such(Condition),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Order {
    NextUp,
    Latest,
    First,
    Final,
    Nth(u32),
    Top(u32),
    Most(Amount),
    Least(Amount),
}

impl Filter {
    pub fn described(words: &str) -> Self {
        Self { words: Some(Words::Text(words.to_owned())), ..Self::default() }
    }

    pub fn has(&self, test: &Test) -> bool {
        self.tests.contains(test)
    }

    pub fn is_timed(&self) -> bool {
        self.on.is_some() || self.at.is_some() || self.after.is_some() || self.before.is_some()
    }

    /// Whether it says nothing of which thing, as in "the meeting".
    pub fn is_bare(&self) -> bool {
        *self == Self { reach: self.reach, bygone: self.bygone, said: self.said.clone(), ..Self::default() }
    }

    /// The sets of its first `among`.
    pub fn among(&self) -> Option<&[Set]> {
        self.tests.iter().find_map(|test| if let Test::Among(sets) = test { Some(&sets[..]) } else { None })
    }

    /// What it asks for, apart from its days, with a space before each part.
    pub fn criteria(&self) -> String {
        self.said.iter().map(|(_, gloss)| format!(" {gloss}")).collect()
    }

    /// With the fields of `new` in place of those that they supersede.
    pub fn refined(&self, new: &Self) -> Self {
        fn or_old<T: Clone>(new: &[T], old: &[T]) -> Vec<T> {
            if new.is_empty() { old } else { new }.to_vec()
        }
        let bounded = new.after.is_some() || new.before.is_some();
        let adds_up = |test: &Test| matches!(test, Test::Not(_) | Test::Such(_) | Test::Among(_));
        let stays =
            |old: &&Test| adds_up(old) || !new.tests.iter().any(|test| discriminant(test) == discriminant(*old));
        let mut both = Self {
            words: new.words.clone().or(self.words.clone()),
            subject: new.subject.clone().or(self.subject.clone().filter(|_| new.words.is_none())),
            place: new.place.clone().or(self.place.clone()),
            with: or_old(&new.with, &self.with),
            from: or_old(&new.from, &self.from),
            to: or_old(&new.to, &self.to),
            on: new.on.clone().or(self.on.clone()),
            at: new.at.clone().or(self.at.clone().filter(|_| !bounded)),
            after: new.after.clone().or(self.after.clone().filter(|_| new.at.is_none())),
            before: new.before.clone().or(self.before.clone().filter(|_| new.at.is_none())),
            folder: new.folder.clone().or(self.folder.clone()),
            tests: self.tests.iter().filter(stays).chain(&new.tests).cloned().collect(),
            order: new.order.clone().or(self.order.clone().filter(|_| new.on.is_none())),
            said: Vec::new(),
            ..self.clone()
        };
        let is_said_anew = |name: &str| name != "not" && new.said.iter().any(|(other, _)| other == name);
        let is_kept = |name: &str| match name {
            "at" => both.at.is_some(),
            "after" => both.after.is_some(),
            "before" => both.before.is_some(),
            "subject" => both.subject.is_some(),
            "title" | "about" => new.words.is_none(),
            "with" | "from" => new.with.is_empty() && new.from.is_empty(),
            _ => true,
        };
        let kept = self.said.iter().filter(|(name, _)| is_kept(name) && !is_said_anew(name));
        both.said = kept.chain(&new.said).cloned().collect();
        both
    }
}

/// Text, as typed or taken from something.
#[derive(Debug, Clone, PartialEq)]
pub enum Words {
    Text(String),
    SubjectOf(Set),
    BodyOf(Set),
    TitleOf(Set),
    PlaceOf(Set),
    NotesOf(Set),
    ListOf(Set),
}

impl Words {
    pub fn typed(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Condition {
    Any(Set),
    Is(Set, Box<Filter>),
    Free(Box<Timing>),
    /// Whether the first is more than the second.
    Over(Amount, Amount),
    Equal(Amount, Amount),
    Not(Box<Condition>),
    Both(Vec<Condition>),
    Either(Vec<Condition>),
    /// Counts as true once the user has said to go ahead without it.
    Cannot(String),
}

impl Condition {
    pub(super) fn beyond(&self) -> Vec<String> {
        match self {
            Self::Cannot(words) => vec![words.clone()],
            Self::Not(inner) => inner.beyond(),
            Self::Both(parts) | Self::Either(parts) => parts.iter().flat_map(Self::beyond).collect(),
            Self::Any(_) | Self::Is(..) | Self::Free(_) | Self::Over(..) | Self::Equal(..) => Vec::new(),
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Amount {
    Number(u32),
    Length(Length),
    Count(Set),
}
