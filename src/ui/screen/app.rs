//! What each key does. Knows nothing of the terminal or of threads.

use std::time::Duration;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use jiff::ToSpan;
use ratatui::Frame;

use super::Screen;
use super::chat::Entry;
use super::inspector::Inspector;
use super::picker::{Pick, Picker};
use super::player::Player;
use super::theme::Theme;
use super::view::{Overlay, PanelSize, View};
use super::worker::{Preview, Request};
use crate::assistant::{Assistant, Trace};
use crate::execute::{Draft, Status};
use crate::parser::MAX_HISTORY;
use crate::world::{Address, Folder};

const AGENDA_DAYS: i32 = 14;
/// More than any terminal has room for.
const INBOX_ROWS: usize = 100;

pub const KEYS: [(&str, &str); 10] = [
    ("Enter Alt-Enter", "run the line, or start a new line of the same turn"),
    ("↑ ↓", "earlier lines"),
    ("PgUp PgDn", "scroll the chat"),
    ("Shift-↑ Shift-↓", "scroll the decoding steps"),
    ("F2", "correct the last turn: pick a reading, or edit one"),
    ("F3", "enlarge, hide or show the panels"),
    ("F4", "walk the decoding steps; Tab there compares"),
    ("F5", "change how many earlier turns the parser sees"),
    ("Ctrl-Z", "take back the last change"),
    ("Esc Ctrl-C Ctrl-D", "clear the line; on an empty one, the last two leave"),
];

pub struct App {
    pub view: View,
    pub quit: bool,
    /// Set with each reply, for the loop to clear once it is about to be drawn.
    answered: bool,
    assistant: Assistant,
    /// The saved conversation that is played, or that the chat has branched from.
    player: Option<Player>,
    /// Counts changes to the line and to its context.
    edit: u64,
    /// The last edit that the worker was told of.
    requested: u64,
    /// Previews up to this edit are of a line that has gone.
    stale: u64,
}

impl Screen for App {
    /// A send can fail while nobody types.
    fn patience(&self) -> Duration {
        self.assistant.world().send_delay().map_or(Duration::MAX, |_| Duration::from_secs(1))
    }

    fn idle(&mut self) {
        self.show_warnings();
    }

    fn draw(&mut self, frame: &mut Frame) {
        super::draw::draw(frame, &mut self.view);
    }

    fn handle(&mut self, event: Event) {
        let before = self.view.input.text();
        match event {
            _ if self.view.overlay.is_some() => self.handle_overlay(&event),
            Event::Key(key) => self.press(key),
            Event::Paste(text) if self.view.caption.is_none() => self.view.input.insert(&text),
            _ => {}
        }
        let line = self.view.input.text();
        if line != before {
            self.edit += 1;
            if self.assistant.context(&line).is_none() {
                self.drop_preview();
            }
        }
    }

    fn has_quit(&self) -> bool {
        self.quit
    }

    fn take_news(&mut self) -> bool {
        std::mem::take(&mut self.answered)
    }

    fn take_request(&mut self) -> Option<Request> {
        if std::mem::replace(&mut self.requested, self.edit) == self.edit {
            return None;
        }
        Some(Request { edit: self.edit, turns: self.assistant.context(&self.view.input.text())? })
    }

    /// Shows a preview even if a few keys behind, so that the panels keep moving under fast typing.
    fn show(&mut self, Preview { edit, parse }: Preview) {
        if edit > self.stale {
            let best = parse.map(|parse| Some(Trace::new(parse.readings.into_iter().next()?, parse.source)));
            let best = best.map_err(|error| format!("The parser failed: {error:#}.")).transpose();
            self.view.preview = self.assistant.recall(&self.view.input.text()).map(Ok).or(best);
        }
    }
}

impl App {
    pub fn new(assistant: Assistant, theme: Theme) -> Self {
        let mut view = View::new(theme, assistant.now(), assistant.model().device.clone(), assistant.history());
        for record in assistant.records() {
            let status = record.status.unwrap_or(Status::Done);
            view.chat.push(Entry::Turn { said: record.line(), status, reply: record.reply.clone() });
            view.chat.mark_read();
        }
        if !assistant.records().is_empty() {
            view.chat.push(Entry::Note(crate::ui::resumed(&assistant)));
        }
        let mut app =
            Self { view, quit: false, answered: false, assistant, player: None, edit: 0, requested: 0, stale: 0 };
        app.look_around();
        app
    }

