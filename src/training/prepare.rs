//! From the public corpora's own files to those that the recipe reads.
//!
//! Only the rows that `models/labels/` lists are taken, since others of the same corpora are kept for testing.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flate2::write::GzEncoder;
use serde::Deserialize;
use serde_json::{Value, json};

use super::rows::checksum;

const SMCALFLOW: &str = "task_oriented_dialogue_as_dataflow_synthesis/datasets/SMCalFlow-2.0";
const HWU64: &str =
    "NLU-Evaluation-Data/CrossValidation/autoGeneFromRealAnno/autoGene_2018_03_22-13_01_25_169/CrossValidation/KFold_1";
const CLINC150: &str = "oos-eval/data/data_full.json";
const MAIL_SENTENCES: &str = "EmailIntentDataSet/src/resources/Ask0729-fixed.txt";

/// How much of a dialogue's id the list holds.
const ID_LENGTH: usize = 8;
const LONGEST_SENTENCE: usize = 200;

/// Which rows to take. Each line of a list is a name and the ids or checksums that go with it.
struct Lists<'a> {
    smcalflow: &'a str,
    hwu64: &'a str,
}

/// Each file that is written, with its rows.
type Prepared = Vec<(&'static str, Vec<Value>)>;

/// `sources` holds a clone of each corpus's repository. Returns each file's name and its number of rows.
pub fn prepare(sources: &Path, out: &Path) -> Result<Vec<(&'static str, usize)>> {
    let smcalflow = include_str!("../../models/labels/smcalflow-dialogues.txt");
    prepare_listed(sources, out, &Lists { smcalflow, hwu64: include_str!("../../models/labels/hwu64-rows.txt") })
}

fn prepare_listed(sources: &Path, out: &Path, lists: &Lists) -> Result<Vec<(&'static str, usize)>> {
    let read = |name: &str, reader: &dyn Fn(&Path) -> Result<Prepared>| {
        let path = sources.join(name);
        reader(&path).with_context(|| format!("can't read {}", path.display()))
    };
    let files = [
        read(CLINC150, &clinc150)?,
        read(MAIL_SENTENCES, &mail_sentences)?,
        read(HWU64, &|folder| hwu64(folder, lists.hwu64))?,
        read(SMCALFLOW, &|folder| smcalflow(folder, lists.smcalflow))?,
    ];
    let files: Prepared = files.into_iter().flatten().collect();
    for (name, rows) in &files {
        ensure!(!rows.is_empty(), "{} has none of the rows for {name}", sources.display());
    }
    for (name, rows) in &files {
        write(&out.join(name), rows).with_context(|| format!("can't write {}", out.join(name).display()))?;
    }
    Ok(files.iter().map(|(name, rows)| (*name, rows.len())).collect())
}

fn write(file: &Path, rows: &[Value]) -> Result<()> {
    fs::create_dir_all(file.parent().context("it has no folder")?)?;
    let mut packed = GzEncoder::new(File::create(file)?, flate2::Compression::default());
    rows.iter().try_for_each(|row| packed.write_all(format!("{row}\n").as_bytes()))?;
    Ok(packed.finish().map(drop)?)
}

/// Each value of a list, with the name at the start of its line.
fn listed(list: &str) -> HashMap<&str, &str> {
    let lines = list.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(' '));
    lines.flat_map(|(name, values)| values.split(' ').map(move |value| (value, name))).collect()
}

fn smcalflow(folder: &Path, list: &str) -> Result<Prepared> {
    let parts = listed(list);
    let mut found: HashMap<&str, Vec<Value>> = HashMap::new();
    for name in ["valid.dataflow_dialogues.jsonl", "train.dataflow_dialogues.jsonl"] {
        let mut take = || -> Result<()> {
            let archive = File::open(folder.join(format!("{name}.zip")))?;
            let mut archive = zip::ZipArchive::new(archive).context("if it is a pointer, run `git lfs pull`")?;
            for line in BufReader::new(archive.by_name(name)?).lines() {
                let dialogue: Value = serde_json::from_str(&line?)?;
                let id = dialogue["dialogue_id"].as_str().context("a dialogue has no id")?;
                if let Some(&part) = id.get(..ID_LENGTH).and_then(|id| parts.get(id)) {
                    found.entry(part).or_default().push(trimmed(&dialogue, part == "train-tokenised")?);
                }
            }
            Ok(())
        };
        take().with_context(|| format!("{name}.zip"))?;
    }
    let files = [
        ("smcalflow/train.dataflow_dialogues.jsonl.gz", "train"),
        ("smcalflow/train-tokenised.dataflow_dialogues.jsonl.gz", "train-tokenised"),
        ("smcalflow/dev.dataflow_dialogues.jsonl.gz", "dev"),
    ];
    Ok(files.map(|(file, part)| (file, found.remove(part).unwrap_or_default())).into())
}

