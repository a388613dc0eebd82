//! Answering invitations, and mailing ours. Each sends a message, so each is proposed first.

use super::clock::Clock;
use super::events::is_vague;
use super::plan::Plan;
use super::question::which;
use super::state::{Kind, is_reference};
use super::turn::{Step, Stop, Turn, fail, has_any, subject};
use super::wording::{count, full_addresses, quoted_title, short_address};
use super::{Draft, Item};
use crate::language::Expr;
use crate::world::{Attendance, Change, Event, Folder, Message, Scope};

#[derive(Debug, Clone)]
pub struct Invitation {
    event: Event,
    organiser: crate::world::Address,
    message: Option<String>,
    key: Option<crate::world::MessageKey>,
    answer: Option<Attendance>,
    cancelled: bool,
}

fn invitation_to(event: &Event) -> Option<Invitation> {
    let (organiser, answer) = (event.organiser.clone()?, event.answer);
    Some(Invitation { event: event.clone(), organiser, message: None, key: None, answer, cancelled: false })
}

pub const VERBS: [&str; 4] = ["accept", "decline", "tentative", "invite"];
/// How many of the newest invitations in the mail are searched for one that is named by its event.
const MAX_SEARCHED: usize = 100;

/// An answer, or an invitation of ours, as it would be sent.
#[derive(Debug, Clone)]
pub struct Notice {
    pub event: Event,
    pub message: Message,
    /// `None` for an invitation of ours.
    answers: Option<(Invitation, Attendance, Scope)>,
}

/// To do and done.
fn verbs(answer: Attendance) -> (&'static str, &'static str) {
    match answer {
        Attendance::Accepted => ("accept", "accepted"),
        Attendance::Tentative => ("tentatively accept", "tentatively accepted"),
        Attendance::Declined => ("decline", "declined"),
    }
}

impl Notice {
    pub fn change(self) -> Change {
        let Self { event, message, answers } = self;
        match answers {
            Some((invitation, answer, scope)) => {
                let letter = Some(super::draft::letter(message));
                Change::Answer {
                    event: Box::new(event),
                    mailed: invitation.key,
                    answer,
                    scope,
                    note: String::new(),
                    letter,
                }
            }
            None => Change::Tell {
                event: Box::new(event),
                notice: crate::world::Notice::Request,
                letter: super::draft::letter(message),
            },
        }
    }

    /// Whether it puts the user in the event.
    pub fn attends(&self) -> bool {
        self.answers.as_ref().is_some_and(|(_, answer, _)| *answer != Attendance::Declined)
    }

    pub fn describe(&self, clock: Clock, done: bool) -> String {
        let verb = |(to_do, did)| if done { did } else { to_do };
        let (what, to) =
            (format!("{} {}", quoted_title(&self.event), clock.when(&self.event)), full_addresses(&self.message.to));
        let reach = match (self.event.occurrence, &self.answers) {
            (None, _) => "",
            (_, Some((_, _, Scope::Occurrence))) => " (this time only)",
            (_, Some((Invitation { message: Some(_), .. }, ..))) => " (and any repeats that it names)",
            _ => " (the whole series)",
        };
        match &self.answers {
            None => format!("{} {to} to {what}{reach} by mail", verb(("invite", "invited"))),
            Some((_, answer, _)) => {
                let place = if self.attends() { "it in" } else { "it out of" };
                format!("{} {what}{reach}, keeping {place} your calendar and answering {to}", verb(verbs(*answer)))
            }
        }
    }
}

