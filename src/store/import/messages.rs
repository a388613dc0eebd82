//! Adds messages to the mailbox, unless it has them.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::{HEAD, Imported, Source, labels};
use crate::store::mail::{self, FOLDERS, Flags, Folders};
use crate::store::{disk, text};
use crate::world::Folder;

/// The lines before the first empty one.
fn head_of(input: impl Read) -> Vec<u8> {
    let (mut input, mut head) = (BufReader::new(input.take(HEAD)), Vec::new());
    loop {
        let start = head.len();
        if input.read_until(b'\n', &mut head).unwrap_or(0) == 0 || matches!(&head[start..], b"\n" | b"\r\n") {
            head.truncate(start);
            return head;
        }
    }
}

/// Stands for the Message-ID or, if there is none, for all the headers.
fn id_of(head: &[u8]) -> Result<u64> {
    Ok(text::hash(mail::read(head, Timestamp::default)?.id))
}

/// Some senders use one Message-ID for several messages.
fn identity_of(bytes: &[u8]) -> Result<u64> {
    let message = mail::read(bytes, Timestamp::default)?;
    Ok(text::hash((message.id, message.subject, text::fingerprint(message.text.as_bytes()), message.attachments)))
}

pub fn is_message(bytes: &[u8]) -> bool {
    id_of(&head_of(bytes)).is_ok()
}

/// The length on the first line of Apple Mail's file, and what follows that line.
fn cut_emlx(bytes: &[u8]) -> Option<(usize, &[u8])> {
    let (first, rest) = bytes.split_at(bytes.iter().position(|&byte| byte == b'\n')? + 1);
    Some((str::from_utf8(first).ok()?.trim().parse().ok()?, rest))
}

pub fn is_emlx(bytes: &[u8]) -> bool {
    cut_emlx(bytes).is_some_and(|(_, rest)| mail::starts_with_header(rest) && is_message(rest))
}

pub struct Mailbox {
    folders: Folders,
    /// Where each of the user's folders is, by its name in lower case.
    own: HashMap<String, PathBuf>,
    /// By `id_of`, the files that have not been read past their headers. That is done only if their id comes up.
    unread: HashMap<u64, Vec<Box<Path>>>,
    /// Of those that have.
    identities: HashSet<u64>,
}

impl Mailbox {
    pub fn open(folders: Folders) -> Result<Self> {
        let own = folders.own();
        let mut unread = HashMap::<_, Vec<_>>::new();
        for maildir in FOLDERS.map(|folder| folders.of(folder)).iter().chain(own.iter().map(|(_, path)| path)) {
            for path in [disk::list(&maildir.join("new"))?, disk::list(&maildir.join("cur"))?].into_iter().flatten() {
                let file = Some(&path).filter(|path| path.is_file() && !Flags::of(path).has('T'));
                if let Some(Ok(id)) = file.and_then(|path| File::open(path).ok()).map(|file| id_of(&head_of(file))) {
                    unread.entry(id).or_insert_with(|| Vec::with_capacity(1)).push(path.into());
                }
            }
        }
        let own = own.into_iter().map(|(folder, path)| (folder.name().to_lowercase(), path)).collect();
        Ok(Self { folders, own, unread, identities: HashSet::new() })
    }

    /// `apple` is the number under `flags` in an .emlx file.
    pub fn add(&mut self, source: &Source, bytes: &[u8], apple: Option<u64>, imported: &mut Imported) -> Result<()> {
        let head = head_of(bytes);
        let id = id_of(&head)?;
        if let Some(namesakes) = self.unread.get_mut(&id) {
            self.identities.extend(namesakes.drain(..).filter_map(|path| identity_of(&disk::read(&path).ok()?).ok()));
            if self.identities.contains(&identity_of(bytes)?) {
                imported.messages.count(false);
                return Ok(());
            }
        }
        let (folder, flags) = labels::place_of(source, &head, apple);
        let path = match &folder {
            Folder::Own(name) => {
                let maildir = self.own.entry(name.to_lowercase()).or_insert_with(|| {
                    self.folders.checked(&folder).unwrap_or_else(|error| {
                        imported.note(source, &format!("{error}, so its mail is in the archive"));
                        self.folders.of(Folder::Archive)
                    })
                });
                mail::fresh_path(maildir, &flags)
            }
            _ => self.folders.fresh_path(folder, &flags),
        };
        super::write(&path, bytes)?;
        imported.messages.count(true);
        self.unread.entry(id).or_insert_with(|| Vec::with_capacity(1)).push(path.into());
        Ok(())
    }

    pub fn add_emlx(&mut self, source: &Source, bytes: &[u8], imported: &mut Imported) -> Result<()> {
        let (length, rest) = cut_emlx(bytes).context("it has no length on its first line")?;
        // The length is wrong once anything has changed the line ends, so the property list is the better sign.
        let list = rest
            .windows(5)
            .rposition(|start| start == b"<?xml")
            .filter(|_| rest.trim_ascii_end().ends_with(b"</plist>"));
        let (message, list) = rest.split_at_checked(list.unwrap_or(length)).context("it is cut short")?;
        let list = String::from_utf8_lossy(list);
        let flags = list.split_once("<key>flags</key>").and_then(|(_, rest)| rest.trim().strip_prefix("<integer>"));
        if source.levels.last().is_some_and(|name| name.ends_with(".partial.emlx")) {
            imported.note(source, "its attachments are not in this file; Mail's Export Mailbox includes them");
        }
        self.add(source, message, flags.and_then(|rest| rest.split('<').next()?.trim().parse().ok()), imported)
    }
}
