//! `attendant train`

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::Flags;
use crate::neural::Pass;
use crate::training::{self, Corpus, Mix, Recipe};

#[derive(Debug, clap::Args)]
pub struct Train {
    /// A corpus to train on, in place of the recipe's; may be repeated
    #[arg(long, value_name = "FILE", required_unless_present = "corpora")]
    data: Vec<PathBuf>,
    /// The folder that holds the recipe's corpora
    #[arg(long, value_name = "DIR", conflicts_with = "data")]
    corpora: Option<PathBuf>,
    /// Where the model goes. An unfinished run there is carried on
    #[arg(long, value_name = "DIR", required_unless_present = "sample")]
    out: Option<PathBuf>,
    /// A corpus to score after each epoch
    #[arg(long, value_name = "FILE")]
    dev: Option<PathBuf>,
    /// Sizes, rates and the mix of data [default: the built-in model's]
    #[arg(long, value_name = "FILE")]
    recipe: Option<PathBuf>,
    /// The network to train
    #[arg(long, value_parser = ["assistant"], default_value = "assistant")]
    arch: String,
    /// Passes over the data [default: the recipe's]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    epochs: Option<u16>,
    /// Decides every random choice [default: the recipe's]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// What attention is taught [default: the recipe's]
    #[arg(long, value_enum, value_name = "S")]
    supervise: Option<Supervision>,
    /// Print one epoch's examples as JSON Lines, and train nothing
    #[arg(long, conflicts_with = "out")]
    sample: bool,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Supervision {
    None,
    Span,
}

impl Train {
    pub fn run(self, flags: &Flags) -> Result<()> {
        ensure!(flags.model.is_none(), "training starts from the recipe's `base`, not from --model");
        let mut recipe = Recipe::load(self.recipe.as_deref())?;
        match &self.corpora {
            Some(root) => recipe.data.iter_mut().chain(&mut recipe.dev).for_each(|file| *file = root.join(&file)),
            None => (recipe.data, recipe.dev) = (self.data, None),
        }
        recipe.dev = self.dev.or(recipe.dev);
        recipe.epochs = self.epochs.map_or(recipe.epochs, usize::from);
        recipe.seed = self.seed.unwrap_or(recipe.seed);
        recipe.attention_weight = match self.supervise {
            Some(Supervision::None) => 0.0,
            Some(Supervision::Span) if recipe.attention_weight == 0.0 => 1.0,
            _ => recipe.attention_weight,
        };
        match &self.out {
            Some(out) => training::train(&recipe, out, &Pass::new(&flags.device.open()?)),
            None => sample(&recipe),
        }
    }
}

fn sample(recipe: &Recipe) -> Result<()> {
    let mut out = std::io::stdout().lock();
    let dialogues = Mix::new(Corpus::read(&recipe.data)?, recipe).dialogues(0);
    for example in dialogues.iter().flat_map(|dialogue| training::examples(dialogue)) {
        if writeln!(out, "{}", serde_json::to_string(&example)?).is_err() {
            break;
        }
    }
    Ok(())
}
