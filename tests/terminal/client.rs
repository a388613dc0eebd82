//! The mail list, the reader and the grids, on homes made for each test. Only keys are used, so no model is judged.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use super::{CONTROL_U, Terminal};

const CONTROL_A: &str = "\x01";
const CONTROL_E: &str = "\x05";
const CONTROL_Y: &str = "\x19";
const DOWN: &str = "\x1b[B";
const RIGHT: &str = "\x1b[C";
const F3: &str = "\x1bOR";
const F6: &str = "\x1b[17~";

/// With so many unread messages, of which "Topic 1" is the newest.
fn home(messages: usize) -> TempDir {
    let home = TempDir::new().unwrap();
    for folder in ["mail/cur", "mail/.Receipts/cur", "calendar"] {
        fs::create_dir_all(home.path().join(folder)).unwrap();
    }
    fs::write(home.path().join("config.toml"), "name = \"Sam\"\nemail = \"sam@example.com\"\n").unwrap();
    for number in 1..=messages {
        let message = format!(
            "From: Ana Lee <ana@example.org>\nTo: sam@example.com\nSubject: Topic {number}.\nMessage-ID: <{number}@example.org>\n\
             Date: Tue, 9 Mar 2027 12:{:02}:00 +0000\n\nText {number}.\n> a\n> b\n> quoted last\n",
            60 - number
        );
        fs::write(home.path().join(format!("mail/cur/{number}:2,")), message).unwrap();
    }
    home
}

fn add_event(home: &TempDir, title: &str, start: &str, more: &str) {
    let event = format!(
        "BEGIN:VEVENT\r\nUID:{title}\r\nSUMMARY:{title}\r\nDTSTART:{start}00Z\r\nDURATION:PT1H\r\n{more}END:VEVENT"
    );
    let file = home.path().join(format!("calendar/{title}.ics"));
    fs::write(file, format!("BEGIN:VCALENDAR\r\nVERSION:2.0\r\n{event}\r\nEND:VCALENDAR\r\n")).unwrap();
}

fn texts(home: &Path, folder: &str) -> Vec<String> {
    let files = ["cur", "new"].map(|part| fs::read_dir(home.join("mail").join(folder).join(part)));
    files.into_iter().flatten().flatten().map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect()
}

impl Terminal {
    fn leave(mut self) -> TempDir {
        self.send("\x04");
        self.expect_exit(0)
    }
}

#[test]
fn an_inbox_of_sixty_is_cleared_with_at_most_two_keys_each() {
    let mut terminal = Terminal::start_in(home(60), &[]);
    terminal.exchange("", "Mail 60");
    terminal.exchange("\t", "1 of 60");
    terminal.exchange("a", "1 of 59");
    terminal.exchange("u", "1 of 60");
    terminal.exchange("mrec\t", "Receipts");
    terminal.exchange("\r", "1 of 59");
    terminal.exchange(&"x".repeat(9), "9 marked");
    terminal.exchange("d", "9 messages");
    terminal.exchange("y", "of 50");
    terminal.exchange("g\r", "Text 11.");
    terminal.expect("3 quoted lines");
    terminal.exchange("v", "quoted last");
    terminal.exchange(&format!("a{}", "\ra".repeat(19)), "1 of 30");
    terminal.exchange(&"a".repeat(30), "No mail here");
    let home = terminal.leave();
    let counts = ["", ".Receipts", ".Trash", ".Archive"].map(|folder| texts(home.path(), folder).len());
    assert_eq!(counts, [0, 1, 9, 50]);
    assert!(texts(home.path(), ".Receipts")[0].contains("Topic 1."));
}

#[test]
fn it_and_the_numbers_mean_the_rows_and_a_replay_knows_which() {
    let mut terminal = Terminal::start_in(home(5), &[]);
    terminal.exchange("", "Mail 5");
    terminal.exchange(&format!("\t{DOWN}{DOWN}"), "3 of 5");
    terminal.exchange("/run (flag that)\r", "Flagged \"Topic 3.\"");
    terminal.exchange("/run (mark-read (nth 5))\r", "Marked \"Topic 5.\"");
    // A click on the second row, which is the screen's fourth.
    terminal.exchange("\x1b[<0;20;4M\x1b[<0;20;4m", "2 of 5");
    terminal.exchange("a", "Archived \"Topic 2.\"");
    terminal.exchange("\x1b[<65;20;4M", "4 of 4");
    let used = terminal.leave();
    let session = fs::read_dir(used.path().join("sessions")).unwrap().next().unwrap().unwrap().path();
    let mut terminal = Terminal::start_in(home(5), &["replay", session.to_str().unwrap(), "--text"]);
    terminal.expect("Archived \"Topic 2.\"");
    assert!(!terminal.emulator.screen().contents().contains("At the time"));
    terminal.expect_exit(0);
}

