//! A program as typed values. `lower` makes them from the tree, so no other module compares a form's name.

mod patch;
mod set;
mod time;

pub use patch::{Body, Detail, Edit, Enclosure, Patch};
pub use set::{Amount, Condition, Filter, FolderName, Order, Reach, Relation, Response, Set, Test, Words};
pub use time::{At, Bound, Cycle, Days, Ending, Half, Holiday, Length, Part, Run, Time, Timing, Unit, Yearly, Zone};

#[derive(Debug, Clone, PartialEq)]
pub enum Request {
    Do(Vec<Request>),
    /// `said` is the condition in words.
    If {
        condition: Condition,
        said: String,
        then: Vec<Request>,
        otherwise: Vec<Request>,
    },
    Each(Over, Vec<Request>),

    Show(Set, Option<Aspect>, Option<Zone>),
    ShowFolders,
    ShowCalendars,
    Read(Set),
    Refine(Box<Filter>),
    More,
    /// With the people that it is to be with.
    Free(Box<Timing>, Vec<Set>),
    WhichDay(Days, Option<Zone>),
    Whether(Condition, String),

    Create(Box<Patch>),
    Change(Set, Box<Patch>),
    Delete(Set),
    Copy(Set, Box<Patch>),
    Swap(Vec<Set>),
    Split(Set, Box<Patch>),
    Merge(Vec<Set>, Box<Patch>),
    /// Never with `Response::Unanswered`. The patch holds the note.
    Answer(Response, Set, Box<Patch>),
    Invite(Set),

    Write(Writing, Box<Patch>),
    Send(Option<Set>),
    Keep,
    Resume(Option<Set>),

    File(Filing, Set),
    NewFolder(String),
    /// With the directory.
    Save(Set, Option<String>),
    Open(Set),
    /// With whose card it is.
    SaveContact(Option<Set>, Box<Patch>),

    Confirm,
    Discard,
    Undo,
    Pick(Set),
    Thanks,
    Noted,
    Hello,
    Help,
    Again,
    Unsupported,
    Cannot(String),
}

/// What `each` goes through.
#[derive(Debug, Clone, PartialEq)]
pub enum Over {
    Things(Set),
    Days(Days),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Aspect {
    When,
    Where,
    Who,
    HowLong,
    HowMany,
    Notes,
    Link,
    Alarm,
    Responses,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Writing {
    New,
    Reply(Set),
    ReplyAll(Set),
    Forward(Set),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Filing {
    Move(FolderName),
    Flag(bool),
    Unread(bool),
    Snooze(Box<Timing>),
}

impl Request {
    /// The words that it says it can't act on.
    pub fn beyond(&self) -> Vec<String> {
        let within = |steps: &[Self]| steps.iter().flat_map(Self::beyond).collect::<Vec<_>>();
        match self {
            Self::Cannot(words) => vec![words.clone()],
            Self::Do(steps) | Self::Each(_, steps) => within(steps),
            Self::If { condition, then, otherwise, .. } => {
                [condition.beyond(), within(then), within(otherwise)].concat()
            }
            Self::Whether(condition, _) => condition.beyond(),
            _ => Vec::new(),
        }
    }

    /// Whether it asks for nothing that the language has.
    pub fn is_all_beyond(&self) -> bool {
        match self {
            Self::Cannot(_) | Self::Unsupported => true,
            Self::Do(steps) | Self::Each(_, steps) => steps.iter().all(Self::is_all_beyond),
            Self::If { then, otherwise, .. } => {
                !(then.is_empty() && otherwise.is_empty()) && then.iter().chain(otherwise).all(Self::is_all_beyond)
            }
            Self::Whether(condition, _) => !condition.beyond().is_empty(),
            _ => false,
        }
    }

    /// Whether it only reacts to the last reply, or to nothing.
    pub fn is_reaction(&self) -> bool {
        use Request::{Again, Confirm, Discard, Hello, Noted, Pick, Send, Thanks, Undo};
        matches!(self, Confirm | Discard | Undo | Pick(_) | Send(None) | Thanks | Noted | Hello | Again)
    }
}
