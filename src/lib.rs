//! A terminal assistant for mail and calendar, with a neural semantic parser that runs offline.

mod execute;
mod language;
mod parser;
mod training;
mod world;
