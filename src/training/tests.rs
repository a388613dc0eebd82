//! Whole runs, on a tiny encoder with random weights.

use std::fs;
use std::path::Path;

use candle_core::{DType, Device, Tensor};
use candle_nn::{VarBuilder, VarMap};
use candle_transformers::models::bert;

use super::run::train_until;
use super::*;
use crate::neural::{Pass, Stack};
use crate::parser::{DeviceChoice, Kind, Known, MAX_LINE, Parser, Search, Utterance};

const COLOURS: [&str; 6] = ["red", "blue", "green", "pink", "grey", "black"];

pub fn write_base(directory: &Path) {
    let words = [&["[UNK]", "[CLS]", "[SEP]", "set", "body", "subject", "to", "cancel"][..], &COLOURS].concat();
    fs::write(directory.join("vocab.txt"), words.join("\n")).unwrap();
    let sizes = r#"{"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2, "num_hidden_layers": 1}"#;
    fs::write(directory.join("config.json"), sizes).unwrap();
    let config = bert::Config {
        vocab_size: words.len(),
        hidden_size: 32,
        intermediate_size: 32,
        num_attention_heads: 2,
        num_hidden_layers: 1,
        ..bert::Config::default()
    };
    let variables = VarMap::new();
    bert::BertModel::load(VarBuilder::from_varmap(&variables, DType::F32, &Device::Cpu), &config).unwrap();
    for (name, variable) in variables.data().lock().unwrap().iter().filter(|(name, _)| !name.contains("LayerNorm")) {
        let mut random = fastrand::Rng::with_seed(name.bytes().map(u64::from).sum());
        let values = (0..variable.elem_count()).map(|_| (random.f32() - 0.5) / 8.0).collect();
        variable.set(&Tensor::from_vec(values, variable.shape(), &Device::Cpu).unwrap()).unwrap();
    }
    variables.save(directory.join("model.safetensors")).unwrap();
}

fn recipe(directory: &Path) -> Recipe {
    write_base(directory);
    let mut lines = String::new();
    for (field, colour) in ["body", "subject"].into_iter().flat_map(|field| COLOURS.map(|colour| (field, colour))) {
        let program = format!("(change that ({field} \"{colour}\"))");
        lines +=
            &format!("{}\n", serde_json::json!({"utterance": format!("set {field} to {colour}"), "program": program}));
    }
    for (act, program) in [("proposed-send", "(discard)"), ("sent", "(undo)")].repeat(3) {
        let situation = serde_json::json!({"act": act, "draft": false});
        lines +=
            &format!("{}\n", serde_json::json!({"utterance": "cancel", "program": program, "situation": situation}));
    }
    fs::write(directory.join("data.jsonl"), lines.repeat(12)).unwrap();
    Recipe {
        base: directory.to_str().unwrap().into(),
        encoder_layers: Some(1),
        decoder: Stack { layers: 1, width: 32, heads: 2, feed_forward: 32 },
        data: vec![directory.join("data.jsonl")],
        dev: None,
        epochs: 8,
        written_weight: 0.0,
        generated_turns: 0,
        chain: 0.0,
        swap_strings: 0.0,
        held_out: 0.0,
        batch_tokens: 60,
        pretrained_rate: 3e-3,
        rate: 1e-2,
        ..Recipe::shipped().unwrap()
    }
}

