//! Archiving, trashing, restoring, flagging and marking mail.

use std::collections::HashMap;

use super::Item;
use super::plan::Plan;
use super::turn::{Step, Turn, subject};
use crate::language::{Act, Expr};
use crate::world::{Change, Folder, Message};

pub const VERBS: [&str; 6] = ["archive", "restore", "flag", "unflag", "mark-read", "mark-unread"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Filing {
    MoveTo(&'static Folder),
    Flagged(bool),
    Unread(bool),
}

impl Filing {
    fn applied(self, message: &Message) -> (Folder, bool, bool) {
        match self {
            Self::MoveTo(folder) => (folder.clone(), message.unread, message.flagged),
            Self::Unread(unread) => (message.folder.clone(), unread, message.flagged),
            Self::Flagged(flagged) => (message.folder.clone(), message.unread, flagged),
        }
    }

    pub fn change(self, message: &Message) -> Change {
        match self {
            Self::MoveTo(folder) => Change::Move(message.key, folder.clone()),
            Self::Unread(unread) => Change::MarkUnread(message.key, unread),
            Self::Flagged(flagged) => Change::Flag(message.key, flagged),
        }
    }

    /// What it does to `what`, or has done, as a clause.
    pub fn describe(self, what: &str, done: bool) -> String {
        let (to_do, did, rest) = match self {
            Self::MoveTo(Folder::Archive) => ("archive", "archived", ""),
            Self::MoveTo(Folder::Trash) => ("move", "moved", " to the trash"),
            Self::MoveTo(_) => ("move", "moved", " back to the inbox"),
            Self::Flagged(true) => ("flag", "flagged", ""),
            Self::Flagged(false) => ("unflag", "unflagged", ""),
            Self::Unread(true) => ("mark", "marked", " as unread"),
            Self::Unread(false) => ("mark", "marked", " as read"),
        };
        format!("{} {what}{rest}", if done { did } else { to_do })
    }
}

impl Turn<'_> {
    /// Files one message at once, and proposes to file several.
    pub fn file(&mut self, request: &Expr) -> Step {
        let filing = match request.head() {
            "archive" => Filing::MoveTo(&Folder::Archive),
            "delete" => Filing::MoveTo(&Folder::Trash),
            "restore" => Filing::MoveTo(&Folder::Inbox),
            verb @ ("flag" | "unflag") => Filing::Flagged(verb == "flag"),
            verb => Filing::Unread(verb == "mark-unread"),
        };
        let mut messages = self.target_messages(subject(request))?;
        self.focus_on_messages(&messages);
        let several = messages.len() > 1;
        let unchanged =
            |message: &Message| filing.applied(message) == (message.folder.clone(), message.unread, message.flagged);
        if messages.iter().all(unchanged) {
            self.say(format!(
                "There is no need to {}: that is so already.",
                filing.describe(if several { "them" } else { "it" }, false)
            ));
            self.act = Act::ShowedMail;
            return Ok(());
        }
        messages.retain(|message| !unchanged(message));
        if several || self.files_others(request) {
            self.propose(Plan::File(filing, messages));
            return Ok(());
        }
        let id = messages[0].id.clone();
        self.commit(&[Plan::File(filing, messages)], None)?;
        let filed = self.message(&id).cloned().map(Item::Message);
        self.shown.extend(filed);
        Ok(())
    }

    /// Whether another request of this turn files another message, which makes them several.
    fn files_others(&self, request: &Expr) -> bool {
        let files = |other: &Expr| match (other.head(), subject(other).head()) {
            (_, "that") => false,
            ("delete", target) => !matches!(target, "event" | "contact"),
            (verb, _) => VERBS.contains(&verb),
        };
        self.todo.iter().any(|other| files(other) && subject(other) != subject(request))
            || self.state.front.plans.iter().any(|plan| matches!(plan, Plan::File(..)))
    }

    /// Filing plans as changes to the messages as they are now, each building on the one before.
    pub fn refile(&self, plans: &mut [Plan]) {
        let mut filed: HashMap<String, (Folder, bool, bool)> = HashMap::new();
        let now: HashMap<&str, &Message> = match plans.iter().any(|plan| matches!(plan, Plan::File(..))) {
            true => self.world.messages().iter().map(|message| (message.id.as_str(), message)).collect(),
            false => return,
        };
        for plan in plans {
            let Plan::File(filing, messages) = plan else { continue };
            for message in messages {
                let current = now.get(message.id.as_str()).map(|now| (now.folder.clone(), now.unread, now.flagged));
                if let Some(marks) = filed.get(&message.id).cloned().or(current) {
                    (message.folder, message.unread, message.flagged) = marks;
                }
                filed.insert(message.id.clone(), filing.applied(message));
            }
        }
    }
}
