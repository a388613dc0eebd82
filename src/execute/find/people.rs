//! Finding people: by name, by what they are, and by who they work with.

use std::collections::{HashMap, HashSet};

use foldhash::fast::RandomState as Quick;

use super::names::{Fit, Name, typed_address};
use super::narrow::{self, senseless};
use super::words::{Wanted, best, keywords, unquoted, words};
use super::{Context, Found, events, text, zones};
use crate::execute::clock::plus_days;
use crate::execute::focus::{Identity, Kind, Thing, distinct, identities, things};
use crate::execute::question::{Step, fail};
use crate::execute::wording::{and, capitalised, name_of};
use crate::language::request::{Filter, Relation, Response, Set, Test};
use crate::world::{Address, Event, Folder, Person};

/// What anyone may be called.
const GENERIC: &str = "one guy man lady woman person people bloke chap folks contact who lot crowd company firm";
/// How many of the newest messages are read for what their senders are.
const MAX_READ: usize = 2_000;

/// Who a name or a description may mean.
#[derive(Clone, Default)]
pub struct Matches {
    pub people: Vec<Person>,
    pub is_sure: bool,
    /// And not by what they are.
    pub is_by_name: bool,
}

pub fn owns(person: &Person, address: &Address) -> bool {
    person.emails.iter().any(|email| email.eq_ignore_ascii_case(&address.email))
}

pub fn address_of(person: &Person) -> Option<Address> {
    person.emails.first().map(|email| Address { name: person.name.clone(), email: email.clone() })
}

/// Adds the addresses that the list lacks.
pub fn add_addresses(list: &mut Vec<Address>, more: impl IntoIterator<Item = Address>) {
    for address in more {
        if !list.iter().any(|other| other.email.eq_ignore_ascii_case(&address.email)) {
            list.push(address);
        }
    }
}

pub fn which_person(name: &str, options: usize) -> String {
    let name = capitalised(unquoted(name));
    if options == 1 { format!("By {name}, do you mean this person?") } else { format!("Which {name} do you mean?") }
}

/// Those of the people who fit a name best.
pub fn best_fits<'a>(name: &Name, people: impl IntoIterator<Item = &'a Person>) -> (Option<Fit>, Vec<Person>) {
    let fits: Vec<(Fit, &Person)> = people.into_iter().filter_map(|one| Some((name.fit(one)?, one))).collect();
    let top = fits.iter().map(|(fit, _)| *fit).max();
    (top, by_name(fits.into_iter().filter(|(fit, _)| Some(*fit) == top).map(|(_, person)| person.clone()).collect()))
}

fn by_name(mut people: Vec<Person>) -> Vec<Person> {
    people.sort_by_cached_key(|person| (words(&person.name), person.emails.clone()));
    people.dedup_by_key(|person| Identity::of_person(person));
    people
}

/// Everyone in the mail who has no card.
fn correspondents(cx: Context) -> Vec<Person> {
    let mut seen: HashSet<String> =
        cx.people().iter().flat_map(|card| &card.emails).map(|email| email.to_lowercase()).collect();
    seen.insert(cx.world.user().email.to_lowercase());
    let kept = cx
        .world
        .messages()
        .iter()
        .filter(|message| !matches!(message.folder, Folder::Trash | Folder::Junk | Folder::Drafts));
    // Most addresses come up again and again, spelled alike, and the user's own most of all.
    let (mut spellings, own) = (HashSet::<_, Quick>::from_iter([""]), &cx.world.user().email);
    kept.flat_map(|message| std::iter::once(&*message.from).chain(&*message.to).chain(&*message.cc))
        .filter(|address| address.email != *own && spellings.insert(&address.email))
        .filter(|address| seen.insert(address.email.to_lowercase()))
        .map(|address| cx.card(address))
        .collect()
}

