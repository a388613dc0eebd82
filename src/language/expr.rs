//! The program tree and its printer.

use std::fmt;

/// A program or a part of one.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Expr {
    /// `(name argument...)`, or a bare `name`.
    Form(String, Vec<Expr>),
    Text(String),
    Number(u32),
}

impl Expr {
    pub fn form(name: &str, args: impl IntoIterator<Item = Expr>) -> Self {
        Self::Form(name.to_owned(), args.into_iter().collect())
    }

    pub fn atom(name: &str) -> Self {
        Self::form(name, [])
    }

    /// The form's name; empty for text and numbers.
    pub fn head(&self) -> &str {
        match self {
            Self::Form(name, _) => name,
            _ => "",
        }
    }

    pub fn args(&self) -> &[Expr] {
        match self {
            Self::Form(_, args) => args,
            _ => &[],
        }
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn number(&self) -> Option<u32> {
        match self {
            Self::Number(number) => Some(*number),
            _ => None,
        }
    }

    /// The first argument with this name.
    pub fn field(&self, name: &str) -> Option<&Expr> {
        self.args().iter().find(|arg| arg.head() == name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.field(name).is_some()
    }

    /// What each field of this name holds: `dan` and `mei` for `(to dan) (to mei)`.
    pub fn values<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a Expr> {
        self.args().iter().filter(move |arg| arg.head() == name).filter_map(|arg| arg.args().first())
    }

    pub fn value(&self, name: &str) -> Option<&Expr> {
        self.values(name).next()
    }

    /// Whether it has another's verb and all of its words, numbers and plain forms, if in other fields.
    pub fn says_as_much_as(&self, other: &Self) -> bool {
        let leaves = |program: &Self| {
            let leaves = program.nodes().into_iter().filter(|node| node.args().is_empty());
            Vec::from_iter(leaves.flat_map(|leaf| match leaf {
                Self::Text(text) => text.split(|c: char| !c.is_alphanumeric()).map(str::to_lowercase).collect(),
                _ => vec![leaf.to_string()],
            }))
        };
        let own = leaves(self);
        self.head() == other.head() && leaves(other).iter().all(|leaf| leaf.len() < 2 || own.contains(leaf))
    }

    /// This node and all below it, parents first.
    pub fn nodes(&self) -> Vec<&Expr> {
        std::iter::once(self).chain(self.args().iter().flat_map(Expr::nodes)).collect()
    }
}

/// The outermost form always has parentheses; inner forms only when they have arguments.
impl fmt::Display for Expr {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(out, "{number}"),
            Self::Text(text) => {
                write!(out, "\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
            }
            Self::Form(name, args) => {
                write!(out, "({name}")?;
                for arg in args {
                    match arg {
                        Self::Form(inner, none) if none.is_empty() => write!(out, " {inner}")?,
                        _ => write!(out, " {arg}")?,
                    }
                }
                write!(out, ")")
            }
        }
    }
}
