//! A plan in words, before a yes and after it.

use super::things::{self, *};
use super::{Reply, offer};
use crate::execute::Status;
use crate::execute::answer::PAGE;
use crate::execute::clock::Clock;
use crate::execute::draft::{Draft, Gap, Origin};
use crate::execute::find::Context;
use crate::execute::find::people::which_person;
use crate::execute::focus::{self, Thing};
use crate::execute::notices::{self, verbs};
use crate::execute::plan::{Action, EventEdit, Filing, Plan};
use crate::language::Act;
use crate::world::{Address, Attachment, Attendance, CalendarId, Event, Folder, Letter, Person, Scope};

/// How many steps of a plan are spelled out. Every message that it sends is, however many.
const MAX_SPELLED: usize = 100;

const WHILE_RUNNING: &str = "if attendant is running then, or else the next time that it starts";

/// What filing does to `what`, or has done, as a clause.
pub fn filing(clock: Clock, filing: &Filing, what: &str, done: bool) -> String {
    let (to_do, did, rest) = match filing {
        Filing::MoveTo(Folder::Archive) => ("archive", "archived", String::new()),
        Filing::MoveTo(Folder::Trash) => ("move", "moved", " to the trash".into()),
        Filing::MoveTo(Folder::Inbox) => ("move", "moved", " back to the inbox".into()),
        Filing::MoveTo(folder) => ("move", "moved", format!(" to {}", one_line(folder.name()))),
        Filing::Flagged(true) => ("flag", "flagged", String::new()),
        Filing::Flagged(false) => ("unflag", "unflagged", String::new()),
        Filing::Unread(true) => ("mark", "marked", " as unread".into()),
        Filing::Unread(false) => ("mark", "marked", " as read".into()),
        Filing::Snoozed(until) => ("snooze", "snoozed", format!(" until {}", clock.sent(*until))),
    };
    format!("{} {what}{rest}", if done { did } else { to_do })
}

fn calendar_name(cx: Context, event: &Event) -> Option<String> {
    let all = cx.memo.calendars(cx.world);
    all.iter().find(|one| one.id == event.calendar && all.len() > 1).map(|one| {
        match one.name.eq_ignore_ascii_case("calendar") {
            true => "your main calendar".to_owned(),
            false => format!("the calendar {}", one_line(&one.name)),
        }
    })
}

/// What differs, apart from the time. A new event differs from a blank one.
fn edits(cx: Context, before: &Event, after: &Event) -> Vec<String> {
    let only_in = |one: &[Address], other: &[Address]| {
        and(one.iter().filter(|guest| !other.contains(guest)).map(|guest| name_of(&cx.card(guest))))
    };
    let changed = |old: &str, new: &str, set: &str, cleared: &str| match new {
        _ if old == new => String::new(),
        "" => cleared.to_owned(),
        _ => format!("{set} {}", one_line(new)),
    };
    let notes = match after.notes.strip_prefix(&before.notes) {
        Some(added) => changed("", added.trim(), "with the note", ""),
        None => changed(&before.notes, &after.notes, "with the notes", "with no notes"),
    };
    let rule = |event: &Event| event.repeat.as_ref().map(|rule| things::rule(rule, cx.clock)).unwrap_or_default();
    let calendar = |event| calendar_name(cx, event).unwrap_or_default();
    let showing = |event: &Event| if event.transparent { "free" } else { "busy" };
    let edits = [
        changed(&quoted_title(before), &quoted_title(after), "renaming it to", ""),
        changed(&before.location, &after.location, "setting the place to", "with no place"),
        changed("", &only_in(&after.attendees, &before.attendees), "inviting", ""),
        changed("", &only_in(&before.attendees, &after.attendees), "taking off", ""),
        changed(&rule(before), &rule(after), "repeating", "no longer repeating"),
        changed(&alarms(before), &alarms(after), "with an alarm", "with no alarm"),
        changed(showing(before), showing(after), "showing you as", ""),
        changed(&calendar(before), &calendar(after), "in", ""),
        notes,
    ];
    edits.into_iter().filter(|edit| !edit.is_empty()).collect()
}

