//! A conversation as one web page with its heat maps. The page has no script and loads nothing.

use std::fmt::Write as _;
use std::fs::File;
use std::io::Write as _;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::session::{self, Kind, Record};
use super::{Model, Trace, ago, percent, shares, window};
use crate::language::{Expr, gloss};
use crate::parser::Step;

const HEAD: &str = concat!(
    "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n",
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n",
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
    "<meta name=\"generator\" content=\"attendant, page format 1\">\n",
    "<title>A conversation with attendant</title>\n<style>\n",
    include_str!("page.css"),
    "</style>\n<h1>A conversation with attendant</h1>\n",
);

/// Every turn, or only the one with this number. `model` reads each again, for its attention.
pub fn html(records: &[Record], only: Option<usize>, model: &Model) -> Result<String> {
    let settled = session::settled(records);
    let count = settled.len();
    ensure!(count > 0, "there is no turn yet");
    let numbers = only.map_or(1..=count, |number| number..=number);
    ensure!((1..=count).contains(numbers.start()), "the turns are numbered from 1 to {count}");
    let mut page = HEAD.to_owned();
    writeln!(
        page,
        "<p class=\"faint\">Each row of a heat map is one step in writing the program, and each column a token that it \
         could attend to. p_gen is near 1 when the step generates, and near 0 when it copies. Model {}.</p>",
        escape(&model.id)
    )?;
    for number in numbers {
        turn(&mut page, number, settled[number - 1], &settled[..number], model)?;
    }
    Ok(page + "</html>\n")
}

/// Never replaces a file. It quotes mail, so it is for the user alone.
pub fn save(page: &str, path: &Path) -> Result<()> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let written = options.write(true).create_new(true).open(path).and_then(|mut file| file.write_all(page.as_bytes()));
    written.with_context(|| format!("can't write {}", path.display()))
}

fn turn(page: &mut String, number: usize, record: &Record, so_far: &[&Record], model: &Model) -> Result<()> {
    let (clock, program) = (record.moment.0.strftime("%a %-d %b %Y, %H:%M"), &record.program);
    writeln!(page, "<section>\n<p class=\"faint\">Turn {number} · {clock} · history {}</p>", record.history)?;
    writeln!(page, "<h2>{}</h2>", escape(&record.utterance))?;
    for (class, text) in [("caption", &record.caption), ("reply", &record.reply)] {
        if !text.is_empty() {
            writeln!(page, "<p class=\"{class}\">{}</p>", escape(text))?;
        }
    }
    let reading = |program: &Expr| format!("{} <code>{}</code>", escape(&gloss(program)), escape(&program.to_string()));
    if record.kind == Kind::Command {
        return Ok(writeln!(page, "<p>A command: {}</p>\n</section>", reading(program))?);
    }
    let turns = session::turns(so_far);
    let trace = model.explain(&window(&turns, record.history), Some(program))?;
    if record.kind != Kind::Turn || trace.program != *program {
        let origin = if record.kind == Kind::Turn { "At the time" } else { "From a correction" };
        writeln!(page, "<p><b>{origin}:</b> {}</p>", reading(program))?;
    }
    writeln!(page, "<p><b>{}</b> {}</p>", escape(&percent(trace.confidence)), reading(&trace.program))?;
    heat_map(page, &trace)?;
    page.push_str("<div class=\"compare\">\n");
    for (title, other) in model.compare(&turns, record.history)? {
        let chance = escape(&percent(other.confidence));
        writeln!(page, "<p><span class=\"faint\">{title} · {chance}</span><br>{}</p>", reading(&other.program))?;
    }
    Ok(writeln!(page, "</div>\n</section>")?)
}

fn heat_map(page: &mut String, Trace { source, steps, .. }: &Trace) -> Result<()> {
    page.push_str("<div class=\"map\"><table>\n<tr><td colspan=\"3\">");
    for (turn, (age, share)) in source.chunk_by(|a, b| a.age == b.age).zip(shares(source, steps)) {
        write!(page, "<th class=\"turn\" colspan=\"{}\">{} · {}", turn.len(), ago(age), escape(&percent(share)))?;
    }
    page.push_str("\n<tr><th>step<th>p_gen<th>copied");
    for token in source {
        let is_situation = token.text.starts_with('<') && token.text.len() > "</>".len();
        let label = if is_situation { "situation " } else { "" };
        write!(page, "<th class=\"token\"><span>{label}{}</span>", escape(&token.text))?;
    }
    for step in steps {
        row(page, step, source.len())?;
    }
    Ok(writeln!(page, "\n</table></div>")?)
}

fn row(page: &mut String, step: &Step, tokens: usize) -> Result<()> {
    let options: Vec<String> = step.options.iter().map(|(token, p)| format!("{token} {}", percent(*p))).collect();
    let (token, copied) = (escape(&step.token), escape(step.copied.as_deref().unwrap_or_default()));
    write!(page, "\n<tr><th title=\"{}\"><code>{token}</code>", escape(&options.join(", ")))?;
    write!(page, "<td><i class=\"switch\" style=\"--p:{:.0}%\"></i> {:.2}", 100.0 * step.p_gen, step.p_gen)?;
    write!(page, "<td class=\"copied\">{copied}")?;
    for weight in (0..tokens).map(|at| step.attention.get(at).copied().unwrap_or_default()) {
        match weight {
            ..0.005 => page.push_str("<td class=\"heat\">"),
            _ => write!(page, "<td class=\"heat\" style=\"--w:{:.2}\" title=\"{weight:.2}\">", weight.sqrt())?,
        }
    }
    Ok(())
}

/// Safe both between tags and in a quoted attribute.
fn escape(text: &str) -> String {
    let mut safe = String::new();
    for c in text.chars() {
        match c {
            '&' => safe.push_str("&amp;"),
            '<' => safe.push_str("&lt;"),
            '>' => safe.push_str("&gt;"),
            '"' => safe.push_str("&quot;"),
            '\'' => safe.push_str("&#39;"),
            '\n' | '\t' => safe.push(c),
            // An override of the direction of writing can make an address read as another.
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => safe.push(char::REPLACEMENT_CHARACTER),
            _ => safe.push(if c.is_control() { char::REPLACEMENT_CHARACTER } else { c }),
        }
    }
    safe
}
