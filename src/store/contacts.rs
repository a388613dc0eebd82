//! Reads and edits vCards, versions 2.1 to 4.0.

use anyhow::Result;

use super::content::{self, Component, Property};
use super::shelf::Reading;
use super::text;
use crate::world::Person;

const MANAGER: [&str; 2] = ["X-EVOLUTION-MANAGER", "X-MS-MANAGER"];

pub fn parse(bytes: &[u8]) -> Result<Vec<Component>> {
    content::parse(bytes, "VCARD")
}

pub fn read(bytes: &[u8]) -> Result<Reading<Person>> {
    Ok((people(&parse(bytes)?).map(|(_, person)| person).collect(), Vec::new()))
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
    let company = card.get("ORG").and_then(|org| org.parts(Some(';')).into_iter().next());
    let names = [card.text("FN"), structured_name(card)].into_iter().chain(company);
    let name = names.chain(nicknames.iter().chain(&emails).chain(&phones).cloned()).find(filled)?;
    let by_content = || text::fingerprint(format!("{name}{emails:?}{phones:?}").as_bytes());
    let id = Some(card.text("UID")).filter(filled).unwrap_or_else(by_content);
    Some(Person { id, name, emails, nicknames, phones, manager: MANAGER.iter().map(|key| card.text(key)).find(filled) })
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

pub fn new_card(person: &Person) -> Result<Component> {
    let mut card = Component::new("VCARD", [Property::new("VERSION", &[], "3.0")]);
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
    identify(card, &after.id);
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
    if after.manager != before.manager {
        let key = MANAGER.into_iter().find(|key| card.get(key).is_some()).unwrap_or(MANAGER[0]);
        MANAGER.iter().for_each(|key| card.remove(key));
        card.properties.extend(after.manager.iter().map(|manager| property(key, manager)));
    }
    Ok(())
}
