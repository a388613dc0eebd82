//! The data that a recipe names, parted into what is trained on and what is kept back.

use std::collections::HashSet;
use std::fmt;

use anyhow::{Context, Result, ensure};

use super::dialogue::{Dialogue, Turn};
use super::overlap::{SHORTEST, plain_words};
use super::{Corpus, Recipe, rows, smcalflow, written};

#[derive(Default)]
pub struct Sources {
    pub written: Vec<Dialogue>,
    pub smcalflow: Vec<Dialogue>,
    /// Those of the other corpora.
    pub labelled: Vec<Dialogue>,
    pub filler: Vec<Turn>,
    pub bodies: Vec<String>,
    /// Never trained on: the users that the recipe holds out.
    pub held_out_users: Vec<Dialogue>,
    /// Never trained on: a share of the corpora.
    pub held_out: Vec<Dialogue>,
    translation: smcalflow::Report,
    /// The training turns that were left out for being dev turns too, and the short dev turns that still are.
    overlaps: Option<(usize, usize)>,
}

impl Sources {
    pub fn read(recipe: &Recipe) -> Result<Self> {
        let corpus = if recipe.data.is_empty() { Corpus::default() } else { Corpus::read(&recipe.data)? };
        let Corpus { dialogues, translated, filler, bodies, translation } = corpus;
        let mut sources = Self { filler, bodies, translation, ..Self::default() };
        for (at, dialogue) in dialogues.into_iter().enumerate() {
            match () {
                () if lot(&dialogue) < recipe.held_out => sources.held_out.push(dialogue),
                () if translated.contains(&at) => sources.smcalflow.push(dialogue),
                () => sources.labelled.push(dialogue),
            }
        }
        if recipe.written_weight > 0.0 {
            sources.read_written(recipe)?;
        }
        if let Some(dev) = &recipe.dev {
            sources.leave_out(&Corpus::read(&[dev])?);
        }
        Ok(sources)
    }

    fn read_written(&mut self, recipe: &Recipe) -> Result<()> {
        let hint = "train from a checkout of the project, or name its written turns with --written";
        let mut unmet: Vec<&String> = recipe.held_out_users.iter().collect();
        for file in written::files(&recipe.written).context(hint)? {
            let (dialogues, user) = (written::read(&file)?, file.file_stem().unwrap_or_default());
            match unmet.iter().position(|&name| user == name.as_str()) {
                Some(at) => {
                    unmet.remove(at);
                    self.held_out_users.extend(dialogues);
                }
                None => self.written.extend(dialogues.into_iter().filter(|turns| lot(turns) <= recipe.written_share)),
            }
        }
        ensure!(unmet.is_empty(), "{} has no {}.txt to hold out", recipe.written.display(), unmet[0]);
        Ok(())
    }

    /// A training turn with the words of a dev turn stays only as context, unless anybody might have typed them.
    fn leave_out(&mut self, dev: &Corpus) {
        let words = |turn: &Turn| plain_words(&turn.utterance.text);
        let dev: Vec<Vec<String>> = dev.turns().chain(&dev.filler).map(words).collect();
        let long: HashSet<&Vec<String>> = dev.iter().filter(|words| words.len() >= SHORTEST).collect();
        let (mut left_out, mut kept) = (0, HashSet::new());
        let dialogues = self.written.iter_mut().chain(&mut self.smcalflow).chain(&mut self.labelled);
        for turn in dialogues.flatten().chain(&mut self.filler).filter(|turn| turn.program.is_some()) {
            let words = words(turn);
            if long.contains(&words) {
                (turn.program, left_out) = (None, left_out + 1);
            } else {
                kept.insert(words);
            }
        }
        self.overlaps = Some((left_out, dev.iter().filter(|&words| kept.contains(words)).count()));
    }
}

/// A number from 0 to 1 by its words, so that a dialogue stays on its side when the data grows, as do its duplicates.
fn lot(dialogue: &Dialogue) -> f32 {
    rows::checksum(dialogue.iter().map(|turn| turn.utterance.text.as_str())) as f32 / u32::MAX as f32
}

impl fmt::Display for Sources {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.translation.is_empty() {
            writeln!(out, "SMCalFlow: {}", self.translation)?;
        }
        if let Some((left_out, short)) = self.overlaps {
            writeln!(out, "{left_out} training turns are left out for having a dev turn's words")?;
            writeln!(out, "{short} dev turns of under {SHORTEST} words still equal a training turn")?;
        }
        let turns = |all: &[Dialogue]| all.iter().flatten().filter(|turn| turn.program.is_some()).count();
        let [written, smcalflow, labelled, users, held_out] =
            [&self.written, &self.smcalflow, &self.labelled, &self.held_out_users, &self.held_out]
                .map(|all| turns(all));
        let filler = self.filler.len();
        writeln!(out, "Turns: {written} written, {smcalflow} from SMCalFlow, {labelled} other, {filler} filler")?;
        write!(out, "Held out: {users} written, {held_out} from the corpora")
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn users_are_held_out_whole_shares_nest_and_dev_turns_are_not_taught() {
        let folder = tempfile::tempdir().unwrap();
        let (written, dev) = (folder.path().join("written"), folder.path().join("dev.txt"));
        fs::create_dir(&written).unwrap();
        let jokes: String = (0..40).map(|number| format!("tell me joke number {number} => (unsupported)\n")).collect();
        fs::write(written.join("a.txt"), jokes + "ta => (thanks)").unwrap();
        fs::write(written.join("b.txt"), "hi => (hello)\n@idle bye => (thanks)").unwrap();
        fs::write(&dev, "Tell me joke number 7! => (unsupported)\nTa => (thanks)\nhi => (hello)").unwrap();
        let held_out_users = vec!["b".to_owned()];
        let recipe = Recipe { data: Vec::new(), dev: Some(dev), written, held_out_users, ..Recipe::shipped().unwrap() };
        let share = |written_share| Sources::read(&Recipe { written_share, ..recipe.clone() }).unwrap();

        let (all, half, quarter) = (share(1.0), share(0.5), share(0.25));
        assert_eq!((all.written.len(), all.held_out_users.concat().len(), all.overlaps), (41, 2, Some((1, 1))));
        assert!(all.written[7][0].program.is_none());
        assert!(quarter.written.len() < half.written.len() && half.written.len() < 30);
        assert!(quarter.written.iter().all(|dialogue| half.written.contains(dialogue)));
        let error = Sources::read(&Recipe { held_out_users: vec!["c".into()], ..recipe }).err().unwrap();
        assert!(error.to_string().ends_with("has no c.txt to hold out"), "{error}");
    }
}
