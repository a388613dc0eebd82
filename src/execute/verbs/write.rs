//! Starting, editing, keeping and taking up drafts.

use std::sync::Arc;

use super::fill::{fill, settled};
use super::{Work, targets};
use crate::execute::answer::Answer;
use crate::execute::draft::{Draft, Origin, parts_of};
use crate::execute::find::people::{self, add_addresses, owns};
use crate::execute::find::{self, Context};
use crate::execute::focus::{Kind, Thing, things};
use crate::execute::plan::{Action, MAX_LETTERS};
use crate::execute::question::{Step, Stop, fail};
use crate::execute::wording::one_line;
use crate::language::Act;
use crate::language::request::{Body, Filter, FolderName, Patch, Set, Words, Writing};
use crate::world::{Address, Folder, Message, MessageKey};

fn prefixed(prefix: &str, subject: &str) -> String {
    let has = subject.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix));
    one_line(if has { subject.to_owned() } else { format!("{prefix} {subject}") }.trim())
}

/// The last draft that the plan sends.
pub fn in_front<'a>(cx: Context<'a>) -> Option<&'a Draft> {
    let id = cx.plan.drafts().next_back()?;
    cx.drafts.iter().find(|draft| draft.id == id)
}

/// Whether a request to write goes on with the draft in front: it supplies what that lacks, or is about the same message.
pub fn continues(cx: Context, writing: &Writing, patch: &Patch) -> bool {
    let Some(open) = in_front(cx) else { return false };
    let is_about = |set: &Set, original: &Message| {
        *set == Set::That || find::one(cx, set, Kind::Messages).is_ok_and(|one| one == Thing::Message(original.key))
    };
    let is_listed = |who| {
        people::everyone(cx, who).is_ok_and(|all| all.iter().all(|person| open.to.iter().any(|to| owns(person, to))))
    };
    let keeps_body = open.body.is_empty() || patch.body.is_none();
    match (writing, &open.origin) {
        (Writing::New, _) if patch.is_empty() => open.body.is_empty() && open.to.is_empty(),
        (Writing::New, _) => {
            patch.to.is_empty() || (keeps_body && (open.to.is_empty() || patch.to.iter().all(is_listed)))
        }
        (Writing::Reply(set) | Writing::ReplyAll(set), Origin::Reply(original))
        | (Writing::Forward(set), Origin::Forward(original)) => is_about(set, original),
        (Writing::Reply(set), _) => *set == Set::That && !open.has_body() && patch.body.is_some(),
        (Writing::Forward(set), _) => *set == Set::That && cx.focus.kind != Some(Kind::Messages),
        (Writing::ReplyAll(_), _) => false,
    }
}

pub fn write(cx: Context, work: &mut Work, writing: &Writing, patch: &Patch) -> Step {
    if let Some(open) = in_front(cx).filter(|_| cx.revising && continues(cx, writing, patch)) {
        let mut draft = open.clone();
        // "Just to her" and "make that reply all" keep what was dictated.
        if let (Writing::Reply(_) | Writing::ReplyAll(_), Origin::Reply(original)) = (writing, &open.origin) {
            let (narrow, wide) = (reply_to(cx, original, false), reply_to(cx, original, true));
            let is_wide = matches!(writing, Writing::ReplyAll(_));
            if is_wide || (&draft.to, &draft.cc) == (&wide.to, &wide.cc) && patch.body.is_none() {
                Draft { to: draft.to, cc: draft.cc, .. } = if is_wide { wide } else { narrow };
            }
        }
        return edit(cx, work, open, draft, patch);
    }
    let (Writing::Reply(set) | Writing::ReplyAll(set) | Writing::Forward(set)) = writing else {
        return start(cx, work, Draft::new(cx.world.user()), patch);
    };
    let is_forward = matches!(writing, Writing::Forward(_));
    // With an event or a person in view and no message, there is only someone to write to.
    let has_none = |kind| cx.focus.of(kind).current.is_empty();
    if !is_forward && *set == Set::That && has_none(Kind::Messages) && !has_none(Kind::People) {
        return start(cx, work, Draft::new(cx.world.user()), &Patch { to: vec![Set::Them], ..patch.clone() });
    }
    let found = match set.is_plural() && !matches!(set, Set::Thread(_)) {
        true => targets(cx, work, set, Kind::Messages),
        false if let Set::Thread(_) = set => {
            find::find(cx, set, None).map(|found| found.things.into_iter().take(1).collect())
        }
        false => find::one(cx, set, Kind::Messages).map(|one| vec![one]),
    };
    let originals = match (found, set.filter()) {
        // With nothing of theirs to answer, the user still wants to write to them.
        (Err(Stop::Fail(why)), Some(filter))
            if !is_forward && !filter.from.is_empty() && filter.words.is_none() && filter.subject.is_none() =>
        {
            work.answers.push(Answer::remark(format!("{why} This is a new message.")));
            return start(cx, work, Draft::new(cx.world.user()), &Patch { to: filter.from.clone(), ..patch.clone() });
        }
        (found, _) => found?,
    };
    work.turn_to(cx, originals.clone());
    for original in originals.iter().filter_map(|thing| cx.message(thing.message()?)).take(MAX_LETTERS + 1) {
        let draft = match is_forward {
            true => Draft {
                subject: prefixed("Fwd:", &original.subject),
                attachments: parts_of(original),
                origin: Origin::Forward(Arc::new(original.clone())),
                ..Draft::new(cx.world.user())
            },
            false => reply_to(cx, original, matches!(writing, Writing::ReplyAll(_))),
        };
        work.focus.original = Some(original.key);
        start(cx, work, draft, patch)?;
    }
    Ok(())
}

