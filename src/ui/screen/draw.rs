//! The layout of the screen, and its small parts: the program, the input, the status bar and the help.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Padding, Paragraph};
use unicode_width::UnicodeWidthStr;

use super::app::KEYS;
use super::sheet::{self, Hint};
use super::theme::Theme;
use super::view::{Overlay, PanelSize, View};
use super::{panels, side};
use crate::assistant::{COMMANDS, Origin};
use crate::execute::Status;
use crate::language::gloss;
use crate::ui::text;

const HINTS: [Hint; 7] = [
    ("F1", "help"),
    ("F2", "correct"),
    ("F3", "panels"),
    ("F4", "inspect"),
    ("Ctrl-D", "quit"),
    ("Ctrl-Z", "undo"),
    ("F5", "history"),
];
const PLAYER_HINTS: [Hint; 6] =
    [("→", "next"), ("←", "back"), ("b", "branch"), ("F4", "inspect"), ("q", "quit"), ("F3", "panels")];
const PICKER_HINTS: [Hint; 5] = [("1-9", "pick"), ("e", "edit"), ("↑↓", "choose"), ("Enter", "pick"), ("Esc", "close")];
const MAX_INPUT_ROWS: usize = 4;
const PROMPT: &str = " › ";
/// As the screen shrinks the side column goes, then the panels, then the program. The chat and the input stay.
const LEAST_WIDTH_FOR_SIDE: u16 = 70;
const LEAST_SIZE_FOR_PANELS: (u16, u16) = (40, 18);
const LEAST_HEIGHT_FOR_PROGRAM: u16 = 10;
/// What large panels leave to the chat.
const LEAST_CHAT_ROWS: u16 = 5;

pub fn draw(frame: &mut Frame, view: &mut View) {
    let (screen, theme) = (frame.area(), view.theme);
    match &mut view.overlay {
        Some(Overlay::Picker(picker)) => {
            return picker.draw(frame, theme.panel("Correct the last turn"), &PICKER_HINTS, theme);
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
    let input_rows = || view.input.rows(screen.width.saturating_sub(PROMPT.width() as u16)).min(MAX_INPUT_ROWS);
    let input_rows = caption.as_ref().map_or_else(input_rows, Vec::len) as u16;
    let program_rows = if screen.height < LEAST_HEIGHT_FOR_PROGRAM { 0 } else { 2 };
    let panel_rows = match view.panel_size {
        _ if screen.width < LEAST_SIZE_FOR_PANELS.0 || screen.height < LEAST_SIZE_FOR_PANELS.1 => 0,
        PanelSize::Hidden => 0,
        PanelSize::Normal => (screen.height / 2 - 2).min(16),
        PanelSize::Large => screen.height - (LEAST_CHAT_ROWS + program_rows + input_rows + 1),
    };
    let rows = [panel_rows, program_rows, input_rows, u16::from(screen.height > 1)].map(Constraint::Length);
    let [top, panels, program, input, status] =
        Layout::vertical([Constraint::Fill(1)].into_iter().chain(rows)).areas(screen);
    let side_width = if screen.width < LEAST_WIDTH_FOR_SIDE { 0 } else { (screen.width / 8 * 3).min(52) };
    let [chat, side] = Layout::horizontal([Constraint::Fill(1), Constraint::Length(side_width)]).areas(top);

    view.chat.draw(frame, chat, view.theme);
    side::draw(frame, side, view);
    if !panels.is_empty() {
        panels::draw(frame, panels, view);
    }
    draw_program(frame, program.inner(Margin::new(1, 0)), view);
    match caption {
        Some(lines) => frame.render_widget(Paragraph::new(lines), input.inner(Margin::new(1, 0))),
        None => draw_input(frame, input, view),
    }
    draw_status(frame, status.inner(Margin::new(1, 0)), view);
    if view.help {
        draw_help(frame, view.theme);
    }
}

/// The program with its confidence, and under it what it means.
fn draw_program(frame: &mut Frame, area: Rect, view: &View) {
    let (theme, width) = (view.theme, usize::from(area.width));
    let lines = match (view.trace(), &view.preview) {
        (Some(trace), preview) => {
            let status = match trace.confidence {
                0.7.. => Status::Done,
                0.3.. => Status::Ask,
                _ => Status::Failed,
            };
            let confidence = match trace.origin {
                Origin::Recalled => " from your correction".into(),
                _ => format!("{:>4.0}%", trace.confidence * 100.0),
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
    };
    frame.render_widget(Paragraph::new(lines), area);
}

fn draw_input(frame: &mut Frame, area: Rect, view: &View) {
    let [prompt, line] =
        Layout::horizontal([Constraint::Length(PROMPT.width() as u16), Constraint::Fill(1)]).areas(area);
    frame.render_widget(Span::styled(PROMPT, view.theme.accent().bold()), prompt);
    if !line.is_empty() {
        frame.render_widget(&view.input.area, line);
    }
}

fn draw_status(frame: &mut Frame, area: Rect, view: &View) {
    let facts = format!("history {} · {}", view.history, text::clip(&view.device, 28));
    let back = [("Esc", "back to the replay")].into_iter().filter(|_| view.branched);
    let keys: Vec<Hint> = if view.caption.is_some() { PLAYER_HINTS.into() } else { back.chain(HINTS).collect() };
    frame.render_widget(sheet::hints(&keys, usize::from(area.width).saturating_sub(facts.width()), view.theme), area);
    frame.render_widget(Line::from(Span::styled(facts, view.theme.faint())).right_aligned(), area);
}

fn draw_help(frame: &mut Frame, theme: Theme) {
    let row = |&(name, purpose): &(&str, &'static str)| {
        Line::from(vec![Span::styled(text::fit(name, 18), theme.accent()), Span::raw(purpose)])
    };
    let mut lines: Vec<Line> = KEYS.iter().map(row).collect();
    lines.push(Line::default());
    lines.extend(COMMANDS.iter().filter(|(usage, _)| !matches!(*usage, "/help" | "/undo")).map(row));
    lines.push(Line::default());
    lines.push(Line::from("In the heat map, ‹ stands for what the assistant had just done,"));
    lines.push(Line::from("› for the end of a turn, and … for words folded into one column."));
    let close = Line::styled(" any key closes ", theme.faint()).right_aligned();
    let block = theme.panel("Help").border_style(Style::new()).padding(Padding::horizontal(1)).title_bottom(close);
    let area = frame.area().centered(Constraint::Length(80), Constraint::Length(lines.len() as u16 + 2));
    frame.render_widget(Clear, area);
    frame.render_widget(Paragraph::new(lines).block(block), area);
}
