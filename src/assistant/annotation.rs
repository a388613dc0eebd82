//! Labelling turns one after another, and comparing two people's labels. Nothing here can reach a mailbox.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Map, Value};

use super::session::{self, Kind};
use super::{Clock, How, Label, MAX_LINE_BYTES, Model, lines, window};
use crate::language::Expr;
use crate::parser::Utterance;

/// A turn to label.
#[derive(Debug, Clone, PartialEq)]
pub struct Task {
    /// The turn, after its context.
    pub turns: Vec<Utterance>,
    /// Programs that people have given it, each with a word for who.
    pub given: Vec<(&'static str, Expr)>,
}

/// The turns of a session file or a file of labels, or else the sentences of a plain list.
pub fn tasks(path: &Path, history: usize, warnings: &mut Vec<String>) -> Result<Vec<Task>> {
    let bytes = std::fs::read(path).with_context(|| format!("can't read {}", path.display()))?;
    let object = lines::split(&bytes).find_map(|(_, line)| serde_json::from_slice::<Map<String, Value>>(line).ok());
    if object.as_ref().is_some_and(|object| object.contains_key("context")) {
        let task = |label: Label| Task { turns: label.turns(), given: vec![("file", label.program)] };
        return Ok(lines::parse(&bytes, path, warnings).into_iter().map(task).collect());
    }
    if object.is_some() || path.extension().is_some_and(|extension| extension == "jsonl") {
        let records = session::read(path, warnings)?;
        let settled = session::settled(&records);
        let task = |at: usize| {
            let given = (settled[at].kind != Kind::Turn).then(|| ("chat", settled[at].program.clone()));
            Task { turns: window(&session::turns(&settled[..=at]), history), given: Vec::from_iter(given) }
        };
        return Ok((0..settled.len()).filter(|&at| settled[at].kind != Kind::Command).map(task).collect());
    }
    let mut tasks = Vec::new();
    for (number, line) in lines::split(&bytes) {
        match str::from_utf8(line) {
            Ok(text) if text.len() <= MAX_LINE_BYTES => {
                let turn = Utterance { text: text.to_owned(), ..Utterance::default() };
                tasks.push(Task { turns: vec![turn], given: Vec::new() });
            }
            _ => warnings.push(format!("{}, line {number} is left out: it is too long or not UTF-8", path.display())),
        }
    }
    Ok(tasks)
}

/// A queue of tasks, and the file that each verdict goes to as it is given.
pub struct Annotation {
    pub model: Model,
    clock: Clock,
    out: PathBuf,
    /// The next at the end.
    waiting: Vec<Task>,
    /// The latest at the end.
    decided: Vec<(Task, How)>,
}

impl Annotation {
    /// Leaves out what `out` has already. The rest comes least confident first, and what was skipped before last.
    pub fn open(
        tasks: Vec<Task>,
        out: PathBuf,
        model: Model,
        clock: Clock,
        progress: &dyn Fn(usize),
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let mut this = Self { model, clock, out, waiting: Vec::new(), decided: Vec::new() };
        let (mut seen, mut ranked) = (HashSet::new(), Vec::new());
        let labels: Vec<Label> = lines::read_if_present(&this.out, warnings)?;
        let done: HashMap<_, _> =
            labels.iter().enumerate().map(|(at, label)| (label.turns(), (at, label.how))).collect();
        let skipped: Vec<Label> = lines::read_if_present(&this.file(How::Skipped), warnings)?;
        let skipped: HashSet<_> = skipped.iter().map(Label::turns).collect();
        for (at, task) in tasks.into_iter().enumerate().filter(|(_, task)| seen.insert(task.turns.clone())) {
            progress(at);
            match done.get(&task.turns) {
                Some(&(_, how)) => this.decided.push((task, how)),
                None => {
                    let confidence = this.model.parse(&task.turns)?.readings[0].confidence;
                    ranked.push((f32::from(skipped.contains(&task.turns)) * 2.0 + confidence, task));
                }
            }
        }
        this.decided.sort_by_key(|(task, _)| done[&task.turns].0);
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        this.waiting = ranked.into_iter().rev().map(|(_, task)| task).collect();
        Ok(this)
    }

    pub fn current(&self) -> Option<&Task> {
        self.waiting.last()
    }

    /// How many tasks are labelled, skipped and left.
    pub fn progress(&self) -> [usize; 3] {
        let skipped = self.decided.iter().filter(|(_, how)| *how == How::Skipped).count();
        [self.decided.len() - skipped, skipped, self.waiting.len()]
    }

    pub fn summary(&self) -> String {
        let [labelled, skipped, left] = self.progress();
        format!("{labelled} labelled in {}, {skipped} skipped, {left} to go.", self.out.display())
    }

