//! `attendant init` and `attendant doctor`.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::Flags;
use crate::store::{self, Setup, Verdict};

#[derive(Debug, clap::Args)]
pub struct Init {
    /// Your address
    #[arg(long, value_name = "ADDRESS")]
    email: String,
    /// Your name, for the mail that you send
    #[arg(long)]
    name: Option<String>,
    /// A Maildir++, or a folder of Maildirs with an INBOX [default: "mail" in the home]
    #[arg(long, value_name = "DIR")]
    mail: Option<PathBuf>,
    /// A folder of .ics files, or of such folders; may be repeated, and new events go in the first
    #[arg(long, value_name = "DIR")]
    calendar: Vec<PathBuf>,
    /// Likewise, of .vcf files
    #[arg(long, value_name = "DIR")]
    contacts: Vec<PathBuf>,
    /// Send with this sendmail command, such as "msmtp"
    #[arg(long, value_name = "COMMAND", conflicts_with = "smtp")]
    sendmail: Option<String>,
    /// Send through this SMTP server, over TLS
    #[arg(long, value_name = "HOST")]
    smtp: Option<String>,
    /// Its port: 465 is TLS from the start, and any other STARTTLS [default: 465]
    #[arg(long, requires = "smtp")]
    port: Option<u16>,
    /// Your name on that server [default: your address]
    #[arg(long, requires = "password_command")]
    user: Option<String>,
    /// A command that prints your password there
    #[arg(long, value_name = "COMMAND", requires = "smtp")]
    password_command: Option<String>,
    /// Replace a config.toml that exists, keeping it as config.toml.old
    #[arg(long)]
    force: bool,
}

impl Init {
    pub fn run(self, flags: &Flags) -> Result<()> {
        let texts = [
            ("command", self.sendmail),
            ("smtp", self.smtp),
            ("user", self.user),
            ("password_command", self.password_command),
        ];
        let texts = texts.into_iter().filter_map(|(key, text)| Some((key.into(), text?.into())));
        let send = texts.chain(self.port.map(|port| ("port".into(), i64::from(port).into()))).collect();
        let Self { email, name, mail, calendar: calendars, contacts, .. } = self;
        let file = store::init(&flags.home()?, Setup { name, email, mail, calendars, contacts, send }, self.force)?;
        super::print(&format!("Wrote {}. `attendant doctor` checks it.", file.display()))
    }
}

pub fn doctor(flags: &Flags) -> Result<()> {
    let findings = store::doctor(&flags.home()?, &flags.clock()?.now(), flags.read_only);
    for (verdict, line) in &findings {
        super::print(&format!("{:8} {line}", format!("{verdict:?}").to_lowercase()))?;
    }
    let errors = findings.iter().filter(|(verdict, _)| *verdict == Verdict::Error).count();
    ensure!(errors == 0, "{errors} of the checks failed");
    Ok(())
}
