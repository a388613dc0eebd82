//! Reads and edits vCards, versions 2.1 to 4.0.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;

use super::content::{self, Component, Property};
use super::shelf::Reading;
use super::text;
use crate::world::{CardKey, Person};

const MANAGER: [&str; 2] = ["X-EVOLUTION-MANAGER", "X-MS-MANAGER"];

pub fn parse(bytes: &[u8]) -> Result<Vec<Component>> {
    content::parse(bytes, "VCARD")
}

pub fn read(path: &Path, bytes: &[u8]) -> Result<Reading<Card>> {
    Ok((cards_in(path, &parse(bytes)?), Vec::new()))
}

pub struct Card {
    /// Its place among the file's components.
    pub index: usize,
    /// See [`id`].
    pub id: String,
    pub person: Person,
}

/// The people of a file, with their keys.
pub fn cards_in(path: &Path, cards: &[Component]) -> Vec<Card> {
    let mut twins = HashMap::new();
    let card = |(index, person): (usize, Person)| {
        let id = id(&cards[index], &person);
        let number = twins.entry(id.clone()).and_modify(|count| *count += 1).or_insert(0);
        let key = CardKey(format!("{:016x}/{number}/{id}", text::hash(path)).into());
        Card { index, id, person: Person { key: Some(key), ..person } }
    };
    people(cards).map(card).collect()
}

/// The UID, or else a mark of the content.
pub fn id(card: &Component, person: &Person) -> String {
    let Person { name, emails, phones, .. } = person;
    let by_content = || text::fingerprint(format!("{name}{emails:?}{phones:?}").as_bytes());
    Some(card.text("UID")).filter(|uid| !uid.is_empty()).unwrap_or_else(by_content)
}

/// Each person with the index of their card. Groups, and cards with nothing to go by, are left out.
pub fn people(cards: &[Component]) -> impl Iterator<Item = (usize, Person)> {
    cards.iter().enumerate().filter_map(|(index, card)| Some((index, person(card)?)))
}

fn person(card: &Component) -> Option<Person> {
    let is_group = ["KIND", "X-ADDRESSBOOKSERVER-KIND"].iter().any(|key| card.text(key).eq_ignore_ascii_case("group"));
    if card.name != "VCARD" || is_group {
        return None;
    }
    let filled = |text: &String| !text.is_empty();
    let (emails, phones, nicknames) = (values(card, "EMAIL"), values(card, "TEL"), values(card, "NICKNAME"));
    let company = card.get("ORG").and_then(|org| org.parts(Some(';')).into_iter().next()).unwrap_or_default();
    let names = [card.text("FN"), structured_name(card), company.clone()].into_iter();
    let name = names.chain(nicknames.iter().chain(&emails).chain(&phones).cloned()).find(filled)?;
    let office = office_at(card).map(|at| one_line(&card.properties[at])).unwrap_or_default();
    let manager = MANAGER.iter().map(|key| card.text(key)).find(filled);
    let (job, zone) = (card.text("TITLE"), card.text("TZ"));
    Some(Person { key: None, name, emails, nicknames, phones, manager, job, company, office, zone })
}

fn one_line(address: &Property) -> String {
    Vec::from_iter(address.parts(Some(';')).into_iter().filter(|part| !part.is_empty())).join(", ")
}

/// Which property is the work address, or else the first.
fn office_at(card: &Component) -> Option<usize> {
    let addresses =
        card.properties.iter().enumerate().filter(|(_, one)| one.name == "ADR" && !one_line(one).is_empty());
    addresses.min_by_key(|(_, one)| !one.is_marked("WORK")).map(|(at, _)| at)
}

fn structured_name(card: &Component) -> String {
    let parts = card.get("N").map(|name| name.parts(Some(';'))).unwrap_or_default();
    let (family, given, middle) = (0, 1, 2);
    let words =
        [given, middle, family].into_iter().filter_map(|index| parts.get(index)).filter(|part| !part.is_empty());
    words.cloned().collect::<Vec<_>>().join(" ")
}

fn values_of(property: &Property) -> Vec<String> {
    let mut values = match property.name.as_str() {
        "NICKNAME" => property.parts(Some(',')),
        "TEL" => vec![text::without_scheme(&property.text(), "tel:").to_owned()],
        _ => vec![text::without_scheme(&property.text(), "mailto:").to_owned()],
    };
    values.retain(|value| !value.is_empty() && (property.name != "EMAIL" || value.contains('@')));
    values
}

