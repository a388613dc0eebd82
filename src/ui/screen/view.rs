//! Everything that the screen shows, as plain values.

use jiff::ZonedDateTime;
use serde::{Deserialize, Serialize};

use super::card::Card;
use super::chat::Chat;
use super::complete::Completion;
use super::input::Input;
use super::inspector::Inspector;
use super::mail::Mailbox;
use super::mouse::Spots;
use super::picker::Picker;
use super::prompt::Prompt;
use super::reader::Reader;
use super::sheet::Pager;
use super::theme::Theme;
use super::week::Week;
use crate::assistant::Trace;
use crate::language::Expr;
use crate::parser::Utterance;
use crate::world::{Event, Message};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tab {
    Chat,
    Mail,
    Week,
    Day,
}

impl Tab {
    pub const ALL: [Self; 4] = [Self::Chat, Self::Mail, Self::Week, Self::Day];

    pub fn along(self, by: isize) -> Self {
        Self::ALL[(self as isize + by).rem_euclid(Self::ALL.len() as isize) as usize]
    }
}

/// The most room that the panels may take.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PanelSize {
    #[default]
    Normal,
    Large,
    Hidden,
}

/// The turn that a picker is open for.
pub struct Corrected {
    /// How many turns it is from the last.
    pub back: usize,
    pub is_last: bool,
    pub turns: Vec<Utterance>,
    pub ran: Expr,
}

/// A view that fills the screen and takes the keys.
pub enum Overlay {
    Picker(Picker, Corrected),
    Inspector(Inspector),
}

pub struct View {
    pub theme: Theme,
    pub tab: Tab,
    /// Whether letters go to the input line, as they always do in the chat, or are the view's keys.
    pub typing: bool,
    pub chat: Chat,
    pub mail: Mailbox,
    pub reader: Option<Reader>,
    /// The cursor's message, beside the list of a wide screen.
    pub glance: Option<Reader>,
    pub week: Week,
    pub input: Input,
    pub prompt: Option<Prompt>,
    pub completion: Option<Completion>,
    pub now: ZonedDateTime,
    /// What is still to come, earliest first.
    pub agenda: Vec<Event>,
    /// The top of the inbox.
    pub inbox: Vec<Message>,
    /// The events whose alarms have gone off.
    pub alarms: Vec<Event>,
    /// The latest, until it is dismissed.
    pub warning: Option<String>,
    /// How the last sync went, and whether it failed.
    pub sync: Option<(String, bool)>,
    /// The proposal, question or draft that waits.
    pub pending: Option<Card>,
    /// What else the last reply said, for the views that have no transcript.
    pub reply: Option<Card>,
    pub has_draft: bool,
    pub last_turn: Option<Trace>,
    /// The reading of what is being typed, or why there is none.
    pub preview: Option<Result<Trace, String>>,
    pub panel_size: PanelSize,
    /// The first decoding step that the panels show.
    pub first_step: usize,
    pub panel_rows: u16,
    pub help: Option<Pager>,
    pub spots: Spots,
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
            tab: Tab::Chat,
            typing: true,
            chat: Chat::default(),
            mail: Mailbox::default(),
            reader: None,
            glance: None,
            week: Week::default(),
            prompt: None,
            completion: None,
            input: Input::new(theme),
            now,
            agenda: Vec::new(),
            inbox: Vec::new(),
            alarms: Vec::new(),
            warning: None,
            sync: None,
            reply: None,
            has_draft: false,
            pending: None,
            last_turn: None,
            preview: None,
            panel_size: PanelSize::Normal,
            first_step: 0,
            panel_rows: 0,
            help: None,
            spots: Spots::default(),
            overlay: None,
            caption: None,
            branched: false,
            device,
            history,
        }
    }

    /// The one that scrolls.
    pub fn card_mut(&mut self) -> Option<&mut Card> {
        self.pending.as_mut().or(self.reply.as_mut().filter(|_| self.tab != Tab::Chat))
    }

    /// What the panels explain: the line being typed, or else the last turn.
    pub fn trace(&self) -> Option<&Trace> {
        self.preview.as_ref().map_or(self.last_turn.as_ref(), |preview| preview.as_ref().ok())
    }
}
