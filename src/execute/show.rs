//! Answering `show`, `read` and `which-day`.

use super::Item;
use super::days::Look;
use super::people::by_name;
use super::state::{Kind, is_reference};
use super::turn::{Step, Stop, Turn, fail, subject};
use super::wording::{
    and, capitalised, card_line, count, full_addresses, length, name_of, numbered, one_line, quoted_subject,
    quoted_title, short_address,
};
use crate::language::{Act, Expr, gloss_field};
use crate::world::{Event, Message, Person};

/// The longest list that a reply spells out.
const MAX_LISTED: usize = 25;

fn listing(heading: &str, total: usize, lines: impl IntoIterator<Item = String>) -> String {
    let more = if total > MAX_LISTED { format!("\nand {} more.", total - MAX_LISTED) } else { String::new() };
    format!("{heading}:\n{}{more}", numbered(lines))
}

impl Turn<'_> {
    pub fn show(&mut self, request: &Expr) -> Step {
        let (target, aspect) = (subject(request), request.args().get(1).map_or("", Expr::head));
        let kind = match target.head() {
            "event" => Some(Kind::Events),
            "mail" | "following" | "preceding" => Some(Kind::Messages),
            _ if is_reference(target) => self.state.focus.kind,
            _ => Some(Kind::People),
        };
        let wants_draft = target.has("in-drafts") || (target.head() == "that" && kind.is_none());
        if wants_draft && self.state.draft.is_some() {
            self.state.front.draft = true;
            return Ok(());
        }
        let single = matches!(target.head(), "that" | "nth" | "final" | "following" | "preceding");
        match kind {
            Some(Kind::Events) => self.show_events(target, aspect)?,
            Some(Kind::Messages) if single && aspect.is_empty() && self.find_messages(target)?.len() == 1 => {
                self.read(target)?
            }
            Some(Kind::Messages) => self.show_messages(target, aspect)?,
            Some(Kind::People) => self.show_people(target, aspect)?,
            None => return fail("I'm not sure what you mean: nothing has been shown yet."),
        }
        if !single && !is_reference(target) {
            self.state.search = Some(request.clone());
        }
        Ok(())
    }

    fn show_events(&mut self, target: &Expr, aspect: &str) -> Step {
        let mut found = self.find_events(target)?;
        let (total, criteria) = (found.events.len(), self.criteria(target, found.days.as_ref()));
        found.events.truncate(MAX_LISTED);
        let (events, clock) = (found.events, self.clock);
        let criteria = if criteria.is_empty() && !is_reference(target) && target.args().is_empty() {
            " coming up".into()
        } else {
            criteria
        };
        if found.doubtful {
            self.say(format!("I found nothing{criteria}, but this comes close."));
        }
        let reply = match events.as_slice() {
            [] => format!("You have nothing{criteria}{}.", if criteria.is_empty() { " like that" } else { "" }),
            [event] if aspect != "how-many" => self.about_event(event, aspect),
            _ => {
                let line = |event: &Event| {
                    if matches!(aspect, "" | "how-many") {
                        clock.event_line(&self.with_names(event))
                    } else {
                        self.about_event(event, aspect)
                    }
                };
                let criteria = if found.doubtful { "" } else { &criteria };
                listing(&format!("You have {}{criteria}", count(total, "event")), total, events.iter().map(line))
            }
        };
        self.say(reply);
        self.focus_on_events(&events);
        if !is_reference(target) {
            self.state.focus.events.fill(events.clone());
        }
        self.focus_on_named(target, "with");
        (self.state.focus.kind, self.act) = (Some(Kind::Events), Act::ShowedEvents);
        self.shown.extend(events.into_iter().map(Item::Event));
        Ok(())
    }

    /// Calendars often hold bare addresses, where the contacts know the names.
    fn with_names(&self, event: &Event) -> Event {
        let mut event = event.clone();
        for guest in event.attendees.iter_mut().filter(|guest| guest.name.is_empty()) {
            guest.name = self.card(guest).name;
        }
        event
    }

    fn about_event(&self, event: &Event, aspect: &str) -> String {
        let event = &self.with_names(event);
        let (title, when) = (quoted_title(event), self.clock.when(event));
        match aspect {
            "where" if event.location.is_empty() => format!("{title} has no place set. It is {when}."),
            "where" => format!("{title} is at {}, {when}.", one_line(&event.location)),
            "who" if event.attendees.is_empty() => format!("Nobody else is invited to {title} {when}."),
            "who" => format!("{title} is with {}, {when}.", and(event.attendees.iter().map(short_address))),
            "how-long" => format!("{title} lasts {}, {when}.", length(event)),
            _ if event.end <= *self.clock.now => format!("{title} was {}.", self.clock.particulars(event)),
            "when" => format!("{title} is {}.", self.clock.particulars(event)),
            _ => format!("You have {}.", self.clock.event_line(event)),
        }
    }

    fn show_messages(&mut self, target: &Expr, aspect: &str) -> Step {
        let found = self.find_messages(target)?;
        let (total, clock) = (found.len(), self.clock);
        let messages: Vec<Message> = found.into_iter().take(MAX_LISTED).cloned().collect();
        let criteria = self.criteria(target, self.mail_days(target).as_ref());
        let kinds = ["unread", "flagged"].into_iter().filter(|kind| target.has(kind)).map(|kind| format!("{kind} "));
        let noun = kinds.collect::<String>() + "message";
        let criteria = if target.has("attached") { criteria + " with attachments" } else { criteria };
        let reply = match (messages.as_slice(), aspect) {
            ([], _) => format!("You have no {noun}s{criteria}."),
            ([one], "who") => {
                format!("{} is from {}.", quoted_subject(&one.subject), full_addresses(std::slice::from_ref(&one.from)))
            }
            ([one], "when") => {
                format!(
                    "{} sent {} on {}.",
                    short_address(&one.from),
                    quoted_subject(&one.subject),
                    clock.sent(one.date)
                )
            }
            ([one], "") => format!("{}:\n{}", clock.message_line(one), excerpt(&one.text)),
            _ => listing(
                &format!("You have {}{criteria}", count(total, &noun)),
                total,
                messages.iter().map(|one| clock.message_line(one)),
            ),
        };
        self.say(reply);
        if let [one] = messages.as_slice() {
            self.lines.extend(self.about_invitation(one));
        }
        self.focus_on_messages(&messages);
        if !is_reference(target) {
            self.state.focus.messages.fill(messages.iter().map(|message| message.id.clone()).collect());
        }
        self.focus_on_named(target, "from");
        self.act = Act::ShowedMail;
        self.shown.extend(messages.into_iter().map(Item::Message));
        Ok(())
    }

    pub fn read(&mut self, target: &Expr) -> Step {
        let focus = &self.state.focus;
        if is_reference(target)
            && focus.messages.list.is_empty()
            && focus.kind.is_some_and(|kind| kind != Kind::Messages)
        {
            return self.dispatch(&Expr::form("show", [target.clone()]));
        }
        // Nothing found is an answer like any other, and several wanted are a list.
        let searching = target.head() == "mail";
        let several = target.head() == "those" || target.has("top") || target.has("all") || target.has("in-drafts");
        if several || (searching && self.find_messages(target)?.is_empty()) {
            return self.dispatch(&Expr::form("show", [target.clone()]));
        }
        let unfocused = target.head() == "that" && focus.messages.current.is_empty();
        let any = Expr::atom("mail");
        let message = self.newest_message(if unfocused { &any } else { target })?;
        let addresses = [("From", std::slice::from_ref(&message.from)), ("To", &message.to), ("Cc", &message.cc)];
        let mut headers = addresses.map(|(name, addresses)| (name, full_addresses(addresses))).to_vec();
        headers.extend([
            ("Date", self.clock.sent(message.date)),
            ("Subject", one_line(&message.subject)),
            ("Attached", one_line(&message.attachments.join(", "))),
        ]);
        self.lines.extend(
            headers.into_iter().filter(|(_, value)| !value.is_empty()).map(|(name, value)| format!("{name}: {value}")),
        );
        self.say(format!("\n{}", message.text.trim()));
        self.lines.extend(self.about_invitation(&message));
        if searching {
            self.state.search = Some(Expr::form("read", [target.clone()]));
        }
        self.focus_on_messages(std::slice::from_ref(&message));
        self.act = Act::ShowedMail;
        self.shown.push(Item::Message(message));
        Ok(())
    }

    fn show_people(&mut self, target: &Expr, aspect: &str) -> Step {
        let found =
            if is_reference(target) { Ok(self.state.focus.people.referred(target)) } else { self.candidates(target) };
        self.act = Act::ShowedPeople;
        let mut people =
            match found {
                Ok(people) if !people.is_empty() => by_name(people),
                Ok(_) => {
                    self.say(target.text().map_or("I'm not sure who you mean.".into(), |name| {
                        format!("I don't know anyone called {name}.")
                    }));
                    return Ok(());
                }
                Err(Stop::Fail(why)) => {
                    self.say(why);
                    return Ok(());
                }
                Err(question) => return Err(question),
            };
        let total = people.len();
        people.truncate(MAX_LISTED);
        let role = match target.head() {
            "manager" | "reports" | "team" | "attendees" | "sender" | "recipients" | "contacts" => {
                Some(capitalised(&gloss_field(target).replacen("my ", "your ", 1)))
            }
            _ => None,
        };
        let reply = match (people.as_slice(), role) {
            ([one], None) if aspect != "how-many" => self.about_person(one),
            ([one], Some(role)) if aspect != "how-many" => match target.head() {
                "manager" | "sender" => format!("{role} is {}.", card_line(one)),
                _ => format!("{role}: only {}.", card_line(one)),
            },
            (_, role) => {
                let number = if total == 1 { "1 person".into() } else { format!("{total} people") };
                listing(
                    &role.map_or(format!("I know {number}"), |role| format!("{role}, {number}")),
                    total,
                    people.iter().map(card_line),
                )
            }
        };
        self.say(reply);
        let shelf = &mut self.state.focus.people;
        if is_reference(target) || target.head() == "them" {
            shelf.point_at(people.clone())
        } else {
            shelf.fill(people.clone())
        }
        self.state.focus.kind = Some(Kind::People);
        self.shown.extend(people.into_iter().map(Item::Person));
        Ok(())
    }

    fn about_person(&self, person: &Person) -> String {
        let known = |values: &[String]| if values.is_empty() { "none on the card".into() } else { values.join(", ") };
        let mut lines = vec![name_of(person)];
        if !person.nicknames.is_empty() {
            lines[0] += &format!(" ({})", person.nicknames.join(", "));
        }
        lines.push(format!("Email: {}", known(&person.emails)));
        lines.push(if person.key.is_none() {
            "Not in your contacts.".into()
        } else {
            format!("Phone: {}", known(&person.phones))
        });
        lines.extend(person.manager.iter().map(|manager| format!("Manager: {manager}")));
        lines.join("\n")
    }

    pub fn which_day(&mut self, days: &Expr) -> Step {
        let (period, today) = (self.days(days, Look::From(self.clock.today()))?, self.clock.today());
        let (first, last) = (self.clock.day(period.first()), self.clock.day(period.last()));
        let away = period.first().duration_since(today).as_hours() / 24;
        self.say(match away {
            _ if first != last => format!("That is {first} to {last}."),
            0 => format!("Today is {first}, {}, and it is {}.", today.year(), self.clock.time(self.clock.now.time())),
            1.. => format!("That is {first}, in {}.", count(away as usize, "day")),
            _ => format!("That was {first}, {} ago.", count(-away as usize, "day")),
        });
        (self.state.search, self.act) = (Some(Expr::form("which-day", [days.clone()])), Act::Idle);
        Ok(())
    }

    pub fn focus_on_messages(&mut self, messages: &[Message]) {
        let mut senders: Vec<_> = messages.iter().map(|message| message.from.clone()).collect();
        senders.dedup();
        let people = match (messages, senders.as_slice()) {
            ([message], [sender]) if self.is_user(&self.card(sender)) => self.cards(&message.to),
            (_, [_]) => self.cards(&senders),
            // With several senders, "him" is nobody in particular.
            _ => Vec::new(),
        };
        self.state.focus.people.fill(people);
        self.state.focus.kind = Some(Kind::Messages);
        self.state.focus.messages.point_at(messages.iter().map(|message| message.id.clone()).collect());
    }

    pub fn focus_on_people(&mut self, people: Vec<Person>) {
        if !people.is_empty() {
            self.state.focus.people.fill(people);
        }
    }

    /// Whoever a search names is "him" or "her" afterwards, even if nothing was found.
    fn focus_on_named(&mut self, search: &Expr, field: &str) {
        if let Some(Ok(people)) = search.value(field).filter(|who| who.head() != "me").map(|who| self.people(who)) {
            self.focus_on_people(people);
        }
    }
}

/// The start of a text, on one line.
pub fn excerpt(text: &str) -> String {
    let mut words = text.split_whitespace();
    let start = words.by_ref().take(40).collect::<Vec<_>>().join(" ");
    if words.next().is_some() { start + " ..." } else { start }
}
