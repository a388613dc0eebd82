//! A close look at one turn: its decoding steps one at a time, and its readings under other conditions.

use anyhow::Result;
use crossterm::event::{KeyCode, KeyEvent};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Padding, Paragraph};
use unicode_width::UnicodeWidthStr;

use super::sheet::{self, Hint};
use super::theme::Theme;
use super::{columns, panels};
use crate::assistant::{Model, Trace, ago, percent, shares, sources, window};
use crate::language::{Expr, gloss};
use crate::parser::{Step, Utterance};
use crate::ui::text;

const STEP_HINTS: [Hint; 4] = [("←→", "step"), ("PgUp PgDn", "scroll the words"), ("Tab", "compare"), ("Esc", "close")];
const COMPARE_HINTS: [Hint; 4] =
    [("↑↓", "scroll"), ("←→", "the pointer off, and back"), ("Tab", "steps"), ("Esc", "close")];
/// A turn's age and its share of attention.
const MARGIN: usize = 18;
/// A narrower screen shows three of the variants at a time.
const LEAST_WIDTH_FOR_ALL: u16 = 120;

pub struct Inspector {
    trace: Trace,
    variants: Vec<(String, Trace)>,
    said: String,
    pub comparing: bool,
    /// The first of the variants that show.
    column: usize,
    step: usize,
    /// The first row shown. `None` follows the token that the step attended to most.
    scroll: Option<usize>,
    /// At the last draw: the first row shown, and how many were.
    page: (usize, usize),
}

impl Inspector {
    /// For the last of `turns`, and the way to `program` if the network has one.
    pub fn new(model: &Model, turns: &[Utterance], history: usize, program: Option<&Expr>) -> Result<Self> {
        let (trace, variants) = (model.explain(&window(turns, history), program)?, model.compare(turns, history)?);
        let said = turns.last().map(|turn| turn.text.clone()).unwrap_or_default();
        Ok(Self { trace, variants, said, comparing: false, column: 0, step: 0, scroll: None, page: (0, 0) })
    }

    /// Returns whether it stays open.
    pub fn press(&mut self, key: KeyEvent) -> bool {
        let (last, (first, rows)) = (self.trace.steps.len().saturating_sub(1), self.page);
        match key.code {
            KeyCode::Esc | KeyCode::F(4) | KeyCode::Char('q') => return false,
            KeyCode::Tab => (self.comparing, self.scroll) = (!self.comparing, None),
            KeyCode::PageUp => self.scroll = Some(first.saturating_sub(rows)),
            KeyCode::PageDown => self.scroll = Some(first + rows),
            KeyCode::Left | KeyCode::Right if self.comparing => self.column = usize::from(key.code == KeyCode::Right),
            KeyCode::Up if self.comparing => self.scroll = Some(first.saturating_sub(1)),
            KeyCode::Down if self.comparing => self.scroll = Some(first + 1),
            KeyCode::Left | KeyCode::Up => (self.step, self.scroll) = (self.step.saturating_sub(1), None),
            KeyCode::Right | KeyCode::Down => (self.step, self.scroll) = (last.min(self.step + 1), None),
            KeyCode::Home => (self.step, self.scroll) = (0, None),
            KeyCode::End => (self.step, self.scroll) = (last, None),
            _ => {}
        }
        true
    }

    pub fn draw(&mut self, frame: &mut Frame, theme: Theme) {
        let area = sheet::open(frame, if self.comparing { &COMPARE_HINTS } else { &STEP_HINTS }, theme);
        if self.comparing { self.draw_variants(frame, area, theme) } else { self.draw_steps(frame, area, theme) }
    }

