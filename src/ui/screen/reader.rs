//! One message in full: its headers, its attachments and links, and its text with the quotes folded.

use jiff::ZonedDateTime;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Padding;

use super::sheet::Pager;
use super::theme::Theme;
use crate::ui::{rows, text};
use crate::world::{Address, Attendance, Message, MessageKey, World};

/// A shorter quote takes hardly more room than the row that would stand for it.
const LEAST_FOLDED: usize = 3;
const MAX_LINKS: usize = 99;

#[derive(Debug, Clone, PartialEq)]
pub enum Enclosed {
    /// By its number in the message, from 1.
    Attachment(usize),
    Link(String),
}

pub struct Reader {
    pub key: MessageKey,
    pub unfolded: bool,
    /// Which of the attachments and links `o` opens.
    pub selected: usize,
    pub pager: Pager,
    /// The text's rows, and the width and folding that they were made for.
    body: ((usize, bool), Vec<Line<'static>>),
    pub enclosed: Vec<Enclosed>,
}

impl Reader {
    pub fn new(message: &Message) -> Self {
        let links = links(&message.text).into_iter().map(Enclosed::Link);
        let enclosed = (1..=message.attachments.len()).map(Enclosed::Attachment).chain(links).collect();
        let (pager, body) = Default::default();
        Self { key: message.key, unfolded: false, selected: 0, pager, body, enclosed }
    }

    /// `thread` is the row that it was opened from.
    pub fn draw(
        &mut self,
        frame: &mut Frame,
        area: Rect,
        thread: &[MessageKey],
        world: &dyn World,
        now: &ZonedDateTime,
        theme: Theme,
    ) {
        let Some(message) = world.message(self.key) else { return };
        let width = usize::from(area.width.saturating_sub(4));
        let mut block = theme.panel(&text::clip(rows::subject(message), width)).padding(Padding::horizontal(1));
        if let Some(at) = thread.iter().rev().position(|key| *key == self.key).filter(|_| thread.len() > 1) {
            block = block.title_bottom(Span::styled(
                format!(" {} of {} in the thread · ←→ ", at + 1, thread.len()),
                theme.faint(),
            ));
        }
        if self.body.0 != (width, self.unfolded) {
            self.body = ((width, self.unfolded), body(&message.text, width, self.unfolded, theme));
        }
        let head = self.head(message, world, now, width, theme);
        self.pager.draw(frame, area, block, &[&head, &self.body.1], theme);
    }

    fn head(
        &self,
        message: &Message,
        world: &dyn World,
        now: &ZonedDateTime,
        width: usize,
        theme: Theme,
    ) -> Vec<Line<'static>> {
        let sent = message.date.to_zoned_datetime(now.time_zone().clone());
        let invitation = world.invitation_in(message, now).map(|invitation| {
            let state = match invitation.event.answer {
                _ if invitation.cancelled => "called off",
                None => "A accepts, T maybe, D declines",
                Some(Attendance::Accepted) => "accepted",
                Some(Attendance::Tentative) => "tentative",
                Some(Attendance::Declined) => "declined",
            };
            format!("{} {} · {state}", invitation.event.start.strftime("%a %-d %b"), rows::hours(&invitation.event))
        });
        let is_cut = text::clip(&message.subject, width) != text::one_line(&message.subject);
        let headers = [
            ("From", addresses(std::slice::from_ref(&message.from))),
            ("To", addresses(&message.to)),
            ("Cc", addresses(&message.cc)),
            ("Bcc", addresses(&message.bcc)),
            ("Reply", addresses(&message.reply_to)),
            ("About", if is_cut { message.subject.clone() } else { String::new() }),
            ("Date", format!("{} · {}", sent.strftime("%a %-d %b %Y, %H:%M"), message.folder.name())),
            ("Event", invitation.unwrap_or_default()),
        ];
        let mut lines = Vec::new();
        for (name, value) in headers.into_iter().filter(|(_, value)| !value.is_empty()) {
            lines.extend(hanging(Span::styled(text::fit(name, 6), theme.faint()), &value, Style::new(), width));
        }
        for (at, enclosed) in self.enclosed.iter().enumerate() {
            let (mark, words) = match enclosed {
                Enclosed::Attachment(number) => ("@", &message.attachments[number - 1]),
                Enclosed::Link(link) => ("↗", link),
            };
            let is_selected = at == self.selected;
            let label = format!("{}{:<2} {mark} ", if is_selected { "▸" } else { " " }, at + 1);
            // The one that a key would open is shown whole, and of a long list only its neighbours.
            if is_selected {
                lines.extend(hanging(Span::styled(label, theme.accent().bold()), words, theme.accent(), width));
            } else if at / 5 == self.selected / 5 {
                lines.push(Line::from(vec![
                    Span::styled(label, theme.faint()),
                    Span::raw(text::clip(words, width.saturating_sub(6))),
                ]));
            }
        }
        if self.enclosed.len() > 5 {
            lines.push(Line::styled(
                format!("      {} in all · l goes to the next", self.enclosed.len()),
                theme.faint(),
            ));
        }
        lines.push(Line::default());
        lines
    }
}

