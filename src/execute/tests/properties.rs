//! What holds for any well-typed programs, in any order and any world.

use proptest::prelude::*;

use super::random::{self, Said, conversation};
use super::*;
use crate::language::{Symbol, gloss, grammar};
use crate::world::MessageKey;

fn calendar(world: &MemoryWorld) -> Vec<Event> {
    let year = |year| jiff::civil::date(year, 1, 1).in_tz("America/New_York").unwrap();
    world.events(&year(1800), &year(2300)).into_iter().map(|event| Event { version: 0, ..event }).collect()
}

/// Where each message is, and whether it is flagged. Drafts and reading are no changes.
fn filed(world: &MemoryWorld) -> Vec<(MessageKey, Folder, bool)> {
    let kept = world.messages().iter().filter(|message| message.folder != Folder::Drafts);
    kept.map(|message| (message.key, message.folder.clone(), message.flagged)).collect()
}

fn posted(world: &MemoryWorld) -> Vec<Message> {
    world.messages().iter().filter(|message| message.folder == Folder::Sent).chain(world.later()).cloned().collect()
}

/// All that a user can see of an event, apart from which occurrence it is.
fn looks(event: &Event) -> impl PartialEq + std::fmt::Debug + use<> {
    let Event { title, start, end, all_day, location, notes, alarms, transparent, attendees, calendar, .. } =
        event.clone();
    (title, start, end, all_day, location, notes, alarms, transparent, attendees, calendar)
}

proptest! {
    #[test]
    fn every_turn_gets_a_reply_whose_status_fits_what_waits(seed: u64, programs in conversation()) {
        let mut chat = Chat { world: random::world(seed), ..Chat::new() };
        for Said(program) in &programs {
            let outcome = chat.run(program);
            prop_assert!(!outcome.reply.is_empty());
            prop_assert_eq!(outcome.status == Status::Confirm, chat.state.proposal().is_some(), "{}", outcome.reply);
            prop_assert!(chat.state.waiting().is_some() || !matches!(outcome.status, Status::Confirm | Status::Ask));
            prop_assert!(outcome.outgoing.is_empty() || outcome.status == Status::Confirm);
            prop_assert!(outcome.unused.is_empty() || matches!(outcome.status, Status::Ask | Status::Declined));
        }
    }

    #[test]
    fn what_is_sent_is_exactly_what_the_last_reply_showed(seed: u64, programs in conversation()) {
        let (mut chat, mut last) = (Chat { world: random::world(seed), ..Chat::new() }, None::<Outcome>);
        for Said(program) in &programs {
            let before = posted(&chat.world);
            let offered = last.replace(chat.run(program));
            let sent = Vec::from_iter(posted(&chat.world).into_iter().filter(|one| !before.iter().any(|old| old.id == one.id)));
            if sent.is_empty() {
                continue;
            }
            let offered = offered.unwrap();
            let of_message = |one: &Message| format!("{:?}", (&one.to, &one.cc, &one.bcc, &one.subject, one.text.as_str()));
            let of_letter = |one: &Letter| format!("{:?}", (&one.to, &one.cc, &one.bcc, &one.subject, &one.text));
            let (mut written, mut shown) = (Vec::from_iter(sent.iter().map(of_message)), Vec::from_iter(offered.outgoing.iter().map(of_letter)));
            written.sort();
            shown.sort();
            prop_assert_eq!(written, shown);
            for message in &sent {
                let mut files = message.attachments.iter().filter(|name| !name.ends_with(".ics"));
                prop_assert!(message.recipients().all(|to| offered.reply.contains(&to.email)));
                prop_assert!(files.all(|name| offered.reply.contains(name)));
            }
        }
    }

    #[test]
    fn what_is_written_is_what_the_last_reply_proposed(seed: u64, programs in conversation()) {
        let (mut chat, mut last) = (Chat { world: random::world(seed), ..Chat::new() }, None::<Outcome>);
        for Said(program) in &programs {
            let (events, people, mail) = (calendar(&chat.world), chat.world.people().to_vec(), filed(&chat.world));
            let offered = last.replace(chat.run(program)).filter(|last| last.status == Status::Confirm);
            if program.nodes().iter().any(|node| node.head() == "undo") {
                continue;
            }
            let (after, shown) = (calendar(&chat.world), offered.as_ref().map_or(&[][..], |last| &last.shown));
            let reply = offered.as_ref().map_or("", |last| &last.reply);
            let proposed = Vec::from_iter(shown.iter().filter_map(|item| if let Item::Event(event) = item { Some(&**event) } else { None }));
            // The rest of a series follows the occurrence that was shown.
            let is_new = |event: &&Event| !events.iter().any(|old| old.id == event.id && looks(old) == looks(event));
            for event in after.iter().filter(is_new) {
                let is_shown = |one: &&Event| looks(one) == looks(event) || (event.occurrence.is_some() && one.title == event.title);
                prop_assert!(proposed.iter().any(is_shown) || reply.contains(&event.title), "{event:?}");
            }
            for event in events.iter().filter(|old| !after.iter().any(|new| looks(old) == looks(new))) {
                prop_assert!(reply.contains(&event.title), "{event:?}");
            }
            prop_assert!(people == chat.world.people() || reply.contains("contacts") || reply.contains("the card of"));
            let moved = filed(&chat.world).into_iter().filter(|now| mail.iter().any(|old| old.0 == now.0 && old != now)).count();
            prop_assert!(moved <= 1 || offered.is_some());
        }
    }

    #[test]
    fn enough_undos_restore_the_world(seed: u64, programs in conversation()) {
        let (mut chat, start) = (Chat { world: random::world(seed), ..Chat::new() }, random::world(seed));
        programs.iter().for_each(|Said(program)| drop(chat.run(program)));
        (0..4 * programs.len()).for_each(|_| drop(chat.say("(undo)")));
        prop_assert_eq!(calendar(&chat.world), calendar(&start));
        prop_assert_eq!((filed(&chat.world), posted(&chat.world)), (filed(&start), posted(&start)));
        prop_assert_eq!((chat.world.people(), chat.world.folders(), chat.world.saved()), (start.people(), start.folders(), start.saved()));
    }
}

