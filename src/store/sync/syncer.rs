//! Syncs on a thread of its own, for a caller that must never wait.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};
use std::time::Instant;

use anyhow::Result;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::{Extras, Outcome, Step, Syncing};
use crate::store::config;

struct Running {
    thread: JoinHandle<Outcome>,
    steps: Receiver<Step>,
    step: Option<Step>,
    is_stopped: Arc<AtomicBool>,
}

/// A key calls `start`, a timer calls `tick`, and a status bar shows `summary`. None of them blocks. Dropping it stops
/// a sync that is running, and the next one carries on from there.
pub struct Syncer {
    syncing: Syncing,
    running: Option<Running>,
    last: Option<Outcome>,
    /// When our own last sync ended.
    ended: Option<Instant>,
}

impl Syncer {
    /// `None` if the settings have no `[sync]` table.
    pub fn open(home: &Path) -> Result<Option<Self>> {
        let syncing = config::read(home, &mut Vec::new())?.syncing;
        Ok(syncing.map(|syncing| Self { last: syncing.last(), syncing, running: None, ended: None }))
    }

    /// Starts a sync, unless one is running.
    pub fn start(&mut self, extras: Extras) {
        if self.running.is_some() {
            return;
        }
        let (syncing, (report, steps)) = (self.syncing.clone(), mpsc::channel());
        let is_stopped = Arc::new(AtomicBool::new(false));
        let stop = is_stopped.clone();
        let thread = thread::spawn(move || {
            let mut last = None;
            Outcome::of(syncing.run(extras, &mut |step| {
                if last.replace(step.clone()).as_ref() != Some(step) {
                    _ = report.send(step.clone());
                }
                !stop.load(Ordering::Relaxed)
            }))
        });
        self.running = Some(Running { thread, steps, step: None, is_stopped });
    }

    /// Returns the outcome of a sync that has ended since the last call. The files may then have changed.
    pub fn poll(&mut self) -> Option<&Outcome> {
        if let Some(running) = &mut self.running {
            running.step = running.steps.try_iter().last().or(running.step.take());
        }
        let thread = self.running.take_if(|running| running.thread.is_finished())?.thread;
        self.last = Some(thread.join().unwrap_or_else(|_| Outcome::of(Err(anyhow::anyhow!("the sync broke down")))));
        self.ended = Some(Instant::now());
        self.last.as_ref()
    }

    /// As `poll`, and starts a sync at the first call and whenever the settings' `minutes` have passed since the last.
    pub fn tick(&mut self) -> Option<&Outcome> {
        if self.is_running() {
            return self.poll();
        }
        if self.syncing.pause.is_some_and(|pause| self.ended.is_none_or(|ended| ended.elapsed() >= pause)) {
            self.start(Extras::default());
        }
        None
    }

    pub fn is_running(&self) -> bool {
        self.running.is_some()
    }

    /// One line: "Syncing mail", "Synced at 10:42", "Sync failed at 10:42: ..." or "Never synced".
    pub fn summary(&self, zone: &TimeZone) -> String {
        match (&self.running, &self.last) {
            (Some(running), _) => running.step.as_ref().map_or_else(|| "Syncing".into(), Step::to_string),
            (None, Some(last)) => last.summary(zone),
            (None, None) => "Never synced".into(),
        }
    }
}

impl Outcome {
    pub fn summary(&self, zone: &TimeZone) -> String {
        let [then, now] = [self.at, Timestamp::now()].map(|time| time.to_zoned_datetime(zone.clone()));
        let when = then.strftime(if then.date() == now.date() { "at %H:%M" } else { "on %-d %b at %H:%M" });
        self.error.as_ref().map_or_else(|| format!("Synced {when}"), |error| format!("Sync failed {when}: {error}"))
    }
}

impl Drop for Syncer {
    fn drop(&mut self) {
        if let Some(running) = self.running.take() {
            running.is_stopped.store(true, Ordering::Relaxed);
            _ = running.thread.join();
        }
    }
}
