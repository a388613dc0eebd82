//! Events, people and the strings that name them.

use super::fields::Purpose;
use super::lispress::mentions;
use super::scene::{Scene, Translated, leave, pair, unknown, unsaid, wrap};
use super::sentence::Sentence;
use crate::language::Expr;

const ARTICLES: [&str; 6] = ["a", "an", "the", "my", "our", "another"];
const NO_TITLE: &str = "meeting*|event*|appointment*|appt*|reminder*|meet|new|plans|schedule|calendar|something";
const RELATIONS: &str = "mom|mum|mother|dad|father|wife|husband|sister|brother|son|daughter|grandma|grandpa\
    |grandmother|grandfather|aunt|uncle|cousin|girlfriend|boyfriend|niece|nephew|boss|manager|supervisor";
const SOCIAL: &str = "meet*|appointment|breakfast|brunch|lunch|dinner|coffee|drinks|date|time|call|visit|party";
const NAMING: &str = "called|call it|call the|titled|title|entitled|named|name|rename|subject|label*";

impl Scene<'_> {
    pub fn events(&self, events: &Expr) -> Translated {
        let search = |constraint: &Expr| self.fields(constraint, Purpose::Search);
        let mut fields = match (events.head(), events.args()) {
            ("item", _) => return Ok(Expr::atom("that")),
            ("refer", [constraint]) => match self.reference(constraint) {
                Some(reference) => return reference,
                None => search(constraint)?,
            },
            ("FindEventWrapperWithDefaults", [constraint]) => search(constraint)?,
            ("FindNumNextEvent", [constraint, Expr::Number(nth)]) => {
                let order = match nth {
                    1 if self.says("first|earliest|1 st") => Expr::atom("first"),
                    1 if self.says("events|meetings|appointments") && !self.says("next") => {
                        return Ok(Expr::form("event", search(constraint)?));
                    }
                    1 => Expr::atom("next-up"),
                    _ if self.says(&format!("next {nth}|next two|next three|next few")) => {
                        wrap("top", Expr::Number(*nth))
                    }
                    _ if self.sentence.says_number(*nth) => wrap("nth", Expr::Number(*nth)),
                    _ => return unsaid("order"),
                };
                [search(constraint)?, vec![order]].concat()
            }
            ("take", [found, nth]) if found.head() == "FindEventWrapperWithDefaults" => {
                return self
                    .events(&Expr::form("FindNumNextEvent", [found.args(), std::slice::from_ref(nth)].concat()));
            }
            ("FindLastEvent", [constraint]) => {
                let mut fields = search(constraint)?;
                let past = fields.contains(&pair("before", "now"));
                fields.retain(|field| *field != pair("before", "now"));
                let ranged = fields.iter().any(|field| field.head() == "on");
                [fields, vec![Expr::atom(if ranged && !past { "final" } else { "latest" })]].concat()
            }
            _ => return unknown(events),
        };
        if events.head() == "FindEventWrapperWithDefaults" {
            self.add_order(&mut fields);
        }
        // An annotator who knew the event's name spelled it out where the user only pointed.
        let strings = fields.iter().flat_map(Expr::nodes).filter_map(Expr::text);
        let borrowed: Vec<bool> = strings.map(|text| !self.sentence.text.contains(text)).collect();
        if !borrowed.is_empty() && borrowed.iter().all(|&borrowed| borrowed) && self.says("it|that|this") {
            return if fields.len() == borrowed.len() { Ok(Expr::atom("that")) } else { unsaid("string") };
        }
        Ok(Expr::form("event", fields))
    }

    /// The corpus's searches look ahead by default, so "my next meeting" is often annotated as a plain one.
    fn add_order(&self, fields: &mut Vec<Expr>) {
        let dated = fields.iter().any(|field| field.head() == "on");
        if fields.contains(&pair("before", "now")) && self.says("last|recent") && !dated {
            fields.retain(|field| *field != pair("before", "now"));
            fields.push(Expr::atom("latest"));
        } else if self.says("my next|our next|the next|next meeting|next event|next appointment") && !dated {
            let timed = fields.iter().any(|field| matches!(field.head(), "at" | "after" | "before"));
            fields.extend((!timed).then(|| Expr::atom("next-up")));
        }
    }

    /// `None` if the constraint describes an event rather than points at one.
    fn reference(&self, constraint: &Expr) -> Option<Translated> {
        let position = constraint.field("roleConstraint").and_then(|role| role.args().first()?.number());
        Some(match (constraint.head(), position) {
            ("Any", _) => Ok(Expr::atom("that")),
            ("&", Some(_)) if constraint.args().len() > 2 || !constraint.has("Any") => unknown(constraint),
            ("&", Some(nth)) if self.sentence.says_number(nth) => Ok(wrap("nth", Expr::Number(nth))),
            ("&", Some(_)) if self.says("last") => Ok(Expr::atom("final")),
            ("&", Some(_)) => unsaid("order"),
            ("cursorNext", _) if self.says("second|2 nd") => Ok(wrap("nth", Expr::Number(2))),
            ("cursorNext", _) if self.says("next|after") => {
                Ok(Expr::form("event", [pair("after", "that"), Expr::atom("first")]))
            }
            _ => return None,
        })
    }

    pub fn people(&self, people: &Expr) -> Translated {
        match (people.head(), people.args()) {
            ("CurrentUser", _) => Ok(Expr::atom("me")),
            ("refer", [kind]) if kind.head() == "Any" => Ok(Expr::atom("them")),
            ("Named", [Expr::Text(name)]) => match self.sentence.spelling(name) {
                None if self.says("him|her|them|his|their|he|she|they") => Ok(Expr::atom("them")),
                _ => Ok(person(&self.string(name)?)),
            },
            ("FindManager", [of]) => Ok(wrap("manager", self.people(of)?)),
            ("FindTeamOf", [of]) => Ok(wrap("team", self.people(of)?)),
            ("FindReports", [of]) => Ok(wrap("reports", self.people(of)?)),
            ("Event.attendees", [event]) => Ok(wrap("attendees", self.events(event)?)),
            _ => unknown(people),
        }
    }

    /// The `with` and `without` fields of a constraint on the list of attendees.
    pub fn attendees(&self, list: &Expr) -> Translated<Vec<Expr>> {
        match (list.head(), list.args()) {
            ("&", parts) => Ok(parts.iter().map(|part| self.attendees(part)).collect::<Translated<Vec<_>>>()?.concat()),
            ("AttendeeListHasRecipient", [me]) if me.head() == "CurrentUser" => Ok(Vec::new()),
            ("AttendeeListHasRecipientConstraint", [anyone]) if anyone.head() == "Any" => Ok(Vec::new()),
            ("AttendeeListHasRecipient" | "AttendeeListHasRecipientConstraint", [people])
            | ("AttendeeListHasPeople" | "AttendeeListHasPeopleAnyOf", [people]) => {
                Ok(vec![wrap("with", self.people(people)?)])
            }
            ("AttendeeListExcludesRecipient", [people]) => Ok(vec![wrap("without", self.people(people)?)]),
            ("Event.attendees", _) => Ok(vec![wrap("with", self.people(list)?)]),
            ("Any", _) => Ok(Vec::new()),
            _ => unknown(list),
        }
    }

    /// A `title`, and a `with` for each person that the annotation left inside it.
    pub fn title(&self, subject: &Expr) -> Translated<Vec<Expr>> {
        let Some(literal) = subject.text() else { return unknown(subject) };
        let whole = self.string(literal)?;
        let verbatim = self.says(NAMING) || self.sentence.text.contains(&format!("\"{whole}"));
        let split = whole
            .split_once(" with ")
            .filter(|_| !verbatim)
            .and_then(|(title, rest)| Some((title, guests(title, rest)?)));
        let (title, mut fields) = split.unwrap_or((&whole, Vec::new()));
        let title = if verbatim { title } else { self.usual_title(title) };
        if verbatim || !Sentence::new(title).says_only(NO_TITLE) {
            fields.push(wrap("title", Expr::Text(title.to_owned())));
        }
        Ok(fields)
    }

    /// Annotators disagree on whether the noun is part of a title. Ours are "sales meeting", but "dinner" without "event".
    fn usual_title<'a>(&'a self, title: &'a str) -> &'a str {
        let text = &self.sentence.text;
        let longer = [" meeting", " appointment"].into_iter().find_map(|noun| {
            let start = text.find(&format!("{title}{noun}"))?;
            let end = start + title.len() + noun.len();
            (!text[end..].starts_with(char::is_alphanumeric) && !title.to_lowercase().ends_with(noun))
                .then(|| &text[start..end])
        });
        longer.or(title.strip_suffix(" event")).unwrap_or(title)
    }

    pub fn one_on_one(&self) -> Translated {
        let spelling = ["one-on-one", "one on one", "1-1", "1:1", "1 on 1", "1-on-1", "one to one"]
            .into_iter()
            .find_map(|name| self.sentence.spelling(name));
        spelling
            .map_or_else(|| unsaid("string"), |title| Ok(wrap("title", Expr::Text(self.usual_title(title).to_owned()))))
    }

    pub fn place(&self, place: &Expr) -> Translated {
        match place.text() {
            Some(literal) => Ok(wrap("place", Expr::Text(self.string(literal)?))),
            None if mentions(place, "roomRequest") => leave("booking a room"),
            None => unknown(place),
        }
    }

    /// The user's own spelling of a literal, from this turn or else the latest that has it.
    fn string(&self, literal: &str) -> Translated<String> {
        let mut sentences = std::iter::once(self.sentence).chain(self.earlier.iter().rev());
        let found = sentences.find_map(|sentence| sentence.spelling(bare(literal))).map(bare);
        found.filter(|text| !text.is_empty()).map_or_else(|| unsaid("string"), |text| Ok(text.to_owned()))
    }
}

