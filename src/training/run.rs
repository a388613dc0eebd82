//! The training loop.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};

use super::base::Base;
use super::checkpoint::Checkpoint;
use super::learner::Learner;
use super::lesson::Lesson;
use super::mix::Mix;
use super::{Corpus, Recipe, calibration, evaluate};
use crate::neural::{Pass, Shape};
use crate::parser::{Description, FEATURES, MAX_HISTORY, Model, Parser, Symbols, Tokeniser};

const CHECKPOINT_EVERY: Duration = Duration::from_secs(180);
/// The history that the chat has unless told otherwise.
const HISTORY: usize = 3;

/// Trains by the recipe, or carries on with the run in `out`. A usable model is written there after each epoch.
pub fn train(recipe: &Recipe, out: &Path, pass: &Pass) -> Result<()> {
    train_until(recipe, out, pass, recipe.epochs)
}

pub(super) fn train_until(recipe: &Recipe, out: &Path, pass: &Pass, epochs: usize) -> Result<()> {
    let corpus = Corpus::read(&recipe.data)?;
    let dev = recipe.dev.as_ref().map(|file| Corpus::read(&[file])).transpose()?;
    std::fs::create_dir_all(out).with_context(|| format!("can't create {}", out.display()))?;
    let (mut at, saved) = Checkpoint::open(out, recipe)?;
    eprintln!("{} real turns", corpus.turns().count());
    if !corpus.translation.is_empty() {
        eprintln!("SMCalFlow: {}", corpus.translation);
    }

    let base = Base::load(&recipe.base, recipe.encoder_layers)?;
    let (tokeniser, symbols) = (Tokeniser::new(&base.words)?, Symbols::default());
    let shape = Shape {
        encoder: base.stack,
        decoder: recipe.decoder,
        words: tokeniser.size(),
        features: FEATURES,
        history: MAX_HISTORY,
        inputs: symbols.inputs(),
        outputs: symbols.outputs(),
    };
    if saved.is_some() {
        eprintln!("Resuming in epoch {}, after step {}", at.epoch + 1, at.step);
    }
    let learner = Learner::new(saved.unwrap_or(base.weights), &shape, recipe, pass.clone())?;
    let (description, mix) = (Description::new(shape, symbols.names().to_vec()), Mix::new(corpus, recipe));
    let (began, before) = (Instant::now(), at.seconds);
    let checkpoint = |at: &mut Checkpoint| {
        at.seconds = before + began.elapsed().as_secs_f64();
        at.save(out, &learner.state()?)
    };

    while at.epoch < epochs {
        let batches = mix.batches(at.epoch, &tokeniser, &symbols);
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

        let weights = learner.weights()?.quantised()?;
        let mut model = Model { description: description.clone(), words: base.words.clone().into(), weights };
        let kept_back = evaluate(&mut Parser::new(model.clone(), pass.clone())?, &mix.held_out, HISTORY)?;
        model.description.calibration = calibration::fit(&kept_back.guesses);
        model.save(out)?;
        if let Some(dev) = &dev {
            let score = evaluate(&mut Parser::new(model, pass.clone())?, &dev.dialogues, HISTORY)?;
            summary += &format!(", dev {:.1}%", 100.0 * score.exact_match);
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
