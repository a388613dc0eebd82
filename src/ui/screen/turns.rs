//! Running a turn from the screen, and bringing every view up to date with it.

use anyhow::ensure;
use jiff::ToSpan;

use super::app::App;
use super::card::Card;
use super::chat::Entry;
use super::prompt::Prompt;
use super::reader::Reader;
use super::view::Tab;
use super::{external, week};
use crate::assistant::Answer;
use crate::execute::{Item, Listed, Status, Target};
use crate::language::request::Request;
use crate::language::{self, Act, lower};
use crate::ui::rows;
use crate::world::Folder;

const AGENDA_DAYS: i32 = 14;
/// More than any terminal has room for.
const INBOX_ROWS: usize = 100;

impl App {
    /// The cursor is somewhere new, so the line has another context.
    pub(super) fn note_move(&mut self) {
        (self.moved, self.pointed, self.edit) = (true, false, self.edit + 1);
    }

    /// Makes "it" the cursor's, unless something waits, or the talk has since turned to a person or the like.
    pub(super) fn point(&mut self) {
        let view = &self.view;
        if self.pointed || view.pending.is_some() || !(self.moved || self.assistant.in_view().is_some()) {
            return;
        }
        let (target, folder) = match view.tab {
            Tab::Chat => return,
            Tab::Mail => {
                let folder = Some(&view.mail.folder).filter(|_| !view.mail.is_search);
                (view.mail.target(view.reader.as_ref().map(|reader| reader.key)), folder)
            }
            // The cursor has followed the talk, which knows better what else is in play, such as free time.
            Tab::Week | Tab::Day if !self.moved => return,
            Tab::Week | Tab::Day => (Target::Event(view.week.event().cloned().map(Box::new)), None),
        };
        self.assistant.point(target, folder, self.moved);
        (self.moved, self.pointed) = (false, true);
    }

    /// A line of the user's.
    pub(super) fn say(&mut self, line: &str) {
        self.point();
        let listed = self.assistant.last_list();
        let answer = self.assistant.say(line);
        self.show_answer(line.trim().to_owned(), answer, &listed);
    }

    /// A key's program. The keys stay with the view, unless words are wanted or a letter could send mail.
    pub(super) fn run(&mut self, program: &str) {
        let program = match language::program(program) {
            Ok(program) => program,
            Err(why) => return self.tell(Status::Failed, format!("That can't be run: {why}.")),
        };
        let (said, listed) = (language::gloss(&program), self.assistant.last_list());
        let answer = self.assistant.run_program(program);
        self.view.typing =
            self.view.tab == Tab::Chat || answer.status == Status::Ask || self.assistant.is_about_draft();
        self.show_answer(said, answer, &listed);
        if self.assistant.last_act() == Act::AskedBody {
            self.ask(Prompt::Body);
        }
    }

    /// While the terminal is the editor's.
    pub(super) fn edit_draft(&mut self) {
        let Some(draft) = self.assistant.draft().cloned() else { return };
        let typed = if self.view.prompt.take().is_some() { self.view.input.submit() } else { String::new() };
        let edited = external::edit(&draft, &typed, |program| {
            let (said, listed) = ("edit the draft", self.assistant.last_list());
            let answer = self.assistant.run_as(said, program);
            let (status, reply) = (answer.status, answer.reply.trim_end_matches('.').to_owned());
            self.show_answer(said.into(), answer, &listed);
            ensure!(status != Status::Failed, "The draft is as it was: {reply}");
            // A question about a file or a name holds the rest of the edit, which would lapse with it.
            ensure!(status != Status::Ask || self.assistant.is_about_draft(), "Your edit waits for the answer");
            Ok(())
        });
        if let Err(error) = edited {
            self.tell(Status::Failed, format!("{error:#}."));
        }
        self.view.typing = true;
    }

    /// Something that is not a turn's reply.
    pub(super) fn tell(&mut self, status: Status, words: String) {
        self.view.chat.push(Entry::Note(words.clone()));
        self.view.reply = Some(Card::new("Note", words, status));
    }

    /// `listed` is the last list from before the turn.
    fn show_answer(&mut self, said: String, answer: Answer, listed: &Listed) {
        let reply = rows::aligned(&answer, &self.assistant);
        self.view.chat.push_answer(said, &answer, reply.clone());
        (self.quit, self.answered) = (answer.quit, true);
        // Whatever is still on the line now has another context.
        self.drop_preview();
        self.edit += 1;
        self.view.reply = None;
        let chosen = self.view.week.event().cloned();
        self.look_around();
        let request = answer.trace.as_ref().and_then(|trace| lower(&trace.program).ok());
        let is_shown = answer.trace.is_some() && self.follow(&answer, request.as_ref(), listed);
        if let (Some(Request::Discard | Request::Undo), Some(event)) = (request, chosen) {
            self.view.week.go_back_to(&event, &self.assistant);
        }
        let rest = self.view.pending.as_ref().map_or(reply.clone(), |card| answer.reply.replace(&card.words, ""));
        let is_told = answer.status != Status::Failed && self.view.pending.is_some();
        if !is_shown && !rest.trim().is_empty() {
            let status = if is_told { Status::Done } else { answer.status };
            self.view.reply = Some(Card::new("Reply", rest.trim().to_owned(), status));
        }
        if answer.trace.is_some() {
            (self.view.last_turn, self.moved, self.pointed) = (answer.trace, false, false);
        }
    }

