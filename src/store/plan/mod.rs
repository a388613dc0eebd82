//! Works out which file changes a request comes to, without making any.

mod cards;
mod events;
mod mail;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::journal::{Content, Step};
use super::{Store, disk};
use crate::world::{Change, Refusal};

/// Each change sees the files as those before it leave them, and each file ends up with at most one step.
pub fn plan(store: &Store, changes: &[Change]) -> Result<Vec<Step>> {
    let (mut events, mut cards, mut mail) =
        (events::Events::new(store), cards::Cards::new(store), mail::Mail::new(store));
    for change in changes {
        match change {
            Change::AddEvent(event) => events.add(event)?,
            Change::EditEvent { before, after, scope } => events.edit(before, after, *scope)?,
            Change::DeleteEvent { event, scope } => events.delete(event, *scope)?,
            Change::Answer { event, mailed, answer, scope, note, letter } => {
                let reply = events.answer(event, *mailed, *scope, (*answer, note), letter.is_some())?;
                letter.iter().try_for_each(|letter| mail.send(letter, reply.clone(), None))?;
            }
            Change::Tell { event, notice, letter } => {
                let enclosure = events.tell(event, *notice, letter)?;
                if !store.settings.server_tells {
                    mail.send(letter, enclosure, None)?;
                }
            }
            Change::Send { letter, draft, answers, due } => {
                mail.send(letter, Default::default(), *due)?;
                draft.iter().try_for_each(|key| mail.drop_draft(*key))?;
                // A reply can still go when another program has moved the original.
                answers.iter().for_each(|key| _ = mail.flag(*key, 'R', true));
            }
            Change::DropDraft(key) => mail.drop_draft(*key)?,
            Change::Move(key, folder) => mail.file(*key, folder)?,
            Change::Flag(key, flagged) => mail.flag(*key, 'F', *flagged)?,
            Change::MarkUnread(key, unread) => mail.flag(*key, 'S', !unread)?,
            Change::Snooze(key, due) => mail.snooze(*key, *due)?,
            Change::NewFolder(folder) => mail.make(folder).map(drop)?,
            Change::SavePart(part, path) => mail.save(part, path)?,
            Change::SaveCard { before: None, after } => cards.add(after)?,
            Change::SaveCard { before: Some(before), after } => cards.edit(before, Some(after))?,
            Change::DeleteCard(card) => cards.edit(card, None)?,
        }
    }
    Ok([events.steps(), cards.steps(), mail.steps()?].into_iter().flatten().collect())
}

/// Files that have been parsed to be changed, each with what it held.
struct Opened<T>(BTreeMap<PathBuf, (Option<Vec<u8>>, T)>);

impl<T> Opened<T> {
    fn get(&mut self, path: &Path, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<&mut T> {
        if !self.0.contains_key(path) {
            let bytes = disk::read_if_present(path)?.context(Refusal::Stale)?;
            let parsed = parse(&bytes).with_context(|| format!("can't use {}", path.display()))?;
            self.0.insert(path.to_owned(), (Some(bytes), parsed));
        }
        self.0.get_mut(path).map(|(_, parsed)| parsed).context(Refusal::Stale)
    }

    /// Gives a new file a path that neither the disk nor this plan has.
    fn create(&mut self, folder: &Path, id: &str, extension: &str, parsed: T) -> PathBuf {
        let path = Some(disk::unused_path(folder, id, extension)).filter(|path| !self.0.contains_key(path));
        let path = path.unwrap_or_else(|| disk::unused_path(folder, "", extension));
        self.0.insert(path.clone(), (None, parsed));
        path
    }

    /// `write` gives a file's new content, or `None` to remove it.
    fn steps(self, write: impl Fn(T) -> Option<Vec<u8>>) -> Vec<Step> {
        let step = |(path, (before, parsed)): (_, (Option<_>, _))| {
            let after = write(parsed);
            (before != after).then(|| Step::Write { path, before: before.map(Content), after: after.map(Content) })
        };
        self.0.into_iter().filter_map(step).collect()
    }
}
