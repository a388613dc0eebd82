//! Gives a draft what a patch says: its recipients, words, attachments and time.

use jiff::{Timestamp, ToSpan};

use super::{Work, rewrite};
use crate::execute::answer::Answer;
use crate::execute::draft::{Draft, Field, Gap};
use crate::execute::find::days::Look;
use crate::execute::find::people::{self, owns};
use crate::execute::find::times::{self, Hints, Moment};
use crate::execute::find::words::unquoted;
use crate::execute::find::{self, Context, parts, places, text};
use crate::execute::focus::{Kind, Thing, things};
use crate::execute::question::{Asks, Step, Stop, ask, ask_when, fail};
use crate::execute::slots::{self, When};
use crate::execute::wording::{name_of, one_line};
use crate::language::request::{Body, Detail, Enclosure, Patch, Set, Timing};
use crate::world::{Attachment, Person};

/// Most servers refuse less than this.
const MAX_ATTACHED_BYTES: u64 = 100 << 20;

/// Those of a gap's options that an answer names.
pub fn settled(cx: Context, gap: &Gap, choice: &Set) -> Step<Vec<Person>> {
    let is_answer = choice.counts() || matches!(choice, Set::Named(_) | Set::The(_) | Set::Events(_) | Set::Mail(_));
    let picked = if is_answer { find::picked(cx, choice, &things(gap.options.clone()))? } else { Vec::new() };
    Ok(picked.iter().filter_map(Thing::person).collect())
}

pub fn fill(cx: Context, work: &mut Work, patch: &Patch, draft: &mut Draft, is_new: bool) -> Step {
    if patch.is_for_event() {
        return fail("A message has no time or place. You can change its recipients, subject, text or attachments.");
    }
    for detail in &patch.clear {
        match detail {
            Detail::Subject => draft.subject.clear(),
            Detail::Cc => draft.cc.clear(),
            Detail::Bcc => draft.bcc.clear(),
            Detail::Delay => draft.due = None,
            _ => return fail("That is not something that a message has."),
        }
    }
    address(cx, work, patch, draft, is_new)?;
    if let Some(words) = patch.subject.as_ref().or(patch.title.as_ref()) {
        draft.subject = one_line(&text::of(cx, words)?);
    }
    match &patch.body {
        Some(Body::Words(words)) => draft.body = text::of(cx, words)?,
        Some(Body::Gist(gist)) => (draft.body, draft.gist) = (String::new(), one_line(unquoted(gist))),
        None => {}
    }
    for edit in &patch.edits {
        rewrite::apply(cx, edit, &mut [&mut draft.body, &mut draft.subject], "draft")?;
    }
    enclose(cx, patch, draft)?;
    if let Some(timing) = &patch.deliver {
        draft.due = Some(later(cx, timing, "When should it be sent?")?);
    }
    Ok(())
}

fn address(cx: Context, work: &mut Work, patch: &Patch, draft: &mut Draft, is_new: bool) -> Step {
    for who in &patch.without {
        let leaving = Vec::from_iter(
            find::among(cx, who, &things(cx.cards(&draft.recipients())))?.iter().filter_map(Thing::person),
        );
        let before = draft.recipients().len() + draft.gaps.len();
        for list in [&mut draft.to, &mut draft.cc, &mut draft.bcc] {
            list.retain(|address| !leaving.iter().any(|person| owns(person, address)));
        }
        draft.gaps.retain(|gap| who.name().is_none_or(|name| !name.eq_ignore_ascii_case(&gap.name)));
        if before == draft.recipients().len() + draft.gaps.len() {
            return fail(format!("{} is not on the draft.", who.name().unwrap_or("That person")));
        }
    }
    // The first name given answers an open question; only otherwise does `to` replace the recipients.
    let mut is_asking = !draft.gaps.is_empty();
    if !patch.to.is_empty() && !is_asking && patch.without.is_empty() {
        draft.to.clear();
    }
    let typed = Vec::from_iter(patch.name.iter().chain(&patch.address).cloned().map(Set::Named));
    let fields = [
        (&patch.to, Field::To),
        (&patch.with, Field::To),
        (&typed, Field::To),
        (&patch.cc, Field::Cc),
        (&patch.bcc, Field::Bcc),
    ];
    for (who, mut field) in fields.into_iter().flat_map(|(sets, field)| sets.iter().map(move |who| (who, field))) {
        if is_asking && (field == Field::To || field == draft.gaps[0].field) {
            is_asking = false;
            let picked = settled(cx, &draft.gaps[0], who)?;
            if picked.len() > 1 && !who.is_plural() {
                draft.gaps[0].options = picked;
                continue;
            }
            field = draft.gaps.remove(0).field;
            if !picked.is_empty() {
                draft.add(&picked, field);
                continue;
            }
        }
        match people::everyone(cx, who) {
            Ok(mut people) => {
                // A group's message is not for its writer too.
                if people.len() > 1 {
                    people.retain(|person| !cx.is_user(person));
                }
                // "To Grace, and copy my boss" is still to Grace if she is the boss.
                let is_named = |address| people.iter().any(|person| owns(person, address));
                if field != Field::To && !patch.to.is_empty() && draft.to.iter().all(is_named) {
                    for one in people.extract_if(.., |person| draft.to.iter().any(|address| owns(person, address))) {
                        work.answers.push(Answer::remark(format!("It is already to {}.", name_of(&one))));
                    }
                }
                draft.add(&people, field);
            }
            Err(Stop::Ask(_, ref asks))
                if let (Asks::Which(about, options), Some(name)) = (&**asks, who.name())
                    && about == who =>
            {
                let options = options.iter().filter_map(Thing::person).collect();
                draft.gaps.push(Gap { name: one_line(unquoted(name)), field, options });
            }
            // What was dictated is worth keeping even if nobody can be found to send it to.
            Err(Stop::Fail(why)) if is_new && patch.to.len() == 1 && field == Field::To => {
                work.answers.push(Answer::remark(why))
            }
            Err(stop) => return Err(stop),
        }
    }
    Ok(())
}

