//! The network's side of the benchmark: its speed, and whether two routes through it agree.

use std::time::Instant;

use anyhow::{Result, ensure};
use candle_core::{Device, Tensor};
use fastrand::Rng;
use serde::Serialize;

use super::align::Aligner;
use super::augment::Lexicon;
use super::dialogue::Dialogue;
use super::learner::Learner;
use super::lesson::{self, Lesson, Teacher};
use super::{Recipe, generate};
use crate::neural::{Builder, Cache, Network, Pass, Sequence, Stack, StepInput, Weights};
use crate::parser::{Model, Parser, Tokeniser, Utterance};

/// Untimed. Until the heap has grown to its size, much of a step is the system's handing out of memory.
const WARM_STEPS: usize = 4;
const TIMED_STEPS: usize = 16;
const GPU_TIMED_STEPS: usize = 64;

/// Training's speed, with the sizes that a peer needs to do the same work.
#[derive(Debug, Serialize)]
pub struct Pace {
    pub examples_a_second: f64,
    batch: f64,
    source_tokens: f64,
    steps: f64,
    encoder: Stack,
    decoder: Stack,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Agreement {
    pub parses: usize,
    pub same: usize,
    /// Between the losses after one training step, as a share of the loss.
    pub loss_gap: f32,
    /// Between that step's gradients, for the weights that differ most, as a share of their gradient's norm.
    pub gradient_gap: f32,
}

impl Agreement {
    /// Rounding may tip a near tie: the eight-bit activations alone tip about one parse in a hundred.
    pub fn holds(&self) -> bool {
        100 * self.same >= 97 * self.parses && self.loss_gap < 0.01 && self.gradient_gap < 0.05
    }
}

pub fn dialogues(turns: usize) -> Vec<Dialogue> {
    generate::dialogues(turns, &[], &Lexicon::new(&[]), &mut Rng::with_seed(0))
}

pub fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get((values.len() as f64 * share) as usize).or(values.last()).copied().unwrap_or_default()
}

/// Milliseconds for a peer's work: four utterances of twelve tokens, none cached, and nine greedy steps.
pub fn equal_tokens(model: &Model, pass: &Pass) -> Result<f64> {
    let network = Network::new(&mut Builder::fixed(model.weights.clone(), pass), &model.description.shape)?;
    let (utterance, pass) =
        (Sequence { ids: (0..12).collect(), features: vec![0; 12], continues: false }, &mut pass.clone());
    let mut times = Vec::new();
    for _ in 0..100 {
        let (began, all) = (Instant::now(), 0..4);
        let memory = network.recall(&network.encode(&[&utterance; 4], pass)?, &[all], pass)?;
        let (mut cache, mut previous) = (Cache::default(), 0);
        for step in 0..9 {
            let input = StepInput { turn: 0, previous, parent: 0, copied: None, path: (0..=step).collect() };
            let best = network.step(&[input], &memory, &mut cache, pass)?.vocabulary.argmax(1)?;
            previous = best.to_vec1::<u32>()?[0] as usize;
        }
        times.push(began.elapsed().as_secs_f64() * 1e3);
    }
    Ok(quantile(times, 0.5))
}

/// An untrained model with the sizes of He et al.'s transformer, from their Appendix A.
pub fn at_paper_size(model: &Model) -> Model {
    let mut model = Model { weights: Weights::default(), ..model.clone() };
    let stack = Stack { layers: 3, width: 256, heads: 4, feed_forward: 512 };
    (model.description.shape.encoder, model.description.shape.decoder) = (stack, stack);
    model
}

fn batches(model: &Model, dialogues: &[Dialogue], recipe: &Recipe) -> Result<Vec<Vec<Lesson>>> {
    let (tokeniser, symbols) = (Tokeniser::new(&model.words)?, model.description.symbols());
    let (aligner, shape) = (Aligner::train(dialogues.iter().flatten()), &model.description.shape);
    let teacher = Teacher { tokeniser: &tokeniser, symbols: &symbols, aligner: Some((&aligner, recipe.supervise)) };
    let recipe = Recipe { unused_head: shape.design.unused, ..recipe.clone() };
    let batches = lesson::batches(teacher.lessons(dialogues, &recipe, &mut Rng::with_seed(0)).into_iter(), &recipe);
    ensure!(!batches.is_empty(), "the data has no programs to train on");
    Ok(batches)
}

