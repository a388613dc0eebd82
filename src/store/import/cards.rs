//! Adds cards to the contacts, unless they are there.

use std::collections::HashSet;

use anyhow::Result;

use super::{Imported, Source};
use crate::store::config::Config;
use crate::store::contacts::{self, Card};
use crate::store::content::Component;
use crate::store::shelf::Shelf;
use crate::store::text;
use crate::world::Person;

pub struct Known {
    shelf: Shelf<Card>,
    /// Each card's UID, and its `mark`.
    ids: HashSet<String>,
}

/// What a card without a UID is known by. Namesakes differ in some of this.
fn mark(person: &Person) -> String {
    let Person { name, emails, phones, office, company, job, .. } = person;
    let work = if [office, company, job].iter().all(|one| one.is_empty()) {
        String::new()
    } else {
        format!("{office}|{company}|{job}")
    };
    text::fingerprint(format!("{name}{emails:?}{phones:?}{work}").as_bytes())
}

impl Known {
    pub fn open(config: &Config) -> Self {
        let mut shelf = Shelf::new(config.contacts.clone(), "vcf");
        shelf.refresh(contacts::read, &mut Vec::new());
        Self { ids: shelf.items().flat_map(|(_, card)| [card.id.clone(), mark(&card.person)]).collect(), shelf }
    }

    pub fn add(&mut self, source: &Source, mut cards: Vec<Component>, imported: &mut Imported) -> Result<()> {
        let mut people = Vec::from_iter(contacts::people(&cards)).into_iter().peekable();
        for (index, card) in cards.iter_mut().enumerate() {
            let Some((_, person)) = people.next_if(|(at, _)| *at == index) else {
                imported.note(source, &format!("skipped card {}: it is a group, or has no name or address", index + 1));
                continue;
            };
            let id = Some(card.text("UID")).filter(|uid| !uid.is_empty()).unwrap_or_else(|| mark(&person));
            if imported.contacts.count(self.ids.insert(id.clone())) {
                self.ids.insert(mark(&person));
                contacts::identify(card, &id);
                super::write(&self.shelf.unused_path(&id), &card.to_bytes())?;
            }
        }
        Ok(())
    }
}
