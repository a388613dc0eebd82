//! The declared forms and types, loaded from `grammars/language.grammar`.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use super::{Expr, Symbol};

/// One argument position of a form.
#[derive(Debug)]
pub struct Slot {
    /// As declared, for messages.
    pub label: String,
    pub accepts: BTreeSet<Symbol>,
    pub required: bool,
    pub repeats: bool,
}

#[derive(Debug)]
pub struct Form {
    pub name: String,
    pub slots: Vec<Slot>,
}

#[derive(Debug)]
pub struct Grammar {
    pub version: u32,
    pub forms: Vec<Form>,
    /// The one slot that a whole program fills.
    pub root: Slot,
    index: HashMap<String, usize>,
}

/// The language of this release.
pub fn grammar() -> &'static Grammar {
    static GRAMMAR: LazyLock<Grammar> =
        LazyLock::new(|| Grammar::load(include_str!("../../grammars/language.grammar"), None));
    &GRAMMAR
}

/// The language that a model was trained on, with its forms numbered as they are today. A form that has gained a slot
/// since then now takes a `Close` that the model never learned to write.
pub fn grammar_of(version: u32) -> &'static Grammar {
    static FIRST: LazyLock<Grammar> =
        LazyLock::new(|| Grammar::load(include_str!("../../grammars/language-1.grammar"), Some(grammar())));
    if version == 1 { &FIRST } else { grammar() }
}

impl Grammar {
    pub fn form_id(&self, name: &str) -> Option<usize> {
        self.index.get(name).copied()
    }

    /// What kind of node this is, if the language has it.
    pub fn symbol(&self, expr: &Expr) -> Option<Symbol> {
        match expr {
            Expr::Form(name, _) => self.form_id(name).map(Symbol::Form),
            Expr::Text(_) => Some(Symbol::Text),
            Expr::Number(_) => Some(Symbol::Number),
        }
    }

    /// The source is compiled in and tested, so a fault in it is a bug and panics.
    fn load(source: &'static str, numbering: Option<&'static Self>) -> Self {
        let mut version = 0;
        let mut types: HashMap<&str, Vec<&str>> = HashMap::new();
        let mut declared: HashMap<&str, Vec<&str>> = HashMap::new();
        let mut open_type = "";
        for line in source.lines() {
            let words: Vec<&str> = line.split('#').next().unwrap_or_default().split_whitespace().collect();
            match words.as_slice() {
                [] => {}
                ["version", number] => version = number.parse().expect("the grammar's version is a number"),
                [name, "=", members @ ..] => {
                    open_type = name;
                    types.insert(name, members.to_vec());
                }
                ["|", members @ ..] => types.entry(open_type).or_default().extend(members),
                [name, slots @ ..] => assert!(declared.insert(name, slots.to_vec()).is_none(), "`{name}` twice"),
            }
        }

        // A name that is only ever mentioned is a form without arguments.
        let mentioned = types.values().chain(declared.values()).flatten().flat_map(|slot| choices(slot));
        let newer = numbering.into_iter().flat_map(|grammar| &grammar.forms).map(|form| form.name.as_str());
        let names = mentioned.chain(declared.keys().copied()).chain(newer);
        let names: BTreeSet<&str> = names.filter(|name| name.starts_with(char::is_lowercase)).collect();
        let index: HashMap<String, usize> = names.iter().enumerate().map(|(id, &name)| (name.into(), id)).collect();

        let slot = |text: &str| {
            let mut accepts = BTreeSet::new();
            let mut pending: Vec<&str> = choices(text).collect();
            while let Some(name) = pending.pop() {
                match name {
                    "Text" => accepts.extend([Symbol::Text]),
                    "Number" => accepts.extend([Symbol::Number]),
                    _ if index.contains_key(name) => accepts.extend([Symbol::Form(index[name])]),
                    _ => pending.extend(types[name].iter().flat_map(|member| choices(member))),
                }
            }
            Slot {
                label: choices(text).collect::<Vec<_>>().join(" or "),
                accepts,
                required: !text.ends_with(['?', '*']),
                repeats: text.ends_with(['*', '+']),
            }
        };
        let slots = |name: &str| declared.get(name).into_iter().flatten().map(|text| slot(text)).collect();
        let forms = names.iter().map(|&name| Form { name: name.into(), slots: slots(name) }).collect();
        Self { version, forms, root: slot("Program"), index }
    }
}

fn choices(slot: &str) -> impl Iterator<Item = &str> {
    slot.trim_end_matches(['?', '*', '+']).split('|').filter(|name| !name.is_empty())
}
