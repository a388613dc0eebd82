//! What mbsync and vdirsyncer are told of an account.
//!
//! Both run in the account's folder and all paths start there, so a copy of the home syncs the copy.

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::{Account, Secret};
use crate::store::sending::Pin;
use crate::store::sync::REMARK;
use crate::store::{CALENDAR, CONTACTS, MAIL, disk};

pub const MBSYNC: &str = "mbsyncrc";
pub const VDIRSYNCER: &str = "vdirsyncer.conf";
pub const PIN: &str = "pinned.pem";
const MAIL_SECRET: &str = "mail-secret.sh";
const DAV_SECRET: &str = "dav-secret.sh";
const CONFLICT: &str = "conflict.sh";
const HEAD: &str = "# Written by `attendant connect`, which writes it anew each time.\n";

/// Each file's name and content.
pub fn files(account: &Account, folder: &Path) -> Result<Vec<(&'static str, Vec<u8>)>> {
    let mut texts = vec![(MBSYNC, mbsync(account)), (MAIL_SECRET, first_line_of(account.secret.command()))];
    if let Some(command) = account.dav_secret() {
        texts.push((VDIRSYNCER, vdirsyncer(account)?));
        texts.push((DAV_SECRET, first_line_of(command)));
        texts.push((CONFLICT, conflict(folder)));
    }
    let texts = texts.into_iter().map(|(name, text)| (name, format!("{HEAD}{text}").into_bytes()));
    Ok(texts.chain(account.pin.as_deref().map(disk::read).transpose()?.map(|pem| (PIN, pem))).collect())
}

fn for_shell(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// A password manager may print more lines, which vdirsyncer would take for part of the password. It would also
/// tidy each word of the command as if it were a path.
fn first_line_of(command: &str) -> String {
    format!("secret=$(sh -c {}) || exit\nprintf '%s\\n' \"$secret\" | head -n 1\n", for_shell(command))
}

/// vdirsyncer runs this with our version of an item and the server's, and would otherwise fail until one is removed.
fn conflict(folder: &Path) -> String {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let remark = format!(
        "{REMARK}an event or a card was changed both here and on the server. The server's version stands, and yours is \
         kept in the home as {}/{name}/",
        super::FOLDER
    );
    format!(
        "set -e\nmkdir -p conflicts\nkept=$(mktemp conflicts/XXXXXX)\ncat \"$1\" > \"$kept\"\ncat \"$2\" > \"$1\"\n\
         printf '%s%s\\n' {} \"$kept\" >&2\n",
        for_shell(&remark)
    )
}

fn mbsync(account: &Account) -> String {
    let quoted = |text: &str| format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\""));
    let (host, port, user) = (&account.imap.host, account.imap.port, quoted(&account.user));
    // Version 1.5 prefers TLSType, which 1.4 does not know.
    let security = if account.imap.is_implicit { "IMAPS" } else { "STARTTLS" };
    // Left to choose, it would offer a password as a token wherever that plugin is installed.
    let mechanisms = if matches!(account.secret, Secret::Token(_)) { "XOAUTH2" } else { "PLAIN LOGIN" };
    let pin = account.pin.as_ref().map(|_| format!("SystemCertificates no\nCertificateFile {PIN}\n"));
    let pin = pin.unwrap_or_default();
    // These show mail that is in other folders too.
    let views = ["[Gmail]", "[Google Mail]"].map(|root| format!("\"!{root}/Important\" \"!{root}/Starred\"")).join(" ");
    format!(
        "IMAPStore far\nHost {host}\nPort {port}\nUser {user}\nPassCmd \"sh {MAIL_SECRET}\"\nAuthMechs {mechanisms}\n\
         SSLType {security}\n{pin}Timeout 60\n\n\
         MaildirStore near\nPath {MAIL}/\nInbox {MAIL}/INBOX\nSubFolders Verbatim\n\n\
         Channel all\nFar :far:\nNear :near:\nPatterns * {views}\nCreate Both\nExpunge Both\nCopyArrivalDate yes\n\
         SyncState *\n"
    )
}

fn vdirsyncer(account: &Account) -> Result<String> {
    let mut text = "[general]\nstatus_path = \"status\"\n".to_owned();
    let pairs = [(CALENDAR, &account.caldav, "caldav", ".ics"), (CONTACTS, &account.carddav, "carddav", ".vcf")];
    for (name, url, kind, ending) in pairs {
        let Some(url) = url else { continue };
        text += &format!(
            "\n[pair {name}]\na = \"{name}_here\"\nb = \"{name}_server\"\ncollections = [\"from b\"]\n\
             metadata = [\"displayname\"]\nconflict_resolution = [\"command\", \"sh\", \"{CONFLICT}\"]\n\n\
             [storage {name}_here]\ntype = \"filesystem\"\npath = \"{name}\"\nfileext = \"{ending}\"\n\n\
             [storage {name}_server]\ntype = \"{kind}\"\nurl = {}\nusername = {}\n\
             password.fetch = [\"command\", \"sh\", \"{DAV_SECRET}\"]\n",
            json!(url),
            json!(account.dav_user.as_ref().unwrap_or(&account.user))
        );
        if let Some(file) = account.pin_for(url)? {
            text += &format!("verify_fingerprint = \"{}\"\n", Pin::read(file)?.fingerprint());
        }
    }
    Ok(text)
}
