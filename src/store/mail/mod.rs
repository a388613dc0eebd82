//! Mail: the Maildir and its index, and reading and writing messages.

mod folders;
mod index;
mod lexicon;
mod maildir;
pub mod mbox;
mod read;
mod repair;
mod write;

pub use self::folders::{FOLDERS, Flags, Folders};
pub use self::maildir::{MailFile, Maildir};
pub use self::read::{attachments, calendar_part, read, starts_with_header};
pub use self::write::{Attachment, Enclosure, write};
