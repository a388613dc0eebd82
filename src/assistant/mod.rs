//! One line of input from end to end: parse it in its context, run the program, save the turn.
//!
//! Knows nothing of terminals. Apart from a leading `/`, only the parser reads the user's words.

mod answer;
mod choice;
mod clock;
mod command;
mod home;
mod model;
mod session;

use std::path::PathBuf;

use jiff::ZonedDateTime;

pub use answer::{Answer, Trace};
use choice::{Doubt, Forecast, Response};
pub use clock::Clock;
pub use command::COMMANDS;
use command::Command;
pub use home::Home;
use home::{Recorded, Rehearsal};
pub use model::Model;
use session::{Kind, Record, Session};

use crate::execute::{Draft, Outcome, State, Status, execute};
use crate::language::{Act, Expr, Situation};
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
    warnings: Vec<String>,
}

impl Assistant {
    /// Starts a conversation, to be saved in the folder `sessions`.
    pub fn new(model: Model, home: Box<dyn Home>, clock: Clock, sessions: PathBuf, history: usize) -> Self {
        Self {
            model,
            world: Recorded::new(home),
            clock,
            session: Session::new(sessions),
            history,
            turns: Vec::new(),
            standing: Standing::default(),
            before_last_turn: Standing::default(),
            warnings: Vec::new(),
        }
    }

    /// Answers any line: a turn, a command or something to refuse.
    pub fn say(&mut self, line: &str) -> Answer {
        if line.len() > MAX_LINE_BYTES {
            return Answer::aside(Status::Failed, format!("That line is over the limit of {MAX_LINE_BYTES} bytes."));
        }
        let line = line.trim();
        match line.strip_prefix('/').map(Command::read) {
            Some(Ok(command)) => self.command(command),
            Some(Err(why)) => Answer::aside(Status::Failed, why),
            None if line.is_empty() => {
                Answer::aside(Status::Declined, "That line was empty. Ask about your mail or calendar, or type /help.")
            }
            None => self.turn(line),
        }
    }

    /// What the parser would be given for this line, or `None` if it would not be parsed.
    pub fn context(&self, line: &str) -> Option<Vec<Utterance>> {
        let text = line.trim();
        (!text.is_empty() && !text.starts_with('/') && line.len() <= MAX_LINE_BYTES).then(|| self.window(text))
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
        warnings.append(&mut self.warnings);
        warnings
    }

    fn window(&self, text: &str) -> Vec<Utterance> {
        // The situation tells of earlier turns too, so it goes when they do.
        let situation = if self.history == 0 { Situation::default() } else { self.standing.situation() };
        let earlier = &self.turns[self.turns.len().saturating_sub(self.history)..];
        earlier.iter().cloned().chain([Utterance { text: text.to_owned(), situation }]).collect()
    }

    fn turn(&mut self, text: &str) -> Answer {
        let parse = match self.model.parse(&self.window(text)) {
            Ok(parse) => parse,
            Err(error) => return Answer::aside(Status::Failed, format!("The parser failed: {error:#}.")),
        };
        let now = self.begin_turn(text);
        let Some(reading) = choice::choose(&parse.readings, |program| self.forecast(program, &now)).cloned() else {
            return Answer::aside(Status::Failed, "The parser found no reading.");
        };
        let outcome = match self.ask_if_doubtful(&reading, &parse.readings, &now) {
            Some(question) => question,
            None => self.run(&reading.program, &now),
        };
        self.end_turn(Kind::Turn, outcome, Trace::new(reading, parse.source), &now)
    }

    fn command(&mut self, command: Command) -> Answer {
        match command {
            Command::Correct(program) => self.correct(program),
            Command::Undo => {
                let (now, program) = (self.begin_turn("undo"), Expr::atom("undo"));
                let outcome = self.run(&program, &now);
                self.end_turn(Kind::Command, outcome, Trace::given(program), &now)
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

    /// Runs `program` as if the last turn had been understood so. What the wrong turn proposed is gone with its
    /// state, so a yes here can only agree to what had been shown before it.
    fn correct(&mut self, program: Expr) -> Answer {
        if self.turns.is_empty() {
            return Answer::aside(Status::Failed, "There is no turn to correct yet.");
        }
        self.world.home.refresh();
        let took_back = match self.world.take_back_turn() {
            Ok(any) => any,
            Err(why) => return Answer::aside(Status::Failed, format!("I can't take back the last turn: {why}")),
        };
        self.standing = self.before_last_turn.clone();
        let now = self.now();
        let mut outcome = self.run(&program, &now);
        if took_back {
            outcome.reply.insert_str(0, "I took back what the last turn did.\n");
        }
        self.end_turn(Kind::Correction, outcome, Trace::given(program), &now)
    }

    fn begin_turn(&mut self, text: &str) -> ZonedDateTime {
        self.turns.push(Utterance { text: text.to_owned(), situation: self.standing.situation() });
        self.turns.drain(..self.turns.len().saturating_sub(MAX_HISTORY));
        self.before_last_turn = self.standing.clone();
        self.world.begin_turn();
        self.world.home.refresh();
        self.now()
    }

    fn end_turn(&mut self, kind: Kind, outcome: Outcome, trace: Trace, now: &ZonedDateTime) -> Answer {
        let record = Record {
            version: session::VERSION,
            kind,
            utterance: self.turns.last().map_or("", |turn| &turn.text),
            situation: self.before_last_turn.situation(),
            program: trace.program.to_string(),
            confidence: trace.confidence,
            status: outcome.status,
            reply: &outcome.reply,
            clock: now.strftime("%Y-%m-%dT%H:%M:%S%:z").to_string(),
            zone: now.time_zone().iana_name(),
            model: &self.model.id,
            history: self.history,
        };
        if let Err(error) = self.session.append(&record, now) {
            self.warnings.push(format!("this turn was not saved in {}: {error}", self.session.folder().display()));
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
            let reply = format!("I'm not sure what you meant, so I changed nothing.\n{proposal}");
            (Doubt::Proposal, saying(Status::Confirm, reply))
        } else {
            let offered = choice::offer(reading, readings, forecast);
            let question = saying(Status::Ask, choice::did_you_mean(&offered));
            (Doubt::Which(offered), question)
        };
        self.standing.doubt = Some(doubt);
        Some(outcome)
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

fn saying(status: Status, reply: String) -> Outcome {
    Outcome { status, reply, shown: Vec::new() }
}

#[cfg(test)]
pub mod tests;
