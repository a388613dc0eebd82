//! The lines of corpus files: JSON Lines, plain or gzipped.

use std::fs;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// Gives each row to `take`, and names the line of one that it refuses. `FILE#16` is a file's first 16 rows,
/// `FILE#1/2` and `FILE#2/2` are its odd and its even ones, and `FILE#3,5,8` is those three.
pub fn each(files: &[impl AsRef<Path>], mut take: impl FnMut(Value) -> Result<()>) -> Result<()> {
    for name in files.iter().map(AsRef::as_ref) {
        let (file, is_chosen) = match name.to_str().and_then(|name| name.rsplit_once('#')) {
            Some((file, part)) if !name.exists() => {
                let wrong = || format!("{} is no file, and #{part} is not like #16, #1/2 or #3,5,8", name.display());
                (Path::new(file), choice(part).with_context(wrong)?)
            }
            _ => (name, Box::new(|_| true) as Choice),
        };
        let text = text(file).with_context(|| format!("can't read {}", file.display()))?;
        let lines = text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty());
        for (_, (at, line)) in lines.enumerate().filter(|&(row, _)| is_chosen(row)) {
            let row = serde_json::from_str(line).context("it is not JSON");
            row.and_then(&mut take).with_context(|| format!("{}, line {}", file.display(), at + 1))?;
        }
    }
    Ok(())
}

/// Whether a row, counted from 0, is wanted.
type Choice = Box<dyn Fn(usize) -> bool>;

fn choice(part: &str) -> Result<Choice> {
    let numbers: Vec<usize> = part.split([',', '/']).map(str::parse).collect::<Result<_, _>>()?;
    Ok(match numbers[..] {
        [count] => Box::new(move |row| row < count),
        [which, parts] if part.contains('/') => {
            ensure!((1..=parts).contains(&which), "there is no part {which} of {parts}");
            Box::new(move |row| row % parts == which - 1)
        }
        _ => {
            ensure!(!part.contains('/') && !numbers.contains(&0), "rows are listed from 1, with commas");
            Box::new(move |row| numbers.contains(&(row + 1)))
        }
    })
}

/// The CRC-32 of these texts, one after another.
pub fn checksum<'a>(texts: impl IntoIterator<Item = &'a str>) -> u32 {
    let mut sum = flate2::Crc::new();
    texts.into_iter().for_each(|text| sum.update(text.as_bytes()));
    sum.sum()
}

pub fn text(file: &Path) -> Result<String> {
    let mut bytes = fs::read(file)?;
    if bytes.starts_with(&[0x1f, 0x8b]) {
        flate2::read::MultiGzDecoder::new(std::mem::take(&mut bytes).as_slice()).read_to_end(&mut bytes)?;
    }
    String::from_utf8(bytes).map(|text| text.trim_start_matches('\u{feff}').to_owned()).map_err(|error| {
        let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|&byte| byte == b'\n').count();
        anyhow::anyhow!("line {line} is not UTF-8")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suffix_picks_rows() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "1\n2\n\n3\n4\n5\n").unwrap();
        let rows = |suffix: &str| {
            let mut rows = String::new();
            let take = |row: Value| {
                rows += &row.to_string();
                Ok(())
            };
            each(&[format!("{}{suffix}", file.path().display())], take).ok().map(|()| rows)
        };
        assert_eq!(["", "#2", "#1/2", "#2/2"].map(|suffix| rows(suffix).unwrap()), ["12345", "12", "135", "24"]);
        assert_eq!(rows("#2,3,5").unwrap(), "235");
        assert_eq!(["#0/2", "#3/2", "#x", "#0,1"].map(rows), [None, None, None, None]);
    }
}
