//! Invitations to other people's events, and the answers to them.

use super::{Address, Event};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Attendance {
    Accepted,
    Tentative,
    Declined,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Invitation {
    /// Of a series that came by mail, the next occurrence.
    pub event: Event,
    pub organiser: Address,
    /// The id of the message that it was read from, if it was not read from the calendar.
    pub message: Option<String>,
    /// What the user last answered.
    pub answer: Option<Attendance>,
    /// Whether it calls the event off.
    pub cancelled: bool,
}
