//! Each route through the network, held against another.

use std::collections::{BTreeMap, HashMap};

use candle_core::{DType, Device, Tensor};
use candle_nn::{VarBuilder, VarMap};
use candle_transformers::models::{bert, t5 as reference_t5};

use super::encoder::{Encode, Encoder};
use super::*;

fn shape() -> Shape {
    let stack = |layers, width| Stack { layers, width, heads: 2, feed_forward: 48 };
    Shape {
        encoder: stack(2, 32),
        decoder: stack(2, 16),
        words: 20,
        features: 3,
        history: 2,
        inputs: 9,
        outputs: 7,
        design: Design::default(),
    }
}

/// The assistant's, and the papers' systems, which between them have every part.
fn shapes() -> Vec<Shape> {
    let with = |encoder, decoder, conversation, pointer, coverage| Shape {
        design: Design { encoder, decoder, conversation, pointer, coverage, wordwise: true, ..Design::default() },
        ..shape()
    };
    let t5 = with(EncoderKind::T5, DecoderKind::T5, Joined::Nowhere, false, false);
    vec![
        shape(),
        with(EncoderKind::Lstm, DecoderKind::Lstm, Joined::Encoder, true, true),
        with(EncoderKind::Transformer, DecoderKind::Transformer, Joined::Encoder, false, false),
        with(EncoderKind::Bert, DecoderKind::Lstm, Joined::Nowhere, true, false),
        Shape { decoder: t5.encoder, history: 0, ..t5 },
        with(EncoderKind::Bert, DecoderKind::Luong, Joined::Nowhere, true, false),
    ]
}

fn fused() -> Pass {
    Pass::new(&Device::Cpu)
}

fn utterances() -> Vec<Sequence> {
    let sequence = |length: usize| Sequence {
        ids: (0..length as u32).map(|at| (at * 7 + length as u32) % 20).collect(),
        features: (0..length as u64).map(|at| at % 8).collect(),
        continues: length > 3,
    };
    vec![sequence(3), sequence(WINDOW + 4), sequence(5)]
}

/// Three steps of a turn with two earlier ones, then two of a turn with none.
fn steps() -> Vec<StepInput> {
    let step =
        |turn, previous, copied, path: &[usize]| StepInput { turn, previous, parent: 1, copied, path: path.into() };
    vec![
        step(0, 7, None, &[0]),
        step(0, 2, Some(4), &[0, 1]),
        step(0, 3, None, &[0, 1, 2]),
        step(1, 7, None, &[3]),
        step(1, 5, Some(1), &[3, 4]),
    ]
}

fn memory(network: &Network, pass: &mut Pass) -> Memory {
    let encoded = network.encode(&utterances().iter().collect::<Vec<_>>(), pass).unwrap();
    network.recall(&encoded, &[0..3, 0..1], pass).unwrap()
}

fn predict(network: &Network, mut pass: Pass) -> Prediction {
    network.step(&steps(), &memory(network, &mut pass), &mut Cache::default(), &mut pass).unwrap()
}

fn loss(network: &Network, pass: Pass) -> Tensor {
    let target = |at: usize| Target {
        mean_of: None,
        generate: (at != 1).then_some(at),
        copy: (at < 3).then_some(at).into_iter().collect(),
        attend: if at == 1 { vec![] } else { vec![1, 2] },
    };
    let (likelihood, attention) =
        predict(network, pass).losses(&(0..5).map(target).collect::<Vec<_>>(), false).unwrap();
    (likelihood + attention).unwrap()
}

fn trainable(shape: &Shape) -> (Network, Builder) {
    let mut builder = Builder::trainable(Weights::default(), &fused(), 1);
    (Network::new(&mut builder, shape).unwrap(), builder)
}

fn largest(tensor: &Tensor) -> f32 {
    tensor.abs().unwrap().max_all().unwrap().to_scalar().unwrap()
}

#[track_caller]
fn assert_close(left: &Tensor, right: &Tensor, tolerance: f32, what: &str) {
    let gap = largest(&(left - right).unwrap());
    assert!(gap <= tolerance, "{what} differs by {gap}");
}

#[track_caller]
fn assert_same(left: &Prediction, right: &Prediction, tolerance: f32) {
    assert_close(&left.vocabulary, &right.vocabulary, tolerance, "the vocabulary");
    assert_close(&left.attention, &right.attention, tolerance, "attention");
    assert_close(&left.p_gen, &right.p_gen, tolerance, "p_gen");
}

