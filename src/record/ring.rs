//! The buffer through which the kernel hands over the records of one CPU.

use std::fs::File;
use std::io;
use std::mem::offset_of;
use std::sync::atomic::{AtomicU64, Ordering};

use memmap2::{MmapOptions, MmapRaw};
use perf_event_open_sys::bindings::perf_event_mmap_page;

use super::system::page_bytes;

/// A page of control fields, and then the data.
pub struct Ring {
    map: MmapRaw,
    data_words: usize,
}

impl Ring {
    /// `bytes` is a power of two, and at least a page.
    pub fn map(event: &File, bytes: usize) -> io::Result<Self> {
        Ok(Self {
            map: MmapOptions::new()
                .len(page_bytes() + bytes)
                .map_raw(event)?,
            data_words: bytes / 8,
        })
    }

    /// Appends the waiting records to `words`, and gives their room back to the kernel.
    pub fn take(&mut self, words: &mut Vec<u64>) {
        let head = self.position(offset_of!(perf_event_mmap_page, data_head));
        let tail = self.position(offset_of!(perf_event_mmap_page, data_tail));
        let (from, to) = (tail.load(Ordering::Relaxed), head.load(Ordering::Acquire));
        let start = (from / 8) as usize % self.data_words;
        let length = (((to - from) / 8) as usize).min(self.data_words);
        let before_wrap = length.min(self.data_words - start);
        let data = self.map.as_ptr().wrapping_add(self.map.len()).cast::<u64>();
        let data = data.wrapping_sub(self.data_words);
        for (start, length) in [(start, before_wrap), (0, length - before_wrap)] {
            // SAFETY: both parts lie in the map, between tail and head, where the kernel does not write.
            words.extend_from_slice(unsafe { std::slice::from_raw_parts(data.add(start), length) });
        }
        tail.store(to, Ordering::Release);
    }

    fn position(&self, offset: usize) -> &AtomicU64 {
        // SAFETY: the field is an aligned word of the first page, which lives as long as `self`.
        unsafe { AtomicU64::from_ptr(self.map.as_mut_ptr().add(offset).cast()) }
    }
}
