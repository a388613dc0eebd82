//! Reads Lispress and removes what says nothing about the request: ascriptions, `let`s and wrappers.

use std::collections::HashMap;

use crate::language::{Expr, Invalid, read};

/// Forms that stand for their one argument.
const WRAPPERS: &str = "Yield Execute singleton intension extensionConstraint ?= ?~= QueryEventResponse.results \
    Event.id CreateCommitEventWrapper UpdateCommitEventWrapper DeleteCommitEventWrapper PersonName.apply \
    LocationKeyphrase.apply Path.apply Year.apply Day.apply toRecipient PersonFromRecipient longToNum toMonth \
    RecipientFromRecipientConstraint numberToIndexPath TimeAround AroundDateTime PeriodDuration.apply";

/// The program with nested `&` and `do` flattened, and with these forms of our own:
/// `(Any Type)` for an empty constraint, `(Slot Type)` for the kind of value to revise, and `(Named "Ann")`.
pub fn simplified(lispress: &str) -> Result<Expr, Invalid> {
    // Our reader wants a name after each parenthesis, which a compound type lacks.
    Ok(simplify(&read(&lispress.replace("^((", "^(Of ("))?, &HashMap::new()))
}

/// Whether any form in the tree has this name.
pub fn mentions(expr: &Expr, name: &str) -> bool {
    expr.nodes().iter().any(|node| node.head() == name)
}

fn simplify(expr: &Expr, bound: &HashMap<&str, Expr>) -> Expr {
    let Expr::Form(name, args) = expr else { return expr.clone() };
    match (name.as_str(), args.as_slice()) {
        (name, []) => {
            let long = name.strip_suffix('L').and_then(|digits| digits.parse().ok()).map(Expr::Number);
            long.or_else(|| bound.get(name).cloned()).unwrap_or_else(|| expr.clone())
        }
        ("^", [kind, Expr::Form(name, none), rest @ ..]) if none.is_empty() => match name.as_str() {
            "EmptyStructConstraint" => Expr::form("Any", [kind.clone()]),
            "ConstraintTypeIntension" => Expr::form("Slot", [kind.clone()]),
            _ => simplify(&Expr::form(name, rest.to_vec()), bound),
        },
        ("^", [_, value]) => simplify(value, bound),
        ("let", [bindings, body]) => {
            let names =
                std::iter::once(bindings.head()).chain(bindings.args().iter().skip(1).step_by(2).map(Expr::head));
            let mut bound = bound.clone();
            for (name, value) in names.zip(bindings.args().iter().step_by(2)) {
                let value = simplify(value, &bound);
                bound.insert(name, value);
            }
            simplify(body, &bound)
        }
        _ => {
            let values = args.iter().filter(|arg| !arg.head().starts_with(':'));
            reduce(name, values.map(|arg| simplify(arg, bound)).collect())
        }
    }
}

fn reduce(name: &str, args: Vec<Expr>) -> Expr {
    match (name, args.as_slice()) {
        (_, [inner]) if WRAPPERS.split_whitespace().any(|wrapper| wrapper == name) => inner.clone(),
        ("RecipientWithNameLike", [_, name]) => Expr::form("Named", [name.clone()]),
        ("refer", [named]) if named.head() == "Named" => named.clone(),
        ("&" | "do", _) => {
            let flat = |arg: &Expr| if arg.head() == name { arg.args().to_vec() } else { vec![arg.clone()] };
            Expr::form(name, args.iter().flat_map(flat))
        }
        _ => Expr::form(name, args),
    }
}
