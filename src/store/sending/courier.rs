//! The thread that empties the outbox while a conversation goes on.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::Outbox;

const PAUSE: Duration = Duration::from_millis(200);

pub struct Courier {
    /// The thread ends when the sender is dropped.
    thread: Option<(Sender<()>, JoinHandle<()>)>,
    /// What kept it from using the outbox. Failures to send are kept in the outbox itself.
    pub troubles: Receiver<String>,
}

impl Courier {
    pub fn start(outbox: Outbox) -> Self {
        let ((running, stop), (report, troubles)) = (mpsc::channel(), mpsc::channel());
        let thread = thread::spawn(move || {
            let mut last = None;
            while stop.recv_timeout(PAUSE) == Err(RecvTimeoutError::Timeout) {
                let trouble = outbox.deliver(false).err().map(|error| format!("the outbox is held up: {error:#}"));
                if let (None, Some(new)) = (&last, &trouble) {
                    _ = report.send(new.clone());
                }
                last = trouble;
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
