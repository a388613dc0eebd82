//! Who is told of a change to the calendar, and in what words.

use super::draft::fresh_id;
use super::find::Context;
use super::plan::{Action, Plan, Rsvp};
use super::wording::{self, capitalised, quoted_title, short_address};
use crate::world::{Address, Attendance, Event, Letter, Notice, Scope};

/// A message to the guests of an event.
pub struct Telling {
    pub event: Event,
    pub notice: Notice,
    pub letter: Letter,
}

fn letter(cx: Context, to: Vec<Address>, subject: String, text: String) -> Letter {
    Letter { id: fresh_id(cx.world.user()), date: cx.clock.now.timestamp(), to, subject, text, ..Letter::default() }
}

/// An event for a reader who may be in another time zone.
fn for_others(cx: Context, event: &Event) -> String {
    let zone = if event.all_day { String::new() } else { event.start.strftime(" (%Z)").to_string() };
    format!("{} {}{zone}", quoted_title(event), cx.clock.when(event))
}

/// The text has all that the attached event gives away, so that the user sees it first.
fn request(cx: Context, event: &Event, label: &str, verb: &str) -> Telling {
    let rule = event.repeat.as_ref().map(|rule| wording::rule(rule, cx.clock)).unwrap_or_default();
    let details = [("Repeats", &rule), ("Place", &event.location), ("Link", &event.link), ("Notes", &event.notes)];
    let details: String =
        details.iter().filter(|(_, text)| !text.is_empty()).map(|(name, text)| format!("\n{name}: {text}")).collect();
    let text = format!("{} {verb} {}.{details}", short_address(cx.world.user()), for_others(cx, event));
    let letter = letter(cx, cx.with_names(event).attendees, format!("{label}: {}", event.title), text);
    Telling { event: event.clone(), notice: Notice::Request, letter }
}

fn cancellation(cx: Context, event: &Event, scope: Scope, to: Vec<Address>, verb: &str) -> Telling {
    let text =
        format!("{} {verb} {}{}.", short_address(cx.world.user()), for_others(cx, event), wording::reach(event, scope));
    Telling {
        event: event.clone(),
        notice: Notice::Cancel(scope),
        letter: letter(cx, to, format!("Cancelled: {}", event.title), text),
    }
}

/// What of an event its guests have.
fn shared(event: &Event) -> impl PartialEq {
    (&event.title, &event.start, &event.end, &event.location, &event.notes, &event.repeat, &event.attendees)
}

/// The guests whom the calendar's server will tell, where that is its job.
pub fn told_by_server(cx: Context, action: &Action) -> Vec<Address> {
    let guests = |event: &Event| if event.organiser.is_none() { cx.with_names(event).attendees } else { Vec::new() };
    match action {
        _ if !cx.clock.settings.server_tells => Vec::new(),
        Action::Event(edit) if edit.before.as_ref().is_none_or(|before| shared(before) != shared(&edit.event)) => {
            let mut all = guests(&edit.event);
            super::find::people::add_addresses(&mut all, edit.before.iter().flat_map(guests));
            all
        }
        Action::Delete(event, _) => guests(event),
        Action::Answer(rsvp) => cx.with_names(&rsvp.event).organiser.into_iter().collect(),
        _ => Vec::new(),
    }
}

/// What we mail for one action. Guests hear of a change only once the user has invited them.
pub fn tellings(cx: Context, plan: &Plan, action: &Action) -> Vec<Telling> {
    let is_ours = |event: &Event| event.invited && event.organiser.is_none() && !cx.clock.settings.server_tells;
    let mut all = Vec::new();
    match action {
        Action::Invite(event) => {
            // A later step may have changed it again.
            let planned = plan.version_of(&super::focus::Identity::of_event(event));
            all.extend(planned.unwrap_or(Some(event)).map(|event| request(cx, event, "Invitation", "invites you to")));
        }
        Action::Delete(event, scope) if is_ours(event) => {
            all.push(cancellation(cx, event, *scope, cx.with_names(event).attendees, "has called off"));
        }
        Action::Event(edit)
            if let Some(before) =
                edit.before.as_ref().filter(|before| is_ours(before) && shared(before) != shared(&edit.event)) =>
        {
            let stays = |guest: &Address| {
                edit.event.attendees.iter().any(|other| other.email.eq_ignore_ascii_case(&guest.email))
            };
            let removed = cx.with_names(before).attendees.into_iter().filter(|guest| !stays(guest)).collect();
            all.push(cancellation(cx, before, edit.scope, removed, "has taken you off"));
            if !plan.actions().iter().any(|other| matches!(other, Action::Invite(event) if event.key == before.key)) {
                all.push(request(cx, &edit.event, "Updated", "has changed"));
            }
        }
        _ => {}
    }
    all.retain(|telling| !telling.letter.to.is_empty());
    all
}

/// To do and done.
pub fn verbs(answer: Attendance) -> (&'static str, &'static str) {
    match answer {
        Attendance::Accepted => ("accept", "accepted"),
        Attendance::Tentative => ("tentatively accept", "tentatively accepted"),
        Attendance::Declined => ("decline", "declined"),
    }
}

/// `None` if the server answers for us.
pub fn answer(cx: Context, rsvp: &Rsvp) -> Option<Letter> {
    let (event, did) = (cx.with_names(&rsvp.event), verbs(rsvp.answer).1);
    let label = if rsvp.answer == Attendance::Tentative { "Tentative".into() } else { capitalised(did) };
    let text = format!("{} has {did} {}.\n\n{}", short_address(cx.world.user()), for_others(cx, &event), rsvp.note);
    let mut letter =
        letter(cx, vec![event.organiser.clone()?], format!("{label}: {}", event.title), text.trim_end().to_owned());
    letter.references.extend(rsvp.mailed.and_then(|key| cx.message(key)).map(|message| message.id.clone()));
    Some(letter).filter(|_| !cx.clock.settings.server_tells)
}

/// Every message that a plan sends, in order.
pub fn outgoing(cx: Context, plan: &Plan) -> Vec<Letter> {
    let letters = |action: &Action| match action {
        Action::Send(id) => {
            cx.drafts.iter().filter(|draft| draft.id == *id).map(|draft| draft.letter(cx.clock)).collect()
        }
        Action::Answer(rsvp) => answer(cx, rsvp).into_iter().collect(),
        _ => tellings(cx, plan, action).into_iter().map(|telling| telling.letter).collect::<Vec<_>>(),
    };
    plan.actions().iter().flat_map(letters).collect()
}
