//! Whole requests about the calendar and people.

use super::days::WEEKDAYS;
use super::fields::Purpose;
use super::lispress::mentions;
use super::scene::{Scene, Translated, leave, pair, unknown, unsaid, wrap};
use super::sentence::Sentence;
use super::situation::Topic;
use crate::language::{Act, Expr};

const REPEATING: &str = "every|weekly|daily|monthly|recurring|reoccurring|repeat*|each";

impl Scene<'_> {
    pub fn request(&self, request: &Expr) -> Translated {
        if let Some(program) = self.talk(request) {
            return program;
        }
        let program = match (request.head(), request.args()) {
            ("do", steps) => return self.several(steps),
            ("CreatePreflightEventWrapper", [event]) => Expr::form("create", self.fields(event, Purpose::Create)?),
            ("UpdatePreflightEventWrapper", [event, changes]) => {
                self.change(self.events(event)?, changes, Some(event))?
            }
            ("ForwardEventWrapper", [event, recipients]) => change(self.events(event)?, self.recipients(recipients)?),
            ("DeletePreflightEventWrapper", [event]) => self.delete(self.events(event)?),
            ("EventAttendance", [event, response]) => self.attendance(None, event, response)?,
            ("EventAttendance", [comment, event, response]) => self.attendance(Some(comment), event, response)?,
            ("ReviseConstraint", [_, slot, constraint]) => self.revise(slot, constraint)?,
            ("NewClobber", [_, slot, value]) => self.replace(slot, value)?,
            _ => self.with_tense(self.question(request)?),
        };
        self.nothing_dropped(&program)?;
        Ok(program)
    }

    fn several(&self, steps: &[Expr]) -> Translated {
        // The corpus ends a turn with "the same again" to return to a task, which our assistant has no need of.
        let steps: Vec<&Expr> = steps.iter().filter(|step| !step.has("ActionIntensionConstraint")).collect();
        let mut requests = Vec::new();
        for step in &steps {
            // A slot that is chosen on the way to another request is the one that our assistant proposed.
            let chosen = step.head().starts_with("Choose") && self.context.proposing();
            requests.push(if chosen { Expr::atom("confirm") } else { self.request(step)? });
        }
        requests.dedup();
        match requests.as_slice() {
            [only] => Ok(only.clone()),
            // "Yes, and add Ken" is only the revision.
            [yes, revision] if yes.head() == "confirm" && revision.head() == "change" && revision.has("that") => {
                Ok(revision.clone())
            }
            _ if requests.iter().any(|step| step.head() == "unsupported") => leave("a step about something else"),
            _ => Ok(Expr::form("do", requests)),
        }
    }

    fn change(&self, events: Expr, changes: &Expr, target: Option<&Expr>) -> Translated {
        // "A bit later" alone says no more than "move it", and our assistant then asks when.
        let path: Vec<&str> = changes.nodes().into_iter().map(Expr::head).take(4).collect();
        if matches!(path[..], ["Event.start_?", "DateTime.time_?", "?>" | "?<", "refer"])
            && self.says("later|earlier|sooner")
        {
            return Ok(change(events, Vec::new()));
        }
        Ok(change(events, self.fields(changes, Purpose::Change(target))?))
    }

    fn recipients(&self, list: &Expr) -> Translated<Vec<Expr>> {
        match (list.head(), list.args()) {
            ("List.Nil", _) => Ok(Vec::new()),
            ("append", [rest, last]) => Ok([self.recipients(rest)?, self.recipients(last)?].concat()),
            _ => Ok(vec![wrap("with", self.people(list)?)]),
        }
    }

    fn delete(&self, events: Expr) -> Expr {
        let that = events.head() == "that";
        let takes_back =
            that && self.says("cancel|undo|never mind|nevermind") && !self.says("meeting|event|appointment|the|this");
        match self.context.act {
            Act::ProposedDelete if that => Expr::atom("confirm"),
            Act::ProposedCreate if that => Expr::atom("discard"),
            Act::ProposedChange if takes_back => Expr::atom("discard"),
            Act::ChangedCalendar if takes_back => Expr::atom("undo"),
            _ => wrap("delete", events),
        }
    }

    /// The corpus runs the last program again with a new constraint, whatever that program did.
    pub fn revise(&self, slot: &Expr, constraint: &Expr) -> Translated {
        let search = || match self.fields(constraint, Purpose::Search)? {
            none if none.is_empty() => unsaid("revision"),
            filters => Ok(filters),
        };
        let revision = || self.change(Expr::atom("that"), constraint, None);
        let finds = constraint.nodes().iter().any(|node| node.head().starts_with("EventOnDate"));
        let other_event = slot.head() == "QueryEventIntensionConstraint"
            || (slot.head() == "Slot"
                && self.context.topic == Topic::Change
                && (finds || self.says("meant"))
                && self.says("one|meant"));
        match self.context.topic {
            Topic::Search | Topic::Free if slot.head() == "UpdateEventIntensionConstraint" => revision(),
            Topic::Search | Topic::Free => Ok(Expr::form("refine", search()?)),
            Topic::Delete => Ok(wrap("delete", Expr::form("event", search()?))),
            Topic::Create | Topic::Change if !other_event && self.context.in_play() => revision(),
            _ => leave("a revision of something that our assistant would not have in play"),
        }
    }

    /// The corpus runs the last program again with one value replaced.
    fn replace(&self, slot: &Expr, value: &Expr) -> Translated {
        let topic = self.context.topic;
        let revise = |name: &str| self.revise(&Expr::atom("Any"), &wrap(name, value.clone()));
        match value {
            _ if topic == Topic::Elsewhere && slot.head() != "&" && !mentions(slot, "Recipient") => {
                Ok(Expr::atom("unsupported"))
            }
            Expr::Number(nth) if topic == Topic::Search && self.sentence.says_number(*nth) => {
                Ok(wrap("refine", wrap("nth", value.clone())))
            }
            _ if mentions(slot, "Recipient") => {
                let person = self.people(value)?;
                let guests: Vec<&Expr> = self.context.last.iter().flat_map(|request| request.values("with")).collect();
                match (topic, guests.as_slice()) {
                    (Topic::People, _) => Ok(wrap("show", person)),
                    (Topic::Search | Topic::Free, _) => Ok(wrap("refine", wrap("with", person))),
                    (Topic::Delete, _) => Ok(wrap("delete", wrap("event", wrap("with", person)))),
                    (Topic::Create | Topic::Change, &[guest]) if self.context.proposing() && *guest != person => {
                        Ok(change(Expr::atom("that"), vec![wrap("with", person), wrap("without", guest.clone())]))
                    }
                    _ => leave("a revision of something that our assistant would not have in play"),
                }
            }
            _ if value.nodes().iter().any(|node| node.head().starts_with("AttendeeList")) && topic == Topic::Search => {
                revise("Event.attendees_?")
            }
            _ if mentions(slot, "end") => revise("Event.end_?"),
            _ if mentions(slot, "Time") || mentions(slot, "DateTime") => revise("Event.start_?"),
            _ if mentions(slot, "Duration") => revise("Event.duration_?"),
            _ => leave("no translation of NewClobber"),
        }
    }

    fn question(&self, question: &Expr) -> Translated {
        let show = |events: &Expr, aspect: Option<&str>| {
            Ok(Expr::form("show", std::iter::once(self.events(events)?).chain(aspect.map(Expr::atom))))
        };
        if let Some(program) = self.about_guests(question) {
            return program;
        }
        let nodes = question.nodes();
        match (question.head(), question.args()) {
            ("Event.start" | "Event.end", [event]) => {
                show(event, self.aspect().or(self.says("time|day|date|start*|end*").then_some("when")))
            }
            ("Event.location", [event]) => show(event, Some("where")),
            ("Event.duration", [event]) => show(event, Some("how-long")),
            ("Event.subject", [event]) => show(event, None),
            ("size" | "IsFree" | "IsBusy", [inner]) | (">", [inner, Expr::Number(0)]) => self.question(inner),
            ("<" | ">", [moment, now]) if now.head() == "Now" => {
                moment.args().first().map_or_else(|| unknown(moment), |event| show(event, Some("when")))
            }
            ("RecipientAvailability", [constraint, _]) => {
                Ok(Expr::form("free", self.fields(constraint, Purpose::Create)?))
            }
            ("refer", [kind]) if kind.has("Recipient") => Ok(pair("show", "them")),
            ("refer", [kind]) if kind.head() == "ActionIntensionConstraint" => leave("asking to check again"),
            ("refer", [kind]) if kind.head() == "Any" && !kind.has("Event") => unknown(question),
            ("FindEventWrapperWithDefaults" | "FindNumNextEvent" | "FindLastEvent" | "refer", _) => {
                let events = self.events(question)?;
                let only_times = events.head() == "event"
                    && events.args().iter().all(|field| matches!(field.head(), "on" | "at" | "after" | "before"));
                if only_times && self.says("i free|m free|i busy|m busy|i available|m available|free time|availability|am free|am available") {
                    return Ok(Expr::form("free", events.args().to_vec()));
                }
                show(question, self.aspect())
            }
            ("Person.phoneNumber", _) if self.says("call|ring|dial|text") && !self.says("number|contact") => {
                Ok(Expr::atom("unsupported"))
            }
            ("Person.emailAddress", _) if self.says("send|write") => {
                leave("mail, which the corpus has no programs for")
            }
            ("Person.phoneNumber" | "Person.emailAddress" | "Person.officeLocation", [person]) => {
                Ok(wrap("show", self.people(person)?))
            }
            ("Named" | "CurrentUser" | "FindManager" | "FindTeamOf" | "FindReports", _) => {
                Ok(wrap("show", self.people(question)?))
            }
            ("allows", [_, holiday]) if holiday.head() == "NextHolidayFromToday" => self.question(holiday),
            ("Date.dayOfWeek", [date]) => self.question(date),
            _ if mentions(question, "Event.organizer") => leave("organisers"),
            // "Is the party next week?" and "what year is it in?" are answered by its date.
            ("==" | "allows" | "Date.year" | "Date.month" | "DateTime.date" | "DateTime.time", _) => {
                let dated = nodes.iter().find(|node| matches!(node.head(), "Event.start" | "Event.end"));
                dated
                    .and_then(|moment| moment.args().first())
                    .map_or_else(|| unknown(question), |event| show(event, Some("when")))
            }
            _ => Ok(wrap("which-day", self.days(question)?)),
        }
    }

    /// What the words ask about an event, which the corpus annotates only some of the time.
    fn aspect(&self) -> Option<&'static str> {
        let asked = [
            ("how many|number of", "how-many"),
            ("when|whens|what time|what day|what date|which day", "when"),
            ("where is|where s", "where"),
        ];
        asked.into_iter().find(|(phrases, _)| self.says(phrases)).map(|(_, aspect)| aspect)
    }

    /// Annotators leave out what their assistant can't do, and now and then overlook a day or a time.
    fn nothing_dropped(&self, program: &Expr) -> Translated<()> {
        if !matches!(program.head(), "create" | "change" | "delete" | "show" | "refine" | "free") {
            return Ok(());
        }
        let nodes = program.nodes();
        let has = |names: &[&str]| nodes.iter().any(|node| names.contains(&node.head()));
        let mut rest = self.sentence.text.clone();
        for text in nodes.iter().filter_map(|node| node.text()) {
            rest = rest.replacen(text, " ", 1);
        }
        let rest = Sentence::new(&rest);
        let dated = WEEKDAYS.iter().any(|day| rest.says(day))
            || rest.says("tomorrow|next week|next month")
            || (program.head() == "show" && rest.says("today"));
        let timed = rest.says("pm|p m|noon|o clock");
        let relative = has(&["that"]) && program.head() != "create";
        match () {
            () if rest.says(REPEATING) && program.head() != "show" => leave("a repeating event"),
            () if rest.says("except|unless|time zone|personal calendar|work calendar") && !has(&["not"]) => {
                leave("the annotation drops a condition, a zone or a calendar")
            }
            () if rest.says("between") && has(&["at"]) && has(&["until"]) => leave("between, as a start and an end"),
            () if dated && !relative && !has(&["on", "until", "after", "before"]) => {
                leave("the annotation drops a day")
            }
            () if program.head() == "create" && !has(&["title"]) && names_a_meeting(&rest) => {
                leave("the annotation drops a title")
            }
            () if timed && !has(&["at", "until", "after", "before", "later", "earlier", "when"]) => {
                leave("the annotation drops a time")
            }
            () => Ok(()),
        }
    }
}

pub fn change(events: Expr, fields: Vec<Expr>) -> Expr {
    Expr::form("change", std::iter::once(events).chain(fields))
}

/// Whether it has something like "a budget meeting".
fn names_a_meeting(sentence: &Sentence) -> bool {
    sentence.words.windows(3).any(|run| {
        matches!((run[0].as_str(), run[2].as_str()), ("a" | "an", "meeting" | "appointment"))
            && !Sentence::new(&run[1]).says("new|quick|short|hour|second|calendar|morning|afternoon|evening|noon")
    })
}
