//! Training and scoring without a grammar, on a corpus's own programs: the systems of the two papers.

mod corpus;
mod course;
mod evaluation;
mod parts;
mod spans;

pub use corpus::{Example, Program, is_foreign, read};
pub use course::WordwiseCourse;
pub use evaluation::evaluate;
pub use spans::{Alignment, WordAligner};

#[cfg(test)]
mod tests;