fn event_edit(cx: Context, edit: &EventEdit, done: bool) -> String {
    let (clock, after) = (cx.clock, &edit.event);
    let verb = |to_do, did| if done { did } else { to_do };
    let blank = Event {
        location: after.location.clone(),
        attendees: after.attendees.clone(),
        calendar: CalendarId("\0".into()),
        ..Event::new("", &after.title, after.start.clone(), after.end.clone())
    };
    let edits = edits(cx, edit.before.as_ref().unwrap_or(&blank), after);
    let edits = if edits.is_empty() { String::new() } else { format!(", {}", and(edits)) };
    let Some(before) = &edit.before else {
        return format!("{} {}{edits}", verb("add", "added"), clock.event_line(&cx.with_names(after)));
    };
    let (title, reach) = (quoted_title(before), reach(before, edit.scope));
    if !edit.moves() {
        return format!("{} {title} {}{reach}{edits}", verb("change", "changed"), clock.when(before));
    }
    let verb = if before.start == after.start { verb("change", "changed") } else { verb("move", "moved") };
    let bare = |event| clock.when(event).trim_start_matches("on ").to_owned();
    format!(
        "{verb} {title}{reach} to {} (instead of {}){edits}",
        bare(after).replacen("from ", "run from ", 1),
        bare(before)
    )
}

fn full_card(person: &Person) -> String {
    let nicknames = and(person.nicknames.clone());
    let manager = person.manager.clone().unwrap_or_default();
    let details = [
        ("also called ", &nicknames),
        ("", &role(person)),
        ("in ", &person.office),
        ("zone ", &person.zone),
        ("reporting to ", &manager),
    ];
    let details = details
        .into_iter()
        .filter(|(_, text)| !text.is_empty())
        .map(|(name, text)| format!(", {name}{}", one_line(text)));
    card_line(person) + &details.collect::<String>()
}

fn draft<'a>(cx: Context<'a>, id: &str) -> Option<&'a Draft> {
    cx.drafts.iter().find(|draft| draft.id == id)
}

/// What an action does, or has done, as a clause: "add ...", "added ...".
fn describe(cx: Context, action: &Action, done: bool) -> String {
    let (clock, verb) = (cx.clock, |(to_do, did): (&'static str, &'static str)| if done { did } else { to_do });
    match action {
        Action::Event(edit) => event_edit(cx, edit, done),
        Action::Delete(event, scope) => format!(
            "{} {}{}",
            verb(("delete", "deleted")),
            clock.event_line(&cx.with_names(event)),
            reach(event, *scope)
        ),
        Action::Answer(rsvp) => {
            let event = cx.with_names(&rsvp.event);
            let reach = if rsvp.mailed.is_some() && event.occurrence.is_some() {
                " (and any repeats that it names)"
            } else {
                reach(&event, rsvp.scope)
            };
            let place = if rsvp.answer == Attendance::Declined { "it out of" } else { "it in" };
            let note = if rsvp.note.is_empty() { String::new() } else { format!(" with the note \"{}\"", rsvp.note) };
            let (what, to) = (in_short(cx, &event.clone().into()), full_addresses(event.organiser.as_slice()));
            format!(
                "{} {what}{reach}, keeping {place} your calendar and answering {to}{note}",
                verb(verbs(rsvp.answer))
            )
        }
        Action::Invite(event) => {
            let (what, to) =
                (in_short(cx, &Thing::Event(event.clone())), full_addresses(&cx.with_names(event).attendees));
            format!("{} {to} to {what}{} by mail", verb(("invite", "invited")), reach(event, Scope::Series))
        }
        Action::File(how, messages) if let [one] = &messages[..] => filing(clock, how, &subject_and_sender(one), done),
        Action::File(how, messages) => filing(clock, how, &count(messages.len(), "message"), done),
        Action::NewFolder(folder) => {
            format!("{} a new folder called {}", verb(("make", "made")), one_line(folder.name()))
        }
        Action::Save(part, path) => {
            format!("{} {} as {}", verb(("save", "saved")), one_line(&part.name), one_line(&path.display().to_string()))
        }
        Action::Open(part) => format!("{} {}", verb(("open", "opened")), one_line(&part.name)),
        Action::Card(None, card) => format!("{} {} to your contacts", verb(("add", "added")), full_card(card)),
        Action::Card(Some(old), card) => {
            format!("{} the card of {} to read {}", verb(("update", "updated")), name_of(old), full_card(card))
        }
        Action::Forget(person) => format!("{} {} from your contacts", verb(("remove", "removed")), card_line(person)),
        Action::Send(id) => {
            let to = draft(cx, id)
                .map(|draft| full_addresses(if draft.to.is_empty() { &draft.bcc } else { &draft.to }))
                .unwrap_or_default();
            match draft(cx, id).and_then(|draft| draft.due) {
                Some(due) => format!("{} the message to {to} for {}", verb(("queue", "queued")), clock.sent(due)),
                None => format!(
                    "{} the message to {to}",
                    verb(("send", if cx.world.send_delay().is_some() { "queued" } else { "sent" }))
                ),
            }
        }
    }
}

