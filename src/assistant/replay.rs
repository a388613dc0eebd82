//! Going through a saved conversation again: in a scratch world, or to take it up where it stopped.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::correct::LastTurn;
use super::home::{Rehearsal, Scratch};
use super::session::{self, Kind, Record};
use super::{Answer, Assistant, Clock, Model, Origin, Standing, Trace, percent, play, sources, window};
use crate::language::gloss;
use crate::parser::MAX_HISTORY;

/// A saved conversation, and the world that it starts from. Nothing that it does leaves memory.
pub struct Replay {
    pub title: String,
    /// Never empty.
    pub records: Vec<Record>,
    pub world: Scratch,
    pub model: Model,
    /// Whether the model reads each turn afresh, where otherwise the saved programs run.
    pub live: bool,
    /// The folder in which a branch is saved.
    pub branches: Option<PathBuf>,
}

impl Replay {
    /// The conversation after so many lines, with the answer to each.
    pub fn play(&self, lines: usize) -> (Assistant, Vec<Answer>) {
        let records = &self.records[..lines.min(self.records.len())];
        let Record { moment, history, .. } = &self.records[0];
        let (world, clock) = (Box::new(self.world.clone()), Clock::Frozen(moment.0.clone()));
        let mut assistant = Assistant::new(self.model.clone(), world, clock, None, MAX_HISTORY.min(*history));
        let answers = records.iter().map(|record| assistant.enact(record, self.live)).collect();
        assistant.session.folder.clone_from(&self.branches);
        (assistant, answers)
    }

    /// If the last of so many lines asks for it, how that reads with nothing, with the situation and with the history.
    /// Each is a title, a program with its probability, and where the attention went.
    pub fn comparison(&self, lines: usize) -> Vec<Vec<String>> {
        if !lines.checked_sub(1).and_then(|at| self.records.get(at)).is_some_and(|record| record.compare) {
            return Vec::new();
        }
        let (before, _) = self.play(lines - 1);
        let turns = before.subject(&self.records[lines - 1].utterance).unwrap_or_default();
        let column = |(title, trace): (String, Trace)| {
            let shares = sources(&trace).map(|(name, share)| format!("{name} {}", percent(share)));
            [vec![title, format!("{} {}", trace.program, percent(trace.confidence))], shares.into()].concat()
        };
        before.model.compare(&turns, before.history).into_iter().flatten().take(3).map(column).collect()
    }

    /// How many of the saved replies come out the same in this world.
    pub fn fidelity(&self) -> usize {
        let answers = self.play(self.records.len()).1;
        answers.iter().zip(&self.records).filter(|(answer, record)| answer.reply == record.reply).count()
    }
}

impl Record {
    /// The line as it was typed.
    pub fn line(&self) -> String {
        match self.kind {
            Kind::Turn | Kind::Recalled => self.utterance.clone(),
            Kind::Command if self.utterance == "undo" => "/undo".into(),
            Kind::Command => format!("/run {}", self.program),
            Kind::Correction => format!("/correct {}", self.program),
        }
    }

    /// Whether an answer has this program, and names words as unused if the record does.
    pub fn is_read_as(&self, answer: &Answer) -> bool {
        let names_them = self.caution.unused.is_empty() || !answer.unused.is_empty();
        names_them && answer.trace.as_ref().is_some_and(|trace| trace.program == self.program)
    }

    /// How an answer departs from this record, if it does.
    pub fn departure(&self, answer: &Answer) -> Option<String> {
        if !self.is_read_as(answer) {
            return Some(format!("The session expects: {} {}", gloss(&self.program), self.program));
        }
        (!self.reply.is_empty() && self.reply != answer.reply).then(|| format!("At the time: {}", self.reply))
    }
}

impl Assistant {
    fn enact(&mut self, record: &Record, live: bool) -> Answer {
        (self.clock, self.history) = (Clock::Frozen(record.moment.0.clone()), record.history.min(MAX_HISTORY));
        self.point_again(record.pointing.as_ref(), &record.moment.0);
        self.session.pointing.clone_from(&record.pointing);
        let origin = match record.kind {
            Kind::Correction => return self.correct(record.program.clone()),
            Kind::Turn if live => return self.say(&record.utterance),
            Kind::Turn => Origin::Network,
            Kind::Recalled => Origin::Recalled,
            Kind::Command => Origin::User,
        };
        self.world.home.refresh();
        let now = self.begin_turn(&record.utterance);
        let seen = if record.kind == Kind::Command { Vec::new() } else { window(&self.turns, self.history) };
        self.last_turn = Some(LastTurn { seen, program: record.program.clone() });
        let outcome = match &record.caution.doubt {
            Some(doubt) => self.ask(doubt),
            None => self.run(&record.program, &record.caution, &now),
        };
        let trace = Trace { confidence: record.confidence, ..Trace::given(record.program.clone(), origin) };
        self.end_turn(record.kind, outcome, trace, record.caution.clone(), &now)
    }

    /// Takes up the chat saved in `file`, and goes on in that file. Whatever `waiting` then returns must be shown
    /// before the next turn.
    pub fn resume(&mut self, file: &Path) -> Result<()> {
        let records = session::read(file, &mut self.warnings)?;
        let (settled, settings) = (session::settled(&records), self.world.home.settings());
        self.turns = session::turns(&settled);
        for record in settled {
            self.point_again(record.pointing.as_ref(), &record.moment.0);
            // The home holds the changes already, so the turns are only rehearsed, for what they leave in play.
            let mut rehearsal = Rehearsal { home: &self.world, changed: false };
            let state = &mut self.standing.state;
            let status =
                play(&record.program, state, &mut rehearsal, record.caution.terms(&record.moment.0, &settings)).status;
            if rehearsal.changed || record.caution.doubt.is_some() || record.status.is_some_and(|saved| saved != status)
            {
                self.standing = Standing::default();
            }
        }
        self.session.reopen(file, records).with_context(|| format!("can't write to {}", file.display()))
    }

    /// The lines of this conversation so far.
    pub fn records(&self) -> &[Record] {
        self.session.records()
    }
}
