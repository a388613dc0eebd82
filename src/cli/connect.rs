//! `attendant connect`.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::sync::Progress;
use super::{Flags, ask};
use crate::store::{self, Account, IMAP, Provider, SMTP, Secret};

#[derive(Debug, clap::Args)]
pub struct Connect {
    /// Your mail address
    address: String,
    /// Your name, for the mail that you send
    #[arg(long)]
    name: Option<String>,
    /// Who hosts it, if the address doesn't tell: gmail, microsoft365, fastmail, icloud, ...
    #[arg(long, value_name = "NAME")]
    provider: Option<String>,
    /// The IMAP server: HOST, HOST:PORT, or imaps://HOST:PORT for TLS from the start on a port other than 993
    #[arg(long, value_name = "SERVER")]
    imap: Option<String>,
    /// The SMTP server, likewise with smtps:// and 465; "none" sets up no sending
    #[arg(long, value_name = "SERVER")]
    smtp: Option<String>,
    /// The calendars' server, or "none"
    #[arg(long, value_name = "URL")]
    caldav: Option<String>,
    /// The contacts' server, or "none"
    #[arg(long, value_name = "URL")]
    carddav: Option<String>,
    /// Your name on the servers [default: your address]
    #[arg(long)]
    user: Option<String>,
    /// A shell command that prints your password, such as "pass show mail"
    #[arg(long, value_name = "COMMAND", conflicts_with = "token_command")]
    password_command: Option<String>,
    /// A shell command that prints an OAuth access token, to log in with XOAUTH2
    #[arg(long, value_name = "COMMAND")]
    token_command: Option<String>,
    /// Trust only the certificates in this PEM file, such as the mail server's self-signed one
    #[arg(long, value_name = "FILE")]
    pin: Option<PathBuf>,
    /// Your name for calendars and contacts, if it is another
    #[arg(long, value_name = "USER")]
    dav_user: Option<String>,
    /// Likewise, the command for your password there
    #[arg(long, value_name = "COMMAND")]
    dav_password_command: Option<String>,
    /// Likewise, that server's certificate [default: --pin, if it is the IMAP server's host]
    #[arg(long, value_name = "FILE")]
    dav_pin: Option<PathBuf>,
    /// Switch a home that is set up for other mail, keeping its config.toml as config.toml.old
    #[arg(long)]
    force: bool,
}

fn given_or(given: Option<String>, question: &str) -> Result<Option<String>> {
    given.map_or_else(|| ask(question), |given| Ok(Some(given)))
}

impl Connect {
    pub fn run(self, flags: &Flags) -> Result<()> {
        let (home, replaces) = (flags.home()?, self.force);
        let account = self.account()?;
        let (folder, mut progress) = (home.join(account.folder()), Progress::default());
        let (mut counted, mut count) = (Instant::now(), 0);
        store::connect(&home, &account, replaces, &mut |step| {
            if counted.elapsed() > Duration::from_secs(1) {
                (count, counted) = (items_in(&folder), Instant::now());
            }
            progress.show(&step.to_string(), &format!("{count} items so far"));
        })?;
        drop(progress);
        super::print(&format!("Connected {}. `attendant sync` syncs again.", account.email))?;
        super::setup::doctor(flags)
    }

    /// From the flags, then what is known of the provider, then the user's answers.
    fn account(self) -> Result<Account> {
        let provider = Provider::find(self.provider.as_deref(), &self.address)?;
        provider.note.as_deref().map_or(Ok(()), super::print)?;
        let name = given_or(self.name, "Your name, as others should see it")?;
        // Whoever names the mail server, or has a known one, has named all that there are.
        let (imap, smtp) = (self.imap.or(provider.imap), self.smtp.or(provider.smtp));
        let is_known = imap.is_some();
        let optional = |given: Option<String>, what: &str| -> Result<_> {
            let answer = if is_known { given } else { given_or(given, &format!("{what}, or Enter for none"))? };
            Ok(answer.filter(|answer| answer != "none"))
        };
        let imap = given_or(imap, "IMAP server, as HOST or HOST:PORT")?;
        let imap = IMAP.server(&imap.context("the address doesn't tell who hosts it; give --imap or --provider")?)?;
        let smtp = optional(smtp, "SMTP server")?.map(|smtp| SMTP.server(&smtp)).transpose()?;
        let caldav = optional(self.caldav.or(provider.caldav), "CalDAV URL")?;
        let carddav = optional(self.carddav.or(provider.carddav), "CardDAV URL")?;
        let pin = match self.pin {
            None => optional(None, "A self-signed certificate to pin, as a PEM file")?.map(PathBuf::from),
            given => given,
        };
        let secret = match (self.token_command, self.password_command) {
            (token, password) if token.is_some() || provider.needs_token => {
                ensure!(password.is_none(), "this provider takes no password; give --token-command");
                let command = given_or(token, "A command that prints an access token")?;
                Secret::Token(command.context("give --token-command, with a command that prints an access token")?)
            }
            (_, password) => {
                let question = "A command that prints your password, such as `pass show mail` (not the password)";
                let command = given_or(password, question)?;
                Secret::Password(command.context("give --password-command, such as \"pass show mail\"")?)
            }
        };
        Ok(Account {
            user: self.user.unwrap_or_else(|| self.address.clone()),
            email: self.address,
            name,
            secret,
            imap,
            smtp,
            files_sent: provider.files_sent,
            pin,
            caldav,
            carddav,
            dav_user: self.dav_user,
            dav_password_command: self.dav_password_command,
            dav_pin: self.dav_pin,
        })
    }
}

/// The messages, events and cards at or under a folder.
fn items_in(folder: &Path) -> usize {
    let is_maildir = folder.ends_with("cur") || folder.ends_with("new");
    let count = |entry: std::fs::DirEntry| match entry.file_type() {
        Ok(kind) if kind.is_dir() => items_in(&entry.path()),
        _ => usize::from(is_maildir || entry.path().extension().is_some_and(|end| end == "ics" || end == "vcf")),
    };
    folder.read_dir().into_iter().flatten().flatten().map(count).sum()
}
