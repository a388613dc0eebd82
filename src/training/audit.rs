//! Checks written turns, and counts what they cover.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use super::dialogue::{Turn, leans_on_context, unsaid};
use super::overlap::Sentences;
use super::{rows, written};
use crate::language::grammar;

/// A form that is used less often is named in the report.
const RARE: usize = 20;
/// Different people do type the same things, so this share of the turns may repeat another.
const REPEATS_ALLOWED: f32 = 0.01;

/// Something wrong with one line. It never quotes a sentence of another set.
pub struct Finding {
    file: PathBuf,
    line: usize,
    reason: String,
}

#[derive(Default)]
pub struct Audit {
    pub faults: Vec<Finding>,
    /// Turns with nearly the words of an earlier one, in its situation and with its program.
    pub repeats: Vec<Finding>,
    users: usize,
    turns: usize,
    follow_ups: usize,
    dependent: usize,
    uses: BTreeMap<String, usize>,
}

impl Audit {
    /// `against` are development and test sets: JSON Lines of any layout, written turns, or folders of them.
    pub fn new(paths: &[PathBuf], against: &[PathBuf]) -> Result<Self> {
        let (mut audit, mut reserved, mut seen) = (Self::default(), Sentences::new(), Sentences::new());
        against.iter().try_for_each(|path| reserve(path, &mut reserved))?;
        for path in paths {
            for file in written::files(path)? {
                audit.add(&file, &reserved, &mut seen)?;
            }
        }
        Ok(audit)
    }

    fn add(&mut self, file: &Path, reserved: &Sentences<()>, seen: &mut Sentences<String>) -> Result<()> {
        let mut dialogue: Vec<Turn> = Vec::new();
        self.users += 1;
        for written::Row { line, follows, turn } in written::rows(&written::text(file)?) {
            let finding = |reason: String| Finding { file: file.to_owned(), line, reason };
            if !follows {
                dialogue.clear();
            }
            match turn {
                Ok(turn) => dialogue.push(turn),
                Err(error) => {
                    self.faults.push(finding(format!("{error:#}")));
                    continue;
                }
            }
            let turn = &dialogue[dialogue.len() - 1];
            let (text, label) = (&turn.utterance.text, (turn.utterance.situation, &turn.program));
            if let Some(string) = unsaid(&dialogue) {
                self.faults.push(finding(format!("{string:?} is not whole words of this turn or the three before")));
            } else if reserved.find(text, ()).is_some() {
                self.faults.push(finding("a development or test set has this sentence, or nearly".into()));
            }
            self.repeats.extend(seen.find(text, label).map(|first| finding(format!("it repeats {first}"))));
            seen.insert(text, label, format!("{}:{line}", file.display()));
            self.count(turn, follows);
        }
        Ok(())
    }

    fn count(&mut self, turn: &Turn, follows: bool) {
        self.turns += 1;
        self.follow_ups += usize::from(follows);
        self.dependent += usize::from(follows && leans_on_context(turn));
        for node in turn.program.iter().flat_map(|program| program.nodes()) {
            *self.uses.entry(node.head().to_owned()).or_default() += 1;
        }
    }

    /// Why the data should not be trained on, if it shouldn't.
    pub fn objection(&self) -> Option<String> {
        let too_many = self.repeats.len() as f32 > REPEATS_ALLOWED * self.turns as f32;
        match self.faults.len() {
            0 if self.turns == 0 => Some("there are no turns".into()),
            0 => too_many.then(|| format!("over {}% of the turns repeat another", 100.0 * REPEATS_ALLOWED)),
            1 => Some("1 line is wrong".into()),
            faults => Some(format!("{faults} lines are wrong")),
        }
    }

    /// Removes each wrong line from its file, with the rest of its conversation, and each repeat that ends one.
    /// Returns how many lines went.
    pub fn prune(&self) -> Result<usize> {
        let files: BTreeSet<&Path> = self.faults.iter().chain(&self.repeats).map(|found| &*found.file).collect();
        let mut removed = 0;
        for file in files {
            let lines = |all: &[Finding]| -> BTreeSet<usize> {
                all.iter().filter(|found| found.file == file).map(|found| found.line).collect()
            };
            let (text, faults, repeats) = (written::text(file)?, lines(&self.faults), lines(&self.repeats));
            let (rows, mut gone) = (Vec::from_iter(written::rows(&text)), BTreeSet::new());
            for dialogue in rows.chunk_by(|_, row| row.follows) {
                let sound = dialogue.iter().take_while(|row| !faults.contains(&row.line)).count();
                let kept = dialogue[..sound].iter().rposition(|row| !repeats.contains(&row.line));
                gone.extend(dialogue[kept.map_or(0, |last| last + 1)..].iter().map(|row| row.line));
            }
            let kept = text.split_inclusive('\n').zip(1..).filter(|(_, line)| !gone.contains(line));
            fs::write(file, String::from_iter(kept.map(|(text, _)| text)))
                .with_context(|| format!("can't write {}", file.display()))?;
            removed += gone.len();
        }
        Ok(removed)
    }
}

