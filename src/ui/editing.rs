//! What an editor needs to know of a program's text: where it is wrong, and what the grammar allows at the cursor.

use std::ops::Range;

use crate::language::{self, Expr, Symbol, grammar};

const GRAMMAR: &str = include_str!("../../grammars/language.grammar");

/// The bytes of each bracket, name, number and string. The last string may be unclosed.
fn tokens(text: &str) -> Vec<Range<usize>> {
    let (mut tokens, mut chars) = (Vec::new(), text.char_indices().peekable());
    while let Some((start, c)) = chars.next() {
        match c {
            '(' | ')' => {}
            '"' => {
                while let Some((_, c)) = chars.next().filter(|&(_, c)| c != '"') {
                    chars.next_if(|_| c == '\\');
                }
            }
            _ if c.is_whitespace() => continue,
            _ => while chars.next_if(|&(_, c)| !c.is_whitespace() && !"()\"".contains(c)).is_some() {},
        }
        tokens.push(start..chars.peek().map_or(text.len(), |&(end, _)| end));
    }
    tokens
}

/// How many brackets are still open at the end.
pub fn unclosed(text: &str) -> usize {
    let count = |bracket| tokens(text).into_iter().filter(|token| &text[token.clone()] == bracket).count();
    count("(").saturating_sub(count(")"))
}

/// The string that the cursor is in or just after, with its quotes.
pub fn string_at(text: &str, cursor: usize) -> Option<Range<usize>> {
    tokens(text).into_iter().find(|at| at.start < cursor && cursor <= at.end && text[at.clone()].starts_with('"'))
}

/// A form whose bracket is open, or the whole program.
struct Open {
    form: Option<usize>,
    name: Range<usize>,
    /// For each slot, whether it has an argument.
    filled: Vec<bool>,
}

impl Open {
    fn new(form: Option<usize>, name: Range<usize>) -> Self {
        Self { form, name, filled: vec![false; form.map_or(1, |form| grammar().forms[form].slots.len())] }
    }

    /// The slots that have room: each one's place, what it takes, and whether it must be filled.
    fn room(&self) -> impl Iterator<Item = (usize, Vec<Symbol>, bool)> {
        let slots = self.form.map_or(std::slice::from_ref(&grammar().root), |form| &grammar().forms[form].slots);
        let open = slots.iter().zip(&self.filled).enumerate().filter(|(_, (slot, filled))| slot.repeats || !**filled);
        open.map(|(at, (slot, filled))| (at, slot.accepts.iter().copied().collect(), slot.required && !filled))
    }

    fn take(&mut self, symbol: Symbol) -> bool {
        let slot = self.room().find(|(_, accepts, _)| accepts.contains(&symbol));
        slot.map(|(at, ..)| self.filled[at] = true).is_some()
    }

    fn is_complete(&self) -> bool {
        self.room().all(|(.., owed)| !owed)
    }
}

/// The forms that are open at the end of `text`, outermost first, or else the bytes of the first fault.
fn walk(text: &str) -> Result<Vec<Open>, Range<usize>> {
    let (mut open, mut bracket) = (vec![Open::new(None, 0..0)], false);
    for at in tokens(text) {
        let (token, opens) = (&text[at.clone()], std::mem::take(&mut bracket));
        let symbol = match token {
            _ if opens => grammar().form_id(token).map(Symbol::Form),
            "(" => {
                bracket = true;
                continue;
            }
            ")" => match open.pop().filter(|closed| closed.form.is_some()) {
                Some(closed) if closed.is_complete() => continue,
                closed => return Err(closed.map_or(at, |closed| closed.name)),
            },
            _ => language::read(token).ok().and_then(|expr| grammar().symbol(&expr)),
        };
        match symbol.filter(|&symbol| open.last_mut().is_some_and(|parent| parent.take(symbol))) {
            Some(Symbol::Form(form)) if opens => open.push(Open::new(Some(form), at)),
            Some(Symbol::Form(form)) if !Open::new(Some(form), 0..0).is_complete() => return Err(at),
            Some(_) => {}
            None => return Err(at),
        }
    }
    Ok(open)
}

/// The program, with any brackets that are missing at the end; or why it is none, and the bytes at fault.
pub fn judge(text: &str) -> Result<Expr, (String, Range<usize>)> {
    let closed = text.to_owned() + &")".repeat(unclosed(text));
    language::program(&closed).map_err(|why| {
        let fault = walk(&closed).err().unwrap_or_default();
        (why.0, fault.start.min(text.len())..fault.end.min(text.len()))
    })
}

/// The bytes of the name that is being typed, with its bracket if it has one, and what could stand there.
pub fn completions(text: &str, cursor: usize) -> (Range<usize>, Vec<Symbol>) {
    if let Some(string) = string_at(text, cursor) {
        return (string, vec![Symbol::Text]);
    }
    let is_name = |at: &Range<usize>| !text[at.clone()].starts_with(['(', ')', '"']);
    let word = tokens(text).into_iter().find(|at| at.start <= cursor && cursor <= at.end && is_name(at));
    let word = word.unwrap_or(cursor..cursor);
    let (typed, before) = (&text[word.start..cursor], &text[..word.start]);
    let (before, bracketed) = before.strip_suffix('(').map_or((before, false), |before| (before, true));
    let Some(parent) = walk(before).ok().and_then(|mut open| open.pop()) else { return (word, Vec::new()) };
    let mut symbols = Vec::new();
    for symbol in parent.room().flat_map(|(_, accepts, _)| accepts) {
        let fits = match symbol {
            Symbol::Form(form) => grammar().forms[form].name.starts_with(typed),
            _ => typed.is_empty() && !bracketed,
        };
        symbols.extend((fits && !symbols.contains(&symbol)).then_some(symbol));
    }
    symbols.sort_by_key(|symbol| matches!(symbol, Symbol::Form(_)));
    (before.len()..word.end, symbols)
}

