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
mod known;
mod label;
pub mod lines;
mod model;
pub mod page;
mod replay;
pub mod session;
pub mod view;

use std::path::{Path, PathBuf};

use jiff::ZonedDateTime;

pub use answer::{Answer, Origin, Trace};
pub use choice::unused;
use choice::{Caution, Choice, Doubt, Forecast, Response};
pub use clock::{Clock, YEARS};
pub use command::COMMANDS;
use command::Command;
use correct::LastTurn;
pub use correct::Review;
pub use corrections::{Corrections, is_response, waits};
pub use explain::{ago, percent, percents, shares, sources};
pub use home::{Home, Scratch};
use home::{Recorded, Rehearsal};
pub use label::{How, Label};
use lines::Line;
pub use model::{Aid, Model};
pub use replay::Replay;
use session::{Kind, Moment, Record, Session};

use crate::execute::{Conversation, Draft, Outcome, Status, Terms, execute};
use crate::language::request::{Request, Set};
use crate::language::{Act, Expr, Situation, gloss, lower};
use crate::parser::{MAX_HISTORY, MAX_LINE, Utterance};
use crate::threads::side_by_side;
use crate::world::{Ledger, World};

/// For any line, a program included. One that is parsed may have [`MAX_LINE`] characters.
pub const MAX_LINE_BYTES: usize = 100_000;

/// All of the conversation that a turn can change, apart from the world.
#[derive(Clone, Default)]
struct Standing {
    state: Conversation,
    doubt: Option<Doubt>,
}

impl Standing {
    fn situation(&self) -> Situation {
        match self.doubt {
            Some(Doubt::Which(_)) => Situation { act: Act::AskedWhich, ..self.state.situation() },
            _ => self.state.situation(),
        }
    }

    /// The proposal that a yes would carry out, shown again because the last line was not understood.
    fn not_sure(&self) -> Option<Outcome> {
        let (proposal, words) = self.state.proposal().zip(self.state.waiting())?;
        Some(Outcome { reply: choice::not_sure(words), ..proposal.clone() })
    }
}

