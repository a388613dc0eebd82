//! The course of a parser without a grammar: its vocabularies, and its lessons.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use fastrand::Rng;

use super::notation::{strings, whole_words};
use super::parser::{END, HOLE, UNKNOWN, Vocabulary, Written, places, tokenise};
use super::{Example, Program, WordAligner, evaluate, read};
use crate::neural::{DecoderKind, Design, EncoderKind, Joined, Pass, Shape, Target, Weights};
use crate::parser::{Description, FEATURES, Model, Source, Tokenised, Tokeniser, uncased};
use crate::training::base::Base;
use crate::training::course::Course;
use crate::training::lesson::{self, Lesson};
use crate::training::{Arch, Recipe, Supervision};

pub struct WordwiseCourse<'a> {
    recipe: &'a Recipe,
    dialogues: Vec<Vec<Example>>,
    dev: Option<Vec<Vec<Example>>>,
    tokeniser: Tokeniser,
    vocabulary: Vocabulary,
    aligner: Option<WordAligner>,
}

/// Only the decoder without input feeding has coverage.
fn is_fed(recipe: &Recipe) -> bool {
    matches!(recipe.arch, Arch::Bert2seq | Arch::Coarse2fine) && recipe.input_feeding && !recipe.coverage
}

fn design(recipe: &Recipe) -> Design {
    let (encoder, decoder) = match recipe.arch {
        Arch::Assistant => (EncoderKind::Bert, DecoderKind::Transformer),
        Arch::Rnn => (EncoderKind::Lstm, DecoderKind::Lstm),
        Arch::Transformer => (EncoderKind::Transformer, DecoderKind::Transformer),
        Arch::Bert2seq | Arch::Coarse2fine if is_fed(recipe) => (EncoderKind::Bert, DecoderKind::Luong),
        Arch::Bert2seq | Arch::Coarse2fine => (EncoderKind::Bert, DecoderKind::Lstm),
        Arch::T5 => (EncoderKind::T5, DecoderKind::T5),
    };
    let conversation = match encoder {
        _ if recipe.history == 0 => Joined::Nowhere,
        EncoderKind::Lstm | EncoderKind::Transformer => Joined::Encoder,
        EncoderKind::Bert | EncoderKind::T5 => Joined::Decoder,
    };
    Design {
        encoder,
        decoder,
        conversation,
        pointer: recipe.pointer,
        coverage: recipe.coverage,
        wordwise: true,
        ..Design::default()
    }
}

fn pairs(dialogues: &[Vec<Example>]) -> impl Iterator<Item = (&str, &Program)> {
    dialogues.iter().flatten().filter_map(|turn| Some((turn.text.as_str(), turn.program.as_ref()?)))
}

/// Every token of the programs. With a pointer, not the words that only ever stand in a string and in its utterance.
fn symbols(dialogues: &[Vec<Example>], recipe: &Recipe) -> Vec<String> {
    let mut tokens = BTreeSet::new();
    for (text, program) in pairs(dialogues) {
        let (said, strings) = (whole_words(text), strings(&program.tokens));
        let copied = |at: &usize| {
            strings.iter().any(|string| string.contains(at))
                && said.iter().any(|word| text[word.clone()] == program.tokens[*at])
        };
        tokens.extend(
            (0..program.tokens.len()).filter(|at| !recipe.pointer || !copied(at)).map(|at| program.tokens[at].as_str()),
        );
    }
    let hole = (recipe.arch == Arch::Coarse2fine).then_some(HOLE);
    [END, UNKNOWN].into_iter().chain(hole).chain(tokens).map(str::to_owned).collect()
}

