//! Answers, questions and plans in words.

mod answers;
mod details;
mod plans;
mod things;

pub use answers::answer;
pub use plans::{done, filing, proposal};
pub use things::{
    WORKDAYS, and, capitalised, card_line, for_others, full_addresses, in_short, marks, name_of, one_line,
    quoted_title, reach, rule, short_address,
};

use super::conversation::Question;
use super::find::Context;
use super::focus::{Thing, distinct};
use super::question::Asks;
use super::{Item, Outcome, Status};
use crate::language::Act;
use crate::world::Letter;

/// A reply as it is put together.
pub struct Reply {
    pub lines: Vec<String>,
    pub status: Status,
    pub act: Option<Act>,
    pub shown: Vec<Item>,
    pub outgoing: Vec<Letter>,
    pub unused: Vec<String>,
}

impl Default for Reply {
    fn default() -> Self {
        Self {
            lines: Vec::new(),
            status: Status::Done,
            act: None,
            shown: Vec::new(),
            outgoing: Vec::new(),
            unused: Vec::new(),
        }
    }
}

impl Reply {
    fn asking(text: String, act: Act) -> Self {
        Self { lines: vec![text], status: Status::Ask, act: Some(act), ..Self::default() }
    }

    pub fn say(&mut self, line: impl Into<String>) {
        self.lines.push(line.into());
    }

    /// An attachment is shown as its message.
    pub fn show(&mut self, cx: Context, things: &[Thing]) {
        let whole =
            things.iter().map(|thing| thing.part().map_or_else(|| thing.clone(), |part| Thing::Message(part.message)));
        let items = distinct(whole).into_iter().filter_map(|thing| match thing {
            Thing::Event(event) => Some(Item::Event(Box::new((*event).clone()))),
            Thing::Message(key) => cx.message(key).map(|message| Item::Message(Box::new(message.clone()))),
            Thing::Person(person) => Some(Item::Person(Box::new((*person).clone()))),
            Thing::Part(_) => None,
        });
        // Two questions about one thing show it once.
        let new: Vec<Item> = items.filter(|item| !self.shown.contains(item)).collect();
        self.shown.extend(new);
    }

    /// Adds a question or a proposal.
    pub fn end_with(&mut self, prompt: Self) {
        if self.shown.is_empty() || prompt.act == Some(Act::AskedWhich) {
            self.shown = prompt.shown;
        }
        self.lines.extend(prompt.lines);
        (self.status, self.act, self.unused) = (prompt.status, prompt.act, prompt.unused);
    }
}

impl From<Reply> for Outcome {
    fn from(Reply { lines, status, shown, outgoing, unused, .. }: Reply) -> Self {
        Self { status, reply: if lines.is_empty() { "OK.".into() } else { lines.join("\n") }, shown, outgoing, unused }
    }
}

fn offer(cx: Context, question: &str, options: &[Thing]) -> Reply {
    let list = things::numbered(options.iter().map(|option| things::line(cx, option)), 1);
    let mut reply = Reply::asking(format!("{question}\n{list}").trim_end().to_owned(), Act::AskedWhich);
    reply.show(cx, options);
    reply
}

pub fn question(cx: Context, Question { text, asks, .. }: &Question) -> Reply {
    let listing = |names: &[String]| {
        format!("{text}\n{}", things::numbered(names.iter().map(|name| one_line(name)), 1)).trim_end().to_owned()
    };
    match asks {
        Asks::Which(_, options) => offer(cx, text, options),
        Asks::Fold(names) => Reply::asking(listing(names), asks.act()),
        Asks::Word(_, names) => Reply::asking(listing(names), asks.act()),
        Asks::GoAhead(unused) => Reply { unused: unused.clone(), ..Reply::asking(text.clone(), asks.act()) },
        Asks::When(_) | Asks::Name | Asks::Address => Reply::asking(text.clone(), asks.act()),
    }
}

fn quoted(unused: &[String]) -> String {
    and(unused.iter().map(|words| format!("\"{}\"", things::excerpt(&one_line(words)))))
}

pub fn declined(unused: &[String]) -> String {
    let what = if unused.is_empty() { "that".into() } else { quoted(unused) };
    format!(
        "Sorry, I can't help with {what}. I know about your mail, calendar and contacts: say \"help\" for examples."
    )
}

pub fn go_ahead(unused: &[String]) -> String {
    format!(
        "I can't act on {}, so I've done nothing yet. Say it another way, or say \"go ahead\" for the rest without it.",
        quoted(unused)
    )
}
