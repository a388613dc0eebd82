//! The mail list: its folders, its rows, the cursor and the marks. Drawing touches only the rows that show.

use std::collections::HashSet;

use jiff::ZonedDateTime;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::mouse::{Spot, Spots};
use super::theme::Theme;
use crate::assistant::view;
use crate::execute::{Status, Target};
use crate::ui::{rows, text};
use crate::world::{Folder, Message, MessageKey, World};

#[derive(Default)]
pub struct Mailbox {
    pub folder: Folder,
    /// Whether the rows are the last search's, one for each message and numbered as in its reply.
    pub is_search: bool,
    /// Each with how many of its messages are unread.
    pub folders: Vec<(Folder, usize)>,
    /// The messages of each, newest first. None is empty.
    rows: Vec<Vec<MessageKey>>,
    pub cursor: usize,
    marked: HashSet<MessageKey>,
    /// How many rows have any of those.
    pub marked_rows: usize,
    first: usize,
    /// The visible rows at the last draw.
    pub page: usize,
    /// The messages that the rows were made from, newest first.
    made_from: Vec<MessageKey>,
}

impl Mailbox {
    /// Catches up with the world. The cursor stays on its thread or, if that has gone, where it was.
    pub fn refresh(&mut self, world: &dyn World) {
        let mut keys = Vec::with_capacity(self.made_from.len());
        self.folders = view::folders(world).into_iter().map(|folder| (folder, 0)).collect();
        for message in world.messages() {
            if message.folder == self.folder {
                keys.push(message.key);
            }
            if message.unread
                && let Some((_, unread)) = self.folders.iter_mut().find(|(folder, _)| *folder == message.folder)
            {
                *unread += 1;
            }
        }
        if !self.is_search && keys != self.made_from {
            let was = self.row().last().copied();
            match self.departed(&keys) {
                Some(at) => _ = self.rows.remove(at),
                None => self.rows = view::threads(world, &self.folder),
            }
            self.made_from = keys;
            self.marked_rows = self.marked_rows().count();
            self.step(0);
            was.into_iter().for_each(|key| self.go_to(key));
        }
    }

    /// The cursor's row, if only its messages have gone, so that the threads need not be worked out again.
    fn departed(&self, keys: &[MessageKey]) -> Option<usize> {
        let row = self.rows.get(self.cursor).filter(|row| row.len() + keys.len() == self.made_from.len())?;
        self.made_from.iter().filter(|key| !row.contains(key)).eq(keys).then_some(self.cursor)
    }

    pub fn open(&mut self, folder: Folder, world: &dyn World) {
        *self = Self { folder, page: self.page, ..Self::default() };
        self.refresh(world);
    }

    /// Opens the folder so many places along. From a search, that is the folder it was made in.
    pub fn turn(&mut self, by: isize, world: &dyn World) {
        let at = self.folders.iter().position(|(folder, _)| *folder == self.folder).unwrap_or(0) as isize;
        let at = (at + if self.is_search { 0 } else { by }).rem_euclid(self.folders.len().max(1) as isize);
        self.open(self.folders.get(at as usize).map(|(folder, _)| folder.clone()).unwrap_or_default(), world);
    }

    pub fn show_search(&mut self, found: impl Iterator<Item = MessageKey>) {
        (self.rows, self.is_search, self.cursor) = (found.map(|key| vec![key]).collect(), true, 0);
        self.unmark();
    }

    pub fn unmark(&mut self) {
        self.marked.clear();
        self.marked_rows = 0;
    }

    /// The messages under the cursor.
    pub fn row(&self) -> &[MessageKey] {
        self.rows.get(self.cursor).map_or(&[], Vec::as_slice)
    }

    pub fn step(&mut self, by: isize) {
        self.cursor = self.cursor.saturating_add_signed(by).min(self.rows.len().saturating_sub(1));
    }