#[test]
fn a_run_learns_to_copy_and_to_use_context_and_resumes_to_the_same_weights() {
    let (directory, pass) = (tempfile::tempdir().unwrap(), Pass::new(&Device::Cpu));
    let (recipe, whole, resumed) = (recipe(directory.path()), directory.path().join("a"), directory.path().join("b"));
    train(&recipe, &whole, &pass).unwrap();
    let mut parser = Parser::load(Some(&whole), DeviceChoice::Cpu).unwrap();
    let dialogues = Corpus::read(&recipe.data).unwrap().dialogues;
    assert_eq!(evaluate(&mut parser, &dialogues, 3).unwrap().exact_match, 1.0);
    assert!(evaluate(&mut parser, &dialogues, 0).unwrap().exact_match < 0.9);
    let unseen = parser.parse(&[Utterance { text: "set body to mauve".into(), ..Utterance::default() }]).unwrap();
    assert_eq!(unseen.readings[0].program.to_string(), r#"(change that (body "mauve"))"#);
    marks_what_a_program_leaves_out(&mut parser);
    flags_reach_the_network_past_the_cache(&mut parser);
    a_line_past_the_limit_is_refused_and_then_passed_over(&mut parser);

    let second = directory.path().join("c");
    let still = Recipe { from: Some(whole.clone()), epochs: 1, rate: 0.0, pretrained_rate: 0.0, ..recipe.clone() };
    train(&Recipe { base: "nowhere".into(), flags: false, unused_head: false, ..still }, &second, &pass).unwrap();
    let mut second = Parser::load(Some(&second), DeviceChoice::Cpu).unwrap();
    assert_eq!(evaluate(&mut second, &dialogues, 3).unwrap().exact_match, 1.0);
    assert!(second.parse(&[said("set body to red")]).unwrap().readings[0].unused.0.is_empty());

    train_until(&recipe, &resumed, &pass, 3).unwrap();
    let error = train(&Recipe { seed: 9, ..recipe.clone() }, &resumed, &pass).unwrap_err();
    assert!(format!("{error:#}").contains("other settings"), "{error:#}");
    train(&recipe, &resumed, &pass).unwrap();
    assert_eq!(Parser::load(Some(&resumed), DeviceChoice::Cpu).unwrap().model_id(), parser.model_id());
    assert_eq!(fs::read_dir(&resumed).unwrap().count(), 3, "the checkpoint is removed");

    fs::write(whole.join("weights.safetensors"), "half a file").unwrap();
    let error = Parser::load(Some(&whole), DeviceChoice::Cpu).err().unwrap();
    assert!(format!("{error:#}").contains("weights.safetensors is damaged"), "{error:#}");
}

fn said(text: &str) -> Utterance {
    Utterance { text: text.into(), ..Utterance::default() }
}

fn marks_what_a_program_leaves_out(parser: &mut Parser) {
    let (turns, short) = ([said("set body to red")], crate::language::program("(change that)").unwrap());
    assert_eq!(parser.parse(&turns).unwrap().readings[0].unused.stretches(0.5), []);
    let unused = parser.unused(&[&turns], &Known::default(), &[&short]).unwrap()[0].stretches(0.5);
    assert!(unused.last().is_some_and(|(bytes, _)| turns[0].text[bytes.clone()].ends_with("red")), "{unused:?}");
}

fn flags_reach_the_network_past_the_cache(parser: &mut Parser) {
    let (turns, mut known) = ([said("set subject to blue"), said("set body to red")], Known::default());
    known.add(Kind::Subject, "Blue");
    let blind = parser.parse(&turns).unwrap();
    assert_ne!(parser.search_knowing(&turns, &known, Search::Usual).unwrap(), blind);
    assert_eq!(parser.parse(&turns).unwrap(), blind);
    let readings = parser.search(&turns, Search::Wide).unwrap().readings;
    assert!(readings.len() > 1 && readings.iter().map(|reading| reading.confidence).sum::<f32>() < 1.0001);
}

fn a_line_past_the_limit_is_refused_and_then_passed_over(parser: &mut Parser) {
    let turns = [said(&"é".repeat(MAX_LINE + 1)), said("set body to red")];
    assert_eq!(parser.parse(&turns[..1]).unwrap_err().to_string(), "a line can have at most 16000 characters");
    assert_eq!(parser.parse(&turns).unwrap().source.iter().filter(|token| token.age == 1).count(), 2);
}

#[test]
fn the_built_in_model_parses_and_learns_alike_by_the_fast_route_and_by_the_plain_one() {
    let model = crate::parser::Model::load(Some(&Path::new(env!("CARGO_MANIFEST_DIR")).join("models/assistant")));
    let agreement = measure::agreement(&model.unwrap(), &measure::dialogues(40), &Pass::new(&Device::Cpu)).unwrap();
    assert!(agreement.parses >= 40 && agreement.holds(), "{agreement:?}");
}