impl Turn<'_> {
    pub fn invitation(&mut self, request: &Expr) -> Step {
        let target = subject(request);
        let answer = match request.head() {
            "accept" => Attendance::Accepted,
            "tentative" => Attendance::Tentative,
            "decline" => Attendance::Declined,
            _ => return self.send_invitations(target),
        };
        let invitations = self.invitations(target)?;
        self.focus_on_events(&Vec::from_iter(invitations.iter().map(|one| one.event.clone())));
        for invitation in invitations {
            let (event, did) = (invitation.event.clone(), verbs(answer).1);
            if invitation.cancelled {
                return fail(format!("{} has been called off, so there is nothing to answer.", quoted_title(&event)));
            }
            let whole = invitation.message.is_some() || target.has("series");
            let label =
                if answer == Attendance::Tentative { "Tentative".into() } else { super::wording::capitalised(did) };
            let mut message = self.letter(Draft {
                to: vec![invitation.organiser.clone()],
                subject: format!("{label}: {}", event.title),
                body: format!("{} has {did} {}.", short_address(self.world.user()), self.for_others(&event)),
                ..Draft::default()
            });
            message.references.extend(invitation.message.clone());
            let answers = Some((invitation, answer, if whole { Scope::Series } else { Scope::Occurrence }));
            self.propose(Plan::Notice(Box::new(Notice { event, message, answers })));
        }
        Ok(())
    }

    fn send_invitations(&mut self, target: &Expr) -> Step {
        let events = self.target_events(target)?;
        self.focus_on_events(&events);
        for event in events {
            let title = quoted_title(&event);
            if let Some(theirs) = invitation_to(&event) {
                return fail(format!(
                    "{} organises {title}, and only they can invite to it.",
                    short_address(&theirs.organiser)
                ));
            }
            if event.attendees.is_empty() {
                return fail(format!("Nobody else is invited to {title}. Add someone first."));
            }
            let message = self.letter(Draft {
                to: event.attendees.clone(),
                subject: format!("Invitation: {}", event.title),
                body: format!("{} invites you to {}.", short_address(self.world.user()), self.for_others(&event)),
                ..Draft::default()
            });
            self.propose(Plan::Notice(Box::new(Notice { event, message, answers: None })));
        }
        Ok(())
    }

    fn invitation_in(&self, message: &Message, now: &jiff::ZonedDateTime) -> Option<Invitation> {
        let found = self.world.invitation_in(message, now)?;
        let (key, message) = (Some(message.key), Some(message.id.clone()));
        Some(Invitation { key, message, cancelled: found.cancelled, ..invitation_to(&found.event)? })
    }

    fn letter(&self, draft: Draft) -> Message {
        draft.message(self.world.user(), self.clock.now)
    }

    /// An event for a reader who may be in another time zone.
    fn for_others(&self, event: &Event) -> String {
        let zone = if event.all_day { String::new() } else { event.start.strftime(" (%Z)").to_string() };
        format!("{} {}{zone}", quoted_title(event), self.clock.when(event))
    }

    /// The invitations that a request means, and at least one.
    fn invitations(&self, target: &Expr) -> Step<Vec<Invitation>> {
        let (focus, now) = (&self.state.focus, self.clock.now);
        let in_mail =
            |messages: &[&Message]| Vec::from_iter(messages.iter().filter_map(|one| self.invitation_in(one, now)));
        let several = target.head() == "those" || has_any(target, &["all", "top"]);
        let found = match (self.chosen(target), target.head(), focus.kind) {
            (Some([Item::Message(_), ..]), ..) => return self.some(in_mail(&self.find_messages(target)?)),
            (Some(_), ..) => return self.in_calendar(target),
            (_, "mail", _) => {
                let open = self.open_invitations();
                let messages = open.iter().filter_map(|one| self.message(one.message.as_deref()?)).collect();
                let fitting = self.fitting_messages(target, messages)?;
                let fitting = &fitting[..if target.has("latest") { fitting.len().min(1) } else { fitting.len() }];
                // One that has been answered can be answered again.
                let found = in_mail(fitting);
                if found.is_empty() {
                    in_mail(&self.find_messages(target)?).into_iter().take(1).collect()
                } else {
                    found
                }
            }
            (_, "event", _) => {
                let mut open = self.open_invitations();
                let fitting = self.among(target, open.iter().map(|one| one.event.clone()).collect())?;
                open.retain(|one| fitting.contains(&one.event));
                if open.is_empty() || (is_vague(target) && focus.kind == Some(Kind::Events)) {
                    return self.in_calendar(target).or_else(|stop| self.declined(target, stop));
                }
                open
            }
            (_, _, Some(Kind::Events)) if is_reference(target) => {
                return self.in_calendar(target).or_else(|stop| self.declined(target, stop));
            }
            (_, head, kind) => {
                let is_shown = kind == Some(Kind::Messages) || !is_reference(target);
                let shown = if is_shown { in_mail(&self.find_messages(target)?) } else { Vec::new() };
                if shown.is_empty() && head == "that" { self.open_invitations() } else { shown }
            }
        };
        if found.len() < 2 || several {
            return self.some(found);
        }
        let messages = found.iter().filter_map(|one| self.message(one.message.as_deref()?));
        which("Which invitation do you mean?", target, messages.cloned().map(Item::Message))
    }

    fn some(&self, found: Vec<Invitation>) -> Step<Vec<Invitation>> {
        if found.is_empty() { fail("I can't find an invitation to answer there.") } else { Ok(found) }
    }

    fn in_calendar(&self, target: &Expr) -> Step<Vec<Invitation>> {
        let invitation = |event: &Event| match invitation_to(event) {
            Some(invitation) => Ok(invitation),
            None => fail(format!("{} is not an invitation: nobody else organises it.", quoted_title(event))),
        };
        self.target_events(target)?.iter().map(invitation).collect()
    }

    /// An event that was declined, or is only proposed, is not in the calendar, but its invitation is in the mail.
    fn declined(&self, target: &Expr, stop: Stop) -> Step<Vec<Invitation>> {
        let Stop::Fail(_) = stop else { return Err(stop) };
        let mut mailed = self.mailed_invitations();
        let meant = match is_reference(target) {
            true => self.state.focus.events.referred(target),
            false => self.among(target, mailed.iter().map(|one| one.event.clone()).collect())?,
        };
        mailed.retain(|one| meant.iter().any(|event| event.id == one.event.id));
        if mailed.len() == 1 { Ok(mailed) } else { Err(stop) }
    }

    /// The newest word on each event that is still to come.
    fn mailed_invitations(&self) -> Vec<Invitation> {
        let kept = self.world.messages().iter().filter(|one| matches!(one.folder, Folder::Inbox | Folder::Archive));
        let mut found: Vec<Invitation> = Vec::new();
        for new in kept.filter_map(|one| self.invitation_in(one, self.clock.now)).take(MAX_SEARCHED) {
            if !found.iter().any(|newer| super::events::is_same(&newer.event, &new.event)) {
                found.push(new);
            }
        }
        found.retain(|one| !one.cancelled && one.event.end > *self.clock.now);
        found
    }

    fn open_invitations(&self) -> Vec<Invitation> {
        self.mailed_invitations().into_iter().filter(|one| one.answer.is_none()).collect()
    }

    /// What to say of the invitation that a message brings, if it brings one.
    pub fn about_invitation(&self, message: &Message) -> Option<String> {
        let Invitation { event, organiser, answer, cancelled, .. } = self.invitation_in(message, self.clock.now)?;
        let (who, what) = (short_address(&organiser), self.clock.event_line(&event));
        if cancelled {
            return Some(format!("\nThis says that {who} has called off {what}. I have not changed your calendar."));
        }
        let clashes = self.clashes(&event).into_iter().filter(|other| other.id != event.id);
        let clashes: String =
            clashes.take(5).map(|other| format!(" It clashes with {}.", quoted_title(&other))).collect();
        let next = answer.map_or("You can accept or decline it, or say maybe.".into(), |answer| {
            format!("You have {} it.", verbs(answer).1)
        });
        Some(format!("\nAn invitation from {who} to {what}.{clashes} {next}"))
    }

    /// What to add once changes are made, where mail really leaves the machine.
    pub fn after_sending(&mut self, plans: &[Plan], sends: bool) {
        let Some(delay) = self.world.send_delay() else { return };
        if sends || plans.iter().any(|plan| matches!(plan, Plan::Notice(_))) {
            self.say(match delay.as_secs() as usize {
                0 => "It is leaving the outbox now.".into(),
                seconds => {
                    format!("It leaves the outbox in {}; until then, \"undo\" stops it.", count(seconds, "second"))
                }
            });
        }
        let has_guests = |plan: &Plan| matches!(plan, Plan::Event(plan) if !plan.event.attendees.is_empty() && invitation_to(&plan.event).is_none());
        if plans.iter().any(has_guests) {
            self.say("I haven't told the attendees; \"send the invitations\" will do that.");
        }
    }
}
