//! One turn: runs each request of a program, then words whatever is left waiting.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};

use super::clock::Clock;
use super::people::Strangers;
use super::question::{Asks, Question};
use super::state::Front;
use super::{Item, Outcome, State, Status, filing, invitations};
use crate::language::{Act, Expr};
use crate::world::Ledger;

/// Why a request went no further.
#[derive(Debug, Clone)]
pub enum Stop {
    Fail(String),
    Ask(String, Asks),
}

pub type Step<T = ()> = Result<T, Stop>;

pub fn fail<T>(why: impl Into<String>) -> Step<T> {
    Err(Stop::Fail(why.into()))
}

pub fn ask_when<T>(question: impl Into<String>) -> Step<T> {
    Err(Stop::Ask(question.into(), Asks::When(None)))
}

/// An id for a new event, message or card. Random, since the clock may be frozen.
pub fn fresh_id() -> String {
    let half = || RandomState::new().hash_one(());
    format!("{:016x}{:016x}", half(), half())
}

/// How a reply ends when something waits.
pub struct Prompt {
    pub text: String,
    pub status: Status,
    pub act: Act,
    pub shown: Vec<Item>,
}

pub struct Turn<'a> {
    pub state: &'a mut State,
    pub world: &'a mut dyn Ledger,
    pub clock: Clock<'a>,
    /// Whether the front is exactly as the last reply showed it. Nothing else may be agreed to.
    pub as_shown: bool,
    /// The request that is running, which a question keeps so as to run it again.
    pub request: Expr,
    /// What the user chose for ambiguous parts of that request.
    pub choices: Vec<(Expr, Vec<Item>)>,
    pub strangers: Strangers,
    pub todo: VecDeque<Expr>,
    /// Whether this turn has proposed something, which the user has therefore not seen.
    pub proposing: bool,
    /// Whether this turn has an entry in the history, and whether it took one back.
    pub recorded: bool,
    pub undid: bool,
    pub status: Status,
    pub act: Act,
    pub lines: Vec<String>,
    pub shown: Vec<Item>,
}

impl<'a> Turn<'a> {
    pub fn new(state: &'a mut State, world: &'a mut dyn Ledger, clock: Clock<'a>) -> Self {
        Self {
            state,
            world,
            clock,
            as_shown: true,
            request: Expr::atom("thanks"),
            choices: Vec::new(),
            strangers: Strangers::default(),
            todo: VecDeque::new(),
            proposing: false,
            recorded: false,
            undid: false,
            status: Status::Done,
            act: Act::Idle,
            lines: Vec::new(),
            shown: Vec::new(),
        }
    }

    pub fn play(mut self, program: &Expr) -> Outcome {
        if let ("again", Some(last)) = (program.head(), &self.state.last) {
            return last.clone();
        }
        let mut requests = if program.head() == "do" { program.args().to_vec() } else { vec![program.clone()] };
        requests.dedup_by(|one, other| one.head() == "unsupported" && one == other);
        self.todo.extend(requests);
        while let Some(request) = self.todo.pop_front() {
            self.choices.clear();
            self.strangers.take();
            match self.run(&request) {
                Ok(()) => {}
                Err(Stop::Fail(why)) => {
                    self.status = Status::Failed;
                    self.say(why);
                }
                Err(Stop::Ask(text, asks)) => {
                    let (request, choices) = (self.request.clone(), std::mem::take(&mut self.choices));
                    self.state.front.question = Some(Question { text, asks, request, choices });
                    self.state.front.queue.extend(self.todo.drain(..));
                }
            }
        }
        self.finish()
    }

    pub fn run(&mut self, request: &Expr) -> Step {
        if let Some(meant) = self.in_context(request) {
            return self.dispatch(&meant);
        }
        self.dispatch(request)
    }

    pub fn dispatch(&mut self, request: &Expr) -> Step {
        self.request = request.clone();
        // These may be about what waits, and let it lapse themselves when they are not.
        match request.head() {
            "change" => return self.change(request),
            "delete" => return self.delete(request),
            "refine" => return self.refine(request),
            "compose" | "reply" | "reply-all" | "forward" => return self.write(request),
            "send" => return self.send(),
            "confirm" => return self.confirm(),
            "discard" => return self.discard(),
            "undo" => return self.undo(),
            "pick" => return self.pick(subject(request)),
            "thanks" | "again" => return self.small_talk(request.head()),
            _ => self.lapse(),
        }
        match request.head() {
            "show" => self.show(request),
            "read" => self.read(subject(request)),
            "free" => self.free(request),
            "which-day" => self.which_day(subject(request)),
            "create" => self.create(request),
            verb if filing::VERBS.contains(&verb) => self.file(request),
            "save-contact" => self.save_contact(request),
            verb if invitations::VERBS.contains(&verb) => self.invitation(request),
            other => self.small_talk(other),
        }
    }

    /// The running request has nothing to do with what the last reply left waiting.
    pub fn lapse(&mut self) {
        if std::mem::take(&mut self.as_shown) {
            self.state.front = Front::default();
        }
    }

    /// The running request alters what waits, which must then be shown again.
    pub fn take_up(&mut self) {
        self.as_shown = false;
    }

    /// Goes on with the requests that had to wait.
    pub fn resume(&mut self) {
        for request in std::mem::take(&mut self.state.front.queue).into_iter().rev() {
            self.todo.push_front(request);
        }
    }

    pub fn say(&mut self, line: impl Into<String>) {
        self.lines.push(line.into());
    }

    fn prompt(&self) -> Option<Prompt> {
        let front = &self.state.front;
        if let Some(question) = &front.question {
            return Some(question.prompt(self.clock));
        }
        let draft = self.state.draft.as_ref().filter(|_| front.draft).map(|draft| draft.prompt(self.clock));
        match (self.proposal(), draft) {
            (Some(plans), Some(draft)) if draft.status == Status::Confirm => {
                let text = format!("{}\nAnd with it, this message.\n{}", plans.text, draft.text);
                Some(Prompt { text, shown: plans.shown, ..draft })
            }
            (plans, draft) => draft.or(plans),
        }
    }

    fn finish(mut self) -> Outcome {
        let prompt = self.prompt();
        self.state.waiting = prompt.as_ref().map(|prompt| prompt.text.clone());
        match prompt {
            Some(prompt) => {
                (self.status, self.act) = (prompt.status, prompt.act);
                self.lines.push(prompt.text);
                if self.shown.is_empty() || prompt.act == Act::AskedWhich {
                    self.shown = prompt.shown;
                }
            }
            None => self.state.front.queue.clear(),
        }
        if self.lines.is_empty() {
            self.say("OK.");
        }
        // Free time stays on offer while a question about booking it waits.
        if self.act != Act::ShowedFreeTime && self.state.front.question.is_none() {
            self.state.openings.clear();
        }
        // Two questions about one thing show it once.
        self.shown.dedup();
        let outcome = Outcome { status: self.status, reply: self.lines.join("\n"), shown: self.shown };
        self.state.act = self.act;
        self.state.just_changed = self.recorded || self.undid;
        self.state.last = Some(outcome.clone());
        outcome
    }
}

/// A form's first argument, which the grammar guarantees wherever this is called.
pub fn subject(form: &Expr) -> &Expr {
    form.args().first().unwrap_or(form)
}

pub fn has_any(form: &Expr, fields: &[&str]) -> bool {
    form.args().iter().any(|arg| fields.contains(&arg.head()))
}

/// `(change that FIELD...)`.
pub fn revision(fields: impl IntoIterator<Item = Expr>) -> Expr {
    Expr::form("change", std::iter::once(Expr::atom("that")).chain(fields))
}
