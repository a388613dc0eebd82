//! What each key does. Knows nothing of the terminal or of threads.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use jiff::ToSpan;

use super::chat::Entry;
use super::theme::Theme;
use super::view::{PanelSize, View};
use super::worker::{Preview, Request};
use crate::assistant::{Assistant, Trace};
use crate::execute::Draft;
use crate::world::{Address, Folder};

const AGENDA_DAYS: i32 = 14;
/// More than any terminal has room for.
const INBOX_ROWS: usize = 100;

pub const KEYS: [(&str, &str); 10] = [
    ("Enter", "run the line; nothing runs before"),
    ("Alt-Enter", "start a new line of the same turn"),
    ("↑ ↓", "earlier lines"),
    ("PgUp PgDn", "scroll the chat"),
    ("Shift-↑ Shift-↓", "scroll the decoding steps"),
    ("F2", "edit the last turn's program"),
    ("F3", "enlarge, hide or show the panels"),
    ("Ctrl-Z", "take back the last change"),
    ("Esc", "clear the line"),
    ("Ctrl-C Ctrl-D", "leave, when the line is empty"),
];

pub struct App {
    pub view: View,
    pub quit: bool,
    /// Set with each reply, for the loop to clear once it is about to be drawn.
    pub answered: bool,
    assistant: Assistant,
    /// Counts changes to the line and to its context.
    edit: u64,
    /// The last edit that the worker was told of.
    requested: u64,
    /// Previews up to this edit are of a line that has gone.
    stale: u64,
}

impl App {
    pub fn new(assistant: Assistant, theme: Theme) -> Self {
        let view = View::new(theme, assistant.now(), assistant.model().device.clone(), assistant.history());
        let mut app = Self { view, quit: false, answered: false, assistant, edit: 0, requested: 0, stale: 0 };
        app.look_around();
        app
    }

    pub fn handle(&mut self, event: Event) {
        let before = self.view.input.text();
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => self.press(key),
            Event::Paste(text) => self.view.input.insert(&text),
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

    /// The parse to start, if the line has changed since the last.
    pub fn take_request(&mut self) -> Option<Request> {
        if std::mem::replace(&mut self.requested, self.edit) == self.edit {
            return None;
        }
        Some(Request { edit: self.edit, turns: self.assistant.context(&self.view.input.text())? })
    }

    /// Shows a preview even if a few keys behind, so that the panels keep moving under fast typing.
    pub fn show(&mut self, Preview { edit, parse }: Preview) {
        if edit > self.stale {
            let best = parse.map(|parse| Some(Trace::new(parse.readings.into_iter().next()?, parse.source)));
            self.view.preview = best.map_err(|error| format!("The parser failed: {error:#}.")).transpose();
        }
    }

    fn press(&mut self, key: KeyEvent) {
        let view = &mut self.view;
        let held = |modifier| key.modifiers.contains(modifier);
        let control = held(KeyModifiers::CONTROL);
        // The help hides the chat, so no key acts while it is open.
        if std::mem::take(&mut view.help) {
            return;
        }
        match key.code {
            KeyCode::Enter if held(KeyModifiers::ALT) => view.input.insert("\n"),
            // A line feed arrives as Ctrl-J, and means a paste that the terminal didn't bracket.
            KeyCode::Char('j') if control => view.input.insert("\n"),
            KeyCode::Enter => {
                let line = view.input.submit();
                self.say(line);
            }
            KeyCode::Char('z') if control => self.say("/undo".into()),
            KeyCode::Char('c' | 'd') if control && view.input.area.is_empty() => self.quit = true,
            KeyCode::Char('c') if control => view.input.clear(),
            KeyCode::Char('u') if control => _ = view.input.area.delete_line_by_head(),
            KeyCode::Esc => view.input.clear(),
            KeyCode::Up if held(KeyModifiers::SHIFT) => view.first_step = view.first_step.saturating_sub(1),
            KeyCode::Down if held(KeyModifiers::SHIFT) => view.first_step += 1,
            KeyCode::Up => view.input.recall_earlier(),
            KeyCode::Down => view.input.recall_later(),
            KeyCode::PageUp => view.chat.page_up(),
            KeyCode::PageDown => view.chat.page_down(),
            KeyCode::F(1) => view.help = true,
            KeyCode::F(2) => {
                let program = view.last_turn.as_ref().map(|turn| turn.program.to_string());
                view.input.set(&format!("/correct {}", program.unwrap_or_default()));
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
        self.view.chat.push(Entry::Turn { said: line.trim().to_owned(), status: answer.status, reply: answer.reply });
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

    /// Copies into the view what a turn may have changed.
    fn look_around(&mut self) {
        let (view, assistant) = (&mut self.view, &mut self.assistant);
        for warning in assistant.take_warnings() {
            view.chat.push(Entry::Warning(warning));
        }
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
