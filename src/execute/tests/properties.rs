//! What holds for any well-typed programs in any order.

use proptest::prelude::*;

use super::*;
use crate::language::{Cursor, Symbol, Token, assemble, gloss};

const TEXTS: [&str; 16] = [
    "Ken",
    "Robin",
    "Falk",
    "mom",
    "Otto",
    "review",
    "choir",
    "lunch",
    "van",
    "Micheal",
    "kim@example.org",
    "555 0100",
    "",
    "\"",
    "é🚐\n'",
    "Pavel",
];
const NUMBERS: [u32; 14] = [0, 1, 2, 2, 3, 5, 12, 14, 31, 230, 2027, 9999, 36_500, u32::MAX];

/// Programs that put something in play or settle it, which random ones seldom do.
const COMMON: [&str; 24] = [
    "(confirm)",
    "(confirm)",
    "(confirm)",
    "(send)",
    "(discard)",
    "(undo)",
    "(thanks)",
    "(pick (nth 1))",
    "(pick those)",
    "(delete that)",
    "(archive that)",
    "(show (mail))",
    "(show (event (on tomorrow)))",
    "(free (on friday))",
    "(change that (on friday))",
    "(change that (body \"b\"))",
    "(create (on monday) (every day))",
    "(create (with \"Robin\"))",
    "(change (event (title \"choir\") series) (later (hours 1)))",
    "(delete (event (title \"review\")))",
    "(compose (to \"Ken\") (body \"a\"))",
    "(compose (to \"Robin\"))",
    "(do (flag (mail latest)) (archive (mail all)) (reply (mail latest) (body \"c\")))",
    "(save-contact (name \"Kim\") (phone \"555 0100\"))",
];

/// Follows the grammar at random, closing forms more eagerly as the program grows.
fn random_program(seed: u64) -> Expr {
    let mut random = fastrand::Rng::with_seed(seed);
    if random.bool() {
        return program(random.choice(COMMON).unwrap()).unwrap();
    }
    let rich = ["create", "change", "show", "free", "delete", "refine", "compose", "do"];
    loop {
        let (mut cursor, mut tokens) = (Cursor::new(crate::language::grammar_of(1)), Vec::new());
        while !cursor.is_done() && tokens.len() < 60 {
            let allowed = cursor.allowed();
            let favoured = match tokens.len() {
                0 => crate::language::grammar().form_id(random.choice(rich).unwrap()).map(Symbol::Form),
                _ => allowed.last().copied().filter(|last| !matches!(last, Symbol::Form(_))),
            };
            let symbol = favoured.filter(|_| random.usize(..12) < 5 + tokens.len() / 2);
            let symbol = symbol.or_else(|| random.choice(allowed)).unwrap();
            cursor.advance(symbol).unwrap();
            tokens.push(match symbol {
                Symbol::Form(id) => Token::Form(id),
                Symbol::Text => Token::Text(random.choice(TEXTS).unwrap().into()),
                Symbol::Number => Token::Number(random.choice(NUMBERS).unwrap()),
                Symbol::Close => Token::Close,
            });
        }
        if let Some(program) = assemble(crate::language::grammar_of(1), &tokens) {
            return program;
        }
    }
}

fn conversation() -> impl Strategy<Value = Vec<Expr>> {
    prop::collection::vec(any::<u64>().prop_map(random_program), 1..14)
}

fn calendar(chat: &Chat) -> Vec<Event> {
    let year = |year| jiff::civil::date(year, 1, 1).in_tz("America/New_York").unwrap();
    chat.world.events(&year(1800), &year(9000))
}

proptest! {
    #[test]
    fn every_turn_gets_a_reply_whose_status_fits_its_act(programs in conversation()) {
        let mut chat = Chat::new();
        for program in &programs {
            let outcome = chat.run(program);
            let act = chat.state.situation().act.name();
            prop_assert!(!outcome.reply.is_empty() && !gloss(program).is_empty());
            prop_assert_eq!(outcome.status == Status::Confirm, act.starts_with("proposed"));
            prop_assert_eq!(outcome.status == Status::Ask, act.starts_with("asked"));
            prop_assert_eq!(chat.state.waiting().is_some(), matches!(outcome.status, Status::Confirm | Status::Ask));
        }
    }

    #[test]
    fn nothing_is_sent_or_scheduled_unless_it_was_just_shown(programs in conversation()) {
        let mut chat = Chat::new();
        let mut last: Option<Outcome> = None;
        for program in &programs {
            let (events, draft) = (calendar(&chat), chat.state.draft().cloned());
            let known: Vec<String> = chat.world.messages().iter().map(|message| message.id.clone()).collect();
            let offered = last.replace(chat.run(program)).filter(|last| last.status == Status::Confirm);
            for sent in chat.sent().into_iter().filter(|message| !known.contains(&message.id)) {
                let shown = offered.clone().unwrap().reply;
                prop_assert!(sent.to.iter().chain(&sent.cc).all(|address| shown.contains(&address.email)));
                // An invitation has no draft: what is shown is its event.
                if let Some(title) = sent.subject.strip_prefix("Invitation: ").filter(|_| shown.contains(" by mail")) {
                    prop_assert!(shown.contains(title));
                    continue;
                }
                let draft = draft.clone().unwrap();
                prop_assert!(shown.contains(&draft.body) && sent.text.starts_with(&draft.body));
                prop_assert_eq!((&sent.to, &sent.cc), (&draft.to, &draft.cc));
            }
            if program.nodes().iter().all(|node| node.head() != "undo") {
                let after = calendar(&chat);
                let mut changed = events.iter().filter(|one| !after.contains(one)).chain(after.iter().filter(|one| !events.contains(one)));
                let was_shown = |event: &Event| offered.as_ref().is_some_and(|last| last.reply.contains(&event.title));
                prop_assert!(changed.all(was_shown));
            }
        }
    }

    #[test]
    fn as_many_undos_as_turns_restore_the_world(programs in conversation()) {
        let mut chat = Chat::new();
        programs.iter().for_each(|program| drop(chat.run(program)));
        programs.iter().for_each(|_| drop(chat.say("(undo)")));
        prop_assert!(chat.world == fixture::world());
    }
}