fn enclose(cx: Context, patch: &Patch, draft: &mut Draft) -> Step {
    for name in &patch.detach {
        let fit = |one: &Attachment| name.as_ref().map_or(1.0, |name| parts::fit(name, &one.name()));
        let best = draft.attachments.iter().map(fit).fold(0.0, f32::max);
        if let Some(name) = name.as_ref().filter(|_| best < 0.5) {
            return fail(format!("The draft has no attachment like \"{name}\"."));
        }
        draft.attachments.retain(|one| fit(one) < best);
    }
    for enclosure in &patch.attach {
        let more = match enclosure {
            Enclosure::Parts(set) => match find::targets(cx, set, Kind::Parts)? {
                none if none.is_empty() => return fail(find::nothing_found(cx, set, Kind::Parts)),
                parts => parts.iter().filter_map(Thing::part).map(Attachment::Part).collect(),
            },
            Enclosure::File(name) => match places::file(cx, unquoted(name))? {
                Some(file) if file.size > MAX_ATTACHED_BYTES => {
                    return fail(format!(
                        "{} is over the limit of {}.",
                        file.path.display(),
                        bytesize::ByteSize(MAX_ATTACHED_BYTES)
                    ));
                }
                Some(file) => vec![Attachment::File(file)],
                None => {
                    let name = cx.word(unquoted(name));
                    return ask(
                        format!("There is no file called {name} here. Which file do you mean?"),
                        Asks::Word(name.into(), Vec::new()),
                    );
                }
            },
        };
        let more: Vec<Attachment> = more.into_iter().filter(|new| !draft.attachments.contains(new)).collect();
        draft.attachments.extend(more);
    }
    Ok(())
}

/// A time to come, for sending later or snoozing. A day alone means the start of work on it.
pub fn later(cx: Context, timing: &Timing, question: &str) -> Step<Timestamp> {
    slots::in_zone(cx, timing, |cx, _| {
        let (clock, today) = (cx.clock, cx.clock.today());
        let when = When::new(cx, timing, Look::From(today))?;
        let usual = when.part.map_or(clock.settings.work_starts, |part| clock.usual_hours(part).0);
        let time = when.time.clone().unwrap_or(Moment::Exact(usual));
        let first = match &when.days {
            Some(days) => days.first().max(today.min(days.last())),
            None if when.time.is_some() || when.part.is_some() => today,
            None => return ask_when(question),
        };
        let is_weekday = timing.on.as_ref().is_some_and(|on| on.weekday().is_some());
        let next = if is_weekday { 7 } else { i32::from(when.days.is_none() || when.is_range()) };
        let times = [first, first.saturating_add(next.days())].map(|day| clock.plausible(&time, day, Hints::default()));
        match times.into_iter().find(|time| *time > clock.now.datetime()) {
            Some(time) => Ok(times::exact(cx, time)?.timestamp()),
            None => ask_when(format!("That time has passed. {question}")),
        }
    })
}