/// The preferred one first.
fn values(card: &Component, name: &str) -> Vec<String> {
    let rank = |property: &Property| match property.param("PREF") {
        Some(rank) => rank.parse().unwrap_or(1),
        None if property.is_marked("PREF") => 1,
        None => u8::MAX,
    };
    let mut properties: Vec<_> = card.all(name).collect();
    properties.sort_by_key(|property| rank(property));
    let mut values = Vec::new();
    for value in properties.into_iter().flat_map(values_of) {
        if !values.contains(&value) {
            values.push(value);
        }
    }
    values
}

pub fn new_card(id: &str, person: &Person) -> Result<Component> {
    let mut card = Component::new("VCARD", [Property::new("VERSION", &[], "3.0"), Property::from_text("UID", id)]);
    update(&mut card, &Person::default(), person)?;
    Ok(card)
}

/// Gives a card that has no UID the id that it is known by, which its content would not keep through an edit.
pub fn identify(card: &mut Component, id: &str) {
    if card.text("UID").is_empty() {
        card.set(Property::from_text("UID", id));
    }
}

/// Rewrites only the properties in which `after` differs from `before`.
pub fn update(card: &mut Component, before: &Person, after: &Person) -> Result<()> {
    for email in after.emails.iter().filter(|email| !before.emails.contains(email)) {
        text::checked_email(email)?;
    }
    identify(card, &id(card, before));
    // Only version 2.1 does not take UTF-8 for granted.
    let params: &[_] = if card.text("VERSION") == "2.1" { &[("CHARSET", "UTF-8")] } else { &[] };
    let property = |name: &str, value: &str| Property::new(name, params, &content::escape(value));

    if after.name != before.name || card.get("FN").is_none() {
        card.set(property("FN", &after.name));
    }
    if after.name != before.name {
        let (given, family) = after.name.rsplit_once(' ').unwrap_or((&after.name, ""));
        card.set(Property::new("N", params, &format!("{};{};;;", content::escape(family), content::escape(given))));
    }
    for (name, wanted) in [("EMAIL", &after.emails), ("TEL", &after.phones), ("NICKNAME", &after.nicknames)] {
        if values(card, name) == *wanted {
            continue;
        }
        let place = |value: &String| wanted.iter().position(|one| one == value);
        let stays = |old: &&Property| values_of(old).iter().all(|value| place(value).is_some());
        let mut properties: Vec<_> = card.all(name).filter(stays).cloned().collect();
        let kept: Vec<_> = properties.iter().flat_map(values_of).collect();
        properties.extend(wanted.iter().filter(|value| !kept.contains(value)).map(|value| property(name, value)));
        properties.sort_by_key(|property| values_of(property).first().and_then(place));
        card.replace(name, properties);
    }
    if after.job != before.job {
        card.replace("TITLE", (!after.job.is_empty()).then(|| property("TITLE", &after.job)));
    }
    if after.zone != before.zone {
        // Version 3.0 takes it for an offset unless told otherwise.
        let kind = (!after.zone.starts_with(['+', '-'])).then_some("text");
        card.replace("TZ", (!after.zone.is_empty()).then(|| property("TZ", &after.zone).with("VALUE", kind)));
    }
    if after.company != before.company {
        let units = card.get("ORG").map(|org| org.parts(Some(';')).split_off(1)).unwrap_or_default();
        let parts: Vec<_> = [&after.company].into_iter().chain(&units).map(|part| content::escape(part)).collect();
        card.replace("ORG", (!after.company.is_empty()).then(|| Property::new("ORG", params, &parts.join(";"))));
    }
    if after.office != before.office {
        let range = office_at(card).map_or(card.properties.len()..card.properties.len(), |at| at..at + 1);
        let street = format!(";;{};;;;", content::escape(&after.office));
        let address = Property::new("ADR", params, &street).with("TYPE", Some("WORK"));
        card.properties.splice(range, (!after.office.is_empty()).then_some(address));
    }
    if after.manager != before.manager {
        let key = MANAGER.into_iter().find(|key| card.get(key).is_some()).unwrap_or(MANAGER[0]);
        MANAGER.iter().for_each(|key| card.remove(key));
        card.properties.extend(after.manager.iter().map(|manager| property(key, manager)));
    }
    Ok(())
}