fn reply_to(cx: Context, original: &Message, to_all: bool) -> Draft {
    let is_other = |address: &&Address| !address.email.is_empty() && !cx.is_own(address);
    let mut to = match (is_other(&&*original.from), original.reply_to.is_empty()) {
        // Replying to one's own message writes to the same people again.
        (false, true) => original.to.to_vec(),
        (true, true) => vec![Address::clone(&original.from)],
        (_, false) => original.reply_to.to_vec(),
    };
    let mut cc = Vec::new();
    if to_all {
        add_addresses(&mut to, original.to.iter().filter(is_other).cloned());
        let is_new = |address: &&Address| !to.iter().any(|to| to.email.eq_ignore_ascii_case(&address.email));
        add_addresses(&mut cc, original.cc.iter().filter(is_other).filter(is_new).cloned());
    }
    let references = original.references.iter().chain([&original.id]).filter(|id| !id.is_empty()).cloned().collect();
    let (subject, origin) = (prefixed("Re:", &original.subject), Origin::Reply(Arc::new(original.clone())));
    Draft { to, cc, subject, references, origin, ..Draft::new(cx.world.user()) }
}

fn start(cx: Context, work: &mut Work, mut draft: Draft, patch: &Patch) -> Step {
    fill(cx, work, patch, &mut draft, true)?;
    put_in_front(cx, work, draft);
    Ok(())
}

/// `draft` is `old` with any edits so far.
fn edit(cx: Context, work: &mut Work, old: &Draft, mut draft: Draft, patch: &Patch) -> Step {
    fill(cx, work, patch, &mut draft, false)?;
    if draft != *old {
        draft.previous = Some(Arc::new(old.clone()));
    }
    put_in_front(cx, work, draft);
    Ok(())
}

/// Edits the draft in front, or else the latest. The plan's other drafts follow suit if the answer is one that they are
/// waiting for too, or if they say the same and it is the words that change.
pub fn edit_latest(cx: Context, work: &mut Work, patch: &Patch) -> Step {
    let planned = Vec::from_iter(cx.plan.drafts().filter_map(|id| cx.drafts.iter().find(|draft| draft.id == id)));
    let asking = planned.iter().find(|draft| !draft.is_complete());
    let Some(main) = asking.or(planned.last()).copied().cloned().or_else(|| latest(cx)) else {
        return fail("There is no draft to change.");
    };
    let readdresses = !(patch.to.is_empty() && patch.with.is_empty() && patch.without.is_empty());
    let follows = |other: &Draft| match readdresses {
        true => !main.has_recipient() && !other.has_recipient() && other.gaps == main.gaps,
        false => other.body == main.body && other.gist == main.gist && other.gaps == main.gaps,
    };
    for other in planned.into_iter().filter(|other| other.id != main.id && follows(other)) {
        edit(cx, work, other, other.clone(), patch)?;
    }
    edit(cx, work, &main, main.clone(), patch)
}

/// The last that was open, or else the newest in Drafts.
fn latest(cx: Context) -> Option<Draft> {
    cx.drafts
        .last()
        .cloned()
        .or_else(|| opened(cx, cx.messages().find(|message| message.folder == Folder::Drafts)?.key))
}

fn opened(cx: Context, key: MessageKey) -> Option<Draft> {
    cx.drafts.iter().find(|draft| draft.file == Some(key)).cloned().or_else(|| {
        let message = cx.message(key).filter(|message| message.folder == Folder::Drafts)?;
        let answers = message.references.last().and_then(|id| cx.messages().find(|other| other.id == *id));
        Some(Draft::from_file(message, answers, cx.world.user(), cx.clock))
    })
}

