//! A message's text, which in a large mailbox stays on disk until it is wanted, and how such texts are searched.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use rust_stemmers::{Algorithm, Stemmer};

use super::Message;

/// A text that is fetched when first read.
pub trait Stored: Send + Sync {
    fn text(&self) -> &str;
}

/// Reads as a `str`. Don't read those of all messages: ask [`World::mentioning`](super::World::mentioning) first.
#[derive(Clone)]
pub enum Body {
    Plain(String),
    /// With the message's key in the index.
    Indexed(u32, Arc<dyn Stored>),
}

impl Body {
    pub fn as_str(&self) -> &str {
        match self {
            Self::Plain(text) => text,
            Self::Indexed(_, stored) => stored.text(),
        }
    }

    pub fn key(&self) -> Option<u32> {
        if let Self::Indexed(key, _) = self { Some(*key) } else { None }
    }
}

impl Default for Body {
    fn default() -> Self {
        Self::Plain(String::new())
    }
}

impl Deref for Body {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl<T: Into<String>> From<T> for Body {
    fn from(text: T) -> Self {
        Self::Plain(text.into())
    }
}

impl PartialEq for Body {
    fn eq(&self, other: &Self) -> bool {
        (self.key().is_some() && self.key() == other.key()) || **self == **other
    }
}

impl Eq for Body {}

impl PartialEq<&str> for Body {
    fn eq(&self, other: &&str) -> bool {
        **self == **other
    }
}

impl fmt::Debug for Body {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(&**self, out)
    }
}

impl fmt::Display for Body {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self)
    }
}

/// Where in a message a word is looked for.
#[derive(Debug, Clone, Copy)]
pub enum Section {
    /// The subject, the sender's name and address, and the attachments' names.
    Heading,
    Text,
}

/// For each key of the index, whether its message has a word.
#[derive(Default)]
pub struct Mentions(pub Vec<bool>);

impl Mentions {
    /// `None` for a message that the index doesn't cover.
    pub fn by(&self, message: &Message) -> Option<bool> {
        self.0.get(message.text.key()? as usize).copied()
    }
}

impl Message {
    /// The words of its [`Section::Heading`], but for the address.
    pub fn heading(&self) -> Vec<String> {
        words(&format!("{} {} {}", self.subject, self.from.name, self.attachments.join(" ")))
    }
}

/// The words of a text in lower-case ASCII, without possessive endings.
///
/// The index holds these, so a change here needs a new version of its format.
pub fn words(text: &str) -> Vec<String> {
    let plain =
        if text.is_ascii() { text.to_ascii_lowercase() } else { deunicode::deunicode(text).to_ascii_lowercase() };
    plain
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '\'')
        .map(|word| word.strip_suffix("'s").unwrap_or(word))
        .map(|word| if word.contains('\'') { word.replace('\'', "") } else { word.to_owned() })
        .filter(|word| !word.is_empty())
        .collect()
}

/// One of [`words`] without its English ending. The index holds whole words, so that typos can be told from them.
pub fn stem(word: &str) -> Cow<'_, str> {
    Stemmer::create(Algorithm::English).stem(word)
}
