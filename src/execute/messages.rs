//! `Messages` expressions as messages, and `Words` as text.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use foldhash::fast::RandomState as Quick;
use jiff::{Timestamp, ToSpan};

use super::Item;
use super::clock::Period;
use super::days::Look;
use super::lookup::Lookup;
use super::names::Name;
use super::people::{owns, same_address};
use super::question::which;
use super::state::{Kind, is_reference, order, select};
use super::times::{Bound, Hints, Moment, is_part};
use super::turn::{Step, Turn, fail, has_any, subject};
use super::words::{best, coverage, keywords, unquoted, words};
use crate::language::Expr;
use crate::world::{Address, Folder, Message, World};

/// What any message may be called.
const GENERIC: [&str; 10] =
    ["email", "emails", "mail", "mails", "message", "messages", "one", "note", "newsletter", "newsletters"];

impl Turn<'_> {
    /// Each message that fits, newest first.
    pub fn find_messages(&self, expr: &Expr) -> Step<Vec<&Message>> {
        if let Some(items) = self.chosen(expr) {
            let id = |item: &Item| if let Item::Message(message) = item { self.message(&message.id) } else { None };
            return Ok(items.iter().filter_map(id).collect());
        }
        if is_reference(expr) {
            let found: Vec<&Message> =
                self.state.focus.messages.referred(expr).iter().filter_map(|id| self.message(id)).collect();
            if !found.is_empty() {
                return Ok(found);
            }
            // With no list to count in, "the second one" counts in the inbox and "the last one" is the newest.
            return match (expr.head(), self.state.focus.messages.list.is_empty()) {
                ("nth", true) => self.find_messages(&Expr::form("mail", [expr.clone()])),
                ("final", true) => self.find_messages(&Expr::form("mail", [Expr::atom("latest")])),
                _ => fail("I'm not sure which message you mean."),
            };
        }
        if expr.head() != "mail" {
            return self.neighbour(expr.head() == "following").map(|message| vec![message]);
        }
        for folders in self.folders(expr) {
            let kept = self.world.messages().iter().filter(|message| folders.contains(&message.folder));
            let found = self.fitting_messages(expr, kept.collect())?;
            if !found.is_empty() {
                return Ok(match order(expr) {
                    Some(order) if matches!(order.head(), "nth" | "top") => select(&found, order),
                    Some(order) if order.head() == "first" => select(&found, &Expr::atom("final")),
                    Some(_) => select(&found, &Expr::atom("first")),
                    None => found,
                });
            }
        }
        Ok(Vec::new())
    }

    pub fn message(&self, id: &str) -> Option<&Message> {
        self.world.messages().iter().find(|message| message.id == id)
    }

    /// The next older or newer message: in the list that was shown, or else in its folder.
    fn neighbour(&self, older: bool) -> Step<&Message> {
        let shelf = &self.state.focus.messages;
        let listed: Vec<&Message> = shelf.list.iter().filter_map(|id| self.message(id)).collect();
        let current = match &shelf.current[..] {
            [id] => self.message(id),
            _ => None,
        };
        let Some(current) = current else {
            let newest = self.world.messages().iter().find(|message| message.folder == Folder::Inbox);
            return listed.first().copied().or(newest).map_or_else(|| fail("Your inbox is empty."), Ok);
        };
        let mut row = listed;
        if row.len() < 2 {
            // A message that was just filed away still marks a place in the inbox.
            let folder = if current.folder == Folder::Sent { Folder::Sent } else { Folder::Inbox };
            row =
                self.world.messages().iter().filter(|other| other.folder == folder || other.id == current.id).collect();
        }
        let at = row.iter().position(|other| other.id == current.id);
        let next = at.and_then(|at| if older { row.get(at + 1) } else { row.get(at.checked_sub(1)?) });
        next.copied()
            .map_or_else(|| fail(format!("There is no {} message.", if older { "next" } else { "previous" })), Ok)
    }

    /// Where to look, in order until something is found.
    fn folders(&self, search: &Expr) -> Vec<&'static [Folder]> {
        use Folder::{Archive, Drafts, Inbox, Sent, Trash};
        let named: [(&str, &'static [Folder]); 4] =
            [("in-sent", &[Sent]), ("in-archive", &[Archive]), ("in-trash", &[Trash]), ("in-drafts", &[Drafts])];
        let described = has_any(search, &["from", "subject", "about", "flagged", "attached"]);
        match named.into_iter().find(|(name, _)| search.has(name)) {
            Some((_, folder)) => vec![folder],
            None if self.request.head() == "restore" => vec![&[Trash, Archive], &[Inbox]],
            None if search.values("from").any(|who| who.head() == "me") => vec![&[Sent]],
            None if search.values("to").any(|who| who.head() != "me") && !search.has("from") => vec![&[Sent], &[Inbox]],
            None if !described => vec![&[Inbox]],
            None if self.request.head() == "show" && !search.has("unread") => vec![&[Inbox, Archive], &[Sent]],
            None => vec![&[Inbox], &[Archive], &[Sent]],
        }
    }

    pub fn fitting_messages<'m>(&self, search: &Expr, mut found: Vec<&'m Message>) -> Step<Vec<&'m Message>> {
        let (unread, flagged, attached) = (search.has("unread"), search.has("flagged"), search.has("attached"));
        let (from, to) = self.arrival(search)?;
        found.retain(|message| {
            (message.unread || !unread)
                && (message.flagged || !flagged)
                && !(message.attachments.is_empty() && attached)
                && (from..to).contains(&message.date)
        });
        if let Some(part) = search.value("at").filter(|at| is_part(at) && self.spans_days(search)) {
            found.retain(|message| {
                let sent = message.date.to_zoned_datetime(self.clock.now.time_zone().clone());
                let hours = self.clock.part(part, sent.date());
                hours.from <= sent && sent < hours.to
            });
        }
        if search.has("from") {
            let senders = search.values("from").map(|who| self.party(who)).collect::<Step<Vec<_>>>()?;
            found.retain(|message| senders.iter().any(|is| is(&message.from)));
        }
        for who in search.values("to").filter(|who| who.head() != "me") {
            let is = self.party(who)?;
            found.retain(|message| message.to.iter().chain(&message.cc).any(&is));
        }
        for field in ["subject", "about"] {
            if let Some(text) = search.value(field) {
                found =
                    on_topic(self.world, &self.words(text)?, found, field == "subject", self.request.head() == "show");
            }
        }
        Ok(found)
    }

    /// A test for whether an address is that of someone named in a search. A firm is known by its name or its domain.
    fn party(&self, who: &Expr) -> Step<impl Fn(&Address) -> bool + use<>> {
        let name = who.text().map(Name::new);
        let sure = who.text().is_none_or(|text| self.named(text).sure);
        let mut people = self.candidates(who)?;
        let spelled = move |address: &Address| {
            let domain = address.email.rsplit('@').next().unwrap_or_default();
            name.as_ref().is_some_and(|name| name.is_in(&words(&address.name)) || name.is_in(&words(domain)))
        };
        let mut seen = HashSet::with_hasher(Quick::default());
        let mut senders = self.world.messages().iter().map(|message| &message.from).filter(|from| seen.insert(*from));
        if !sure && !people.is_empty() && senders.any(&spelled) {
            people.clear();
        }
        // A mailbox has few senders and many messages.
        let known = RefCell::new(HashMap::<Address, bool, Quick>::default());
        Ok(move |address: &Address| {
            let verdict = known.borrow().get(address).copied();
            verdict.unwrap_or_else(|| {
                let verdict = people.iter().any(|one| owns(one, address)) || spelled(address);
                known.borrow_mut().insert(address.clone(), verdict);
                verdict
            })
        })
    }

    fn spans_days(&self, search: &Expr) -> bool {
        self.mail_days(search).is_some_and(|days| days.first() != days.last())
    }

    pub fn mail_days(&self, search: &Expr) -> Option<Period> {
        self.days(search.value("on")?, Look::Back).ok()
    }

    /// When the messages of a search arrived.
    fn arrival(&self, search: &Expr) -> Step<(Timestamp, Timestamp)> {
        let clock = self.clock;
        let days = search.value("on").map(|on| self.days(on, Look::Back)).transpose()?;
        let day = days.as_ref().map(Period::first);
        let (mut from, mut to) =
            days.map_or((Timestamp::MIN, Timestamp::MAX), |days| (days.from.timestamp(), days.to.timestamp()));
        let instant = |moment: &Moment| {
            let recent = clock.most_recent(moment);
            clock.zoned(match day {
                Some(day) if day != clock.today() || recent.date() != day => {
                    clock.plausible(moment, day, Hints::default())
                }
                _ => recent,
            })
        };
        match search.value("at") {
            Some(part) if is_part(part) && self.spans_days(search) => {}
            Some(part) if is_part(part) => {
                let hours = clock.part(part, day.unwrap_or(clock.today()));
                let overnight = if part.head() == "night" { 5 } else { 0 };
                (from, to) = (hours.from.timestamp(), hours.to.saturating_add(overnight.hours()).timestamp());
            }
            Some(time) => {
                let time = instant(&self.moment(time)?);
                (from, to) = (time.saturating_sub(30.minutes()).timestamp(), time.saturating_add(1.hour()).timestamp());
            }
            None => {}
        }
        // "Since Monday" takes Monday in.
        let edge = |bound| match bound {
            Bound::Days(Period { from, .. }) => from.timestamp(),
            Bound::Time(moment) => instant(&moment).timestamp(),
        };
        if let Some(after) = self.bound(search, "after", Look::Back)? {
            from = from.max(edge(after));
        }
        if let Some(before) = self.bound(search, "before", Look::Back)? {
            let today = matches!(before, Bound::Time(Moment::Exact(_) | Moment::Either(_))) && day.is_none();
            to = to.min(edge(before));
            if today && from == Timestamp::MIN {
                from = clock.midnight(to.to_zoned_datetime(clock.now.time_zone().clone()).date()).timestamp();
            }
        }
        Ok((from, to))
    }

    /// What fits, and at least one. "The email" is the one in focus.
    fn some_messages(&self, expr: &Expr) -> Step<Vec<&Message>> {
        let focus = &self.state.focus;
        let in_focus = focus.kind == Some(Kind::Messages) && !focus.messages.current.is_empty();
        let found = match (expr.head(), expr.args().is_empty(), self.chosen(expr)) {
            ("mail", true, None) if in_focus => self.find_messages(&Expr::atom("that"))?,
            ("that", _, None) if focus.messages.current.is_empty() => {
                let newest = self.find_messages(&Expr::form("mail", [Expr::form("top", [Expr::Number(5)])]))?;
                if newest.is_empty() { newest } else { return which_message(expr, newest) }
            }
            _ => self.find_messages(expr)?,
        };
        if found.is_empty() {
            return fail(format!("I can't find any mail{}.", self.criteria(expr, self.mail_days(expr).as_ref())));
        }
        Ok(found)
    }

    /// The newest message that fits.
    pub fn newest_message(&self, expr: &Expr) -> Step<Message> {
        Ok(self.some_messages(expr)?[0].clone())
    }

    /// The message to answer or to take something from: the newest that fits, unless that means guessing a person.
    pub fn one_message(&self, expr: &Expr) -> Step<Message> {
        let found = self.some_messages(expr)?;
        let shown = self.state.focus.messages.current.as_slice();
        if let Some(message) = found.iter().find(|message| shown == [message.id.clone()]) {
            return Ok((*message).clone());
        }
        let one_sender = found.iter().all(|message| same_address(&message.from.email, &found[0].from.email));
        let unclear = is_reference(expr) || expr.has("from") || expr.args().is_empty();
        if one_sender || !unclear { Ok(found[0].clone()) } else { which_message(expr, found) }
    }

    /// The messages to file: one, unless the user spoke of several.
    pub fn target_messages(&self, expr: &Expr) -> Step<Vec<Message>> {
        let found = self.some_messages(expr)?;
        let several = expr.head() == "those" || has_any(expr, &["all", "top", "unread"]) || self.chosen(expr).is_some();
        if found.len() == 1 || several {
            return Ok(found.into_iter().cloned().collect());
        }
        let shown = self.state.focus.messages.current.as_slice();
        match found.iter().find(|message| shown == [message.id.clone()]) {
            Some(message) => Ok(vec![(*message).clone()]),
            None => which_message(expr, found),
        }
    }

    /// `Words` as text.
    pub fn words(&self, expr: &Expr) -> Step<String> {
        if let Some(text) = expr.text() {
            return Ok(unquoted(text).to_owned());
        }
        let source = subject(expr);
        let (heading, body) = match (source.head(), &self.state.draft) {
            ("draft", Some(draft)) => (draft.subject.clone(), draft.body.clone()),
            ("that", Some(draft)) if self.state.focus.messages.current.is_empty() => {
                (draft.subject.clone(), draft.body.clone())
            }
            _ => {
                // A draft that has been sent is the message in focus.
                let that = Expr::atom("that");
                let message = self.one_message(if source.head() == "draft" { &that } else { source })?;
                (message.subject, message.text.trim().to_owned())
            }
        };
        Ok(if expr.head() == "subject-of" { heading } else { body })
    }
}

