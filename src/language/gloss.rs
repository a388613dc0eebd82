//! A program in plain English.

use super::Expr;

pub fn gloss(program: &Expr) -> String {
    program.to_string()
}
