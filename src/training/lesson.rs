//! A dialogue as the network is taught it: token ids, the decoder's inputs, and the right answer at each step.

use std::ops::Range;
use std::panic::resume_unwind;

use fastrand::Rng;

use super::align::{Aligner, choose_place};
use super::dialogue::{Dialogue, Turn};
use super::omission::omit;
use super::world::Worlds;
use super::{Recipe, Supervision};
use crate::language::{Expr, Token, grammar, linearise_in};
use crate::neural::{Account, Cache, Memory, Network, Pass, Prediction, Sequence, StepInput, Target};
use crate::parser::{Choice, Known, MAX_HISTORY, Source, Symbols, Tokenised, Tokeniser, account, folded};

/// Any number of dialogues, with turns and steps numbered from 0.
#[derive(Debug, Clone, Default)]
pub struct Lesson {
    pub utterances: Vec<Sequence>,
    /// For each turn that is taught, the utterances that it sees.
    pub turns: Vec<Range<usize>>,
    pub steps: Vec<StepInput>,
    pub targets: Vec<Target>,
    /// For the unused-word head, with whether each of their tokens is unused, where that is known.
    pub accounts: Vec<Account>,
    pub unused: Vec<Option<bool>>,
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
        self.accounts
            .extend(other.accounts.into_iter().map(|account| Account { turn: account.turn + turns, ..account }));
        self.unused.extend(other.unused);
    }

    /// By teacher forcing.
    pub fn predict(&self, network: &Network, pass: &mut Pass) -> candle_core::Result<(Prediction, Memory)> {
        let encoded = network.encode(&self.utterances.iter().collect::<Vec<_>>(), pass)?;
        let memory = network.recall(&encoded, &self.turns, pass)?;
        Ok((network.step(&self.steps, &memory, &mut Cache::default(), pass)?, memory))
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
    /// A lesson for each dialogue, with the history, flags, hidden words and omissions that the recipe asks for. They are
    /// made on all cores, and are the same on any number of them.
    pub fn lessons(&self, dialogues: &[Dialogue], recipe: &Recipe, random: &mut Rng) -> Vec<Lesson> {
        let (worlds, unknown) = (recipe.flags.then(|| Worlds::new(dialogues)), self.tokeniser.unknown());
        let lesson = |&(at, seed): &(usize, u64)| {
            let mut random = Rng::with_seed(seed);
            let history =
                if recipe.history == 0 || random.bool() { recipe.history } else { random.usize(1..=MAX_HISTORY) };
            // Each has its own generator, so that switching one off leaves the rest as they were.
            let (mut world, mut omissions) = (random.fork(), random.fork());
            let known = worlds.as_ref().map_or_else(Known::default, |worlds| worlds.draw(at, &mut world));
            let mut hides = |word: &str| random.f32() < recipe.word_dropout && folded(word).is_some();
            let tokenise = |turn: &Turn| self.tokeniser.tokenise(&turn.utterance).flagged(&known);
            let tokenised = dialogues[at].iter().map(|turn| tokenise(turn).hiding(unknown, &mut hides));
            self.assemble(&dialogues[at], tokenised.collect(), history, recipe.unused_head.then_some(&mut omissions))
        };
        let seeds: Vec<(usize, u64)> = (0..dialogues.len()).map(|at| (at, random.u64(..))).collect();
        let share = seeds.len().div_ceil(std::thread::available_parallelism().map_or(1, usize::from)).max(1);
        std::thread::scope(|scope| {
            let start = |seeds| scope.spawn(move || <[_]>::iter(seeds).map(lesson).collect::<Vec<_>>());
            let threads: Vec<_> = seeds.chunks(share).map(start).collect();
            threads.into_iter().flat_map(|thread| thread.join().unwrap_or_else(|why| resume_unwind(why))).collect()
        })
    }

    /// Each turn sees `history` earlier ones. One whose program can't be written from what it sees is only context.
    pub fn lesson(&self, dialogue: &[Turn], history: usize) -> Lesson {
        let tokenised = dialogue.iter().map(|turn| self.tokeniser.tokenise(&turn.utterance));
        self.assemble(dialogue, tokenised.collect(), history, None)
    }

    fn assemble(
        &self,
        dialogue: &[Turn],
        tokenised: Vec<Tokenised>,
        history: usize,
        mut omissions: Option<&mut Rng>,
    ) -> Lesson {
        let mut lesson = Lesson::default();
        for (at, turn) in dialogue.iter().enumerate() {
            let (seen, text) = (at.saturating_sub(history)..at + 1, &turn.utterance.text);
            let source = Source::new(&tokenised[seen.clone()].iter().collect::<Vec<_>>());
            let Some(program) = &turn.program else { continue };
            let Some(mut taught) = self.teach(text, program, &source) else { continue };
            if let Some(random) = &mut omissions {
                self.teach_head(&mut taught, text, program, &source, random);
            }
            lesson.extend(Lesson { turns: vec![seen], ..taught });
        }
        let needed = lesson.turns.last().map_or(0, |seen| seen.end);
        Lesson { utterances: tokenised.into_iter().take(needed).map(|turn| turn.sequence).collect(), ..lesson }
    }

    /// The program leaves no word unused. Without one of its clauses, it leaves that clause's.
    fn teach_head(&self, lesson: &mut Lesson, text: &str, program: &Expr, source: &Source, random: &mut Rng) {
        lesson.accounts.push(account(0, program, source, self.symbols));
        lesson.unused.extend(source.current().map(|token| source.is_word(token).then_some(false)));
        if let Some(omission) = self.aligner.and_then(|(aligner, _)| omit(text, program, aligner, random)) {
            let mut labels = omission.words.into_iter().map(|(_, label)| label);
            lesson.accounts.push(account(0, &omission.program, source, self.symbols));
            lesson.unused.extend(source.current().map(|token| source.is_word(token).then(|| labels.next()?)?));
        }
    }

    fn teach(&self, text: &str, program: &Expr, source: &Source) -> Option<Lesson> {
        let (mut lesson, mut progress) = (Lesson::default(), self.symbols.start());
        let mut priors = self.priors(text, program, source).into_iter();
        for token in linearise_in(self.symbols.grammar, program).ok()? {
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
                lesson.targets.push(Target { generate, copy, attend, mean_of: None });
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
