//! What Tab makes of the end of the line: a command, a contact, a folder or a file.

use std::path::Path;

use super::prompt::Prompt;
use crate::assistant::{COMMANDS, view};
use crate::ui::text;
use crate::world::World;

const MAX_OPTIONS: usize = 200;

/// The ways in which a line could end, while Tab goes through them.
pub struct Completion {
    /// Each with how much of the line stands before it.
    options: Vec<(usize, String)>,
    typed: String,
    pub at: usize,
}

impl Completion {
    pub fn new(line: &str, prompt: Option<Prompt>, world: &dyn World) -> Option<Self> {
        let people = || {
            world
                .people()
                .iter()
                .flat_map(|one| [&one.name].into_iter().chain(&one.nicknames).chain(&one.emails))
                .cloned()
        };
        let folders = || view::folders(world).into_iter().map(|folder| folder.name().to_owned());
        let after = |end: usize| line.len() - line[end..].trim_start().len();
        // A name may have spaces, so each of the last few words may be its start. The longest is tried first.
        let words = Vec::from_iter(line.rmatch_indices([' ', '\n', '"']).map(|(at, _)| at + 1).chain([0]).take(3));
        let starts = match prompt {
            Some(Prompt::Forward | Prompt::Compose) => vec![after(line.rfind(',').map_or(0, |at| at + 1))],
            Some(Prompt::Move | Prompt::Attach) => vec![after(0)],
            _ => words.into_iter().rev().filter(|start| *start < line.len()).collect(),
        };
        let fitting = |start: usize| {
            let stem = &line[start..];
            let names: Vec<String> = match prompt {
                Some(Prompt::Move) => folders().collect(),
                Some(Prompt::Forward | Prompt::Compose) => people().collect(),
                Some(Prompt::Attach) => files(stem),
                None if start == 0 && stem.starts_with('/') => {
                    COMMANDS.iter().filter_map(|(usage, _)| usage.split(' ').next()).map(String::from).collect()
                }
                None if line.starts_with("/export ") => files(stem),
                _ => people().chain(folders()).chain(files(stem)).collect(),
            };
            // A name fits by its start or, after those that do, by that of a later word.
            let plain = |words: &str| deunicode::deunicode(words).to_lowercase();
            let (stem, later) = (plain(stem), format!(" {}", plain(stem)));
            let (first, others): (Vec<_>, Vec<_>) = names.into_iter().partition(|name| plain(name).starts_with(&stem));
            let names = first.into_iter().chain(others.into_iter().filter(|name| plain(name).contains(&later)));
            let names = names.filter(|name| !name.contains(text::is_control));
            let mut options = Vec::from_iter(names.take(MAX_OPTIONS).map(|name| (start, name)));
            options.dedup();
            Some(options).filter(|options| !options.is_empty())
        };
        Some(Self { options: starts.into_iter().find_map(fitting)?, typed: line.to_owned(), at: 0 })
    }

    pub fn step(&mut self, by: isize) {
        self.at = (self.at as isize + by).rem_euclid(self.options.len() as isize) as usize;
    }

    pub fn line(&self) -> String {
        let (start, name) = &self.options[self.at];
        format!("{}{name}", &self.typed[..*start])
    }

    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.options.iter().map(|(_, name)| name.as_str())
    }
}

/// The entries of the directory that `stem` reaches into, written as it writes that.
fn files(stem: &str) -> Vec<String> {
    let (directory, name) = stem.split_at(stem.rfind('/').map_or(0, |at| at + 1));
    let path = match (directory.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => Path::new(".").join(directory),
    };
    let entry = |entry: std::fs::DirEntry| {
        let own = entry.file_name().into_string().ok().filter(|own| !own.starts_with('.') || name.starts_with('.'))?;
        Some(format!("{directory}{own}{}", if entry.path().is_dir() { "/" } else { "" }))
    };
    let mut files = Vec::from_iter(std::fs::read_dir(path).into_iter().flatten().flatten().filter_map(entry));
    files.sort();
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_contact_is_completed_from_any_word_of_their_name_with_or_without_accents() {
        let home = tempfile::tempdir().unwrap();
        let world = crate::store::Store::open(home.path(), &crate::assistant::tests::now()).unwrap();
        let completed = |line: &str| Completion::new(line, None, &world).map(|completion| completion.line());
        assert_eq!(completed("email Nair").as_deref(), Some("email Priya Nair"));
        assert_eq!(completed("lunch with tomas h").as_deref(), Some("lunch with Tomás Herrera"));
        assert_eq!(completed("file it under rece").as_deref(), Some("file it under Receipts"));
        assert_eq!(completed("/export rece"), None);
    }
}
