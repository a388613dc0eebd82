//! `attendant bench --scale`: the real chat on a large invented home, and on one a tenth its size.

use std::fmt::Write as _;
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::{Flags, LAUNCHES, converse};
use crate::training::measure::quantile;

const VOCABULARY: usize = 200_000;
const SENDERS: usize = 3000;
/// Real words, from one in nearly every message to one in a handful.
const PLANTED: [(usize, &str); 5] =
    [(3, "the"), (60, "budget"), (500, "invoice"), (5000, "passport"), (90_000, "trombone")];
/// Given with `/correct`, so that every model is timed on the same searches.
const SEARCHES: [(&str, &str); 7] = [
    ("a common word", "(show (mail (about \"budget\")))"),
    ("a less common word", "(show (mail (about \"invoice\")))"),
    ("two rare words", "(show (mail (about \"passport trombone\")))"),
    ("a sender", "(show (mail (from \"Ingrid\")))"),
    ("an unknown sender", "(show (mail (from \"Quetzalcoatl\")))"),
    ("a day's events", "(show (event (on tomorrow)))"),
    ("an event's title", "(show (event (title \"budget\")))"),
];

#[derive(Serialize)]
struct Figures {
    messages: usize,
    events: usize,
    first_indexing_s: f64,
    indexing_memory_mb: Option<f64>,
    start_and_search_ms: f64,
    /// The same when a message has arrived since the index was saved.
    after_new_mail_ms: f64,
    peak_memory_mb: Option<f64>,
    /// Without parsing: the first time that each is asked, and the median.
    turns_ms: Vec<(&'static str, f64, f64)>,
    /// From a key on the full screen to its frame: the median, and the 99th percentile.
    keys_ms: Vec<(&'static str, f64, f64)>,
}

pub fn run(flags: &Flags, device: &str, messages: usize, json: bool) -> Result<String> {
    let [small, large] = [measure(flags, device, messages / 10)?, measure(flags, device, messages)?];
    if json {
        return Ok(serde_json::to_string(&[small, large])?);
    }
    let mut text = String::new();
    let mut row = |name: &str, cell: &dyn Fn(&Figures) -> String| {
        writeln!(text, "{name:34}{:>18}{:>18}", cell(&small), cell(&large))
    };
    let megabytes = |found: Option<f64>| found.map_or("unknown".into(), |size| format!("{size:.0} MB"));
    row("messages, events", &|one| format!("{}, {}", one.messages, one.events))?;
    row("first indexing", &|one| format!("{:.1} s", one.first_indexing_s))?;
    row("peak memory while indexing", &|one| megabytes(one.indexing_memory_mb))?;
    row("start and a body search", &|one| format!("{:.0} ms", one.start_and_search_ms))?;
    row("the same after new mail", &|one| format!("{:.0} ms", one.after_new_mail_ms))?;
    row("peak memory", &|one| megabytes(one.peak_memory_mb))?;
    for (at, (name, _)) in SEARCHES.iter().enumerate() {
        row(&format!("{name}: first, median"), &|one| {
            format!("{:.0}, {:.0} ms", one.turns_ms[at].1, one.turns_ms[at].2)
        })?;
    }
    for (at, (name, ..)) in large.keys_ms.iter().enumerate() {
        row(&format!("{name}: median, 99%"), &|one| format!("{:.1}, {:.1} ms", one.keys_ms[at].1, one.keys_ms[at].2))?;
    }
    Ok(text.trim_end().to_owned())
}

fn measure(flags: &Flags, device: &str, messages: usize) -> Result<Figures> {
    let (home, events) = (tempfile::tempdir()?, messages / 10);
    let mut writer = Writer::new(home.path())?;
    (0..messages).try_for_each(|number| writer.message(number, messages))?;
    (0..events).try_for_each(|number| writer.event(number))?;
    // A folder that has only just changed is listed again at every look.
    let settle = || std::thread::sleep(Duration::from_millis(2500));
    settle();

    // A first turn, which the parser reads, and then a search so many times. A correction that was saved would
    // add a wait for the disk, and stand in for the parser at the next start.
    let say = |program: &str, times: usize| {
        let lines = std::iter::once("thanks".to_owned()).chain(vec![format!("/correct {program}"); times]);
        converse(&Flags { read_only: times > 0, ..flags.clone() }, device, home.path(), &Vec::from_iter(lines))
    };
    let launch = || -> Result<f64> {
        let once = |_| say(SEARCHES[1].1, 1).map(|chat| chat.first_reply_ms + chat.turns_ms.last().unwrap_or(&0.0));
        Ok(quantile((0..LAUNCHES).map(once).collect::<Result<_>>()?, 0.5))
    };
    let began = Instant::now();
    let indexing_memory_mb = say("", 0)?.peak_memory_mb;
    let (first_indexing_s, start_and_search_ms) = (began.elapsed().as_secs_f64(), launch()?);
    let (mut turns_ms, mut peak_memory_mb) = (Vec::new(), None);
    for (name, line) in SEARCHES {
        let mut chat = say(line, 9)?;
        chat.turns_ms.drain(..1);
        peak_memory_mb = chat.peak_memory_mb.map(|peak| peak.max(peak_memory_mb.unwrap_or(0.0)));
        turns_ms.push((name, chat.turns_ms.first().copied().unwrap_or_default(), quantile(chat.turns_ms, 0.5)));
    }
    writer.message(messages, messages)?;
    settle();
    let after_new_mail_ms = launch()?;
    let own = Flags { home: Some(home.path().to_owned()), read_only: false, ..flags.clone() };
    let keys = crate::ui::screen::time_keys(own.assistant()?)?.into_iter();
    let keys_ms = keys.map(|(name, times)| (name, quantile(times.clone(), 0.5), quantile(times, 0.99))).collect();
    Ok(Figures {
        messages,
        events,
        first_indexing_s,
        indexing_memory_mb,
        start_and_search_ms,
        after_new_mail_ms,
        peak_memory_mb,
        turns_ms,
        keys_ms,
    })
}

/// Writes ten years of mail and events, in invented words whose frequencies follow Zipf's law.
struct Writer<'a> {
    home: &'a Path,
    words: Vec<String>,
    random: Rng,
}

impl<'a> Writer<'a> {
    fn new(home: &'a Path) -> Result<Self> {
        for folder in ["mail/cur", "mail/.Archive/cur", "calendar"] {
            fs::create_dir_all(home.join(folder))?;
        }
        fs::write(home.join("config.toml"), "email = \"sam@example.com\"\n")?;
        let mut random = Rng::with_seed(1);
        let mut words: Vec<String> =
            (0..VOCABULARY).map(|_| (0..random.usize(3..10)).map(|_| random.lowercase()).collect()).collect();
        PLANTED.iter().for_each(|&(rank, word)| words[rank] = word.into());
        Ok(Self { home, words, random })
    }

