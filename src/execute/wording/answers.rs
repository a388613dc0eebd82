//! Answers in words.

use jiff::civil::Time;
use jiff::tz::TimeZone;

use super::Reply;
use super::details::{about_event, about_message, about_person, in_full, news, said};
use super::things::*;
use crate::execute::answer::{Answer, Listing};
use crate::execute::clock::{Clock, Period};
use crate::execute::find::conditions::Verdict;
use crate::execute::find::people::response_of;
use crate::execute::find::{self, Context};
use crate::execute::focus::{Kind, Thing, distinct};
use crate::execute::slots::FreeDay;
use crate::language::Act;
use crate::language::request::{Aspect, Relation, Response, Set};
use crate::world::{Event, Folder, Person};

const HELP: &str = include_str!("help.txt");

pub fn answer(cx: Context, answer: &Answer, reply: &mut Reply) {
    let act = match answer {
        Answer::List(listing) => {
            reply.say(list(cx, listing));
            reply.lines.extend(news(cx, listing.page()));
            reply.show(cx, listing.page());
            act_of(listing.kind)
        }
        Answer::Message(key) => {
            reply.lines.extend(cx.message(*key).map(|message| in_full(cx, message)));
            reply.show(cx, &[Thing::Message(*key)]);
            Act::ShowedMail
        }
        Answer::Free(days) => {
            reply.lines.extend(days.iter().map(|day| free(cx.clock, day)));
            let events = days.iter().flat_map(|day| &day.events).take(100).cloned();
            reply.show(cx, &crate::execute::focus::things(events));
            Act::ShowedFreeTime
        }
        Answer::Day(period, zone) => {
            reply.say(day(cx.clock, period, zone.as_ref()));
            Act::Idle
        }
        Answer::Folders => {
            reply.say(folders(cx));
            Act::ShowedMail
        }
        Answer::Calendars => {
            let all = cx.world.calendars();
            let names = all
                .iter()
                .map(|one| format!("{}{}", one_line(&one.name), if one.read_only { " (read-only)" } else { "" }));
            let first = all.first().map(|one| one_line(&one.name)).unwrap_or_default();
            reply.say(format!("You have {}: {}. New events go to {first}.", count(all.len(), "calendar"), and(names)));
            Act::Idle
        }
        Answer::Checked(said, verdict, is_asked) => {
            reply.say(checked(cx, said, verdict, *is_asked));
            if *is_asked {
                reply.show(cx, &verdict.things[..verdict.things.len().min(25)]);
            }
            verdict.kind.map_or(Act::Idle, act_of)
        }
        Answer::Help => {
            reply.say(HELP.trim_end());
            Act::Idle
        }
        Answer::Remark(text, act) => {
            reply.say(text);
            let Some(act) = act else { return };
            *act
        }
    };
    reply.act = Some(act);
}

fn act_of(kind: Kind) -> Act {
    match kind {
        Kind::Events => Act::ShowedEvents,
        Kind::Messages | Kind::Parts => Act::ShowedMail,
        Kind::People => Act::ShowedPeople,
    }
}