#[test]
fn every_variable_gets_a_gradient_and_the_same_one_by_both_routes() {
    shapes().iter().for_each(gradients_agree);
}

fn gradients_agree(shape: &Shape) {
    let (network, builder) = trainable(shape);
    let loss = |pass: Pass| loss(&network, pass.with_dropout(0.1, 5));
    let taped = |pass: Pass| pass.differentiate(|pass| Ok(((), loss(pass.clone())))).unwrap().1;
    let [taped, rounded] = [fused(), fused().rounding()].map(taped);
    let [fast, plain] = [fused(), fused().plain()].map(|pass| loss(pass).backward().unwrap());
    assert!(builder.variables().len() > 30);
    for (name, variable) in builder.variables() {
        let [rounded, taped, fast, plain] = [&rounded, &taped, &fast, &plain].map(|all| all.get(variable).expect(name));
        assert_close(rounded, plain, 1e-4 + 1e-2 * largest(plain), name);
        assert_close(taped, plain, 1e-5 + 1e-3 * largest(plain), name);
        // Softmax ignores a shift that all keys share, so these biases' gradients are zero by right.
        let shifts_keys =
            name.ends_with("key.bias") || ["0", "2", "4"].map(|n| format!("context.{n}.bias")).contains(name);
        assert!(shifts_keys || largest(fast) > 1e-9, "{name} has no gradient in {shape:?}");
        assert_close(fast, plain, 1e-5 + 1e-3 * largest(plain), name);
    }
}

#[test]
fn the_unused_word_head_learns_alike_by_both_routes_and_leaves_the_parser_alone() {
    let (network, builder) = trainable(&Shape { design: Design { unused: true, ..Design::default() }, ..shape() });
    let account = Account { turn: 1, tokens: 0..3, copiers: vec![7, 2, 7], nodes: vec![[1, 7], [2, 1]] };
    let gradients = |mut pass: Pass| {
        let unused = network.unused(std::slice::from_ref(&account), &memory(&network, &mut pass), &mut pass);
        unused_loss(&unused.unwrap().unwrap(), &[None, Some(true), Some(false)]).unwrap().backward().unwrap()
    };
    let (fast, plain) = (gradients(fused()), gradients(fused().plain()));
    for (name, variable) in builder.variables() {
        assert_eq!(fast.get(variable).is_some(), name.starts_with("unused."), "{name}");
        if let Some((fast, plain)) = fast.get(variable).zip(plain.get(variable)) {
            assert_close(fast, plain, 1e-5 + 1e-3 * largest(plain), name);
        }
    }
}

/// Gives a reference model random weights, of 127 or fewer steps of `1 / divisor`, and returns them.
fn randomised(variables: &VarMap, divisor: f32) -> Weights {
    let (mut random, mut weights) = (fastrand::Rng::with_seed(3), Weights::default());
    for (name, variable) in HashMap::clone(&variables.data().lock().unwrap()).into_iter().collect::<BTreeMap<_, _>>() {
        // Multiples of one step, with the largest in each row, lose nothing in eight bits.
        let level = |at: usize| f32::from(if at.is_multiple_of(32) { 127 } else { random.i8(-127..) }) / divisor;
        let values = (0..variable.elem_count()).map(level).collect();
        variable.set(&Tensor::from_vec(values, variable.shape(), &Device::Cpu).unwrap()).unwrap();
        weights.insert(&name, &variable).unwrap();
    }
    weights
}

#[test]
fn the_encoder_matches_the_reference_bert() {
    let config = bert::Config {
        vocab_size: 20,
        hidden_size: 32,
        num_hidden_layers: 2,
        num_attention_heads: 2,
        intermediate_size: 48,
        ..bert::Config::default()
    };
    let variables = VarMap::new();
    let reference =
        bert::BertModel::load(VarBuilder::from_varmap(&variables, DType::F32, &Device::Cpu), &config).unwrap();
    let weights = import_bert(&randomised(&variables, 256.0), 2).unwrap();
    let ours = Encoder::new(&mut Builder::trainable(weights, &fused(), 1), &shape()).unwrap();
    let utterance = &utterances()[2];
    let ids = Tensor::new(utterance.ids.as_slice(), &Device::Cpu).unwrap().unsqueeze(0).unwrap();
    let expected = reference.forward(&ids, &ids.zeros_like().unwrap(), None).unwrap().squeeze(0).unwrap();
    for mut pass in [fused(), fused().plain()] {
        let states = ours.forward(&ours.embed(&[utterance], &pass).unwrap(), &[5], &mut pass).unwrap();
        assert_close(&states, &expected, 1e-4, "the encoder");
    }
}

