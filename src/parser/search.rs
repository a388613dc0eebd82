//! Beam search, masked by the grammar. A program's score is its probability under the unmasked mixture.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::Result;

use super::{Choice, Progress, Reading, Search, Source, Step, Symbols, Unused};
use crate::language::{Expr, Symbol, Token, assemble, grammar};
use crate::neural::{Cache, Memory, Network, Pass};

const BEAM: usize = 4;
/// A program this much less likely than the leader is dropped, so a clear turn costs no more than greedy search.
const HOPELESS: f32 = 0.002;
/// The beam and the cut-off of a wide search.
const WIDE: (usize, f32) = (9, 1e-7);
/// How many of a step's options a wide search reports.
const OPTIONS: usize = 5;
/// Over twice the longest plan that is taught.
const MAX_STEPS: usize = 160;

/// The network's answer at one step.
struct Row {
    vocabulary: Vec<f32>,
    attention: Vec<f32>,
    p_gen: f32,
}

#[derive(Clone)]
struct Hypothesis {
    progress: Progress,
    /// Each with the row that it was chosen from.
    choices: Vec<(Choice, usize)>,
    log_probability: f32,
}

/// The search for one turn.
struct Beam<'a> {
    source: &'a Source<'a>,
    live: Vec<Hypothesis>,
    finished: Vec<Hypothesis>,
}

/// The readings of each turn of `memory`, best first and never none. Each confidence is the network's own probability.
pub fn search(
    network: &Network,
    memory: &Memory,
    sources: &[Source],
    symbols: &Symbols,
    how: Search,
    pass: &mut Pass,
) -> Result<Vec<Vec<Reading>>> {
    let start = Hypothesis { progress: symbols.start(), choices: Vec::new(), log_probability: 0.0 };
    let beam = |source| Beam { source, live: vec![start.clone()], finished: Vec::new() };
    let (mut beams, mut cache, mut rows) = (Vec::from_iter(sources.iter().map(beam)), Cache::default(), Vec::new());
    for _ in 0..MAX_STEPS {
        let mut first = rows.len();
        let live = beams.iter().enumerate().flat_map(|(turn, beam)| beam.live.iter().map(move |open| (turn, open)));
        let inputs: Vec<_> =
            live.zip(first..).map(|((turn, open), row)| open.progress.input(turn, row, symbols)).collect();
        if inputs.is_empty() {
            break;
        }
        let answer = network.step(&inputs, memory, &mut cache, pass)?;
        let answers = answer.vocabulary.to_vec2()?.into_iter().zip(answer.attention.to_vec2()?);
        let answers = answers.zip(answer.p_gen.flatten_all()?.to_vec1()?);
        for (((vocabulary, mut attention), p_gen), input) in answers.zip(&inputs) {
            attention.truncate(sources[input.turn].size());
            rows.push(Row { vocabulary, attention, p_gen: if how == Search::WithoutPointer { 1.0 } else { p_gen } });
        }
        for beam in &mut beams {
            let own = first..first + beam.live.len();
            first = own.end;
            beam.advance(&rows, own, symbols, how);
        }
    }
    Ok(beams.into_iter().map(|beam| beam.readings(&rows, symbols, how)).collect())
}

impl Beam<'_> {
    /// `own` are the rows with the answers to what is live.
    fn advance(&mut self, rows: &[Row], own: Range<usize>, symbols: &Symbols, how: Search) {
        let (beam, hopeless) = if how == Search::Wide { WIDE } else { (BEAM, HOPELESS) };
        let (live, mut candidates) = (std::mem::take(&mut self.live), Vec::new());
        for (open, row) in live.iter().zip(own) {
            let options = options(&open.progress, &rows[row], self.source, symbols).into_iter();
            let options =
                options.filter(|(choice, _)| how != Search::WithoutPointer || !matches!(choice, Choice::First(_)));
            candidates.extend(options.map(|(choice, p)| (open.log_probability + p.max(1e-30).ln(), open, choice, row)));
        }
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
        let scores = self.finished.iter().map(|done| done.log_probability).chain(candidates.first().map(|best| best.0));
        let floor = scores.fold(f32::NEG_INFINITY, f32::max) + hopeless.ln();
        for (log_probability, open, choice, row) in candidates.into_iter().take(beam).filter(|c| c.0 >= floor) {
            let Some(progress) = open.progress.then(choice, row) else { continue };
            let list = if progress.cursor.is_done() { &mut self.finished } else { &mut self.live };
            list.push(Hypothesis {
                progress,
                choices: [&open.choices[..], &[(choice, row)]].concat(),
                log_probability,
            });
        }
    }

    fn readings(mut self, rows: &[Row], symbols: &Symbols, how: Search) -> Vec<Reading> {
        self.finished.sort_by(|a, b| b.log_probability.total_cmp(&a.log_probability));
        let mut readings: Vec<Reading> = Vec::new();
        for reading in self.finished.iter().filter_map(|done| read(done, rows, self.source, symbols, how)) {
            // A word that stands twice gives the same program twice.
            match readings.iter_mut().find(|other| other.program == reading.program) {
                Some(other) => other.confidence += reading.confidence,
                None => readings.push(reading),
            }
        }
        readings.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
        if readings.is_empty() {
            let program = Expr::atom("unsupported");
            readings.push(Reading { program, confidence: 0.0, steps: Vec::new(), unused: Unused::default() });
        }
        readings
    }
}

