//! A dialogue as the network is taught it: token ids, the decoder's inputs, and the right answer at each step.

use std::ops::Range;

use super::align::{Aligner, choose_place};
use super::dialogue::Turn;
use super::{Recipe, Supervision};
use crate::language::{Expr, Token, grammar, linearise};
use crate::neural::{Cache, Network, Pass, Prediction, Sequence, StepInput, Target};
use crate::parser::{Choice, Progress, Source, Symbols, Tokenised, Tokeniser};

/// Any number of dialogues, with turns and steps numbered from 0.
#[derive(Debug, Clone, Default)]
pub struct Lesson {
    pub utterances: Vec<Sequence>,
    /// For each turn that is taught, the utterances that it sees.
    pub turns: Vec<Range<usize>>,
    pub steps: Vec<StepInput>,
    pub targets: Vec<Target>,
}

/// Makes lessons.
pub struct Teacher<'a> {
    pub tokeniser: &'a Tokeniser,
    pub symbols: &'a Symbols,
    /// What attention is taught from, and how.
    pub aligner: Option<(&'a Aligner, Supervision)>,
}

impl Lesson {
    pub fn turns(&self) -> usize {
        self.turns.len()
    }

    pub fn tokens(&self) -> usize {
        self.utterances.iter().map(|utterance| utterance.ids.len()).sum()
    }

    pub fn extend(&mut self, other: Self) {
        let (utterances, turns, steps) = (self.utterances.len(), self.turns.len(), self.steps.len());
        self.utterances.extend(other.utterances);
        self.turns.extend(other.turns.into_iter().map(|seen| seen.start + utterances..seen.end + utterances));
        self.steps.extend(other.steps.into_iter().map(|step| StepInput {
            turn: step.turn + turns,
            path: step.path.iter().map(|row| row + steps).collect(),
            ..step
        }));
        self.targets.extend(other.targets);
    }

    /// By teacher forcing.
    pub fn predict(&self, network: &Network, pass: &mut Pass) -> candle_core::Result<Prediction> {
        let encoded = network.encode(&self.utterances.iter().collect::<Vec<_>>(), pass)?;
        network.step(&self.steps, &network.recall(&encoded, &self.turns, pass)?, &mut Cache::default(), pass)
    }
}

/// Each batch has one lesson a thread, of about equal size.
pub fn batches(lessons: impl Iterator<Item = Lesson>, recipe: &Recipe) -> Vec<Vec<Lesson>> {
    let mut lessons = lessons.peekable();
    let mut batches = Vec::new();
    while lessons.peek().is_some() {
        let (mut chosen, mut tokens) = (Vec::new(), 0);
        while let Some(lesson) = lessons.next_if(|_| tokens < recipe.batch_tokens) {
            tokens += lesson.tokens();
            chosen.push(lesson);
        }
        chosen.sort_by_key(|lesson| std::cmp::Reverse(lesson.tokens()));
        let mut shares = vec![Lesson::default(); recipe.threads];
        for lesson in chosen {
            shares.sort_by_key(Lesson::tokens);
            shares[0].extend(lesson);
        }
        shares.retain(|share| share.turns() > 0);
        batches.extend((!shares.is_empty()).then_some(shares));
    }
    batches
}

impl Teacher<'_> {
    /// Each turn sees `history` earlier ones. One whose program can't be written from what it sees is only context.
    pub fn lesson(&self, dialogue: &[Turn], history: usize) -> Lesson {
        let tokenised: Vec<Tokenised> = dialogue.iter().map(|turn| self.tokeniser.tokenise(&turn.utterance)).collect();
        let mut lesson = Lesson::default();
        for (at, turn) in dialogue.iter().enumerate() {
            let seen = at.saturating_sub(history)..at + 1;
            let source = Source::new(&tokenised[seen.clone()].iter().collect::<Vec<_>>());
            let taught = turn.program.as_ref().and_then(|program| self.teach(&turn.utterance.text, program, &source));
            if let Some(taught) = taught {
                lesson.extend(Lesson { turns: vec![seen], ..taught });
            }
        }
        let needed = lesson.turns.last().map_or(0, |seen| seen.end);
        Lesson { utterances: tokenised.into_iter().take(needed).map(|turn| turn.sequence).collect(), ..lesson }
    }

    fn teach(&self, text: &str, program: &Expr, source: &Source) -> Option<Lesson> {
        let (mut lesson, mut progress) = (Lesson::default(), Progress::default());
        let mut priors = self.priors(text, program, source).into_iter();
        for token in linearise(program).ok()? {
            let choices = match &token {
                Token::Form(form) => vec![Choice::Form(*form)],
                Token::Close => vec![Choice::Close],
                Token::Number(number) => vec![Choice::Number(*number)],
                Token::Text(string) => {
                    let (first, last) =
                        choose_place(&grammar().forms[progress.cursor.parent()?].name, source.find(string))?;
                    vec![Choice::First(first), Choice::Last(last)]
                }
            };
            let prior = if token == Token::Close { None } else { priors.next() };
            for choice in choices {
                let copy = match choice {
                    Choice::First(token) | Choice::Last(token) => vec![token],
                    Choice::Number(number) => source.numbers().filter(|typed| typed.1 == number).map(|t| t.0).collect(),
                    Choice::Form(_) | Choice::Close => Vec::new(),
                };
                let generate = self.symbols.output(choice);
                (generate.is_some() || !copy.is_empty()).then_some(())?;
                // Where attention has to point, it can't also be spread.
                let attend = prior.clone().filter(|_| copy.is_empty()).unwrap_or_default();
                let row = lesson.steps.len();
                lesson.steps.push(progress.input(0, row, self.symbols));
                lesson.targets.push(Target { generate, copy, attend });
                progress = progress.then(choice, row)?;
            }
        }
        Some(lesson)
    }

    /// For each node of the program, the source tokens of its sub-program's span; for the sketch, those left over.
    /// A program of one word is left free to look at the context that decides it.
    fn priors(&self, text: &str, program: &Expr, source: &Source) -> Vec<Vec<usize>> {
        let taught = self.aligner.filter(|&(_, how)| how != Supervision::None && !program.args().is_empty());
        let Some((aligner, how)) = taught else { return Vec::new() };
        let spans = aligner.spans(text, program);
        let tokens = |keep: &dyn Fn(usize) -> bool| -> Vec<usize> {
            let words = source.current().filter(|&token| !source.bytes(token).is_empty());
            words.filter(|&token| keep(source.bytes(token).start)).collect()
        };
        if how == Supervision::Token {
            let own = |words: Vec<Range<usize>>| tokens(&|byte| words.iter().any(|word| word.contains(&byte)));
            return program.nodes().into_iter().map(|node| own(aligner.words(text, program, node))).collect();
        }
        let inside = |span: &Option<Range<usize>>, byte: usize| span.as_ref().is_some_and(|span| span.contains(&byte));
        let prior = |node: &Expr| match spans
            .iter()
            .find(|(part, _)| part.nodes().into_iter().any(|inner| std::ptr::eq(inner, node)))
        {
            Some((_, span)) => tokens(&|byte| inside(span, byte)),
            None => tokens(&|byte| !spans.iter().any(|(_, span)| inside(span, byte))),
        };
        program.nodes().into_iter().map(prior).collect()
    }
}
