//! Mail that leaves the machine: the `[send]` table of the settings, its transports, and the outbox.

mod command;
mod courier;
mod outbox;
mod pin;
mod review;
mod smtp;
mod waiting;

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use serde::Deserialize;

pub use self::command::Line;
pub use self::courier::Courier;
pub use self::outbox::{FOLDER, Outbox, check_undo};
pub use self::pin::Pin;
pub use self::review::Review;
use self::smtp::{Login, Security, Smtp};
pub use self::waiting::{STALE, home_mark, stranded};
use super::locations;

const DELAY: u64 = 5;
const MAX_DELAY: u64 = 600;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SendTable {
    command: Option<Line>,
    smtp: Option<String>,
    port: Option<u16>,
    tls: Option<Security>,
    certificate: Option<String>,
    pin: Option<String>,
    user: Option<String>,
    password_command: Option<Line>,
    token_command: Option<Line>,
    delay: Option<u64>,
    file_in_sent: Option<bool>,
}

#[derive(Debug, Clone)]
enum Transport {
    Sendmail(Line),
    Smtp(Smtp),
}

#[derive(Debug, Clone)]
pub struct Sending {
    transport: Transport,
    pub delay: Duration,
    /// Off for servers that keep a copy themselves.
    file_in_sent: bool,
}

/// Why a message was not handed over.
#[derive(Debug)]
enum Failure {
    /// It certainly did not go.
    Refused(anyhow::Error),
    /// It did not go, but may if it is tried again.
    Deferred(anyhow::Error),
    /// It may have gone.
    Unsure(anyhow::Error),
}

impl Failure {
    fn into_error(self) -> anyhow::Error {
        let (Self::Refused(error) | Self::Deferred(error) | Self::Unsure(error)) = self;
        error
    }
}

impl SendTable {
    pub fn sending(self, home: &Path, email: &str) -> Result<Sending> {
        let transport = match (self.command, self.smtp) {
            (Some(line), None) => Transport::Sendmail(line),
            (None, Some(host)) => {
                let is_token = self.token_command.is_some();
                ensure!(!is_token || self.password_command.is_none(), "give `password_command` or `token_command`");
                let command = self.password_command.or(self.token_command);
                ensure!(self.user.is_none() || command.is_some(), "`user` needs a `password_command`");
                ensure!(self.pin.is_none() || self.certificate.is_none(), "give `pin` or `certificate`, not both");
                let user = self.user.unwrap_or_else(|| email.to_owned());
                let usual = if matches!(self.port, None | Some(465)) { Security::Implicit } else { Security::StartTls };
                let security = self.tls.unwrap_or(usual);
                Transport::Smtp(Smtp {
                    host,
                    port: self.port.unwrap_or(if security == Security::Implicit { 465 } else { 587 }),
                    security,
                    certificate: self.certificate.map(|path| locations::resolve(&path, home)).transpose()?,
                    pin: self.pin.map(|path| locations::resolve(&path, home)).transpose()?,
                    login: command.map(|command| Login { user, command, is_token }),
                })
            }
            _ => bail!("it needs either `command` or `smtp`"),
        };
        let delay = self.delay.unwrap_or(DELAY);
        ensure!(delay <= MAX_DELAY, "`delay` must be at most {MAX_DELAY} seconds");
        Ok(Sending { transport, delay: Duration::from_secs(delay), file_in_sent: self.file_in_sent.unwrap_or(true) })
    }
}

impl Sending {
    /// Tries all that can be tried without sending, and says what works.
    pub fn check(&self) -> Result<String> {
        match &self.transport {
            Transport::Sendmail(line) => Ok(format!("through {}", line.find()?.display())),
            Transport::Smtp(smtp) => smtp.check(),
        }
    }

    fn send(&self, file: &Path) -> Result<(), Failure> {
        match &self.transport {
            Transport::Sendmail(line) => line.sendmail(file),
            Transport::Smtp(smtp) => smtp.send(file),
        }
    }
}