/// What the grammar allows next, each with its probability.
fn options(progress: &Progress, row: &Row, source: &Source, symbols: &Symbols) -> Vec<(Choice, f32)> {
    let copy = |token: usize| (1.0 - row.p_gen) * row.attention[token];
    let generate = |choice: Choice| Some((choice, row.p_gen * row.vocabulary[symbols.output(choice)?]));
    if let Some(Choice::First(first)) = progress.last {
        return source.ends(first).map(|token| (Choice::Last(token), copy(token))).collect();
    }
    let mut options = Vec::new();
    for symbol in progress.cursor.allowed() {
        match symbol {
            Symbol::Form(form) => options.extend(generate(Choice::Form(form))),
            Symbol::Close => options.extend(generate(Choice::Close)),
            Symbol::Text => options.extend(source.starts().map(|token| (Choice::First(token), copy(token)))),
            Symbol::Number => {
                let generated = symbols.numbers().iter().map(|&(number, at)| (number, row.p_gen * row.vocabulary[at]));
                let mut numbers: BTreeMap<u32, f32> = generated.collect();
                source.numbers().for_each(|(token, number)| *numbers.entry(number).or_default() += copy(token));
                options.extend(numbers.into_iter().map(|(number, p)| (Choice::Number(number), p)));
            }
        }
    }
    options
}

fn label(choice: Choice, source: &Source) -> String {
    match choice {
        Choice::Form(form) => grammar().forms[form].name.clone(),
        Choice::Close => ")".to_owned(),
        Choice::Number(number) => number.to_string(),
        Choice::First(token) => format!("\"{}", source.cut(token, token)),
        Choice::Last(token) => format!("{}\"", source.cut(token, token)),
    }
}

fn read(done: &Hypothesis, rows: &[Row], source: &Source, symbols: &Symbols, how: Search) -> Option<Reading> {
    let (mut tokens, mut steps, mut first, mut progress) = (Vec::new(), Vec::new(), 0, symbols.start());
    for &(choice, at) in &done.choices {
        let (row, mut likeliest) = (&rows[at], Vec::new());
        if how == Search::Wide {
            likeliest = options(&progress, row, source, symbols);
            likeliest.sort_by(|a, b| b.1.total_cmp(&a.1));
            progress = progress.then(choice, at)?;
        }
        let options = likeliest.into_iter().take(OPTIONS).map(|(choice, p)| (label(choice, source), p)).collect();
        let (token, copied) = match choice {
            Choice::Form(form) => (Some(Token::Form(form)), None),
            Choice::Close => (Some(Token::Close), None),
            Choice::Number(number) => {
                let generated = symbols.output(choice).map_or(0.0, |at| row.p_gen * row.vocabulary[at]);
                let typed = source.numbers().filter(|&(_, typed)| typed == number);
                let copied = (1.0 - row.p_gen) * typed.map(|(token, _)| row.attention[token]).sum::<f32>();
                (Some(Token::Number(number)), (copied > generated).then(|| number.to_string()))
            }
            Choice::First(token) => {
                first = token;
                (None, None)
            }
            Choice::Last(token) => {
                let text = source.cut(first, token).to_owned();
                (Some(Token::Text(text.clone())), Some(text))
            }
        };
        tokens.extend(token);
        steps.push(Step {
            token: label(choice, source),
            p_gen: row.p_gen,
            attention: row.attention.clone(),
            copied,
            options,
        });
    }
    Some(Reading {
        program: assemble(symbols.grammar, &tokens)?,
        confidence: done.log_probability.exp(),
        steps,
        unused: Unused::default(),
    })
}
