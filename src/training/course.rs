//! What a run teaches, and the course of a parser for attendant's own language.

use anyhow::Result;

use super::base::Base;
use super::lesson::Lesson;
use super::{Corpus, Mix, Recipe, calibration, evaluate};
use crate::neural::{Design, Pass, Shape};
use crate::parser::{Description, FEATURES, MAX_HISTORY, Model, Parser, Symbols, Tokeniser};

pub trait Course {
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
    /// With the untrained model.
    pub fn plan(recipe: &'a Recipe) -> Result<(Box<dyn Course + 'a>, Model)> {
        let corpus = Corpus::read(&recipe.data)?;
        let dev = recipe.dev.as_ref().map(|file| Corpus::read(&[file])).transpose()?;
        eprintln!("{} real turns", corpus.turns().count());
        if !corpus.translation.is_empty() {
            eprintln!("SMCalFlow: {}", corpus.translation);
        }
        let base = Base::bert(&recipe.base, recipe.encoder_layers)?;
        let (tokeniser, symbols) = (Tokeniser::new(&base.words)?, Symbols::default());
        let shape = Shape {
            encoder: base.stack,
            decoder: recipe.decoder,
            words: tokeniser.size(),
            features: FEATURES,
            history: MAX_HISTORY,
            inputs: symbols.inputs(),
            outputs: symbols.outputs(),
            design: Design { coverage: recipe.coverage, ..Design::default() },
        };
        let description = Description::new(shape, symbols.names().to_vec());
        let course = Self { mix: Mix::new(corpus, recipe), dev, tokeniser, symbols, history: recipe.history };
        Ok((Box::new(course), Model { description, words: base.words.into(), weights: base.weights }))
    }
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
