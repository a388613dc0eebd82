//! Reads `config.toml`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use jiff::civil::{Time, Weekday};
use serde::de::DeserializeOwned;
use toml::{Table, Value};

use super::diary::Choices;
use super::locations::{MailTable, ShelfTable};
use super::mail::Folders;
use super::sending::{Outbox, SendTable};
use super::sync::{SyncTable, Syncing};
use super::{CALENDAR, CONTACTS, disk, text};
use crate::world::{Address, Settings};

pub const FILE: &str = "config.toml";
const VERSION: i64 = 1;

pub struct Config {
    pub user: Address,
    pub settings: Settings,
    pub mail: Folders,
    pub calendars: Vec<PathBuf>,
    pub choices: Choices,
    pub contacts: Vec<PathBuf>,
    /// `None` while nothing may leave the machine.
    pub outbox: Option<Outbox>,
    pub syncing: Option<Syncing>,
}

pub fn read(home: &Path, warnings: &mut Vec<String>) -> Result<Config> {
    let path = home.join(FILE);
    let source = disk::read(&path).map(|bytes| text::decode(&text::normalise(&bytes), None));
    source.and_then(|source| parse(&source, home, warnings)).with_context(|| format!("can't use {}", path.display()))
}

/// A slip in one of these could put files in the wrong place, so an unknown key is an error.
fn section<T: DeserializeOwned>(table: &mut Table, name: &str) -> Result<Option<T>> {
    let section = table.remove(name).map(Value::try_into).transpose();
    section.map_err(|error| anyhow!("in [{name}]: {}", text::clean_line(&error.to_string())))
}

pub fn parse(source: &str, home: &Path, warnings: &mut Vec<String>) -> Result<Config> {
    let mut table = source.parse::<Table>()?;
    let mail = section::<MailTable>(&mut table, "mail")?.unwrap_or_default().folders(home).context("in [mail]")?;
    let mut shelf = |name: &str| {
        let folders = section::<ShelfTable>(&mut table, name)?.unwrap_or_default().folders(home, name);
        folders.with_context(|| format!("in [{name}]"))
    };
    let (calendars, contacts) = (shelf(CALENDAR)?, shelf(CONTACTS)?);
    let send = section::<SendTable>(&mut table, "send")?;
    let syncing = section::<SyncTable>(&mut table, "sync")?.map(|sync| sync.syncing(home)).transpose();
    let syncing = syncing.context("in [sync]")?;
    let (user, settings, choices) = personal(&table, warnings)?;
    let sending = send.map(|send| send.sending(home, &user.email)).transpose().context("in [send]")?;
    let outbox = sending.map(|sending| Outbox { home: home.to_owned(), sending, folders: mail.clone() });
    Ok(Config { user, settings, mail, calendars, choices, contacts, outbox, syncing })
}

fn personal(table: &Table, warnings: &mut Vec<String>) -> Result<(Address, Settings, Choices)> {
    let (mut user, mut settings, mut choices) = (Address::default(), Settings::default(), Choices::default());
    for (key, value) in table {
        let expected = |what: &str| format!("`{key}` must be {what}, not {value}");
        let string = || value.as_str().map(text::clean_line).with_context(|| expected("text in quotes"));
        let time = || time_of_day(value).with_context(|| expected("a time such as \"09:00\""));
        match key.as_str() {
            "version" => ensure!(value.as_integer() == Some(VERSION), expected(&VERSION.to_string())),
            "name" => user.name = string()?,
            "email" => user.email = text::checked_email(&string()?)?.to_owned(),
            "work_starts" => settings.work_starts = time()?,
            "work_ends" => settings.work_ends = time()?,
            "week_starts" => {
                settings.week_starts = weekday(&string()?).with_context(|| expected("a day such as \"sunday\""))?;
            }
            "day_first" => settings.day_first = value.as_bool().with_context(|| expected("true or false"))?,
            "signature" => {
                let lines = value.as_str().with_context(|| expected("text in quotes"))?;
                settings.signature = text::clean(lines).trim_end().to_owned();
            }
            "mark_read" => settings.marks_read = value.as_bool().with_context(|| expected("true or false"))?,
            "tells_guests" => {
                ensure!(
                    matches!(value.as_str(), Some("attendant" | "server")),
                    expected("\"attendant\" or \"server\"")
                );
                settings.server_tells = value.as_str() == Some("server");
            }
            "default_calendar" => choices.default = Some(string()?),
            "read_only_calendars" => {
                choices.read_only =
                    value.clone().try_into().ok().with_context(|| expected("a list of names in quotes"))?;
            }
            _ => warnings.push(format!("{FILE}: `{key}` is not a setting, and is ignored")),
        }
    }
    if user.email.is_empty() {
        bail!("it needs a line such as: email = \"sam@example.com\"");
    }
    ensure!(settings.work_starts < settings.work_ends, "`work_starts` must be earlier than `work_ends`");
    Ok((user, settings, choices))
}

fn time_of_day(value: &Value) -> Option<Time> {
    match value {
        Value::String(time) => format!("{time:0>5}").parse().ok(),
        Value::Datetime(time) => time.to_string().parse().ok(),
        _ => None,
    }
}

pub fn weekday(name: &str) -> Option<Weekday> {
    let names = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
    Weekday::Monday.cycle_forward().zip(names).find(|(_, known)| name.eq_ignore_ascii_case(known)).map(|(day, _)| day)
}
