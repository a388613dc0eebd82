//! Days side by side, hours down the rows, and each event as a block.

use std::ops::Range;

use jiff::civil::Date;
use jiff::{ToSpan, ZonedDateTime};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::mouse::{Spot, Spots};
use super::theme::Theme;
use super::week::{Role, Week};
use crate::execute::Status;
use crate::ui::{rows, text};
use crate::world::Event;

const GUTTER: u16 = 5;
const MAX_ALL_DAY_ROWS: usize = 3;
/// Where days would be narrower, the cursor's gets the room of two.
const LEAST_DAY_COLUMNS: u16 = 16;
const DAY: i32 = 24 * 60;

/// The minutes of the day that the rows stand for.
#[derive(Clone, Copy)]
struct Scale {
    top: i32,
    step: i32,
}

impl Scale {
    /// The finest that shows all of `wanted`, or else an hour a row around `focus`.
    fn new(wanted: Range<i32>, focus: i32, rows: i32) -> Self {
        let (from, to) = (wanted.start / 60 * 60, wanted.end);
        let step = [15, 30].into_iter().find(|step| step * rows >= to - from).unwrap_or(60);
        let top = if step * rows >= to - from { from } else { (focus / 60 - rows / 2) * 60 };
        let top = top.min((to + 59) / 60 * 60 - step * rows).max(from);
        Self { top: top.min(DAY - step * rows).max(0), step }
    }

    /// At least one, and perhaps outside the grid.
    fn rows(self, minutes: &Range<i32>) -> Range<i32> {
        let first = (minutes.start - self.top).div_euclid(self.step);
        first..(minutes.end - self.top + self.step - 1).div_euclid(self.step).max(first + 1)
    }
}

fn minute(time: &ZonedDateTime, day: Date) -> i32 {
    match time.date().cmp(&day) {
        std::cmp::Ordering::Less => 0,
        std::cmp::Ordering::Equal => i32::from(time.hour()) * 60 + i32::from(time.minute()),
        std::cmp::Ordering::Greater => DAY,
    }
}

fn minutes(event: &Event, day: Date) -> Range<i32> {
    minute(&event.start, day)..minute(&event.end, day)
}

/// For each of some runs of rows, earliest first: its lane, and how many lanes its cluster has.
fn lanes(runs: &[Range<i32>]) -> Vec<(usize, usize)> {
    let (mut placed, mut ends, mut cluster) = (Vec::new(), Vec::<i32>::new(), 0);
    for run in runs {
        if ends.iter().all(|end| *end <= run.start) {
            (ends, cluster) = (Vec::new(), placed.len());
        }
        let lane = ends.iter().position(|end| *end <= run.start).unwrap_or(ends.len());
        ends.resize(ends.len().max(lane + 1), 0);
        ends[lane] = run.end;
        placed.push((lane, 0));
        placed[cluster..].iter_mut().for_each(|(_, count)| *count = ends.len());
    }
    placed
}

struct Grid<'a> {
    week: &'a Week,
    now: &'a ZonedDateTime,
    scale: Scale,
    theme: Theme,
}

