//! What the executor remembers from one turn to the next.

use super::clock::Period;
use super::plan::Plan;
use super::question::Question;
use super::{Draft, Outcome};
use crate::language::{Act, Expr, Situation};
use crate::world::{Event, Person};

/// The conversation so far.
#[derive(Debug, Clone, Default)]
pub struct State {
    pub(super) act: Act,
    pub(super) focus: Focus,
    pub(super) draft: Option<Draft>,
    pub(super) front: Front,
    pub(super) waiting: Option<String>,
    pub(super) last: Option<Outcome>,
    /// The last request that searched, for `refine`.
    pub(super) search: Option<Expr>,
    /// The free time that the last reply named.
    pub(super) openings: Vec<Period>,
    pub(super) history: Vec<Done>,
    /// Whether the last turn made a change or took one back, so that `undo` is about changes, not about what waits.
    pub(super) just_changed: bool,
}

impl State {
    pub fn situation(&self) -> Situation {
        Situation { act: self.act, draft: self.draft.is_some() }
    }

    /// The open draft, in front or set aside.
    pub fn draft(&self) -> Option<&Draft> {
        self.draft.as_ref()
    }

    /// The waiting proposal or question in plain words.
    pub fn waiting(&self) -> Option<&str> {
        self.waiting.as_deref()
    }
}

/// What waits for the user, and lapses at the next unrelated request.
#[derive(Debug, Clone, Default)]
pub struct Front {
    pub plans: Vec<Plan>,
    /// Whether the open draft is part of it.
    pub draft: bool,
    pub question: Option<Question>,
    /// Requests of a `do` that can't run until this is settled.
    pub queue: Vec<Expr>,
}

impl Front {
    pub fn is_empty(&self) -> bool {
        self.plans.is_empty() && !self.draft && self.question.is_none()
    }
}

/// What one turn changed, for `undo`.
#[derive(Debug, Clone, Default)]
pub struct Done {
    /// How many times it applied changes to the world.
    pub applied: usize,
    /// The draft that it sent or dropped.
    pub draft: Option<Draft>,
    /// What was in focus before.
    pub focus: Focus,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Events,
    Messages,
    People,
}

/// What "it", "him" and "the second one" mean.
#[derive(Debug, Clone, Default)]
pub struct Focus {
    /// What was shown or changed most recently.
    pub kind: Option<Kind>,
    pub events: Shelf<Event>,
    /// Message-IDs, since folders and flags change.
    pub messages: Shelf<String>,
    pub people: Shelf<Person>,
}

/// The last list of one kind, and the part of it that the talk is about.
#[derive(Debug, Clone)]
pub struct Shelf<T> {
    pub list: Vec<T>,
    pub current: Vec<T>,
}

impl<T> Default for Shelf<T> {
    fn default() -> Self {
        Self { list: Vec::new(), current: Vec::new() }
    }
}

impl<T: Clone + PartialEq> Shelf<T> {
    /// Shows a new list.
    pub fn fill(&mut self, items: Vec<T>) {
        self.list.clone_from(&items);
        self.current = items;
    }

    /// Turns to these items, and keeps the list's numbering if they are on it.
    pub fn point_at(&mut self, items: Vec<T>) {
        if items.iter().all(|item| self.list.contains(item)) { self.current = items } else { self.fill(items) }
    }

    /// What a `Ref` means.
    pub fn referred(&self, reference: &Expr) -> Vec<T> {
        match reference.head() {
            "that" => self.current.clone(),
            "those" if self.current.len() > 1 => self.current.clone(),
            _ => select(&self.list, reference),
        }
    }
}

pub fn is_reference(expr: &Expr) -> bool {
    matches!(expr.head(), "that" | "those" | "nth" | "final")
}

/// The part of a list that `nth`, `top`, `first` or `final` names; all of it for anything else.
pub fn select<T: Clone>(list: &[T], order: &Expr) -> Vec<T> {
    let number = order.args().first().and_then(Expr::number).unwrap_or(1) as usize;
    match order.head() {
        "nth" | "first" => number.checked_sub(1).and_then(|at| list.get(at)).cloned().into_iter().collect(),
        "top" => list.iter().take(number).cloned().collect(),
        "final" => list.last().cloned().into_iter().collect(),
        _ => list.to_vec(),
    }
}

/// The `Order` of a search.
pub fn order(search: &Expr) -> Option<&Expr> {
    search.args().iter().find(|arg| matches!(arg.head(), "next-up" | "latest" | "first" | "final" | "nth" | "top"))
}