/// What a form says, in words: the gloss of its simplest use, and what the grammar remarks on it.
pub fn meaning(form: usize) -> String {
    let name = grammar().forms[form].name.as_str();
    let declares = |line: &&str| line.split(' ').next() == Some(name);
    let remark = GRAMMAR.lines().find(declares).and_then(|line| line.split_once("# ")).map(|(_, remark)| remark);
    // Where a form takes any step, the simplest one only stands in.
    let (said, step) = (language::gloss(&simplest(form)), language::gloss(&Expr::atom("again")));
    let said = if said == step { said } else { said.replace(&step, "…") };
    remark.filter(|remark| !said.starts_with(remark)).map_or_else(|| said.clone(), |remark| format!("{said}: {remark}"))
}

fn simplest(form: usize) -> Expr {
    let form = &grammar().forms[form];
    let needs = |form: usize| grammar().forms[form].slots.iter().filter(|slot| slot.required).count();
    let argument = |accepts: Vec<Symbol>| {
        let cost = |symbol: &Symbol| match *symbol {
            Symbol::Form(form) if grammar().forms[form].name == "that" => 1,
            Symbol::Form(form) => 2 + needs(form),
            _ => 0,
        };
        Some(match accepts.into_iter().min_by_key(cost)? {
            Symbol::Form(form) => simplest(form),
            Symbol::Text => Expr::Text("…".into()),
            _ => Expr::Number(2),
        })
    };
    Expr::form(
        &form.name,
        form.slots
            .iter()
            .filter(|slot| slot.required)
            .filter_map(|slot| argument(slot.accepts.iter().copied().collect())),
    )
}

/// What a form takes, as the grammar declares it.
pub fn signature(form: usize) -> String {
    let slots = grammar().forms[form].slots.iter().map(|slot| {
        let mark = ["?", "*", "", "+"][2 * usize::from(slot.required) + usize::from(slot.repeats)];
        slot.label.replace(" or ", "|") + mark
    });
    slots.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_fault_is_found_where_it_stands() {
        for (text, fault, why) in [
            ("(show (event (on fryday)))", "fryday", "the language has no `fryday`"),
            ("(create (on (pm 3)))", "pm", "`on` can't take `pm`"),
            ("(create (title \"a)\") (title \"b\"))", "title", "`create` has no room for `title` again"),
            ("(create (at))", "at", "`at` needs Time or Part"),
            ("(show (event (on", "on", "`on` needs Days"),
            ("(show \"Dan", "\"Dan", "a string is never closed"),
            ("(hello))", ")", "unexpected `)`"),
            ("friday", "friday", "`friday` is not a request"),
        ] {
            let (message, at) = judge(text).unwrap_err();
            assert!(message.starts_with(why) && &text[at.clone()] == fault, "{text}: {message} at {at:?}");
        }
        assert_eq!(judge("(show (event (on friday").unwrap().to_string(), "(show (event (on friday)))");
    }

    #[test]
    fn completion_offers_what_still_fits() {
        for (text, replaced, expected) in [
            ("(re|", "(re", "read refine reply reply-all restore resume"),
            ("(compose (to \"a\") (body \"b\") |)", "", "to cc subject add-line bcc attach deliver"),
            ("(create (on t|ues))", "tues", "thanksgiving this through thursday today tomorrow tuesday"),
            ("(create (title |))", "", "Text body-of list-of notes-of place-of subject-of title-of"),
            ("(create (title \"sw|im\"))", "\"swim\"", "Text"),
            ("(juggle |", "", ""),
        ] {
            let (cursor, text) = (text.find('|').unwrap(), text.replace('|', ""));
            let (at, symbols) = completions(&text, cursor);
            let name = |symbol: Symbol| match symbol {
                Symbol::Form(form) => grammar().forms[form].name.clone(),
                other => format!("{other:?}"),
            };
            let names = symbols.into_iter().map(name).collect::<Vec<_>>().join(" ");
            assert_eq!((&text[at], names.as_str()), (replaced, expected));
        }
    }

    #[test]
    fn every_form_is_explained_in_words() {
        for (form, declared) in grammar().forms.iter().enumerate() {
            assert!(meaning(form).contains(char::is_alphanumeric), "{}", declared.name);
        }
        assert!(meaning(grammar().form_id("do").unwrap()).starts_with("…, then …: in the order said"));
        assert!(meaning(grammar().form_id("snooze").unwrap()).ends_with("out of the inbox until then"));
    }

    proptest! {
        #[test]
        fn any_text_has_answers_within_it(text in r#"(\(|\)|"|\\| |show|event|on|é|3){0,12}"#) {
            if let Err((_, at)) = judge(&text) {
                prop_assert!(text.get(at).is_some());
            }
            for cursor in (0..=text.len()).filter(|&at| text.is_char_boundary(at)) {
                prop_assert!(text.get(completions(&text, cursor).0).is_some());
            }
        }
    }
}
