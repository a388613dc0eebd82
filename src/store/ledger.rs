//! Changes the home, one holder of its lock at a time.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::journal::{Content, Journal, Step};
use super::mail::{self, Enclosure, Flags};
use super::{Store, disk, plan, text};
use crate::world::{Change, Folder, Ledger, Letter, MessageKey, Part, Refusal};

impl Store {
    pub(super) fn journal(&self) -> Journal<'_> {
        Journal { home: &self.home }
    }

    /// Runs `change` under the lock, on a home that is whole and whose mail is freshly read.
    pub(super) fn with_lock<T>(&mut self, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        ensure!(!self.read_only, "nothing was changed, since this is running with --read-only");
        let _lock = disk::lock(&self.home)?;
        if let Some(summary) = self.journal().recover()? {
            self.warnings.push(format!("a change was broken off and has been taken back: {summary}"));
        }
        self.mail.refresh(&mut self.warnings);
        let outcome = change(self);
        self.mail.refresh(&mut self.warnings);
        outcome
    }

    /// As `with_lock`, with events and cards freshly read too.
    pub(super) fn exclusively<T>(&mut self, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.with_lock(|store| {
            store.calendar.shelf.distrust();
            store.contacts.distrust();
            store.refresh_shelves();
            let outcome = change(store);
            store.refresh_shelves();
            outcome
        })
    }

    /// The whole paths of the files that these steps move.
    fn moves(&self, steps: &[Step]) -> Vec<(PathBuf, PathBuf)> {
        let whole = |path: &PathBuf| self.home.join(path.strip_prefix(&self.home).unwrap_or(path));
        let paths =
            |step: &Step| if let Step::Move { from, to } = step { Some((whole(from), whole(to))) } else { None };
        steps.iter().filter_map(paths).collect()
    }

    /// Lets moved messages keep their keys.
    fn follow(&mut self, moves: &[(PathBuf, PathBuf)]) {
        moves.iter().for_each(|(from, to)| self.mail.follow(from, to));
    }

    /// Takes back a change that was broken off, and carries out what is due. Each trouble is reported once.
    pub(super) fn catch_up(&mut self) {
        let (now, mut troubles) = (self.now(), Vec::new());
        let mut due = self.later.due(now);
        due.retain(|path| self.held.as_ref().is_none_or(|held| !held.contains(path)));
        // Reading needs no lock, and so no right to write.
        if (due.is_empty() || self.read_only) && !self.journal().needs_recovery() {
            return;
        }
        let outcome = self.with_lock(|store| {
            for path in due.iter().filter(|path| path.exists()) {
                match store.later.release(path, now, store.held.is_none()) {
                    Ok((steps, _)) if steps.is_empty() => {
                        store.held.iter_mut().for_each(|held| held.push(path.clone()))
                    }
                    Ok((steps, remark)) => {
                        store.follow(&store.moves(&steps));
                        store.warnings.extend(remark);
                    }
                    Err(error) => troubles.push(format!("{error:#}")),
                }
            }
            Ok(())
        });
        troubles.extend(outcome.err().map(|error| match self.journal().needs_recovery() {
            true => format!("a change was broken off and can't be taken back: {error:#}"),
            false => format!("what is due has to wait: {error:#}"),
        }));
        self.warnings.extend(troubles.into_iter().filter(|trouble| self.reported.insert(trouble.clone())));
    }

    fn draft(&self, key: MessageKey) -> Option<PathBuf> {
        self.mail.get(key).filter(|(_, message)| message.folder == Folder::Drafts).map(|(file, _)| file.path())
    }
}

impl Ledger for Store {
    fn apply(&mut self, changes: &[Change], summary: &str) -> Result<(), Refusal> {
        let apply = |store: &mut Self| {
            let steps = plan::plan(store, changes)?;
            let moves = store.moves(&steps);
            let only_moves = moves.len() == steps.len();
            store.journal().commit(steps, summary, Some(&store.chat))?;
            store.follow(&moves);
            if only_moves {
                store.mail.take_renames(&moves);
            }
            Ok(())
        };
        let is_filing =
            |change: &Change| matches!(change, Change::Move(..) | Change::Flag(..) | Change::MarkUnread(..));
        if changes.iter().all(is_filing) { self.with_lock(apply) } else { self.exclusively(apply) }.map_err(refusal)
    }

    fn undo(&mut self) -> Result<Option<String>, Refusal> {
        let undo = |store: &mut Self| {
            let undone = store.journal().undo(&store.chat)?;
            undone.iter().for_each(|(_, steps)| store.follow(&store.moves(steps)));
            Ok(undone.map(|(summary, _)| summary))
        };
        self.exclusively(undo).map_err(refusal)
    }

    fn mark_read(&mut self, key: MessageKey) -> Result<(), Refusal> {
        let mark = |store: &mut Self| {
            let from = store.mail.get(key).context(Refusal::Stale)?.0.path();
            let to = mail::reflagged_path(&from, &Flags::of(&from).with('S', true));
            if from != to {
                disk::rename(&from, &to)?;
                store.mail.take_renames(&[(from, to)]);
            }
            Ok(())
        };
        self.with_lock(mark).map_err(refusal)
    }

    fn keep_draft(&mut self, key: Option<MessageKey>, letter: &Letter) -> Result<MessageKey, Refusal> {
        let keep = |store: &mut Self| {
            // Sync programs take a message's content to be fixed, so each version gets a new name.
            let path = store.mail.folders.fresh_path(Folder::Drafts, &Flags::default().with('D', true).with('S', true));
            let mut steps = vec![Step::create(path.clone(), store.written(letter, Enclosure::default())?)];
            let old = key.and_then(|key| store.draft(key));
            if let Some(old) = &old {
                steps.push(Step::Write { path: old.clone(), before: Some(Content(disk::read(old)?)), after: None });
            }
            store.journal().commit(steps, "keeping a draft", None)?;
            old.iter().for_each(|old| store.mail.follow(old, &path));
            store.mail.key_of(&path).context("the draft is not in a Maildir")
        };
        self.with_lock(keep).map_err(refusal)
    }

    fn forget_draft(&mut self, key: MessageKey) -> Result<(), Refusal> {
        self.with_lock(|store| store.draft(key).iter().try_for_each(|path| disk::remove(path))).map_err(refusal)
    }

    fn open(&mut self, part: &Part) -> Result<(), Refusal> {
        self.mail.refresh(&mut self.warnings);
        let path = self.private_copy(part).map_err(refusal)?;
        let failed = || format!("no program opens attachments here; there is a copy at {}", path.display());
        open::that_detached(&path).with_context(failed).map_err(refusal)
    }
}

/// The error and its causes as a sentence.
pub(super) fn refusal(error: anyhow::Error) -> Refusal {
    if error.downcast_ref() == Some(&Refusal::Stale) {
        return Refusal::Stale;
    }
    let reason = text::clean_line(&format!("{error:#}."));
    let mut chars = reason.chars();
    Refusal::Because(chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect())
}