#[test]
fn t5_matches_the_reference() {
    let config = reference_t5::Config {
        vocab_size: 20,
        d_model: 32,
        d_kv: 16,
        d_ff: 48,
        num_layers: 2,
        num_heads: 2,
        use_cache: false,
        ..Default::default()
    };
    let variables = VarMap::new();
    let builder = VarBuilder::from_varmap(&variables, DType::F32, &Device::Cpu);
    builder.get((20, 32), "shared.weight").unwrap();
    let mut reference = reference_t5::T5ForConditionalGeneration::load(builder, &config).unwrap();
    let shape = Shape { inputs: 20, outputs: 20, ..shapes().remove(4) };
    let symbols: Vec<Vec<u32>> = (0..20).map(|id| vec![id]).collect();
    let weights = import_t5(&randomised(&variables, 128.0), shape.encoder, &symbols).unwrap();
    let ours = Network::new(&mut Builder::trainable(weights, &fused(), 1), &shape).unwrap();

    let (utterance, written) = (&utterances()[1], [0u32, 4, 17, 4, 9]);
    let batch = |ids: &[u32]| Tensor::new(ids, &Device::Cpu).unwrap().unsqueeze(0).unwrap();
    let logits = (1..=5).map(|end| reference.forward(&batch(&utterance.ids), &batch(&written[..end])).unwrap());
    // The reference multiplies the last state by the root of its width, where T5 divides.
    let logits = (Tensor::cat(&logits.collect::<Vec<_>>(), 0).unwrap() / 32.0).unwrap();
    let expected = candle_nn::ops::softmax(&logits, 1).unwrap();
    let step = |at: usize| StepInput {
        turn: 0,
        previous: written[at] as usize,
        parent: 0,
        copied: None,
        path: (0..=at).collect(),
    };
    for mut pass in [fused(), fused().plain()] {
        let (encoded, whole) = (ours.encode(&[utterance], &mut pass).unwrap(), 0..1);
        let memory = ours.recall(&encoded, &[whole], &pass).unwrap();
        let answer = ours.step(&(0..5).map(step).collect::<Vec<_>>(), &memory, &mut Cache::default(), &mut pass);
        assert_close(&answer.unwrap().vocabulary, &expected, 1e-4, "T5");
    }
    // The reference gives its decoder the encoder's 16 buckets, so the 32 are checked against their formula.
    assert_eq!([15, 16, 18, 19, 64, 127, 500].map(|distance| t5::bucket(distance, 32)), [15, 16, 16, 17, 26, 31, 31]);
}

#[test]
fn the_complementary_loss_counts_only_attention_outside_the_span() {
    let row = |values: &[f32]| Tensor::new(values, &Device::Cpu).unwrap().unsqueeze(0).unwrap();
    let attention = row(&[0.7, 0.1, 0.2]);
    let prediction = Prediction { vocabulary: row(&[1.0]), p_gen: row(&[1.0]), heads: attention.clone(), attention };
    let targets = [Target { generate: Some(0), copy: vec![], attend: vec![0, 1], mean_of: None }];
    let loss = |complementary| prediction.losses(&targets, complementary).unwrap().1.to_scalar::<f32>().unwrap();
    assert!((loss(false) - 0.24).abs() < 1e-6 && (loss(true) - 0.04).abs() < 1e-6);
}

#[test]
fn stepwise_decoding_over_cached_utterances_equals_teacher_forcing() {
    shapes().iter().for_each(steps_equal_teacher_forcing);
}

fn steps_equal_teacher_forcing(shape: &Shape) {
    let (network, _) = trainable(shape);
    let (forced, mut pass) = (predict(&network, fused()), fused());
    let (utterances, together) = (utterances(), if shape.design.conversation == Joined::Encoder { 3 } else { 1 });
    let encode = |some: &[Sequence]| network.encode(&some.iter().collect::<Vec<_>>(), &mut pass).unwrap();
    let parts: Vec<Encoded> = utterances.chunks(together).map(encode).collect();
    let joined = Encoded::join(&parts.iter().collect::<Vec<_>>()).unwrap();
    let (memory, mut cache) = (network.recall(&joined, &[0..3, 0..1], &pass).unwrap(), Cache::default());
    for (at, step) in steps().into_iter().enumerate() {
        let alone = network.step(&[step], &memory, &mut cache, &mut pass).unwrap();
        let row = |all: &Tensor, like: &Tensor| all.narrow(0, at, 1).unwrap().narrow(1, 0, like.dims()[1]).unwrap();
        let forced = Prediction {
            vocabulary: row(&forced.vocabulary, &alone.vocabulary),
            attention: row(&forced.attention, &alone.attention),
            p_gen: row(&forced.p_gen, &alone.p_gen),
            heads: forced.heads.clone(),
        };
        assert_same(&alone, &forced, 1e-5);
    }
}