    fn draw_steps(&mut self, frame: &mut Frame, area: Rect, theme: Theme) {
        let rows = [Constraint::Length(2), Constraint::Fill(1), Constraint::Length((area.height * 2 / 5).min(16))];
        let [head, words, foot] = Layout::vertical(rows).areas(area);
        let [list, detail] = Layout::horizontal([Constraint::Fill(1); 2]).areas(foot);
        let (Trace { program, confidence, steps, .. }, width) =
            (&self.trace, usize::from(area.width.saturating_sub(2)));
        let reading = text::clip(&format!("{} {}", percent(*confidence), gloss(program)), width);
        let reading = vec![Line::from(reading), Line::styled(text::clip(&program.to_string(), width), theme.faint())];
        frame.render_widget(Paragraph::new(reading), head.inner(Margin::new(1, 0)));
        let Some(step) = steps.get(self.step) else { return };

        let block = panel(&format!("Step {} of {}", self.step + 1, steps.len()), theme);
        let first = sheet::first_row(self.step, steps.len(), block.inner(list).height.into());
        let row = |(at, step)| step_row(step, at == self.step, block.inner(list).width.into(), theme);
        let lines: Vec<Line> = steps.iter().enumerate().skip(first).map(row).collect();
        frame.render_widget(Paragraph::new(lines).block(block), list);

        let block = panel("Choice and runners-up", theme);
        frame
            .render_widget(Paragraph::new(options(step, block.inner(detail).width.into(), theme)).block(block), detail);

        let mut block = panel("Attention in this step", theme).title(panels::legend(theme).right_aligned());
        let (lines, peak) = self.words(step, block.inner(words).width.into(), theme);
        // A row of words and the row of shades under it scroll together.
        let (height, count) = (usize::from(block.inner(words).height / 2).max(1), lines.len() / 2);
        let first = self.scroll.unwrap_or(sheet::first_row(peak, count, height)).min(count.saturating_sub(height));
        if count > height {
            let range = format!(" rows {}-{} of {count} ", first + 1, first + height);
            block = block.title_bottom(Line::styled(range, theme.faint()).right_aligned());
        }
        let visible: Vec<Line> = lines.into_iter().skip(2 * first).take(2 * height).collect();
        frame.render_widget(Paragraph::new(visible).block(block), words);
        self.page = (first, height);
    }

    /// Rows of words, each over a row of shades, and which such pair has the token that drew most attention.
    fn words(&self, step: &Step, width: usize, theme: Theme) -> (Vec<Line<'static>>, usize) {
        let (source, room) = (&self.trace.source, width.saturating_sub(MARGIN));
        let (mut lines, mut peak, mut weights) = (Vec::new(), (0.0, 0), step.attention.iter().copied());
        let turns = source.chunk_by(|a, b| a.age == b.age).zip(shares(source, std::slice::from_ref(step)));
        for (tokens, (age, share)) in turns {
            let cell = |token: &crate::parser::SourceToken| {
                let marker = columns::marker(token).filter(|name| *name != "/").map(|name| format!("‹{name}›"));
                (if columns::continues(token) { "" } else { " " }, marker.unwrap_or_else(|| columns::label(token)))
            };
            let cells: Vec<(&str, String)> = tokens.iter().map(cell).collect();
            let mut margin = format!("{:11} {:>4}", ago(age), percent(share));
            for row in sheet::flow(cells.iter().map(|(gap, label)| gap.len() + label.width()), room) {
                let mut words = vec![Span::styled(text::fit(&std::mem::take(&mut margin), MARGIN), theme.faint())];
                let mut shades = vec![Span::raw(" ".repeat(MARGIN))];
                for ((gap, label), weight) in cells[row].iter().zip(weights.by_ref()) {
                    peak = if weight > peak.0 { (weight, lines.len() / 2) } else { peak };
                    let (shade, style) = theme.heat(weight).map_or((" ", Style::new()), |(s, style)| (s, style.bold()));
                    words.extend([Span::raw(*gap), Span::styled(label.clone(), style)]);
                    shades.extend([Span::raw(*gap), Span::styled(shade.repeat(label.width()), style)]);
                }
                lines.extend([Line::from(words), Line::from(shades)]);
            }
        }
        (lines, peak.1)
    }

