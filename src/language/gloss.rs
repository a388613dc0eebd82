//! A program in plain English, in the user's voice.

use super::Expr;

/// The forms whose gloss is only words around their arguments. `{1}` is the first, `{+}` is those after the ones that are
/// named, and `{and}` and `{or}` are all of them with that word between.
const TEMPLATES: &str = include_str!("../../grammars/glosses.txt");

/// What a program or a part of one says: `delete the event called "tea" on Friday`.
pub fn gloss(expr: &Expr) -> String {
    let (name, args) = match expr {
        Expr::Text(text) => return format!("\"{}\"", text.replace('\n', " ")),
        Expr::Number(number) => return number.to_string(),
        Expr::Form(name, args) => (name.as_str(), args.as_slice()),
    };
    let special = || request(name, args).or_else(|| noun(expr)).or_else(|| field(name, args));
    special().or_else(|| templated(name, args)).unwrap_or_else(|| time(expr))
}

/// Likewise for a condition, where `free` is a statement and not a request.
fn condition(expr: &Expr) -> String {
    reworded(&gloss(expr), &[("find free time", "I am free")])
}

/// A condition as a reply says it back to the user.
pub fn said_back(expr: &Expr) -> String {
    reworded(&condition(expr), &[("I am ", "you are "), (" my ", " your "), (" me ", " you "), ("[", ""), ("]", "")])
}

/// Leaves what is in quotes as it was typed.
fn reworded(text: &str, pairs: &[(&str, &str)]) -> String {
    let part = |(at, part): (usize, &str)| match at % 2 {
        0 => pairs.iter().fold(part.to_owned(), |part, (old, new)| part.replace(old, new)),
        _ => part.to_owned(),
    };
    Vec::from_iter(text.split('"').enumerate().map(part)).join("\"")
}

fn templated(name: &str, args: &[Expr]) -> Option<String> {
    let template = TEMPLATES.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))?;
    let named = template.matches(['1', '2']).count();
    let words = template.split(' ').enumerate().map(|(at, word)| {
        let is_last = at == template.matches(' ').count() || (template.ends_with("{+}") && args.len() <= named);
        let one = |at: usize| args.get(at).map(|arg| set_off(arg, person(arg), is_last)).unwrap_or_default();
        let quoted = |at: usize| args.get(at).map(gloss).unwrap_or_default();
        let all = |joint| {
            joined(args.iter().enumerate().map(|(at, arg)| set_off(arg, person(arg), at + 1 == args.len())), joint)
        };
        match word {
            "{1}" => one(0),
            "{2}" => one(1),
            "\"{1}\"" => quoted(0),
            "\"{2}\"" => quoted(1),
            "{+}" => followed("", args.get(named..).unwrap_or_default()),
            "{and}" => all(" and "),
            "{or}" => all(" or "),
            "{then}" => all(", then "),
            _ => word.to_owned(),
        }
    });
    Some(joined(words, " "))
}

/// Whether words that follow an expression's gloss could be taken for a part of it.
fn is_open(expr: &Expr) -> bool {
    let takes_more = [
        "event",
        "mail",
        "people",
        "attachments",
        "not",
        "or",
        "among",
        "except",
        "such",
        "both",
        "either",
        "if",
        "each",
    ];
    let has_fields = expr.args().iter().any(|arg| !arg.args().is_empty() || arg.text().is_some());
    (takes_more.contains(&expr.head()) && has_fields) || expr.args().last().is_some_and(is_open)
}

/// In brackets if it is open and more follows.
fn set_off(expr: &Expr, words: String, is_last: bool) -> String {
    if is_last || !is_open(expr) { words } else { format!("[{words}]") }
}

fn joined(parts: impl IntoIterator<Item = String>, separator: &str) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(separator)
}

/// The words, and then each argument; a field of people that repeats is said once: "with Ken and Ana".
fn followed(words: &str, args: &[Expr]) -> String {
    let is_of_people =
        |field: &Expr| matches!(field.head(), "with" | "without" | "from" | "to" | "cc" | "bcc") && !is_open(field);
    let groups: Vec<&[Expr]> =
        args.chunk_by(|one, other| one.head() == other.head() && is_of_people(one) && is_of_people(other)).collect();
    let group = |(at, group): (usize, &&[Expr])| {
        let more = group[1..].iter().flat_map(Expr::args).map(person);
        let joint = if group[0].head() == "from" { " or " } else { " and " };
        set_off(&group[0], joined(std::iter::once(gloss(&group[0])).chain(more), joint), at + 1 == groups.len())
    };
    joined(std::iter::once(words.to_owned()).chain(groups.iter().enumerate().map(group)), " ")
}

/// Names go without quotes.
fn person(expr: &Expr) -> String {
    expr.text().map_or_else(|| gloss(expr), str::to_owned)
}

fn first(args: &[Expr], gloss: fn(&Expr) -> String) -> String {
    args.first().map(gloss).unwrap_or_default()
}

