//! The decoder's vocabulary, and how a program in the making is shown to it. Search and training both go through here.

use std::collections::HashMap;

use crate::language::{Cursor, Grammar, Symbol, grammar, grammar_of};
use crate::neural::StepInput;

const CLOSE: &str = ")";

/// What only the decoder's input has, numbered after its outputs.
#[derive(Clone, Copy)]
enum Extra {
    Nothing,
    FirstToken,
    LastToken,
    OtherNumber,
}

/// What one step decides.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    Form(usize),
    Close,
    Number(u32),
    /// A string starts at this source token.
    First(usize),
    /// It ends at this one.
    Last(usize),
}

pub struct Symbols {
    /// The version of the language that the model writes.
    pub grammar: &'static Grammar,
    names: Vec<String>,
    /// By the grammar's numbering. A form that is newer than the model has no output.
    forms: Vec<Option<usize>>,
    close: Option<usize>,
    numbers: Vec<(u32, usize)>,
}

impl Default for Symbols {
    /// Today's language, and the numbers that people write in words.
    fn default() -> Self {
        let forms = grammar().forms.iter().map(|form| form.name.clone());
        Self::new(forms.chain([CLOSE.to_owned()]).chain((0..=60).chain([90]).map(|n: u32| n.to_string())).collect())
    }
}

impl Symbols {
    pub fn new(names: Vec<String>) -> Self {
        let index: HashMap<&str, usize> = names.iter().enumerate().map(|(at, name)| (name.as_str(), at)).collect();
        Self {
            grammar: grammar(),
            forms: grammar().forms.iter().map(|form| index.get(form.name.as_str()).copied()).collect(),
            close: index.get(CLOSE).copied(),
            numbers: names.iter().enumerate().filter_map(|(at, name)| Some((name.parse().ok()?, at))).collect(),
            names,
        }
    }

    pub fn in_language(self, version: u32) -> Self {
        Self { grammar: grammar_of(version), ..self }
    }

    /// Before the first step.
    pub fn start(&self) -> Progress {
        Progress { cursor: Cursor::new(self.grammar), last: None, path: Vec::new() }
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn outputs(&self) -> usize {
        self.names.len()
    }

    pub fn inputs(&self) -> usize {
        self.extra(Extra::OtherNumber) + 1
    }

    fn extra(&self, extra: Extra) -> usize {
        self.names.len() + extra as usize
    }

    /// The input that stands for no step and for no form.
    pub fn nothing(&self) -> usize {
        self.extra(Extra::Nothing)
    }

    /// The input that stands for a choice.
    pub fn input(&self, choice: Choice) -> usize {
        match choice {
            Choice::First(_) => self.extra(Extra::FirstToken),
            Choice::Last(_) => self.extra(Extra::LastToken),
            _ => self.output(choice).unwrap_or(self.extra(Extra::OtherNumber)),
        }
    }

    /// The numbers that can be generated, each with its output.
    pub fn numbers(&self) -> &[(u32, usize)] {
        &self.numbers
    }

    /// The output that generates this, if it can be generated.
    pub fn output(&self, choice: Choice) -> Option<usize> {
        match choice {
            Choice::Form(form) => self.forms[form],
            Choice::Close => self.close,
            Choice::Number(number) => self.numbers.iter().find(|(known, _)| *known == number).map(|&(_, at)| at),
            Choice::First(_) | Choice::Last(_) => None,
        }
    }
}

/// How far a program has got.
#[derive(Debug, Clone)]
pub struct Progress {
    pub cursor: Cursor,
    pub last: Option<Choice>,
    /// The cache's rows for the steps taken.
    path: Vec<usize>,
}

impl Progress {
    /// The next step's input, which will be the cache's row number `row`.
    pub fn input(&self, turn: usize, row: usize, symbols: &Symbols) -> StepInput {
        let previous = self.last.map_or(symbols.nothing(), |choice| symbols.input(choice));
        let copied = match self.last {
            Some(Choice::First(token) | Choice::Last(token)) => Some(token),
            _ => None,
        };
        let parent = self.cursor.parent().and_then(|form| symbols.forms[form]).unwrap_or(symbols.nothing());
        StepInput { turn, previous, parent, copied, path: [&self.path[..], &[row]].concat() }
    }

    /// After the step in `row` has made this choice, or `None` if the grammar forbids it.
    pub fn then(&self, choice: Choice, row: usize) -> Option<Self> {
        let mut cursor = self.cursor.clone();
        match choice {
            Choice::Form(form) => cursor.advance(Symbol::Form(form))?,
            Choice::Close => cursor.advance(Symbol::Close)?,
            Choice::Number(_) => cursor.advance(Symbol::Number)?,
            Choice::First(_) => 0,
            Choice::Last(_) => cursor.advance(Symbol::Text)?,
        };
        Some(Self { cursor, last: Some(choice), path: [&self.path[..], &[row]].concat() })
    }
}