fn hanging(label: Span<'static>, words: &str, style: Style, width: usize) -> Vec<Line<'static>> {
    let indent = label.width();
    let labels = std::iter::once(label).chain(std::iter::repeat(Span::raw(" ".repeat(indent))));
    let rows = text::wrap(&text::one_line(words), width.saturating_sub(indent)).into_iter().zip(labels);
    rows.map(|(row, label)| Line::from(vec![label, Span::styled(row, style)])).collect()
}

fn addresses(addresses: &[Address]) -> String {
    let full =
        |Address { name, email }: &Address| if name.is_empty() { email.clone() } else { format!("{name} <{email}>") };
    Vec::from_iter(addresses.iter().map(full)).join(", ")
}

fn body(words: &str, width: usize, unfolded: bool, theme: Theme) -> Vec<Line<'static>> {
    let all = Vec::from_iter(words.trim_end().lines());
    // Outlook quotes by putting the whole of the earlier message under such a line.
    let earlier = all.iter().position(|line| line.trim_matches(['-', ' ']) == "Original Message").unwrap_or(all.len());
    let marked =
        Vec::from_iter(all.iter().enumerate().map(|(at, line)| (at >= earlier || line.starts_with('>'), *line)));
    let mut lines = Vec::new();
    for run in marked.chunk_by(|one, other| one.0 == other.0) {
        let style = if run[0].0 { theme.faint() } else { Style::new() };
        if run[0].0 && !unfolded && run.len() >= LEAST_FOLDED {
            lines.push(Line::styled(format!("··· {} quoted lines · v shows them", run.len()), style));
        } else {
            lines.extend(run.iter().flat_map(|(_, line)| text::wrap(line, width)).map(|row| Line::styled(row, style)));
        }
    }
    lines
}

/// Web addresses alone, so that a message can't have the desktop open a file or a program.
fn links(words: &str) -> Vec<String> {
    let mut links = Vec::new();
    for word in words.split(|c: char| c.is_whitespace() || text::is_control(c) || "<>\"".contains(c)) {
        let Some(start) = ["https://", "http://"].iter().filter_map(|scheme| word.find(scheme)).min() else { continue };
        let closes = |c: char| ".,;:!?']".contains(c) || (c == ')' && !word[start..].contains('('));
        let link = word[start..].trim_end_matches(closes).to_owned();
        if links.len() < MAX_LINKS && !links.contains(&link) {
            links.push(link);
        }
    }
    links
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_lose_the_punctuation_around_them() {
        let words = "See (https://a.example/x), <http://b.example/y_(z)>. file:///etc/passwd https://a.example/x.";
        assert_eq!(links(words), ["https://a.example/x", "http://b.example/y_(z)"]);
    }

    #[test]
    fn long_quotes_are_folded() {
        let words = "Yes.\n> one\nNo.\n> a\n> b\n> c\nBye\n-----Original Message-----\nFrom: Dan\n\nHi";
        let rows =
            |unfolded| Vec::from_iter(body(words, 40, unfolded, Theme { colour: false }).iter().map(Line::to_string));
        let folds = ["··· 3 quoted lines · v shows them", "··· 4 quoted lines · v shows them"];
        assert_eq!(rows(false), ["Yes.", "> one", "No.", folds[0], "Bye", folds[1]]);
        assert_eq!(rows(true).join("\n"), words);
    }
}
