//! Correcting, annotating and replaying, key by key.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{CONTROL_U, F2, Terminal};

const F4: &str = "\x1bOS";
const F5: &str = "\x1b[15~";
const RIGHT: &str = "\x1b[C";
const LEFT: &str = "\x1b[D";
const ESCAPE: &str = "\x1b";

/// Some fields of each line.
fn fields(file: &Path, names: &[&str]) -> Vec<Value> {
    let text = fs::read_to_string(file).unwrap();
    let lines = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    lines.map(|line| names.iter().map(|name| line[name].clone()).collect()).collect()
}

#[test]
fn a_correction_is_edited_saved_and_recalled_after_a_restart() {
    let program = "(create (title \"zorbing lesson\") (on friday))";
    let mut terminal = Terminal::start(&[]);
    terminal.exchange("", "F2 correct");
    terminal.exchange("gimme zorbing lesson\r", "Last turn");
    terminal.exchange(F2, "▸ 1 ");
    terminal.exchange(&format!("e{CONTROL_U}(juggle\r"), "Refused: the language has no `juggle`");
    terminal.exchange(&format!("{CONTROL_U}cre\tti\t\t"), "Said now: \"gimme\"");
    terminal.exchange(&format!("{RIGHT} {RIGHT}\r) on\tfri\t"), program);
    terminal.exchange("\r", "Correction saved.");
    terminal.expect("Waiting for you");
    let file = terminal.home.path().join("corrections.jsonl");
    let expected = json!(["gimme zorbing lesson", program, "2027-03-10T10:00:00+00:00"]);
    assert_eq!(fields(&file, &["utterance", "program", "clock"]), [expected]);
    terminal.send("\x04");

    let mut terminal = Terminal::start_in(terminal.expect_exit(0), &[]);
    terminal.exchange("", "F2 correct");
    terminal.exchange("Gimme zorbing lesson", "from your correction");
    terminal.exchange("\r", "Read from your correction");
    terminal.exchange("/correct\r", "▸ 1 ");
    terminal.exchange("2", "Correction saved.");
    assert_ne!(fields(&file, &["program"]), [json!([program])]);
    terminal.exchange("/forget 1\r", "Removed the correction");
    assert!(fields(&file, &[]).is_empty());
    terminal.send("\x04");
    terminal.expect_exit(0);
}

#[test]
fn an_earlier_turn_is_corrected_for_next_time() {
    let mut terminal = Terminal::start(&[]);
    terminal.exchange("", "F2 correct");
    terminal.exchange("hello\rthanks\r", "› thanks");
    terminal.exchange(F2, "(this ran)");
    terminal.exchange(LEFT, "Correct an earlier turn");
    terminal.exchange(&format!("e{CONTROL_U}(snoo"), "out of the inbox until then");
    terminal.exchange(&format!("{CONTROL_U}(help\r"), "for the next time");
    let file = terminal.home.path().join("corrections.jsonl");
    assert_eq!(fields(&file, &["utterance", "program"]), [json!(["hello", "(help)"])]);
    terminal.send("\x04");
    terminal.expect_exit(0);
}

#[test]
fn annotating_resumes_and_leaves_the_home_alone() {
    let folder = TempDir::new().unwrap();
    let [list, out, other, settled] =
        ["list", "a", "b", "c"].map(|name| folder.path().join(name).display().to_string());
    fs::write(&list, "\u{feff}archive all my mail\r\n\r\nsend it\nclear my calendar\nhello\nhello\n").unwrap();
    let mut terminal = Terminal::start(&["annotate", &list, "--out", &out]);
    terminal.exchange("", "0 of 4");
    terminal.exchange("s", "1 of 4, 1 skipped");
    terminal.exchange("a", "2 of 4");
    terminal.exchange("a", "3 of 4");
    terminal.exchange("u", "Taken back");
    terminal.exchange("2q", "2 labelled in");

    let mut terminal = Terminal::start_in(terminal.expect_exit(0), &["annotate", &list, "--out", &out]);
    terminal.exchange("", "2 of 4");
    terminal.exchange(&format!("e{CONTROL_U}(which-day easter\r"), "3 of 4");
    terminal.exchange("a", "That was the last one.");
    terminal.send("q");
    let home = terminal.expect_exit(0);
    assert_eq!(fields(out.as_ref(), &["how"]), ["accepted", "picked", "edited", "accepted"].map(|how| json!([how])));
    let skipped = fields(format!("{out}.skipped").as_ref(), &["utterance"]);
    assert_eq!(skipped, fields(out.as_ref(), &["utterance"])[3..]);

    fs::write(&other, fs::read_to_string(&out).unwrap().replace("easter", "halloween")).unwrap();
    let mut terminal = Terminal::start_in(home, &["annotate", "--compare", &out, &other, "--out", &settled]);
    terminal.exchange("", "0 of 1");
    terminal.exchange("2q", "same program  3 (75.0%)");
    let home = terminal.expect_exit(0);
    assert_eq!(fields(settled.as_ref(), &["how", "program"])[3..], [json!(["settled", "(which-day halloween)"])]);

    let mut terminal = Terminal::start_in(home, &["eval", &settled]);
    terminal.expect("% of 4");
    assert_eq!(fs::read_dir(terminal.expect_exit(0).path()).unwrap().count(), 0);
}

#[test]
fn a_damaged_session_is_replayed_branched_and_resumed() {
    let line = |said, program| {
        let clock = "2028-06-06T09:00:00+02:00";
        json!({"version": 1, "utterance": said, "program": program, "clock": clock, "caption": format!("Note on {said}")})
    };
    let (first, second) = (
        line("schedule a swim today at 8pm", "(create (title \"swim\") (on today) (at (pm 8)))"),
        line("yes", "(confirm)"),
    );
    let folder = TempDir::new().unwrap();
    let [file, branches] = ["session", "branches"].map(|name| folder.path().join(name).display().to_string());
    fs::write(&file, format!("\u{feff}{first}\r\n\r\nnonsense\n{second}\n{{\"version\": 1, \"utt")).unwrap();

    let mut terminal = Terminal::start(&["replay", &file, "--branches", &branches]);
    terminal.exchange("", "Note on schedule a swim");
    terminal.expect("Waiting for you");
    terminal.exchange(RIGHT, "line 2 of 2");
    terminal.expect("Tue 6 Jun 09:00");
    terminal.exchange(LEFT, "Waiting for you");
    terminal.exchange(F4, "Step 1 of");
    terminal.exchange(RIGHT, "Step 2 of");
    terminal.exchange("\t", "Situation only");
    terminal.exchange(RIGHT, "Pointer off");
    terminal.exchange("qb", "back to the replay");
    terminal.exchange(F5, "history 4");
    terminal.exchange("/correct (compose (to \"mum\") (body \"hi\"))\r", "╭ Draft ");
    terminal.exchange(ESCAPE, "line 1 of 2");
    terminal.exchange("q", "line 3 is left out: it is not JSON");
    let home = terminal.expect_exit(0);
    assert_eq!(fs::read_dir(home.path()).unwrap().count(), 0);

    let branch = fs::read_dir(&branches).unwrap().next().unwrap().unwrap().path();
    let mut terminal = Terminal::start_in(home, &["--resume", branch.to_str().unwrap()]);
    terminal.exchange("", "this still waits");
    terminal.exchange("/undo\r", "› /undo");
    terminal.send("\x04");
    terminal.expect_exit(0);
    assert_eq!(fields(&branch, &["kind"]), ["turn", "correction", "command"].map(|kind| json!([kind])));
}
