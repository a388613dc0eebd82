//! One line of input from end to end: parse it in its context, run the program, save the turn.
//!
//! Knows nothing of terminals. Apart from a leading `/`, only the parser reads the user's words.

pub mod annotation;
mod answer;
mod choice;
mod clock;
mod command;
mod correct;
mod corrections;
mod explain;
mod home;
mod label;
pub mod lines;
mod model;
pub mod page;
mod replay;
pub mod session;

use std::path::{Path, PathBuf};

use jiff::ZonedDateTime;

pub use answer::{Answer, Origin, Trace};
use choice::{Doubt, Forecast, Response};
pub use clock::{Clock, YEARS};
pub use command::COMMANDS;
use command::Command;
use correct::LastTurn;
pub use corrections::{Corrections, is_response, waits};
pub use explain::{ago, percent, shares};
pub use home::{Home, Scratch};
use home::{Recorded, Rehearsal};
pub use label::{How, Label};
use lines::Line;
pub use model::Model;
pub use replay::Replay;
use session::{Kind, Moment, Record, Session};

use crate::execute::{Draft, Outcome, State, Status, execute};
use crate::language::{Act, Expr, Situation, gloss};
use crate::parser::{MAX_HISTORY, Reading, Utterance};
use crate::world::World;

/// About 17,000 words. The parser's time grows with a line's length, so a line must have a limit.
pub const MAX_LINE_BYTES: usize = 100_000;

/// All of the conversation that a turn can change, apart from the world.
#[derive(Clone, Default)]
struct Standing {
    state: State,
    doubt: Option<Doubt>,
}

impl Standing {
    fn situation(&self) -> Situation {
        match self.doubt {
            Some(Doubt::Which(_)) => Situation { act: Act::AskedWhich, ..self.state.situation() },
            _ => self.state.situation(),
        }
    }

    /// The proposal that a yes would carry out.
    fn proposal(&self) -> Option<&str> {
        use Act::{ProposedChange, ProposedCreate, ProposedDelete, ProposedOther, ProposedSend};
        let act = self.state.situation().act;
        let proposed = matches!(act, ProposedCreate | ProposedChange | ProposedDelete | ProposedOther | ProposedSend);
        self.state.waiting().filter(|_| proposed)
    }
}

/// One conversation.
pub struct Assistant {
    model: Model,
    world: Recorded,
    clock: Clock,
    session: Session,
    /// How many earlier turns the parser sees.
    history: usize,
    /// The latest turns, oldest first.
    turns: Vec<Utterance>,
    standing: Standing,
    /// Where a correction starts from.
    before_last_turn: Standing,
    /// `None` until this run has had a turn.
    last_turn: Option<LastTurn>,
    /// The readings that the line before listed.
    listed: Vec<Expr>,
    corrections: Corrections,
    warnings: Vec<String>,
}

impl Assistant {
    /// Starts a conversation, to be saved in the folder `sessions` if there is one.
    pub fn new(
        model: Model,
        home: Box<dyn Home>,
        clock: Clock,
        sessions: impl Into<Option<PathBuf>>,
        history: usize,
    ) -> Self {
        Self {
            model,
            world: Recorded::new(home),
            clock,
            session: Session::new(sessions.into()),
            history,
            turns: Vec::new(),
            standing: Standing::default(),
            before_last_turn: Standing::default(),
            last_turn: None,
            listed: Vec::new(),
            corrections: Corrections::default(),
            warnings: Vec::new(),
        }
    }

    pub fn with_corrections(self, corrections: Corrections) -> Self {
        Self { corrections, ..self }
    }

    /// Answers any line: a turn, a command or something to refuse.
    pub fn say(&mut self, line: &str) -> Answer {
        let listed = std::mem::take(&mut self.listed);
        self.corrections.refresh();
        if line.len() > MAX_LINE_BYTES {
            return Answer::aside(Status::Failed, format!("That line is over the limit of {MAX_LINE_BYTES} bytes."));
        }
        let line = line.trim();
        match line.strip_prefix('/').map(Command::read) {
            Some(Ok(command)) => self.command(command, &listed),
            Some(Err(why)) => Answer::aside(Status::Failed, why),
            None if line.is_empty() => {
                Answer::aside(Status::Declined, "That line was empty. Ask about your mail or calendar, or type /help.")
            }
            None => self.turn(line),
        }
    }

