//! Conversations with a scripted parser and a small world in memory.

mod teaching;

use std::sync::{Arc, Mutex};

use jiff::ToSpan;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;
use crate::execute::Status::{Ask, Confirm, Declined, Done, Failed};
use crate::language;
use crate::parser::Parse;
use crate::parser::Reading;
use crate::world::{Address, Event, Folder, MemoryWorld, Message, Person, Settings};

const ARCHIVE: &str = "(archive (mail (from \"Ines\")))";
const FLAG: &str = "(flag (mail (from \"Ines\")))";
const COMPOSE: &str = "(compose (to \"Ines\") (body \"on my way\"))";
const CREATE: &str = "(create (title \"swim\") (on tomorrow) (at (am 8)))";

impl Home for MemoryWorld {
    fn settings(&self) -> Settings {
        Settings::default()
    }
}

pub fn now() -> ZonedDateTime {
    "2027-03-10T10:00[Europe/Lisbon]".parse().unwrap()
}

pub fn event(id: &str, title: &str, hours_ahead: i32) -> Event {
    let start = now() + hours_ahead.hours();
    Event::new(id, title, start.clone(), start.saturating_add(1.hour()))
}

pub fn message(name: &str, email: &str, subject: &str) -> Message {
    Message {
        id: format!("1.{email}"),
        folder: Folder::Inbox,
        from: Address { name: name.into(), email: email.into() }.into(),
        references: Vec::new(),
        subject: subject.into(),
        date: now().timestamp() - 1.hour(),
        text: "See you there.".into(),
        attachments: Vec::new(),
        unread: true,
        ..Message::default()
    }
}

/// The scripted parser: a line spells out its own readings, as `PROGRAM` or `PROGRAM @0.4 | PROGRAM @0.3`. A `!`
/// after a confidence marks the line's first word as unused by that reading.
fn scripted(line: &str) -> anyhow::Result<Parse> {
    let reading = |text: &str| {
        let (program, confidence) = text.rsplit_once(" @").unwrap_or((text, "0.9"));
        Ok(Reading {
            program: language::program(program)?,
            confidence: confidence.trim_end_matches('!').parse()?,
            steps: Vec::new(),
            unused: crate::parser::Unused(vec![(
                1..line.find([' ', ')']).unwrap_or(1),
                f32::from(confidence.ends_with('!')),
            )]),
        })
    };
    Ok(Parse { source: Vec::new(), readings: line.split(" | ").map(reading).collect::<anyhow::Result<_>>()? })
}

pub struct Chat {
    pub assistant: Assistant,
    pub folder: TempDir,
    /// What the parser was last given.
    given: Arc<Mutex<Vec<Utterance>>>,
}

impl Chat {
    pub fn new() -> Self {
        let (name, email) = ("Ines Duarte", "ines@example.org");
        let world = MemoryWorld::new(
            Address { name: "Sam Rivera".into(), email: "sam@example.com".into() },
            vec![Person { name: name.into(), emails: vec![email.into()], ..Person::default() }],
            vec![event("review", "Design review", 5)],
            vec![message(name, email, "Tickets")],
        );
        let (folder, given) = (TempDir::new().unwrap(), Arc::new(Mutex::new(Vec::new())));
        let seen = Arc::clone(&given);
        let model = Model::new("scripted".into(), "CPU".into(), move |turns, _| {
            *seen.lock().unwrap() = turns.to_vec();
            scripted(&turns.last().unwrap().text)
        });
        let assistant = Assistant::new(model, Box::new(world), Clock::Frozen(now()), folder.path().join("sessions"), 3);
        Self { assistant, folder, given }
    }

    /// Says each line and checks its status. Returns the last answer.
    #[track_caller]
    fn check(&mut self, lines: &[(&str, Status)]) -> Answer {
        let mut last = None;
        for (line, status) in lines {
            let answer = self.assistant.say(line);
            assert_eq!(answer.status, *status, "{line}: {}", answer.reply);
            last = Some(answer);
        }
        last.unwrap()
    }

    fn given(&self) -> Vec<(String, Act)> {
        self.given.lock().unwrap().iter().map(|turn| (turn.text.clone(), turn.situation.act)).collect()
    }

    pub fn sent(&self) -> usize {
        self.assistant.world().messages().iter().filter(|message| message.folder == Folder::Sent).count()
    }

