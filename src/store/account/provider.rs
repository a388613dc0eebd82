//! Servers: the usual providers', and those that the user names.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Provider {
    domains: Vec<String>,
    pub imap: Option<String>,
    pub smtp: Option<String>,
    pub caldav: Option<String>,
    pub carddav: Option<String>,
    pub files_sent: bool,
    pub needs_token: bool,
    /// What its users must know before they connect.
    pub note: Option<String>,
}

impl Provider {
    /// The one with this name, or else the address's, or else one of which nothing is known.
    pub fn find(name: Option<&str>, email: &str) -> Result<Self> {
        let mut all: BTreeMap<String, Self> = toml::from_str(include_str!("providers.toml"))?;
        let Some(name) = name else {
            let domain = email.rsplit('@').next().unwrap_or_default().to_lowercase();
            return Ok(all.into_values().find(|one| one.domains.contains(&domain)).unwrap_or_default());
        };
        let names = Vec::from_iter(all.keys().cloned()).join(", ");
        all.remove(&name.to_lowercase()).with_context(|| format!("there is no provider \"{name}\"; there are {names}"))
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Server {
    pub host: String,
    pub port: u16,
    /// Whether TLS is there from the start, and not by STARTTLS.
    pub is_implicit: bool,
}

/// Its scheme, its port for TLS from the start, and its port for STARTTLS.
pub struct Protocol(&'static str, u16, u16);

pub const IMAP: Protocol = Protocol("imap", 993, 143);
pub const SMTP: Protocol = Protocol("smtp", 465, 587);

impl Protocol {
    /// From `HOST` or `HOST:PORT`. Where the port doesn't tell, `imaps://` means TLS from the start.
    pub fn server(&self, given: &str) -> Result<Server> {
        let Self(name, implicit_port, starttls_port) = *self;
        let wrong = || format!("\"{given}\" is not a server; give HOST, HOST:PORT or {name}s://HOST:PORT");
        let (scheme, rest) = given.trim().trim_end_matches('/').split_once("://").unwrap_or(("", given.trim()));
        ensure!(["", name, &format!("{name}s")].contains(&scheme), wrong());
        let (host, port) = match rest.rsplit_once(':').filter(|_| !rest.ends_with(']')) {
            Some((host, port)) => (host, port.parse().ok().filter(|&port| port > 0).with_context(wrong)?),
            None => (rest, if scheme == name { starttls_port } else { implicit_port }),
        };
        let is_name = !host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c));
        let host = host.trim_start_matches('[').trim_end_matches(']');
        ensure!(is_name || host.parse::<std::net::Ipv6Addr>().is_ok(), wrong());
        let is_implicit = if scheme.is_empty() { port == implicit_port } else { scheme != name };
        Ok(Server { host: host.to_lowercase(), port, is_implicit })
    }
}

/// The host of a CalDAV or CardDAV address that a password may be sent to.
pub fn dav_host(url: &str) -> Result<String> {
    ensure!(!url.split('/').nth(2).is_some_and(|site| site.contains('@')), "a URL must hold no name or password");
    let wrong = || format!("\"{url}\" is not a URL such as https://dav.example.com/");
    let parsed: ureq::http::Uri = url.parse().ok().with_context(wrong)?;
    let (scheme, host) = parsed.scheme_str().zip(parsed.host()).with_context(wrong)?;
    let is_local = ["localhost", "127.0.0.1", "[::1]"].contains(&host);
    ensure!(scheme == "https" || (scheme == "http" && is_local), "{url} must start with https://");
    Ok(host.trim_matches(['[', ']']).to_lowercase())
}