    /// Takes the cursors to what the turn was about, and returns whether a view now shows its whole answer.
    fn follow(&mut self, answer: &Answer, request: Option<&Request>, listed: &Listed) -> bool {
        let (view, assistant) = (&mut self.view, &self.assistant);
        let (act, list) = (assistant.last_act(), assistant.last_list());
        let (is_new, is_done) = (!list.is(listed), answer.status == Status::Done);
        let reads =
            matches!(request, Some(Request::Read(_))) || !is_new && matches!(request, Some(Request::Show(_, None, _)));
        let mut is_shown = false;
        let mut tab = match &answer.shown[..] {
            [Item::Message(message)] if reads && is_done => {
                (view.reader, is_shown) = (Some(Reader::new(message)), true);
                Some(Tab::Mail)
            }
            [Item::Message(_), ..] if is_new && matches!(act, Act::ShowedMail | Act::AskedWhich) => {
                view.mail.show_search(list.keys());
                view.reader = None;
                Some(Tab::Mail)
            }
            [Item::Event(_), ..] if view.tab == Tab::Mail && is_done && act != Act::ChangedCalendar => Some(Tab::Week),
            _ => None,
        };
        if act == Act::Filed && !matches!(request, Some(Request::Save(..))) {
            view.mail.unmark();
            let has_left = |reader: &mut Reader| !view.mail.row().contains(&reader.key);
            view.reader.take_if(has_left);
        }
        let proposed = assistant.proposed().into_iter().next_back().and_then(|one| one.after.or(one.before));
        tab = proposed.as_ref().filter(|_| view.tab == Tab::Mail && view.typing).map(|_| Tab::Week).or(tab);
        let is_on_day = |item: &Item| matches!(item, Item::Event(event) if event.start.date() == view.week.day);
        match proposed.map(|event| Item::Event(Box::new(event))).or_else(|| assistant.in_view()) {
            Some(Item::Event(_)) if answer.shown.len() > 1 && is_done && answer.shown.iter().any(is_on_day) => {}
            Some(Item::Event(event)) => view.week.go_to(&event, assistant),
            Some(Item::Message(message)) => view.mail.go_to(message.key),
            _ => {}
        }
        match tab {
            Some(tab) if view.tab != Tab::Chat => view.tab = tab,
            // The chat shows the message itself.
            Some(_) => view.reader = None,
            None => {}
        }
        // The rows of a list are in the view, so its heading will do.
        let is_list = matches!(request, Some(Request::Show(_, None, None) | Request::Read(_) | Request::Refine(_)));
        let fits = |item: &Item| match item {
            Item::Event(event) => {
                view.tab == Tab::Week && (0..7).contains(&(event.start.date() - view.week.first()).get_days())
            }
            Item::Message(_) => view.mail.is_search,
            Item::Person(_) => false,
        };
        if is_list && is_done && answer.shown.len() > 1 && answer.shown.iter().all(fits) {
            let heading = answer.reply.lines().take_while(|line| !line.starts_with("1. "));
            view.reply = Some(Card::new("Reply", Vec::from_iter(heading).join("\n"), Status::Done));
            is_shown = true;
        }
        is_shown
    }

    /// The time, the alarms and the warnings, none of which moves a row.
    pub(super) fn look_at_clock(&mut self) {
        for warning in self.assistant.take_warnings() {
            self.view.warning = Some(warning.clone());
            self.view.chat.push(Entry::Warning(warning));
        }
        let (view, assistant) = (&mut self.view, &self.assistant);
        let world = assistant.world();
        (view.now, view.history, view.has_draft) = (assistant.now(), assistant.history(), assistant.draft().is_some());
        view.agenda = world.events(&view.now.saturating_sub(1.hour()), &view.now.saturating_add(AGENDA_DAYS.days()));
        let is_new =
            |event: &&crate::world::Event| !self.dismissed.contains(&(event.id.clone(), event.start.timestamp()));
        view.alarms =
            view.agenda.iter().filter(|event| week::is_ringing(event, &view.now)).filter(is_new).cloned().collect();
        view.agenda.retain(|event| event.end > view.now || event.start >= view.now);
    }

    /// Copies into the view what a turn, a sync or the clock may have changed.
    pub(super) fn look_around(&mut self) {
        self.look_at_clock();
        let (view, assistant) = (&mut self.view, &self.assistant);
        let world = assistant.world();
        let inbox = world.messages().iter().filter(|message| message.folder == Folder::Inbox);
        view.inbox = inbox.take(INBOX_ROWS).cloned().collect();
        view.mail.refresh(world);
        view.week.refresh(assistant);
        view.reader.take_if(|reader| world.message(reader.key).is_none());
        let waiting = assistant.waiting();
        if view.pending.as_ref().map(|card| &card.words) != waiting.as_ref() {
            let title = if assistant.is_about_draft() { "Draft" } else { "Waiting for you" };
            let status = if assistant.last_act().is_asking() { Status::Ask } else { Status::Confirm };
            view.pending = waiting.map(|words| Card::new(title, words, status));
        }
    }
}