/// Those whom some words describe best: by their card or, with `by_mail`, by what they write about and meet for.
fn described(cx: Context, text: &str, people: &[Person], by_mail: bool) -> Vec<Person> {
    let wanted = Wanted::new(text, GENERIC, "");
    let mut topics: HashMap<String, Vec<String>> = HashMap::new();
    if by_mail {
        for message in cx.world.messages().iter().take(MAX_READ).filter(|message| message.folder != Folder::Sent) {
            let folder = if let Folder::Own(name) = &message.folder { words(name) } else { Vec::new() };
            topics
                .entry(message.from.email.to_lowercase())
                .or_default()
                .extend([words(&message.subject), folder].concat());
        }
        let today = cx.clock.today();
        for event in cx.events(&cx.clock.whole(plus_days(today, -30), plus_days(today, 60))) {
            event
                .attendees
                .iter()
                .for_each(|guest| topics.entry(guest.email.to_lowercase()).or_default().extend(words(&event.title)));
        }
    }
    let score = |person: &Person| {
        let split = |texts: &[&String]| Vec::from_iter(texts.iter().flat_map(|text| words(text)));
        let own = split(&Vec::from_iter([&person.name, &person.job].into_iter().chain(&person.nicknames)));
        let around = split(&Vec::from_iter([&person.company, &person.office].into_iter().chain(&person.emails)));
        let topics =
            person.emails.iter().filter_map(|email| topics.get(&email.to_lowercase())).flatten().cloned().collect();
        let fit = wanted.fit(&[(1.0, &own), (0.9, &around), (0.7, &topics)]);
        // "The physio" is the one who is that, before the one who is a senior or a student one.
        let is_just_that = Wanted::new(&person.job, "", "").core.len() == wanted.core.len() && fit.share > 0.95;
        if fit.is_whole { fit.share + 0.02 * f32::from(is_just_that) } else { 0.0 }
    };
    by_name(best(people.iter().map(|person| (score(person), person.clone())).collect()))
}

/// Contacts come before others in the mail, so that a sender can't take a contact's place by using their name.
pub fn named(cx: Context, text: &str) -> Matches {
    if let Some(known) = cx.memo.names.borrow().get(text) {
        return known.clone();
    }
    let found = look_up(cx, text);
    cx.memo.names.borrow_mut().insert(text.to_owned(), found.clone());
    found
}

fn look_up(cx: Context, text: &str) -> Matches {
    let sure = |people: Vec<Person>, is_by_name| Matches { people, is_sure: true, is_by_name };
    if let Some(email) = typed_address(text) {
        return sure(vec![cx.card(&Address { name: String::new(), email })], true);
    }
    // These are relations, as "mum" is, but the cards keep them in another field.
    let by_role = match keywords(text).join(" ").as_str() {
        "boss" | "manager" | "supervisor" | "line manager" | "gaffer" => related(cx, Relation::Manager, &cx.me()),
        "me" | "myself" => vec![cx.me()],
        _ => Vec::new(),
    };
    if !by_role.is_empty() {
        return sure(by_role, true);
    }
    let name = Name::new(text);
    let (mine, contacts): (Vec<Person>, Vec<Person>) = cx.people().iter().cloned().partition(|card| cx.is_user(card));
    let is_sure = |fit: Option<Fit>| fit > Some(Fit::Doubtful);
    let (fit, near_contacts) = best_fits(&name, &contacts);
    if is_sure(fit) {
        // "Tom the plumber" has more in it than the name.
        let narrowed = if near_contacts.len() > 1 { described(cx, text, &near_contacts, false) } else { Vec::new() };
        return sure(if narrowed.len() == 1 && fit == Some(Fit::Loose) { narrowed } else { near_contacts }, true);
    }
    if let (fit, own) = best_fits(&name, &mine)
        && is_sure(fit)
    {
        return sure(own, true);
    }
    let strangers = correspondents(cx);
    let (fit, near_strangers) = best_fits(&name, &strangers);
    let by_card = described(cx, text, &contacts, false);
    if is_sure(fit) && (by_card.is_empty() || fit == Some(Fit::Full)) {
        return sure(near_strangers, true);
    }
    if !by_card.is_empty() {
        return sure(by_card, false);
    }
    let by_address = described(cx, text, &strangers, false);
    if !by_address.is_empty() {
        return sure(by_address, false);
    }
    let near = if near_contacts.is_empty() { near_strangers } else { near_contacts };
    // That someone writes about a thing is a reason to ask, and no more.
    let people = if near.is_empty() { described(cx, text, &[contacts, strangers].concat(), true) } else { near };
    Matches { people, is_sure: false, is_by_name: false }
}

