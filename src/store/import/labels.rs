//! The folder and the flags of a message, from what the exporting program left in its headers and its file's name.

use std::path::Path;

use mail_parser::{HeaderForm, MessageParser};

use super::Source;
use crate::store::mail::Flags;
use crate::store::special::{self, folded};
use crate::store::text;
use crate::world::Folder;

/// Gmail's labels that are no folders, as `folded` gives them. Takeout writes them in the account's language.
const UNREAD: [&str; 8] =
    ["unread", "ungelesen", "non lu", "non lus", "no leido", "no leidos", "da leggere", "ongelezen"];
const STARRED: [&str; 8] =
    ["starred", "markiert", "suivis", "favoris", "destacado", "destacados", "speciali", "met ster"];
const IGNORED: [&str; 14] = [
    "opened",
    "geoffnet",
    "ouvert",
    "abierto",
    "abiertos",
    "aperto",
    "geopend",
    "important",
    "wichtig",
    "importante",
    "importantes",
    "importanti",
    "belangrijk",
    "snoozed",
];
const IGNORED_STARTS: [&str; 6] = ["category ", "category_", "kategorie", "categorie", "categoria", "imap_"];
/// A message has one folder. It is the first of these that it has a label for, with the user's own labels at `None`.
const ORDER: [Option<Folder>; 6] =
    [Some(Folder::Trash), Some(Folder::Junk), Some(Folder::Drafts), Some(Folder::Inbox), Some(Folder::Sent), None];

fn folder_named(name: &str) -> Folder {
    let spaced = |level: &str| Vec::from_iter(level.split_whitespace()).join(" ");
    let own = || Folder::Own(Vec::from_iter(text::clean_line(name).split('/').map(spaced)).join("/").into());
    special::purpose(name).map_or_else(own, |(folder, _)| folder)
}

/// They are separated by commas, and one that holds a comma is in quotes.
fn split(labels: &str) -> Vec<String> {
    let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(labels.as_bytes());
    let labels = reader.records().next().and_then(Result::ok).unwrap_or_default();
    labels.iter().map(|label| label.trim().trim_matches(['"', '\\']).to_owned()).filter(|one| !one.is_empty()).collect()
}

fn by_labels(labels: &str) -> (Folder, Flags) {
    let (mut folders, mut flags) = (Vec::new(), Flags::default().with('S', true));
    for label in split(&labels.replace(['\r', '\n'], "")) {
        match folded(&label).as_str() {
            name if UNREAD.contains(&name) => flags = flags.with('S', false),
            name if STARRED.contains(&name) => flags = flags.with('F', true),
            name if IGNORED.contains(&name) || IGNORED_STARTS.iter().any(|start| name.starts_with(start)) => {}
            _ => folders.push(folder_named(&label)),
        }
    }
    let fits = |wanted: &Option<Folder>| {
        folders.iter().find(|folder| wanted.as_ref().map_or(matches!(folder, Folder::Own(_)), |one| one == *folder))
    };
    (ORDER.iter().find_map(fits).cloned().unwrap_or(Folder::Archive), flags)
}

/// Apple Mail has a folder `NAME.mbox` for each mailbox. Among other programs' files, only the usual names count.
fn by_place(source: &Source) -> (Folder, Flags) {
    let (file, above) = source.levels.split_last().map_or(("", &[][..]), |(file, above)| (file.as_str(), above));
    if let [.., maildir, place] = above
        && ["cur", "new"].contains(&place.as_str())
    {
        let name = maildir.trim_start_matches('.').replace('.', "/");
        let is_root = above.len() == 2 && !maildir.starts_with('.') && special::purpose(&name).is_none();
        return (if is_root { Folder::Inbox } else { folder_named(&name) }, Flags::of(Path::new(file)));
    }
    let mailboxes: Vec<_> = above.iter().filter_map(|level| level.strip_suffix(".mbox")).collect();
    let usual = source.within.as_ref().and_then(|_| special::purpose(file.trim_end_matches(".mbox")));
    let folder =
        if mailboxes.is_empty() { usual.map(|found| found.0) } else { Some(folder_named(&mailboxes.join("/"))) };
    (folder.unwrap_or(Folder::Inbox), Flags::default())
}

/// `apple` is the number under `flags` in an .emlx file.
pub fn place_of(source: &Source, head: &[u8], apple: Option<u64>) -> (Folder, Flags) {
    let mail = MessageParser::default().parse_headers(head).unwrap_or_default();
    let labels = mail.header_as("X-Gmail-Labels", HeaderForm::Text).into_iter().next();
    let (folder, flags) = labels.map_or_else(|| by_place(source), |labels| by_labels(labels.as_text().unwrap_or("")));
    let header = |name| mail.header_raw(name).unwrap_or_default().trim();
    let (mozilla, apple) = (u16::from_str_radix(header("X-Mozilla-Status"), 16).unwrap_or(0), apple.unwrap_or(0));
    let marks = [
        ('S', header("Status").contains('R') || mozilla & 1 != 0 || apple & 1 != 0),
        ('R', header("X-Status").contains('A') || mozilla & 2 != 0 || apple & 4 != 0),
        ('F', header("X-Status").contains('F') || mozilla & 4 != 0 || apple & 16 != 0),
        ('D', folder == Folder::Drafts),
    ];
    let is_deleted = flags.has('T') || mozilla & 8 != 0 || apple & 2 != 0;
    let flags = marks.into_iter().filter(|(_, is_set)| *is_set).fold(flags, |flags, (flag, _)| flags.with(flag, true));
    (if is_deleted { Folder::Trash } else { folder }, flags.with('T', false))
}
