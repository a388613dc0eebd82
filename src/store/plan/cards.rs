//! The changes of a plan that are to cards.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::Opened;
use crate::store::content::Component;
use crate::store::journal::Step;
use crate::store::{Store, contacts, text};
use crate::world::{CardKey, Person, Refusal};

/// A file's components, with a gap for each that is deleted, and what each card said before the plan and says now.
struct CardFile {
    components: Vec<Option<Component>>,
    people: HashMap<CardKey, (usize, Person, Person)>,
}

pub struct Cards<'a> {
    store: &'a Store,
    files: Opened<CardFile>,
    /// Filled when first wanted.
    paths: Option<HashMap<CardKey, PathBuf>>,
}

impl<'a> Cards<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self { store, files: Opened(BTreeMap::new()), paths: None }
    }

    fn paths(&mut self) -> &mut HashMap<CardKey, PathBuf> {
        let entry = |(path, card): (&Path, &contacts::Card)| Some((card.person.key.clone()?, path.to_owned()));
        self.paths.get_or_insert_with(|| self.store.contacts.items().filter_map(entry).collect())
    }

    pub fn add(&mut self, person: &Person) -> Result<()> {
        let (id, key) = (text::random_id(), person.key.clone().filter(|key| !self.paths().contains_key(key)));
        let people = key.iter().map(|key| (key.clone(), (0, person.clone(), person.clone()))).collect();
        let file = CardFile { components: vec![Some(contacts::new_card(&id, person)?)], people };
        let path = self.files.create(&self.store.contacts.folders[0], &id, "vcf", file);
        self.paths().extend(key.map(|key| (key, path)));
        Ok(())
    }

    /// Without an `after`, deletes the card.
    pub fn edit(&mut self, before: &Person, after: Option<&Person>) -> Result<()> {
        let key = before.key.as_ref().context(Refusal::Stale)?;
        let path = self.paths().get(key).context(Refusal::Stale)?.clone();
        let file = self.files.get(&path, |bytes| {
            let components = contacts::parse(bytes)?;
            let entry =
                |card: contacts::Card| Some((card.person.key.clone()?, (card.index, card.person.clone(), card.person)));
            let people = contacts::cards_in(&path, &components).into_iter().filter_map(entry).collect();
            Ok(CardFile { components: components.into_iter().map(Some).collect(), people })
        })?;
        let (index, first, current) = file.people.get_mut(key).context(Refusal::Stale)?;
        ensure!(first.has_details_of(before) || current.has_details_of(before), Refusal::Stale);
        let mut card = file.components[*index].take().context(Refusal::Stale)?;
        if let Some(after) = after {
            let old = current.clone();
            current.take_changes(before, after);
            contacts::update(&mut card, &old, current)?;
            file.components[*index] = Some(card);
        }
        Ok(())
    }

    pub fn steps(self) -> Vec<Step> {
        self.files.steps(|file| {
            Some(Vec::from_iter(file.components.iter().flatten().flat_map(Component::to_bytes)))
                .filter(|bytes| !bytes.is_empty())
        })
    }
}
