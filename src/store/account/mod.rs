//! Connects the home to an account: configures mbsync and vdirsyncer, makes the first sync, and writes the settings.
//!
//! All that belongs to an account lies in a folder of its own, so nothing that was in the home before, such as the mock
//! mail, is ever uploaded.

mod files;
mod provider;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use toml::{Table, Value};

pub use self::provider::{IMAP, Provider, SMTP, Server};
use super::sending::{Line, Pin};
use super::sync::{Extras, Program, Step, Syncing};
use super::{CALENDAR, CONTACTS, MAIL, config, disk, init, text};

pub const FOLDER: &str = "accounts";

/// A shell command that prints it.
#[derive(Debug, Clone)]
pub enum Secret {
    Password(String),
    /// For XOAUTH2.
    Token(String),
}

impl Secret {
    fn command(&self) -> &str {
        let (Self::Password(command) | Self::Token(command)) = self;
        command
    }
}

#[derive(Debug, Clone)]
pub struct Account {
    pub email: String,
    pub name: Option<String>,
    pub user: String,
    pub secret: Secret,
    pub imap: Server,
    pub smtp: Option<Server>,
    /// Whether the server keeps a copy of what is sent through it.
    pub files_sent: bool,
    /// The mail servers' own certificates.
    pub pin: Option<PathBuf>,
    pub caldav: Option<String>,
    pub carddav: Option<String>,
    pub dav_user: Option<String>,
    pub dav_password_command: Option<String>,
    pub dav_pin: Option<PathBuf>,
}

fn shell(command: &str) -> Vec<String> {
    ["sh", "-c", command].map(String::from).into()
}

impl Account {
    fn dav_urls(&self) -> impl Iterator<Item = &String> {
        self.caldav.iter().chain(&self.carddav)
    }

    /// `None` if there is no server to give it to.
    fn dav_secret(&self) -> Option<&str> {
        self.dav_urls().next().map(|_| self.dav_password_command.as_deref().unwrap_or(self.secret.command()))
    }

    fn pin_for(&self, url: &str) -> Result<Option<&Path>> {
        let is_mail_host = provider::dav_host(url)? == self.imap.host;
        Ok(self.dav_pin.as_deref().or(self.pin.as_deref().filter(|_| is_mail_host)))
    }

    /// From the home.
    pub fn folder(&self) -> String {
        let harmless = |c: char| if c.is_alphanumeric() || "@.+-".contains(c) { c } else { '_' };
        format!("{FOLDER}/{}", self.email.to_lowercase().chars().map(harmless).collect::<String>())
    }

    fn programs(&self, folder: &Path) -> Vec<Program> {
        let dav = self.dav_secret().map(|_| Program::Vdirsyncer(folder.join(files::VDIRSYNCER)));
        [Program::Mbsync(folder.join(files::MBSYNC))].into_iter().chain(dav).collect()
    }

    fn check(&self) -> Result<()> {
        text::checked_email(&self.email)?;
        let mut names = [&self.user].into_iter().chain(&self.dav_user);
        ensure!(names.all(|name| !name.is_empty() && !name.contains(char::is_control)), "a user name must be one line");
        self.dav_urls().try_for_each(|url| provider::dav_host(url).map(drop))?;
        self.pin.iter().chain(&self.dav_pin).try_for_each(|file| Pin::read(file).map(drop))?;
        let lacks_password = matches!(self.secret, Secret::Token(_)) && self.dav_password_command.is_none();
        ensure!(
            !lacks_password || self.dav_secret().is_none(),
            "calendars and contacts take a password, not a token; give --dav-password-command"
        );
        let missing = self.programs(Path::new("")).into_iter().filter_map(|program| program.find().err());
        let missing: Vec<_> = missing.map(|error| error.to_string()).collect();
        ensure!(missing.is_empty(), "{}", missing.join("\n"));
        let elsewhere = tempfile::tempdir()?;
        for command in [self.secret.command()].into_iter().chain(self.dav_password_command.as_deref()) {
            let secret = Line::Words(shell(command)).secret_in(Some(elsewhere.path()));
            let secret = secret.context("the command gave no secret (it must work from any folder)")?;
            ensure!(
                !command.contains(&secret),
                "that command holds the secret itself, which would then stand in a file; use one that looks it up, \
                 such as \"pass show mail\""
            );
        }
        Ok(())
    }

