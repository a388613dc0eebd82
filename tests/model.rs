//! What the built-in model must get right, through the real binary and on the mock home.

use std::fs;
use std::process::Command;

use serde_json::Value;

fn run(flags: &[&str], lines: &[&str]) -> std::process::Output {
    let place = tempfile::tempdir().unwrap();
    fs::write(place.path().join("lines"), lines.join("\n")).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_attendant"));
    command.current_dir(&place).args(["run", "lines", "--json", "--home", "home", "--now", "2027-03-10T10:00"]);
    command.args(["--tz", "UTC"]).args(flags).output().unwrap()
}

fn last_turn(flags: &[&str], lines: &[&str]) -> Value {
    let output = String::from_utf8(run(flags, lines).stdout).unwrap();
    assert_eq!(output.lines().count(), lines.len());
    serde_json::from_str(output.lines().last().unwrap()).unwrap()
}

#[test]
fn cancel_depends_on_history_and_on_nothing_else() {
    let after_a_draft = ["email Priya saying the van is booked", "cancel"];
    let after_a_change = ["add choir on Friday at 7pm", "yes", "cancel"];
    let programs =
        |flags| [&after_a_draft[..], &after_a_change].map(|lines| last_turn(flags, lines)["program"].clone());
    assert_eq!(programs(&[]), ["(discard)", "(undo)"]);
    let [one, other] = programs(&["--history", "0"]);
    assert_eq!(one, other);
}

#[test]
fn the_switch_generates_forms_and_copies_strings() {
    let turn = last_turn(&[], &["email Priya", "Set body to blue"]);
    assert_eq!(turn["program"], r#"(change that (body "blue"))"#);
    let source = turn["source"].as_array().unwrap();
    let blue = source.iter().position(|token| token["text"] == "blue").unwrap();
    for step in turn["steps"].as_array().unwrap() {
        let attention: Vec<f64> = step["attention"].as_array().unwrap().iter().filter_map(Value::as_f64).collect();
        assert!(attention.len() == source.len() && (attention.iter().sum::<f64>() - 1.0).abs() < 0.01);
        let copies = step["token"].as_str().unwrap().contains('"');
        assert_eq!(step["p_gen"].as_f64().unwrap() < 0.5, copies, "{step}");
        assert!(!copies || attention[blue] > 0.5, "{step}");
    }
}

#[test]
fn dictation_is_kept_exactly_however_strange_or_long() {
    let sentences = ["The crates came on Monday.", "Two were damp, so we sent them back.", "Cancel the next order."];
    let long = sentences.iter().cycle().take(360).copied().collect::<Vec<_>>().join(" ");
    for body in ["Zblorfquint vexed the Œuvre-9 qwyjibo", "τέλεια, see you at Þingvellir 🥾", &long] {
        assert_eq!(last_turn(&[], &[&format!("email Priya saying {body}")])["draft"]["body"], body);
    }
}

#[test]
fn skills_compose() {
    let cases = [
        ("a meeting with Jean's manager", r#"(create (with (manager "Jean")))"#),
        ("email everyone in the budget review", r#"(compose (to (attendees (event (title "budget review")))))"#),
    ];
    for (line, program) in cases {
        assert_eq!(last_turn(&[], &[line])["program"], program);
    }
}

#[test]
fn gibberish_is_declined() {
    for line in ["xkcq vbnrt plmzz", "%%% ^^^ ~~~", "play some jazz"] {
        assert_eq!(last_turn(&[], &[line])["status"], "declined", "{line}");
    }
}

#[test]
fn a_missing_or_damaged_model_is_named() {
    let copy = tempfile::tempdir().unwrap();
    let error = |folder: &std::path::Path| {
        let output = run(&["--model", folder.to_str().unwrap()], &["hello"]);
        assert_eq!(output.status.code(), Some(1));
        String::from_utf8(output.stderr).unwrap()
    };
    assert!(error(&copy.path().join("nowhere")).contains("no such directory"));
    assert!(error(copy.path()).contains("can't read model.json"));
    fs::write(copy.path().join("model.json"), r#"{"version": 99}"#).unwrap();
    assert!(error(copy.path()).contains("newer release"));
    fs::write(copy.path().join("model.json"), include_str!("../models/assistant/model.json")).unwrap();
    fs::write(copy.path().join("weights.safetensors"), "cut short").unwrap();
    assert!(error(copy.path()).contains("weights.safetensors is damaged"));
}

#[test]
fn a_question_about_sending_or_a_send_put_off_sends_nothing() {
    let after_a_draft = |line| last_turn(&[], &["email Priya saying the van is booked", line])["program"].clone();
    assert_eq!(after_a_draft("did you send it?"), "(again)");
    assert_eq!(after_a_draft("wait for my word before you send"), "(noted)");
    assert_eq!(after_a_draft("can you send that off"), "(send)");
}
