//! Adding, changing and removing contacts.

use std::sync::Arc;

use super::Work;
use crate::execute::answer::Answer;
use crate::execute::find::names::{Fit, Name, typed_address};
use crate::execute::find::people::{self, which_person};
use crate::execute::find::words::{unquoted, words};
use crate::execute::find::{self, Context, zones};
use crate::execute::focus::{Identity, Kind, Thing, things};
use crate::execute::plan::Action;
use crate::execute::question::{Asks, Choice, Step, ask, fail, which};
use crate::execute::wording::{card_line, name_of, one_line};
use crate::language::Act;
use crate::language::request::{Detail, Edit, Patch, Set, Words};
use crate::world::{Address, Person};

fn said(field: &Option<String>) -> Option<String> {
    field.as_deref().map(|text| one_line(unquoted(text))).filter(|text| !text.is_empty())
}

fn is_phone(text: &str) -> bool {
    text.chars().filter(char::is_ascii_digit).count() >= 3 && !text.chars().any(|c| c == '@' || c.is_alphabetic())
}

/// The address and the number that a patch gives, whichever field each came in.
fn reach(patch: &Patch) -> Step<(Option<String>, Option<String>)> {
    let (address, phone) = (said(&patch.address), said(&patch.phone));
    let email = [&address, &phone].into_iter().flatten().find_map(|text| typed_address(text));
    let phone = phone.filter(|text| typed_address(text).is_none()).or(address.clone().filter(|text| is_phone(text)));
    match address {
        Some(text) if email.is_none() && !is_phone(&text) => {
            ask(format!("\"{text}\" is not an email address. What is the address?"), Asks::Address)
        }
        _ => Ok((email, phone)),
    }
}

/// The card as the home has it.
fn stored(cx: Context, card: &Person) -> Option<Person> {
    cx.world.people().iter().find(|old| old.key == card.key && card.key.is_some()).cloned()
}

pub fn save(cx: Context, work: &mut Work, of: Option<&Set>, patch: &Patch) -> Step {
    let (email, phone) = reach(patch)?;
    let found = whose_card(cx, of, patch, email.as_deref(), email.is_some() || phone.is_some())?;
    let (before, mut card) = (stored(cx, &found), found.clone());
    if let Some(before) = &before {
        // Looking someone up by address reorders their addresses.
        card.emails.sort_by_key(|email| before.emails.iter().position(|old| old == email).unwrap_or(usize::MAX));
    }
    let renames = before.is_none() || of.is_some();
    if let Some(name) = said(&patch.name).filter(|name| renames && !Name::new(name).is_in(&words(&card.name))) {
        card.name = name;
    }
    take_away(patch, &mut card)?;
    for (list, new) in
        [(&mut card.emails, email), (&mut card.phones, phone), (&mut card.nicknames, said(&patch.nickname))]
    {
        let new = new.filter(|new| !list.iter().any(|old| old.eq_ignore_ascii_case(new)));
        list.extend(new);
    }
    for (field, new) in
        [(&mut card.job, &patch.job), (&mut card.company, &patch.company), (&mut card.office, &patch.office)]
    {
        *field = said(new).unwrap_or(field.clone());
    }
    if let Some(zone) = &patch.timing.zone {
        let zone = zones::zone(cx, zone)?;
        card.zone = zone
            .iana_name()
            .map_or_else(|| cx.clock.now.with_time_zone(zone.clone()).strftime("%:z").to_string(), String::from);
    }
    if let Some(boss) = &patch.boss {
        card.manager = find::one(cx, boss, Kind::People)?.person().map(|boss| name_of(&boss));
    }
    if card.name.is_empty() {
        return ask("What is the contact's name?", Asks::Name);
    }
    let is_unchanged = before.as_ref() == Some(&card);
    let is_only_named =
        Patch { name: None, ..patch.clone() }.is_empty() && of.map_or(patch.name.is_some(), |of| of.name().is_some());
    if (before.is_none() && card.emails.is_empty() && card.phones.is_empty()) || (is_unchanged && is_only_named) {
        let known = if is_unchanged { format!("You have {}. ", card_line(&card)) } else { String::new() };
        return ask(format!("{known}What address or number shall I save for {}?", card.name), Asks::Address);
    }
    work.focus.turn_to(vec![card.clone().into()]);
    if is_unchanged {
        return work.tell(Answer::Remark(
            format!("{} is in your contacts already.", card_line(&card)),
            Some(Act::ShowedPeople),
        ));
    }
    propose(work, &found, before, card);
    Ok(())
}

/// In place of what the plan had for that person, who may have been known by another address.
fn propose(work: &mut Work, was: &Person, before: Option<Person>, card: Person) {
    let is_theirs = |action: &Action| matches!(action, Action::Card(_, old) if Identity::of_person(old) == Identity::of_person(was));
    work.plan.revise(|action| Some(action).filter(|action| !is_theirs(action)));
    work.plan.add(Action::Card(before.map(Arc::new), Arc::new(card)));
}