/// The whole week, or only the cursor's day.
pub fn draw(
    frame: &mut Frame,
    area: Rect,
    week: &Week,
    is_day: bool,
    now: &ZonedDateTime,
    spots: &mut Spots,
    theme: Theme,
) {
    let days = if is_day { vec![week.day] } else { week.first().series(1.day()).take(7).collect() };
    let title = if is_day { week.day.strftime("%A %-d %B %Y") } else { week.first().strftime("Week of %-d %B %Y") };
    let legend = week.calendars.iter().enumerate().filter(|_| week.calendars.len() > 1).map(|(at, calendar)| {
        let (bar, style) = theme.calendar(at);
        Span::styled(format!(" {bar}{} ", text::clip(&calendar.name, 12)), style)
    });
    let mut block = theme.panel(&title.to_string()).title(Line::from_iter(legend).right_aligned());
    if let Some(event) = week.event() {
        let words = format!("{} {}", rows::hours(event), rows::particulars(event));
        let words = format!(" {} ", text::clip(&words, usize::from(area.width).saturating_sub(4)));
        block = block.title_bottom(Span::styled(words, Style::reset()));
    }
    let inner = block.inner(area);
    frame.render_widget(block, area);

    let all_day = days.iter().map(|day| week.on(*day).filter(|(event, _)| event.all_day).count()).max().unwrap_or(0);
    let head = 1 + all_day.min(MAX_ALL_DAY_ROWS).min(usize::from(inner.height / 4).max(1)) as u16;
    if inner.height <= head || inner.width <= GUTTER {
        return;
    }
    let timed = days
        .iter()
        .flat_map(|&day| week.on(day).filter(|(one, _)| !one.all_day).map(move |(one, _)| minutes(one, day)));
    let work = i32::from(week.settings.work_starts.hour()) * 60..i32::from(week.settings.work_ends.hour()) * 60;
    let wanted = timed.fold(work, |all, one| all.start.min(one.start)..all.end.max(one.end).max(one.start + 1));
    let focus = week.event().filter(|event| !event.all_day).map_or(12 * 60, |event| minutes(event, week.day).start);
    let grid = Grid { week, now, scale: Scale::new(wanted, focus, (inner.height - head).into()), theme };

    let is_narrow = (inner.width - GUTTER) / (days.len() as u16) < LEAST_DAY_COLUMNS;
    let widths = days.iter().map(|day| Constraint::Fill(if is_narrow && *day == week.day { 2 } else { 1 }));
    let columns = Layout::horizontal([Constraint::Length(GUTTER)].into_iter().chain(widths)).split(inner);
    let split = |column: Rect| Layout::vertical([Constraint::Length(head), Constraint::Fill(1)]).areas::<2>(column);
    grid.gutter(frame, split(columns[0])[1], days.contains(&now.date()));
    for (&day, column) in days.iter().zip(&columns[1..]).filter(|(_, column)| column.width > 1) {
        column.rows().for_each(|row| frame.render_widget(Span::styled("│", theme.faint()), row));
        let [head, hours] = split(Rect { x: column.x + 1, width: column.width - 1, ..*column });
        spots.add(*column, Spot::Day(day, None));
        grid.head(frame, head, day, spots);
        grid.hours(frame, hours, day, spots);
    }
}