/// Those of some people whom a name or a description fits: "take Alex off" means the Alex who is on the list.
pub fn called(cx: Context, text: &str, given: &[Thing]) -> Vec<Thing> {
    let people: Vec<Person> = given.iter().filter_map(Thing::person).collect();
    let anywhere = named(cx, text);
    let known = identities(&things(anywhere.people));
    let found: Vec<Thing> =
        given.iter().filter(|thing| anywhere.is_sure && known.contains(&thing.identity())).cloned().collect();
    // A contact who fits the name for certain is someone else than those who only come near it.
    if !found.is_empty() || typed_address(text).is_some() {
        return found;
    }
    match best_fits(&Name::new(text), &people) {
        (fit, near) if fit > Some(Fit::Doubtful) => things(near),
        _ if anywhere.is_by_name => Vec::new(),
        (_, near) => things(Some(described(cx, text, &people, true)).filter(|found| !found.is_empty()).unwrap_or(near)),
    }
}

/// The people of a text that lists several, as in "Ken, Ana and Bo", if each is beyond doubt.
fn listed(cx: Context, text: &str) -> Option<Vec<Person>> {
    let names = text.split([',', '&']).flat_map(|part| part.split(" and ")).filter(|name| !name.trim().is_empty());
    let names: Vec<&str> = names.take(50).collect();
    let only =
        |name: &&str| Some(named(cx, name)).filter(|found| found.is_by_name && found.people.len() == 1)?.people.pop();
    let mut people: Vec<Person> = names.get(1).and_then(|_| names.iter().map(only).collect())?;
    people.dedup();
    Some(people)
}

pub(super) fn is_list(cx: Context, set: &Set) -> bool {
    set.name().is_some_and(|text| listed(cx, text).is_some())
}

/// Everyone a set may mean, for a search.
pub fn candidates(cx: Context, set: &Set) -> Step<Vec<Person>> {
    let found = super::find(cx, set, Some(Kind::People))?;
    let mut people: Vec<Person> = found.things.iter().filter_map(Thing::person).collect();
    if let (true, Some(text)) = (found.doubtful, cx.meant(set).name()) {
        people.retain(|person| Name::new(text).could_be(person));
    } else if people.len() == 1 {
        cx.noting(found.things);
    }
    Ok(people)
}

/// Exactly who a set means, and at least one.
pub fn everyone(cx: Context, set: &Set) -> Step<Vec<Person>> {
    Ok(super::targets(cx, set, Kind::People)?.iter().filter_map(Thing::person).collect())
}

/// What the user or a guest has said to an event.
pub fn response_of(event: &Event, guest: &Address) -> Response {
    let given = event.responses.iter().find(|(email, _)| email.eq_ignore_ascii_case(&guest.email));
    let is_host = event.organiser.as_ref().is_some_and(|host| host.email.eq_ignore_ascii_case(&guest.email));
    if given.is_none() && is_host { Response::Accepted } else { events::response(given.map(|(_, answer)| *answer)) }
}

