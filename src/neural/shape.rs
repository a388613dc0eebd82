//! Which parts a network is made of, and their sizes.

use serde::{Deserialize, Serialize};

/// The size of a stack of layers. An LSTM has no `heads` or `feed_forward`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Stack {
    pub layers: usize,
    pub width: usize,
    pub heads: usize,
    pub feed_forward: usize,
}

impl Default for Stack {
    fn default() -> Self {
        Self { layers: 0, width: 0, heads: 1, feed_forward: 0 }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EncoderKind {
    /// Pretrained, with its word embeddings frozen.
    Bert,
    Transformer,
    Lstm,
    T5,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DecoderKind {
    Transformer,
    Lstm,
    /// An LSTM with input feeding.
    Luong,
    T5,
}

/// Where the conversation-level RNN's state goes in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Joined {
    Nowhere,
    /// As in He et al. An utterance's states then depend on all those before it.
    Encoder,
    Decoder,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Design {
    pub encoder: EncoderKind,
    pub decoder: DecoderKind,
    pub conversation: Joined,
    pub pointer: bool,
    /// Whether attention knows what it has covered (See et al., 2017).
    pub coverage: bool,
    /// Whether programs are written a word at a time without a grammar, which makes them long and flat.
    pub wordwise: bool,
    /// Whether the decoder tells apart the steps of a long plan.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub long: bool,
    /// Whether there is a head that marks the words which a program leaves out.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unused: bool,
}

impl Default for Design {
    /// That of a model whose description names none.
    fn default() -> Self {
        Self {
            encoder: EncoderKind::Bert,
            decoder: DecoderKind::Transformer,
            conversation: Joined::Decoder,
            pointer: true,
            coverage: false,
            wordwise: false,
            long: false,
            unused: false,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    pub encoder: Stack,
    pub decoder: Stack,
    /// Source token ids.
    pub words: usize,
    /// Yes-or-no features of a source token.
    pub features: usize,
    /// The most earlier utterances that a turn can see.
    pub history: usize,
    /// Symbols that the decoder reads.
    pub inputs: usize,
    /// Symbols that it generates.
    pub outputs: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    pub design: Design,
}

fn is_default(design: &Design) -> bool {
    *design == Design::default()
}

impl Shape {
    /// The steps with an embedding of their own. Later ones share the last.
    pub(super) fn positions(&self) -> usize {
        match self.design {
            Design { wordwise: true, .. } => 256,
            Design { long: true, .. } => 96,
            _ => 40,
        }
    }

    /// The width of the encoder's states.
    pub(super) fn state_width(&self) -> usize {
        self.encoder.width * if self.design.encoder == EncoderKind::Lstm { 2 } else { 1 }
    }
}