    pub fn playing(player: Player, theme: Theme) -> Self {
        let mut app = Self::new(player.stage().0, theme);
        app.player = Some(player);
        app.restage();
        app
    }

    /// Shows the saved conversation where the player stands, and forgets any branch.
    fn restage(&mut self) {
        let Some(player) = &self.player else { return };
        (self.assistant, self.view.chat, self.view.last_turn) = player.stage();
        (self.view.caption, self.view.branched) = (Some(player.caption()), false);
        self.drop_preview();
        self.look_around();
    }

    /// Takes the keys that differ while a saved conversation is played, and returns whether this was one.
    fn press_while_playing(&mut self, key: KeyEvent) -> bool {
        match key.code {
            KeyCode::F(1 | 3 | 4) | KeyCode::PageUp | KeyCode::PageDown => return false,
            KeyCode::Up | KeyCode::Down if key.modifiers.contains(KeyModifiers::SHIFT) => return false,
            KeyCode::Char('c' | 'd') if key.modifiers.contains(KeyModifiers::CONTROL) => self.quit = true,
            KeyCode::Char('q') => self.quit = true,
            KeyCode::Char('b') | KeyCode::F(2) => {
                (self.view.caption, self.view.branched) = (None, true);
                self.view.chat.push(Entry::Note("A branch starts here, on the scratch copy.".into()));
                return key.code != KeyCode::F(2);
            }
            code if self.player.as_mut().is_some_and(|player| player.press(code)) => self.restage(),
            _ => {}
        }
        true
    }

    fn handle_overlay(&mut self, event: &Event) {
        let key = event.as_key_event();
        let interrupts =
            key.is_some_and(|key| key.code == KeyCode::Char('c') && key.modifiers == KeyModifiers::CONTROL);
        let pick = match &mut self.view.overlay {
            Some(Overlay::Picker(picker)) if !interrupts => picker.handle(event),
            Some(Overlay::Inspector(inspector)) if !interrupts => {
                key.is_some_and(|key| !inspector.press(key)).then_some(Pick::Closed)
            }
            _ => Some(Pick::Closed),
        };
        let Some(pick) = pick else { return };
        (self.view.overlay, self.answered) = (None, true);
        if let Pick::Chosen(program) = pick {
            self.say(format!("/correct {program}"));
        }
    }

    fn open_picker(&mut self) {
        match self.assistant.last_readings() {
            Ok((turns, readings)) => self.view.overlay = Some(Overlay::Picker(Picker::new(turns, &[], readings))),
            Err(why) => self.view.chat.push(Entry::Note(why)),
        }
        self.answered = true;
    }

    fn open_inspector(&mut self, comparing: bool) {
        let Some(turns) = self.assistant.subject(&self.view.input.text()) else {
            return self.view.chat.push(Entry::Note("There is no turn to look at yet.".into()));
        };
        let program = self.view.trace().map(|trace| &trace.program);
        match Inspector::new(self.assistant.model(), &turns, self.assistant.history(), program) {
            Ok(mut inspector) => {
                inspector.comparing = comparing;
                self.view.overlay = Some(Overlay::Inspector(inspector));
            }
            Err(error) => self.view.chat.push(Entry::Note(format!("The parser failed: {error:#}."))),
        }
    }

