//! `People` expressions as cards. Someone who is not a contact gets a card without an id.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use foldhash::fast::RandomState as Quick;

use super::Item;
use super::names::{Fit, Name, typed_address};
use super::question::which;
use super::turn::{Step, Turn, fail, subject};
use super::wording::{and, name_of};
use super::words::{keywords, unquoted, words};
use crate::language::Expr;
use crate::world::{Address, Folder, Person};

/// The best fits for a name among those who have no card. Finding them takes a pass over all mail.
pub type Strangers = RefCell<HashMap<String, (Option<Fit>, Vec<Person>)>>;

/// Who a name may mean.
pub struct Matches {
    pub people: Vec<Person>,
    pub sure: bool,
}

/// Who an expression means, for a request that can go on without knowing.
pub enum Who {
    Known(Vec<Person>),
    /// One of these, or, if there are none, someone with no known address.
    Unclear(Vec<Person>),
}

pub fn same_address(one: &str, other: &str) -> bool {
    one.eq_ignore_ascii_case(other)
}

pub fn owns(person: &Person, address: &Address) -> bool {
    person.emails.iter().any(|email| same_address(email, &address.email))
}

pub fn address_of(person: &Person) -> Option<Address> {
    person.emails.first().map(|email| Address { name: person.name.clone(), email: email.clone() })
}

/// Adds the addresses that the list lacks.
pub fn add_addresses(list: &mut Vec<Address>, more: impl IntoIterator<Item = Address>) {
    for address in more {
        if !list.iter().any(|other| same_address(&other.email, &address.email)) {
            list.push(address);
        }
    }
}

/// Those of the people who fit a name best.
pub fn best_fits<'a>(name: &Name, people: impl IntoIterator<Item = &'a Person>) -> (Option<Fit>, Vec<Person>) {
    let fits: Vec<(Fit, &Person)> = people.into_iter().filter_map(|one| Some((name.fit(one)?, one))).collect();
    let top = fits.iter().map(|(fit, _)| *fit).max();
    (top, by_name(fits.into_iter().filter(|(fit, _)| Some(*fit) == top).map(|(_, person)| person.clone()).collect()))
}

pub fn by_name(mut people: Vec<Person>) -> Vec<Person> {
    people.sort_by_cached_key(|person| (words(&person.name), person.emails.clone()));
    people.dedup();
    people
}

fn stranger(address: &Address) -> Person {
    Person { name: address.name.clone(), emails: vec![address.email.clone()], ..Person::default() }
}

