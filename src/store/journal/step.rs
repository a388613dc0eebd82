//! One change to one file, and how it is taken back.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use mail_builder::encoders::base64::Base64Encoder;
use mail_parser::decoders::base64::base64_decode;
use serde::{Deserialize, Serialize};

use crate::store::disk;
use crate::store::mail::{self, Flags};

/// A file's bytes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "Written", into = "Written")]
pub struct Content(pub Vec<u8>);

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Written {
    Text(String),
    Encoded {
        base64: String,
    },
    /// As version 1 has what is not text.
    Numbers(Vec<u8>),
}

impl From<Content> for Written {
    fn from(content: Content) -> Self {
        let encoded = |bytes: &[u8]| String::from_utf8(Base64Encoder::new().encode(bytes).ok()?).ok();
        String::from_utf8(content.0).map(Self::Text).unwrap_or_else(|error| {
            encoded(error.as_bytes())
                .map_or_else(|| Self::Numbers(error.into_bytes()), |base64| Self::Encoded { base64 })
        })
    }
}

impl From<Written> for Content {
    fn from(written: Written) -> Self {
        Self(match written {
            Written::Text(text) => text.into_bytes(),
            Written::Encoded { base64 } => base64_decode(base64.as_bytes()).unwrap_or_default(),
            Written::Numbers(bytes) => bytes,
        })
    }
}

/// Paths within the home are relative to it, so that it can be copied. `None` is a file that does not exist.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Step {
    Write {
        path: PathBuf,
        before: Option<Content>,
        after: Option<Content>,
    },
    Move {
        from: PathBuf,
        to: PathBuf,
    },
    /// Makes an empty Maildir, or removes it unless something has been put there.
    Folder {
        path: PathBuf,
        made: bool,
    },
}

impl Step {
    pub fn create(path: PathBuf, bytes: Vec<u8>) -> Self {
        Self::Write { path, before: None, after: Some(Content(bytes)) }
    }

    pub(super) fn within(mut self, home: &Path) -> Self {
        let paths = match &mut self {
            Self::Write { path, .. } | Self::Folder { path, .. } => vec![path],
            Self::Move { from, to } => vec![from, to],
        };
        paths.into_iter().for_each(|path| *path = path.strip_prefix(home).unwrap_or(path).to_owned());
        self
    }

    pub(super) fn inverse(&self) -> Self {
        match self.clone() {
            Self::Write { path, before, after } => Self::Write { path, before: after, after: before },
            Self::Move { from, to } => Self::Move { from: to, to: from },
            Self::Folder { path, made } => Self::Folder { path, made: !made },
        }
    }

    /// The file that the step starts from.
    pub(super) fn subject(&self) -> &Path {
        let (Self::Write { path, .. } | Self::Move { from: path, .. } | Self::Folder { path, .. }) = self;
        path
    }

    /// Whether the files are as the step expects to find them.
    pub(super) fn fits(&self, home: &Path) -> bool {
        match self {
            Self::Write { path, before: None, .. } => home.join(path).symlink_metadata().is_err(),
            Self::Write { path, before: Some(content), .. } => {
                disk::read(&home.join(path)).is_ok_and(|found| found == content.0)
            }
            Self::Move { from, to } => home.join(from).exists() && !home.join(to).exists(),
            Self::Folder { .. } => true,
        }
    }

    pub(super) fn take(&self, home: &Path) -> Result<()> {
        match self {
            Self::Write { path, after: Some(content), .. } => disk::write(&home.join(path), &content.0),
            Self::Write { path, after: None, .. } => disk::remove(&home.join(path)),
            Self::Move { from, to } => disk::rename(&home.join(from), &home.join(to)),
            Self::Folder { path, made: true } => {
                disk::MAILDIR.iter().try_for_each(|name| disk::create_folder(&home.join(path).join(name)))
            }
            Self::Folder { path, made: false } => {
                let (folder, entries) =
                    (home.join(path), |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten());
                let is_empty_place =
                    |path: &Path| disk::MAILDIR.iter().any(|name| path.ends_with(name)) && entries(path).count() == 0;
                if entries(&folder).all(|entry| is_empty_place(&entry.path())) {
                    disk::MAILDIR.iter().for_each(|name| _ = fs::remove_dir(folder.join(name)));
                    _ = fs::remove_dir(&folder);
                }
                Ok(())
            }
        }
    }
}

/// Finds messages whose flags have changed, and lists each folder for that only once.
#[derive(Default)]
pub struct Finder(HashMap<PathBuf, HashMap<String, PathBuf>>);

impl Finder {
    /// The path of the message with this lasting name, from the `home` if the Maildir's is.
    pub fn find(&mut self, home: &Path, maildir: &Path, name: &str) -> Option<PathBuf> {
        let list = || {
            let in_place = |place: &'static str| {
                let names = disk::names(&home.join(maildir).join(place)).unwrap_or_default().into_iter();
                names.map(move |name| {
                    (mail::lasting_name(&name.to_string_lossy()).to_owned(), maildir.join(place).join(name))
                })
            };
            in_place("new").chain(in_place("cur")).collect()
        };
        self.0.entry(maildir.to_owned()).or_insert_with(list).get(mail::lasting_name(name)).cloned()
    }

    /// A step that was taken, as if its message had had the flags of today. `None` if that leaves nothing of it.
    pub(super) fn with_flags_of_today(&mut self, home: &Path, step: Step) -> Option<Step> {
        let mut renamed = |path: &Path| {
            let maildir = mail::maildir_of(path).filter(|_| !home.join(path).exists())?;
            self.find(home, maildir, &path.file_name()?.to_string_lossy())
        };
        let name = |path: &Path| path.file_name().map(|name| mail::lasting_name(&name.to_string_lossy()).to_owned());
        Some(match step {
            Step::Write { path, before, after: Some(after) } => {
                Step::Write { path: renamed(&path).unwrap_or(path), before, after: Some(after) }
            }
            Step::Move { from, to } => match renamed(&to) {
                // It was never taken, or is taken back already.
                Some(found) if found == from => return None,
                Some(found) => {
                    let flags = Flags::of(&from).changed_as(&Flags::of(&to), &Flags::of(&found));
                    let stays = mail::maildir_of(&from) == mail::maildir_of(&to) && name(&from) == name(&to);
                    let has_uid =
                        |path: &Path| path.file_name().is_some_and(|name| name.to_string_lossy().contains(",U="));
                    let is_uploaded = !stays && has_uid(&from) && has_uid(&found);
                    let from = match mail::maildir_of(&from).zip(name(&found)).filter(|_| is_uploaded) {
                        // The server has forgotten the UID in the old name, so mbsync would never upload that again.
                        Some((maildir, name)) => mail::reflagged_path(&maildir.join("new").join(name), &flags),
                        None => mail::reflagged_path(if stays { &found } else { &from }, &flags),
                    };
                    (from != found).then_some(Step::Move { from, to: found })?
                }
                None => Step::Move { from, to },
            },
            step => step,
        })
    }
}