fn list(cx: Context, listing: &Listing) -> String {
    let Listing { set, kind, things, skipped, aspect, .. } = listing;
    let mut criteria = cx.clock.criteria(set.filter(), listing.days.as_ref());
    if matches!(set, Set::Events(filter) if filter.is_bare() && !filter.bygone) {
        criteria = " coming up".into();
    }
    let near = if listing.doubtful {
        format!(
            "I found nothing{}, but this comes close.\n",
            if criteria.is_empty() { " quite like that" } else { &criteria }
        )
    } else {
        String::new()
    };
    let noun = format!("{}{}", set.filter().map(marks).unwrap_or_default(), kind.noun());
    let heading = match (kind, set) {
        (Kind::People, _) => format!("{}, {}", role_of(cx, set), count(things.len(), "person")),
        (Kind::Parts, _) => format!("{} on {}", count(things.len(), &noun), carriers(cx, things)),
        (_, Set::Thread(_)) => format!("The conversation has {}", count(things.len(), &noun)),
        _ => format!("You have {}{}", count(things.len(), &noun), if listing.doubtful { "" } else { &criteria }),
    };
    let row = |thing: &Thing| match (thing, set) {
        (Thing::Event(event), _) if !matches!(aspect, None | Some(Aspect::HowMany)) => {
            about_event(cx, event, *aspect, listing.zone.as_ref(), false)
        }
        (Thing::Message(key), Set::Thread(_)) => {
            format!("{}\n   {}", line(cx, thing), cx.message(*key).map(|one| excerpt(&one.text)).unwrap_or_default())
        }
        (Thing::Person(person), Set::Attendees(..)) => format!("{}{}", line(cx, thing), answer_of(cx, person)),
        _ => line(cx, thing),
    };
    near + &match &things[..] {
        [] if *kind == Kind::Events => {
            format!("You have nothing{}.", if criteria.is_empty() { " like that" } else { &criteria })
        }
        [] if *kind == Kind::Messages && set.filter().is_some() => format!("You have no {noun}s{criteria}."),
        [] => find::nothing_found(cx, set, *kind),
        [Thing::Event(event)] if *aspect != Some(Aspect::HowMany) => {
            about_event(cx, event, *aspect, listing.zone.as_ref(), true)
        }
        [Thing::Message(key)] if *aspect != Some(Aspect::HowMany) => {
            cx.message(*key).map(|one| about_message(cx, one, *aspect)).unwrap_or_default()
        }
        [Thing::Person(person)] if *aspect != Some(Aspect::HowMany) => match set {
            Set::Attendees(..) | Set::Related(Relation::Reports | Relation::Team | Relation::Peers, _) => {
                format!("{}: only {}.", role_of(cx, set), row(&things[0]))
            }
            Set::Related(..) | Set::Sender(_) | Set::Organiser(_) => {
                format!("{} is {}", role_of(cx, set), about_person(cx, person))
            }
            _ => about_person(cx, person),
        },
        _ => {
            let (shown, total) = (skipped + listing.page().len(), things.len());
            let heading = if *skipped > 0 { format!("{} to {shown} of {total}", skipped + 1) } else { heading };
            let more = if shown < total {
                format!("\nand {} more. Say \"more\" to go on.", total - shown)
            } else {
                String::new()
            };
            let timed = things.iter().filter_map(Thing::event).filter(|event| !event.all_day);
            let total = (*aspect == Some(Aspect::HowLong))
                .then(|| minutes(timed.map(|event| event.end.duration_since(&event.start).as_mins()).sum()));
            let total = total.map(|total| format!(", which take {total} in all")).unwrap_or_default();
            format!("{heading}{total}:\n{}{more}", numbered(listing.page().iter().map(row), skipped + 1))
        }
    }
}

fn carriers(cx: Context, parts: &[Thing]) -> String {
    let messages = distinct(parts.iter().filter_map(Thing::part).map(|part| Thing::Message(part.message)));
    some_of(messages.iter().map(|thing| in_short(cx, thing)), 3)
}

/// "Ken's manager", "The guests of the review".
fn role_of(cx: Context, set: &Set) -> String {
    let in_view = |kind| some_of(cx.focus.of(kind).current.iter().map(|thing| in_short(cx, thing)), 3);
    match set {
        Set::Related(relation, who) => {
            let heads = find::people::everyone(Context { choices: &[], ..cx }, who).unwrap_or_default();
            let owner = match (&**who, &heads[..]) {
                (Set::Me, _) => "Your".to_owned(),
                (Set::Named(_), [head]) => format!("{}'s", name_of(head)),
                _ => "Their".to_owned(),
            };
            format!("{owner} {}", format!("{relation:?}").to_lowercase())
        }
        Set::Attendees(_, None) => format!("Invited to {}", in_view(Kind::Events)),
        Set::Attendees(_, Some(Response::Unanswered)) => format!("Yet to answer about {}", in_view(Kind::Events)),
        Set::Attendees(_, Some(response)) => format!("Those who {} {}", said(*response), in_view(Kind::Events)),
        Set::Organiser(_) => format!("The organiser of {}", in_view(Kind::Events)),
        Set::Sender(_) => "The sender".into(),
        Set::Recipients(_) => "The recipients".into(),
        Set::People(filter) => format!("Your contacts{}", filter.criteria()),
        _ => "Your contacts".into(),
    }
}

/// What someone has said to the event in view, if anyone has answered it.
fn answer_of(cx: Context, person: &Person) -> String {
    let ([Thing::Event(event)], Some(address)) =
        (&cx.focus.of(Kind::Events).current[..], find::people::address_of(person))
    else {
        return String::new();
    };
    let is_guest = event.attendees.iter().any(|guest| find::people::owns(person, guest));
    if is_guest && !event.responses.is_empty() {
        format!(": {}", said(response_of(event, &address)))
    } else {
        String::new()
    }
}