    /// Points the settings at the account, and leaves the rest of them as they are.
    fn settle_in(&self, settings: &mut Table, home: &Path, is_new: bool) -> Result<()> {
        let within = |name: &str| format!("{}/{name}", self.folder());
        let main_collection =
            |kind| Some(init::collections(&home.join(within(kind))).first()?.file_name()?.to_str()?.to_owned());
        settings.insert("version".into(), 1.into());
        settings.insert("email".into(), self.email.clone().into());
        settings.extend(self.name.clone().map(|name| ("name".into(), name.into())));

        let mail = table(settings, MAIL)?;
        if mail.insert("path".into(), within(MAIL).into()) != Some(within(MAIL).into()) {
            mail.retain(|key, _| key == "path");
        }
        for (key, name) in init::special_folders(&home.join(within(MAIL))) {
            mail.entry(key).or_insert(name);
        }
        // Without a server for them, the calendars and contacts that the user has stay in use.
        if self.caldav.is_some() || is_new {
            table(settings, CALENDAR)?.insert("paths".into(), vec![within(CALENDAR)].into());
            if let Some(main) = main_collection(CALENDAR) {
                settings.entry("default_calendar").or_insert(main.into());
            }
        }
        if self.carddav.is_some() || is_new {
            let main = main_collection(CONTACTS).map(|name| within(&format!("{CONTACTS}/{name}")));
            table(settings, CONTACTS)?
                .insert("paths".into(), Vec::from_iter(main.into_iter().chain([within(CONTACTS)])).into());
        }

        let sync = table(settings, "sync")?;
        sync.insert("mbsync".into(), within(files::MBSYNC).into());
        sync.extend(self.dav_secret().map(|_| ("vdirsyncer".into(), within(files::VDIRSYNCER).into())));
        let Some(smtp) = &self.smtp else { return Ok(()) };
        let send = table(settings, "send")?;
        send.retain(|key, _| key == "delay");
        let secret = if matches!(self.secret, Secret::Token(_)) { "token_command" } else { "password_command" };
        let keys: [(_, Value); 6] = [
            ("smtp", smtp.host.clone().into()),
            ("port", i64::from(smtp.port).into()),
            ("tls", if smtp.is_implicit { "implicit" } else { "starttls" }.into()),
            ("user", self.user.clone().into()),
            (secret, shell(self.secret.command()).into()),
            ("file_in_sent", (!self.files_sent).into()),
        ];
        let pin = self.pin.as_ref().map(|_| ("pin", within(files::PIN).into()));
        send.extend(keys.into_iter().chain(pin).map(|(key, value)| (key.into(), value)));
        Ok(())
    }
}

fn table<'a>(settings: &'a mut Table, name: &str) -> Result<&'a mut Table> {
    let found = settings.entry(name).or_insert_with(|| Table::new().into()).as_table_mut();
    found.with_context(|| format!("`{name}` in {} must be a table", config::FILE))
}

/// The settings to build on, or `None` if the user has made none.
fn own_settings(home: &Path, account: &Account, replaces: bool) -> Result<Option<Table>> {
    let path = home.join(config::FILE);
    let Some(bytes) = disk::read_if_present(&path)? else { return Ok(None) };
    let settings = text::decode(&text::normalise(&bytes), None).parse::<Table>();
    let settings = settings.with_context(|| format!("can't use {}", path.display()))?;
    if settings == toml::from_slice(super::mock::SETTINGS)? {
        return Ok(None);
    }
    let mail = settings.get(MAIL).and_then(|mail| mail.get("path")?.as_str());
    ensure!(
        replaces || mail == Some(&format!("{}/{MAIL}", account.folder())),
        "{} is set up for other mail; choose another --home, or switch this one with --force",
        path.display()
    );
    Ok(Some(settings))
}

/// Unless the first sync succeeds, all settings stay as they were. What it has fetched is kept for the next try.
pub fn connect(home: &Path, account: &Account, replaces: bool, progress: &mut dyn FnMut(&Step)) -> Result<()> {
    account.check()?;
    let settings = own_settings(home, account, replaces)?;
    let folder = home.join(account.folder());
    [MAIL, CALENDAR, CONTACTS].iter().try_for_each(|name| disk::create_folder(&folder.join(name)))?;
    let mut replaced = Vec::new();
    for (name, content) in files::files(account, &folder)? {
        let path = folder.join(name);
        if let Some(old) = disk::read_if_present(&path)?.filter(|old| *old != content) {
            disk::write(&folder.join(format!("{name}.old")), &old)?;
            replaced.push((path.clone(), old));
        }
        disk::write(&path, &content)?;
    }
    let first = Extras { discover: true, ..Extras::default() };
    let synced = Syncing::new(home, account.programs(&folder)).run(first, &mut |step| {
        progress(step);
        true
    });
    if let Err(error) = synced {
        replaced.iter().try_for_each(|(path, old)| disk::write(path, old))?;
        return Err(error.context("the first sync failed, so no setting has changed"));
    }
    let (is_new, mut settings) = (settings.is_none(), settings.unwrap_or_default());
    account.settle_in(&mut settings, home, is_new)?;
    init::write_settings(home, &settings).map(drop)
}