    /// Saves a verdict on the current task, and moves on. `was` is the parser's reading.
    pub fn decide(&mut self, program: Expr, how: How, was: &Expr) -> Result<()> {
        let Some(task) = self.current() else { return Ok(()) };
        let label = Label::new(&task.turns, program, how, was, &self.model.id, &self.clock.now());
        lines::replace(&self.file(how), |old: &Label| old.turns() == task.turns, &[label])?;
        self.decided.extend(self.waiting.pop().map(|task| (task, how)));
        Ok(())
    }

    /// Takes back the last verdict, even one of an earlier run, and returns whether there was one.
    pub fn undo(&mut self) -> Result<bool> {
        let Some((task, how)) = self.decided.last() else { return Ok(false) };
        lines::replace(&self.file(*how), |old: &Label| old.turns() == task.turns, &[])?;
        self.waiting.extend(self.decided.pop().map(|(task, _)| task));
        Ok(true)
    }

    /// Skips have a file of their own, so that the other holds nothing but training data.
    fn file(&self, how: How) -> PathBuf {
        if how == How::Skipped { self.out.with_added_extension("skipped") } else { self.out.clone() }
    }
}

/// The same label, however an editor or a web page has spaced it.
fn plainly_spaced(label: &Label) -> Label {
    let plain = |text: &str| text.replace(['\u{a0}', '\u{202f}'], " ").trim().to_owned();
    let mut label = label.clone();
    label.utterance = plain(&label.utterance);
    label.context.iter_mut().for_each(|turn| turn.text = plain(&turn.text));
    label.program = crate::language::program(&plain(&label.program.to_string())).unwrap_or(label.program);
    label
}

/// Two people's labels for the turns that both have labelled.
pub struct Comparison {
    pairs: Vec<(Label, Expr)>,
    /// How many turns only the first has, and only the second.
    alone: [usize; 2],
}

impl Comparison {
    /// Of two labels for one turn in one file, the later counts.
    pub fn new(first: &[Label], second: &[Label]) -> Self {
        let [first, second] = [first, second].map(|labels| Vec::from_iter(labels.iter().map(plainly_spaced)));
        let (mut seen, mut pairs) = (HashSet::new(), Vec::new());
        let others: HashMap<_, _> = second.iter().map(|label| (label.turns(), &label.program)).collect();
        for label in first.iter().rev().filter(|label| seen.insert(label.turns())) {
            pairs.extend(others.get(&label.turns()).map(|&other| (label.clone(), other.clone())));
        }
        pairs.reverse();
        Self { alone: [seen.len() - pairs.len(), others.len() - pairs.len()], pairs }
    }

    pub fn differences(&self) -> Vec<Task> {
        let differing = self.pairs.iter().filter(|(label, other)| label.program != *other);
        let task = |(label, other): &(Label, Expr)| Task {
            turns: label.turns(),
            given: vec![("A", label.program.clone()), ("B", other.clone())],
        };
        differing.map(task).collect()
    }

    /// Adds to `out` the labels that both gave.
    pub fn save_agreed(&self, out: &Path) -> Result<()> {
        let agreed = self.pairs.iter().filter(|(label, other)| label.program == *other);
        let agreed: Vec<Label> = agreed.map(|(label, _)| Label { how: How::Agreed, ..label.clone() }).collect();
        let turns: HashSet<_> = agreed.iter().map(Label::turns).collect();
        lines::replace(out, |old: &Label| turns.contains(&old.turns()), &agreed)
    }

    pub fn report(&self) -> String {
        let (both, [first, second]) = (self.pairs.len(), self.alone);
        let mut report = format!("{both} turns in both, {first} only in A, {second} only in B");
        if both > 0 {
            report += &format!("\nsame program  {}", self.agreement(|program| program.to_string()));
            report += &format!("\nsame request  {}", self.agreement(|program| program.head().to_owned()));
        }
        report
    }

    /// The count and share that agree, with Cohen's kappa where it is defined.
    fn agreement(&self, class: fn(&Expr) -> String) -> String {
        let (mut counts, mut same) = (HashMap::<String, [f64; 2]>::new(), 0);
        for (label, other) in &self.pairs {
            let classes = [class(&label.program), class(other)];
            same += u32::from(classes[0] == classes[1]);
            for (side, class) in classes.into_iter().enumerate() {
                counts.entry(class).or_default()[side] += 1.0;
            }
        }
        let total = self.pairs.len() as f64;
        let (observed, chance) =
            (f64::from(same) / total, counts.values().map(|[a, b]| a * b).sum::<f64>() / total.powi(2));
        let kappa =
            if chance < 1.0 { format!(", kappa {:.2}", (observed - chance) / (1.0 - chance)) } else { String::new() };
        format!("{same} ({:.1}%){kappa}", 100.0 * observed)
    }
}