    /// From 0 to `count`, each as likely as one over its rank.
    fn rank(&mut self, count: usize) -> usize {
        ((count as f64).powf(self.random.f64()) as usize).min(count) - 1
    }

    fn text(&mut self, length: usize) -> String {
        let ranks: Vec<_> = (0..length).map(|_| self.rank(VOCABULARY)).collect();
        ranks.into_iter().map(|rank| self.words[rank].as_str()).collect::<Vec<_>>().join(" ")
    }

    fn sender(&mut self) -> (String, String) {
        let rank = self.rank(SENDERS);
        let first = if rank == 20 { "Ingrid" } else { &self.words[100_000 + rank] };
        (format!("{first} {}", self.words[110_000 + rank]), format!("person{rank}@example.org"))
    }

    /// A fifth are in the inbox, and a message has about 200 words.
    fn message(&mut self, number: usize, count: usize) -> Result<()> {
        let date = Timestamp::now() - SignedDuration::from_mins(((count - number) * 5_256_000 / count) as i64);
        let ((name, email), subject) = (self.sender(), self.text(5));
        let lines: Vec<_> = (0..self.random.usize(2..38)).map(|_| self.text(10)).collect();
        let message = format!(
            "From: {name} <{email}>\nTo: Sam Rivera <sam@example.com>\nSubject: {subject}\nDate: {}\n\
             Message-ID: <{:032x}@example.org>\n\n{}\n",
            date.strftime("%a, %d %b %Y %T +0000"),
            self.random.u128(..),
            lines.join("\n"),
        );
        let folder = if number.is_multiple_of(5) { "mail/cur" } else { "mail/.Archive/cur" };
        Ok(fs::write(self.home.join(format!("{folder}/{}.R{number}.bench,U={number}:2,S", date.as_second())), message)?)
    }

    /// The last of the ten years is to come. One event in a hundred repeats weekly for a year.
    fn event(&mut self, number: usize) -> Result<()> {
        let start = Timestamp::now() + SignedDuration::from_hours(self.random.i64(-9 * 8760..8760));
        let ((name, email), title) = (self.sender(), self.text(3));
        let rule = if number.is_multiple_of(100) { "RRULE:FREQ=WEEKLY;COUNT=52\r\n" } else { "" };
        let event = format!(
            "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nBEGIN:VEVENT\r\nUID:{number}\r\nSUMMARY:{title}\r\n\
             DTSTART;TZID=Europe/Berlin:{}\r\nDURATION:PT1H\r\n{rule}ATTENDEE;CN={name}:mailto:{email}\r\n\
             END:VEVENT\r\nEND:VCALENDAR\r\n",
            start.strftime("%Y%m%dT%H0000"),
        );
        Ok(fs::write(self.home.join(format!("calendar/{number}.ics")), event)?)
    }
}
