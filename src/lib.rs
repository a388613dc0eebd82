//! A terminal assistant for mail and calendar, with a neural semantic parser that runs offline.

mod assistant;
mod cli;
mod execute;
mod language;
mod neural;
mod papers;
mod parser;
mod store;
mod threads;
mod training;
mod ui;
mod world;

pub use cli::main;
