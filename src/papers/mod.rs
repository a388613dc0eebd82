//! What only the papers' experiments use: parsers without a grammar, on a corpus's own programs, and tables of runs.

mod corpus;
mod course;
mod evaluation;
mod experiment;
mod notation;
mod parser;
mod parts;
mod spans;
mod statistics;

pub use corpus::{Example, Program, is_foreign, read};
pub use course::WordwiseCourse;
pub use evaluation::evaluate;
pub use experiment::Experiment;
pub use parser::END;
pub use spans::{Alignment, WordAligner};

#[cfg(test)]
mod tests;
