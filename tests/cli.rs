//! The binary as a script sees it: output, messages and exit status. No test here depends on how well the model parses.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

const EVENT: &str = "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nBEGIN:VEVENT\r\nUID:choir\r\nSUMMARY:Choir\r\n\
    DTSTART:20270311T180000Z\r\nDTEND:20270311T193000Z\r\nRRULE:FREQ=WEEKLY\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n";
const CARD: &str = "BEGIN:VCARD\r\nVERSION:3.0\r\nFN:Ines Duarte\r\nEMAIL:ines@example.org\r\nEND:VCARD\r\n";
const MAIL: &str = "Message-ID: <1@example.org>\r\nFrom: ines@example.org\r\nSubject: Tickets\x1b[2J\r\n\
    Date: Tue, 9 Mar 2027 08:00:00 +0000\r\n\r\nRow F.\r\n";

/// A working folder, with the home in `home` under it.
struct Place(TempDir);

struct Finished {
    status: Option<i32>,
    out: String,
    err: String,
}

impl Place {
    fn empty() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// With a home that holds nothing but its owner's name.
    fn bare() -> Self {
        let place = Self::empty();
        fs::create_dir(place.0.path().join("home")).unwrap();
        place.write("home/config.toml", "name = \"Sam Rivera\"\nemail = \"sam@example.com\"\n");
        place
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn start(&self, arguments: &str) -> Child {
        let mut command = Command::new(env!("CARGO_BIN_EXE_attendant"));
        command.current_dir(self.0.path()).args(["--home", "home"]).args(arguments.split_whitespace());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    fn run(&self, arguments: &str) -> Finished {
        finish(self.start(arguments))
    }

    fn objects(&self, arguments: &str) -> Vec<Value> {
        let done = self.run(arguments);
        assert_eq!(done.status, Some(0), "{}", done.err);
        done.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

fn finish(child: Child) -> Finished {
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Finished { status: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
}

fn fields(objects: &[Value], names: &[&str]) -> Value {
    objects.iter().map(|object| names.iter().map(|name| object[name].clone()).collect::<Value>()).collect()
}

#[test]
fn a_mistake_is_named_and_leaves_no_home_behind() {
    for (arguments, status, message) in [
        ("--frobnicate", 2, "unexpected argument '--frobnicate'"),
        ("run --tz Mars/Olympus", 2, "no such time zone"),
        ("run --history 99", 2, "a number of turns from 0 to 5"),
        ("run --device abacus", 2, "possible values: auto, cpu, cuda, metal"),
        ("list events --from 2027-02-30", 2, "give a date that exists"),
        ("import", 2, "<FILE>"),
        ("run --now teatime", 1, "invalid --now 'teatime': give a date and time such as"),
        ("run --now \x1b[2J", 1, "invalid --now '\u{fffd}[2J'"),
        ("run --now 9999-01-01T00:00", 1, "the year must be from 1900 to 2999"),
        ("run --now 2027-03-14T02:30 --tz America/New_York", 1, "the clock skips that time"),
        ("run absent.txt", 1, "can't read absent.txt"),
        ("run --model absent", 1, "absent"),
        ("--plain run", 1, "--plain starts a chat"),
        ("", 1, "needs a terminal"),
    ] {
        let place = Place::empty();
        let done = place.run(arguments);
        assert_eq!((done.status, done.out.as_str()), (Some(status), ""), "{arguments}: {}", done.err);
        assert!(done.err.starts_with("error: ") && done.err.contains(message), "{arguments}: {}", done.err);
        assert!(!place.0.path().join("home").exists(), "{arguments}");
    }
}

#[test]
fn imports_and_lists_without_a_model() {
    let place = Place::bare();
    [("a.ics", EVENT), ("b.vcf", CARD), ("c.eml", MAIL)].iter().for_each(|(name, text)| place.write(name, text));
    let import = place.run("--model absent import a.ics absent.ics b.vcf c.eml");
    assert_eq!((import.status, import.out.lines().count()), (Some(1), 3));
    assert!(import.err.contains("absent.ics") && import.err.contains("1 of 4 files"), "{}", import.err);

    let events = place.objects("list events --from 2027-03-11 --to 2027-03-18 --json --tz America/New_York");
    let expected =
        json!([["choir", "2027-03-11T13:00", "2027-03-11T14:30"], ["choir", "2027-03-18T14:00", "2027-03-18T15:30"]]);
    assert_eq!(fields(&events, &["id", "start", "end"]), expected);
    let people = place.objects("--model absent list --json people");
    assert_eq!(fields(&people, &["kind", "id", "name"]), json!([["person", "ines@example.org", "Ines Duarte"]]));
    let messages = place.objects("list messages --json");
    assert_eq!(fields(&messages, &["kind", "id", "from"]), json!([["message", "1@example.org", "ines@example.org"]]));

    let inbox = place.run("list messages --tz UTC").out;
    assert!(inbox.starts_with("2027-03-09 08:00  ines@example.org  Tickets") && !inbox.contains('\x1b'), "{inbox:?}");
    assert!(place.run("list events --from 2027-03-11 --to 2027-03-10").err.contains("is before --from"));
}

#[test]
fn run_answers_each_line_before_it_reads_the_next() {
    let place = Place::bare();
    let mut child = place.start("run --json --now 2027-03-10T10:00 --tz UTC --history 1");
    let (mut input, mut output) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    let mut say = |line: &[u8]| -> Value {
        input.write_all(line).unwrap();
        serde_json::from_str(&output.next().unwrap().unwrap()).unwrap()
    };
    assert_eq!(say(b"\xef\xbb\xbfgood morning\r\n")["utterance"], "good morning");
    assert_eq!(say(b"\xff\n")["status"], "failed");
    assert_eq!(say(b"\n")["status"], "declined");
    say("zxq \u{1}\u{200b} 🙂 ((\n".as_bytes());

    let turn = say(b"put something in for tomorrow\n");
    let (source, steps) = (turn["source"].as_array().unwrap(), turn["steps"].as_array().unwrap());
    assert_eq!((&source[0]["age"], &source[source.len() - 1]["age"]), (&json!(1), &json!(0)));
    assert!(!steps.is_empty() && steps.iter().all(|step| step["attention"].as_array().unwrap().len() == source.len()));

    let corrected = say(b"/correct (create (at (am 8)) (title \"swim\") (on tomorrow))\n");
    let expected = json!([["confirm", "(create (title \"swim\") (on tomorrow) (at (am 8)))"]]);
    assert_eq!(fields(&[corrected], &["status", "program"]), expected);
    drop(input);
    let done = finish(child);
    assert_eq!((done.status, done.err.as_str()), (Some(0), ""));
}

#[test]
fn a_closed_pipe_stops_a_run_with_a_message() {
    let place = Place::bare();
    let mut child = place.start("run");
    drop(child.stdout.take());
    child.stdin.as_ref().unwrap().write_all(b"/help\n").unwrap();
    let done = finish(child);
    assert_eq!(done.status, Some(1));
    assert!(done.err.starts_with("error: stopped, since the reply can't be written"), "{}", done.err);
}

#[test]
fn init_and_doctor_set_up_a_home_that_read_only_leaves_alone() {
    let place = Place::empty();
    assert_eq!(place.run("doctor").status, Some(1));
    assert_eq!(place.run("--read-only init --email sam@example.com").status, Some(1));
    assert_eq!(place.run("init --email sam@example.com").status, Some(0));
    let doctor = place.run("doctor");
    assert!(doctor.status == Some(0) && doctor.out.lines().all(|line| line.starts_with("ok")), "{}", doctor.out);

    place.write("note.eml", MAIL);
    let refused = place.run("import note.eml --read-only");
    assert!(refused.status == Some(1) && refused.err.contains("nothing was changed"), "{}", refused.err);
    assert_eq!(fs::read_dir(place.0.path().join("home")).unwrap().count(), 1);
}

#[test]
fn both_benchmarks_report_on_the_sizes_asked_for() {
    let place = Place::empty();
    let figures = place.objects("bench --turns 10 --history 2 --device cpu --json");
    assert_eq!(fields(&figures, &["device", "turns"]), json!([["cpu", 10]]));
    let scale = place.objects("bench --scale 100 --json");
    assert_eq!(fields(scale[0].as_array().unwrap(), &["messages", "events"]), json!([[10, 1], [100, 10]]));
}