#[test]
fn a_reply_gets_an_attachment_and_goes_through_the_editor() {
    let home = home(1);
    fs::write(home.path().join("plan one.txt"), "the plan").unwrap();
    // It fails the first time, and reads a key from the terminal the second.
    let script = "if [ -e tried ]; then echo Editing; read words; echo \"$words\" >> \"$1\"; \
                  else touch tried; echo Lost >> \"$1\"; exit 3; fi";
    fs::write(home.path().join("editor"), script).unwrap();
    let mut terminal = Terminal::start_with(home, &[], &[("VISUAL", "sh editor")]);
    terminal.exchange("", "Mail 1");
    terminal.exchange("\tr", "Text ›");
    terminal.exchange("yes, here it is\r", "Send it?");
    terminal.exchange(&format!("{CONTROL_A}pla\t"), "plan one.txt");
    terminal.exchange("\r", "Attached:");
    terminal.exchange(CONTROL_E, "The draft is as it was");
    terminal.exchange(CONTROL_E, "Editing");
    terminal.exchange("Regards\r", "│ Regards");
    assert!(texts(terminal.home.path(), ".Sent").is_empty());
    terminal.exchange(CONTROL_Y, "Sent the message");
    let home = terminal.leave();
    let [sent] = &texts(home.path(), ".Sent")[..] else { panic!("not one message was sent") };
    for part in ["ana@example.org", "In-Reply-To: <1@example.org>", "yes, here it is", "Regards", "plan one.txt"] {
        assert!(sent.contains(part) && !sent.contains("Lost"), "no {part} in {sent}");
    }
    let files = fs::read_dir(home.path()).unwrap().map(|file| file.unwrap().path());
    let kept = Vec::from_iter(files.filter(|file| file.extension().is_some_and(|end| end == "eml")));
    assert!(kept.len() == 1 && fs::read_to_string(&kept[0]).unwrap().ends_with("yes, here it is\nLost\n"));
}

#[test]
fn a_week_is_rearranged_with_each_clash_shown_first() {
    let home = home(0);
    add_event(&home, "Swim", "20270310T1030", "BEGIN:VALARM\r\nACTION:DISPLAY\r\nTRIGGER:-PT45M\r\nEND:VALARM\r\n");
    add_event(&home, "Talk", "20270311T1030", "");
    let mut terminal = Terminal::start_in(home, &[]);
    terminal.exchange("", "Alarm: 10:30-11:30 Swim");
    terminal.exchange("\t\t", "Week of 8 March 2027");
    terminal.exchange("L", "It clashes with");
    for block in ["-Swim", "+Swim", "!Talk"] {
        terminal.expect(block);
    }
    terminal.exchange("JJ", "11:30-12:30 Swim");
    terminal.exchange("y", "Moved \"Swim\"");
    terminal.exchange("kd", "Shall I delete \"Talk\"");
    terminal.exchange("y", "Deleted \"Talk\"");
    terminal.exchange(&format!("{RIGHT}cRow\r"), "+09:00 Row");
    terminal.exchange("y\t", "Friday 12 March 2027");
    let mut terminal = Terminal::start_in(
        terminal.leave(),
        &["list", "events", "--from", "2027-03-08", "--to", "2027-03-14", "--json"],
    );
    terminal.resize(300, 24);
    terminal.expect("2027-03-11T11:30");
    terminal.expect("\"Row\"");
    assert!(!terminal.emulator.screen().contents().contains("Talk"));
    terminal.expect_exit(0);
}

#[test]
fn a_sync_brings_mail_and_its_failure_shows() {
    let home = home(2);
    fs::rename(home.path().join("mail/cur/2:2,"), home.path().join("waiting")).unwrap();
    let settings = "email = \"sam@example.com\"\n[sync]\nminutes = 0\ncommands = [\"mv waiting mail/cur/2:2,\"]\n";
    fs::write(home.path().join("config.toml"), settings).unwrap();
    let mut terminal = Terminal::start_in(home, &[]);
    terminal.exchange("\t", "Never synced");
    terminal.exchange(F6, "Topic 2.");
    terminal.expect("Synced at");
    terminal.exchange(F6, "Sync failed");
    terminal.leave();
}

#[test]
fn the_panels_stay_hidden_after_a_restart() {
    let mut terminal = Terminal::start_in(home(0), &[]);
    terminal.exchange("", "Attention");
    terminal.exchange(&format!("{F3}{F3}/his\t"), "/history");
    terminal.send(CONTROL_U);
    let mut terminal = Terminal::start_in(terminal.leave(), &[]);
    terminal.expect("F1 help");
    assert!(!terminal.emulator.screen().contents().contains("Attention"));
    terminal.leave();
}

#[test]
fn a_dumb_terminal_gets_lines_with_aligned_rows() {
    let mut terminal = Terminal::start_with(home(10), &[], &[("TERM", "dumb")]);
    terminal.expect("\n>");
    terminal.exchange("/run (show (mail))\r", "10. Tue  9 Mar 12:50  Ana Lee  Topic 10. (unread)");
    terminal.expect("9.  Tue  9 Mar 12:51  Ana Lee  Topic 9. (unread)");
    assert!(!terminal.emulator.screen().alternate_screen());
    terminal.send("/quit\r");
    terminal.expect_exit(0);
}
