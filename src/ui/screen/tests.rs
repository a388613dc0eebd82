//! The screen drawn from fixed values, and the keys against a scripted parser.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::style::{Color, Modifier};

use super::Screen;
use super::app::App;
use super::card::Card;
use super::chat::Entry;
use super::desk::Desk;
use super::draw::draw;
use super::inspector::Inspector;
use super::theme::Theme;
use super::view::{Overlay, PanelSize, View};
use super::worker::Preview;
use crate::assistant::tests::{Chat, event, message, now};
use crate::assistant::{Model, Origin, Trace};
use crate::execute::Status;
use crate::language;
use crate::parser::{Parse, Reading, SourceToken, Step, Utterance};

const COLOUR: Theme = Theme { colour: true };
const COMPOSE: &str = "(compose (to \"Ines\") (body \"on my way\"))";

/// The tokens of some turns, oldest first, each split at its spaces.
pub fn source(turns: &[&str]) -> Vec<SourceToken> {
    let aged = turns.iter().zip((0..turns.len()).rev());
    aged.flat_map(|(turn, age)| turn.split_whitespace().map(move |text| SourceToken { text: text.into(), age }))
        .collect()
}

fn trace() -> Trace {
    let source = source(&["<start> email ines </>", "<asked-body> say tu ##rq ##uo ##ise </>"]);
    let step = |token: &str, p_gen, weights: &[(usize, f32)], copied: Option<&str>| {
        let mut attention = vec![0.0; source.len()];
        weights.iter().for_each(|&(at, weight)| attention[at] = weight);
        Step {
            token: token.into(),
            p_gen,
            attention,
            copied: copied.map(String::from),
            options: vec![(token.into(), 0.8), ("subject".into(), 0.15)],
        }
    };
    let steps = vec![
        step("change", 0.99, &[(1, 0.2), (4, 0.7), (5, 0.1)], None),
        step("that", 0.97, &[(1, 0.45), (2, 0.35), (4, 0.2)], None),
        step("body", 0.75, &[(4, 0.35), (5, 0.62), (6, 0.03)], None),
        step("\"tu", 0.04, &[(5, 0.05), (6, 0.95)], None),
        step("ise\"", 0.01, &[(8, 0.13), (9, 0.87)], Some("turquoise")),
        step(")", 1.0, &[(10, 1.0)], None),
    ];
    Trace {
        program: language::program("(change that (body \"turquoise\"))").unwrap(),
        confidence: 0.93,
        source,
        steps,
        origin: Origin::Network,
    }
}

fn opening(theme: Theme) -> View {
    let mut view = View::new(theme, now(), "CPU".into(), 3);
    view.agenda =
        vec![event("a", "Design review", 5), event("b", "四半期の予算についての会議", 23), event("c", "Dentist", 192)];
    view.inbox =
        vec![message("Ines Duarte", "ines@example.org", "Tickets 🎫"), message("", "bot@example.org", "a\x1b[2Jb")];
    view.inbox[1].unread = false;
    view.mail.folders = vec![(Default::default(), 1)];
    view
}

fn typing(theme: Theme) -> View {
    let mut view = opening(theme);
    view.chat.push(Entry::Turn { said: "email ines".into(), status: Status::Ask, reply: "What should it say?".into() });
    view.pending = Some(Card::new("Draft", "To: ines@example.org".into(), Status::Confirm));
    view.input.set("say turquoise");
    view.preview = Some(Ok(trace()));
    view
}

fn render(view: &mut View, width: u16, height: u16) -> TestBackend {
    let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
    terminal.draw(|frame| draw(frame, view, Chat::new().assistant.world())).unwrap();
    terminal.backend().clone()
}

