//! Parsing while the user types, on a thread of its own, where the newest request wins.

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Sender};
use std::thread;

use super::Wake;
use crate::assistant::Model;
use crate::parser::{Parse, Utterance};

pub struct Request {
    /// Counts up with each edit.
    pub edit: u64,
    pub turns: Vec<Utterance>,
    /// The assistant's at that edit, which knows the names in its world.
    pub model: Model,
}

pub struct Preview {
    pub edit: u64,
    /// The line that was parsed.
    pub line: String,
    pub parse: anyhow::Result<Parse>,
}

/// It has the parser and nothing else, so nothing that it does can run a program. It ends when dropped.
pub struct Worker(Sender<Request>);

impl Worker {
    pub fn spawn(waker: Sender<Wake>) -> Self {
        let (sender, requests) = mpsc::channel::<Request>();
        thread::spawn(move || {
            while let Ok(oldest) = requests.recv() {
                let Request { edit, turns, model } = requests.try_iter().last().unwrap_or(oldest);
                let parsed = panic::catch_unwind(AssertUnwindSafe(|| model.parse(&turns)));
                let line = turns.last().map(|turn| turn.text.clone()).unwrap_or_default();
                _ = waker.send(parsed.map_or(Wake::Crashed, |parse| Wake::Parsed(Preview { edit, line, parse })));
            }
        });
        Self(sender)
    }

    pub fn ask(&self, request: Request) {
        _ = self.0.send(request);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn skips_to_the_newest_request() {
        let ((started, has_started), (release, released)) = (mpsc::channel(), mpsc::channel());
        let model = Model::new(String::new(), String::new(), move |_, _| {
            started.send(())?;
            released.recv()?;
            anyhow::bail!("no parse is needed")
        });
        let (waker, wakes) = mpsc::channel();
        let worker = Worker::spawn(waker);
        worker.ask(Request { edit: 1, turns: Vec::new(), model: model.clone() });
        has_started.recv().unwrap();
        (2..=4).for_each(|edit| worker.ask(Request { edit, turns: Vec::new(), model: model.clone() }));
        (1..=4).for_each(|_| _ = release.send(()));
        drop(worker);
        let edits = wakes.iter().map(|wake| if let Wake::Parsed(preview) = wake { preview.edit } else { 0 });
        assert_eq!(edits.collect::<Vec<_>>(), [1, 4]);
    }

    #[test]
    fn reports_a_panic() {
        let (waker, wakes) = mpsc::channel();
        let model = Model::new(String::new(), String::new(), |_, _| panic!("on purpose"));
        let worker = Worker::spawn(waker);
        worker.ask(Request { edit: 1, turns: Vec::new(), model });
        assert!(matches!(wakes.recv(), Ok(Wake::Crashed)));
    }
}
