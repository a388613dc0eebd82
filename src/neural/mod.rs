//! The network, and everything else that touches a tensor.
//!
//! Knows nothing of words or of the grammar: token ids go in, distributions come out. Tensors are matrices with one row
//! a token or a step. Sequences lie one after another without padding, and `Links` says which row may see which.

mod cache;
mod context;
mod conversation;
mod decoder;
mod device;
mod encoder;
mod layers;
mod lstm;
mod luong;
mod network;
mod omission;
mod ops;
mod optimiser;
mod pointer;
mod quantised;
mod shape;
mod t5;
mod weights;

pub use cache::Cache;
pub use context::{Encoded, Memory};
pub use decoder::StepInput;
pub use device::{DeviceChoice, device_name};
pub use encoder::{Sequence, WINDOW, import_bert};
pub use network::{Network, refit};
pub use omission::{Account, unused_loss};
pub use ops::Pass;
pub use optimiser::AdamW;
pub use pointer::{Prediction, Target};
pub use shape::{DecoderKind, Design, EncoderKind, Joined, Shape, Stack};
pub use t5::import_t5;
pub use weights::{Builder, Weights};

#[cfg(test)]
mod tests;