pub(super) fn search(cx: Context, set: &Set) -> Step<Found> {
    let loosely = Context { is_exact: false, ..cx };
    let of = |set: &Set, kind| match set.is_plural() {
        true => super::targets(loosely, set, kind),
        false => super::one(loosely, set, kind).map(|thing| vec![thing]),
    };
    let events = |set| of(set, Kind::Events).map(|things| Vec::from_iter(things.iter().filter_map(Thing::event)));
    let messages = |set| {
        of(set, Kind::Messages).map(|things| Vec::from_iter(things.iter().filter_map(|one| cx.message(one.message()?))))
    };
    let people = match set {
        Set::Named(text) => {
            let Matches { people, is_sure, .. } = listed(cx, text)
                .map_or_else(|| named(cx, text), |people| Matches { people, is_sure: true, is_by_name: true });
            return Ok(Found { doubtful: !is_sure && !people.is_empty(), things: things(people), days: None });
        }
        Set::People(filter) => {
            let pool = narrow::pool(cx, filter, Kind::People)?;
            let everyone = || things(cx.people().iter().filter(|card| !cx.is_user(card)).cloned());
            return narrow::narrow(cx, &narrow::within_pool(filter), pool.unwrap_or_else(everyone));
        }
        Set::Card(who) => return super::find(cx, who, Some(Kind::People)),
        Set::Me => vec![cx.me()],
        Set::Them => {
            // In "Ken and his manager" it is Ken, and not whoever was shown before.
            let mentioned = cx.memo.mentioned.borrow();
            let just_named = mentioned.iter().rev().find(|things| matches!(things[..], [Thing::Person(_)]));
            let it = if let Some(super::It::Thing(person @ Thing::Person(_))) = cx.it {
                Some(std::slice::from_ref(person))
            } else {
                None
            };
            let them = it.or(just_named.map(Vec::as_slice)).unwrap_or(&cx.focus.of(Kind::People).current);
            if them.is_empty() {
                return fail("I'm not sure who you mean.");
            }
            them.iter().filter_map(Thing::person).collect()
        }
        Set::Contacts => cx.people().iter().filter(|card| !cx.is_user(card)).cloned().collect(),
        Set::Related(relation, who) => {
            everyone(loosely, who)?.iter().flat_map(|head| related(cx, *relation, head)).collect()
        }
        Set::Attendees(of, wanted) => {
            let guests = |event: &Event| {
                let mut guests = event.attendees.clone();
                add_addresses(&mut guests, event.organiser.clone());
                guests.retain(|guest| wanted.is_none_or(|wanted| response_of(event, guest) == wanted));
                cx.cards(&guests)
            };
            events(of)?.iter().flat_map(guests).collect()
        }
        Set::Organiser(of) => events(of)?
            .iter()
            .map(|event| event.organiser.as_ref().map_or_else(|| cx.me(), |host| cx.card(host)))
            .collect(),
        Set::Sender(of) => messages(of)?.iter().map(|message| cx.card(&message.from)).collect(),
        Set::Recipients(of) => {
            messages(of)?.iter().flat_map(|message| cx.cards(&[&message.to[..], &message.cc].concat())).collect()
        }
        _ => Vec::new(),
    };
    Ok(distinct(things(by_name(people))).into())
}

/// Why a set of people is empty.
pub fn nobody(cx: Context, set: &Set) -> String {
    let names = |who| {
        and(everyone(cx, who)
            .unwrap_or_default()
            .iter()
            .map(|head| if cx.is_user(head) { "you".into() } else { name_of(head) }))
    };
    let title = |of| {
        super::one(cx, of, Kind::Events)
            .ok()
            .and_then(|thing| thing.event())
            .map_or("those".into(), |event| event.title)
    };
    match set {
        Set::Named(name) => format!("I don't know anyone called {}.", unquoted(name)),
        Set::Contacts => "You have no contacts yet.".into(),
        Set::Related(relation, who) => {
            format!("Your contacts list no {} for {}.", format!("{relation:?}").to_lowercase(), names(who))
        }
        Set::Attendees(of, None) => format!("Nobody else is invited to {}.", title(of)),
        Set::Attendees(of, Some(Response::Accepted)) => format!("Nobody has accepted {}.", title(of)),
        Set::Attendees(of, Some(Response::Declined)) => format!("Nobody has declined {}.", title(of)),
        Set::Attendees(of, Some(Response::Maybe)) => format!("Nobody has said maybe to {}.", title(of)),
        Set::Attendees(of, Some(Response::Unanswered)) => format!("Everyone has answered about {}.", title(of)),
        Set::Recipients(_) => "That message names no recipients.".into(),
        Set::People(filter) => format!("I know nobody{}.", filter.criteria()),
        _ => "That leaves nobody.".into(),
    }
}

