//! The conversations in `sessions/` through the built-in model, and what else a demonstration needs of the binary.

use std::process::Command;

use tempfile::TempDir;

#[track_caller]
fn output(arguments: &[&str]) -> String {
    let (home, mut command) = (TempDir::new().unwrap(), Command::new(env!("CARGO_BIN_EXE_attendant")));
    let output = command.arg("--home").arg(home.path()).args(arguments).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{out}{err}");
    out
}

#[test]
fn the_model_reads_every_demo_as_its_captions_say() {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/sessions")).unwrap();
    assert_eq!(output(&["demo"]).matches("== Demo: ").count(), files.count());
}

#[test]
fn a_turn_is_exported_with_its_heat_map_and_comparison() {
    let page = output(&["export", concat!(env!("CARGO_MANIFEST_DIR"), "/sessions/copy.jsonl"), "--turn", "2"]);
    assert_eq!(page.matches("<table>").count(), 1);
    for part in ["<h2>set body to blue</h2>", "1 turn ago", "&lt;asked-body&gt;", "style=\"--w:", "Pointer off"] {
        assert!(page.contains(part), "no {part} in {page}");
    }
    assert!(!page[page.find("Pointer off").unwrap()..].contains("&quot;"), "a string was copied without the pointer");
}

#[test]
fn a_replay_can_read_the_mail_of_its_scratch_home() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("session");
    let line = r#"{"version": 1, "utterance": "read", "program": "(read (mail latest))", "clock": "2027-03-10T10:00:00+00:00"}"#;
    std::fs::write(&file, line).unwrap();
    let replayed = output(&["replay", file.to_str().unwrap()]);
    std::fs::write(&file, "hello\n/correct (read (mail latest))").unwrap();
    let said = output(&["run", file.to_str().unwrap(), "--now", "2027-03-10T10:00", "--tz", "UTC"]);
    let reply = said.split_once("Correction saved.\n").unwrap().1.trim();
    assert!(reply.lines().count() > 3 && replayed.contains(reply), "{replayed}\n{said}");
}

#[test]
fn completions_and_the_man_page_name_the_commands() {
    for arguments in [&["completions", "bash"][..], &["completions", "zsh"], &["completions", "fish"], &["man"]] {
        let text = output(arguments);
        assert!(["annotate", "rollback", "history"].iter().all(|word| text.contains(word)), "{arguments:?}");
    }
}
