//! A program in plain English, in the user's voice.

use super::Expr;

/// What a program asks for: `delete the event called "tea" on Friday`.
pub fn gloss(program: &Expr) -> String {
    gloss_field(program)
}

/// Any part of a program.
pub fn gloss_field(expr: &Expr) -> String {
    let (name, args) = match expr {
        Expr::Text(text) => return format!("\"{}\"", text.replace('\n', " ")),
        Expr::Number(number) => return number.to_string(),
        Expr::Form(name, args) => (name.as_str(), args.as_slice()),
    };
    request(name, args).or_else(|| noun(expr)).or_else(|| field(name, args)).unwrap_or_else(|| time(expr))
}

fn joined(parts: impl IntoIterator<Item = String>, separator: &str) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(separator)
}

/// The words, and then each argument; a field that repeats is said once: "with Ken and Ana".
fn followed(words: &str, args: &[Expr]) -> String {
    let groups = args.chunk_by(|one, other| one.head() == other.head() && !one.args().is_empty());
    let group = |group: &[Expr]| {
        let more = group[1..].iter().flat_map(Expr::args).map(person);
        joined(std::iter::once(gloss_field(&group[0])).chain(more), " and ")
    };
    joined(std::iter::once(words.to_owned()).chain(groups.map(group)), " ")
}

/// Names go without quotes.
fn person(expr: &Expr) -> String {
    expr.text().map_or_else(|| gloss_field(expr), str::to_owned)
}

fn first(args: &[Expr], gloss: fn(&Expr) -> String) -> String {
    args.first().map(gloss).unwrap_or_default()
}

fn request(name: &str, args: &[Expr]) -> Option<String> {
    let (target, rest) = (|| first(args, person), args.get(1..).unwrap_or_default());
    Some(match name {
        "do" => joined(args.iter().map(gloss_field), ", then "),
        "show" => match rest.first().map(Expr::head) {
            Some("when") => format!("tell me the time of {}", target()),
            Some("where") => format!("tell me the place of {}", target()),
            Some("who") => format!("tell me who is part of {}", target()),
            Some("how-long") => format!("tell me the length of {}", target()),
            aspect => {
                let verb = if aspect.is_some() { "count" } else { "show" };
                let listing = args.first().filter(|arg| matches!(arg.head(), "event" | "mail"));
                format!("{verb} {}", listing.map_or_else(target, |listing| search(listing, true)))
            }
        },
        "change" if rest.is_empty() => format!("change {}", target()),
        "change" => followed(&format!("change {}:", target()), rest),
        "mark-read" => format!("mark {} as read", target()),
        "mark-unread" => format!("mark {} as unread", target()),
        "restore" => format!("put {} back in the inbox", target()),
        "pick" => format!("choose {}", target()),
        "tentative" => format!("tentatively accept {}", target()),
        "invite" => format!("send the invitations for {}", target()),
        "accept" | "decline" => followed(name, args),
        "read" | "delete" | "forward" | "archive" | "flag" | "unflag" => followed(name, args),
        _ => followed(
            match name {
                "refine" => "search again:",
                "free" => "find free time",
                "which-day" => "tell me the date of",
                "create" => "add an event",
                "compose" => "write a message",
                "reply" => "reply to",
                "reply-all" => "reply to everyone on",
                "save-contact" => "save a contact",
                "send" => "send the draft",
                "confirm" => "yes, go ahead",
                "discard" => "no, drop it",
                "undo" => "undo the last change",
                "thanks" => "nothing to do",
                "hello" => "say hello",
                "help" => "explain what you can do",
                "again" => "repeat the last reply",
                "unsupported" => "not about mail, calendar or people",
                _ => return None,
            },
            args,
        ),
    })
}

fn ordinal(number: u32) -> String {
    let ending = match (number % 100, number % 10) {
        (11..=13, _) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        (_, 3) => "rd",
        _ => "th",
    };
    format!("{number}{ending}")
}

fn first_number(args: &[Expr]) -> u32 {
    args.iter().find_map(Expr::number).unwrap_or_default()
}

