//! Lowers sets, filters and conditions.

use super::time::{at, bound, days, length};
use super::{each, optional, patch, text};
use crate::language::Expr;
use crate::language::gloss::gloss;
use crate::language::request::{
    Amount, Condition, Filter, FolderName, Length, Order, Reach, Relation, Response, Set, Test, Words,
};

pub fn set(expr: &Expr) -> Option<Set> {
    if let Some(name) = expr.text() {
        return Some(Set::Named(name.to_owned()));
    }
    let args = expr.args();
    let inner = || set(args.first()?).map(Box::new);
    let search = || filter(args).map(Box::new);
    let range = |arg: &Expr| match arg.args() {
        [from, to] => Some((from.number()?.min(to.number()?), from.number()?.max(to.number()?))),
        _ => Some((arg.number()?, arg.number()?)),
    };
    Some(match expr.head() {
        "that" => Set::That,
        "those" => Set::Those,
        "nth" | "numbers" => Set::Numbers(args.iter().map(range).collect::<Option<_>>()?),
        "final" => Set::Final,
        "rest" => Set::Rest,
        "other" => Set::Other,
        "it" => Set::It,
        "following" => Set::Following,
        "preceding" => Set::Preceding,
        "except" => Set::Except(inner()?, each(args.get(1..)?, set)?),
        "the" => Set::The(text(expr)?),
        "event" => Set::Events(search()?),
        "mail" => Set::Mail(search()?),
        "thread" => Set::Thread(inner()?),
        "original" => Set::Original,
        "draft" => Set::Draft,
        "attachments" => {
            let of = args.first().filter(|arg| arg.head() != "file");
            let nth = args.iter().skip(1).find(|arg| arg.head() == "nth").and_then(|nth| nth.args().first()?.number());
            Set::Attachments { of: optional(of, set)?.map(Box::new), file: optional(expr.field("file"), text)?, nth }
        }
        "people" => Set::People(search()?),
        "me" => Set::Me,
        "them" => Set::Them,
        "contacts" => Set::Contacts,
        "manager" => Set::Related(Relation::Manager, inner()?),
        "reports" => Set::Related(Relation::Reports, inner()?),
        "team" => Set::Related(Relation::Team, inner()?),
        "peers" => Set::Related(Relation::Peers, inner()?),
        "attendees" => Set::Attendees(inner()?, optional(args.get(1), response)?),
        "organiser" => Set::Organiser(inner()?),
        "sender" => Set::Sender(inner()?),
        "recipients" => Set::Recipients(inner()?),
        "contact" => Set::Card(inner()?),
        _ => return None,
    })
}

fn response(expr: &Expr) -> Option<Response> {
    Some(match expr.head() {
        "accepted" => Response::Accepted,
        "declined" => Response::Declined,
        "maybe" => Response::Maybe,
        "unanswered" => Response::Unanswered,
        _ => return None,
    })
}

pub fn words(expr: &Expr) -> Option<Words> {
    if let Some(text) = expr.text() {
        return Some(Words::Text(text.to_owned()));
    }
    let source = set(expr.args().first()?)?;
    Some(match expr.head() {
        "subject-of" => Words::SubjectOf(source),
        "body-of" => Words::BodyOf(source),
        "title-of" => Words::TitleOf(source),
        "place-of" => Words::PlaceOf(source),
        "notes-of" => Words::NotesOf(source),
        "list-of" => Words::ListOf(source),
        _ => return None,
    })
}

pub fn filter(fields: &[Expr]) -> Option<Filter> {
    let mut filter = Filter::default();
    for field in fields {
        let value = field.args().first();
        match field.head() {
            "title" | "about" => filter.words = Some(words(value?)?),
            "subject" => filter.subject = Some(words(value?)?),
            "place" => filter.place = Some(words(value?)?),
            "with" => filter.with.push(set(value?)?),
            "from" => filter.from.push(set(value?)?),
            "to" => filter.to.push(set(value?)?),
            "on" => filter.on = Some(days(value?)?),
            "at" => filter.at = Some(at(value?)?),
            "after" => filter.after = Some(bound(value?)?),
            "before" => filter.before = Some(bound(value?)?),
            "all" => filter.all = true,
            "series" => filter.reach = Some(Reach::Series),
            "onward" => filter.reach = Some(Reach::Onward),
            "bygone" => filter.bygone = true,
            _ if let Some(folder) = folder(field) => filter.folder = Some(folder),
            _ if let Some(order) = order(field) => filter.order = Some(order),
            _ => filter.tests.push(test(field)?),
        }
        // A reply spells out the days, and has its own words for the rest of these.
        let unsaid = ["on", "all", "series", "onward", "bygone", "unread", "flagged"];
        if !unsaid.contains(&field.head()) && order(field).is_none() {
            filter.said.push((field.head().to_owned(), gloss(field)));
        }
    }
    Some(filter)
}

