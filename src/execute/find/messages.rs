//! Searching the mail.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use foldhash::fast::RandomState as Quick;
use jiff::{Timestamp, ToSpan};

use super::days::{self, Look};
use super::lookup::Lookup;
use super::names::Name;
use super::narrow::{self, senseless};
use super::people::{self, owns};
use super::times::{self, Edge, Hints, Moment};
use super::words::{Fit, Wanted, best, words};
use super::{Context, Found, parts, places, text};
use crate::execute::clock::Period;
use crate::execute::focus::{Kind, Thing, identities};
use crate::execute::question::Step;
use crate::language::request::{At, Filter, FolderName, Part, Response, Set, Test};
use crate::world::{Address, Folder, Message, Person};

/// What any message may be called.
const GENERIC: &str = "email emails mail mails message messages one ones thing things stuff";
/// What many are called that don't have it in their subject.
const VAGUE: &str = "note notes newsletter newsletters letter thread reply alert alerts notification notifications";

fn keys<'a>(messages: impl IntoIterator<Item = &'a Message>) -> Vec<Thing> {
    messages.into_iter().map(|message| Thing::Message(message.key)).collect()
}

fn opened<'a>(cx: Context<'a>, things: &[Thing]) -> Vec<&'a Message> {
    things.iter().filter_map(|thing| cx.message(thing.message()?)).collect()
}

fn is_kept(folder: &Folder) -> bool {
    !matches!(folder, Folder::Trash | Folder::Junk)
}

fn is_received(folder: &Folder) -> bool {
    is_kept(folder) && !matches!(folder, Folder::Sent | Folder::Drafts)
}

/// Whether all that it carries is the nameless calendar part of an invitation or an answer.
fn is_scheduling(message: &Message) -> bool {
    matches!(&message.attachments[..], [name] if name.starts_with("part-") && name.ends_with(".ics"))
}

/// Whether it is a search by sender or words.
fn is_described(filter: &Filter) -> bool {
    let describes = |test: &Test| match test {
        Test::Or(filters) => filters.iter().any(is_described),
        test => matches!(test, Test::File(_)),
    };
    let by_people = !(filter.from.is_empty() && filter.with.is_empty());
    by_people || filter.words.is_some() || filter.subject.is_some() || filter.tests.iter().any(describes)
}

type Covers = fn(&Folder) -> bool;

/// Where to look, in order until something is found.
fn folders(filter: &Filter) -> Vec<Covers> {
    let (inbox, sent): (Covers, Covers) = (|one| *one == Folder::Inbox, |one| *one == Folder::Sent);
    match &filter.folder {
        Some(FolderName::Away) => vec![|one| !matches!(one, Folder::Inbox | Folder::Sent | Folder::Drafts), inbox],
        Some(_) => vec![|_| true],
        None if filter.from.contains(&Set::Me) || filter.has(&Test::Awaiting) => vec![sent],
        None if filter.from.is_empty() && filter.to.iter().any(|who| *who != Set::Me) => vec![sent, is_kept],
        None if is_described(filter) => vec![is_kept],
        None if filter.has(&Test::Flagged) || filter.has(&Test::Attached) => vec![inbox, is_received],
        None => vec![inbox],
    }
}

pub fn search(cx: Context, filter: &Filter) -> Step<Found> {
    let days = filter.on.as_ref().map(|on| days::period(cx, on, Look::Back)).transpose()?;
    if let Some(mut pool) = narrow::pool(cx, filter, Kind::Messages)? {
        pool.sort_by_key(|thing| std::cmp::Reverse(thing.message().and_then(|key| Some(cx.message(key)?.date))));
        return Ok(Found { days, ..narrow::narrow(cx, &narrow::within_pool(filter), pool)? });
    }
    // A draft that is being written does not answer a search for its own words.
    let is_open =
        |message: &Message| filter.folder.is_none() && cx.drafts.iter().any(|draft| draft.file == Some(message.key));
    let mut found = Found::default();
    for covers in folders(filter) {
        let messages = Vec::from_iter(cx.messages().filter(|one| covers(&one.folder) && !is_open(one)));
        // Going by keys would look each message of a large mailbox up again.
        let mut within = match messages.is_empty() || filter.tests.iter().any(narrow::combines) {
            true => narrow::fitting(cx, filter, keys(messages))?,
            false => passing_all(cx, filter, messages)?,
        };
        within.things = narrow::ordered(cx, filter, within.things)?;
        if !within.things.is_empty() && (found.things.is_empty() || !within.doubtful) {
            found = within;
        }
        if !found.things.is_empty() && !found.doubtful {
            break;
        }
    }
    Ok(Found { days, ..found })
}

