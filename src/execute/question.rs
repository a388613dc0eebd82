//! Questions. Each keeps the request that raised it, and its answer runs that request again.

use super::clock::Clock;
use super::names::{Name, typed_address};
use super::people::best_fits;
use super::state::select;
use super::turn::{Prompt, Step, Stop, Turn, subject};
use super::wording::numbered;
use super::{Item, Status};
use crate::language::{Act, Expr};

const MAX_OPTIONS: usize = 12;

#[derive(Debug, Clone)]
pub enum Asks {
    /// Which of these a part of the request means.
    Which(Expr, Vec<Item>),
    /// For a day or a time, in place of this part of the request if there is one.
    When(Option<Expr>),
    Name,
    Address,
}

#[derive(Debug, Clone)]
pub struct Question {
    pub text: String,
    pub asks: Asks,
    pub request: Expr,
    /// Answers to earlier questions about the same request.
    pub choices: Vec<(Expr, Vec<Item>)>,
}

pub fn which<T>(question: impl Into<String>, about: &Expr, options: impl IntoIterator<Item = Item>) -> Step<T> {
    Err(Stop::Ask(question.into(), Asks::Which(about.clone(), options.into_iter().take(MAX_OPTIONS).collect())))
}

pub fn offer(question: &str, options: Vec<Item>, clock: Clock) -> Prompt {
    let text = format!("{question}\n{}", numbered(options.iter().map(|option| clock.item_line(option))));
    Prompt { text, status: Status::Ask, act: Act::AskedWhich, shown: options }
}

impl Question {
    pub fn prompt(&self, clock: Clock) -> Prompt {
        let act = match &self.asks {
            Asks::Which(_, options) => return offer(&self.text, options.clone(), clock),
            Asks::When(_) => Act::AskedWhen,
            Asks::Name => Act::AskedName,
            Asks::Address => Act::AskedAddress,
        };
        Prompt { text: self.text.clone(), status: Status::Ask, act, shown: Vec::new() }
    }

    pub fn options(&self) -> &[Item] {
        if let Asks::Which(_, options) = &self.asks { options } else { &[] }
    }
}

/// A form with new fields in place of those that they supersede.
pub fn merged(form: &Expr, fields: &[Expr]) -> Expr {
    let given = |names: &[&str]| fields.iter().any(|field| names.contains(&field.head()));
    let superseded = |old: &&Expr| match old.head() {
        "with" | "without" | "cc" if matches!(form.head(), "create" | "change") => false,
        "at" => given(&["at", "after", "before", "all-day"]),
        "after" | "before" => given(&[old.head(), "at", "all-day"]),
        "until" | "lasting" => given(&["until", "lasting"]),
        "all-day" => given(&["all-day", "at"]),
        "next-up" | "latest" | "first" | "final" | "nth" | "top" if matches!(form.head(), "event" | "mail") => {
            given(&["next-up", "latest", "first", "final", "nth", "top", "on"])
        }
        name => given(&[name]),
    };
    Expr::form(form.head(), form.args().iter().filter(|old| !superseded(old)).chain(fields).cloned())
}

fn replaced(expr: &Expr, old: &Expr, new: &Expr) -> Expr {
    match expr {
        _ if expr == old => new.clone(),
        Expr::Form(name, args) => Expr::form(name, args.iter().map(|arg| replaced(arg, old, new))),
        _ => expr.clone(),
    }
}

fn field(name: &str, value: &Expr) -> Expr {
    Expr::form(name, [value.clone()])
}