/// The draft that a set names. A search looks in Drafts.
pub fn named(cx: Context, set: Option<&Set>) -> Step<Draft> {
    let in_drafts = |filter: Filter| Set::Mail(Box::new(Filter { folder: Some(FolderName::Drafts), ..filter }));
    let is_in_view = || {
        cx.focus
            .of(Kind::Messages)
            .current
            .iter()
            .any(|thing| thing.message().and_then(|key| opened(cx, key)).is_some())
    };
    let set = match set {
        Some(Set::Mail(filter)) if !(Filter { folder: None, ..(**filter).clone() }).is_bare() => {
            in_drafts(Filter { to: [&filter.to[..], &filter.from].concat(), from: Vec::new(), ..(**filter).clone() })
        }
        Some(Set::The(words)) => in_drafts(Filter::described(words)),
        None | Some(Set::That) if cx.focus.kind == Some(Kind::Messages) && is_in_view() => Set::That,
        None | Some(Set::Draft | Set::That | Set::Mail(_)) => {
            return latest(cx).map_or_else(|| fail("There is no draft."), Ok);
        }
        Some(set) => set.clone(),
    };
    let found = find::targets(cx, &set, Kind::Messages)?.first().and_then(Thing::message);
    found.and_then(|key| opened(cx, key)).map_or_else(|| fail("That is not a draft."), Ok)
}

pub fn edit_named(cx: Context, work: &mut Work, set: &Set, patch: &Patch) -> Step {
    let draft = named(cx, Some(set))?;
    edit(cx, work, &draft, draft.clone(), patch)
}

/// `resume`, and `send` of a draft that the last reply did not show.
pub fn resume(cx: Context, work: &mut Work, set: Option<&Set>) -> Step {
    if set.is_none_or(Set::is_pronoun) && !cx.plan.is_empty() {
        return Ok(());
    }
    put_in_front(cx, work, named(cx, set)?);
    Ok(())
}

pub fn take_up(cx: Context, work: &mut Work, key: MessageKey) -> Step {
    opened(cx, key).into_iter().for_each(|draft| put_in_front(cx, work, draft));
    Ok(())
}

pub fn keep(work: &mut Work) -> Step {
    let planned: Vec<String> = work.plan.drafts().map(String::from).collect();
    let latest = work.drafts.last().map(|draft| draft.id.clone()).filter(|_| planned.is_empty());
    if work.drafts.is_empty() {
        return fail("There is no draft to keep.");
    }
    work.plan.revise(|action| Some(action).filter(|action| !matches!(action, Action::Send(_))));
    for draft in
        work.drafts.iter_mut().filter(|draft| planned.contains(&draft.id) || latest.as_ref() == Some(&draft.id))
    {
        draft.is_kept = true;
        work.answers
            .push(Answer::Remark(format!("I've kept {} in Drafts. Nothing was sent.", draft.name()), Some(Act::Idle)));
    }
    Ok(())
}

pub fn put_in_front(cx: Context, work: &mut Work, draft: Draft) {
    work.focus.mention(things(cx.cards(&draft.to)));
    if !work.plan.drafts().any(|id| id == draft.id) {
        work.plan.add(Action::Send(draft.id.clone()));
    }
    work.drafts.retain(|other| other.id != draft.id);
    work.drafts.push(Draft { is_kept: false, ..draft });
}

/// A `pick` while a draft asks who is meant, or for what it lacks.
pub fn pick(cx: Context, work: &mut Work, asking: &Draft, choice: &Set) -> Step {
    let patch = match choice.name() {
        Some(text) if asking.gaps.is_empty() && asking.has_recipient() && !asking.has_body() => {
            Patch { body: Some(Body::Words(Words::Text(text.into()))), ..Patch::default() }
        }
        None if asking.gaps.is_empty() || settled(cx, &asking.gaps[0], choice)?.is_empty() => {
            return work.tell(Answer::remark("That isn't one of them."));
        }
        _ => Patch { to: vec![choice.clone()], ..Patch::default() },
    };
    edit_latest(cx, work, &patch)
}

/// Whether a set names the draft that the plan sends.
pub fn is_in_front(cx: Context, set: &Set) -> bool {
    let is_draft = set.is_pronoun()
        || *set == Set::Draft
        || set.filter().is_some_and(|filter| filter.folder == Some(FolderName::Drafts));
    in_front(cx).is_some_and(|front| {
        set.is_pronoun() || (is_draft && named(cx, Some(set)).is_ok_and(|draft| draft.id == front.id))
    })
}