/// What the user should know before agreeing.
fn remarks(cx: Context, plan: &Plan, action: &Action) -> Vec<String> {
    let clash = |event: &Event, scope: Scope| {
        let clashes = Vec::from_iter(cx.would_clash(event, scope).into_iter().map(Thing::from));
        (!clashes.is_empty())
            .then(|| format!("It clashes with {}.", some_of(clashes.iter().map(|other| in_short(cx, other)), 5)))
    };
    let mut lines = Vec::new();
    match action {
        Action::Event(edit) if edit.moves() => {
            lines.extend(
                edit.zone.as_ref().filter(|_| !edit.event.all_day).map(|zone| abroad(cx.clock, &edit.event, zone)),
            );
            lines.extend(clash(&edit.event, edit.scope));
            lines.extend((edit.event.end <= *cx.clock.now).then(|| "That is in the past.".to_owned()));
        }
        Action::Answer(rsvp) if rsvp.answer != Attendance::Declined => {
            lines.extend(clash(&Event { answer: None, ..rsvp.event.clone() }, Scope::Series))
        }
        Action::File(how, messages) => {
            if messages.len() > 1 {
                lines.extend(messages.iter().take(PAGE).map(|message| format!("- {}", cx.clock.message_line(message))));
                lines.extend(
                    messages.len().checked_sub(PAGE).filter(|more| *more > 0).map(|more| format!("and {more} more.")),
                );
            }
            lines.extend(
                matches!(how, Filing::Snoozed(_)).then(|| format!("It comes back to the inbox {WHILE_RUNNING}.")),
            );
        }
        _ => {}
    }
    let (by_server, tellings) = (notices::told_by_server(cx, action), notices::tellings(cx, plan, action));
    lines.extend(
        (!by_server.is_empty()).then(|| format!("Your calendar's server will tell {}.", full_addresses(&by_server))),
    );
    let event = action.event().filter(|_| !matches!(action, Action::Answer(_)));
    let is_shared = event.is_some_and(|event| event.organiser.is_some() || !event.attendees.is_empty());
    let is_invited = |other: &Action| matches!(other, Action::Invite(invited) if Some(&invited.key) == event.map(|event| &event.key));
    if is_shared
        && by_server.is_empty()
        && tellings.is_empty()
        && !plan.actions().iter().take(MAX_SPELLED).any(is_invited)
    {
        lines.push("Nobody will be mailed about it.".into());
    }
    lines.extend(tellings.iter().map(|telling| mailed(&telling.letter)));
    lines
}

fn mailed(letter: &Letter) -> String {
    format!("{} will be told: {}", full_addresses(&letter.to), letter.text)
}

/// The headers and, if it has one, the body.
fn shown_draft(cx: Context, draft: &Draft) -> String {
    let file = |attachment: &Attachment| match attachment {
        Attachment::File(file) => format!("{} ({})", file.path.display(), bytesize::ByteSize(file.size)),
        Attachment::Part(part) => part.name.clone(),
    };
    let headers = [
        ("To", full_addresses(&draft.to)),
        ("Cc", full_addresses(&draft.cc)),
        ("Bcc", full_addresses(&draft.bcc)),
        ("Subject", draft.subject.clone()),
        ("Attached", one_line(&Vec::from_iter(draft.attachments.iter().map(file)).join(", "))),
        ("Goes", draft.due.map(|due| format!("{}, {WHILE_RUNNING}", cx.clock.sent(due))).unwrap_or_default()),
    ];
    let filled = headers.into_iter().filter(|(_, value)| !value.is_empty());
    let mut lines: Vec<String> = filled.map(|(name, value)| format!("{name}: {value}")).collect();
    let text = Draft { origin: Origin::New, ..draft.clone() }.letter(cx.clock).text;
    lines.extend((draft.has_body() && !text.is_empty()).then(|| format!("\n{text}")));
    if let Origin::Forward(original) = &draft.origin {
        lines.push(format!("\nForwarding {}: {}", subject_and_sender(original), excerpt(&original.text)));
    }
    lines.join("\n")
}

