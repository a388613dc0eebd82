//! A home that release 8a99088 left behind: `before` is what it was given, and `home` what six changes made of that.

use super::*;
use crate::assistant::{Corrections, session};
use crate::store::Review;

/// Cargo can't package a name with a colon, so those of messages are escaped.
fn fixture(name: &str) -> BTreeMap<String, Vec<u8>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/version-1").join(name);
    let name = |path: &Path| path.strip_prefix(&root).unwrap().to_str().unwrap().replace("%3A", ":");
    walk(&root).iter().map(|path| (name(path), fs::read(path).unwrap())).collect()
}

#[test]
fn it_opens_whole_and_its_journal_can_be_undone() {
    let files = fixture("home");
    let mut home =
        Home::with(&Vec::from_iter(files.iter().map(|(name, bytes)| (name.as_str(), str::from_utf8(bytes).unwrap()))));
    assert_eq!(home.store.take_warnings(), [""; 0]);
    assert_eq!(home.march(), ["11 14:00-14:30 haircut", "11 20:00-21:00 Choir", "18 19:00-20:00 Choir"]);
    assert_eq!(
        (&home.message("menu@example.org").folder, home.message("van@example.org").flagged),
        (&Folder::Archive, true)
    );
    assert_eq!(Review::open(home.folder.path()).waiting().unwrap().len(), 1);
    assert_eq!(Corrections::open(home.folder.path()).all().len(), 1);
    let mut warnings = Vec::new();
    let records = session::read(&session::files(&home.path("sessions"))[0], &mut warnings).unwrap();
    assert_eq!((records.len(), warnings), (11, vec![]));

    let summaries = Vec::from_iter(std::iter::from_fn(|| home.store.undo().unwrap()));
    let verbs = Vec::from_iter(summaries.iter().filter_map(|summary| summary.split(' ').next()));
    assert_eq!(verbs, ["queued", "flagged", "removed", "archived", "moved", "added"]);
    assert_eq!((home.files(), walk(&home.path("outbox"))), (fixture("before"), vec![]));
}
