//! Finds the invitations in the mail and in the calendar.

use jiff::ZonedDateTime;

use super::calendar::{self, Document};
use super::{Store, disk, mail};
use crate::world::{Attendance, Event, Folder, Invitation, Message};

impl Store {
    /// The calendar part of the message with this id.
    pub(super) fn calendar_in(&self, id: &str) -> Option<Vec<u8>> {
        mail::calendar_part(&disk::read(&self.mail.calendar_file(id)?.path()).ok()?)
    }

    pub(super) fn mailed_invitation(&self, message: &Message, now: &ZonedDateTime) -> Option<Invitation> {
        let invitation = calendar::read_invitation(&self.calendar_in(&message.id)?, &self.user.email, now)?;
        let stored = self.stored_invitation(&invitation.event);
        // A declined event is not in the calendar, so only the answer that was sent tells of it.
        let says_no =
            |part: Vec<u8>| String::from_utf8_lossy(&part).replace(['\r', '\n', ' '], "").contains("PARTSTAT=DECLINED");
        let declines = |(_, reply): (_, &Message)| {
            reply.folder == Folder::Sent
                && reply.references.last() == Some(&message.id)
                && self.calendar_in(&reply.id).is_some_and(says_no)
        };
        let answer = match stored {
            Some(stored) => stored.answer,
            None => self.mail.with_calendar().any(declines).then_some(Attendance::Declined),
        };
        // An answer to other times is none to these.
        let is_as_stored = || {
            let Event { start, end, id, .. } = &invitation.event;
            self.calendar.events(start, end).iter().any(|one| (&one.id, &one.start, &one.end) == (id, start, end))
        };
        let answer = answer.filter(|answer| *answer == Attendance::Declined || is_as_stored());
        Some(Invitation { message: Some(message.id.clone()), answer, ..invitation })
    }

    pub(super) fn stored_invitation(&self, event: &Event) -> Option<Invitation> {
        let bytes = disk::read(self.calendar.file_of(&event.id)?).ok()?;
        Document::open(&bytes, &event.id).ok()?.invitation(event, &self.user)
    }
}
