//! Requests that only look: `show`, `read`, `more`, `free` and `which-day`.

use std::sync::Arc;

use super::{Work, write};
use crate::execute::answer::{Answer, Listing, PAGE};
use crate::execute::find::days::{self, Look};
use crate::execute::find::{self, Context, people, zones};
use crate::execute::focus::{Kind, Paging, Thing, distinct, things};
use crate::execute::question::{Step, Stop, fail, which};
use crate::execute::slots;
use crate::language::Act;
use crate::language::request::{Aspect, Days, Filter, Request, Set, Timing, Zone};
use crate::world::Folder;

/// Whether a set points at one thing in view, and is not a search.
fn is_pointer(set: &Set) -> bool {
    let points =
        matches!(set, Set::That | Set::It | Set::Final | Set::Other | Set::Following | Set::Preceding | Set::Original);
    points || (matches!(set, Set::Numbers(_)) && !set.is_plural())
}

pub fn show(cx: Context, work: &mut Work, set: &Set, aspect: Option<Aspect>, zone: Option<&Zone>) -> Step {
    if *set == Set::Draft || (*set == Set::That && cx.focus.kind.is_none() && !cx.drafts.is_empty()) {
        return write::resume(cx, work, None);
    }
    // "Who has written today?" is about every such message, and their list names the senders.
    if let Set::Sender(of) = set
        && let Set::Mail(filter) = &**of
        && zone.is_none()
        && !filter.is_bare()
        && (filter.order.is_none() && filter.words.is_none() && filter.subject.is_none() && filter.from.is_empty())
    {
        return show(cx, work, of, aspect.or(Some(Aspect::Who)), None);
    }
    // Only an event has a place, a length, notes or answers.
    let is_of_event = !matches!(aspect, None | Some(Aspect::When | Aspect::Who | Aspect::HowMany));
    let has_event = !cx.focus.of(Kind::Events).current.is_empty() || matches!(set, Set::The(_));
    let kind =
        find::kind(cx, set, (is_of_event && has_event && cx.focus.kind != Some(Kind::People)).then_some(Kind::Events))?;
    let mut found = match find::find(cx, set, Some(kind)) {
        // That the cards don't say who someone's manager is answers the question.
        Err(Stop::Fail(why)) if kind == Kind::People => return work.tell(Answer::Remark(why, Some(Act::ShowedPeople))),
        found => found?,
    };
    if let (Kind::People, Some(name), true) = (kind, set.name(), found.doubtful) {
        let near = things(people::candidates(cx, set)?);
        found.things = if near.is_empty() && name.contains(' ') { near } else { found.things };
    }
    if kind == Kind::Events
        && set.filter().is_none()
        && let [Thing::Event(gone)] = &found.things[..]
        && cx.as_it_is(gone).is_none()
    {
        return fail(format!("{} is not in your calendar any more.", gone.title));
    }
    if let (Kind::Messages, [Thing::Message(_)], true, None) = (kind, &found.things[..], is_pointer(set), aspect) {
        return read(cx, work, set);
    }
    if found.things.is_empty()
        && let Some(stranger) = unknown_sender(cx, set)
    {
        return which(
            format!("I know of nobody called {}. Who do you mean?", stranger.name().unwrap_or_default()),
            stranger,
            [],
        );
    }
    let zone_shown = zone.map(|zone| zones::zone(cx, zone)).transpose()?;
    let is_search = !is_pointer(set) && !set.counts();
    match kind {
        _ if !is_search && found.things.len() == 1 => work.turn_to(cx, found.things.clone()),
        _ if cx.it.is_some() => work.focus.mention(found.things.clone()),
        _ => {
            let was = work.focus.kind;
            work.mention_people(cx, &found.things);
            work.focus.list(kind, found.things.clone());
            work.focus.paging = Some(Paging { kind, shown: PAGE }).filter(|_| found.things.len() > PAGE);
            // "It" is still the event whose guests these are, or the message whose files.
            work.focus.kind = match set {
                Set::Attendees(..) | Set::Organiser(_) => Some(Kind::Events),
                Set::Sender(_) | Set::Recipients(_) => Some(Kind::Messages),
                Set::Them => was.or(Some(kind)),
                _ => Some(kind),
            };
        }
    }
    if kind == Kind::Parts {
        work.focus
            .mention(distinct(found.things.iter().filter_map(Thing::part).map(|part| Thing::Message(part.message))));
    }
    if is_search {
        work.focus.search = Some(Arc::new(Request::Show(set.clone(), aspect, zone.cloned())));
    }
    // Whoever a search names is "him" or "her" afterwards, even if nothing was found.
    let named = set.filter().and_then(|filter| filter.with.iter().chain(&filter.from).find(|who| **who != Set::Me));
    if let Some(Ok(people)) = named.map(|who| people::everyone(cx, who)) {
        work.focus.mention(things(people));
    }
    let find::Found { things, doubtful, days } = found;
    work.tell(Answer::List(Box::new(Listing {
        set: set.clone(),
        kind,
        things,
        skipped: 0,
        doubtful,
        days,
        aspect,
        zone: zone_shown,
    })))?;
    set.filter().and_then(|filter| filter.on.as_ref()).into_iter().for_each(|on| other_reading(cx, work, on));
    Ok(())
}