fn request(name: &str, args: &[Expr]) -> Option<String> {
    let (target, rest) = (|| first(args, person), args.get(1..).unwrap_or_default());
    let listing = || {
        let listing = args.first().filter(|arg| matches!(arg.head(), "event" | "mail"));
        listing.map_or_else(target, |listing| search(listing, true))
    };
    Some(match name {
        "do" => joined(
            args.iter().enumerate().map(|(at, step)| {
                set_off(step, gloss(step), at + 1 == args.len() || !matches!(step.head(), "if" | "each"))
            }),
            ", then ",
        ),
        "whether" => format!("tell me whether {}", first(args, condition)),
        "if" => format!(
            "if {}{}",
            first(args, condition),
            String::from_iter(rest.iter().map(|branch| format!(", {}", gloss(branch))))
        ),
        "each" => format!("for each of {}: {}", listing(), joined(rest.iter().map(gloss), ", then ")),
        "show" => {
            let (aspect, zone) =
                rest.split_at(usize::from(rest.first().is_some_and(|aspect| aspect.args().is_empty())));
            let asked = match aspect.first().map(Expr::head) {
                None => format!("show {}", listing()),
                Some("how-many") => format!("count {}", listing()),
                Some("when") => format!("tell me the time of {}", target()),
                Some("where") => format!("tell me the place of {}", target()),
                Some("who") => format!("tell me who is part of {}", target()),
                Some("how-long") => format!("tell me the length of {}", target()),
                Some(_) => format!("tell me {} of {}", gloss(&aspect[0]), target()),
            };
            followed(&asked, zone)
        }
        "change" if !rest.is_empty() => followed(&format!("change {}:", target()), rest),
        "any" => format!("there is any of {}", listing())
            .replace("any of mail", "mail")
            .replace("is any of events", "are events"),
        "none" => format!("there is none of {}", listing())
            .replace("none of mail", "no mail")
            .replace("is none of events", "are no events"),
        "count" => format!("the number of {}", listing()),
        "send" | "resume" if args.is_empty() => {
            format!("{} the draft", if name == "send" { "send" } else { "take up" })
        }
        "detach" if args.is_empty() => "without attachments".into(),
        "alarm" if args.is_empty() => "with an alarm".into(),
        "attachments" if args.first().is_none_or(|of| of.head() == "file") => followed("the attachments", args),
        "attendees" => format!(
            "the attendees of {}{}",
            set_off(&args[0], target(), rest.is_empty()),
            String::from_iter(rest.iter().map(|one| format!(" who are {}", gloss(one))))
        ),
        _ => return None,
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
        "longest" | "shortest" => Some((format!("the {}", arg.head()), one.to_owned())),
        _ => None,
    });
    let (article, noun) = match order {
        Some(order) => order,
        None if expr.has("all") => (String::new(), many.into()),
        None if listing => (String::new(), many.into()),
        None => ("the".into(), one.into()),
    };
    let article = joined(
        [("series", "the whole series of"), ("all", "all")]
            .into_iter()
            .filter(|(name, _)| expr.has(name))
            .map(|(_, words)| words.to_owned())
            .chain([article]),
        " ",
    );
    let before = [
        "next-up", "latest", "first", "final", "nth", "top", "longest", "shortest", "all", "series", "unread",
        "flagged",
    ];
    let adjectives = ["unread", "flagged"].into_iter().filter(|name| expr.has(name)).map(String::from);
    let fields: Vec<Expr> = expr.args().iter().filter(|arg| !before.contains(&arg.head())).cloned().collect();
    followed(&joined([article].into_iter().chain(adjectives).chain([noun]), " "), &fields)
}

fn noun(expr: &Expr) -> Option<String> {
    let args = expr.args();
    let owned = |what: &str| match args.first().map(Expr::head) {
        Some("me") => format!("my {what}"),
        Some("them") => format!("their {what}"),
        _ => format!("{}'s {what}", args.first().map(|who| set_off(who, person(who), false)).unwrap_or_default()),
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
        "draft" => "the draft".into(),
        "contacts" => "my contacts".into(),
        "contact" => owned("card"),
        what @ ("manager" | "reports" | "team" | "peers") => owned(what),
        _ => return None,
    })
}

fn field(name: &str, args: &[Expr]) -> Option<String> {
    let value = || first(args, gloss);
    let head = args.first().map_or("", Expr::head);
    let is_short = args.first().is_some_and(|when| when.has("minutes") || when.has("hours"));
    let words = match name {
        "with" | "without" | "from" | "to" | "cc" | "bcc" => return Some(format!("{name} {}", first(args, person))),
        "of" => return Some(format!("for {}", first(args, person))),
        "later" | "earlier" | "longer" | "shorter" => return Some(format!("{} {name}", value())),
        "ending" if head.is_empty() => return Some(format!("{} times", value())),
        "ending" if is_duration(head) => "going on for",
        "ending" => "ending on",
        "every" => {
            let cycles = joined(args.iter().filter(|arg| arg.number().is_none()).map(gloss), " and ");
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
        "on" if matches!(head, "in" | "ago") && is_short => "on the day that it is",
        "on" => "",
        "at" if matches!(head, "morning" | "afternoon" | "evening") => "in the",
        "at" if head == "now" || (matches!(head, "in" | "ago") && is_short) => "",
        "at" if matches!(head, "in" | "ago") => "at this time",
        "at" | "until" | "after" | "before" | "about" => name,
        _ => return None,
    };
    Some(joined(std::iter::once(words.to_owned()).chain(args.iter().map(gloss)), " "))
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
    let arg = |at: usize| args.get(at).map(gloss).unwrap_or_default();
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
            let day = month.map_or(format!("the {}", ordinal(day)), |month| format!("{} {day}", gloss(month)));
            joined(std::iter::once(day).chain(year.iter().map(u32::to_string)), ", ")
        }
        ("numeric-date", _) => joined(numbers.iter().map(u32::to_string), "/"),
        ("in-year", _) => joined([arg(1), arg(0)], " "),
        ("nth-in", nth) => {
            format!("the {} {} of {}", nth.first().map_or("last".into(), |&nth| ordinal(nth)), arg(1), arg(2))
        }
        ("monthly", nth) => {
            format!("month on the {} {}", nth.first().map_or("last".into(), |&nth| ordinal(nth)), arg(1))
        }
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
