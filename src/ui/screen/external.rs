//! A draft in the user's own editor. What they change there comes back as a program, which shows the draft again.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use super::prompt::quoted;
use crate::execute::Draft;
use crate::language::{self, Expr};
use crate::world::{Address, Attachment};

/// A draft as a file: a line for each header, an empty one, and the text.
#[derive(Debug, Default, PartialEq)]
struct Form {
    /// To, Cc and Bcc.
    recipients: [Vec<String>; 3],
    subject: String,
    attachments: Vec<String>,
    body: String,
}

impl Form {
    fn of(draft: &Draft) -> Self {
        let emails = |list: &Vec<Address>| list.iter().map(|address| address.email.clone()).collect();
        Self {
            recipients: [&draft.to, &draft.cc, &draft.bcc].map(emails),
            subject: draft.subject.trim().to_owned(),
            attachments: draft
                .attachments
                .iter()
                .map(Attachment::name)
                .map(|name| crate::ui::text::one_line(name.trim()))
                .collect(),
            body: draft.body.trim().to_owned(),
        }
    }

    fn text(&self) -> String {
        let [to, cc, bcc] = self.recipients.each_ref().map(|list| list.join(", "));
        let files = String::from_iter(self.attachments.iter().map(|name| format!("Attach: {name}\n")));
        format!("To: {to}\nCc: {cc}\nBcc: {bcc}\nSubject: {}\n{files}Attach: \n\n{}\n", self.subject, self.body)
    }

    fn read(text: &str) -> Result<Self> {
        let (mut form, text) = (Self::default(), text.trim_start_matches('\u{feff}').replace("\r\n", "\n"));
        ensure!(!text.trim().is_empty(), "the file is empty");
        let mut lines = text.trim_start().split('\n');
        for line in lines.by_ref().take_while(|line| !line.trim().is_empty()) {
            let (name, value) = line.split_once(':').unwrap_or_default();
            let (name, value) = (name.trim().to_lowercase(), value.trim().to_owned());
            match ["to", "cc", "bcc"].iter().position(|field| *field == name) {
                Some(field) => form.recipients[field].extend(recipients(&value)),
                None if name == "subject" => form.subject = value,
                None if name == "attach" => form.attachments.extend(Some(value).filter(|name| !name.is_empty())),
                None => bail!(
                    "\"{line:.40}\" is not To, Cc, Bcc, Subject or Attach, and the text starts after an empty line"
                ),
            }
        }
        Ok(Self { body: Vec::from_iter(lines).join("\n").trim().to_owned(), ..form })
    }

    /// The program that makes this into `new`.
    fn changes(&self, new: &Self) -> Result<Expr> {
        let only_in = |form: &str, one: &[String], other: &[String]| {
            String::from_iter(
                one.iter().filter(|name| !other.contains(name)).map(|name| format!(" ({form} {})", quoted(name))),
            )
        };
        let mut fields = only_in("without", &self.recipients.concat(), &new.recipients.concat());
        for (at, form) in ["with", "cc", "bcc"].into_iter().enumerate() {
            fields += &only_in(form, &new.recipients[at], &self.recipients[at]);
        }
        fields += &only_in("detach", &self.attachments, &new.attachments);
        fields += &only_in("attach", &new.attachments, &self.attachments);
        match &new.subject {
            same if *same == self.subject => {}
            none if none.is_empty() => fields += " (clear the-subject)",
            subject => fields += &format!(" (subject {})", quoted(subject)),
        }
        if new.body != self.body {
            fields += &format!(" (body {})", quoted(&new.body));
        }
        Ok(language::program(&if fields.is_empty() {
            "(show draft)".into()
        } else {
            format!("(change draft{fields})")
        })?)
    }
}

/// Of `"Chen, Dan" <dan@example.com>; mum`, the address and the name.
fn recipients(list: &str) -> Vec<String> {
    let mut is_quoted = false;
    let parts = list.split(|c| {
        is_quoted ^= c == '"';
        !is_quoted && matches!(c, ',' | ';')
    });
    let address =
        |part: &str| part.rsplit_once('<').map_or(part, |(_, rest)| rest).trim().trim_end_matches('>').to_owned();
    parts.map(address).filter(|part| !part.is_empty()).collect()
}

/// Lets the user edit the draft, with `typed` for its text if there is any, and gives `run` their changes. If either
/// fails, what they wrote stays in a file that the error names.
pub fn edit(draft: &Draft, typed: &str, run: impl FnOnce(Expr) -> Result<()>) -> Result<()> {
    let file = tempfile::Builder::new().prefix("attendant-").suffix(".eml").tempfile()?.into_temp_path();
    let old = Form::of(draft);
    fs::write(
        &file,
        if typed.is_empty() { old.text() } else { Form { body: typed.into(), ..Form::of(draft) }.text() },
    )?;
    let set = ["VISUAL", "EDITOR"]
        .into_iter()
        .filter_map(|name| std::env::var(name).ok())
        .find(|editor| !editor.trim().is_empty());
    let editor = set.unwrap_or_else(|| if cfg!(windows) { "notepad" } else { "vi" }.into());
    // As for git, the variable is a shell command, and the file is an argument to it.
    let mut command = Command::new(if cfg!(windows) { &editor } else { "sh" });
    if !cfg!(windows) {
        command.args(["-c", &format!("{editor} \"$1\""), "sh"]);
    }
    let mut changes = || {
        let status = command.arg(&file).status().with_context(|| format!("can't start {editor}"))?;
        ensure!(status.success(), "{editor} failed ({status})");
        old.changes(&Form::read(&fs::read_to_string(&file).context("can't read the file as UTF-8 text")?)?)
    };
    match changes().context("The draft is as it was").and_then(run) {
        Err(error) if fs::read(&file).is_ok_and(|bytes| !bytes.is_empty() && bytes != old.text().as_bytes()) => {
            bail!("{error:#}. What you wrote is in {}", file.keep()?.display())
        }
        result => result,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_was_edited_becomes_the_program() {
        let old = Form::read("To: a@x.org, b@x.org\nSubject: Hi\nAttach: one.pdf\n\nText\n").unwrap();
        assert_eq!(Form::read(&old.text()).unwrap(), old);
        let changes = |text: &str| old.changes(&Form::read(text).unwrap()).unwrap().to_string();
        assert_eq!(changes(&old.text()), "(show draft)");
        assert_eq!(
            changes("\u{feff}to: \"Lee, A\" <a@x.org>\r\nBcc: mum\r\nSubject: Hi\r\n\r\nTo: \"you\"\r\n\r\nBye"),
            r#"(change draft (without "b@x.org") (body "To: \"you\"\n\nBye") (bcc "mum") (detach "one.pdf"))"#
        );
        assert!(Form::read("To: a@x.org\nDear Ana,\n").unwrap_err().to_string().contains("Dear Ana"));
    }
}
