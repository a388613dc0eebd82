//! Mail: the Maildir, and reading and writing messages.

mod maildir;
pub mod mbox;
mod read;
mod repair;
mod write;

pub use self::maildir::{Flags, Maildir};
pub use self::read::{attachments, read, starts_with_header};
pub use self::write::{Attachment, write};
