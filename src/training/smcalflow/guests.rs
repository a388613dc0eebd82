//! Invitations: answering one, and asking who is coming.

use super::lispress::mentions;
use super::scene::{Scene, Translated, leave, unknown, unsaid, wrap};
use crate::language::Expr;

/// The corpus reads "who is coming" as "who accepted". We take an answer to be meant only where one is named.
const ANSWERING: &str = "accept*|declin*|tentativ*|respon*|rsvp*|confirm*|repl*|said|reject*|maybe|turned|answer*";
const GUESTS: &str = "coming|come|came|attend*|invit*|guest*|join*|there|be at|was at|is at|be in|is in|s in|s going\
    |is going|are going|else|went|participa*|people|includ*";
const INTRODUCES: [&str; 9] = ["say", "saying", "that", "them", "him", "her", "know", "comment", "stating"];

impl Scene<'_> {
    /// An answer to an invitation, with its note. Annotators sometimes overlook one.
    pub fn attendance(&self, comment: Option<&Expr>, event: &Expr, response: &Expr) -> Translated {
        let verb = match response.head() {
            "ResponseStatusType.Accepted" => "accept",
            "ResponseStatusType.Declined" => "decline",
            "ResponseStatusType.TentativelyAccepted" => "tentative",
            _ => return unknown(response),
        };
        let note = match comment {
            Some(comment) => Some(self.note(comment)?),
            None if self.says("tell|saying|and say|know|notify|have i|did i") => return unsaid("answer"),
            None => None,
        };
        Ok(Expr::form(verb, std::iter::once(self.events(event)?).chain(note)))
    }

    /// Only one that is quoted, or that runs from a word such as "saying" to the end.
    fn note(&self, comment: &Expr) -> Translated {
        let text = self.sentence.text.as_str();
        let spelled = comment.args().first().and_then(Expr::text).and_then(|note| self.sentence.spelling(note));
        let Some((before, rest)) = spelled.and_then(|note| text.rfind(note)).map(|start| text.split_at(start)) else {
            return unsaid("note");
        };
        let lead = before.split_whitespace().next_back().unwrap_or_default().trim_end_matches([',', ':']);
        let whole = spelled.is_some_and(|note| !rest[note.len()..].contains(char::is_alphanumeric));
        let note = match rest.split_once(['"', '”']) {
            Some((note, _)) if before.ends_with(['"', '“']) => note,
            None if whole && INTRODUCES.contains(&lead.to_lowercase().as_str()) => rest,
            _ => return unsaid("note"),
        };
        Ok(wrap("body", Expr::Text(note.to_owned())))
    }

    /// `None` for a question that is about neither an event's guests nor the user's own answer.
    pub fn about_guests(&self, question: &Expr) -> Option<Translated> {
        let nodes = question.nodes();
        let find = |name: &str| nodes.iter().find(|node| node.head() == name).map(|node| node.args());
        let answer = nodes.iter().find_map(|node| match node.head().strip_prefix("ResponseStatusType.")? {
            "Accepted" => Some("accepted"),
            "Declined" => Some("declined"),
            "TentativelyAccepted" => Some("maybe"),
            _ => Some("unanswered"),
        });
        let named = answer.filter(|_| self.says(ANSWERING));
        let denies = self.says("not|t|yet|still") || mentions(question, "AttendeesWithNotResponse");
        let asks = |head: &str| question.head() == head || (question.head() == ">" && question.has(head));
        let listed = ["size", "AttendeesWithResponse", "AttendeesWithNotResponse", "Event.attendees"];
        Some(match (find("AttendeeFromEvent"), find("Event.responseStatus"), find("Event.attendees")) {
            (Some([event, person]), ..) if answer.is_some() && named.or(Some("accepted")) == answer && !denies => {
                self.is_guest(person, event, named)
            }
            (_, Some([event]), _) if named.is_some() && !denies => self
                .events(event)
                .map(|event| wrap("whether", Expr::form("is", std::iter::once(event).chain(named.map(Expr::atom))))),
            (None, None, Some([event])) if listed.into_iter().any(asks) => {
                let plain = named.is_none() && answer.is_none_or(|answer| answer == "accepted") && !denies;
                if plain || named.is_some() { self.guests(event, named, denies) } else { unsaid("answer") }
            }
            _ if answer.is_some() || nodes.iter().any(|node| node.head().contains("esponse")) => {
                leave("a question about an answer to an invitation")
            }
            (.., Some([event])) if question.has("Event.attendees") => {
                let guest = find("AttendeeListHasRecipient").or(find("AttendeeListHasRecipientConstraint"));
                match guest {
                    Some([person]) if !denies && !self.says("and|or") => self.is_guest(person, event, None),
                    _ => unknown(question),
                }
            }
            _ => return None,
        })
    }

    fn attendees_of(&self, event: &Expr, answer: Option<&str>) -> Translated {
        Ok(Expr::form("attendees", std::iter::once(self.events(event)?).chain(answer.map(Expr::atom))))
    }

    fn is_guest(&self, person: &Expr, event: &Expr, answer: Option<&str>) -> Translated {
        let among = wrap("among", self.attendees_of(event, answer)?);
        Ok(wrap("whether", Expr::form("is", [self.people(person)?, among])))
    }

    fn guests(&self, event: &Expr, answer: Option<&str>, denies: bool) -> Translated {
        let guests = match answer {
            // "Who is it with?" asks about the event.
            None if !self.says(GUESTS) => return Ok(Expr::form("show", [self.events(event)?, Expr::atom("who")])),
            Some(_) if denies && self.says("respon*|repl*|answer*|rsvp*") => {
                self.attendees_of(event, Some("unanswered"))?
            }
            Some("unanswered") => return unsaid("answer"),
            Some(_) if denies => {
                Expr::form("except", [self.attendees_of(event, None)?, self.attendees_of(event, answer)?])
            }
            _ => self.attendees_of(event, answer)?,
        };
        let counted = self.says("how many|number of").then(|| Expr::atom("how-many"));
        Ok(Expr::form("show", std::iter::once(guests).chain(counted)))
    }
}