/// Each program that differs from this one by one form, one string, one number, or one argument less.
fn neighbours(expr: &Expr) -> Vec<Expr> {
    let Expr::Form(name, args) = expr else {
        return vec![expr.number().map_or(Expr::Text("other".into()), |number| Expr::Number(number ^ 1))];
    };
    let renamed =
        grammar().forms.iter().filter(|form| form.name != *name).map(|form| Expr::form(&form.name, args.clone()));
    let with = |at: usize, arg: Option<Expr>| {
        Expr::form(name, args[..at].iter().cloned().chain(arg).chain(args[at + 1..].iter().cloned()))
    };
    let inner = (0..args.len())
        .flat_map(|at| neighbours(&args[at]).into_iter().map(Some).chain([None]).map(move |arg| with(at, arg)));
    renamed.chain(inner).collect()
}

#[test]
fn programs_that_differ_have_different_glosses() {
    let (mut random, mut same) = (fastrand::Rng::with_seed(1), std::collections::BTreeSet::new());
    for _ in 0..400 {
        let one = random::any_program(&mut random);
        // An empty name is no words at all.
        if one.nodes().len() > 12 || one.nodes().iter().any(|node| node.text() == Some("")) {
            continue;
        }
        let words = gloss(&one);
        let others = neighbours(&one).into_iter().filter_map(|other| crate::language::check(&other).ok());
        same.extend(
            others
                .filter(|other| gloss(other) == words && lower(other) != lower(&one))
                .map(|other| format!("{one} {other}: {words}")),
        );
    }
    assert!(same.is_empty(), "{same:#?}");
}

/// The smallest program in which a form stands in a slot.
#[test]
fn every_form_has_a_meaning_in_every_slot_that_takes_it() {
    let forms = &grammar().forms;
    fn least(symbol: Symbol, depth: usize) -> Option<Expr> {
        let Symbol::Form(id) = symbol else {
            return Some(if symbol == Symbol::Text { Expr::Text("a".into()) } else { Expr::Number(2) });
        };
        let needed = grammar().forms[id].slots.iter().filter(|slot| slot.required);
        let args =
            needed.map(|slot| (0..depth).find_map(|depth| slot.accepts.iter().find_map(|&one| least(one, depth))));
        Some(Expr::form(&grammar().forms[id].name, args.collect::<Option<Vec<_>>>()?))
    }
    // Each form is reached once, by a way to wrap it into a whole program.
    type Wrap = std::rc::Rc<dyn Fn(Expr) -> Expr>;
    let mut open: std::collections::VecDeque<(Symbol, Wrap)> =
        grammar().root.accepts.iter().map(|&one| (one, std::rc::Rc::new(|expr| expr) as Wrap)).collect();
    let mut reached = std::collections::HashSet::new();
    while let Some((symbol, wrap)) = open.pop_front() {
        let whole = wrap(least(symbol, 5).unwrap());
        assert!(lower(&crate::language::check(&whole).unwrap()).is_ok(), "{whole}");
        let Symbol::Form(id) = symbol else { continue };
        for (at, slot) in forms[id].slots.iter().enumerate().filter(|_| !reached.contains(&id)) {
            let wrap = wrap.clone();
            let inner: Wrap = std::rc::Rc::new(move |arg| {
                let fill = |(place, slot): (usize, &_)| {
                    let other = |slot: &crate::language::Slot| {
                        (0..5).find_map(|depth| slot.accepts.iter().find_map(|&one| least(one, depth)))
                    };
                    if place == at {
                        Some(arg.clone())
                    } else {
                        Some(slot).filter(|slot: &&crate::language::Slot| slot.required).and_then(other)
                    }
                };
                wrap(Expr::form(
                    &grammar().forms[id].name,
                    grammar().forms[id].slots.iter().enumerate().filter_map(fill),
                ))
            });
            open.extend(slot.accepts.iter().map(|&one| (one, inner.clone())));
        }
        reached.insert(id);
    }
    assert_eq!(reached.len(), forms.len());
}
