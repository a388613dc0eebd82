//! What the assistant is likely to do with a program. No world is looked at, so chance stands in for what it holds.

use fastrand::Rng;

use crate::language::Act::{self, *};
use crate::language::{Expr, Situation};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Events,
    Mail,
    People,
    Draft,
}

/// Whether a draft is in front.
pub fn is_writing(act: Act) -> bool {
    matches!(act, AskedRecipient | AskedBody | ProposedSend)
}

fn is_waiting(act: Act) -> bool {
    act.is_asking() || matches!(act, ProposedCreate | ProposedChange | ProposedDelete | ProposedOther | ProposedSend)
}

/// The situation after a turn with this program.
pub fn after(before: Situation, program: &Expr, random: &mut Rng) -> Situation {
    let steps = match (program.head(), program.args()) {
        ("do", steps) | ("each", [_, steps @ ..]) => steps,
        ("if", [_, branches @ ..]) => match branches.get(usize::from(random.u8(..3) == 0)) {
            Some(branch) => branch.args(),
            None => return Situation { act: Idle, ..before },
        },
        _ => {
            let act = act(before, program, random);
            return Situation { act, draft: is_writing(act) || (before.draft && !matches!(act, Sent | DroppedDraft)) };
        }
    };
    // A plan waits as a whole, whatever its last step is.
    let (mut now, mut waits) = (before, None);
    for step in steps {
        now = after(now, step, random);
        let act = if now.act == Filed && step.head() != "confirm" { ProposedOther } else { now.act };
        waits = Some(act).filter(|&act| is_waiting(act) && waits != Some(ProposedSend)).or(waits);
    }
    Situation { act: waits.unwrap_or(now.act), ..now }
}

fn act(before: Situation, request: &Expr, random: &mut Rng) -> Act {
    let (was, luck) = (before.act, random.f32());
    let object = request.args().first();
    let kind = object.map_or(Kind::Events, |object| kind(object, was));
    let or_else = |usual: Act, rare: &[Act]| rare.get((luck / 0.07) as usize).copied().unwrap_or(usual);
    let named = object.is_some_and(|object| object.text().is_some() || object.head() == "event");
    let or_which = |usual: Act| if named { or_else(usual, &[AskedWhich, AskedWhich]) } else { usual };
    let has_body = request.value("body").is_some_and(|body| body.head() != "gist");
    let filing = if object.is_some_and(is_several) { ProposedOther } else { or_else(Filed, &[Idle]) };
    match (request.head(), kind) {
        ("show", Kind::Events) => ShowedEvents,
        ("show", Kind::People) => or_which(ShowedPeople),
        ("show", Kind::Mail) | ("read" | "save" | "open", _) => ShowedMail,
        ("refine" | "more", _) if matches!(was, ShowedEvents | ShowedFreeTime | ShowedMail | ShowedPeople) => was,
        ("free", _) => ShowedFreeTime,
        ("create" | "copy", _) if request.has("with") => or_else(ProposedCreate, &[AskedWhich, AskedWhen]),
        ("create" | "copy", _) => or_else(ProposedCreate, &[AskedWhen]),
        ("change", _) if matches!(was, AskedName | AskedAddress) && !before.draft => ChangedContact,
        ("change", Kind::Draft) if was == AskedRecipient => or_else(AskedBody, &[ProposedSend; 5]),
        ("change", Kind::Draft) if was == AskedBody && !has_body => AskedBody,
        ("show" | "change", Kind::Draft) | ("resume" | "invite", _) => ProposedSend,
        ("change", _) if request.has("that") && matches!(was, ProposedCreate | AskedWhen) => ProposedCreate,
        ("change", _) if request.args().len() == 1 => AskedWhen,
        ("change" | "swap" | "split" | "merge" | "accept" | "decline" | "tentative", _) => or_which(ProposedChange),
        ("delete", Kind::Events) => or_which(ProposedDelete),
        ("delete", Kind::Draft) => DroppedDraft,
        ("delete", Kind::People) | ("new-folder" | "cannot", _) => ProposedOther,
        ("delete" | "archive" | "restore" | "flag" | "unflag" | "junk" | "move" | "snooze", _) => filing,
        ("mark-read" | "mark-unread", _) => filing,
        ("compose" | "forward", _) if !request.has("to") => AskedRecipient,
        ("compose", _) if has_body => or_else(ProposedSend, &[AskedWhich, AskedAddress]),
        ("compose" | "reply" | "reply-all", _) if !has_body => AskedBody,
        ("forward" | "reply" | "reply-all", _) => ProposedSend,
        ("save-contact", _) if !request.has("of") && !request.has("name") => AskedName,
        ("save-contact", _) if request.has("name") && request.args().len() == 1 => AskedAddress,
        ("save-contact", _) => or_else(ChangedContact, &[ProposedOther; 5]),
        ("confirm" | "send", _) if was == ProposedSend => Sent,
        ("confirm", _) if matches!(was, ProposedCreate | ProposedChange | ProposedDelete) => ChangedCalendar,
        ("confirm", _) if was == ProposedOther => or_else(Filed, &[ChangedContact; 3]),
        ("send", _) if before.draft && !was.is_asking() => ProposedSend,
        ("discard", _) if is_waiting(was) && !is_writing(was) => DroppedProposal,
        ("discard", _) if before.draft => DroppedDraft,
        ("undo", _) => Undid,
        ("pick", _) if before.draft => ProposedSend,
        ("pick", _) => random.choice([ProposedCreate, ProposedChange, ProposedDelete, ShowedPeople]).unwrap_or(Idle),
        ("confirm" | "send" | "thanks" | "again", _) if is_waiting(was) => was,
        _ => Idle,
    }
}

