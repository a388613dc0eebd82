//! The top row, with the views and the status; the alarms under it; and the bottom row, with the keys that work now.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::mouse::Spot;
use super::prompt::Prompt;
use super::sheet::{self, Hint};
use super::view::{Tab, View};
use crate::execute::Status;
use crate::ui::{rows, text};

const CHAT: &[Hint] = &[
    ("F1", "help"),
    ("Tab", "views"),
    ("F2", "correct"),
    ("F3", "panels"),
    ("F4", "inspect"),
    ("Ctrl-D", "quit"),
    ("Ctrl-Z", "undo"),
    ("F5", "history"),
];
const TYPING: &[Hint] = &[
    ("F1", "help"),
    ("Enter", "run"),
    ("Tab", "complete"),
    ("Esc", "clear"),
    ("F4", "inspect"),
    ("Alt-Enter", "new line"),
];
const IN_VIEW: &[Hint] =
    &[("F1", "help"), ("Esc", "back to the keys"), ("Tab", "views"), ("F2", "correct"), ("Ctrl-Z", "undo")];
const PROMPT: &[Hint] = &[("Enter", "done"), ("Tab", "complete"), ("Esc", "cancel")];
const BODY: &[Hint] =
    &[("Enter", "done"), ("Alt-Enter", "new line"), ("Ctrl-E", "your editor"), ("Esc", "say something else")];
const DRAFT: &[Hint] = &[
    ("Ctrl-Y", "send"),
    ("Ctrl-E", "edit"),
    ("Ctrl-A", "attach"),
    ("Ctrl-K", "keep"),
    ("Ctrl-N", "drop"),
    ("F1", "help"),
];
const WAITING: &[Hint] = &[("Ctrl-Y", "yes"), ("Ctrl-N", "no"), ("F1", "help"), ("F2", "correct"), ("Tab", "views")];
const QUESTION: &[Hint] = &[("Enter", "answer"), ("Ctrl-N", "never mind"), ("F1", "help"), ("F2", "correct")];
const CARD: &[Hint] = &[("y", "yes"), ("n", "no"), ("Space", "answer in words")];
const SHIFTS: &[Hint] = &[("H L", "a day"), ("K J", "half an hour"), ("+ -", "length")];
const LIST: &[Hint] = &[
    ("?", "help"),
    ("Enter", "read"),
    ("a", "archive"),
    ("d", "delete"),
    ("r", "reply"),
    ("m", "move"),
    ("x", "mark"),
    ("u", "undo"),
    ("←→", "folder"),
    ("f", "forward"),
    ("*", "flag"),
    ("s", "search"),
    ("c", "write"),
    ("Tab", "views"),
];
const READER: &[Hint] = &[
    ("?", "help"),
    ("q", "back"),
    ("a", "archive"),
    ("r", "reply"),
    ("f", "forward"),
    ("n", "next"),
    ("o", "open"),
    ("s", "save"),
    ("d", "delete"),
    ("m", "move"),
    ("v", "quotes"),
];
const GRID: &[Hint] = &[
    ("?", "help"),
    ("←→↑↓", "choose"),
    ("H J K L", "move"),
    ("c", "new"),
    ("d", "delete"),
    ("[ ]", "week"),
    ("t", "today"),
    ("u", "undo"),
    ("+ -", "length"),
    ("Enter", "details"),
    ("Tab", "views"),
];
const PLAYER: &[Hint] =
    &[("→", "next"), ("←", "back"), ("b", "branch"), ("F4", "inspect"), ("q", "quit"), ("F3", "panels")];

