//! Dialogues of our own, in the corpus's layout.

use serde_json::json;

use super::detokenise::detokenise;
use super::*;
use crate::language::program;

const ANY: &str = "(^(Event) EmptyStructConstraint)";
const YES: &str = "(Yield (Execute (^(Dynamic) ConfirmAndReturnAction)))";
const THAT: &str = "(Execute (refer (extensionConstraint (^(Event) EmptyStructConstraint))))";

fn named(name: &str) -> String {
    format!(
        r#"(Execute (refer (extensionConstraint (RecipientWithNameLike (^(Recipient) EmptyStructConstraint) (PersonName.apply "{name}")))))"#
    )
}

fn create(constraint: &str) -> String {
    format!("(Yield (CreateCommitEventWrapper (CreatePreflightEventWrapper {constraint})))")
}

fn starting(moment: &str) -> String {
    create(&format!("(Event.start_? (?= {moment}))"))
}

fn find(constraint: &str) -> String {
    format!("(singleton (QueryEventResponse.results (FindEventWrapperWithDefaults {constraint})))")
}

fn revise(constraint: &str) -> String {
    format!(
        "(Yield (Execute (ReviseConstraint (refer (^(Dynamic) roleConstraint (Path.apply \"output\"))) (^(Event) ConstraintTypeIntension) {constraint})))"
    )
}

fn corpus(turns: &[(&str, &str, &str)]) -> serde_json::Value {
    let turns = turns.iter().enumerate().map(|(at, (said, lispress, reply))| {
        json!({"turn_index": at, "user_utterance": {"original_text": said}, "lispress": lispress, "agent_utterance": {"original_text": reply}})
    });
    json!({"dialogue_id": "test", "turns": turns.collect::<Vec<_>>()})
}

/// Each turn as `act program`, with `-` for no program.
fn translated(turns: &[(&str, &str, &str)]) -> Vec<String> {
    let dialogue = translate(&corpus(turns), &mut Report::default()).unwrap();
    let line = |turn: Turn| {
        format!(
            "{} {}",
            turn.utterance.situation.act.name(),
            turn.program.map_or("-".into(), |program| program.to_string())
        )
    };
    dialogue.into_iter().map(line).collect()
}

#[track_caller]
fn check(said: &str, lispress: &str, expected: &str) {
    assert_eq!(translated(&[(said, lispress, "Done.")]), [format!("start {expected}")], "{said}");
}

#[test]
fn times_follow_the_words() {
    for (said, time, expected) in [
        ("book 4", "(NumberPM 4L)", "(hour 4)"),
        ("book 4pm", "(NumberPM 4L)", "(pm 4)"),
        ("book 4:00 p.m.", "(HourMinutePm 4L 0L)", "(pm 4)"),
        ("book 9 in the morning", "(NumberAM 9L)", "(am 9)"),
        ("book 530pm", "(HourMinutePm 5L 30L)", "(pm 530)"),
        ("book 17:15", "(HourMinutePm 5L 15L)", "(hour 17 15)"),
        ("I am booking 9", "(NumberAM 9L)", "(hour 9)"),
    ] {
        check(said, &starting(&format!("(NextTime {time})")), &format!("(create (at {expected}))"));
    }
    check("book 6pm", &starting("(NextTime (NumberPM 4L))"), "-");
}

#[test]
fn days_follow_the_words() {
    for (said, date, expected) in [
        ("book this Friday", "(NextDOW (Friday))", "friday"),
        ("book next Friday", "(NextDOW (Friday))", "(next friday)"),
        ("book Friday next week", "(DowOfWeekNew (Friday) (NextWeekList))", "(day-in friday (next week))"),
        ("book the 9th", "(MD 9L (June))", "(date 9)"),
        ("book 9 June", "(MD 9L (June))", "(date june 9)"),
        ("book 6/9/28", "(MDY 9L (toMonth 6L) (Year.apply 28L))", "(numeric-date 6 9 28)"),
        ("book early next week", "(NextWeekList)", "(early (next week))"),
    ] {
        check(
            said,
            &create(&format!("(Event.start_? (DateTime.date_? (?= {date})))")),
            &format!("(create (on {expected}))"),
        );
    }
    check("book noon", &starting("(DateAtTimeWithDefaults (Today) (Noon))"), "(create (at noon))");
}

