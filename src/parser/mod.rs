//! Words and context in, ranked programs out, with the trace that the panels draw.

mod reading;

pub use reading::{Parse, Reading, SourceToken, Step, Utterance};
