//! From corpora to a trained parser: readers, synthesis, alignment, the loop and evaluation.

mod adapt;
mod align;
mod audit;
mod augment;
pub mod base;
mod calibration;
mod checkpoint;
mod clinc;
mod corpus;
pub mod course;
mod dialogue;
pub mod evaluation;
mod generate;
mod hwu;
mod learned;
mod learner;
pub mod lesson;
pub mod measure;
mod mix;
pub mod model1;
mod offsets;
mod omission;
mod overlap;
mod prepare;
mod rarity;
mod recipe;
pub mod rows;
mod run;
pub mod smcalflow;
mod sources;
mod world;
pub mod written;

pub use adapt::adapt;
pub use audit::Audit;
pub use corpus::{Corpus, examples};
pub use dialogue::Turn;
pub use evaluation::{evaluate, score};
pub use learned::Learned;
pub use measure::{Agreement, Pace};
pub use mix::Mix;
pub use prepare::prepare;
pub use recipe::{Arch, Recipe, Supervision, overlay, settings};
pub use run::{has_grammar, train};
pub use sources::Sources;

#[cfg(test)]
pub mod tests;