/// A sender whose name fits nobody, which is more likely a misunderstanding than an absence of mail.
fn unknown_sender<'s>(cx: Context<'s>, set: &'s Set) -> Option<&'s Set> {
    let Set::Mail(filter) = set else { return None };
    let [who] = &filter.from[..] else { return None };
    let who = Some(cx.meant(who)).filter(|who| who.name().is_some())?;
    let anything = Set::Mail(Box::new(Filter { from: vec![who.clone()], ..Default::default() }));
    let is_unknown =
        people::candidates(cx, who).ok()?.is_empty() && find::find(cx, &anything, None).ok()?.things.is_empty();
    is_unknown.then_some(who)
}

/// "Next Friday" is next week's, but some mean the one that comes first.
pub fn other_reading(cx: Context, work: &mut Work, on: &Days) {
    let Days::Next(weekday) = on else { return };
    let day = |days: &Days| days::period(cx, days, Look::From(cx.clock.today())).map(|period| period.first()).ok();
    if let Some(sooner) =
        day(&Days::Weekday(*weekday)).filter(|sooner| *sooner > cx.clock.today() && Some(*sooner) != day(on))
    {
        work.answers.push(Answer::remark(format!("If you meant {}, say \"this {weekday:?}\".", cx.clock.day(sooner))));
    }
}

pub fn read(cx: Context, work: &mut Work, set: &Set) -> Step {
    let mail = cx.focus.of(Kind::Messages);
    let kind = find::kind(cx, set, None).unwrap_or(Kind::Messages);
    let is_other_kind = kind != Kind::Messages && (mail.list.is_empty() || set.counts());
    if kind == Kind::Parts && is_pointer(set) && *set != Set::That {
        return super::filing::open(cx, work, set);
    }
    // Nothing found is an answer like any other, and several wanted are a list.
    let is_lacking = || {
        set.filter().is_some() && find::find(cx, set, None).is_ok_and(|found| found.things.is_empty() || found.doubtful)
    };
    if (is_other_kind && !matches!(set, Set::The(_))) || set.is_plural() || is_lacking() {
        return show(cx, work, set, None, None);
    }
    let any = Set::Mail(Box::default());
    let found =
        match find::one(cx, if *set == Set::That && mail.current.is_empty() { &any } else { set }, Kind::Messages) {
            // Reading guesses no recipient, so the newest will do.
            Err(Stop::Ask(_, asks)) if matches!(asks.options(), [Thing::Message(_), ..]) => asks.options()[0].clone(),
            found => found?,
        };
    let Some(message) = found.message().and_then(|key| cx.message(key)) else { return Ok(()) };
    if message.folder == Folder::Drafts {
        return write::take_up(cx, work, message.key);
    }
    if set.filter().is_some() {
        work.focus.search = Some(Arc::new(Request::Read(set.clone())));
    }
    work.read.push(message.key);
    work.turn_to(cx, vec![found]);
    work.tell(Answer::Message(message.key))
}

pub fn more(cx: Context, work: &mut Work) -> Step {
    let Some(Paging { kind, shown }) =
        cx.focus.paging.filter(|paging| paging.shown < cx.focus.of(paging.kind).list.len())
    else {
        return work.tell(Answer::remark("There is no more of that list."));
    };
    (work.focus.paging, work.focus.kind) = (Some(Paging { kind, shown: shown + PAGE }), Some(kind));
    let things = cx.focus.of(kind).list.to_vec();
    let page = Listing {
        set: Set::Those,
        kind,
        things,
        skipped: shown,
        doubtful: false,
        days: None,
        aspect: None,
        zone: None,
    };
    work.tell(Answer::List(Box::new(page)))
}

pub fn free(cx: Context, work: &mut Work, timing: &Timing, with: &[Set]) -> Step {
    let days = slots::free_time(cx, timing)?;
    work.focus.list(Kind::Events, distinct(things(days.iter().flat_map(|day| day.events.clone()))));
    work.focus.openings = days.iter().flat_map(|day| day.free.clone()).collect();
    work.focus.search = Some(Arc::new(Request::Free(Box::new(timing.clone()), with.to_vec())));
    work.tell(Answer::Free(days))?;
    timing.on.iter().for_each(|on| other_reading(cx, work, on));
    if with.iter().any(|who| *who != Set::Me) {
        work.tell(Answer::remark("I can see only your own calendar."))?;
    }
    Ok(())
}

pub fn which_day(cx: Context, work: &mut Work, days: &Days, zone: Option<&Zone>) -> Step {
    let period = days::period(cx, days, Look::From(cx.clock.today()))?;
    work.focus.search = Some(Arc::new(Request::WhichDay(days.clone(), zone.cloned())));
    work.tell(Answer::Day(period, zone.map(|zone| zones::zone(cx, zone)).transpose()?))?;
    other_reading(cx, work, days);
    Ok(())
}