fn take_away(patch: &Patch, card: &mut Person) -> Step {
    for detail in &patch.clear {
        match detail {
            Detail::Phone => card.phones.clear(),
            Detail::Address => card.emails.clear(),
            Detail::Nickname => card.nicknames.clear(),
            Detail::Job => card.job.clear(),
            Detail::Company => card.company.clear(),
            Detail::Office | Detail::Place => card.office.clear(),
            Detail::Zone => card.zone.clear(),
            Detail::Boss => card.manager = None,
            _ => return fail("That is not something that a card has."),
        }
    }
    for edit in &patch.edits {
        let Edit::Remove(old) = edit else { continue };
        let plain = |text: &str| words(text).concat();
        let (old, was) = (plain(old), card.clone());
        for list in [&mut card.emails, &mut card.phones, &mut card.nicknames] {
            list.retain(|value| old.is_empty() || !plain(value).contains(&old));
        }
        if *card == was {
            return fail(format!("The card of {} has no such address, number or nickname.", name_of(card)));
        }
    }
    Ok(())
}

/// The card that a request adds to: a contact's, or a new one with what the mail tells of them.
fn whose_card(cx: Context, of: Option<&Set>, patch: &Patch, email: Option<&str>, has_details: bool) -> Step<Person> {
    let person = |set: &Set| Ok(find::one(cx, set, Kind::People)?.person().unwrap_or_default());
    let sender = |mail: &Set| person(&Set::Sender(Box::new(mail.clone())));
    let (focus, mail) = (cx.focus, &cx.focus.of(Kind::Messages).current);
    let by_name = patch.name.clone().filter(|_| of.is_none()).map(Set::Named);
    if let Some((set, text)) = of.or(by_name.as_ref()).and_then(|set| Some((set, unquoted(cx.meant(set).name()?)))) {
        let is_picked =
            cx.choices.iter().any(|choice| matches!(choice, Choice::Picked(about, _) if about == cx.meant(set)));
        if is_picked || typed_address(text).is_some() {
            return person(set);
        }
        // A near miss is someone new, unless the request speaks of a card that exists.
        let (name, matches) = (Name::new(text), people::named(cx, text));
        let mut known = matches.people;
        known.retain(|one| if of.is_some() { matches.is_sure } else { name.fit(one) >= Some(Fit::Part) });
        return match &known[..] {
            [] if !has_details && patch.nickname.is_none() && focus.kind == Some(Kind::Messages) => {
                let sender =
                    sender(&Set::That).ok().filter(|sender: &Person| sender.key.is_none() && sender.name.is_empty());
                Ok(Person { name: one_line(text), ..sender.unwrap_or_default() })
            }
            [] => Ok(Person { name: one_line(text), ..Person::default() }),
            [one] if one.key.is_none() && email.is_some() => Ok(Person { name: one.name.clone(), ..Person::default() }),
            [one] => Ok(one.clone()),
            _ => which(which_person(text, known.len()), cx.meant(set), things(known)),
        };
    }
    let owner = |email: &str| {
        let sender = cx.messages().map(|message| &*message.from).find(|from| from.email.eq_ignore_ascii_case(email));
        cx.card(sender.unwrap_or(&Address { name: String::new(), email: email.into() }))
    };
    match (of, email) {
        (Some(of), _) => match find::kind(cx, of, None) {
            Ok(Kind::People) => person(of),
            Ok(Kind::Messages) => sender(of),
            _ if !mail.is_empty() => sender(of),
            _ => Ok(email.map(owner).unwrap_or_default()),
        },
        (None, Some(email)) => Ok(owner(email)),
        (None, None) if focus.kind == Some(Kind::Messages) && mail.len() == 1 => sender(&Set::That),
        (None, None) => Ok(Person::default()),
    }
}

/// `change that` while a card waits: what is given replaces what was to be added.
pub fn revise(work: &mut Work, before: Option<&Person>, proposed: &Person, patch: &Patch) -> Step {
    let ((email, phone), mut card) = (reach(patch)?, proposed.clone());
    let old = before.cloned().unwrap_or_default();
    if let Some(name) = said(&patch.name).or(patch.title.as_ref().and_then(Words::typed).map(one_line)) {
        card.name = name;
    }
    for (list, old, new) in [(&mut card.emails, old.emails, email), (&mut card.phones, old.phones, phone)] {
        if let Some(new) = new {
            *list = old.into_iter().filter(|old| !old.eq_ignore_ascii_case(&new)).chain([new.clone()]).collect();
        }
    }
    take_away(patch, &mut card)?;
    work.focus.turn_to(vec![card.clone().into()]);
    propose(work, proposed, before.cloned(), card);
    Ok(())
}

pub fn forget(cx: Context, work: &mut Work, who: &Set) -> Step {
    let found = find::targets(cx, who, Kind::People)?;
    for person in found.iter().filter_map(Thing::person) {
        let Some(card) = stored(cx, &person) else {
            return fail(format!("{} is not in your contacts.", name_of(&person)));
        };
        work.plan.add(Action::Forget(Arc::new(card)));
    }
    work.focus.turn_to(found);
    Ok(())
}