#[test]
fn a_conversation_reaches_only_its_own_later_utterances() {
    let (network, _) = trainable(&shapes()[1]);
    let last = |said: &[&Sequence]| {
        let (encoded, turn) = (network.encode(said, &mut fused()).unwrap(), said.len() - 1..said.len());
        network.recall(&encoded, &[turn], &fused()).unwrap().pointed()[1].clone()
    };
    let [first, second, third] = &utterances()[..] else { unreachable!() };
    assert_close(&last(&[first, second, third, first, third]), &last(&[first, third]), 1e-5, "the second conversation");
    assert!(largest(&(last(&[first, second, third]) - last(&[first, third])).unwrap()) > 1e-4);
}

#[test]
fn a_saved_network_answers_alike_in_eight_bits_and_in_floats() {
    let (trained, builder) = trainable(&shape());
    let file = tempfile::NamedTempFile::new().unwrap();
    builder.snapshot().unwrap().quantised().unwrap().write(file.path()).unwrap();
    let answer = |pass: Pass| {
        let weights = Weights::read(std::fs::read(file.path()).unwrap().into()).unwrap();
        predict(&Network::new(&mut Builder::fixed(weights, &pass), &shape()).unwrap(), pass)
    };
    // With VNNI the encoder's activations have eight bits too.
    assert_same(&answer(fused()), &answer(fused().plain()), 1.0 / 255.0);
    assert_same(&answer(fused()), &predict(&trained, fused()), 1e-2);
}

#[test]
fn the_optimiser_lowers_the_loss_alike_by_both_routes() {
    let losses = |pass: Pass| {
        let (network, builder) = trainable(&shape());
        let optimiser = AdamW::new(builder.variables(), &Weights::default(), &pass).unwrap();
        let step = |step| {
            let loss = loss(&network, pass.clone());
            optimiser.step(&[loss.backward().unwrap(), loss.backward().unwrap()], step, [1e-3, 3e-3]).unwrap();
            loss.to_scalar::<f32>().unwrap()
        };
        (1..=8).map(step).collect::<Vec<f32>>()
    };
    let (fast, plain) = (losses(fused()), losses(fused().plain()));
    assert!(fast[7] < 0.8 * fast[0], "{fast:?}");
    assert!(fast.iter().zip(&plain).all(|(fast, plain)| (fast - plain).abs() < 1e-2), "{fast:?} and {plain:?}");
}

#[test]
fn a_checkpoint_from_either_route_carries_on_by_the_other() {
    let learn = |state: Weights, pass: Pass, step: usize| {
        let mut builder = Builder::trainable(state.clone(), &pass, 1);
        let network = Network::new(&mut builder, &shape()).unwrap();
        let optimiser = AdamW::new(builder.variables(), &state, &pass).unwrap();
        optimiser.step(&[loss(&network, pass).backward().unwrap()], step, [1e-3, 3e-3]).unwrap();
        let mut state = builder.snapshot().unwrap();
        optimiser.save(&mut state).unwrap();
        state
    };
    let twice = |first, second| learn(learn(Weights::default(), first, 1), second, 2);
    let expected = twice(fused(), fused());
    for state in [twice(fused(), fused().plain()), twice(fused().plain(), fused())] {
        for name in ["moment0.pointer.hidden.weight", "moment1.decoder.norm.bias", "moment0.encoder.1.up.weight"] {
            let expected = expected.floats(name).unwrap();
            assert_close(&state.floats(name).unwrap(), &expected, 1e-2 * largest(&expected), name);
        }
    }
}

#[test]
fn a_negligible_gradient_goes_no_further_but_a_small_one_does() {
    let x = candle_core::Var::new(&[[1f32, 1.0]], &Device::Cpu).unwrap();
    let factors = Tensor::new(&[[1e-30f32, 1e-9]], &Device::Cpu).unwrap();
    let gradients = (fused().relu(&x).unwrap() * factors).unwrap().backward().unwrap();
    assert_eq!(gradients.get(&x).unwrap().to_vec2::<f32>().unwrap(), [[0.0, 1e-9]]);
}
