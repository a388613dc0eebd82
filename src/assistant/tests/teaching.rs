//! Stored corrections, reading sessions back, and the web page.

use std::fs;

use super::*;
use crate::assistant::annotation::Comparison;

impl Chat {
    fn with_corrections(home: &Path) -> Self {
        let chat = Self::new();
        Self { assistant: chat.assistant.with_corrections(Corrections::open(home)), ..chat }
    }

    fn origin(&mut self, line: &str) -> (Origin, String) {
        let trace = self.assistant.say(line).trace.unwrap();
        (trace.origin, trace.program.to_string())
    }
}

#[test]
fn a_correction_holds_at_once_in_every_chat_until_it_is_removed() {
    let home = TempDir::new().unwrap();
    let [mut chat, mut other] = [(); 2].map(|()| Chat::with_corrections(home.path()));
    let reply = chat.check(&[("(hello)", Done), ("/correct (help)", Done), ("/correct (show me)", Done)]).reply;
    assert!(reply.starts_with("Correction saved.\n"), "{reply}");
    for chat in [&mut chat, &mut other, &mut Chat::with_corrections(home.path())] {
        assert_eq!(chat.origin("(hello)"), (Origin::Recalled, "(show me)".into()));
        assert_eq!(chat.origin("(hello) @0.8"), (Origin::Network, "(hello)".into()));
    }
    let listing = chat.check(&[("/corrections", Done)]).reply;
    assert!(listing.starts_with("1. \"(hello)\", when nothing waits: ") && listing.lines().count() == 1, "{listing}");
    let corpus = crate::training::Corpus::read(&[home.path().join("corrections.jsonl")]).unwrap();
    assert_eq!(corpus.turns().count(), 1);
    chat.check(&[("/forget 2", Failed), ("/forget 1", Done)]);
    assert_eq!(other.origin("(hello)").0, Origin::Network);
}

#[test]
fn correcting_a_repetition_mends_the_first_correction() {
    let home = TempDir::new().unwrap();
    let lines = [
        ("(hello)", Done),
        (&format!("/correct {CREATE}"), Confirm),
        ("(hello)", Confirm),
        ("/correct (show me)", Done),
    ];
    Chat::with_corrections(home.path()).check(&lines);
    assert_eq!(Chat::with_corrections(home.path()).origin("(hello)"), (Origin::Recalled, "(show me)".into()));
}

#[test]
fn turns_to_annotate_keep_their_context_whatever_the_file() {
    let home = TempDir::new().unwrap();
    let mut chat = Chat::with_corrections(home.path());
    chat.check(&[(ARCHIVE, Done), ("/undo", Done), ("(hello)", Done), ("/correct (thanks)", Done)]);
    let tasks = |file: &Path| annotation::tasks(file, 3, &mut Vec::new()).unwrap();
    let (saved, labelled) = (tasks(&chat.session_files()[0]), tasks(&home.path().join("corrections.jsonl")));
    assert_eq!(Vec::from_iter(saved.iter().map(|task| (task.turns.len(), task.given.len()))), [(1, 0), (3, 1)]);
    assert_eq!((&labelled[0].turns, &labelled[0].given[0].1), (&saved[1].turns, &Expr::atom("thanks")));
}

#[test]
fn a_correction_that_cannot_be_saved_is_not_acknowledged() {
    let mut chat = Chat::with_corrections(&TempDir::new().unwrap().path().join("gone"));
    assert!(!chat.check(&[("(hello)", Done), ("/correct (help)", Done)]).reply.contains("saved"));
    assert!(chat.assistant.take_warnings()[0].starts_with("the correction holds for this turn only"));
}

#[test]
fn a_number_picks_only_from_the_list_just_shown() {
    let mut chat = Chat::new();
    chat.check(&[(&format!("{ARCHIVE} @0.6 | {FLAG} @0.2"), Done), ("/correct 2", Failed)]);
    let list = chat.check(&[("/correct", Done)]).reply;
    assert!(list.starts_with("1. 60% ") && list.contains("\n2. 20% ") && list.contains(FLAG), "{list}");
    chat.check(&[("/correct 3", Failed), ("/correct", Done), ("/correct 2", Done)]);
    assert_eq!(chat.filed(), (Folder::Inbox, true));
}

