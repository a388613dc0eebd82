//! A program as a sequence of decoding tokens, and which token may come next.
//!
//! The sequence is the tree in prefix order. `Close` ends a form only where another argument could have followed, so
//! the decoder spends no step on a parenthesis that the grammar already implies.

use super::grammar::{Grammar, Slot};
use super::{Expr, Invalid, grammar};

/// A kind of token, as the grammar sees it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Symbol {
    /// An index into the grammar's forms.
    Form(usize),
    Text,
    Number,
    Close,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Token {
    Form(usize),
    Text(String),
    Number(u32),
    Close,
}

impl Token {
    pub fn symbol(&self) -> Symbol {
        match self {
            Self::Form(id) => Symbol::Form(*id),
            Self::Text(_) => Symbol::Text,
            Self::Number(_) => Symbol::Number,
            Self::Close => Symbol::Close,
        }
    }
}

/// The slots that an open form has left.
#[derive(Debug, Clone)]
struct Frame {
    /// `None` for the root.
    form: Option<usize>,
    slots: &'static [Slot],
    /// Whether the first of them, a repeating one, has an argument already.
    started: bool,
}

impl Frame {
    /// The slots that the next argument may fill, and whether the form may end instead.
    fn reachable(&self) -> (&'static [Slot], bool) {
        let owed = self.slots.iter().enumerate().position(|(at, slot)| slot.required && !(at == 0 && self.started));
        owed.map_or((self.slots, true), |at| (&self.slots[..=at], false))
    }
}

/// A position in an unfinished program.
#[derive(Debug, Clone)]
pub struct Cursor {
    grammar: &'static Grammar,
    open: Vec<Frame>,
}

impl Default for Cursor {
    fn default() -> Self {
        Self::new(grammar())
    }
}

impl Cursor {
    pub fn new(grammar: &'static Grammar) -> Self {
        Self { grammar, open: vec![Frame { form: None, slots: std::slice::from_ref(&grammar.root), started: false }] }
    }

    pub fn is_done(&self) -> bool {
        self.open.is_empty()
    }

    /// The form that the next token goes into.
    pub fn parent(&self) -> Option<usize> {
        self.open.last()?.form
    }

    /// What may follow.
    pub fn allowed(&self) -> Vec<Symbol> {
        let Some(frame) = self.open.last() else { return Vec::new() };
        let (slots, may_close) = frame.reachable();
        let mut symbols: Vec<Symbol> = slots.iter().flat_map(|slot| slot.accepts.iter().copied()).collect();
        symbols.extend(may_close.then_some(Symbol::Close));
        symbols.sort_unstable();
        symbols.dedup();
        symbols
    }

    /// Moves past one token and returns how many forms it finished, or `None` if it may not follow.
    pub fn advance(&mut self, symbol: Symbol) -> Option<usize> {
        let frame = self.open.last_mut()?;
        let (slots, may_close) = frame.reachable();
        if symbol == Symbol::Close {
            frame.slots = may_close.then_some(&[][..])?;
        } else {
            let at = slots.iter().position(|slot| slot.accepts.contains(&symbol))?;
            frame.started = slots[at].repeats;
            frame.slots = &frame.slots[at + usize::from(!frame.started)..];
        }
        if let Symbol::Form(id) = symbol {
            self.open.push(Frame { form: Some(id), slots: &self.grammar.forms[id].slots, started: false });
        }
        let before = self.open.len();
        while self.open.pop_if(|frame| frame.slots.is_empty()).is_some() {}
        // The root's frame is not a form.
        Some(before - self.open.len().max(1))
    }
}

/// The tokens of a checked program.
pub fn linearise(program: &Expr) -> Result<Vec<Token>, Invalid> {
    linearise_in(grammar(), program)
}

/// The tokens of a checked program in one version of the language, if that has the program.
pub fn linearise_in(version: &'static Grammar, program: &Expr) -> Result<Vec<Token>, Invalid> {
    fn walk(expr: &Expr, cursor: &mut Cursor, tokens: &mut Vec<Token>) -> Option<()> {
        let token = match expr {
            Expr::Form(name, _) => Token::Form(grammar().form_id(name)?),
            Expr::Text(text) => Token::Text(text.clone()),
            Expr::Number(number) => Token::Number(*number),
        };
        let depth = cursor.open.len();
        cursor.advance(token.symbol())?;
        tokens.push(token);
        for arg in expr.args() {
            (cursor.open.len() > depth).then_some(())?;
            walk(arg, cursor, tokens)?;
        }
        if cursor.open.len() > depth {
            cursor.advance(Symbol::Close)?;
            tokens.push(Token::Close);
        }
        Some(())
    }
    let mut tokens = Vec::new();
    walk(program, &mut Cursor::new(version), &mut tokens)
        .map(|()| tokens)
        .ok_or_else(|| Invalid(format!("{program} is not in the grammar's order")))
}

/// The program that these tokens spell, if they spell a whole one.
pub fn assemble(version: &'static Grammar, tokens: &[Token]) -> Option<Expr> {
    let mut cursor = Cursor::new(version);
    let mut open: Vec<(&str, Vec<Expr>)> = vec![("", Vec::new())];
    for token in tokens {
        let finished = cursor.advance(token.symbol())?;
        match token {
            Token::Form(id) => open.push((&grammar().forms[*id].name, Vec::new())),
            Token::Text(text) => open.last_mut()?.1.push(Expr::Text(text.clone())),
            Token::Number(number) => open.last_mut()?.1.push(Expr::Number(*number)),
            Token::Close => {}
        }
        for _ in 0..finished {
            let (name, args) = open.pop()?;
            open.last_mut()?.1.push(Expr::form(name, args));
        }
    }
    cursor.is_done().then(|| open.pop()?.1.pop())?
}
