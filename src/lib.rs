//! A terminal assistant for mail and calendar, with a neural semantic parser that runs offline.

mod language;
mod parser;
mod training;
mod world;