    /// The folder and flag of the one received message.
    fn filed(&self) -> (Folder, bool) {
        let message = self.assistant.world().messages().iter().find(|message| message.subject == "Tickets").unwrap();
        (message.folder.clone(), message.flagged)
    }

    fn titles(&self) -> Vec<String> {
        self.assistant.world().events(&now(), &(now() + 7.days())).into_iter().map(|event| event.title).collect()
    }

    fn session_files(&self) -> Vec<PathBuf> {
        let entries = std::fs::read_dir(self.folder.path().join("sessions")).into_iter().flatten();
        entries.map(|entry| entry.unwrap().path()).collect()
    }
}

#[test]
fn the_parser_sees_the_last_turns_each_with_the_situation_before_it() {
    let mut chat = Chat::new();
    chat.check(&[("(hello)", Done), (ARCHIVE, Done), (COMPOSE, Confirm)]);
    chat.check(&[("/history 2", Done), ("", Declined), ("/history 99", Failed), ("(confirm)", Done)]);
    let expected = [(ARCHIVE, Act::Idle), (COMPOSE, Act::Filed), ("(confirm)", Act::ProposedSend)];
    assert_eq!(chat.given(), expected.map(|(text, act)| (text.to_owned(), act)));
}

#[test]
fn without_history_the_parser_sees_only_the_words() {
    let mut chat = Chat::new();
    chat.check(&[("/history 0", Done), (COMPOSE, Confirm), ("(confirm)", Done)]);
    assert_eq!(*chat.given.lock().unwrap(), [Utterance { text: "(confirm)".into(), situation: Situation::default() }]);
    assert_eq!(chat.sent(), 1);
}

#[test]
fn a_reading_that_finds_nothing_yields_only_to_a_close_one_with_its_verb_and_words() {
    let failing = "(flag (mail (to \"Ines\") (about \"Ines\") in-sent))";
    let nothing = "(flag (mail (subject \"Ines zeppelins\") in-junk))";
    for (readings, status) in [
        (format!("{nothing} @0.5 | {FLAG} @0.4"), Failed),
        (format!("{failing} @0.5 | {ARCHIVE} @0.4"), Failed),
        (format!("(flag (mail (to \"Ines\"))) @0.8 | {FLAG} @0.1"), Failed),
        (format!("(flag (mail (to \"Ines\"))) @0.5 | {FLAG} @0.2"), Done),
    ] {
        let mut chat = Chat::new();
        let reply = chat.check(&[(&readings, status)]).reply;
        assert_eq!(chat.filed(), (Folder::Inbox, status == Done), "{readings}");
        assert_eq!(reply.contains("I first read that as: flag the message to Ines"), status == Done, "{reply}");
    }
}

#[test]
fn readings_that_come_to_the_same_add_up() {
    let answer = Chat::new().check(&[(&format!("{ARCHIVE} @0.3 | {FLAG} @0.28 | (flag (mail latest)) @0.27"), Done)]);
    let trace = answer.trace.unwrap();
    assert_eq!((trace.program.head(), trace.confidence), ("flag", 0.55));
}

#[test]
fn unused_words_stop_a_turn_until_the_user_goes_ahead() {
    let mut chat = Chat::new();
    let answer = chat.check(&[(&format!("{ARCHIVE} @0.95! | {FLAG} @0.04"), Ask)]);
    assert_eq!((answer.unused, chat.filed()), (vec!["archive".to_owned()], (Folder::Inbox, false)));
    chat.check(&[("(confirm)", Confirm), ("(confirm)", Done)]);
    assert_eq!(chat.filed(), (Folder::Archive, false));
}

#[test]
fn a_reading_that_leaves_words_unused_yields_to_one_that_says_more() {
    let whole = "(create (title \"swim\") (place \"lido\") (on tomorrow) (at (am 8)))";
    let answer =
        Chat::new().check(&[(&format!("{CREATE} @0.8! | (create (on friday)) @0.1 | {whole} @0.01"), Confirm)]);
    assert!(answer.reply.contains("at lido") && answer.unused.is_empty(), "{}", answer.reply);
}

#[test]
fn an_even_chance_of_a_yes_sends_nothing() {
    let mut chat = Chat::new();
    chat.check(&[(COMPOSE, Confirm), ("(send) @0.5 | (keep) @0.4", Confirm)]);
    assert_eq!(chat.sent(), 0);
    chat.check(&[(COMPOSE, Confirm), ("(send) @0.5 | (confirm) @0.4", Done)]);
    assert_eq!(chat.sent(), 1);
}