pub(super) fn fitting(cx: Context, filter: &Filter, given: &[Thing]) -> Step<Found> {
    passing_all(cx, filter, opened(cx, given))
}

fn passing_all(cx: Context, filter: &Filter, mut found: Vec<&Message>) -> Step<Found> {
    let (from, to) = arrival(cx, filter)?;
    if (from, to) != (Timestamp::MIN, Timestamp::MAX) {
        found.retain(|message| (from..to).contains(&message.date));
    }
    if let Some(At::Part(part)) = filter.at.as_ref().filter(|_| spans_days(cx, filter)) {
        found.retain(|message| {
            let sent = message.date.to_zoned_datetime(cx.clock.now.time_zone().clone());
            let hours = cx.clock.part(*part, sent.date());
            hours.from <= sent && sent < hours.to
        });
    }
    if let Some(name) = filter.folder.as_ref().filter(|name| **name != FolderName::Away) {
        let folder = places::folder(cx, name)?;
        found.retain(|message| message.folder == folder);
    }
    for test in &filter.tests {
        passing(cx, test, &mut found)?;
    }
    let mut doubtful = false;
    if !filter.from.is_empty() {
        let senders = filter.from.iter().map(|who| party(cx, who)).collect::<Step<Vec<_>>>()?;
        let is_from = |message: &Message| senders.iter().any(|is| is(&message.from));
        match &filter.from[..] {
            // Nobody is called that, but their mail may say what they are.
            [Set::Named(name)]
                if !cx.messages().any(is_from) && people::candidates(cx, &filter.from[0])?.is_empty() =>
            {
                found.retain(|message| is_received(&message.folder) || filter.folder.is_some());
                if filter.words.is_none() || cx.is_exact {
                    (found, doubtful) = on_topic(cx.exact(), name, &found, true);
                    found.retain(|_| !doubtful);
                }
                doubtful = cx.is_exact;
            }
            _ => found.retain(|message| is_from(message)),
        }
    }
    for who in filter.to.iter().filter(|who| **who != Set::Me) {
        let is = party(cx, who)?;
        found.retain(|message| message.recipients().any(&is));
    }
    for who in filter.with.iter().filter(|who| **who != Set::Me) {
        let is = party(cx, who)?;
        found.retain(|message| message.to.iter().chain(&*message.cc).chain([&*message.from]).any(&is));
    }
    for (words, subject_first) in [(&filter.subject, true), (&filter.words, false), (&filter.place, false)] {
        let Some(topic) = words.as_ref().map(|words| text::of(cx, words)).transpose()? else { continue };
        let (about, is_near) = on_topic(cx, &topic, &found, subject_first);
        // A paper's "newsletters" are all of its mail, unless some call themselves that.
        let says_nothing = || Wanted::new(&topic, &format!("{GENERIC} {VAGUE}"), "").core.is_empty();
        if !(about.is_empty() && !filter.from.is_empty() && says_nothing()) {
            (found, doubtful) = (about, doubtful || is_near);
        }
    }
    Ok(Found { things: keys(found), doubtful, days: None })
}