fn related(cx: Context, relation: Relation, person: &Person) -> Vec<Person> {
    let everyone = cx.people();
    let under = |boss: &str| -> Vec<Person> {
        let boss = words(boss);
        everyone
            .iter()
            .filter(|card| card.manager.as_deref().is_some_and(|name| words(name) == boss))
            .cloned()
            .collect()
    };
    let peers = || {
        let all = person.manager.iter().flat_map(|boss| under(boss));
        all.filter(|peer| peer.key != person.key).collect()
    };
    match relation {
        Relation::Manager => Vec::from_iter(person.manager.iter().map(|boss| {
            let card = everyone.iter().find(|card| words(&card.name) == words(boss));
            card.cloned().unwrap_or_else(|| Person { name: boss.clone(), ..Person::default() })
        })),
        Relation::Reports => under(&person.name),
        Relation::Peers => peers(),
        Relation::Team => Some(under(&person.name)).filter(|reports| !reports.is_empty()).unwrap_or_else(peers),
    }
}

pub(super) fn fitting(cx: Context, filter: &Filter, given: Vec<Thing>) -> Step<Found> {
    let mut given = given;
    if let Some(words) = &filter.words {
        given = called(cx, &text::of(cx, words)?, &given);
    }
    for who in filter.with.iter().chain(&filter.from) {
        given = narrow::among(cx, who, &given)?;
    }
    let mut people: Vec<Person> = given.iter().filter_map(Thing::person).collect();
    let having = |people: Vec<Person>, said: &str, field: &dyn Fn(&Person) -> String| {
        let wanted = Wanted::new(said, "office team", "").or_trimmings();
        let score = |person: &Person| match wanted.fit(&[(1.0, &words(&field(person)))]) {
            fit if fit.is_whole => 1.0 + f32::from(fit.is_literal),
            _ => 0.0,
        };
        best(people.into_iter().map(|person| (score(&person), person)).collect())
    };
    let domain = |person: &Person| {
        person.emails.first().and_then(|email| email.rsplit('@').next()).unwrap_or_default().to_owned()
    };
    if let Some(place) = &filter.place {
        people = having(people, &text::of(cx, place)?, &|person| person.office.clone());
    }
    if filter.is_timed() || filter.folder.is_some() || filter.subject.is_some() || !filter.to.is_empty() {
        return senseless(Kind::People);
    }
    for test in &filter.tests {
        match test {
            Test::Job(job) => people = having(people, job, &|person| person.job.clone()),
            Test::Company(firm) => {
                people = having(people, firm, &|person| format!("{} {}", person.company, domain(person)))
            }
            Test::Office(office) => people = having(people, office, &|person| person.office.clone()),
            Test::Zone(name) => {
                let zone = zones::zone(cx, &crate::language::request::Zone::Named(name.clone()))?;
                let offset = |zone: jiff::tz::TimeZone| zone.to_offset(cx.clock.now.timestamp());
                people.retain(|person| zones::of_person(person).map(offset) == Some(offset(zone.clone())));
            }
            // Of the event in view.
            Test::Response(wanted) => {
                let event = super::one(cx, &Set::That, Kind::Events)?.event();
                let said = |person: &Person| Some(response_of(event.as_ref()?, &address_of(person)?));
                people.retain(|person| said(person) == Some(*wanted));
            }
            Test::Among(_) | Test::Not(_) | Test::Or(_) | Test::Such(_) => {}
            Test::Unread | Test::Flagged | Test::Attached | Test::File(_) | Test::Answered | Test::Awaiting => {
                return senseless(Kind::People);
            }
            Test::Calendar(_) | Test::During(_) | Test::Clashing | Test::AllDay | Test::Repeating => {
                return senseless(Kind::People);
            }
        }
    }
    Ok(things(people).into())
}