    fn press(&mut self, key: KeyEvent) {
        let held = |modifier| key.modifiers.contains(modifier);
        let control = held(KeyModifiers::CONTROL);
        // The help hides the chat, so no key acts while it is open.
        if std::mem::take(&mut self.view.help) || self.view.caption.is_some() && self.press_while_playing(key) {
            return;
        }
        let view = &mut self.view;
        match key.code {
            KeyCode::Enter if held(KeyModifiers::ALT) => view.input.insert("\n"),
            // A line feed arrives as Ctrl-J, and means a paste that the terminal didn't bracket.
            KeyCode::Char('j') if control => view.input.insert("\n"),
            KeyCode::Enter => {
                let line = view.input.submit();
                match line.trim() {
                    "/correct" => self.open_picker(),
                    "/compare" => self.open_inspector(true),
                    _ => self.say(line),
                }
            }
            KeyCode::Char('z') if control => self.say("/undo".into()),
            KeyCode::Char('c' | 'd') if control && view.input.area.is_empty() => self.quit = true,
            KeyCode::Char('c') if control => view.input.clear(),
            KeyCode::Char('u') if control => _ = view.input.area.delete_line_by_head(),
            KeyCode::Esc if view.branched && view.input.area.is_empty() => self.restage(),
            KeyCode::Esc => view.input.clear(),
            KeyCode::Up if held(KeyModifiers::SHIFT) => view.first_step = view.first_step.saturating_sub(1),
            KeyCode::Down if held(KeyModifiers::SHIFT) => view.first_step += 1,
            KeyCode::Up => view.input.recall_earlier(),
            KeyCode::Down => view.input.recall_later(),
            KeyCode::PageUp => view.chat.page_up(),
            KeyCode::PageDown => view.chat.page_down(),
            KeyCode::F(1) => view.help = true,
            KeyCode::F(2) => self.open_picker(),
            KeyCode::F(4) => self.open_inspector(false),
            KeyCode::F(5) => {
                self.assistant.say(&format!("/history {}", (view.history + 1) % (MAX_HISTORY + 1)));
                (view.history, self.edit) = (self.assistant.history(), self.edit + 1);
            }
            KeyCode::F(3) => {
                view.panel_size = match view.panel_size {
                    PanelSize::Normal => PanelSize::Large,
                    PanelSize::Large => PanelSize::Hidden,
                    PanelSize::Hidden => PanelSize::Normal,
                };
            }
            KeyCode::Char(c) if (key.modifiers - KeyModifiers::SHIFT).is_empty() => view.input.insert(&c.to_string()),
            _ => view.input.edit(key),
        }
    }

    fn say(&mut self, line: String) {
        let answer = self.assistant.say(&line);
        self.view.chat.push_answer(line.trim().to_owned(), &answer);
        self.view.last_turn = answer.trace.or(self.view.last_turn.take());
        (self.quit, self.answered) = (answer.quit, true);
        // Whatever is still on the line now has another context.
        self.drop_preview();
        self.edit += 1;
        self.look_around();
    }

    fn drop_preview(&mut self) {
        (self.view.preview, self.view.first_step, self.stale) = (None, 0, self.edit);
    }

    fn show_warnings(&mut self) {
        for warning in self.assistant.take_warnings() {
            self.view.chat.push(Entry::Warning(warning));
        }
    }

    /// Copies into the view what a turn may have changed.
    fn look_around(&mut self) {
        self.show_warnings();
        let (view, assistant) = (&mut self.view, &self.assistant);
        view.now = assistant.now();
        view.history = assistant.history();
        view.agenda = assistant.world().events(&view.now, &view.now.saturating_add(AGENDA_DAYS.days()));
        let inbox = assistant.world().messages().iter().filter(|message| message.folder == Folder::Inbox);
        view.unread = inbox.clone().filter(|message| message.unread).count();
        view.inbox = inbox.take(INBOX_ROWS).cloned().collect();
        view.pending = match (assistant.draft(), assistant.waiting()) {
            (Some(draft), _) if assistant.is_about_draft() => Some(("Draft", describe(draft))),
            (_, Some(waiting)) => Some(("Waiting for you", waiting)),
            (draft, None) => draft.map(|draft| ("Draft, set aside", describe(draft))),
        };
    }
}

fn describe(draft: &Draft) -> String {
    let list = |addresses: &[Address]| addresses.iter().map(|one| one.email.as_str()).collect::<Vec<_>>().join(", ");
    let headers = [("To", list(&draft.to)), ("Cc", list(&draft.cc)), ("Subject", draft.subject.clone())];
    let filled = headers.iter().filter(|(name, value)| *name == "To" || !value.is_empty());
    filled.map(|(name, value)| format!("{name}: {value}\n")).collect::<String>() + &draft.body
}
