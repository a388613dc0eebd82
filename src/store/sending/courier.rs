//! The thread that empties the outbox while a conversation goes on.

use std::collections::HashSet;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use jiff::tz::TimeZone;

use super::Outbox;

const PAUSE: Duration = Duration::from_millis(200);

pub struct Courier {
    /// The thread ends when the sender is dropped.
    thread: Option<(Sender<()>, JoinHandle<()>)>,
    /// What kept it from using the outbox, and what waits there unexpectedly. Failures to send are kept in the outbox itself.
    pub troubles: Receiver<String>,
}

impl Courier {
    /// Tells at once of all that earlier chats have left.
    pub fn start(outbox: Outbox, zone: TimeZone) -> Self {
        let ((running, stop), (report, troubles)) = (mpsc::channel(), mpsc::channel());
        let mut held = HashSet::new();
        for message in outbox.waiting().unwrap_or_default() {
            _ = report.send(message.describe(&zone, None));
            held.extend(message.is_held().then_some(message.path));
        }
        let thread = thread::spawn(move || {
            let mut last = None;
            while stop.recv_timeout(PAUSE) == Err(RecvTimeoutError::Timeout) {
                let trouble = outbox.deliver(false).err().map(|error| format!("the outbox is held up: {error:#}"));
                if let (None, Some(new)) = (&last, &trouble) {
                    _ = report.send(new.clone());
                }
                last = trouble;
                for message in outbox.waiting().unwrap_or_default() {
                    if message.is_held() && held.insert(message.path.clone()) {
                        _ = report.send(message.describe(&zone, None));
                    }
                }
            }
        });
        Self { thread: Some((running, thread)), troubles }
    }
}

/// Waits for a message that is on its way, whose fate would otherwise be unknown.
impl Drop for Courier {
    fn drop(&mut self) {
        if let Some((running, thread)) = self.thread.take() {
            drop(running);
            _ = thread.join();
        }
    }
}
