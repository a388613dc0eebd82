//! The training loop.

use std::collections::VecDeque;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use candle_core::Tensor;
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
/// A GPU's epoch can take less time than calibrating, scoring and writing a model.
const GPU_MODEL_EVERY: Duration = Duration::from_secs(90);
/// Reading a loss waits for a GPU, so it is done only after so many steps.
const GPU_LOSS_EVERY: usize = 32;
/// How many epochs' examples are made ahead of a GPU.
const GPU_AHEAD: usize = 3;

/// Trains by the recipe, or carries on with the run in `out`. A usable model is written there after each epoch, or
/// on a GPU after the first, the last and one every minute and a half. Of the last `best_of`, the best on dev stays.
pub fn train(recipe: &Recipe, out: &Path, pass: &Pass) -> Result<()> {
    train_until(recipe, out, pass, recipe.epochs)
}

/// Whether the recipe makes a parser for attendant's own language, whose strings need the pointer.
pub fn has_grammar(recipe: &Recipe) -> Result<bool> {
    Ok(recipe.arch == Arch::Assistant && recipe.pointer && !is_foreign(&recipe.data)?)
}

pub(super) fn train_until(recipe: &Recipe, out: &Path, pass: &Pass, epochs: usize) -> Result<()> {
    let (launched, on_gpu) = (Instant::now(), !pass.device.is_cpu());
    let (mut at, saved) = Checkpoint::open(out, recipe, on_gpu)?;
    let recipe = &if at.began_on_gpu { recipe.on_gpu() } else { recipe.clone() };
    ensure!(
        recipe.from.is_none() || has_grammar(recipe)?,
        "only the assistant's recipe can start from a trained model"
    );
    let (course, Model { description, words, weights }) =
        if has_grammar(recipe)? { OwnCourse::plan(recipe)? } else { WordwiseCourse::plan(recipe)? };
    std::fs::create_dir_all(out).with_context(|| format!("can't create {}", out.display()))?;
    if saved.is_some() {
        eprintln!("Resuming in epoch {}, after step {}", at.epoch + 1, at.step);
    }
    std::thread::scope(|scope| {
        let (course, ahead) = (&*course, if on_gpu { GPU_AHEAD } else { 0 });
        let mut drawn = (at.epoch..epochs).map(|epoch| scope.spawn(move || course.batches(epoch)));
        let mut coming: VecDeque<_> = drawn.by_ref().take(ahead).collect();
        let learner = Learner::new(saved.unwrap_or(weights), &description.shape, recipe, pass.clone().rounding())?;
        let (before, mut checkpointed, mut written) = (at.seconds, Instant::now(), None::<Instant>);
        let mut checkpoint = |at: &mut Checkpoint, due: bool| -> Result<()> {
            at.seconds = before + launched.elapsed().as_secs_f64();
            if due || checkpointed.elapsed() > CHECKPOINT_EVERY {
                at.save(out, &learner.state()?)?;
                checkpointed = Instant::now();
            }
            Ok(())
        };
        while at.epoch < epochs {
            coming.extend(drawn.next());
            let batches = coming.pop_front().and_then(|batches| batches.join().ok());
            let batches = batches.ok_or_else(|| anyhow!("the thread that draws examples stopped"))?;
            let name = format!("epoch {}/{}", at.epoch + 1, recipe.epochs);
            let every = if on_gpu { GPU_LOSS_EVERY } else { 1 };
            let mut summary = epoch(&learner, &batches, recipe, (&name, every), &mut at, |at| checkpoint(at, false))?;
            scope.spawn(move || drop(batches));
            (at.epoch, at.batch) = (at.epoch + 1, 0);

            let competes = at.epoch + recipe.best_of > recipe.epochs;
            if !on_gpu || competes || at.epoch == epochs || written.is_none_or(|then| then.elapsed() > GPU_MODEL_EVERY)
            {
                let model =
                    Model { description: description.clone(), words: words.clone(), weights: learner.weights()? };
                let model = course.finish(model, pass)?;
                let is_scored = competes || recipe.best_of == 0;
                let score = if is_scored { course.score(model.clone(), pass)? } else { None };
                if score >= at.best {
                    model.save(out)?;
                    at.best = score.filter(|_| competes);
                }
                summary.extend(score.map(|exact_match| format!(", dev {:.1}%", 100.0 * exact_match)));
                written = Some(Instant::now());
            }
            let due = at.epoch < recipe.epochs && (!on_gpu || at.epoch == epochs);
            checkpoint(&mut at, due)?;
            eprintln!("{name}: {summary}, {:.1} minutes so far", at.seconds / 60.0);
        }
        anyhow::Ok(())
    })?;
    if at.epoch == recipe.epochs {
        Checkpoint::remove(out)?;
    }
    Ok(())
}

/// Takes the rest of an epoch's steps, and sums them up. The losses are read after `every` so many.
fn epoch(
    learner: &Learner,
    batches: &[Vec<Lesson>],
    recipe: &Recipe,
    (name, every): (&str, usize),
    at: &mut Checkpoint,
    mut checkpoint: impl FnMut(&mut Checkpoint) -> Result<()>,
) -> Result<String> {
    let style = ProgressStyle::with_template("{prefix} {wide_bar} {pos}/{len} {msg}, {eta} left")?;
    let bar = ProgressBar::new(batches.len() as u64).with_style(style).with_position(at.batch as u64);
    bar.set_prefix(name.to_owned());
    let (started, mut turns, mut total) = (Instant::now(), 0.0, 0.0);
    let (mut unread, mut summary) = (Vec::new(), String::new());
    while let Some(shares) = batches.get(at.batch) {
        let done = (at.epoch as f32 + (at.batch as f32 + 0.5) / batches.len() as f32) / recipe.epochs as f32;
        let count = shares.iter().map(Lesson::turns).sum::<usize>() as f32;
        unread.push((learner.learn(shares, at.step + 1, recipe.rates(done))? * f64::from(count))?);
        (at.batch, at.step, turns) = (at.batch + 1, at.step + 1, turns + count);
        bar.inc(1);
        if unread.len() == every || at.batch == batches.len() {
            total += Tensor::stack(&std::mem::take(&mut unread), 0)?.sum_all()?.to_scalar::<f32>()?;
            ensure!(total.is_finite(), "training diverged by step {}: lower the learning rates", at.step);
            summary = format!("loss {:.3}, {:.0} turns/s", total / turns, turns / started.elapsed().as_secs_f32());
            bar.set_message(summary.clone());
            checkpoint(at)?;
        }
    }
    bar.finish_and_clear();
    Ok(summary)
}