    pub fn go_to(&mut self, key: MessageKey) {
        if !self.row().contains(&key) {
            self.cursor = self.rows.iter().position(|row| row.contains(&key)).unwrap_or(self.cursor);
        }
    }

    pub fn toggle_mark(&mut self) {
        let row = self.row().to_vec();
        if self.is_marked(&row) {
            self.marked.retain(|key| !row.contains(key));
            self.marked_rows -= 1;
        } else if !row.is_empty() {
            self.marked.extend(row);
            self.marked_rows += 1;
        }
    }

    fn marked_rows(&self) -> impl Iterator<Item = &Vec<MessageKey>> {
        self.rows.iter().take_while(|_| !self.marked.is_empty()).filter(|row| self.is_marked(row))
    }

    fn is_marked(&self, row: &[MessageKey]) -> bool {
        row.iter().any(|key| self.marked.contains(key))
    }

    /// What a key files: the marked rows, or else the one under the cursor.
    pub fn chosen(&self) -> Vec<MessageKey> {
        Some(Vec::from_iter(self.marked_rows().flatten().copied()))
            .filter(|marked| !marked.is_empty())
            .unwrap_or_else(|| self.row().into())
    }

    /// What the words of a request mean here. `open` is the message being read.
    pub fn target(&self, open: Option<MessageKey>) -> Target {
        let them = if self.is_search && self.marked.is_empty() { Vec::new() } else { self.chosen() };
        let it = match open {
            None if !self.marked.is_empty() => them.clone(),
            _ => Vec::from_iter(open.or(self.row().first().copied())),
        };
        Target::Mail { it, them, rows: Some(self.rows.iter().map(|row| row[0]).collect()) }
    }

    pub fn unread(&self) -> usize {
        self.folders.first().map_or(0, |(_, unread)| *unread)
    }