/// What a request is about. A reference is to whatever the last act put in play.
fn kind(object: &Expr, was: Act) -> Kind {
    match (object.head(), was) {
        ("draft", _) => Kind::Draft,
        ("event" | "calendars", _) => Kind::Events,
        ("mail" | "thread" | "original" | "attachments" | "folders" | "the", _) => Kind::Mail,
        ("except", _) => object.args().first().map_or(Kind::Mail, |all| kind(all, was)),
        ("that" | "those" | "it" | "nth" | "final" | "numbers" | "rest" | "other" | "following" | "preceding", _) => {
            match was {
                _ if is_writing(was) && object.head() == "that" => Kind::Draft,
                ShowedMail | Filed | Sent | ProposedOther => Kind::Mail,
                ShowedPeople | ChangedContact => Kind::People,
                _ => Kind::Events,
            }
        }
        _ => Kind::People,
    }
}

fn is_several(messages: &Expr) -> bool {
    matches!(messages.head(), "those" | "numbers" | "rest" | "except" | "thread")
        || messages.has("all")
        || messages.has("top")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::program;

    #[test]
    fn the_usual_act_follows_each_turn_of_a_conversation() {
        let mut now = Situation::default();
        for (text, act, draft) in [
            ("(compose)", AskedRecipient, true),
            (r#"(change that (to "Jo"))"#, AskedBody, true),
            ("(show mail)", ShowedMail, true),
            ("(archive those)", ProposedOther, true),
            ("(confirm)", Filed, true),
            (r#"(do (change draft (body "hi")) (flag that))"#, ProposedSend, true),
            ("(send)", Sent, false),
            ("(do (create (on friday)) (show event))", ProposedCreate, false),
            ("(discard)", DroppedProposal, false),
        ] {
            let (request, expected) = (program(text).unwrap(), Situation { act, draft });
            let hits = (0..100).filter(|&seed| after(now, &request, &mut Rng::with_seed(seed)) == expected);
            assert!(hits.count() > 50, "{text}");
            now = expected;
        }
    }
}
