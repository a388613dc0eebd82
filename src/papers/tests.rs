//! Alignments worked by hand, and whole runs of each system at a tiny size.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use candle_core::Device;

use super::spans::{Links, spans};
use super::*;
use crate::neural::{Builder, Network, Pass};
use crate::parser::Model;
use crate::training::{Recipe, score, train};

fn spelled(program: &Program, parts: impl IntoIterator<Item = impl IntoIterator<Item = usize>>) -> Vec<String> {
    let spell = |part: Vec<usize>| part.iter().map(|&at| program.tokens[at].as_str()).collect::<Vec<_>>().join(" ");
    parts.into_iter().map(|part| spell(part.into_iter().collect())).collect()
}

/// Each token's span, from links between a token and a word that are given by their first places.
fn span_of(
    text: &str,
    program: &Program,
    links: &[(&str, &str)],
    consecutive: bool,
) -> impl Fn(&str) -> String + use<> {
    let (words, tokens): (Vec<String>, _) = (text.split(' ').map(str::to_owned).collect(), program.tokens.clone());
    let place = |all: &[String], one: &str| all.iter().position(|other| other == one).unwrap();
    let mut matrix: Links = vec![BTreeSet::new(); tokens.len()];
    links.iter().for_each(|(token, word)| matrix[place(&tokens, token)].extend([place(&words, word)]));
    let spans = spans(&matrix, &program.parts(), consecutive, words.len());
    move |token| spans[place(&tokens, token)].iter().map(|&at| words[at].as_str()).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_consecutive_span_takes_in_the_words_between_and_the_sketch_gets_the_rest() {
    let program = Program::new("(CreateEvent (attendees_? (FindManager Jean)) (start_? (Friday)) (place_? (Any)))");
    let links =
        [("(CreateEvent", "Schedule"), ("(attendees_?", "with"), ("(FindManager", "manager"), ("(Friday)", "Friday")];
    let span = span_of("Schedule a meeting with Jean 's manager on Friday", &program, &links, true);
    assert_eq!([span("(attendees_?"), span("Jean"), span(")")], ["with Jean 's manager"; 3]);
    assert_eq!([span("(start_?"), span("(Any)"), span("(CreateEvent")], ["Friday", "", "Schedule a meeting on"]);
}

#[test]
fn a_stray_link_stretches_no_span_over_anothers_words_or_a_wide_gap() {
    let program = Program::new("(CreateEvent (attendees_? (FindManager Jean)) (start_? (Friday)))");
    let links = [("(attendees_?", "Book"), ("Jean", "Jean"), ("(FindManager", "manager"), ("(Friday)", "Friday")];
    for text in ["Book Friday with Jean 's manager", "Book me some more time with Jean 's manager Friday"] {
        assert_eq!(span_of(text, &program, &links, true)("Jean"), "Jean 's manager");
    }
}

#[test]
fn a_span_with_gaps_has_only_the_aligned_words_and_sub_programs_may_overlap() {
    let program = Program::new("ASK WHERE { ?x0 edited_by ?x1 . ?x1 art_directed M1 . ?x1 gender female }");
    let links = [
        ("M1", "M1"),
        ("M1", "'s"),
        ("art_directed", "art"),
        ("art_directed", "director"),
        ("female", "female"),
        ("edited_by", "edit"),
    ];
    let span = span_of("What did M1 's female art director edit", &program, &links, false);
    assert_eq!([span("art_directed"), span("M1")], ["M1 's art director"; 2]);
    assert_eq!([span("gender"), span("?x0"), span("ASK")], ["female", "edit", "What did"]);
}

#[test]
fn each_notation_has_its_sub_programs() {
    let lisp = Program::new(
        r#"(Yield (Create (& (Event.subject_? (?= "a ) b")) (Event.start_? (DateTime.date_? (Today))))))"#,
    );
    assert_eq!(spelled(&lisp, lisp.holes()), [r#"(?= " a ) b " )"#, "(DateTime.date_? (Today) )"]);
    let unnamed = Program::new(r#"(Yield (FindManager (Named "Jo") "x"))"#);
    assert_eq!(spelled(&unnamed, unnamed.parts()), [r#"(FindManager (Named " Jo " ) " x " )"#]);
    let sql = Program::new(
        r#"SELECT F.ID FROM F , C WHERE ( F.TO = C.CODE AND C.NAME = "city0" ) AND F.DAY BETWEEN 3 AND 4 ;"#,
    );
    assert_eq!(spelled(&sql, sql.parts()), ["F.ID", r#"C.NAME = " city0 ""#, "F.DAY BETWEEN 3 AND 4"]);
}

#[test]
fn errors_and_questions_fall_into_the_papers_kinds() {
    let slices = |text: &str, program| {
        let turn = Example { text: text.into(), program: None, slice: None };
        evaluation::slices(&turn, &Program::new(program), true).join(", ")
    };
    assert_eq!(slices("", "ASK WHERE { M1 influenced_by ?x0 . ?x0 a writer }"), "recursive");
    assert_eq!(slices("", "ASK WHERE { M1 directed_by M2 . M1 edited_by M2 }"), "conjunctive");
    assert_eq!(slices("yes", "(Yield (ConfirmAndReturnAction))"), "needs context");
    assert_eq!(slices("Jo?", r#"(refer (extensionConstraint (RecipientWithNameLike "Jo")))"#), "copies");
    let kind = |parsed| evaluation::kind(&Program::new(r#"(body "blue")"#).tokens, &Program::new(parsed).tokens, true);
    assert_eq!([kind(r#"(body "on his way")"#), kind("(undo)")], ["copy", "context"]);
}

/// "set FIELD to WORDS", with words that start with `initial`; and "cancel", which means the field that was set last.
fn write_corpus(file: &Path, lines: usize, initial: char) {
    let (mut random, mut text) = (fastrand::Rng::with_seed(initial.into()), String::new());
    for line in 0..lines {
        let field = ["body", "subject"][random.usize(..2)];
        let words: Vec<String> = (0..random.usize(1..4)).map(|_| format!("{initial}{}", random.lowercase())).collect();
        let said = format!("set {field} to {}", words.join(" "));
        let row = if line % 4 == 0 {
            serde_json::json!({"utterance": "cancel", "program": format!("(clear {field}_)"), "context": [{"text": said}]})
        } else {
            serde_json::json!({"utterance": said, "program": format!("(set {field}_ \"{}\")", words.join(" "))})
        };
        text += &format!("{row}\n");
    }
    fs::write(file, text).unwrap();
}

/// A recipe whose corpus and base model are written to `directory`.
fn tiny(directory: &Path, settings: &str) -> Recipe {
    let data = directory.join("train");
    write_corpus(&data, 600, 'a');
    crate::training::tests::write_base(directory);
    let sizes = "{ layers = 1, width = 32, heads = 2, feed_forward = 32 }";
    let common = format!(
        "encoder = {sizes}\ndecoder = {sizes}\nepochs = 6\nbatch_tokens = 100\nrate = 1e-2\npretrained_rate = 3e-3"
    );
    let recipe = Recipe::with(toml::from_str(&format!("{common}\n{settings}")).unwrap()).unwrap();
    Recipe { data: vec![data], dev: None, encoder_layers: None, base: directory.to_str().unwrap().into(), ..recipe }
}

/// Exact match on unseen words, and on turns that need their context.
fn trained(settings: &str) -> (f32, f32) {
    let (directory, pass) = (tempfile::tempdir().unwrap(), Pass::new(&Device::Cpu));
    let ([test, out], recipe) =
        (["test", "model"].map(|name| directory.path().join(name)), tiny(directory.path(), settings));
    write_corpus(&test, 60, 'z');
    train(&recipe, &out, &pass).unwrap();
    let refusal = crate::parser::Parser::load(Some(&out), Default::default()).err().unwrap();
    assert!(format!("{refusal:#}").contains("can't chat"), "{refusal:#}");
    let score = score(Model::load(Some(&out)).unwrap(), &test, 3, &pass).unwrap();
    let cancels = score.errors.iter().filter(|error| error.utterance == "cancel").count();
    (score.slices["copies"].exact_match, 1.0 - cancels as f32 / 15.0)
}

#[test]
fn the_pointer_copies_unseen_words_and_the_context_tells_what_cancel_means() {
    for arch in ["rnn", "transformer"] {
        let (copied, cancelled) = trained(&format!("arch = '{arch}'"));
        assert!(copied >= 0.9 && cancelled == 1.0, "{arch}: {copied}, {cancelled}");
        let (copied, cancelled) = trained(&format!("arch = '{arch}'\npointer = false\nhistory = 0"));
        assert!(copied == 0.0 && cancelled < 0.9, "{arch}: {copied}, {cancelled}");
    }
}

#[test]
fn the_systems_on_a_bert_learn_another_corpuss_programs() {
    for settings in ["", "arch = 'bert2seq'\nsupervise = 'token'", "arch = 'coarse2fine'\nsupervise = 'complementary'"]
    {
        let (copied, _) = trained(settings);
        assert!(copied >= 0.8, "{settings}: {copied}");
    }
}

/// The mean share of a model's attention that falls on the words which `recipe` would teach it to attend to.
fn attention_on_aligned_words(model: &Path, recipe: &Recipe) -> f32 {
    let (model, mut pass) = (Model::load(Some(model)).unwrap(), Pass::new(&Device::Cpu));
    let network = Network::new(&mut Builder::fixed(model.weights, &pass), &model.description.shape).unwrap();
    let mut shares = Vec::new();
    for lesson in WordwiseCourse::plan(recipe).unwrap().0.batches(0).iter().take(10).flatten() {
        let attention = lesson.predict(&network, &mut pass).unwrap().0.heads.to_vec2::<f32>().unwrap();
        let taught = lesson.targets.iter().zip(&attention).filter(|(target, _)| !target.attend.is_empty());
        shares.extend(taught.map(|(target, row)| target.attend.iter().map(|&token| row[token]).sum::<f32>()));
    }
    shares.iter().sum::<f32>() / shares.len() as f32
}

#[test]
fn each_kind_of_supervision_draws_attention_to_the_aligned_words() {
    let (directory, pass) = (tempfile::tempdir().unwrap(), Pass::new(&Device::Cpu));
    let learn = |how: &str| {
        let recipe = tiny(directory.path(), &format!("arch = 'bert2seq'\nsupervise = '{how}'"));
        let out = directory.path().join(how);
        train(&recipe, &out, &pass).unwrap();
        (out, recipe)
    };
    let (unsupervised, _) = learn("none");
    for how in ["token", "span", "complementary"] {
        let (supervised, recipe) = learn(how);
        let [without, with] = [&unsupervised, &supervised].map(|model| attention_on_aligned_words(model, &recipe));
        assert!(with > 0.9 && without < 0.7, "{how}: {without} without, {with} with");
    }
}

#[test]
fn an_experiment_keeps_finished_runs_and_refuses_those_of_other_settings() {
    let (directory, pass) = (tempfile::tempdir().unwrap(), Pass::new(&Device::Cpu));
    let (root, file) = (directory.path(), directory.path().join("table.toml"));
    write_corpus(&root.join("data"), 40, 'a');
    let table = "title = 'T'\ncolumns = ['all']\nsystem = [{ name = 'a', paper = '70.5', seeds = [1, 2] }]\n\
        [common]\narch = 'rnn'\nepochs = 1\ndata = ['data#1/2']\ntest = 'data#2/2'";
    fs::write(&file, table).unwrap();
    let experiment = Experiment::load(&file).unwrap();
    for (done, run) in experiment.runs().enumerate() {
        assert!(
            experiment.markdown(root).unwrap().contains(&format!("| a | {done} of 2 |"))
                && !run.is_finished(root).unwrap()
        );
        run.carry_out(root, root, &pass).unwrap();
        assert!(run.is_finished(root).unwrap());
    }
    assert!(experiment.markdown(root).unwrap().contains(" ± "));
    fs::write(root.join("longer.toml"), "extends = 'table.toml'\ncommon.epochs = 2").unwrap();
    let error = Experiment::load(&root.join("longer.toml")).unwrap().markdown(root).unwrap_err();
    assert!(format!("{error:#}").contains("other settings"), "{error:#}");
}

#[test]
fn the_papers_tables_can_be_read() {
    let papers = Path::new(env!("CARGO_MANIFEST_DIR")).join("models/papers");
    let files = [papers.join("full"), papers].into_iter().flat_map(|folder| fs::read_dir(folder).unwrap());
    for file in files.map(|entry| entry.unwrap().path()).filter(|path| path.is_file()) {
        assert!(Experiment::load(&file).unwrap().runs().count() > 1, "{file:?}");
    }
}

#[test]
fn the_manual_has_the_figures_that_the_recipes_gave() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (papers, manual) = (root.join("models/papers"), fs::read_to_string(root.join("docs/papers.md")).unwrap());
    let mut rows = 0;
    for file in fs::read_dir(&papers).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file()) {
        let table = Experiment::load(&file).unwrap().markdown(&papers.join("results")).unwrap();
        for row in table.lines().filter(|row| row.contains(" of ") && row.starts_with('|') && !row.contains("| 0 of")) {
            assert!(manual.contains(row), "docs/papers.md lacks {row}");
            rows += 1;
        }
    }
    assert!(rows > 0);
}
