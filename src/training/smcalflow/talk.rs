//! Yes, no, choices, pleasantries and refusals. The corpus files stray remarks under these, so the words must agree.

use super::fields::Purpose;
use super::lispress::mentions;
use super::requests::change;
use super::scene::{Scene, Translated, leave, pair, wrap};
use super::situation::is_elsewhere;
use crate::language::{Act, Expr};

const GREETING: &str =
    "hi|hii*|hello*|hey*|hai|howdy|greetings|good morning|good afternoon|good evening|how are you|what s up|yo";
const THANKS: &str = "than*|thx|ty|bye*|goodbye|appreciate*|that s all|thats all|that is all|be all|that s it|thats it|that is it\
    |nothing|all set|done|for now|m good|m fine|good night|nice day|good day|great day|see you|everything|all i need*";
const CONTENT: &str = "ok*|k|good|great|perfect|awesome|cool|nice|fine|alright|excellent|wonderful|super|no|nope|nah|sounds|got it\
    |will do|i will|sure|all right|fantastic|not";
const ONLY_THANKS: &str = "thank*|you|u|so|very|much|a|lot";
const HELP: &str = "help*|assist*|can you do|you can do|else can|able to|capab*|how do i|how can i";
const ASKING: &str =
    "cancel|delete|schedule|create|change|add|move|make|when|where|what time|can you|update|remove|set|find";
/// A refusal of the corpus's assistant may be a request that ours can meet.
const OURS: &str = "mail*|email*|e mail|inbox|message*|contact*|address*|number|send|tell|ask|let|notify|reply|forward|remind*\
    |calend*|schedul*|meeting*|event*|appointment*|invit*|undo|cancel*|help|add|name|free|delete|thank*|date|day|time|holiday*";

impl Scene<'_> {
    /// `None` for a request of any other kind.
    pub fn talk(&self, request: &Expr) -> Option<Translated> {
        let atom = |name: &str| Ok(Expr::atom(name));
        Some(match (request.head(), request.args()) {
            ("do", _) => return None,
            ("FenceScope" | "FenceGibberish" | "FenceTriviaQa" | "FenceSwitchTabs", _) if self.says(OURS) => {
                leave("fenced, but perhaps ours")
            }
            _ if is_elsewhere(request) && self.says("email*|mail*|inbox|message*|remind*") => {
                leave("fenced, but perhaps ours")
            }
            _ if is_elsewhere(request) => atom("unsupported"),
            (fence, _) if fence.starts_with("Fence") => {
                leave(&format!("fenced as {}", fence.trim_start_matches("Fence")))
            }
            (yes, _) if yes.starts_with("Confirm") => self.agree(),
            ("ChooseCreateEvent" | "ChooseUpdateEvent", [choice, _]) => match (self.context.act, choice) {
                (Act::AskedWhich, Expr::Number(_)) => Ok(wrap("pick", wrap("nth", choice.clone()))),
                (Act::AskedWhich, _) if self.says("last|bottom") => Ok(pair("pick", "final")),
                _ => self.agree(),
            },
            ("ChooseCreateEventFromConstraint" | "ChooseUpdateEventFromConstraint", [constraint, _]) => {
                self.choose(constraint)
            }
            ("refer", [slot]) if slot.head() == "CreateCommitEvent.data_?" => {
                self.fields(slot, Purpose::Create).map(|fields| Expr::form("create", fields))
            }
            ("refer", [slot]) if mentions(slot, "CreateCommitEvent") => self.agree(),
            ("DoNotConfirm", _) if self.context.waiting() => atom("discard"),
            ("DoNotConfirm", _)
                if self.context.act == Act::ChangedCalendar && self.says("cancel|undo|mind|nevermind") =>
            {
                atom("undo")
            }
            ("DoNotConfirm", _) => leave("a yes or a no with nothing proposed"),
            ("RepeatAgent", _) => atom("again"),
            ("UserPauseResponse", _) if !self.says(ASKING) && !self.says("mind|nevermind") => atom("thanks"),
            (
                "PleasantryAnythingElseCombined" | "PleasantryCalendar" | "GenericPleasantry" | "UserPauseResponse",
                _,
            ) => self.pleasantry(request.head()),
            _ => return None,
        })
    }

    fn agree(&self) -> Translated {
        match () {
            () if self.sentence.says_only(ONLY_THANKS) => Ok(Expr::atom("thanks")),
            () if self.context.proposing() => Ok(Expr::atom("confirm")),
            () if self.sentence.says_only("yes|yeah|yep|please|sure") && !self.context.waiting() => {
                Ok(Expr::atom("confirm"))
            }
            () => leave("a yes or a no with nothing proposed"),
        }
    }

    fn choose(&self, constraint: &Expr) -> Translated {
        if self.context.act == Act::AskedWhich && constraint.head() != "Any" {
            return Ok(wrap("pick", Expr::form("event", self.fields(constraint, Purpose::Search)?)));
        }
        let fields = self.fields(constraint, Purpose::Change(None))?;
        if fields.iter().all(|field| matches!(field.head(), "title" | "with" | "place")) {
            return self.agree();
        }
        Ok(change(Expr::atom("that"), fields))
    }

    fn pleasantry(&self, kind: &str) -> Translated {
        let name = match () {
            () if kind != "PleasantryAnythingElseCombined" && self.says(HELP) && !self.says("help you|than*") => "help",
            () if self.says(ASKING) => return leave("a pleasantry that may be something else"),
            () if self.says(GREETING) && !self.says("than*|bye") => "hello",
            () if self.context.waiting() && self.says("no|nope|nah|not|mind|nevermind") && !self.says("problem") => {
                "discard"
            }
            () if self.context.waiting() && !self.sentence.says_only(ONLY_THANKS) => {
                return leave("a pleasantry that may be something else");
            }
            () if self.says("never mind|nevermind") => {
                if self.context.act == Act::ChangedCalendar {
                    "undo"
                } else {
                    "discard"
                }
            }
            () if self.sentence.says_only("yes|yeah|yep|please|sir") => "confirm",
            () if self.says(THANKS) || (self.says(CONTENT) && self.sentence.words.len() <= 7) => "thanks",
            () => return leave("a pleasantry that may be something else"),
        };
        Ok(Expr::atom(name))
    }
}
