//! The user's own folders, messages' keys, and what other programs' flags and views mean.

use super::*;

fn own(name: &str) -> Folder {
    Folder::Own(name.into())
}

fn places(home: &Home) -> Vec<String> {
    let mut places =
        Vec::from_iter(home.store.messages().iter().map(|one| format!("{} in {}", one.id, one.folder.name())));
    places.sort();
    places
}

#[test]
fn folders_are_found_in_each_layout() {
    for folders in [
        ["", ".Spam/", ".Lists.Rust/", ".Re&AOc-us &- co/"],
        ["INBOX/", "Spam/", "Lists/Rust/", "Reçus & co/"],
        ["INBOX/", "Spam/", "Lists/.Rust/", "Re&AOc-us &- co/"],
    ] {
        let files =
            folders.iter().zip(["a", "b", "c", "d"]).map(|(folder, id)| (format!("mail/{folder}cur/1:2,"), mail(id)));
        let files = Vec::from_iter(files);
        let mut home =
            Home::with(&Vec::from_iter(files.iter().map(|(name, content)| (name.as_str(), content.as_str()))));
        assert_eq!(home.store.folders(), [own("Lists/Rust"), own("Reçus & co")]);
        assert_eq!(places(&home), ["a in Inbox", "b in Junk", "c in Lists/Rust", "d in Reçus & co"]);
        home.apply(home.file("a", own("Lists/Rust")));
        assert_eq!(walk(&home.path(&format!("mail/{}", folders[2]))).len(), 2);
    }
}

#[test]
fn a_new_folder_has_the_name_that_was_typed_and_undo_removes_it() {
    for (inbox, name, path) in [
        ("", "Tax/2027", ".Tax.2027"),
        ("", "Reçus & v1.2", ".Re&AOc-us &- v1&AC4-2"),
        ("", "R&D-Team", ".R&-D-Team"),
        ("INBOX/", "R&D-Team", "R&D-Team"),
        ("INBOX/", "Tax/v1.2", "Tax/v1.2"),
    ] {
        let mut home = Home::with(&[(&format!("mail/{inbox}cur/a:2,S"), &mail("a"))]);
        for change in [Change::NewFolder(own(name)), home.file("a", own(name))] {
            home.apply(change);
            assert!(
                ["cur", "new", "tmp"].iter().all(|place| home.path(&format!("mail/{path}/{place}")).is_dir()),
                "{path}"
            );
            home.restart();
            assert_eq!(home.store.folders(), [own(name)]);
            home.store.undo().unwrap();
            assert_eq!((home.store.folders(), home.path(&format!("mail/{path}")).exists()), (vec![], false));
        }
    }
}

#[test]
fn a_name_leads_nowhere_outside_the_mailbox() {
    for inbox in ["", "INBOX/"] {
        let mut home = Home::with(&[(&format!("mail/{inbox}cur/a:2,S"), &mail("a"))]);
        for name in ["..", "../out", "/etc", "a/../../b", "", "a//b", ".hidden", "a\nb", "..\\out", &"long".repeat(70)]
        {
            assert_has(&home.refusal(home.file("a", own(name))), &["can't be the name of a folder"]);
        }
    }
    let mut home = Home::with(&[("mail/INBOX/cur/a:2,S", &mail("a"))]);
    assert_has(&home.refusal(Change::NewFolder(own("INBOX/cur"))), &["can't be the name of a folder"]);
}

#[test]
fn a_key_holds_through_flags_and_this_chats_moves_but_not_anothers() {
    let mut home = Home::with(&[("mail/new/a", &mail("same")), ("mail/.Sent/cur/a:2,S", &mail("same"))]);
    let key = home.store.messages().iter().find(|message| message.folder == Folder::Inbox).unwrap().key;
    fs::create_dir(home.path("mail/cur")).unwrap();
    fs::rename(home.path("mail/new/a"), home.path("mail/cur/a:2,F")).unwrap();
    home.apply(Change::Move(key, Folder::Junk));
    assert_eq!(places(&home), ["same in Junk", "same in Sent"]);

    // mbsync numbers the file once it has uploaded it.
    let name = home.only("mail/.Junk").0;
    fs::rename(home.path(&name), home.path(&name.replace(":2,", ",U=9:2,"))).unwrap();
    home.store.refresh();
    assert_eq!(home.store.message(key).map(|one| (&one.folder, one.flagged)), Some((&Folder::Junk, true)));
    home.store.undo().unwrap();
    assert_eq!(home.store.message(key).unwrap().folder, Folder::Inbox);

    home.other_chat().apply(&[Change::Move(key, Folder::Trash)], "").unwrap();
    assert_eq!(home.refusal(Change::Flag(key, false)), "stale");
}

#[test]
fn two_files_with_one_name_have_two_keys() {
    let mut home = Home::with(&[("mail/new/a", &mail("one")), ("mail/cur/a:2,S", &mail("two"))]);
    home.apply(home.file("two", Folder::Trash));
    assert_eq!(places(&home), ["one in Inbox", "two in Trash"]);
}

#[test]
fn a_message_that_is_marked_as_deleted_is_in_the_trash_until_it_is_restored() {
    let mut home = Home::with(&[("mail/cur/a,U=3:2,ST", &mail("a"))]);
    assert_eq!(places(&home), ["a in Trash"]);
    home.apply(home.file("a", Folder::Inbox));
    assert_eq!((home.only("mail/").0.as_str(), places(&home)), ("mail/cur/a,U=3:2,S", vec!["a in Inbox".into()]));
}

#[test]
fn all_mail_shows_only_what_no_other_folder_has() {
    let mut home = Home::with(&[
        ("config.toml", "email = 'sam@example.com'\n[mail]\narchive = '[Gmail]/All Mail'"),
        ("mail/cur/1:2,S", &mail("a")),
        ("mail/.[Gmail].All Mail/cur/2:2,S", &mail("a")),
        ("mail/.[Gmail].All Mail/cur/3:2,S", &mail("b")),
        ("mail/.[Gmail].Starred/cur/4:2,S", &mail("b")),
    ]);
    assert_eq!(places(&home), ["a in Inbox", "b in Archive"]);
    let key = home.message("a").key;
    home.apply(Change::Move(key, Folder::Archive));
    assert_eq!((places(&home), home.message("a").key), (vec!["a in Archive".into(), "b in Archive".into()], key));
    home.store.undo().unwrap();
    assert_eq!(places(&home), ["a in Inbox", "b in Archive"]);
    fs::remove_file(home.path("mail/cur/1:2,S")).unwrap();
    home.store.refresh();
    assert_eq!(places(&home), ["a in Archive", "b in Archive"]);
}