/// An `event` or `mail` search: its order and its adjectives go before the noun, and its fields after.
fn search(expr: &Expr, listing: bool) -> String {
    let (one, many) = if expr.head() == "event" { ("event", "events") } else { ("message", "mail") };
    let order = expr.args().iter().find_map(|arg| match arg.head() {
        "next-up" => Some(("the next".to_owned(), one.to_owned())),
        "latest" | "first" => Some((format!("the {}", arg.head()), one.to_owned())),
        "final" => Some(("the last".to_owned(), one.to_owned())),
        "nth" => Some((format!("the {}", ordinal(first_number(arg.args()))), one.to_owned())),
        "top" => Some((format!("the first {}", first_number(arg.args())), format!("{one}s"))),
        _ => None,
    });
    let (article, noun) = match order {
        Some(order) => order,
        None if expr.has("series") => ("the whole series of".into(), many.into()),
        None if expr.has("all") => ("all".into(), many.into()),
        None if listing => (String::new(), many.into()),
        None => ("the".into(), one.into()),
    };
    let before = ["next-up", "latest", "first", "final", "nth", "top", "all", "series", "unread", "flagged"];
    let adjectives = ["unread", "flagged"].into_iter().filter(|name| expr.has(name)).map(String::from);
    let fields: Vec<Expr> = expr.args().iter().filter(|arg| !before.contains(&arg.head())).cloned().collect();
    followed(&joined([article].into_iter().chain(adjectives).chain([noun]), " "), &fields)
}

fn noun(expr: &Expr) -> Option<String> {
    let args = expr.args();
    let owned = |what: &str| match args.first().map(Expr::head) {
        Some("me") => format!("my {what}"),
        Some("them") => format!("their {what}"),
        _ => format!("{}'s {what}", first(args, person)),
    };
    Some(match expr.head() {
        "event" | "mail" => search(expr, false),
        "that" => "it".into(),
        "those" => "all of them".into(),
        "nth" => format!("the {} one", ordinal(first_number(args))),
        "top" => format!("the first {}", first_number(args)),
        "final" => "the last one".into(),
        "next-up" => "the next one".into(),
        "latest" | "first" => format!("the {} one", expr.head()),
        "following" => "the next message".into(),
        "preceding" => "the previous message".into(),
        "draft" => "the draft".into(),
        "contacts" => "my contacts".into(),
        "contact" => owned("card"),
        what @ ("manager" | "reports" | "team") => owned(what),
        what @ ("attendees" | "sender" | "recipients") => followed(&format!("the {what} of"), args),
        "subject-of" => followed("the subject of", args),
        "body-of" => followed("the text of", args),
        _ => return None,
    })
}

fn field(name: &str, args: &[Expr]) -> Option<String> {
    let value = || first(args, gloss_field);
    let head = args.first().map_or("", Expr::head);
    let words = match name {
        "with" | "without" | "from" | "to" | "cc" => return Some(format!("{name} {}", first(args, person))),
        "of" => return Some(format!("for {}", first(args, person))),
        "later" | "earlier" | "longer" | "shorter" => return Some(format!("{} {name}", value())),
        "ending" if head.is_empty() => return Some(format!("{} times", value())),
        "ending" if is_duration(head) => "for",
        "ending" => "until",
        "every" => {
            let cycles = joined(args.iter().filter(|arg| arg.number().is_none()).map(gloss_field), " and ");
            return Some(if head.is_empty() {
                format!("every {} {cycles}", ordinal(first_number(args)))
            } else {
                format!("every {cycles}")
            });
        }
        "on" if matches!(head, "date" | "numeric-date" | "day-in" | "nth-in" | "start-of" | "end-of" | "day-of") => {
            "on"
        }
        "on" if (head.ends_with("day") || head.ends_with("-eve")) && !matches!(head, "today" | "yesterday") => "on",
        "on" if is_month(head) || matches!(head, "week-of" | "in-year" | "coming" | "past" | "early" | "late") => "in",
        "on" => "",
        "at" if matches!(head, "morning" | "afternoon" | "evening") => "in the",
        "at" if matches!(head, "in" | "ago" | "now") => "",
        "at" | "until" | "after" | "before" | "about" => name,
        "title" => "called",
        "place" => "at",
        "lasting" => "for",
        "subject" => "with the subject",
        "body" => "saying",
        "add-line" => "adding",
        "name" => "named",
        "address" => "with the address",
        "phone" => "with the number",
        "nickname" => "also called",
        "attached" => "with attachments",
        "in-sent" => "in the sent folder",
        "in-archive" => "in the archive",
        "in-trash" => "in the trash",
        _ => return None,
    };
    Some(joined(std::iter::once(words.to_owned()).chain(args.iter().map(gloss_field)), " "))
}

fn is_duration(name: &str) -> bool {
    matches!(name, "minutes" | "hours" | "days" | "weeks" | "months" | "years")
}

fn is_month(name: &str) -> bool {
    "january february march april may june july august september october november december"
        .split(' ')
        .any(|month| month == name)
}