/// The fields that we read. The labels of the tokenised part count characters from its tokens.
fn trimmed(dialogue: &Value, tokenised: bool) -> Result<Value> {
    let said = |said: &Value| -> Result<Value> {
        let joined = || Vec::<String>::deserialize(&said["tokens"]).map(|tokens| tokens.join(" ").into());
        Ok(json!({"original_text": if tokenised { joined()? } else { said["original_text"].clone() }}))
    };
    let turn = |turn: &Value| -> Result<Value> {
        Ok(json!({
            "turn_index": turn["turn_index"],
            "skip": turn["skip"],
            "user_utterance": said(&turn["user_utterance"])?,
            "agent_utterance": said(&turn["agent_utterance"])?,
            "lispress": turn["lispress"],
        }))
    };
    let turns = dialogue["turns"].as_array().context("a dialogue has no turns")?;
    Ok(json!({"dialogue_id": dialogue["dialogue_id"], "turns": turns.iter().map(turn).collect::<Result<Vec<_>>>()?}))
}

#[derive(Deserialize)]
struct Answer {
    answerid: String,
    scenario: String,
    intent: String,
    answer_from_anno: String,
    answer_from_user: String,
}

/// Rows that were labelled in a copy of the corpus with other ids are known by the checksum of their words.
fn hwu64(folder: &Path, list: &str) -> Result<Prepared> {
    let (listed, mut rows) = (listed(list), BTreeMap::new());
    let mut files: Vec<PathBuf> = Vec::new();
    for part in ["trainset", "testset/csv"] {
        for entry in fs::read_dir(folder.join(part)).context(part)? {
            files.extend(Some(entry?.path()).filter(|file| file.extension().is_some_and(|end| end == "csv")));
        }
    }
    files.sort();
    for file in files {
        let mut reader = csv::ReaderBuilder::new().delimiter(b';').from_path(&file)?;
        for answer in reader.deserialize() {
            let answer: Answer = answer.with_context(|| file.display().to_string())?;
            let own = (listed.get(answer.answerid.as_str()) == Some(&"hwu"))
                .then(|| (format!("hwu-{}", answer.answerid), answer.answer_from_user.trim()));
            let copies = [answer.answer_from_anno.trim(), answer.answer_from_user.trim()]
                .map(|text| Some((listed.get(format!("{:08x}", checksum([text])).as_str())?.to_string(), text)));
            for (id, text) in copies.into_iter().chain([own]).flatten() {
                let row = json!({"id": id, "text": text, "scenario": answer.scenario, "intent": answer.intent});
                rows.insert(id, row);
            }
        }
    }
    Ok(vec![("hwu64/requests.jsonl.gz", rows.into_values().collect())])
}

fn clinc150(file: &Path) -> Result<Prepared> {
    let splits: HashMap<String, Vec<(String, String)>> = serde_json::from_slice(&fs::read(file)?)?;
    let mut rows = Vec::new();
    for split in ["train", "oos_train"] {
        let requests = splits.get(split).with_context(|| format!("it has no `{split}`"))?.iter().enumerate();
        rows.extend(
            requests.map(
                |(at, (text, intent))| json!({"id": format!("{split}-{at}"), "utterance": text, "intent": intent}),
            ),
        );
    }
    Ok(vec![("clinc150/train.jsonl.gz", rows)])
}