#[test]
fn an_unsure_filing_waits_for_a_yes() {
    let mut chat = Chat::new();
    chat.check(&[(&format!("{ARCHIVE} @0.45"), Confirm)]);
    assert_eq!(chat.filed(), (Folder::Inbox, false));
    chat.check(&[("(confirm)", Done)]);
    assert_eq!(chat.filed(), (Folder::Archive, false));
}

#[test]
fn a_doubtful_change_is_offered_and_the_next_turn_chooses() {
    let doubtful = format!("{ARCHIVE} @0.1 | (unsupported) @0.09 | {FLAG} @0.08");
    for (response, status, filed) in [
        ("(confirm) @0.1", Done, (Folder::Archive, false)),
        ("(pick (nth 2))", Done, (Folder::Inbox, true)),
        ("(pick final)", Done, (Folder::Inbox, true)),
        ("(pick (nth 3))", Ask, (Folder::Inbox, false)),
        ("(pick (nth 0))", Ask, (Folder::Inbox, false)),
        ("(discard)", Done, (Folder::Inbox, false)),
        ("(hello)", Done, (Folder::Inbox, false)),
    ] {
        let mut chat = Chat::new();
        let question = chat.check(&[(&doubtful, Ask)]).reply;
        let [first, second] = [ARCHIVE, FLAG].map(|text| language::gloss(&language::program(text).unwrap()));
        assert!(question.ends_with(&format!("Did you mean:\n1. {first}\n2. {second}")), "{question}");
        chat.check(&[(response, status)]);
        assert_eq!((chat.given()[1].1, chat.filed()), (Act::AskedWhich, filed), "{response}");
        assert_eq!(chat.assistant.waiting().is_some(), status == Ask);
    }
}

#[test]
fn a_doubtful_reading_is_offered_whatever_it_would_do() {
    Chat::new().check(&[
        ("(read (mail latest)) @0.01", Ask),
        (&format!("{CREATE} @0.01"), Ask),
        ("(confirm)", Confirm),
    ]);
}

#[test]
fn a_list_of_readings_comes_between_a_proposal_and_its_yes() {
    let mut chat = Chat::new();
    chat.check(&[(COMPOSE, Confirm), (&format!("{CREATE} @0.01"), Ask), ("(discard)", Done), ("(confirm)", Confirm)]);
    assert_eq!(chat.sent(), 0);
}

#[test]
fn an_unsure_reading_runs_and_names_its_rivals() {
    let mut chat = Chat::new();
    let reply = chat.check(&[(&format!("{CREATE} @0.45 | (unsupported) @0.2 | {FLAG} @0.1"), Confirm)]).reply;
    let rival = language::gloss(&language::program(FLAG).unwrap());
    assert!(reply.contains("swim") && reply.ends_with(&format!("Did you mean:\n/correct 1  {rival}")), "{reply}");
    chat.check(&[("/correct 1", Done)]);
    assert_eq!((chat.filed(), chat.assistant.waiting()), ((Folder::Inbox, true), None));

    let reply = chat.check(&[(&format!("{CREATE} @0.5 | {ARCHIVE} @0.1"), Confirm)]).reply;
    assert!(!reply.contains("Did you mean"), "{reply}");
    chat.check(&[("/correct 1", Failed)]);
}

#[test]
fn a_doubtful_yes_shows_the_proposal_again() {
    let mut chat = Chat::new();
    let reply = chat.check(&[(COMPOSE, Confirm), ("(confirm) @0.1", Confirm)]).reply;
    assert!(reply.contains("ines@example.org") && reply.contains("on my way"), "{reply}");
    assert_eq!(chat.sent(), 0);
    chat.check(&[("(confirm) @0.1", Done)]);
    assert_eq!(chat.sent(), 1);
}

#[test]
fn a_correction_takes_back_the_wrong_turn_and_only_that() {
    let mut chat = Chat::new();
    chat.check(&[(CREATE, Confirm), ("(confirm)", Done), (ARCHIVE, Done), (&format!("/correct {FLAG}"), Done)]);
    assert_eq!(chat.filed(), (Folder::Inbox, true));
    chat.check(&[("/correct (hello)", Done), ("/correct (hello)", Done)]);
    assert_eq!((chat.filed(), chat.titles()), ((Folder::Inbox, false), vec!["Design review".into(), "swim".into()]));
    chat.check(&[("/undo", Done)]);
    assert_eq!(chat.titles(), ["Design review"]);
}

