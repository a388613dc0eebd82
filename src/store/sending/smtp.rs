//! Sending by SMTP, always over TLS with a checked certificate.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use jiff::Timestamp;
use lettre::address::Envelope;
use lettre::transport::smtp::authentication::{Credentials, DEFAULT_MECHANISMS};
use lettre::transport::smtp::client::{Certificate, SmtpConnection, TlsParameters};
use lettre::transport::smtp::extension::ClientId;
use serde::Deserialize;

use super::Failure;
use super::command::Line;
use crate::store::{disk, mail};

const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Security {
    Implicit,
    StartTls,
}

#[derive(Debug, Clone)]
pub struct Smtp {
    pub host: String,
    pub port: u16,
    pub security: Security,
    /// An authority to trust besides the system's.
    pub certificate: Option<PathBuf>,
    /// The user's name there, and the command that prints their password.
    pub login: Option<(String, Line)>,
}

/// lettre's errors repeat their causes in their own text, so only that is kept.
fn flat(error: lettre::transport::smtp::Error) -> anyhow::Error {
    anyhow!("{error}")
}

impl Smtp {
    pub fn check(&self) -> Result<String> {
        _ = self.connect()?.quit();
        let login = self.login.as_ref().map(|(user, _)| format!(", logged in as {user}"));
        Ok(format!("through {}:{} over TLS{}", self.host, self.port, login.unwrap_or_default()))
    }

    pub(super) fn send(&self, file: &Path) -> Result<(), Failure> {
        let (envelope, content) = prepare(file).map_err(Failure::Refused)?;
        let mut connection = self.connect().map_err(Failure::Refused)?;
        connection.send(&envelope, content.as_bytes()).map_err(|error| {
            // A line that drops may have dropped just after the server took the message.
            let is_refusal = error.is_permanent() || error.is_transient() || error.is_client();
            let error = flat(error).context(format!("{} did not take it", self.host));
            if is_refusal { Failure::Refused(error) } else { Failure::Unsure(error) }
        })?;
        _ = connection.quit();
        Ok(())
    }

    fn connect(&self) -> Result<SmtpConnection> {
        let login =
            self.login.as_ref().map(|(user, line)| line.password().map(|word| Credentials::new(user.clone(), word)));
        let login = login.transpose().context("the password command failed")?;
        let mut tls = TlsParameters::builder(self.host.clone());
        if let Some(path) = &self.certificate {
            let certificate = disk::read(path).and_then(|pem| Certificate::from_pem(&pem).map_err(flat));
            tls = tls.add_root_certificate(certificate.with_context(|| format!("can't use {}", path.display()))?);
        }
        let open = || {
            let (tls, name) = (tls.build()?, ClientId::default());
            let implicit = (self.security == Security::Implicit).then_some(&tls);
            let mut connection =
                SmtpConnection::connect((self.host.as_str(), self.port), Some(PATIENCE), &name, implicit, None)?;
            if implicit.is_none() {
                connection.starttls(&tls, &name)?;
            }
            Ok(connection)
        };
        let mut connection =
            open().map_err(flat).with_context(|| format!("can't reach {}:{}", self.host, self.port))?;
        if let Some(login) = login {
            let outcome = connection.auth(DEFAULT_MECHANISMS, &login);
            outcome.map_err(flat).with_context(|| format!("can't log in to {}", self.host))?;
        }
        Ok(connection)
    }
}

/// Who the message in a file is from and for, and its text with the line ends of the wire.
fn prepare(file: &Path) -> Result<(Envelope, String)> {
    let bytes = disk::read(file)?;
    let message = mail::read(&bytes, Timestamp::now)?;
    let address = |email: &String| email.parse().with_context(|| format!("SMTP does not allow the address {email}"));
    let to = message.to.iter().chain(&message.cc).map(|one| address(&one.email)).collect::<Result<_>>()?;
    Ok((Envelope::new(Some(address(&message.from.email)?), to)?, String::from_utf8(bytes)?.replace('\n', "\r\n")))
}