    fn draw_variants(&mut self, frame: &mut Frame, area: Rect, theme: Theme) {
        let [head, body] = Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(area);
        let said = text::clip(&format!(" › {}", self.said), area.width.into());
        frame.render_widget(Line::styled(said, theme.accent().bold()), head);
        let count = if body.width < LEAST_WIDTH_FOR_ALL { 3 } else { self.variants.len() };
        let variants = &self.variants[self.column.min(self.variants.len() - count)..][..count];
        let areas = Layout::horizontal(vec![Constraint::Fill(1); count]).split(body);
        let (width, height) =
            ((usize::from(body.width) / count).saturating_sub(4), usize::from(body.height.saturating_sub(2)));
        let mut columns: Vec<Vec<Line>> = vec![Vec::new(); count];
        // Section by section, so that the same things stand side by side.
        for section in 0..3 {
            for (lines, (_, trace)) in columns.iter_mut().zip(variants) {
                lines.extend(variant(trace, section, width, theme));
            }
            let longest = columns.iter().map(Vec::len).max().unwrap_or(0) + usize::from(section < 2);
            columns.iter_mut().for_each(|lines| lines.resize(longest, Line::default()));
        }
        let first = self.scroll.unwrap_or(0).min(columns.first().map_or(0, Vec::len).saturating_sub(height));
        for ((mut lines, (title, _)), area) in columns.into_iter().zip(variants).zip(areas.iter()) {
            frame.render_widget(Paragraph::new(lines.split_off(first)).block(panel(title, theme)), *area);
        }
        self.page = (first, height);
    }
}

fn panel(title: &str, theme: Theme) -> Block<'static> {
    theme.panel(title).padding(Padding::horizontal(1))
}

/// One section of a column: the reading, where its attention went, or its steps.
fn variant(trace: &Trace, section: usize, width: usize, theme: Theme) -> Vec<Line<'static>> {
    let styled = |words: &str, style| sheet::rows(words, width, 5).into_iter().map(move |row| Line::styled(row, style));
    let heading = |words| std::iter::once(Line::styled(words, theme.faint()));
    match section {
        0 => {
            let reading =
                styled(&format!("{} {}", percent(trace.confidence), gloss(&trace.program)), Style::new().bold());
            reading.chain(styled(&trace.program.to_string(), theme.accent())).collect()
        }
        1 => {
            let room = width.saturating_sub(19).min(20);
            let row = |(name, share)| format!("{name:13} {} {:>4}", sheet::bar(share, room), percent(share));
            heading("attention").chain(sources(trace).into_iter().map(row).map(Line::from)).collect()
        }
        _ => heading("steps and p_gen")
            .chain(trace.steps.iter().map(|step| step_row(step, false, width, theme)))
            .collect(),
    }
}

fn step_row(step: &Step, selected: bool, width: usize, theme: Theme) -> Line<'static> {
    let style = if panels::copies(step) { theme.copied() } else { theme.accent() };
    let (mark, name_style) = if selected { ("▸ ", style.bold().reversed()) } else { ("  ", style) };
    let bar = (width / 4).min(10);
    Line::from(vec![
        Span::raw(mark),
        Span::styled(text::fit(&step.token, width.saturating_sub(bar + 8).min(20)), name_style),
        Span::styled(format!(" {} ", sheet::bar(step.p_gen, bar)), style),
        Span::raw(format!("{:.2}", step.p_gen)),
    ])
}

fn options(step: &Step, width: usize, theme: Theme) -> Vec<Line<'static>> {
    let act = match &step.copied {
        Some(copied) => format!("copies \"{copied}\""),
        None => if panels::copies(step) { "copies" } else { "generates" }.into(),
    };
    let switch = Line::from(text::clip(&format!("p_gen {:.2}: {act}", step.p_gen), width));
    let row = |(token, chance): &(String, f32)| {
        let name = text::fit(token, width.saturating_sub(16).min(20));
        let style = if *token == step.token { Style::new().bold() } else { theme.faint() };
        Line::styled(format!("{name} {} {:>4}", sheet::bar(*chance, 10), percent(*chance)), style)
    };
    [switch, Line::default()].into_iter().chain(step.options.iter().map(row)).collect()
}
