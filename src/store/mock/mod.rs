//! Fills an empty home with a few weeks of an invented life. The content is in the TOML files beside this one.

mod pdf;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use jiff::civil::{Date, Time, Weekday};
use jiff::{SignedDuration, ToSpan, ZonedDateTime};
use serde::Deserialize;

use super::calendar::{Answer, CalendarFile, Document, Owner};
use super::mail::{self, Attached, Enclosure, Flags, Folders};
use super::{CALENDAR, CONTACTS, MAIL, account, config, contacts, disk, sync};
use crate::world::{Address, Attendance, Event, Folder, Frequency, Letter, Person, Repeat, Scope};

const USER: &str = "sam";
/// The folder of the second calendar.
const PERSONAL: &str = "personal";
/// Present while the home is being filled, so that a fill that is broken off is done again.
const UNFINISHED: &str = ".filling";
pub const SETTINGS: &[u8] = include_bytes!("config.toml");
const CONTENT: &str = concat!(include_str!("people.toml"), include_str!("events.toml"), include_str!("messages.toml"));

pub fn fill_if_empty(home: &Path, now: &ZonedDateTime) -> Result<()> {
    let is_ready = || home.join(config::FILE).exists();
    if is_ready() {
        return Ok(());
    }
    disk::create_folder(home)?;
    let entries = fs::read_dir(home).with_context(|| format!("can't read {}", home.display()))?;
    // A first sync that failed leaves its folders, and no settings.
    let is_empty = entries.flatten().all(|entry| {
        [disk::LOCK, ".DS_Store", account::FOLDER, sync::FOLDER].iter().any(|name| entry.file_name() == *name)
    });
    ensure!(
        is_empty || home.join(UNFINISHED).exists() || is_ready(),
        "{} has files but no {}; add one, or choose an empty folder to get the mock data",
        home.display(),
        config::FILE
    );
    let _lock = disk::lock(home)?;
    if is_ready() {
        return Ok(());
    }
    fs::write(home.join(UNFINISHED), "").with_context(|| format!("can't write in {}", home.display()))?;
    for (path, bytes) in toml::from_str::<Mock>(CONTENT)?.files(home, now)? {
        disk::write_quickly(&path, &bytes)?;
    }
    disk::write(&home.join(config::FILE), SETTINGS)?;
    disk::remove(&home.join(UNFINISHED))
}

