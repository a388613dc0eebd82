//! From corpora to a trained parser: readers, synthesis, alignment, the loop and evaluation.

mod adapt;
mod align;
mod augment;
mod base;
mod calibration;
mod checkpoint;
mod corpus;
mod course;
mod dialogue;
mod evaluation;
mod experiment;
mod generate;
mod hwu;
mod learned;
mod learner;
mod lesson;
pub mod measure;
mod mix;
mod model1;
mod offsets;
mod recipe;
mod rows;
mod run;
mod smcalflow;
pub mod wordwise;

pub use adapt::adapt;
pub use corpus::{Corpus, examples};
pub use dialogue::Turn;
pub use evaluation::{evaluate, score};
pub use experiment::Experiment;
pub use learned::Learned;
pub use measure::{Agreement, Pace};
pub use mix::Mix;
pub use recipe::{Arch, Recipe, Supervision, settings};
pub use run::{has_grammar, train};

#[cfg(test)]
mod tests;
