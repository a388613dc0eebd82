//! Lines in, one answer for each out, for scripts and editors.

use std::io::{self, BufRead, Read, Write};
use std::time::Instant;

use anyhow::{Context, Result};

use super::{json, text};
use crate::assistant::{Answer, Assistant, MAX_LINE_BYTES};
use crate::execute::Status;

const BOM: &[u8] = "\u{feff}".as_bytes();
/// How much of an over-long line is echoed.
const ECHO_COLUMNS: usize = 80;

#[derive(Debug, Clone, Copy)]
pub enum Format {
    Text,
    Json,
}

/// Answers each line until the input ends or says `/quit`. Each answer is flushed before the next line is read.
pub fn answer_lines(
    assistant: &mut Assistant,
    mut input: impl BufRead,
    mut out: impl Write,
    format: Format,
) -> Result<()> {
    super::warn(assistant.take_warnings());
    let mut after_return = false;
    while let Some(bytes) = read_line(&mut input, &mut after_return).context("can't read the input")? {
        let started = Instant::now();
        let mut line = String::from_utf8_lossy(&bytes).into_owned();
        let too_long = bytes.len() > MAX_LINE_BYTES;
        let answer = if too_long || str::from_utf8(&bytes).is_ok() {
            assistant.say(&line)
        } else {
            Answer::aside(Status::Failed, "That line is not UTF-8 text.")
        };
        if too_long {
            line = text::clip(&line, ECHO_COLUMNS);
        }
        let output = match format {
            Format::Text => text::printable(&format!("> {line}\n{}\n", answer.reply)),
            Format::Json => {
                let now = assistant.now();
                let calendars = assistant.world().calendars();
                json::line(&json::Turn::new(
                    &line,
                    &answer,
                    assistant.draft(),
                    &calendars,
                    now.time_zone(),
                    started.elapsed(),
                ))?
            }
        };
        super::warn(assistant.take_warnings());
        // Nothing more may run once the replies go unseen: the next line could be a yes.
        writeln!(out, "{output}").and_then(|()| out.flush()).context("stopped, since the reply can't be written")?;
        if answer.quit {
            break;
        }
    }
    Ok(())
}

/// The next line without its BOM and line end. Of one over the limit, keeps only enough to be over it.
///
/// A line ends at CR, LF or both. What follows a CR is not waited for, since the writer may be waiting for the answer.
fn read_line(input: &mut impl BufRead, after_return: &mut bool) -> io::Result<Option<Vec<u8>>> {
    let enough = BOM.len() + MAX_LINE_BYTES + 1;
    let mut bytes = Vec::new();
    loop {
        match input.bytes().next().transpose()? {
            None if bytes.is_empty() => return Ok(None),
            None => break,
            Some(b'\n') if std::mem::take(after_return) => {}
            Some(byte) => {
                *after_return = byte == b'\r';
                if matches!(byte, b'\r' | b'\n') {
                    break;
                }
                bytes.extend((bytes.len() < enough).then_some(byte));
            }
        }
    }
    // Any line can have one, where files were joined.
    if bytes.starts_with(BOM) {
        bytes.drain(..BOM.len());
    }
    Ok(Some(bytes))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::assistant::tests::Chat;

    /// The scripted parser takes each line as its own program.
    fn run(input: &[u8], format: Format) -> String {
        let mut out = Vec::new();
        answer_lines(&mut Chat::new().assistant, input, &mut out, format).unwrap();
        String::from_utf8(out).unwrap()
    }

    fn objects(input: &[u8]) -> Vec<Value> {
        run(input, Format::Json).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[test]
    fn every_line_gets_one_object() {
        let longest = format!("(hello){}", " ".repeat(MAX_LINE_BYTES - 7));
        let (over, far_over) = (format!("{longest}x\n"), "é".repeat(MAX_LINE_BYTES) + "\n");
        let lines: [(&[u8], &str, &str); 9] = [
            (b"\xef\xbb\xbf(hello)\r\n", "done", "(hello)"),
            (b"\n", "declined", ""),
            (b"caf\xe9\n", "failed", ""),
            (b"/nonsense\n", "failed", ""),
            (over.as_bytes(), "failed", ""),
            (far_over.as_bytes(), "failed", ""),
            (&[BOM, longest.as_bytes(), b"\r\n"].concat(), "done", "(hello)"),
            (b"/help\n", "done", ""),
            (b"(thanks)", "done", "(thanks)"),
        ];
        let answers = objects(&lines.map(|line| line.0).concat());
        let got: Vec<_> = answers.iter().map(|answer| json!([answer["status"], answer["program"]])).collect();
        assert_eq!(got, lines.map(|(_, status, program)| json!([status, program])));
        assert_eq!(answers[0]["utterance"], "(hello)");
        assert_eq!(answers[2]["reply"], "That line is not UTF-8 text.");
        assert_eq!(answers[5]["reply"], "That line is over the limit of 100000 bytes.");
        assert_eq!(answers[5]["utterance"], "é".repeat(79) + "…");
    }

    #[test]
    fn reports_items_and_the_draft() {
        let answers = objects(b"(show (event (on today)))\n(compose (to \"Ines\") (body \"on my way\"))");
        let event = json!({
            "kind": "event", "id": "review", "title": "Design review", "start": "2027-03-10T15:00",
            "end": "2027-03-10T16:00", "location": "", "attendees": [], "calendar": "calendar", "notes": "",
        });
        assert_eq!((&answers[0]["shown"], &answers[0]["draft"]), (&json!([event]), &Value::Null));
        assert_eq!(answers[1]["status"], "confirm");
        assert_eq!(answers[1]["draft"]["to"], json!(["ines@example.org"]));
        assert_eq!(answers[1]["draft"]["body"], "on my way");
    }

    #[test]
    fn controls_are_escaped_in_json_and_replaced_in_text() {
        let line = "(compose (to \"Ines\") (body \"a\x1b[2Jb\u{9b}c\x7fd\u{2028}e\"))";
        for format in [Format::Json, Format::Text] {
            assert!(!run(line.as_bytes(), format).chars().any(|c| c != '\n' && text::is_control(c)));
        }
        assert_eq!(objects(line.as_bytes())[0]["utterance"], line);
    }

    #[test]
    fn any_line_end_ends_one_line() {
        let lines = Vec::from_iter(objects(b"/help\r\r/help\r\n\n/help\r").iter().map(|one| one["utterance"].clone()));
        assert_eq!(lines, ["/help", "", "/help", "", "/help"]);
    }

    #[test]
    fn stops_at_quit() {
        assert_eq!(run(b"/quit\n(hello)\n", Format::Text), "> /quit\nGoodbye.\n\n");
    }

    #[test]
    fn runs_nothing_after_a_reply_that_went_unseen() {
        let mut chat = Chat::new();
        let (input, full) = (b"(compose (to \"Ines\") (body \"hi\"))\n(confirm)\n", &mut [0u8; 0][..]);
        assert!(answer_lines(&mut chat.assistant, &input[..], full, Format::Json).is_err());
        assert_eq!(chat.sent(), 0);
    }
}