/// Days, times and durations, and any plain word.
fn time(expr: &Expr) -> String {
    let (name, args) = (expr.head(), expr.args());
    let arg = |at: usize| args.get(at).map(gloss_field).unwrap_or_default();
    let numbers: Vec<u32> = args.iter().filter_map(Expr::number).collect();
    let counted =
        |number: u32, unit: &str| format!("{number} {}", if number == 1 { unit.trim_end_matches('s') } else { unit });
    match (name, numbers.as_slice()) {
        ("am" | "pm" | "hour", &[hour, ref minute @ ..]) => {
            let (hour, minute) = if hour >= 100 && minute.is_empty() {
                (hour / 100, hour % 100)
            } else {
                (hour, minute.first().copied().unwrap_or(0))
            };
            match (name, minute) {
                ("hour", _) => format!("{hour}:{minute:02}"),
                (_, 0) => format!("{hour}{name}"),
                _ => format!("{hour}:{minute:02}{name}"),
            }
        }
        ("hours", &[hours, minutes]) => format!("{} {}", counted(hours, "hours"), counted(minutes, "minutes")),
        (_, &[number]) if is_duration(name) => counted(number, name),
        ("date", &[day, ref year @ ..]) => {
            let month = args.first().filter(|month| month.number().is_none());
            let day = month.map_or(format!("the {}", ordinal(day)), |month| format!("{} {day}", gloss_field(month)));
            joined(std::iter::once(day).chain(year.iter().map(u32::to_string)), ", ")
        }
        ("numeric-date", _) => joined(numbers.iter().map(u32::to_string), "/"),
        ("in-year", _) => joined([arg(1), arg(0)], " "),
        ("ago", _) => format!("{} ago", arg(0)),
        ("coming", _) => format!("the next {}", arg(0)),
        ("past", _) => format!("the last {}", arg(0)),
        ("through", _) => format!("from {} to {}", arg(0), arg(1)),
        ("day-in", _) => format!("{} of {}", arg(0), arg(1)),
        ("nth-in", nth) => {
            format!("the {} {} of {}", nth.first().map_or("last".into(), |&nth| ordinal(nth)), arg(1), arg(2))
        }
        ("plus", _) => format!("{} after {}", arg(1), arg(0)),
        ("minus", _) => format!("{} before {}", arg(1), arg(0)),
        ("starts", _) => format!("the start of {}", arg(0)),
        ("ends", _) => format!("the end of {}", arg(0)),
        ("end-of-day", _) => "the end of the day".into(),
        ("week-of" | "start-of" | "end-of" | "day-of", _) => format!("the {} {}", name.replace('-', " "), arg(0)),
        _ => followed(&word(name), args),
    }
}

/// A form's name as English, with capitals for the calendar's proper names.
fn word(name: &str) -> String {
    let common = matches!(name, "day" | "today" | "yesterday" | "workday" | "all-day");
    let festive = matches!(name, "easter" | "halloween" | "thanksgiving" | "christmas") || name.ends_with("-eve");
    if common || !(festive || is_month(name) || name.ends_with("day")) {
        return name.replace('-', " ");
    }
    let proper = |part: &str| {
        let possessive = ["years", "valentines", "patricks", "mothers", "fathers"].contains(&part);
        let part = if possessive { format!("{}'s", &part[..part.len() - 1]) } else { part.to_owned() };
        part.chars().take(1).flat_map(char::to_uppercase).chain(part.chars().skip(1)).collect()
    };
    joined(name.split('-').map(proper), " ")
}

#[cfg(test)]
mod tests {
    use super::gloss;
    use crate::language::program;

    #[test]
    fn programs_read_as_english() {
        for (text, english) in [
            (
                r#"(compose (to "Ken") (to (manager me)) (body "hi"))"#,
                r#"write a message to Ken and my manager saying "hi""#,
            ),
            (
                r#"(create (title "tea") (on (next friday)) (at (pm 430)) (lasting (hours 1)))"#,
                r#"add an event called "tea" next Friday at 4:30pm for 1 hour"#,
            ),
            (r#"(show (event (with "Ken") next-up) where)"#, "tell me the place of the next event with Ken"),
            (r#"(show (mail (from "Ken")))"#, "show mail from Ken"),
            (r#"(delete (event (title "tea")))"#, r#"delete the event called "tea""#),
            ("(archive (mail (on (date march 3)) unread all))", "archive all unread mail on March 3"),
            ("(change that (on monday) (later (minutes 15)))", "change it: on Monday 15 minutes later"),
            ("(create (every 2 week) (ending 6))", "add an event every 2nd week 6 times"),
            ("(free (on new-years-eve) (at morning))", "find free time on New Year's Eve in the morning"),
            ("(do (confirm) (read (nth 2)))", "yes, go ahead, then read the 2nd one"),
        ] {
            assert_eq!(gloss(&program(text).unwrap()), english);
        }
    }
}
