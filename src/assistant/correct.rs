//! Putting the last turn right: listing its readings, taking it back, and remembering the correction.

use super::choice::Caution;
use super::session::{self, Kind};
use super::{Answer, Assistant, How, Label, Origin, Trace, window};
use crate::execute::Status;
use crate::language::{Expr, gloss};
use crate::parser::{Reading, Utterance};

const NO_TURN: &str = "There is no turn to correct yet.";

/// What a correction needs to know of the turn that it replaces.
pub struct LastTurn {
    /// What the parser was given. Empty for a command, whose words are not the user's.
    pub seen: Vec<Utterance>,
    /// The program that ran first.
    pub program: Expr,
}

/// A turn to choose a program for.
pub struct Review {
    /// The turn, after its context.
    pub turns: Vec<Utterance>,
    pub readings: Vec<Reading>,
    pub ran: Expr,
    /// Whether it can still be taken back and run anew.
    pub is_last: bool,
}

impl Assistant {
    /// The last turn or, counting `back` from it, one of those before that the user typed.
    pub fn review(&self, back: usize) -> Result<Review, String> {
        let settled = session::settled(self.records());
        let is_typed = |record: &&session::Record| {
            let is_given = |other: &session::Record| other.kind == Kind::Command && other.utterance == record.utterance;
            record.kind != Kind::Command && !(record.kind == Kind::Correction && self.records().iter().any(is_given))
        };
        let is_last = |at: usize| at + 1 == settled.len() && self.last_turn.is_some();
        let mut places = (0..settled.len()).rev().filter(|&at| is_last(at) || is_typed(&settled[at]));
        let at = places.nth(back).ok_or(NO_TURN)?;
        let (turns, readings) = if is_last(at) {
            self.last_readings()?
        } else {
            let turns = window(&session::turns(&settled[..=at]), settled[at].history);
            let parse = self.model.study(&turns).map_err(|error| format!("The parser failed: {error:#}."))?;
            (turns, parse.readings)
        };
        Ok(Review { turns, readings, ran: settled[at].program.clone(), is_last: is_last(at) })
    }

    /// Remembers the right program for an earlier turn. Later turns have built on that one, so nothing runs.
    pub fn teach(&mut self, turns: &[Utterance], ran: &Expr, program: Expr) -> Answer {
        let label = Label::new(turns, program, How::Corrected, ran, &self.model.id, &self.now());
        let kept = if self.corrections.is_unsaved { "Corrected for this chat only" } else { "Correction saved" };
        let reply = format!("{kept}, for the next time that you say it. What that turn did still stands.");
        Answer::report(self.corrections.add(label).map(|()| reply))
    }

    /// The last turn in its context, and the parser's readings of it.
    fn last_readings(&self) -> Result<(Vec<Utterance>, Vec<Reading>), String> {
        let last = self.last_turn.as_ref().ok_or(NO_TURN)?;
        let turns = if last.seen.is_empty() { window(&self.turns, self.history) } else { last.seen.clone() };
        let parse = self.model.study(&turns).map_err(|error| format!("The parser failed: {error:#}."))?;
        Ok((turns, parse.readings))
    }

    /// The correction that would stand in for the parser, if this line were said now.
    pub fn recall(&self, line: &str) -> Option<Trace> {
        let label = self.corrections.find(&self.context(line)?)?;
        Some(Trace::given(label.program.clone(), Origin::Recalled))
    }

    pub(super) fn list_readings(&mut self) -> Answer {
        let readings = match self.last_readings() {
            Ok((_, readings)) => readings,
            Err(why) => return Answer::aside(Status::Failed, why),
        };
        let ran = self.records().last().map(|record| &record.program);
        let row = |((number, Reading { program, .. }), chance): ((usize, &Reading), String)| {
            let mark = if Some(program) == ran { " (this ran)" } else { "" };
            format!("{number}. {chance} {} {program}{mark}\n", gloss(program))
        };
        let chances = super::percents(readings.iter().map(|reading| reading.confidence));
        let list: String = (1..).zip(&readings).zip(chances).map(row).collect();
        self.listed = readings.into_iter().map(|reading| reading.program).collect();
        Answer::aside(Status::Done, list + "Choose with /correct NUMBER, or write your own with /correct PROGRAM.")
    }

    /// Runs `program` as if the last turn had been understood so. What the wrong turn proposed is gone with its
    /// state, so a yes here can only agree to what had been shown before it.
    pub(super) fn correct(&mut self, program: Expr) -> Answer {
        let Some(last) = &self.last_turn else { return Answer::aside(Status::Failed, NO_TURN) };
        self.world.home.refresh();
        let took_back = match self.world.take_back_turn() {
            Ok(any) => any,
            Err(why) => return Answer::aside(Status::Failed, format!("I can't take back the last turn: {why}")),
        };
        let (now, mut notes) = (self.now(), Vec::new());
        if !last.seen.is_empty() {
            let label = Label::new(&last.seen, program.clone(), How::Corrected, &last.program, &self.model.id, &now);
            match self.corrections.add(label) {
                Ok(()) if self.corrections.is_unsaved => notes.push("Corrected for this chat only."),
                Ok(()) => notes.push("Correction saved."),
                Err(error) => self.warnings.push(format!("the correction holds for this turn only: {error:#}")),
            }
        }
        notes.extend(took_back.then_some("I took back what the last turn did."));
        self.standing.doubt.clone_from(&self.before_last_turn.doubt);
        self.standing.state.go_back_to(&self.before_last_turn.state, &mut self.world);
        let mut outcome = self.run(&program, &Caution::default(), &now);
        if !notes.is_empty() {
            outcome.reply.insert_str(0, &(notes.join(" ") + "\n"));
        }
        self.end_turn(Kind::Correction, outcome, Trace::given(program, Origin::User), Caution::default(), &now)
    }

    pub(super) fn forget(&mut self, number: usize) -> Answer {
        match self.corrections.remove(number) {
            Ok(label) => Answer::aside(Status::Done, format!("Removed the correction of \"{}\".", label.utterance)),
            Err(error) => Answer::aside(Status::Failed, format!("Nothing was removed: {error:#}.")),
        }
    }
}