fn passing(cx: Context, test: &Test, found: &mut Vec<&Message>) -> Step {
    // The Message-IDs that the user, or else that somebody else, has written in answer to.
    let answered_by = |user: bool| -> HashSet<&str, Quick> {
        let replies = cx.messages().filter(|one| !one.references.is_empty() && one.folder != Folder::Drafts);
        let replies = replies.filter(|one| (one.folder == Folder::Sent) == user);
        replies.flat_map(|one| &one.references).map(String::as_str).collect()
    };
    match test {
        Test::Unread => found.retain(|message| message.unread),
        Test::Flagged => found.retain(|message| message.flagged),
        Test::Attached => found.retain(|message| !message.attachments.is_empty() && !is_scheduling(message)),
        Test::File(file) => {
            found.retain(|message| message.attachments.iter().any(|name| parts::fit(file, name) >= 0.8))
        }
        Test::Answered | Test::Response(Response::Unanswered) => {
            let (ours, theirs) = (answered_by(true), answered_by(false));
            let is_answered = |one: &Message| {
                one.answered || if one.folder == Folder::Sent { &theirs } else { &ours }.contains(&one.id[..])
            };
            found.retain(|message| is_answered(message) == (*test == Test::Answered));
        }
        Test::Awaiting => {
            let (theirs, ours) = (answered_by(false), answered_by(true));
            let is_open = |one: &Message| {
                one.folder == Folder::Sent && !theirs.contains(&one.id[..]) && !ours.contains(&one.id[..])
            };
            found.retain(|message| is_open(message) && !is_scheduling(message));
        }
        Test::Response(wanted) => found.retain(|message| {
            cx.world
                .invitation_in(message, cx.clock.now)
                .is_some_and(|one| super::events::response(one.event.answer) == *wanted)
        }),
        Test::Job(_) | Test::Company(_) | Test::Office(_) | Test::Zone(_) => {
            let search = Set::People(Box::new(Filter { tests: vec![test.clone()], ..Filter::default() }));
            let is = party(cx, &search)?;
            found.retain(|message| is(&message.from));
        }
        Test::Among(_) | Test::Not(_) | Test::Or(_) | Test::Such(_) => {}
        Test::Calendar(_) | Test::During(_) | Test::Clashing | Test::AllDay | Test::Repeating => {
            return senseless(Kind::Messages);
        }
    }
    Ok(())
}

/// A test for whether an address is that of someone named in a search. A firm is known by its name or its domain.
fn party(cx: Context, who: &Set) -> Step<impl Fn(&Address) -> bool + use<>> {
    let name = cx.meant(who).name().map(Name::new);
    let by_name = cx.meant(who).name().is_none_or(|text| people::named(cx, text).is_by_name);
    let mut people = people::candidates(cx, who)?;
    let spelled = move |address: &Address| {
        let domain = address.email.rsplit('@').next().unwrap_or_default();
        name.as_ref().is_some_and(|name| name.is_in(&words(&address.name)) || name.is_firm(&words(domain)))
    };
    let mut seen = HashSet::with_hasher(Quick::default());
    let mut senders = cx.world.messages().iter().map(|message| &*message.from).filter(|from| seen.insert(*from));
    let is_sure = cx.meant(who).name().is_none_or(|text| people::named(cx, text).is_sure);
    if !by_name && !is_sure && !people.is_empty() && senders.any(&spelled) {
        people.clear();
    }
    // A mailbox has few senders and many messages.
    let known = RefCell::new(HashMap::<Address, bool, Quick>::default());
    Ok(move |address: &Address| {
        let verdict = known.borrow().get(address).copied();
        verdict.unwrap_or_else(|| {
            let verdict = people.iter().any(|one| owns(one, address)) || spelled(address);
            known.borrow_mut().insert(address.clone(), verdict);
            verdict
        })
    })
}

fn spans_days(cx: Context, filter: &Filter) -> bool {
    let days = filter.on.as_ref().and_then(|on| days::period(cx, on, Look::Back).ok());
    days.is_some_and(|days| days.first() != days.last())
}

/// When the messages of a search arrived.
fn arrival(cx: Context, filter: &Filter) -> Step<(Timestamp, Timestamp)> {
    let clock = cx.clock;
    let days = filter.on.as_ref().map(|on| days::period(cx, on, Look::Back)).transpose()?;
    let day = days.as_ref().map(Period::first);
    let (mut from, mut to) =
        days.map_or((Timestamp::MIN, Timestamp::MAX), |days| (days.from.timestamp(), days.to.timestamp()));
    let instant = |moment: &Moment| {
        let recent = clock.most_recent(moment);
        match (moment, day) {
            (Moment::Instant(instant), _) => instant.clone(),
            (_, Some(day)) if day != clock.today() || recent.date() != day => {
                clock.zoned(clock.plausible(moment, day, Hints::default()))
            }
            _ => clock.zoned(recent),
        }
    };
    match &filter.at {
        Some(At::Part(_)) if spans_days(cx, filter) => {}
        Some(At::Part(part)) => {
            let hours = clock.part(*part, day.unwrap_or(clock.today()));
            let overnight = if *part == Part::Night { 7 } else { 0 };
            (from, to) = (hours.from.timestamp(), hours.to.saturating_add(overnight.hours()).timestamp());
        }
        Some(At::Time(time)) => {
            let time = instant(&times::moment(cx, time)?);
            (from, to) = (time.saturating_sub(30.minutes()).timestamp(), time.saturating_add(1.hour()).timestamp());
        }
        None => {}
    }
    let (after, before) = (
        times::edge(cx, filter.after.as_ref(), true, None, Look::Back)?,
        times::edge(cx, filter.before.as_ref(), false, None, Look::Back)?,
    );
    // "Since Monday" takes Monday in, and so does "between Friday and Monday".
    let is_between = matches!(after, Some(Edge::Days(_)));
    let edge = |edge, whole: bool| match edge {
        Edge::Days(days) => if whole { days.to } else { days.from }.timestamp(),
        Edge::Time(moment) => instant(&moment).timestamp(),
    };
    if let Some(after) = after {
        from = from.max(edge(after, false));
    }
    if let Some(before) = before {
        let today = matches!(before, Edge::Time(Moment::Exact(_) | Moment::Either(_))) && day.is_none();
        to = to.min(edge(before, is_between));
        if today && from == Timestamp::MIN {
            from = clock.midnight(to.to_zoned_datetime(clock.now.time_zone().clone()).date()).timestamp();
        }
    }
    Ok((from, to))
}

