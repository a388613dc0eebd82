//! Filing mail, making folders, and saving and opening attachments.

use super::{Work, fill, targets};
use crate::execute::answer::Answer;
use crate::execute::find::words::unquoted;
use crate::execute::find::{self, Context, places};
use crate::execute::focus::{Kind, Thing, distinct};
use crate::execute::plan::{Action, Filing, MAX_TOUCHED};
use crate::execute::question::{Step, Stop, fail, which};
use crate::execute::wording::{self, one_line};
use crate::language::Act;
use crate::language::request::{self as said, Filter, FolderName, Set, Test};
use crate::world::{Folder, Message};

const MAX_FOLDER_BYTES: usize = 200;

pub fn file(cx: Context, work: &mut Work, filing: &said::Filing, set: &Set) -> Step {
    // "My unread mail" is all of it.
    let all_unread = set.filter().filter(|filter| filter.has(&Test::Unread) && filter.order.is_none());
    let all_unread = all_unread.map(|filter| Set::Mail(Box::new(Filter { all: true, ..filter.clone() })));
    let found = targets(cx, work, all_unread.as_ref().unwrap_or(set), Kind::Messages)?;
    if found.len() > MAX_TOUCHED {
        return fail(format!("That is {} messages, and the limit for one request is {MAX_TOUCHED}.", found.len()));
    }
    if found.is_empty() {
        return Ok(());
    }
    let filing = match filing {
        said::Filing::Move(name) => Filing::MoveTo(folder_for(cx, work, name)?),
        said::Filing::Flag(flagged) => Filing::Flagged(*flagged),
        said::Filing::Unread(unread) => Filing::Unread(*unread),
        said::Filing::Snooze(timing) => Filing::Snoozed(fill::later(cx, timing, "Until when?")?),
    };
    let mut messages: Vec<&Message> = found.iter().filter_map(|thing| cx.message(thing.message()?)).collect();
    let is_several = messages.len() > 1;
    // Moving a search's or a thread's mail leaves what the user wrote, and archiving leaves what they have filed.
    if matches!(filing, Filing::MoveTo(_) | Filing::Snoozed(_))
        && (set.filter().is_some() || matches!(set, Set::Thread(_)))
    {
        let is_filed = |folder: &Folder| filing == Filing::MoveTo(Folder::Archive) && matches!(folder, Folder::Own(_));
        let moves =
            |message: &&Message| !matches!(message.folder, Folder::Sent | Folder::Drafts) && !is_filed(&message.folder);
        if messages.iter().any(moves) {
            messages.retain(moves);
        }
    }
    messages.retain(|message| filing.changes(message));
    work.turn_to(cx, found);
    if messages.is_empty() {
        let what = wording::filing(cx.clock, &filing, if is_several { "them" } else { "it" }, false);
        return work
            .tell(Answer::Remark(format!("There is no need to {what}: that is so already."), Some(Act::ShowedMail)));
    }
    work.plan.needs_yes |= is_several;
    work.plan.add(Action::File(filing, messages.into_iter().cloned().collect()));
    Ok(())
}

/// The folder of that name, which the plan makes if there is none.
fn folder_for(cx: Context, work: &mut Work, name: &FolderName) -> Step<Folder> {
    match (places::existing_folder(cx, name)?, name) {
        (None, FolderName::Own(name)) => make(cx, work, name),
        (Some(Folder::Sent | Folder::Drafts), _) => fail("Mail can't be moved into Sent or Drafts."),
        (folder, _) => Ok(folder.unwrap_or(Folder::Inbox)),
    }
}

fn make(cx: Context, work: &mut Work, name: &str) -> Step<Folder> {
    let name = one_line(unquoted(cx.word(name)));
    if name.trim().is_empty() || name.len() > MAX_FOLDER_BYTES {
        return fail(format!("A folder needs a name, of at most {MAX_FOLDER_BYTES} bytes."));
    }
    let folder = Folder::Own(name.trim().into());
    work.plan.add(Action::NewFolder(folder.clone()));
    Ok(folder)
}

pub fn new_folder(cx: Context, work: &mut Work, name: &str) -> Step {
    let same = places::existing_folder(cx, &FolderName::Own(name.to_owned())).unwrap_or_default();
    match same.filter(|folder| !matches!(folder, Folder::Own(_)) || folder.name().eq_ignore_ascii_case(unquoted(name)))
    {
        Some(folder) => {
            work.tell(Answer::Remark(format!("You have a folder called {} already.", folder.name()), Some(Act::Idle)))
        }
        None => make(cx, work, name).map(drop),
    }
}

/// At least one. "It" is then their message.
fn parts(cx: Context, work: &mut Work, set: &Set) -> Step<Vec<Thing>> {
    let parts = find::targets(cx, set, Kind::Parts)?;
    if parts.is_empty() {
        return fail(find::nothing_found(cx, set, Kind::Parts));
    }
    work.focus.mention(parts.clone());
    work.turn_to(cx, distinct(parts.iter().filter_map(Thing::part).map(|part| Thing::Message(part.message))));
    Ok(parts)
}

pub fn save(cx: Context, work: &mut Work, set: &Set, directory: Option<&str>) -> Step {
    let saved = |action: &Action| if let Action::Save(_, path) = action { Some(path.clone()) } else { None };
    let mut taken: Vec<_> = work.plan.actions().iter().filter_map(saved).collect();
    let parts = parts(cx, work, set)?;
    let messages = distinct(parts.iter().filter_map(Thing::part).map(|part| Thing::Message(part.message)));
    work.plan.needs_yes |= messages.len() > 1;
    for part in parts.iter().filter_map(Thing::part) {
        let path = cx
            .world
            .place_for(directory.map(unquoted), &part.name, &taken)
            .map_err(|why| Stop::Fail(why.to_string()))?;
        taken.push(path.clone());
        work.plan.add(Action::Save(part, path));
    }
    Ok(())
}

pub fn open(cx: Context, work: &mut Work, set: &Set) -> Step {
    let found = parts(cx, work, set)?;
    match found.first().and_then(Thing::part) {
        Some(part) if found.len() == 1 => work.plan.add(Action::Open(part)),
        _ => return which("Which attachment do you mean?", set, found),
    }
    Ok(())
}
