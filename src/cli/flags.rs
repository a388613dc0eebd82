//! The flags that every command takes, and what they open.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use etcetera::BaseStrategy;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

pub use crate::assistant::YEARS;
use crate::assistant::{self, Aid, Assistant, Clock, Corrections};
use crate::parser::{DeviceChoice, MAX_HISTORY, Model, Parser};
use crate::store::Store;
use crate::threads::side_by_side;
use crate::training::Learned;

#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Flags {
    /// The folder with the mail, calendar, contacts and sessions [default: "attendant" in your data folder]
    #[arg(long, global = true, value_name = "DIR")]
    pub home: Option<PathBuf>,
    /// Freeze the clock at a local time, such as 2027-03-10T10:00
    #[arg(long, global = true, value_name = "TIME")]
    pub now: Option<String>,
    /// The time zone, such as America/New_York [default: the system's]
    #[arg(long, global = true, value_name = "ZONE", value_parser = zone)]
    pub tz: Option<TimeZone>,
    /// The folder of a trained parser [default: the one that `learn` installed, or the built-in one]
    #[arg(long, global = true, value_name = "DIR")]
    pub model: Option<PathBuf>,
    /// Where the network runs
    #[arg(long, global = true, value_enum, default_value = "auto")]
    pub device: DeviceChoice,
    /// How many earlier turns the parser sees [default: 3]
    #[arg(long, global = true, value_name = "K", value_parser = history)]
    pub history: Option<usize>,
    /// Write no file and send no mail
    #[arg(long, global = true)]
    pub read_only: bool,
    /// Chat without this aid to the parser, to measure its worth
    #[arg(long, global = true, value_enum, value_name = "AID", hide = true)]
    pub without: Vec<Aid>,
}

impl Flags {
    pub fn history(&self) -> usize {
        self.history.unwrap_or(3)
    }

    pub fn clock(&self) -> Result<Clock> {
        let zone = self.tz.clone().unwrap_or_else(|| TimeZone::try_system().unwrap_or(TimeZone::UTC));
        Ok(match &self.now {
            Some(text) => Clock::Frozen(moment(text, zone).with_context(|| format!("invalid --now '{text}'"))?),
            None => Clock::Running(zone),
        })
    }

    pub fn home(&self) -> Result<PathBuf> {
        match &self.home {
            Some(home) => Ok(home.clone()),
            None => {
                let base = etcetera::choose_base_strategy().context("can't find your data folder; pass --home")?;
                Ok(base.data_dir().join("attendant"))
            }
        }
    }

    pub fn sessions(&self) -> Result<PathBuf> {
        Ok(self.home()?.join("sessions"))
    }

    pub fn store(&self, now: &ZonedDateTime) -> Result<Store> {
        let mut store =
            if self.read_only { Store::open_read_only(&self.home()?, now) } else { Store::open(&self.home()?, now) }?;
        if self.now.is_none() {
            store.run_clock();
        }
        Ok(store)
    }

    fn learned(&self) -> Option<PathBuf> {
        self.home().ok().filter(|_| self.model.is_none()).and_then(|home| Learned::of(&home).latest())
    }

    /// The model of [`Self::parser`], which need not be one that can chat.
    pub fn any_model(&self) -> Result<Model> {
        Model::load(self.learned().as_deref().or(self.model.as_deref()))
    }

    /// The one that --model names, or else the one that was learned last, or else the built-in one.
    pub fn parser(&self) -> Result<Parser> {
        match self.learned() {
            Some(learned) => Parser::load(Some(&learned), self.device)
                .context("the learned model is unusable; `attendant learn --rollback` removes it"),
            None => Parser::load(self.model.as_deref(), self.device),
        }
    }

    pub fn assistant(&self) -> Result<Assistant> {
        let clock = self.clock()?;
        let open = || self.store(&clock.now());
        // A new home comes last, so that a bad flag doesn't leave one behind.
        let is_large = self.home()?.join("index").exists();
        let (store, parser) = side_by_side(|| is_large.then(open), || self.parser());
        let (parser, mut store) = (parser?, Box::new(store.unwrap_or_else(open)?));
        store.start_sending();
        let sessions = Some(self.sessions()?).filter(|_| !self.read_only);
        let model = assistant::Model::from(parser);
        let model = if self.without.is_empty() { model } else { model.without(self.without.clone()) };
        let assistant = Assistant::new(model, store, clock, sessions, self.history());
        let corrections = Corrections::open(&self.home()?);
        Ok(assistant.with_corrections(if self.read_only { corrections.unsaved() } else { corrections }))
    }
}

fn zone(name: &str) -> Result<TimeZone, &'static str> {
    TimeZone::get(name).map_err(|_| "no such time zone; give an IANA name such as America/New_York")
}

fn history(text: &str) -> Result<usize, String> {
    let turns = text.parse().ok().filter(|&turns| turns <= MAX_HISTORY);
    turns.ok_or_else(|| format!("give a number of turns from 0 to {MAX_HISTORY}"))
}

fn moment(text: &str, zone: TimeZone) -> Result<ZonedDateTime> {
    // Read as a local time, one with an offset would lose it without a word.
    let now = if let Ok(instant) = text.parse::<Timestamp>() {
        instant.to_zoned_datetime(zone)
    } else {
        let local: DateTime = text.parse().map_err(|_| anyhow!("give a date and time such as 2027-03-10T10:00"))?;
        let now = local.to_zoned_datetime(zone)?;
        ensure!(now.datetime() == local, "the clock skips that time in this zone");
        now
    };
    ensure!(YEARS.contains(&now.year()), "the year must be from {} to {}", YEARS.start(), YEARS.end());
    Ok(now)
}
