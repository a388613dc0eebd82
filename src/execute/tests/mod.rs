//! Conversations with the executor.
//!
//! In the `.txt` files a blank line starts a new conversation, and a turn is `PROGRAM => ACT | CHECK | ...`. ACT is the
//! act that follows, or `failed` or `declined`. A check is text that the reply has, `!text` that it lacks, or
//! `@A, B`, the titles, subjects or names shown.

mod fixture;
mod properties;
mod random;

use super::*;
use crate::language::{Act, Expr, lower, program};
use crate::world::{Folder, MemoryWorld, World};

struct Chat {
    state: Conversation,
    world: MemoryWorld,
    settings: Settings,
}

impl Chat {
    fn new() -> Self {
        Self { state: Conversation::default(), world: fixture::world(), settings: Settings::default() }
    }

    fn run(&mut self, program: &Expr) -> Outcome {
        execute(&lower(program).unwrap(), &mut self.state, &mut self.world, Terms::new(&fixture::now(), &self.settings))
    }

    fn say(&mut self, text: &str) -> Outcome {
        self.run(&program(text).unwrap_or_else(|why| panic!("{text}: {why}")))
    }

    fn sent(&self) -> Vec<&Message> {
        self.world.messages().iter().filter(|message| message.folder == Folder::Sent).collect()
    }
}

fn label(item: &Item) -> &str {
    match item {
        Item::Event(event) => &event.title,
        Item::Message(message) => &message.subject,
        Item::Person(person) => &person.name,
    }
}

fn check(transcripts: &str) {
    let mut faults = Vec::new();
    for conversation in transcripts.split("\n\n") {
        let mut chat = Chat::new();
        for line in conversation.lines().filter(|line| !line.starts_with('#')) {
            let (text, wanted) = line.split_once(" => ").unwrap();
            let outcome = chat.say(text);
            let act = match outcome.status {
                Status::Failed => "failed".into(),
                Status::Declined => "declined".into(),
                _ => chat.state.situation().act.name(),
            };
            let shown = outcome.shown.iter().map(label).collect::<Vec<_>>().join(", ");
            let holds = |check: &str| match check.split_at(1) {
                ("@", items) => shown == items,
                ("!", text) => !outcome.reply.contains(text),
                _ => outcome.reply.contains(check),
            };
            println!("> {text}\n{}", outcome.reply);
            let mut checks = wanted.split(" | ");
            if checks.next() != Some(&act) || !checks.all(holds) {
                faults.push(format!("{line}\n    got {act} | @{shown} | {}", outcome.reply));
            }
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn finding() {
    check(include_str!("finding.txt"));
}

#[test]
fn scheduling() {
    check(include_str!("scheduling.txt"));
}

#[test]
fn writing() {
    check(include_str!("writing.txt"));
}

#[test]
fn dialogue() {
    check(include_str!("dialogue.txt"));
}

#[test]
fn sets() {
    check(include_str!("sets.txt"));
}

#[test]
fn mail() {
    check(include_str!("mail.txt"));
}

#[test]
fn events() {
    check(include_str!("events.txt"));
}

#[test]
fn plans() {
    check(include_str!("plans.txt"));
}

#[test]
fn days_resolve() {
    for (days, wanted) in [
        ("wednesday", "Today is Wednesday, March 10"),
        ("monday", "Monday, March 15, in 5 days"),
        ("(next friday)", "Friday, March 19"),
        ("(last wednesday)", "Wednesday, March 3, 7 days ago"),
        ("(this weekend)", "Saturday, March 13 to Sunday, March 14"),
        ("(next week)", "Monday, March 15 to Sunday, March 21"),
        ("(last april)", "April 1, 2026 to Thursday, April 30, 2026"),
        ("(date 9)", "Friday, April 9"),
        ("(date february 29)", "February 29, 2028"),
        ("(date april 31)", "no such date"),
        ("(numeric-date 4 5)", "April 5"),
        ("(numeric-date 25 12 28)", "December 25, 2028"),
        ("(numeric-date 2027 6 1)", "June 1"),
        ("easter", "Sunday, March 28"),
        ("(in-year 2030 easter)", "April 21, 2030"),
        ("thanksgiving", "November 25"),
        ("winter", "December 1 to Tuesday, February 29, 2028"),
        ("(through (date 3) (date july 8))", "July 3 to Thursday, July 8"),
        ("(through friday tuesday)", "March 12 to Tuesday, March 16"),
        ("(day-in monday (in (weeks 2)))", "Monday, March 22"),
        ("(week-of (date 24))", "March 22 to Sunday, March 28"),
        ("(nth-in 2 tuesday april)", "April 13"),
        ("(nth-in final weekend may)", "May 29 to Sunday, May 30"),
        ("(nth-in 6 monday may)", "no such date"),
        ("(end-of (this week))", "Friday, March 12"),
        ("(end-of (next month))", "April 30"),
        ("(early (next week))", "March 15 to Wednesday, March 17"),
        ("(minus christmas (days 2))", "December 23"),
        ("(plus (day-of (event (title \"optician\"))) (weeks 1))", "March 18"),
        ("(in (years 4000000000))", "more than a hundred years"),
    ] {
        let reply = Chat::new().say(&format!("(which-day {days})")).reply;
        assert!(reply.contains(wanted), "{days}: {reply}");
    }
}

#[test]
fn settings_change_how_days_are_read() {
    let mut chat = Chat::new();
    chat.settings.day_first = true;
    chat.settings.week_starts = jiff::civil::Weekday::Sunday;
    chat.settings.work_starts = jiff::civil::time(7, 30, 0, 0);
    assert_eq!(chat.say("(which-day (numeric-date 4 5))").reply, "That is Tuesday 4 May, in 55 days.");
    assert_eq!(chat.say("(which-day (next week))").reply, "That is Sunday 14 March to Saturday 20 March.");
    assert!(chat.say("(create (on monday))").reply.contains("7:30 am to 8:00 am"));
}

#[test]
fn a_reply_keeps_the_thread_and_the_dictated_text() {
    let mut chat = Chat::new();
    chat.say(r#"(reply (mail (from "Ken")) (body "“Sí — 2 vans 🚐”"))"#);
    chat.say("(send)");
    let [sent] = chat.sent()[..] else { panic!("one message is sent") };
    assert_eq!((sent.subject.as_str(), sent.text.as_str()), ("Re: Van hire", "Sí — 2 vans 🚐"));
    assert_eq!(sent.references, ["first", "Van hire"]);
}

#[test]
fn a_forward_carries_the_original() {
    let mut chat = Chat::new();
    chat.say(r#"(forward (mail (about "rent")) (to "sister") (body "see below"))"#);
    chat.say("(confirm)");
    let text = &chat.sent()[0].text;
    assert!(text.starts_with("see below\n\n") && text.ends_with("\n\nRent is due on the first."), "{text}");
}

#[test]
fn a_draft_set_aside_is_still_open() {
    let mut chat = Chat::new();
    chat.say(r#"(compose (to "Ken"))"#);
    assert!(chat.state.waiting().unwrap().ends_with("What should it say?"));
    chat.say("(show (event (on today)))");
    assert_eq!(chat.state.situation(), crate::language::Situation { act: Act::ShowedEvents, draft: true });
    assert_eq!(chat.state.waiting(), None);
}