impl Grid<'_> {
    fn now_row(&self) -> i32 {
        let now = minute(self.now, self.now.date());
        self.scale.rows(&(now..now)).start
    }

    fn gutter(&self, frame: &mut Frame, area: Rect, has_today: bool) {
        for (at, row) in (0..).zip(area.rows()) {
            let label = match self.scale.top + at * self.scale.step {
                _ if has_today && at == self.now_row() => {
                    Span::styled(self.now.strftime("%H:%M").to_string(), self.theme.status(Status::Failed).bold())
                }
                start if start % 60 == 0 && start < DAY => {
                    Span::styled(format!("{:02}:00", start / 60), self.theme.faint())
                }
                _ => continue,
            };
            frame.render_widget(label, row);
        }
    }

    /// The day's name, and its all-day events.
    fn head(&self, frame: &mut Frame, area: Rect, day: Date, spots: &mut Spots) {
        let style = if day == self.now.date() { self.theme.status(Status::Failed).bold() } else { Style::new().bold() };
        let style = if day == self.week.day { style.reversed() } else { style };
        frame.render_widget(
            Span::styled(text::fit(&day.strftime("%a %-d").to_string(), area.width.into()), style),
            area,
        );
        let all = Vec::from_iter(self.week.on(day).enumerate().filter(|(_, (event, _))| event.all_day));
        let room = usize::from(area.height - 1);
        let own = all.iter().position(|(at, _)| day == self.week.day && *at == self.week.at).unwrap_or(0);
        for ((at, entry), row) in all.iter().skip((own + 1).saturating_sub(room)).zip(area.rows().skip(1)) {
            self.block(frame, row, entry, (day, *at), spots);
        }
        if all.len() > room {
            let more = Span::styled(format!("+{}", all.len() - room), self.theme.copied());
            frame.render_widget(Line::from(more).right_aligned(), area);
        }
    }

    fn hours(&self, frame: &mut Frame, area: Rect, day: Date, spots: &mut Spots) {
        let (height, width) = (i32::from(area.height), usize::from(area.width));
        if day == self.now.date() && (0..height).contains(&self.now_row()) {
            let line = Span::styled("─".repeat(width), self.theme.status(Status::Failed));
            frame.render_widget(line, Rect { y: area.y + self.now_row() as u16, height: 1, ..area });
        }
        let timed = Vec::from_iter(self.week.on(day).enumerate().filter(|(_, (event, _))| !event.all_day));
        let runs = Vec::from_iter(timed.iter().map(|(_, (event, _))| self.scale.rows(&minutes(event, day))));
        let mut blocks = Vec::from_iter(timed.into_iter().zip(&runs).zip(lanes(&runs)));
        // With more lanes than columns some are covered, but never the cursor's.
        blocks.sort_by_key(|(((at, _), _), _)| *at == self.week.at);
        for (((at, entry), run), (lane, count)) in blocks {
            let (top, bottom) = (run.start.clamp(0, height) as u16, run.end.clamp(0, height) as u16);
            let (left, right) = ((width * lane / count) as u16, (width * (lane + 1) / count) as u16);
            self.block(
                frame,
                Rect::new(area.x + left, area.y + top, (right - left).max(1), bottom - top),
                entry,
                (day, at),
                spots,
            );
        }
        let hidden = [
            (runs.iter().any(|run| run.end <= 0), "↑", area.y),
            (runs.iter().any(|run| run.start >= height), "↓", area.bottom() - 1),
        ];
        for (_, arrow, y) in hidden.into_iter().filter(|(any, ..)| *any) {
            frame.render_widget(Span::styled(arrow, self.theme.copied().bold()), Rect::new(area.right() - 1, y, 1, 1));
        }
    }

    fn block(
        &self,
        frame: &mut Frame,
        area: Rect,
        (event, role): &(Event, Role),
        (day, at): (Date, usize),
        spots: &mut Spots,
    ) {
        let (bar, own) =
            self.theme.calendar(self.week.calendars.iter().position(|one| one.id == event.calendar).unwrap_or(0));
        let (bar, style) = match role {
            Role::Stored if !event.is_busy() => (bar, own.italic()),
            Role::Stored => (bar, own),
            Role::Proposed => ("+", self.theme.status(Status::Confirm).bold()),
            Role::Leaving => ("-", self.theme.faint().crossed_out()),
            Role::Clashing => ("!", self.theme.status(Status::Failed).bold()),
        };
        let style = if (day, at) == (self.week.day, self.week.at) { style.reversed() } else { style };
        let (width, height) = (usize::from(area.width).saturating_sub(1), usize::from(area.height));
        let words = match width {
            40.. => format!("{} {}", rows::hours(event), rows::particulars(event)),
            16.. if !event.all_day => format!("{} {}", event.start.strftime("%H:%M"), event.title),
            _ => event.title.clone(),
        };
        let words = if height == 1 || width < 10 {
            vec![words]
        } else {
            super::sheet::rows(&text::one_line(&words), width, height)
        };
        for (row, words) in area.rows().zip(words.into_iter().chain(std::iter::repeat(String::new()))) {
            frame.render_widget(
                Span::styled(format!("{bar}{}", text::fit(&words, width)), Style::reset().patch(style)),
                row,
            );
        }
        spots.add(area, Spot::Day(day, Some(at)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_events_that_share_a_row_share_the_width() {
        assert_eq!(lanes(&[0..4, 1..2, 2..3, 4..5]), [(0, 2), (1, 2), (1, 2), (0, 1)]);
    }

    #[test]
    fn the_cursors_hour_always_shows() {
        for (rows, focus) in (1..120).flat_map(|rows| [0, 7 * 60 + 30, 23 * 60 + 45].map(|focus| (rows, focus))) {
            let scale = Scale::new(focus.min(9 * 60)..(focus + 15).max(17 * 60), focus, rows);
            assert!((0..rows).contains(&scale.rows(&(focus..focus)).start), "{focus} in {rows} rows");
        }
    }
}
