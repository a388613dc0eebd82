//! CLINC150: requests to a general assistant, as what to decline and as ways to say yes, no and thanks.

use anyhow::Result;
use serde::Deserialize;

use super::dialogue::Turn;
use super::hwu::{filler, is_doubtful};

/// Intents with rows that we could act on, or that could be read either way.
const LEFT_OUT: &str = "calendar calendar_update meeting_schedule schedule_meeting schedule_maintenance reminder \
    reminder_update todo_list todo_list_update date time timezone next_holiday cancel_reservation confirm_reservation \
    pto_request travel_notification order_status user_name change_user_name what_is_your_name are_you_a_bot maybe \
    cancel goodbye greeting";

#[derive(Deserialize)]
struct Row {
    utterance: String,
    intent: String,
}

pub fn label(row: serde_json::Value) -> Result<Option<Turn>> {
    let Row { utterance: text, intent } = serde_json::from_value(row)?;
    // The corpus's yes and no are mostly verdicts on a statement, and only the plain ones answer a proposal.
    let opens = |words: [&str; 3]| words.contains(&text.split([' ', ',']).next().unwrap_or_default());
    let form = match intent.as_str() {
        "yes" if opens(["yes", "yeah", "yep"]) => "confirm",
        "no" if opens(["no", "nope", "nah"]) => "discard",
        "yes" | "no" => return Ok(None),
        "thank_you" => "thanks",
        "repeat" => "again",
        "what_can_i_ask_you" => "help",
        _ if LEFT_OUT.split_whitespace().any(|name| name == intent) || is_doubtful(&text) => return Ok(None),
        _ => "unsupported",
    };
    Ok(Some(filler(text, form)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_that_we_could_do_is_taught_as_unsupported() {
        for (text, intent, expected) in [
            ("roll two dice", "roll_dice", Some("start (unsupported)")),
            ("email my bank the form", "oos", None),
            ("what is on today", "calendar", None),
            ("yes, do", "yes", Some("proposed-send (confirm)")),
            ("that is not false", "yes", None),
        ] {
            let turn = label(serde_json::json!({"utterance": text, "intent": intent})).unwrap();
            let taught = turn.map(|turn| format!("{} {}", turn.utterance.situation.act.name(), turn.program.unwrap()));
            assert_eq!(taught.as_deref(), expected, "{text}");
        }
    }
}
