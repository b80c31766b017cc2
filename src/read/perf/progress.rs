//! A status line on the terminal, once reading has taken a second.

use std::cell::Cell;
use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

const QUIET: Duration = Duration::from_secs(1);
const REFRESH: Duration = Duration::from_millis(100);
const ERASE_LINE: &str = "\r\x1b[K";

pub struct Progress {
    /// Absent when standard error is not a terminal.
    next_update: Cell<Option<Instant>>,
    is_shown: Cell<bool>,
}

impl Progress {
    pub fn start() -> Self {
        Self {
            next_update: Cell::new(io::stderr().is_terminal().then(|| Instant::now() + QUIET)),
            is_shown: Cell::new(false),
        }
    }

    pub fn step(&self, activity: &str, done: usize, total: usize) {
        self.show(format_args!("{activity}: {}%", done * 100 / total.max(1)));
    }

    pub fn show(&self, status: std::fmt::Arguments) {
        if self
            .next_update
            .get()
            .is_some_and(|due| Instant::now() >= due)
        {
            self.next_update.set(Some(Instant::now() + REFRESH));
            self.is_shown.set(true);
            let _ = write!(io::stderr(), "{ERASE_LINE}{status}");
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.is_shown.get() {
            let _ = write!(io::stderr(), "{ERASE_LINE}");
        }
    }
}
