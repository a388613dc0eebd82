//! From corpora to a trained parser: readers, synthesis, alignment, the loop and evaluation.

mod dialogue;
mod offsets;
mod smcalflow;
