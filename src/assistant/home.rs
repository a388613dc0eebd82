//! The world that a conversation acts on, and three ways to run a program on it: on record, as a rehearsal, or on a copy.

use std::path::PathBuf;
use std::time::Duration;

use jiff::{ToSpan, ZonedDateTime};

use crate::store::Store;
use crate::world::{
    Address, Calendar, Change, Event, EventKey, Folder, Invitation, Ledger, Letter, LocalFile, MemoryWorld, Mentions,
    Message, MessageKey, Part, Person, Refusal, Section, Settings, World,
};

/// A ledger with the user's settings, whose contents other programs may change.
pub trait Home: Ledger + Send {
    fn settings(&self) -> Settings;

    /// Picks up what other programs have changed.
    fn refresh(&mut self) {}

    /// The same, or only in the mail if that is quicker.
    fn refresh_mail(&mut self) {
        self.refresh();
    }

    /// A number that changes whenever its messages, events or cards do, if it keeps one.
    fn revision(&self) -> Option<u64> {
        None
    }

    /// What went wrong with single files since the last call.
    fn take_warnings(&mut self) -> Vec<String> {
        Vec::new()
    }
}

impl Home for Store {
    fn settings(&self) -> Settings {
        Store::settings(self).clone()
    }

    fn refresh(&mut self) {
        Store::refresh(self);
    }

    fn refresh_mail(&mut self) {
        Store::refresh_mail(self);
    }

    fn revision(&self) -> Option<u64> {
        Some(Store::revision(self))
    }

    fn take_warnings(&mut self) -> Vec<String> {
        Store::take_warnings(self)
    }
}

/// What `undo` passes over goes straight to the home.
macro_rules! unrecorded {
    () => {
        fn mark_read(&mut self, key: MessageKey) -> Result<(), Refusal> {
            self.home.mark_read(key)
        }

        fn keep_draft(&mut self, key: Option<MessageKey>, letter: &Letter) -> Result<MessageKey, Refusal> {
            self.home.keep_draft(key, letter)
        }

        fn forget_draft(&mut self, key: MessageKey) -> Result<(), Refusal> {
            self.home.forget_draft(key)
        }

        fn open(&mut self, part: &Part) -> Result<(), Refusal> {
            self.home.open(part)
        }
    };
}

struct Applied {
    changes: Vec<Change>,
    summary: String,
}

enum Effect {
    Applied,
    /// `None` if the change was made before this conversation, and so is not known here.
    Undid(Option<Applied>),
}

/// A home that remembers what the last turn did to it, so that a correction can take that back.
pub struct Recorded {
    pub home: Box<dyn Home>,
    /// This conversation's changes that still stand, oldest first. A ledger can't redo, so these are applied anew.
    standing: Vec<Applied>,
    last_turn: Vec<Effect>,
}

impl Recorded {
    pub fn new(home: Box<dyn Home>) -> Self {
        Self { home, standing: Vec::new(), last_turn: Vec::new() }
    }

    pub fn begin_turn(&mut self) {
        self.last_turn.clear();
    }

    /// Reverses the last turn's effects, and returns whether it had any.
    pub fn take_back_turn(&mut self) -> Result<bool, Refusal> {
        let any = !self.last_turn.is_empty();
        while let Some(effect) = self.last_turn.last() {
            match effect {
                Effect::Applied => {
                    self.home.undo()?;
                    self.standing.pop();
                }
                Effect::Undid(Some(applied)) => self.home.apply(&applied.changes, &applied.summary)?,
                Effect::Undid(None) => {
                    return Err(Refusal::Because("it undid a change from an earlier conversation".into()));
                }
            }
            if let Some(Effect::Undid(applied)) = self.last_turn.pop() {
                self.standing.extend(applied);
            }
        }
        Ok(any)
    }
}

impl Ledger for Recorded {
    unrecorded!();

    fn apply(&mut self, changes: &[Change], summary: &str) -> Result<(), Refusal> {
        self.home.apply(changes, summary)?;
        self.standing.push(Applied { changes: changes.to_vec(), summary: summary.to_owned() });
        self.last_turn.push(Effect::Applied);
        Ok(())
    }

    fn undo(&mut self) -> Result<Option<String>, Refusal> {
        let summary = self.home.undo()?;
        if summary.is_some() {
            self.last_turn.push(Effect::Undid(self.standing.pop()));
        }
        Ok(summary)
    }
}

