//! Sending by SMTP, always over TLS with a certificate that is checked or pinned.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use jiff::Timestamp;
use lettre::address::Envelope;
use lettre::transport::smtp::Error;
use lettre::transport::smtp::authentication::{Credentials, DEFAULT_MECHANISMS, Mechanism};
use lettre::transport::smtp::client::{Certificate, SmtpConnection, TlsParameters};
use lettre::transport::smtp::commands::{Data, Mail, Rcpt};
use lettre::transport::smtp::extension::{ClientId, Extension, MailBodyParameter, MailParameter};
use serde::Deserialize;

use super::command::Line;
use super::{Failure, Pin};
use crate::store::{disk, mail};

const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Security {
    Implicit,
    StartTls,
}

#[derive(Debug, Clone)]
pub struct Login {
    pub user: String,
    /// Prints the password or the token.
    pub command: Line,
    pub is_token: bool,
}

#[derive(Debug, Clone)]
pub struct Smtp {
    pub host: String,
    pub port: u16,
    pub security: Security,
    /// An authority to trust besides the system's.
    pub certificate: Option<PathBuf>,
    /// The only certificates to trust.
    pub pin: Option<PathBuf>,
    pub login: Option<Login>,
}

/// lettre's errors repeat their causes in their own text, so only that is kept.
fn flat(error: Error) -> anyhow::Error {
    anyhow!("{error}")
}

/// For what goes wrong before the message itself is on the line. A 4xx reply and a network that is down may pass.
fn not_taken(error: Error, context: String) -> Failure {
    let network = std::error::Error::source(&error).and_then(|cause| cause.downcast_ref::<std::io::Error>());
    // rustls reports a bad certificate as invalid data.
    let is_lasting = network.is_some_and(|cause| cause.kind() == ErrorKind::InvalidData)
        || error.is_permanent()
        || error.is_client()
        || error.is_tls();
    let error = flat(error).context(context);
    if is_lasting { Failure::Refused(error) } else { Failure::Deferred(error) }
}

impl Smtp {
    pub fn check(&self) -> Result<String> {
        _ = self.connect().map_err(Failure::into_error)?.quit();
        let login = self.login.as_ref().map(|login| format!(", logged in as {}", login.user));
        Ok(format!("through {}:{} over TLS{}", self.host, self.port, login.unwrap_or_default()))
    }

    /// The message goes to all of its recipients or to none.
    pub(super) fn send(&self, file: &Path) -> Result<(), Failure> {
        let (envelope, content) = prepare(file).map_err(Failure::Refused)?;
        let mut connection = self.connect()?;
        let outcome = self.hand_over(&mut connection, &envelope, &content);
        connection.abort();
        outcome
    }

    /// Command by command, since lettre's own `send` does not say which recipient was refused.
    fn hand_over(&self, connection: &mut SmtpConnection, envelope: &Envelope, content: &[u8]) -> Result<(), Failure> {
        let context = || format!("{} did not take it", self.host);
        let options = self.options(connection, envelope, content).map_err(Failure::Refused)?;
        connection
            .command(Mail::new(envelope.from().cloned(), options))
            .map_err(|error| not_taken(error, context()))?;
        let (mut refusals, mut is_lasting) = (Vec::new(), false);
        for recipient in envelope.to() {
            match connection.command(Rcpt::new(recipient.clone(), Vec::new())) {
                Ok(_) => {}
                Err(error) if error.status().is_some() => {
                    is_lasting |= error.is_permanent();
                    refusals.push(format!("{recipient} ({error})"));
                }
                Err(_) if !refusals.is_empty() => break,
                Err(error) => return Err(not_taken(error, context())),
            }
        }
        if !refusals.is_empty() {
            let error = anyhow!("{} refused {}", self.host, refusals.join(" and "));
            return Err(if is_lasting { Failure::Refused(error) } else { Failure::Deferred(error) });
        }
        let out_of_step = |code| anyhow!("{} gave the unexpected reply {code}", self.host);
        let ready = connection.command(Data).map_err(|error| not_taken(error, context()))?;
        if !ready.has_code(354) {
            return Err(Failure::Refused(out_of_step(ready.code())));
        }
        match connection.message(content) {
            Ok(taken) if taken.has_code(250) => Ok(()),
            Ok(other) => Err(Failure::Unsure(out_of_step(other.code()))),
            Err(error) if error.status().is_some() => Err(not_taken(error, context())),
            // A line that drops may have dropped just after the server took the message.
            Err(error) => Err(Failure::Unsure(flat(error).context(format!("{} did not answer", self.host)))),
        }
    }

