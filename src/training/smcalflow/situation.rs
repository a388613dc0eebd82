//! What our own assistant would have in play after a turn of the corpus.

use super::lispress::mentions;
use super::sentence::Sentence;
use crate::language::{Act, Expr};

const PROPOSAL: &str = "is this good|one of these|here are some times|how is this|how s this|is this what you|is this the\
    |look right|how about now";
const CHANGED: &str =
    "ve put|ve changed|ve deleted|ve updated|have accepted it|have declined it|have tentatively|forwarded";
const ELSEWHERE: &str = "FenceScope FenceGibberish FenceTriviaQa FenceNavigation FenceSwitchTabs Here WillRain WillSnow \
    IsSunny IsRainy IsWindy IsCold IsHot IsCloudy IsStormy IsSnowy NeedsJacket inFahrenheit inCelsius joinEventCommand";
const FAILED: &str = "didn t find|not find|unable to|aren t any|none of the|error|sorry";

/// What the latest request was, which decides what a revision revises.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Topic {
    #[default]
    Nothing,
    Create,
    Change,
    Delete,
    Search,
    Free,
    People,
    /// Who is coming to an event.
    Guests,
    /// An answer to an invitation.
    Invitation,
    /// The weather, places and the like.
    Elsewhere,
}

#[derive(Debug, Clone, Default)]
pub struct Context {
    pub act: Act,
    pub topic: Topic,
    /// The last turn's request, part of which "I meant Ann" or "I meant pm" corrects.
    pub last: Option<Expr>,
}

impl Context {
    pub fn proposing(&self) -> bool {
        matches!(self.act, Act::ProposedCreate | Act::ProposedChange | Act::ProposedDelete)
    }

    pub fn waiting(&self) -> bool {
        self.proposing() || matches!(self.act, Act::AskedWhich | Act::AskedWhen)
    }

    /// Whether `that` is an event.
    pub fn in_play(&self) -> bool {
        self.waiting() || self.act == Act::ChangedCalendar
    }

    /// Restores a proposal that this turn plainly answers, but that a gap or a refusal in the corpus hid.
    pub fn presuppose(&mut self, annotation: &Expr, reply: &str) {
        let first = annotation.args().first().filter(|_| annotation.head() == "do").unwrap_or(annotation);
        let head = first.head();
        let chooses = matches!(head, "ChooseCreateEvent" | "ChooseUpdateEvent");
        let answers = head.starts_with("Confirm") || head.starts_with("Choose") || head == "DoNotConfirm";
        let revises = head == "ReviseConstraint" && Sentence::new(reply).says(PROPOSAL);
        let hidden = match self.act {
            Act::Idle | Act::DroppedProposal => answers || revises,
            Act::AskedWhen => chooses || head.starts_with("Confirm"),
            Act::ChangedCalendar => answers && self.topic == Topic::Invitation,
            _ => false,
        };
        if hidden {
            let updates = head.contains("Update") || first.has("UpdateEventIntensionConstraint");
            (self.act, self.topic) = match self.topic {
                Topic::Delete => (Act::ProposedDelete, Topic::Delete),
                Topic::Change | Topic::Invitation => (Act::ProposedChange, self.topic),
                _ if updates => (Act::ProposedChange, Topic::Change),
                _ => (Act::ProposedCreate, Topic::Create),
            };
        }
    }

