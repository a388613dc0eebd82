//! Random well-typed programs, and random worlds for them.

use std::collections::HashMap;

use jiff::ToSpan;
use proptest::prelude::*;

use super::fixture;
use crate::language::{Cursor, Expr, Symbol, Token, assemble, grammar, program};
use crate::world::{Attendance, Folder, MemoryWorld, World};

const TEXTS: [&str; 20] = [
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
    "Tokyo",
    "Bills",
    "Home",
    "pdf",
];
const NUMBERS: [u32; 14] = [0, 1, 2, 2, 3, 5, 12, 14, 31, 230, 2027, 9999, 36_500, u32::MAX];

/// Programs that put something in play or settle it, which random ones seldom do.
const COMMON: &str = r#"(confirm)
(confirm)
(confirm)
(confirm)
(confirm)
(send)
(discard)
(undo)
(thanks)
(keep)
(resume)
(pick (nth 1))
(pick those)
(delete that)
(archive that)
(show (mail))
(show (event (on tomorrow)))
(free (on friday))
(change that (on friday))
(change that (body "b"))
(change that (bcc "Marisol") (with "Ines"))
(create (on monday) (every day))
(create (with "Robin"))
(change (event (title "choir") series) (later (hours 1)))
(change (event (title "choir") onward) (alarm (minutes 5)) (notes "score"))
(change (event (title "roadmap")) (without "Ken") (place "Loft"))
(invite (event (title "roadmap")))
(delete (event (title "review")))
(delete (event (title "roadmap")))
(decline (event (title "supplier")) (body "away"))
(swap (event (title "optician")) (event (title "lunch")))
(split (event (title "supplier")))
(compose (to "Ken") (body "a"))
(compose (to "Robin"))
(forward (mail attached latest) (to "Ines"))
(move (numbers 1 2) (folder "Bills"))
(each (peers me) (compose (to it) (body "d")))
(if (busy (on tomorrow) (at (am 9))) (then (delete those) (compose (to (attendees that)) (body "e"))))
(do (flag (mail latest)) (archive (mail all)) (reply (mail latest) (body "c")))
(do (archive (mail latest)) (cannot "pay it"))
(save-contact (name "Kim") (phone "555 0100"))"#;

/// Follows the grammar at random, closing forms more eagerly as the program grows. Every request is as likely a verb.
pub fn any_program(random: &mut fastrand::Rng) -> Expr {
    loop {
        let (mut cursor, mut tokens) = (Cursor::default(), Vec::new());
        while !cursor.is_done() && tokens.len() < 60 {
            let allowed = cursor.allowed();
            let ending = allowed.last().copied().filter(|last| !matches!(last, Symbol::Form(_)));
            let symbol = ending
                .filter(|_| random.usize(..12) < 4 + tokens.len() / 2)
                .or_else(|| random.choice(allowed))
                .unwrap();
            cursor.advance(symbol).unwrap();
            tokens.push(match symbol {
                Symbol::Form(id) => Token::Form(id),
                Symbol::Text => Token::Text(random.choice(TEXTS).unwrap().into()),
                Symbol::Number => Token::Number(random.choice(NUMBERS).unwrap()),
                Symbol::Close => Token::Close,
            });
        }
        if let Some(program) = assemble(grammar(), &tokens) {
            return program;
        }
    }
}

/// A program, which prints as its text.
#[derive(Clone)]
pub struct Said(pub Expr);

impl std::fmt::Debug for Said {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}", self.0)
    }
}

pub fn conversation() -> impl Strategy<Value = Vec<Said>> {
    let turn = |seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let common: Vec<&str> = COMMON.lines().collect();
        Said(if random.u8(..5) < 3 {
            program(random.choice(common).unwrap()).unwrap()
        } else {
            any_program(&mut random)
        })
    };
    prop::collection::vec(any::<u64>().prop_map(turn), 1..16)
}

/// The fixture with things left out, moved and flagged, and with messages that share a Message-ID.
pub fn world(seed: u64) -> MemoryWorld {
    let (mut random, usual, now) = (fastrand::Rng::with_seed(seed), fixture::world(), fixture::now());
    let mut events = usual.events(&now.saturating_sub(1.year()), &now.saturating_add(1.year()));
    let mut fates = HashMap::new();
    events.retain_mut(|event| {
        let fate = *fates.entry(event.id.clone()).or_insert_with(|| random.u8(..8));
        match fate {
            1 => event.transparent = true,
            2 if event.organiser.is_some() => event.answer = Some(Attendance::Declined),
            3 | 4 => event.invited = event.organiser.is_none(),
            5 if event.occurrence.is_none() => {
                (event.start, event.end) = (event.start.saturating_add(1.day()), event.end.saturating_add(1.day()))
            }
            _ => {}
        }
        fate != 0
    });
    let mut messages = usual.messages().to_vec();
    for message in &mut messages {
        (message.unread, message.flagged) = (random.bool(), random.u8(..4) == 0);
        match random.u8(..8) {
            0 => message.folder = Folder::Archive,
            1 => message.folder = Folder::Trash,
            2 | 3 => message.id = "same".into(),
            _ => {}
        }
    }
    let people = usual.people().iter().filter(|_| random.u8(..10) > 0).cloned().collect();
    MemoryWorld::new(usual.user().clone(), people, events, messages).with_places(usual.folders(), usual.calendars())
}