/// A ledger that makes no change, and only notes that one was asked for.
pub struct Rehearsal<'a> {
    pub home: &'a dyn World,
    pub changed: bool,
}

impl Ledger for Rehearsal<'_> {
    fn mark_read(&mut self, _: MessageKey) -> Result<(), Refusal> {
        Ok(())
    }

    /// A chat that is taken up again finds the draft that it left.
    fn keep_draft(&mut self, key: Option<MessageKey>, letter: &Letter) -> Result<MessageKey, Refusal> {
        let is_it = |kept: &&Message| {
            (&kept.folder, &*kept.to, &kept.subject) == (&Folder::Drafts, &*letter.to, &letter.subject)
                && kept.text.trim() == letter.text.trim()
        };
        self.home.messages().iter().find(is_it).map(|kept| kept.key).or(key).ok_or(Refusal::Stale)
    }

    fn forget_draft(&mut self, _: MessageKey) -> Result<(), Refusal> {
        Ok(())
    }

    fn open(&mut self, _: &Part) -> Result<(), Refusal> {
        self.changed = true;
        Ok(())
    }

    fn apply(&mut self, _: &[Change], _: &str) -> Result<(), Refusal> {
        self.changed = true;
        Ok(())
    }

    fn undo(&mut self) -> Result<Option<String>, Refusal> {
        self.changed = true;
        Ok(Some(String::new()))
    }
}

/// A copy of a home in memory. It has no files and no way to send.
#[derive(Clone)]
pub struct Scratch {
    home: MemoryWorld,
    settings: Settings,
}

impl Scratch {
    /// With the events from a year before `now` to two years after.
    pub fn copy(home: &dyn Home, now: &ZonedDateTime) -> Self {
        let events = home.events(&now.saturating_sub(1.year()), &now.saturating_add(2.years()));
        let world = MemoryWorld::new(home.user().clone(), home.people().to_vec(), events, home.messages().to_vec())
            .with_places(home.folders(), home.calendars())
            .with_invitations(home.invitations(now));
        Self { home: world, settings: home.settings() }
    }
}

impl Ledger for Scratch {
    unrecorded!();

    fn apply(&mut self, changes: &[Change], summary: &str) -> Result<(), Refusal> {
        self.home.apply(changes, summary)
    }

    fn undo(&mut self) -> Result<Option<String>, Refusal> {
        self.home.undo()
    }
}

impl Home for Scratch {
    fn settings(&self) -> Settings {
        self.settings.clone()
    }
}

macro_rules! world_of_home {
    ($wrapper:ty) => {
        impl World for $wrapper {
            fn user(&self) -> &Address {
                self.home.user()
            }

            fn people(&self) -> &[Person] {
                self.home.people()
            }

            fn messages(&self) -> &[Message] {
                self.home.messages()
            }

            fn events(&self, from: &ZonedDateTime, to: &ZonedDateTime) -> Vec<Event> {
                self.home.events(from, to)
            }

            fn mentioning(&self, section: Section, word: &str, fits: &dyn Fn(&str) -> bool) -> Mentions {
                self.home.mentioning(section, word, fits)
            }

            fn invitation_in(&self, message: &Message, now: &ZonedDateTime) -> Option<Invitation> {
                self.home.invitation_in(message, now)
            }

            fn message(&self, key: MessageKey) -> Option<&Message> {
                self.home.message(key)
            }

            fn folders(&self) -> Vec<Folder> {
                self.home.folders()
            }

            fn calendars(&self) -> Vec<Calendar> {
                self.home.calendars()
            }

            fn occurrences(&self, key: &EventKey, from: &ZonedDateTime, to: &ZonedDateTime) -> Vec<Event> {
                self.home.occurrences(key, from, to)
            }

            fn invitations(&self, now: &ZonedDateTime) -> Vec<Invitation> {
                self.home.invitations(now)
            }

            fn files_named(&self, path: &str) -> Vec<LocalFile> {
                self.home.files_named(path)
            }

            fn place_for(&self, directory: Option<&str>, name: &str, taken: &[PathBuf]) -> Result<PathBuf, Refusal> {
                self.home.place_for(directory, name, taken)
            }

            fn send_delay(&self) -> Option<Duration> {
                self.home.send_delay()
            }
        }
    };
}

world_of_home!(Recorded);
world_of_home!(Scratch);
world_of_home!(Rehearsal<'_>);
