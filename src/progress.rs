//! Tells a listener how far reading has come, once it has taken a second.

use std::cell::Cell;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

const QUIET: Duration = Duration::from_secs(1);
const REFRESH: Duration = Duration::from_millis(100);

static LISTENER: OnceLock<fn(&str)> = OnceLock::new();

/// Sets the function that gets a status such as `Reading samples: 40%` during a long read, and an
/// empty one at its end. The first call in a process counts. The library itself prints nothing.
pub fn on_progress(listener: fn(&str)) {
    LISTENER.get_or_init(|| listener);
}

pub struct Progress {
    /// Absent if it is silent.
    next_update: Cell<Option<Instant>>,
    is_shown: Cell<bool>,
}

impl Progress {
    pub fn start() -> Self {
        Self {
            next_update: Cell::new(Some(Instant::now() + QUIET)),
            is_shown: Cell::new(false),
        }
    }

    /// For a part of some work whose whole is shown.
    pub fn silent() -> Self {
        Self {
            next_update: Cell::new(None),
            is_shown: Cell::new(false),
        }
    }

    pub fn step(&self, activity: &str, done: usize, total: usize) {
        self.show(format_args!("{activity}: {}%", done * 100 / total.max(1)));
    }

    pub fn show(&self, status: std::fmt::Arguments) {
        if let Some(listener) = LISTENER.get()
            && self
                .next_update
                .get()
                .is_some_and(|due| Instant::now() >= due)
        {
            self.next_update.set(Some(Instant::now() + REFRESH));
            self.is_shown.set(true);
            listener(&status.to_string());
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(listener) = LISTENER.get().filter(|_| self.is_shown.get()) {
            listener("");
        }
    }
}