/// An encoder to train from scratch, on the words that were said more than once.
fn scratch(dialogues: &[Vec<Example>], recipe: &Recipe) -> Base {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for Example { text, .. } in dialogues.iter().flatten() {
        whole_words(text).into_iter().for_each(|word| *counts.entry(uncased(&text[word])).or_default() += 1);
    }
    let usable = |word: &str| !word.is_empty() && !word.contains(char::is_whitespace);
    let known = counts.iter().filter(|(word, count)| **count > 1 && usable(word)).map(|(word, _)| word.as_str());
    let words = ["[UNK]", "[CLS]", "[SEP]"].into_iter().chain(known).collect::<Vec<_>>().join("\n");
    Base { stack: recipe.encoder, words, weights: Weights::default() }
}

impl<'a> WordwiseCourse<'a> {
    /// With the untrained model.
    pub fn plan(recipe: &'a Recipe) -> Result<(Box<dyn Course + 'a>, Model)> {
        let (mut dialogues, dev) = (read(&recipe.data)?, recipe.dev.as_ref().map(|file| read(&[file])).transpose()?);
        if recipe.history == 0 {
            dialogues = dialogues.into_iter().flatten().map(|turn| vec![turn]).collect();
        }
        let (design, symbols) = (design(recipe), symbols(&dialogues, recipe));
        eprintln!("{} examples, written word by word with {} symbols", pairs(&dialogues).count(), symbols.len());
        let base = match design.encoder {
            EncoderKind::Bert => Base::bert(&recipe.base, recipe.encoder_layers)?,
            EncoderKind::T5 => Base::t5(&recipe.base, &symbols)?,
            EncoderKind::Lstm | EncoderKind::Transformer => scratch(&dialogues, recipe),
        };
        let tokeniser = Tokeniser::new(&base.words)?;
        let shape = Shape {
            encoder: base.stack,
            decoder: if design.decoder == DecoderKind::T5 { base.stack } else { recipe.decoder },
            words: tokeniser.size(),
            features: FEATURES,
            history: recipe.history,
            inputs: symbols.len(),
            outputs: symbols.len(),
            design,
        };
        let aligner = (recipe.supervise != Supervision::None).then(|| WordAligner::train(pairs(&dialogues)));
        let course = Self { recipe, dialogues, dev, tokeniser, vocabulary: Vocabulary::new(&symbols), aligner };
        let description = Description::new(shape, symbols);
        Ok((Box::new(course), Model { description, words: base.words.into(), weights: base.weights }))
    }

