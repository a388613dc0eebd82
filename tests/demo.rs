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
    let text = output(&["demo"]);
    assert_eq!(text.matches("== Demo: ").count(), files.count());
    // The programs of each comparison: with nothing, with the situation only, and with the full history.
    let cells = text.lines().filter_map(|line| line.strip_prefix("  | ")?.split(" · ").nth(1)?.rsplit_once(' '));
    let programs = Vec::from_iter(cells.map(|(program, _)| program));
    let [cancels @ .., earlier] = programs.as_chunks::<3>().0 else { panic!("nothing is compared in {text}") };
    assert_eq!(Vec::from_iter(cancels.iter().map(|one| one[1])), ["(discard)", "(discard)", "(undo)", "(delete that)"]);
    assert!(cancels.iter().all(|[_, situation, history]| situation == history), "{cancels:?}");
    assert_ne!(cancels[2][0], "(undo)");
    assert_eq!(earlier.map(|program| program.contains("budget review")), [false, false, true]);
}

#[test]
fn a_turn_of_a_demo_is_exported_by_name_with_its_heat_map_and_comparison() {
    let page = output(&["export", "copy", "--turn", "2"]);
    assert_eq!(page.matches("<table>").count(), 1);
    let parts = [
        "<h2>set body to blue</h2>",
        "is copied",
        "1 turn ago",
        "situation &lt;asked-body&gt;",
        "style=\"--w:",
        "Situation only",
    ];
    for part in parts {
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
