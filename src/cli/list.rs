//! `attendant list`.

use std::io::{self, BufWriter, ErrorKind, Write};

use anyhow::{Context, Result, ensure};
use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::Flags;
use super::flags::YEARS;
use crate::execute::Item;
use crate::ui::{self, json, text};
use crate::world::{Calendar, Folder, World};

#[derive(Debug, clap::Args)]
pub struct List {
    #[command(subcommand)]
    what: What,
    /// Print one JSON object for each item
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Debug, clap::Subcommand)]
enum What {
    /// Each occurrence that overlaps some days, earliest first
    Events {
        /// The first day, such as 2027-03-10 [default: today]
        #[arg(long, value_name = "DATE", value_parser = date)]
        from: Option<Date>,
        /// The last day, included [default: the first]
        #[arg(long, value_name = "DATE", value_parser = date)]
        to: Option<Date>,
    },
    /// The inbox, newest first
    Messages,
    /// The contacts, by name
    People,
}

impl List {
    pub fn run(self, flags: &Flags) -> Result<()> {
        let now = flags.clock()?.now();
        let zone = now.time_zone();
        let mut store = flags.store(&now)?;
        let items: Vec<Item> = match self.what {
            What::Events { from, to } => {
                let from = from.unwrap_or(now.date());
                let to = to.unwrap_or(from);
                ensure!(from <= to, "--to {to} is before --from {from}");
                let (start, end) =
                    (from.to_zoned_datetime(zone.clone())?, to.tomorrow()?.to_zoned_datetime(zone.clone())?);
                store.events(&start, &end).into_iter().map(Box::new).map(Item::Event).collect()
            }
            What::Messages => {
                let inbox = store.messages().iter().filter(|message| message.folder == Folder::Inbox);
                inbox.cloned().map(Box::new).map(Item::Message).collect()
            }
            What::People => {
                let mut people = store.people().to_vec();
                people.sort_by_cached_key(|person| deunicode::deunicode(&person.name).to_lowercase());
                people.into_iter().map(Box::new).map(Item::Person).collect()
            }
        };
        ui::warn(store.take_warnings());
        match print(&items, &store.calendars(), zone, self.json) {
            // `list | head` is no error.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            result => result.context("can't write the list"),
        }
    }
}

fn print(items: &[Item], calendars: &[Calendar], zone: &TimeZone, as_json: bool) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    for item in items {
        let line = if as_json { json::line(&json::Shown::new(item, calendars, zone))? } else { row(item, zone) };
        writeln!(out, "{line}")?;
    }
    out.flush()
}

fn row(item: &Item, zone: &TimeZone) -> String {
    text::one_line(&match item {
        Item::Event(event) if event.all_day => format!("{} all day  {}", event.start.date(), event.title),
        Item::Event(event) => format!("{}    {}", event.start.strftime("%F %R"), event.title),
        Item::Message(message) => {
            let date = message.date.to_zoned_datetime(zone.clone());
            format!("{}  {}  {}", date.strftime("%F %R"), message.from.email, message.subject)
        }
        Item::Person(person) => format!("{}  {}", person.name, person.emails.join(", ")),
    })
}

fn date(text: &str) -> Result<Date, String> {
    let date: Date = text.parse().map_err(|_| "give a date that exists, written like 2027-03-10")?;
    // Calendars hold birthdays from before the years in which the clock can be frozen.
    if (1..=*YEARS.end()).contains(&date.year()) {
        Ok(date)
    } else {
        Err(format!("the year must be from 1 to {}", YEARS.end()))
    }
}