/// The symbol and colour where the row of `step` meets the column of `word`.
fn heat(screen: &TestBackend, step: &str, word: &str) -> (String, Color) {
    let buffer = screen.buffer();
    let row = |y| (0..buffer.area.width).map(|x| buffer[(x, y)].symbol()).collect::<String>();
    let row_of = |name: &str| (0..buffer.area.height).find(|&y| row(y).starts_with(&format!("│ {name} "))).unwrap();
    let words = row(row_of("step"));
    let cell = &buffer[(words[..words.find(word).unwrap()].chars().count() as u16, row_of(step))];
    (cell.symbol().into(), cell.fg)
}

#[test]
fn snapshots() {
    insta::assert_snapshot!("opening", render(&mut opening(COLOUR), 80, 24));
    insta::assert_snapshot!("typing", render(&mut typing(COLOUR), 80, 24));
    insta::assert_snapshot!("wide", render(&mut typing(COLOUR), 120, 32));
    insta::assert_snapshot!("narrow", render(&mut typing(COLOUR), 44, 18));
    insta::assert_snapshot!("help", render(&mut View { help: Some(Default::default()), ..opening(COLOUR) }, 80, 24));
}

#[test]
fn shade_and_colour_follow_the_weight() {
    let screen = render(&mut typing(COLOUR), 120, 32);
    for (step, word, shade, colour) in [
        ("body", "tu", "·", 244),
        ("change", "say", "░", 67),
        ("change", "email", "▒", 32),
        ("that", "ines", "▓", 172),
        ("ise\"", "ise", "█", 202),
    ] {
        assert_eq!(heat(&screen, step, word), (shade.into(), Color::Indexed(colour)), "{step} over {word}");
    }
}

#[test]
fn without_colour_the_screen_says_the_same() {
    let (coloured, plain) = (render(&mut typing(COLOUR), 80, 24), render(&mut typing(Theme { colour: false }), 80, 24));
    assert_eq!(plain.to_string(), coloured.to_string());
    assert!(plain.buffer().content.iter().all(|cell| cell.fg == Color::Reset));
    assert!(coloured.buffer().content.iter().all(|cell| cell.bg == Color::Reset));
}

#[test]
fn draws_at_any_size() {
    let mut view = typing(COLOUR);
    view.input.set(&"予定 🙂 ".repeat(20));
    for (panel_size, help) in [(PanelSize::Normal, false), (PanelSize::Large, true)] {
        (view.panel_size, view.help) = (panel_size, help.then(Default::default));
        for width in [0, 1, 2, 3, 4, 5, 7, 20, 40, 60, 70, 250] {
            for height in [0, 1, 2, 3, 6, 10, 18, 50] {
                render(&mut view, width, height);
            }
        }
    }
}

#[test]
fn a_long_reply_opens_at_its_start_and_scrolls() {
    let mut view = opening(COLOUR);
    let reply = (1..=30).map(|number| format!("row {number}.")).collect::<Vec<_>>().join("\n");
    view.chat.push(Entry::Turn { said: "read it".into(), status: Status::Done, reply });
    let mut shown = |scroll: fn(&mut super::chat::Chat), times| {
        (0..times).for_each(|_| scroll(&mut view.chat));
        let screen = render(&mut view, 80, 24).to_string();
        ["read it", "row 1.", "row 30.", "PgDn"].map(|words| screen.contains(words))
    };
    assert_eq!(shown(|_| {}, 0), [false, true, false, true]);
    assert_eq!(shown(|chat| chat.page_up(), 9), [true, true, false, true]);
    assert_eq!(shown(|chat| chat.page_down(), 9), [false, false, true, false]);
}

#[test]
fn steps_that_do_not_fit_scroll() {
    let mut view = View { first_step: 99, ..typing(COLOUR) };
    let screen = render(&mut view, 80, 18).to_string();
    assert!(screen.contains("3-5 of 5") && screen.contains("│ ise\"") && !screen.contains("│ change"), "{screen}");
}

fn with_app(test: impl FnOnce(&mut App)) {
    let Chat { assistant, folder: _folder, .. } = Chat::new();
    test(&mut App::new(assistant, Desk::default(), COLOUR));
}

