//! `attendant train`

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use toml::Value;

use super::Flags;
use crate::neural::Pass;
use crate::training::{self, Arch, Mix, Recipe, Sources, Supervision};

#[derive(Debug, clap::Args)]
pub struct Train {
    /// A corpus to train on, in place of the recipe's; may be repeated
    #[arg(long, value_name = "FILE")]
    data: Vec<PathBuf>,
    /// The folder that holds the recipe's corpora [default: train on the project's own data alone]
    #[arg(long, value_name = "DIR", conflicts_with = "data")]
    corpora: Option<PathBuf>,
    /// The folder of written turns [default: the recipe's, or none with --data]
    #[arg(long, value_name = "DIR")]
    written: Option<PathBuf>,
    /// Where the model goes. An unfinished run there is carried on
    #[arg(long, value_name = "DIR", required_unless_present = "sample")]
    out: Option<PathBuf>,
    /// A corpus to score after each epoch
    #[arg(long, value_name = "FILE")]
    dev: Option<PathBuf>,
    /// Changes to the sizes, the rates and the mix of data
    #[arg(long, value_name = "FILE")]
    recipe: Option<PathBuf>,
    /// Start from this trained model, with its sizes, in place of the recipe's base
    #[arg(long, value_name = "DIR")]
    from: Option<PathBuf>,
    /// The network to train [default: the recipe's, or assistant]
    #[arg(long, value_enum, value_name = "A")]
    arch: Option<Arch>,
    /// Generate every token, and copy none
    #[arg(long)]
    no_pointer: bool,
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

impl Train {
    pub fn run(self, flags: &Flags) -> Result<()> {
        ensure!(flags.model.is_none(), "training starts from the recipe's `base` or from --from, not from --model");
        let mut settings = self.recipe.as_deref().map(training::settings).transpose()?.unwrap_or_default();
        settings.extend(self.arch.map(Value::try_from).transpose()?.map(|arch| ("arch".to_owned(), arch)));
        settings.extend(flags.history.map(|turns| ("history".to_owned(), Value::Integer(turns as i64))));
        let names_users = settings.contains_key("held_out_users");
        let mut recipe = Recipe::with(settings).context("the recipe can't be used")?;
        let absent = self.corpora.is_some() && recipe.written_weight > 0.0 && !recipe.written.exists();
        match self.written {
            Some(folder) => {
                // The built-in recipe's users need not be in another folder.
                recipe.held_out_users.retain(|user| names_users || folder.join(format!("{user}.txt")).exists());
                recipe.written = folder;
            }
            None if absent => {
                eprintln!("There is no {} here, so only the corpora are trained on", recipe.written.display());
                recipe.written_weight = 0.0;
            }
            None if !self.data.is_empty() => recipe.written_weight = 0.0,
            None => {}
        }
        match &self.corpora {
            Some(root) => recipe.data.iter_mut().chain(&mut recipe.dev).for_each(|file| *file = root.join(&file)),
            None => (recipe.data, recipe.dev) = (self.data, None),
        }
        recipe.dev = self.dev.or(recipe.dev);
        recipe.from = self.from.or(recipe.from);
        recipe.epochs = self.epochs.map_or(recipe.epochs, usize::from);
        recipe.seed = self.seed.unwrap_or(recipe.seed);
        recipe.supervise = self.supervise.unwrap_or(recipe.supervise);
        recipe.pointer &= !self.no_pointer;
        let has_data = !recipe.data.is_empty() || (recipe.written_weight > 0.0 && training::has_grammar(&recipe)?);
        ensure!(has_data, "there is nothing to train on; give --data or --corpora");
        match &self.out {
            Some(out) => training::train(&recipe, out, &Pass::new(&flags.device.open()?)),
            None => sample(&recipe),
        }
    }
}

fn sample(recipe: &Recipe) -> Result<()> {
    ensure!(training::has_grammar(recipe)?, "only the assistant's recipe, in its own language, has examples to draw");
    let mut out = std::io::stdout().lock();
    let sources = Sources::read(recipe)?;
    eprintln!("{sources}");
    let dialogues = Mix::new(sources, recipe).dialogues(0);
    for example in dialogues.iter().flat_map(|dialogue| training::examples(dialogue)) {
        if writeln!(out, "{}", serde_json::to_string(&example)?).is_err() {
            break;
        }
    }
    Ok(())
}
