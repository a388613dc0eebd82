//! The training loop.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};

use super::checkpoint::Checkpoint;
use super::course::OwnCourse;
use super::learner::Learner;
use super::lesson::Lesson;
use super::{Arch, Recipe};
use crate::neural::Pass;
use crate::papers::{WordwiseCourse, is_foreign};
use crate::parser::Model;

const CHECKPOINT_EVERY: Duration = Duration::from_secs(180);

/// Trains by the recipe, or carries on with the run in `out`. A usable model is written there after each epoch.
pub fn train(recipe: &Recipe, out: &Path, pass: &Pass) -> Result<()> {
    train_until(recipe, out, pass, recipe.epochs)
}

/// Whether the recipe makes a parser for attendant's own language, whose strings need the pointer.
pub fn has_grammar(recipe: &Recipe) -> Result<bool> {
    Ok(recipe.arch == Arch::Assistant && recipe.pointer && !is_foreign(&recipe.data)?)
}

pub(super) fn train_until(recipe: &Recipe, out: &Path, pass: &Pass, epochs: usize) -> Result<()> {
    let (mut at, saved) = Checkpoint::open(out, recipe)?;
    let (course, Model { description, words, weights }) =
        if has_grammar(recipe)? { OwnCourse::plan(recipe)? } else { WordwiseCourse::plan(recipe)? };
    std::fs::create_dir_all(out).with_context(|| format!("can't create {}", out.display()))?;
    if saved.is_some() {
        eprintln!("Resuming in epoch {}, after step {}", at.epoch + 1, at.step);
    }
    let learner = Learner::new(saved.unwrap_or(weights), &description.shape, recipe, pass.clone())?;
    let (began, before) = (Instant::now(), at.seconds);
    let checkpoint = |at: &mut Checkpoint| {
        at.seconds = before + began.elapsed().as_secs_f64();
        at.save(out, &learner.state()?)
    };

    while at.epoch < epochs {
        let batches = course.batches(at.epoch);
        let style = ProgressStyle::with_template("{prefix} {wide_bar} {pos}/{len} {msg}, {eta} left")?;
        let bar = ProgressBar::new(batches.len() as u64).with_style(style).with_position(at.batch as u64);
        let name = format!("epoch {}/{}", at.epoch + 1, recipe.epochs);
        bar.set_prefix(name.clone());
        let (started, mut saved, mut turns, mut total) = (Instant::now(), Instant::now(), 0.0, 0.0);
        let mut summary = String::new();
        while let Some(shares) = batches.get(at.batch) {
            let done = (at.epoch as f32 + (at.batch as f32 + 0.5) / batches.len() as f32) / recipe.epochs as f32;
            let count = shares.iter().map(Lesson::turns).sum::<usize>() as f32;
            total += count * learner.learn(shares, at.step + 1, recipe.rates(done))?;
            (at.batch, at.step, turns) = (at.batch + 1, at.step + 1, turns + count);
            summary = format!("loss {:.3}, {:.0} turns/s", total / turns, turns / started.elapsed().as_secs_f32());
            bar.set_message(summary.clone());
            bar.inc(1);
            if saved.elapsed() > CHECKPOINT_EVERY {
                checkpoint(&mut at)?;
                saved = Instant::now();
            }
        }
        bar.finish_and_clear();

        let model = Model { description: description.clone(), words: words.clone(), weights: learner.weights()? };
        let model = course.finish(model, pass)?;
        model.save(out)?;
        if let Some(exact_match) = course.score(model, pass)? {
            summary += &format!(", dev {:.1}%", 100.0 * exact_match);
        }
        (at.epoch, at.batch) = (at.epoch + 1, 0);
        checkpoint(&mut at)?;
        eprintln!("{name}: {summary}, {:.1} minutes so far", at.seconds / 60.0);
    }
    if at.epoch == recipe.epochs {
        Checkpoint::remove(out)?;
    }
    Ok(())
}