/// Each line is `Yes` or `No`, a tab and a sentence. Long ones and those with links or addresses are left out.
fn mail_sentences(file: &Path) -> Result<Prepared> {
    let (bytes, mut seen) = (fs::read(file)?, HashSet::new());
    let text = String::from_utf8_lossy(&bytes);
    let rows = text.lines().enumerate().filter_map(|(at, line)| {
        let text = line.split_once('\t')?.1.trim();
        let plain = !["$LINK", "http", "www.", "@"].iter().any(|mark| text.contains(mark));
        (plain && text.chars().count() <= LONGEST_SENTENCE && seen.insert(text))
            .then(|| json!({"id": format!("ask-{}", at + 1), "text": text}))
    });
    Ok(vec![("mail-sentences/sentences.jsonl.gz", rows.collect())])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::training::{Corpus, Recipe};

    fn put(file: PathBuf, text: &str) {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }

    fn zip(folder: &Path, split: &str, dialogues: &[(&str, &str, &[&str])]) {
        let name = format!("{split}.dataflow_dialogues.jsonl");
        fs::create_dir_all(folder).unwrap();
        let mut archive = zip::ZipWriter::new(File::create(folder.join(format!("{name}.zip"))).unwrap());
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        for (id, text, tokens) in dialogues {
            let turn = json!({
                "turn_index": 0, "skip": false, "lispress": "(FenceScope)", "program_execution_oracle": {},
                "user_utterance": {"original_text": text, "tokens": tokens},
                "agent_utterance": {"original_text": "Sorry.", "tokens": ["Sorry", "."]},
            });
            writeln!(archive, "{}", json!({"dialogue_id": format!("{id}-0000"), "turns": [turn]})).unwrap();
        }
        archive.finish().unwrap();
    }

    fn sources(root: &Path) {
        let valid: [(_, _, &[_]); 3] =
            [("aaaaaaaa", "Sing!", &[]), ("bbbbbbbb", "Dance!", &[]), ("cccccccc", "Kept for testing", &[])];
        zip(&root.join(SMCALFLOW), "valid", &valid);
        zip(&root.join(SMCALFLOW), "train", &[("dddddddd", "Don't hum.", &["Do", "n't", "hum", "."])]);
        let head = "answerid;scenario;intent;answer_annotation;answer_from_anno;answer_from_user\r\n";
        let rows =
            "71;iot;coffee;\"brew\";\"brew\";\"Brew; now.\"\r\n72;iot;coffee;\"x\";\"x\";\"Kept for testing\"\r\n";
        put(root.join(HWU64).join("trainset/iot_coffee.csv"), &format!("{head}{rows}"));
        put(
            root.join(HWU64).join("testset/csv/qa_maths.csv"),
            &format!("{head}73;qa;maths;\"\";\"halve six\";\"6/2\""),
        );
        let clinc = json!({"train": [["flip a coin", "flip_coin"]], "oos_train": [["why is sand", "oos"]], "test": [["no", "no"]]});
        put(root.join(CLINC150), &clinc.to_string());
        put(root.join(MAIL_SENTENCES), "No\tClick $LINK\nYes\tSend me the plan.\nNo\tSend me the plan.\n");
    }

    #[test]
    fn the_listed_rows_become_the_files_that_the_shipped_recipe_reads() {
        let root = tempfile::tempdir().unwrap();
        let (root, out) = (root.path(), root.path().join("corpora"));
        sources(root);
        let hwu64 = format!("hwu 70 71\nplain-0 {:08x}", checksum(["halve six"]));
        let lists = Lists { smcalflow: "train aaaaaaaa\ndev bbbbbbbb\ntrain-tokenised dddddddd", hwu64: &hwu64 };
        prepare_listed(root, &out, &lists).unwrap();

        let recipe = Recipe::shipped().unwrap();
        let corpus = Corpus::read(&Vec::from_iter(recipe.data.iter().map(|file| out.join(file)))).unwrap();
        let mut said: Vec<&str> = corpus.turns().chain(&corpus.filler).map(|turn| &*turn.utterance.text).collect();
        said.sort_unstable();
        assert_eq!(said, ["Brew; now.", "Don't hum.", "Sing!", "flip a coin", "halve six", "why is sand"]);
        assert_eq!(corpus.bodies, ["Send me the plan."]);
        let dev = Corpus::read(&[out.join(recipe.dev.unwrap())]).unwrap();
        assert_eq!(Vec::from_iter(dev.turns().map(|turn| &turn.utterance.text)), ["Dance!"]);
    }

    #[test]
    fn a_missing_or_unfetched_file_is_named_and_nothing_is_written() {
        let root = tempfile::tempdir().unwrap();
        let (root, out) = (root.path(), root.path().join("corpora"));
        let error = || format!("{:#}", prepare(root, &out).unwrap_err());
        assert!(error().contains("data_full.json"), "{}", error());
        sources(root);
        assert!(error().contains("has none of the rows"), "{}", error());
        put(
            root.join(SMCALFLOW).join("train.dataflow_dialogues.jsonl.zip"),
            "version https://git-lfs.github.com/spec/v1",
        );
        assert!(error().contains("git lfs pull") && !out.exists(), "{}", error());
    }
}
