//! A copy of all records but the samples, which spares a reader one pass of unpacking them all.

use rustc_hash::FxHashSet;

use super::wire::{Header, bytes_of};
use super::writer::Section;

pub const DIGEST_SECTION: u64 = 253;
/// A run that starts thousands of programs goes without one.
const MAX_WORDS: usize = 1 << 17;

#[derive(Default)]
pub struct Digest {
    words: Vec<u64>,
    sampled_events: FxHashSet<u64>,
}

impl Digest {
    /// Of each event's first sample it keeps the id, to tell that the event has samples.
    pub fn add(&mut self, record: &[u64]) {
        let header = Header::of(record[0]);
        if header.kind == perf_event_open_sys::bindings::PERF_RECORD_SAMPLE {
            if self.sampled_events.insert(record[1]) {
                let shortened = Header { words: 2, ..header };
                self.words.extend([shortened.word(), record[1]]);
            }
        } else if self.words.len() <= MAX_WORDS {
            self.words.extend_from_slice(record);
        }
    }

    pub fn section(&self) -> Option<Section> {
        (self.words.len() <= MAX_WORDS).then(|| (DIGEST_SECTION, bytes_of(&self.words).collect()))
    }
}