    fn folder_label(&self, at: usize, theme: Theme) -> Span<'static> {
        let (folder, unread) = &self.folders[at];
        let name = text::clip(folder.name(), 16);
        let label = if *unread == 0 { format!(" {name} ") } else { format!(" {name} {unread} ") };
        match unread {
            _ if *folder == self.folder && !self.is_search => Span::styled(label, theme.accent().bold().reversed()),
            0 => Span::styled(label, theme.faint()),
            _ => Span::styled(label, Style::reset().bold()),
        }
    }

    /// As a column of their own.
    pub fn draw_folders(&self, frame: &mut Frame, area: Rect, spots: &mut Spots, theme: Theme) {
        let block = theme.panel("Folders");
        let (inner, own) = (block.inner(area), self.folders.iter().position(|(folder, _)| *folder == self.folder));
        frame.render_widget(block, area);
        let first = super::sheet::first_row(own.unwrap_or(0), self.folders.len(), inner.height.into());
        for (at, row) in (first..self.folders.len()).zip(inner.rows()) {
            frame.render_widget(self.folder_label(at, theme), row);
            spots.add(row, Spot::Folder(at));
        }
    }

    /// Along one row, from as far left as lets the open one show.
    pub fn draw_folder_strip(&self, frame: &mut Frame, mut area: Rect, spots: &mut Spots, theme: Theme) {
        let labels = Vec::from_iter((0..self.folders.len()).map(|at| self.folder_label(at, theme)));
        let own = self.folders.iter().position(|(folder, _)| *folder == self.folder).unwrap_or(0);
        let fits = |&first: &usize| labels[first..=own].iter().map(Span::width).sum::<usize>() <= area.width.into();
        let first = (0..own).find(fits).unwrap_or(own);
        for (at, label) in labels.into_iter().enumerate().skip(first) {
            let [place, rest] =
                Layout::horizontal([Constraint::Length(label.width() as u16), Constraint::Fill(1)]).areas(area);
            if usize::from(place.width) < label.width() {
                break;
            }
            frame.render_widget(label, place);
            spots.add(place, Spot::Folder(at));
            area = rest;
        }
    }

    pub fn draw(
        &mut self,
        frame: &mut Frame,
        area: Rect,
        world: &dyn World,
        now: &ZonedDateTime,
        spots: &mut Spots,
        theme: Theme,
    ) {
        let marked = self.marked_rows;
        let marks = if marked == 0 { String::new() } else { format!("{marked} marked · ") };
        let place = format!(" {marks}{} of {} ", self.rows.len().min(self.cursor + 1), self.rows.len());
        let mut block = theme.frame().title_bottom(Line::styled(place, theme.faint()).right_aligned());
        if self.is_search {
            block = block.title_bottom(Span::styled(" The last search · Esc leaves it ", theme.copied().bold()));
        }
        let inner = block.inner(area);
        frame.render_widget(block, area);
        self.page = usize::from(inner.height).max(1);
        self.first = self.first.min(self.rows.len().saturating_sub(self.page));
        self.first = self.first.clamp((self.cursor + 1).saturating_sub(self.page), self.cursor);
        if self.rows.is_empty() {
            frame.render_widget(Span::styled(" No mail here", theme.faint()), inner);
        }
        for (at, place) in (self.first..self.rows.len()).zip(inner.rows()) {
            let messages = Vec::from_iter(self.rows[at].iter().filter_map(|key| world.message(*key)));
            let mut line = self.line(at, &messages, place.width.into(), now, theme);
            if at == self.cursor {
                line.spans.iter_mut().for_each(|span| span.style.fg = None);
                line = line.style(theme.accent().reversed());
            }
            frame.render_widget(line, place);
            spots.add(place, Spot::Row(at));
        }
    }

    fn line(&self, at: usize, messages: &[&Message], width: usize, now: &ZonedDateTime, theme: Theme) -> Line<'static> {
        let digits = self.rows.len().to_string().len();
        let number = format!("{}{:digits$} ", if self.is_marked(&self.rows[at]) { "✓" } else { " " }, at + 1);
        let Some(newest) = messages.first() else { return Line::styled(number + "(no longer there)", theme.faint()) };
        let any = |has: fn(&Message) -> bool| messages.iter().any(|message| has(message));
        let mark = |has, mark| if any(has) { mark } else { " " };
        let weight = if any(|one| one.unread) { Style::new().bold() } else { Style::new() };
        let party_width = (width / 4).min(22);
        let note = match messages.len() {
            1 if self.is_search && newest.folder != Folder::Inbox => {
                format!(" [{}]", text::clip(newest.folder.name(), 12))
            }
            1 => String::new(),
            count => format!(" ({count})"),
        };
        let room = width.saturating_sub(number.width() + 4 + party_width + 1 + 10);
        let subject = text::clip(rows::subject(newest), room.saturating_sub(note.width()));
        let note = text::fit(&note, room.saturating_sub(subject.width()));
        Line::from(vec![
            Span::styled(number, if self.is_marked(&self.rows[at]) { theme.copied().bold() } else { theme.faint() }),
            Span::styled(mark(|one| one.unread, "●"), theme.accent()),
            Span::styled(mark(|one| one.flagged, "⚑"), theme.status(Status::Failed)),
            Span::styled(format!("{} ", mark(|one| !one.attachments.is_empty(), "@")), theme.faint()),
            Span::styled(text::fit(&rows::party(newest), party_width) + " ", weight),
            Span::styled(subject, weight),
            Span::styled(note, theme.faint()),
            Span::styled(format!("{:>9} ", date(newest, now)), theme.faint()),
        ])
    }
}

fn date(message: &Message, now: &ZonedDateTime) -> String {
    let sent = message.date.to_zoned_datetime(now.time_zone().clone());
    let format = match (now.date() - sent.date()).get_days() {
        0 => "%H:%M",
        1..=6 => "%a",
        _ if sent.year() == now.year() => "%-d %b",
        _ => "%b %Y",
    };
    sent.strftime(format).to_string()
}