#[derive(Deserialize)]
struct Mock {
    person: Vec<MockPerson>,
    event: Vec<MockEvent>,
    message: Vec<MockMessage>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct MockPerson {
    id: String,
    name: String,
    email: String,
    phone: String,
    nicknames: Vec<String>,
    manager: Option<String>,
    alias: Option<String>,
    job: String,
    company: String,
    office: String,
    zone: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct MockEvent {
    title: String,
    day: String,
    at: Option<Time>,
    minutes: i64,
    days: i64,
    place: String,
    with: Vec<String>,
    every: Option<String>,
    personal: bool,
    notes: String,
    alarms: Vec<i64>,
    free: bool,
    organiser: Option<String>,
    answers: BTreeMap<String, String>,
    pending: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct MockMessage {
    id: String,
    answers: Option<String>,
    from: String,
    to: Vec<String>,
    cc: Vec<String>,
    day: String,
    at: Option<Time>,
    minutes_ago: i64,
    subject: String,
    body: String,
    attachments: Vec<(String, String)>,
    invites_to: Option<String>,
    accepts: Option<String>,
    unread: bool,
    flagged: bool,
    folder: Option<String>,
}

impl Mock {
    /// Names depend on the content alone, so that a second fill overwrites the first.
    fn files(&self, home: &Path, now: &ZonedDateTime) -> Result<Vec<(PathBuf, Vec<u8>)>> {
        let mut files = Vec::new();
        for one in &self.person {
            let person = Person {
                name: one.name.clone(),
                emails: [one.email.clone()].into_iter().chain(one.alias.clone()).collect(),
                nicknames: one.nicknames.clone(),
                phones: vec![one.phone.clone()],
                manager: one.manager.as_ref().map(|id| self.address(id)).transpose()?.map(|manager| manager.name),
                job: one.job.clone(),
                company: one.company.clone(),
                office: one.office.clone(),
                zone: one.zone.clone(),
                key: None,
            };
            files.push((
                home.join(CONTACTS).join(format!("{}.vcf", one.id)),
                contacts::new_card(&one.id, &person)?.to_bytes(),
            ));
        }
        let calendars = [home.join(CALENDAR), home.join(CALENDAR).join(PERSONAL)];
        files.extend(
            calendars.iter().zip(["Work", "Personal"]).map(|(folder, name)| (folder.join("displayname"), name.into())),
        );
        for one in self.event.iter().filter(|one| !one.pending) {
            let (event, file, _) = self.scheduled(one, now)?;
            let path = calendars[usize::from(one.personal)].join(format!("{}.ics", event.id));
            files.push((path, file.into_bytes().unwrap_or_default()));
        }
        let maildir = Folders::under(&home.join(MAIL));
        for one in &self.message {
            let folder = match one.folder.as_deref() {
                Some("Archive") => Folder::Archive,
                Some("Junk") => Folder::Junk,
                Some(name) => Folder::Own(name.into()),
                None if one.from == USER => Folder::Sent,
                None => Folder::Inbox,
            };
            let is_answered =
                self.message.iter().any(|other| other.from == USER && other.answers.as_ref() == Some(&one.id));
            let flags = Flags::default().marked(one.unread, one.flagged).with('R', is_answered);
            let bytes = mail::write(
                &self.letter(one, now)?,
                &self.address(&one.from)?,
                self.enclosure(one, now)?,
                now.time_zone(),
            )?;
            files.push((maildir.path(folder, &format!("{}.mock", one.id), &flags), bytes));
        }
        Ok(files)
    }

    fn owner(&self, who: &str) -> Result<Owner> {
        Ok(Owner { user: self.address(who)?, ..Owner::default() })
    }

    /// An event, its file with the answers so far, and the invitation to it if it has an organiser.
    fn scheduled(&self, one: &MockEvent, now: &ZonedDateTime) -> Result<(Event, CalendarFile, Vec<u8>)> {
        let (event, host) = (self.event(one, now)?, self.owner(one.organiser.as_deref().unwrap_or(USER))?);
        let mut document = Document::create(&event, &host)?;
        let request = one.organiser.as_ref().map(|_| document.request(&event)).transpose()?.unwrap_or_default();
        let mut file = CalendarFile::of(document);
        for (guest, answer) in &one.answers {
            self.answer(&mut file, &event, guest, answer)?;
        }
        Ok((event, file, request))
    }

    /// Returns the reply.
    fn answer(&self, file: &mut CalendarFile, event: &Event, guest: &str, answer: &str) -> Result<Vec<u8>> {
        let answers = [("yes", Attendance::Accepted), ("maybe", Attendance::Tentative), ("no", Attendance::Declined)];
        let attendance =
            answers.iter().find(|known| known.0 == answer).with_context(|| format!("{answer} is no answer"))?.1;
        let guest = self.owner(guest)?;
        let mut document = file.open(&event.id, &guest)?;
        let reply = document.answer(
            event,
            Scope::Series,
            &Answer { attendance, note: "", is_mailed: false, keeps_declined: true },
        )?;
        file.put(document);
        Ok(reply)
    }

    fn enclosure(&self, one: &MockMessage, now: &ZonedDateTime) -> Result<Enclosure> {
        let attached = |(name, text): &(String, String)| Attached {
            name: name.clone(),
            kind: mime_guess::from_path(name).first_or_text_plain().to_string(),
            bytes: if name.ends_with(".pdf") { pdf::write(text) } else { text.clone().into() },
            ..Attached::default()
        };
        let mut enclosure = Enclosure { calendar: None, files: one.attachments.iter().map(attached).collect() };
        if let Some(title) = one.invites_to.as_ref().or(one.accepts.as_ref()) {
            let about =
                self.event.iter().find(|event| event.title == *title).with_context(|| format!("what is {title}?"))?;
            let (event, mut file, request) = self.scheduled(about, now)?;
            enclosure.calendar = Some(match one.accepts {
                Some(_) => ("REPLY", self.answer(&mut file, &event, &one.from, "yes")?),
                None => ("REQUEST", request),
            });
        }
        Ok(enclosure)
    }

    /// Someone's id, or `Name <address>` for a stranger.
    fn address(&self, who: &str) -> Result<Address> {
        let known = self.person.iter().find(|person| person.id == who).map(|person| (&*person.name, &*person.email));
        let (name, email) =
            known.or_else(|| who.strip_suffix('>')?.split_once(" <")).with_context(|| format!("who is {who}?"))?;
        Ok(Address { name: name.to_owned(), email: email.to_owned() })
    }

    fn addresses(&self, list: &[String]) -> Result<Vec<Address>> {
        list.iter().map(|who| self.address(who)).collect()
    }

    fn event(&self, one: &MockEvent, now: &ZonedDateTime) -> Result<Event> {
        let start = moment(&one.day, one.at.unwrap_or_default(), now)?;
        let id = one.title.to_lowercase().replace('\'', "").replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let end = start.checked_add(one.days.days().minutes(one.minutes))?;
        Ok(Event {
            repeat: one.every.as_deref().map(repeat).transpose()?,
            all_day: one.at.is_none(),
            location: one.place.clone(),
            notes: one.notes.trim().to_owned(),
            alarms: one.alarms.clone(),
            transparent: one.free,
            attendees: self.addresses(&one.with)?,
            ..Event::new(&id, &one.title, start, end)
        })
    }

    fn letter(&self, one: &MockMessage, now: &ZonedDateTime) -> Result<Letter> {
        let parent = |child: &MockMessage| self.message.iter().find(|other| Some(&other.id) == child.answers.as_ref());
        let thread: Vec<_> = std::iter::successors(parent(one), |child| parent(child)).collect();
        let message_id = |message: &MockMessage| format!("{}@mock.example.com", message.id);
        Ok(Letter {
            id: message_id(one),
            to: if one.to.is_empty() { vec![self.address(USER)?] } else { self.addresses(&one.to)? },
            cc: self.addresses(&one.cc)?,
            references: thread.iter().rev().map(|earlier| message_id(earlier)).collect(),
            subject: thread.last().map_or_else(|| one.subject.clone(), |first| format!("Re: {}", first.subject)),
            date: match one.at {
                Some(time) => moment(&one.day, time, now)?.timestamp(),
                None => now.timestamp().checked_sub(SignedDuration::from_mins(one.minutes_ago))?,
            },
            text: one.body.trim().into(),
            ..Letter::default()
        })
    }
}

/// The days that a word stands for: a weekday's name, `workday` or `day`.
fn weekdays(word: &str) -> Result<Vec<Weekday>> {
    match word {
        "day" => Ok(Weekday::Monday.cycle_forward().take(7).collect()),
        "workday" => Ok(Weekday::Monday.cycle_forward().take(5).collect()),
        _ => Ok(vec![config::weekday(word).with_context(|| format!("{word} is not a day"))?]),
    }
}

/// `workday 0` is the first from today on, `saturday 1` the second, and `friday -1` the last before today.
fn moment(day: &str, time: Time, now: &ZonedDateTime) -> Result<ZonedDateTime> {
    let (word, number) = day.split_once(' ').with_context(|| format!("{day} has no number"))?;
    let (wanted, number) = (weekdays(word)?, number.parse::<i32>()?);
    let (first, step, skipped) =
        if number < 0 { (now.date().yesterday()?, -1, -number - 1) } else { (now.date(), 1, number) };
    let date: Option<Date> =
        first.series(step.days()).filter(|date| wanted.contains(&date.weekday())).nth(skipped as usize);
    Ok(date.context("the clock is out of range")?.to_datetime(time).to_zoned_datetime(now.time_zone().clone())?)
}

fn repeat(every: &str) -> Result<Repeat> {
    let (frequency, interval, weekdays) = match every {
        "week" => (Frequency::Weekly, 1, Vec::new()),
        "fortnight" => (Frequency::Weekly, 2, Vec::new()),
        "month" => (Frequency::Monthly, 1, Vec::new()),
        "year" => (Frequency::Yearly, 1, Vec::new()),
        days => (Frequency::Weekly, 1, weekdays(days)?),
    };
    Ok(Repeat { frequency, interval, weekdays, nth: None, count: None, until: None })
}
