//! Proposing to add, change and remove contacts.

use super::Item;
use super::names::{Fit, Name, typed_address};
use super::people::{same_address, which_person};
use super::plan::Plan;
use super::question::{Asks, which};
use super::state::{Kind, is_reference};
use super::turn::{Step, Stop, Turn, fail, fresh_id, subject};
use super::wording::{card_line, name_of, one_line};
use super::words::{unquoted, words};
use crate::language::{Act, Expr};
use crate::world::{Address, Person};

fn said(request: &Expr, field: &str) -> Option<String> {
    request.value(field).and_then(Expr::text).map(|text| one_line(unquoted(text))).filter(|text| !text.is_empty())
}

fn is_phone(text: &str) -> bool {
    text.chars().filter(char::is_ascii_digit).count() >= 3 && !text.chars().any(|c| c == '@' || c.is_alphabetic())
}

/// The address and the number that a request gives, whichever field each came in.
fn details(request: &Expr) -> Step<(Option<String>, Option<String>)> {
    let (address, phone) = (said(request, "address"), said(request, "phone"));
    let email = [&address, &phone].into_iter().flatten().find_map(|text| typed_address(text));
    let phone = phone.filter(|text| typed_address(text).is_none()).or(address.clone().filter(|text| is_phone(text)));
    match address {
        Some(text) if email.is_none() && !is_phone(&text) => {
            Err(Stop::Ask(format!("\"{text}\" is not an email address. What is the address?"), Asks::Address))
        }
        _ => Ok((email, phone)),
    }
}