fn checked(cx: Context, said: &str, verdict: &Verdict, is_asked: bool) -> String {
    let evidence = |thing: &Thing| match thing {
        Thing::Person(person) if answer_of(cx, person).is_empty() => line(cx, thing),
        Thing::Person(person) => format!("{}{}", name_of(person), answer_of(cx, person)),
        Thing::Event(event) if is_asked && verdict.things.len() == 1 => about_event(cx, event, None, None, true),
        _ => in_short(cx, thing),
    };
    let found = match (&verdict.things[..], verdict.kind) {
        ([], None) => String::new(),
        ([], Some(_)) => " I found none.".into(),
        ([Thing::Event(event)], _) if is_asked => format!("\n{}", about_event(cx, event, None, None, true)),
        ([one], _) => format!(" I found {}.", evidence(one)),
        (all, _) => format!(" I found {}: {}.", all.len(), some_of(all.iter().map(evidence), 6)),
    };
    match (is_asked, verdict.holds) {
        (true, true) => format!("Yes, {said}.{found}"),
        (true, false) => format!("No, it is not so that {said}.{found}"),
        (false, holds) => format!("I checked whether {said}: {}.{found}", if holds { "yes" } else { "no" }),
    }
}

fn free(clock: Clock, day: &FreeDay) -> String {
    let brief = |event: &Event| {
        let hours =
            if event.all_day { "all day".into() } else { format!("from {}", clock.hours(&event.start, &event.end)) };
        format!("{} {hours}{}", quoted_title(event), if event.is_busy() { "" } else { " (which leaves you free)" })
    };
    let named = some_of(day.events.iter().map(brief), 20);
    if let Some(Period { from, to }) = &day.asked {
        let then = if to.duration_since(from).as_mins() > 1 {
            format!("{}, {}", clock.day(from.date()), clock.hours(from, to))
        } else {
            clock.instant(from)
        };
        // No yes or no, since "am I free" and "am I busy" are one program.
        return match (day.free.is_empty(), day.events.is_empty()) {
            (true, _) => format!("You're busy on {then}: you have {named}."),
            (_, true) => format!("You're free on {then}."),
            _ => format!("You're free on {then}. You have {named}."),
        };
    }
    let hours = |gap: &Period| match gap.to.time() == Time::midnight() {
        true => format!("from {} on", clock.time(gap.from.time())),
        false => format!("from {}", clock.hours(&gap.from, &gap.to)),
    };
    let line = match &day.free[..] {
        [] => format!(
            "On {} you have no free time{}.",
            clock.day(day.day),
            if day.is_bounded { " then" } else { " in working hours" }
        ),
        free => format!("On {} you're free {}.", clock.day(day.day), and(free.iter().map(hours))),
    };
    if day.events.is_empty() { line } else { format!("{line} You have {named}.") }
}

fn day(clock: Clock, period: &Period, zone: Option<&TimeZone>) -> String {
    let (first, last, today) = (clock.day(period.first()), clock.day(period.last()), clock.today());
    let away = period.first().duration_since(today).as_hours() / 24;
    match away {
        _ if first != last => format!("That is {first} to {last}."),
        0 if let Some(zone) = zone => format!(
            "In {} it is {}.",
            zone_name(zone, clock.now),
            clock.instant(&clock.now.with_time_zone(zone.clone()))
        ),
        0 => format!("Today is {first}, {}, and it is {}.", today.year(), clock.time(clock.now.time())),
        1.. => format!("That is {first}, in {}.", count(away as usize, "day")),
        _ => format!("That was {first}, {} ago.", count(-away as usize, "day")),
    }
}

fn folders(cx: Context) -> String {
    let mut counts = std::collections::HashMap::<&Folder, (usize, usize)>::new();
    for message in cx.messages() {
        let (all, unread) = counts.entry(&message.folder).or_default();
        (*all, *unread) = (*all + 1, *unread + usize::from(message.unread));
    }
    let usual = [Folder::Inbox, Folder::Drafts, Folder::Sent, Folder::Archive, Folder::Junk, Folder::Trash];
    let rows = usual.into_iter().chain(cx.world.folders()).map(|folder| {
        let (all, unread) = counts.get(&folder).copied().unwrap_or_default();
        let unread = if unread > 0 { format!(", {unread} unread") } else { String::new() };
        format!("\n{}: {}{unread}", one_line(folder.name()), count(all, "message"))
    });
    format!("Your folders:{}", rows.collect::<String>())
}
