//! The syncer, with shell scripts for programs. `tests/loopback` tries mbsync and vdirsyncer.

use std::time::Duration;

use jiff::tz::TimeZone;

use super::*;
use crate::store::{Extras, Outcome, Syncer};

fn syncing(scripts: &[&str], minutes: u32) -> (Home, Syncer) {
    let commands = toml::Value::from(Vec::from_iter(scripts.iter().map(|script| vec!["sh", "-c", script])));
    let config = format!("email = 'sam@example.com'\n[sync]\ncommands = {commands}\nminutes = {minutes}");
    let home = Home::with(&[("config.toml", &config)]);
    let syncer = Syncer::open(home.folder.path()).unwrap().unwrap();
    (home, syncer)
}

fn finish(syncer: &mut Syncer) -> Outcome {
    loop {
        if let Some(outcome) = syncer.tick() {
            return outcome.clone();
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn a_timer_syncs_at_once_and_then_waits() {
    let (home, mut syncer) = syncing(&["echo once >> log"], 5);
    assert_eq!(syncer.summary(&TimeZone::UTC), "Never synced");
    assert_eq!(finish(&mut syncer).error, None);
    assert!(syncer.tick().is_none() && !syncer.is_running());
    assert_eq!(home.read("log"), "once\n");
    assert_has(&Syncer::open(home.folder.path()).unwrap().unwrap().summary(&TimeZone::UTC), &["Synced "]);
}

#[test]
fn a_failure_is_kept_and_the_other_programs_still_run() {
    let refused = "printf 'Notice: x\\nNO [AUTHENTICATIONFAILED] \\033[2Jnope\\n' >&2; exit 1";
    let (home, mut syncer) = syncing(&[refused, "touch ran"], 0);
    assert!(syncer.tick().is_none() && !syncer.is_running());
    syncer.start(Extras::default());
    let error = "sh: the server refused the login (NO [AUTHENTICATIONFAILED] nope)";
    assert_eq!(finish(&mut syncer).error.as_deref(), Some(error));
    assert!(home.path("ran").exists());
    assert_has(&Syncer::open(home.folder.path()).unwrap().unwrap().summary(&TimeZone::UTC), &["Sync failed", error]);
}

#[test]
fn a_sync_that_hangs_holds_up_neither_a_change_nor_leaving() {
    let (mut home, mut syncer) = syncing(&["touch began; exec sleep 100000"], 5);
    while !home.path("began").exists() {
        assert!(syncer.tick().is_none());
        std::thread::sleep(Duration::from_millis(10));
    }
    home.apply(add(event("Tea", "2027-03-11T16:00", "2027-03-11T17:00")));
    let mut second = Syncer::open(home.folder.path()).unwrap().unwrap();
    while second.summary(&TimeZone::UTC) != "Waiting for another sync" {
        assert!(second.tick().is_none());
        std::thread::sleep(Duration::from_millis(10));
    }
    drop((second, syncer));
    assert!(!home.path("sync/last.json").exists());
}
