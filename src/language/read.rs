//! Text to tree, without regard to types.

use std::iter::Peekable;
use std::str::Chars;

use super::{Expr, Invalid};

/// Far deeper than any real program, and far shallower than the stack.
const MAX_DEPTH: usize = 64;

/// Reads one S-expression.
pub fn read(text: &str) -> Result<Expr, Invalid> {
    let mut input = text.chars().peekable();
    let expr = expression(&mut input, 0)?;
    match peek(&mut input) {
        None => Ok(expr),
        Some(_) => Err(Invalid(format!("unexpected `{}` after the program", input.take(20).collect::<String>()))),
    }
}

fn peek(input: &mut Peekable<Chars>) -> Option<char> {
    while input.next_if(|c| c.is_whitespace()).is_some() {}
    input.peek().copied()
}

fn expression(input: &mut Peekable<Chars>, depth: usize) -> Result<Expr, Invalid> {
    if depth > MAX_DEPTH {
        return Err(Invalid(format!("the program is nested more than {MAX_DEPTH} deep")));
    }
    match peek(input) {
        None => Err(Invalid("the program is empty".into())),
        Some(')') => Err(Invalid("unexpected `)`".into())),
        Some('"') => string(input),
        Some('(') => {
            input.next();
            peek(input);
            let name = word(input);
            if name.is_empty() {
                return Err(Invalid("`(` must be followed by a name".into()));
            }
            let mut args = Vec::new();
            loop {
                match peek(input) {
                    None => return Err(Invalid(format!("`({name}` is never closed"))),
                    Some(')') => break,
                    Some(_) => args.push(expression(input, depth + 1)?),
                }
            }
            input.next();
            Ok(Expr::Form(name, args))
        }
        Some(_) => {
            let name = word(input);
            Ok(name.parse().map_or_else(|_| Expr::Form(name, Vec::new()), Expr::Number))
        }
    }
}

fn word(input: &mut Peekable<Chars>) -> String {
    std::iter::from_fn(|| input.next_if(|&c| !c.is_whitespace() && !"()\"".contains(c))).collect()
}

fn string(input: &mut Peekable<Chars>) -> Result<Expr, Invalid> {
    input.next();
    let mut text = String::new();
    while let Some(c) = input.next() {
        match c {
            '"' => return Ok(Expr::Text(text)),
            '\\' => text.extend(input.next().map(|escaped| if escaped == 'n' { '\n' } else { escaped })),
            _ => text.push(c),
        }
    }
    Err(Invalid("a string is never closed".into()))
}