#[test]
fn strings_are_spelled_as_typed() {
    let titled = |title: &str| create(&format!(r#"(Event.subject_? (?= "{title}"))"#));
    check("add the Kiln Firing", &titled("the kiln firing"), r#"(create (title "Kiln Firing"))"#);
    check("add a meeting", &titled("meeting"), "(create)");
    check("add tapas with Oriol", &titled("tapas with Oriol"), r#"(create (title "tapas") (with "Oriol"))"#);
    check("add a kiln meeting", &titled("kiln"), r#"(create (title "kiln meeting"))"#);
    check("add something", &titled("tapas"), "-");
    check("who is Oriol's boss", &format!("(Yield (FindManager {}))", named("Oriol")), r#"(show (manager "Oriol"))"#);
}

#[test]
fn a_shift_is_relative_to_the_event_itself() {
    let lispress = format!(
        "(let (x0 {}) (Yield (UpdateCommitEventWrapper (UpdatePreflightEventWrapper (Event.id x0) (Event.start_? (?= \
         (adjustByPeriodDuration (Event.start x0) (PeriodDuration.apply :duration (toHours 0.5)))))))))",
        find(r#"(Event.subject_? (?~= "choir"))"#)
    );
    check("push choir back half an hour", &lispress, r#"(change (event (title "choir")) (later (minutes 30)))"#);
}

#[test]
fn what_we_cannot_say_is_left_whole() {
    check("book choir every Friday", &create("(Event.start_? (DateTime.date_? (?= (NextDOW (Friday)))))"), "-");
    check(
        "book a day off the weekend",
        &create("(Event.start_? (DateTime.date_? (Date.dayOfWeek_? (negate (Weekend)))))"),
        "-",
    );
    check("remind me to stretch", "(FenceReminder)", "-");
    check("email Oriol", "(FenceScope)", "-");
    check("order me a kiln", "(FenceScope)", "(unsupported)");
}

#[test]
fn revisions_and_situations_follow_the_dialogue() {
    let delete = format!("(Yield (DeleteCommitEventWrapper (DeletePreflightEventWrapper (Event.id {THAT}))))");
    let turns = translated(&[
        ("what's on today", &find(&format!("(EventOnDate (Today) {ANY})")), "Nothing."),
        ("and tomorrow?", &revise(&format!("(EventOnDate (Tomorrow) {ANY})")), "Nothing."),
        ("book noon", &starting("(NextTime (Noon))"), "Is this good?"),
        ("for 2 hours", &revise("(Event.duration_? (?= (toHours 2)))"), "How's this?"),
        ("lovely", YES, "I've put that on your calendar."),
        ("oh, cancel that", &delete, "Is this what you want me to cancel?"),
    ]);
    let expected = [
        "start (show (event (on today)))",
        "showed-events (refine (on tomorrow))",
        "showed-events (create (at noon))",
        "proposed-create (change that (lasting (hours 2)))",
        "proposed-create (confirm)",
        "changed-calendar (undo)",
    ];
    assert_eq!(turns, expected);
}

#[test]
fn skipped_turns_stay_as_context_and_are_counted_apart() {
    let mut dialogue = corpus(&[
        ("book noon", &starting("(NextTime (Noon))"), "Is this good?"),
        ("yes", YES, "Done."),
        ("nag me", "(FenceReminder)", ""),
    ]);
    dialogue["turns"][0]["skip"] = json!(true);
    let mut report = Report::default();
    let turns = translate(&dialogue, &mut report).unwrap();
    assert_eq!((&turns[0].program, turns[1].utterance.situation.act), (&None, Act::ProposedCreate));
    let report = report.to_string();
    assert!(report.starts_with("50.0% of 2 turns") && report.ends_with("1 fenced as Reminder"), "{report}");
    assert!(translate(&json!({"turns": 3}), &mut Report::default()).is_err());
}

#[test]
fn tokenised_text_is_joined_again() {
    for (tokenised, expected) in [
        ("I ca n't do the 5 th , try 7 : 30 .", "I can't do the 5th, try 7:30."),
        ("Call it \" Oriol 's kiln - day \" ?", "Call it \"Oriol's kiln-day\"?"),
        ("Iris ' party is on 4 / 5", "Iris' party is on 4/5"),
    ] {
        assert_eq!(detokenise(tokenised), expected);
    }
}

#[test]
fn every_label_is_a_program_with_offsets_for_strings() {
    assert_eq!(labels::LABELS.len(), labels::rows().count(), "a row is malformed or repeated");
    let long = "x".repeat(1000);
    for (key, label) in labels::LABELS.iter() {
        let filled = program(label).ok().and_then(|label| crate::training::offsets::fill(&label, &long));
        assert!(filled.is_some(), "{key:?} {label}");
    }
}

#[test]
fn answers_to_invitations_keep_their_notes() {
    let answer = |more: &str, status: &str| {
        format!("(Yield (EventAttendance {more} :event {THAT} :response (ResponseStatusType.{status})))")
    };
    let noted = answer("(RespondComment.apply \"I am away\")", "Declined");
    check("accept it", &answer("", "Accepted"), "(accept that)");
    check("put me as a maybe", &answer("", "TentativelyAccepted"), "(tentative that)");
    check("decline it and say I am away.", &noted, r#"(decline that (body "I am away."))"#);
    check("say \"I am away\" and decline it", &noted, r#"(decline that (body "I am away"))"#);
    check("decline it, I am away", &noted, "-");
}

#[test]
fn questions_about_guests_name_an_answer_only_where_the_words_do() {
    let with = |form: &str| format!("({form} (Event.attendees {THAT}) (ResponseStatusType.Accepted))");
    let (yes, no) = (with("AttendeesWithResponse"), with("AttendeesWithNotResponse"));
    check("who is coming", &yes, "(show (attendees that))");
    check("who is it with", &yes, "(show that who)");
    check("how many accepted", &format!("(size {yes})"), "(show (attendees that accepted) how-many)");
    check("who has not replied", &no, "(show (attendees that unanswered))");
    check("who has not accepted", &no, "(show (except (attendees that) (attendees that accepted)))");
    let status = format!("(AttendeeResponseStatus (AttendeeFromEvent {THAT} {}))", named("Oriol"));
    let accepted = format!("(== (ResponseStatus.response {status}) (ResponseStatusType.Accepted))");
    check("has Oriol accepted", &accepted, r#"(whether (is "Oriol" (among (attendees that accepted))))"#);
}

#[test]
fn negation_showing_as_busy_and_the_past_tense_are_kept() {
    let besides = find(r#"(Event.subject_? (negate (?~= "choir")))"#);
    check("anything besides choir", &besides, r#"(show (event (not (title "choir"))))"#);
    check("mark me busy", &create("(Event.showAs_? (?= (ShowAsStatus.Busy)))"), "(create as-busy)");
    let last = r#"(Event.start (FindLastEvent (Event.subject_? (?~= "choir"))))"#;
    check("when was choir", last, r#"(show (event (title "choir") bygone) when)"#);
    check("when was the last choir", last, r#"(show (event (title "choir") latest) when)"#);
}
