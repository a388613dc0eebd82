//! Reads `config.toml`.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use jiff::civil::{Time, Weekday};
use toml::{Table, Value};

use super::{disk, text};
use crate::world::{Address, Settings};

pub const FILE: &str = "config.toml";
const VERSION: i64 = 1;

pub fn read(home: &Path, warnings: &mut Vec<String>) -> Result<(Address, Settings)> {
    let path = home.join(FILE);
    let parsed = disk::read(&path).and_then(|bytes| parse(&text::decode(&text::normalise(&bytes), None), warnings));
    parsed.with_context(|| format!("can't use {}", path.display()))
}

fn parse(source: &str, warnings: &mut Vec<String>) -> Result<(Address, Settings)> {
    let (mut user, mut settings) = (Address::default(), Settings::default());
    for (key, value) in &source.parse::<Table>()? {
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
            _ => warnings.push(format!("{FILE}: `{key}` is not a setting, and is ignored")),
        }
    }
    if user.email.is_empty() {
        bail!("it needs a line such as: email = \"sam@example.com\"");
    }
    ensure!(settings.work_starts < settings.work_ends, "`work_starts` must be earlier than `work_ends`");
    Ok((user, settings))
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
