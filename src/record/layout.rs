//! Tells perf where a binary's data is mapped, without which it cannot unwind a stack.
//!
//! The kernel would report that only together with every mapping that `malloc` makes.

use std::fs::File;

use object::elf::{FileHeader64, PF_X, PT_LOAD};
use object::read::elf::{FileHeader, ProgramHeader};
use object::{Endianness, ReadCache};
use perf_event_open_sys::bindings::PERF_RECORD_MISC_MMAP_DATA;

use super::system::page_bytes;
use super::wire::{self, Header};

/// Linkers make three or four.
const MAX_SEGMENTS: usize = 8;

/// The unwind tables are read-only, and those of C++ point into the writable data.
pub struct Layout(Vec<Segment>);

/// In whole pages.
struct Segment {
    address: u64,
    offset: u64,
    length: u64,
    is_code: bool,
}

impl Layout {
    pub fn of(file: &File) -> Option<Self> {
        let (data, page) = (&ReadCache::new(file), page_bytes() as u64);
        let header = FileHeader64::<Endianness>::parse(data).ok()?;
        let endian = header.endian().ok()?;
        let all = header.program_headers(endian, data).ok()?.iter();
        let loaded = all.filter(|it| it.p_type(endian) == PT_LOAD);
        let segments = loaded.take(MAX_SEGMENTS).map(|it| {
            let lead = it.p_vaddr(endian) % page;
            let length = it.p_filesz(endian).checked_add(lead)?;
            Some(Segment {
                address: it.p_vaddr(endian) - lead,
                offset: it.p_offset(endian).checked_sub(lead)?,
                length: length.checked_next_multiple_of(page)?,
                is_code: it.p_flags(endian).contains(PF_X),
            })
        });
        segments.collect::<Option<_>>().map(Self)
    }

    /// The MMAP2 records of the segments that go with this one of code.
    pub fn records_beside(&self, code: &[u64]) -> Option<Vec<Vec<u64>>> {
        let &[header, task, start, length, offset, a, b, c, protection] = code.first_chunk()?;
        let is_mapped = |it: &&Segment| it.is_code && (it.offset, it.length) == (offset, length);
        let base = start.wrapping_sub(self.0.iter().find(is_mapped)?.address);
        let mut header = Header::of(header);
        header.misc |= PERF_RECORD_MISC_MMAP_DATA;
        let protection = wire::joined(libc::PROT_READ as u32, wire::halves(protection).1);
        let records = self.0.iter().filter(|it| !it.is_code).map(|it| {
            let start = base.wrapping_add(it.address);
            let fields = [
                header.word(),
                task,
                start,
                it.length,
                it.offset,
                a,
                b,
                c,
                protection,
            ];
            [&fields, &code[fields.len()..]].concat()
        });
        Some(records.collect())
    }
}
