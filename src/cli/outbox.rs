//! `attendant outbox`, and the sending that goes with a chat or a sync.

use anyhow::{Context, Result, ensure};

use super::Flags;
use crate::store::Review;
use crate::ui;

#[derive(Debug, clap::Args)]
pub struct Outbox {
    /// Send this message now; may be repeated
    #[arg(long, value_name = "ID")]
    send: Vec<String>,
    /// Move this message to the drafts instead; may be repeated
    #[arg(long, value_name = "ID")]
    withdraw: Vec<String>,
}

impl Outbox {
    pub fn run(mut self, flags: &Flags) -> Result<()> {
        let (home, now) = (flags.home()?, flags.clock()?.now());
        let review = Review::open(&home);
        let waiting = review.waiting()?;
        if self.send.is_empty() && self.withdraw.is_empty() {
            let scheduled = review.scheduled(now.time_zone());
            scheduled.iter().try_for_each(|line| super::print(&format!("later   {line}")))?;
            if waiting.is_empty() {
                return if scheduled.is_empty() { super::print("Nothing is waiting in the outbox.") } else { Ok(()) };
            }
            for message in &waiting {
                super::print(&format!("{}  {}", message.id(), review.describe(message, now.time_zone())))?;
                let asks = message.is_held() && !flags.read_only;
                let answer = asks.then(|| super::ask("Type \"send\", or \"withdraw\" to make it a draft, or nothing"));
                match answer.transpose()?.flatten().as_deref() {
                    Some("send") => self.send.push(message.id()),
                    Some("withdraw") => self.withdraw.push(message.id()),
                    _ => {}
                }
            }
        }
        if self.send.is_empty() && self.withdraw.is_empty() {
            return super::print("`attendant outbox --send ID` sends one now, and `--withdraw ID` makes it a draft.");
        }
        ensure!(!flags.read_only, "that changes the outbox, and can't go with --read-only");
        ensure!(self.send.iter().all(|id| !self.withdraw.contains(id)), "a message can't be both sent and withdrawn");
        let find = |id: &String| {
            waiting.iter().find(|one| one.id() == *id).with_context(|| format!("no message {id} is in the outbox"))
        };
        let sent: Vec<_> = self.send.iter().map(find).collect::<Result<_>>()?;
        for message in self.withdraw.iter().map(find).collect::<Result<Vec<_>>>()? {
            review.withdraw(message)?;
            super::print(&format!("{} is in your drafts.", message.id()))?;
        }
        for message in sent {
            review.send(message)?;
            super::print(&format!("{} has gone.", message.id()))?;
        }
        Ok(())
    }
}

/// Runs a chat, and then sends what it left in the outbox, however it ended. What still waits is named.
pub fn then_send<T>(flags: &Flags, chat: impl FnOnce() -> Result<T>) -> Result<T> {
    let outcome = chat();
    let (Ok(home), Ok(clock), false) = (flags.home(), flags.clock(), flags.read_only) else { return outcome };
    let review = Review::open(&home);
    let mut troubles = review.deliver(true);
    // The chat has told of those that are held.
    for message in review.waiting().unwrap_or_default().iter().filter(|message| !message.is_held()) {
        let line = review.describe(message, clock.now().time_zone());
        if message.is_ours() && !review.can_send() { troubles.push(line) } else { ui::warn(vec![line]) }
    }
    ui::warn(review.scheduled(clock.now().time_zone()));
    if outcome.is_ok() {
        ensure!(troubles.is_empty(), "{}", troubles.join("\n"));
    }
    ui::warn(troubles);
    outcome
}