fn folder(expr: &Expr) -> Option<FolderName> {
    Some(match expr.head() {
        "in-inbox" => FolderName::Inbox,
        "in-sent" => FolderName::Sent,
        "in-archive" => FolderName::Archive,
        "in-trash" => FolderName::Trash,
        "in-drafts" => FolderName::Drafts,
        "in-junk" => FolderName::Junk,
        "folder" => FolderName::Own(text(expr)?),
        _ => return None,
    })
}

fn order(expr: &Expr) -> Option<Order> {
    let (value, length) = (expr.args().first(), || Amount::Length(Length::Of(Box::new(Set::It))));
    Some(match expr.head() {
        "next-up" => Order::NextUp,
        "latest" => Order::Latest,
        "first" => Order::First,
        "final" => Order::Final,
        "nth" => Order::Nth(value?.number()?),
        "top" => Order::Top(value?.number()?),
        "longest" => Order::Most(length()),
        "shortest" => Order::Least(length()),
        "most" => Order::Most(amount(value?)?),
        "least" => Order::Least(amount(value?)?),
        _ => return None,
    })
}

fn test(expr: &Expr) -> Option<Test> {
    let args = expr.args();
    Some(match expr.head() {
        "unread" => Test::Unread,
        "flagged" => Test::Flagged,
        "attached" => Test::Attached,
        "file" => Test::File(text(expr)?),
        "answered" => Test::Answered,
        "awaiting" => Test::Awaiting,
        "calendar" => Test::Calendar(text(expr)?),
        "during" => Test::During(set(args.first()?)?),
        "clashing" => Test::Clashing,
        "all-day" => Test::AllDay,
        "repeating" => Test::Repeating,
        "job" => Test::Job(text(expr)?),
        "company" => Test::Company(text(expr)?),
        "office" => Test::Office(text(expr)?),
        "zone" => Test::Zone(text(expr)?),
        "among" => Test::Among(each(args, set)?),
        "not" => Test::Not(Box::new(filter(args)?)),
        "or" => Test::Or(each(args, |one| filter(std::slice::from_ref(one)))?),
        "such" => Test::Such(condition(args.first()?)?),
        _ => Test::Response(response(expr)?),
    })
}

pub fn condition(expr: &Expr) -> Option<Condition> {
    let args = expr.args();
    let not = |condition| Condition::Not(Box::new(condition));
    let any = || Some(Condition::Any(set(args.first()?)?));
    let is = || Some(Condition::Is(set(args.first()?)?, Box::new(filter(args.get(1..)?)?)));
    let free = || Some(Condition::Free(Box::new(patch(args)?.timing)));
    let side = |at: usize| amount(args.get(at)?);
    Some(match expr.head() {
        "any" => any()?,
        "none" => not(any()?),
        "is" => is()?,
        "isnt" => not(is()?),
        "free" => free()?,
        "busy" => not(free()?),
        "over" => Condition::Over(side(0)?, side(1)?),
        "under" => Condition::Over(side(1)?, side(0)?),
        "at-least" => not(Condition::Over(side(1)?, side(0)?)),
        "at-most" => not(Condition::Over(side(0)?, side(1)?)),
        "equal" => Condition::Equal(side(0)?, side(1)?),
        "both" => Condition::Both(each(args, condition)?),
        "either" => Condition::Either(each(args, condition)?),
        "cannot" => Condition::Cannot(text(expr)?),
        _ => return None,
    })
}

fn amount(expr: &Expr) -> Option<Amount> {
    Some(match expr.number() {
        Some(number) => Amount::Number(number),
        None if expr.head() == "count" => Amount::Count(set(expr.args().first()?)?),
        None => Amount::Length(length(expr)?),
    })
}