/// How well a message's subject, sender and attachments fit some words, with what its text adds.
fn fit(cx: Context, wanted: &Wanted, message: &Message, in_text: impl Fn(usize) -> bool) -> Fit {
    let card = cx.card(&message.from);
    let domain = message.from.email.rsplit('@').next().unwrap_or_default();
    let sender = [&card.name, &card.job, &card.company].into_iter().chain(&card.nicknames).flat_map(|text| words(text));
    let folder = if let Folder::Own(name) = &message.folder { words(name) } else { Vec::new() };
    let around = sender.chain(words(domain)).chain(folder).collect();
    let text = wanted.core.iter().enumerate().filter(|(at, _)| in_text(*at)).map(|(_, word)| word.clone()).collect();
    wanted.fit(&[(1.0, &words(&message.subject)), (0.95, &message.heading()), (0.9, &around), (0.85, &text)])
}

/// The messages that have the words, or else the most of them, and whether that is too few to be sure of.
fn on_topic<'m>(cx: Context, topic: &str, messages: &[&'m Message], subject_first: bool) -> (Vec<&'m Message>, bool) {
    let wanted = Wanted::new(topic, GENERIC, VAGUE).or_trimmings();
    let lookup = Lookup::new(cx.world, &wanted.core);
    let is_described = |card: &&Person| {
        let text = [&card.name, &card.job, &card.company].into_iter().chain(&card.nicknames);
        wanted.fit(&[(1.0, &text.flat_map(|text| words(text)).collect())]).share > 0.0
    };
    let cards = cx.people().iter().filter(is_described);
    let senders: HashSet<String, Quick> =
        cards.flat_map(|card| &card.emails).map(|email| email.to_lowercase()).collect();
    let score = |message: &'m Message| {
        let by_sender = !senders.is_empty() && senders.contains(&message.from.email.to_lowercase());
        let fit = match by_sender || lookup.may_be_in_heading(message) {
            true => fit(cx, &wanted, message, |at| lookup.is_in_text(message, at)),
            false => Some(lookup.share_in_text(message))
                .map(|share| Fit { share: 0.85 * share, is_whole: share == 1.0, is_literal: share == 1.0 })
                .unwrap_or_default(),
        };
        match fit {
            Fit { is_whole: true, share, .. } if subject_first && share >= 0.97 => 4.0,
            Fit { is_literal: true, .. } => 3.0,
            Fit { is_whole: true, share, .. } => 2.0 + share.min(if cx.is_exact { 0.5 } else { 0.99 }),
            Fit { share, .. } if share >= 0.5 && !cx.is_exact => 1.0 + share,
            Fit { share, .. } => {
                if share >= 0.3 {
                    share
                } else {
                    0.0
                }
            }
        }
    };
    let scored = messages.iter().map(|&message| (score(message), message));
    let scored = Vec::from_iter(scored.filter(|(score, _)| *score > 0.0));
    let doubtful = scored.iter().all(|(score, _)| *score < 1.0);
    (best(scored), doubtful)
}

/// Keeps what passes a test, unless nothing does.
fn rather(messages: &mut Vec<&Message>, keep: impl Fn(&Message) -> bool) {
    if messages.iter().any(|message| keep(message)) {
        messages.retain(|message| keep(message));
    }
}

