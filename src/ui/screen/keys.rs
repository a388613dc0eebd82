//! The keys of the mail list, the reader and the grids. Each that changes or reads anything runs a program.

use crossterm::event::KeyCode::{self, Char, Down, End, Enter, Esc, Home, Left, PageDown, PageUp, Right, Up};
use jiff::ToSpan;

use super::app::App;
use super::prompt::Prompt;
use super::reader::Enclosed;
use super::view::{Tab, View};
use crate::execute::{Status, Target};
use crate::world::{Message, MessageKey};

impl App {
    /// While the input line doesn't have the keys.
    pub(super) fn press_in_view(&mut self, key: KeyCode) {
        match key {
            Char(' ' | ':') => self.view.typing = true,
            Char('/') => {
                self.view.typing = true;
                self.view.input.insert("/");
            }
            Char('?') => self.view.help = Some(Default::default()),
            _ if self.view.pending.is_some() => self.press_at_card(key),
            Char('u') => self.run("(undo)"),
            Char(letter @ ('A' | 'T' | 'D')) => {
                let verb = if letter == 'A' {
                    "accept"
                } else if letter == 'T' {
                    "tentative"
                } else {
                    "decline"
                };
                self.run_on_one(&format!("({verb} that)"));
            }
            _ if self.view.tab != Tab::Mail => self.press_in_grid(key),
            _ if self.view.reader.is_some() => self.press_in_reader(key),
            _ => self.press_in_list(key),
        }
    }

    /// The cursor stays put until what waits is settled, so a key never acts on one thing while another is shown.
    fn press_at_card(&mut self, key: KeyCode) {
        match key {
            Char('y') => self.run("(confirm)"),
            Char('n') => self.run("(discard)"),
            Down | Up => {
                self.view.card_mut().into_iter().for_each(|card| _ = card.pager.scroll(if key == Up { -1 } else { 1 }))
            }
            _ if self.assistant.proposed().iter().any(|one| one.after.is_some()) => {
                shift(key, false).into_iter().for_each(|program| self.run(&program));
            }
            _ => {}
        }
    }

    /// Whether the cursor may go elsewhere.
    pub(super) fn can_move(&self) -> bool {
        self.view.pending.is_none() && self.view.prompt.is_none()
    }

    pub(super) fn move_cursor(&mut self, how: impl FnOnce(&mut View)) {
        how(&mut self.view);
        (self.view.reader, self.view.reply) = (None, None);
        self.note_move();
    }

    fn press_in_list(&mut self, key: KeyCode) {
        let page = self.view.mail.page as isize;
        let by = match key {
            Down | Char('j') => 1,
            Up | Char('k') => -1,
            PageDown => page,
            PageUp => -page,
            End | Char('G') => isize::MAX,
            Home | Char('g') => isize::MIN,
            Char('x') => {
                self.view.mail.toggle_mark();
                1
            }
            Esc if self.view.mail.marked_rows > 0 => return self.move_cursor(|view| view.mail.unmark()),
            Esc if !self.view.mail.is_search => 0,
            Left | Right | Esc => {
                self.view.mail.turn(if key == Left { -1 } else { 1 }, self.assistant.world());
                0
            }
            Enter => return self.read_row(),
            Char('s') => return self.ask(Prompt::Search),
            _ => return self.press_on_mail(key),
        };
        self.move_cursor(|view| view.mail.step(by));
    }

    /// Opens the thread's first unread message, or else its last.
    fn read_row(&mut self) {
        let (row, world) = (self.view.mail.row(), self.assistant.world());
        let unread = row.iter().rfind(|key| world.message(**key).is_some_and(|message| message.unread));
        unread.or(row.first()).copied().into_iter().for_each(|key| self.read(key));
    }

    fn read(&mut self, key: MessageKey) {
        self.point_at(vec![key]);
        self.run("(read that)");
    }

    fn press_in_reader(&mut self, key: KeyCode) {
        let Some(reader) = &mut self.view.reader else { return };
        let enclosed = reader.enclosed.get(reader.selected).cloned();
        match (key, enclosed) {
            (Esc | Char('q'), _) => self.move_cursor(|_| {}),
            (Down | Char('j') | Enter, _) => _ = reader.pager.scroll(1),
            (Up | Char('k'), _) => _ = reader.pager.scroll(-1),
            (PageDown | PageUp, _) => _ = reader.pager.turn(key == PageDown),
            (End | Char('G'), _) => _ = reader.pager.scroll(isize::MAX),
            (Home | Char('g'), _) => _ = reader.pager.scroll(isize::MIN),
            (Char('v'), _) => reader.unfolded ^= true,
            (Char('l'), Some(_)) => reader.selected = (reader.selected + 1) % reader.enclosed.len(),
            (Char(digit @ '1'..='9'), Some(_)) => {
                reader.selected = (digit as usize - '1' as usize).min(reader.enclosed.len() - 1)
            }
            (Char('o'), Some(Enclosed::Link(link))) => match open::that_detached(&link) {
                Ok(()) => self.tell(Status::Done, format!("Opening {link}")),
                Err(error) => self.tell(Status::Failed, format!("That link can't be opened: {error}.")),
            },
            (Char('o'), Some(Enclosed::Attachment(nth))) => {
                self.run_on_one(&format!("(open (attachments that (nth {nth})))"))
            }
            (Char('s'), Some(Enclosed::Attachment(nth))) => {
                self.run_on_one(&format!("(save (attachments that (nth {nth})))"))
            }
            (Char('o' | 's'), None) => self.tell(Status::Declined, "This message has no attachment or link.".into()),
            (Char('s'), Some(Enclosed::Link(_))) => {
                self.tell(Status::Declined, "That is a link: o opens it, and S saves every attachment.".into())
            }
            (Char('S'), _) => self.run_on_one("(save (attachments that))"),
            (Left | Right, _) => {
                let row = self.view.mail.row();
                let at = row.iter().position(|other| *other == reader.key);
                let next = at.and_then(|at| row.get(at.checked_add_signed(if key == Left { 1 } else { -1 })?));
                next.copied().into_iter().for_each(|key| self.read(key));
            }
            (Char('n' | 'p'), _) => {
                self.view.mail.step(if key == Char('n') { 1 } else { -1 });
                self.read_row();
            }
            _ => self.press_on_mail(key),
        }
    }