pub fn pace(model: &Model, dialogues: &[Dialogue], pass: &Pass) -> Result<Pace> {
    let (recipe, shape) = (Recipe::shipped()?, &model.description.shape);
    let (recipe, timed) = if pass.device.is_cpu() { (recipe, TIMED_STEPS) } else { (recipe.on_gpu(), GPU_TIMED_STEPS) };
    let learner = Learner::new(model.weights.clone(), shape, &recipe, pass.clone().rounding())?;
    let batches = batches(model, dialogues, &recipe)?;
    let mut all = batches.iter().cycle().zip(1..);
    for (shares, step) in all.by_ref().take(WARM_STEPS) {
        learner.learn(shares, step, [1e-5; 2])?;
    }
    pass.device.synchronize()?;
    let (began, mut turns, mut tokens, mut steps) = (Instant::now(), 0.0, 0.0, 0.0);
    for (shares, step) in all.take(timed) {
        learner.learn(shares, step, [1e-5; 2])?;
        for share in shares {
            turns += share.turns() as f64;
            (tokens, steps) = (tokens + share.tokens() as f64, steps + share.targets.len() as f64);
        }
    }
    pass.device.synchronize()?;
    Ok(Pace {
        examples_a_second: turns / began.elapsed().as_secs_f64(),
        batch: turns / timed as f64,
        source_tokens: tokens / turns,
        steps: steps / turns,
        encoder: shape.encoder,
        decoder: shape.decoder,
    })
}

/// Holds a GPU's route, or on the CPU Candle's plain ops, against the CPU's fused and eight-bit kernels.
pub fn agreement(model: &Model, dialogues: &[Dialogue], pass: &Pass) -> Result<Agreement> {
    let recipe = Recipe::shipped()?;
    let batch = batches(model, dialogues, &recipe)?.swap_remove(0);
    let said = |dialogue: &Dialogue| dialogue.iter().map(|turn| turn.utterance.clone()).collect();
    let said: Vec<Vec<Utterance>> = dialogues.iter().take(50).map(said).collect();
    let requests = said.iter().flat_map(|turns| (1..=turns.len()).map(|end| &turns[end.saturating_sub(4)..end]));
    let requests: Vec<&[Utterance]> = requests.collect();
    let route = |pass: Pass| -> Result<_> {
        let parses = Parser::new(model.clone(), pass.clone())?.parse_all(&requests)?;
        let programs: Vec<_> = parses.into_iter().map(|mut parse| parse.readings.swap_remove(0).program).collect();
        let learner = Learner::new(model.weights.clone(), &model.description.shape, &recipe, pass)?;
        learner.learn(&batch, 1, [1e-5; 2])?;
        let gradients = learner.gradients()?;
        Ok((programs, learner.learn(&batch, 2, [0.0; 2])?.to_scalar::<f32>()?, gradients))
    };
    let other = if pass.is_fused() { pass.clone().plain() } else { pass.clone() };
    let (fast, plain) = (route(Pass::new(&Device::Cpu))?, route(other)?);
    let same = fast.0.iter().zip(&plain.0).filter(|(fast, plain)| fast == plain).count();
    let norm = |tensor: &Tensor| -> Result<f32> { Ok(tensor.sqr()?.sum_all()?.to_scalar::<f32>()?.sqrt()) };
    let mut gaps = Vec::new();
    for (fast, plain) in fast.2.iter().zip(&plain.2) {
        // Some are zero by right, and hold only rounding.
        gaps.push(f64::from(norm(&(fast - plain)?)? / (norm(fast)? + 1e-5)));
    }
    let gradient_gap = quantile(gaps, 1.0) as f32;
    Ok(Agreement { gradient_gap, parses: fast.0.len(), same, loss_gap: (fast.1 - plain.1).abs() / fast.1.max(1e-3) })
}
