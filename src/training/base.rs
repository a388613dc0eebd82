//! The pretrained encoder that training starts from. Fetching it is the only thing that uses the network.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use etcetera::BaseStrategy;
use serde::Deserialize;
use ureq::tls::{RootCerts, TlsConfig};

use crate::neural::{Stack, Weights, import_bert};

pub struct Base {
    pub stack: Stack,
    pub words: String,
    pub weights: Weights,
}

#[derive(Deserialize)]
struct Config {
    hidden_size: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_hidden_layers: usize,
}

impl Base {
    /// The first `layers` of the model in the directory `name`, or else of the one by that name on the hub.
    pub fn load(name: &str, layers: usize) -> Result<Self> {
        let read = |file: &str| {
            let path = if Path::new(name).is_dir() { Path::new(name).join(file) } else { fetch(name, file)? };
            fs::read(&path).with_context(|| format!("can't read {}", path.display()))
        };
        let load = || -> Result<Self> {
            let config: Config = serde_json::from_slice(&read("config.json")?)?;
            ensure!(layers <= config.num_hidden_layers, "it has only {} layers", config.num_hidden_layers);
            let (width, heads, feed_forward) =
                (config.hidden_size, config.num_attention_heads, config.intermediate_size);
            Ok(Self {
                stack: Stack { layers, width, heads, feed_forward },
                words: String::from_utf8(read("vocab.txt")?)?,
                weights: import_bert(&Weights::read(read("model.safetensors")?.into())?, layers)?,
            })
        };
        load().with_context(|| format!("can't load the base model {name}"))
    }
}

/// Downloads a file into the user's cache, unless it is there.
fn fetch(name: &str, file: &str) -> Result<PathBuf> {
    let directory =
        etcetera::choose_base_strategy()?.cache_dir().join("attendant").join(name.replace(['/', '\\'], "--"));
    let path = directory.join(file);
    if !path.exists() {
        let hub = std::env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
        let url = format!("{}/{name}/resolve/main/{file}", hub.trim_end_matches('/'));
        eprintln!("Fetching {url}");
        let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
        let agent = ureq::Agent::config_builder().tls_config(tls).build().new_agent();
        let response = agent.get(&url).call().with_context(|| format!("can't fetch {url}"))?;
        fs::create_dir_all(&directory)?;
        let mut partial = tempfile::NamedTempFile::new_in(&directory)?;
        std::io::copy(&mut response.into_body().into_reader(), &mut partial)?;
        partial.persist(&path)?;
    }
    Ok(path)
}