fn bare(text: &str) -> &str {
    let text = text.trim_matches(|c: char| c.is_whitespace() || "\"“”,.?!".contains(c));
    match text.split_once(' ') {
        Some((first, rest)) if ARTICLES.contains(&first.to_lowercase().as_str()) => rest.trim_start(),
        _ => text,
    }
}

fn person(name: &str) -> Expr {
    match name.to_lowercase().as_str() {
        "boss" | "manager" | "supervisor" => pair("manager", "me"),
        "team" => pair("team", "me"),
        "him" | "her" | "them" => Expr::atom("them"),
        _ => Expr::Text(name.trim_end_matches("'s").trim_end_matches("’s").to_owned()),
    }
}

/// The people in "Ann and my sister", if it holds nothing else. After "lunch with", any short phrase is a person.
fn guests(title: &str, words: &str) -> Option<Vec<Expr>> {
    let social = Sentence::new(title).says(SOCIAL);
    let guest = |words: &str| {
        let name = bare(words);
        let sentence = Sentence::new(name);
        let proper = name.split(' ').all(|word| word.starts_with(char::is_uppercase));
        let short = name.split(' ').count() <= 2 && name.chars().all(|c| c.is_alphabetic() || c == ' ');
        (short && (proper || social || sentence.says_only(RELATIONS))).then(|| wrap("with", person(name)))
    };
    words.split(" and ").map(guest).collect()
}