/// Asks for what a draft lacks.
fn lacking(cx: Context, draft: &Draft) -> Reply {
    match draft.gaps.first() {
        Some(Gap { name, options, .. }) if options.is_empty() => Reply::asking(
            format!("I have no address for {name}. Give me one, or a contact's name."),
            Act::AskedRecipient,
        ),
        Some(gap) => offer(cx, &which_person(&gap.name, gap.options.len()), &focus::things(gap.options.clone())),
        None if !draft.has_recipient() => Reply::asking("Who should it go to?".into(), Act::AskedRecipient),
        None if draft.gist.is_empty() => {
            Reply::asking(format!("{}\nWhat should it say?", shown_draft(cx, draft)), Act::AskedBody)
        }
        None => Reply::asking(
            format!(
                "{}\nI don't write words of my own for \"{}\". What should it say?",
                shown_draft(cx, draft),
                draft.gist
            ),
            Act::AskedBody,
        ),
    }
}

/// The whole plan, to agree to, or else what one of its drafts lacks. `cx` sees the world as the plan would leave it.
pub fn proposal(cx: Context, plan: &Plan) -> Reply {
    if let Some(draft) = plan.drafts().filter_map(|id| draft(cx, id)).find(|draft| !draft.is_complete()) {
        return lacking(cx, draft);
    }
    let actions = plan.actions();
    let step = |(at, action): (usize, &Action)| match action {
        Action::Send(id) => Some(format!(
            "{}. Send this message:\n   {}",
            at + 1,
            shown_draft(cx, draft(cx, id)?).replace('\n', "\n   ")
        )),
        _ if at >= MAX_SPELLED
            && notices::tellings(cx, plan, action).is_empty()
            && !matches!(action, Action::Answer(_)) =>
        {
            None
        }
        _ => Some(
            [vec![format!("{}. {}.", at + 1, capitalised(&describe(cx, action, false)))], remarks(cx, plan, action)]
                .concat()
                .join("\n   "),
        ),
    };
    let text = match actions {
        [Action::Send(id)] => {
            format!("{}\n\nSend it?", draft(cx, id).map(|draft| shown_draft(cx, draft)).unwrap_or_default())
        }
        [action] => {
            [vec![format!("Shall I {}?", describe(cx, action, false))], remarks(cx, plan, action)].concat().join("\n")
        }
        _ => {
            let steps: Vec<String> = actions.iter().enumerate().filter_map(step).collect();
            let more = Some(actions.len() - steps.len())
                .filter(|more| *more > 0)
                .map(|more| format!("\nand {more} more like those."))
                .unwrap_or_default();
            let size =
                if plan.touched() > PAGE { format!(", which touch {} things", plan.touched()) } else { String::new() };
            format!("Shall I make these {} changes{size}?\n{}{more}", actions.len(), steps.join("\n"))
        }
    };
    let act = actions.iter().map(|action| action.acts().0).max_by_key(|act| *act == Act::ProposedSend);
    let mut reply = Reply { lines: vec![text], status: Status::Confirm, act, ..Reply::default() };
    reply.show(cx, &Vec::from_iter(actions.iter().flat_map(Action::things).take(MAX_SPELLED)));
    reply
}

/// A summary for the journal, and what to say once the plan has been carried out.
pub fn done(cx: Context, plan: &Plan) -> (String, Vec<String>) {
    let actions = plan.actions();
    let said: Vec<String> = actions.iter().take(PAGE).map(|action| describe(cx, action, true)).collect();
    let summary = if actions.len() > 3 { format!("made {}", count(actions.len(), "change")) } else { said.join("; ") };
    let mut lines: Vec<String> = said.iter().map(|line| capitalised(line) + ".").collect();
    lines.extend((actions.len() > PAGE).then(|| format!("And {} more.", actions.len() - PAGE)));
    let is_later = |action: &Action| match action {
        Action::Send(id) => draft(cx, id).is_some_and(|draft| draft.due.is_some()),
        _ => matches!(action, Action::File(Filing::Snoozed(_), _)),
    };
    if actions.iter().any(is_later) {
        lines.push(format!("That happens {WHILE_RUNNING}."));
    } else if let Some(delay) = cx.world.send_delay().filter(|_| !notices::outgoing(cx, plan).is_empty()) {
        lines.push(match delay.as_secs() as usize {
            0 => "It is leaving the outbox now.".into(),
            seconds => format!("It leaves the outbox in {}; until then, \"undo\" stops it.", count(seconds, "second")),
        });
    }
    let is_untold = |action: &Action| matches!(action, Action::Event(edit) if !edit.event.attendees.is_empty() && edit.event.organiser.is_none() && !edit.event.invited);
    let invites = cx.clock.settings.server_tells || actions.iter().any(|action| matches!(action, Action::Invite(_)));
    if cx.world.send_delay().is_some() && !invites && actions.iter().any(is_untold) {
        lines.push("I haven't told the attendees; \"send the invitations\" will do that.".into());
    }
    (summary, lines)
}
