//! `attendant bench`

mod scale;

use std::fmt::Write as _;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::Flags;
use crate::neural::{Pass, device_name};
use crate::parser::Model;
use crate::training::{Agreement, Corpus, Pace, measure};

const LAUNCHES: usize = 7;

#[derive(Debug, clap::Args)]
pub struct Bench {
    /// A corpus to take the sentences from [default: generated dialogues]
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,
    /// How many turns to time
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u32).range(10..))]
    turns: u32,
    /// Check the plain route against the fast one, as is always done on a GPU
    #[arg(long)]
    check: bool,
    /// Instead, time the chat on an invented home with this many messages, and on one with a tenth of them
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "100000", value_parser = clap::value_parser!(u32).range(100..=10_000_000))]
    scale: Option<u32>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Figures {
    device: &'static str,
    chat_device: &'static str,
    turns: usize,
    turn_median_ms: f64,
    turn_p99_ms: f64,
    first_reply_ms: f64,
    /// Only Linux tells.
    peak_memory_mb: Option<f64>,
    equal_tokens_ms: f64,
    training: Pace,
    training_at_paper_size: Pace,
    agreement: Option<Agreement>,
}

/// What one process took to answer some lines.
struct Conversation {
    first_reply_ms: f64,
    turns_ms: Vec<f64>,
    peak_memory_mb: Option<f64>,
}

impl Bench {
    pub fn run(self, flags: &Flags) -> Result<()> {
        let (pass, for_chat) = (Pass::new(&flags.device.open()?), Pass::new(&flags.device.for_chat().open()?));
        let chat_device = device_name(&for_chat.device);
        if let Some(messages) = self.scale {
            return super::print(&scale::run(flags, chat_device, messages as usize, self.json)?);
        }
        let model = Model::load(flags.model.as_deref())?;
        let dialogues = match &self.data {
            Some(file) => Corpus::read(&[file])?.dialogues,
            None => measure::dialogues(self.turns as usize),
        };
        let lines = dialogues.iter().flatten().map(|turn| turn.utterance.text.replace(['\n', '\r'], " "));
        let lines: Vec<String> = lines.filter(|line| !line.trim().starts_with('/')).take(self.turns as usize).collect();
        ensure!(!lines.is_empty(), "the data has no sentences to time");

        let (home, device) = (tempfile::tempdir()?, device_name(&pass.device));
        let chat = converse(flags, chat_device, home.path(), &lines)?;
        let launch = |_| Ok(converse(flags, chat_device, home.path(), &lines[..1])?.first_reply_ms);
        let figures = Figures {
            device,
            chat_device,
            turns: lines.len(),
            turn_median_ms: measure::quantile(chat.turns_ms.clone(), 0.5),
            turn_p99_ms: measure::quantile(chat.turns_ms, 0.99),
            first_reply_ms: measure::quantile((0..LAUNCHES).map(launch).collect::<Result<_>>()?, 0.5),
            peak_memory_mb: chat.peak_memory_mb,
            equal_tokens_ms: measure::equal_tokens(&model, &for_chat)?,
            training: measure::pace(&model, &dialogues, &pass)?,
            training_at_paper_size: measure::pace(&measure::at_paper_size(&model), &dialogues, &pass)?,
            agreement: (self.check || !pass.is_fused())
                .then(|| measure::agreement(&model, &dialogues, &pass))
                .transpose()?,
        };
        super::print(&if self.json { serde_json::to_string(&figures)? } else { figures.table()? })?;
        ensure!(figures.agreement.is_none_or(|found| found.holds()), "{device} disagrees with the CPU's fast route");
        Ok(())
    }
}

/// Runs the real chat in a scratch home, so that nothing a user would wait for is left out.
fn converse(flags: &Flags, device: &str, home: &Path, lines: &[String]) -> Result<Conversation> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["run", "--json", "--device", device, "--history", &flags.history().to_string(), "--home"]).arg(home);
    command.args(flags.model.iter().flat_map(|model| [Path::new("--model"), model]));
    command.args(flags.read_only.then_some("--read-only"));
    let launched = Instant::now();
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().context("can't start a chat")?;
    let (mut input, output) = child.stdin.take().zip(child.stdout.take()).context("can't talk to the chat")?;
    let (mut replies, mut first_reply_ms, mut turns_ms) = (BufReader::new(output).lines(), None, Vec::new());
    for line in lines {
        writeln!(input, "{line}")?;
        let reply = replies.next().context("the chat stopped early")??;
        first_reply_ms.get_or_insert(launched.elapsed().as_secs_f64() * 1e3);
        turns_ms.extend(serde_json::from_str::<serde_json::Value>(&reply)?["ms"].as_f64());
    }
    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse().ok());
    drop(input);
    child.wait()?;
    let peak_memory_mb = peak.map(|kibibytes: f64| kibibytes * 1024.0 / 1e6);
    Ok(Conversation { first_reply_ms: first_reply_ms.unwrap_or_default(), turns_ms, peak_memory_mb })
}

impl Figures {
    fn table(&self) -> Result<String> {
        let mut text = format!("device            {}, and for chat {}\n", self.device, self.chat_device);
        let (median, p99) = (self.turn_median_ms, self.turn_p99_ms);
        writeln!(text, "a whole turn      {median:.1} ms, 99th percentile {p99:.1} ms, over {} turns", self.turns)?;
        writeln!(text, "equal tokens      {:.1} ms for 48 source tokens and 9 steps, no cache", self.equal_tokens_ms)?;
        writeln!(text, "first reply       {:.0} ms after launch", self.first_reply_ms)?;
        if let Some(megabytes) = self.peak_memory_mb {
            writeln!(text, "peak memory       {megabytes:.0} MB")?;
        }
        let (own, paper) = (self.training.examples_a_second, self.training_at_paper_size.examples_a_second);
        write!(
            text,
            "training          {own:.0} examples a second, {paper:.0} at the size of the paper's transformer"
        )?;
        if let Some(Agreement { parses, same, loss_gap, gradient_gap }) = self.agreement {
            write!(text, "\nagreement         {same} of {parses} parses; loss after a step differs by {loss_gap:.1e}")?;
            write!(text, ", gradients by {gradient_gap:.1e}")?;
        }
        Ok(text)
    }
}