    /// What is filed: the marked rows, or the cursor's, or the open message if it is not of that row.
    fn chosen(&self) -> Vec<MessageKey> {
        let row = self.view.mail.row();
        match &self.view.reader {
            Some(reader) => {
                if row.contains(&reader.key) {
                    row.into()
                } else {
                    vec![reader.key]
                }
            }
            None => self.view.mail.chosen(),
        }
    }

    fn press_on_mail(&mut self, key: KeyCode) {
        let (mut chosen, world) = (self.chosen(), self.assistant.world());
        let those = |has: fn(&Message) -> bool| {
            Vec::from_iter(chosen.iter().copied().filter(|key| world.message(*key).is_some_and(has)))
        };
        let verb = match key {
            Char('c') => return self.ask(Prompt::Compose),
            _ if chosen.is_empty() => return,
            Char('r') => return self.run_on_one("(reply that)"),
            Char('R') => return self.run_on_one("(reply-all that)"),
            Char('f') => return self.ask(Prompt::Forward),
            Char('m') => return self.ask(Prompt::Move),
            Char('a') => "archive",
            Char('d') => "delete",
            Char('i') => "restore",
            Char('z') => "snooze",
            Char('!') => "junk",
            Char(letter @ ('*' | 't')) => {
                let (set, [on, off]) = match letter {
                    '*' => (those(|message| message.flagged), ["flag", "unflag"]),
                    _ => (those(|message| message.unread), ["mark-unread", "mark-read"]),
                };
                // One message's flag is enough to show on its thread's row.
                chosen.truncate(if self.view.mail.marked_rows == 0 { 1 } else { usize::MAX });
                if set.is_empty() {
                    on
                } else {
                    chosen = set;
                    off
                }
            }
            _ => return,
        };
        let things = self.point_at(chosen);
        self.run(&format!("({verb} {things})"));
    }

    /// Returns the form that now means them.
    fn point_at(&mut self, keys: Vec<MessageKey>) -> &'static str {
        let form = if keys.len() == 1 { "that" } else { "those" };
        self.assistant.point(Target::Mail { it: keys.clone(), them: keys, rows: None }, None, false);
        form
    }

    /// Runs a program in which `that` is the cursor's event, the open message or the row's newest.
    fn run_on_one(&mut self, program: &str) {
        let open = self.view.reader.as_ref().map(|reader| reader.key);
        match (self.view.tab, open.or(self.view.mail.row().first().copied()), self.view.week.event()) {
            (Tab::Mail, Some(key), _) => _ = self.point_at(vec![key]),
            (Tab::Week | Tab::Day, _, Some(event)) => {
                self.assistant.point(Target::Event(Some(Box::new(event.clone()))), None, false)
            }
            _ => return,
        }
        self.run(program);
    }

    pub(super) fn ask(&mut self, prompt: Prompt) {
        (self.view.prompt, self.view.typing) = (Some(prompt), true);
    }

    pub(super) fn answer_prompt(&mut self, prompt: Prompt, typed: &str) {
        (self.view.prompt, self.view.typing) = (None, self.view.tab == Tab::Chat || self.view.pending.is_some());
        match prompt {
            _ if typed.trim().is_empty() => {}
            Prompt::Move => {
                let things = self.point_at(self.chosen());
                self.run(&prompt.program(typed, things));
            }
            Prompt::Forward => self.run_on_one(&prompt.program(typed, "that")),
            _ => self.run(&prompt.program(typed, "that")),
        }
    }

    fn press_in_grid(&mut self, key: KeyCode) {
        let day = self.view.week.day;
        let day = match key {
            Left | Char('h') => day.saturating_sub(1.day()),
            Right | Char('l') => day.saturating_add(1.day()),
            PageUp | Char('[') => day.saturating_sub(1.week()),
            PageDown | Char(']') => day.saturating_add(1.week()),
            Home | Char('t') => self.view.now.date(),
            Down | Char('j') => return self.move_cursor(|view| view.week.step(1)),
            Up | Char('k') => return self.move_cursor(|view| view.week.step(-1)),
            Esc => return self.view.reply = None,
            Char('c') => return self.ask(Prompt::Create(day)),
            Enter => return self.run_on_one("(show that)"),
            Char('d') => return self.run_on_one("(delete that)"),
            _ => {
                let is_all_day = self.view.week.event().is_some_and(|event| event.all_day);
                return shift(key, is_all_day).into_iter().for_each(|program| self.run_on_one(&program));
            }
        };
        self.view.week.go_to_day(day, &self.assistant);
        self.move_cursor(|_| {});
    }
}

/// The program of a key that moves or stretches an event.
fn shift(key: KeyCode, is_all_day: bool) -> Option<String> {
    let step = if is_all_day { "days 1" } else { "minutes 30" };
    let (how, much) = match key {
        Char('H') => ("earlier", "days 1"),
        Char('L') => ("later", "days 1"),
        Char('K') => ("earlier", step),
        Char('J') => ("later", step),
        Char('+' | '=') => ("longer", step),
        Char('-') => ("shorter", step),
        _ => return None,
    };
    Some(format!("(change that ({how} ({much})))"))
}
