//! Everything that the screen shows, as plain values.

use jiff::ZonedDateTime;

use super::chat::Chat;
use super::input::Input;
use super::inspector::Inspector;
use super::picker::Picker;
use super::theme::Theme;
use crate::assistant::Trace;
use crate::world::{Event, Message};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PanelSize {
    Normal,
    Large,
    Hidden,
}

/// A view that fills the screen and takes the keys.
pub enum Overlay {
    Picker(Picker),
    Inspector(Inspector),
}

pub struct View {
    pub theme: Theme,
    pub chat: Chat,
    pub input: Input,
    pub now: ZonedDateTime,
    /// What is still to come, earliest first.
    pub agenda: Vec<Event>,
    /// The top of the inbox.
    pub inbox: Vec<Message>,
    pub unread: usize,
    /// The proposal, question or draft in play: a title, and it in plain words.
    pub pending: Option<(&'static str, String)>,
    pub last_turn: Option<Trace>,
    /// The reading of what is being typed, or why there is none.
    pub preview: Option<Result<Trace, String>>,
    pub panel_size: PanelSize,
    /// The first decoding step that the panels show.
    pub first_step: usize,
    pub help: bool,
    pub overlay: Option<Overlay>,
    /// While a saved conversation is played, in place of the input: where in it, and what to point out.
    pub caption: Option<(String, String)>,
    /// Whether the chat has left a saved conversation, to which Esc goes back.
    pub branched: bool,
    pub device: String,
    pub history: usize,
}

impl View {
    pub fn new(theme: Theme, now: ZonedDateTime, device: String, history: usize) -> Self {
        Self {
            theme,
            chat: Chat::default(),
            input: Input::new(theme),
            now,
            agenda: Vec::new(),
            inbox: Vec::new(),
            unread: 0,
            pending: None,
            last_turn: None,
            preview: None,
            panel_size: PanelSize::Normal,
            first_step: 0,
            help: false,
            overlay: None,
            caption: None,
            branched: false,
            device,
            history,
        }
    }

    /// What the panels explain: the line being typed, or else the last turn.
    pub fn trace(&self) -> Option<&Trace> {
        self.preview.as_ref().map_or(self.last_turn.as_ref(), |preview| preview.as_ref().ok())
    }
}