#[test]
fn correcting_an_undo_makes_the_change_again() {
    let mut chat = Chat::new();
    chat.check(&[(ARCHIVE, Done), ("(undo)", Done), ("/correct (thanks)", Done)]);
    assert_eq!(chat.filed(), (Folder::Archive, false));
    chat.check(&[("(undo)", Done)]);
    assert_eq!(chat.filed(), (Folder::Inbox, false));
}

#[test]
fn a_corrected_program_waits_for_the_usual_yes() {
    let mut chat = Chat::new();
    chat.check(&[("(hello)", Done), (&format!("/correct {CREATE}"), Confirm)]);
    assert_eq!(chat.titles(), ["Design review"]);
    chat.check(&[("(confirm)", Done)]);
    assert_eq!(chat.titles(), ["Design review", "swim"]);
    assert_eq!(chat.given(), [("(hello)".into(), Act::Start), ("(confirm)".into(), Act::ProposedCreate)]);
}

#[test]
fn a_correction_can_agree_only_to_what_was_shown_before_the_turn() {
    let mut chat = Chat::new();
    chat.check(&[(COMPOSE, Confirm)]);
    let both = [format!("(do {COMPOSE} send)"), format!("(do {COMPOSE} confirm)"), format!("(do {CREATE} confirm)")];
    for program in both.iter().map(String::as_str).chain(["(confirm)", "(send)"]) {
        chat.assistant.say(&format!("/correct {program}"));
        assert_eq!((chat.sent(), chat.titles().len()), (0, 1), "{program}");
    }
    chat.check(&[(&format!("{COMPOSE} @0.8"), Confirm), ("(discard)", Done), ("/correct (confirm)", Done)]);
    assert_eq!(chat.sent(), 1);
}

#[test]
fn a_refused_line_says_why_and_is_not_the_last_turn() {
    let mut chat = Chat::new();
    assert_eq!(chat.check(&[("/correct (hello)", Failed)]).reply, "There is no turn to correct yet.");
    chat.check(&[(ARCHIVE, Done)]);
    for (line, reply) in [
        ("/correct (juggle)", "That is not a program: the language has no `juggle`."),
        ("/correct (flag", "That is not a program: `(flag` is never closed."),
        ("/history -1", "/history takes a number of turns from 0 to 5."),
        ("/quit now", "/quit takes nothing after it."),
        ("/juggle", "There is no command /juggle. /help lists them."),
        ("(", "The parser failed: `(` must be followed by a name."),
    ] {
        assert_eq!(chat.check(&[(line, Failed)]).reply, reply);
        assert_eq!(chat.filed(), (Folder::Archive, false));
    }
    chat.check(&[("/correct (hello)", Done)]);
    assert_eq!(chat.filed(), (Folder::Inbox, false));
}

#[test]
fn each_turn_is_in_a_private_session_file_when_it_is_answered() {
    let mut chat = Chat::new();
    chat.check(&[("/help", Done)]);
    assert!(chat.session_files().is_empty());
    let turn = chat.check(&[(COMPOSE, Confirm), ("(discard) @0.5", Done)]);
    let correction = chat.assistant.say("/correct (thanks)");
    let [file] = &chat.session_files()[..] else { panic!("one conversation is one file") };
    let text = std::fs::read_to_string(file).unwrap();
    let records: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let record = |kind, program, confidence: f32, answer: Answer| {
        json!({
            "version": 1, "kind": kind, "utterance": "(discard) @0.5",
            "situation": {"act": "proposed-send", "draft": true}, "program": program, "confidence": confidence,
            "status": answer.status, "reply": answer.reply,
            "clock": "2027-03-10T10:00:00+00:00", "zone": "Europe/Lisbon", "model": "scripted", "history": 3,
        })
    };
    assert_eq!(
        records[1..],
        [record("turn", "(discard)", 0.5, turn), record("correction", "(thanks)", 1.0, correction)]
    );
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap()) & 0o777, 0o600);
}

#[test]
fn a_session_that_cannot_be_saved_costs_a_warning() {
    let mut chat = Chat::new();
    std::fs::write(chat.folder.path().join("sessions"), "a file in the folder's place").unwrap();
    chat.check(&[("(hello)", Done)]);
    let warnings = chat.assistant.take_warnings();
    assert!(matches!(&warnings[..], [one] if one.starts_with("this turn was not saved in ")), "{warnings:?}");
}
