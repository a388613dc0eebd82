//! What the mail says of events: other people's invitations, the user's answers to them, and those of the user's guests.

use std::collections::HashSet;

use jiff::ZonedDateTime;

use super::Store;
use super::calendar::{Mailed, Method, Origin, Series};
use super::mail::MailFile;
use crate::world::{Attendance, Event, EventKey, Folder, Invitation, Message};

fn has_method(file: &MailFile, methods: &[Method]) -> bool {
    file.topic.as_ref().is_some_and(|topic| methods.contains(&topic.method))
}

impl Store {
    /// The calendar's copy of a mailed event. Of several, it is the one with the same organiser.
    pub(super) fn copy_of(&self, mailed: &Mailed) -> Option<&(Series, Origin)> {
        let copies = self.calendar.keys_of(&mailed.uid).iter().filter_map(|key| self.calendar.series(key));
        copies.min_by_key(|(series, _)| !series.is_organised_by(mailed.organiser.as_ref()))
    }

    pub(super) fn mailed_invitation(&self, message: &Message, now: &ZonedDateTime) -> Option<Invitation> {
        let (file, owner) = (self.mail.get(message.key)?.0, &self.calendar.owner);
        let mailed = file.mailed().filter(|mailed| mailed.method != Method::Reply)?;
        mailed.organiser.as_ref().filter(|one| !owner.has(&one.email))?;
        let copy = self.copy_of(mailed);
        let theirs = copy.filter(|(series, _)| series.is_organised_by(mailed.organiser.as_ref()));
        let calendar =
            copy.map(|(_, origin)| &origin.calendar).or(self.calendar.calendars.first().map(|(one, _)| &one.id))?;
        let origin = Origin { key: EventKey(mailed.uid.as_str().into()), version: 0, calendar: calendar.clone() };
        // A cancellation need not repeat the times.
        let series =
            mailed.series.as_ref().or(theirs.map(|(series, _)| series).filter(|_| mailed.method == Method::Cancel))?;
        let mut event = series.next(now, &origin, owner)?;

        // An answer to other times is none to these.
        let stored = theirs.map(|(_, origin)| self.calendar.occurrences(&origin.key, &event.start, &event.end));
        let stored = stored.into_iter().flatten().find(|one| (&one.start, &one.end) == (&event.start, &event.end));
        event.answer = match stored {
            Some(stored) => stored.answer,
            None => self.has_declined(&event, series).then_some(Attendance::Declined),
        };
        event.alarms.clear();
        if let Some((series, origin)) = theirs.filter(|_| mailed.method == Method::Cancel) {
            let due = event.occurrence.filter(|_| !mailed.occurrences(now).is_empty());
            let off = due.and_then(|due| series.occurrence(due, now, origin, owner));
            // What is called off is best told as the calendar has it.
            event = off.map_or(event.clone(), |off| Event { key: event.key, version: 0, repeat: None, ..off });
        }
        Some(Invitation {
            event,
            message: message.key,
            scope: mailed.scope(),
            cancelled: mailed.method == Method::Cancel,
            stored: copy.map(|(_, origin)| origin.key.clone()),
            is_news: theirs.is_some_and(|(series, _)| mailed.is_later_than(series)),
        })
    }

    /// A declined event is not in the calendar, so only the answer that was sent tells of it.
    fn has_declined(&self, event: &Event, series: &Series) -> bool {
        let sent = self
            .mail
            .about(&event.id)
            .filter(|(file, one)| one.folder == Folder::Sent && has_method(file, &[Method::Reply]));
        let words = sent.filter_map(|(file, one)| Some((file.mailed()?, one.date))).flat_map(|(reply, date)| {
            let guests = reply.words.iter().filter(|word| word.is_about(event, series)).flat_map(|word| &word.guests);
            guests.map(move |(_, answer)| (date, *answer == Some(Attendance::Declined)))
        });
        words.max().is_some_and(|(_, declines)| declines)
    }

    pub(super) fn open_invitations(&self, now: &ZonedDateTime) -> Vec<Invitation> {
        let is_word = |(file, message): &(&MailFile, &Message)| {
            has_method(file, &[Method::Request, Method::Cancel])
                && !matches!(message.folder, Folder::Trash | Folder::Junk | Folder::Sent | Folder::Drafts)
        };
        let is_to_come =
            |file: &MailFile| file.topic.as_ref().is_some_and(|topic| topic.over >= now.timestamp().as_second());
        let mut found = Vec::new();
        for uid in
            self.mail.events().filter(|uid| self.mail.about(uid).filter(is_word).any(|(file, _)| is_to_come(file)))
        {
            let words =
                self.mail.about(uid).filter(is_word).filter_map(|(file, message)| Some((file.mailed()?, message)));
            let mut words: Vec<_> = words.map(|(mailed, message)| (mailed, message, mailed.occurrences(now))).collect();
            words.sort_by_key(|(mailed, ..)| std::cmp::Reverse(mailed.revision()));
            let organiser = |mailed: &Mailed| mailed.organiser.as_ref().map(|one| one.email.to_lowercase());
            let mut seen = HashSet::new();
            words.retain(|(mailed, _, occurrences)| seen.insert((organiser(mailed), occurrences.clone())));
            // A word on one occurrence is replaced by a later one on the whole series.
            let is_replaced = |one: &Mailed| {
                let replaces = |all: &Mailed| organiser(all) == organiser(one) && all.revision().1 > one.revision().1;
                words.iter().any(|(all, _, occurrences)| occurrences.is_empty() && replaces(all))
            };
            let standing =
                words.iter().filter(|(mailed, _, occurrences)| occurrences.is_empty() || !is_replaced(mailed));
            found.extend(standing.filter_map(|(_, message, _)| self.mailed_invitation(message, now)));
        }
        found.retain(|one| one.event.end > *now);
        found.sort_by_cached_key(|one| (one.event.order(), one.message));
        found
    }

    /// Gives the user's own events the answers that their guests have mailed. No file is changed by that.
    pub(super) fn with_replies(&self, mut events: Vec<Event>) -> Vec<Event> {
        for event in events.iter_mut().filter(|event| event.organiser.is_none() && !event.attendees.is_empty()) {
            let replies = self
                .mail
                .about(&event.id)
                .filter(|(file, one)| one.folder != Folder::Junk && has_method(file, &[Method::Reply]));
            let replies: Vec<_> = replies.filter_map(|(file, message)| Some((file.mailed()?, &message.from))).collect();
            let Some((series, _)) = replies.first().and_then(|_| self.calendar.series(&event.key)) else { continue };
            for email in event.attendees.iter().map(|guest| guest.email.to_lowercase()) {
                // Nobody answers for another.
                let own = replies.iter().filter(|(_, from)| from.email.eq_ignore_ascii_case(&email));
                let words =
                    own.flat_map(|(reply, _)| reply.words.iter().rev()).filter(|word| word.is_about(event, series));
                let mut guests =
                    words.flat_map(|word| &word.guests).filter(|(one, _)| one.email.eq_ignore_ascii_case(&email));
                let Some(answer) = guests.next().and_then(|(_, answer)| *answer) else { continue };
                match event.responses.iter().position(|(other, _)| *other == email) {
                    Some(_) if self.settings.server_tells => {}
                    Some(at) => event.responses[at].1 = answer,
                    None => event.responses.push((email, answer)),
                }
            }
        }
        events
    }
}
