//! Writes a `config.toml` for the user's own mail, calendars and contacts.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use toml::{Table, Value};

use super::locations::is_maildir;
use super::{config, disk};

/// What mail servers call each folder.
const USUAL_NAMES: [(&str, &[&str]); 4] = [
    ("sent", &["Sent", "Sent Items", "Sent Messages", "Sent Mail", "[Gmail]/Sent Mail"]),
    ("drafts", &["Drafts", "[Gmail]/Drafts"]),
    ("archive", &["Archive", "Archives", "[Gmail]/All Mail"]),
    ("trash", &["Trash", "Deleted Items", "Deleted Messages", "Bin", "[Gmail]/Trash", "[Gmail]/Bin"]),
];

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
    let source = setup.source()?;
    config::parse(&source, home, &mut Vec::new())?;
    if let Some(old) = disk::read_if_present(&path)? {
        disk::write(&path.with_extension("toml.old"), &old)?;
    }
    disk::write(&path, source.as_bytes())?;
    Ok(path)
}

impl Setup {
    fn source(self) -> Result<String> {
        let mut table = Table::from_iter([("version".into(), 1.into()), ("email".into(), self.email.into())]);
        table.extend(self.name.map(|name| ("name".into(), name.into())));
        if let Some(root) = &self.mail {
            let mut mail = Table::from_iter([("path".into(), absolute(root)?)]);
            for (key, names) in USUAL_NAMES {
                let is_there = |name: &&&str| {
                    is_maildir(&root.join(name)) || is_maildir(&root.join(format!(".{}", name.replace('/', "."))))
                };
                mail.insert(key.into(), (*names.iter().find(is_there).unwrap_or(&names[0])).into());
            }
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
        Ok(toml::to_string(&table)?)
    }
}

fn absolute(path: &Path) -> Result<Value> {
    let path = std::path::absolute(path)?;
    Ok(path.to_str().with_context(|| format!("the name of {} is not UTF-8", path.display()))?.into())
}

/// The collections in a folder that holds only collections, as vdirsyncer makes. A file put there is never synced.
pub fn collections(folder: &Path) -> Vec<PathBuf> {
    let mut entries = disk::list(folder).unwrap_or_default();
    let is_item = |path: &PathBuf| path.extension().is_some_and(|ending| ending == "ics" || ending == "vcf");
    if entries.iter().any(is_item) {
        return Vec::new();
    }
    entries.retain(|path| path.is_dir());
    entries.sort();
    entries
}
