//! Checks a home and all that its settings name, and changes none of it.

use std::path::Path;

use anyhow::Result;
use jiff::ZonedDateTime;

use super::locations::is_maildir;
use super::mail::FOLDERS;
use super::{Review, Store, config, init, text};
use crate::world::Folder;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Ok,
    Warning,
    Error,
}

/// Unless `read_only`, tries each folder with a temporary file.
pub fn doctor(home: &Path, now: &ZonedDateTime, read_only: bool) -> Vec<(Verdict, String)> {
    let file = home.join(config::FILE);
    if !file.exists() {
        return vec![(
            Verdict::Error,
            format!("there is no {}; `attendant connect` or `attendant init` writes one", file.display()),
        )];
    }
    let mut findings = match Store::open_read_only(home, now) {
        Ok(mut store) => {
            let warnings = store.take_warnings().into_iter().map(|warning| (Verdict::Warning, warning));
            store.findings(!read_only).into_iter().chain(outbox_and_sync(home, now)).chain(warnings).collect()
        }
        Err(error) => vec![(Verdict::Error, format!("{error:#}"))],
    };
    findings.iter_mut().for_each(|(_, line)| *line = text::clean_line(line));
    findings
}

fn outbox_and_sync(home: &Path, now: &ZonedDateTime) -> Vec<(Verdict, String)> {
    let (review, zone) = (Review::open(home), now.time_zone());
    let line = |message| (Verdict::Warning, format!("outbox: {}", review.describe(&message, zone)));
    let mut findings: Vec<_> = review.waiting().unwrap_or_default().into_iter().map(line).collect();
    let Some(syncing) = config::read(home, &mut Vec::new()).ok().and_then(|config| config.syncing) else {
        return findings;
    };
    findings.extend(syncing.programs.iter().map(|program| match program.find() {
        Ok(path) => (Verdict::Ok, format!("sync: through {}", path.display())),
        Err(error) => (Verdict::Error, format!("sync: {error:#}")),
    }));
    findings.push(match syncing.last() {
        Some(last) if last.error.is_none() => (Verdict::Ok, format!("sync: {}", last.summary(zone))),
        Some(last) => (Verdict::Warning, format!("sync: {}", last.summary(zone))),
        None => (Verdict::Warning, "sync: there has been none; `attendant sync` makes one".into()),
    });
    findings
}

/// A folder that is missing will be made in the nearest one that is there.
fn try_writing(folder: &Path) -> Result<()> {
    let nearest = folder.ancestors().find(|path| path.exists()).unwrap_or(folder);
    let mut file = tempfile::NamedTempFile::new_in(nearest).map_err(|error| std::io::Error::from(error.kind()))?;
    Ok(std::io::Write::write_all(file.as_file_mut(), b"\n")?)
}

impl Store {
    fn findings(&self, writes: bool) -> Vec<(Verdict, String)> {
        let tried = |folder: &Path, line: String| match writes.then(|| try_writing(folder)) {
            Some(Err(error)) => (Verdict::Error, format!("{line}, but can't write there: {error:#}")),
            _ => (Verdict::Ok, line),
        };
        let mut findings = vec![tried(&self.home, format!("home: {}, for {}", self.home.display(), self.user.email))];
        for folder in FOLDERS {
            let (name, path) = (format!("{folder:?}").to_lowercase(), &self.mail.folders.of(folder.clone()));
            let count = self.mail.messages().iter().filter(|message| message.folder == folder).count();
            findings.push(match is_maildir(path) {
                true => tried(&path.join("cur"), format!("{name}: {count} in {}", path.display())),
                // Many servers have no junk folder.
                false if path.starts_with(&self.home) || folder == Folder::Junk => {
                    tried(path, format!("{name}: 0 in {}", path.display()))
                }
                false => {
                    let advice = format!("if yours has another name, set `{name}` in [mail]");
                    (Verdict::Warning, format!("{name}: {} will be made when needed; {advice}", path.display()))
                }
            });
        }
        for (at, (calendar, folder)) in self.calendar.calendars.iter().enumerate() {
            let count = self.calendar.shelf.items().filter(|(path, _)| path.parent() == Some(folder)).count();
            let first = if at == 0 && self.calendar.calendars.len() > 1 { ", where new ones go" } else { "" };
            let line = format!("calendar: {count} in {}", folder.display());
            findings.push(match calendar.read_only {
                true => (Verdict::Ok, format!("{line}, read-only")),
                false => tried(folder, line + first),
            });
        }
        let folders = &self.contacts.folders;
        for (at, folder) in folders.iter().enumerate() {
            let is_own = |path: &Path| folders.iter().position(|folder| path.starts_with(folder)) == Some(at);
            let count = self.contacts.items().filter(|(path, _)| is_own(path)).count();
            let first = if at == 0 && folders.len() > 1 { ", where new ones go" } else { "" };
            findings.push(tried(folder, format!("contacts: {count} in {}{first}", folder.display())));
        }
        if let Some(collection) = init::collections(&folders[0]).first() {
            let advice = format!("name one first in [contacts], such as {}", collection.display());
            findings
                .push((Verdict::Warning, format!("contacts: new ones would lie outside every collection; {advice}")));
        }
        findings.push(match self.outbox.as_ref().map(|outbox| outbox.sending.check()) {
            None => (Verdict::Ok, "sending: off; messages are only filed in the sent folder".into()),
            Some(Ok(route)) => (Verdict::Ok, format!("sending: {route}")),
            Some(Err(error)) => (Verdict::Error, format!("sending: {error:#}")),
        });
        findings
    }
}
