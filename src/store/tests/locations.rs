//! The user's own folders, `init`, `doctor` and reading only.

use super::*;
use crate::store::{Setup, Verdict, doctor, init};

const OWN: &str = "email = 'sam@example.com'\n[mail]\npath = 'own/post'\ntrash = 'Deleted Items'\narchive = 'Old/2027'\n\
                   [calendar]\npaths = ['own/work', 'own/choir']\n[contacts]\npaths = ['own/cards']";

fn own(inbox: &str) -> Home {
    Home::with(&[
        ("config.toml", OWN),
        (&format!("own/post/{inbox}cur/a,U=1:2,S"), &mail("a")),
        (&format!("own/post/{inbox}cur/b,U=2:2,S"), &mail("b")),
        ("own/work/displayname", "Work"),
        ("own/choir/it.ics", &calendar(&["SUMMARY:Choir|DTSTART:20270311"])),
        ("own/cards/dan.vcf", "BEGIN:VCARD\nFN:Dan\nEND:VCARD"),
    ])
}

fn everything(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    walk(folder).into_iter().map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

#[test]
fn both_layouts_and_several_calendars_are_read_changed_and_changed_back() {
    for (inbox, trash, archive) in [("", ".Deleted Items", ".Old.2027"), ("INBOX/", "Deleted Items", "Old/2027")] {
        let mut home = own(inbox);
        let original = everything(&home.path("own"));
        let tea = add(Event { id: "tea".into(), ..event("Tea", "2027-03-10", "2027-03-11") });
        home.store.apply(&[home.file("a", Folder::Trash), home.file("b", Folder::Archive), tea], "all").unwrap();
        for (folder, id) in [(trash, "a"), (archive, "b")] {
            let files = everything(&home.path(&format!("own/post/{folder}/cur")));
            assert_eq!(Vec::from_iter(files.into_values()), [mail(id).into_bytes()]);
        }
        assert!(home.path("own/work/tea.ics").exists() && home.files().is_empty());
        assert_eq!((home.march(), home.store.people().len()), (vec!["10-11 Tea".into(), "11-12 Choir".into()], 1));
        home.restart();
        home.store.undo().unwrap();
        assert_eq!(everything(&home.path("own")), original);
    }
}

#[test]
fn a_bad_location_or_transport_is_named() {
    let home = own("");
    for (table, wanted) in [
        ("[mail]\npath = 'unmounted'", "there is no folder"),
        ("[mail]\npath = 'own/work'", "is not a Maildir"),
        ("[mail]\nbin = 'Bin'", "unknown field `bin`"),
        ("[mail]\nsent = '../out'", "\"../out\" is not the name of a folder"),
        ("[mail]\nsent = 'Trash'", "is given for two folders"),
        ("[calendar]\npaths = ['own/work', 'gone']", "in [calendar]: there is no folder"),
        ("[send]\ndelay = 3", "in [send]: it needs either `command` or `smtp`"),
        ("[send]\nsmtp = 'localhost'\npassword = 'x'", "unknown field `password`"),
        ("[send]\nsmtp = 'localhost'\ntls = 'none'", "unknown variant `none`"),
    ] {
        fs::write(home.path("config.toml"), format!("email = 'sam@example.com'\n{table}")).unwrap();
        assert_has(&format!("{:#}", Store::open(home.folder.path(), &now()).err().unwrap()), &[wanted]);
    }
}

#[test]
fn init_finds_the_folders_and_doctor_checks_them() {
    let data = Home::with(&[
        ("post/INBOX/cur/a:2,", &mail("a")),
        ("post/Sent Items/cur/b:2,S", &mail("b")),
        ("vdir/work/it.ics", &calendar(&["DTSTART:20270311"])),
        ("vdir/zoo/bad.ics", ""),
    ]);
    let home = data.path("home");
    let setup = || Setup {
        name: Some("Sam \"S\"\n[send]".into()),
        email: "sam@example.com".into(),
        mail: Some(data.path("post")),
        calendars: vec![data.path("vdir")],
        ..Setup::default()
    };
    let report = || {
        let lines = doctor(&home, &now(), false).into_iter().map(|(verdict, line)| format!("{verdict:?} {line}\n"));
        lines.collect::<String>().replace(data.folder.path().to_str().unwrap(), "")
    };
    assert_has(&report(), &["Error there is no /home/config.toml"]);
    assert!(init(&home, Setup { email: "sam".into(), ..setup() }, false).is_err() && !home.exists());
    init(&home, setup(), false).unwrap();
    assert_has(&init(&home, setup(), false).unwrap_err().to_string(), &["exists"]);

    let before = everything(data.folder.path());
    let wanted = [
        "Ok inbox: 1 in /post/INBOX",
        "Ok sent: 1 in /post/Sent Items",
        "Warning trash: /post/Trash will be made",
        "Ok calendar: 1 in /vdir/work, where new ones go",
        "Warning /vdir/zoo/bad.ics: skipped",
        "Ok sending: off",
        "!Error",
    ];
    assert_has(&report(), &wanted);
    assert_eq!(everything(data.folder.path()), before);

    let send = toml::Table::from_iter([("command".into(), "./no-such-sendmail".into())]);
    init(&home, Setup { send, ..setup() }, true).unwrap();
    assert_eq!(fs::read(home.join("config.toml.old")).unwrap(), before[&home.join("config.toml")]);
    let missing = (Verdict::Error, "sending: there is no program ./no-such-sendmail".into());
    assert!(doctor(&home, &now(), true).contains(&missing));
}

#[test]
fn reading_only_writes_nothing() {
    let mut home = own("");
    home.apply(home.file("a", Folder::Trash));
    home.restart();
    fs::remove_file(home.path(".lock")).unwrap();
    let before = everything(home.folder.path());
    home.store = Store::open_read_only(home.folder.path(), &now()).unwrap();
    let key = home.message("b").key;
    let outcomes =
        [home.store.apply(&[Change::Flag(key, true)], ""), home.store.undo().map(drop), home.store.mark_read(key)];
    for outcome in outcomes {
        assert_eq!(outcome.unwrap_err().to_string(), "Nothing was changed, since this is running with --read-only.");
    }
    assert!(Store::open_read_only(&home.path("missing"), &now()).is_err());
    assert_eq!(everything(home.folder.path()), before);
}
