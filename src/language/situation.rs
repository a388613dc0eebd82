//! What the assistant last did, which is all that the parser knows of its side of the conversation.

use serde::{Deserialize, Serialize};

/// The assistant's last move. Trained models number these in order, so add new ones at the end.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Act {
    /// Nothing has been said yet, or history is switched off.
    #[default]
    Start,
    /// A reply that leaves nothing in play: a greeting, a refusal, a failure.
    Idle,
    /// Answered a search of the calendar, whether or not anything was found. Likewise the next three.
    ShowedEvents,
    ShowedFreeTime,
    ShowedMail,
    ShowedPeople,
    ProposedCreate,
    ProposedChange,
    ProposedDelete,
    /// Waits for a yes to file several messages, or to change a contact.
    ProposedOther,
    /// Showed a complete draft and waits for a yes.
    ProposedSend,
    AskedRecipient,
    AskedBody,
    /// Offered a numbered list of people, events or messages.
    AskedWhich,
    /// Asked for a day or a time, or what to change about an event.
    AskedWhen,
    /// Asked for a contact's name.
    AskedName,
    /// Asked for someone's address or number.
    AskedAddress,
    ChangedCalendar,
    /// Filed, flagged or marked mail.
    Filed,
    Sent,
    ChangedContact,
    /// Dropped a draft, which can be taken back.
    DroppedDraft,
    /// Dropped a proposal or a question.
    DroppedProposal,
    Undid,
}

impl Act {
    pub const COUNT: usize = Self::Undid as usize + 1;

    /// Whether it is a question, and not a proposal or an answer.
    pub fn is_asking(self) -> bool {
        use Act::*;
        matches!(self, AskedRecipient | AskedBody | AskedWhich | AskedWhen | AskedName | AskedAddress)
    }

    /// Its name in files and panels, such as `asked-body`.
    pub fn name(self) -> String {
        serde_json::to_value(self).ok().and_then(|name| name.as_str().map(String::from)).unwrap_or_default()
    }
}

/// The state of the conversation just before a turn.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Situation {
    pub act: Act,
    /// Whether a draft is open, in front or set aside.
    pub draft: bool,
}
