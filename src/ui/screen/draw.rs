//! The layout of the screen: the view in front with its cards, and under it the panels, the program and the input.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;
use unicode_width::UnicodeWidthStr;

use super::card::Card;
use super::mouse::Spot;
use super::reader::Reader;
use super::sheet::{self, Hint};
use super::view::{Overlay, PanelSize, Tab, View};
use super::{bars, grid, help, panels, side};
use crate::assistant::Origin;
use crate::execute::Status;
use crate::language::gloss;
use crate::ui::text;
use crate::world::World;

const PICKER_HINTS: [Hint; 5] =
    [("1-9", "pick"), ("e", "edit"), ("↑↓ Enter", "choose"), ("←→", "other turns"), ("Esc", "close")];
const MAX_INPUT_ROWS: usize = 4;
/// As the screen shrinks the folders' column goes, then whatever stands beside a view, then the panels, then the
/// program. The view and the input stay.
const LEAST_WIDTH_FOR_FOLDERS: u16 = 150;
const LEAST_WIDTH_FOR_TWO: u16 = 110;
const LEAST_SIZE_FOR_PANELS: (u16, u16) = (40, 18);
const LEAST_HEIGHT_FOR_PROGRAM: u16 = 10;
/// Under this, a message that is being read has the panels' room too, and they fold while a view has the keys.
const LEAST_ROOMY_HEIGHT: u16 = 32;
/// What large panels leave to the view.
const LEAST_VIEW_ROWS: u16 = 6;

pub fn draw(frame: &mut Frame, view: &mut View, world: &dyn World) {
    let (screen, theme) = (frame.area(), view.theme);
    view.spots = Default::default();
    match &mut view.overlay {
        Some(Overlay::Picker(picker, turn)) => {
            let title = if turn.is_last { "Correct the last turn" } else { "Correct an earlier turn, for next time" };
            return picker.draw(frame, theme.panel(title), &PICKER_HINTS, theme);
        }
        Some(Overlay::Inspector(inspector)) => return inspector.draw(frame, theme),
        None => {}
    }
    let caption = view.caption.as_ref().map(|(place, words)| {
        let width = usize::from(screen.width.saturating_sub(2));
        let words = sheet::rows(words, width, MAX_INPUT_ROWS - 1).into_iter().filter(|row| !row.is_empty());
        let place = Line::styled(text::clip(place, width), theme.accent().bold());
        Vec::from_iter([place].into_iter().chain(words.map(|row| Line::styled(row, theme.copied().bold()))))
    });
    let prompt = view.prompt.map_or(" › ".into(), |prompt| format!(" {} › ", prompt.label()));
    let input_rows = || view.input.rows(screen.width.saturating_sub(prompt.width() as u16)).min(MAX_INPUT_ROWS);
    let input_rows = caption.as_ref().map_or_else(input_rows, Vec::len) as u16;
    let is_small = screen.height < LEAST_ROOMY_HEIGHT && view.tab != Tab::Chat;
    let is_reading = is_small && view.tab == Tab::Mail && view.reader.is_some() && view.preview.is_none();
    let mut lines = program(view, usize::from(screen.width.saturating_sub(2)));
    lines.truncate(if is_reading || screen.height < LEAST_HEIGHT_FOR_PROGRAM { 0 } else { 2 - usize::from(is_small) });
    let banner = bars::banner(view, screen.width.into());
    let (bar, banner_rows, program_rows) =
        (u16::from(screen.height > 3), u16::from(banner.is_some()), lines.len() as u16);
    let most = match view.panel_size {
        _ if is_reading || screen.width < LEAST_SIZE_FOR_PANELS.0 || screen.height < LEAST_SIZE_FOR_PANELS.1 => 0,
        PanelSize::Hidden => 0,
        PanelSize::Normal if view.tab == Tab::Chat => (screen.height / 2 - 2).min(16),
        PanelSize::Normal if is_small && !view.typing => panels::FOLDED_ROWS,
        PanelSize::Normal => (screen.height / 3).min(14),
        PanelSize::Large => screen.height.saturating_sub(LEAST_VIEW_ROWS + program_rows + input_rows + 2),
    };
    // What a yes would do comes before the panels.
    let card = view.pending.as_ref().filter(|_| view.preview.is_none() && screen.width < LEAST_WIDTH_FOR_TWO);
    let taken = card.map_or(0, |card| card.height(screen.width) + 2 * bar + banner_rows + program_rows + input_rows);
    let most = match screen.height.saturating_sub(taken) {
        room if room >= most => most,
        room if room >= panels::FOLDED_ROWS => panels::FOLDED_ROWS,
        _ => 0,
    };
    // They only grow while a line is typed, so that the screen doesn't jump at each letter.
    view.panel_rows = panels::height(view, most).max(if view.preview.is_some() { view.panel_rows } else { 0 });
    let below = [view.panel_rows.min(most), program_rows, input_rows, bar].map(Constraint::Length);
    let above = [Constraint::Length(bar), Constraint::Length(banner_rows), Constraint::Fill(1)];
    let [tabs, alarm, main, panels, program, input, keys] =
        Layout::vertical(above.into_iter().chain(below)).areas(screen);

    bars::draw_tabs(frame, tabs, view);
    frame.render_widget(banner, alarm);
    draw_main(frame, main, view, world);
    if !panels.is_empty() {
        panels::draw(frame, panels, view);
        view.spots.add(panels, Spot::Panels);
    }
    frame.render_widget(Paragraph::new(lines), program.inner(Margin::new(1, 0)));
    match caption {
        Some(lines) => frame.render_widget(Paragraph::new(lines), input.inner(Margin::new(1, 0))),
        None => draw_input(frame, input, &prompt, view),
    }
    bars::draw_keys(frame, keys.inner(Margin::new(1, 0)), view);
    if let Some(pager) = &mut view.help {
        help::draw(frame, pager, view.tab, theme);
    }
}

