//! Starting and editing drafts.

use super::Item;
use super::draft::{Draft, Gap, Origin};
use super::names::{Fit, Name};
use super::people::{Who, add_addresses, address_of, best_fits, owns, same_address};
use super::state::Kind;
use super::turn::{Step, Stop, Turn, fail, revision, subject};
use super::wording::{name_of, one_line};
use super::words::unquoted;
use crate::language::Expr;
use crate::world::{Address, Message, Person};

fn prefixed(prefix: &str, subject: &str) -> String {
    let has = subject.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix));
    one_line(if has { subject.to_owned() } else { format!("{prefix} {subject}") }.trim())
}

impl Draft {
    fn add(&mut self, people: &[Person], is_cc: bool) {
        for person in people {
            let Some(address) = address_of(person) else {
                self.gaps.push(Gap { name: name_of(person), is_cc, options: Vec::new() });
                continue;
            };
            let (list, other) = if is_cc { (&mut self.cc, &mut self.to) } else { (&mut self.to, &mut self.cc) };
            other.retain(|listed| !same_address(&listed.email, &address.email));
            add_addresses(list, [address]);
        }
    }
}

impl Turn<'_> {
    /// `compose`, `reply`, `reply-all` and `forward`.
    pub fn write(&mut self, request: &Expr) -> Step {
        if let Some(open) = self.draft_in_front() {
            if self.continues(open, request) {
                return self.edit_draft(request);
            }
            // Only one draft can be shown at a time, so the second of a turn waits for the first.
            if !self.as_shown && self.choices.is_empty() {
                self.state.front.queue.push(request.clone());
                return Ok(());
            }
        }
        self.lapse();
        let target = subject(request);
        let mut draft = match request.head() {
            "compose" => Draft::default(),
            "forward" => {
                let original = self.one_message(target)?;
                self.focus_on_messages(std::slice::from_ref(&original));
                Draft {
                    subject: prefixed("Fwd:", &original.subject),
                    origin: Origin::Forward(Box::new(original)),
                    ..Draft::default()
                }
            }
            verb => match self.one_message(target) {
                Ok(original) => self.reply_to(original, verb == "reply-all"),
                // With nothing of theirs to answer, the user still wants to write to them.
                Err(Stop::Fail(why)) if target.has("from") => {
                    self.say(format!("{why} This is a new message."));
                    let to = target.values("from").map(|who| Expr::form("to", [who.clone()]));
                    return self.dispatch(&Expr::form("compose", to.chain(request.args().iter().skip(1).cloned())));
                }
                Err(stop) => return Err(stop),
            },
        };
        self.fill(request, &mut draft)?;
        if let Some(old) = self.state.draft.take().filter(|old| !old.body.is_empty() && old.body != draft.body) {
            self.say(format!("This replaces {}; \"undo\" brings that back.", old.name()));
            self.record(0, Some(old));
        }
        self.put_in_front(draft);
        Ok(())
    }

    /// Whether a request to write goes on with the draft in front rather than starting another.
    fn continues(&self, open: &Draft, request: &Expr) -> bool {
        let about = |original: &Message| {
            let target = subject(request);
            target.head() == "that" || self.one_message(target).is_ok_and(|message| message.id == original.id)
        };
        let same_people = || {
            let known = |who| matches!(self.who(who), Ok(Who::Known(people)) if people.iter().all(|person| open.to.iter().any(|to| owns(person, to))));
            request.values("to").all(known)
        };
        match (request.head(), &open.origin) {
            ("compose", _) if request.args().is_empty() => {
                !open.is_complete() && open.body.is_empty() && open.to.is_empty()
            }
            ("compose", _) if !request.has("to") => true,
            ("compose", _) => {
                (open.to.is_empty()
                    && (self.as_shown || open.gaps.is_empty())
                    && (open.body.is_empty() || !request.has("body")))
                    || ((open.body.is_empty() || !request.has("body")) && same_people())
            }
            ("reply", Origin::Reply(original)) => about(original),
            ("reply", _) => subject(request).head() == "that" && !open.has_body() && request.has("body"),
            ("forward", Origin::Forward(original)) => about(original),
            ("forward", _) => subject(request).head() == "that" && self.state.focus.kind != Some(Kind::Messages),
            _ => false,
        }
    }

    fn reply_to(&mut self, original: Message, to_all: bool) -> Draft {
        self.focus_on_messages(std::slice::from_ref(&original));
        let other = |address: &Address| !address.email.is_empty() && !self.is_user(&self.card(address));
        let mut to = match (other(&original.from), original.reply_to.is_empty()) {
            // Replying to one's own message writes to the same people again.
            (false, true) => original.to.clone(),
            (true, true) => vec![original.from.clone()],
            (_, false) => original.reply_to.clone(),
        };
        let mut cc = Vec::new();
        if to_all {
            add_addresses(&mut to, original.to.iter().filter(|address| other(address)).cloned());
            let listed = |address: &Address| to.iter().any(|to| same_address(&to.email, &address.email));
            add_addresses(&mut cc, original.cc.iter().filter(|address| other(address) && !listed(address)).cloned());
        }
        // "Make that reply all" keeps what was dictated.
        let dictated = self
            .state
            .draft
            .as_ref()
            .filter(|open| to_all && matches!(&open.origin, Origin::Reply(old) if old.id == original.id));
        let body = dictated.map(|open| open.body.clone()).unwrap_or_default();
        Draft {
            to,
            cc,
            body,
            subject: prefixed("Re:", &original.subject),
            origin: Origin::Reply(Box::new(original)),
            ..Draft::default()
        }
    }

    pub fn edit_draft(&mut self, request: &Expr) -> Step {
        if self.state.front.draft {
            self.take_up()
        } else {
            self.lapse()
        }
        self.state.front.draft = self.state.draft.is_some();
        let Some(old) = self.state.draft.clone() else { return fail("There is no draft to change.") };
        let mut draft = Draft { previous: None, ..old.clone() };
        self.fill(&self.as_recipient(request, &old).unwrap_or_else(|| request.clone()), &mut draft)?;
        let changed =
            (&draft.to, &draft.cc, &draft.subject, &draft.body) != (&old.to, &old.cc, &old.subject, &old.body);
        draft.previous = if changed { Some(Box::new(old)) } else { old.previous };
        self.put_in_front(draft);
        Ok(())
    }

    /// Asked who a draft is for, an answer that is just a contact's name is the recipient, whatever field it came in.
    fn as_recipient(&self, request: &Expr, draft: &Draft) -> Option<Expr> {
        let [_, field] = request.args() else { return None };
        let asked = (draft.to.is_empty() || !draft.gaps.is_empty()) && matches!(field.head(), "title" | "body");
        let name = Name::new(subject(field).text().filter(|_| asked)?);
        (best_fits(&name, self.world.people()).0 >= Some(Fit::Part))
            .then(|| revision([Expr::form("to", [subject(field).clone()])]))
    }

    fn put_in_front(&mut self, draft: Draft) {
        let recipients = self.cards(&draft.to);
        self.focus_on_people(recipients);
        (self.state.draft, self.state.front.draft) = (Some(draft), true);
    }

    pub fn pick_for_draft(&mut self, choice: &Expr) -> Step {
        self.take_up();
        let Some(mut draft) = self.state.draft.clone() else { return Ok(()) };
        if choice.text().is_some() {
            let field = if draft.gaps.is_empty() && !draft.to.is_empty() && !draft.has_body() { "body" } else { "to" };
            return self.dispatch(&revision([Expr::form(field, [choice.clone()])]));
        }
        if !draft.gaps.is_empty() && !self.settle_gap(&mut draft, choice)? {
            self.say("That isn't one of them.");
        }
        self.put_in_front(draft);
        Ok(())
    }

    /// Tries a choice as the answer to "which one?", and says whether it was.
    fn settle_gap(&self, draft: &mut Draft, choice: &Expr) -> Step<bool> {
        let person = |item| if let Item::Person(person) = item { Some(person) } else { None };
        let people: Vec<Person> = self.picked(choice, &draft.options())?.into_iter().filter_map(person).collect();
        if people.is_empty() {
            return Ok(false);
        }
        if people.len() == 1 || choice.head() == "those" {
            let gap = draft.gaps.remove(0);
            draft.add(&people, gap.is_cc);
        } else {
            draft.gaps[0].options = people;
        }
        Ok(true)
    }

    /// Applies a request's fields to a draft.
    fn fill(&mut self, request: &Expr, draft: &mut Draft) -> Step {
        for who in request.values("without") {
            let listed = self.cards(&[draft.to.as_slice(), &draft.cc].concat());
            let leaving = self.among_people(who, &listed)?;
            let before = draft.to.len() + draft.cc.len() + draft.gaps.len();
            for list in [&mut draft.to, &mut draft.cc] {
                list.retain(|address| !leaving.iter().any(|person| owns(person, address)));
            }
            draft.gaps.retain(|gap| who.text().is_none_or(|name| !name.eq_ignore_ascii_case(&gap.name)));
            if before == draft.to.len() + draft.cc.len() + draft.gaps.len() {
                return fail(format!("{} is not on the draft.", who.text().unwrap_or("That person")));
            }
        }

        // The first name given answers an open question; only otherwise does `to` replace the recipients.
        let mut open_gaps = draft.gaps.len().min(1);
        if request.has("to") && open_gaps == 0 && !request.has("without") {
            draft.to.clear();
        }
        for field in
            request.args().iter().filter(|field| matches!(field.head(), "to" | "with" | "cc" | "name" | "address"))
        {
            let (who, mut is_cc) = (subject(field), field.head() == "cc");
            if open_gaps > 0 && (!is_cc || draft.gaps[0].is_cc) {
                open_gaps = 0;
                if self.settle_gap(draft, who)? {
                    continue;
                }
                is_cc = draft.gaps.remove(0).is_cc;
            }
            match self.who(who) {
                Ok(Who::Known(mut people)) => {
                    // A group's message is not for its writer too.
                    if people.len() > 1 {
                        people.retain(|person| !self.is_user(person));
                    }
                    draft.add(&people, is_cc);
                }
                Ok(Who::Unclear(options)) => {
                    draft.gaps.push(Gap { name: one_line(unquoted(who.text().unwrap_or_default())), is_cc, options });
                }
                // What was dictated is worth keeping even if nobody can be found to send it to.
                Err(Stop::Fail(why)) if request.head() != "change" => self.say(why),
                Err(stop) => return Err(stop),
            }
        }

        if let Some(text) = request.value("subject").or(request.value("title")) {
            draft.subject = one_line(&self.words(text)?);
        }
        if let Some(text) = request.value("body") {
            draft.body = self.words(text)?;
        }
        if let Some(text) = request.value("add-line") {
            let line = self.words(text)?;
            draft.body = if draft.body.is_empty() { line } else { format!("{}\n{line}", draft.body) };
        }
        Ok(())
    }
}
