//! The `[mail]`, `[calendar]` and `[contacts]` tables of the settings: where the user's own files are.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::mail::{FOLDERS, Folders};
use crate::world::Folder;

/// What servers call the junk folder, for settings that were written before they could name it.
const JUNK: [&str; 6] = ["Junk", "Spam", "Junk Email", "Junk E-mail", "[Gmail]/Spam", "[Google Mail]/Spam"];

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
enum Layout {
    /// The inbox is the root, and the other folders are hidden in it: `.Sent`, `.Lists.Rust`.
    #[serde(rename = "maildir++")]
    Dotted,
    /// Each folder is one by that name: `INBOX`, `Sent`, `Lists/Rust`.
    #[serde(rename = "plain")]
    Plain,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MailTable {
    path: Option<String>,
    layout: Option<Layout>,
    inbox: Option<String>,
    sent: Option<String>,
    drafts: Option<String>,
    archive: Option<String>,
    trash: Option<String>,
    junk: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ShelfTable {
    paths: Vec<String>,
}

/// A path from the settings, which may start with `~/` or at the home.
pub fn resolve(path: &str, home: &Path) -> Result<PathBuf> {
    Ok(match path.strip_prefix("~/") {
        Some(rest) => etcetera::home_dir().context("can't find what ~ stands for")?.join(rest),
        None => home.join(path),
    })
}

/// A missing folder may be a disk that is not mounted, where making it anew would hide what is written.
fn existing(path: &str, home: &Path) -> Result<PathBuf> {
    let folder = resolve(path, home)?;
    ensure!(folder.is_dir(), "there is no folder {}", folder.display());
    Ok(folder)
}

pub fn is_maildir(folder: &Path) -> bool {
    folder.join("cur").is_dir()
}

impl MailTable {
    pub fn folders(&self, home: &Path) -> Result<Folders> {
        let root = self.path.as_ref().map_or_else(|| Ok(home.join(super::MAIL)), |path| existing(path, home))?;
        let found = ["INBOX", "Inbox", "inbox"].into_iter().find(|name| is_maildir(&root.join(name)));
        let inbox = self.inbox.as_deref().or(found.filter(|_| !is_maildir(&root)));
        let layout = self.layout.unwrap_or(if inbox.is_some() { Layout::Plain } else { Layout::Dotted });
        let [sent, drafts, archive, trash, junk] =
            [&self.sent, &self.drafts, &self.archive, &self.trash, &self.junk].map(Option::as_deref);
        let is_there = |name: &&str| {
            is_maildir(&root.join(name)) || is_maildir(&root.join(format!(".{}", name.replace('/', "."))))
        };
        let names = [inbox, sent, drafts, archive, trash, junk.or_else(|| JUNK.into_iter().find(is_there))];
        let mut folders = Folders { is_dotted: layout == Layout::Dotted, ..Folders::under(&root) };
        for ((folder, name), path) in FOLDERS.into_iter().zip(names).zip(&mut folders.usual) {
            let name = name.map_or_else(|| format!("{folder:?}"), String::from);
            ensure!(name.split('/').all(|part| !matches!(part, "" | "..")), "\"{name}\" is not the name of a folder");
            match layout {
                Layout::Plain if folder == Folder::Inbox && inbox.is_none() => *path = root.join("INBOX"),
                Layout::Plain => *path = root.join(name),
                Layout::Dotted if folder == Folder::Inbox => {}
                Layout::Dotted => {
                    *path = root.join(format!(".{}", name.strip_prefix('.').unwrap_or(&name).replace('/', ".")))
                }
            }
        }
        for (at, path) in folders.usual.iter().enumerate() {
            ensure!(!folders.usual[..at].contains(path), "{} is given for two folders", path.display());
        }
        let inbox = folders.of(Folder::Inbox);
        let is_named = self.path.is_some() || self.inbox.is_some();
        ensure!(!is_named || is_maildir(&inbox), "{} is not a Maildir: it has no `cur`", inbox.display());
        Ok(folders)
    }
}

impl ShelfTable {
    /// At least one. `usual` is the folder in the home.
    pub fn folders(&self, home: &Path, usual: &str) -> Result<Vec<PathBuf>> {
        if self.paths.is_empty() {
            return Ok(vec![home.join(usual)]);
        }
        self.paths.iter().map(|path| existing(path, home)).collect()
    }
}
