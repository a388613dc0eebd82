//! The attention heat map and the copy switch. They share their rows: one for each decoding step.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Padding, Paragraph};
use unicode_width::UnicodeWidthStr;

use super::columns::{self, Column, Group, RULE};
use super::theme::{SHADES, Theme};
use super::view::View;
use crate::assistant::{Origin, Trace};
use crate::parser::Step;
use crate::ui::text;

/// Two borders and two rows of headings.
const OVERHEAD_ROWS: u16 = 4;
pub const FOLDED_ROWS: u16 = 3;
const STEP_COLUMNS: usize = 9;
const BAR_COLUMNS: usize = 8;
/// On a narrower screen the heat map has the whole width.
const LEAST_WIDTH_FOR_BOTH: u16 = 60;

/// Of at most so many rows, those that the steps fill, or else those of a line that says why there are none.
pub fn height(view: &View, most: u16) -> u16 {
    let rows = usize::from(most.saturating_sub(OVERHEAD_ROWS));
    let steps = view.trace().map_or(0, |trace| telling(trace, rows).len().min(rows));
    if steps == 0 { FOLDED_ROWS.min(most) } else { OVERHEAD_ROWS + steps as u16 }
}

/// Closing brackets are the least telling steps, so they make room for the others.
fn telling(trace: &Trace, rows: usize) -> Vec<&Step> {
    trace.steps.iter().filter(|step| trace.steps.len() <= rows || step.token != ")").collect()
}

pub fn draw(frame: &mut Frame, area: Rect, view: &mut View) {
    let theme = view.theme;
    let switch_width = if area.width < LEAST_WIDTH_FOR_BOTH { 0 } else { (area.width / 4).clamp(26, 44) };
    let [left, right] = Layout::horizontal([Constraint::Fill(1), Constraint::Length(switch_width)]).areas(area);
    let mut attention = theme.panel("Attention").padding(Padding::horizontal(1));
    let switch = theme.panel("Copy switch").padding(Padding::horizontal(1));
    let (map_width, switch_width) = (attention.inner(left).width.into(), switch.inner(right).width.into());
    let rows = usize::from(area.height.saturating_sub(OVERHEAD_ROWS));

    let Some(trace) = view.trace().filter(|trace| !trace.steps.is_empty() && rows > 0) else {
        let hint = |words, width| text::wrap(words, width).into_iter().map(|row| Line::styled(row, theme.faint()));
        let why = match view.trace().map(|trace| trace.origin) {
            Some(Origin::Recalled | Origin::User) => "The network did not write this program.",
            _ => "As you type: the words that each step looks at.",
        };
        let map = hint(why, map_width);
        let bars = hint("Generated, or copied.", switch_width);
        frame.render_widget(Paragraph::new(Vec::from_iter(map)).block(attention), left);
        frame.render_widget(Paragraph::new(Vec::from_iter(bars)).block(switch), right);
        return;
    };
    let steps = telling(trace, rows);
    let first = view.first_step.min(steps.len().saturating_sub(rows));
    let visible = &steps[first..steps.len().min(first + rows)];
    if visible.len() < steps.len() {
        let range = format!(" {}-{} of {} · Shift-↑↓ ", first + 1, first + visible.len(), steps.len());
        attention = attention.title_bottom(Line::styled(range, theme.faint()).right_aligned());
    }
    attention = attention.title(legend(theme).right_aligned());
    frame.render_widget(Paragraph::new(heat_map(trace, visible, map_width, theme)).block(attention), left);
    frame.render_widget(Paragraph::new(copy_switch(visible, switch_width, theme)).block(switch), right);
    view.first_step = first;
}

pub fn legend(theme: Theme) -> Line<'static> {
    let shades = SHADES.iter().map(|&(_, shade, colour)| Span::styled(shade, theme.paint(colour)));
    Line::from_iter([Span::raw(" less ")].into_iter().chain(shades).chain([Span::raw(" more ")]))
}

pub fn copies(step: &Step) -> bool {
    step.p_gen < 0.5
}

fn heat_map(trace: &Trace, steps: &[&Step], width: usize, theme: Theme) -> Vec<Line<'static>> {
    let room = width.saturating_sub(STEP_COLUMNS + RULE);
    let groups = columns::arrange(&trace.source, &Vec::from_iter(steps.iter().map(|&step| step.clone())), room);
    let rule = || Span::styled(" │ ", theme.faint());
    let row = |name: Span<'static>, cell: &dyn Fn(&Column) -> Span<'static>| {
        let mut spans = vec![name];
        for group in &groups {
            let cells =
                group.columns.iter().flat_map(|column| [Span::raw(if column.spaced { " " } else { "" }), cell(column)]);
            let cells: Vec<Span> = cells.collect();
            let padding = group.width().saturating_sub(cells.iter().map(Span::width).sum());
            spans.extend([rule()].into_iter().chain(cells).chain([Span::raw(" ".repeat(padding))]));
        }
        Line::from(spans)
    };

    let mut titles = vec![Span::raw(" ".repeat(STEP_COLUMNS))];
    for (at, group) in groups.iter().enumerate() {
        // The last title can run on into whatever room is left.
        let spare = if at + 1 == groups.len() { room.saturating_sub(columns::total_width(&groups)) } else { 0 };
        titles.extend([rule(), Span::styled(title(group, group.width() + spare), theme.faint())]);
    }
    let word = |column: &Column| {
        let now = trace.source[column.tokens.start].age == 0;
        Span::styled(column.label.clone(), if now { Style::new().bold() } else { Style::new() })
    };
    let mut lines = vec![Line::from(titles), row(Span::styled(text::fit("step", STEP_COLUMNS), theme.faint()), &word)];
    for step in steps {
        let style = if copies(step) { theme.copied() } else { theme.accent() };
        lines.push(row(Span::styled(text::fit(&step.token, STEP_COLUMNS), style), &|column| cell(step, column, theme)));
    }
    lines
}

fn title(group: &Group, width: usize) -> String {
    text::fit(group.title(width), width)
}

fn cell(step: &Step, column: &Column, theme: Theme) -> Span<'static> {
    match theme.heat(columns::weight(step, &column.tokens)) {
        Some((shade, style)) => Span::styled(shade.repeat(column.label.width()), style),
        None => Span::styled(text::fit("·", column.label.width()), theme.faint()),
    }
}

fn copy_switch(steps: &[&Step], width: usize, theme: Theme) -> Vec<Line<'static>> {
    let key = [("█", theme.accent()), (" generate ", theme.faint()), ("░", theme.copied()), (" copy", theme.faint())];
    let heading = format!("{:>1$} copied", "p_gen", BAR_COLUMNS + 5);
    let mut lines = vec![
        Line::from_iter(key.map(|(words, style)| Span::styled(words, style))),
        Line::styled(heading, theme.faint()),
    ];
    for step in steps {
        let generated = ((step.p_gen * BAR_COLUMNS as f32).round() as usize).min(BAR_COLUMNS);
        let copied = text::clip(step.copied.as_deref().unwrap_or_default(), width.saturating_sub(BAR_COLUMNS + 6));
        lines.push(Line::from(vec![
            Span::styled("█".repeat(generated), theme.accent()),
            Span::styled("░".repeat(BAR_COLUMNS - generated), theme.copied()),
            Span::raw(format!(" {:.2} ", step.p_gen)),
            Span::styled(copied, theme.copied().bold()),
        ]));
    }
    lines
}
