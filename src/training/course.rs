//! What a run teaches, and the course of a parser for attendant's own language.

use std::path::Path;

use anyhow::{Result, ensure};

use super::base::Base;
use super::lesson::Lesson;
use super::{Corpus, Mix, Recipe, Sources, calibration, evaluate};
use crate::neural::{Design, Pass, Shape, Stack, refit};
use crate::parser::{Description, FEATURES, FLAGGED_FEATURES, MAX_HISTORY, Model, Parser, Symbols, Tokeniser};

pub trait Course: Sync {
    /// The same each time that they are asked for.
    fn batches(&self, epoch: usize) -> Vec<Vec<Lesson>>;

    /// Readies a model for use.
    fn finish(&self, model: Model, pass: &Pass) -> Result<Model>;

    /// Its exact match on the recipe's dev corpus, if there is one.
    fn score(&self, model: Model, pass: &Pass) -> Result<Option<f32>>;
}

pub struct OwnCourse<'a> {
    mix: Mix<'a>,
    dev: Option<Corpus>,
    tokeniser: Tokeniser,
    symbols: Symbols,
    history: usize,
}

impl<'a> OwnCourse<'a> {
    /// With the model to start from.
    pub fn plan(recipe: &'a Recipe) -> Result<(Box<dyn Course + 'a>, Model)> {
        let sources = Sources::read(recipe)?;
        let dev = recipe.dev.as_ref().map(|file| Corpus::read(&[file])).transpose()?;
        eprintln!("{sources}");
        let symbols = Symbols::default();
        let model = match &recipe.from {
            Some(directory) => trained(directory, recipe, &symbols)?,
            None => {
                let base = Base::bert(&recipe.base, recipe.encoder_layers)?;
                let description = describe(recipe, [base.stack, recipe.decoder], &base.words, &symbols)?;
                Model { description, words: base.words.into(), weights: base.weights }
            }
        };
        let tokeniser = Tokeniser::new(&model.words)?;
        let course = Self { mix: Mix::new(sources, recipe), dev, tokeniser, symbols, history: recipe.history };
        Ok((Box::new(course), model))
    }
}

fn describe(recipe: &Recipe, [encoder, decoder]: [Stack; 2], words: &str, symbols: &Symbols) -> Result<Description> {
    let shape = Shape {
        encoder,
        decoder,
        words: Tokeniser::new(words)?.size(),
        features: if recipe.flags { FLAGGED_FEATURES } else { FEATURES },
        history: MAX_HISTORY,
        inputs: symbols.inputs(),
        outputs: symbols.outputs(),
        design: Design { coverage: recipe.coverage, long: true, unused: recipe.unused_head, ..Design::default() },
    };
    Ok(Description::new(shape, symbols.names().to_vec()))
}

/// A trained model with its own stacks, fitted to today's language and to the recipe's flags and head.
fn trained(directory: &Path, recipe: &Recipe, symbols: &Symbols) -> Result<Model> {
    let Model { description: old, words, mut weights } = Model::load(Some(directory))?;
    ensure!(!old.shape.design.wordwise, "the model in {} was trained without attendant's grammar", directory.display());
    let description = describe(recipe, [old.shape.encoder, old.shape.decoder], &words, symbols)?;
    let outputs = symbols.names().iter().map(|name| old.symbols.iter().position(|other| other == name));
    refit(&mut weights, [&old.shape, &description.shape], &outputs.collect::<Vec<_>>())?;
    Ok(Model { description, words, weights })
}

impl Course for OwnCourse<'_> {
    fn batches(&self, epoch: usize) -> Vec<Vec<Lesson>> {
        self.mix.batches(epoch, &self.tokeniser, &self.symbols)
    }

    fn finish(&self, model: Model, pass: &Pass) -> Result<Model> {
        let mut model = Model { weights: model.weights.quantised()?, ..model };
        let kept_back = evaluate(&mut Parser::new(model.clone(), pass.clone())?, &self.mix.held_out, self.history)?;
        model.description.calibration = calibration::fit(&kept_back.guesses);
        Ok(model)
    }

    fn score(&self, model: Model, pass: &Pass) -> Result<Option<f32>> {
        let Some(dev) = &self.dev else { return Ok(None) };
        Ok(Some(evaluate(&mut Parser::new(model, pass.clone())?, &dev.dialogues, self.history)?.exact_match))
    }
}
