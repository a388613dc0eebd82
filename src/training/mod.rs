//! From corpora to a trained parser: readers, synthesis, alignment, the loop and evaluation.

mod adapt;
mod align;
mod augment;
mod base;
mod calibration;
mod checkpoint;
mod corpus;
mod dialogue;
mod evaluation;
mod generate;
mod hwu;
mod learned;
mod learner;
mod lesson;
pub mod measure;
mod mix;
mod offsets;
mod recipe;
mod run;
mod smcalflow;

pub use adapt::adapt;
pub use corpus::{Corpus, examples};
pub use dialogue::Turn;
pub use evaluation::evaluate;
pub use learned::Learned;
pub use measure::{Agreement, Pace};
pub use mix::Mix;
pub use recipe::Recipe;
pub use run::train;

#[cfg(test)]
mod tests;