fn press(app: &mut App, code: KeyCode) {
    app.handle(Event::Key(code.into()));
}

fn type_in(app: &mut App, text: &str) {
    text.chars().for_each(|c| press(app, if c == '\n' { KeyCode::Enter } else { KeyCode::Char(c) }));
}

fn preview(app: &mut App) -> Preview {
    let request = app.take_request().unwrap();
    let reading = Reading { program: trace().program, confidence: 0.5, steps: Vec::new(), unused: Default::default() };
    Preview {
        edit: request.edit,
        line: String::new(),
        parse: Ok(Parse { source: Vec::new(), readings: vec![reading] }),
    }
}

#[test]
fn nothing_runs_before_enter() {
    with_app(|app| {
        app.handle(Event::Paste(format!("{COMPOSE}\r\n")));
        app.handle(Event::Key(KeyEvent::new(KeyCode::Char('j'), KeyModifiers::CONTROL)));
        assert_eq!(app.view.input.text(), format!("{COMPOSE}\n\n"));
        assert_eq!(app.take_request().unwrap().turns[0].text, COMPOSE);
        assert!(app.take_request().is_none() && app.view.last_turn.is_none() && app.view.pending.is_none());
        press(app, KeyCode::Enter);
        let Card { title, words: draft, .. } = app.view.pending.take().unwrap();
        assert!(title == "Draft" && draft.contains("<ines@example.org>") && draft.contains("on my way"));
    });
}

#[test]
fn a_late_preview_shows_only_while_its_line_is_there() {
    for (keys, shown) in [("", true), (" more", true), ("\n", false)] {
        with_app(|app| {
            type_in(app, "(hello)");
            let late = preview(app);
            type_in(app, keys);
            app.show(late);
            assert_eq!(app.view.preview.is_some(), shown, "{keys:?}");
        });
    }
}

#[test]
fn unused_words_are_underlined_while_they_stand_as_they_were_parsed() {
    with_app(|app| {
        let line = "会議 lunch with a terrace";
        type_in(app, &format!(" {line}"));
        let mut parsed = Preview { line: line.into(), ..preview(app) };
        parsed.parse.as_mut().unwrap().readings[0].unused.0 = vec![(7..12, 0.0), (13..17, 0.99), (18..27, 0.99)];
        app.show(parsed);
        let underlined = |app: &mut App| {
            let screen = render(&mut app.view, 20, 24);
            let marked = screen.buffer().content.iter().filter(|cell| cell.modifier.contains(Modifier::UNDERLINED));
            marked.map(|cell| cell.symbol()).collect::<String>()
        };
        assert_eq!(underlined(app), "withaterrace");
        press(app, KeyCode::Backspace);
        assert_eq!(underlined(app), "");
    });
}

#[test]
fn a_letter_never_sends_a_draft_that_has_just_appeared() {
    with_app(|app| {
        press(app, KeyCode::Tab);
        type_in(app, "ron my way\nyyy");
        assert!(app.view.pending.is_some() && app.view.input.text() == "yyy");
    });
}

#[test]
fn every_view_draws_at_any_size() {
    with_app(|app| {
        for keys in ["\t", "\n", "q\t", "L", "n\t", "?"] {
            keys.split_inclusive(|_| true)
                .for_each(|key| if key == "\t" { press(app, KeyCode::Tab) } else { type_in(app, key) });
            for width in [0, 1, 3, 7, 9, 20, 80, 150] {
                for height in [0, 1, 4, 7, 9, 24] {
                    Terminal::new(TestBackend::new(width, height)).unwrap().draw(|frame| app.draw(frame)).unwrap();
                }
            }
        }
    });
}

#[test]
fn arrows_recall_earlier_lines_and_bring_back_the_unfinished_one() {
    with_app(|app| {
        type_in(app, "(hello)\n(thanks)\nhalf");
        let (up, down) = (KeyCode::Up, KeyCode::Down);
        for (key, line) in [(up, "(thanks)"), (up, "(hello)"), (up, "(hello)"), (down, "(thanks)"), (down, "half")] {
            press(app, key);
            assert_eq!(app.view.input.text(), line);
        }
    });
}

