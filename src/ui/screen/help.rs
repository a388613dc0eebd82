//! The help: things to say, the keys and the commands.

use ratatui::Frame;
use ratatui::layout::Constraint;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Padding};

use super::sheet::Pager;
use super::theme::Theme;
use super::view::Tab;
use crate::assistant::COMMANDS;
use crate::execute::EXAMPLES;
use crate::ui::text;

/// Under each `#` heading, keys and their purposes with `|` between them.
const KEYS: &str = include_str!("help.txt");
const NAME_COLUMNS: usize = 18;

/// It opens with what is of most use in the view in front.
pub fn draw(frame: &mut Frame, pager: &mut Pager, tab: Tab, theme: Theme) {
    let examples = EXAMPLES.lines().filter_map(|line| line.strip_prefix("  ")?.split_once(' '));
    let mut sections = vec![("Things to say", Vec::from_iter(examples))];
    for section in KEYS.split("# ").skip(1) {
        sections.push((
            section.lines().next().unwrap_or_default(),
            section.lines().filter_map(|line| line.split_once('|')).collect(),
        ));
    }
    sections.push(("Commands", COMMANDS.into()));
    let own: &[&str] = match tab {
        Tab::Chat => &[],
        Tab::Mail => &["Mail", "Reading"],
        Tab::Week | Tab::Day => &["Week and day"],
    };
    sections.sort_by_key(|(title, _)| !own.contains(title));
    let (width, mut lines) = (frame.area().width.min(110), Vec::new());
    for (title, rows) in sections {
        lines.push(Line::styled(title, Style::new().bold()));
        for (name, purpose) in rows {
            let names = std::iter::once(name).chain(std::iter::repeat(""));
            let rows =
                text::wrap(purpose.trim(), usize::from(width).saturating_sub(NAME_COLUMNS + 4)).into_iter().zip(names);
            lines.extend(rows.map(|(row, name)| {
                Line::from(vec![Span::styled(text::fit(name, NAME_COLUMNS), theme.accent()), Span::raw(row)])
            }));
        }
        lines.push(Line::default());
    }
    lines.pop();
    let close = Span::styled(" ↑↓ scroll · any other key closes ", theme.faint());
    let block = theme.panel("Help").border_style(Style::new()).padding(Padding::horizontal(1)).title_bottom(close);
    let area = frame.area().centered(Constraint::Length(width), Constraint::Length(lines.len() as u16 + 2));
    frame.render_widget(Clear, area);
    pager.draw(frame, area, block, &[&lines], theme);
}