fn reserve(path: &Path, reserved: &mut Sentences<()>) -> Result<()> {
    fn strings(value: &Value, reserved: &mut Sentences<()>) {
        match value {
            Value::String(text) => reserved.insert(text, (), ()),
            Value::Array(values) => values.iter().for_each(|value| strings(value, reserved)),
            Value::Object(fields) => fields.values().for_each(|value| strings(value, reserved)),
            _ => {}
        }
    }
    if path.is_dir() {
        let list = || fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<PathBuf>>>();
        let mut files = list().with_context(|| format!("can't read {}", path.display()))?;
        files.retain(|file| [".jsonl", ".jsonl.gz"].iter().any(|end| file.to_string_lossy().ends_with(end)));
        // Beside JSON Lines, a text file is something else, such as a list of requirements.
        let files = if files.is_empty() { written::files(path)? } else { files };
        files.iter().try_for_each(|file| reserve(file, reserved))?;
    } else if written::is_written(path) {
        written::read(path)?.iter().flatten().for_each(|turn| reserved.insert(&turn.utterance.text, (), ()));
    } else {
        rows::each(&[path], |row| {
            strings(&row, reserved);
            Ok(())
        })?;
    }
    Ok(())
}

impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}: {}", self.file.display(), self.line, self.reason)
    }
}

impl fmt::Display for Audit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let share = |count: usize| 100.0 * count as f32 / self.turns.max(1) as f32;
        writeln!(out, "{} turns by {} users", self.turns, self.users)?;
        let (follow_ups, dependent) = (share(self.follow_ups), share(self.dependent));
        writeln!(out, "{follow_ups:.1}% follow an earlier turn, and {dependent:.1}% depend on one")?;
        writeln!(out, "{:.1}% repeat another turn", share(self.repeats.len()))?;
        let uses = |name: &str| self.uses.get(name).copied().unwrap_or_default();
        let mut forms: Vec<(usize, &str)> =
            grammar().forms.iter().map(|form| (uses(&form.name), &*form.name)).collect();
        forms.retain(|&(uses, _)| uses < RARE);
        forms.sort_unstable();
        let (never, rare) = forms.split_at(forms.partition_point(|&(uses, _)| uses == 0));
        let list = |names: Vec<String>| if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        writeln!(out, "forms never used: {}", list(never.iter().map(|(_, name)| name.to_string()).collect()))?;
        let rare = list(rare.iter().map(|(uses, name)| format!("{name} {uses}")).collect());
        write!(out, "forms used under {RARE} times: {rare}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_projects_own_data_passes() {
        let audit = Audit::new(&[Path::new(env!("CARGO_MANIFEST_DIR")).join("data/written")], &[]).unwrap();
        let faults: Vec<String> = audit.faults.iter().map(Finding::to_string).collect();
        assert_eq!(audit.objection(), None, "{faults:#?}");
    }

    #[test]
    fn each_kind_of_fault_is_found_by_its_line_and_can_be_pruned() {
        let folder = tempfile::tempdir().unwrap();
        let (file, test) = (folder.path().join("user.txt"), folder.path().join("test"));
        fs::create_dir(&test).unwrap();
        fs::write(test.join("requirements.txt"), "pytest").unwrap();
        let sound = "# A baker\nwho is Jo Bloggs then please => (show \"Jo Bloggs\")\n\
                     @showed-people and her boss => (show (manager \"Jo\"))\n";
        let unsound = "@showed-people and Joanna => (show \"Joan\")\n@showed-people ta => (thanks)\n\
                       hi => (wave)\nWho is Jo Bloggs, then, please? => (show \"Jo Bloggs\")\n\
                       tell me a secret now => (unsupported)\n";
        fs::write(&file, [sound, unsound].concat()).unwrap();
        fs::write(test.join("set.jsonl"), r#"{"turns": [{"say": "Tell me a secret, now!"}]}"#).unwrap();
        let check = || Audit::new(std::slice::from_ref(&file), std::slice::from_ref(&test)).unwrap();
        let lines = |all: &[Finding]| Vec::from_iter(all.iter().map(|found| found.line));

        let audit = check();
        assert_eq!((lines(&audit.faults), lines(&audit.repeats)), (vec![4, 6, 8], vec![7]));
        assert_eq!(audit.objection().as_deref(), Some("3 lines are wrong"));
        assert_eq!((audit.prune().unwrap(), fs::read_to_string(&file).unwrap()), (5, sound.to_owned()));
        assert_eq!(check().objection(), None);
        assert!(check().to_string().starts_with("2 turns by 1 users\n50.0% follow an earlier turn, and 50.0% depend"));
    }
}