    fn options(&self, connection: &SmtpConnection, envelope: &Envelope, content: &[u8]) -> Result<Vec<MailParameter>> {
        let mut addresses = envelope.to().iter().chain(envelope.from());
        let needs = [
            (addresses.any(|one| !one.to_string().is_ascii()), Extension::SmtpUtfEight, MailParameter::SmtpUtfEight),
            (!content.is_ascii(), Extension::EightBitMime, MailParameter::Body(MailBodyParameter::EightBitMime)),
        ];
        let mut options = Vec::new();
        for (_, extension, option) in needs.into_iter().filter(|(is_needed, ..)| *is_needed) {
            let is_offered = connection.server_info().supports_feature(extension);
            ensure!(is_offered, "{} takes only ASCII, since it lacks {extension}", self.host);
            options.push(option);
        }
        Ok(options)
    }

    fn tls(&self) -> Result<(TlsParameters, Option<Pin>)> {
        let pin = self.pin.as_deref().map(Pin::read).transpose()?;
        // The server must still prove that it has the key of the certificate that it shows.
        let mut tls = TlsParameters::builder(self.host.clone())
            .dangerous_accept_invalid_certs(pin.is_some())
            .dangerous_accept_invalid_hostnames(pin.is_some());
        if let Some(path) = &self.certificate {
            let certificate = disk::read(path).and_then(|pem| Certificate::from_pem(&pem).map_err(flat));
            tls = tls.add_root_certificate(certificate.with_context(|| format!("can't use {}", path.display()))?);
        }
        Ok((tls.build().map_err(flat)?, pin))
    }

    fn connect(&self) -> Result<SmtpConnection, Failure> {
        let credentials = |login: &Login| {
            let kind = if login.is_token { "token" } else { "password" };
            let secret = login.command.secret_in(None).with_context(|| format!("the {kind} command failed"))?;
            let mechanisms = if login.is_token { &[Mechanism::Xoauth2] } else { DEFAULT_MECHANISMS };
            Ok((mechanisms, Credentials::new(login.user.clone(), secret)))
        };
        let login = self.login.as_ref().map(credentials).transpose().map_err(Failure::Refused)?;
        let (tls, pin) = self.tls().map_err(Failure::Refused)?;
        let (name, implicit) = (ClientId::default(), (self.security == Security::Implicit).then_some(&tls));
        let unreachable = || format!("can't reach {}:{}", self.host, self.port);
        let open = || {
            let mut connection =
                SmtpConnection::connect((self.host.as_str(), self.port), Some(PATIENCE), &name, implicit, None)?;
            if implicit.is_none() {
                connection.starttls(&tls, &name)?;
            }
            Ok(connection)
        };
        let mut connection = open().map_err(|error| not_taken(error, unreachable()))?;
        if let Some(pin) = pin {
            let checked = connection.peer_certificate().map_err(flat).and_then(|shown| pin.check(&shown));
            checked.with_context(unreachable).map_err(Failure::Refused)?;
        }
        if let Some((mechanisms, credentials)) = login {
            let context = format!("can't log in to {}", self.host);
            connection.auth(mechanisms, &credentials).map_err(|error| match error.to_string() {
                // That is how XOAUTH2 says no.
                said if said.contains("does not expect a challenge") => {
                    Failure::Refused(anyhow!("{context}: it refused the token"))
                }
                _ => not_taken(error, context),
            })?;
        }
        Ok(connection)
    }
}

/// Who the message in a file is from and for, and its text with the line ends of the wire.
fn prepare(file: &Path) -> Result<(Envelope, Vec<u8>)> {
    let bytes = disk::read(file)?;
    let message = mail::read(&bytes, Timestamp::now)?;
    let address = |email: &String| email.parse().with_context(|| format!("SMTP does not allow the address {email}"));
    let to = message.recipients().map(|one| address(&one.email)).collect::<Result<_>>()?;
    let content = String::from_utf8(mail::without_bcc(&bytes))?.replace('\n', "\r\n").into_bytes();
    Ok((Envelope::new(Some(address(&message.from.email)?), to)?, content))
}