#[test]
fn a_damaged_session_keeps_its_valid_lines() {
    let mut chat = Chat::new();
    chat.check(&[("(hello)", Done)]);
    let file = &chat.session_files()[0];
    let good = fs::read_to_string(file).unwrap().trim_end().to_owned();
    let (newer, untyped) = (good.replace("\"version\":1", "\"version\":7"), good.replace("(hello)", "(fly)"));
    let timeless = good.replace("2027-03-10T", "é");
    fs::write(file, format!("\u{feff}{good}\r\n\n{newer}\n{untyped}\n{timeless}\n{good}\n{}", &good[..30])).unwrap();
    let mut resumed = Chat::new();
    resumed.assistant.resume(file).unwrap();
    resumed.check(&[("(thanks)", Done)]);
    let mut warnings = Vec::new();
    assert_eq!(session::read(file, &mut warnings).unwrap().len(), 3);
    let expected = [
        "3 is left out: it is in format 7, from a newer release of attendant",
        "4 is left out: the language has no `fly`",
        "5 is left out: its clock is not a time such as 2027-03-10T10:00:00+01:00",
        "7 is left out: it is cut off",
    ];
    assert_eq!(Vec::from_iter(warnings.iter().map(|warning| warning.split_once(", line ").unwrap().1)), expected);
}

#[test]
fn a_resumed_chat_has_its_context_and_repeats_no_change() {
    for (last, waits, sent) in [("(thanks)", true, 1), ("(confirm)", false, 0)] {
        let (mut chat, mut resumed) = (Chat::new(), Chat::new());
        chat.check(&[(ARCHIVE, Done), (COMPOSE, Confirm)]);
        chat.assistant.say(last);
        resumed.assistant.resume(&chat.session_files()[0]).unwrap();
        assert_eq!(resumed.assistant.waiting().is_some_and(|shown| shown.contains("ines@example.org")), waits);
        resumed.check(&[("/correct (hello)", Failed)]);
        resumed.assistant.say("(confirm)");
        assert_eq!((resumed.sent(), resumed.filed().0, resumed.given().len()), (sent, Folder::Inbox, 4));
    }
}

#[test]
fn a_replay_gives_the_same_replies_and_can_stop_anywhere() {
    let mut chat = Chat::new();
    let world = Scratch::copy(&*chat.assistant.world.home, &now());
    let doubtful = format!("{ARCHIVE} @0.1 | {FLAG} @0.08");
    for line in
        [&doubtful, "(pick (nth 2))", "/undo", "(hello)", &format!("/correct {COMPOSE}"), "(confirm) @0.1", "(send)"]
    {
        chat.assistant.say(line);
    }
    let records = session::read(&chat.session_files()[0], &mut Vec::new()).unwrap();
    assert_eq!(records, chat.assistant.records());
    let model = chat.assistant.model().clone();
    let replay = Replay { title: String::new(), records, world, model, live: false, branches: None };
    assert_eq!(replay.fidelity(), 7);
    let flagged = |lines| replay.play(lines).0.world().messages()[0].flagged;
    assert_eq!([1, 2, 3].map(flagged), [false, true, false]);
}

#[test]
fn the_page_escapes_what_was_typed_and_replaces_no_file() {
    let mut chat = Chat::new();
    let file = chat.folder.path().join("page.html");
    let export = format!("/export {}", file.display());
    chat.check(&[(&export, Failed), ("(compose (to \"Ines\") (body \"<b>a & 'b'</b>\u{202e}\"))", Confirm)]);
    chat.check(&[(&export, Done), (&export, Failed)]);
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap()) & 0o777, 0o600);
    let page = fs::read_to_string(file).unwrap();
    assert!(
        page.contains("&quot;&lt;b&gt;a &amp; &#39;b&#39;&lt;/b&gt;\u{fffd}&quot;") && !page.contains("<b>a"),
        "{page}"
    );
}

#[test]
fn agreement_is_counted_with_kappa() {
    let labels = |programs: &[&str]| -> Vec<Label> {
        let label = |(at, program): (usize, &&str)| {
            let (turn, program) =
                (Utterance { text: at.to_string(), ..Utterance::default() }, language::program(program).unwrap());
            Label::new(&[turn], program.clone(), How::Picked, &program, "", &now())
        };
        programs.iter().enumerate().map(label).collect()
    };
    let (first, second) =
        (["undo", "undo", "(show me)", "(show mail)", "help"], ["undo", "(show me)", "(show me)", "(show me)"]);
    let comparison = Comparison::new(&labels(&first), &labels(&second));
    let expected = "4 turns in both, 1 only in A, 0 only in B\n\
        same program  2 (50.0%), kappa 0.27\nsame request  3 (75.0%), kappa 0.50";
    assert_eq!((comparison.report().as_str(), comparison.differences().len()), (expected, 2));

    let pasted = labels(&first).into_iter().map(|one| Label { utterance: format!("{}\u{a0}", one.utterance), ..one });
    assert!(Comparison::new(&labels(&first), &Vec::from_iter(pasted)).report().starts_with("5 turns in both"));
}