fn which_message<T>(expr: &Expr, options: Vec<&Message>) -> Step<T> {
    which("Which message do you mean?", expr, options.into_iter().cloned().map(Item::Message))
}

/// The messages that are most about a topic. A listing wants every mention; an action wants the one so titled.
fn on_topic<'m>(
    world: &dyn World,
    topic: &str,
    messages: Vec<&'m Message>,
    subject_first: bool,
    listing: bool,
) -> Vec<&'m Message> {
    let mut wanted = keywords(topic);
    if !wanted.iter().all(|word| GENERIC.contains(&word.as_str())) {
        wanted.retain(|word| !GENERIC.contains(&word.as_str()));
    }
    let lookup = Lookup::new(world, &wanted);
    let score = |message: &Message| {
        if !lookup.may_be_in_heading(message) {
            return Some(lookup.share_in_text(message)).filter(|share| *share > 0.5).unwrap_or(0.0);
        }
        let titled = coverage(&wanted, &words(&message.subject));
        let heading = message.heading();

        let each = wanted.iter().enumerate().map(|(at, word)| match coverage(std::slice::from_ref(word), &heading) {
            1.0 => 1.0,
            _ if lookup.is_in_text(message, at) => 1.0,
            near => near,
        });
        let share = (each.sum::<f32>() / wanted.len().max(1) as f32).max(titled);
        let bonus = if (subject_first || !listing) && titled >= 0.8 { 0.5 } else { 0.0 };
        if share > 0.5 || titled >= 0.5 { share + bonus } else { 0.0 }
    };
    best(messages.into_iter().map(|message| (score(message), message)).collect())
}