impl Turn<'_> {
    pub fn chosen(&self, expr: &Expr) -> Option<&[Item]> {
        self.choices.iter().find(|(about, _)| about == expr).map(|(_, items)| items.as_slice())
    }

    /// Those of the options that a `pick` names.
    pub fn picked(&self, choice: &Expr, options: &[Item]) -> Step<Vec<Item>> {
        let people = options.iter().filter_map(|item| if let Item::Person(one) = item { Some(one) } else { None });
        let text = choice.text().or(choice.value("title").or(choice.value("with")).and_then(Expr::text));
        Ok(match (options.first(), text) {
            _ if matches!(choice.head(), "nth" | "final" | "those") => select(options, choice),
            (Some(Item::Person(_)), Some(text)) => {
                let address = typed_address(text);
                let has = |email: &String| address.as_ref().is_some_and(|typed| typed.eq_ignore_ascii_case(email));
                let found = match address {
                    Some(_) => people.filter(|one| one.emails.iter().any(has)).cloned().collect(),
                    // A contact who fits better is someone else than the options.
                    None => {
                        let (fit, found) = best_fits(&Name::new(text), people);
                        if best_fits(&Name::new(text), self.world.people()).0 > fit { Vec::new() } else { found }
                    }
                };
                found.into_iter().map(Item::Person).collect()
            }
            (Some(Item::Event(_)), _) => {
                let search = if choice.text().is_some() {
                    Expr::form("event", [field("title", choice)])
                } else {
                    choice.clone()
                };
                let events = options
                    .iter()
                    .filter_map(|item| if let Item::Event(one) = item { Some(one.clone()) } else { None });
                self.among(&search, events.collect())?.into_iter().map(Item::Event).collect()
            }
            (Some(Item::Message(_)), _) => {
                let about = text.map(|text| field("about", &Expr::Text(text.into())));
                let search = Expr::form("mail", choice.args().iter().cloned().chain(about));
                let messages =
                    options.iter().filter_map(|item| if let Item::Message(one) = item { Some(one) } else { None });
                let found = self.fitting_messages(&search, messages.collect())?;
                let keep = if choice.has("latest") || choice.has("first") { 1 } else { found.len() };
                found.into_iter().take(keep).cloned().map(Item::Message).collect()
            }
            _ => Vec::new(),
        })
    }

    /// Answers the waiting question with a `pick`'s argument.
    pub fn answer_with_choice(&mut self, mut question: Question, choice: &Expr) -> Step {
        self.take_up();
        let Asks::Which(about, options) = question.asks.clone() else {
            let name = match question.asks {
                Asks::Name => "name",
                Asks::Address => "address",
                _ => "title",
            };
            let fields = if choice.text().is_some() { vec![field(name, choice)] } else { choice.args().to_vec() };
            return self.answer(question, if choice.head() == "nth" { &[] } else { &fields });
        };
        let picked = self.picked(choice, &options).unwrap_or_default();
        match picked.len() {
            0 if about.text().is_some() && choice.text().is_some() => {
                return self.retry(&replaced(&question.request, &about, choice), question.choices);
            }
            0 => self.say("That isn't one of them."),
            number if number == 1 || choice.head() == "those" || choice.has("all") => {
                question.choices.push((about, picked));
                return self.retry(&question.request, question.choices);
            }
            _ => question.asks = Asks::Which(about, picked),
        }
        self.state.front.question = Some(question);
        Ok(())
    }

    /// Answers the waiting question with the fields of a `change that`.
    pub fn answer(&mut self, mut question: Question, fields: &[Expr]) -> Step {
        self.take_up();
        let answer = Expr::form("event", fields.iter().cloned());
        let naming = ["with", "to", "cc", "from", "name", "address", "title", "body"];
        let name = fields.iter().find(|field| naming.contains(&field.head()) && subject(field).text().is_some());
        let without = |used: &Expr| fields.iter().filter(|field| *field != used).cloned().collect::<Vec<_>>();
        let mut rest = fields.to_vec();
        match (&question.asks, name) {
            (Asks::Which(about, _), Some(name)) if about.text().is_some() => {
                question.request = amended(&question.request, &without(name));
                return self.answer_with_choice(question, subject(name));
            }
            (Asks::Which(about, options), _) if about.text().is_none() && !fields.is_empty() => {
                let picked = self.picked(&answer, options).unwrap_or_default();
                if !picked.is_empty() && picked.len() < options.len() {
                    return self.answer_with_choice(question, &answer);
                }
            }
            (Asks::When(Some(wrong)), _) => {
                if let Some(on) = answer.field("on") {
                    question.request = replaced(&question.request, wrong, &with_month_of(subject(on), wrong));
                    rest = without(on);
                }
            }
            (Asks::Name | Asks::Address, Some(name)) if !matches!(name.head(), "name" | "address") => {
                let wanted = if matches!(question.asks, Asks::Name) { "name" } else { "address" };
                rest = [without(name), vec![field(wanted, subject(name))]].concat();
            }
            _ => {}
        }
        self.retry(&amended(&question.request, &rest), question.choices)
    }

    fn retry(&mut self, request: &Expr, choices: Vec<(Expr, Vec<Item>)>) -> Step {
        self.state.front.question = None;
        self.choices = choices;
        self.resume();
        self.dispatch(request)
    }
}

/// A request with more fields, which for most requests describe what it is about.
fn amended(request: &Expr, fields: &[Expr]) -> Expr {
    let target = subject(request);
    match (request.head(), target.head()) {
        ("create" | "change" | "free" | "save-contact", _) => merged(request, fields),
        (_, "event" | "mail") => replaced(request, target, &merged(target, fields)),
        _ => request.clone(),
    }
}

/// After "February 30", "the 28th" is still in February.
fn with_month_of(answer: &Expr, wrong: &Expr) -> Expr {
    let month = subject(wrong);
    if answer.head() == "date" && wrong.head() == "date" && answer.args().len() == 1 && month.number().is_none() {
        return Expr::form("date", [month.clone(), subject(answer).clone()]);
    }
    answer.clone()
}
