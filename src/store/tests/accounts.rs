//! Setting up an account, short of any server. `tests/loopback` does the rest.

use super::*;
use crate::store::{IMAP, Provider, SMTP, init};

#[test]
fn special_folders_are_found_as_servers_name_them() {
    for (folders, key, wanted) in [
        ("INBOX|[Gmail].Trash", "trash", "[Gmail].Trash"),
        ("INBOX|[Gmail]/.Trash", "trash", "[Gmail]/.Trash"),
        ("INBOX|INBOX/Trash", "trash", "INBOX/Trash"),
        ("INBOX|Trash|[Google Mail]/Bin", "trash", "[Google Mail]/Bin"),
        ("INBOX|[Gmail]/Alle Nachrichten", "archive", "[Gmail]/Alle Nachrichten"),
        ("INBOX|Entw&APw-rfe", "drafts", "Entw&APw-rfe"),
        ("INBOX|E\u{301}le\u{301}ments envoye\u{301}s", "sent", "E\u{301}le\u{301}ments envoye\u{301}s"),
        ("INBOX|&BBoEPgRABDcEOAQ9BDA-", "trash", "&BBoEPgRABDcEOAQ9BDA-"),
        ("INBOX|Projects/Archive|Sentinel", "archive", "Archive"),
        (".|.[Gmail].Sent Mail", "sent", "[Gmail]/Sent Mail"),
        (".|.INBOX.Papelera", "trash", "INBOX/Papelera"),
    ] {
        let root = TempDir::new().unwrap();
        folders.split('|').for_each(|folder| fs::create_dir_all(root.path().join(folder).join("cur")).unwrap());
        assert_eq!(init::special_folders(root.path())[key].as_str(), Some(wanted), "{folders}");
    }
}

#[test]
fn the_main_collection_comes_first() {
    let home = Home::with(&[("all/a/displayname", "Birthdays"), ("all/b/displayname", "Personal\n")]);
    assert_eq!(init::collections(&home.path("all")), [home.path("all/b"), home.path("all/a")]);
}

#[test]
fn a_server_is_read_with_its_port_and_its_kind_of_tls() {
    let read = |given| IMAP.server(given).map(|one| format!("{} {} {}", one.host, one.port, one.is_implicit)).ok();
    assert_eq!(read("Mail.example.com").as_deref(), Some("mail.example.com 993 true"));
    assert_eq!(read("example.com:1143").as_deref(), Some("example.com 1143 false"));
    assert_eq!(read("imap://example.com").as_deref(), Some("example.com 143 false"));
    assert_eq!(read("imaps://[::1]:10993/").as_deref(), Some("::1 10993 true"));
    for wrong in ["", "example.com:0", "smtp://example.com", "example.com\nTunnel x", "sam:secret@example.com"] {
        assert_eq!(read(wrong), None, "{wrong}");
    }
}

#[test]
fn a_provider_is_known_by_its_domain_or_its_name() {
    let outlook = Provider::find(None, "Sam@Hotmail.com").unwrap();
    assert!(outlook.needs_token && !SMTP.server(&outlook.smtp.unwrap()).unwrap().is_implicit);
    assert!(Provider::find(Some("gmail"), "sam@example.com").unwrap().files_sent);
    assert_eq!(Provider::find(None, "sam@example.com").unwrap().imap, None);
    assert_has(&Provider::find(Some("gmale"), "").unwrap_err().to_string(), &["fastmail, gmail"]);
}
