//! The state of the chat's screen, and the keys that work in every view. Knows nothing of the terminal.

use std::collections::HashSet;
use std::ops::Range;
use std::time::Duration;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use jiff::Timestamp;
use ratatui::Frame;

use super::Screen;
use super::chat::Entry;
use super::complete::Completion;
use super::desk::Desk;
use super::inspector::Inspector;
use super::picker::{Pick, Picker};
use super::player::Player;
use super::prompt::Prompt;
use super::theme::Theme;
use super::view::{Corrected, Overlay, PanelSize, Tab, View};
use super::worker::{Preview, Request};
use crate::assistant::{Assistant, Review, Trace, unused};
use crate::execute::Status;
use crate::language::lower;
use crate::parser::{MAX_HISTORY, Reading};

pub struct App {
    pub view: View,
    pub quit: bool,
    pub(super) assistant: Assistant,
    desk: Desk,
    /// Set with each reply, for the loop to clear once it is about to be drawn.
    pub(super) answered: bool,
    /// Whether the cursor has moved since the assistant was last told where it is.
    pub(super) moved: bool,
    /// Whether it has been told since the last turn or move.
    pub(super) pointed: bool,
    /// The UID and start of each event whose alarm has been seen.
    pub(super) dismissed: HashSet<(String, Timestamp)>,
    wants_editor: bool,
    /// The saved conversation that is played, or that the chat has branched from.
    player: Option<Player>,
    /// Counts changes to the line and to its context.
    pub(super) edit: u64,
    /// The last edit that the worker was told of.
    requested: u64,
    /// Previews up to this edit are of a line that has gone.
    stale: u64,
}

impl Screen for App {
    /// Mail comes, alarms go off and a send can fail while nobody types.
    fn patience(&self) -> Duration {
        let is_syncing = self.desk.syncer.as_ref().is_some_and(|syncer| syncer.is_running());
        Duration::from_millis(if is_syncing { 500 } else { 2000 })
    }

    fn idle(&mut self) {
        self.tend_sync();
        // Rows that move while a request about them is typed would change what its numbers mean.
        if !self.view.input.area.is_empty() || self.view.prompt.is_some() {
            return self.look_at_clock();
        }
        self.assistant.refresh();
        self.look_around();
        self.pointed = false;
    }

    fn draw(&mut self, frame: &mut Frame) {
        super::draw::draw(frame, &mut self.view, self.assistant.world());
    }

