//! What the executor remembers from one turn to the next.

use std::collections::VecDeque;
use std::sync::Arc;

use super::clock::Clock;
use super::find::It;
use super::focus::{Focus, Thing};
use super::plan::Plan;
use super::question::{Asks, Choice};
use super::verbs::Work;
use super::{Draft, Outcome};
use crate::language::request::Request;
use crate::language::{Act, Situation};
use crate::world::{Ledger, Letter, Refusal};

/// One request that is still to be worked out.
#[derive(Debug, Clone)]
pub struct Task {
    pub request: Request,
    pub it: Option<It>,
    /// Whether it stands under a condition or an `each`, so that what it does waits for a yes.
    pub is_nested: bool,
}

impl From<Request> for Task {
    fn from(request: Request) -> Self {
        Self { request, it: None, is_nested: false }
    }
}

/// A question, and all that is needed to go on once it is answered.
#[derive(Debug, Clone)]
pub struct Question {
    pub text: String,
    pub asks: Asks,
    /// The first is the one that asked.
    pub tasks: VecDeque<Task>,
    pub choices: Vec<Choice>,
    /// As it was before that one.
    pub work: Work,
    pub revising: bool,
}

/// What waits for the user. It lapses at the next request that has nothing to do with it.
#[derive(Debug, Clone, Default)]
pub enum Pending {
    #[default]
    Nothing,
    Question(Arc<Question>),
    /// The last reply showed exactly this and asked for a yes. Nothing else is ever carried out on one.
    Proposal(Arc<Plan>),
    /// A plan that a yes only shows again: a draft of it lacks something, or an attempt to revise it failed.
    Held(Arc<Plan>),
}

/// What one turn changed, for `undo`.
#[derive(Debug, Clone, Default)]
pub struct Done {
    /// How many times it applied changes to the world.
    pub applied: usize,
    /// The drafts that it sent or dropped.
    pub drafts: Vec<Draft>,
    /// What was in view before.
    pub focus: Focus,
}

#[derive(Debug, Clone, Default)]
pub struct Conversation {
    pub(super) act: Act,
    pub(super) focus: Focus,
    /// Those that are open, the latest last.
    pub(super) drafts: Vec<Draft>,
    pub(super) pending: Pending,
    /// `pending` in words.
    pub(super) waiting: Option<String>,
    pub(super) last: Option<Arc<Outcome>>,
    pub(super) history: Vec<Arc<Done>>,
    /// Whether the last turn made a change or took one back, so that `undo` is about changes, not about what waits.
    pub(super) just_changed: bool,
}

impl Conversation {
    pub fn situation(&self) -> Situation {
        Situation { act: self.act, draft: !self.drafts.is_empty() }
    }

    /// The draft in front or, failing that, the latest that is open and was not put by.
    pub fn draft(&self) -> Option<&Draft> {
        self.drafts.iter().rfind(|draft| !draft.is_kept)
    }

    /// The waiting proposal or question in plain words.
    pub fn waiting(&self) -> Option<&str> {
        self.waiting.as_deref()
    }

    /// The last reply, if it asked for a yes.
    pub fn proposal(&self) -> Option<&Outcome> {
        self.last.as_deref().filter(|_| matches!(self.pending, Pending::Proposal(_)))
    }

    /// Makes a yes show the proposal again, for when something else has been said in between.
    pub fn hold(&mut self) {
        if let Pending::Proposal(plan) = &self.pending {
            self.pending = Pending::Held(plan.clone());
        }
    }

    /// The names of the options that the last reply offered.
    pub fn options(&self) -> Vec<String> {
        let name = |thing: &Thing| match thing {
            Thing::Event(event) => Some(event.title.clone()),
            Thing::Person(person) => Some(format!("{} {} {}", person.name, person.job, person.company)),
            Thing::Part(part) => Some(part.name.clone()),
            Thing::Message(_) => None,
        };
        match &self.pending {
            Pending::Question(question) if let Asks::Word(_, names) = &question.asks => names.clone(),
            Pending::Question(question) => question.asks.options().iter().filter_map(name).collect(),
            Pending::Held(_) => {
                let gaps = self.drafts.last().into_iter().flat_map(|draft| draft.gaps.first());
                gaps.flat_map(|gap| &gap.options).filter_map(|person| name(&person.clone().into())).collect()
            }
            Pending::Nothing | Pending::Proposal(_) => Vec::new(),
        }
    }

    /// Goes back to how things were before a turn whose changes have been undone, the files in Drafts included.
    pub fn go_back_to(&mut self, earlier: &Self, world: &mut dyn Ledger) {
        let later = std::mem::replace(self, earlier.clone());
        for draft in later.drafts {
            match self.drafts.iter_mut().find(|old| old.id == draft.id) {
                Some(old) => (old.file, old.saved) = (draft.file, draft.saved),
                // One that was taken up from Drafts stays there.
                None if draft.is_new
                    && let Some(file) = draft.file =>
                {
                    _ = world.forget_draft(file)
                }
                None => {}
            }
        }
    }

    /// Writes each open draft that has something in it to Drafts, unless it is there as it is.
    pub(super) fn keep_drafts(&mut self, world: &mut dyn Ledger, clock: Clock) -> Result<(), Refusal> {
        for draft in &mut self.drafts {
            let letter = draft.unsigned(clock);
            let is_blank = letter.text.is_empty() && letter.subject.is_empty() && !draft.is_kept;
            if draft.saved.as_deref() != Some(&letter) && !(is_blank && draft.file.is_none()) {
                let dated = Letter { date: clock.now.timestamp(), ..letter.clone() };
                draft.file = Some(world.keep_draft(draft.file, &dated)?);
                draft.saved = Some(Arc::new(letter));
            }
        }
        Ok(())
    }
}