    /// Words to treat as never seen, so that such words are copied: those of some strings or, where a corpus has no
    /// quotes, some tokens.
    fn hidden<'b>(&self, dialogue: &'b [Example], random: &mut Rng) -> BTreeSet<&'b str> {
        let mut hidden = BTreeSet::new();
        for Program { tokens, .. } in dialogue.iter().filter_map(|turn| turn.program.as_ref()) {
            let mut parts = strings(tokens);
            if parts.is_empty() {
                parts.extend((0..tokens.len()).map(|at| at..at + 1));
            }
            parts.retain(|_| self.recipe.pointer && random.f32() < self.recipe.hide_words);
            hidden.extend(parts.into_iter().flat_map(|part| &tokens[part]).map(String::as_str));
        }
        hidden
    }

    fn lesson(&self, dialogue: &[Example], random: &mut Rng) -> Lesson {
        let turns = dialogue.iter().enumerate().map(|(at, turn)| tokenise(&self.tokeniser, &turn.text, at > 0));
        let (turns, hidden): (Vec<Tokenised>, _) = (turns.collect(), self.hidden(dialogue, random));
        let mut lesson = Lesson::default();
        for (at, turn) in dialogue.iter().enumerate() {
            let (seen, Some(program)) = (at.saturating_sub(self.recipe.history)..at + 1, &turn.program) else {
                continue;
            };
            let source = Source::new(&turns[seen.clone()].iter().collect::<Vec<_>>());
            lesson.extend(Lesson { turns: vec![seen], ..self.teach(&turn.text, program, &source, &hidden) });
        }
        for turn in &turns {
            let (source, mut sequence) = (Source::new(&[turn]), turn.sequence.clone());
            // A pretrained vocabulary spells any word in pieces.
            if matches!(self.recipe.arch, Arch::Rnn | Arch::Transformer) {
                let unseen = source.starts().filter(|&token| hidden.contains(source.cut(token, token)));
                unseen.for_each(|token| sequence.ids[token] = self.tokeniser.unknown());
            }
            lesson.utterances.push(sequence);
        }
        lesson
    }

    fn teach(&self, text: &str, program: &Program, source: &Source, hidden: &BTreeSet<&str>) -> Lesson {
        let places = if self.recipe.pointer { places(source) } else { BTreeMap::new() };
        let (mut lesson, mut written, priors) =
            (Lesson::default(), Written::default(), self.priors(text, program, source));
        let holes = if self.recipe.arch == Arch::Coarse2fine { program.holes() } else { Vec::new() };
        let order = order(program, &holes);
        let mean_of = self.recipe.attention_mean.then_some(order.len());
        for (row, (token, at)) in order.into_iter().enumerate() {
            let copy = places.get(token).cloned().unwrap_or_default();
            let known = self.vocabulary.get(token).filter(|_| copy.is_empty() || !hidden.contains(token));
            let symbol = known.unwrap_or(self.vocabulary.unknown());
            lesson.steps.push(written.input(0, row));
            written.push(token, symbol, &copy, row);
            // Where the same attention has to point, it can't also be spread.
            let is_free = copy.is_empty() || is_fed(self.recipe);
            let attend = at.and_then(|at| priors.get(at)).filter(|_| is_free).cloned().unwrap_or_default();
            let generate = known.or(copy.is_empty().then_some(symbol));
            lesson.targets.push(Target { generate, copy, attend, mean_of });
        }
        lesson
    }

    /// For each token of the program, the source tokens that it should attend to.
    fn priors(&self, text: &str, program: &Program, source: &Source) -> Vec<Vec<usize>> {
        let Some(aligner) = &self.aligner else { return Vec::new() };
        let (alignment, words) = (aligner.align(text, program), &whole_words(text));
        let links = if self.recipe.supervise == Supervision::Token { alignment.tokens } else { alignment.spans };
        let pieces = |word: &usize| {
            let word = &words[*word];
            source.current().filter(move |&token| source.bytes(token) == *word)
        };
        links.iter().map(|words| words.iter().flat_map(pieces).collect()).collect()
    }
}

/// The sketch and then each hole's tokens, in the order written, each with its place in the program.
fn order<'a>(program: &'a Program, holes: &[std::ops::Range<usize>]) -> Vec<(&'a str, Option<usize>)> {
    let (token, mut order, mut from) = (|at: usize| (program.tokens[at].as_str(), Some(at)), Vec::new(), 0);
    for hole in holes {
        order.extend((from..hole.start).map(token).chain([(HOLE, Some(hole.start))]));
        from = hole.end;
    }
    order.extend((from..program.tokens.len()).map(token).chain([(END, None)]));
    order.extend(holes.iter().flat_map(|hole| hole.clone().map(token).chain([(END, None)])));
    order
}

impl Course for WordwiseCourse<'_> {
    fn batches(&self, epoch: usize) -> Vec<Vec<Lesson>> {
        let (mut random, mut order) = (self.recipe.random(epoch), self.dialogues.iter().collect::<Vec<_>>());
        random.shuffle(&mut order);
        lesson::batches(order.into_iter().map(|dialogue| self.lesson(dialogue, &mut random)), self.recipe)
    }

    fn finish(&self, model: Model, _: &Pass) -> Result<Model> {
        Ok(model)
    }

    fn score(&self, model: Model, pass: &Pass) -> Result<Option<f32>> {
        self.dev.as_ref().map(|dev| Ok(evaluate(model, dev, self.recipe.history, pass)?.exact_match)).transpose()
    }
}