    fn handle(&mut self, event: Event) {
        let before = self.view.input.text();
        match event {
            _ if self.view.overlay.is_some() => self.handle_overlay(&event),
            Event::Key(key) => self.press(key),
            Event::Mouse(mouse) if self.view.help.is_none() => self.use_mouse(mouse),
            Event::Paste(text) if self.view.caption.is_none() => {
                (self.view.typing, self.view.completion) = (true, None);
                self.view.input.insert(&text);
            }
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

    fn wants_terminal(&mut self) -> bool {
        std::mem::take(&mut self.wants_editor)
    }

    fn borrow_terminal(&mut self) {
        self.edit_draft();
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
        let line = self.view.input.text();
        self.assistant.context(&line).filter(|_| self.view.prompt.is_none())?;
        self.point();
        Some(Request { edit: self.edit, turns: self.assistant.context(&line)?, model: self.assistant.model().clone() })
    }

    /// Shows a preview even if a few keys behind, so that the panels keep moving under fast typing.
    fn show(&mut self, Preview { edit, line, parse }: Preview) {
        if edit > self.stale {
            let recalled = self.assistant.recall(&self.view.input.text());
            let reading = parse.iter().flat_map(|parse| parse.readings.first()).find(|_| recalled.is_none());
            let marked = reading.map(|reading| left_out(reading, &line)).unwrap_or_default();
            self.view.input.unused = (line, marked);
            let best = parse.map(|parse| Some(Trace::new(parse.readings.into_iter().next()?, parse.source)));
            let best = best.map_err(|error| format!("The parser failed: {error:#}.")).transpose();
            self.view.preview = recalled.map(Ok).or(best);
        }
    }
}

/// The bytes of a line that a reading leaves unused, or says that the language has no way to ask for.
fn left_out(reading: &Reading, line: &str) -> Vec<Range<usize>> {
    let beyond = lower(&reading.program).map(|request| request.beyond()).unwrap_or_default();
    let found = beyond.iter().filter_map(|words| line.find(words).map(|at| at..at + words.len()));
    found.chain(unused(reading)).collect()
}

impl App {
    pub fn new(assistant: Assistant, desk: Desk, theme: Theme) -> Self {
        let mut view = View::new(theme, assistant.now(), assistant.model().device.clone(), assistant.history());
        view.panel_size = desk.panels;
        view.week.go_to_day(view.now.date(), &assistant);
        for record in assistant.records() {
            let status = record.status.unwrap_or(Status::Done);
            view.chat.push(Entry::Turn { said: record.line(), status, reply: record.reply.clone() });
            view.chat.mark_read();
        }
        if !assistant.records().is_empty() {
            view.chat.push(Entry::Note(crate::ui::resumed(&assistant)));
        }
        let mut app = Self {
            view,
            quit: false,
            assistant,
            desk,
            answered: false,
            moved: false,
            pointed: false,
            dismissed: HashSet::new(),
            wants_editor: false,
            player: None,
            edit: 0,
            requested: 0,
            stale: 0,
        };
        app.look_around();
        app.tend_sync();
        app
    }

    pub fn playing(player: Player, theme: Theme) -> Self {
        let mut app = Self::new(player.stage().0, Desk::default(), theme);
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
        self.view.mail = Default::default();
        self.view.week.go_to_day(self.assistant.now().date(), &self.assistant);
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
            Some(Overlay::Picker(picker, turn)) if !interrupts => match key.map(|key| key.code) {
                Some(code @ (KeyCode::Left | KeyCode::Right | KeyCode::F(2))) if !picker.is_editing() => {
                    let back = if code == KeyCode::Right { turn.back.saturating_sub(1) } else { turn.back + 1 };
                    return self.open_picker(back);
                }
                _ => picker.handle(event),
            },
            Some(Overlay::Inspector(inspector)) if !interrupts => {
                key.is_some_and(|key| !inspector.press(key)).then_some(Pick::Closed)
            }
            _ => Some(Pick::Closed),
        };
        let Some(pick) = pick else { return };
        self.answered = true;
        match (pick, self.view.overlay.take()) {
            (Pick::Chosen(program), Some(Overlay::Picker(_, turn))) if !turn.is_last => {
                let answer = self.assistant.teach(&turn.turns, &turn.ran, program);
                self.tell(answer.status, answer.reply);
            }
            (Pick::Chosen(program), _) => {
                self.say(&format!("/correct {program}"));
                self.view.typing |= self.view.pending.is_some();
            }
            (Pick::Closed, _) => {}
        }
    }

    fn open_picker(&mut self, back: usize) {
        match self.assistant.review(back) {
            Ok(Review { turns, readings, ran, is_last }) => {
                let picker = Picker::new(turns.clone(), &[], readings).having_run(&ran);
                self.view.overlay = Some(Overlay::Picker(picker, Corrected { back, is_last, turns, ran }));
            }
            Err(why) if back == 0 => self.tell(Status::Failed, why),
            Err(_) => {}
        }
        self.answered = true;
    }

    fn open_inspector(&mut self, comparing: bool) {
        let Some(turns) = self.assistant.subject(&self.view.input.text()) else {
            return self.tell(Status::Failed, "There is no turn to look at yet.".into());
        };
        let program = self.view.trace().map(|trace| &trace.program);
        match Inspector::new(self.assistant.model(), &turns, self.assistant.history(), program) {
            Ok(mut inspector) => {
                inspector.comparing = comparing;
                self.view.overlay = Some(Overlay::Inspector(inspector));
            }
            Err(error) => self.tell(Status::Failed, format!("The parser failed: {error:#}.")),
        }
    }

    fn press(&mut self, key: KeyEvent) {
        // The help hides the view, so no key acts while it is open.
        if let Some(pager) = &mut self.view.help {
            match key.code {
                KeyCode::Up | KeyCode::Down => _ = pager.scroll(if key.code == KeyCode::Up { -1 } else { 1 }),
                KeyCode::PageUp | KeyCode::PageDown => _ = pager.turn(key.code == KeyCode::PageDown),
                _ => self.view.help = None,
            }
            return;
        }
        if self.view.caption.is_some() && self.press_while_playing(key) {
            return;
        }
        let (view, held) = (&mut self.view, |modifier| key.modifiers.contains(modifier));
        let (control, completion) = (held(KeyModifiers::CONTROL), view.completion.take());
        let is_idle = view.input.area.is_empty() && view.prompt.is_none();
        let (by, is_down) = (if key.code == KeyCode::BackTab { -1 } else { 1 }, key.code == KeyCode::PageDown);
        match key.code {
            KeyCode::Char('c' | 'd') if control && is_idle => self.quit = true,
            KeyCode::Char('z') if control => {
                view.prompt = None;
                self.say("/undo");
                self.view.typing |= self.view.pending.is_some();
            }
            KeyCode::Char('y') if control && is_idle && view.pending.is_some() => self.run("(confirm)"),
            KeyCode::Char('n') if control && is_idle && view.pending.is_some() => self.run("(discard)"),
            KeyCode::Char('k') if control && is_idle && view.has_draft => self.run("(keep)"),
            KeyCode::Char('a') if control && is_idle && view.has_draft => self.ask(Prompt::Attach),
            KeyCode::Char('e') if control && view.has_draft && (is_idle || view.prompt == Some(Prompt::Body)) => {
                self.wants_editor = true;
            }
            KeyCode::Tab | KeyCode::BackTab if is_idle => self.switch(self.view.tab.along(by)),
            KeyCode::Tab | KeyCode::BackTab => self.complete(completion, by),
            KeyCode::Esc if is_idle && super::bars::banner(view, 0).is_some() => {
                self.dismissed.extend(view.alarms.drain(..).map(|event| (event.id, event.start.timestamp())));
                view.warning = None;
            }
            KeyCode::Up if held(KeyModifiers::SHIFT) => view.first_step = view.first_step.saturating_sub(1),
            KeyCode::Down if held(KeyModifiers::SHIFT) => view.first_step += 1,
            KeyCode::PageUp | KeyCode::PageDown if view.card_mut().is_some_and(|card| card.pager.turn(is_down)) => {}
            KeyCode::PageUp if view.tab == Tab::Chat => view.chat.page_up(),
            KeyCode::PageDown if view.tab == Tab::Chat => view.chat.page_down(),
            KeyCode::PageUp | KeyCode::PageDown if view.prompt.is_none() => self.press_in_view(key.code),
            KeyCode::F(number) => self.press_function_key(number),
            _ if view.typing => self.press_in_line(key, is_idle),
            code if (key.modifiers - KeyModifiers::SHIFT).is_empty() => self.press_in_view(code),
            _ => {}
        }
    }

    fn press_in_line(&mut self, key: KeyEvent, is_idle: bool) {
        let (view, control) = (&mut self.view, key.modifiers.contains(KeyModifiers::CONTROL));
        match key.code {
            KeyCode::Enter if key.modifiers.contains(KeyModifiers::ALT) => view.input.insert("\n"),
            // A line feed arrives as Ctrl-J, and means a paste that the terminal didn't bracket.
            KeyCode::Char('j') if control => view.input.insert("\n"),
            KeyCode::Enter => {
                let line = view.input.submit();
                match (view.prompt, line.trim()) {
                    (Some(prompt), _) => self.answer_prompt(prompt, &line),
                    (None, "/correct") => self.open_picker(0),
                    (None, "/compare") => self.open_inspector(true),
                    _ => self.say(&line),
                }
            }
            KeyCode::Char('u') if control => _ = view.input.area.delete_line_by_head(),
            KeyCode::Esc if is_idle && view.tab != Tab::Chat => view.typing = false,
            KeyCode::Esc if is_idle && view.branched => self.restage(),
            KeyCode::Esc | KeyCode::Char('c') if control || key.code == KeyCode::Esc => {
                view.input.clear();
                view.prompt.into_iter().for_each(|prompt| self.answer_prompt(prompt, ""));
            }
            KeyCode::Up => view.input.recall_earlier(),
            KeyCode::Down => view.input.recall_later(),
            KeyCode::Char(c) if (key.modifiers - KeyModifiers::SHIFT).is_empty() => view.input.insert(&c.to_string()),
            _ => view.input.edit(key),
        }
    }

    fn press_function_key(&mut self, number: u8) {
        let view = &mut self.view;
        match (number, &mut self.desk.syncer) {
            (1, _) => view.help = Some(Default::default()),
            (2, _) => {
                view.prompt = None;
                self.open_picker(0);
            }
            (3, _) => {
                view.panel_size = match view.panel_size {
                    PanelSize::Normal => PanelSize::Large,
                    PanelSize::Large => PanelSize::Hidden,
                    PanelSize::Hidden => PanelSize::Normal,
                };
                if let Err(error) = self.desk.remember(view.panel_size) {
                    self.tell(Status::Failed, format!("The panels' size won't be remembered: {error:#}."));
                }
            }
            (4, _) => self.open_inspector(false),
            (5, _) => {
                self.assistant.say(&format!("/history {}", (view.history + 1) % (MAX_HISTORY + 1)));
                (view.history, self.edit) = (self.assistant.history(), self.edit + 1);
            }
            (6, Some(syncer)) => {
                syncer.start(Default::default());
                self.tend_sync();
            }
            (6, None) => {
                self.tell(Status::Declined, "This chat syncs nothing. `attendant connect ADDRESS` sets that up.".into())
            }
            _ => {}
        }
    }

    /// Starts a sync that is due, and takes in one that has ended.
    fn tend_sync(&mut self) {
        let Some(syncer) = &mut self.desk.syncer else { return };
        let (zone, before) = (self.view.now.time_zone(), self.view.sync.take());
        let error = syncer.tick().map(|outcome| outcome.error.clone());
        let has_failed = error.as_ref().map_or(before.is_some_and(|(_, failed)| failed), Option::is_some);
        let summary = syncer.summary(zone);
        // The bar has room only for the start of it.
        if let Some(error) =
            error.flatten().filter(|error| self.desk.told.replace(error.clone()).as_ref() != Some(error))
        {
            self.view.chat.push(Entry::Warning(format!("the sync failed: {error}")));
        }
        self.view.sync = Some((summary, has_failed && !syncer.is_running()));
    }

    /// What waits is answered in words, so then the letters stay with the line.
    pub(super) fn switch(&mut self, tab: Tab) {
        let view = &mut self.view;
        if view.prompt.is_none() {
            view.typing = tab == Tab::Chat || view.pending.is_some() || !view.input.area.is_empty();
            (view.tab, view.reply) = (tab, None);
            self.note_move();
        }
    }

    /// Begins to complete the line, or goes on to another way.
    fn complete(&mut self, begun: Option<Completion>, by: isize) {
        let view = &mut self.view;
        view.completion = begun.filter(|begun| begun.names().len() > 1);
        match &mut view.completion {
            Some(begun) => begun.step(by),
            none => *none = Completion::new(&view.input.text(), view.prompt, self.assistant.world()),
        }
        view.completion.iter().for_each(|completion| view.input.set(&completion.line()));
    }

    pub(super) fn drop_preview(&mut self) {
        (self.view.preview, self.view.first_step, self.stale) = (None, 0, self.edit);
        self.view.input.unused = Default::default();
    }
}
