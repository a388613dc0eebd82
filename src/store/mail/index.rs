//! What is known of a large mailbox, saved so that the next start reads no message again.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;

use super::lexicon::{Lexicon, SHARDS};
use super::maildir::{MailFile, Maildir};
use crate::store::cache::{self, Reader, Writer};
use crate::world::{Address, Body, Message};

impl Maildir {
    /// Every message must have a key.
    pub(super) fn save_index(&self, path: &Path) -> Result<()> {
        let mut out = Writer::default();
        out.number(self.lexicon.count.into());
        // A folder with a file that is not saved here has to be listed again, whatever its time.
        let unnamed = self.files.iter().filter(|file| file.name.to_str().is_none()).map(|file| file.path());
        let left_out: Vec<_> = self.unreadable.iter().cloned().chain(unnamed).collect();
        for place in &self.places {
            let is_whole = !left_out.iter().any(|path| path.starts_with(&place.path));
            out.bytes(place.name.as_os_str().as_encoded_bytes());
            out.number(place.seen.filter(|_| is_whole).map_or(0, |time| time.wrapping_add(1)));
        }
        let saved: Vec<_> = self.files().filter(|(file, _)| file.name.to_str().is_some()).collect();
        out.list(&saved, |out, (file, message)| write_message(out, file, message));
        cache::save(path, [&out.0].into_iter().chain(&self.lexicon.shards).map(Vec::as_slice))
    }

    /// Changes nothing unless the index is whole, and of these folders.
    pub(super) fn load_index(&mut self, path: &Path) -> Option<()> {
        let mut sections = cache::load(path)?;
        let records = sections.next()?;
        let mut input = Reader(&records);
        let count = u32::try_from(input.number()?).ok()?;
        let mut times = Vec::new();
        for place in &self.places {
            input.bytes().filter(|name| *name == place.name.as_os_str().as_encoded_bytes())?;
            times.push(input.number()?.checked_sub(1));
        }
        let mut files = Vec::new();
        let read = |input: &mut Reader| {
            let (file, message) = self.read_message(input, count)?;
            files.push(file);
            Some(message)
        };
        let (messages, shards) = cache::side_by_side(|| input.list(read), || Vec::from_iter(sections.take(SHARDS)));
        self.messages = messages.filter(|_| shards.len() == SHARDS)?;
        self.places.iter_mut().zip(times).for_each(|(place, time)| place.seen = time);
        (self.files, self.lexicon) = (files, Lexicon::new(shards, count));
        Some(())
    }

    fn read_message(&self, input: &mut Reader, count: u32) -> Option<(Arc<MailFile>, Message)> {
        let text = |input: &mut Reader| input.text().map(String::from);
        let address = |input: &mut Reader| Some(Address { name: text(input)?, email: text(input)? });
        let (at, name, marks) = (input.number()? as usize, input.text()?, input.number()?);
        let place = self.places.get(at)?;
        let file = Arc::new(MailFile::new(at, place, name.into(), marks & 4 != 0));
        let key = u32::try_from(input.number()?).ok().filter(|key| *key < count)?;
        let message = Message {
            id: text(input)?,
            folder: place.folder,
            from: address(input)?,
            to: input.list(address)?,
            cc: input.list(address)?,
            reply_to: input.list(address)?,
            references: input.list(text)?,
            subject: text(input)?,
            date: Timestamp::new(input.number()? as i64, input.number()? as i32).ok()?,
            text: Body::Indexed(key, file.clone()),
            attachments: input.list(text)?,
            unread: marks & 1 != 0,
            flagged: marks & 2 != 0,
        };
        Some((file, message))
    }
}

fn write_message(out: &mut Writer, file: &MailFile, message: &Message) {
    let text = |out: &mut Writer, text: &String| out.text(text);
    let address = |out: &mut Writer, one: &Address| [&one.name, &one.email].into_iter().for_each(|part| out.text(part));
    out.number(file.place as u64);
    out.bytes(file.name.as_encoded_bytes());
    out.number(u64::from(message.unread) | u64::from(message.flagged) << 1 | u64::from(file.has_calendar) << 2);
    out.number(message.text.key().map_or(u64::MAX, u64::from));
    out.text(&message.id);
    address(out, &message.from);
    [&message.to, &message.cc, &message.reply_to].into_iter().for_each(|list| out.list(list, address));
    out.list(&message.references, text);
    out.text(&message.subject);
    out.number(message.date.as_second() as u64);
    out.number(message.date.subsec_nanosecond() as u64);
    out.list(&message.attachments, text);
}
