//! The pretrained model that training starts from. Fetching it is the only thing that uses the network.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use ureq::RequestBuilder;
use ureq::tls::{RootCerts, TlsConfig};

use crate::neural::{Stack, Weights, import_bert, import_t5};
use crate::papers::END;
use crate::parser::Tokeniser;

pub struct Base {
    pub stack: Stack,
    pub words: String,
    pub weights: Weights,
}

#[derive(Deserialize)]
struct Config {
    model_type: Option<String>,
    #[serde(alias = "d_model")]
    hidden_size: usize,
    #[serde(alias = "d_ff")]
    intermediate_size: usize,
    #[serde(alias = "num_heads")]
    num_attention_heads: usize,
    #[serde(alias = "num_layers")]
    num_hidden_layers: usize,
}

/// A model's name is a directory, or else its name on the hub.
impl Base {
    /// With its first `layers`, or all of them.
    pub fn bert(name: &str, layers: Option<usize>) -> Result<Self> {
        let load = || -> Result<Self> {
            let whole = stack(name, "bert")?;
            let layers = layers.unwrap_or(whole.layers);
            ensure!(layers <= whole.layers, "it has only {} layers", whole.layers);
            let words = String::from_utf8(read(name, "vocab.txt")?)?;
            Ok(Self { stack: Stack { layers, ..whole }, words, weights: import_bert(&weights(name)?, layers)? })
        };
        load().with_context(|| format!("can't load the base model {name}"))
    }

    /// With its decoder, which is to write these symbols.
    pub fn t5(name: &str, symbols: &[String]) -> Result<Self> {
        let load = || -> Result<Self> {
            let stack = stack(name, "t5")?;
            let mut file: serde_json::Value = serde_json::from_slice(&read(name, "tokenizer.json")?)?;
            let mut pieces: Vec<(String, f64)> = serde_json::from_value(file["model"]["vocab"].take())?;
            let t5 = weights(name)?;
            // The table of embeddings is padded to a round size.
            let rows = t5.floats("shared.weight")?.dim(0)?;
            pieces.extend((pieces.len()..rows).map(|row| (format!("<unused {row}>"), 0.0)));
            let words: String = pieces.iter().map(|(piece, score)| format!("{piece}\t{score}\n")).collect();
            let tokeniser = Tokeniser::new(&words)?;
            // T5 ends with id 1, and starts from id 0. Our decoders start from the symbol that they end with.
            let ids = |symbol: &String| {
                if symbol == END {
                    vec![0, 1]
                } else {
                    tokeniser.split(symbol).into_iter().map(|piece| piece.0).collect()
                }
            };
            Ok(Self { stack, weights: import_t5(&t5, stack, &symbols.iter().map(ids).collect::<Vec<_>>())?, words })
        };
        load().with_context(|| format!("can't load the base model {name}"))
    }
}

fn read(name: &str, file: &str) -> Result<Vec<u8>> {
    let path = if Path::new(name).is_dir() { Path::new(name).join(file) } else { fetch(name, file)? };
    fs::read(&path).with_context(|| format!("can't read {}", path.display()))
}

fn weights(name: &str) -> Result<Weights> {
    Weights::read(read(name, "model.safetensors")?.into())
}

fn stack(name: &str, family: &str) -> Result<Stack> {
    let wrong = || format!("its config.json is not that of a `{family}` model");
    let config: Config = serde_json::from_slice(&read(name, "config.json")?).with_context(wrong)?;
    ensure!(config.model_type.is_none_or(|kind| kind == family), wrong());
    let (layers, heads) = (config.num_hidden_layers, config.num_attention_heads);
    ensure!(heads > 0, wrong());
    Ok(Stack { layers, width: config.hidden_size, heads, feed_forward: config.intermediate_size })
}

/// Downloads a file into the hub's cache, which other programs share, unless it is there.
///
/// The request is our own because hf-hub's client either trusts only its bundled roots or needs OpenSSL.
fn fetch(name: &str, file: &str) -> Result<PathBuf> {
    let cache = hf_hub::Cache::from_env();
    let model = cache.model(name.to_owned());
    if let Some(path) = model.get(file) {
        return Ok(path);
    }
    let hub = std::env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
    let url = format!("{}/{name}/resolve/main/{file}", hub.trim_end_matches('/'));
    eprintln!("Fetching {url}");
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
    let agent = ureq::Agent::config_builder().tls_config(tls).build().new_agent();
    let token = std::env::var("HF_TOKEN").ok().filter(|token| !token.is_empty()).or_else(|| cache.token());
    let sign = |request: RequestBuilder<_>| match &token {
        Some(token) => request.header("Authorization", format!("Bearer {token}")),
        None => request,
    };
    let failed = || format!("can't fetch {url}");
    // Only the hub's own answer names the commit, and not that of the host which it redirects to.
    let head = sign(agent.head(&url)).config().max_redirects(0).build().call().with_context(failed)?;
    let commit = head.headers().get("x-repo-commit").and_then(|commit| commit.to_str().ok());
    let commit = commit.filter(|commit| commit.bytes().all(|digit| digit.is_ascii_hexdigit())).unwrap_or("main");
    let response = sign(agent.get(&url)).call().with_context(failed)?;
    let directory = model.pointer_path(commit);
    fs::create_dir_all(&directory)?;
    let mut partial = tempfile::NamedTempFile::new_in(&directory)?;
    std::io::copy(&mut response.into_body().into_reader(), &mut partial).with_context(failed)?;
    partial.persist(directory.join(file))?;
    model.create_ref(commit)?;
    Ok(directory.join(file))
}
