//! Keeps a library's panic over one odd file from ending the program.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use anyhow::{Result, anyhow};

thread_local!(static CONTAINED: Cell<bool> = const { Cell::new(false) });

/// Whether a panic on this thread would be caught, so that a panic hook should do nothing.
pub fn is_contained() -> bool {
    CONTAINED.get()
}

/// `read` must change nothing that outlives it.
pub fn contain<T>(read: impl FnOnce() -> T) -> Result<T> {
    static QUIETEN: Once = Once::new();
    QUIETEN.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !is_contained() {
                report(info);
            }
        }));
    });
    let was_contained = CONTAINED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(read));
    CONTAINED.set(was_contained);
    outcome.map_err(|_| anyhow!("reading it ran into an internal error"))
}