/// One conversation.
pub struct Assistant {
    model: Model,
    world: Recorded,
    words: known::Words,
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
        let mut words = known::Words::default();
        Self {
            model: model.knowing(words.known(&*home, &clock.now(), &[])),
            words,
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
            None if line.chars().nth(MAX_LINE).is_some() => {
                Answer::aside(Status::Failed, format!("That line is over the limit of {MAX_LINE} characters."))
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
        let (parse, ()) = side_by_side(|| self.model.parse(&seen), || self.world.home.refresh());
        let parse = match parse {
            Ok(parse) => parse,
            Err(error) => return Answer::aside(Status::Failed, format!("The parser failed: {error:#}.")),
        };
        let now = self.begin_turn(text);
        let wider = || self.model.study(&seen).map(|parse| parse.readings).unwrap_or_default();
        let readings = choice::using_every_word(parse.readings, wider);
        let Some(choice) = choice::choose(&readings, |program| self.forecast(program, &now)) else {
            return Answer::aside(Status::Failed, "The parser found no reading.");
        };
        self.last_turn = Some(LastTurn { seen, program: choice.reading.program.clone() });
        let unused = unused(&choice.reading).into_iter().map(|bytes| text[bytes].to_owned()).collect();
        let mut caution = Caution { doubt: None, unused, unsure: choice.is_unsure() };
        let outcome = match self.doubt_about(&choice) {
            Some(doubt) => self.ask(caution.doubt.insert(doubt)),
            None => self.run_choice(&choice, &caution, &now),
        };
        self.end_turn(Kind::Turn, outcome, Trace::new(choice.reading, parse.source), caution, &now)
    }

    /// Runs a program as a turn of its own. To the parser it is as if the user had said its gloss.
    pub fn run_program(&mut self, program: Expr) -> Answer {
        self.run_given(Kind::Command, &gloss(&program), Vec::new(), Trace::given(program, Origin::User))
    }

    /// A turn whose program is not the parser's.
    fn run_given(&mut self, kind: Kind, text: &str, seen: Vec<Utterance>, trace: Trace) -> Answer {
        // A key that files or reads does not wait for a look at each file of a large calendar.
        match lower(&trace.program) {
            Ok(Request::File(_, Set::That | Set::Those) | Request::Read(Set::That)) => self.world.home.refresh_mail(),
            _ => self.world.home.refresh(),
        }
        let now = self.begin_turn(text);
        self.last_turn = Some(LastTurn { seen, program: trace.program.clone() });
        let outcome = self.run(&trace.program, &Caution::default(), &now);
        self.end_turn(kind, outcome, trace, Caution::default(), &now)
    }

    fn command(&mut self, command: Command, listed: &[Expr]) -> Answer {
        match command {
            Command::Correct(program) => self.correct(program),
            Command::Run(program) => self.run_program(program),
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
        self.now()
    }

    fn end_turn(
        &mut self,
        kind: Kind,
        outcome: Outcome,
        trace: Trace,
        caution: Caution,
        now: &ZonedDateTime,
    ) -> Answer {
        let record = Record {
            version: Record::VERSION,
            kind,
            utterance: self.turns.last().map(|turn| turn.text.clone()).unwrap_or_default(),
            situation: self.before_last_turn.situation(),
            program: trace.program.clone(),
            confidence: trace.confidence,
            caution,
            status: Some(outcome.status),
            reply: outcome.reply.clone(),
            moment: Moment(now.clone()),
            model: self.model.id.clone(),
            history: self.history,
            caption: String::new(),
            compare: false,
            pointing: self.session.pointing.take(),
        };
        if let (Err(error), Some(folder)) = (self.session.append(record), &self.session.folder) {
            self.warnings.push(format!("this turn was not saved in {}: {error}", folder.display()));
        }
        let options = if self.history == 0 { Vec::new() } else { self.standing.state.options() };
        self.model = self.model.knowing(self.words.known(&*self.world.home, now, &options));
        Answer::new(outcome, Some(trace))
    }

    fn forecast(&self, program: &Expr, now: &ZonedDateTime) -> Forecast {
        // An answer to "did you mean" is not for the executor, and leads only to what the user was asked about.
        if let Some(Doubt::Which(offered)) = &self.standing.doubt
            && !matches!(choice::response(program, offered), Response::Unrelated)
        {
            return Forecast { outcome: Outcome::saying(Status::Done, program.to_string()), changes: false };
        }
        let mut rehearsal = Rehearsal { home: &self.world, changed: false };
        let settings = self.world.home.settings();
        let outcome = play(program, &mut self.standing.state.clone(), &mut rehearsal, Terms::new(now, &settings));
        Forecast { outcome, changes: rehearsal.changed }
    }

    /// What to ask in place of running a reading, if anything.
    fn doubt_about(&self, choice: &Choice) -> Option<Doubt> {
        let agrees = matches!(lower(&choice.reading.program), Ok(Request::Confirm | Request::Send(_)));
        if !choice.is_doubtful || (agrees && self.standing.doubt == Some(Doubt::Proposal)) {
            return None;
        }
        // A list would come between a proposal and the yes that carries it out, so the proposal is shown again.
        let is_proposing = self.standing.state.proposal().is_some();
        Some(if is_proposing && choice.changes { Doubt::Proposal } else { Doubt::Which(choice.offered()) })
    }

    fn ask(&mut self, doubt: &Doubt) -> Outcome {
        self.standing.doubt = Some(doubt.clone());
        match doubt {
            Doubt::Proposal => {
                self.standing.not_sure().unwrap_or_else(|| Outcome::saying(Status::Done, choice::not_sure("")))
            }
            Doubt::Which(offered) => {
                self.standing.state.hold();
                Outcome::saying(Status::Ask, choice::did_you_mean(offered))
            }
        }
    }

    fn run_choice(&mut self, choice: &Choice, caution: &Caution, now: &ZonedDateTime) -> Outcome {
        let mut outcome = self.run(&choice.reading.program, caution, now);
        outcome.reply.extend(choice.passed_over.iter().map(choice::instead_of));
        if !choice.rivals.is_empty() {
            self.listed.clone_from(&choice.rivals);
            outcome.reply += &choice::or_did_you_mean(&self.listed);
        }
        outcome
    }

    fn run(&mut self, program: &Expr, caution: &Caution, now: &ZonedDateTime) -> Outcome {
        let (mut program, settings) = (program, self.world.home.settings());
        let mut terms = caution.terms(now, &settings);
        let doubt = self.standing.doubt.take();
        if let Some(Doubt::Which(offered)) = &doubt {
            match choice::response(program, offered) {
                Response::Chose(chosen) => (program, terms) = (chosen, Terms::new(now, &settings)),
                Response::Unrelated => {}
                Response::Refused => return Outcome::saying(Status::Done, "All right, I changed nothing.".into()),
                Response::Unclear => return self.ask(&Doubt::Which(offered.clone())),
            }
        }
        play(program, &mut self.standing.state, &mut self.world, terms)
    }
}

fn play(program: &Expr, conversation: &mut Conversation, world: &mut dyn Ledger, terms: Terms) -> Outcome {
    match lower(program) {
        Ok(request) => execute(&request, conversation, world, terms),
        Err(why) => Outcome::saying(Status::Failed, format!("That can't be run: {why}.")),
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

#[cfg(test)]
pub mod tests;
