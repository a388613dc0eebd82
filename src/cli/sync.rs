//! `attendant sync`.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use jiff::tz::TimeZone;

use super::Flags;
use crate::store::{Extras, Outcome, Review, Syncer};
use crate::ui;

const GLANCE: Duration = Duration::from_millis(50);

#[derive(Debug, clap::Args)]
pub struct Sync {
    /// Go on syncing and sending, as often as the settings say
    #[arg(long)]
    watch: bool,
    /// Look for calendars and address books that have been added or removed
    #[arg(long)]
    discover: bool,
    /// Empty a calendar or address book that has been emptied on the other side
    #[arg(long)]
    force_delete: bool,
}

impl Sync {
    pub fn run(self, flags: &Flags) -> Result<()> {
        let (home, clock) = (flags.home()?, flags.clock()?);
        let zone = clock.now().time_zone().clone();
        let advice = "there is nothing to sync; `attendant connect ADDRESS` sets that up";
        ensure!(home.join("config.toml").exists(), advice);
        let syncer = Syncer::open(&home)?;
        // Mail goes first, so that its copy in the sent folder is synced too.
        let review = Review::open(&home);
        ui::warn(review.release(&clock.now()));
        let unsent = review.deliver(true);
        let is_all_sent = unsent.is_empty();
        ui::warn(unsent);
        ui::warn(review.waiting()?.iter().map(|message| review.describe(message, &zone)).collect());
        let mut syncer = syncer.context(advice)?;
        syncer.start(Extras { discover: self.discover, force_delete: self.force_delete });
        loop {
            let outcome = finish(&mut syncer, &zone);
            match &outcome.error {
                Some(error) if !self.watch => bail!("{error}"),
                _ => super::print(&outcome.summary(&zone))?,
            }
            if !self.watch {
                ensure!(is_all_sent, "some mail has not gone");
                return Ok(());
            }
            while !syncer.is_running() {
                std::thread::sleep(Duration::from_secs(1));
                ui::warn([review.release(&clock.now()), review.deliver(false)].concat());
                syncer.tick();
            }
        }
    }
}

fn finish(syncer: &mut Syncer, zone: &TimeZone) -> Outcome {
    let mut progress = Progress::default();
    loop {
        if let Some(outcome) = syncer.poll() {
            return outcome.clone();
        }
        if progress.is_drawn() {
            progress.show(&syncer.summary(zone), "");
        }
        std::thread::sleep(GLANCE);
    }
}

/// A spinner on standard error or, if that is no terminal, a line for each step.
pub struct Progress {
    spinner: ProgressBar,
}

impl Default for Progress {
    fn default() -> Self {
        let style = ProgressStyle::with_template("{spinner} {prefix} ({elapsed}) {msg}");
        Self {
            spinner: ProgressBar::new_spinner().with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner())),
        }
    }
}

impl Progress {
    fn is_drawn(&self) -> bool {
        !self.spinner.is_hidden()
    }

    pub fn show(&mut self, step: &str, detail: &str) {
        if self.spinner.prefix() != step {
            if !self.is_drawn() {
                ui::complain(step);
            }
            self.spinner.reset_elapsed();
            self.spinner.set_prefix(step.to_owned());
        }
        self.spinner.set_message(detail.to_owned());
        self.spinner.tick();
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.spinner.finish_and_clear();
    }
}