    /// What the parser would be given for this line, or `None` if it would not be parsed.
    pub fn context(&self, line: &str) -> Option<Vec<Utterance>> {
        self.with_line(line).map(|turns| window(&turns, self.history))
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    pub fn world(&self) -> &dyn World {
        &self.world
    }

    pub fn now(&self) -> ZonedDateTime {
        self.clock.now()
    }

    pub fn history(&self) -> usize {
        self.history
    }

    pub fn draft(&self) -> Option<&Draft> {
        self.standing.state.draft()
    }

    /// The proposal or question that waits for the user.
    pub fn waiting(&self) -> Option<String> {
        match &self.standing.doubt {
            Some(Doubt::Which(offered)) => Some(choice::did_you_mean(offered)),
            _ => self.standing.state.waiting().map(String::from),
        }
    }

    /// Whether what waits is the draft, or a part of it.
    pub fn is_about_draft(&self) -> bool {
        matches!(self.standing.situation().act, Act::ProposedSend | Act::AskedRecipient | Act::AskedBody)
    }

    /// Troubles since the last call that did not stop a turn, such as a damaged file.
    pub fn take_warnings(&mut self) -> Vec<String> {
        let mut warnings = self.world.home.take_warnings();
        warnings.append(&mut self.corrections.warnings);
        warnings.append(&mut self.warnings);
        warnings
    }

    /// The line being typed, or else the last turn, after all the turns that a parser could see with it.
    pub fn subject(&self, line: &str) -> Option<Vec<Utterance>> {
        self.with_line(line).or_else(|| Some(self.turns.clone()).filter(|turns| !turns.is_empty()))
    }

    fn with_line(&self, line: &str) -> Option<Vec<Utterance>> {
        let text = line.trim();
        (!text.is_empty() && !text.starts_with('/') && line.len() <= MAX_LINE_BYTES).then(|| {
            let turn = Utterance { text: text.to_owned(), situation: self.standing.situation() };
            self.turns.iter().cloned().chain([turn]).collect()
        })
    }

    fn turn(&mut self, text: &str) -> Answer {
        let seen = self.context(text).unwrap_or_default();
        if let Some(trace) = self.recall(text) {
            return self.run_given(Kind::Recalled, text, seen, trace);
        }
        let parse = match self.model.parse(&seen) {
            Ok(parse) => parse,
            Err(error) => return Answer::aside(Status::Failed, format!("The parser failed: {error:#}.")),
        };
        let now = self.begin_turn(text);
        let Some(reading) = choice::choose(&parse.readings, |program| self.forecast(program, &now)).cloned() else {
            return Answer::aside(Status::Failed, "The parser found no reading.");
        };
        self.last_turn = Some(LastTurn { seen, program: reading.program.clone() });
        let (outcome, doubt) = match self.ask_if_doubtful(&reading, &parse.readings, &now) {
            Some(question) => (question, self.standing.doubt.clone()),
            None => (self.run_reading(&reading, &parse.readings, &now), None),
        };
        self.end_turn(Kind::Turn, outcome, Trace::new(reading, parse.source), doubt, &now)
    }

    /// A turn whose program is not the parser's.
    fn run_given(&mut self, kind: Kind, text: &str, seen: Vec<Utterance>, trace: Trace) -> Answer {
        let now = self.begin_turn(text);
        self.last_turn = Some(LastTurn { seen, program: trace.program.clone() });
        let outcome = self.run(&trace.program, &now);
        self.end_turn(kind, outcome, trace, None, &now)
    }

    fn command(&mut self, command: Command, listed: &[Expr]) -> Answer {
        match command {
            Command::Correct(program) => self.correct(program),
            Command::Readings => self.list_readings(),
            Command::Choose(number) => match number.checked_sub(1).and_then(|at| listed.get(at)) {
                Some(program) => self.correct(program.clone()),
                None => Answer::aside(Status::Failed, "That is not a reading just listed. /correct lists them."),
            },
            Command::Corrections => Answer::aside(Status::Done, self.corrections.listing()),
            Command::Forget(number) => self.forget(number),
            Command::Compare => Answer::report(self.compare()),
            Command::Export { file, only_last } => Answer::report(self.export(&file, only_last)),
            Command::Undo => {
                self.run_given(Kind::Command, "undo", Vec::new(), Trace::given(Expr::atom("undo"), Origin::User))
            }
            Command::History(turns) => {
                self.history = turns.unwrap_or(self.history);
                let seen = match self.history {
                    0 => "only the current turn".into(),
                    1 => "the current turn and the one before".into(),
                    turns => format!("the current turn and the {turns} before"),
                };
                Answer::aside(Status::Done, format!("The parser sees {seen}."))
            }
            Command::Help => Answer::aside(Status::Done, command::help()),
            Command::Quit => Answer { quit: true, ..Answer::aside(Status::Done, "Goodbye.") },
        }
    }

    fn compare(&self) -> anyhow::Result<String> {
        anyhow::ensure!(!self.turns.is_empty(), "there is no turn yet");
        let row = |(title, Trace { program, confidence, .. })| {
            format!("{title}: {} {} {program}", percent(confidence), gloss(&program))
        };
        Ok(self.model.compare(&self.turns, self.history)?.into_iter().map(row).collect::<Vec<_>>().join("\n"))
    }

    fn export(&self, file: &Path, only_last: bool) -> anyhow::Result<String> {
        let only = only_last.then(|| session::settled(self.records()).len());
        page::save(&page::html(self.records(), only, &self.model)?, file)?;
        Ok(format!("Saved {}.", file.display()))
    }

    fn begin_turn(&mut self, text: &str) -> ZonedDateTime {
        self.turns.push(Utterance { text: text.to_owned(), situation: self.standing.situation() });
        self.turns.drain(..self.turns.len().saturating_sub(MAX_HISTORY + 1));
        self.before_last_turn = self.standing.clone();
        self.world.begin_turn();
        self.world.home.refresh();
        self.now()
    }

    fn end_turn(
        &mut self,
        kind: Kind,
        outcome: Outcome,
        trace: Trace,
        doubt: Option<Doubt>,
        now: &ZonedDateTime,
    ) -> Answer {
        let record = Record {
            version: Record::VERSION,
            kind,
            utterance: self.turns.last().map(|turn| turn.text.clone()).unwrap_or_default(),
            situation: self.before_last_turn.situation(),
            program: trace.program.clone(),
            confidence: trace.confidence,
            doubt,
            status: Some(outcome.status),
            reply: outcome.reply.clone(),
            moment: Moment(now.clone()),
            model: self.model.id.clone(),
            history: self.history,
            caption: String::new(),
        };
        if let (Err(error), Some(folder)) = (self.session.append(record), &self.session.folder) {
            self.warnings.push(format!("this turn was not saved in {}: {error}", folder.display()));
        }
        Answer::of_turn(outcome, trace)
    }

    fn forecast(&self, program: &Expr, now: &ZonedDateTime) -> Forecast {
        // An answer to "did you mean" is not for the executor, and leads only to what the user was asked about.
        if let Some(Doubt::Which(offered)) = &self.standing.doubt
            && !matches!(choice::response(program, offered), Response::Unrelated)
        {
            return Forecast { status: Status::Done, changes: false };
        }
        let mut rehearsal = Rehearsal { home: &self.world, changed: false };
        let mut state = self.standing.state.clone();
        let outcome = execute(program, &mut state, &mut rehearsal, now, &self.world.home.settings());
        Forecast { status: outcome.status, changes: rehearsal.changed }
    }

    fn ask_if_doubtful(&mut self, reading: &Reading, readings: &[Reading], now: &ZonedDateTime) -> Option<Outcome> {
        let forecast = |program: &Expr| self.forecast(program, now);
        let agrees_again =
            self.standing.doubt == Some(Doubt::Proposal) && matches!(reading.program.head(), "confirm" | "send");
        if agrees_again || !choice::is_doubtful(reading, forecast) {
            return None;
        }
        // A list would come between a proposal and the yes that carries it out, so the proposal is shown again.
        let (doubt, outcome) = if let Some(proposal) = self.standing.proposal() {
            (Doubt::Proposal, saying(Status::Confirm, choice::not_sure(proposal)))
        } else {
            let offered = choice::offer(reading, readings, forecast);
            let question = saying(Status::Ask, choice::did_you_mean(&offered));
            (Doubt::Which(offered), question)
        };
        self.standing.doubt = Some(doubt);
        Some(outcome)
    }

    fn run_reading(&mut self, reading: &Reading, readings: &[Reading], now: &ZonedDateTime) -> Outcome {
        self.listed = choice::rivals(reading, readings, |program| self.forecast(program, now));
        let mut outcome = self.run(&reading.program, now);
        if !self.listed.is_empty() {
            outcome.reply += &choice::or_did_you_mean(&self.listed);
        }
        outcome
    }

    fn run(&mut self, program: &Expr, now: &ZonedDateTime) -> Outcome {
        let mut program = program;
        let doubt = self.standing.doubt.take();
        if let Some(Doubt::Which(offered)) = &doubt {
            match choice::response(program, offered) {
                Response::Chose(chosen) => program = chosen,
                Response::Unrelated => {}
                Response::Refused => return saying(Status::Done, "All right, I changed nothing.".into()),
                Response::Unclear => {
                    self.standing.doubt.clone_from(&doubt);
                    return saying(Status::Ask, choice::did_you_mean(offered));
                }
            }
        }
        let settings = self.world.home.settings();
        execute(program, &mut self.standing.state, &mut self.world, now, &settings)
    }
}

/// What a parser with so much history is given for the last of `turns`.
pub fn window(turns: &[Utterance], history: usize) -> Vec<Utterance> {
    let mut seen = turns[turns.len().saturating_sub(history.min(MAX_HISTORY) + 1)..].to_vec();
    // The situation tells of earlier turns too, so it goes when they do.
    if let (0, Some(turn)) = (history, seen.last_mut()) {
        turn.situation = Situation::default();
    }
    seen
}

fn saying(status: Status, reply: String) -> Outcome {
    Outcome { status, reply, shown: Vec::new() }
}

#[cfg(test)]
pub mod tests;
