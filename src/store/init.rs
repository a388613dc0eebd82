//! Writes a `config.toml` for the user's own mail, calendars and contacts.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use toml::{Table, Value};

use super::locations::is_maildir;
use super::mail::FOLDERS;
use super::{config, disk, special};
use crate::world::Folder;

/// What the collection that a server makes for a new user tends to be called.
const MAIN_COLLECTIONS: [&str; 7] = ["default", "personal", "home", "calendar", "contacts", "addressbook", "card"];

#[derive(Debug, Default)]
pub struct Setup {
    pub name: Option<String>,
    pub email: String,
    pub mail: Option<PathBuf>,
    pub calendars: Vec<PathBuf>,
    pub contacts: Vec<PathBuf>,
    /// The `[send]` table, or an empty one.
    pub send: Table,
}

/// Returns the file. One that is `replaced` is kept beside it.
pub fn init(home: &Path, setup: Setup, replaces: bool) -> Result<PathBuf> {
    let path = home.join(config::FILE);
    ensure!(replaces || !path.exists(), "{} exists; edit it, or replace it with --force", path.display());
    write_settings(home, &setup.table()?)
}

/// Only if they can be used. Returns the file.
pub fn write_settings(home: &Path, settings: &Table) -> Result<PathBuf> {
    let (path, source) = (home.join(config::FILE), toml::to_string(settings)?);
    config::parse(&source, home, &mut Vec::new())?;
    if let Some(old) = disk::read_if_present(&path)?.filter(|old| old != source.as_bytes()) {
        disk::write(&path.with_extension("toml.old"), &old)?;
    }
    disk::write(&path, source.as_bytes())?;
    Ok(path)
}

impl Setup {
    fn table(self) -> Result<Table> {
        let mut table = Table::from_iter([("version".into(), 1.into()), ("email".into(), self.email.into())]);
        table.extend(self.name.map(|name| ("name".into(), name.into())));
        if let Some(root) = &self.mail {
            let mut mail = Table::from_iter([("path".into(), absolute(root)?)]);
            mail.extend(special_folders(root));
            table.insert("mail".into(), mail.into());
        }
        for (key, folders) in [("calendar", &self.calendars), ("contacts", &self.contacts)] {
            let split = |folder: &PathBuf| {
                Some(collections(folder)).filter(|all| !all.is_empty()).unwrap_or(vec![folder.clone()])
            };
            let paths: Vec<_> = folders.iter().flat_map(split).map(|path| absolute(&path)).collect::<Result<_>>()?;
            if !paths.is_empty() {
                table.insert(key.into(), Table::from_iter([("paths".into(), paths.into())]).into());
            }
        }
        if !self.send.is_empty() {
            table.insert("send".into(), self.send.into());
        }
        Ok(table)
    }
}

/// The setting for each folder that has a purpose: the likeliest of those under `root`, or else the usual name.
pub fn special_folders(root: &Path) -> Table {
    // Hidden ones too, and one level down, which is where Gmail and Courier keep them.
    let within = |folder: &Path| -> Vec<String> {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        names.filter(|name| !["cur", "new", "tmp"].contains(&name.as_str())).collect()
    };
    let mut names = within(root);
    for parent in names.clone() {
        names.extend(within(&root.join(&parent)).iter().map(|name| format!("{parent}/{name}")));
    }
    names.retain(|name| is_maildir(&root.join(name)));
    let is_dotted = is_maildir(root);
    let setting = |folder: Folder| {
        let rank = |name| special::purpose(name).filter(|(found, _)| *found == folder).map(|(_, rank)| (rank, name));
        let name = names.iter().filter_map(|name| rank(name.as_str())).min().map_or(folder.name(), |(_, name)| name);
        let name = if is_dotted { name.strip_prefix('.').unwrap_or(name).replace('.', "/") } else { name.to_owned() };
        (folder.name().to_lowercase(), name.into())
    };
    FOLDERS.into_iter().filter(|folder| *folder != Folder::Inbox).map(setting).collect()
}

fn absolute(path: &Path) -> Result<Value> {
    let path = std::path::absolute(path)?;
    Ok(path.to_str().with_context(|| format!("the name of {} is not UTF-8", path.display()))?.into())
}

/// The collections in a folder that holds only collections, as vdirsyncer makes, with the likeliest main one first.
/// A file put beside them is never synced.
pub fn collections(folder: &Path) -> Vec<PathBuf> {
    let mut entries = disk::list(folder).unwrap_or_default();
    let is_item = |path: &PathBuf| path.extension().is_some_and(|ending| ending == "ics" || ending == "vcf");
    if entries.iter().any(is_item) {
        return Vec::new();
    }
    entries.retain(|path| path.is_dir());
    entries.sort_by_cached_key(|path| {
        let shown = std::fs::read_to_string(path.join("displayname")).unwrap_or_default();
        let names = [shown.as_str(), path.file_name().and_then(|name| name.to_str()).unwrap_or_default()];
        let is_named = |main: &&str| names.iter().any(|name| name.trim().eq_ignore_ascii_case(main));
        (MAIN_COLLECTIONS.iter().position(is_named).unwrap_or(usize::MAX), path.clone())
    });
    entries
}