impl Turn<'_> {
    pub fn is_user(&self, person: &Person) -> bool {
        owns(person, self.world.user())
    }

    /// The card of an address's owner, with that address first.
    pub fn card(&self, address: &Address) -> Person {
        let Some(card) = self.world.people().iter().find(|card| owns(card, address)) else { return stranger(address) };
        let mut card = card.clone();
        card.emails.sort_by_key(|email| !same_address(email, &address.email));
        card
    }

    pub fn cards(&self, addresses: &[Address]) -> Vec<Person> {
        addresses.iter().map(|address| self.card(address)).collect()
    }

    /// Everyone in the mail who has no card.
    fn correspondents(&self) -> Vec<Person> {
        let mut seen: HashSet<String> =
            self.world.people().iter().flat_map(|card| &card.emails).map(|email| email.to_lowercase()).collect();
        seen.insert(self.world.user().email.to_lowercase());
        let kept = self.world.messages().iter().filter(|message| message.folder != Folder::Trash);
        // Most addresses come up again and again, spelled alike, and the user's own most of all.
        let (mut spellings, own) = (HashSet::<_, Quick>::from_iter([""]), &self.world.user().email);
        kept.flat_map(|message| std::iter::once(&message.from).chain(&message.to).chain(&message.cc))
            .filter(|address| address.email != *own && spellings.insert(&address.email))
            .filter(|address| seen.insert(address.email.to_lowercase()))
            .map(stranger)
            .collect()
    }

    /// Contacts come before others in the mail, so that a sender can't take a contact's place by using their name.
    pub fn named(&self, text: &str) -> Matches {
        if let Some(email) = typed_address(text) {
            return Matches { people: vec![self.card(&Address { name: String::new(), email })], sure: true };
        }
        let me = self.card(self.world.user());
        let by_role = match keywords(text).join(" ").as_str() {
            "boss" | "manager" | "supervisor" => self.related("manager", &me),
            "me" | "myself" => vec![me],
            _ => Vec::new(),
        };
        if !by_role.is_empty() {
            return Matches { people: by_role, sure: true };
        }
        let name = Name::new(text);
        let (mine, others): (Vec<&Person>, Vec<&Person>) =
            self.world.people().iter().partition(|card| self.is_user(card));
        let sure = |fit: Option<Fit>| fit > Some(Fit::Doubtful);
        let (fit, contacts) = best_fits(&name, others);
        if sure(fit) {
            return Matches { people: contacts, sure: true };
        }
        let (own_fit, own) = best_fits(&name, mine);
        if sure(own_fit) {
            return Matches { people: own, sure: true };
        }
        let mut known = self.strangers.borrow_mut();
        let (fit, strangers) =
            known.entry(text.to_owned()).or_insert_with(|| best_fits(&name, &self.correspondents())).clone();
        Matches { people: if sure(fit) || contacts.is_empty() { strangers } else { contacts }, sure: sure(fit) }
    }

    fn chosen_people(&self, expr: &Expr) -> Option<Vec<Person>> {
        let person = |item: &Item| if let Item::Person(person) = item { Some(person.clone()) } else { None };
        self.chosen(expr).map(|items| items.iter().filter_map(person).collect())
    }

    /// The people of a text that lists several, as in "Ken, Ana and Bo", if each is beyond doubt.
    fn listed(&self, text: &str) -> Option<Vec<Person>> {
        let names = text.split([',', '&']).flat_map(|part| part.split(" and ")).filter(|name| !name.trim().is_empty());
        let names: Vec<&str> = names.collect();
        let only =
            |name: &&str| Some(self.named(name)).filter(|found| found.sure && found.people.len() == 1)?.people.pop();
        let mut people: Vec<Person> = names.get(1).and_then(|_| names.iter().map(only).collect())?;
        people.dedup();
        Some(people)
    }

    pub fn who(&self, expr: &Expr) -> Step<Who> {
        if let Some(people) = expr.text().and_then(|text| self.listed(text)) {
            return Ok(Who::Known(people));
        }
        match expr.text().filter(|_| self.chosen(expr).is_none()).map(|text| self.named(text)) {
            Some(Matches { people, sure }) if sure && people.len() == 1 => Ok(Who::Known(people)),
            Some(Matches { people, .. }) => Ok(Who::Unclear(people)),
            None => self.people(expr).map(Who::Known),
        }
    }

    /// Everyone an expression may mean, for a search.
    pub fn candidates(&self, expr: &Expr) -> Step<Vec<Person>> {
        let Some(text) = expr.text() else { return self.people(expr) };
        let (Matches { mut people, sure }, name) = (self.named(text), Name::new(text));
        people.retain(|person| sure || name.could_be(person));
        Ok(people)
    }

    /// Exactly who an expression means, and at least one.
    pub fn people(&self, expr: &Expr) -> Step<Vec<Person>> {
        if let Some(people) = self.chosen_people(expr) {
            return Ok(people);
        }
        let inner = subject(expr);
        let (people, lack) = match expr.head() {
            "me" => (vec![self.card(self.world.user())], String::new()),
            "them" => (self.state.focus.people.current.clone(), "I'm not sure who you mean.".into()),
            "contacts" => {
                let others = self.world.people().iter().filter(|card| !self.is_user(card));
                (by_name(others.cloned().collect()), "You have no contacts yet.".into())
            }
            "manager" | "reports" | "team" => {
                let heads = self.people(self.antecedent(inner))?;
                let related = heads.iter().flat_map(|head| self.related(expr.head(), head));
                let names = and(heads.iter().map(|head| if self.is_user(head) { "you".into() } else { name_of(head) }));
                (by_name(related.collect()), format!("Your contacts list no {} for {names}.", expr.head()))
            }
            "attendees" => {
                let events = if inner.has("all") { self.target_events(inner)? } else { vec![self.one_event(inner)?] };
                let people = events.iter().flat_map(|event| self.cards(&event.attendees));
                let titles = and(events.iter().map(|event| event.title.clone()));
                (by_name(people.collect()), format!("Nobody else is invited to {titles}."))
            }
            "sender" => (vec![self.card(&self.one_message(inner)?.from)], String::new()),
            "recipients" => {
                let message = self.one_message(inner)?;
                (by_name(self.cards(&[message.to, message.cc].concat())), "That message names no recipients.".into())
            }
            _ => {
                let text = unquoted(expr.text().unwrap_or_default());
                let Matches { people, sure } = self.named(text);
                if people.len() > 1 || (!sure && !people.is_empty()) {
                    return which(which_person(text, &people), expr, people.into_iter().map(Item::Person));
                }
                (people, format!("I don't know anyone called {text}."))
            }
        };
        if people.is_empty() { fail(lack) } else { Ok(people) }
    }

    /// In "Ken and his manager", `them` is Ken rather than whoever was shown before.
    fn antecedent<'e>(&'e self, expr: &'e Expr) -> &'e Expr {
        let named = ["with", "to", "cc"].into_iter().flat_map(|field| self.request.values(field));
        named.filter(|value| expr.head() == "them" && value.text().is_some()).last().unwrap_or(expr)
    }

    fn related(&self, relation: &str, person: &Person) -> Vec<Person> {
        let everyone = self.world.people();
        let under = |boss: &str| -> Vec<Person> {
            let boss = words(boss);
            let reports =
                everyone.iter().filter(|card| card.manager.as_deref().is_some_and(|name| words(name) == boss));
            reports.cloned().collect()
        };
        let reports = under(&person.name);
        match (relation, &person.manager) {
            ("manager", None) => Vec::new(),
            ("manager", Some(boss)) => {
                let card = everyone.iter().find(|card| words(&card.name) == words(boss));
                vec![card.cloned().unwrap_or_else(|| Person { name: boss.clone(), ..Person::default() })]
            }
            ("team", Some(boss)) if reports.is_empty() => {
                under(boss).into_iter().filter(|peer| peer.key != person.key).collect()
            }
            _ => reports,
        }
    }
}

pub fn which_person(name: &str, options: &[Person]) -> String {
    if options.len() == 1 {
        format!("By {name}, do you mean this person?")
    } else {
        format!("Which {name} do you mean?")
    }
}