fn beside(area: Rect, width: u16) -> [Rect; 2] {
    Layout::horizontal([Constraint::Fill(1), Constraint::Length(width)]).areas(area)
}

/// Draws a card at the foot of an area, in at most so many rows, and returns what is left.
fn under(frame: &mut Frame, area: Rect, card: &mut Card, most: u16, theme: super::Theme) -> [Rect; 2] {
    let height = card.height(area.width).min(most);
    // Of a view that would be no more than its frame, nothing is left.
    let height = if area.height < height + 3 { area.height } else { height };
    let [rest, place] = Layout::vertical([Constraint::Fill(1), Constraint::Length(height)]).areas(area);
    card.draw(frame, place, theme);
    [rest, place]
}

fn draw_main(frame: &mut Frame, mut area: Rect, view: &mut View, world: &dyn World) {
    let (theme, is_wide, is_grid) =
        (view.theme, area.width >= LEAST_WIDTH_FOR_TWO, matches!(view.tab, Tab::Week | Tab::Day));
    let mut place = Rect::default();
    if let Some(reply) = view.reply.as_mut().filter(|_| view.tab != Tab::Chat) {
        [area, place] = under(frame, area, reply, area.height / 2, theme);
    }
    let mut side = Rect::default();
    if is_wide && !is_grid {
        [area, side] =
            beside(area, if view.tab == Tab::Chat { (area.width / 8 * 3).min(60) } else { area.width * 4 / 9 });
    }
    if let Some(card) = &mut view.pending {
        let host = if side.is_empty() { &mut area } else { &mut side };
        let most = if is_grid && card.title != "Draft" { host.height / 2 } else { host.height };
        [*host, place] = under(frame, *host, card, most, theme);
    }
    view.spots.add(place, Spot::Card);
    match view.tab {
        Tab::Chat => {
            view.chat.draw(frame, area, view.pending.as_ref().map(|card| card.words.as_str()), theme);
            view.spots.add(area, Spot::Chat);
            side::draw(frame, side, view);
        }
        Tab::Mail => draw_mail(frame, area, side, view, world),
        Tab::Week | Tab::Day => {
            grid::draw(frame, area, &view.week, view.tab == Tab::Day, &view.now, &mut view.spots, theme)
        }
    }
}

/// With no `side`, the reader takes the list's place. With one, that shows the cursor's message without reading it.
fn draw_mail(frame: &mut Frame, area: Rect, side: Rect, view: &mut View, world: &dyn World) {
    let View { mail, reader, glance, now, spots, theme, .. } = view;
    let newest = mail.row().first().copied().filter(|_| !side.is_empty() && reader.is_none());
    if glance.as_ref().map(|glance| glance.key) != newest {
        *glance = newest.and_then(|key| world.message(key)).map(Reader::new);
    }
    if let Some(reader) = reader.as_mut().or(glance.as_mut()) {
        let place = if side.is_empty() { area } else { side };
        reader.draw(frame, place, mail.row(), world, now, *theme);
        spots.add(place, Spot::Reader);
        if side.is_empty() {
            return;
        }
    }
    let column = if frame.area().width < LEAST_WIDTH_FOR_FOLDERS { 0 } else { 20 };
    let [folders, list] = beside(area, area.width.saturating_sub(column));
    mail.draw(frame, list, world, now, spots, *theme);
    match column {
        0 => mail.draw_folder_strip(
            frame,
            Rect { height: list.height.min(1), ..list }.inner(Margin::new(1, 0)),
            spots,
            *theme,
        ),
        _ => mail.draw_folders(frame, folders, spots, *theme),
    }
}

/// What the program means, with its confidence, and under that the program.
fn program(view: &View, width: usize) -> Vec<Line<'static>> {
    let theme = view.theme;
    match (view.trace(), &view.preview) {
        (Some(trace), preview) => {
            let status = match trace.confidence {
                0.7.. => Status::Done,
                0.3.. => Status::Ask,
                _ => Status::Failed,
            };
            let confidence = match trace.origin {
                Origin::Recalled => " from your correction".into(),
                Origin::User => String::new(),
                Origin::Network => format!("{:>4.0}%", trace.confidence * 100.0),
            };
            let (label, room) = (if preview.is_some() { "Reads as  " } else { "Last turn " }, width.saturating_sub(10));
            vec![
                Line::from(vec![
                    Span::styled(label, theme.faint()),
                    Span::raw(text::fit(&gloss(&trace.program), room.saturating_sub(confidence.len()))),
                    Span::styled(confidence, theme.status(status).bold()),
                ]),
                Line::styled(format!("Program   {}", text::clip(&trace.program.to_string(), room)), theme.faint()),
            ]
        }
        (None, Some(Err(why))) => vec![Line::styled(text::clip(why, width), theme.status(Status::Failed))],
        (None, _) => Vec::new(),
    }
}

fn draw_input(frame: &mut Frame, area: Rect, prompt: &str, view: &mut View) {
    let [label, line] = beside(area, area.width.saturating_sub(prompt.width() as u16));
    view.spots.add(area, Spot::Input);
    if !view.typing {
        return frame
            .render_widget(Span::styled(" › Space, to say what you need in your own words", view.theme.faint()), area);
    }
    frame.render_widget(Span::styled(prompt, view.theme.accent().bold()), label);
    view.input.area.set_placeholder_text(match (view.prompt, &view.pending) {
        (Some(_), _) => "",
        (None, Some(_)) => "Answer, or say what to change",
        (None, None) => "Ask about your mail, calendar or contacts",
    });
    if !line.is_empty() {
        view.input.draw(frame, line);
    }
}