pub fn draw_tabs(frame: &mut Frame, area: Rect, view: &mut View) {
    let (theme, mut rest) = (view.theme, area);
    for tab in Tab::ALL {
        let label = match view.mail.unread() {
            unread @ 1.. if tab == Tab::Mail => format!(" Mail {unread} "),
            _ => format!(" {tab:?} "),
        };
        let place = Rect { width: rest.width.min(label.width() as u16), ..rest };
        frame.render_widget(
            Span::styled(label, if tab == view.tab { theme.accent().bold().reversed() } else { theme.faint() }),
            place,
        );
        view.spots.add(place, Spot::Tab(tab));
        rest = Rect { x: place.right(), width: rest.width - place.width, ..rest };
    }
    let draft = (view.has_draft && view.pending.is_none()).then(|| "draft open".to_owned());
    let clock = view.now.strftime("%a %-d %b %H:%M").to_string();
    let (sync, has_failed) = view.sync.clone().unzip();
    let parser = format!("history {} · {}", view.history, text::clip(&view.device, 28));
    let mut facts = Vec::from_iter([Some(clock), draft, sync, Some(parser)].into_iter().flatten());
    let room = usize::from(rest.width).saturating_sub(2);
    if facts.len() > 2 && facts.join(" · ").width() > room {
        facts.pop();
    }
    let style = if has_failed == Some(true) { theme.status(Status::Failed) } else { theme.faint() };
    frame.render_widget(Line::styled(text::clip(&facts.join(" · "), room) + " ", style).right_aligned(), rest);
}

/// An alarm, or a warning that the view in front has no place for.
pub fn banner(view: &View, width: usize) -> Option<Line<'static>> {
    let alarm = |event| format!("{} {}", rows::hours(event), rows::particulars(event));
    let words = match &view.alarms[..] {
        [] => format!("Warning: {}", view.warning.as_ref().filter(|_| view.tab != Tab::Chat)?),
        [one] if one.start.date() == view.now.date() => format!("Alarm: {}", alarm(one)),
        [one] => format!("Alarm: {} {}", one.start.strftime("%a %-d %b"), alarm(one)),
        all => format!("{} alarms: {}", all.len(), Vec::from_iter(all.iter().map(alarm)).join("; ")),
    };
    let words = format!(" {} Esc dismisses ", text::fit(&words, width.saturating_sub(16)));
    Some(Line::styled(words, view.theme.status(Status::Ask).bold().reversed()))
}

pub fn draw_keys(frame: &mut Frame, area: Rect, view: &View) {
    if let Some(completion) = view.completion.as_ref().filter(|completion| completion.names().len() > 1) {
        let style = |at| if at == completion.at { view.theme.accent().reversed() } else { view.theme.faint() };
        let names = Vec::from_iter(
            completion.names().enumerate().map(|(at, name)| Span::styled(format!(" {name} "), style(at))),
        );
        return sheet::around(&names, completion.at, area.width.into(), 1)
            .into_iter()
            .for_each(|row| frame.render_widget(row, area));
    }
    let keys = match (view.prompt, &view.pending, view.tab) {
        _ if view.caption.is_some() => PLAYER,
        (Some(Prompt::Body), ..) => BODY,
        (Some(_), ..) => PROMPT,
        _ if !view.input.area.is_empty() => TYPING,
        (_, Some(card), _) if view.typing && card.title == "Draft" => DRAFT,
        (_, Some(card), _) if view.typing && card.status == Status::Ask => QUESTION,
        (_, Some(_), _) if view.typing => WAITING,
        (_, Some(_), Tab::Week | Tab::Day) => &[CARD, SHIFTS].concat(),
        (_, Some(_), _) => CARD,
        (.., Tab::Chat) => CHAT,
        _ if view.typing => IN_VIEW,
        (.., Tab::Mail) if view.reader.is_some() => READER,
        (.., Tab::Mail) => LIST,
        (.., Tab::Week | Tab::Day) => GRID,
    };
    let back = [("Esc", "back to the replay")].into_iter().filter(|_| view.branched && view.tab == Tab::Chat);
    frame.render_widget(
        sheet::hints(&Vec::from_iter(back.chain(keys.iter().copied())), usize::from(area.width) + 2, view.theme),
        area,
    );
}
