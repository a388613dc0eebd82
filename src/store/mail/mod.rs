//! Mail: the Maildir and its index, and reading and writing messages.

mod file;
mod folders;
mod html;
mod index;
mod lexicon;
mod maildir;
pub mod mbox;
mod parts;
mod read;
mod repair;
pub mod utf7;
mod write;

pub use self::file::MailFile;
pub use self::folders::{FOLDERS, Flags, Folders, fresh_path, lasting_name, maildir_of, reflagged_path};
pub use self::maildir::Maildir;
pub use self::parts::{Attached, attachments, calendar_part};
pub use self::read::{read, starts_with_header};
pub use self::write::{Enclosure, date, without_bcc, write};
