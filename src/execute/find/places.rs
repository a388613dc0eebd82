//! Folders, calendars and files by the names that people give them.

use super::Context;
use super::words::{Wanted, best, words};
use crate::execute::question::{Asks, Step, ask};
use crate::language::request::FolderName;
use crate::world::{Calendar, Folder, LocalFile};

/// The usual folders, by what else they are called.
const SPECIAL: [(Folder, &str); 6] = [
    (Folder::Inbox, "inbox"),
    (Folder::Sent, "sent"),
    (Folder::Drafts, "drafts draft"),
    (Folder::Archive, "archive archived"),
    (Folder::Trash, "trash bin deleted"),
    (Folder::Junk, "junk spam"),
];

/// Those whose names have all the words: the one with no other words, if there is one.
fn called<T>(said: &str, generic: &str, named: impl IntoIterator<Item = (String, T)>) -> Vec<T> {
    let wanted = Wanted::new(said, generic, "").or_trimmings();
    let score = |name: &str| {
        let (fit, own) =
            (wanted.fit(&[(1.0, &words(name))]), Wanted::new(name.rsplit('/').next().unwrap_or(name), generic, ""));
        let bonus = f32::from(name.eq_ignore_ascii_case(said)) + f32::from(own.core.len() == wanted.core.len());
        if name == said {
            9.0
        } else if fit.is_whole && fit.share >= 0.8 {
            fit.share + bonus
        } else {
            0.0
        }
    };
    best(named.into_iter().map(|(name, item)| (score(&name), item)).collect())
}

/// The folder of that name, or `None` if there is none.
pub fn existing_folder(cx: Context, name: &FolderName) -> Step<Option<Folder>> {
    let said = match name {
        FolderName::Inbox | FolderName::Away => return Ok(Some(Folder::Inbox)),
        FolderName::Sent => return Ok(Some(Folder::Sent)),
        FolderName::Archive => return Ok(Some(Folder::Archive)),
        FolderName::Trash => return Ok(Some(Folder::Trash)),
        FolderName::Drafts => return Ok(Some(Folder::Drafts)),
        FolderName::Junk => return Ok(Some(Folder::Junk)),
        FolderName::Own(said) => said,
    };
    let name = cx.word(said);
    let own = cx.world.folders().into_iter().chain(cx.plan.new_folders().cloned());
    let mut found = called(name, "folder label", own.map(|folder| (folder.name().to_owned(), folder)));
    if found.len() > 1 {
        let names = found.iter().map(|folder| folder.name().to_owned()).collect();
        return ask(format!("Which folder do you mean by {name}?"), Asks::Word(name.to_owned(), names));
    }
    let is_special = |(_, names): &&(Folder, &str)| names.split(' ').any(|special| words(name) == [special]);
    Ok(found.pop().or_else(|| SPECIAL.iter().find(is_special).map(|(folder, _)| folder.clone())))
}

pub fn folder(cx: Context, name: &FolderName) -> Step<Folder> {
    match (existing_folder(cx, name)?, name) {
        (Some(folder), _) => Ok(folder),
        (None, name) => {
            let name = if let FolderName::Own(name) = name { cx.word(name) } else { "" };
            let names = cx.world.folders().iter().map(|folder| folder.name().to_owned()).collect();
            ask(format!("You have no folder called {name}. Which do you mean?"), Asks::Word(name.to_owned(), names))
        }
    }
}

pub fn calendar(cx: Context, said: &str) -> Step<Calendar> {
    let (name, all) = (cx.word(said), cx.world.calendars());
    let mut found =
        called(name, "calendar cal diary", all.iter().map(|calendar| (calendar.name.clone(), calendar.clone())));
    let names =
        |calendars: &[Calendar]| Asks::Word(name.to_owned(), calendars.iter().map(|one| one.name.clone()).collect());
    match found.len() {
        0 => ask(format!("You have no calendar called {name}. Which do you mean?"), names(&all)),
        1 => Ok(found.remove(0)),
        _ => ask(format!("Which calendar do you mean by {name}?"), names(&found)),
    }
}

/// A file to attach, or `None` if there is none of that name.
pub fn file(cx: Context, said: &str) -> Step<Option<LocalFile>> {
    let name = cx.word(said);
    let mut found = cx.world.files_named(name);
    if found.len() > 1 {
        let paths = found.iter().take(12).map(|file| file.path.display().to_string()).collect();
        return ask(format!("Which file do you mean by {name}?"), Asks::Word(name.to_owned(), paths));
    }
    Ok(found.pop())
}
