//! A process that is killed at random moments, or can't write. Each test runs this binary again as that process.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;

use super::messages::draft;
use super::sending::finish_sending;
use super::sending::sending_with;
use super::*;

const HOME: &str = "ATTENDANT_TEST_HOME";
const IDS: [&str; 3] = ["a", "b", "c"];

fn child_home() -> Option<PathBuf> {
    std::env::var_os(HOME).map(PathBuf::from)
}

fn kill_at_random(test: &str, home: &Home, longest: Duration, random: &mut fastrand::Rng) {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--nocapture", test]).env(HOME, home.folder.path()).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().ends_with("ready")));
    std::thread::sleep(longest.mul_f64(random.f64()));
    assert_eq!(child.try_wait().unwrap(), None, "the child failed");
    child.kill().unwrap();
    child.wait().unwrap();
}

fn three_messages_and_an_event() -> Home {
    let letters = IDS.map(|id| (format!("mail/cur/{id}:2,S"), mail(id)));
    let event = calendar(&["SUMMARY:Inbox|DTSTART:20270310|X-OWN:kept"]);
    let letters = letters.iter().map(|(name, content)| (name.as_str(), content.as_str()));
    Home::with(&Vec::from_iter(letters.chain([("calendar/it.ics", event.as_str())])))
}

/// Moves the three messages to the next folder, and names the event after it.
fn next_change(store: &Store) -> Vec<Change> {
    let folder = match store.messages()[0].folder {
        Folder::Inbox => Folder::Archive,
        Folder::Archive => Folder::Trash,
        _ => Folder::Inbox,
    };
    let before = Box::new(store.events(&at("2027-03-10"), &at("2027-03-11")).remove(0));
    let after = Box::new(Event { title: format!("{folder:?}"), ..*before.clone() });
    let rename = Change::EditEvent { before, after, scope: Scope::Series };
    store.messages().iter().map(|message| Change::Move(message.key, folder.clone())).chain([rename]).collect()
}

#[test]
fn two_hundred_kills_lose_and_double_nothing() {
    if let Some(home) = child_home() {
        let mut store = Store::open(&home, &now()).unwrap();
        println!("ready");
        loop {
            match fastrand::u8(..3) {
                0 => drop(store.undo().unwrap()),
                _ => store.apply(&next_change(&store), "the next").unwrap(),
            }
        }
    }
    let (mut home, mut random) = (three_messages_and_an_event(), fastrand::Rng::with_seed(1));
    for _ in 0..200 {
        kill_at_random("two_hundred_kills", &home, Duration::from_millis(12), &mut random);
        home.restart();
        let warnings = home.store.take_warnings();
        assert!(warnings.iter().all(|line| line.ends_with("has been taken back: the next")), "{warnings:?}");
        let mut letters = Vec::from_iter(walk(&home.path("mail")).iter().map(|path| fs::read_to_string(path).unwrap()));
        letters.sort();
        assert_eq!(letters, IDS.map(mail));
        let folders = IDS.map(|id| home.message(id).folder.clone());
        assert_eq!(
            (folders.clone(), home.march()),
            (IDS.map(|_| folders[0].clone()), vec![format!("10-11 {:?}", folders[0])])
        );
        assert_has(&home.read("calendar/it.ics"), &["X-OWN:kept"]);
    }
    while home.store.undo().unwrap().is_some() {}
}

#[test]
fn kills_while_sending_send_nothing_twice_and_lose_nothing() {
    if let Some(home) = child_home() {
        let mut store = Store::open(&home, &now()).unwrap();
        println!("ready");
        loop {
            let id = format!("{}@example.com", fastrand::u64(..));
            store.apply(&[send(Letter { id: id.clone(), ..draft() })], "").unwrap();
            fs::write(home.join("confirmed").join(id), "").unwrap();
            store.outbox.as_ref().unwrap().deliver(true).unwrap();
        }
    }
    let (mut home, mut random) = (sending_with("grep -i ^message-id >> \"$0/wire\"", 0), fastrand::Rng::with_seed(2));
    fs::create_dir(home.path("confirmed")).unwrap();
    for _ in 0..50 {
        kill_at_random("kills_while_sending", &home, Duration::from_millis(25), &mut random);
    }
    home.restart();
    home.store.apply(&[send(draft())], "").unwrap();
    finish_sending(home.folder.path());
    home.store.refresh();
    let wire = home.read("wire");
    for message in home.store.messages() {
        let times = wire.matches(&format!("<{}>", message.id)).count();
        assert!(times == 1 || (times == 0 && message.folder == Folder::Drafts), "{times} of {message:?}");
    }
    for path in walk(&home.path("confirmed")) {
        assert_eq!(home.store.messages().iter().filter(|message| path.ends_with(&message.id)).count(), 1);
    }
}

/// A limit on the size of files fails a write part of the way through, as a full disk does.
#[test]
fn a_write_that_fails_is_an_error_and_changes_nothing() {
    if let Some(home) = child_home() {
        let mut store = Store::open(&home, &now()).unwrap();
        let long = send(Letter { text: "word ".repeat(2000), ..draft() });
        let refusal = store.apply(&[next_change(&store), vec![long]].concat(), "").unwrap_err();
        return println!("{refusal}");
    }
    let home = three_messages_and_an_event();
    let original = home.files();
    let mut command = Command::new("sh");
    command.args(["-c", "trap '' XFSZ; ulimit -f 2; exec \"$0\" --nocapture a_write_that_fails"]);
    let output = command.arg(std::env::current_exe().unwrap()).env(HOME, home.folder.path()).output().unwrap();
    assert_has(&String::from_utf8_lossy(&output.stdout), &["Can't write", "File too large"]);
    assert_eq!((home.files(), walk(&home.path("journal"))), (original, Vec::new()));
}