fn inspector(trace: Trace) -> View {
    let parse = Parse {
        source: trace.source,
        readings: vec![Reading {
            program: trace.program,
            confidence: 0.93,
            steps: trace.steps,
            unused: Default::default(),
        }],
    };
    let model = Model::new(String::new(), String::new(), move |_, _| Ok(parse.clone()));
    let turn = Utterance { text: "say turquoise".into(), ..Utterance::default() };
    View { overlay: Some(Overlay::Inspector(Inspector::new(&model, &[turn], 3, None).unwrap())), ..opening(COLOUR) }
}

fn inspect(view: &mut View, keys: &[KeyCode]) -> TestBackend {
    let Some(Overlay::Inspector(inspector)) = &mut view.overlay else { panic!("it is closed") };
    keys.iter().for_each(|&key| assert!(inspector.press(key.into())));
    render(view, 80, 24)
}

#[test]
fn the_inspector_walks_the_steps_and_compares() {
    let mut view = inspector(trace());
    insta::assert_snapshot!("step", inspect(&mut view, &[KeyCode::Right; 2]));
    insta::assert_snapshot!("compare", inspect(&mut view, &[KeyCode::Tab]));
}

#[test]
fn a_long_input_scrolls_to_the_attended_word() {
    let source = source(&[&format!("first {} last", "word ".repeat(400))]);
    let attention = (0..source.len()).map(|at| f32::from(at == 401)).collect();
    let mut view = inspector(Trace { source, steps: vec![Step { attention, ..trace().steps[0].clone() }], ..trace() });
    let mut shown =
        |keys: &[KeyCode]| ["first", "last"].map(|word| inspect(&mut view, keys).to_string().contains(word));
    assert_eq!(shown(&[]), [false, true]);
    assert_eq!(shown(&[KeyCode::PageUp]), [false, false]);
    assert_eq!((0..3).map(|_| shown(&[KeyCode::PageUp])).last(), Some([true, false]));
}

#[test]
fn a_fault_in_the_editor_is_underlined_where_it_stands() {
    with_app(|app| {
        type_in(app, "(hello)\n/correct\ne 7");
        let screen = render(&mut app.view, 80, 24);
        let marked = screen.buffer().content.iter().filter(|cell| cell.modifier.contains(Modifier::UNDERLINED));
        assert_eq!(marked.map(|cell| cell.symbol()).collect::<String>(), "7");
        assert!(screen.to_string().contains("✗ `hello` can't take a number"));
    });
}

#[test]
fn the_other_views_draw_at_any_size() {
    let everywhere = |view: &mut View| {
        for (width, height) in
            [0, 1, 3, 5, 20, 120].into_iter().flat_map(|width| [0, 1, 2, 4, 18].map(|rows| (width, rows)))
        {
            render(view, width, height);
        }
    };
    let mut view = inspector(trace());
    everywhere(&mut view);
    inspect(&mut view, &[KeyCode::Tab]);
    everywhere(&mut view);
    everywhere(&mut View {
        caption: Some(("place".into(), "予定 ".repeat(99))),
        panel_size: PanelSize::Large,
        ..typing(COLOUR)
    });
    with_app(|app| {
        type_in(app, "(compose (body \"予定 🙂\"))\n");
        for key in [KeyCode::F(2), KeyCode::Char('e'), KeyCode::Left, KeyCode::Tab] {
            press(app, key);
            everywhere(&mut app.view);
        }
    });
}

#[test]
fn control_c_clears_the_line_and_then_leaves() {
    with_app(|app| {
        type_in(app, "half");
        for quit in [false, true] {
            app.handle(Event::Key(KeyEvent::new(KeyCode::Char('c'), KeyModifiers::CONTROL)));
            assert_eq!((app.view.input.text().as_str(), app.quit), ("", quit));
        }
    });
}
