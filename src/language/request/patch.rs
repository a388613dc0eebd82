//! What a request says that an event, a draft or a card should be like.

use super::{Filter, Length, Set, Timing, Words};

/// Whatever is not given stays as it is.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Patch {
    pub title: Option<Words>,
    pub with: Vec<Set>,
    pub without: Vec<Set>,
    pub edits: Vec<Edit>,
    pub clear: Vec<Detail>,

    pub timing: Timing,
    pub place: Option<Words>,
    pub calendar: Option<String>,
    pub notes: Option<Words>,
    /// `None` is an alarm with no time said.
    pub alarms: Vec<Option<Length>>,
    pub transparent: Option<bool>,
    pub if_free: bool,

    pub to: Vec<Set>,
    pub cc: Vec<Set>,
    pub bcc: Vec<Set>,
    pub subject: Option<Words>,
    pub body: Option<Body>,
    pub attach: Vec<Enclosure>,
    /// `None` is all of them.
    pub detach: Vec<Option<String>>,
    pub deliver: Option<Timing>,

    pub name: Option<String>,
    pub address: Option<String>,
    pub phone: Option<String>,
    pub nickname: Option<String>,
    pub job: Option<String>,
    pub company: Option<String>,
    pub office: Option<String>,
    pub boss: Option<Set>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Body {
    Words(Words),
    /// Described, and not dictated.
    Gist(String),
}

/// Of a text.
#[derive(Debug, Clone, PartialEq)]
pub enum Edit {
    Append(Words),
    Prepend(Words),
    Replace(String, String),
    Remove(String),
    /// The words that are there, and the new ones.
    After(String, String),
    Before(String, String),
    /// `None` for the last.
    DropSentence(Option<u32>),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Enclosure {
    File(String),
    Parts(Set),
}

/// What can be emptied.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Notes,
    Alarm,
    Place,
    Repeat,
    Subject,
    Cc,
    Bcc,
    Delay,
    Phone,
    Address,
    Nickname,
    Job,
    Company,
    Office,
    Zone,
    Boss,
}

impl Patch {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether it has a field that only an event has.
    pub fn is_for_event(&self) -> bool {
        let clears = |detail: &Detail| matches!(detail, Detail::Notes | Detail::Alarm | Detail::Place | Detail::Repeat);
        !self.timing.is_empty()
            || self.place.is_some()
            || self.calendar.is_some()
            || self.notes.is_some()
            || !self.alarms.is_empty()
            || self.transparent.is_some()
            || self.clear.iter().any(clears)
    }

    /// Whether it has a field of a message, and none that only an event has.
    pub fn is_for_draft(&self) -> bool {
        let clears = |detail: &Detail| matches!(detail, Detail::Subject | Detail::Cc | Detail::Bcc | Detail::Delay);
        let addresses = !(self.to.is_empty() && self.cc.is_empty() && self.bcc.is_empty());
        let writes = self.subject.is_some() || self.body.is_some() || !self.edits.is_empty();
        let encloses = !(self.attach.is_empty() && self.detach.is_empty());
        (addresses || writes || encloses || self.deliver.is_some() || self.clear.iter().any(clears))
            && !self.is_for_event()
    }

    pub fn is_for_card(&self) -> bool {
        self.name.is_some() || self.address.is_some() || self.phone.is_some()
    }

    /// The first name or words that it gives, which may answer a question whatever field they came in.
    pub fn words(&self) -> Option<&str> {
        let name = [&self.with, &self.to, &self.cc, &self.bcc].into_iter().flatten().find_map(Set::name);
        let file =
            self.attach.iter().find_map(|one| if let Enclosure::File(name) = one { Some(&name[..]) } else { None });
        let body = if let Some(Body::Words(words)) = &self.body { words.typed() } else { None };
        let zone = if let Some(super::Zone::Named(zone)) = &self.timing.zone { Some(&zone[..]) } else { None };
        let field = self.name.as_deref().or(self.address.as_deref()).or(self.calendar.as_deref());
        name.or(field).or(self.title.as_ref().and_then(Words::typed)).or(body).or(file).or(zone)
    }

    /// With the fields of `new` in place of those that they supersede. Guests and edits add up.
    pub fn revised(&self, new: &Self) -> Self {
        fn or_old<T>(new: Vec<T>, old: Vec<T>) -> Vec<T> {
            if new.is_empty() { old } else { new }
        }
        let (old, new) = (self.clone(), new.clone());
        Self {
            title: new.title.or(old.title),
            with: [old.with, new.with].concat(),
            without: [old.without, new.without].concat(),
            edits: [old.edits, new.edits].concat(),
            clear: [old.clear, new.clear].concat(),
            timing: old.timing.revised(&new.timing),
            place: new.place.or(old.place),
            calendar: new.calendar.or(old.calendar),
            notes: new.notes.or(old.notes),
            alarms: or_old(new.alarms, old.alarms),
            transparent: new.transparent.or(old.transparent),
            if_free: new.if_free || old.if_free,
            to: or_old(new.to, old.to),
            cc: [old.cc, new.cc].concat(),
            bcc: [old.bcc, new.bcc].concat(),
            subject: new.subject.or(old.subject),
            body: new.body.or(old.body),
            attach: [old.attach, new.attach].concat(),
            detach: [old.detach, new.detach].concat(),
            deliver: new.deliver.or(old.deliver),
            name: new.name.or(old.name),
            address: new.address.or(old.address),
            phone: new.phone.or(old.phone),
            nickname: new.nickname.or(old.nickname),
            job: new.job.or(old.job),
            company: new.company.or(old.company),
            office: new.office.or(old.office),
            boss: new.boss.or(old.boss),
        }
    }
}

impl From<&Patch> for Filter {
    /// The fields that could also describe a thing.
    fn from(patch: &Patch) -> Self {
        let Timing { on, at, after, before, .. } = patch.timing.clone();
        let Patch { title: words, subject, place, with, .. } = patch.clone();
        Self { words, subject, place, with, on, at, after, before, ..Self::default() }
    }
}

impl From<&Filter> for Patch {
    /// The fields that could also be given to an event.
    fn from(filter: &Filter) -> Self {
        let Filter { words: title, subject, place, with, from, to, on, at, after, before, tests, .. } = filter.clone();
        let timing =
            Timing { on, at, after, before, all_day: tests.contains(&super::Test::AllDay), ..Timing::default() };
        let calendar =
            tests.into_iter().find_map(|test| if let super::Test::Calendar(name) = test { Some(name) } else { None });
        Self { title, subject, place, with: [with, from].concat(), to, timing, calendar, ..Self::default() }
    }
}