impl Turn<'_> {
    pub fn save_contact(&mut self, request: &Expr) -> Step {
        let (email, phone) = details(request)?;
        let nickname = said(request, "nickname");
        let mut card = self.whose_card(request, email.as_deref(), email.is_some() || phone.is_some())?;
        let before = self.world.people().iter().find(|old| old.key == card.key).cloned();
        if let Some(before) = &before {
            // Looking someone up by address reorders their addresses.
            let added = card.emails.iter().filter(|email| !before.emails.contains(email));
            card.emails = before.emails.iter().chain(added).cloned().collect();
        }
        let renames = before.is_none() || request.has("of");
        if let Some(name) = said(request, "name").filter(|name| renames && !Name::new(name).is_in(&words(&card.name))) {
            card.name = name;
        }
        let lacks = |list: &[String], new: &String| !list.iter().any(|old| same_address(old, new));
        for (list, new) in [(&mut card.emails, email), (&mut card.phones, phone), (&mut card.nicknames, nickname)] {
            let new = new.filter(|new| lacks(list, new));
            list.extend(new);
        }
        if card.name.is_empty() {
            return Err(Stop::Ask("What is the contact's name?".into(), Asks::Name));
        }
        let unchanged = before.as_ref() == Some(&card);
        let only_named = |field: &Expr| matches!(field.head(), "name" | "of") && subject(field).text().is_some();
        let nothing_given = !request.args().is_empty() && request.args().iter().all(only_named);
        let unreachable = before.is_none() && card.emails.is_empty() && card.phones.is_empty();
        if unreachable || (unchanged && nothing_given) {
            let known = if unchanged { format!("You have {}. ", card_line(&card)) } else { String::new() };
            return Err(Stop::Ask(
                format!("{known}What address or number shall I save for {}?", card.name),
                Asks::Address,
            ));
        }
        if unchanged {
            self.say(format!("{} is in your contacts already.", card_line(&card)));
            self.state.focus.people.fill(vec![card.clone()]);
            (self.state.focus.kind, self.act) = (Some(Kind::People), Act::ShowedPeople);
            self.shown.push(Item::Person(card));
            return Ok(());
        }
        if before.is_none() {
            card.key = Some(crate::world::CardKey(fresh_id().into()));
        }
        self.propose(Plan::Save(card, before.is_none()));
        Ok(())
    }

    /// The card that a request adds to: a contact's, or a new one with what the mail tells of them.
    fn whose_card(&self, request: &Expr, email: Option<&str>, has_details: bool) -> Step<Person> {
        let (of, name) = (request.value("of"), request.value("name"));
        let first = |people: Vec<Person>| people.into_iter().next().unwrap_or_default();
        let sender = |mail: &Expr| Ok(self.card(&self.one_message(mail)?.from));
        let focus = &self.state.focus;
        let named = of.filter(|of| of.text().is_some()).or(name.filter(|_| of.is_none()));
        if let Some((expr, text)) = named.and_then(|expr| Some((expr, unquoted(expr.text()?)))) {
            if self.chosen(expr).is_some() || typed_address(text).is_some() {
                return self.people(expr).map(first);
            }
            // A near miss is someone new, unless the request speaks of a card that exists.
            let (name, least) = (Name::new(text), if of.is_some() { Fit::Loose } else { Fit::Part });
            let mut known = self.named(text).people;
            known.retain(|one| name.fit(one) >= Some(least));
            return match known.as_slice() {
                [] if !has_details && !request.has("nickname") && focus.kind == Some(Kind::Messages) => {
                    let sender = sender(&Expr::atom("that"))
                        .ok()
                        .filter(|sender: &Person| sender.key.is_none() && sender.name.is_empty());
                    Ok(Person { name: one_line(text), ..sender.unwrap_or_default() })
                }
                [] => Ok(Person { name: one_line(text), ..Person::default() }),
                [one] if one.key.is_none() && email.is_some() => {
                    Ok(Person { name: one.name.clone(), ..Person::default() })
                }
                [_] => Ok(first(known)),
                _ => which(which_person(text, &known), expr, known.iter().cloned().map(Item::Person)),
            };
        }
        let owner = |email: &str| {
            let sender =
                self.world.messages().iter().map(|message| &message.from).find(|from| same_address(&from.email, email));
            self.card(sender.unwrap_or(&Address { name: String::new(), email: email.into() }))
        };
        match (of, email) {
            (Some(of), _) if is_reference(of) && focus.kind == Some(Kind::People) => {
                Ok(first(focus.people.referred(of)))
            }
            (Some(of), _) if is_reference(of) && focus.messages.current.is_empty() => {
                Ok(email.map(owner).unwrap_or_default())
            }
            (Some(of), _) if is_reference(of) || matches!(of.head(), "mail" | "following" | "preceding") => sender(of),
            (Some(of), _) => match self.people(of)? {
                people if people.len() == 1 => Ok(first(people)),
                people => which("Whose card do you mean?", of, people.into_iter().map(Item::Person)),
            },
            (None, Some(email)) => Ok(owner(email)),
            (None, None) if focus.kind == Some(Kind::Messages) && focus.messages.current.len() == 1 => {
                sender(&Expr::atom("that"))
            }
            (None, None) => Ok(Person::default()),
        }
    }

    /// `change that` while a card waits: what is given replaces what was to be added.
    pub fn revise_card(&mut self, request: &Expr) -> Step {
        self.take_up();
        let (email, phone) = details(request)?;
        let stored = self.world.people();
        let Some(Plan::Save(card, _)) = self.state.front.plans.last_mut() else { return Ok(()) };
        let before = stored.iter().find(|old| old.key == card.key).cloned().unwrap_or_default();
        if let Some(name) = said(request, "name").or(said(request, "title")) {
            card.name = name;
        }
        if let Some(email) = email {
            card.emails =
                before.emails.into_iter().filter(|old| !same_address(old, &email)).chain([email.clone()]).collect();
        }
        if let Some(phone) = phone {
            card.phones = before.phones.into_iter().filter(|old| *old != phone).chain([phone.clone()]).collect();
        }
        Ok(())
    }

    pub fn forget(&mut self, who: &Expr) -> Step {
        let people = if is_reference(who) { self.state.focus.people.referred(who) } else { self.people(who)? };
        if let Some(stranger) =
            people.iter().find(|person| !self.world.people().iter().any(|card| card.key == person.key))
        {
            return fail(format!("{} is not in your contacts.", name_of(stranger)));
        }
        if people.is_empty() {
            return fail("I'm not sure who you mean.");
        }
        people.into_iter().for_each(|person| self.propose(Plan::Forget(person)));
        Ok(())
    }
}
