//! How long the command that was recorded was alive. Samples alone would miss its idle ends.

use super::processes::MISC_EXEC;
use super::records::{COMM, EXIT, Record};

#[derive(Default)]
pub struct Lifetime {
    first_exec: Option<u64>,
    last_exit: u64,
}

impl Lifetime {
    pub fn add(&mut self, record: &Record, time: u64) {
        match record.kind {
            COMM if record.misc & MISC_EXEC != 0 => {
                self.first_exec = Some(self.first_exec.map_or(time, |first| first.min(time)));
            }
            EXIT => self.last_exit = self.last_exit.max(time),
            _ => {}
        }
    }

    /// The first `exec` and the last exit, in seconds. Ctrl-C ends a recording before any exit.
    pub fn span(&self) -> Option<(f64, f64)> {
        let start = self.first_exec?;
        Some((start as f64 / 1e9, self.last_exit.max(start) as f64 / 1e9))
    }
}
