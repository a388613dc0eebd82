//! What the full screen needs of the assistant between turns, and how a session keeps what its cursor pointed at.

use std::collections::HashMap;

use foldhash::fast::RandomState;
use jiff::{Timestamp, ToSpan, ZonedDateTime};
use serde::{Deserialize, Serialize};

use super::session::Kind;
use super::{Answer, Assistant, Origin, Trace};
use crate::execute::{Item, Listed, Proposed, Target, Terms};
use crate::language::{Act, Expr};
use crate::world::{Event, Folder, MessageKey, Settings, World};

/// A [`Target`] by names that outlast the chat.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pointing {
    /// The Message-ID and the subject of each.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    it: Vec<(String, String)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    them: Vec<(String, String)>,
    /// The folder whose threads were numbered.
    #[serde(skip_serializing_if = "Option::is_none")]
    folder: Option<String>,
    /// The UID and the start.
    #[serde(skip_serializing_if = "Option::is_none")]
    event: Option<(String, Timestamp)>,
    /// Whether the cursor had moved since the turn before.
    moved: bool,
}

impl Pointing {
    /// As much of it as this world has.
    pub(super) fn target(&self, world: &dyn World, now: &ZonedDateTime) -> (Target, bool) {
        if let Some((id, start)) = &self.event {
            let start = start.to_zoned_datetime(now.time_zone().clone());
            let there = world.events(&start, &start.saturating_add(1.minute()));
            return (Target::Event(there.into_iter().find(|event| event.id == *id).map(Box::new)), self.moved);
        }
        let oldest_first = world.messages().iter().rev();
        let known: HashMap<_, _> = oldest_first.map(|one| ((&one.id, &one.subject), one.key)).collect();
        let keys = |named: &[(String, String)]| {
            named.iter().filter_map(|(id, subject)| known.get(&(id, subject)).copied()).collect()
        };
        let folder = folders(world).into_iter().find(|folder| Some(folder.name()) == self.folder.as_deref());
        let rows = folder.map(|folder| threads(world, &folder).iter().map(|thread| thread[0]).collect());
        (Target::Mail { it: keys(&self.it), them: keys(&self.them), rows }, self.moved)
    }
}

/// The usual ones, with the user's own after the inbox and the archive.
pub fn folders(world: &dyn World) -> Vec<Folder> {
    let rest = [Folder::Drafts, Folder::Sent, Folder::Junk, Folder::Trash];
    [Folder::Inbox, Folder::Archive].into_iter().chain(world.folders()).chain(rest).collect()
}

/// The messages of a folder by conversation. Both the threads and the messages of each are newest first.
pub fn threads(world: &dyn World, folder: &Folder) -> Vec<Vec<MessageKey>> {
    let (mut threads, mut places) = (Vec::<Vec<MessageKey>>::new(), HashMap::<&str, usize, RandomState>::default());
    // Each message names those before it, so they find its thread waiting for them.
    for message in world.messages().iter().filter(|message| message.folder == *folder) {
        let ids = message.references.iter().chain([&message.id]);
        let at = ids.rev().find_map(|id| places.get(id.as_str()).copied()).unwrap_or(threads.len());
        places.extend(message.references.iter().filter(|id| !id.is_empty()).map(|id| (id.as_str(), at)));
        match threads.get_mut(at) {
            Some(thread) => thread.push(message.key),
            None => threads.push(vec![message.key]),
        }
    }
    threads
}

impl Assistant {
    /// Makes "it" and "them" mean what is under a cursor. The next turn's record keeps that, with the `folder` whose
    /// threads the target's rows are.
    pub fn point(&mut self, target: Target, folder: Option<&Folder>, moved: bool) {
        let named = |keys: &[MessageKey]| {
            let messages = keys.iter().filter_map(|key| self.world.message(*key));
            messages.map(|message| (message.id.clone(), message.subject.clone())).collect()
        };
        let mut pointing = match &target {
            Target::Mail { it, them, .. } => Pointing { it: named(it), them: named(them), ..Pointing::default() },
            Target::Event(event) => {
                let event = event.as_ref().map(|event| (event.id.clone(), event.start.timestamp()));
                Pointing { event, ..Pointing::default() }
            }
        };
        pointing.folder = folder.map(|folder| folder.name().to_owned());
        pointing.moved = moved || self.session.pointing.as_ref().is_some_and(|earlier| earlier.moved);
        self.session.pointing = Some(pointing);
        let (now, settings) = (self.now(), self.settings());
        self.standing.state.point(target, moved, &self.world, Terms::new(&now, &settings));
    }

    /// Points as a saved turn did.
    pub(super) fn point_again(&mut self, pointing: Option<&Pointing>, now: &ZonedDateTime) {
        let Some(pointing) = pointing else { return };
        let ((target, moved), settings) = (pointing.target(&self.world, now), self.settings());
        self.standing.state.point(target, moved, &self.world, Terms::new(now, &settings));
    }

    /// Like `run_program`, for one whose gloss would be too long for the parser's history.
    pub fn run_as(&mut self, words: &str, program: Expr) -> Answer {
        self.run_given(Kind::Command, words, Vec::new(), Trace::given(program, Origin::User))
    }

    /// Picks up what other programs have changed.
    pub fn refresh(&mut self) {
        self.world.home.refresh();
    }

    pub fn settings(&self) -> Settings {
        self.world.home.settings()
    }

    pub fn last_act(&self) -> Act {
        self.standing.situation().act
    }

    pub fn last_list(&self) -> Listed {
        self.standing.state.listed()
    }

    pub fn in_view(&self) -> Option<Item> {
        self.standing.state.in_view(&self.world)
    }

    pub fn proposed(&self) -> Vec<Proposed> {
        self.standing.state.proposed(&self.world, Terms::new(&self.now(), &self.settings()))
    }

    pub fn worded(&self, items: &[Item]) -> Vec<Option<String>> {
        self.standing.state.worded(items, &self.world, Terms::new(&self.now(), &self.settings()))
    }
}

/// Whether two values are one occurrence of one event, at any time.
pub fn is_same_event(one: &Event, other: &Event) -> bool {
    (&one.id, one.occurrence, &one.calendar) == (&other.id, other.occurrence, &other.calendar)
}