/// Those that are about the search's words, before those that only mention them.
fn most_about<'a>(
    cx: Context<'a>,
    filter: &Filter,
    mut messages: Vec<&'a Message>,
    margin: f32,
) -> Step<Vec<&'a Message>> {
    if let Some(topic) = filter.words.as_ref().or(filter.subject.as_ref()) {
        let wanted = Wanted::new(&text::of(cx, topic)?, GENERIC, VAGUE).or_trimmings();
        let fits: Vec<f32> = messages.iter().map(|message| fit(cx, &wanted, message, |_| false).share).collect();
        let (top, mut fits) = (fits.iter().copied().fold(0.0, f32::max), fits.into_iter());
        messages.retain(|_| fits.next() >= Some(top - margin));
    }
    Ok(messages)
}

/// The messages that a change to several touches. What the user wrote stays where it is, unless nothing else fits.
pub(super) fn all_to_change(cx: Context, filter: &Filter) -> Step<Found> {
    let found = search(cx.exact(), filter)?;
    let mut messages = opened(cx, &found.things);
    if filter.among().is_none() {
        rather(&mut messages, |message| !matches!(message.folder, Folder::Sent | Folder::Drafts));
    }
    Ok(Found { things: keys(most_about(cx, filter, messages, 0.25)?), ..found })
}

/// The messages that "the" one may be.
pub(super) fn likeliest(cx: Context, filter: &Filter) -> Step<Found> {
    let cx = Context { is_exact: false, ..cx };
    let view = cx.focus.of(Kind::Messages);
    if filter.is_bare() && cx.focus.kind == Some(Kind::Messages) && !view.current.is_empty() {
        return super::find(cx, &Set::That, Some(Kind::Messages));
    }
    let found = search(cx, &Filter { order: None, ..filter.clone() })?;
    let mut messages = opened(cx, &found.things);
    if filter.order.is_none() && !filter.is_bare() && view.current.len() == 1 && filter.words.is_none() {
        rather(&mut messages, |message| view.current[0] == Thing::Message(message.key));
    }
    rather(&mut messages, |message| !matches!(message.folder, Folder::Sent | Folder::Drafts));
    messages = most_about(cx, filter, messages, 0.02)?;
    if filter.order.is_none() {
        for shown in [&view.current, &view.list].map(|shown| identities(shown)) {
            rather(&mut messages, |message| shown.contains(&Thing::Message(message.key).identity()));
        }
        rather(&mut messages, |message| message.folder == Folder::Inbox);
    }
    Ok(Found { things: narrow::ordered(cx, filter, keys(messages))?, ..found })
}

/// What to offer for "it" when no message has been shown.
pub(super) fn newest_few(cx: Context) -> Step<Found> {
    let things = keys(cx.messages().filter(|message| message.folder == Folder::Inbox).take(5));
    Ok(Found { doubtful: things.len() == 1, things, days: None })
}

/// Whether taking the newest of several guesses no person.
pub(super) fn newest_will_do(cx: Context, set: &Set, things: &[Thing]) -> bool {
    let messages = opened(cx, things);
    let one_sender = messages.iter().all(|message| message.from.email.eq_ignore_ascii_case(&messages[0].from.email));
    one_sender || set.filter().is_some_and(|filter| filter.from.is_empty() && !filter.is_bare())
}

/// Every message of the conversations that these are in.
pub fn threads(cx: Context, of: &[Thing]) -> Vec<Thing> {
    let members = opened(cx, of);
    let ids_of = |message: &'_ Message| {
        Vec::from_iter(message.references.iter().chain([&message.id]).filter(|id| !id.is_empty()).cloned())
    };
    let mut ids: HashSet<String, Quick> = members.iter().flat_map(|message| ids_of(message)).collect();
    let belongs = |message: &Message, ids: &HashSet<String, Quick>| {
        message.references.iter().chain([&message.id]).any(|id| ids.contains(id))
    };
    // Some programs name only the message that they answer, so a thread is followed from the oldest message on.
    let mut all: Vec<&Message> = cx.messages().collect();
    for _ in 0..2 {
        for message in &all {
            if belongs(message, &ids) {
                ids.extend(ids_of(message));
            }
        }
        all.reverse();
    }
    let is_member = |message: &Message| members.iter().any(|member| member.key == message.key);
    let is_visible = |message: &Message| is_kept(&message.folder) && message.folder != Folder::Drafts;
    keys(all.into_iter().filter(|message| (belongs(message, &ids) && is_visible(message)) || is_member(message)))
}
