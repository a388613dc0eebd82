//! The type checker, which also puts arguments in their canonical order.

use super::grammar::Slot;
use super::{Expr, Invalid, Symbol, grammar};

/// Checks a whole program, and returns it with each form's arguments in the order of its slots.
pub fn check(program: &Expr) -> Result<Expr, Invalid> {
    if !grammar().root.accepts.contains(&symbol(program)?) {
        return Err(Invalid(format!("{} is not a request", describe(program))));
    }
    canonical(program)
}

fn symbol(expr: &Expr) -> Result<Symbol, Invalid> {
    grammar().symbol(expr).ok_or_else(|| Invalid(format!("the language has no `{}`", expr.head())))
}

fn describe(expr: &Expr) -> String {
    match expr {
        Expr::Form(name, _) => format!("`{name}`"),
        Expr::Text(_) => "a string".into(),
        Expr::Number(_) => "a number".into(),
    }
}

fn canonical(expr: &Expr) -> Result<Expr, Invalid> {
    let Symbol::Form(id) = symbol(expr)? else { return Ok(expr.clone()) };
    let (name, slots): (&str, &[Slot]) = (expr.head(), &grammar().forms[id].slots);
    let mut filled: Vec<Vec<Expr>> = vec![Vec::new(); slots.len()];
    let mut last = 0;
    for arg in expr.args() {
        let kind = symbol(arg)?;
        // What fits two slots takes the next one, as it does when it is decoded.
        let mut fitting = (last..slots.len()).chain(0..last).filter(|&at| slots[at].accepts.contains(&kind)).peekable();
        if fitting.peek().is_none() {
            let wanted: Vec<&str> = slots.iter().map(|slot| slot.label.as_str()).collect();
            let wanted = if wanted.is_empty() { "nothing".into() } else { wanted.join(", ") };
            return Err(Invalid(format!("`{name}` can't take {}: it takes {wanted}", describe(arg))));
        }
        let at = fitting
            .find(|&at| slots[at].repeats || filled[at].is_empty())
            .ok_or_else(|| Invalid(format!("`{name}` has no room for {} again", describe(arg))))?;
        filled[at].push(canonical(arg)?);
        last = at;
    }
    match slots.iter().zip(&filled).find(|(slot, args)| slot.required && args.is_empty()) {
        Some((slot, _)) => Err(Invalid(format!("`{name}` needs {}", slot.label))),
        None => Ok(Expr::form(name, filled.into_iter().flatten())),
    }
}