    /// The context after a turn with this annotation, our program for it if there is one, and the corpus's reply.
    pub fn after(&self, annotation: &Expr, program: Option<&Expr>, reply: &str) -> Self {
        let (annotation, program) = (last_step(annotation), program.map(last_step));
        // The reply to several requests has a part for each.
        let reply = Sentence::new(reply.rsplit("__BREAK").next().unwrap_or_default());
        let head = program.map_or("", Expr::head);
        let topic = match (head, topic(annotation)) {
            ("free", _) => Topic::Free,
            ("show", _) if program.is_some_and(|show| show.has("attendees") || show.has("except")) => Topic::Guests,
            ("unsupported" | "noted", _) => Topic::Elsewhere,
            ("confirm" | "discard" | "undo", _) | (_, None) => self.topic,
            (_, Some(topic)) => topic,
        };
        let writes = matches!(topic, Topic::Create | Topic::Change | Topic::Delete | Topic::Invitation);
        let act = match (head, topic) {
            ("undo", _) => Act::Undid,
            ("discard", _) if self.waiting() => Act::DroppedProposal,
            // Thanks drops nothing, so the proposal still waits.
            ("thanks", _) if self.waiting() && !reply.says(CHANGED) => self.act,
            ("again", _) => self.act,
            // The corpus's user saw a refusal, so the next turn answers one even where a label says what was asked.
            _ if annotation.head().starts_with("Fence") => Act::Idle,
            _ if writes && reply.says(CHANGED) && !reply.says(PROPOSAL) => Act::ChangedCalendar,
            _ if annotation.head().contains("Pleasantry")
                || matches!(annotation.head(), "UserPauseResponse" | "DoNotConfirm") =>
            {
                Act::Idle
            }
            (_, Topic::Search) => Act::ShowedEvents,
            (_, Topic::Free) => Act::ShowedFreeTime,
            (_, Topic::People | Topic::Guests) => Act::ShowedPeople,
            _ if !writes || (reply.says(FAILED) && !reply.says(PROPOSAL)) => Act::Idle,
            ("confirm", _) if !reply.says(PROPOSAL) => Act::ChangedCalendar,
            (_, Topic::Create) => Act::ProposedCreate,
            ("change", _)
                if program.is_some_and(|change| change.args().len() == 1)
                    && !reply.says("is this|how is this|look right") =>
            {
                Act::AskedWhen
            }
            ("change" | "delete", _)
                if reply.says("one of these")
                    && !program.is_some_and(|program| program.has("that") || moves(program)) =>
            {
                Act::AskedWhich
            }
            (_, Topic::Delete) => Act::ProposedDelete,
            _ => Act::ProposedChange,
        };
        Self { act, topic, last: program.cloned() }
    }
}

fn last_step(program: &Expr) -> &Expr {
    let steps = if program.head() == "do" { program.args() } else { &[] };
    steps.iter().rfind(|step| !step.has("ActionIntensionConstraint")).unwrap_or(program)
}

fn moves(change: &Expr) -> bool {
    ["on", "at", "after", "before", "later", "earlier", "with", "lasting"].iter().any(|field| change.has(field))
}

/// `None` for a turn that stays with the topic before it.
fn topic(request: &Expr) -> Option<Topic> {
    let head = request.head();
    let any = |names: &[&str]| names.iter().any(|name| mentions(request, name));
    let follows = ["Confirm", "Choose", "Revise", "NewClobber", "DoNotConfirm", "Repeat", "UserPause"];
    Some(match head {
        _ if is_elsewhere(request) => Topic::Elsewhere,
        _ if follows.iter().any(|prefix| head.starts_with(prefix)) || head.contains("Pleasantry") => return None,
        "refer" if request.has("ActionIntensionConstraint") => return None,
        "refer" if any(&["CreateCommitEvent", "CreateCommitEvent.data_?"]) => Topic::Create,
        "CreatePreflightEventWrapper" => Topic::Create,
        "UpdatePreflightEventWrapper" | "ForwardEventWrapper" => Topic::Change,
        "DeletePreflightEventWrapper" => Topic::Delete,
        "EventAttendance" => Topic::Invitation,
        _ if any(&["RecipientAvailability"]) => Topic::Free,
        _ if any(&["FindEventWrapperWithDefaults", "FindNumNextEvent", "FindLastEvent", "Event", "item"]) => {
            Topic::Search
        }
        _ if any(&["Named", "CurrentUser", "Recipient"]) => Topic::People,
        _ => Topic::Nothing,
    })
}

/// Whether a request is about something other than mail, calendars and people.
pub fn is_elsewhere(request: &Expr) -> bool {
    let foreign = |name: &str| {
        name.contains("Weather") || name.contains("Place") || ELSEWHERE.split_whitespace().any(|known| known == name)
    };
    !request.head().ends_with("PreflightEventWrapper") && request.nodes().iter().any(|node| foreign(node.head()))
}
