//! A terminal assistant for mail and calendar, with a neural semantic parser that runs offline.

mod execute;
mod language;
mod neural;
mod parser;
mod store;
mod training;
mod world;
